/* Parts grains that touch. Any thread. */
#pragma once

#include "analysis/labels.h"

/* Takes the voxels at its necks out of the material's mask. The work needs up to twelve bytes for each voxel.
 */
gboolean conifer_part_grains (const ConiferLabels *air, ConiferMask *material, const ConiferMonitor *monitor,
                              GError **error);
