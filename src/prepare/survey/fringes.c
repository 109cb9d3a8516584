#include "prepare/survey/fringes.h"

#include "prepare/statistics.h"

#include <math.h>

enum { REACH = 2 }; /* cells */

/* As line integrals. */
#define FAINTEST_FRINGE 0.005f
#define DEEPEST_FRINGE 0.5f

/* Gives each cell the most within reach, or with a sign of -1 the least. */
static void spread (float *picture, int columns, int rows, float sign) {
  g_autofree float *from = g_memdup2 (picture, (size_t) columns * rows * sizeof (float));
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < columns; x++) {
      float most = -INFINITY;
      for (int j = MAX (y - REACH, 0); j <= MIN (y + REACH, rows - 1); j++)
        for (int i = MAX (x - REACH, 0); i <= MIN (x + REACH, columns - 1); i++)
          most = MAX (most, sign * from[j * columns + i]);
      picture[y * columns + x] = sign * most;
    }
}

guint8 *conifer_find_fringes (const float *picture, int columns, int rows, double broad_share) {
  size_t cells = (size_t) columns * rows, count = 0;
  g_autofree float *filled = g_memdup2 (picture, cells * sizeof (float)), *broad = g_new (float, cells);
  spread (filled, columns, rows, 1);
  spread (filled, columns, rows, -1);
  float thickest = conifer_quantile_of_copy (filled, cells, broad_share);
  for (size_t cell = 0; cell < cells; cell++)
    if (filled[cell] <= thickest)
      broad[count++] = picture[cell];
  float level = conifer_median (broad, count),
        least_depth = MAX (FAINTEST_FRINGE, 5 * (conifer_quantile (broad, count, 0.84) - level));
  g_autofree guint8 *marks = g_new (guint8, cells);
  count = 0;
  for (size_t cell = 0; cell < cells; cell++) {
    float depth = MIN (level, filled[cell]) - picture[cell];
    /* A valley along the picture's side is the air beside a wide sample. */
    int x = (int) cell % columns;
    gboolean is_inner = MIN (x, columns - 1 - x) >= REACH;
    marks[cell] = is_inner && depth > least_depth && depth < DEEPEST_FRINGE;
    count += marks[cell];
  }
  return (double) count > 0.1 * broad_share * (double) cells ? g_steal_pointer (&marks) : NULL;
}
