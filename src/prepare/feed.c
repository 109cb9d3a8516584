#include "prepare/feed.h"

#include "prepare/device-feed.h"
#include "prepare/preparation-private.h"

#include <glib/gi18n-lib.h>

/* Enough to keep every core decoding. More would only take longer to pin. */
#define AMPLE_BYTES ((size_t) 256 << 20)
enum { AMPLE_VIEWS = 32 };

struct ConiferFeed {
  const ConiferPreparation *preparation;
  const ConiferMonitor *monitor;
  size_t budget_bytes;

  GMutex lock;              /* over the rest */
  GHashTable *device_feeds; /* by device */
  guint8 *seen;             /* a bit for each row of each view */
  size_t rows_seen;
  guint64 repaired_pixels;
};

size_t conifer_preparation_scratch_bytes (const ConiferPreparation *self, size_t cap_bytes) {
  size_t ample =
      MIN (AMPLE_BYTES, conifer_device_feed_bytes (self, self->map.rows, MIN (AMPLE_VIEWS, self->n_views)));
  return MAX (conifer_device_feed_bytes (self, 1, 1), cap_bytes > 0 ? MIN (ample, cap_bytes / 16) : ample);
}

static void count_rows (int view, ConiferRange rows, const unsigned int *repaired, void *data) {
  ConiferFeed *self = data;
  size_t view_rows = (size_t) self->preparation->map.rows;
  g_mutex_lock (&self->lock);
  for (int row = 0; row < rows.count; row++) {
    size_t bit = view * view_rows + rows.first + row;
    if (self->seen[bit / 8] & 1U << bit % 8)
      continue;
    self->seen[bit / 8] |= 1U << bit % 8;
    self->rows_seen++;
    self->repaired_pixels += repaired[row] / (guint) conifer_frame_map_repeats (&self->preparation->map);
  }
  conifer_monitor_update (self->monitor, _ ("Reading projections"),
                          (double) self->rows_seen / (double) (view_rows * self->preparation->n_views), NULL);
  g_mutex_unlock (&self->lock);
}

static gboolean fill_block (ConiferDevice *device, const ConiferBlock *block, void *data, GError **error) {
  ConiferFeed *self = data;
  g_mutex_lock (&self->lock);
  ConiferDeviceFeed *device_feed = g_hash_table_lookup (self->device_feeds, device);
  if (device_feed == NULL) {
    device_feed = conifer_device_feed_new (self->preparation, device, self->budget_bytes, count_rows, self);
    g_hash_table_insert (self->device_feeds, device, device_feed);
  }
  g_mutex_unlock (&self->lock);
  return conifer_device_feed_fill (device_feed, block, conifer_monitor_cancellable (self->monitor), error);
}

ConiferFeed *conifer_feed_new (const ConiferPreparation *preparation, const ConiferPlan *plan,
                               const ConiferMonitor *monitor) {
  ConiferFeed *self = g_new0 (ConiferFeed, 1);
  self->preparation = preparation;
  self->monitor = monitor;
  size_t ample_bytes = conifer_preparation_scratch_bytes (preparation, 0);
  size_t planned_bytes = plan->needs.extra_device_bytes;
  self->budget_bytes = planned_bytes > 0 ? MIN (planned_bytes, ample_bytes) : ample_bytes;
  g_mutex_init (&self->lock);
  self->device_feeds = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) conifer_device_feed_free);
  self->seen = g_malloc0 ((size_t) preparation->n_views * preparation->map.rows / 8 + 1);
  return self;
}

ConiferSource conifer_feed_get_source (ConiferFeed *self) {
  const ConiferPreparation *preparation = self->preparation;
  gboolean turned = conifer_frame_map_is_turned (&preparation->map),
           phase = preparation->options.delta_over_beta != 0;
  return (ConiferSource){ .fill = fill_block, .data = self, .reads_whole_views = turned || phase };
}

guint64 conifer_feed_finish (ConiferFeed *self) {
  g_autofree ConiferFeed *finished = self;
  g_hash_table_unref (self->device_feeds);
  g_mutex_clear (&self->lock);
  g_free (self->seen);
  return self->repaired_pixels;
}

gboolean conifer_preparation_load (const ConiferPreparation *self, ConiferArray *projections,
                                   guint64 *repaired_pixels, const ConiferMonitor *monitor, GError **error) {
  const ConiferPlan *plan = conifer_engine_get_plan (conifer_array_get_engine (projections));
  ConiferFeed *feed = conifer_feed_new (self, plan, monitor);
  ConiferSource source = conifer_feed_get_source (feed);
  gboolean loaded = conifer_array_load (projections, &source, error);
  *repaired_pixels = conifer_feed_finish (feed);
  return loaded;
}
