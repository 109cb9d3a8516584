#include "volume/snapshot-private.h"

#include "base/background.h"
#include "volume/result.h"

static ConiferSnapshotPrivate *snapshot_alloc (const ConiferGrid *grid, const ConiferSettings *settings) {
  ConiferSnapshotPrivate *self = g_atomic_rc_box_new0 (ConiferSnapshotPrivate);
  self->snapshot.grid = *grid;
  self->snapshot.settings = settings ? conifer_settings_copy (settings) : NULL;
  return self;
}

ConiferSnapshotPrivate *conifer_snapshot_new (const ConiferGrid *grid, const int position[3],
                                              const ConiferSettings *settings, GError **error) {
  ConiferSnapshotPrivate *self = snapshot_alloc (grid, settings);
  const int *size = grid->size;
  for (int axis = 0; axis < 3; axis++) {
    self->snapshot.position[axis] =
        position[axis] < 0 ? size[axis] / 2 : MIN (position[axis], size[axis] - 1);
    self->snapshot.slices[axis] =
        conifer_picture_new (size[axis == 0 ? 1 : 0], size[axis == 2 ? 1 : 2], error);
    if (!self->snapshot.slices[axis]) {
      conifer_snapshot_unref (&self->snapshot);
      return NULL;
    }
  }
  return self;
}

/* The window often holds a result last, and giving back gigabytes would hold up its main loop. */
static void release_result (ConiferResult *result) {
  const size_t most_prompt_voxels = (size_t) 1 << 25;
  if (result && conifer_grid_voxels (&result->grid) > most_prompt_voxels)
    conifer_free_in_background (result, (GDestroyNotify) conifer_result_unref);
  else
    conifer_result_unref (result);
}

static void clear_snapshot (void *data) {
  ConiferSnapshotPrivate *self = data;
  conifer_settings_free (self->snapshot.settings);
  for (int axis = 0; axis < 3; axis++)
    conifer_picture_unref (self->snapshot.slices[axis]);
  release_result (self->snapshot.result);
  g_bytes_unref (self->host_memory);
  g_bytes_unref (self->device_memory);
}

ConiferSnapshot *conifer_snapshot_ref (const ConiferSnapshot *snapshot) {
  return g_atomic_rc_box_acquire ((ConiferSnapshot *) snapshot);
}

void conifer_snapshot_unref (ConiferSnapshot *snapshot) {
  if (snapshot)
    g_atomic_rc_box_release_full (snapshot, clear_snapshot);
}

ConiferSnapshot *conifer_snapshot_keep (const ConiferSnapshot *snapshot) {
  const ConiferSnapshotPrivate *original = (const ConiferSnapshotPrivate *) snapshot;
  ConiferSnapshotPrivate *kept = snapshot_alloc (&snapshot->grid, snapshot->settings);
  kept->snapshot.run_number = snapshot->run_number;
  kept->snapshot.iteration = snapshot->iteration;
  kept->snapshot.is_fdk = snapshot->is_fdk;
  kept->snapshot.result = snapshot->result ? conifer_result_ref (snapshot->result) : NULL;
  for (int axis = 0; axis < 3; axis++) {
    kept->snapshot.position[axis] = snapshot->position[axis];
    kept->snapshot.slices[axis] = conifer_picture_ref (snapshot->slices[axis]);
  }
  if (original->host_memory)
    conifer_snapshot_set_host_preview (kept, &snapshot->preview, g_bytes_ref (original->host_memory));
  return &kept->snapshot;
}

size_t conifer_snapshot_host_bytes (const ConiferSnapshot *snapshot) {
  size_t bytes = conifer_preview_bytes (&snapshot->preview);
  for (int axis = 0; axis < 3; axis++)
    bytes +=
        (size_t) snapshot->slices[axis]->width * (size_t) snapshot->slices[axis]->height * sizeof (float);
  return bytes;
}

ConiferPreview conifer_preview_shape (const ConiferGrid *grid, int edge, float unit) {
  if (edge <= 0)
    return (ConiferPreview){ 0 };
  int longest = MAX (grid->size[0], MAX (grid->size[1], grid->size[2]));
  ConiferPreview shape = { .reduction = (longest - 1) / edge + 1, .unit = unit };
  for (int axis = 0; axis < 3; axis++)
    shape.size[axis] = (grid->size[axis] - 1) / shape.reduction + 1;
  return shape;
}

size_t conifer_preview_bytes (const ConiferPreview *preview) {
  return (size_t) preview->size[0] * (size_t) preview->size[1] * (size_t) preview->size[2]
         * sizeof (uint16_t);
}

void conifer_snapshot_set_host_preview (ConiferSnapshotPrivate *self, const ConiferPreview *shape,
                                        GBytes *memory) {
  self->host_memory = memory;
  self->snapshot.preview = *shape;
  self->snapshot.preview.halves = (uint16_t *) g_bytes_get_data (memory, NULL);
}

void conifer_snapshot_set_device_preview (ConiferSnapshotPrivate *self, const ConiferPreview *shape,
                                          GBytes *memory, int ordinal) {
  self->device_memory = memory;
  self->slab = (ConiferInteropSlab){ ordinal, g_bytes_get_data (memory, NULL), 0, shape->size[2] };
  self->snapshot.device_preview = *shape;
  self->snapshot.device_preview.slabs = &self->slab;
  self->snapshot.device_preview.n_slabs = 1;
}
