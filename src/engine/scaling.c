#include "engine/scaling.h"

#include "base/error.h"
#include "engine/basic-steps.h"

#include <string.h>

/* Units stay where a float can hold their reciprocals and their products with any half. */
enum { STORED_EXPONENT = 15, LEAST_EXPONENT = -100, MOST_EXPONENT = 112 };

static gboolean is_half (const ConiferBlock *block) {
  return block->element == CONIFER_ELEMENT_HALF;
}

gboolean conifer_scaling_init (ConiferArray *array, GError **error) {
  if (!is_half (&array->parts[0].block))
    return TRUE;
  array->exponents = conifer_allocate ((size_t) array->size[1], (size_t) array->size[2], error);
  if (array->exponents != NULL)
    memset (array->exponents, LEAST_EXPONENT, (size_t) array->size[1] * (size_t) array->size[2]);
  return array->exponents != NULL;
}

float conifer_unit_for (double magnitude) {
  int exponent = magnitude > 0 ? ilogb (fmin (magnitude, 0x1p200)) + 1 - STORED_EXPONENT : LEAST_EXPONENT;
  return ldexpf (1, CLAMP (exponent, LEAST_EXPONENT, MOST_EXPONENT));
}

double conifer_block_bound (const ConiferBlock *block) {
  return ldexp (block->unit, STORED_EXPONENT);
}

gint8 *conifer_scaling_exponents (const ConiferArray *array, const ConiferBlock *shape, int plane) {
  return array->exponents
         + (size_t) (shape->first_plane + plane * shape->plane_step) * (size_t) array->size[1]
         + shape->first_row;
}

gboolean conifer_scaling_look_up (const ConiferArray *array, ConiferBlock *block) {
  if (array->exponents == NULL || conifer_block_is_empty (block))
    return TRUE;
  int least = MOST_EXPONENT, most = LEAST_EXPONENT;
  for (int plane = 0; plane < block->planes; plane++) {
    const gint8 *exponents = conifer_scaling_exponents (array, block, plane);
    int distinct = memcmp (exponents, exponents + 1, (size_t) block->rows - 1) == 0 ? 1 : block->rows;
    for (int row = 0; row < distinct; row++) {
      least = MIN (least, exponents[row]);
      most = MAX (most, exponents[row]);
    }
  }
  block->unit = ldexpf (1, most);
  return least == most;
}

void conifer_scaling_record (ConiferArray *array, const ConiferBlock *block) {
  for (int plane = 0; plane < block->planes && array->exponents != NULL; plane++)
    memset (conifer_scaling_exponents (array, block, plane), ilogbf (block->unit), (size_t) block->rows);
}

static void run (ConiferWorker *worker, const ConiferStepCall *call, ConiferTotals *totals) {
  if (worker->error == NULL)
    conifer_device_step (worker->device, call, totals, &worker->error);
}

void conifer_scaling_unify (ConiferWorker *worker, const ConiferArray *array, ConiferBlock *block) {
  if (conifer_scaling_look_up (array, block) || worker->error != NULL)
    return;
  size_t n_lines = (size_t) block->rows * (size_t) block->planes;
  g_autofree float *factors = conifer_allocate (n_lines, sizeof *factors, &worker->error);
  float ratios[MOST_EXPONENT - LEAST_EXPONENT + 1];
  for (int exponent = LEAST_EXPONENT; exponent <= MOST_EXPONENT; exponent++)
    ratios[exponent - LEAST_EXPONENT] = (float) (ldexp (1, exponent) / block->unit);
  for (int plane = 0; plane < block->planes && factors != NULL; plane++) {
    const gint8 *exponents = conifer_scaling_exponents (array, block, plane);
    for (int row = 0; row < block->rows; row++)
      factors[(size_t) plane * (size_t) block->rows + (size_t) row] = ratios[exponents[row] - LEAST_EXPONENT];
  }
  ConiferStepCall call = {
    .kind = &conifer_step_scale_rows,
    .blocks = { *block },
    .written_units = { 1 },
    .broadcasts = { [1] = { .row_stride = 1, .plane_stride = block->rows } },
    .table = factors,
    .table_length = n_lines,
    .rows = block->rows,
  };
  call.blocks[0].first_row = call.blocks[0].first_plane = 0;
  call.blocks[0].plane_step = 1;
  call.blocks[0].unit = 1;
  run (worker, &call, NULL);
}

void conifer_scaling_choose_units (ConiferWorker *worker, ConiferStepCall *call,
                                   ConiferBlock *const *blocks) {
  const ConiferStepKind *kind = call->kind;
  call->dry_run = FALSE;
  for (int a = 0; a < kind->n_arrays; a++) {
    call->blocks[a] = *blocks[a];
    call->dry_run |= is_half (blocks[a]) && conifer_access_writes (kind->access[a]);
  }
  ConiferTotals measured = { 0 };
  if (call->dry_run)
    run (worker, call, &measured);
  for (int a = 0; a < kind->n_arrays; a++) {
    float peak = 0; /* over every place where this block is given */
    for (int other = 0; other < kind->n_arrays; other++)
      peak = blocks[other] == blocks[a] ? fmaxf (peak, measured.peak[other]) : peak;
    call->written_units[a] = is_half (blocks[a]) ? conifer_unit_for (peak) : 1;
  }
  call->dry_run = FALSE;
}

void conifer_scaling_take_units (ConiferWorker *worker, const ConiferStepCall *call,
                                 ConiferBlock *const *blocks) {
  for (int a = 0; a < call->kind->n_arrays && worker->error == NULL; a++)
    if (conifer_access_writes (call->kind->access[a]))
      blocks[a]->unit = call->written_units[a];
}

void conifer_worker_step (ConiferWorker *worker, ConiferStepCall *call, ConiferBlock *const *blocks,
                          ConiferTotals *totals) {
  conifer_scaling_choose_units (worker, call, blocks);
  run (worker, call, totals);
  conifer_scaling_take_units (worker, call, blocks);
}

static void combine (ConiferWorker *worker, const ConiferStepKind *kind, ConiferBlock to, ConiferBlock from,
                     float factor) {
  run (worker,
       &(ConiferStepCall){ kind, { to, from }, .written_units = { to.unit }, .arguments = { factor } }, NULL);
}

void conifer_worker_clear (ConiferWorker *worker, ConiferBlock to) {
  combine (worker, &conifer_step_fill, to, to, 0);
}

void conifer_worker_convert (ConiferWorker *worker, ConiferBlock to, ConiferBlock from) {
  combine (worker, &conifer_step_copy, to, from, 1);
}

void conifer_worker_add (ConiferWorker *worker, ConiferBlock to, ConiferBlock from) {
  combine (worker, &conifer_step_add, to, from, 1);
}

double conifer_worker_measure (ConiferWorker *worker, ConiferBlock block) {
  ConiferTotals totals = { 0 };
  run (worker, &(ConiferStepCall){ &conifer_step_scale, { block }, .arguments = { 1 }, .dry_run = TRUE },
       &totals);
  return totals.peak[0];
}

static void rescale (ConiferWorker *worker, ConiferBlock *block, float factor, float unit) {
  ConiferBlock rescaled = *block;
  rescaled.unit = unit;
  combine (worker, &conifer_step_copy, rescaled, *block, factor);
  if (worker->error == NULL)
    *block = rescaled;
}

void conifer_worker_widen (ConiferWorker *worker, ConiferBlock *block, double magnitude) {
  if (is_half (block) && conifer_unit_for (magnitude) > block->unit)
    rescale (worker, block, 1, conifer_unit_for (magnitude));
}

ConiferSum conifer_sum_begin (ConiferWorker *worker, ConiferBlock *block, float keep) {
  return (ConiferSum){ worker, block, keep, fabsf (keep) * conifer_block_bound (block) };
}

void conifer_sum_expect (ConiferSum *sum, double magnitude) {
  sum->bound += magnitude;
  if (!is_half (sum->block) || sum->worker->error != NULL)
    return;
  if (sum->keep == 1) {
    conifer_worker_widen (sum->worker, sum->block, sum->bound);
    return;
  }
  /* Old halves mean nothing in a new unit, and an interrupted operator would leave some of them. */
  if (sum->keep == 0) {
    conifer_worker_clear (sum->worker, *sum->block);
    sum->block->unit = conifer_unit_for (sum->bound);
  } else {
    rescale (sum->worker, sum->block, sum->keep, conifer_unit_for (sum->bound));
    sum->keep = 1;
  }
}

float conifer_sum_take_keep (ConiferSum *sum) {
  float keep = sum->keep;
  sum->keep = 1;
  return keep;
}

void conifer_sum_settle (ConiferSum *sum) {
  conifer_sum_expect (sum, 0);
  float keep = conifer_sum_take_keep (sum);
  if (keep == 0)
    conifer_worker_clear (sum->worker, *sum->block);
  else if (keep != 1)
    rescale (sum->worker, sum->block, keep, 1);
}

void conifer_sum_end (ConiferSum *sum) {
  if (sum->keep != 1)
    conifer_sum_settle (sum);
  if (is_half (sum->block))
    conifer_worker_step (sum->worker, &(ConiferStepCall){ &conifer_step_scale, .arguments = { 1 } },
                         &sum->block, NULL);
}
