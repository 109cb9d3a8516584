#include "run/snapshot-pool.h"

#include "base/background.h"
#include "base/error.h"
#include "base/rounding.h"
#include "cpu/operations.h"
#include "device/faults.h"
#include "engine/region.h"
#include "volume/snapshot-private.h"

/* One on screen, one in the mailbox and one being filled. */
#define SLOTS 3

/* Buffers of one size, which come back when the last snapshot that uses one is dropped. */
typedef struct {
  gatomicrefcount references;
  ConiferDevice *device; /* NULL for the host's ordinary memory */
  gboolean is_pinned;    /* on the host, for that device */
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
  Pool *landings;
};

static void release (const Pool *pool, void *memory) {
  if (pool->device)
    (pool->is_pinned ? conifer_device_release_host : conifer_device_release) (pool->device, memory);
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
    return (pool->is_pinned ? conifer_device_allocate_host : conifer_device_allocate) (pool->device,
                                                                                       pool->bytes, NULL);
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

static Pool *pool_new (ConiferDevice *device, gboolean is_pinned, size_t bytes) {
  Pool *pool = g_new (Pool, 1);
  *pool = (Pool){ .device = device ? conifer_device_ref (device) : NULL,
                  .is_pinned = is_pinned,
                  .bytes = bytes,
                  .spare = g_async_queue_new () };
  g_atomic_ref_count_init (&pool->references);
  return pool;
}

static void leave_pool (Pool *pool) {
  release_spares (pool); /* the next plan can use them, though a snapshot keeps the pool */
  if (g_atomic_ref_count_dec (&pool->references))
    free_pool (pool);
}

static void clear_preview (Preview *preview) {
  g_clear_pointer (&preview->current, g_bytes_unref);
  g_clear_pointer (&preview->pool, leave_pool);
}

static void reshape (Preview *preview, ConiferPreview shape, ConiferDevice *device) {
  if (preview->pool && preview->shape.reduction == shape.reduction)
    return;
  clear_preview (preview);
  preview->shape = shape;
  if (shape.reduction > 0)
    preview->pool = pool_new (device, FALSE, conifer_preview_bytes (&shape));
}

ConiferSnapshotPool *conifer_snapshot_pool_new (void) {
  return g_new0 (ConiferSnapshotPool, 1);
}

void conifer_snapshot_pool_free (ConiferSnapshotPool *snapshots) {
  clear_preview (&snapshots->host);
  clear_preview (&snapshots->device);
  g_clear_pointer (&snapshots->landings, leave_pool);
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

static size_t room_for (const ConiferSample *sample) {
  ConiferBlock block = conifer_sample_destination (sample);
  return CONIFER_ROUND_UP (conifer_block_bytes (&block), sizeof (max_align_t));
}

/* Redirects the host's samples to pinned memory, if there is any to be had. */
static void load_cargo (ConiferSnapshotPool *snapshots, ConiferDevice *card, GArray *samples,
                        ConiferCargo *cargo) {
  ConiferSample *first = &g_array_index (samples, ConiferSample, 0), *end = first + samples->len;
  size_t bytes = 0;
  for (const ConiferSample *sample = first; sample < end; sample++)
    bytes += sample->device ? 0 : room_for (sample);
  if (!snapshots->landings || snapshots->landings->bytes < bytes) {
    g_clear_pointer (&snapshots->landings, leave_pool);
    snapshots->landings = pool_new (card, TRUE, bytes);
  }
  cargo->landing = borrow (snapshots->landings);
  char *place = cargo->landing ? (char *) g_bytes_get_data (cargo->landing, NULL) : NULL;
  for (ConiferSample *sample = first; sample < end && place; sample++) {
    if (sample->device)
      continue;
    ConiferBlock to = conifer_sample_destination (sample);
    cargo->parts[cargo->n_parts++] = (ConiferCopy){ to, conifer_block_dense (to, place, to.element) };
    sample->values = place;
    sample->is_pinned = TRUE;
    place += room_for (sample);
  }
}

void conifer_cargo_unload (ConiferCargo *cargo) {
  for (int i = 0; i < cargo->n_parts; i++)
    conifer_cpu_copy (&cargo->parts[i]);
  g_bytes_unref (cargo->landing);
  *cargo = (ConiferCargo){ 0 };
}

ConiferSnapshot *conifer_snapshot_pool_take (ConiferSnapshotPool *snapshots, ConiferArray *volume,
                                             const ConiferSetup *setup, const ConiferSnapshotRequest *request,
                                             ConiferCargo *cargo, GError **error) {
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
  gboolean has_room = refresh (&snapshots->host, grid, samples);
  ConiferCargo landed = { 0 };
  if (has_room && cargo && conifer_device_get_info (device)->is_gpu)
    load_cargo (snapshots, device, samples, &landed);
  if (!has_room
      || !conifer_array_sample (volume, &g_array_index (samples, ConiferSample, 0), (int) samples->len,
                                error)) {
    g_bytes_unref (landed.landing);
    conifer_snapshot_pool_invalidate (snapshots);
    return NULL;
  }
  if (cargo)
    *cargo = landed;
  if (snapshots->host.current)
    conifer_snapshot_set_host_preview (made, &snapshots->host.shape, g_bytes_ref (snapshots->host.current));
  if (snapshots->device.current)
    conifer_snapshot_set_device_preview (made, &snapshots->device.shape,
                                         g_bytes_ref (snapshots->device.current),
                                         conifer_device_get_info (device)->ordinal);
  return g_steal_pointer (&snapshot);
}
