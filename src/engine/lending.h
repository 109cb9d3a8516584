/* Letting code outside the engine work on an array's own memory. On the engine's thread. */
#pragma once

#include "engine/array.h"

/* Dense floats in one place. */
typedef struct {
  float *values;
  int card; /* as CUDA counts them; negative for the host */
} ConiferLoan;

/* Runs what is queued. There are no values where the array is split, streamed, in halves or OpenCL's. */
ConiferLoan conifer_array_lend (ConiferArray *self);

/* Its work is complete when it returns. */
typedef gboolean (*ConiferWholeFunc) (const float *x, float *y, const int size[3], int card, void *data,
                                      GError **error);

/* y = func (x), for two arrays of one space. They go by the host if that is asked for, or they cannot be
 * lent. An error is left in the engine. */
void conifer_array_map_whole (ConiferArray *y, ConiferArray *x, gboolean on_host, ConiferWholeFunc func,
                              void *data);
