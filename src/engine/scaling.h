/* Keeps halves within their range. Everything here is a plain step, or nothing, for floats.
 *
 * An array records a power of two, its unit, for each row of each plane, so that any subset of views or band
 * of rows can be written alone. A block has one unit, the largest of its rows'. No stored magnitude exceeds
 * 2^15, so a unit is also a bound on the values. A step finds its unit exactly, by a dry run. An operator
 * starts from a bound, and its result is tightened afterwards. */
#pragma once

#include "engine/array-private.h"

gboolean conifer_scaling_init (ConiferArray *array, GError **error);

/* The unit for values of up to this magnitude, and the magnitude that a block's values cannot exceed. */
float conifer_unit_for (double magnitude);
double conifer_block_bound (const ConiferBlock *block);

/* The records of one plane of a shape. */
gint8 *conifer_scaling_exponents (const ConiferArray *array, const ConiferBlock *shape, int plane);

/* Sets the block's unit to the largest of its rows', and returns whether they all have it. */
gboolean conifer_scaling_look_up (const ConiferArray *array, ConiferBlock *block);
/* Also brings the rows to that unit, on the device. */
void conifer_scaling_unify (ConiferWorker *worker, const ConiferArray *array, ConiferBlock *block);
void conifer_scaling_record (ConiferArray *array, const ConiferBlock *block);

/* Runs the call on these blocks, and gives those that it writes their new units. Totals may be NULL. A caller
 * that runs it in pieces does the first and last parts alone. */
void conifer_scaling_choose_units (ConiferWorker *worker, ConiferStepCall *call, ConiferBlock *const *blocks);
void conifer_scaling_take_units (ConiferWorker *worker, const ConiferStepCall *call,
                                 ConiferBlock *const *blocks);
void conifer_worker_step (ConiferWorker *worker, ConiferStepCall *call, ConiferBlock *const *blocks,
                          ConiferTotals *totals);

/* These keep to the unit that `to` has, whose range must suffice. */
void conifer_worker_clear (ConiferWorker *worker, ConiferBlock to);
void conifer_worker_convert (ConiferWorker *worker, ConiferBlock to, ConiferBlock from);
void conifer_worker_add (ConiferWorker *worker, ConiferBlock to, ConiferBlock from);

/* The largest finite magnitude. Waits for the device. */
double conifer_worker_measure (ConiferWorker *worker, ConiferBlock block);
/* Gives a block of halves a unit with room for this magnitude, if it lacks one. */
void conifer_worker_widen (ConiferWorker *worker, ConiferBlock *block, double magnitude);

/* A block that becomes keep x itself plus several contributions. */
typedef struct {
  ConiferWorker *worker;
  ConiferBlock *block;
  float keep;   /* 1 once it has been applied */
  double bound; /* on the sum so far */
} ConiferSum;

ConiferSum conifer_sum_begin (ConiferWorker *worker, ConiferBlock *block, float keep);
/* Makes room for contributions of up to this magnitude in all. */
void conifer_sum_expect (ConiferSum *sum, double magnitude);
/* For an operator that covers the whole block: the factor that it is to apply. */
float conifer_sum_take_keep (ConiferSum *sum);
/* For contributions that cover parts: applies the factor now. */
void conifer_sum_settle (ConiferSum *sum);
void conifer_sum_end (ConiferSum *sum);
