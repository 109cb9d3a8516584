#include "solvers/fdk-weights.h"
#include "solvers/fdk.h"
#include "solvers/solver-private.h"

ConiferSolver *conifer_solver_new (ConiferEngine *engine, ConiferArray *measured,
                                   const ConiferSolverOptions *options, GError **error) {
  const ConiferPlan *plan = conifer_engine_get_plan (engine);
  if (!conifer_solver_options_check (options, plan->geometry, error))
    return NULL;
  ConiferArray *image = conifer_array_new (engine, CONIFER_SPACE_VOLUME, error);
  if (image == NULL)
    return NULL;
  ConiferSolver *solver = g_new0 (ConiferSolver, 1);
  solver->problem = (ConiferProblem){ .engine = engine,
                                      .plan = plan,
                                      .measured = measured,
                                      .data = measured,
                                      .image = image,
                                      .options = *options };
  return solver;
}

void conifer_solver_drop_work (ConiferSolver *solver) {
  for (int i = 0; i < CONIFER_WORK_VOLUMES; i++)
    g_clear_pointer (&solver->problem.volumes[i], conifer_array_free);
  for (int i = 0; i < CONIFER_WORK_PROJECTIONS; i++)
    g_clear_pointer (&solver->problem.projections[i], conifer_array_free);
  solver->problem.memory = (ConiferMethodMemory){ 0 };
  solver->state.initialised = FALSE;
}

static void forget_outside (ConiferSolver *solver) {
  if (solver->problem.data != solver->problem.measured)
    conifer_array_free (solver->problem.data);
  solver->problem.data = solver->problem.measured;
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

static gboolean allocate (ConiferEngine *engine, ConiferSpace space, ConiferArray **arrays, int count,
                          GError **error) {
  for (int i = 0; i < count; i++) {
    arrays[i] = conifer_array_new (engine, space, error);
    if (arrays[i] == NULL)
      return FALSE;
  }
  return TRUE;
}

gboolean conifer_solver_allocate_work (ConiferSolver *solver, GError **error) {
  ConiferProblem *problem = &solver->problem;
  ConiferArraysNeeded work = conifer_method_class (problem->options.method)->work_arrays (&problem->options);
  conifer_solver_drop_work (solver);
  return allocate (problem->engine, CONIFER_SPACE_VOLUME, problem->volumes, work.volumes, error)
         && allocate (problem->engine, CONIFER_SPACE_PROJECTIONS, problem->projections, work.projections,
                      error);
}

ConiferArray *conifer_solver_image (const ConiferSolver *solver) {
  return solver->problem.image;
}

void conifer_solver_image_changed (ConiferSolver *solver) {
  conifer_solver_drop_work (solver);
  solver->problem.origin = CONIFER_IMAGE_OTHER;
  solver->state.started = TRUE;
}

static gboolean run_fdk (ConiferSolver *solver, ConiferFilterWindow window, GError **error) {
  ConiferProblem *problem = &solver->problem;
  ConiferFilteredBackprojection job = { .volume = problem->image, .projections = problem->measured };
  problem->origin = CONIFER_IMAGE_FDK;
  problem->passes += 0.5;
  solver->state.started = conifer_fdk_holding_out (&job, window, problem->held_out_period, error);
  return solver->state.started;
}

static gboolean make_start (ConiferSolver *solver, GError **error) {
  ConiferProblem *problem = &solver->problem;
  solver->state.start =
      conifer_fdk_obstacle (problem->plan->geometry) == NULL ? problem->options.start : CONIFER_START_ZERO;
  if (solver->state.start == CONIFER_START_FDK)
    return run_fdk (solver, CONIFER_WINDOW_RAM_LAK, error);
  conifer_array_fill (problem->image, 0);
  problem->origin = CONIFER_IMAGE_ZERO;
  solver->state.started = TRUE;
  return TRUE;
}

gboolean conifer_solver_make_first_image (ConiferSolver *solver, GError **error) {
  ConiferProblem *problem = &solver->problem;
  ConiferSolverState *state = &solver->state;
  if (problem->options.method == CONIFER_METHOD_FDK)
    return TRUE;
  if (!state->surveyed) {
    problem->survey = conifer_survey (problem->measured);
    if (!conifer_engine_check (problem->engine, error))
      return FALSE;
    state->surveyed = TRUE;
  }
  return state->started || make_start (solver, error);
}

gboolean conifer_solver_has_started (const ConiferSolver *solver) {
  return solver->problem.options.method == CONIFER_METHOD_FDK || solver->state.outside_known;
}

gboolean conifer_solver_start (ConiferSolver *solver, GError **error) {
  if (!conifer_solver_make_first_image (solver, error))
    return FALSE;
  if (!conifer_solver_has_started (solver))
    solver->state.outside_known = conifer_solver_model_outside (solver, error);
  return conifer_solver_has_started (solver);
}

/* With the strength that the search found, where there was one. */
static ConiferSolverOptions resolved_options (const ConiferSolver *solver) {
  ConiferSolverOptions options = solver->problem.options;
  if (options.auto_strength)
    options.strength = solver->state.strength_found > 0 ? solver->state.strength_found : 1;
  options.auto_strength = FALSE;
  return options;
}

static gboolean iterate (ConiferSolver *solver, ConiferProgress *progress, GError **error) {
  ConiferProblem *problem = &solver->problem;
  if (!conifer_solver_start (solver, error))
    return FALSE;
  if (conifer_searches_strength (&problem->options) && solver->state.strength_found == 0
      && !conifer_solver_search_strength (solver, error))
    return FALSE;
  ConiferSolverOptions resolved = resolved_options (solver);
  problem->penalty = conifer_penalty_for (&resolved, &problem->survey);

  const ConiferMethodClass *method = conifer_method_class (problem->options.method);
  if (!solver->state.initialised) {
    if (!conifer_solver_allocate_work (solver, error))
      return FALSE;
    method->init (problem);
  }
  method->step (problem, progress);
  problem->origin = CONIFER_IMAGE_OTHER;
  problem->memory.steps++;
  /* After a step that was cut short, the method's arrays no longer agree with the image. */
  solver->state.initialised = conifer_engine_check (problem->engine, error);
  return solver->state.initialised;
}

void conifer_solver_allow_undo (ConiferSolver *solver) {
  solver->can_undo = TRUE;
}

void conifer_solver_interrupt (ConiferSolver *solver) {
  solver->state.initialised = FALSE;
  solver->state.strength_found = 0;
}

static gboolean copy_image (ConiferSolver *solver, GError **error) {
  if (solver->earlier_image == NULL
      && !allocate (solver->problem.engine, CONIFER_SPACE_VOLUME, &solver->earlier_image, 1, error))
    return FALSE;
  conifer_array_copy (solver->earlier_image, solver->problem.image);
  return conifer_engine_check (solver->problem.engine, error);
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
  if (solver->problem.options.method == CONIFER_METHOD_FDK) {
    if (!run_fdk (solver, solver->problem.options.filter, error))
      return FALSE;
    made.converged = TRUE;
  } else if (!(solver->can_undo ? iterate_or_undo : iterate) (solver, &made, error)) {
    return FALSE;
  }
  made.iteration = ++solver->state.iteration;
  made.passes = solver->problem.passes;
  *progress = made;
  return TRUE;
}

static gboolean same_weight (const ConiferSolverOptions *a, const ConiferSolverOptions *b) {
  return a->strength == b->strength && a->auto_strength == b->auto_strength && a->lambda == b->lambda;
}

gboolean conifer_solver_set_options (ConiferSolver *solver, const ConiferSolverOptions *options,
                                     GError **error) {
  ConiferProblem *problem = &solver->problem;
  const ConiferSolverOptions *old = &problem->options;
  if (!conifer_solver_options_check (options, problem->plan->geometry, error))
    return FALSE;
  gboolean same_form =
      options->method == old->method && options->prior == old->prior && options->outside == old->outside;
  gboolean same_terms =
      options->huber_threshold == old->huber_threshold && options->non_negative == old->non_negative;
  if (!same_form || options->subsets != old->subsets)
    conifer_solver_drop_work (solver);
  if (options->outside != old->outside)
    forget_outside (solver);
  if (!same_form || !same_terms || !options->auto_strength)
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
  if (used.prior == CONIFER_PRIOR_NONE) {
    used.strength = used.lambda = 0;
  } else if (solver->state.surveyed) {
    used.lambda = conifer_penalty_for (&used, &problem->survey).lambda;
    if (problem->options.lambda >= 0)
      used.strength = used.lambda / conifer_prior_unit_lambda (&used, &problem->survey);
  }
  used.non_negative = used.non_negative || used.method == CONIFER_METHOD_MLEM;
  if (solver->state.started && used.method != CONIFER_METHOD_FDK)
    used.start = solver->state.start;
  if (solver->state.outside_known && used.method != CONIFER_METHOD_FDK) {
    used.subsets = conifer_problem_subsets (problem);
    ConiferOutside model = solver->state.ends_only ? CONIFER_OUTSIDE_ENDS : CONIFER_OUTSIDE_COARSE;
    used.outside = problem->data != problem->measured ? model : CONIFER_OUTSIDE_NONE;
  }
  return used;
}

const ConiferHeldOut *conifer_solver_held_out (const ConiferSolver *solver, int *count) {
  *count = solver->state.n_trials;
  return solver->state.trials;
}
