/* As a sample turns, its centre of mass swings smoothly along the rows, and its profile down the columns
 * stays the same. What departs from that is movement, to be correlated with the table. */
#include "setup/shift-signs.h"

#include "base/error.h"

enum { HARMONIC_TERMS = 5, FEWEST_VIEWS = 16 };

#define CLEAR_CORRELATION 0.6

static double dot (const double *a, const double *b, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += a[i] * b[i];
  return sum;
}

static void remove_part (double *series, const double *along, int count) {
  double length = dot (along, along, count), share = length > 1e-9 ? dot (series, along, count) / length : 0;
  for (int i = 0; i < count; i++)
    series[i] -= share * along[i];
}

/* Of the two series, less what a constant and the turn's first two harmonics explain. Changes both. */
static double correlate_unexplained (double *seen, double *listed, const double *angles_rad, int count) {
  g_autofree double *terms = g_new (double, (size_t) count *HARMONIC_TERMS);
  for (int term = 0; term < HARMONIC_TERMS; term++) {
    double *values = terms + (size_t) term * (size_t) count;
    int order = (term + 1) / 2;
    for (int i = 0; i < count; i++)
      values[i] = term % 2 ? sin (order * angles_rad[i]) : cos (order * angles_rad[i]);
    for (const double *earlier = terms; earlier < values; earlier += count)
      remove_part (values, earlier, count);
    remove_part (seen, values, count);
    remove_part (listed, values, count);
  }
  double scale = sqrt (dot (seen, seen, count) * dot (listed, listed, count));
  return scale > 1e-9 ? dot (seen, listed, count) / scale : 0;
}

/* Returns the column of the centre of mass. */
static double sum_rows (const float *frame, int columns, int rows, double *profile) {
  double mass = 0, moment = 0;
  for (int row = 0; row < rows; row++) {
    profile[row] = 0;
    for (int column = 0; column < columns; column++, frame++) {
      profile[row] += *frame;
      moment += (double) *frame * column;
    }
    mass += profile[row];
  }
  return mass > 0 ? moment / mass : 0;
}

/* To first order and up to a positive factor, which holds even for a sample taller than the detector. */
static void estimate_row_shifts (const double *profiles, int rows, int n_views, double *seen) {
  g_autofree double *slope = g_new0 (double, (size_t) rows);
  for (const double *profile = profiles; profile < profiles + (size_t) n_views * (size_t) rows;
       profile += rows)
    for (int row = 1; row + 1 < rows; row++)
      slope[row] += (profile[row + 1] - profile[row - 1]) / n_views;
  for (int view = 0; view < n_views; view++)
    seen[view] = -dot (profiles + (size_t) view * (size_t) rows, slope, rows);
}

gboolean conifer_find_shift_signs (const ConiferPreparation *preparation, const int *views,
                                   const double *angles_deg, const double *shifts, int signs[2],
                                   GCancellable *cancellable, GError **error) {
  int size[3];
  conifer_preparation_get_size (preparation, size);
  size_t n_views = (size_t) size[2];
  g_autofree float *frame = conifer_allocate ((size_t) size[0] * (size_t) size[1], sizeof (float), error);
  g_autofree double *profiles =
      frame ? conifer_allocate (n_views * (size_t) size[1], sizeof (double), error) : NULL;
  if (!profiles)
    return FALSE;
  g_autofree double *seen = g_new (double, n_views), *listed = g_new (double, n_views),
                    *angles_rad = g_new (double, n_views);
  for (int i = 0; i < size[2]; i++) {
    if (!conifer_preparation_read (preparation, CONIFER_STAGE_CORRECTED, (ConiferRange){ i, 1 },
                                   (ConiferRange){ 0, size[1] }, frame, cancellable, error))
      return FALSE;
    seen[i] = sum_rows (frame, size[0], size[1], profiles + (size_t) i * (size_t) size[1]);
    angles_rad[i] = angles_deg[views[i]] * G_PI / 180;
  }
  for (size_t axis = 0; axis < 2; axis++) {
    if (axis == 1)
      estimate_row_shifts (profiles, size[1], size[2], seen);
    for (size_t i = 0; i < n_views; i++)
      listed[i] = shifts[2 * (size_t) views[i] + axis];
    double correlation =
        size[2] < FEWEST_VIEWS ? 0 : correlate_unexplained (seen, listed, angles_rad, size[2]);
    signs[axis] = (correlation > CLEAR_CORRELATION) - (correlation < -CLEAR_CORRELATION);
  }
  return TRUE;
}
