/* strength auto: fits most of the views under several strengths, and takes the one that best predicts the
 * rest. */
#include "engine/step.h"
#include "solvers/loss.h"

/* r holds the prediction. */
CONIFER_STEP (weigh_residual, (r, g, exponent), "urr", 0, float hardness) {
  v->r = sqrtf (conifer_statistical_weight (v->exponent, a->hardness)) * (v->r - v->g);
}

#ifndef CONIFER_STEPS_ONLY
#include "base/rounding.h"
#include "solvers/fdk.h"
#include "solvers/slab.h"
#include "solvers/solver-private.h"
#include "solvers/subscan.h"

#include <stdlib.h>

/* Odd, so that the views held out are spread over the subsets. */
enum { HELD_OUT_PERIOD = 9, LEAST_TRIAL_STEPS = 3 };

/* The gain added at the finest detail that voxels hold: about what averaging over a voxel takes from it. */
static const double PREDICTION_SHARPENING = 0.35;
/* Errors that differ by less than this share are equal but for chance. A slab's few rows say less. */
static const double CHANCE = 0.002, CHANCE_ON_A_SLAB = 0.005;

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
  problem->options.auto_strength = FALSE;
  problem->options.start = CONIFER_START_FDK;
  problem->model.held_out_period = MIN (HELD_OUT_PERIOD, whole->model.plan->geometry->n_views);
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
 * the image's norm is that of its projections under the ramp's root, up to the finest detail that voxels
 * hold.
 */
static void weigh_as_in_the_image (ConiferArray *residual, ConiferViews views, double voxel_pixels) {
  int length = conifer_row_filter_length (2 * conifer_array_get_size (residual)[0]);
  g_autofree float *response = conifer_ramp_response_new (length, CONIFER_WINDOW_RAM_LAK);
  for (int k = 0; k <= length / 2; k++)
    response[k] = k * voxel_pixels <= 0.5 * length ? sqrtf (response[k]) : 0;
  conifer_array_filter (residual, views, &(ConiferRowFilter){ .length = length, .response = response });
}

static double held_out_error (ConiferProblem *problem, const ConiferSlab *slab) {
  const int *size = conifer_array_get_size (problem->model.data);
  ConiferViews views = { problem->model.held_out_period / 2, problem->model.held_out_period };
  int n_views = CONIFER_DIVIDE_UP (size[2] - views.first, views.step);
  ConiferArray *predicted = conifer_work_scratch (&problem->work, CONIFER_SPACE_PROJECTIONS);
  conifer_model_forward (&problem->model, predicted, problem->image, views);
  keep_from_overshooting (predicted, views, problem->model.survey.voxel_pixels);
  CONIFER_APPLY (weigh_residual, .r = predicted, .g = problem->model.data,
                 .exponent = problem->model.measured, .hardness = (float) problem->model.survey.hardness,
                 .views = views);
  weigh_as_in_the_image (predicted, views, problem->model.survey.voxel_pixels);
  int rows = slab->engine != NULL ? slab->core.count : size[1];
  if (slab->engine != NULL)
    conifer_subscan_mask (predicted, slab->core, 1);
  return sqrt (conifer_array_moments (predicted, views).squares / ((double) size[0] * rows * n_views));
}

/* Goes on from the last trial's image, until it is near enough to its limit to be compared. */
static gboolean run_trial (ConiferSolver *trial, const ConiferSlab *slab, double strength,
                           ConiferHeldOut *result, GError **error) {
  ConiferSolverOptions options = trial->problem.options;
  options.strength = strength;
  if (!conifer_solver_set_options (trial, &options, error))
    return FALSE;
  /* The first has the furthest to go, and would lose for that alone. A slab can afford the same for all. */
  int care = trial->state.iteration == 0 || slab->engine != NULL ? 2 : 1;
  int most_steps = care * conifer_method_class (options.method)->trial.steps;
  double near_enough = conifer_method_class (options.method)->trial.change / (care * care);
  ConiferProgress progress = { 0 };
  for (int step = 0; step < most_steps && (step < LEAST_TRIAL_STEPS || progress.change > near_enough); step++)
    if (!conifer_solver_step (trial, &progress, error))
      return FALSE;
  *result =
      (ConiferHeldOut){ trial->problem.penalty.lambda, strength, held_out_error (&trial->problem, slab) };
  return conifer_engine_check (trial->problem.model.engine, error);
}

static int compare_strengths (const void *a, const void *b) {
  const ConiferHeldOut *first = a, *second = b;
  return (first->strength > second->strength) - (first->strength < second->strength);
}

static int best_of (const ConiferHeldOut *trials, int count) {
  int best = 0;
  for (int i = 1; i < count; i++)
    best = trials[i].error < trials[best].error ? i : best;
  return best;
}

/* On the parabola through three trials a constant ratio apart, the middle one the best. Its floor is flat,
 * and of predictions that differ by less than chance the smoother image is the safer. */
static double strength_between (const ConiferHeldOut three[3], double chance) {
  double bend = MAX (three[0].error - 2 * three[1].error + three[2].error, 1e-30);
  double lowest = (three[0].error - three[2].error) / (2 * bend);
  double offset = MIN (lowest + sqrt (2 * chance * three[1].error / bend), 0.5);
  return three[1].strength * pow (three[2].strength / three[1].strength, offset);
}

/* Steps outward from strength 1 until the best trial has a worse one on each side. */
static gboolean bracket (ConiferSolver *trial, const ConiferSlab *slab, ConiferSolverState *state,
                         GError **error) {
  double ratio = conifer_prior_class (&trial->problem.options)->search_ratio, strength = 1;
  double chance = slab->engine != NULL ? CHANCE_ON_A_SLAB : CHANCE;
  ConiferHeldOut *trials = state->trials;
  for (int count = 1;; count++) {
    if (!run_trial (trial, slab, strength, &trials[count - 1], error))
      return FALSE;
    qsort (trials, (size_t) count, sizeof (ConiferHeldOut), compare_strengths);
    int best = best_of (trials, count);
    gboolean enclosed = best > 0 && best < count - 1;
    if (enclosed || count == CONIFER_MOST_TRIALS) {
      state->n_trials = count;
      state->strength_found = enclosed ? strength_between (&trials[best - 1], chance) : trials[best].strength;
      return TRUE;
    }
    strength = best == 0 ? trials[best].strength / ratio : trials[best].strength * ratio;
  }
}

gboolean conifer_solver_search_strength (ConiferSolver *solver, GError **error) {
  ConiferProblem *problem = &solver->problem;
  conifer_solver_drop_work (solver);
  solver->state.n_trials = 0;
  g_auto (ConiferSlab) slab = { 0 };
  if (!conifer_slab_init (&slab, problem, error))
    return FALSE;
  ConiferSolver trial = trial_solver (problem, &slab);
  /* Without a slab the trials work on the image itself, so they are part of the run that is being repeated.
   */
  double recalled = problem->options.recalled_strength;
  gboolean found = (recalled > 0 && slab.engine != NULL) || bracket (&trial, &slab, &solver->state, error);
  if (found && recalled > 0)
    solver->state.strength_found = recalled;
  conifer_solver_drop_work (&trial);
  problem->model.passes +=
      trial.problem.model.passes * trial.problem.model.plan->grid.size[2] / problem->model.plan->grid.size[2];
  if (slab.engine == NULL)
    problem->origin = CONIFER_IMAGE_OTHER;
  return found;
}
#endif
