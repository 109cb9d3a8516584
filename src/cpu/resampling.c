/* The pairs of device/resampling.h in threaded C. They take no scratch memory. */
#include "device/resampling.h"
#include "base/parallel.h"
#include "base/rounding.h"
#include "cpu/projectors.h"
#include "cpu/row-storage.h"
#include "device/ray-views.h"

/* A task sums one tile of the volume over all views. Samples beside it spill into the margin. */
enum { TILE_EDGE = 48, TILE_SLICES = 16, MARGIN = 4, TILE_PITCH = TILE_EDGE + 2 * MARGIN };
enum { TILE_VALUES = TILE_PITCH * TILE_PITCH * (TILE_SLICES + 2 * MARGIN) };

typedef struct {
  ConiferProjector base;
  ConiferInterpolation kernel;
  float voxel_mm;
  ConiferRayFan *fans;
  ConiferRayCamera *cameras;
} Resampler;

typedef struct {
  const Resampler *projector;
  const ConiferProjection *call;
  float scale;
} Work;

typedef struct {
  ConiferRayBox box;
  float *sums;
} Tile;

/* So that each kernel is compiled with its constants known. */
#define WITH_KERNEL(kernel, function, ...)                                                                   \
  ((kernel) == CONIFER_NEAREST  ? function (CONIFER_NEAREST, __VA_ARGS__)                                    \
   : (kernel) == CONIFER_LINEAR ? function (CONIFER_LINEAR, __VA_ARGS__)                                     \
                                : function (CONIFER_CUBIC, __VA_ARGS__))

static void deliver (const Work *work, const ConiferBlock *output, size_t at, float sum) {
  float buffer = 0, value = work->scale * sum;
  if (work->call->keep != 0)
    value += work->call->keep * *conifer_row_load (output, at, 1, &buffer);
  conifer_row_store (output, at, 1, &value);
}

static int view_of (const ConiferBlock *projections, int plane) {
  return projections->first_plane + plane * projections->plane_step;
}

/* Views change fastest, so that consecutive tasks read the same slices. */
CONIFER_VECTORISED static void project_row (size_t task, void *context) {
  const Work *work = context;
  const ConiferBlock volume = work->call->volume, *projections = &work->call->projections;
  if (g_cancellable_is_cancelled (work->call->cancellable))
    return;
  int plane = (int) (task % (size_t) projections->planes), row = (int) (task / (size_t) projections->planes);
  const ConiferRayFan *fan = &work->projector->fans[view_of (projections, plane)];
  for (int column = 0; column < projections->width; column++)
    deliver (work, projections, conifer_block_offset (projections, column, row, plane),
             WITH_KERNEL (work->projector->kernel, conifer_resampling_project, fan, &volume, column,
                          projections->first_row + row));
}

CONIFER_PORTABLE ptrdiff_t tile_stride (int axis) {
  return axis == 0 ? 1 : axis == 1 ? TILE_PITCH : TILE_PITCH * TILE_PITCH;
}

CONIFER_PORTABLE ptrdiff_t tile_offset (const Tile *tile, int axis, int index) {
  return (index - tile->box.first[axis] + MARGIN) * tile_stride (axis);
}

CONIFER_PORTABLE float *tile_sum (const Tile *tile, int x, int y, int z) {
  return tile->sums + tile_offset (tile, 0, x) + tile_offset (tile, 1, y) + tile_offset (tile, 2, z);
}

CONIFER_PORTABLE void spread_ray (ConiferInterpolation kernel, const Tile *tile, ConiferRay ray,
                                  float value) {
  int a = conifer_first_cross_axis (ray.axis), b = conifer_second_cross_axis (ray.axis);
  for (int k = ray.first; k < ray.end; k++) {
    ConiferTaps across = conifer_taps_at (kernel, conifer_ray_place (&ray, a, k));
    ConiferTaps down = conifer_taps_at (kernel, conifer_ray_place (&ray, b, k));
    float *corner = tile->sums + tile_offset (tile, ray.axis, k) + tile_offset (tile, a, across.first)
                    + tile_offset (tile, b, down.first);
    for (int j = 0; j < conifer_kernel_taps (kernel); j++)
      for (int i = 0; i < conifer_kernel_taps (kernel); i++)
        corner[i * tile_stride (a) + j * tile_stride (b)] += value * down.weights[j] * across.weights[i];
  }
}

/* The sums of conifer_resampling_gather (), but a task has the tile to itself and may follow each ray. */
CONIFER_PORTABLE void spread_view (ConiferInterpolation kernel, const Work *work, const Tile *tile,
                                   int plane) {
  const ConiferBlock *projections = &work->call->projections;
  int view = view_of (projections, plane);
  float middle[3], reach[3];
  for (int axis = 0; axis < 3; axis++) {
    middle[axis] = (float) (tile->box.first[axis] + tile->box.end[axis] - 1) / 2;
    reach[axis] = middle[axis] - (float) tile->box.first[axis] + conifer_kernel_reach (kernel);
  }
  ConiferPixelBox lit =
      conifer_resampling_shadow (&work->projector->cameras[view], projections, middle, reach);
  for (int row = lit.first[1]; row < lit.end[1]; row++)
    for (int column = lit.first[0]; column < lit.end[0]; column++) {
      ConiferRay ray = conifer_resampling_ray (&work->projector->fans[view], tile->box, column, row);
      size_t at = conifer_block_offset (projections, column, row - projections->first_row, plane);
      spread_ray (kernel, tile, ray, ray.step_voxels * conifer_resampling_load (projections, at));
    }
}

CONIFER_PORTABLE void land_view (ConiferInterpolation kernel, const Work *work, const Tile *tile, int plane) {
  const ConiferBlock projections = work->call->projections;
  const ConiferRayCamera camera = work->projector->cameras[view_of (&projections, plane)];
  for (int z = tile->box.first[2]; z < tile->box.end[2]; z++)
    for (int y = tile->box.first[1]; y < tile->box.end[1]; y++)
      for (int x = tile->box.first[0]; x < tile->box.end[0]; x++)
        *tile_sum (tile, x, y, z) += conifer_resampling_land (
            kernel, &camera, &projections, plane, (const float[]){ (float) x, (float) y, (float) z });
}

static ConiferRayBox box_of_tile (const ConiferBlock *volume, size_t task) {
  ConiferRayBox box = conifer_ray_box_of (volume);
  for (int axis = 0; axis < 3; axis++) {
    int length = axis == 2 ? TILE_SLICES : TILE_EDGE;
    size_t tiles = (size_t) CONIFER_DIVIDE_UP (box.end[axis] - box.first[axis], length);
    box.first[axis] += (int) (task % tiles) * length;
    box.end[axis] = MIN (box.end[axis], box.first[axis] + length);
    task /= tiles;
  }
  return box;
}

CONIFER_VECTORISED static void backproject_tile (size_t task, void *context) {
  const Work *work = context;
  const ConiferProjection *call = work->call;
  const ConiferBlock *volume = &call->volume;
  g_autofree float *sums = g_new0 (float, TILE_VALUES);
  const Tile tile = { box_of_tile (volume, task), sums };
  for (int plane = 0; plane < call->projections.planes; plane++) {
    if (g_cancellable_is_cancelled (call->cancellable))
      return;
    if (call->direction == CONIFER_BACKPROJECT_FDK)
      WITH_KERNEL (work->projector->kernel, land_view, work, &tile, plane);
    else
      WITH_KERNEL (work->projector->kernel, spread_view, work, &tile, plane);
  }
  for (int z = tile.box.first[2]; z < tile.box.end[2]; z++)
    for (int y = tile.box.first[1]; y < tile.box.end[1]; y++)
      for (int x = tile.box.first[0]; x < tile.box.end[0]; x++)
        deliver (work, volume, conifer_block_offset (volume, x, y, z - volume->first_plane),
                 *tile_sum (&tile, x, y, z));
}

static gboolean apply (ConiferProjector *projector, const ConiferProjection *call, GError **error) {
  const Resampler *self = (const Resampler *) projector;
  const ConiferBlock *volume = &call->volume, *projections = &call->projections;
  Work work = { self, call, conifer_resampling_scale (call, self->voxel_mm) };
  if (call->direction == CONIFER_PROJECT)
    conifer_parallel_for ((size_t) projections->planes * (size_t) projections->rows, project_row, &work);
  else
    conifer_parallel_for ((size_t) CONIFER_DIVIDE_UP (volume->width, TILE_EDGE)
                              * CONIFER_DIVIDE_UP (volume->rows, TILE_EDGE)
                              * CONIFER_DIVIDE_UP (volume->planes, TILE_SLICES),
                          backproject_tile, &work);
  return !g_cancellable_set_error_if_cancelled (call->cancellable, error);
}

static void free_projector (ConiferProjector *projector) {
  Resampler *self = (Resampler *) projector;
  g_free (self->fans);
  g_free (self->cameras);
  g_free (self);
}

ConiferProjector *conifer_cpu_resampling_new (const ConiferProjectorInfo *info, GError **error) {
  Resampler *self = g_new (Resampler, 1);
  *self = (Resampler){
    .base = { .apply = apply, .free = free_projector, .form = conifer_resampling_form (info->kind) },
    .kernel = conifer_resampling_kernel (info->kind),
    .voxel_mm = (float) info->grid.voxel_mm,
    .fans = conifer_ray_fans_new (info->geometry, &info->grid),
    .cameras = conifer_ray_cameras_new (info->geometry, &info->grid),
  };
  return &self->base;
}
