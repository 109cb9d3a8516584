/* Convolving an array with a kernel of any size. Uses the engine's thread, and leaves errors in it. */
#pragma once

#include "engine/array.h"

/* Freed with g_free (). Its middle tap is its origin. */
typedef struct ConiferKernel {
  int size[3];  /* columns, rows and planes; all odd */
  float taps[]; /* by plane, then row, then column */
} ConiferKernel;

/* Of zeros. */
ConiferKernel *conifer_kernel_new (const int size[3]);

static inline size_t conifer_kernel_count (const ConiferKernel *kernel) {
  return (size_t) kernel->size[0] * (size_t) kernel->size[1] * (size_t) kernel->size[2];
}

/* output (p) = the sum over t of kernel (t) input (p - t), with zeros beyond the input; the transpose has
 * p + t. The arrays are distinct. They may be of different spaces, and their sizes may differ by even
 * numbers: their middles then coincide. Only two sets of projections and a kernel of one plane can take some
 * views. The kernel is copied. */
void conifer_convolve (ConiferArray *output, ConiferArray *input, const ConiferKernel *kernel,
                       ConiferViews views);
void conifer_convolve_transposed (ConiferArray *output, ConiferArray *input, const ConiferKernel *kernel,
                                  ConiferViews views);
