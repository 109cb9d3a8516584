#include "wait.h"

#include <glib.h>

enum { WATCHED_US = 2000 };

static gboolean keeps_watching (cudaError_t status, gint64 began_us) {
  if (status != cudaErrorNotReady)
    return FALSE;
  g_thread_yield ();
  return g_get_monotonic_time () - began_us < WATCHED_US;
}

cudaError_t conifer_cuda_wait_for_stream (cudaStream_t stream) {
  gint64 began_us = g_get_monotonic_time ();
  cudaError_t status;
  while (keeps_watching (status = cudaStreamQuery (stream), began_us))
    continue;
  return status == cudaErrorNotReady ? cudaStreamSynchronize (stream) : status;
}

cudaError_t conifer_cuda_wait_for_event (cudaEvent_t event) {
  gint64 began_us = g_get_monotonic_time ();
  cudaError_t status;
  while (keeps_watching (status = cudaEventQuery (event), began_us))
    continue;
  return status == cudaErrorNotReady ? cudaEventSynchronize (event) : status;
}

cudaError_t conifer_cuda_wait_for_fft_plans (void) {
  return conifer_cuda_wait_for_stream (cudaStreamLegacy);
}
