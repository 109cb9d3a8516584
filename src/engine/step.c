/* Element-wise steps and stencils on arrays. */
#include "cpu/operations.h"
#include "engine/broadcast.h"
#include "engine/operation.h"
#include "engine/scaling.h"
#include "engine/transfer.h"

#include <string.h>

typedef struct {
  ConiferOperation operation;
  ConiferStepCall call;
  gboolean reduces;
  char access[CONIFER_STEP_ARRAYS + 1]; /* without the small arrays, which are no part of a pass */
  const ConiferSmallOperand *small;     /* NULL where it has none */
} Step;

/* One side's halos share a stage. */
static void gather_halos (const ConiferOperation *operation, ConiferWorker *worker, ConiferRange slices,
                          ConiferBlock *halos) {
  ConiferBlock shape = conifer_block_crop (operation->shape, conifer_block_rows (&operation->shape), slices);
  if (conifer_block_is_empty (&shape))
    return;
  char *stage = conifer_worker_take_stage (worker, CONIFER_QUEUE_GATHER);
  for (int a = 0; stage != NULL && operation->access[a] == 'n'; a++) {
    g_assert ((size_t) (a + 1) * conifer_block_bytes (&shape) <= worker->share->staging_bytes);
    halos[a] = conifer_worker_gather (worker, operation->arrays[a], shape,
                                      stage + (size_t) a * conifer_block_bytes (&shape));
  }
}

static void run_step (const ConiferOperation *operation, ConiferWorker *worker, ConiferBlock *const *blocks) {
  const Step *self = (const Step *) operation;
  ConiferStepCall call = self->call;
  ConiferRange slices = conifer_block_span (blocks[0]);
  gather_halos (operation, worker, (ConiferRange){ slices.first - operation->radius, operation->radius },
                call.before);
  gather_halos (operation, worker, (ConiferRange){ conifer_range_end (slices), operation->radius },
                call.after);

  ConiferTotals totals = { 0 };
  conifer_worker_allow_stop (worker);
  ConiferBlock none = { 0 }, *all[CONIFER_STEP_ARRAYS];
  for (int a = 0; a < CONIFER_STEP_ARRAYS; a++)
    all[a] = blocks[a] != NULL ? blocks[a] : &none;
  if (self->small != NULL)
    conifer_worker_step_with_small (worker, &call, all, self->small, self->reduces ? &totals : NULL);
  else
    conifer_worker_step (worker, &call, all, self->reduces ? &totals : NULL);
  conifer_worker_forbid_stop (worker);
  conifer_totals_add (&worker->totals, &totals);
  conifer_worker_release_stages (worker, CONIFER_QUEUE_COMPUTE);
}

/* Those of the step's own space come first. */
static int count_own_arrays (const ConiferStepKind *kind) {
  return (int) strcspn (kind->access, "bs");
}

static gboolean is_well_formed (const ConiferStep *step) {
  const char *access = step->kind->access;
  int n_own = count_own_arrays (step->kind), n_summed = 0;
  for (int a = 0; a < step->kind->n_arrays; a++) {
    const ConiferArray *array = step->arrays[a], *first = step->arrays[0];
    if (array == NULL || array->engine != first->engine
        || !(a < n_own ? array->space == first->space
                       : first->space == CONIFER_SPACE_PROJECTIONS && conifer_array_is_small (array)))
      return FALSE;
    for (int near = 0; access[near] == 'n'; near++)
      if (array == step->arrays[near] && conifer_access_writes (access[a]))
        return FALSE;
    n_summed += access[a] == 's';
  }
  return step->views.first >= 0 && n_summed <= CONIFER_MOST_SUMMED;
}

static ConiferStepCall call_of (const ConiferStep *step) {
  ConiferStepCall call = { .kind = step->kind,
                           .rows = step->arrays[0]->size[1],
                           .planes = step->arrays[0]->size[2] };
  memcpy (call.arguments, (const void *) (step->arrays + step->kind->n_arrays), step->kind->argument_bytes);
  return call;
}

static ConiferBlock shape_of (const ConiferStep *step) {
  ConiferSpace space = step->arrays[0]->space;
  gboolean has_views = space == CONIFER_SPACE_PROJECTIONS || space == CONIFER_SPACE_VIEWS;
  return conifer_array_shape (step->arrays[0], has_views ? step->views : CONIFER_ALL_VIEWS);
}

/* Every rank has small arrays whole, and does the same to them. */
static ConiferTotals run_on_host (const ConiferStep *step) {
  ConiferStepCall call = call_of (step);
  ConiferBlock shape = shape_of (step);
  ConiferTotals totals = { 0 };
  for (int a = 0; a < step->kind->n_arrays; a++)
    call.blocks[a] = conifer_block_at (step->arrays[a]->whole, &shape);
  if (step->arrays[0]->engine->error == NULL && !conifer_block_is_empty (&shape))
    conifer_cpu_step (NULL, &call, &totals, NULL);
  return totals;
}

static void queue_step (const ConiferStep *step, const ConiferSmallOperand *small, gboolean reduces) {
  Step *self = g_new (Step, 1);
  *self = (Step){ .call = call_of (step), .reduces = reduces, .small = small };
  self->operation = (ConiferOperation){
    .run = run_step,
    .access = self->access,
    .shape = shape_of (step),
    .radius = step->arrays[0]->space == CONIFER_SPACE_VOLUME ? step->kind->radius : 0,
  };
  for (int a = 0; a < count_own_arrays (step->kind); a++) {
    self->access[a] = step->kind->access[a];
    self->operation.arrays[a] = step->arrays[a];
  }
  conifer_operation_queue (&self->operation);
}

/* A step with small arrays ends its pass, so that nothing queued ever reads or writes one. */
static void queue_or_run (const ConiferStep *step, gboolean reduces) {
  int n_own = count_own_arrays (step->kind), n_arrays = step->kind->n_arrays;
  ConiferSmallOperand small[CONIFER_STEP_ARRAYS] = { 0 };
  for (int a = n_own; a < n_arrays; a++) {
    small[a].array = step->arrays[a];
    if (step->kind->access[a] == 's')
      conifer_small_sums_begin (&small[a]);
  }
  queue_step (step, n_own < n_arrays ? small : NULL, reduces);
  if (reduces || n_own < n_arrays)
    conifer_engine_flush (step->arrays[0]->engine);
  for (int a = n_own; a < n_arrays; a++)
    if (step->kind->access[a] == 's')
      conifer_small_sums_end (&small[a]);
}

void conifer_array_step (const ConiferStep *step) {
  g_return_if_fail (is_well_formed (step));
  if (conifer_array_is_small (step->arrays[0]))
    run_on_host (step);
  else
    queue_or_run (step, FALSE);
}

ConiferTotals conifer_array_reduce (const ConiferStep *step) {
  ConiferTotals totals = { 0 };
  g_return_val_if_fail (is_well_formed (step), totals);
  if (conifer_array_is_small (step->arrays[0]))
    return run_on_host (step);
  ConiferEngine *engine = step->arrays[0]->engine;
  queue_or_run (step, TRUE);
  if (engine->error != NULL)
    return totals;

  /* Every rank adds the shares in the same order, and so takes the same decisions. */
  int n_shares = engine->plan->n_shares;
  g_autofree ConiferTotals *shares = g_new0 (ConiferTotals, n_shares);
  for (int i = 0; i < engine->n_workers; i++)
    shares[engine->workers[i].index] = engine->workers[i].totals;
  conifer_cluster_merge (engine->cluster, shares, (size_t) n_shares * sizeof *shares);
  for (int share = 0; share < n_shares; share++)
    conifer_totals_add (&totals, &shares[share]);
  return totals;
}
