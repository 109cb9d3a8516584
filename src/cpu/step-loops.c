#include "cpu/step-loops.h"

#include <string.h>

#ifdef __clang__
#define INDEPENDENT_ITERATIONS _Pragma ("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_ITERATIONS _Pragma ("GCC ivdep")
#endif

/* With constant arguments, the loops over arrays and sums unroll and the one over columns vectorises. */
CONIFER_PORTABLE void run_elements (ConiferStepRow *run, void (*function) (ConiferPoint *),
                                    const char *access, int n_arrays, int n_sums) {
  float scalars[CONIFER_STEP_SCALARS];
  const float *read[CONIFER_STEP_ARRAYS];
  float *written[CONIFER_STEP_ARRAYS];
  memcpy (scalars, run->first.scalar, sizeof scalars);
  memcpy ((void *) read, (const void *) run->read, sizeof read);
  memcpy ((void *) written, (const void *) run->written, sizeof written);
  const ConiferPoint first = run->first;
  const int count = run->count;

  INDEPENDENT_ITERATIONS
  for (int i = 0; i < count; i++) {
    ConiferPoint point;
    point.largest = 0;
    point.scalar = scalars;
    point.table = first.table;
    point.column = first.column + i;
    point.row = first.row;
    point.plane = first.plane;
    point.columns = first.columns;
    point.rows = first.rows;
    point.planes = first.planes;
    point.neighbourhood = first.neighbourhood + i;
    point.row_stride = CONIFER_NEAR_ROW;
    point.plane_stride = CONIFER_NEAR_PLANE;
    point.array_stride = CONIFER_NEAR_ARRAY;
#pragma GCC unroll 8
    for (int a = 0; a < n_arrays; a++)
      point.value[a] = conifer_access_reads (access[a]) ? read[a][i] : 0;
#pragma GCC unroll 4
    for (int s = 0; s < CONIFER_STEP_SUMS; s++)
      point.sum[s] = 0;
    function (&point);
#pragma GCC unroll 8
    for (int a = 0; a < n_arrays; a++)
      if (conifer_access_writes (access[a]))
        written[a][i] = point.value[a];
#pragma GCC unroll 4
    for (int s = 0; s < n_sums; s++)
      run->terms[s][i] = point.sum[s];
    run->largest[i] = point.largest;
  }
}

#define DEFINE_LOOP(name, function, access, radius, sums)                                                    \
  CONIFER_VECTORISED static void loop_##name (ConiferStepRow *run) {                                         \
    run_elements (run, function, access, sizeof (access) - 1, sums);                                         \
  }
CONIFER_STEPS (DEFINE_LOOP)

#define CALL_LOOP(name, function, access, radius, sums)                                                      \
  case CONIFER_STEP_##name:                                                                                  \
    loop_##name (run);                                                                                       \
    break;

void conifer_cpu_run_step (ConiferStepKind kind, ConiferStepRow *run) {
  switch (kind) {
    CONIFER_STEPS (CALL_LOOP)
  case CONIFER_N_STEPS:
    break;
  }
}
