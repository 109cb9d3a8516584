#include "prepare/corrections/local-means.h"

#include "base/parallel.h"

#include <glib.h>

typedef struct {
  const ConiferSlidingWindow *window;
  const float *one, *other;
  float *means;
} Work;

static void average_along_row (size_t y, void *context) {
  const Work *work = context;
  const ConiferSlidingWindow *w = work->window;
  const float *one = work->one + y * w->columns, *other = work->other + y * w->columns;
  for (int x = 0; x < w->columns; x++) {
    int first = MAX (0, x - w->reach_columns), last = MIN (w->columns - 1, x + w->reach_columns);
    float sum = 0;
    for (int i = first; i <= last; i++)
      sum += one[i] * other[i];
    w->scratch[y * w->columns + x] = sum / (float) (last - first + 1);
  }
}

static void average_across_rows (size_t y, void *context) {
  const Work *work = context;
  const ConiferSlidingWindow *w = work->window;
  int first = MAX (0, (int) y - w->reach_rows), last = MIN (w->rows - 1, (int) y + w->reach_rows);
  float *means = memset (work->means + y * w->columns, 0, w->columns * sizeof (float));
  float share = 1 / (float) (last - first + 1);
  for (int row = first; row <= last; row++)
    for (int x = 0; x < w->columns; x++)
      means[x] += share * w->scratch[(size_t) row * w->columns + x];
}

void conifer_local_mean_products (const ConiferSlidingWindow *window, const float *one, const float *other,
                                  float *means) {
  Work work = { window, one, other };
  work.means = means;
  conifer_parallel_for ((size_t) window->rows, average_along_row, &work);
  conifer_parallel_for ((size_t) window->rows, average_across_rows, &work);
}
