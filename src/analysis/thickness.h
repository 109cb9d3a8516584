/* How thick the material is at each voxel: the diameter of the inscribed ball in which it lies deepest. Any
 * thread.
 */
#pragma once

#include "analysis/field.h"
#include "base/monitor.h"

typedef struct {
  ConiferResult *map; /* owned; in mm, and 0 outside the material */
  /* Over the material's voxels. A hundredth of them are thinner than `thin_mm`. */
  double thin_mm, median_mm, mean_mm, most_mm;
} ConiferThickness;

/* A field of more than `most_voxels` is reduced first. The work takes eight bytes for each voxel of the map.
 * Pores of fewer than `fewest_voxels` count as material. */
gboolean conifer_thickness_measure (ConiferThickness *thickness, const ConiferField *field, double threshold,
                                    int fewest_voxels, size_t most_voxels, const ConiferMonitor *monitor,
                                    GError **error);
void conifer_thickness_clear (ConiferThickness *thickness);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferThickness, conifer_thickness_clear)
