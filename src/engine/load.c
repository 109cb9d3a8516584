/* Filling arrays from outside, and from another engine's. */
#include "base/error.h"
#include "cpu/operations.h"
#include "engine/operation.h"
#include "engine/scaling.h"
#include "engine/transfer.h"

#include <string.h>

typedef struct {
  ConiferOperation operation;
  const ConiferSource *source;
} Loading;

static gboolean is_dense (const ConiferBlock *block) {
  return block->plane_stride == (size_t) block->width * (size_t) block->rows;
}

/* Planes before `first` are in place, in the block's unit. */
static void load_through_stage (const ConiferSource *source, ConiferWorker *worker, ConiferBlock *block,
                                int first, int count) {
  void *stage = conifer_worker_take_stage (worker, conifer_source_queue (source));
  ConiferBlock floats =
      conifer_block_dense (conifer_block_cut (*block, first, count), stage, CONIFER_ELEMENT_FLOAT);
  conifer_worker_read_source (worker, source, floats);
  if (block->element == CONIFER_ELEMENT_HALF) {
    ConiferBlock loaded = conifer_block_cut (*block, 0, first);
    loaded.unit = first > 0 ? block->unit : conifer_unit_for (0);
    conifer_worker_widen (worker, &loaded, conifer_worker_measure (worker, floats));
    block->unit = loaded.unit;
  }
  conifer_worker_convert (worker, conifer_block_cut (*block, first, count), floats);
  conifer_worker_release_stages (worker, CONIFER_QUEUE_COMPUTE);
}

static void load_block (const ConiferOperation *operation, ConiferWorker *worker,
                        ConiferBlock *const *blocks) {
  const ConiferSource *source = ((const Loading *) operation)->source;
  ConiferBlock floats = conifer_block_dense (*blocks[0], NULL, CONIFER_ELEMENT_FLOAT);
  int batch =
      conifer_even_length (floats.planes, worker->share->staging_bytes / conifer_block_plane_bytes (&floats));
  gboolean direct = blocks[0]->element == CONIFER_ELEMENT_FLOAT && is_dense (blocks[0]);
  conifer_worker_order (worker, CONIFER_QUEUE_COMPUTE, CONIFER_QUEUE_GATHER);
  for (int first = 0; first < floats.planes && !conifer_worker_has_stopped (worker); first += batch)
    if (direct)
      conifer_worker_read_source (worker, source, conifer_block_cut (*blocks[0], first, batch));
    else
      load_through_stage (source, worker, blocks[0], first, batch);
}

static void load_box (ConiferArray *array, const ConiferSource *source, ConiferBox box) {
  if (conifer_array_is_small (array)) {
    if (array->engine->error == NULL)
      source->read (box, conifer_block_crop (array->whole, box.rows, box.planes).data, source->data,
                    &array->engine->error);
    return;
  }
  Loading *self = g_new (Loading, 1);
  self->operation = (ConiferOperation){
    .run = load_block,
    .arrays = { array },
    .access = "w",
    .shape = conifer_block_crop (conifer_array_shape (array, CONIFER_ALL_VIEWS), box.rows, box.planes),
  };
  self->source = source;
  conifer_operation_queue (&self->operation);
  conifer_engine_flush (array->engine);
}

gboolean conifer_array_load (ConiferArray *self, const ConiferSource *source, GError **error) {
  g_return_val_if_fail (source->read != NULL || !conifer_array_is_small (self), FALSE);
  load_box (self, source, (ConiferBox){ { 0, self->size[1] }, { 0, self->size[2] } });
  return conifer_engine_check (self->engine, error);
}

/* A resident slab is always in one unit, which loading a part of it has not left it in. */
static void restore_one_unit (ConiferArray *array) {
  if (array->exponents != NULL)
    conifer_array_scale (array, 1);
}

gboolean conifer_array_load_box (ConiferArray *self, ConiferBox box, const ConiferSource *source,
                                 GError **error) {
  load_box (self, source, box);
  restore_one_unit (self);
  return conifer_engine_check (self->engine, error);
}

gboolean conifer_source_read_block (ConiferBox box, float *values, void *block, GError **error) {
  ConiferBlock from = conifer_block_crop (*(const ConiferBlock *) block, box.rows, box.planes);
  if (!conifer_block_is_empty (&from))
    conifer_cpu_copy (&(ConiferCopy){ conifer_block_dense (from, values, from.element), from });
  return TRUE;
}

static void load_memory (ConiferArray *array, ConiferRange planes, const float *values) {
  ConiferBlock shape =
      conifer_block_cut (conifer_array_shape (array, CONIFER_ALL_VIEWS), planes.first, planes.count);
  ConiferBlock memory = conifer_block_dense (shape, (float *) values, CONIFER_ELEMENT_FLOAT);
  load_box (array, &(ConiferSource){ .read = conifer_source_read_block, .data = &memory },
            (ConiferBox){ { 0, array->size[1] }, planes });
}

gboolean conifer_array_set_values (ConiferArray *self, const float *values, GError **error) {
  load_memory (self, (ConiferRange){ 0, self->size[2] }, values);
  return conifer_engine_check (self->engine, error);
}

static gboolean load_batch (ConiferRange planes, const float *values, void *array, GError **error) {
  load_memory (array, planes, values);
  return conifer_engine_check (((ConiferArray *) array)->engine, error);
}

void conifer_array_copy (ConiferArray *y, ConiferArray *x) {
  g_return_if_fail (memcmp (x->size, y->size, sizeof x->size) == 0);
  if (x->engine == y->engine) {
    conifer_array_axpby (y, 1, x, 0);
    return;
  }
  GError *error = NULL;
  conifer_array_visit (x, &(ConiferSink){ load_batch, y }, &error);
  conifer_engine_keep_error (y->engine, error);
  restore_one_unit (y);
  conifer_engine_flush (y->engine);
}
