/* A call of an element-wise step or a stencil (device/point.h) on blocks. */
#pragma once

#include "device/block.h"
#include "device/point.h"

CONIFER_PORTABLE int conifer_clamp_index (int index, int count) {
  return index < 0 ? 0 : index < count ? index : count - 1;
}

CONIFER_PORTABLE int conifer_access_reads (char letter) {
  return letter != 'w' && letter != 's';
}

CONIFER_PORTABLE int conifer_access_writes (char letter) {
  return letter == 'w' || letter == 'u' || letter == 's';
}

/* Where an array marked b has its value for a point, in the call's table. */
typedef struct {
  int offset, column_stride, row_stride, plane_stride;
} ConiferBroadcast;

CONIFER_PORTABLE int conifer_broadcast_index (const ConiferBroadcast *broadcast, const ConiferPoint *p) {
  return broadcast->offset + p->column * broadcast->column_stride + p->row * broadcast->row_stride
         + p->plane * broadcast->plane_stride;
}

#ifndef __OPENCL_VERSION__ /* which has no pointers to functions, and takes a shorter call */
typedef struct ConiferStepRow ConiferStepRow;
typedef struct ConiferCellRow ConiferCellRow;

/* What CONIFER_STEP makes on the host. A module finds its own kernel by the name. */
typedef struct {
  const char *name, *access;
  int n_arrays, radius, n_sums;
  size_t argument_bytes;
  void (*run_row) (ConiferStepRow *row);                                /* the CPU's loop */
  void (*run_cells) (const ConiferStepRow *row, ConiferCellRow *cells); /* likewise; NULL without cells */
} ConiferStepKind;

/* The blocks cover the same elements, and may differ in storage. An array marked b has no block, and for one
 * marked s the block receives the terms. */
typedef struct {
  const ConiferStepKind *kind;
  ConiferBlock blocks[CONIFER_STEP_ARRAYS]; /* units are those of what is read */
  float written_units[CONIFER_STEP_ARRAYS];
  /* The planes before and after the block, for each array marked n. Where they end, the last one repeats. */
  ConiferBlock before[CONIFER_STEP_HALO], after[CONIFER_STEP_HALO];
  float arguments[CONIFER_STEP_ARGUMENTS + 1]; /* the bytes of the step's struct, with its terminator */
  ConiferBroadcast broadcasts[CONIFER_STEP_ARRAYS];
  const float *table; /* on the host */
  size_t table_length;
  int rows, planes; /* of the whole array */
  int dry_run;      /* nothing is written */
} ConiferStepCall;

typedef struct {
  double sum[CONIFER_STEP_SUMS];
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
  for (int i = 0; i < CONIFER_STEP_ARRAYS; i++)
    totals->peak[i] = fmaxf (totals->peak[i], part->peak[i]);
}
#endif
