/* Estimates that outliers do not move. The values must be finite. */
#pragma once

#include "base/quantile.h"

#include <math.h>

float conifer_quantile_of_copy (const float *values, size_t count, double share);
/* These reorder the values, and give 0 for none. */
float conifer_median (float *values, size_t count);
/* The mean of the values near the median, which is as precise as a mean. */
float conifer_trimmed_mean (float *values, size_t count);

/* to += share x from; they must not overlap. */
void conifer_add_scaled (float *restrict to, const float *restrict from, float share, size_t count);

double conifer_dot (const float *a, const float *b, size_t count);
double conifer_squared_distance (const float *a, const float *b, size_t count);

/* Pictures of so many cells lie one after another. Both return their mean, for g_free (). */
float *conifer_mean_picture_new (const float *pictures, int n_pictures, size_t cells);
float *conifer_take_off_mean_picture (float *pictures, int n_pictures, size_t cells);

/* A basis has its parts one after another. One that adds nothing to those before it becomes 0. */
void conifer_orthonormalise (float *basis, int n_parts, size_t count);
/* Leaves what an orthonormal basis does not span. */
void conifer_remove_parts (float *values, const float *basis, int n_parts, size_t count);

/* Smooths `count` values `stride` apart with a Gaussian, in place. Edge values repeat beyond the ends. */
void conifer_smooth (float *values, int count, size_t stride, double sigma);
/* The same along a picture's rows, and then down its columns. */
void conifer_smooth_picture (float *values, int columns, int rows, double sigma_along, double sigma_down);

/* Where the parabola through three equally spaced values turns, in steps from the middle one. */
static inline double conifer_parabola_vertex (double before, double middle, double after) {
  double curvature = before - 2 * middle + after;
  return curvature != 0 ? 0.5 * (before - after) / curvature : 0;
}

/* Catmull and Rom's weights of the four values around a place. */
static inline void conifer_cubic_weights (double place, float weights[4]) {
  float t = (float) (place - floor (place));
  weights[0] = ((-0.5f * t + 1) * t - 0.5f) * t;
  weights[1] = (1.5f * t - 2.5f) * t * t + 1;
  weights[2] = ((-1.5f * t + 2) * t + 0.5f) * t;
  weights[3] = (0.5f * t - 0.5f) * t * t;
}
