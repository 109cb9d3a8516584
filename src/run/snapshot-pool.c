#include "run/snapshot-pool.h"

#include "base/background.h"
#include "base/error.h"
#include "device/faults.h"
#include "volume/snapshot-private.h"

/* One on screen, one in the mailbox and one being filled. */
#define SLOTS 3

/* Buffers of one size, which come back when the last snapshot that uses one is dropped. */
typedef struct {
  gatomicrefcount references;
  ConiferDevice *device; /* NULL for the host */
  size_t bytes;
  GAsyncQueue *spare;
  int lent; /* atomic */
} Pool;

typedef struct {
  Pool *pool;
  void *memory;
} Loan;

typedef struct {
  Pool *pool;
  ConiferPreview shape;
  GBytes *current; /* of the volume as it is now, or NULL */
} Preview;

struct ConiferSnapshotPool {
  Preview host, device;
};

static void release (const Pool *pool, void *memory) {
  if (pool->device)
    conifer_device_release (pool->device, memory);
  else
    g_free (memory);
}

static void release_spares (const Pool *pool) {
  for (void *memory; (memory = g_async_queue_try_pop (pool->spare));)
    release (pool, memory);
}

static void free_pool (void *data) {
  g_autofree Pool *pool = data;
  release_spares (pool);
  g_async_queue_unref (pool->spare);
  g_clear_pointer (&pool->device, conifer_device_unref);
}

/* This may be the main loop, and releasing a card's memory or closing the card would wait for a solver. */
static void give_back (void *data) {
  g_autofree Loan *loan = data;
  if (loan->pool->device || g_async_queue_length (loan->pool->spare) < SLOTS)
    g_async_queue_push (loan->pool->spare, loan->memory);
  else
    release (loan->pool, loan->memory);
  g_atomic_int_add (&loan->pool->lent, -1);
  if (!g_atomic_ref_count_dec (&loan->pool->references))
    return;
  if (loan->pool->device)
    conifer_free_in_background (loan->pool, free_pool);
  else
    free_pool (loan->pool);
}

static void *allocate (const Pool *pool) {
  if (pool->device)
    return conifer_device_allocate (pool->device, pool->bytes, NULL);
  return conifer_fault_pass (CONIFER_FAULT_ALLOCATION, NULL) ? conifer_allocate (pool->bytes, 1, NULL) : NULL;
}

static GBytes *borrow (Pool *pool) {
  void *memory = g_async_queue_try_pop (pool->spare);
  if (!memory)
    memory = allocate (pool);
  if (!memory)
    return NULL;
  g_atomic_int_inc (&pool->lent);
  Loan *loan = g_new (Loan, 1);
  *loan = (Loan){ pool, memory };
  g_atomic_ref_count_inc (&pool->references);
  return g_bytes_new_with_free_func (memory, pool->bytes, give_back, loan);
}

static void clear_preview (Preview *preview) {
  g_clear_pointer (&preview->current, g_bytes_unref);
  Pool *pool = g_steal_pointer (&preview->pool);
  if (!pool)
    return;
  release_spares (pool); /* the next plan can use them, though a snapshot keeps the pool */
  if (g_atomic_ref_count_dec (&pool->references))
    free_pool (pool);
}

static void reshape (Preview *preview, ConiferPreview shape, ConiferDevice *device) {
  if (preview->pool && preview->shape.reduction == shape.reduction)
    return;
  clear_preview (preview);
  preview->shape = shape;
  if (shape.reduction == 0)
    return;
  preview->pool = g_new (Pool, 1);
  *preview->pool = (Pool){ .device = device ? conifer_device_ref (device) : NULL,
                           .bytes = conifer_preview_bytes (&shape),
                           .spare = g_async_queue_new () };
  g_atomic_ref_count_init (&preview->pool->references);
}

ConiferSnapshotPool *conifer_snapshot_pool_new (void) {
  return g_new0 (ConiferSnapshotPool, 1);
}

void conifer_snapshot_pool_free (ConiferSnapshotPool *snapshots) {
  clear_preview (&snapshots->host);
  clear_preview (&snapshots->device);
  g_free (snapshots);
}

void conifer_snapshot_pool_invalidate (ConiferSnapshotPool *snapshots) {
  g_clear_pointer (&snapshots->host.current, g_bytes_unref);
  g_clear_pointer (&snapshots->device.current, g_bytes_unref);
}

/* Adds a sample unless the preview is up to date. FALSE where there is no memory for it. */
static gboolean refresh (Preview *preview, const ConiferGrid *grid, GArray *samples) {
  if (!preview->pool || preview->current)
    return TRUE;
  preview->current = borrow (preview->pool);
  if (!preview->current)
    return FALSE;
  ConiferSample sample = {
    .count = { grid->size[0], grid->size[1], grid->size[2] },
    .factor = preview->shape.reduction,
    .element = CONIFER_ELEMENT_HALF,
    .unit = preview->shape.unit,
    .values = (void *) g_bytes_get_data (preview->current, NULL),
    .device = preview->pool->device,
  };
  g_array_prepend_val (samples,
                       sample); /* so that the host copies its preview while the card makes the rest */
  return TRUE;
}

/* Where the plan has no room for another preview on the card, the host's takes its place. */
static void refresh_on_device (Preview *preview, ConiferDevice *device, const ConiferSetup *setup, int edge,
                               GArray *samples) {
  ConiferPreview shape = conifer_preview_shape (&setup->grid, setup->preview_bytes ? edge : 0,
                                                conifer_preview_unit (&setup->grid));
  reshape (preview, shape, device);
  if (preview->pool
      && (size_t) (g_atomic_int_get (&preview->pool->lent) + 1) * preview->pool->bytes
             <= setup->preview_bytes)
    refresh (preview, &setup->grid, samples);
}

static void add_slices (const ConiferSnapshot *snapshot, GArray *samples) {
  const int *size = snapshot->grid.size;
  for (int axis = 0; axis < 3; axis++) {
    ConiferSample sample = { .count = { size[0], size[1], size[2] },
                             .unit = 1,
                             .values = snapshot->slices[axis]->pixels };
    sample.first[axis] = snapshot->position[axis];
    sample.count[axis] = 1;
    g_array_append_val (samples, sample);
  }
}

ConiferSnapshot *conifer_snapshot_pool_take (ConiferSnapshotPool *snapshots, ConiferArray *volume,
                                             const ConiferSetup *setup, const ConiferSnapshotRequest *request,
                                             GError **error) {
  const ConiferGrid *grid = &setup->grid;
  ConiferSnapshotPrivate *made = conifer_snapshot_new (grid, request->position, setup->settings, NULL);
  if (!made)
    return NULL;
  g_autoptr (ConiferSnapshot) snapshot = &made->snapshot;
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (ConiferSample));
  ConiferDevice *device = conifer_engine_get_device (conifer_array_get_engine (volume), 0);
  add_slices (snapshot, samples);
  refresh_on_device (&snapshots->device, device, setup, request->device_edge, samples);
  int host_edge =
      snapshots->device.current ? request->host_edge : MAX (request->host_edge, request->device_edge);
  reshape (&snapshots->host, conifer_preview_shape (grid, host_edge, conifer_preview_unit (grid)), NULL);
  if (!refresh (&snapshots->host, grid, samples)
      || !conifer_array_sample (volume, &g_array_index (samples, ConiferSample, 0), (int) samples->len,
                                error)) {
    conifer_snapshot_pool_invalidate (snapshots);
    return NULL;
  }
  if (snapshots->host.current)
    conifer_snapshot_set_host_preview (made, &snapshots->host.shape, g_bytes_ref (snapshots->host.current));
  if (snapshots->device.current)
    conifer_snapshot_set_device_preview (made, &snapshots->device.shape,
                                         g_bytes_ref (snapshots->device.current),
                                         conifer_device_get_info (device)->ordinal);
  return g_steal_pointer (&snapshot);
}
