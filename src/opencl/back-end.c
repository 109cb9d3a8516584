/* The device table on an OpenCL device: its queues, fences and memory. */
#include "opencl/launch.h"

#include <glib/gi18n-lib.h>

static gboolean open_device (ConiferDevice *self, GError **error) {
  ConiferClState *state = self->state = g_new (ConiferClState, 1);
  *state = (ConiferClState){ self, conifer_cl_card_get (self->info.ordinal), PTHREAD_MUTEX_INITIALIZER };
  if (!conifer_cl_card_wake (state->card, error))
    return FALSE;
  cl_int status = CL_SUCCESS;
  for (int queue = 0; queue < CONIFER_N_QUEUES && status == CL_SUCCESS; queue++)
    state->queues[queue].commands = clCreateCommandQueue (state->card->context, state->card->id, 0, &status);
  return conifer_cl_check (status, _ ("starting"), error);
}

static gboolean finish (ConiferDevice *self, GError **error) {
  const ConiferClState *state = self->state;
  cl_int status = CL_SUCCESS;
  for (int queue = 0; queue < CONIFER_N_QUEUES && status == CL_SUCCESS; queue++)
    if (state->queues[queue].commands != NULL)
      status = clFinish (state->queues[queue].commands);
  return conifer_cl_check (status, _ ("computing"), error);
}

static void trim (ConiferDevice *self) {
  ConiferClState *state = self->state;
  finish (self, NULL);
  conifer_cl_signals_clear (state, &state->rows);
  conifer_cl_table_clear (&state->step_table);
  conifer_cl_table_clear (&state->response);
  conifer_cl_table_clear (&state->views);
}

static void close_device (ConiferDevice *self) {
  ConiferClState *state = self->state;
  trim (self);
  for (ConiferClQueue *queue = state->queues; queue < state->queues + CONIFER_N_QUEUES; queue++) {
    for (int i = 0; i < CONIFER_CL_FENCE_RING; i++)
      if (queue->events[i] != NULL)
        clReleaseEvent (queue->events[i]);
    if (queue->commands != NULL)
      clReleaseCommandQueue (queue->commands);
  }
  conifer_cl_buffer_free (state->totals);
  pthread_mutex_destroy (&state->lock);
  g_free (state);
}

static void *allocate (ConiferDevice *self, size_t bytes, GError **error) {
  return conifer_cl_buffer_new (((ConiferClState *) self->state)->card, bytes, error);
}

static void release (ConiferDevice *self, void *memory) {
  finish (self, NULL);
  conifer_cl_buffer_free (memory);
}

static void *allocate_host (ConiferDevice *self, size_t bytes, GError **error) {
  return conifer_cl_pinned_new (((ConiferClState *) self->state)->card, bytes, error);
}

static void release_host (ConiferDevice *self, void *memory) {
  finish (self, NULL);
  conifer_cl_pinned_free (memory);
}

/* Another queue may wait for an event only once its own has been flushed. */
static gboolean mark (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence *fence, GError **error) {
  ConiferClState *state = self->state;
  ConiferClQueue *marked = &state->queues[queue];
  cl_event event;
  if (!conifer_cl_check (clEnqueueMarkerWithWaitList (marked->commands, 0, NULL, &event), _ ("computing"),
                         error))
    return FALSE;
  CONIFER_LOCK_FOR_SCOPE (&state->lock);
  fence->serial = ++marked->marks;
  cl_event *slot = &marked->events[fence->serial % CONIFER_CL_FENCE_RING];
  if (*slot != NULL)
    clReleaseEvent (*slot);
  *slot = event;
  return conifer_cl_check (clFlush (marked->commands), _ ("computing"), error);
}

static cl_event retain_event (ConiferClState *state, ConiferFence fence) {
  CONIFER_LOCK_FOR_SCOPE (&state->lock);
  cl_event event = state->queues[fence.queue].events[fence.serial % CONIFER_CL_FENCE_RING];
  clRetainEvent (event);
  return event;
}

static gboolean hold (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence until, GError **error) {
  ConiferClState *state = self->state;
  cl_event event = retain_event (state, until);
  cl_int status = clEnqueueBarrierWithWaitList (state->queues[queue].commands, 1, &event, NULL);
  clReleaseEvent (event);
  return conifer_cl_check (status, _ ("computing"), error);
}

static gboolean wait_for (ConiferDevice *self, ConiferFence fence, GError **error) {
  cl_event event = retain_event (self->state, fence);
  cl_int status = clWaitForEvents (1, &event);
  clReleaseEvent (event);
  return conifer_cl_check (status, _ ("computing"), error);
}

static ConiferProjector *projector_new (ConiferDevice *self, const ConiferProjectorInfo *info,
                                        GError **error) {
  return info->kind != CONIFER_PROJECTOR_SHEAR ? conifer_cl_ray_new (self->state, info, error)
                                               : conifer_cl_shear_new (self->state, info, error);
}

const ConiferBackEnd conifer_cl_back_end = {
  .open = open_device,
  .close = close_device,
  .allocate = allocate,
  .release = release,
  .allocate_host = allocate_host,
  .release_host = release_host,
  .copy = conifer_cl_copy,
  .step = conifer_cl_step,
  .filter = conifer_cl_filter,
  .sample = conifer_cl_sample,
  .correct = conifer_cl_correct,
  .retrieve_phase = conifer_cl_retrieve_phase,
  .projector_new = projector_new,
  .copy_now = conifer_cl_copy_now,
  .mark = mark,
  .hold = hold,
  .wait = wait_for,
  .finish = finish,
  .trim = trim,
};
