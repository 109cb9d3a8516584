/* A dead, stuck or hot pixel stands out from its neighbours in the same direction in nearly every view. The
 * sample's edges move, and have neighbours on their own side; a dead column has only two. */
#include "base/error.h"
#include "base/parallel.h"
#include "prepare/preparation-private.h"

typedef struct {
  const ConiferPreparation *preparation;
  ConiferRegion kept;
  const float *frames;
  int count;
  float photons;
  guint8 *votes; /* the views in which each kept pixel stands out */
} Ballot;

/* Above the two pixels that are next to it, across a run that goes down or not. */
static float height_across_run (const Ballot *ballot, const float *frame, int x, int y, int down) {
  int columns = ballot->preparation->raw.columns;
  float height = frame[(size_t) y * columns + x];
  for (int way = -1; way <= 1; way += 2)
    height -= 0.5f
              * frame[(size_t) conifer_reflect_index (y + way * !down, ballot->kept.rows.count) * columns
                      + conifer_reflect_index (x + way * down, columns)];
  return height;
}

/* Of three pixels or more. The air beside a sample's edge is as far from the median, and is in none. */
static gboolean is_in_run (const Ballot *ballot, const float *frame, int x, int y, float median, int down) {
  int columns = ballot->preparation->raw.columns, run = 1;
  float height = frame[(size_t) y * columns + x] - median;
  for (int way = -1; way <= 1; way += 2)
    for (int i = x + way * !down, j = y + way * down;
         run < 3 && i >= 0 && i < columns && j >= 0 && j < ballot->kept.rows.count
         && (frame[(size_t) j * columns + i] - median) / height > 0.3f
         && height_across_run (ballot, frame, i, j, down) / height > 0.15f;
         i += way * !down, j += way * down)
      run++;
  return run == 3;
}

/* A thin layer square to the axis stands out in every view too. So does the wall of a centred tube, but it is
 * neither black nor brighter than air. */
static gboolean may_be_sample (const Ballot *ballot, const float *frame, int x, int y, float median) {
  const ConiferPrepareOptions *options = &ballot->preparation->options;
  int is_turned = options->framing.quarter_turns % 2;
  float signal = frame[(size_t) y * ballot->preparation->raw.columns + x];
  gboolean is_grey = options->attenuation ? signal > median - 1.2f && signal < 0.1f
                                          : signal > 0.3f * median && signal < 1.1f;
  return is_in_run (ballot, frame, x, y, median, is_turned)
         || (is_grey && ballot->kept.rows.count > 1 && is_in_run (ballot, frame, x, y, median, !is_turned));
}

CONIFER_PORTABLE float margin_of (const Ballot *ballot, float signal, gboolean attenuation) {
  return attenuation ? 0.25f : 0.2f * fabsf (signal) + 0.005f + 2 * sqrtf (fabsf (signal) / ballot->photons);
}

static gboolean stands_out (const Ballot *ballot, const float *frame, int x, int y) {
  int columns = ballot->preparation->raw.columns, rows = ballot->kept.rows.count;
  float signal = frame[(size_t) y * columns + x];
  if (isnan (signal))
    return TRUE;
  float margin = margin_of (ballot, signal, ballot->preparation->options.attenuation);
  if (conifer_neighbours_beyond (frame, columns, rows, x, y, signal - margin, -1) <= 4
      && conifer_neighbours_beyond (frame, columns, rows, x, y, signal + margin, 1) <= 4)
    return FALSE;
  /* Around a small feature on the axis the neighbours differ among themselves too. */
  float median = conifer_median_around (frame, columns, rows, x, y, 1),
        spread = 0.4f * fabsf (signal - median);
  if (ballot->preparation->options.isolated_dead_pixels && may_be_sample (ballot, frame, x, y, median))
    return FALSE;
  return conifer_neighbours_beyond (frame, columns, rows, x, y, median - spread, -1)
             + conifer_neighbours_beyond (frame, columns, rows, x, y, median + spread, 1)
         <= 3;
}

/* Nearly every pixel is cleared by being close to those on its left, on its right, above it and below it. */
CONIFER_VECTORISED static void mark_suspects (const Ballot *ballot, const float *frame, int y,
                                              int *restrict suspects) {
  int columns = ballot->preparation->raw.columns, rows = ballot->kept.rows.count;
  gboolean attenuation = ballot->preparation->options.attenuation;
  const float *row = frame + (size_t) y * columns,
              *above = frame + (size_t) conifer_reflect_index (y - 1, rows) * columns,
              *below = frame + (size_t) conifer_reflect_index (y + 1, rows) * columns;
  suspects[0] = suspects[columns - 1] = TRUE;
  for (int x = 1; x < columns - 1; x++) {
    float margin = margin_of (ballot, row[x], attenuation);
    suspects[x] = !((fabsf (row[x - 1] - row[x]) < margin) & (fabsf (row[x + 1] - row[x]) < margin)
                    & (fabsf (above[x] - row[x]) < margin) & (fabsf (below[x] - row[x]) < margin));
  }
}

static void vote_on_row (size_t y, void *context) {
  const Ballot *ballot = context;
  size_t columns = (size_t) ballot->preparation->raw.columns;
  int first = ballot->kept.columns.first, end = first + ballot->kept.columns.count;
  g_autofree int *suspects = g_new (int, columns);
  for (int plane = 0; plane < ballot->count; plane++) {
    const float *frame = ballot->frames + plane * columns * ballot->kept.rows.count;
    mark_suspects (ballot, frame, (int) y, suspects);
    for (int x = first; x < end; x++)
      if (suspects[x])
        ballot->votes[y * columns + x] += stands_out (ballot, frame, x, (int) y);
  }
}

static void take_frames (const float *frames, int first, int count, void *data) {
  Ballot *ballot = data;
  ballot->frames = frames;
  ballot->count = count;
  conifer_parallel_for ((size_t) ballot->kept.rows.count, vote_on_row, ballot);
}

/* A byte for each pixel of the survey's stored rows, 1 where it is wrong in every view. For g_free (). */
static guint8 *find_dead_pixels (const ConiferPreparation *self, guint *n_dead, GCancellable *cancellable,
                                 GError **error) {
  const ConiferTileSurvey *survey = &self->survey;
  size_t pixels = (size_t) self->raw.columns * survey->region.rows.count;
  g_autofree guint8 *votes = conifer_allocate (pixels, 1, error);
  if (votes == NULL)
    return NULL;
  double photons = conifer_tile_survey_photons (survey);
  Ballot ballot = { self, survey->region, .photons = photons > 0 ? (float) photons : INFINITY,
                    .votes = memset (votes, 0, pixels) };
  ConiferFramePass pass = { survey->views, survey->n_views, survey->region.rows, take_frames, &ballot };
  if (!conifer_preparation_pass_signals (self, &pass, cancellable, error))
    return NULL;
  *n_dead = 0;
  for (size_t i = 0; i < pixels; i++) {
    votes[i] = 4 * votes[i] >= 3 * survey->n_views;
    *n_dead += votes[i];
  }
  return g_steal_pointer (&votes);
}

gboolean conifer_mark_dead_pixels (ConiferPreparation *self, GCancellable *cancellable, GError **error) {
  guint n_dead = 0;
  g_autofree guint8 *dead = find_dead_pixels (self, &n_dead, cancellable, error);
  if (n_dead == 0)
    return dead != NULL;
  size_t pixels = conifer_preparation_stored_pixels (self);
  self->marked_dark = conifer_allocate (pixels, sizeof (float), error);
  if (self->marked_dark == NULL)
    return FALSE;
  for (size_t i = 0; i < pixels; i++)
    self->marked_dark[i] = self->dark != NULL ? self->dark[i] : 0;
  ConiferRange rows = self->survey.region.rows;
  float *surveyed = self->marked_dark + (size_t) rows.first * self->raw.columns;
  for (size_t i = 0; i < (size_t) rows.count * self->raw.columns; i++)
    surveyed[i] = dead[i] ? NAN : surveyed[i];
  self->recipes[CONIFER_STAGE_CORRECTED].dark = self->marked_dark;
  self->calibration.n_dead_pixels += (int) n_dead;
  return TRUE;
}
