/* Along a line that slopes t rows a column more than a slice does, the sum is the slice's mass plus t times
 * the vertical derivative of its first moment. The moment changes as the sample turns and the mass does not.
 */
#include "prepare/alignment/row-sums.h"

#include "prepare/preparation-private.h"
#include "prepare/statistics.h"

enum { MOST_VIEWS = 90 };

typedef struct {
  int columns, n_views;
  double centre_column, slope;
  ConiferRange lines;                          /* the rows, at the axis, whose lines stay on the detector */
  float *sums, *moments;                       /* by view, then line */
  float edges[MOST_VIEWS], depths[MOST_VIEWS]; /* the mean line integral at the fuller side, and everywhere */
} Work;

static void sum_frame (const float *frame, int place, void *data) {
  Work *work = data;
  size_t view = (size_t) place, columns = (size_t) work->columns;
  int count = work->lines.count;
  float *sums = work->sums + view * count, *moments = work->moments + view * count, sides[2] = { 0 };
  for (int line = 0; line < count; line++) {
    for (size_t x = 0; x < columns; x++) {
      double arm = (double) x - work->centre_column, row = work->lines.first + line + arm * work->slope;
      const float *above = frame + (size_t) row * columns + x;
      float value = above[0] + (float) (row - (int) row) * (above[columns] - above[0]);
      sums[line] += value;
      moments[line] += (float) arm * value;
      if (x == 0 || x == columns - 1)
        sides[x > 0] += value / (float) count;
    }
    work->depths[view] += sums[line] / (float) (columns * count);
  }
  work->edges[view] = MAX (sides[0], sides[1]);
  conifer_smooth (sums, count, 1, 1.5);
  conifer_smooth (moments, count, 1, 1.5);
}

/* Takes out each line's mean over the views, then each view's mean, which drift would move. */
static void keep_changes (float *values, int n_views, int lines) {
  const size_t counts[2] = { (size_t) n_views, (size_t) lines }, strides[2] = { (size_t) lines, 1 };
  for (int axis = 0; axis < 2; axis++)
    for (size_t other = 0; other < counts[1 - axis]; other++) {
      float *run = values + other * strides[1 - axis];
      double sum = 0;
      for (size_t i = 0; i < counts[axis]; i++)
        sum += run[i * strides[axis]];
      for (size_t i = 0; i < counts[axis]; i++)
        run[i * strides[axis]] -= (float) (sum / (double) counts[axis]);
    }
}

/* The excess slope by least squares, and its standard error from the scatter among views. */
static double excess_slope (const Work *work, double *error) {
  double products[MOST_VIEWS] = { 0 }, squares[MOST_VIEWS] = { 0 }, product = 0, square = 0, scatter = 0;
  for (int view = 0; view < work->n_views; view++) {
    size_t start = (size_t) view * work->lines.count;
    for (size_t i = start + 1; i + 1 < start + work->lines.count; i++) {
      double derivative = 0.5 * (work->moments[i + 1] - work->moments[i - 1]);
      products[view] += derivative * work->sums[i];
      squares[view] += derivative * derivative;
    }
    product += products[view];
    square += squares[view];
  }
  for (int view = 0; view < work->n_views; view++)
    scatter += pow (products[view] - product / square * squares[view], 2);
  *error = sqrt (scatter) / square;
  return product / square;
}

static gboolean is_in_sight (const Work *work) {
  for (int view = 0; view < work->n_views; view++)
    if (!(work->edges[view] < 0.05f * work->depths[view]))
      return FALSE;
  return TRUE;
}

gboolean conifer_refine_tilt_by_row_sums (const ConiferPreparation *preparation, const ConiferOrbit *orbit,
                                          ConiferAxisFit *fit, GCancellable *cancellable, GError **error) {
  double degrees_per_slope = orbit->pixel_height_mm / orbit->pixel_width_mm * 180 / G_PI;
  Work work = { orbit->columns, MIN (MOST_VIEWS, preparation->n_views), fit->axis.centre_column,
                tan (fit->axis.tilt_deg * G_PI / 180) * orbit->pixel_width_mm / orbit->pixel_height_mm };
  double reach =
      fabs (work.slope) * MAX (fabs (work.centre_column), fabs (orbit->columns - work.centre_column)) + 1;
  if (!(orbit->rows - 2 * reach > 16))
    return TRUE;
  work.lines = (ConiferRange){ (int) reach + 1, orbit->rows - 2 * ((int) reach + 1) };
  size_t count = (size_t) work.n_views * work.lines.count;
  g_autofree float *memory = g_new0 (float, 2 * count);
  work.sums = memory;
  work.moments = memory + count;
  int views[MOST_VIEWS];
  for (int i = 0; i < work.n_views; i++)
    views[i] = (int) ((gint64) i * preparation->n_views / work.n_views);
  ConiferFramePass pass = { views, work.n_views, { 0, orbit->rows }, .each = sum_frame, .data = &work };
  if (!conifer_preparation_pass (preparation, &preparation->recipes[CONIFER_STAGE_CORRECTED], &pass,
                                 cancellable, error))
    return FALSE;
  keep_changes (work.sums, work.n_views, work.lines.count);
  keep_changes (work.moments, work.n_views, work.lines.count);
  double own_error, change_deg = -degrees_per_slope * excess_slope (&work, &own_error);
  double variance = pow (degrees_per_slope * own_error, 2), prior_variance = pow (fit->error.tilt_deg, 2);
  /* A sample that sinks during the scan changes the sums too. */
  if (is_in_sight (&work) && change_deg * change_deg < 12 * (variance + prior_variance)) {
    fit->axis.tilt_deg += change_deg * prior_variance / (variance + prior_variance);
    fit->error.tilt_deg = sqrt (variance * prior_variance / (variance + prior_variance));
  }
  return TRUE;
}
