#include "solvers/scanner/evenness.h"

#include "base/quantile.h"

#include <math.h>

enum { ROUNDS = 8 };

/* In typical distances: a voxel this far from the level counts half. */
static const double HALF_WEIGHT = 2;
static const double TYPICAL = 0.7; /* the quantile */

/* Fills each voxel's distance from the level, and returns the typical one. */
static double measure (const ConiferEvening *job, const double *amounts, float *distances, float *scratch) {
  for (size_t i = 0; i < job->count; i++) {
    double value = job->image[i];
    for (int k = 0; k < job->n_patterns; k++)
      value += amounts[k] * job->patterns[k][i];
    distances[i] = scratch[i] = (float) value;
  }
  float level = MAX (conifer_quantile (scratch, job->count, 0.5), G_MINFLOAT);
  for (size_t i = 0; i < job->count; i++)
    distances[i] = scratch[i] = fabsf (distances[i] / level - 1);
  return conifer_quantile (scratch, job->count, TYPICAL);
}

/* The best combination of the image and the patterns that gives 1. Its scale is free, so nothing is gained by
 * making the image fainter. */
double conifer_make_even (const ConiferEvening *job, double *amounts) {
  g_autofree float *distances = g_new (float, job->count), *scratch = g_new (float, job->count);
  for (int k = 0; k < job->n_patterns; k++)
    amounts[k] = 0;
  double typical = measure (job, amounts, distances, scratch);
  for (int round = 0; round < ROUNDS && job->n_patterns > 0 && typical > 0; round++) {
    ConiferLeastSquares fit = { job->n_patterns + 1 };
    double terms[CONIFER_MOST_TERMS];
    for (size_t i = 0; i < job->count; i++) {
      double far = distances[i] / (HALF_WEIGHT * typical);
      terms[0] = job->image[i];
      for (int k = 0; k < job->n_patterns; k++)
        terms[k + 1] = job->patterns[k][i];
      conifer_least_squares_add (&fit, terms, 1, 1 / (1 + far * far * far * far));
    }
    conifer_least_squares_solve (&fit, terms);
    if (!(terms[0] > 0))
      break;
    for (int k = 0; k < job->n_patterns; k++)
      amounts[k] = terms[k + 1] / terms[0];
    typical = measure (job, amounts, distances, scratch);
  }
  return typical;
}
