/* Linear least squares in a few unknowns, by the normal equations. Any thread. */
#pragma once

enum { CONIFER_MOST_TERMS = 6 };

/* Starts as `{ n_terms }`. */
typedef struct {
  int n_terms;
  double products[CONIFER_MOST_TERMS][CONIFER_MOST_TERMS]; /* the lower triangle */
  double right[CONIFER_MOST_TERMS];
  double squares; /* of the targets */
} ConiferLeastSquares;

/* One equation: the terms times the unknowns should give the target. */
static inline void conifer_least_squares_add (ConiferLeastSquares *self, const double *terms, double target,
                                              double weight) {
  for (int i = 0; i < self->n_terms; i++) {
    for (int j = 0; j <= i; j++)
      self->products[i][j] += weight * terms[i] * terms[j];
    self->right[i] += weight * terms[i] * target;
  }
  self->squares += weight * target * target;
}

/* Returns the sum of squares that is left. An unknown whose term adds nothing to those before it is 0. */
double conifer_least_squares_solve (const ConiferLeastSquares *self, double *unknowns);
