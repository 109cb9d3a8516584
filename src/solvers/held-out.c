#include "engine/step.h"
#include "solvers/loss.h"

/* r holds the prediction. Dark rays count less for their noise. Bright ones count no more than the rest, or
 * the few that graze the sample, which no voxels can match, would decide. */
CONIFER_STEP (weigh_residual, (r, g, exponent), "urr", 0, float hardness, most_weight) {
  float weight = conifer_statistical_weight (v->exponent, a->hardness);
  v->r = sqrtf (weight < a->most_weight ? weight : a->most_weight) * (v->r - v->g);
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/held-out.h"

#include "base/error.h"
#include "solvers/blur/blurred.h"
#include "solvers/blur/excerpt.h"
#include "solvers/fdk.h"
#include "solvers/subscan.h"

/* Odd, so that the views held out are spread over the subsets. */
enum { HELD_OUT_PERIOD = 9, LEAST_TRIAL_STEPS = 3 };

/* A trial's steps times a voxel's relative uncertainty, where its ranking stops changing on foam and rock. */
static const double STEPS_TIMES_UNCERTAINTY = 1.4;
/* The gain added at the finest detail that voxels hold: about what averaging over a voxel takes from it. */
static const double PREDICTION_SHARPENING = 0.35;
/* In cycles a voxel. Beyond this, the residual of mbir's images tells more of the views' noise than of their
 * own error. It is set on foam, rock, fibres and ellipsoids. */
static const double FINEST_FOR_MBIR = 0.3;

static int held_out_period (int n_views) {
  return MIN (HELD_OUT_PERIOD, n_views);
}

gboolean conifer_view_is_held_back (int view, int n_views) {
  return conifer_view_kept (view, held_out_period (n_views)) == 0;
}

/* On the slab's arrays or else the solver's own, which it borrows. */
static ConiferSolver trial_solver (const ConiferProblem *whole, const ConiferSlab *slab) {
  ConiferSolver trial = { .problem = *whole, .state = { .surveyed = TRUE, .outside_known = TRUE } };
  ConiferProblem *problem = &trial.problem;
  if (slab->engine != NULL) {
    problem->model.engine = slab->engine;
    problem->model.plan = conifer_engine_get_plan (slab->engine);
    problem->model.measured = slab->measured;
    problem->model.data = slab->data != NULL ? slab->data : slab->measured;
    problem->image = slab->image;
  }
  problem->options.auto_strength = problem->options.auto_prior = FALSE;
  problem->options.start = CONIFER_START_FDK;
  problem->model.held_out_period = whole->options.kernel != NULL
                                       ? CONIFER_HOLD_OUT_SCATTERED
                                       : held_out_period (whole->model.plan->geometry->n_views);
  problem->model.passes = 0;
  return trial;
}

/* Real edges are sharper than any voxel's mean, so an image whose edges overshoot predicts them best.
 * Sharpening every prediction along its rows takes that advantage away. */
static void keep_from_overshooting (ConiferArray *predicted, ConiferViews views, double voxel_pixels) {
  int columns = conifer_array_get_size (predicted)[0], length = conifer_row_filter_length (2 * columns);
  g_autofree float *response = g_new (float, length / 2 + 1);
  for (int k = 0; k <= length / 2; k++) {
    double sine = sin (G_PI * MIN (k * voxel_pixels / length, 0.5));
    response[k] = (float) (1 + PREDICTION_SHARPENING * sine * sine);
  }
  conifer_array_filter (predicted, views,
                        &(ConiferRowFilter){ .length = length, .response = response, .taper = columns / 2 });
}

/* Projecting hides fine detail, so a plain norm would choose too weak a prior. By the Fourier slice theorem
 * the image's norm is that of its projections under the ramp's root. */
static void weigh_as_in_the_image (ConiferArray *residual, ConiferViews views, const ConiferModel *model) {
  double finest = conifer_solver_options_are_statistical (model->options) && !model->options->searches_as_0_1
                      ? FINEST_FOR_MBIR
                      : 0.5;
  int length = conifer_row_filter_length (2 * conifer_array_get_size (residual)[0]);
  g_autofree float *response = conifer_ramp_response_new (length, CONIFER_WINDOW_RAM_LAK);
  for (int k = 0; k <= length / 2; k++)
    response[k] = k * model->survey.voxel_pixels <= finest * length ? sqrtf (response[k]) : 0;
  conifer_array_filter (residual, views, &(ConiferRowFilter){ .length = length, .response = response });
}

/* Of the prediction less the data, which it spoils. */
static double squared_residual (const ConiferModel *model, ConiferArray *predicted, ConiferViews views,
                                ConiferRange rows) {
  CONIFER_APPLY (weigh_residual, .r = predicted, .g = model->data, .exponent = model->measured,
                 .hardness = (float) model->survey.hardness,
                 .most_weight = model->options->searches_as_0_1 ? 1 : (float) model->survey.mean_weight,
                 .views = views);
  weigh_as_in_the_image (predicted, views, model);
  if (rows.count > 0)
    conifer_subscan_mask (predicted, rows, 1);
  return conifer_array_moments (predicted, views).squares;
}

/* Relative to that of an empty image. With no rows given, all count. */
static double held_out_error (ConiferProblem *problem, ConiferRange rows) {
  int period = held_out_period (problem->model.plan->geometry->n_views);
  ConiferViews views = { period / 2, period };
  ConiferArray *predicted = conifer_work_scratch (&problem->work, CONIFER_SPACE_PROJECTIONS);
  if (problem->options.kernel != NULL)
    return conifer_blurred_held_out_error (&problem->model, problem->image, predicted);
  conifer_array_fill (predicted, 0);
  double whole = squared_residual (&problem->model, predicted, views, rows);
  conifer_model_forward (&problem->model, predicted, problem->image, views);
  keep_from_overshooting (predicted, views, problem->model.survey.voxel_pixels);
  conifer_model_explain (&problem->model, predicted, views);
  return conifer_relative_norm (squared_residual (&problem->model, predicted, views, rows), whole);
}

gboolean conifer_solver_held_back_error (ConiferSolver *solver, ConiferRange rows, double *held_back,
                                         GError **error) {
  if (!conifer_solver_start (solver, error) || !conifer_solver_allocate_work (solver, error))
    return FALSE;
  *held_back = held_out_error (&solver->problem, rows);
  return conifer_engine_check (solver->problem.model.engine, error);
}

gboolean conifer_can_rehearse (const ConiferSolver *solver) {
  enum { FEWEST_VIEWS = 4, FEWEST_ELEMENTS = 32 };
  const ConiferGeometry *data = solver->problem.model.plan->geometry;
  return solver->problem.options.kernel != NULL
             ? (double) data->columns * data->rows * data->n_views >= FEWEST_ELEMENTS
             : data->n_views >= FEWEST_VIEWS;
}

gboolean conifer_rehearsal_init (ConiferRehearsal *self, ConiferSolver *whole, GError **error) {
  const ConiferProblem *problem = &whole->problem;
  *self = (ConiferRehearsal){ .whole = whole };
  conifer_solver_drop_work (whole);
  if (!(problem->options.kernel != NULL ? conifer_excerpt_init : conifer_slab_init) (&self->slab, problem,
                                                                                     error))
    return FALSE;
  self->solver = trial_solver (problem, &self->slab);
  if (self->slab.engine != NULL || (problem->origin != CONIFER_IMAGE_OTHER && !whole->state.start_has_ends))
    return TRUE;
  self->parked = conifer_allocate (conifer_grid_voxels (&problem->model.plan->grid), sizeof (float), error);
  return self->parked != NULL && conifer_array_get_values (problem->image, self->parked, error);
}

/* A slab's edges never come to rest, so its trials take all the steps that they may. With views enough, the
 * noisier the scan the fewer it needs; but a strong prior acts slowly, and detail comes back more slowly than
 * it goes. */
static int trial_steps (const ConiferRehearsal *self, const ConiferSolverOptions *next) {
  const ConiferProblem *problem = &self->solver.problem;
  const ConiferSurvey *survey = &problem->model.survey;
  int usual = conifer_method_class (next->method)->trial.steps;
  if (self->slab.engine == NULL || !next->stops_in_noise || !conifer_solver_options_are_statistical (next)
      || survey->views_per_voxel < survey->width_mm / survey->voxel_mm)
    return usual;
  gboolean weakens = self->solver.state.iteration > 0 && next->prior == problem->options.prior
                     && next->strength < problem->options.strength;
  double steps = round (STEPS_TIMES_UNCERTAINTY
                        * sqrt (MAX (next->prior == problem->options.prior ? next->strength : 1, 1))
                        / MAX (conifer_survey_relative_uncertainty (survey), 0.01));
  return (int) MIN (MAX (steps, LEAST_TRIAL_STEPS) + 2 * weakens, usual);
}

gboolean conifer_rehearsal_run (ConiferRehearsal *self, ConiferPrior prior, double strength,
                                ConiferHeldOut *result, GError **error) {
  ConiferSolver *trial = &self->solver;
  ConiferSolverOptions options = trial->problem.options;
  options.prior = prior;
  options.strength = strength;
  int steps = trial_steps (self, &options);
  if (!conifer_solver_set_options (trial, &options, error))
    return FALSE;
  /* The first has the furthest to go, and would lose for that alone. */
  const ConiferMethodClass *method = conifer_method_class (options.method);
  int care = trial->state.iteration == 0 || (options.searches_as_0_1 && self->slab.engine != NULL) ? 2 : 1;
  care *= options.detector_blur > 0 ? 2 : 1; /* what a blur hides comes slowly */
  care *= options.kernel != NULL ? conifer_blurred_patience (trial->problem.model.data) : 1;
  int most_steps = care * steps;
  double near_enough = method->trial.change / (care * care);
  ConiferProgress progress = { 0 };
  for (int step = 0; step < most_steps && (step < LEAST_TRIAL_STEPS || progress.change > near_enough); step++)
    if (!conifer_solver_step (trial, &progress, error))
      return FALSE;
  *result = (ConiferHeldOut){ trial->problem.penalty.lambda, strength,
                              held_out_error (&trial->problem, self->slab.core) };
  return conifer_engine_check (trial->problem.model.engine, error);
}

gboolean conifer_rehearsal_finish (ConiferRehearsal *self, GError **error) {
  ConiferProblem *whole = &self->whole->problem;
  const ConiferModel *model = &self->solver.problem.model;
  conifer_solver_drop_work (&self->solver);
  whole->model.passes += model->passes * model->plan->grid.size[2] / whole->model.plan->grid.size[2];
  if (self->slab.engine != NULL)
    return TRUE;
  if (whole->options.searches_as_0_1) { /* which went on from the last trial */
    whole->origin = CONIFER_IMAGE_OTHER;
    return TRUE;
  }
  if (self->parked != NULL)
    return conifer_array_set_values (whole->image, self->parked, error);
  return conifer_solver_make_start (self->whole, error);
}

void conifer_rehearsal_clear (ConiferRehearsal *self) {
  conifer_solver_drop_work (&self->solver);
  conifer_slab_clear (&self->slab);
  g_clear_pointer (&self->parked, g_free);
}
#endif
