#include "prepare/survey/blank-views.h"

#include "base/parallel.h"
#include "prepare/batch-memory.h"
#include "prepare/statistics.h"

enum { BAND_ROWS = 8, CELLS = 24, LEAST_VIEWS = 8, NEIGHBOURS = 3, MOST_RETURNS = 5 };

/* Among fewer views, a few span all of the turning point of a wobble. */
enum { LEAST_FOR_STANDSTILL = 36 };

#define ROUNDING 2e-4f   /* of the contrast */
#define BLANK_SHARE 0.1f /* of the usual brightness, or of the contrast of the view beside it */
#define BLACK_LINE_INTEGRAL 3
#define LESS_CONTRAST 0.7f
#define SUDDEN 4 /* beside the change that one step makes */

typedef struct {
  int view;
  float level, mean;
  /* As shares of the level: each cell's mean about that of all, their RMS, and their noise. */
  float cells[CELLS], contrast, noise;
  float step; /* the RMS change of the cells from the view before */
} Look;

typedef struct {
  const ConiferRawScan *raw;
  const ConiferLineSurvey *survey;
  gboolean attenuation;
  int rows;
  float dark;
  const float *frames;
  Look *looks;
} Batch;

/* Hot and dead columns do not move a quantile. Even and odd pixels differ only by their noise. */
static void look_at_view (size_t index, void *data) {
  const Batch *batch = data;
  Look *look = &batch->looks[index];
  ConiferRange columns = batch->survey->region.columns;
  int cells = MIN (CELLS, columns.count / 2), pairs = columns.count / 2 / cells;
  float means[CELLS], differences[CELLS], mean = 0, variance = 0;
  for (int cell = 0; cell < cells; cell++) {
    float halves[2] = { 0 };
    for (int y = 0; y < batch->rows; y++) {
      const float *row = batch->frames + (index * batch->rows + y) * batch->raw->columns + columns.first
                         + (size_t) cell * columns.count / cells;
      for (int x = 0; x < 2 * pairs; x++)
        halves[(x + y) % 2] +=
            ((fabsf (row[x]) < 1e30f ? row[x] : 0) - batch->dark) / (float) (pairs * batch->rows);
    }
    look->cells[cell] = means[cell] = (halves[0] + halves[1]) / 2;
    differences[cell] = fabsf (halves[0] - halves[1]);
    mean += means[cell] / (float) cells;
  }
  look->level = batch->attenuation ? 1 : MAX (conifer_quantile (means, (size_t) cells, 0.75), 0);
  float scale = look->level > 0 ? 1 / look->level : 0;
  for (int cell = 0; cell < cells; cell++) {
    look->cells[cell] = (look->cells[cell] - mean) * scale;
    variance += look->cells[cell] * look->cells[cell] / (float) cells;
  }
  look->mean = mean;
  look->contrast = sqrtf (variance);
  look->noise = conifer_median (differences, (size_t) cells) * scale;
}

/* For g_free (). */
static Look *looks_new (Batch batch, ConiferRange rows, const int *views, int count,
                        GCancellable *cancellable, GError **error) {
  const ConiferRawScan *raw = batch.raw;
  size_t floats = (size_t) raw->columns * rows.count;
  int most = conifer_batch_frames (raw, 4 * floats, count);
  g_auto (ConiferBatchMemory) room = { 0 };
  float *frames = conifer_batch_memory_take (&room, floats * most, error);
  g_autofree Look *looks = g_new0 (Look, (size_t) count);
  for (int i = 0; i < count; i++)
    looks[i].view = views[i];
  batch.rows = rows.count;
  batch.frames = frames;
  for (int first = 0; first < count; first += most) {
    int n_frames = MIN (most, count - first);
    if (!frames
        || !raw->read (raw->source, CONIFER_RAW_VIEW, views + first, n_frames, rows, frames, cancellable,
                       error))
      return NULL;
    batch.looks = looks + first;
    conifer_parallel_for ((size_t) n_frames, look_at_view, &batch);
  }
  return g_steal_pointer (&looks);
}

/* Of one member, among the looks that are at least so bright. */
static float quantile_of (const Look *looks, int count, size_t member, float least_level, double share) {
  g_autofree float *values = g_new (float, (size_t) count);
  size_t lit = 0;
  for (int i = 0; i < count; i++)
    if (looks[i].level >= least_level)
      values[lit++] = G_STRUCT_MEMBER (float, &looks[i], member);
  return conifer_quantile (values, lit, share);
}

static Look usual_look (const Look *looks, int count) {
  float level = quantile_of (looks, count, offsetof (Look, level), 0, 0.9), least = BLANK_SHARE * level;
  return (Look){ .level = level,
                 .contrast = quantile_of (looks, count, offsetof (Look, contrast), least, 0.5),
                 .noise = quantile_of (looks, count, offsetof (Look, noise), least, 0.5),
                 .step = quantile_of (looks, count, offsetof (Look, step), least, 0.5) };
}

/* A view that was only stored on another scale is dim, but otherwise like the rest. */
static gboolean is_dark (const Look *look, const Look *usual) {
  return look->level < BLANK_SHARE * usual->level
         && !(look->contrast > 0.4f * usual->contrast && look->noise < 3 * usual->noise + 0.01f);
}

/* Whether the sample vanishes from one view to the next, going this way. A plate that turns edge on, or a
 * sample that leaves the picture, does so by degrees. */
static gboolean vanishes (const Look *looks, int count, int from, int way, const Look *usual) {
  const Look *full = &looks[from], *empty = full + way;
  float steps[NEIGHBOURS];
  for (int i = 0; i < NEIGHBOURS; i++)
    steps[i] = looks[CLAMP (way > 0 ? from - i : from + 1 + i, 1, count - 1)].step;
  gboolean is_sudden =
      MAX (full, empty)->step > SUDDEN * MAX (conifer_median (steps, NEIGHBOURS), usual->step);
  return full->contrast > 0.5f * usual->contrast
         && empty->contrast
                < (is_sudden ? LESS_CONTRAST : BLANK_SHARE) * MIN (full->contrast, usual->contrast);
}

static float distance (const Look *one, const Look *other) {
  return (float) sqrt (conifer_squared_distance (one->cells, other->cells, CELLS) / CELLS);
}

/* To show whether the sample has moved, a scan may end by going back to its start in a few leaps. */
static int count_returns (const Look *looks, int count) {
  if (count < 2 * LEAST_VIEWS)
    return 0;
  float step = quantile_of (looks, count - MOST_RETURNS, offsetof (Look, step), 0, 1),
        leap = MAX (2 * step, SUDDEN * quantile_of (looks, count, offsetof (Look, step), 0, 0.5));
  int returns = MOST_RETURNS;
  while (returns > 0 && !(looks[count - returns].step > leap))
    returns--;
  return returns > 0 && distance (&looks[count - 1], looks) < 0.5f * looks[count - returns].step ? returns
                                                                                                 : 0;
}

/* Whether a view shows about as much as most, and is as far from their mean. A wide plate that is face on, or
 * a round body whose detail is out of sight, stands still without that. */
static gboolean is_lopsided (const Look *looks, int count, const Look *look) {
  Look mean = { 0 };
  for (int i = 0; i < count; i++)
    conifer_add_scaled (mean.cells, looks[i].cells, 1 / (float) count, CELLS);
  g_autofree float *distances = g_new (float, (size_t) count);
  for (int i = 0; i < count; i++)
    distances[i] = distance (&looks[i], &mean);
  return distance (look, &mean) > LESS_CONTRAST * conifer_median (distances, (size_t) count)
         && look->contrast > MAX (LESS_CONTRAST * usual_look (looks, count).contrast, SUDDEN * look->noise);
}

/* At one end: views that only noise parts, as the stage stood still. The sample then sets off at once, as one
 * that turns through a dull view does not. */
static void mark_standstill (const Look *looks, int count, ptrdiff_t way, guint8 *marks) {
  const Look *end = way > 0 ? looks : looks + count - 1;
  float steps[NEIGHBOURS];
  for (int i = 0; i < NEIGHBOURS; i++)
    steps[i] = distance (end + way * i, end + way * (i + 1));
  float noise = MAX (conifer_median (steps, NEIGHBOURS), ROUNDING * end->contrast);
  int still = 0;
  while (still < count / 2 && distance (end, end + way * (still + 1)) <= 2 * noise)
    still++;
  if (still < NEIGHBOURS || !(distance (end, end + way * (still + 1 + still / 4)) > 2 * SUDDEN * noise)
      || !is_lopsided (way > 0 ? looks + still : looks, count - still, end))
    return;
  for (int i = 0; i < still; i++)
    marks[end[way * i].view] = TRUE;
}

/* Runs of views in which the sample is missing, or the detector was flooded. */
static void mark_empty_runs (const Look *looks, int count, guint8 *marks) {
  Look usual = usual_look (looks, count);
  for (int first = 0, end; first < count; first = end + 1) {
    end = first;
    while (end < count && looks[end].contrast < LESS_CONTRAST * usual.contrast)
      end++;
    if (end > first && (first == 0 || vanishes (looks, count, first - 1, 1, &usual))
        && (end == count || vanishes (looks, count, end, -1, &usual)))
      for (int i = first; i < end; i++)
        marks[looks[i].view] = TRUE;
  }
}

/* A frame that was written only in part ends in rows of nothing. */
static void mark_torn (const Look *looks, const Look *ends, int count, gboolean attenuation, guint8 *marks) {
  float black = quantile_of (ends, count, offsetof (Look, mean), 0, 0.75) + BLACK_LINE_INTEGRAL;
  gboolean is_lit =
      quantile_of (ends, count, offsetof (Look, level), 0, 0.25) > 0.01f * usual_look (looks, count).level;
  for (int i = 0; is_lit && i < count; i++)
    marks[looks[i].view] |=
        ends[i].level == 0
        || (attenuation && ends[i].mean > black && ends[i].contrast < 1e-5f * ends[i].mean);
}

gboolean conifer_find_blank_views (const ConiferRawScan *raw, const ConiferFraming *framing,
                                   const ConiferLineSurvey *survey, ConiferViewSearch search,
                                   ConiferLostViews *lost, GCancellable *cancellable, GError **error) {
  guint8 *marks = lost->marks;
  int count, n_lit = 0;
  g_autofree int *views = conifer_framing_list_views (framing, raw->n_views, &count);
  ConiferRange all = survey->region.rows, rows = all;
  /* In a sideways scan the sample moves in and out of any band of rows. */
  if (framing->quarter_turns % 2 == 0)
    rows.count = MIN (BAND_ROWS, all.count);
  if (count < LEAST_VIEWS || survey->region.columns.count < CELLS)
    return TRUE;
  rows.first = CLAMP (conifer_line_survey_busiest_row (survey) - rows.count / 2, all.first,
                      all.first + all.count - rows.count);
  Batch batch = { raw, survey, search.attenuation,
                  .dark = conifer_line_means_quantile (survey->darks, -1,
                                                       (ConiferRange){ 0, survey->darks->lines }, 0.5) };
  g_autofree Look *looks = looks_new (batch, rows, views, count, cancellable, error);
  g_autofree Look *ends = looks ? looks_new (batch, (ConiferRange){ all.first + all.count - 1, 1 }, views,
                                             count, cancellable, error)
                                : NULL;
  if (!ends)
    return FALSE;
  Look usual = usual_look (looks, count);
  for (int i = 0; i < count; i++) {
    if (search.may_pass)
      usual = usual_look (looks + CLAMP (i - NEIGHBOURS, 0, count - 2 * NEIGHBOURS - 1), 2 * NEIGHBOURS + 1);
    marks[views[i]] = (guint8) is_dark (&looks[i], &usual);
  }
  mark_torn (looks, ends, count, search.attenuation, marks);
  for (int i = 0; i < count; i++)
    if (!marks[views[i]])
      looks[n_lit++] = looks[i];
  if (n_lit < LEAST_VIEWS)
    return TRUE;
  for (int i = 1; i < n_lit; i++)
    looks[i].step = distance (&looks[i], &looks[i - 1]);
  mark_empty_runs (looks, n_lit, marks);
  gboolean has_empty = memchr (marks, TRUE, (size_t) raw->n_views) != NULL;
  if (search.has_even_steps && !search.may_pass && n_lit == count) {
    lost->n_returns = count_returns (looks, count);
    for (int way = -1; !has_empty && count >= LEAST_FOR_STANDSTILL && way <= 1; way += 2)
      mark_standstill (looks, count, way, marks);
  }
  for (int i = count - lost->n_returns; i < count; i++)
    marks[views[i]] = TRUE;
  return TRUE;
}
