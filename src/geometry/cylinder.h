/* A detector that is curved about the source, along its rows.
 *
 * Its vectors are those of the detector unrolled onto the plane that it touches, so a column step is a length
 * of arc. Projectors never see it: its images are resampled onto a plane as they are prepared. */
#pragma once

#include "geometry/geometry.h"

/* The radius over the length of a column step. */
double conifer_cylinder_radius_columns (const ConiferView *unrolled);

/* The plane that touches the cylinder this many columns from its middle, with its own middle there. */
ConiferView conifer_cylinder_tangent (const ConiferView *unrolled, double columns_from_middle);

/* The flat detector that spans the same fan with as many columns; see device/flattening.h. */
ConiferView conifer_cylinder_flatten (const ConiferView *unrolled, int columns);
