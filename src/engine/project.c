/* H and its transpose, where each block of the output borrows the input that reaches it. */
#include "engine/project.h"

#include "engine/scaling.h"
#include "engine/transfer.h"

/* For the overshoot of interpolation, and for oblique rays. */
#define NORM_MARGIN 4
/* Where the source is inside the grid, the magnification at the corners means nothing. */
#define LEAST_DEPTH_RATIO 0.05

typedef struct {
  ConiferOperation operation;
  ConiferProjectionTerms terms;
  double norm; /* with the gain */
} Operation;

static double largest_magnification (const ConiferPlan *plan, int view) {
  double camera[3][4];
  conifer_geometry_camera (plan->geometry, view, camera);
  ConiferVec3 slope = { camera[2][0], camera[2][1], camera[2][2] };
  double centre = fabs (conifer_vec3_dot (slope, plan->grid.centre_mm) + camera[2][3]);
  const int *size = plan->grid.size;
  double spread = plan->grid.voxel_mm / 2
                  * (fabs (slope.x) * size[0] + fabs (slope.y) * size[1] + fabs (slope.z) * size[2]);
  return 1 / fmax (centre - spread, LEAST_DEPTH_RATIO * fmax (centre, spread));
}

double conifer_projection_norm (const ConiferPlan *plan, ConiferDirection direction) {
  if (plan->precision != CONIFER_PRECISION_HALF)
    return 0;
  const int *size = plan->grid.size;
  double voxel_mm = plan->grid.voxel_mm, most = 0;
  if (direction == CONIFER_PROJECT)
    return NORM_MARGIN * voxel_mm * conifer_vec3_length ((ConiferVec3){ size[0], size[1], size[2] });
  for (int index = 0; index < plan->geometry->n_views; index++) {
    const ConiferView *view = &plan->geometry->views[index];
    double squared = pow (largest_magnification (plan, index), 2);
    double pixel_mm2 = conifer_vec3_length (conifer_vec3_cross (view->column_step_mm, view->row_step_mm));
    double rays_a_voxel = fmax (squared * voxel_mm * voxel_mm / pixel_mm2, 1);
    most = fmax (most, direction == CONIFER_BACKPROJECT_FDK ? squared : voxel_mm * rays_a_voxel);
  }
  return NORM_MARGIN * most;
}

static ConiferBlock reach_into_volume (const ConiferOperation *operation, ConiferBlock output) {
  ConiferBlock whole = conifer_array_shape (operation->input, CONIFER_ALL_VIEWS);
  ConiferRange slices = conifer_visibility_slices_seen (&operation->input->engine->visibility, &output);
  return conifer_block_crop (whole, conifer_block_rows (&whole), slices);
}

static void project_block (const ConiferOperation *operation, ConiferWorker *worker,
                           ConiferBlock *const *blocks) {
  const Operation *self = (const Operation *) operation;
  ConiferBlock seen = reach_into_volume (operation, *blocks[0]);
  ConiferSum sum = conifer_sum_begin (worker, blocks[0], self->terms.keep);
  conifer_scaling_look_up (operation->input, &seen);
  conifer_sum_expect (&sum, self->norm * conifer_block_bound (&seen));

  int batch = MIN (conifer_worker_batch (worker, operation->input, seen), worker->share->block_slices);
  if (batch < seen.planes)
    conifer_sum_settle (&sum);
  for (int first = 0; first < seen.planes && !conifer_worker_has_stopped (worker); first += batch) {
    ConiferBlock slab = conifer_block_cut (seen, first, batch), band = *blocks[0];
    if (batch < seen.planes)
      band =
          conifer_visibility_crop_to_shadow (&worker->engine->visibility, band, conifer_block_span (&slab));
    if (conifer_block_is_empty (&band))
      continue;
    slab = conifer_worker_borrow (worker, operation->input, slab);
    conifer_worker_project (
        worker, worker->engine->plan->geometry,
        (ConiferProjection){ CONIFER_PROJECT, slab, band, self->terms.gain, conifer_sum_take_keep (&sum) });
    conifer_worker_release_stages (worker, CONIFER_QUEUE_COMPUTE);
  }
  conifer_sum_end (&sum);
}

static ConiferBlock reach_into_scan (const ConiferOperation *operation, ConiferBlock output) {
  ConiferBlock views = conifer_array_shape (operation->input, ((const Operation *) operation)->terms.views);
  return conifer_visibility_crop_to_shadow (&operation->input->engine->visibility, views,
                                            conifer_block_span (&output));
}

static void backproject_block (const ConiferOperation *operation, ConiferWorker *worker,
                               ConiferBlock *const *blocks) {
  const Operation *self = (const Operation *) operation;
  ConiferBlock shadow = reach_into_scan (operation, *blocks[0]);
  ConiferSum sum = conifer_sum_begin (worker, blocks[0], self->terms.keep);
  conifer_scaling_look_up (operation->input, &shadow);
  conifer_sum_expect (&sum, self->norm * shadow.planes * conifer_block_bound (&shadow));

  int batch = conifer_worker_batch (worker, operation->input, shadow);
  for (int first = 0; shadow.rows > 0 && first < shadow.planes && !conifer_worker_has_stopped (worker);
       first += batch) {
    ConiferBlock views =
        conifer_worker_borrow (worker, operation->input, conifer_block_cut (shadow, first, batch));
    conifer_worker_project (worker, worker->engine->plan->geometry,
                            (ConiferProjection){ CONIFER_BACKPROJECT, *blocks[0], views, self->terms.gain,
                                                 conifer_sum_take_keep (&sum) });
    conifer_worker_release_stages (worker, CONIFER_QUEUE_COMPUTE);
  }
  conifer_sum_end (&sum);
}

static void queue_operator (const ConiferProjectionTerms *terms, ConiferDirection direction) {
  gboolean forward = direction == CONIFER_PROJECT;
  ConiferArray *output = forward ? terms->projections : terms->volume;
  Operation *self = g_new (Operation, 1);
  self->operation = (ConiferOperation){
    .run = forward ? project_block : backproject_block,
    .arrays = { output },
    .access = terms->keep == 0 ? "w" : "u",
    .shape = conifer_array_shape (output, forward ? terms->views : CONIFER_ALL_VIEWS),
    .input = forward ? terms->volume : terms->projections,
    .reach = forward ? reach_into_volume : reach_into_scan,
  };
  self->terms = *terms;
  self->norm = fabsf (terms->gain) * conifer_projection_norm (output->engine->plan, direction);
  conifer_operation_queue (&self->operation);
}

static gboolean is_well_formed (const ConiferProjectionTerms *terms) {
  return terms->volume->space == CONIFER_SPACE_VOLUME
         && terms->projections->space == CONIFER_SPACE_PROJECTIONS
         && terms->volume->engine == terms->projections->engine && terms->views.first >= 0;
}

void conifer_project (ConiferArray *projections, ConiferArray *volume, ConiferViews views, float gain,
                      float keep) {
  ConiferProjectionTerms terms = { volume, projections, views, gain, keep };
  g_return_if_fail (is_well_formed (&terms));
  if (!conifer_project_by_slabs (&terms))
    queue_operator (&terms, CONIFER_PROJECT);
}

void conifer_backproject (ConiferArray *volume, ConiferArray *projections, ConiferViews views, float gain,
                          float keep) {
  ConiferProjectionTerms terms = { volume, projections, views, gain, keep };
  g_return_if_fail (is_well_formed (&terms));
  queue_operator (&terms, CONIFER_BACKPROJECT);
}
