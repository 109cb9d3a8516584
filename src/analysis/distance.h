/* Exact distances on the voxel grid, in a time that does not depend on how far they reach. Any thread. */
#pragma once

#include "analysis/labels.h"

/* Replaces each height h(p) by the least h(q) + |p - q|^2. `carried` may be NULL; else it takes the value at
 * that q.
 */
gboolean conifer_distance_sweep (const int size[3], float *heights, float *carried, const char *stage,
                                 const ConiferMonitor *monitor, GError **error);

/* These take labels of the air, whose specks count as material. */

/* The squared distance to the nearest voxel of air; infinite if there is none. */
gboolean conifer_distance_from_air (const ConiferLabels *air, float *squares, const char *stage,
                                    const ConiferMonitor *monitor, GError **error);
/* In one slice's values. */
void conifer_distance_clear_air (const ConiferLabels *air, int slice, float *values);
