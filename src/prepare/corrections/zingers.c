#include "prepare/corrections/zingers.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/rounding.h"
#include "prepare/batch-memory.h"
#include "prepare/preparation-private.h"

enum {
  REACH_COLUMNS = 2, /* how far detail may move from one view to the next */
  REACH_ROWS = 1,
  WIDEST_SPLASH = 4,
  LOOKED_AT_PIXELS = 4 << 20,
  LEAST_CERTAIN = 3,
  TASK_ROWS = 64,
};

#define ECHO_SHARE 0.3f /* of a speck's height: what is left of detail that has moved between pixels */
#define CERTAIN_THRESHOLDS 1.6f

typedef struct {
  const ConiferPreparation *preparation;
  float threshold, open_beam;
  float sign; /* that makes brighter more */
  ConiferRange read_rows, rows;
  float glare;  /* the least value, times the sign, that outshines the open beam */
  int sweep[2]; /* the columns and rows that the sample's rim moves in one step of two turns */
  const float *read;
  const int *places; /* among those read, of each view and then its two neighbours */
  float *pixels;
  _Atomic int n_certain;
} Batch;

double conifer_usual_zinger_threshold (const ConiferPreparation *preparation) {
  double photons = conifer_tile_survey_photons (&preparation->survey);
  return MAX (0.1, photons > 0 ? 5 / sqrt (photons) : 0);
}

static const float *frame_at (const Batch *batch, int place) {
  return batch->read + (size_t) place * batch->read_rows.count * batch->preparation->raw.columns;
}

static float height_at (const Batch *batch, const float *frame, int x, int y) {
  int columns = batch->preparation->raw.columns;
  return batch->sign
         * (frame[(size_t) y * columns + x]
            - conifer_median_around (frame, columns, batch->read_rows.count, x, y, 1));
}

static gboolean has_echo (const Batch *batch, const float *frame, int x, int y, float height) {
  for (int j = MAX (y - REACH_ROWS, 0); j <= MIN (y + REACH_ROWS, batch->read_rows.count - 1); j++)
    for (int i = MAX (x - REACH_COLUMNS, 0);
         i <= MIN (x + REACH_COLUMNS, batch->preparation->raw.columns - 1); i++)
      if (height_at (batch, frame, i, j) > ECHO_SHARE * height)
        return TRUE;
  return FALSE;
}

/* The noise of a count grows with its root, and so does the least height of a zinger. */
static inline gboolean stands_out (const Batch *batch, float value, float around) {
  float height = batch->sign * (value - around), squared = batch->threshold * batch->threshold;
  if (batch->sign > 0)
    squared *= batch->open_beam * MAX (around - batch->preparation->mean_dark, 0.02f * batch->open_beam);
  return height * fabsf (height) > squared;
}

static gboolean outshines_open_beam (const Batch *batch, float value, float height) {
  return batch->sign * value > batch->glare
         && height > CERTAIN_THRESHOLDS * batch->threshold * batch->open_beam;
}

static void judge_speck (Batch *batch, const int places[3], int x, int y, float *pixel) {
  const float *frame = frame_at (batch, places[0]), *before = frame_at (batch, places[1]),
              *after = frame_at (batch, places[2]);
  size_t index = (size_t) y * batch->preparation->raw.columns + x;
  float value = frame[index], height = height_at (batch, frame, x, y), around = value - batch->sign * height;
  if (!stands_out (batch, value, around))
    return;
  int echoes = has_echo (batch, before, x, y, height) + has_echo (batch, after, x, y, height);
  batch->n_certain += echoes == 0 && outshines_open_beam (batch, value, height);
  if (echoes < 2)
    *pixel = CLAMP (around, MIN (before[index], after[index]), MAX (before[index], after[index]));
}

static inline gboolean towers_over (const Batch *batch, float value, float other) {
  return batch->sign * (value - other) > CERTAIN_THRESHOLDS * batch->threshold * batch->open_beam;
}

/* Over all that the turning could have brought here. */
static gboolean towers_over_frame (const Batch *batch, float value, const float *frame, int x, int y) {
  int columns = batch->preparation->raw.columns;
  for (int j = MAX (y - batch->sweep[1], 0); j <= MIN (y + batch->sweep[1], batch->read_rows.count - 1); j++)
    for (int i = MAX (x - batch->sweep[0], 0); i <= MIN (x + batch->sweep[0], columns - 1); i++)
      if (!towers_over (batch, value, frame[(size_t) j * columns + i]))
        return FALSE;
  return TRUE;
}

/* One that covers several pixels raises its own median. No detail outshines the open beam, and a gap that
 * shows in one view only is long. */
static void judge_splash (Batch *batch, const int places[3], int x, int y, float *pixel) {
  size_t columns = (size_t) batch->preparation->raw.columns, index = y * columns + x;
  const float *frame = frame_at (batch, places[0]), *before = frame_at (batch, places[1]),
              *after = frame_at (batch, places[2]);
  float value = frame[index];
  gboolean is_glaring = batch->sign * value > batch->glare,
           is_splash = towers_over (batch, value, before[index]) && towers_over (batch, value, after[index]);
  for (int way = -1; is_splash && !is_glaring && way <= 1; way += 2) {
    int row = conifer_reflect_index (y + way * WIDEST_SPLASH, batch->read_rows.count);
    is_splash = towers_over (batch, value, frame[row * columns + x])
                && towers_over_frame (batch, value, way < 0 ? before : after, x, y);
  }
  batch->n_certain += is_splash && is_glaring && *pixel == value;
  *pixel = is_splash ? (before[index] + after[index]) / 2 : *pixel;
}

static void clean_rows (size_t task, void *data) {
  Batch *batch = data;
  int columns = batch->preparation->raw.columns, tasks = CONIFER_DIVIDE_UP (batch->rows.count, TASK_ROWS);
  int first = (int) (task % tasks) * TASK_ROWS;
  size_t index = task / tasks;
  const int *places = batch->places + 3 * index;
  for (int row = first; row < MIN (first + TASK_ROWS, batch->rows.count); row++) {
    int y = batch->rows.first - batch->read_rows.first + row;
    const float *from = frame_at (batch, places[0]) + (size_t) y * columns;
    float *to =
        memcpy (batch->pixels + (index * batch->rows.count + row) * columns, from, columns * sizeof (float));
    for (int x = 0; x < columns; x++) {
      float left = from[MAX (x - 1, 0)], right = from[MIN (x + 1, columns - 1)];
      if (stands_out (batch, from[x], batch->sign * left < batch->sign * right ? left : right))
        judge_speck (batch, places, x, y, to + x);
      if (towers_over (batch, from[x], from[conifer_reflect_index (x - WIDEST_SPLASH, columns)])
          && towers_over (batch, from[x], from[conifer_reflect_index (x + WIDEST_SPLASH, columns)]))
        judge_splash (batch, places, x, y, to + x);
    }
  }
}

static gboolean is_skipped (const ConiferFraming *framing, int view) {
  for (int i = 0; i < framing->n_skipped_views; i++)
    if (framing->skipped_views[i] == view)
      return TRUE;
  return FALSE;
}

/* The next stored view that way which is not skipped, or -1. */
static int step_from (const ConiferPreparation *self, int view, int way) {
  do
    view += way;
  while (is_skipped (&self->options.framing, view));
  return view < self->raw.n_views ? view : -1;
}

/* The two nearest: at an end of the scan, both on one side. */
static void find_neighbours (const ConiferPreparation *self, int view, int neighbours[2]) {
  int before = step_from (self, view, -1), after = step_from (self, view, 1);
  neighbours[0] = before >= 0 ? before : after >= 0 ? step_from (self, after, 1) : -1;
  neighbours[1] = after >= 0 ? after : before >= 0 ? step_from (self, before, -1) : -1;
  for (int i = 0; i < 2; i++)
    neighbours[i] = neighbours[i] >= 0 ? neighbours[i] : view;
}

static int place_in (GArray *list, int view) {
  for (guint i = list->len; i-- > 0;)
    if (g_array_index (list, int, i) == view)
      return (int) i;
  return (int) g_array_append_val (list, view)->len - 1;
}

gboolean conifer_read_without_zingers (const ConiferPreparation *preparation, float threshold,
                                       const int *views, int count, ConiferRange rows, float *pixels,
                                       int *n_certain, GCancellable *cancellable, GError **error) {
  const ConiferRawScan *raw = &preparation->raw;
  int across = preparation->options.framing.quarter_turns % 2, sweep[2] = { REACH_ROWS, REACH_ROWS };
  sweep[across] = (int) ceil (2 * G_PI * (across ? raw->rows : raw->columns) / raw->n_views);
  int margin = MAX (WIDEST_SPLASH, sweep[1]), top = MAX (rows.first - margin, 0);
  Batch batch = { preparation,
                  threshold,
                  preparation->options.attenuation ? 1 : conifer_preparation_open_beam (preparation),
                  preparation->options.attenuation ? -1 : 1,
                  { top, MIN (rows.first + rows.count + margin, raw->rows) - top },
                  rows,
                  .sweep = { sweep[0], sweep[1] } };
  batch.glare = CERTAIN_THRESHOLDS * threshold * batch.open_beam
                + (batch.sign > 0 ? preparation->mean_dark + batch.open_beam : 0);
  size_t read_floats = (size_t) raw->columns * batch.read_rows.count;
  guint most = (guint) MAX (conifer_batch_frames (raw, read_floats, MIN (3 * count, 256)), 3);
  g_auto (ConiferBatchMemory) room = { 0 };
  float *read = conifer_batch_memory_take (&room, read_floats * most, error);
  g_autofree int *places = g_new (int, 3 * (size_t) count);
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (int));
  batch.read = read;
  batch.places = places;
  for (int first = 0, taken; read && first < count; first += taken) {
    g_array_set_size (list, 0);
    for (taken = 0; first + taken < count && list->len + 3 <= most; taken++) {
      int three[3] = { views[first + taken] };
      find_neighbours (preparation, three[0], three + 1);
      for (int i = 0; i < 3; i++)
        places[3 * taken + i] = place_in (list, three[i]);
    }
    if (!raw->read (raw->source, CONIFER_RAW_VIEW, (const int *) list->data, (int) list->len, batch.read_rows,
                    read, cancellable, error))
      return FALSE;
    batch.pixels = pixels + (size_t) first * raw->columns * rows.count;
    conifer_parallel_for ((size_t) taken * CONIFER_DIVIDE_UP (rows.count, TASK_ROWS), clean_rows, &batch);
  }
  if (n_certain)
    *n_certain += batch.n_certain;
  return read != NULL;
}

gboolean conifer_look_for_zingers (const ConiferPreparation *preparation, gboolean *found,
                                   GCancellable *cancellable, GError **error) {
  ConiferRange rows = preparation->survey.region.rows;
  size_t floats = (size_t) preparation->raw.columns * rows.count;
  int count = (int) CLAMP (LOOKED_AT_PIXELS / floats, 1, (size_t) preparation->n_views), n_certain = 0;
  g_autofree float *pixels = conifer_allocate (floats, count * sizeof (float), error);
  gboolean read =
      pixels
      && conifer_read_without_zingers (preparation, (float) conifer_usual_zinger_threshold (preparation),
                                       preparation->stored_views + (preparation->n_views - count) / 2, count,
                                       rows, pixels, &n_certain, cancellable, error);
  *found = n_certain >= LEAST_CERTAIN;
  return read;
}
