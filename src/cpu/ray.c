/* The ray pair in threaded scalar C. It reads the blocks where they lie and takes no scratch memory. */
#include "base/half.h"
#include "base/parallel.h"
#include "base/rounding.h"
#include "cpu/projectors.h"
#include "cpu/row-storage.h"
#include "device/ray-views.h"

/* Voxels that one task sums over all views; they and their shadow stay in the first-level cache. */
enum { TILE_COLUMNS = 16, TILE_ROWS = 16, TILE_SLICES = 16 };

typedef struct {
  ConiferProjector base;
  ConiferBeam beam;
  float voxel_mm;
  ConiferRayFan *fans;
  ConiferRayCamera *cameras;
} RayProjector;

typedef struct {
  const RayProjector *projector;
  const ConiferProjection *call;
} Work;

/* A plane through a block, in either direction. */
typedef struct {
  const void *data;
  size_t stride[2];
  int first[2], count[2];
} Image;

typedef struct {
  int first[3], count[3];
  float sums[TILE_ROWS][TILE_COLUMNS][TILE_SLICES];
} Tile;

CONIFER_PORTABLE float load (const void *data, ConiferElement element, size_t at) {
  return element == CONIFER_ELEMENT_HALF ? conifer_half_to_float (((const uint16_t *) data)[at])
                                         : ((const float *) data)[at];
}

static void deliver (const ConiferBlock *output, size_t at, float keep, float value) {
  float buffer = 0;
  if (keep != 0)
    value += keep * *conifer_row_load (output, at, 1, &buffer);
  conifer_row_store (output, at, 1, &value);
}

CONIFER_PORTABLE float load_or_zero (const Image *image, ConiferElement element, size_t origin, int i,
                                     int j) {
  if (i < 0 || i >= image->count[0] || j < 0 || j >= image->count[1])
    return 0;
  return load (image->data, element, origin + (size_t) i * image->stride[0] + (size_t) j * image->stride[1]);
}

/* Bilinear, with zero outside. Both coordinates must lie above -2 and within the range of an int. */
CONIFER_PORTABLE float interpolate (const Image *image, ConiferElement element, size_t origin, float u,
                                    float v) {
  int whole_u = (int) (u + 2) - 2, whole_v = (int) (v + 2) - 2;
  int i = whole_u - image->first[0], j = whole_v - image->first[1];
  float corners[4];
  if (i >= 0 && i < image->count[0] - 1 && j >= 0 && j < image->count[1] - 1) {
    size_t at = origin + (size_t) i * image->stride[0] + (size_t) j * image->stride[1];
    corners[0] = load (image->data, element, at);
    corners[1] = load (image->data, element, at + image->stride[0]);
    corners[2] = load (image->data, element, at + image->stride[1]);
    corners[3] = load (image->data, element, at + image->stride[0] + image->stride[1]);
  } else {
    corners[0] = load_or_zero (image, element, origin, i, j);
    corners[1] = load_or_zero (image, element, origin, i + 1, j);
    corners[2] = load_or_zero (image, element, origin, i, j + 1);
    corners[3] = load_or_zero (image, element, origin, i + 1, j + 1);
  }
  float near = corners[0] + (u - (float) whole_u) * (corners[1] - corners[0]);
  float far = corners[2] + (u - (float) whole_u) * (corners[3] - corners[2]);
  return near + (v - (float) whole_v) * (far - near);
}

CONIFER_PORTABLE float sum_along (const ConiferRay *ray, const ConiferBlock *volume, ConiferElement element,
                                  const ConiferRayBox *box) {
  const size_t strides[3] = { 1, (size_t) volume->width, volume->plane_stride };
  int a = ray->axis == 0 ? 1 : 0, b = ray->axis == 2 ? 1 : 2;
  const Image plane = {
    .data = volume->data,
    .stride = { strides[a], strides[b] },
    .first = { box->first[a], box->first[b] },
    .count = { box->end[a] - box->first[a], box->end[b] - box->first[b] },
  };
  float sum = 0;
  for (int k = ray->first; k < ray->end; k++)
    sum += interpolate (&plane, element, (size_t) (k - box->first[ray->axis]) * strides[ray->axis],
                        ray->base[a] + (float) k * ray->slope[a], ray->base[b] + (float) k * ray->slope[b]);
  return sum;
}

/* Views change fastest, so that consecutive tasks read the same slices. */
static void project_row (size_t task, void *context) {
  const Work *work = context;
  const ConiferProjection *call = work->call;
  const ConiferBlock *volume = &call->volume, *projections = &call->projections;
  if (g_cancellable_is_cancelled (call->cancellable))
    return;
  int plane = (int) (task % (size_t) projections->planes), row = (int) (task / (size_t) projections->planes);
  const ConiferRayFan *fan =
      &work->projector->fans[projections->first_plane + plane * projections->plane_step];
  ConiferRayBox box = conifer_ray_box_of (volume);
  float scale = call->gain * volume->unit * work->projector->voxel_mm;
  for (int column = 0; column < projections->width; column++) {
    ConiferRay ray = conifer_ray_through (fan, &box, column, projections->first_row + row);
    float sum = volume->element == CONIFER_ELEMENT_HALF
                    ? sum_along (&ray, volume, CONIFER_ELEMENT_HALF, &box)
                    : sum_along (&ray, volume, CONIFER_ELEMENT_FLOAT, &box);
    deliver (projections, conifer_block_offset (projections, column, row, plane), call->keep,
             scale * ray.step_voxels * sum);
  }
}

static void place_tile (Tile *tile, const ConiferBlock *volume, size_t task) {
  const int lengths[3] = { TILE_COLUMNS, TILE_ROWS, TILE_SLICES };
  ConiferRayBox box = conifer_ray_box_of (volume);
  for (int axis = 0; axis < 3; axis++) {
    size_t tiles = (size_t) CONIFER_DIVIDE_UP (box.end[axis] - box.first[axis], lengths[axis]);
    tile->first[axis] = box.first[axis] + (int) (task % tiles) * lengths[axis];
    tile->count[axis] = MIN (lengths[axis], box.end[axis] - tile->first[axis]);
    task /= tiles;
  }
}

CONIFER_PORTABLE void add_view (Tile *tile, const ConiferBlock *projections, ConiferElement element,
                                int plane, ConiferRayCamera camera, ConiferRayWeighting weighting) {
  const Image image = {
    .data = projections->data,
    .stride = { 1, (size_t) projections->width },
    .first = { 0, projections->first_row },
    .count = { projections->width, projections->rows },
  };
  size_t origin = conifer_block_offset (projections, 0, 0, plane);
  float column_end = (float) image.count[0], row_end = (float) (image.first[1] + image.count[1]);
  for (int y = 0; y < tile->count[1]; y++)
    for (int x = 0; x < tile->count[0]; x++)
      for (int z = 0; z < tile->count[2]; z++) {
        ConiferRayLanding at = conifer_ray_land (&camera, weighting, (float) (tile->first[0] + x),
                                                 (float) (tile->first[1] + y), (float) (tile->first[2] + z));
        if (at.column > -1 && at.column < column_end && at.row > -1 && at.row < row_end)
          tile->sums[y][x][z] += at.weight * interpolate (&image, element, origin, at.column, at.row);
      }
}

static void backproject_tile (size_t task, void *context) {
  const Work *work = context;
  const ConiferProjection *call = work->call;
  const ConiferBlock *volume = &call->volume, *projections = &call->projections;
  if (g_cancellable_is_cancelled (call->cancellable))
    return;
  Tile tile = { 0 };
  place_tile (&tile, volume, task);
  ConiferRayWeighting weighting = conifer_ray_weighting (work->projector->beam, call->direction);
  for (int plane = 0; plane < projections->planes; plane++) {
    ConiferRayCamera camera =
        work->projector->cameras[projections->first_plane + plane * projections->plane_step];
    if (projections->element == CONIFER_ELEMENT_HALF)
      add_view (&tile, projections, CONIFER_ELEMENT_HALF, plane, camera, weighting);
    else
      add_view (&tile, projections, CONIFER_ELEMENT_FLOAT, plane, camera, weighting);
  }
  int first_slice = tile.first[2] - volume->first_plane;
  for (int z = 0; z < tile.count[2]; z++)
    for (int y = 0; y < tile.count[1]; y++)
      for (int x = 0; x < tile.count[0]; x++)
        deliver (volume, conifer_block_offset (volume, tile.first[0] + x, tile.first[1] + y, first_slice + z),
                 call->keep, call->gain * projections->unit * tile.sums[y][x][z]);
}

static gboolean apply (ConiferProjector *projector, const ConiferProjection *call, GError **error) {
  Work work = { .projector = (const RayProjector *) projector, .call = call };
  const ConiferBlock *volume = &call->volume, *projections = &call->projections;
  if (call->direction == CONIFER_PROJECT) {
    conifer_parallel_for ((size_t) projections->planes * (size_t) projections->rows, project_row, &work);
  } else {
    size_t tiles = (size_t) CONIFER_DIVIDE_UP (volume->width, TILE_COLUMNS)
                   * CONIFER_DIVIDE_UP (volume->rows, TILE_ROWS)
                   * CONIFER_DIVIDE_UP (volume->planes, TILE_SLICES);
    conifer_parallel_for (tiles, backproject_tile, &work);
  }
  return !g_cancellable_set_error_if_cancelled (call->cancellable, error);
}

static void free_projector (ConiferProjector *projector) {
  RayProjector *self = (RayProjector *) projector;
  g_free (self->fans);
  g_free (self->cameras);
  g_free (self);
}

ConiferProjector *conifer_cpu_ray_new (const ConiferProjectorInfo *info, GError **error) {
  RayProjector *self = g_new (RayProjector, 1);
  *self = (RayProjector){
    .base = { .apply = apply, .free = free_projector, .form = "ray-scalar" },
    .beam = info->geometry->beam,
    .voxel_mm = (float) info->grid.voxel_mm,
    .fans = conifer_ray_fans_new (info->geometry, &info->grid),
    .cameras = conifer_ray_cameras_new (info->geometry, &info->grid),
  };
  return &self->base;
}
