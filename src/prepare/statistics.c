#include "prepare/statistics.h"

#include "base/portable.h"

#include <glib.h>
#include <math.h>
#include <string.h>

float conifer_quantile_of_copy (const float *values, size_t count, double share) {
  g_autofree float *copy = g_memdup2 (values, count * sizeof (float));
  return conifer_quantile (copy, count, share);
}

float conifer_median (float *values, size_t count) {
  return conifer_quantile (values, count, 0.5);
}

float conifer_trimmed_mean (float *values, size_t count) {
  float spread = conifer_quantile (values, count, 0.75) - conifer_quantile (values, count, 0.25);
  float median = conifer_median (values, count);
  double sum = 0, kept = 0;
  for (size_t i = 0; i < count; i++)
    if (fabsf (values[i] - median) <= 3 * spread) {
      sum += values[i];
      kept++;
    }
  return kept > 0 ? (float) (sum / kept) : 0;
}

static int reach_of (double sigma) {
  return (int) ceil (3 * sigma);
}

static float *weights_new (double sigma) {
  int reach = reach_of (sigma);
  float *weights = g_new0 (float, 2 * reach + 1), total = 0;
  for (int tap = 0; tap <= 2 * reach; tap++) {
    float distance = (float) ((tap - reach) / sigma);
    total += weights[tap] = expf (-0.5f * distance * distance);
  }
  for (int tap = 0; tap <= 2 * reach; tap++)
    weights[tap] /= total;
  return weights;
}

/* Static, as GCC exports a function that has clones whatever its visibility. */
CONIFER_VECTORISED static void add_scaled (float *restrict to, const float *restrict from, float share,
                                           size_t count) {
  for (size_t i = 0; i < count; i++)
    to[i] += share * from[i];
}

void conifer_add_scaled (float *restrict to, const float *restrict from, float share, size_t count) {
  add_scaled (to, from, share, count);
}

/* Of the products, or of the squared differences. In several sums, which need not wait for each other. */
CONIFER_VECTORISED static double add_up (const float *a, const float *b, size_t count, gboolean subtracts) {
  enum { LANES = 16 };
  double sums[LANES] = { 0 }, sum = 0;
  size_t whole = count / LANES * LANES;
  for (size_t i = 0; i < whole; i += LANES)
    for (size_t lane = 0; lane < LANES; lane++) {
      float gap = a[i + lane] - b[i + lane];
      sums[lane] += subtracts ? gap * gap : a[i + lane] * b[i + lane];
    }
  for (size_t i = whole; i < count; i++)
    sum += subtracts ? (a[i] - b[i]) * (a[i] - b[i]) : a[i] * b[i];
  for (size_t lane = 0; lane < LANES; lane++)
    sum += sums[lane];
  return sum;
}

double conifer_dot (const float *a, const float *b, size_t count) {
  return add_up (a, b, count, FALSE);
}

double conifer_squared_distance (const float *a, const float *b, size_t count) {
  return add_up (a, b, count, TRUE);
}

/* `padded` has room for the reach on either side. */
static void smooth_line (const float *from, int count, size_t stride, const float *weights, int reach,
                         float *padded, float *zeros) {
  for (int i = 0; i < reach; i++) {
    padded[i] = from[0];
    padded[reach + count + i] = from[(count - 1) * stride];
  }
  if (stride == 1)
    memcpy (padded + reach, from, count * sizeof (float));
  for (int i = 0; stride > 1 && i < count; i++)
    padded[reach + i] = from[i * stride];
  for (int tap = 0; tap <= 2 * reach; tap++)
    add_scaled (zeros, padded + tap, weights[tap], (size_t) count);
}

void conifer_smooth (float *values, int count, size_t stride, double sigma) {
  int reach = reach_of (sigma);
  g_autofree float *weights = weights_new (sigma), *smoothed = g_new0 (float, 2 * (size_t) (count + reach));
  if (count > 0)
    smooth_line (values, count, stride, weights, reach, smoothed + count, smoothed);
  for (int i = 0; i < count; i++)
    values[i * stride] = smoothed[i];
}

void conifer_smooth_picture (float *values, int columns, int rows, double sigma_along, double sigma_down) {
  size_t width = (size_t) columns, cells = width * rows;
  int reach = reach_of (sigma_along);
  g_autofree float *along = weights_new (sigma_along), *down = weights_new (sigma_down),
                   *smoothed = g_new0 (float, cells + width + 2 * (size_t) reach);
  for (int y = 0; y < rows; y++)
    smooth_line (values + y * width, columns, 1, along, reach, smoothed + cells, smoothed + y * width);
  memset (values, 0, cells * sizeof (float));
  reach = reach_of (sigma_down);
  for (int y = 0; y < rows; y++)
    for (int tap = 0; tap <= 2 * reach; tap++)
      add_scaled (values + y * width, smoothed + CLAMP (y + tap - reach, 0, rows - 1) * width, down[tap],
                  width);
}

float *conifer_mean_picture_new (const float *pictures, int n_pictures, size_t cells) {
  float *mean = g_new0 (float, cells);
  for (int i = 0; i < n_pictures; i++)
    conifer_add_scaled (mean, pictures + i * cells, 1 / (float) n_pictures, cells);
  return mean;
}

float *conifer_take_off_mean_picture (float *pictures, int n_pictures, size_t cells) {
  float *mean = conifer_mean_picture_new (pictures, n_pictures, cells);
  for (int i = 0; i < n_pictures; i++)
    conifer_add_scaled (pictures + i * cells, mean, -1, cells);
  return mean;
}

void conifer_remove_parts (float *values, const float *basis, int n_parts, size_t count) {
  for (const float *part = basis; part < basis + n_parts * count; part += count)
    conifer_add_scaled (values, part, (float) -conifer_dot (values, part, count), count);
}

void conifer_orthonormalise (float *basis, int n_parts, size_t count) {
  for (int i = 0; i < n_parts; i++) {
    float *part = basis + i * count;
    conifer_remove_parts (part, basis, i, count);
    double length = sqrt (conifer_dot (part, part, count));
    for (size_t k = 0; k < count; k++)
      part[k] = length > 1e-4 ? (float) (part[k] / length) : 0;
  }
}
