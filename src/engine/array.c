/* An array's memory. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/rounding.h"
#include "engine/lending.h"
#include "engine/operation.h"
#include "engine/scaling.h"
#include "engine/scratch-file.h"

#include <string.h>
#include <unistd.h>

enum { CLEARING_TASK_BYTES = 4 << 20 };

ConiferBlock conifer_array_shape (const ConiferArray *self, ConiferViews views) {
  int step = MAX (views.step, 1);
  ConiferBlock shape = {
    .width = self->size[0],
    .rows = self->size[1],
    .planes = MAX (self->size[2] - views.first + step - 1, 0) / step,
    .first_plane = views.first,
    .plane_step = step,
  };
  return conifer_block_dense (shape, NULL,
                              conifer_array_is_small (self) ? CONIFER_ELEMENT_FLOAT
                                                            : conifer_plan_element (self->engine->plan));
}

ConiferBlock conifer_array_share_of (const ConiferArray *self, int share, ConiferBlock shape) {
  const ConiferBlock *part = &self->parts[share].block;
  return conifer_block_crop (shape, conifer_block_rows (part), conifer_block_span (part));
}

static void clear_some (size_t task, void *data) {
  const ConiferBlock *block = data;
  size_t start = task * CLEARING_TASK_BYTES;
  memset ((char *) block->data + start, 0, MIN (conifer_block_bytes (block) - start, CLEARING_TASK_BYTES));
}

static void allocate_part (ConiferWorker *worker, void *data) {
  const ConiferArray *array = data;
  ConiferPart *part = &array->parts[worker->index];
  size_t bytes = conifer_block_bytes (&part->block);
  part->device = worker->device;
  const ConiferPlan *plan = array->engine->plan;
  conifer_worker_allow_stop (worker);
  switch (array->space == CONIFER_SPACE_VOLUME && plan->volumes_stay ? CONIFER_PLACEMENT_RESIDENT
                                                                     : plan->placement) {
  case CONIFER_PLACEMENT_RESIDENT:
    part->home = CONIFER_HOME_DEVICE;
    part->block.data = conifer_device_allocate (worker->device, bytes, &worker->error);
    conifer_worker_clear (worker, part->block);
    break;
  case CONIFER_PLACEMENT_STREAMED:
    part->home = CONIFER_HOME_HOST;
    part->block.data = conifer_device_allocate_host (worker->device, bytes, &worker->error);
    if (part->block.data != NULL)
      conifer_parallel_for (CONIFER_DIVIDE_UP (bytes, CLEARING_TASK_BYTES), clear_some, &part->block);
    break;
  case CONIFER_PLACEMENT_SPILLED:
    part->home = CONIFER_HOME_FILE;
    part->descriptor = conifer_scratch_open (array->engine->scratch_folder, bytes, &worker->error);
    break;
  }
  conifer_worker_forbid_stop (worker);
}

static void lay_out (ConiferArray *self) {
  const ConiferPlan *plan = self->engine->plan;
  gboolean is_volume = self->space == CONIFER_SPACE_VOLUME;
  const int scan[3] = { plan->geometry->columns, plan->geometry->rows, plan->geometry->n_views };
  memcpy (self->size, is_volume ? plan->grid.size : scan, sizeof self->size);

  ConiferBlock whole = conifer_array_shape (self, CONIFER_ALL_VIEWS);
  self->parts = g_new0 (ConiferPart, plan->n_shares);
  for (int i = 0; i < plan->n_shares; i++) {
    const ConiferShare *share = &plan->shares[i];
    ConiferBlock shape = is_volume ? conifer_block_crop (whole, conifer_block_rows (&whole), share->slices)
                                   : conifer_block_crop (whole, share->rows, share->views);
    self->parts[i].block = conifer_block_dense (shape, NULL, shape.element);
    self->parts[i].home = CONIFER_HOME_REMOTE;
  }
}

static gboolean allocate_small (ConiferArray *self, GError **error) {
  const ConiferGeometry *scan = self->engine->plan->geometry;
  const int pixels[3] = { scan->columns, scan->rows, 1 }, views[3] = { 1, 1, scan->n_views };
  memcpy (self->size, self->space == CONIFER_SPACE_PIXELS ? pixels : views, sizeof self->size);
  self->whole = conifer_array_shape (self, CONIFER_ALL_VIEWS);
  self->whole.data = conifer_allocate (conifer_block_bytes (&self->whole), 1, error);
  if (self->whole.data != NULL)
    memset (self->whole.data, 0, conifer_block_bytes (&self->whole));
  return self->whole.data != NULL;
}

ConiferArray *conifer_array_new (ConiferEngine *engine, ConiferSpace space, GError **error) {
  g_autoptr (ConiferArray) self = g_new0 (ConiferArray, 1);
  self->engine = engine;
  self->space = space;
  if (conifer_array_is_small (self))
    return allocate_small (self, error) ? g_steal_pointer (&self) : NULL;
  lay_out (self);
  if (!conifer_scaling_init (self, error))
    return NULL;

  /* A refused array is the caller's to deal with, and leaves the engine as it was. */
  GError *earlier = g_steal_pointer (&engine->error);
  conifer_workers_run (engine, allocate_part, self);
  GError *refusal = engine->error;
  engine->error = earlier;
  if (refusal == NULL)
    return g_steal_pointer (&self);
  g_propagate_error (error, refusal);
  return NULL;
}

void conifer_array_free (ConiferArray *self) {
  if (self == NULL)
    return;
  conifer_engine_flush (self->engine);
  for (ConiferPart *part = self->parts; part != NULL && part < self->parts + self->engine->plan->n_shares;
       part++)
    if (part->home == CONIFER_HOME_DEVICE)
      conifer_device_release (part->device, part->block.data);
    else if (part->home == CONIFER_HOME_HOST)
      conifer_device_release_host (part->device, part->block.data);
    else if (part->home == CONIFER_HOME_FILE && part->descriptor >= 0)
      close (part->descriptor);
  g_free (self->whole.data);
  g_free (self->parts);
  g_free (self->exponents);
  g_free (self);
}

ConiferEngine *conifer_array_get_engine (const ConiferArray *self) {
  return self->engine;
}

ConiferSpace conifer_array_get_space (const ConiferArray *self) {
  return self->space;
}

const int *conifer_array_get_size (const ConiferArray *self) {
  return self->size;
}

ConiferLoan conifer_array_lend (ConiferArray *self) {
  conifer_engine_flush (self->engine);
  const ConiferPart *part = self->parts;
  if (part == NULL || self->engine->error != NULL || self->engine->plan->n_shares > 1
      || part->home != CONIFER_HOME_DEVICE || part->block.element != CONIFER_ELEMENT_FLOAT)
    return (ConiferLoan){ NULL, -1 };
  const ConiferDeviceInfo *device = conifer_device_get_info (part->device);
  if (device->is_opencl)
    return (ConiferLoan){ NULL, -1 };
  return (ConiferLoan){ part->block.data, device->is_gpu ? device->ordinal : -1 };
}

static gboolean map_on_host (ConiferArray *y, ConiferArray *x, ConiferWholeFunc func, void *data,
                             GError **error) {
  size_t count = (size_t) x->size[0] * (size_t) x->size[1] * (size_t) x->size[2];
  g_autofree float *both = conifer_allocate (count, 2 * sizeof (float), error);
  return both != NULL && conifer_array_get_values (x, both, error)
         && func (both, both + count, x->size, -1, data, error)
         && conifer_array_set_values (y, both + count, error);
}

void conifer_array_map_whole (ConiferArray *y, ConiferArray *x, gboolean on_host, ConiferWholeFunc func,
                              void *data) {
  ConiferLoan from = conifer_array_lend (x), to = conifer_array_lend (y);
  GError *error = NULL;
  if (from.values != NULL && to.values != NULL && !(on_host && from.card >= 0))
    func (from.values, to.values, x->size, from.card, data, &error);
  else if (x->engine->error == NULL)
    map_on_host (y, x, func, data, &error);
  conifer_engine_keep_error (x->engine, error);
}

float *conifer_array_small_values (ConiferArray *self) {
  g_return_val_if_fail (conifer_array_is_small (self), NULL);
  return self->whole.data;
}
