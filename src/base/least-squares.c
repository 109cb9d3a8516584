#include "base/least-squares.h"

#include <math.h>

/* Of a term's square, the share that must be its own. */
static const double INDEPENDENT = 1e-10;

/* By Cholesky's factor, in which a term that is left out has a column of zeros. */
double conifer_least_squares_solve (const ConiferLeastSquares *self, double *unknowns) {
  double factor[CONIFER_MOST_TERMS][CONIFER_MOST_TERMS] = { 0 }, inverse[CONIFER_MOST_TERMS] = { 0 };
  double left = self->squares;
  for (int i = 0; i < self->n_terms; i++) {
    double pivot = self->products[i][i];
    unknowns[i] = self->right[i];
    for (int j = 0; j < i; j++) {
      double sum = self->products[i][j];
      for (int k = 0; k < j; k++)
        sum -= factor[i][k] * factor[j][k];
      factor[i][j] = sum * inverse[j];
      pivot -= factor[i][j] * factor[i][j];
      unknowns[i] -= factor[i][j] * unknowns[j];
    }
    inverse[i] = pivot > INDEPENDENT * self->products[i][i] ? 1 / sqrt (pivot) : 0;
    unknowns[i] *= inverse[i];
    left -= unknowns[i] * unknowns[i];
  }
  for (int i = self->n_terms - 1; i >= 0; i--) {
    for (int j = i + 1; j < self->n_terms; j++)
      unknowns[i] -= factor[j][i] * unknowns[j];
    unknowns[i] *= inverse[i];
  }
  return fmax (left, 0);
}
