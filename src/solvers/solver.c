#include "solvers/blur/blurred.h"
#include "solvers/fdk-weights.h"
#include "solvers/fdk.h"
#include "solvers/scanner/scanner.h"
#include "solvers/solver-private.h"

enum { ROUGH_STEPS = 3 }; /* from zero */

ConiferSolver *conifer_solver_new (ConiferEngine *engine, ConiferArray *measured,
                                   const ConiferSolverOptions *options, GError **error) {
  g_return_val_if_fail (conifer_method_class (options->method)->step != NULL, NULL);
  const ConiferPlan *plan = conifer_engine_get_plan (engine);
  if (!conifer_solver_options_check (options, plan->geometry, error))
    return NULL;
  ConiferArray *image = conifer_array_new (engine, CONIFER_SPACE_VOLUME, error);
  if (image == NULL)
    return NULL;
  ConiferSolver *solver = g_new0 (ConiferSolver, 1);
  solver->problem = (ConiferProblem){ .options = *options, .image = image };
  solver->problem.model =
      (ConiferModel){ .engine = engine, .plan = plan, .measured = measured, .data = measured };
  return solver;
}

void conifer_solver_drop_work (ConiferSolver *solver) {
  conifer_work_clear (&solver->problem.work);
  solver->problem.memory = (ConiferMethodMemory){ 0 };
  solver->state.initialised = FALSE;
}

static void forget_outside (ConiferSolver *solver) {
  conifer_model_replace_data (&solver->problem.model, solver->problem.model.measured);
  solver->state.outside_known = FALSE;
}

void conifer_solver_free (ConiferSolver *solver) {
  if (solver == NULL)
    return;
  conifer_solver_drop_work (solver);
  forget_outside (solver);
  conifer_array_free (solver->earlier_image);
  conifer_array_free (solver->problem.image);
  g_free (solver);
}

gboolean conifer_solver_allocate_work (ConiferSolver *solver, GError **error) {
  conifer_solver_drop_work (solver);
  conifer_problem_declare (&solver->problem);
  return conifer_work_allocate (&solver->problem.work, solver->problem.model.engine, error);
}

ConiferArray *conifer_solver_image (const ConiferSolver *solver) {
  return solver->problem.image;
}

void conifer_solver_image_changed (ConiferSolver *solver) {
  conifer_solver_drop_work (solver);
  solver->problem.origin = CONIFER_IMAGE_OTHER;
  solver->state.started = TRUE;
}

static void note_start (ConiferSolver *solver, ConiferStart start) {
  solver->problem.origin = start == CONIFER_START_FDK ? CONIFER_IMAGE_FDK : CONIFER_IMAGE_ZERO;
  solver->problem.model.passes += start == CONIFER_START_FDK ? 0.5 : 0;
  solver->state.start = start;
  solver->state.started = TRUE;
}

void conifer_solver_take_fdk (ConiferSolver *solver, ConiferArray *image) {
  conifer_array_free (solver->problem.image);
  solver->problem.image = image;
  note_start (solver, CONIFER_START_FDK);
}

gboolean conifer_solver_make_start (ConiferSolver *solver, GError **error) {
  const ConiferProblem *problem = &solver->problem;
  const ConiferModel *model = &problem->model;
  if (problem->options.kernel != NULL) {
    note_start (solver, CONIFER_START_FDK); /* which it resembles: near the data, and not yet denoised */
    return conifer_blurred_start (model, problem->options.kernel, problem->image, error);
  }
  ConiferStart start =
      conifer_fdk_obstacle (model->plan->geometry) == NULL ? problem->options.start : CONIFER_START_ZERO;
  ConiferFilteredBackprojection job = { .volume = problem->image,
                                        .projections =
                                            problem->mended_start ? model->data : model->measured };
  if (start == CONIFER_START_ZERO)
    conifer_array_fill (problem->image, 0);
  else if (!conifer_fdk_holding_out (&job, CONIFER_WINDOW_RAM_LAK, model->held_out_period, error))
    return FALSE;
  note_start (solver, start);
  return TRUE;
}

gboolean conifer_solver_make_first_image (ConiferSolver *solver, GError **error) {
  ConiferProblem *problem = &solver->problem;
  ConiferSolverState *state = &solver->state;
  if (!state->surveyed) {
    if (!conifer_model_survey (&problem->model, &problem->options, error))
      return FALSE;
    state->surveyed = TRUE;
  }
  return state->started || conifer_solver_make_start (solver, error);
}

gboolean conifer_solver_has_started (const ConiferSolver *solver) {
  return solver->state.outside_known;
}

gboolean conifer_solver_start (ConiferSolver *solver, GError **error) {
  if (!conifer_solver_make_first_image (solver, error))
    return FALSE;
  if (conifer_solver_has_started (solver))
    return TRUE;
  forget_outside (solver); /* and whatever a start that was cut short has left */
  solver->state.outside_known = conifer_scanner_examine (&solver->problem, error)
                                && conifer_solver_model_blurred_outside (solver, error);
  return conifer_solver_has_started (solver);
}

/* With the strength that the search found, where there was one. */
static ConiferSolverOptions resolved_options (const ConiferSolver *solver) {
  ConiferSolverOptions options = solver->problem.options;
  if (options.auto_strength)
    options.strength = solver->state.strength_found > 0 ? solver->state.strength_found : 1;
  options.auto_strength = options.auto_prior = FALSE;
  return options;
}

static gboolean iterate (ConiferSolver *solver, ConiferProgress *progress, GError **error) {
  ConiferProblem *problem = &solver->problem;
  if (!conifer_solver_start (solver, error))
    return FALSE;
  if (conifer_searches_strength (&problem->options) && solver->state.strength_found == 0
      && !conifer_solver_search (solver, error))
    return FALSE;
  ConiferSolverOptions resolved = resolved_options (solver);
  problem->penalty = conifer_penalty_for (&resolved, &problem->model.survey);

  const ConiferMethodClass *method = conifer_method_class (problem->options.method);
  if (!solver->state.initialised) {
    if (!conifer_solver_allocate_work (solver, error))
      return FALSE;
    method->init (problem);
  }
  method->step (problem, progress);
  int rough_steps = solver->state.start == CONIFER_START_ZERO ? ROUGH_STEPS : 0;
  problem->model.fair_steps = problem->memory.steps - rough_steps;
  conifer_model_settle (&problem->model, solver->state.iteration < rough_steps);
  problem->origin = CONIFER_IMAGE_OTHER;
  problem->memory.steps++;
  /* After a step that was cut short, the method's arrays no longer agree with the image. */
  solver->state.initialised = conifer_engine_check (problem->model.engine, error);
  return solver->state.initialised;
}

void conifer_solver_allow_undo (ConiferSolver *solver) {
  solver->can_undo = TRUE;
}

void conifer_solver_interrupt (ConiferSolver *solver) {
  solver->state.initialised = FALSE;
  if (solver->problem.options.searches_as_0_1)
    solver->state.strength_found = 0;
}

static gboolean copy_image (ConiferSolver *solver, GError **error) {
  if (solver->earlier_image == NULL)
    solver->earlier_image = conifer_array_new (solver->problem.model.engine, CONIFER_SPACE_VOLUME, error);
  if (solver->earlier_image == NULL)
    return FALSE;
  conifer_array_copy (solver->earlier_image, solver->problem.image);
  return conifer_engine_check (solver->problem.model.engine, error);
}

static gboolean iterate_or_undo (ConiferSolver *solver, ConiferProgress *progress, GError **error) {
  ConiferProblem *problem = &solver->problem;
  if (conifer_solver_start (solver, error) && copy_image (solver, error)) {
    ConiferImageOrigin origin = problem->origin;
    if (iterate (solver, progress, error))
      return TRUE;
    ConiferArray *spoilt = problem->image;
    problem->image = solver->earlier_image;
    problem->origin = origin;
    solver->earlier_image = spoilt;
  }
  conifer_solver_interrupt (solver);
  return FALSE;
}

gboolean conifer_solver_step (ConiferSolver *solver, ConiferProgress *progress, GError **error) {
  ConiferProgress made = { 0 };
  if (!(solver->can_undo ? iterate_or_undo : iterate) (solver, &made, error))
    return FALSE;
  made.iteration = ++solver->state.iteration;
  made.passes = solver->problem.model.passes;
  *progress = made;
  return TRUE;
}

static gboolean same_weight (const ConiferSolverOptions *a, const ConiferSolverOptions *b) {
  return a->strength == b->strength && a->auto_strength == b->auto_strength && a->lambda == b->lambda;
}

gboolean conifer_solver_set_options (ConiferSolver *solver, const ConiferSolverOptions *wanted,
                                     GError **error) {
  ConiferProblem *problem = &solver->problem;
  ConiferSolverOptions keeping_prior = *wanted;
  keeping_prior.prior = problem->options.prior;
  gboolean still_chosen = conifer_searches_prior (wanted) && conifer_searches_prior (&problem->options);
  const ConiferSolverOptions *options = still_chosen ? &keeping_prior : wanted;
  g_return_val_if_fail (conifer_method_class (options->method)->step != NULL, FALSE);
  const ConiferSolverOptions *old = &problem->options;
  if (!conifer_solver_options_check (options, problem->model.plan->geometry, error))
    return FALSE;
  gboolean same_data =
      options->outside == old->outside && options->scanner == old->scanner
      && conifer_solver_options_model_scanner (options) == conifer_solver_options_model_scanner (old);
  gboolean same_form =
      options->method == old->method && conifer_prior_class (options) == conifer_prior_class (old)
      && options->own_operator == old->own_operator && options->unknowns == old->unknowns && same_data;
  gboolean same_terms =
      options->huber_threshold == old->huber_threshold && options->non_negative == old->non_negative;
  if (!same_form || options->subsets != old->subsets)
    conifer_solver_drop_work (solver);
  if (!same_data)
    forget_outside (solver);
  if (!same_form || !same_terms || !options->auto_strength
      || (conifer_searches_prior (options) && !still_chosen))
    solver->state.strength_found = 0;
  /* The arrays stay valid under another weight, but the course so far says nothing of the new objective. */
  if (!same_terms || !same_weight (options, old))
    problem->memory = (ConiferMethodMemory){ .drift = problem->memory.drift };
  problem->options = *options;
  return TRUE;
}

ConiferSolverOptions conifer_solver_options_used (const ConiferSolver *solver) {
  const ConiferProblem *problem = &solver->problem;
  ConiferSolverOptions used = resolved_options (solver);
  if (solver->state.surveyed || conifer_prior_class (&used) == &conifer_no_prior) {
    ConiferPenalty penalty = conifer_penalty_for (&used, &problem->model.survey);
    used.lambda = penalty.lambda;
    used.strength = penalty.strength;
  }
  used.non_negative |= conifer_method_class (used.method)->constraint == CONIFER_CONSTRAINT_ALWAYS;
  if (solver->state.started)
    used.start = solver->state.start;
  if (solver->state.outside_known) {
    used.subsets = conifer_problem_subsets (problem);
    ConiferOutside model = solver->state.ends_only ? CONIFER_OUTSIDE_ENDS : CONIFER_OUTSIDE_COARSE;
    gboolean modelled = problem->model.data != problem->model.measured && !solver->state.no_outside;
    used.outside = modelled ? model : CONIFER_OUTSIDE_NONE;
  }
  return used;
}

const ConiferHeldOut *conifer_solver_held_out (const ConiferSolver *solver, int *count) {
  *count = solver->state.n_trials;
  return solver->state.trials;
}
