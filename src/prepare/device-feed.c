#include "prepare/device-feed.h"

#include "base/error.h"
#include "prepare/band.h"

enum { SLOTS = 2 }; /* one is read into while the device works on the other */

typedef struct {
  float *host, *device; /* the same memory on the CPU */
  size_t pinned_bytes;  /* of `host`, which on a GPU outlasts a band: pinning is slower than reading */
  ConiferRange views;   /* in flight */
  ConiferFence done;
} Slot;

struct ConiferDeviceFeed {
  const ConiferPreparation *preparation;
  const ConiferRecipe *recipe;
  ConiferDevice *device;
  gboolean on_gpu;
  size_t budget_bytes;
  ConiferRowsDoneFunc done;
  void *done_data;

  ConiferBand band;
  int batch; /* views in a slot; 0 while there are no buffers */
  float *tables, *unfiltered;
  Slot slots[SLOTS];
  int next_slot;
};

static size_t bytes_for (const ConiferBand *band, int views) {
  return band->table_floats * sizeof (float) + band->view_bytes * views;
}

size_t conifer_device_feed_bytes (const ConiferPreparation *preparation, int rows, int views) {
  /* A band in the middle has both its margins. */
  ConiferBand band = conifer_band_of_rows (preparation, &preparation->recipes[CONIFER_STAGE_CORRECTED],
                                           (ConiferRange){ (preparation->map.rows - rows) / 2, rows });
  return bytes_for (&band, views) + 4096; /* for the allocator's rounding */
}

ConiferDeviceFeed *conifer_device_feed_new (const ConiferPreparation *preparation, ConiferDevice *device,
                                            size_t budget_bytes, ConiferRowsDoneFunc done, void *done_data) {
  ConiferDeviceFeed *self = g_new (ConiferDeviceFeed, 1);
  *self = (ConiferDeviceFeed){ preparation,
                               &preparation->recipes[CONIFER_STAGE_CORRECTED],
                               conifer_device_ref (device),
                               conifer_device_get_info (device)->is_gpu,
                               budget_bytes,
                               done,
                               done_data };
  return self;
}

static gboolean retire (ConiferDeviceFeed *self, Slot *slot, GError **error) {
  ConiferRange views = slot->views, rows = self->band.corrected_rows;
  slot->views.count = 0;
  if (views.count > 0 && !conifer_device_wait (self->device, slot->done, error))
    return FALSE;
  for (int i = 0; i < views.count; i++) {
    const unsigned int *counts = (unsigned int *) (slot->host + conifer_band_counts_offset (views.count));
    self->done (views.first + i, self->band.rows,
                counts + (size_t) i * rows.count + (self->band.rows.first - rows.first), self->done_data);
  }
  return TRUE;
}

static void release_buffers (ConiferDeviceFeed *self) {
  for (int i = 0; i < SLOTS; i++) {
    Slot *slot = &self->slots[i];
    retire (self, slot, NULL); /* a failed device fails its next call too */
    conifer_device_release (self->device, g_steal_pointer (&slot->device));
  }
  conifer_device_release (self->device, g_steal_pointer (&self->tables));
  conifer_device_release (self->device, g_steal_pointer (&self->unfiltered));
  self->batch = 0;
}

static void unpin (ConiferDeviceFeed *self, Slot *slot) {
  if (slot->pinned_bytes > 0)
    conifer_device_release_host (self->device, slot->host);
  slot->pinned_bytes = 0;
}

void conifer_device_feed_free (ConiferDeviceFeed *self) {
  release_buffers (self);
  for (int i = 0; i < SLOTS; i++)
    unpin (self, &self->slots[i]);
  conifer_device_unref (self->device);
  g_free (self);
}

static gboolean allocate_floats (ConiferDeviceFeed *self, float **memory, size_t count, GError **error) {
  if (count > 0)
    *memory = conifer_device_allocate (self->device, count * sizeof (float), error);
  return count == 0 || *memory != NULL;
}

static ConiferBlock run_of_floats (float *data, size_t count) {
  return (ConiferBlock){ .data = data,
                         .unit = 1,
                         .width = (int) count,
                         .rows = 1,
                         .planes = 1,
                         .plane_stride = count,
                         .plane_step = 1 };
}

static gboolean upload (ConiferDeviceFeed *self, float *to, float *from, size_t count, GError **error) {
  const size_t longest = (size_t) 1 << 30; /* a block's width is an int */
  for (size_t done = 0; done < count; done += longest) {
    size_t length = MIN (longest, count - done);
    ConiferCopy copy = { run_of_floats (to + done, length), run_of_floats (from + done, length), self->device,
                         NULL };
    if (!conifer_device_copy (self->device, CONIFER_QUEUE_UPLOAD, &copy, error))
      return FALSE;
  }
  ConiferFence uploaded;
  return conifer_device_mark (self->device, CONIFER_QUEUE_UPLOAD, &uploaded, error)
         && conifer_device_hold (self->device, CONIFER_QUEUE_COMPUTE, uploaded, error);
}

static gboolean load_tables (ConiferDeviceFeed *self, GError **error) {
  size_t count = self->band.table_floats;
  if (count == 0)
    return TRUE;
  g_autofree float *on_host = self->on_gpu ? conifer_allocate (count, sizeof (float), error) : NULL;
  if ((self->on_gpu && on_host == NULL) || !allocate_floats (self, &self->tables, count, error))
    return FALSE;
  conifer_band_pack_tables (&self->band, self->preparation, self->recipe,
                            self->on_gpu ? on_host : self->tables);
  return !self->on_gpu
         || (upload (self, self->tables, on_host, count, error)
             && conifer_device_finish (self->device, error));
}

/* Keeps the buffers where they already suit, as they do for each batch of one slab. */
static gboolean set_band (ConiferDeviceFeed *self, ConiferRange rows, GError **error) {
  if (self->batch > 0 && rows.first == self->band.rows.first && rows.count == self->band.rows.count)
    return TRUE;
  release_buffers (self);
  self->band = conifer_band_of_rows (self->preparation, self->recipe, rows);
  size_t spare_bytes = self->budget_bytes - MIN (self->budget_bytes, bytes_for (&self->band, 0) + 4096);
  int batch = (int) CLAMP (spare_bytes / self->band.view_bytes, 1, (size_t) self->preparation->n_views);
  if (!load_tables (self, error)
      || !allocate_floats (self, &self->unfiltered, self->band.unfiltered_floats * batch, error))
    return FALSE;
  self->batch = batch;
  return TRUE;
}

static gboolean pin (ConiferDeviceFeed *self, Slot *slot, size_t bytes, GError **error) {
  if (bytes <= slot->pinned_bytes)
    return TRUE;
  unpin (self, slot);
  bytes = MAX (bytes, MIN (2 * bytes, self->budget_bytes / SLOTS)); /* the next band may be taller */
  slot->host = conifer_device_allocate_host (self->device, bytes, error);
  slot->pinned_bytes = slot->host != NULL ? bytes : 0;
  return slot->host != NULL;
}

static gboolean make_ready (ConiferDeviceFeed *self, Slot *slot, GError **error) {
  size_t count = self->band.staged_floats * self->batch;
  if (slot->device == NULL && !allocate_floats (self, &slot->device, count, error))
    return FALSE;
  if (!self->on_gpu)
    slot->host = slot->device;
  return retire (self, slot, error) && (!self->on_gpu || pin (self, slot, count * sizeof (float), error));
}

static gboolean download_counts (ConiferDeviceFeed *self, const Slot *slot, int views, GError **error) {
  size_t offset = conifer_band_counts_offset (views),
         count = (size_t) views * self->band.corrected_rows.count;
  ConiferCopy copy = { run_of_floats (slot->host + offset, count),
                       run_of_floats (slot->device + offset, count), NULL, self->device };
  return conifer_device_copy (self->device, CONIFER_QUEUE_COMPUTE, &copy, error);
}

static gboolean fill_batch (ConiferDeviceFeed *self, const ConiferBlock *output, GCancellable *cancellable,
                            GError **error) {
  Slot *slot = &self->slots[self->next_slot];
  self->next_slot = self->on_gpu ? (self->next_slot + 1) % SLOTS : 0;
  g_autofree int *views = g_new (int, output->planes);
  for (int i = 0; i < output->planes; i++)
    views[i] = output->first_plane + i;
  if (!make_ready (self, slot, error)
      || !conifer_band_stage (&self->band, self->preparation, self->recipe, views, output->planes, slot->host,
                              cancellable, error)
      || (self->on_gpu
          && !upload (self, slot->device, slot->host, self->band.staged_floats * output->planes, error)))
    return FALSE;
  ConiferBandMemory memory = { self->tables, slot->device, self->unfiltered };
  ConiferCorrection correction;
  ConiferPhaseRetrieval phase;
  gboolean retrieve = conifer_band_describe (&self->band, self->preparation, self->recipe, &memory, output,
                                             &correction, &phase);
  if (!conifer_device_correct (self->device, &correction, error)
      || (retrieve && !conifer_device_retrieve_phase (self->device, &phase, error))
      || (self->on_gpu && !download_counts (self, slot, output->planes, error))
      || !conifer_device_mark (self->device, CONIFER_QUEUE_COMPUTE, &slot->done, error))
    return FALSE;
  slot->views = (ConiferRange){ output->first_plane, output->planes };
  return TRUE;
}

gboolean conifer_device_feed_fill (ConiferDeviceFeed *self, const ConiferBlock *block,
                                   GCancellable *cancellable, GError **error) {
  int band_rows = block->rows;
  while (band_rows > 1 && conifer_device_feed_bytes (self->preparation, band_rows, 1) > self->budget_bytes)
    band_rows = (band_rows + 1) / 2;
  for (int row = 0; row < block->rows; row += band_rows) {
    ConiferBlock part = *block;
    part.first_row += row;
    part.rows = MIN (band_rows, block->rows - row);
    if (!set_band (self, (ConiferRange){ part.first_row, part.rows }, error))
      return FALSE;
    for (int plane = 0; plane < block->planes; plane += self->batch) {
      part.data = (float *) block->data + conifer_block_offset (block, 0, row, plane);
      part.first_plane = block->first_plane + plane;
      part.planes = MIN (self->batch, block->planes - plane);
      if (!fill_batch (self, &part, cancellable, error))
        return FALSE;
    }
  }
  return TRUE;
}
