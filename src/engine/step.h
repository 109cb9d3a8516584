/* Defining steps (device/point.h) and running them, with every array and argument given by name:
 *
 *   CONIFER_APPLY (axpby, .y = residual, .x = data, .a = 1, .b = -1, .views = subset);
 *
 * The arrays are of one space, but for those marked b or s. An array may be given twice unless it is written
 * and also marked n. What is left out is zero, which for `views` means all.
 *
 * A file that defines steps is listed in `step_sources`, and keeps all else under
 * `#ifndef CONIFER_STEPS_ONLY`, since the modules compile it too. */
#pragma once

#include "device/point.h"

#ifndef CONIFER_STEPS_ONLY
#include "cpu/step-loop.h"
#include "engine/array.h"

typedef ConiferArray *ConiferStepArray;

/* For a header, where other files run a step too. */
#define CONIFER_DECLARE_STEP(name, arrays, ...)                                                              \
  extern const ConiferStepKind conifer_step_##name;                                                          \
  typedef struct {                                                                                           \
    const ConiferStepKind *kind;                                                                             \
    ConiferViews views;                                                                                      \
    ConiferStepArray CONIFER_UNWRAP arrays;                                                                  \
    __VA_ARGS__;                                                                                             \
    int terminator;                                                                                          \
  } name##_call

#define CONIFER_NO_CELLS NULL
#define CONIFER_CELL_KERNEL CONIFER_CPU_CELL_LOOP
#define CONIFER_STEP_KERNEL(name, radius, cells, arrays, access, sums, ...)                                  \
  CONIFER_DECLARE_STEP (name, arrays, __VA_ARGS__);                                                          \
  _Static_assert(sizeof (name##_values) == (sizeof (access) - 1) * sizeof (float),                           \
                 "a letter for each array");                                                                 \
  _Static_assert(sizeof (access) - 1 <= CONIFER_STEP_ARRAYS && (radius) <= CONIFER_STEP_RADIUS               \
                     && (sums) <= CONIFER_STEP_SUMS                                                          \
                     && offsetof (name##_arguments, terminator) <= CONIFER_STEP_ARGUMENTS * sizeof (float),  \
                 "the limits of device/point.h");                                                            \
  CONIFER_CPU_STEP_LOOP (name, access, sums)                                                                 \
  const ConiferStepKind conifer_step_##name = { #name,      access, sizeof (access) - 1,                     \
                                                radius,     sums,   sizeof (name##_arguments),               \
                                                name##_row, cells };

/* A ConiferStep that lasts to the end of the enclosing block. */
#define CONIFER_BIND(name, ...)                                                                              \
  ((const ConiferStep *) &(name##_call){ .kind = &conifer_step_##name, __VA_ARGS__ })

#define CONIFER_APPLY(...) conifer_array_step (CONIFER_BIND (__VA_ARGS__))
#define CONIFER_REDUCE(...) conifer_array_reduce (CONIFER_BIND (__VA_ARGS__))
#define CONIFER_SUM(...) (CONIFER_REDUCE (__VA_ARGS__).sum[0])
#endif
