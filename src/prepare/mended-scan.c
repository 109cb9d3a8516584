#include "prepare/mended-scan.h"

#include "base/error.h"
#include "base/parallel.h"

/* A dead line lies between two sound ones. At an edge of the image both are the same. */
typedef struct {
  int line, before, after;
} Bridge;

typedef struct {
  ConiferRawScan stored;
  ConiferMending mending; /* without its marks */
  GArray *flats, *flat_places;
  GArray *bridges[2];
  GPtrArray *patches; /* by row: its own bridges; empty without any */
} Mended;

typedef struct {
  const Mended *scan;
  ConiferRange read_rows, rows;
  float *read, *pixels; /* the same, unless more rows were read than are wanted */
} Batch;

static void mended_free (void *data) {
  Mended *self = data;
  g_array_unref (self->flats);
  g_array_unref (self->flat_places);
  g_array_unref (self->bridges[0]);
  g_array_unref (self->bridges[1]);
  g_ptr_array_unref (self->patches);
  conifer_raw_scan_clear (&self->stored);
  g_free (self);
}

static GArray *list_bridges (const guint8 *dead, int count) {
  GArray *bridges = g_array_new (FALSE, FALSE, sizeof (Bridge));
  for (int first = 0, end; dead && first < count; first = end + 1) {
    for (end = first; end < count && dead[end];)
      end++;
    for (int line = first; line < end && end - first < count; line++) {
      Bridge bridge = { line, first > 0 ? first - 1 : end, end < count ? end : first - 1 };
      g_array_append_val (bridges, bridge);
    }
  }
  return bridges;
}

static float cross (const Bridge *bridge, float before, float after) {
  int span = bridge->after - bridge->before;
  return span == 0 ? before
                   : before + (after - before) * (float) (bridge->line - bridge->before) / (float) span;
}

static gboolean is_within (ConiferRange range, int line) {
  return line >= range.first && line < range.first + range.count;
}

static void bridge_row (float *row, const GArray *bridges) {
  for (guint i = 0; i < bridges->len; i++) {
    const Bridge *bridge = &g_array_index (bridges, Bridge, i);
    row[bridge->line] = cross (bridge, row[bridge->before], row[bridge->after]);
  }
}

static gboolean changes_values (const Mended *self) {
  return self->mending.inverted || self->mending.origin != 0;
}

static void mend_frame (size_t index, void *data) {
  const Batch *batch = data;
  const Mended *self = batch->scan;
  size_t columns = (size_t) self->stored.columns, floats = columns * (size_t) batch->read_rows.count;
  float *frame = batch->read + index * floats;
  float origin = (float) self->mending.origin, sign = self->mending.inverted ? -1 : 1;
  for (size_t i = 0; changes_values (self) && i < floats; i++)
    frame[i] = sign * (frame[i] - origin);
  int top = batch->read_rows.first;
  for (int y = 0; y < batch->read_rows.count; y++) {
    bridge_row (frame + y * columns, self->bridges[0]);
    if (self->patches->len > 0)
      bridge_row (frame + y * columns + self->mending.kept_columns.first, self->patches->pdata[top + y]);
  }
  for (guint i = 0; i < self->bridges[1]->len; i++) {
    const Bridge *bridge = &g_array_index (self->bridges[1], Bridge, i);
    for (size_t x = 0; is_within (batch->rows, bridge->line) && x < columns; x++)
      frame[(bridge->line - top) * columns + x] = cross (bridge, frame[(bridge->before - top) * columns + x],
                                                         frame[(bridge->after - top) * columns + x]);
  }
  size_t wanted = columns * (size_t) batch->rows.count;
  if (batch->read != batch->pixels)
    memcpy (batch->pixels + index * wanted, frame + (batch->rows.first - top) * columns,
            wanted * sizeof (float));
}

static ConiferRange rows_to_read (const Mended *self, ConiferRange rows) {
  int first = rows.first, last = rows.first + rows.count - 1;
  for (guint i = 0; i < self->bridges[1]->len; i++) {
    const Bridge *bridge = &g_array_index (self->bridges[1], Bridge, i);
    if (is_within (rows, bridge->line)) {
      first = MIN (first, bridge->before);
      last = MAX (last, bridge->after);
    }
  }
  return (ConiferRange){ first, last - first + 1 };
}

static gboolean read_mended (void *source, ConiferRawKind kind, const int *indices, int count,
                             ConiferRange rows, float *pixels, GCancellable *cancellable, GError **error) {
  const Mended *self = source;
  g_autofree int *stored_indices = g_new (int, (size_t) count);
  for (int i = 0; i < count; i++)
    stored_indices[i] = kind == CONIFER_RAW_FLAT ? g_array_index (self->flats, int, indices[i]) : indices[i];
  if (self->mending.references == CONIFER_REFERENCES_SWAPPED && kind != CONIFER_RAW_VIEW)
    kind = kind == CONIFER_RAW_FLAT ? CONIFER_RAW_DARK : CONIFER_RAW_FLAT;
  ConiferRange read_rows = rows_to_read (self, rows);
  size_t columns = (size_t) self->stored.columns, read_floats = columns * (size_t) read_rows.count;
  gboolean is_wider = read_rows.count > rows.count;
  int most = is_wider ? conifer_batch_frames (&self->stored, read_floats, count) : count;
  g_autofree float *wider = is_wider ? conifer_allocate (read_floats, most * sizeof (float), error) : NULL;
  if (is_wider && !wider)
    return FALSE;
  for (int first = 0; first < count; first += most) {
    float *to = pixels + (size_t) first * columns * (size_t) rows.count;
    Batch batch = { self, read_rows, rows, is_wider ? wider : to, to };
    int n_frames = MIN (most, count - first);
    if (!self->stored.read (self->stored.source, kind, stored_indices + first, n_frames, read_rows,
                            batch.read, cancellable, error))
      return FALSE;
    if (changes_values (self) || self->bridges[0]->len + self->bridges[1]->len + self->patches->len > 0)
      conifer_parallel_for ((size_t) n_frames, mend_frame, &batch);
  }
  return TRUE;
}

ConiferRawScan conifer_mended_scan_new (const ConiferRawScan *stored, const ConiferMending *mending) {
  Mended *self = g_new (Mended, 1);
  *self = (Mended){ *stored,
                    { mending->inverted, mending->origin, mending->references,
                      .kept_columns = mending->kept_columns },
                    g_array_new (FALSE, FALSE, sizeof (int)),
                    g_array_new (FALSE, FALSE, sizeof (int)),
                    { list_bridges (mending->dead_lines[0], stored->columns),
                      list_bridges (mending->dead_lines[1], stored->rows) },
                    g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref) };
  self->stored.owner = stored->owner ? g_bytes_ref (stored->owner) : NULL;
  for (size_t y = 0; mending->dead_pixels && y < (size_t) stored->rows; y++)
    g_ptr_array_add (self->patches,
                     list_bridges (mending->dead_pixels + y * stored->columns + mending->kept_columns.first,
                                   mending->kept_columns.count));
  gboolean named = mending->references == CONIFER_REFERENCES_NAMED,
           swapped = mending->references == CONIFER_REFERENCES_SWAPPED;
  for (int flat = 0; flat < (named ? stored->n_flats : swapped ? stored->n_darks : 0); flat++) {
    if (mending->skipped_flats && mending->skipped_flats[flat])
      continue;
    int place = named && stored->flat_places ? stored->flat_places[flat] : 0;
    g_array_append_val (self->flats, flat);
    g_array_append_val (self->flat_places, place);
  }
  ConiferRawScan scan = *stored;
  scan.n_flats = (int) self->flats->len;
  scan.n_darks = named ? stored->n_darks : swapped ? stored->n_flats : 0;
  scan.flat_places = (const int *) self->flat_places->data;
  scan.read = read_mended;
  scan.source = self;
  scan.owner = g_bytes_new_with_free_func (self, sizeof *self, mended_free, self);
  return scan;
}
