/* A scan's views as the ray pair uses them. Pure functions, for any thread. */
#pragma once

#include "device/interpolation.h"
#include "device/projector.h"
#include "device/ray-model.h"

/* One for each view, for g_free (). */
ConiferRayFan *conifer_ray_fans_new (const ConiferGeometry *geometry, const ConiferGrid *grid);
ConiferRayCamera *conifer_ray_cameras_new (const ConiferGeometry *geometry, const ConiferGrid *grid);

ConiferRayWeighting conifer_ray_weighting (ConiferBeam beam, ConiferDirection direction);
ConiferRayBox conifer_ray_box_of (const ConiferBlock *volume);

/* For the kinds of device/resampling.h: the kernel, the name for the report, and what multiplies the sums. */
ConiferInterpolation conifer_resampling_kernel (ConiferProjectorKind kind);
const char *conifer_resampling_form (ConiferProjectorKind kind);
float conifer_resampling_scale (const ConiferProjection *call, float voxel_mm);
