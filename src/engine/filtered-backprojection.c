/* Each slab takes its shadow in batches of views. While the device filters and backprojects one batch, its
 * thread reads and uploads the next. */
#include "device/scoped-lock.h"
#include "engine/project.h"
#include "engine/scaling.h"
#include "engine/transfer.h"

#include <glib/gi18n-lib.h>

typedef struct {
  pthread_mutex_t lock;
  double done, total; /* in slices */
} Progress;

typedef struct {
  ConiferOperation operation;
  const ConiferFilteredBackprojection *job;
  const ConiferGeometry *geometry; /* of the filtered rows */
  int repeats;                     /* of each end row among them */
  ConiferBlock views;
  double norm;
  Progress *progress;
} Operation;

/* Slices that take the same views with the same weights. */
typedef struct {
  ConiferRange slices;
  ConiferBlock shadow;
  ConiferRowFilter filter;
} Section;

/* On a helix a section's shadow crosses the whole detector, but only a band of it in each of this many. */
enum { MOVING_BATCHES = 8 };

static ConiferBlock reach_into_scan (const ConiferOperation *operation, ConiferBlock slab) {
  const Operation *self = (const Operation *) operation;
  return conifer_visibility_crop_to_shadow (&self->job->volume->engine->visibility, self->views,
                                            conifer_block_span (&slab));
}

static ConiferBlock obtain (const Operation *self, ConiferWorker *worker, ConiferBlock shape) {
  const ConiferSource *source = &self->job->source;
  if (self->job->projections != NULL)
    return conifer_worker_borrow (worker, self->job->projections, shape);
  void *stage = conifer_worker_take_stage (worker, conifer_source_queue (source));
  ConiferBlock block = conifer_block_dense (shape, stage, CONIFER_ELEMENT_FLOAT);
  conifer_worker_read_source (worker, source, block);
  return block;
}

static ConiferGeometry *filtered_geometry_new (const ConiferPlan *plan, const ConiferRowFilter *filter) {
  g_autoptr (ConiferGeometry) wide = conifer_widen_detector (plan->geometry, filter->before, filter->after);
  int repeats = conifer_plan_repeated_rows (plan);
  if (repeats == 0)
    return g_steal_pointer (&wide);
  ConiferGeometry *tall =
      conifer_geometry_new (wide->beam, wide->columns, wide->rows + 2 * repeats, wide->n_views);
  for (int view = 0; view < wide->n_views; view++)
    tall->views[view] = wide->views[view];
  return tall;
}

static ConiferBlock widened (const Operation *self, ConiferBlock shape, void *memory) {
  shape.width = self->geometry->columns;
  shape.rows += 2 * self->repeats;
  return conifer_block_dense (shape, memory, CONIFER_ELEMENT_FLOAT);
}

/* Rows count from the block's first. */
static ConiferBlock some_rows (ConiferBlock block, int first, int count) {
  return conifer_block_crop (block, (ConiferRange){ block.first_row + first, count },
                             conifer_block_span (&block));
}

static void filter_batch (const Operation *self, ConiferWorker *worker, const ConiferRowFilter *filter,
                          ConiferBlock shape, ConiferBlock filtered) {
  ConiferBlock inner = some_rows (filtered, self->repeats, shape.rows);
  inner.first_row = shape.first_row;
  conifer_worker_filter (worker, filter, obtain (self, worker, shape), inner);
  conifer_worker_release_stages (worker, CONIFER_QUEUE_COMPUTE);
  for (int i = 0; i < 2 * self->repeats; i++) {
    gboolean above = i < self->repeats;
    ConiferCopy copy = { some_rows (filtered, above ? i : shape.rows + i, 1),
                         some_rows (inner, above ? 0 : shape.rows - 1, 1), worker->device, worker->device };
    conifer_worker_copy (worker, CONIFER_QUEUE_COMPUTE, &copy);
  }
}

static void report (const Operation *self, double done) {
  if (self->job->monitor == NULL)
    return;
  CONIFER_LOCK_FOR_SCOPE (&self->progress->lock);
  self->progress->done += done;
  conifer_monitor_update (self->job->monitor, _ ("Reconstructing"),
                          self->progress->done / self->progress->total, NULL);
}

static void add_batch (const Operation *self, ConiferSum *sum, const Section *section, ConiferBlock shape) {
  ConiferWorker *worker = sum->worker;
  ConiferBlock filtered = widened (self, shape, conifer_worker_get_stage (worker, 2));
  filter_batch (self, worker, &section->filter, shape, filtered);
  if (sum->block->element == CONIFER_ELEMENT_HALF)
    conifer_sum_expect (sum, self->norm * shape.planes * conifer_worker_measure (worker, filtered));
  ConiferBlock slices = conifer_block_crop (*sum->block, conifer_block_rows (sum->block), section->slices);
  conifer_worker_project (
      worker, self->geometry,
      (ConiferProjection){ CONIFER_BACKPROJECT_FDK, slices, filtered, 1, conifer_sum_take_keep (sum) });
}

/* The part of a batch that lies in the slices' shadow in its own views. */
static ConiferBlock crop_to_own_shadow (const ConiferPlan *plan, ConiferBlock shape, ConiferRange slices) {
  const ConiferGeometry *scan = plan->geometry;
  g_autoptr (ConiferGeometry) own =
      conifer_geometry_new (scan->beam, scan->columns, scan->rows, shape.planes);
  for (int plane = 0; plane < shape.planes; plane++)
    own->views[plane] = scan->views[shape.first_plane + plane * shape.plane_step];
  ConiferProjectorInfo info = conifer_plan_projector_info (plan);
  info.geometry = own;
  return conifer_block_crop (shape, conifer_projector_rows_of_slices (&info, slices),
                             conifer_block_span (&shape));
}

static void add_section (const Operation *self, ConiferSum *sum, const Section *section) {
  ConiferWorker *worker = sum->worker;
  ConiferBlock shadow = section->shadow, wide = widened (self, shadow, NULL);
  size_t most = worker->share->staging_bytes / MAX (conifer_block_plane_bytes (&wide), 1);
  g_assert (most > 0);
  gboolean moves = self->job->choose_views != NULL;
  int batch = conifer_even_length (shadow.planes,
                                   moves ? MIN (most, (size_t) shadow.planes / MOVING_BATCHES + 1) : most);
  for (int first = 0; first < shadow.planes && !conifer_worker_has_stopped (worker); first += batch) {
    ConiferBlock shape = conifer_block_cut (shadow, first, batch);
    ConiferBlock lit = moves ? crop_to_own_shadow (worker->engine->plan, shape, section->slices) : shape;
    if (!conifer_block_is_empty (&lit))
      add_batch (self, sum, section, lit);
    report (self, (double) section->slices.count * shape.planes / shadow.planes);
  }
}

static void add_chosen_sections (const Operation *self, ConiferSum *sum, const Section *whole) {
  g_autofree ConiferRayWeights *weights = g_new (ConiferRayWeights, (size_t) self->geometry->n_views);
  Section section = { .filter = whole->filter };
  section.filter.views = weights;
  conifer_sum_settle (sum);
  for (int slice = whole->slices.first, end = conifer_range_end (whole->slices); slice < end;
       slice += section.slices.count) {
    ConiferRange views;
    int count = self->job->choose_views (self->job, slice, &views, weights);
    section.slices = (ConiferRange){ slice, MIN (count, end - slice) };
    section.shadow = conifer_block_crop (whole->shadow, conifer_block_rows (&whole->shadow), views);
    sum->bound = 0; /* these slices have had nothing so far */
    add_section (self, sum, &section);
  }
}

static void reconstruct_slab (const ConiferOperation *operation, ConiferWorker *worker,
                              ConiferBlock *const *blocks) {
  const Operation *self = (const Operation *) operation;
  Section whole = { conifer_block_span (blocks[0]), reach_into_scan (operation, *blocks[0]),
                    self->job->filter };
  ConiferSum sum = conifer_sum_begin (worker, blocks[0], 0);
  (self->job->choose_views != NULL ? add_chosen_sections : add_section) (self, &sum, &whole);
  conifer_sum_end (&sum);
}

gboolean conifer_filtered_backproject (const ConiferFilteredBackprojection *job, GError **error) {
  ConiferEngine *engine = job->volume->engine;
  const ConiferGeometry *scan = engine->plan->geometry;
  g_return_val_if_fail (job->volume->space == CONIFER_SPACE_VOLUME, FALSE);
  g_return_val_if_fail (job->filter.before + job->filter.after <= CONIFER_MOST_WIDENING * scan->columns,
                        FALSE);
  g_autoptr (ConiferGeometry) geometry = filtered_geometry_new (engine->plan, &job->filter);
  Progress progress = { PTHREAD_MUTEX_INITIALIZER };

  Operation *self = g_new (Operation, 1);
  *self = (Operation){
    .operation = { .run = reconstruct_slab, .arrays = { job->volume }, .access = "w", .shape = conifer_array_shape (job->volume, CONIFER_ALL_VIEWS), .input = job->projections, .reach = reach_into_scan, },
    .job = job,
    .geometry = geometry,
    .repeats = conifer_plan_repeated_rows (engine->plan),
    .views = job->projections != NULL ? conifer_array_shape (job->projections, job->views)
                                      : (ConiferBlock){ .width = scan->columns, .rows = scan->rows, .planes = scan->n_views, .plane_step = 1 },
    .norm = conifer_projection_norm (engine->plan, CONIFER_BACKPROJECT_FDK),
    .progress = &progress,
  };
  for (int i = 0; i < engine->n_workers; i++)
    progress.total += engine->workers[i].share->slices.count;

  /* Alone in its pass, since that may discard what it writes. */
  conifer_engine_flush (engine);
  conifer_operation_queue (&self->operation);
  if (job->finish != NULL)
    conifer_array_step (job->finish);
  if (job->sink.write != NULL && engine->cluster != NULL)
    return conifer_array_store (job->volume, &job->sink, error);
  if (job->sink.write != NULL)
    conifer_queue_store (job->volume, &job->sink, job->discard, !job->source.reads_whole_views);
  return conifer_engine_check (engine, error);
}
