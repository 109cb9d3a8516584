/* Forward projection in which the volume stays put. In each round every device projects its slab onto a batch
 * of views, and meanwhile collects what the others cast on its band in the round before. What crosses is in
 * proportion to the views, so a subset costs no more than its share. */
#include "base/rounding.h"
#include "engine/mpi/ghosts.h"
#include "engine/project.h"
#include "engine/scaling.h"
#include "engine/transfer.h"

typedef struct {
  ConiferProjectionTerms terms;
  ConiferBlock views;
  int batch, n_batches, round;
  double bound;          /* on what the slabs add to a pixel */
  ConiferArray casts[2]; /* by turns; their parts are the slabs' shadows, and overlap */
  ConiferBlock *bands;   /* by share */
} Projection;

static size_t aligned (size_t bytes) {
  return CONIFER_ROUND_UP (bytes, CONIFER_BLOCK_ALIGNMENT);
}

/* The views for which every stage holds a shadow, and all that is cast on a band from elsewhere. */
static size_t most_views (const ConiferPlan *plan, size_t row_bytes) {
  size_t most = G_MAXINT, padding = (size_t) plan->n_shares * CONIFER_BLOCK_ALIGNMENT;
  for (const ConiferShare *share = plan->shares; share < plan->shares + plan->n_shares; share++) {
    size_t foreign_rows = 0;
    for (const ConiferShare *other = plan->shares; other < plan->shares + plan->n_shares; other++)
      foreign_rows += other != share ? (size_t) conifer_range_overlap (other->shadow, share->rows).count : 0;
    size_t rows = MAX (MAX (foreign_rows, (size_t) share->shadow.count), 1);
    most = MIN (most, (share->staging_bytes - MIN (padding, share->staging_bytes)) / (rows * row_bytes));
  }
  return most;
}

static double bound_of_volume (ConiferArray *volume) {
  const ConiferEngine *engine = volume->engine;
  g_autofree float *units = g_new0 (float, engine->plan->n_shares);
  for (const ConiferWorker *worker = engine->workers; worker < engine->workers + engine->n_workers;
       worker++) {
    ConiferBlock slab = volume->parts[worker->index].block;
    conifer_scaling_look_up (volume, &slab);
    units[worker->index] = conifer_block_is_empty (&slab) ? 0 : slab.unit;
  }
  conifer_cluster_merge (engine->cluster, units, (size_t) engine->plan->n_shares * sizeof *units);
  ConiferBlock widest = { 0 };
  for (int share = 0; share < engine->plan->n_shares; share++)
    widest.unit = fmaxf (widest.unit, units[share]);
  return conifer_block_bound (&widest);
}

static ConiferBlock batch_of (const Projection *self, int round) {
  return conifer_block_cut (self->views, round * self->batch, self->batch);
}

static void lay_out_casts (Projection *self) {
  const ConiferEngine *engine = self->terms.volume->engine;
  ConiferBlock batch = batch_of (self, self->round);
  for (int share = 0; share < engine->plan->n_shares; share++) {
    ConiferBlock shadow =
        conifer_block_crop (batch, engine->plan->shares[share].shadow, conifer_block_span (&batch));
    ConiferPart *part = &self->casts[self->round % 2].parts[share];
    part->device = conifer_engine_get_device (engine, share);
    part->home = part->device != NULL ? CONIFER_HOME_DEVICE : CONIFER_HOME_REMOTE;
    part->block = conifer_block_dense (shadow, NULL, shadow.element);
    part->block.unit = shadow.element == CONIFER_ELEMENT_HALF ? conifer_unit_for (self->bound) : 1;
  }
}

static void open_band (Projection *self, ConiferWorker *worker) {
  ConiferArray *projections = self->terms.projections;
  ConiferBlock shape = conifer_array_share_of (projections, worker->index, self->views);
  ConiferBlock *band = &self->bands[worker->index];
  *band = conifer_block_at (projections->parts[worker->index].block, &shape);
  conifer_scaling_unify (worker, projections, band);
  ConiferSum sum = conifer_sum_begin (worker, band, self->terms.keep);
  conifer_sum_expect (&sum, self->bound);
  conifer_sum_settle (&sum);
}

static void cast (Projection *self, ConiferWorker *worker) {
  ConiferBlock *shadow = &self->casts[self->round % 2].parts[worker->index].block;
  shadow->data = conifer_worker_get_stage (worker, self->round % 2);
  ConiferBlock slab = self->terms.volume->parts[worker->index].block;
  conifer_scaling_look_up (self->terms.volume, &slab);
  if (!conifer_block_is_empty (shadow))
    conifer_worker_project (worker, worker->engine->plan->geometry,
                            (ConiferProjection){ CONIFER_PROJECT, slab, *shadow, self->terms.gain, 0,
                                                 .same_volume = self->round > 0 });
}

/* Starts to bring in the last round's casts on this worker's band, and says where each will be. */
static void collect (const Projection *self, ConiferWorker *worker, ConiferBlock *pieces) {
  const ConiferArray *casts = &self->casts[(self->round - 1) % 2];
  char *room = conifer_worker_get_stage (worker, 2);
  for (int share = 0; share < worker->engine->plan->n_shares && room != NULL; share++) {
    const ConiferBlock *shadow = &casts->parts[share].block;
    pieces[share] = conifer_block_crop (*shadow, worker->share->rows, conifer_block_span (shadow));
    if (share == worker->index)
      continue;
    pieces[share] = conifer_block_dense (pieces[share], room, shadow->element);
    pieces[share].unit = shadow->unit;
    room += aligned (conifer_block_bytes (&pieces[share]));
    conifer_worker_fetch_part (worker, CONIFER_QUEUE_GATHER, casts, share, pieces[share]);
  }
}

static void run_round (ConiferWorker *worker, void *data) {
  Projection *self = data;
  int n_shares = worker->engine->plan->n_shares;
  ConiferBlock *band = &self->bands[worker->index];
  g_autofree ConiferBlock *pieces = g_new0 (ConiferBlock, n_shares);
  if (conifer_worker_has_stopped (worker))
    return;
  if (self->round == 0)
    open_band (self, worker);
  else
    collect (self, worker, pieces);
  if (self->round < self->n_batches)
    cast (self, worker);

  conifer_worker_order (worker, CONIFER_QUEUE_GATHER, CONIFER_QUEUE_COMPUTE);
  for (int share = 0; share < n_shares; share++)
    if (!conifer_block_is_empty (&pieces[share]))
      conifer_worker_add (worker, conifer_block_at (*band, &pieces[share]), pieces[share]);
  if (self->round == self->n_batches)
    conifer_sum_end (&(ConiferSum){ worker, band, .keep = 1 });
  conifer_scaling_record (self->terms.projections, band);
}

static ConiferBlock band_of_last_round (int share, const void *data) {
  const Projection *self = data;
  return conifer_array_share_of (self->terms.projections, share, batch_of (self, self->round - 1));
}

gboolean conifer_project_by_slabs (const ConiferProjectionTerms *terms) {
  ConiferEngine *engine = terms->volume->engine;
  const ConiferPlan *plan = engine->plan;
  if (plan->n_shares == 1 || plan->placement != CONIFER_PLACEMENT_RESIDENT || plan->split_by_views)
    return FALSE;
  Projection self = { .terms = *terms, .views = conifer_array_shape (terms->projections, terms->views) };
  size_t most = most_views (plan, (size_t) self.views.width * conifer_element_bytes (self.views.element));
  if (most == 0)
    return FALSE;
  conifer_engine_flush (engine);
  if (engine->error != NULL)
    return TRUE;

  self.batch = conifer_even_length (self.views.planes, most);
  self.n_batches = CONIFER_DIVIDE_UP (self.views.planes, self.batch);
  if (plan->precision == CONIFER_PRECISION_HALF)
    self.bound = fabsf (terms->gain) * conifer_projection_norm (plan, CONIFER_PROJECT)
                 * bound_of_volume (terms->volume);
  g_autofree ConiferPart *parts = g_new0 (ConiferPart, 2 * (size_t) plan->n_shares);
  g_autofree ConiferBlock *bands = self.bands = g_new0 (ConiferBlock, plan->n_shares);
  self.casts[0] = (ConiferArray){ .engine = engine, .parts = parts };
  self.casts[1] = (ConiferArray){ .engine = engine, .parts = parts + plan->n_shares };

  for (; self.round <= self.n_batches && engine->error == NULL; self.round++) {
    ConiferArray *last = &self.casts[(self.round + 1) % 2];
    lay_out_casts (&self);
    if (self.round > 0 && engine->cluster != NULL)
      conifer_ghosts_exchange (last, band_of_last_round, &self);
    if (engine->error == NULL)
      conifer_workers_run (engine, run_round, &self);
    conifer_ghosts_clear (last);
  }
  return TRUE;
}
