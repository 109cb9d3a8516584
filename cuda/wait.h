/* Waiting for the card. A sleeping thread takes longer to wake than a small solve's kernels take to run, so
 * these watch for a moment first. */
#pragma once

#include <cuda_runtime_api.h>

cudaError_t conifer_cuda_wait_for_stream (cudaStream_t stream);
cudaError_t conifer_cuda_wait_for_event (cudaEvent_t event);
