/* The row filter and phase retrieval, which both multiply a spectrum by real, even gains. */
#include "opencl/fft.h"
#include "opencl/launch.h"

/* The most that every driver launches at once. */
enum { MOST_SIGNALS = 1 << 15 };

void conifer_cl_signals_clear (ConiferClState *state, ConiferClSignals *signals) {
  state->device->release (state->device, signals->values);
  state->device->release (state->device, signals->spare);
  *signals = (ConiferClSignals){ 0 };
}

static void reserve (ConiferClState *state, ConiferClSignals *signals, size_t bytes) {
  if (bytes <= signals->bytes)
    return;
  conifer_cl_signals_clear (state, signals);
  signals->values = state->device->allocate (state->device, bytes, &state->error);
  signals->spare =
      signals->values != NULL ? state->device->allocate (state->device, bytes, &state->error) : NULL;
  signals->bytes = signals->spare != NULL ? bytes : 0;
}

static void transform (ConiferClState *state, const ConiferClSignals *signals, ConiferClTransform shape) {
  if (state->error == NULL)
    conifer_cl_fft (state->card, state->queues[CONIFER_QUEUE_COMPUTE].commands, shape,
                    conifer_cl_buffer_of (signals->values), conifer_cl_buffer_of (signals->spare),
                    &state->error);
}

/* A power of two, since each count needs a plan of its own. It holds all that are wanted if there is room. */
static int count_signals (size_t wanted, size_t room) {
  size_t count = 1;
  while (count < wanted && 2 * count <= MIN (room, MOST_SIGNALS))
    count *= 2;
  return (int) count;
}

static const ConiferRayWeights *upload_views (ConiferClState *state, const ConiferFilterCall *call) {
  if (call->filter.views == NULL)
    return NULL;
  g_autofree ConiferRayWeights *views = g_new (ConiferRayWeights, call->input.planes);
  for (int plane = 0; plane < call->input.planes; plane++)
    views[plane] = call->filter.views[call->input.first_plane + plane * call->input.plane_step];
  return conifer_cl_table_set (state, &state->views, views, (size_t) call->input.planes * sizeof *views);
}

static void filter_batch (ConiferClState *state, const ConiferClFilter *batch) {
  const ConiferFilterCall *call = &batch->call;
  ConiferClTransform shape = { call->filter.length, 1, batch->pairs };
  ConiferClLaunch launch = { "pixels.cl", "pad_rows", CONIFER_CL_CALL (batch),
                             .buffers = { state->rows.values, call->input.data, call->filter.views },
                             .groups = { conifer_cl_groups_for (2 * shape.columns, batch->pairs, 1) } };
  conifer_cl_launch (state, &launch);
  transform (state, &state->rows, shape);
  launch.kernel = "filter_rows";
  launch.buffers[1] = call->filter.response;
  conifer_cl_launch (state, &launch);
  transform (state, &state->rows, shape);
  launch.kernel = "crop_rows";
  launch.buffers[1] = call->output.data;
  conifer_cl_launch (state, &launch);
}

gboolean conifer_cl_filter (ConiferDevice *device, const ConiferFilterCall *call, GError **error) {
  ConiferClState *state = device->state;
  size_t lines = (size_t) call->input.rows * (size_t) call->input.planes;
  size_t pair_bytes = 2 * conifer_row_filter_bytes (call->filter.length);
  ConiferClFilter batch = { *call, .pairs = count_signals ((lines + 1) / 2,
                                                           call->scratch_bytes / (2 * pair_bytes)) };
  reserve (state, &state->rows, (size_t) batch.pairs * pair_bytes);
  batch.call.filter.response = conifer_cl_table_set (state, &state->response, call->filter.response,
                                                     ((size_t) call->filter.length / 2 + 1) * sizeof (float));
  batch.call.filter.views = upload_views (state, call);
  for (; batch.first_line < lines; batch.first_line += 2 * (size_t) batch.pairs)
    filter_batch (state, &batch);
  return conifer_cl_conclude (state, error);
}

gboolean conifer_cl_retrieve_phase (ConiferDevice *device, const ConiferPhaseRetrieval *call,
                                    GError **error) {
  ConiferClState *state = device->state;
  ConiferClTransform shape = { call->padded_columns, call->padded_rows, call->output.planes };
  ConiferClSignals images = { 0 };
  reserve (state, &images, (size_t) shape.count * conifer_phase_padded_pixels (call) * sizeof (cl_float2));
  ConiferClLaunch launch = { "pixels.cl", "load_phase", CONIFER_CL_CALL (call),
                             .buffers = { images.values, call->input.data },
                             .groups = { conifer_cl_groups_for (shape.columns, shape.rows, shape.count) } };
  conifer_cl_launch (state, &launch);
  transform (state, &images, shape);
  launch.kernel = "filter_phase";
  conifer_cl_launch (state, &launch);
  transform (state, &images, shape);
  launch.kernel = "store_phase";
  launch.buffers[1] = call->output.data;
  conifer_cl_launch (state, &launch);
  conifer_cl_signals_clear (state, &images);
  return conifer_cl_conclude (state, error);
}
