/* The ray pair. It reads the blocks where they lie, and interpolates in float as the CPU does. */
#include "common.cl"

DECLARE_WORDS (ConiferClRays)

/* A plane through a block. */
typedef struct {
  size_t origin, stride[2];
  int first[2], count[2];
} Image;

CONIFER_PORTABLE float load_or_zero (const ConiferBlock *block, const Image *image, int i, int j) {
  if (i < 0 || i >= image->count[0] || j < 0 || j >= image->count[1])
    return 0;
  return LOAD (*block, image->origin + i * image->stride[0] + j * image->stride[1]);
}

CONIFER_PORTABLE float interpolate (const ConiferBlock *block, const Image *image, float u, float v) {
  int i = (int) floor (u) - image->first[0], j = (int) floor (v) - image->first[1];
  float near = mix (load_or_zero (block, image, i, j), load_or_zero (block, image, i + 1, j), u - floor (u));
  float far =
      mix (load_or_zero (block, image, i, j + 1), load_or_zero (block, image, i + 1, j + 1), u - floor (u));
  return mix (near, far, v - floor (v));
}

KERNEL project_rays (ConiferClRaysWords words, __global const ConiferRayFan *fans, Buffer voxels,
                     Buffer pixels) {
  ConiferClRays call = unpack_ConiferClRays (words);
  BIND (call.volume.data, voxels);
  BIND (call.projections.data, pixels);
  const size_t strides[3] = { 1, call.volume.width, call.volume.plane_stride };
  FOR_EACH_IN_BLOCK (call.projections) {
    ConiferRayFan fan = fans[call.projections.first_plane + plane * call.projections.plane_step];
    ConiferRay ray = conifer_ray_through (&fan, &call.box, column, call.projections.first_row + row);
    int a = ray.axis == 0 ? 1 : 0, b = ray.axis == 2 ? 1 : 2;
    Image image = { 0,
                    { strides[a], strides[b] },
                    { call.box.first[a], call.box.first[b] },
                    { call.box.end[a] - call.box.first[a], call.box.end[b] - call.box.first[b] } };
    float sum = 0;
    for (int k = ray.first; k < ray.end; k++) {
      image.origin = (k - call.box.first[ray.axis]) * strides[ray.axis];
      sum +=
          interpolate (&call.volume, &image, ray.base[a] + k * ray.slope[a], ray.base[b] + k * ray.slope[b]);
    }
    BLEND (call.projections, conifer_block_offset (&call.projections, column, row, plane), call.keep,
           call.gain * ray.step_voxels * sum);
  }
}

KERNEL backproject_rays (ConiferClRaysWords words, __global const ConiferRayCamera *cameras, Buffer voxels,
                         Buffer pixels) {
  ConiferClRays call = unpack_ConiferClRays (words);
  BIND (call.volume.data, voxels);
  BIND (call.projections.data, pixels);
  const ConiferBlock views = call.projections;
  Image image = { 0, { 1, views.width }, { 0, views.first_row }, { views.width, views.rows } };
  FOR_EACH_IN_BLOCK (call.volume) {
    float sum = 0;
    for (int view = 0; view < views.planes; view++) {
      ConiferRayCamera camera = cameras[views.first_plane + view * views.plane_step];
      ConiferRayLanding at =
          conifer_ray_land (&camera, call.weighting, column, row, call.volume.first_plane + plane);
      image.origin = view * views.plane_stride;
      if (at.column > -1 && at.column < views.width && at.row > -1 && at.row < views.first_row + views.rows)
        sum += at.weight * interpolate (&views, &image, at.column, at.row);
    }
    BLEND (call.volume, conifer_block_offset (&call.volume, column, row, plane), call.keep, call.gain * sum);
  }
}
