#include "base/parallel.h"
#include "engine/engine-private.h"

gboolean conifer_worker_has_stopped (ConiferWorker *self) {
  if (self->error == NULL && g_atomic_int_get (&self->engine->failed))
    self->error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_CANCELLED, "Another device has stopped");
  return self->error != NULL
         || g_cancellable_set_error_if_cancelled (self->engine->root->cancellable, &self->error);
}

void conifer_worker_allow_stop (ConiferWorker *self) {
  conifer_parallel_watch (self->engine->root->cancellable);
}

void conifer_worker_forbid_stop (ConiferWorker *self) {
  conifer_parallel_watch (NULL);
  if (self->error == NULL)
    g_cancellable_set_error_if_cancelled (self->engine->root->cancellable, &self->error);
}

void conifer_worker_copy (ConiferWorker *self, ConiferDeviceQueue queue, const ConiferCopy *copy) {
  if (self->error == NULL)
    conifer_device_copy (self->device, queue, copy, &self->error);
}

void conifer_worker_mark (ConiferWorker *self, ConiferDeviceQueue queue, ConiferFence *fence) {
  if (self->error == NULL)
    conifer_device_mark (self->device, queue, fence, &self->error);
}

void conifer_worker_hold (ConiferWorker *self, ConiferDeviceQueue queue, ConiferFence until) {
  if (self->error == NULL)
    conifer_device_hold (self->device, queue, until, &self->error);
}

void conifer_worker_wait (ConiferWorker *self, ConiferFence fence) {
  if (self->error == NULL)
    conifer_device_wait (self->device, fence, &self->error);
}

void conifer_worker_order (ConiferWorker *self, ConiferDeviceQueue first, ConiferDeviceQueue then) {
  ConiferFence fence = { 0 };
  conifer_worker_mark (self, first, &fence);
  conifer_worker_hold (self, then, fence);
}

void conifer_worker_finish (ConiferWorker *self) {
  conifer_device_finish (self->device, self->error == NULL ? &self->error : NULL);
}

static void *allocate_once (ConiferWorker *self, void **memory, size_t bytes) {
  if (*memory == NULL && self->error == NULL)
    *memory = conifer_device_allocate (self->device, bytes, &self->error);
  return *memory;
}

/* All at once, so that what a run holds does not depend on which operations it happens to use. */
void *conifer_worker_get_stage (ConiferWorker *self, int index) {
  for (int i = 0; i < CONIFER_STAGES; i++)
    allocate_once (self, &self->stages[i].data, self->share->staging_bytes);
  return self->stages[index].data;
}

void *conifer_worker_take_stage (ConiferWorker *self, ConiferDeviceQueue queue) {
  int index = (int) (self->stage_turn++ % 2);
  self->stages[index].taken = TRUE;
  conifer_worker_hold (self, queue, self->stages[index].free);
  return conifer_worker_get_stage (self, index);
}

void conifer_worker_release_stages (ConiferWorker *self, ConiferDeviceQueue queue) {
  for (ConiferBuffer *stage = self->stages; stage < self->stages + CONIFER_STAGES; stage++)
    if (stage->taken) {
      /* Keeps the thread within two batches of its device, where it notices a cancellation in time. */
      conifer_worker_wait (self, stage->free);
      conifer_worker_mark (self, queue, &stage->free);
      stage->taken = FALSE;
    }
}

void *conifer_worker_get_transfer (ConiferWorker *self, int index) {
  void **data = &self->transfers[index].data;
  if (*data == NULL && self->error == NULL)
    *data = conifer_device_allocate_host (self->device, self->engine->plan->transfer_bytes, &self->error);
  return *data;
}

ConiferBuffer *conifer_worker_take_transfer (ConiferWorker *self) {
  int index = (int) (self->transfer_turn++ % 2);
  conifer_worker_get_transfer (self, index);
  conifer_worker_wait (self, self->transfers[index].free);
  return &self->transfers[index];
}

void *conifer_worker_get_slots (ConiferWorker *self) {
  return allocate_once (self, &self->slots, self->share->slot_bytes);
}

void conifer_worker_drop_projector (ConiferWorker *self) {
  conifer_device_projector_free (self->device, g_steal_pointer (&self->projector));
  g_clear_pointer (&self->projector_geometry, conifer_geometry_unref);
}

static void make_projector (ConiferWorker *self, const ConiferGeometry *geometry) {
  conifer_worker_drop_projector (self);
  ConiferProjectorInfo info = conifer_plan_projector_info (self->engine->plan);
  info.geometry = geometry;
  info.form = self->form;
  info.scratch_bytes = self->share->projector_bytes;
  if (geometry != self->engine->plan->geometry && info.scratch_bytes > 0) {
    size_t least = conifer_projector_scratch (&info, self->share->block_slices).least_bytes;
    info.scratch_bytes = MAX (info.scratch_bytes, least);
  }
  self->projector = conifer_device_projector_new (self->device, &info, &self->error);
  if (self->projector != NULL)
    self->projector_geometry = conifer_geometry_ref (geometry);
}

void conifer_worker_project (ConiferWorker *self, const ConiferGeometry *geometry, ConiferProjection call) {
  if (self->error == NULL && self->projector_geometry != geometry)
    make_projector (self, geometry);
  if (self->error != NULL)
    return;
  call.cancellable = self->engine->root->cancellable;
  conifer_worker_allow_stop (self);
  if (conifer_device_project (self->device, self->projector, &call, &self->error)
      && g_strcmp0 (self->form, self->projector->form) != 0) {
    g_autofree char *asked_for = self->form;
    self->form = g_strdup (self->projector->form);
  }
  conifer_worker_forbid_stop (self);
}

void conifer_worker_filter (ConiferWorker *self, const ConiferRowFilter *filter, ConiferBlock input,
                            ConiferBlock output) {
  ConiferFilterCall call = { *filter, input, output, self->share->filter_bytes };
  conifer_worker_allow_stop (self);
  if (self->error == NULL)
    conifer_device_filter (self->device, &call, &self->error);
  conifer_worker_forbid_stop (self);
}

void conifer_worker_drop_workspace (ConiferWorker *self) {
  conifer_worker_drop_projector (self);
  conifer_device_trim (self->device);
  conifer_device_release (self->device, g_steal_pointer (&self->slots));
  for (int i = 0; i < CONIFER_STAGES; i++)
    conifer_device_release (self->device, g_steal_pointer (&self->stages[i].data));
  for (int i = 0; i < CONIFER_TRANSFERS; i++)
    conifer_device_release_host (self->device, g_steal_pointer (&self->transfers[i].data));
}
