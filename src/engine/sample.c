/* Previews, slices and other parts of an array, made where each block lies so that only the result travels.
 */
#include "cpu/operations.h"
#include "engine/operation.h"
#include "engine/scaling.h"
#include "engine/transfer.h"

#include <string.h>

typedef struct {
  ConiferOperation operation;
  const ConiferSample *samples;
  int n_samples;
} Sampling;

static int factor_of (const ConiferSample *sample) {
  return MAX (sample->factor, 1);
}

ConiferBlock conifer_sample_destination (const ConiferSample *sample) {
  int factor = factor_of (sample);
  ConiferBlock shape = {
    .width = conifer_sample_count (sample->count[0], factor),
    .rows = conifer_sample_count (sample->count[1], factor),
    .planes = conifer_sample_count (sample->count[2], factor),
    .plane_step = 1,
  };
  return conifer_block_dense (shape, sample->values, sample->element);
}

/* The outputs along an axis whose first input lies in a range of the array. Sets the call's bounds to them.
 */
static ConiferRange claim (const ConiferSample *sample, int axis, ConiferRange held,
                           ConiferSampleCall *call) {
  ConiferRange inputs =
      conifer_range_overlap (held, (ConiferRange){ sample->first[axis], sample->count[axis] });
  int first = conifer_sample_count (inputs.first - sample->first[axis], call->factor[axis]);
  int end = conifer_sample_count (conifer_range_end (inputs) - sample->first[axis], call->factor[axis]);
  call->first[axis] = sample->first[axis] + first * call->factor[axis] - held.first;
  call->end[axis] = conifer_range_end (inputs) - held.first;
  return (ConiferRange){ first, end - first };
}

/* A piece on its way to the caller's memory. It is copied there while the device makes the next. */
typedef struct {
  ConiferBlock to;
  ConiferDelivery delivery;
} Arrival;

/* The cores share a copy by planes, so a lone plane is handed over as its rows. */
static ConiferBlock divisible (ConiferBlock block) {
  if (block.planes > 1)
    return block;
  return conifer_block_dense ((ConiferBlock){ .width = block.width, .rows = 1, .planes = block.rows },
                              block.data, block.element);
}

static void receive (ConiferWorker *worker, const Arrival *arrival) {
  conifer_worker_wait (worker, arrival->delivery.ready);
  if (arrival->to.data != NULL && worker->error == NULL)
    conifer_cpu_copy (&(ConiferCopy){ divisible (arrival->to), divisible (arrival->delivery.block) });
}

static Arrival send_off (ConiferWorker *worker, ConiferBlock made, ConiferBlock to,
                         const ConiferSample *sample) {
  if (sample->device == NULL && !sample->is_pinned && worker->share->device.is_gpu)
    return (Arrival){ to, conifer_worker_dispatch (worker, made) };
  conifer_worker_order (worker, CONIFER_QUEUE_COMPUTE, CONIFER_QUEUE_DOWNLOAD);
  conifer_worker_copy (worker, CONIFER_QUEUE_DOWNLOAD,
                       &(ConiferCopy){ to, made, sample->device, worker->device });
  return (Arrival){ 0 };
}

/* Its output is the part of the sample's values that begins in this block. */
static ConiferSampleCall call_for (const ConiferSample *sample, const ConiferBlock *block) {
  int factor = factor_of (sample);
  ConiferSampleCall call = { .input = *block, .factor = { factor, factor, factor } };
  claim (sample, 0, (ConiferRange){ 0, block->width }, &call);
  ConiferRange rows = claim (sample, 1, conifer_block_rows (block), &call);
  ConiferRange planes = claim (sample, 2, conifer_block_span (block), &call);
  call.output = conifer_block_crop (conifer_sample_destination (sample), rows, planes);
  call.output.unit = sample->element == CONIFER_ELEMENT_HALF ? sample->unit : 1;
  return call;
}

static void reduce (ConiferWorker *worker, const ConiferSampleCall *call) {
  conifer_worker_allow_stop (worker);
  if (worker->error == NULL)
    conifer_device_sample (worker->device, call, &worker->error);
  conifer_worker_forbid_stop (worker);
}

static void take_sample (const ConiferSample *sample, ConiferWorker *worker, const ConiferBlock *block,
                         Arrival *due) {
  ConiferSampleCall call = call_for (sample, block);
  ConiferBlock destination = call.output;
  if (conifer_block_is_empty (&destination))
    return;
  if (sample->device == worker->device) {
    reduce (worker, &call);
    return;
  }

  int batch = conifer_worker_dispatch_planes (worker, &destination);
  for (int first = 0; first < destination.planes && !conifer_worker_has_stopped (worker); first += batch) {
    ConiferBlock piece = conifer_block_cut (destination, first, batch);
    call.output =
        conifer_block_dense (piece, conifer_worker_take_stage (worker, CONIFER_QUEUE_COMPUTE), piece.element);
    call.output.unit = destination.unit;
    reduce (worker, &call);
    Arrival next = send_off (worker, call.output, piece, sample);
    conifer_worker_release_stages (worker, CONIFER_QUEUE_DOWNLOAD);
    receive (worker, due);
    *due = next;
    call.first[2] += batch * call.factor[2];
  }
}

static void sample_block (const ConiferOperation *operation, ConiferWorker *worker,
                          ConiferBlock *const *blocks) {
  const Sampling *self = (const Sampling *) operation;
  Arrival due = { 0 };
  for (int i = 0; i < self->n_samples; i++)
    take_sample (&self->samples[i], worker, blocks[0], &due);
  receive (worker, &due);
}

static gboolean is_well_formed (const ConiferArray *array, const ConiferSample *sample) {
  for (int axis = 0; axis < 3; axis++)
    if (sample->first[axis] < 0 || sample->count[axis] < 1
        || sample->count[axis] > array->size[axis] - sample->first[axis])
      return FALSE;
  return sample->device == NULL || (array->engine->cluster == NULL && !conifer_array_is_small (array));
}

gboolean conifer_array_sample (ConiferArray *self, const ConiferSample *samples, int n_samples,
                               GError **error) {
  ConiferEngine *engine = self->engine;
  ConiferRange rows = { 0 }, planes = { 0 };
  for (int i = 0; i < n_samples; i++) {
    g_return_val_if_fail (is_well_formed (self, &samples[i]), FALSE);
    rows = conifer_range_hull (rows, (ConiferRange){ samples[i].first[1], samples[i].count[1] });
    planes = conifer_range_hull (planes, (ConiferRange){ samples[i].first[2], samples[i].count[2] });
    ConiferBlock destination = conifer_sample_destination (&samples[i]);
    if (engine->cluster != NULL)
      memset (destination.data, 0, conifer_block_bytes (&destination));
  }
  if (conifer_array_is_small (self)) {
    for (int i = 0; i < n_samples; i++) {
      ConiferSampleCall call = call_for (&samples[i], &self->whole);
      conifer_cpu_sample (NULL, &call, NULL);
    }
    return conifer_engine_check (engine, error);
  }

  ConiferBlock whole = conifer_array_shape (self, CONIFER_ALL_VIEWS);
  Sampling *sampling = g_new (Sampling, 1);
  *sampling = (Sampling){ .samples = samples, .n_samples = n_samples };
  sampling->operation = (ConiferOperation){
    .run = sample_block,
    .arrays = { self },
    .access = "r",
    .shape = conifer_block_crop (whole, rows, planes),
  };
  conifer_operation_queue (&sampling->operation);
  if (!conifer_engine_check (engine, error))
    return FALSE;

  for (int i = 0; i < n_samples; i++) {
    ConiferBlock destination = conifer_sample_destination (&samples[i]);
    conifer_cluster_merge (engine->cluster, destination.data, conifer_block_bytes (&destination));
  }
  return TRUE;
}

gboolean conifer_array_get_values (ConiferArray *self, float *values, GError **error) {
  ConiferSample all = { .count = { self->size[0], self->size[1], self->size[2] } };
  all.values = values;
  return conifer_array_sample (self, &all, 1, error);
}

/* A voxel that alone attenuates by e^-64 is black to any detector. One a million times fainter still has all
 * of a half's digits. */
float conifer_preview_unit (const ConiferGrid *grid) {
  return conifer_unit_for (64 / grid->voxel_mm);
}
