#include "throttle.h"

#include "wait.h"

#include <stddef.h>

cudaError_t conifer_cuda_throttle_step (ConiferCudaThrottle *self, cudaStream_t stream) {
  cudaEvent_t *mark = &self->marks[self->oldest];
  self->oldest ^= 1;
  cudaError_t status = *mark != NULL
                           ? conifer_cuda_wait_for_event (*mark)
                           : cudaEventCreateWithFlags (mark, cudaEventBlockingSync | cudaEventDisableTiming);
  return status == cudaSuccess ? cudaEventRecord (*mark, stream) : status;
}

void conifer_cuda_throttle_clear (ConiferCudaThrottle *self) {
  for (int k = 0; k < 2; k++)
    if (self->marks[k] != NULL)
      cudaEventDestroy (self->marks[k]);
  *self = (ConiferCudaThrottle){ 0 };
}
