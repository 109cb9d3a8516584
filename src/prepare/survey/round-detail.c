#include "prepare/survey/round-detail.h"

#include "base/parallel.h"
#include "base/rounding.h"
#include "prepare/statistics.h"

#include <math.h>

enum { BAND_ROWS = 6 /* few enough for an axis that leans */, REACH = 5 };

#define COARSE_SHARE 0.02 /* of the width */
#define BALLAST 0.002     /* of all the slopes' energy, so that bare air matches nothing */
#define FAINTEST_SHADOW 0.02f
#define FAINTEST_WIRE 0.1f /* on the axis, where anything is its own twin */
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
  /* With an offset detector only a narrow part has a twin, so each fold is judged by what it overlaps. */
  g_autofree double *energies = g_new0 (double, (size_t) columns + 1);
  for (int x = 0; x < columns; x++)
    energies[x + 1] = energies[x] + slopes[x] * slopes[x];
  int best = first + 1;
  double most = -INFINITY;
  for (int fold = first; fold <= last; fold++) {
    int from = MAX (fold - columns + 1, 0), end = MIN (fold + 1, columns);
    likeness[fold] *= (float) (2 / (energies[end] - energies[from] + BALLAST * energies[columns] + 1e-20));
    double evidence = atanh (0.99 * likeness[fold]) * sqrt (end - from);
    if (fold > first && fold < last && evidence > most) {
      most = evidence;
      best = fold;
    }
  }
  return best
         + CLAMP (conifer_parabola_vertex (likeness[best - 1], likeness[best], likeness[best + 1]), -1, 1);
}

/* A pattern that repeats along the row has folds of its own, so the sample's outline chooses among them. */
double conifer_find_mirror (const float *profile, int columns) {
  g_autofree float *outline = g_memdup2 (profile, columns * sizeof (float));
  double blur = MAX (COARSE_SHARE * columns, 1.5);
  conifer_smooth (outline, columns, 1, blur);
  return find_fold (profile, columns, find_fold (outline, columns, columns, columns), blur / 2) / 2;
}

/* A second difference over so many columns to each side, up to a quarter of a column aside. */
static float bend_at (const float *at, ptrdiff_t span, float aside) {
  const float *next = at + (aside > 0 ? 1 : -1);
  return (1 - fabsf (aside)) * (at[-span] - 2 * at[0] + at[span])
         + fabsf (aside) * (next[-span] - 2 * next[0] + next[span]);
}

/* Sets `twinned` where the bends within reach are like those across the axis. */
static void compare_sides (const float *row, int columns, double fold, int span, int reach, guint8 *twinned) {
  int whole = (int) lround (fold);
  g_autofree float *memory = g_new0 (float, (size_t) columns + 2L * reach);
  float aside = (float) (fold - whole) / 2, *excess = memory + reach;
  for (int x = MAX (span + 1, whole - columns + span + 2); 2 * x <= whole; x++) {
    float own = bend_at (row + x, span, aside), twin = bend_at (row + whole - x, span, aside);
    if (2 * (x + span) < whole || fabsf (own) > FAINTEST_WIRE)
      excess[x] = excess[whole - x] = 2 * own * twin - LEAST_LIKENESS * (own * own + twin * twin);
  }
  for (int x = 0; x < columns; x++) {
    float sum = 0;
    for (int i = -reach; i <= reach; i++)
      sum += excess[x + i];
    twinned[x] = sum > 0;
  }
}

/* A thin wall may fill one pixel on one side and straddle two on the other, so it takes the wider span. */
static void mark_row (const float *row, const float *shadow, int columns, double fold, guint8 *marks) {
  int n_facing = 0, n_twinned = 0;
  compare_sides (row, columns, fold, 1, REACH, marks);
  for (int x = 0; x < columns; x++) {
    n_facing += shadow[x] > FAINTEST_SHADOW && fold - x >= 0 && fold - x < columns;
    n_twinned += shadow[x] > FAINTEST_SHADOW && marks[x];
  }
  compare_sides (row, columns, fold, 2, 0, marks);
  for (int x = 0; x < columns; x++)
    marks[x] = shadow[x] > FAINTEST_SHADOW
                   ? (marks[x] ? CONIFER_TWINNED : 0) | (2 * n_twinned > n_facing ? CONIFER_WOUND : 0)
                   : 0;
}

static void mark_band (size_t band, void *data) {
  const Picture *picture = data;
  size_t columns = (size_t) picture->columns, first = band * BAND_ROWS,
         end = MIN (first + BAND_ROWS, (size_t) picture->rows);
  g_autofree float *profile = g_new0 (float, columns);
  for (size_t y = first; y < end; y++)
    conifer_add_scaled (profile, picture->mean + y * columns, 1 / (float) (end - first), columns);
  double fold = 2 * conifer_find_mirror (profile, picture->columns);
  g_autofree guint8 *shared = g_new (guint8, columns);
  compare_sides (profile, picture->columns, fold, 2, 2, shared);
  conifer_smooth (profile, picture->columns, 1, 1.5);
  for (size_t y = first; y < end; y++) {
    guint8 *marks = picture->marks + y * columns;
    mark_row (picture->mean + y * columns, profile, picture->columns, fold, marks);
    /* One pixel may find a twin by chance, but the whole band around it does not. */
    for (size_t x = 0; x < columns; x++)
      marks[x] &= shared[x] ? CONIFER_TWINNED | CONIFER_WOUND : CONIFER_WOUND;
  }
}

void conifer_mark_round_detail (const float *mean, int columns, int rows, guint8 *marks) {
  memset (marks, 0, (size_t) columns * rows);
  if (columns > 2 * REACH)
    conifer_parallel_for ((size_t) CONIFER_DIVIDE_UP (rows, BAND_ROWS), mark_band,
                          &(Picture){ mean, columns, rows, marks });
}
