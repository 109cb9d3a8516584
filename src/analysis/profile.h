/* Values along a line, and the edges that it crosses. They need a field in memory. Any thread. */
#pragma once

#include "analysis/field.h"

typedef struct {
  int n_samples; /* spread evenly, ends included */
  float *values; /* owned; NaN outside the volume */
  double length_mm;
  /* Of the peak or dip that stands furthest from the level of the ends: where it passes half its height, in
   * mm from the start, and that value. All NaN if it does not come back on both sides. */
  double half_from_mm, half_to_mm, half_value;
} ConiferProfile;

ConiferProfile conifer_profile_take (const ConiferField *field, ConiferVec3 from_mm, ConiferVec3 to_mm);
void conifer_profile_clear (ConiferProfile *profile);

/* Finds the clearest edge within `reach_mm` of the point, along the direction or against it. `sign` is 1 for
 * only edges where the value rises along it, -1 for those where it falls, and 0 for both. Returns the edge's
 * steepest slope, in value per voxel, or 0 if nothing stands out from the noise; `edge_mm` is then left
 * alone. */
double conifer_edge_find (const ConiferField *field, ConiferVec3 point_mm, ConiferVec3 direction,
                          double reach_mm, int sign, ConiferVec3 *edge_mm);
