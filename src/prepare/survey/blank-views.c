#include "prepare/survey/blank-views.h"

#include "base/parallel.h"
#include "prepare/batch-memory.h"
#include "prepare/statistics.h"

enum { BAND_ROWS = 8, CELLS = 24, LEAST_VIEWS = 8, NEIGHBOURS = 3 };

#define BLANK_SHARE 0.1f /* of the usual brightness, or of the usual contrast */

typedef struct {
  float level;
  float contrast, noise; /* of the cells' means, as shares of the level */
} Look;

typedef struct {
  const ConiferLineSurvey *survey;
  gboolean attenuation;
  int stored_columns, rows;
  float dark;
  const float *frames;
  Look *looks;
} Batch;

/* By quantiles, which hot and dead columns do not move. Even and odd pixels differ only by their noise. */
static void look_at_view (size_t index, void *data) {
  const Batch *batch = data;
  ConiferRange columns = batch->survey->region.columns;
  int cells = MIN (CELLS, columns.count / 2), pairs = columns.count / 2 / cells;
  float means[CELLS], differences[CELLS];
  for (int cell = 0; cell < cells; cell++) {
    float halves[2] = { 0 };
    for (int y = 0; y < batch->rows; y++) {
      const float *row = batch->frames + (index * batch->rows + y) * batch->stored_columns + columns.first
                         + (size_t) cell * columns.count / cells;
      for (int x = 0; x < 2 * pairs; x++)
        halves[(x + y) % 2] +=
            ((fabsf (row[x]) < 1e30f ? row[x] : 0) - batch->dark) / (float) (pairs * batch->rows);
    }
    means[cell] = (halves[0] + halves[1]) / 2;
    differences[cell] = fabsf (halves[0] - halves[1]);
  }
  float high = conifer_quantile (means, (size_t) cells, 0.75),
        low = conifer_quantile (means, (size_t) cells, 0.2), level = batch->attenuation ? 1 : high;
  batch->looks[index] =
      level > 0 ? (Look){ level, (high - low) / level, conifer_median (differences, (size_t) cells) / level }
                : (Look){ 0 };
}

static Look usual_look (const Look *looks, int count) {
  g_autofree float *values = g_new (float, 3 * (size_t) count);
  for (int i = 0; i < count; i++)
    values[i] = looks[i].level;
  float level = conifer_quantile (values, (size_t) count, 0.9);
  size_t lit = 0;
  for (int i = 0; i < count; i++)
    if (looks[i].level >= BLANK_SHARE * level) {
      values[count + lit] = looks[i].contrast;
      values[2 * (size_t) count + lit++] = looks[i].noise;
    }
  return (Look){ level, conifer_median (values + count, lit),
                 conifer_median (values + 2 * (size_t) count, lit) };
}

/* A view that was only stored on another scale is dim, but otherwise like the rest. */
static gboolean is_blank (Look look, Look usual) {
  if (look.level < BLANK_SHARE * usual.level)
    return !(look.contrast > 0.4f * usual.contrast && look.noise < 3 * usual.noise + 0.01f);
  return usual.contrast > MAX (10 * usual.noise, 0.1f)
         && look.contrast < MAX (0.5f * BLANK_SHARE * usual.contrast,
                                 MIN (3 * look.noise, 3 * BLANK_SHARE * usual.contrast));
}

gboolean conifer_find_blank_views (const ConiferRawScan *raw, const ConiferFraming *framing,
                                   const ConiferLineSurvey *survey, gboolean attenuation, gboolean may_pass,
                                   guint8 *marks, GCancellable *cancellable, GError **error) {
  int count;
  g_autofree int *views = conifer_framing_list_views (framing, raw->n_views, &count);
  ConiferRange all = survey->region.rows, rows = { .count = MIN (BAND_ROWS, all.count) };
  if (count < LEAST_VIEWS || survey->region.columns.count < CELLS)
    return TRUE;
  rows.first = CLAMP (conifer_line_survey_busiest_row (survey) - rows.count / 2, all.first,
                      all.first + all.count - rows.count);
  size_t floats = (size_t) raw->columns * rows.count;
  int most = conifer_batch_frames (raw, 4 * floats, count);
  g_auto (ConiferBatchMemory) room = { 0 };
  float *frames = conifer_batch_memory_take (&room, floats * most, error);
  g_autofree Look *looks = g_new0 (Look, (size_t) count);
  float dark =
      conifer_line_means_quantile (&survey->darks[0], -1, (ConiferRange){ 0, survey->darks[0].lines }, 0.5);
  for (int first = 0; frames && first < count; first += most) {
    int n_frames = MIN (most, count - first);
    if (!raw->read (raw->source, CONIFER_RAW_VIEW, views + first, n_frames, rows, frames, cancellable, error))
      return FALSE;
    conifer_parallel_for (
        (size_t) n_frames, look_at_view,
        &(Batch){ survey, attenuation, raw->columns, rows.count, dark, frames, looks + first });
  }
  Look usual = usual_look (looks, count);
  for (int i = 0; i < count; i++) {
    if (may_pass)
      usual = usual_look (looks + CLAMP (i - NEIGHBOURS, 0, count - 2 * NEIGHBOURS - 1), 2 * NEIGHBOURS + 1);
    marks[views[i]] = is_blank (looks[i], usual);
  }
  return frames != NULL;
}
