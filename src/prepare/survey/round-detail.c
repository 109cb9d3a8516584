#include "prepare/survey/round-detail.h"

#include "base/parallel.h"
#include "base/rounding.h"
#include "prepare/statistics.h"

#include <math.h>

enum { BAND_ROWS = 6 /* few enough for an axis that leans */, REACH = 5, EDGE = 2 };

#define COARSE_SHARE 0.02 /* of the width */
#define FAINTEST_SHADOW 0.02f
#define LEAST_LIKENESS 0.5f

typedef struct {
  const float *mean;
  int columns, rows;
  guint8 *marks;
} Picture;

/* A fold is the sum of the columns of any two twins. This is the one near another at which slopes match best.
 */
static double find_fold (const float *profile, int columns, double near, double reach) {
  int first = (int) MAX (near - reach - 1, 0), last = (int) MIN (near + reach + 2, 2 * columns - 2);
  g_autofree float *slopes = g_new0 (float, 3 * (size_t) columns);
  float *likeness = slopes + columns;
  for (int x = 1; x + 1 < columns; x++)
    slopes[x] = profile[x + 1] - profile[x - 1];
  for (int x = 0; x < columns; x++) {
    int from = MAX (x + 1, first - x), count = MIN (columns - 1, last - x) - from + 1;
    if (count > 0)
      conifer_add_scaled (likeness + x + from, slopes + from, -slopes[x], (size_t) count);
  }
  int best = first + 1;
  for (int fold = best; fold < last; fold++)
    best = likeness[fold] > likeness[best] ? fold : best;
  return best + CLAMP (conifer_parabola_vertex (likeness[best - 1], likeness[best], likeness[best + 1]), -1, 1);
}

/* A pattern that repeats along the row has folds of its own, so the sample's outline chooses among them. */
double conifer_find_mirror (const float *profile, int columns) {
  g_autofree float *outline = g_memdup2 (profile, columns * sizeof (float));
  double blur = MAX (COARSE_SHARE * columns, 1.5);
  conifer_smooth (outline, columns, 1, blur);
  return find_fold (profile, columns, find_fold (outline, columns, columns, columns), blur / 2) / 2;
}

/* A second difference, up to a quarter of a column aside. */
static float bend_at (const float *at, float aside) {
  ptrdiff_t way = aside > 0 ? 1 : -1;
  return (1 - fabsf (aside)) * (at[-1] - 2 * at[0] + at[1]) + fabsf (aside) * (at[0] - 2 * at[way] + at[2 * way]);
}

static void mark_row (const float *row, const float *shadow, int columns, double fold, guint8 *marks) {
  int whole = (int) lround (fold), n_facing = 0, n_round = 0;
  g_autofree float *memory = g_new0 (float, (size_t) columns + 2L * REACH);
  float aside = (float) (fold - whole) / 2, *excess = memory + REACH;
  /* On the axis, anything is its own twin. */
  for (int x = MAX (EDGE, whole - columns + EDGE + 1); 2 * x + 2 < whole; x++) {
    float own = bend_at (row + x, aside), twin = bend_at (row + whole - x, aside);
    if (whole - x >= EDGE)
      excess[x] = excess[whole - x] = 2 * own * twin - LEAST_LIKENESS * (own * own + twin * twin);
  }
  for (int x = 0; x < columns; x++) {
    float sum = 0;
    for (int i = -REACH; i <= REACH; i++)
      sum += excess[x + i];
    n_facing += shadow[x] > FAINTEST_SHADOW && whole - x >= 0 && whole - x < columns;
    n_round += shadow[x] > FAINTEST_SHADOW && sum > 0;
  }
  for (int x = 0; x < columns; x++)
    if (shadow[x] > FAINTEST_SHADOW)
      marks[x] = (excess[x - 1] + excess[x] + excess[x + 1] > 0 ? CONIFER_TWINNED : 0)
                 | (2 * n_round > n_facing ? CONIFER_WOUND : 0);
}

static void mark_band (size_t band, void *data) {
  const Picture *picture = data;
  size_t columns = (size_t) picture->columns, first = band * BAND_ROWS,
         end = MIN (first + BAND_ROWS, (size_t) picture->rows);
  g_autofree float *profile = g_new0 (float, columns);
  for (size_t y = first; y < end; y++)
    conifer_add_scaled (profile, picture->mean + y * columns, 1 / (float) (end - first), columns);
  double fold = 2 * conifer_find_mirror (profile, picture->columns);
  conifer_smooth (profile, picture->columns, 1, 1.5);
  for (size_t y = first; y < end; y++)
    mark_row (picture->mean + y * columns, profile, picture->columns, fold, picture->marks + y * columns);
}

void conifer_mark_round_detail (const float *mean, int columns, int rows, guint8 *marks) {
  memset (marks, 0, (size_t) columns * rows);
  if (columns > 2 * REACH)
    conifer_parallel_for ((size_t) CONIFER_DIVIDE_UP (rows, BAND_ROWS), mark_band,
                          &(Picture){ mean, columns, rows, marks });
}
