#include "volume/result.h"

#include "base/error.h"
#include "base/half.h"
#include "base/parallel.h"
#include "volume/snapshot-private.h"

typedef struct {
  ConiferResult result;
  GMutex lock; /* of the latest preview, which later snapshots share */
  ConiferPreview preview;
  GBytes *preview_memory;
} Result;

ConiferResult *conifer_result_new (const ConiferGrid *grid, GError **error) {
  float *voxels = conifer_allocate (conifer_grid_voxels (grid), sizeof (float), error);
  if (!voxels)
    return NULL;
  Result *self = g_atomic_rc_box_new0 (Result);
  self->result.grid = *grid;
  self->result.voxels = voxels;
  g_mutex_init (&self->lock);
  return &self->result;
}

static void clear_result (void *data) {
  Result *self = data;
  g_free (self->result.voxels);
  conifer_project_free (self->result.project);
  conifer_settings_free (self->result.settings);
  g_bytes_unref (self->preview_memory);
  g_mutex_clear (&self->lock);
}

ConiferResult *conifer_result_ref (const ConiferResult *result) {
  return g_atomic_rc_box_acquire ((ConiferResult *) result);
}

void conifer_result_unref (ConiferResult *result) {
  if (result)
    g_atomic_rc_box_release_full (result, clear_result);
}

static const float *row_at (const ConiferResult *result, int row, int slice) {
  const int *size = result->grid.size;
  return result->voxels + ((size_t) slice * (size_t) size[1] + (size_t) row) * (size_t) size[0];
}

typedef struct {
  const ConiferResult *result;
  ConiferPreview shape;
  float *largest; /* of each slice */
} Reduction;

static void find_largest (size_t slice, void *data) {
  const Reduction *reduction = data;
  const int *size = reduction->result->grid.size;
  const float *voxels = row_at (reduction->result, 0, (int) slice);
  float largest = 0;
  for (size_t i = 0; i < (size_t) size[0] * (size_t) size[1]; i++)
    largest = fabsf (voxels[i]) > largest && isfinite (voxels[i]) ? fabsf (voxels[i]) : largest;
  reduction->largest[slice] = largest;
}

/* A file may hold any values, so the unit comes from them: the largest is stored as about 2^12. */
static float choose_unit (const ConiferResult *result) {
  g_autofree float *largest = g_new (float, (size_t) result->grid.size[2]);
  conifer_parallel_for ((size_t) result->grid.size[2], find_largest,
                        &(Reduction){ result, .largest = largest });
  float most = 0x1p-100f;
  for (int slice = 0; slice < result->grid.size[2]; slice++)
    most = MAX (most, largest[slice]);
  return ldexpf (1, ilogbf (most) - 12);
}

static void reduce_slice (size_t index, void *data) {
  const Reduction *reduction = data;
  const ConiferPreview *shape = &reduction->shape;
  const int *size = reduction->result->grid.size;
  int factor = shape->reduction, first_slice = (int) index * factor,
      slices = MIN (factor, size[2] - first_slice);
  g_autofree float *sums = g_new (float, (size_t) size[0]);
  for (int row = 0; row < shape->size[1]; row++) {
    int rows = MIN (factor, size[1] - row * factor);
    memset (sums, 0, (size_t) size[0] * sizeof (float));
    for (int line = 0; line < rows * slices; line++) {
      const float *voxels = row_at (reduction->result, row * factor + line % rows, first_slice + line / rows);
      for (int column = 0; column < size[0]; column++)
        sums[column] += voxels[column];
    }
    uint16_t *halves =
        shape->halves + (index * (size_t) shape->size[1] + (size_t) row) * (size_t) shape->size[0];
    for (int column = 0; column < shape->size[0]; column++) {
      int columns = MIN (factor, size[0] - column * factor);
      float sum = 0;
      for (int i = 0; i < columns; i++)
        sum += sums[column * factor + i];
      halves[column] = conifer_float_to_half (sum / (shape->unit * (float) (columns * rows * slices)));
    }
  }
}

static gboolean add_preview (Result *self, ConiferSnapshotPrivate *snapshot, int edge, GError **error) {
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  ConiferPreview shape = conifer_preview_shape (&self->result.grid, edge, self->preview.unit);
  if (shape.reduction != self->preview.reduction) {
    shape.halves = conifer_allocate (conifer_preview_bytes (&shape), 1, error);
    if (!shape.halves)
      return FALSE;
    if (!self->preview_memory)
      shape.unit = choose_unit (&self->result);
    conifer_parallel_for ((size_t) shape.size[2], reduce_slice, &(Reduction){ &self->result, shape });
    g_bytes_unref (self->preview_memory);
    self->preview_memory = g_bytes_new_take (shape.halves, conifer_preview_bytes (&shape));
    self->preview = shape;
  }
  conifer_snapshot_set_host_preview (snapshot, &self->preview, g_bytes_ref (self->preview_memory));
  return TRUE;
}

static void cut_slices (const ConiferResult *result, ConiferSnapshot *snapshot) {
  const int *size = result->grid.size, *position = snapshot->position;
  size_t columns = (size_t) size[0], rows = (size_t) size[1];
  for (int slice = 0; slice < size[2]; slice++) {
    for (int row = 0; row < size[1]; row++)
      snapshot->slices[0]->pixels[(size_t) slice * rows + (size_t) row] =
          row_at (result, row, slice)[position[0]];
    memcpy (snapshot->slices[1]->pixels + (size_t) slice * columns, row_at (result, position[1], slice),
            columns * sizeof (float));
  }
  memcpy (snapshot->slices[2]->pixels, row_at (result, 0, position[2]), rows * columns * sizeof (float));
}

ConiferSnapshot *conifer_result_snapshot (const ConiferResult *result, const ConiferSnapshotRequest *request,
                                          GError **error) {
  ConiferSnapshotPrivate *made =
      conifer_snapshot_new (&result->grid, request->position, result->settings, error);
  if (!made)
    return NULL;
  g_autoptr (ConiferSnapshot) snapshot = &made->snapshot;
  snapshot->result = conifer_result_ref (result);
  snapshot->iteration = result->iteration;
  snapshot->is_fdk = result->is_fdk;
  cut_slices (result, snapshot);
  int edge = MAX (request->host_edge, request->device_edge);
  return edge <= 0 || add_preview ((Result *) snapshot->result, made, edge, error)
             ? g_steal_pointer (&snapshot)
             : NULL;
}
