/* Waiting for the card. A sleeping thread takes longer to wake than a small solve's kernels take to run, so
 * these watch for a moment first. */
#pragma once

#include <cuda_runtime_api.h>

cudaError_t conifer_cuda_wait_for_stream (cudaStream_t stream);
cudaError_t conifer_cuda_wait_for_event (cudaEvent_t event);

/* Between making a cuFFT plan and running it. cuFFT uploads the address of its twiddle factors on the default
 * stream, which ours do not follow, so on a busy card a transform could start first and read from NULL. */
cudaError_t conifer_cuda_wait_for_fft_plans (void);
