/* A step as a loop over part of a row of floats. */
#pragma once

#include "device/steps.h"

/* Work goes by tiles, whose surroundings are copied out so that a stencil has no edge cases. */
enum {
  CONIFER_TILE_COLUMNS = 256,
  CONIFER_TILE_ROWS = 8,
  CONIFER_TILE_PLANES = 8,
  CONIFER_NEAR_ROW = CONIFER_TILE_COLUMNS + 2 * CONIFER_STEP_RADIUS,
  CONIFER_NEAR_PLANE = CONIFER_NEAR_ROW * (CONIFER_TILE_ROWS + 2 * CONIFER_STEP_RADIUS),
  CONIFER_NEAR_ARRAY = CONIFER_NEAR_PLANE * (CONIFER_TILE_PLANES + 2 * CONIFER_STEP_RADIUS),
};

typedef struct {
  ConiferPoint first; /* its position and neighbourhood */
  int count;
  float arguments[CONIFER_STEP_ARGUMENTS + 1];
  const float *read[CONIFER_STEP_ARRAYS];
  float *written[CONIFER_STEP_ARRAYS];
  const float *own_shares, *common_shares;
} ConiferRowPlace;

struct ConiferStepRow {
  ConiferRowPlace place;
  float terms[CONIFER_STEP_SUMS][CONIFER_TILE_COLUMNS];
};

/* A row has a cell more than it has elements. */
struct ConiferCellRow {
  float own[2][2][2][CONIFER_TILE_COLUMNS + 1], common[CONIFER_TILE_COLUMNS + 1];
};

#ifdef __clang__
#define CONIFER_INDEPENDENT_ITERATIONS _Pragma ("clang loop vectorize(assume_safety)")
#else
#define CONIFER_INDEPENDENT_ITERATIONS _Pragma ("GCC ivdep")
#endif

/* With constant letters and counts, the loops over arrays and sums unroll and the one over columns
 * vectorises. */
CONIFER_PORTABLE void conifer_cpu_load_point (ConiferPoint *point, const ConiferPoint *first,
                                              const float *const *read, int i, const char *access,
                                              int n_arrays) {
  point->column = first->column + i;
  point->row = first->row;
  point->plane = first->plane;
  point->columns = first->columns;
  point->rows = first->rows;
  point->planes = first->planes;
  point->neighbourhood = first->neighbourhood + i;
  point->row_stride = CONIFER_NEAR_ROW;
  point->plane_stride = CONIFER_NEAR_PLANE;
  point->array_stride = CONIFER_NEAR_ARRAY;
#pragma GCC unroll 8
  for (int a = 0; a < n_arrays; a++)
    point->value[a] = conifer_access_reads (access[a]) ? read[a][i] : 0;
#pragma GCC unroll 4
  for (int s = 0; s < CONIFER_STEP_SUMS; s++)
    point->sum[s] = 0;
}

CONIFER_PORTABLE void conifer_cpu_store_point (const ConiferPoint *point, ConiferStepRow *row,
                                               float *const *written, int i, const char *access, int n_arrays,
                                               int n_sums) {
#pragma GCC unroll 8
  for (int a = 0; a < CONIFER_STEP_ARRAYS; a++) /* GCC would leave a loop of one round, and not vectorise */
    if (a < n_arrays && conifer_access_writes (access[a]))
      written[a][i] = point->value[a];
#pragma GCC unroll 4
  for (int s = 0; s < n_sums; s++)
    row->terms[s][i] = point->sum[s];
}

CONIFER_PORTABLE void conifer_cpu_store_cell (ConiferCellShares shares, ConiferCellRow *cells, int i) {
#pragma GCC unroll 8
  for (int k = 0; k < 8; k++)
    cells->own[k / 4][k / 2 % 2][k % 2][i] = shares.own[k / 4][k / 2 % 2][k % 2];
  cells->common[i] = shares.common;
}

/* Defines NAME_row (). The copy of what stays the same tells the compiler that no store changes it. */
#define CONIFER_CPU_STEP_LOOP(name, access, sums)                                                            \
  CONIFER_VECTORISED static void name##_row (ConiferStepRow *row) {                                          \
    const ConiferRowPlace place = row->place;                                                                \
    CONIFER_INDEPENDENT_ITERATIONS                                                                           \
    for (int i = 0; i < place.count; i++) {                                                                  \
      ConiferPoint point;                                                                                    \
      conifer_cpu_load_point (&point, &place.first, place.read, i, access, sizeof (access) - 1);             \
      point.own_shares = place.own_shares[i];                                                                \
      point.common_shares = place.common_shares[i];                                                          \
      CONIFER_STEP_AT (name, &point, place.arguments);                                                       \
      conifer_cpu_store_point (&point, row, place.written, i, access, sizeof (access) - 1, sums);            \
    }                                                                                                        \
  }

/* Defines NAME_cells (), for a row whose place is that of its first cell. */
#define CONIFER_CPU_CELL_LOOP(name)                                                                          \
  CONIFER_VECTORISED static void name##_cells (const ConiferStepRow *row, ConiferCellRow *cells) {           \
    const ConiferRowPlace place = row->place;                                                                \
    CONIFER_INDEPENDENT_ITERATIONS                                                                           \
    for (int i = 0; i < place.count; i++) {                                                                  \
      ConiferPoint point;                                                                                    \
      conifer_cpu_load_point (&point, &place.first, NULL, i, "", 0);                                         \
      conifer_cpu_store_cell (CONIFER_CELL_AT (name, &point, place.arguments), cells, i);                    \
    }                                                                                                        \
  }
