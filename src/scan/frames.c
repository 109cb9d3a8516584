#include "scan/frames.h"

#include "base/error.h"
#include "base/parallel.h"
#include "io/input-limits.h"

#include <glib/gi18n-lib.h>

struct ConiferFrameStore {
  ConiferRawScan raw;
  const ConiferScan *scan;
  const ConiferSimulation *simulation;
  float *views; /* atomic: NULL until all are loaded */
};

typedef struct {
  const ConiferRawScan *raw;
  const float *views;
  const int *indices;
  ConiferRange rows;
  float *pixels;
} BandCopy;

static void copy_band (size_t index, void *data) {
  const BandCopy *copy = data;
  size_t columns = (size_t) copy->raw->columns, band = columns * (size_t) copy->rows.count;
  size_t first_row = (size_t) copy->indices[index] * (size_t) copy->raw->rows + (size_t) copy->rows.first;
  memcpy (copy->pixels + index * band, copy->views + first_row * columns, band * sizeof (float));
}

static gboolean read_frames (void *source, ConiferRawKind kind, const int *indices, int count,
                             ConiferRange rows, float *pixels, GCancellable *cancellable, GError **error) {
  static const ConiferFrameKind KINDS[] = {
    [CONIFER_RAW_VIEW] = CONIFER_FRAME_VIEW,
    [CONIFER_RAW_FLAT] = CONIFER_FRAME_FLAT,
    [CONIFER_RAW_DARK] = CONIFER_FRAME_DARK,
  };
  ConiferFrameStore *store = source;
  const float *views = g_atomic_pointer_get (&store->views);
  if (views && kind == CONIFER_RAW_VIEW) {
    conifer_parallel_for ((size_t) count, copy_band,
                          &(BandCopy){ &store->raw, views, indices, rows, pixels });
    return TRUE;
  }
  if (store->scan)
    return conifer_scan_read_many (store->scan, KINDS[kind], indices, count, rows, pixels, cancellable,
                                   error);
  return conifer_simulation_read (store->simulation, indices, count, rows, pixels, cancellable, error);
}

ConiferFrameStore *conifer_frame_store_new (const ConiferScan *scan, const ConiferSimulation *simulation) {
  ConiferFrameStore *store = g_new (ConiferFrameStore, 1);
  *store = (ConiferFrameStore){ .scan = scan, .simulation = simulation };
  if (scan)
    store->raw = (ConiferRawScan){ .columns = scan->columns,
                                   .rows = scan->rows,
                                   .n_views = scan->n_views,
                                   .n_flats = scan->n_flats,
                                   .n_darks = scan->n_darks,
                                   .flat_places = scan->flat_places && scan->flat_places->len
                                                      ? &g_array_index (scan->flat_places, int, 0)
                                                      : NULL,
                                   .full_scale = scan->full_scale };
  else
    store->raw = (ConiferRawScan){ .columns = simulation->geometry->columns,
                                   .rows = simulation->geometry->rows,
                                   .n_views = simulation->geometry->n_views };
  store->raw.read = read_frames;
  store->raw.source = store;
  return store;
}

ConiferFrameStore *conifer_frame_store_new_copy (const float *views, int columns, int rows, int n_views,
                                                 GError **error) {
  if (MIN (columns, rows) < 1 || MAX (columns, rows) > CONIFER_MAX_IMAGE_SIDE || n_views < 1
      || n_views > CONIFER_MAX_VIEWS) {
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                 _ ("A scan cannot have %d views of %d columns × %d rows"), n_views, columns, rows);
    return NULL;
  }
  size_t count = (size_t) columns * (size_t) rows * (size_t) n_views;
  float *copy = conifer_allocate (count, sizeof (float), error);
  if (!copy)
    return NULL;
  ConiferFrameStore *store = g_new (ConiferFrameStore, 1);
  *store = (ConiferFrameStore){ .raw = { columns, rows, n_views, .read = read_frames, .source = store },
                                .views = memcpy (copy, views, count * sizeof (float)) };
  return store;
}

void conifer_frame_store_free (ConiferFrameStore *store) {
  if (store)
    g_free (store->views);
  g_free (store);
}

void conifer_frame_store_set_room (ConiferFrameStore *store, size_t room_bytes) {
  store->raw.room_bytes = room_bytes;
}

const ConiferRawScan *conifer_frame_store_raw (const ConiferFrameStore *store) {
  return &store->raw;
}

gboolean conifer_frame_store_read_views (ConiferFrameStore *store, ConiferRange views, ConiferRange rows,
                                         float *pixels, GCancellable *cancellable, GError **error) {
  const GArray *missing = store->scan ? store->scan->missing_views : NULL;
  size_t band = (size_t) store->raw.columns * (size_t) rows.count;
  g_autofree int *indices = g_new (int, (size_t) views.count);
  for (int i = 0; i < views.count; i++)
    indices[i] = views.first + i;
  guint next_gap = 0;
  for (int done = 0; done < views.count;) {
    while (missing && next_gap < missing->len && g_array_index (missing, int, next_gap) < indices[done])
      next_gap++;
    int gap = missing && next_gap < missing->len ? g_array_index (missing, int, next_gap) : G_MAXINT;
    int count = MIN (views.count - done, gap - indices[done]);
    float *to = pixels + (size_t) done * band;
    if (count == 0)
      memset (to, 0, band * sizeof (float));
    else if (!read_frames (store, CONIFER_RAW_VIEW, indices + done, count, rows, to, cancellable, error))
      return FALSE;
    done += MAX (count, 1);
  }
  return TRUE;
}

gboolean conifer_frame_store_load (ConiferFrameStore *store, size_t budget_bytes,
                                   const ConiferMonitor *monitor, GError **error) {
  const ConiferRawScan *raw = &store->raw;
  size_t frame = (size_t) raw->columns * (size_t) raw->rows,
         bytes = frame * (size_t) raw->n_views * sizeof (float);
  g_autofree float *views =
      g_atomic_pointer_get (&store->views) || bytes > budget_bytes ? NULL : conifer_allocate (bytes, 1, NULL);
  if (!views)
    return TRUE;
  const char *stage = store->scan ? _ ("Reading images") : _ ("Simulating the scan");
  /* Each batch of a sinogram stack opens every file, so there are few. */
  int batch = MAX (2 * conifer_parallel_threads (), raw->n_views / 25);
  for (int first = 0; first < raw->n_views; first += batch)
    if (!conifer_monitor_update (monitor, stage, (double) first / raw->n_views, error)
        || !conifer_frame_store_read_views (store, (ConiferRange){ first, MIN (batch, raw->n_views - first) },
                                            (ConiferRange){ 0, raw->rows }, views + (size_t) first * frame,
                                            conifer_monitor_cancellable (monitor), error))
      return FALSE;
  if (g_atomic_pointer_compare_and_exchange (&store->views, NULL, views))
    views = NULL;
  return conifer_monitor_update (monitor, stage, 1, error);
}
