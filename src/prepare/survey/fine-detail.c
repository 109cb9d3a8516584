#include "prepare/survey/fine-detail.h"

#include "base/parallel.h"
#include "base/portable.h"
#include "base/rounding.h"
#include "prepare/preparation-private.h"
#include "prepare/statistics.h"
#include "prepare/survey/round-detail.h"

enum { PATTERN_VIEWS = 96, PATTERN_ROWS = 48, MOST_COLUMNS = 256 };

#define FAINTEST_PATTERN 0.001
#define LEAST_CORRELATION 0.2
#define LEAST_CORRELATION_IN_SHADOW 0.7 /* where the tracks of grains agree a little too */
#define LEVEL_SHARE 0.6
#define CALM_SHARE 0.5

typedef struct {
  int columns, rows, n_views;
  float *halves[2], *squares; /* the mean roughness in each half of the views; the mean of its square */
  float *means;               /* of the line integrals */
  guint8 *roundness;
  const float *frames;
  ConiferRange views; /* of those frames */
} Pattern;

/* A fourth difference, scaled to keep the variance of a white pattern. */
CONIFER_PORTABLE float roughness (const float *at) {
  return (at[-2] + at[2] - 4 * (at[-1] + at[1]) + 6 * at[0]) / sqrtf (70);
}

CONIFER_VECTORISED static void add_row (size_t y, void *data) {
  const Pattern *pattern = data;
  size_t pixels = (size_t) pattern->columns * pattern->rows, first = MAX (y * pattern->columns, 2);
  size_t end = MIN ((y + 1) * pattern->columns, MAX (pixels, 2) - 2);
  float share = 1 / (float) pattern->n_views;
  for (int place = 0; place < pattern->views.count; place++) {
    const float *restrict frame = pattern->frames + place * pixels;
    float *restrict half = pattern->halves[(pattern->views.first + place) * 4 / pattern->n_views % 2];
    float *restrict squares = pattern->squares, *restrict means = pattern->means;
    for (size_t i = first; i < end; i++) {
      float value = roughness (frame + i);
      half[i] += 2 * share * value;
      squares[i] += share * value * value;
      means[i] += share * frame[i];
    }
  }
}

static void add_frames (const float *frames, int first, int count, void *data) {
  Pattern *pattern = data;
  pattern->frames = frames;
  pattern->views = (ConiferRange){ first, count };
  conifer_parallel_for ((size_t) pattern->rows, add_row, pattern);
}

/* Keeps this share of the pixels: those with the least keys. Returns how many. */
static size_t keep_least (size_t *pixels, size_t count, const float *keys, double share) {
  g_autofree float *sorted = g_new (float, count);
  for (size_t i = 0; i < count; i++)
    sorted[i] = keys[pixels[i]];
  float most = conifer_quantile (sorted, count, share);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++)
    if (keys[pixels[i]] <= most)
      pixels[kept++] = pixels[i];
  return kept;
}

/* Both halves hold the pattern, and each its own noise. The edge of a round body stands still too, so only
 * level places count, and of those the ones where little moves. */
static gboolean has_pattern (const Pattern *pattern, double darkest_share, double least_correlation) {
  size_t all = (size_t) pattern->columns * pattern->rows, count = 0, n_agreeing = 0;
  g_autofree size_t *pixels = g_new (size_t, all);
  g_autofree float *memory = g_new0 (float, 3 * all);
  float *brightness = memory, *slopes = memory + all, *unrest = memory + 2 * all;
  for (size_t i = 3; i + 3 < all; i++) {
    pixels[count] = i;
    count += !(pattern->roundness[i] & CONIFER_WOUND);
    brightness[i] = -pattern->means[i];
    slopes[i] = fabsf (pattern->means[i + 3] - pattern->means[i - 3]);
    unrest[i] =
        pattern->squares[i] - 0.5f * (powf (pattern->halves[0][i], 2) + powf (pattern->halves[1][i], 2));
  }
  count = keep_least (pixels, count, brightness, darkest_share);
  count = keep_least (pixels, count, slopes, LEVEL_SHARE);
  count = keep_least (pixels, count, unrest, CALM_SHARE);
  float *sizes = memory;
  for (size_t i = 0; i < count; i++) {
    sizes[i] = fabsf (pattern->halves[0][pixels[i]]);
    n_agreeing += pattern->halves[0][pixels[i]] * pattern->halves[1][pixels[i]] > 0;
  }
  double correlation = sin (G_PI * ((double) n_agreeing / (double) MAX (count, 1) - 0.5));
  return correlation > MAX (least_correlation, 8 / sqrt ((double) count))
         && sqrt (correlation) * conifer_median (sizes, count) / 0.6745 > FAINTEST_PATTERN;
}

gboolean conifer_look_for_pattern (const ConiferPreparation *preparation, gboolean *found,
                                   GCancellable *cancellable, GError **error) {
  const ConiferFrameMap *map = &preparation->map;
  Pattern pattern = { map->columns, MIN (map->rows, PATTERN_ROWS),
                      MIN (preparation->n_views, PATTERN_VIEWS) };
  size_t pixels = (size_t) pattern.columns * pattern.rows;
  g_autofree float *memory = g_new0 (float, 4 * pixels);
  pattern.halves[0] = memory;
  pattern.halves[1] = memory + pixels;
  pattern.squares = memory + 2 * pixels;
  pattern.means = memory + 3 * pixels;
  int views[PATTERN_VIEWS];
  for (int i = 0; i < pattern.n_views; i++)
    views[i] = (int) ((gint64) i * preparation->n_views / pattern.n_views);
  ConiferFramePass pass = {
    views, pattern.n_views, { (map->rows - pattern.rows) / 2, pattern.rows }, add_frames, &pattern
  };
  if (!conifer_preparation_pass (preparation, &preparation->recipes[CONIFER_STAGE_CORRECTED], &pass,
                                 cancellable, error))
    return FALSE;
  g_autofree guint8 *roundness = pattern.roundness = g_new (guint8, pixels);
  conifer_mark_round_detail (pattern.means, pattern.columns, pattern.rows, roundness);
  /* Saturated air hides the gains, and offsets show only in the sample's shadow. */
  *found = pattern.n_views >= 12
           && (has_pattern (&pattern, 1, LEAST_CORRELATION)
               || has_pattern (&pattern, 0.5, LEAST_CORRELATION_IN_SHADOW));
  return TRUE;
}

enum { EARLIER, BEFORE_LAST, LAST, FIRST, SECOND, LATER, QUARTER, FRAMES };

typedef struct {
  int frame_columns, frame_rows, bin, row_bin, columns;
  size_t cells;
  float *slopes; /* by frame; along the rows, so that a change of brightness does not count */
} Ends;

static void take_slopes (const float *frame, int place, void *data) {
  const Ends *ends = data;
  float *slopes = ends->slopes + place * ends->cells;
  size_t width = (size_t) ends->frame_columns;
  g_autofree float *line = g_new (float, width);
  for (int y = 0; y < ends->frame_rows / ends->row_bin; y++, slopes += ends->columns) {
    memset (line, 0, width * sizeof (float));
    for (int i = y * ends->row_bin; i < (y + 1) * ends->row_bin; i++)
      conifer_add_scaled (line, frame + i * width, 1, width);
    for (int cell = 0; cell < ends->columns; cell++)
      for (int x = cell * ends->bin; x < (cell + 1) * ends->bin; x++)
        slopes[cell] += line[x + 2 * ends->bin] - line[x];
  }
}

typedef struct {
  double sum, error;
} Product;

/* Of the change from frame a to b with that from c to d. */
static Product multiply (const Ends *ends, int a, int b, int c, int d) {
  double sum = 0, squares = 0;
  for (const float *at = ends->slopes; at < ends->slopes + ends->cells; at++) {
    double term =
        (double) (at[b * ends->cells] - at[a * ends->cells]) * (at[d * ends->cells] - at[c * ends->cells]);
    sum += term;
    squares += term * term;
  }
  return (Product){ sum, sqrt (squares) };
}

/* The standard error of the closing step's product, were it just like the steps on either side. */
static double error_if_adjacent (const Ends *ends) {
  double squares = 0;
  size_t cells = ends->cells;
  for (const float *at = ends->slopes; at < ends->slopes + cells; at++) {
    double bend = 3 * (at[FIRST * cells] - at[LAST * cells]) + at[BEFORE_LAST * cells] - at[SECOND * cells];
    squares += pow (bend * (at[LATER * cells] - at[EARLIER * cells]), 2);
  }
  return sqrt (squares / 10);
}

static double distance (const Ends *ends, int a, int b) {
  return multiply (ends, a, b, a, b).sum;
}

/* A sample that crept during the scan parts the ends too, but not in the way that turning would. So the gap
 * is measured along the change between two other views, whose noise is their own. */
static ConiferEnds judge_ends (const Ends *ends, int lag) {
  double gap = distance (ends, LAST, FIRST), before = distance (ends, BEFORE_LAST, LAST),
         after = distance (ends, FIRST, SECOND), far = 0.3 * distance (ends, FIRST, QUARTER);
  gboolean is_regular = MAX (before, after) < 2 * MIN (before, after); /* unlike steps that jitter */
  /* Where a step changes the picture as much as a quarter turn does, two views may jitter alike by chance. */
  gboolean is_brisk = MAX (before, after) > far;
  if (gap < (is_brisk ? 0.03 : 0.1) * MIN (before, after))
    return CONIFER_ENDS_ALIKE;
  /* A small gap may also be the step in which the densest part turns back. */
  gboolean is_small = is_regular && !is_brisk && gap < 0.5 * MIN (before, after);
  if (gap > MAX (1.5 * MAX (before, after), far))
    return CONIFER_ENDS_APART;
  Product closing = multiply (ends, LAST, FIRST, EARLIER, LATER);
  double leaving = multiply (ends, BEFORE_LAST, LAST, EARLIER, LATER).sum,
         entering = multiply (ends, FIRST, SECOND, EARLIER, LATER).sum;
  double error = MIN (closing.error, error_if_adjacent (ends));
  if (!is_regular || !(MIN (leaving, entering) > MAX (5 * error, 0.5 * MAX (leaving, entering))))
    return is_small ? CONIFER_ENDS_ALIKE : CONIFER_ENDS_CLOSE;
  double steps = 2 * closing.sum / (leaving + entering);
  /* What crosses the picture within a few views is alike in no two, whether or not they are the same. */
  gboolean is_fleeting =
      leaving * (lag * lag - 1) < 0.5 * (2 * lag + 1) * (distance (ends, EARLIER, LAST) - before);
  if (steps < 0.4 && is_small)
    return CONIFER_ENDS_ALIKE;
  if (steps < 0.4)
    return is_fleeting ? CONIFER_ENDS_CLOSE : steps < -0.6 ? CONIFER_ENDS_APART : CONIFER_ENDS_ALIKE;
  return steps < 1.7 ? CONIFER_ENDS_ADJACENT : CONIFER_ENDS_APART;
}

gboolean conifer_compare_ends (const ConiferPreparation *preparation, ConiferEnds *found,
                               GCancellable *cancellable, GError **error) {
  const ConiferFrameMap *map = &preparation->map;
  int count = preparation->n_views, lag = MAX (2, count / 180);
  *found = CONIFER_ENDS_APART;
  if (count < 8 || map->columns < 16)
    return TRUE;
  const int views[FRAMES] = { count - 1 - lag, count - 2, count - 1, 0, 1, lag, count / 4 };
  int bin = MAX (2, CONIFER_DIVIDE_UP (map->columns, MOST_COLUMNS));
  Ends ends = { map->columns, map->rows, bin, MIN (bin, map->rows), map->columns / bin - 2 };
  ends.cells = (size_t) ends.columns * (map->rows / ends.row_bin);
  g_autofree float *slopes = ends.slopes = g_new0 (float, FRAMES *ends.cells);
  ConiferFramePass pass = { views, FRAMES, { 0, map->rows }, .each = take_slopes, .data = &ends };
  if (!conifer_preparation_pass (preparation, &preparation->recipes[CONIFER_STAGE_CORRECTED], &pass,
                                 cancellable, error))
    return FALSE;
  *found = judge_ends (&ends, lag);
  return TRUE;
}
