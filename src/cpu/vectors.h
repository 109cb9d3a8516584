/* Eight floats at once, in GCC's and Clang's vector types. */
#pragma once

#include "base/portable.h"

#define LANES 8
typedef float Vector __attribute__ ((vector_size (LANES * sizeof (float))));
typedef float LooseVector __attribute__ ((vector_size (LANES * sizeof (float)), aligned (4), may_alias));

/* Each round interleaves the first half of the vectors with the second. */
CONIFER_PORTABLE void conifer_cpu_transpose (Vector square[LANES]) {
#pragma GCC unroll 3
  for (int round = 0; round < 3; round++) {
    Vector mixed[LANES];
#pragma GCC unroll 4
    for (int i = 0; i < LANES; i += 2) {
      Vector one = square[i / 2], other = square[(i + LANES) / 2];
      mixed[i] = __builtin_shufflevector (one, other, 0, 8, 1, 9, 2, 10, 3, 11);
      mixed[i + 1] = __builtin_shufflevector (one, other, 4, 12, 5, 13, 6, 14, 7, 15);
    }
#pragma GCC unroll 8
    for (int i = 0; i < LANES; i++)
      square[i] = mixed[i];
  }
}
