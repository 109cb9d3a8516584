/* Resampling the images of a curved detector onto the plane of conifer_cylinder_flatten (), on any device. */
#pragma once

#include "base/portable.h"

#include <math.h>

/* In prepared pixels. All zeros for a flat detector. */
typedef struct {
  float radius_columns;
  float slope_per_column; /* of a ray against the middle one, on the plane */
  float middle_column;
  float level_row; /* which the ray that strikes squarely meets */
} ConiferFlattening;

typedef struct {
  float column, row;
} ConiferCurvedPlace;

/* Where the ray to a pixel of the plane meets the cylinder. */
CONIFER_PORTABLE ConiferCurvedPlace conifer_flattening_source (ConiferFlattening map, int column, int row) {
  float slope = ((float) column - map.middle_column) * map.slope_per_column;
  ConiferCurvedPlace place = { map.middle_column + map.radius_columns * atanf (slope),
                               map.level_row + ((float) row - map.level_row) / sqrtf (1 + slope * slope) };
  return place;
}
