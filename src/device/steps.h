/* Every element-wise step and stencil, and a call of one on blocks. Each back end expands the list into its
 * own loops; device/point.h says how to add to it. */
#pragma once

#include "device/basic-steps.h"
#include "device/block.h"
#include "device/solver-steps.h"

#define CONIFER_STEPS(X) CONIFER_BASIC_STEPS (X) CONIFER_PRIOR_STEPS (X) CONIFER_SOLVER_STEPS (X)

#define CONIFER_STEP_NAME(name, function, access, radius, sums) CONIFER_STEP_##name,
typedef enum { CONIFER_STEPS (CONIFER_STEP_NAME) CONIFER_N_STEPS } ConiferStepKind;

typedef struct {
  const char *access;
  int n_arrays, radius, n_sums;
} ConiferStepShape;

const ConiferStepShape *conifer_step_shape (ConiferStepKind kind);

CONIFER_PORTABLE int conifer_clamp_index (int index, int count) {
  return index < 0 ? 0 : index < count ? index : count - 1;
}

CONIFER_PORTABLE int conifer_access_reads (char letter) {
  return letter != 'w';
}

CONIFER_PORTABLE int conifer_access_writes (char letter) {
  return letter == 'w' || letter == 'u';
}

/* The blocks cover the same elements, and may differ in storage. */
typedef struct {
  ConiferStepKind kind;
  ConiferBlock blocks[CONIFER_STEP_ARRAYS]; /* units are those of what is read */
  float written_units[CONIFER_STEP_ARRAYS];
  /* The planes before and after the block, for each array marked n. Where they end, the last one repeats. */
  ConiferBlock before[CONIFER_STEP_HALO], after[CONIFER_STEP_HALO];
  float scalars[CONIFER_STEP_SCALARS];
  const float *table; /* on the host */
  size_t table_length;
  int rows, planes; /* of the whole array */
  int dry_run;      /* nothing is written */
} ConiferStepCall;

typedef struct {
  double sum[CONIFER_STEP_SUMS];
  float largest;
  float peak[CONIFER_STEP_ARRAYS]; /* of a dry run: the largest finite magnitude for each array */
} ConiferTotals;

/* The block that holds a plane of an array marked n. *plane counts from the call's first plane on entry, and
 * from the returned block's on return. */
CONIFER_PORTABLE const ConiferBlock *conifer_step_find_plane (const ConiferStepCall *call, int array,
                                                              int *plane) {
  const ConiferBlock *block = &call->blocks[array];
  if (*plane < 0 && call->before[array].planes > 0) {
    block = &call->before[array];
    *plane += block->planes;
  } else if (*plane >= block->planes && call->after[array].planes > 0) {
    *plane -= block->planes;
    block = &call->after[array];
  }
  *plane = conifer_clamp_index (*plane, block->planes);
  return block;
}

/* Adds a later part's totals. */
CONIFER_PORTABLE void conifer_totals_add (ConiferTotals *totals, const ConiferTotals *part) {
  for (int i = 0; i < CONIFER_STEP_SUMS; i++)
    totals->sum[i] += part->sum[i];
  totals->largest = fmaxf (totals->largest, part->largest);
  for (int i = 0; i < CONIFER_STEP_ARRAYS; i++)
    totals->peak[i] = fmaxf (totals->peak[i], part->peak[i]);
}
