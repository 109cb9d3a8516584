/* The device table on an NVIDIA card. */
#include "base/error.h"
#include "correct.h"
#include "launch.h"
#include "pinned.h"
#include "state.h"
#include "wait.h"

#include <glib/gi18n-lib.h>

gboolean conifer_cuda_check (cudaError_t status, const char *action, GError **error) {
  if (status == cudaSuccess)
    return TRUE;
  cudaGetLastError (); /* or the next launch would report it again */
  g_set_error (error, CONIFER_ERROR,
               status == cudaErrorMemoryAllocation ? CONIFER_ERROR_MEMORY : CONIFER_ERROR_DEVICE,
               /* Translators: the first is an activity such as "copying", the second CUDA's own words. */
               _ ("The GPU failed while %s: %s"), action, cudaGetErrorString (status));
  return FALSE;
}

static gboolean enter (ConiferDevice *self, GError **error) {
  return conifer_cuda_check (cudaSetDevice (self->info.ordinal), _ ("starting"), error);
}

static void *allocate_for_context (ConiferCudaContext *context, size_t bytes, GError **error) {
  ConiferDevice *device = ((ConiferCudaState *) context)->device;
  return device->allocate (device, bytes, error);
}

static void release_for_context (ConiferCudaContext *context, void *memory) {
  ConiferDevice *device = ((ConiferCudaState *) context)->device;
  device->release (device, memory);
}

static gboolean reserve_for_context (ConiferCudaContext *context, size_t bytes, GError **error) {
  ConiferDevice *device = ((ConiferCudaState *) context)->device;
  return device->reserve (device, bytes, error);
}

static void unreserve_for_context (ConiferCudaContext *context, size_t bytes) {
  ConiferDevice *device = ((ConiferCudaState *) context)->device;
  device->unreserve (device, bytes);
}

static cudaError_t open_queue (ConiferCudaQueue *queue) {
  cudaError_t status = cudaStreamCreateWithFlags (&queue->stream, cudaStreamNonBlocking);
  for (int i = 0; i < CONIFER_FENCE_RING && status == cudaSuccess; i++)
    status = cudaEventCreateWithFlags (&queue->events[i], cudaEventBlockingSync | cudaEventDisableTiming);
  return status;
}

static gboolean open_device (ConiferDevice *self, GError **error) {
  ConiferCudaState *state = self->state = g_new0 (ConiferCudaState, 1);
  state->device = self;
  state->context.ordinal = self->info.ordinal;
  state->context.allocate = allocate_for_context;
  state->context.release = release_for_context;
  state->context.reserve = reserve_for_context;
  state->context.unreserve = unreserve_for_context;
  /* Waiting threads sleep. A host program that has chosen otherwise keeps its choice. */
  if (!self->is_guest && cudaSetDeviceFlags (cudaDeviceScheduleBlockingSync) != cudaSuccess)
    cudaGetLastError ();

  cudaError_t status = cudaGetDeviceProperties (&state->context.properties, self->info.ordinal);
  for (int queue = 0; queue < CONIFER_N_QUEUES && status == cudaSuccess; queue++)
    status = open_queue (&state->queues[queue]);
  state->context.stream = state->queues[CONIFER_QUEUE_COMPUTE].stream;
  if (status == cudaSuccess)
    status = cudaHostAlloc ((void **) &state->totals, CONIFER_STEP_THREAD_BLOCKS * sizeof *state->totals,
                            cudaHostAllocMapped);
  return conifer_cuda_check (status, _ ("starting"), error);
}

static gboolean finish (ConiferDevice *self, GError **error) {
  const ConiferCudaState *state = self->state;
  cudaError_t status = cudaSuccess;
  for (int queue = 0; queue < CONIFER_N_QUEUES && status == cudaSuccess; queue++)
    if (state->queues[queue].stream != NULL)
      status = conifer_cuda_wait_for_stream (state->queues[queue].stream);
  return conifer_cuda_check (status, _ ("computing"), error);
}

static void trim (ConiferDevice *self) {
  ConiferCudaState *state = self->state;
  finish (self, NULL);
  conifer_cuda_filter_clear (state);
  conifer_cuda_table_clear (&state->step_table);
}

static void close_device (ConiferDevice *self) {
  ConiferCudaState *state = self->state;
  if (state == NULL)
    return;
  trim (self);
  for (ConiferCudaQueue *queue = state->queues; queue < state->queues + CONIFER_N_QUEUES; queue++) {
    for (int i = 0; i < CONIFER_FENCE_RING && queue->events[i] != NULL; i++)
      cudaEventDestroy (queue->events[i]);
    if (queue->joint != NULL)
      cudaEventDestroy (queue->joint);
    if (queue->stream != NULL)
      cudaStreamDestroy (queue->stream);
  }
  cudaFreeHost (state->totals);
  g_free (state);
}

static void *allocate (ConiferDevice *self, size_t bytes, GError **error) {
  void *memory = NULL;
  return conifer_cuda_check (cudaMalloc (&memory, bytes), _ ("allocating memory"), error) ? memory : NULL;
}

static void release (ConiferDevice *self, void *memory) {
  finish (self, NULL);
  cudaFree (memory);
}

static void *allocate_host (ConiferDevice *self, size_t bytes, GError **error) {
  return conifer_cuda_pinned_new (bytes, error);
}

static void release_host (ConiferDevice *self, void *memory) {
  finish (self, NULL);
  conifer_cuda_pinned_free (memory);
}

static cudaEvent_t event_of (const ConiferDevice *self, ConiferFence fence) {
  return ((const ConiferCudaState *) self->state)
      ->queues[fence.queue]
      .events[fence.serial % CONIFER_FENCE_RING];
}

static gboolean mark (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence *fence, GError **error) {
  ConiferCudaQueue *marked = &((ConiferCudaState *) self->state)->queues[queue];
  fence->serial = ++marked->marks;
  return conifer_cuda_check (cudaEventRecord (event_of (self, *fence), marked->stream), _ ("computing"),
                             error);
}

static gboolean hold (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence until, GError **error) {
  const ConiferCudaState *state = self->state;
  return conifer_cuda_check (cudaStreamWaitEvent (state->queues[queue].stream, event_of (self, until), 0),
                             _ ("computing"), error);
}

static gboolean wait_for (ConiferDevice *self, ConiferFence fence, GError **error) {
  return conifer_cuda_check (conifer_cuda_wait_for_event (event_of (self, fence)), _ ("computing"), error);
}

static gboolean join (ConiferDevice *self, void *stream, gboolean leads, GError **error) {
  ConiferCudaQueue *queue = &((ConiferCudaState *) self->state)->queues[CONIFER_QUEUE_COMPUTE];
  if (queue->joint == NULL
      && !conifer_cuda_check (cudaEventCreateWithFlags (&queue->joint, cudaEventDisableTiming),
                              _ ("starting"), error))
    return FALSE;
  cudaError_t status = cudaEventRecord (queue->joint, leads ? queue->stream : stream);
  if (status == cudaSuccess)
    status = cudaStreamWaitEvent (leads ? stream : queue->stream, queue->joint, 0);
  return conifer_cuda_check (status, _ ("computing"), error);
}

static gboolean step (ConiferDevice *self, const ConiferStepCall *call, ConiferTotals *totals,
                      GError **error) {
  ConiferCudaState *state = self->state;
  cudaStream_t stream = state->context.stream;
  if (call->table_length > 0
      && !conifer_cuda_table_set (state, &state->step_table, call->table, call->table_length * sizeof (float),
                                  error))
    return FALSE;
  ConiferStepCall uploaded = *call;
  uploaded.table = state->step_table.data;

  int n_totals = 0;
  cudaError_t status =
      conifer_launch_step (&uploaded, totals != NULL ? state->totals : NULL, &n_totals, stream);
  if (totals != NULL && status == cudaSuccess)
    status = conifer_cuda_wait_for_stream (stream);
  for (int i = 0; i < n_totals && totals != NULL && status == cudaSuccess; i++)
    conifer_totals_add (totals, &state->totals[i]);
  return conifer_cuda_check (status, _ ("computing"), error);
}

static gboolean correct (ConiferDevice *self, const ConiferCorrection *call, GError **error) {
  const ConiferCudaState *state = self->state;
  return conifer_cuda_check (conifer_cuda_launch_correction (call, state->context.stream), _ ("computing"),
                             error);
}

static gboolean retrieve_phase (ConiferDevice *self, const ConiferPhaseRetrieval *call, GError **error) {
  return conifer_cuda_retrieve_phase (&((ConiferCudaState *) self->state)->context, call, error);
}

static gboolean sample (ConiferDevice *self, const ConiferSampleCall *call, GError **error) {
  const ConiferCudaState *state = self->state;
  return conifer_cuda_check (conifer_launch_sample (call, state->context.stream), _ ("computing"), error);
}

static ConiferProjector *projector_new (ConiferDevice *self, const ConiferProjectorInfo *info,
                                        GError **error) {
  ConiferCudaContext *context = &((ConiferCudaState *) self->state)->context;
  return info->kind != CONIFER_PROJECTOR_SHEAR ? conifer_cuda_ray_new (context, info, error)
                                               : conifer_cuda_shear_new (context, info, error);
}

const ConiferBackEnd conifer_cuda_back_end = {
  .open = open_device,
  .close = close_device,
  .allocate = allocate,
  .release = release,
  .allocate_host = allocate_host,
  .release_host = release_host,
  .copy = conifer_cuda_copy,
  .step = step,
  .filter = conifer_cuda_filter,
  .sample = sample,
  .correct = correct,
  .retrieve_phase = retrieve_phase,
  .projector_new = projector_new,
  .enter = enter,
  .connect = conifer_cuda_connect,
  .copy_now = conifer_cuda_copy_now,
  .mark = mark,
  .hold = hold,
  .wait = wait_for,
  .finish = finish,
  .trim = trim,
  .join = join,
};
