#include "engine/engine-private.h"
#include "engine/operation.h"
#include "engine/scratch-file.h"

static gboolean open_workers (ConiferEngine *self, const char *form, GError **error) {
  const ConiferPlan *plan = self->plan;
  self->workers = g_new0 (ConiferWorker, plan->n_shares);
  for (int i = 0; i < plan->n_shares; i++) {
    const ConiferShare *share = &plan->shares[i];
    if (share->device.rank != conifer_cluster_rank (self->cluster))
      continue;
    ConiferDevice *device = self->root != self
                                ? conifer_device_ref (conifer_engine_get_device (self->root, i))
                                : conifer_device_open (&share->device, share->cap_bytes, error);
    if (device == NULL)
      return FALSE;
    self->workers[self->n_workers++] = (ConiferWorker){
      .engine = self,
      .index = i,
      .share = share,
      .device = device,
      .form = share->device.is_gpu == plan->shares[0].device.is_gpu ? g_strdup (form) : NULL,
    };
  }
  for (int i = 0; i < self->n_workers; i++)
    for (int j = 0; j < self->n_workers; j++)
      conifer_device_connect (self->workers[i].device, self->workers[j].device);
  return conifer_workers_start (self, error);
}

/* A lone volume may be FDK's, which goes straight to its sink and never touches the file. */
static gboolean check_scratch_space (const ConiferEngine *self, GError **error) {
  const ConiferPlan *plan = self->plan;
  return plan->placement != CONIFER_PLACEMENT_SPILLED || plan->needs.volumes + plan->needs.projections <= 1
         || conifer_scratch_check_space (self->scratch_folder, plan->file_bytes / (size_t) plan->ranks,
                                         error);
}

static ConiferEngine *engine_new (const ConiferPlan *plan, const ConiferEngineOptions *options,
                                  ConiferEngine *root, GError **error) {
  g_return_val_if_fail (plan->ranks == conifer_cluster_size (options->cluster), NULL);
  g_autoptr (ConiferEngine) self = g_new0 (ConiferEngine, 1);
  self->plan = conifer_plan_copy (plan);
  self->cluster = options->cluster;
  self->scratch_folder = g_strdup (options->scratch_folder != NULL ? options->scratch_folder
                                                                   : conifer_scratch_default_folder ());
  self->root = root != NULL ? root : self;
  self->barrier =
      (ConiferBarrier){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER };
  self->queue = g_ptr_array_new_with_free_func ((GDestroyNotify) conifer_operation_free);
  g_set_object (&self->cancellable, options->cancellable);
  conifer_visibility_survey (&self->visibility, self->plan);
  return check_scratch_space (self, error) && open_workers (self, options->form, error)
             ? g_steal_pointer (&self)
             : NULL;
}

ConiferEngine *conifer_engine_new (const ConiferPlan *plan, const ConiferEngineOptions *options,
                                   GError **error) {
  return engine_new (plan, options != NULL ? options : &(ConiferEngineOptions){ 0 }, NULL, error);
}

ConiferEngine *conifer_engine_new_like (ConiferEngine *self, const ConiferGeometry *geometry,
                                        const ConiferGrid *grid, ConiferNeeds needs, GError **error) {
  ConiferPlanRequest request = {
    .geometry = geometry,
    .grid = *grid,
    .projector = self->plan->projector,
    .precision = self->plan->precision,
    .needs = needs,
    .within = self->plan,
  };
  g_autoptr (ConiferPlan) plan = conifer_plan_new (&request, error);
  ConiferEngineOptions options = { .cluster = self->cluster,
                                   .form = self->workers[0].form,
                                   .scratch_folder = self->scratch_folder };
  return plan != NULL ? engine_new (plan, &options, self->root, error) : NULL;
}

static gboolean has_room_for (const ConiferPlan *old, const ConiferPlan *plan) {
  gboolean has_room = plan->n_shares == old->n_shares && plan->transfer_bytes <= old->transfer_bytes
                      && plan->projector == old->projector && plan->precision == old->precision;
  for (int i = 0; has_room && i < plan->n_shares; i++) {
    const ConiferShare *had = &old->shares[i], *share = &plan->shares[i];
    has_room = g_str_equal (had->device.name, share->device.name)
               && share->staging_bytes <= had->staging_bytes && share->slot_bytes <= had->slot_bytes
               && share->array_bytes <= had->array_bytes
               && share->projector_bytes <= had->cap_bytes - (had->bytes - had->projector_bytes);
  }
  return has_room;
}

gboolean conifer_engine_replan (ConiferEngine *self, const ConiferPlan *plan) {
  if (self->error != NULL || self->queue->len > 0 || !has_room_for (self->plan, plan))
    return FALSE;
  g_autoptr (ConiferPlan) old = self->plan;
  self->plan = conifer_plan_copy (plan);
  for (ConiferWorker *worker = self->workers; worker < self->workers + self->n_workers; worker++) {
    conifer_worker_drop_projector (worker);
    worker->share = &self->plan->shares[worker->index];
  }
  conifer_visibility_survey (&self->visibility, self->plan);
  return TRUE;
}

void conifer_engine_free (ConiferEngine *self) {
  if (self == NULL)
    return;
  conifer_workers_stop (self);
  if (self->root->active == self)
    conifer_engine_activate (self->root);
  for (ConiferWorker *worker = self->workers; worker < self->workers + self->n_workers; worker++) {
    conifer_worker_drop_workspace (worker);
    conifer_device_unref (worker->device);
    g_free (worker->form);
  }
  g_ptr_array_unref (self->queue);
  g_clear_error (&self->error);
  g_clear_object (&self->cancellable);
  g_free (self->workers);
  g_free (self->scratch_folder);
  conifer_plan_free (self->plan);
  g_free (self);
}

void conifer_engine_activate (ConiferEngine *self) {
  ConiferEngine *active = self->root->active;
  for (int i = 0; active != NULL && active != self && i < active->n_workers; i++) {
    /* Pinning memory anew takes longer than a small engine's whole work. */
    gboolean passes_on = i < self->n_workers && active->plan->transfer_bytes == self->plan->transfer_bytes;
    for (int k = 0; k < CONIFER_TRANSFERS && passes_on; k++)
      self->workers[i].transfers[k].data = g_steal_pointer (&active->workers[i].transfers[k].data);
    conifer_worker_drop_workspace (&active->workers[i]);
  }
  self->root->active = self;
}

static gboolean is_cancellation (const GError *error) {
  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

void conifer_engine_keep_error (ConiferEngine *self, GError *error) {
  if (error != NULL && is_cancellation (self->error) && !is_cancellation (error))
    g_clear_error (&self->error);
  if (self->error == NULL)
    self->error = error;
  else if (error != NULL)
    g_error_free (error);
}

gboolean conifer_engine_check (ConiferEngine *self, GError **error) {
  conifer_engine_flush (self);
  if (self->error == NULL)
    return TRUE;
  g_propagate_error (error, is_cancellation (self->error) ? g_steal_pointer (&self->error)
                                                          : g_error_copy (self->error));
  return FALSE;
}

void conifer_engine_set_cancellable (ConiferEngine *self, GCancellable *cancellable) {
  g_set_object (&self->root->cancellable, cancellable);
}

const ConiferPlan *conifer_engine_get_plan (const ConiferEngine *self) {
  return self->plan;
}

ConiferWorker *conifer_engine_worker_of (const ConiferEngine *self, int share) {
  int index = share - self->workers[0].index;
  return index >= 0 && index < self->n_workers ? &self->workers[index] : NULL;
}

ConiferDevice *conifer_engine_get_device (const ConiferEngine *self, int share) {
  ConiferWorker *worker = conifer_engine_worker_of (self, share);
  return worker != NULL ? worker->device : NULL;
}

const char *conifer_engine_get_form (const ConiferEngine *self) {
  for (int i = 0; i < self->n_workers; i++)
    if (self->workers[i].form != NULL)
      return self->workers[i].form;
  return NULL;
}

void conifer_engine_get_usage (ConiferEngine *self, ConiferUsage *usage) {
  for (int share = 0; share < self->plan->n_shares; share++) {
    const ConiferWorker *worker = conifer_engine_worker_of (self, share);
    usage[share] = worker != NULL ? worker->usage : (ConiferUsage){ 0 };
    usage[share].peak_bytes = worker != NULL ? conifer_device_peak_bytes (worker->device) : 0;
  }
  conifer_cluster_merge (self->cluster, usage, (size_t) self->plan->n_shares * sizeof *usage);
}
