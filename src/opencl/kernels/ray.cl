/* The ray pair and the matched pairs of device/resampling.h. The host sets INTERPOLATION, which is linear for
 * the ray pair. */
#include "common.cl"
#include "device/resampling.h"

DECLARE_WORDS (ConiferClRays)

#define RAY_ARGUMENTS                                                                                        \
  ConiferClRaysWords words, __global const ConiferRayFan *fans, __global const ConiferRayCamera *cameras,    \
      Buffer voxels, Buffer pixels

CONIFER_PORTABLE ConiferClRays bind_rays (ConiferClRaysWords words, Buffer voxels, Buffer pixels) {
  ConiferClRays call = unpack_ConiferClRays (words);
  BIND (call.volume.data, voxels);
  BIND (call.projections.data, pixels);
  return call;
}

CONIFER_PORTABLE int view_of (const ConiferBlock *projections, int plane) {
  return projections->first_plane + plane * projections->plane_step;
}

KERNEL project_rays (RAY_ARGUMENTS) {
  const ConiferClRays call = bind_rays (words, voxels, pixels);
  FOR_EACH_IN_BLOCK (call.projections) {
    const ConiferRayFan fan = fans[view_of (&call.projections, plane)];
    float sum = conifer_resampling_project (INTERPOLATION, &fan, &call.volume, column,
                                            call.projections.first_row + row);
    BLEND (call.projections, conifer_block_offset (&call.projections, column, row, plane), call.keep,
           call.scale * sum);
  }
}

/* The exact transpose. */
KERNEL gather_rays (RAY_ARGUMENTS) {
  const ConiferClRays call = bind_rays (words, voxels, pixels);
  FOR_EACH_IN_BLOCK (call.volume) {
    const float voxel[3] = { column, row, call.volume.first_plane + plane };
    float sum = 0;
    for (int k = 0; k < call.projections.planes; k++) {
      const ConiferRayFan fan = fans[view_of (&call.projections, k)];
      const ConiferRayCamera camera = cameras[view_of (&call.projections, k)];
      sum += conifer_resampling_gather (INTERPOLATION, &fan, &camera, &call.projections, k, voxel);
    }
    BLEND (call.volume, conifer_block_offset (&call.volume, column, row, plane), call.keep, call.scale * sum);
  }
}

/* Each voxel reads the detector where it lands. */
KERNEL land_voxels (RAY_ARGUMENTS) {
  const ConiferClRays call = bind_rays (words, voxels, pixels);
  const ConiferBlock *views = &call.projections;
  FOR_EACH_IN_BLOCK (call.volume) {
    float sum = 0;
    for (int k = 0; k < views->planes; k++) {
      const ConiferRayCamera camera = cameras[view_of (views, k)];
      ConiferRayLanding at =
          conifer_ray_land (&camera, call.weighting, column, row, call.volume.first_plane + plane);
      if (fabs (at.column) < 1e8f && fabs (at.row) < 1e8f)
        sum += at.weight
               * conifer_resample (INTERPOLATION, views, conifer_block_offset (views, 0, 0, k),
                                   conifer_block_axis (views, 0), conifer_block_axis (views, 1), at.column,
                                   at.row);
    }
    BLEND (call.volume, conifer_block_offset (&call.volume, column, row, plane), call.keep, call.scale * sum);
  }
}
