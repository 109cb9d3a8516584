/* A step's small arrays beside its projections: the letters b and s of device/point.h. The values to be
 * broadcast travel in the call's table. The terms to be summed are written to a stage and folded on the
 * device, and the hosts add up what is left. */
#pragma once

#include "engine/array-private.h"

/* A stage holds at least this many views. */
enum { CONIFER_MOST_SUMMED = 1 + CONIFER_MOST_WIDENING };

typedef struct {
  ConiferArray *array;
  double **by_share; /* for an array marked s: each share's sums, over its own rows or views */
} ConiferSmallOperand;

/* Errors are kept in the engine. Ending adds the sums to the array, in the order of the shares. */
void conifer_small_sums_begin (ConiferSmallOperand *self);
void conifer_small_sums_end (ConiferSmallOperand *self);

/* As conifer_worker_step (). The operands are numbered as the step's arrays, and the small ones' blocks are
 * empty. */
void conifer_worker_step_with_small (ConiferWorker *worker, ConiferStepCall *call,
                                     ConiferBlock *const *blocks, const ConiferSmallOperand *operands,
                                     ConiferTotals *totals);
