/* A real, even response filters the real and imaginary parts apart, so one complex FFT takes two rows. */
#include "base/error.h"
#include "launch.h"
#include "state.h"
#include "wait.h"

#include <glib/gi18n-lib.h>

static gboolean check_fft (cufftResult result, GError **error) {
  if (result != CUFFT_SUCCESS)
    g_set_error (error, CONIFER_ERROR,
                 result == CUFFT_ALLOC_FAILED ? CONIFER_ERROR_MEMORY : CONIFER_ERROR_DEVICE,
                 _ ("The GPU failed while filtering: cuFFT error %d"), (int) result);
  return result == CUFFT_SUCCESS;
}

static void drop_plan (ConiferCudaState *state) {
  ConiferCudaFilter *filter = &state->filter;
  state->context.release (&state->context, g_steal_pointer (&filter->signals));
  state->context.release (&state->context, g_steal_pointer (&filter->work_area));
  if (filter->length > 0)
    cufftDestroy (filter->plan);
  filter->length = filter->pairs = filter->pairs_wanted = 0;
}

void conifer_cuda_filter_clear (ConiferCudaState *state) {
  drop_plan (state);
  conifer_cuda_table_clear (&state->filter.response);
  conifer_cuda_table_clear (&state->filter.views);
}

static gboolean plan_transforms (ConiferCudaState *state, int length, int pairs, size_t *work_bytes,
                                 GError **error) {
  ConiferCudaFilter *filter = &state->filter;
  drop_plan (state);
  if (!check_fft (cufftCreate (&filter->plan), error))
    return FALSE;
  filter->length = length;
  filter->pairs = pairs;
  return check_fft (cufftSetAutoAllocation (filter->plan, FALSE), error)
         && check_fft (cufftMakePlan1d (filter->plan, length, CUFFT_C2C, pairs, work_bytes), error)
         && check_fft (cufftSetStream (filter->plan, state->context.stream), error)
         && conifer_cuda_check (conifer_cuda_wait_for_fft_plans (), _ ("filtering"), error);
}

static gboolean make_plan (ConiferCudaState *state, const ConiferFilterCall *call, int pairs,
                           GError **error) {
  ConiferCudaFilter *filter = &state->filter;
  ConiferCudaContext *context = &state->context;
  int length = call->filter.length;
  size_t pair_bytes = 2 * conifer_row_filter_bytes (length), work_bytes = 0;
  if (!plan_transforms (state, length, pairs, &work_bytes, error))
    return FALSE;
  size_t affordable = MAX (call->scratch_bytes / (pair_bytes + work_bytes / (size_t) pairs), 1);
  if (affordable < (size_t) pairs && !plan_transforms (state, length, (int) affordable, &work_bytes, error))
    return FALSE;

  filter->signals = context->allocate (context, (size_t) filter->pairs * pair_bytes, error);
  filter->work_area = filter->signals != NULL ? context->allocate (context, work_bytes, error) : NULL;
  if (filter->work_area == NULL || !check_fft (cufftSetWorkArea (filter->plan, filter->work_area), error))
    return FALSE;
  filter->pairs_wanted = pairs;
  return TRUE;
}

static gboolean upload_tables (ConiferCudaState *state, ConiferFilterCall *call, GError **error) {
  ConiferCudaFilter *kept = &state->filter;
  size_t response_bytes = ((size_t) call->filter.length / 2 + 1) * sizeof (float);
  if (!conifer_cuda_table_set (state, &kept->response, call->filter.response, response_bytes, error))
    return FALSE;
  call->filter.response = kept->response.data;
  if (call->filter.views == NULL)
    return TRUE;

  g_autofree ConiferRayWeights *views = g_new (ConiferRayWeights, call->input.planes);
  for (int plane = 0; plane < call->input.planes; plane++)
    views[plane] = call->filter.views[call->input.first_plane + plane * call->input.plane_step];
  if (!conifer_cuda_table_set (state, &kept->views, views, (size_t) call->input.planes * sizeof *views,
                               error))
    return FALSE;
  call->filter.views = kept->views.data;
  return TRUE;
}

static gboolean filter_batch (ConiferCudaState *state, const ConiferFilterBatch *batch, GError **error) {
  cudaStream_t stream = state->context.stream;
  return conifer_cuda_check (conifer_launch_pad (batch, stream), _ ("filtering"), error)
         && check_fft (cufftExecC2C (state->filter.plan, batch->signals, batch->signals, CUFFT_FORWARD),
                       error)
         && conifer_cuda_check (conifer_launch_respond (batch, stream), _ ("filtering"), error)
         && check_fft (cufftExecC2C (state->filter.plan, batch->signals, batch->signals, CUFFT_INVERSE),
                       error)
         && conifer_cuda_check (conifer_launch_crop (batch, stream), _ ("filtering"), error);
}

gboolean conifer_cuda_filter (ConiferDevice *device, const ConiferFilterCall *call, GError **error) {
  ConiferCudaState *state = device->state;
  int length = call->filter.length;
  size_t n_lines = (size_t) call->input.rows * (size_t) call->input.planes;
  size_t most_pairs = MAX (call->scratch_bytes / (2 * conifer_row_filter_bytes (length)), 1);
  int pairs = (int) MIN (most_pairs, (n_lines + 1) / 2);
  if ((state->filter.length != length || state->filter.pairs_wanted < pairs)
      && !make_plan (state, call, pairs, error))
    return FALSE;

  ConiferFilterBatch batch = { .call = *call,
                               .signals = state->filter.signals,
                               .pairs = state->filter.pairs };
  if (!upload_tables (state, &batch.call, error))
    return FALSE;
  for (; batch.first_line < n_lines; batch.first_line += 2 * (size_t) batch.pairs)
    if (!filter_batch (state, &batch, error))
      return FALSE;
  return TRUE;
}
