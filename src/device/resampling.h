/* The matched pairs that `interpolation` chooses, one output element at a time, for every device.
 *
 * Forward, a ray of device/ray-model.h takes a sample in each plane of voxels that it crosses, interpolated
 * within that plane. The transpose gives each voxel the same weights from the rays that pass near it. Results
 * are in the input's stored units, and in voxels of path. */
#pragma once

#include "device/block.h"
#include "device/interpolation.h"
#include "device/ray-model.h"

#if defined(__CUDACC__) /* after CUDA's header of half floats */
#define CONIFER_LOAD_HALF(data, at) __half2float (((const __half *) (data))[at])
#define CONIFER_LOAD_FLOAT(data, at) (((const float *) (data))[at])
#elif defined(__OPENCL_VERSION__)
#define CONIFER_LOAD_HALF(data, at) vload_half (at, (__global const ConiferHalf *) (data))
#define CONIFER_LOAD_FLOAT(data, at) (((__global const float *) (data))[at])
#else
#include "base/half.h"
#define CONIFER_LOAD_HALF(data, at) conifer_half_to_float (((const uint16_t *) (data))[at])
#define CONIFER_LOAD_FLOAT(data, at) (((const float *) (data))[at])
#endif

CONIFER_PORTABLE float conifer_resampling_load (const ConiferBlock *block, size_t at) {
  return block->element == CONIFER_ELEMENT_HALF ? CONIFER_LOAD_HALF (block->data, at)
                                                : CONIFER_LOAD_FLOAT (block->data, at);
}

/* One direction through a block. Its elements count from `first` in the whole array. */
typedef struct {
  int first, count;
  size_t stride;
} ConiferBlockAxis;

CONIFER_PORTABLE ConiferBlockAxis conifer_block_axis (const ConiferBlock *block, int axis) {
  ConiferBlockAxis columns = { 0, block->width, 1 };
  ConiferBlockAxis rows = { block->first_row, block->rows, (size_t) block->width };
  ConiferBlockAxis slices = { block->first_plane, block->planes, block->plane_stride };
  if (axis == 2)
    return slices;
  if (axis == 1)
    return rows;
  return columns;
}

/* At (u, v) in the plane that starts at `origin`, with zero outside the block. */
CONIFER_PORTABLE float conifer_resample (ConiferInterpolation kernel, const ConiferBlock *block,
                                         size_t origin, ConiferBlockAxis across, ConiferBlockAxis down,
                                         float u, float v) {
  ConiferTaps columns = conifer_taps_at (kernel, u), rows = conifer_taps_at (kernel, v);
  float sum = 0;
  for (int j = 0; j < conifer_kernel_taps (kernel); j++) {
    int row = rows.first + j - down.first;
    if (row < 0 || row >= down.count || (kernel == CONIFER_NEAREST && rows.weights[j] == 0))
      continue;
    float line = 0;
    for (int i = 0; i < conifer_kernel_taps (kernel); i++) {
      int column = columns.first + i - across.first;
      if (column >= 0 && column < across.count && (kernel != CONIFER_NEAREST || columns.weights[i] != 0))
        line += columns.weights[i]
                * conifer_resampling_load (block, origin + (size_t) row * down.stride
                                                      + (size_t) column * across.stride);
    }
    sum += rows.weights[j] * line;
  }
  return sum;
}

/* The axes of the planes that a ray along this one crosses. */
CONIFER_PORTABLE int conifer_first_cross_axis (int axis) {
  return axis == 0 ? 1 : 0;
}

CONIFER_PORTABLE int conifer_second_cross_axis (int axis) {
  return axis == 2 ? 1 : 2;
}

/* Where sample k lies along an axis. */
CONIFER_PORTABLE float conifer_ray_place (const ConiferRay *ray, int axis, int k) {
  return conifer_ray_component (ray->base, axis) + (float) k * conifer_ray_component (ray->slope, axis);
}

/* With every sample that takes from the box, each less than two voxels outside it. */
CONIFER_PORTABLE ConiferRay conifer_resampling_ray (const ConiferRayFan *fan, ConiferRayBox box, int column,
                                                    int row) {
  ConiferRayBox wider = { { box.first[0] - 1, box.first[1] - 1, box.first[2] - 1 },
                          { box.end[0] + 1, box.end[1] + 1, box.end[2] + 1 } };
  ConiferRay ray = conifer_ray_through (fan, &wider, column, row);
  for (int axis = 0; axis < 3; axis++) {
    ray.first = axis == ray.axis && ray.first < box.first[axis] ? box.first[axis] : ray.first;
    ray.end = axis == ray.axis && ray.end > box.end[axis] ? box.end[axis] : ray.end;
  }
  return ray;
}

/* One pixel of H. */
CONIFER_PORTABLE float conifer_resampling_project (ConiferInterpolation kernel, const ConiferRayFan *fan,
                                                   const ConiferBlock *volume, int column, int row) {
  ConiferRayBox box = { { 0, 0, volume->first_plane },
                        { volume->width, volume->rows, volume->first_plane + volume->planes } };
  ConiferRay ray = conifer_resampling_ray (fan, box, column, row);
  int a = conifer_first_cross_axis (ray.axis), b = conifer_second_cross_axis (ray.axis);
  ConiferBlockAxis along = conifer_block_axis (volume, ray.axis);
  ConiferBlockAxis across = conifer_block_axis (volume, a), down = conifer_block_axis (volume, b);
  float sum = 0;
  for (int k = ray.first; k < ray.end; k++)
    sum += conifer_resample (kernel, volume, (size_t) (k - along.first) * along.stride, across, down,
                             conifer_ray_place (&ray, a, k), conifer_ray_place (&ray, b, k));
  return ray.step_voxels * sum;
}

/* Columns and rows of the whole detector, from `first` to just before `end`. */
typedef struct {
  int first[2], end[2];
} ConiferPixelBox;

/* Holds the pixels of a block whose rays pass within these distances of a place in the grid. */
CONIFER_PORTABLE ConiferPixelBox conifer_resampling_shadow (const ConiferRayCamera *camera,
                                                            const ConiferBlock *projections,
                                                            const float place[3], const float reach[3]) {
  ConiferPixelBox box = { { 0, projections->first_row },
                          { projections->width, projections->first_row + projections->rows } };
  float depth = conifer_ray_transform (camera->matrix[2], place[0], place[1], place[2]), nearest = depth;
  for (int axis = 0; axis < 3; axis++)
    nearest -= fabsf (camera->matrix[2][axis]) * reach[axis];
  for (int k = 0; k < 2; k++) {
    if (!(nearest > 1e-6f))
      break;
    float middle = conifer_ray_transform (camera->matrix[k], place[0], place[1], place[2]) / depth, half = 0;
    for (int axis = 0; axis < 3; axis++)
      half += fabsf (camera->matrix[k][axis] - middle * camera->matrix[2][axis]) * reach[axis];
    half = half / nearest + 0.01f;
    float first = (float) box.first[k], end = (float) box.end[k];
    float low = ceilf (middle - half), high = floorf (middle + half) + 1;
    box.first[k] = (int) (low < first ? first : low < end ? low : end);
    box.end[k] = (int) (high < first ? first : high < end ? high : end);
  }
  return box;
}

/* The axis that a ray follows, plus 3 if it runs against it. The rays of each value form a convex cone. */
CONIFER_PORTABLE int conifer_resampling_main_axis (const ConiferRayFan *fan, int column, int row) {
  float direction[3];
  for (int axis = 0; axis < 3; axis++)
    direction[axis] = conifer_ray_field_at (&fan->direction, axis, column, row);
  int axis = conifer_ray_main_axis (direction);
  return conifer_ray_component (direction, axis) < 0 ? axis + 3 : axis;
}

/* An entry of H. */
CONIFER_PORTABLE float conifer_resampling_weight (ConiferInterpolation kernel, const ConiferRayFan *fan,
                                                  const float voxel[3], int column, int row) {
  float point[3], direction[3];
  for (int axis = 0; axis < 3; axis++) {
    point[axis] = conifer_ray_field_at (&fan->point, axis, column, row) - voxel[axis];
    direction[axis] = conifer_ray_field_at (&fan->direction, axis, column, row);
  }
  int axis = conifer_ray_main_axis (direction), a = conifer_first_cross_axis (axis),
      b = conifer_second_cross_axis (axis);
  float per_step = conifer_ray_reciprocal (conifer_ray_component (direction, axis));
  float behind = conifer_ray_component (point, axis);
  float slope_a = conifer_ray_component (direction, a) * per_step,
        slope_b = conifer_ray_component (direction, b) * per_step;
  float weight = conifer_kernel (kernel, conifer_ray_component (point, a) - behind * slope_a)
                 * conifer_kernel (kernel, conifer_ray_component (point, b) - behind * slope_b);
  return -behind * per_step < fan->source_t
             ? 0
             : weight * conifer_ray_root (1 + slope_a * slope_a + slope_b * slope_b);
}

/* One view's part in a voxel of the transpose. */
CONIFER_PORTABLE float conifer_resampling_gather (ConiferInterpolation kernel, const ConiferRayFan *fan,
                                                  const ConiferRayCamera *camera,
                                                  const ConiferBlock *projections, int plane,
                                                  const float voxel[3]) {
  float most = conifer_kernel_reach (kernel), reach[3] = { most, most, most };
  ConiferPixelBox box = conifer_resampling_shadow (camera, projections, voxel, reach);
  /* Where all those rays follow one axis, only the ones that cross the voxel's own plane nearby count. */
  int shared = conifer_resampling_main_axis (fan, box.first[0], box.first[1]);
  for (int corner = 1; corner < 4; corner++)
    if (conifer_resampling_main_axis (fan, corner % 2 ? box.end[0] : box.first[0],
                                      corner / 2 ? box.end[1] : box.first[1])
        != shared)
      shared = -1;
  for (int axis = 0; axis < 3; axis++)
    reach[axis] = axis == shared % 3 ? 0 : most;
  box = conifer_resampling_shadow (camera, projections, voxel, reach);
  float sum = 0;
  for (int row = box.first[1]; row < box.end[1]; row++) {
    size_t start = conifer_block_offset (projections, 0, row - projections->first_row, plane);
    CONIFER_ROLLED for (int column = box.first[0]; column < box.end[0]; column++) sum +=
        conifer_resampling_weight (kernel, fan, voxel, column, row)
        * conifer_resampling_load (projections, start + (size_t) column);
  }
  return sum;
}

/* One view's part in a voxel of FDK's sum. */
CONIFER_PORTABLE float conifer_resampling_land (ConiferInterpolation kernel, const ConiferRayCamera *camera,
                                                const ConiferBlock *projections, int plane,
                                                const float voxel[3]) {
  ConiferRayLanding at = conifer_ray_land (camera, CONIFER_RAY_WEIGHT_FDK, voxel[0], voxel[1], voxel[2]);
  if (!(fabsf (at.column) < 1e8f && fabsf (at.row) < 1e8f))
    return 0;
  return at.weight
         * conifer_resample (kernel, projections, conifer_block_offset (projections, 0, 0, plane),
                             conifer_block_axis (projections, 0), conifer_block_axis (projections, 1),
                             at.column, at.row);
}
