/* FDK on a helix, where each section of slices takes the views that see all of it. Any thread. */
#pragma once

#include "solvers/fdk-weights.h"

/* Completes weights that hold the rays of a helical scan, with its field's radius and the arc that it needs.
 */
void conifer_fdk_helix_share_out (ConiferFdkWeights *weights, const ConiferGeometry *geometry);

/* Returns how many slices, from this one on, lie in its section. Sets the views that they take, and those
 * entries of `views`. Sections are fixed in space, so a part of a volume equals that part of the whole. */
int conifer_fdk_helix_section (const ConiferFdkWeights *weights, int n_views, const ConiferGrid *grid,
                               int slice, ConiferRange *range, ConiferRayWeights *views);
