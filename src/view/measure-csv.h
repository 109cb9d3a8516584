/* Measurements as one table with a row for each figure, the same in every locale. Any thread. */
#pragma once

#include "view/measure.h"

/* The slices pass through through_mm. `pinned` may be NULL. To be freed. */
char *conifer_measurements_to_csv (const ConiferShape shapes[CONIFER_N_SHAPES], ConiferVec3 through_mm,
                                   gboolean in_pixels, const ConiferMeasurements *current,
                                   const ConiferMeasurements *pinned);
