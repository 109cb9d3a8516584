/* Keeps a thread no more than two pieces of work ahead of its stream, so that a cancellation is answered
 * soon. */
#pragma once

#include <cuda_runtime_api.h>

/* Starts as zeros. */
typedef struct {
  cudaEvent_t marks[2];
  int oldest;
} ConiferCudaThrottle;

/* Marks the end of a piece, after sleeping until the piece before the last is done. */
cudaError_t conifer_cuda_throttle_step (ConiferCudaThrottle *self, cudaStream_t stream);
void conifer_cuda_throttle_clear (ConiferCudaThrottle *self);
