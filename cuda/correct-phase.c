#include "base/error.h"
#include "correct.h"
#include "wait.h"

#include <cufft.h>
#include <glib/gi18n-lib.h>

typedef struct {
  cufftHandle plans[2]; /* forward, inverse */
  int n_plans;
  size_t work_bytes;
  void *images, *spectra, *work;
} Transforms;

static gboolean check_fft (cufftResult result, GError **error) {
  if (result != CUFFT_SUCCESS)
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
                 _ ("cuFFT failed in phase retrieval, with code %d"), (int) result);
  return result == CUFFT_SUCCESS;
}

static gboolean check_launch (cudaError_t status, GError **error) {
  return conifer_cuda_check (status, _ ("retrieving the phase"), error);
}

static gboolean add_plan (Transforms *t, const ConiferPhaseRetrieval *call, cufftType type,
                          cudaStream_t stream, GError **error) {
  cufftHandle *plan = &t->plans[t->n_plans];
  if (!check_fft (cufftCreate (plan), error))
    return FALSE;
  t->n_plans++;
  int size[2] = { call->padded_rows, call->padded_columns };
  size_t work_bytes = 0;
  gboolean made = check_fft (cufftSetAutoAllocation (*plan, 0), error)
                  && check_fft (cufftMakePlanMany (*plan, 2, size, NULL, 1, 0, NULL, 1, 0, type,
                                                   call->output.planes, &work_bytes),
                                error)
                  && check_fft (cufftSetStream (*plan, stream), error)
                  && check_launch (conifer_cuda_wait_for_fft_plans (), error);
  t->work_bytes = MAX (t->work_bytes, work_bytes);
  return made;
}

static gboolean allocate (ConiferCudaContext *context, void **memory, size_t bytes, GError **error) {
  *memory = context->allocate (context, MAX (bytes, 1), error);
  return *memory != NULL;
}

gboolean conifer_cuda_retrieve_phase (ConiferCudaContext *context, const ConiferPhaseRetrieval *call,
                                      GError **error) {
  Transforms t = { 0 };
  size_t planes = (size_t) call->output.planes;
  cudaStream_t stream = context->stream;
  gboolean done =
      add_plan (&t, call, CUFFT_R2C, stream, error) && add_plan (&t, call, CUFFT_C2R, stream, error)
      && allocate (context, &t.images, planes * conifer_phase_padded_pixels (call) * sizeof (float), error)
      && allocate (context, &t.spectra, planes * conifer_phase_frequencies (call) * sizeof (float2), error)
      && allocate (context, &t.work, t.work_bytes, error)
      && check_fft (cufftSetWorkArea (t.plans[0], t.work), error)
      && check_fft (cufftSetWorkArea (t.plans[1], t.work), error)
      && check_launch (conifer_cuda_launch_phase_load (call, t.images, stream), error)
      && check_fft (cufftExecR2C (t.plans[0], t.images, t.spectra), error)
      && check_launch (conifer_cuda_launch_phase_filter (call, t.spectra, stream), error)
      && check_fft (cufftExecC2R (t.plans[1], t.spectra, t.images), error)
      && check_launch (conifer_cuda_launch_phase_store (call, t.images, stream), error);
  /* Releasing waits for the stream, after which the plans are idle. */
  context->release (context, t.images);
  context->release (context, t.spectra);
  context->release (context, t.work);
  for (int i = 0; i < t.n_plans; i++)
    cufftDestroy (t.plans[i]);
  return done;
}
