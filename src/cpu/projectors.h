/* The projectors that the CPU's device table hands out. */
#pragma once

#include "device/projector.h"

ConiferProjector *conifer_cpu_shear_new (const ConiferProjectorInfo *info, GError **error);
ConiferProjector *conifer_cpu_ray_new (const ConiferProjectorInfo *info, GError **error);
ConiferProjector *conifer_cpu_resampling_new (const ConiferProjectorInfo *info, GError **error);
