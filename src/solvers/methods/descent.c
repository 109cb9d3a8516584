/* gradient and cg: line searches on J = |g - A x|^2 + lambda R (x). The residual r = g - A x is recurred, so
 * an iteration is one backprojection and one projection. */
#include "engine/step.h"
#include "solvers/loss.h"

/* r holds A x. It is 0 in the views that are held out, and stays so. */
CONIFER_STEP (descent_residual, (r, g), "ur", 0, int period) {
  v->r = conifer_element_kept (p, a->period) * (v->g - v->r);
}

/* With q = A d, the misfit along d is |r - t q|^2. */
CONIFER_STEP (descent_along, (r, q), "rr", 3, int period) {
  float q = conifer_element_kept (p, a->period) * v->q;
  p->sum[0] = v->r * v->r;
  p->sum[1] = v->r * q;
  p->sum[2] = q * q;
}

CONIFER_STEP (descent_move_residual, (r, q), "ur", 0, float t; int period) {
  v->r -= conifer_element_kept (p, a->period) * a->t * v->q;
}

CONIFER_STEP (descent_move_image, (x, d), "ur", 2, float t) {
  float change = a->t * v->d;
  v->x += change;
  p->sum[0] = change * change;
  p->sum[1] = v->x * v->x;
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/method.h"

enum { RESIDUAL, PROJECTED_DIRECTION, DIRECTION, LAST_DESCENT, DESCENT };
enum { LINE_SEARCH_ROUNDS = 4, CALM_STEPS = 3 };

/* A line search ends when a round moves the step by less than this share, which changes J by its square. */
static const double SETTLED_STEP = 0.02;
/* The recurred residual is computed afresh once rounding may have moved it by this share. */
static const double MOST_DRIFT = 0.03;
/* A change this small ends the run. So does this small a fall in J without a prior, when the rest is noise.
 */
static const double CALM_CHANGE = 1e-4, LEVEL_GAIN = 2e-3;

static double rounding_of (ConiferPrecision precision) {
  return precision == CONIFER_PRECISION_FLOAT ? 2e-7 : 5e-4;
}

static void compute_residual (ConiferProblem *problem) {
  ConiferArray *residual = problem->arrays[RESIDUAL];
  if (problem->origin != CONIFER_IMAGE_ZERO)
    conifer_model_forward (&problem->model, residual, problem->image, CONIFER_ALL_VIEWS);
  CONIFER_APPLY (descent_residual, .r = residual, .g = problem->model.data,
                 .period = problem->model.held_out_period);
  problem->memory.drift = 0;
}

/* Minus half of J's gradient. Returns the sum of its squares. */
static double find_descent (ConiferProblem *problem, ConiferArray *descent) {
  conifer_model_adjoint (&problem->model, descent, problem->arrays[RESIDUAL], CONIFER_ALL_VIEWS);
  return conifer_penalty_descend (&problem->penalty, descent, problem->image);
}

static double height_at (ConiferParabola parabola, double s) {
  return parabola.value + (2 * parabola.slope + parabola.curvature * s) * s;
}

/* Minimises parabolas that lie above J, so J cannot rise, even where the adjoint is not the transpose. For a
 * quadratic prior the first is J itself. Returns the step, and sets the penalty there. */
static double search_line (const ConiferProblem *problem, ConiferParabola misfit, double *penalty_value) {
  gboolean quadratic = problem->penalty.prior->is_quadratic;
  double t = 0;
  for (int round = 0;; round++) {
    ConiferParabola penalty =
        conifer_penalty_along (&problem->penalty, problem->image, problem->arrays[DIRECTION], t);
    double curvature = misfit.curvature + penalty.curvature;
    double s = curvature > 0 ? -(misfit.slope + misfit.curvature * t + penalty.slope) / curvature : 0;
    if (quadratic || round == LINE_SEARCH_ROUNDS || fabs (s) <= SETTLED_STEP * fabs (t)) {
      *penalty_value = height_at (penalty, quadratic ? s : 0);
      return quadratic ? s : t;
    }
    t += s;
  }
}

static gboolean has_converged (ConiferProblem *problem, const ConiferProgress *progress) {
  double gain = problem->memory.last_objective - progress->objective;
  problem->memory.last_objective = progress->objective;
  gboolean level = problem->penalty.lambda == 0 && gain >= 0 && gain < LEVEL_GAIN * progress->objective;
  return conifer_problem_settled (problem, level || progress->change < CALM_CHANGE, CALM_STEPS);
}

static void move_along_direction (ConiferProblem *problem, ConiferProgress *progress) {
  ConiferArray *direction = problem->arrays[DIRECTION], *projected = problem->arrays[PROJECTED_DIRECTION];
  conifer_model_forward (&problem->model, projected, direction, CONIFER_ALL_VIEWS);
  ConiferArray *residual = problem->arrays[RESIDUAL];
  int period = problem->model.held_out_period;
  ConiferTotals totals = CONIFER_REDUCE (descent_along, .r = residual, .q = projected, .period = period);
  ConiferParabola misfit = { totals.sum[0], -totals.sum[1], totals.sum[2] };
  double penalty = 0, t = search_line (problem, misfit, &penalty);

  CONIFER_APPLY (descent_move_residual, .r = residual, .q = projected, .t = (float) t, .period = period);
  totals = CONIFER_REDUCE (descent_move_image, .x = problem->image, .d = direction, .t = (float) t);
  problem->origin = CONIFER_IMAGE_OTHER;

  double residual_squared = MAX (height_at (misfit, t), 0);
  progress->objective = residual_squared + penalty;
  progress->change =
      (1 + problem->model.survey.graver_change) * conifer_relative_norm (totals.sum[0], totals.sum[1]);
  progress->converged = has_converged (problem, progress);

  problem->memory.drift += rounding_of (problem->model.plan->precision) * fabs (t) * sqrt (misfit.curvature);
  if (problem->memory.drift > MOST_DRIFT * sqrt (residual_squared))
    compute_residual (problem);
}

static void gradient_step (ConiferProblem *problem, ConiferProgress *progress) {
  find_descent (problem, problem->arrays[DIRECTION]);
  move_along_direction (problem, progress);
}

/* Polak and Ribiere's directions: the usual ones for a quadratic J, and they recover from rounding. */
static void cg_step (ConiferProblem *problem, ConiferProgress *progress) {
  ConiferArray *descent = problem->arrays[DESCENT], *last = problem->arrays[LAST_DESCENT];
  double squared = find_descent (problem, descent), last_squared = problem->memory.descent_squared;
  double beta = last_squared > 0 ? (squared - conifer_array_dot (descent, last)) / last_squared : 0;
  conifer_array_axpby (problem->arrays[DIRECTION], 1, descent, (float) MAX (beta, 0));
  problem->memory.descent_squared = squared;
  problem->arrays[LAST_DESCENT] = descent;
  problem->arrays[DESCENT] = last;
  move_along_direction (problem, progress);
}

const ConiferMethodClass conifer_gradient_class = {
  .arrays = { [RESIDUAL] = { "residual", CONIFER_SPACE_PROJECTIONS, .saved = TRUE },
              [PROJECTED_DIRECTION] = { "projected", CONIFER_SPACE_PROJECTIONS },
              [DIRECTION] = { "direction", CONIFER_SPACE_VOLUME } },
  .init = compute_residual,
  .step = gradient_step,
  .prior_use = CONIFER_USES_GRADIENT,
  .trial = { .steps = 30, .change = 5e-4 },
};

const ConiferMethodClass conifer_cg_class = {
  .arrays = { [RESIDUAL] = { "residual", CONIFER_SPACE_PROJECTIONS, .saved = TRUE },
              [PROJECTED_DIRECTION] = { "projected", CONIFER_SPACE_PROJECTIONS },
              [DIRECTION] = { "direction", CONIFER_SPACE_VOLUME, .saved = TRUE },
              [LAST_DESCENT] = { "descent", CONIFER_SPACE_VOLUME, .saved = TRUE },
              [DESCENT] = { "new-descent", CONIFER_SPACE_VOLUME } },
  .init = compute_residual,
  .step = cg_step,
  .prior_use = CONIFER_USES_GRADIENT,
  .trial = { .steps = 30, .change = 5e-4 },
};
#endif
