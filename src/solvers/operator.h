/* A linear map from one space to another, with its adjoint: one stage of a model's chain. An operator with
 * data of its own is the first member of a larger struct. Errors are left in the engine. */
#pragma once

#include "engine/array.h"
#include "solvers/options.h"
#include "solvers/stencils.h"
#include "solvers/work.h"

typedef struct {
  ConiferArray *output, *input; /* distinct; the output is overwritten and the input left alone */
  ConiferViews views;           /* the only ones to read or write */
  const ConiferSolverOptions *options;
  ConiferArray *const *own; /* the arrays that the operator declared */
} ConiferOperands;

struct ConiferOperator {
  ConiferSpace to; /* it starts in the space that the one before it ends in */
  void (*forward) (const ConiferOperator *self, const ConiferOperands *operands);
  void (*adjoint) (const ConiferOperator *self, const ConiferOperands *operands);

  /* The rest may be zero. */
  gboolean (*applies) (const ConiferSolverOptions *options); /* else it is in every chain */
  gboolean (*is_unmatched) (const ConiferPlan *plan);        /* its adjoint is not quite the transpose */
  double passes;                                             /* that either direction costs, over all views */
  /* Of a filter: its squared gains at the length / 2 + 1 frequencies along a row, to be freed. */
  double *(*row_spectrum_new) (const ConiferSolverOptions *options, int length);
  ConiferWorkArray arrays[2]; /* to work in */
};

/* The chain, from the image to the data: the NAME of each conifer_NAME_operator in operators/. */
#define CONIFER_OPERATORS(X) X (sharpening) X (projection) X (convolution) X (detector_blur)

#define CONIFER_DECLARE_OPERATOR(name) extern const ConiferOperator conifer_##name##_operator;
CONIFER_OPERATORS (CONIFER_DECLARE_OPERATOR)

/* The sharpening's amounts, for a method that fuses S into its own steps; and S by any amounts. */
ConiferSharpening conifer_sharpening_for (const ConiferPlan *plan);
void conifer_sharpen (ConiferArray *output, ConiferArray *input, ConiferSharpening amounts);
