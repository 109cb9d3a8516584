/* Handing an array's planes to a sink. */
#include "base/error.h"
#include "engine/operation.h"
#include "engine/scaling.h"
#include "engine/slab-writer.h"
#include "engine/transfer.h"

/* Each further slab starts the writing sooner, and has some rows read and filtered again. */
enum { MOST_OVERLAPPED_SLABS = 8, LEAST_OVERLAPPED_SLICES = 128 };

typedef struct {
  ConiferOperation operation;
  const ConiferSink *sink;
  ConiferSlabWriter *writer; /* the one device's, while a slab is being stored in the background */
} Storing;

static ConiferDelivery dispatch_floats (ConiferWorker *worker, ConiferBlock planes) {
  if (planes.element != CONIFER_ELEMENT_FLOAT) {
    void *stage = conifer_worker_take_stage (worker, CONIFER_QUEUE_COMPUTE);
    ConiferBlock floats = conifer_block_dense (planes, stage, CONIFER_ELEMENT_FLOAT);
    conifer_worker_convert (worker, floats, planes);
    planes = floats;
  }
  ConiferDelivery delivery = conifer_worker_dispatch (worker, planes);
  conifer_worker_release_stages (worker, CONIFER_QUEUE_DOWNLOAD);
  return delivery;
}

/* The sink takes one batch while the next is on its way. */
static void store_slab (const ConiferOperation *operation, ConiferWorker *worker,
                        ConiferBlock *const *blocks) {
  const ConiferSink *sink = ((const Storing *) operation)->sink;
  ConiferBlock floats = conifer_block_dense (*blocks[0], NULL, CONIFER_ELEMENT_FLOAT);
  int batch = conifer_worker_dispatch_planes (worker, &floats);

  ConiferDelivery next = dispatch_floats (worker, conifer_block_cut (*blocks[0], 0, batch));
  for (int first = batch; first < floats.planes + batch; first += batch) {
    ConiferDelivery due = next;
    if (first < floats.planes)
      next = dispatch_floats (worker, conifer_block_cut (*blocks[0], first, batch));
    conifer_worker_wait (worker, due.ready);
    if (conifer_worker_has_stopped (worker)
        || !sink->write (conifer_block_span (&due.block), due.block.data, sink->data, &worker->error))
      return;
  }
}

static void store_in_background (const ConiferOperation *operation, ConiferWorker *worker,
                                 ConiferBlock *const *blocks) {
  Storing *self = (Storing *) operation;
  ConiferSlabWriter *next =
      conifer_slab_writer_new (worker, *blocks[0], self->sink); /* while the card is busy */
  conifer_worker_finish (worker);
  conifer_slab_writer_join (self->writer);
  conifer_slab_writer_start (self->writer = next);
}

static void end_storing (const ConiferOperation *operation, ConiferWorker *worker) {
  conifer_slab_writer_join (g_steal_pointer (&((Storing *) operation)->writer));
}

/* Several devices already write side by side, and the CPU has no time to spare while it computes. */
static int count_overlapped_slabs (const ConiferPlan *plan) {
  if (plan->n_shares > 1 || !plan->shares[0].device.is_gpu || !plan->volumes_stay
      || plan->precision == CONIFER_PRECISION_HALF)
    return 1;
  return MIN (plan->grid.size[2] / LEAST_OVERLAPPED_SLICES, MOST_OVERLAPPED_SLABS);
}

void conifer_queue_store (ConiferArray *volume, const ConiferSink *sink, gboolean discard, gboolean overlap) {
  int slabs = overlap ? count_overlapped_slabs (volume->engine->plan) : 1;
  Storing *self = g_new (Storing, 1);
  self->operation = (ConiferOperation){
    .run = slabs > 1 ? store_in_background : store_slab,
    .end = slabs > 1 ? end_storing : NULL,
    .arrays = { volume },
    .access = "r",
    .shape = conifer_array_shape (volume, CONIFER_ALL_VIEWS),
    .slabs = slabs,
    .discard = discard,
  };
  self->sink = sink;
  self->writer = NULL;
  conifer_operation_queue (&self->operation);
}

gboolean conifer_array_visit (ConiferArray *array, const ConiferSink *sink, GError **error) {
  size_t plane_elements = (size_t) array->size[0] * (size_t) array->size[1];
  int batch = conifer_even_length (array->size[2],
                                   array->engine->plan->transfer_bytes / (plane_elements * sizeof (float)));
  g_autofree float *values = conifer_allocate (plane_elements * (size_t) batch, sizeof *values, error);
  if (values == NULL)
    return FALSE;
  for (int first = 0; first < array->size[2]; first += batch) {
    ConiferRange planes = { first, MIN (batch, array->size[2] - first) };
    ConiferSample sample = { .first = { 0, 0, first },
                             .count = { array->size[0], array->size[1], planes.count },
                             .values = values };
    if (!conifer_array_sample (array, &sample, 1, error)
        || (sink->write != NULL && !sink->write (planes, values, sink->data, error)))
      return FALSE;
  }
  return TRUE;
}

gboolean conifer_array_store (ConiferArray *self, const ConiferSink *sink, GError **error) {
  ConiferCluster *cluster = self->engine->cluster;
  if (cluster != NULL || self->space != CONIFER_SPACE_VOLUME)
    return conifer_array_visit (self, conifer_cluster_rank (cluster) == 0 ? sink : &(ConiferSink){ 0 },
                                error);
  if (!conifer_engine_check (self->engine, error))
    return FALSE;
  conifer_queue_store (self, sink, FALSE, FALSE);
  gboolean stored = conifer_engine_check (self->engine, error);
  g_clear_error (&self->engine->error); /* nothing has changed, so the volume can still be saved elsewhere */
  return stored;
}
