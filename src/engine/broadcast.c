#include "engine/broadcast.h"

#include "base/error.h"
#include "engine/scaling.h"
#include "engine/transfer.h"

#include <string.h>

/* Of a small array, the values that these rows and views of the projections meet. */
static ConiferRange values_met (const ConiferArray *small, ConiferRange rows, ConiferRange views) {
  int width = small->size[0];
  return small->space == CONIFER_SPACE_VIEWS ? views
                                             : (ConiferRange){ rows.first * width, rows.count * width };
}

static ConiferRange values_of_share (const ConiferArray *small, int index) {
  const ConiferShare *share = &small->engine->plan->shares[index];
  return values_met (small, share->rows, share->views);
}

void conifer_small_sums_begin (ConiferSmallOperand *self) {
  ConiferEngine *engine = self->array->engine;
  self->by_share = g_new0 (double *, engine->plan->n_shares);
  for (int share = 0; share < engine->plan->n_shares && engine->error == NULL; share++) {
    size_t count = (size_t) values_of_share (self->array, share).count;
    self->by_share[share] = conifer_allocate (MAX (count, 1), sizeof (double), &engine->error);
    if (self->by_share[share] != NULL)
      memset (self->by_share[share], 0, count * sizeof (double));
  }
}

void conifer_small_sums_end (ConiferSmallOperand *self) {
  const ConiferEngine *engine = self->array->engine;
  float *values = self->array->whole.data;
  for (int share = 0; share < engine->plan->n_shares; share++) {
    g_autofree double *sums = self->by_share[share];
    ConiferRange range = values_of_share (self->array, share);
    if (engine->error != NULL)
      continue;
    conifer_cluster_broadcast (engine->cluster, sums, (size_t) range.count * sizeof *sums,
                               engine->plan->shares[share].device.rank);
    for (int i = 0; i < range.count; i++)
      values[range.first + i] = (float) (values[range.first + i] + sums[i]);
  }
  g_free ((void *) self->by_share);
}

static void broadcast (const ConiferArray *small, const ConiferBlock *block, GArray *table,
                       ConiferBroadcast *place) {
  ConiferRange range = values_met (small, conifer_block_rows (block), conifer_block_span (block));
  *place = small->space == CONIFER_SPACE_VIEWS
               ? (ConiferBroadcast){ .plane_stride = 1 }
               : (ConiferBroadcast){ .column_stride = 1, .row_stride = block->width };
  place->offset = (int) table->len - range.first;
  g_array_append_vals (table, (float *) small->whole.data + range.first, (guint) range.count);
}

/* The device takes the means across the views or across the rows, either of which reads memory in order. */
static void add_terms (ConiferWorker *worker, const ConiferSmallOperand *operand, ConiferBlock terms) {
  gboolean by_view = operand->array->space == CONIFER_SPACE_VIEWS;
  ConiferSampleCall call = { .input = terms,
                             .end = { terms.width, terms.rows, terms.planes },
                             .factor = { 1, by_view ? terms.rows : 1, by_view ? 1 : terms.planes } };
  ConiferBlock shape = terms;
  shape.rows /= call.factor[1];
  shape.planes /= call.factor[2];
  call.output =
      conifer_block_dense (shape, conifer_worker_take_stage (worker, CONIFER_QUEUE_COMPUTE), terms.element);
  if (worker->error == NULL)
    conifer_device_sample (worker->device, &call, &worker->error);
  ConiferDelivery delivery = conifer_worker_dispatch (worker, call.output);
  conifer_worker_release_stages (worker, CONIFER_QUEUE_DOWNLOAD);
  conifer_worker_wait (worker, delivery.ready);

  const float *means = delivery.block.data;
  double *sums = operand->by_share[worker->index], count = call.factor[1] * call.factor[2];
  int first = values_met (operand->array, conifer_block_rows (&terms), conifer_block_span (&terms)).first
              - values_of_share (operand->array, worker->index).first;
  for (int i = 0; i < shape.width * shape.rows * shape.planes && worker->error == NULL; i++)
    sums[first + (by_view ? i / shape.width * shape.plane_step : i)] += count * means[i];
}

/* The terms lie in the stage that only the compute queue uses. */
static void run_batch (ConiferWorker *worker, ConiferStepCall call, ConiferRange planes,
                       const ConiferSmallOperand *operands, ConiferTotals *totals) {
  char *stage = conifer_worker_get_stage (worker, 2);
  for (int a = 0; a < call.kind->n_arrays && stage != NULL; a++)
    if (operands[a].array == NULL) {
      call.blocks[a] = conifer_block_cut (call.blocks[a], planes.first, planes.count);
    } else if (operands[a].by_share != NULL) {
      call.blocks[a] = conifer_block_dense (call.blocks[0], stage, CONIFER_ELEMENT_FLOAT);
      stage += conifer_block_bytes (&call.blocks[a]);
    }
  ConiferTotals part = { 0 };
  if (worker->error == NULL
      && conifer_device_step (worker->device, &call, totals != NULL ? &part : NULL, &worker->error)
      && totals != NULL)
    conifer_totals_add (totals, &part);
  for (int a = 0; a < call.kind->n_arrays && worker->error == NULL; a++)
    if (operands[a].by_share != NULL)
      add_terms (worker, &operands[a], call.blocks[a]);
}

void conifer_worker_step_with_small (ConiferWorker *worker, ConiferStepCall *call,
                                     ConiferBlock *const *blocks, const ConiferSmallOperand *operands,
                                     ConiferTotals *totals) {
  g_autoptr (GArray) table = g_array_new (FALSE, FALSE, sizeof (float));
  size_t n_summed = 0;
  for (int a = 0; a < call->kind->n_arrays; a++)
    if (operands[a].by_share != NULL)
      n_summed++;
    else if (operands[a].array != NULL)
      broadcast (operands[a].array, blocks[0], table, &call->broadcasts[a]);
  call->table = (const float *) table->data;
  call->table_length = table->len;

  int planes = blocks[0]->planes, batch = planes;
  size_t row_bytes = (size_t) blocks[0]->width * sizeof (float);
  if (n_summed > 0)
    batch = conifer_even_length (
        planes, MIN (worker->share->staging_bytes / (n_summed * row_bytes * (size_t) blocks[0]->rows),
                     worker->engine->plan->transfer_bytes / row_bytes));
  conifer_scaling_choose_units (worker, call, blocks);
  for (int first = 0; first < planes && !conifer_worker_has_stopped (worker); first += batch)
    run_batch (worker, *call, (ConiferRange){ first, batch }, operands, totals);
  conifer_scaling_take_units (worker, call, blocks);
}
