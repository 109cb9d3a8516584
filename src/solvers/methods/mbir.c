/* mbir minimises J = sum of w (g - A x)^2 + lambda R (x) by a primal-dual method over subsets of views (after
 * Chambolle, Ehrhardt, Richtarik and Schoenlieb) whose dual step is a filter along rows. The letters are
 * those of docs/methods.md. The dual y tends to w (A x - g), and z = A' y. For each of M subsets in turn:
 *
 *   d = F (A x - g - y / w)      F is about the inverse of M tau A A' + 1 / w: a ramp that levels off
 *   b = A' d
 *   x = prox (x - rho tau (z + (1 + M / 2) b))      the prior and the constraint
 *   y += rho d, z += rho b
 *
 * As y remembers the other subsets, the limit is the minimiser itself. */
#include "engine/step.h"
#include "solvers/loss.h"
#include "solvers/stencils.h"

/* F is made for rays of the mean weight. A factor on each side of it shortens the step of lighter ones. */
typedef struct {
  float hardness, mean_weight;
  float stiffness; /* the least of M tau A A' over all frequencies */
  int held_out_period;
} Damping;

CONIFER_PORTABLE float damping_factor (const ConiferPoint *p, Damping damping, float w) {
  float squared = (damping.stiffness + 1 / damping.mean_weight) * w / (damping.stiffness * w + 1);
  return conifer_element_kept (p, damping.held_out_period) * sqrtf (squared < 1 ? squared : 1);
}

/* d holds A x, and becomes what F acts on. Sums the misfit. */
CONIFER_STEP (mbir_before_filter, (d, exponent, g, y), "urrr", 1, Damping damping) {
  float w = conifer_statistical_weight (v->exponent, a->damping.hardness), residual = v->d - v->g;
  p->sum[0] = conifer_element_kept (p, a->damping.held_out_period) * w * residual * residual;
  v->d = damping_factor (p, a->damping, w) * (residual - v->y / w);
}

/* Sums d^2 / w. */
CONIFER_STEP (mbir_after_filter, (d, exponent), "ur", 1, Damping damping) {
  float w = conifer_statistical_weight (v->exponent, a->damping.hardness);
  v->d *= damping_factor (p, a->damping, w);
  p->sum[0] = v->d * v->d / w;
}

/* These two finish the model's adjoint as they go, which saves b a volume of its own. */
CONIFER_STENCIL (mbir_sum_b_squared, 1, (unsharpened), "n", 1, ConiferSharpening s) {
  float b = conifer_sharpened (p, &v->unsharpened, a->s);
  p->sum[0] = b * b;
}

CONIFER_STENCIL (mbir_pull, 1, (unsharpened, x, z), "nuu", 0, ConiferSharpening s;
                 float tau, extrapolation, rho, floor) {
  float b = conifer_sharpened (p, &v->unsharpened, a->s);
  v->x = conifer_at_least (v->x - a->tau * (v->z + a->extrapolation * b), a->floor);
  v->z += a->rho * b;
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/method.h"

enum { Z, Y, D };

/* rho less 1. Over-relaxing saves iterations. */
static const double OVER_RELAXATION = 0.4;
/* The share of the dual's best step that is taken, which leaves room for that. */
static const double STEP_MARGIN = 0.7;
/* Long steps move the image, and short ones the dual. The dual is what lags late in a run and under a strong
 * prior, so tau falls to half over so many iterations, and with the root of the strength up to this one. */
static const double TAU_HALVING_STEPS = 24, STRONGEST_COUNTED = 25;
/* What few views miss is filled in by the prior alone. One that lets go of edges is slow at that when it is
 * weak, so tau then grows as the strength falls, down to this one, unless long steps would stir up noise. */
static const double WEAKEST_COUNTED = 0.3;
/* Each setback shortens the dual's steps by this much more. */
static const double CAUTION_A_SETBACK = 0.25;
/* A change counts as falling below this share of the least so far. */
static const double CLEAR_FALL = 0.9;
/* A change this small ends the run. Halves cannot hold the image as still as floats can. */
static const double CALM_CHANGE = 7e-4, CALM_CHANGE_IN_HALF = 1.2e-3;
/* Changes fall at least as fast as 1 / n^2, so n times the nth bounds all that are to come. The run also ends
 * when that is this share of a voxel's uncertainty, which is far below the picture's own error. */
static const double UNSEEN_SHARE = 0.16;
/* The objective is summed as the subsets go by, so only a clear rise, with the image's, counts as growth. The
 * leak starts too small to see, and widens until it holds. */
static const double RISEN_OBJECTIVE = 1.1, GROWN_IMAGE = 1.001;
static const double LEAST_LEAK = 0.005, LEAK_WIDENING = 1.5, MOST_LEAK = 0.5;
enum { MOST_SETBACKS = 4, STALLED_STEPS = 20, SETTLING_STEPS = 3, CALM_STEPS = 2, FIRST_ROUNDS = 6 };

/* Of one iteration. */
typedef struct {
  int n_subsets;
  double tau, rho;
  Damping damping;
  ConiferRowFilter root_of_f; /* its response is to be freed */
} StepSizes;

static double natural_tau (const ConiferSurvey *survey) {
  return 1 / (conifer_survey_curvature (survey) * survey->mean_weight);
}

static double slowing_of (const ConiferProblem *problem) {
  const ConiferSurvey *survey = &problem->model.survey;
  double strength = problem->penalty.strength;
  gboolean is_sparse = 2 * survey->views_per_voxel < survey->width_mm / survey->voxel_mm;
  if (strength < 1 && is_sparse && problem->penalty.prior->is_nonconvex)
    return CLAMP (MAX (strength, 2 * conifer_survey_relative_uncertainty (survey)), WEAKEST_COUNTED, 1);
  return sqrt (CLAMP (strength, 1, STRONGEST_COUNTED));
}

static StepSizes choose_step_sizes (const ConiferProblem *problem) {
  const ConiferModel *model = &problem->model;
  int n_subsets = conifer_problem_subsets (problem);
  double balance = MAX (1 / (1 + problem->memory.steps / TAU_HALVING_STEPS), 0.5) / slowing_of (problem);
  double tau = balance * (1 + model->survey.longer_steps) * natural_tau (&model->survey) / n_subsets;
  double caution = 1 + CAUTION_A_SETBACK * problem->memory.setbacks, least_stiffness = INFINITY;

  int length = conifer_row_filter_length (model->plan->geometry->columns * 3 / 2);
  g_autofree double *spectrum = conifer_model_spectrum_new (model, n_subsets, length);
  float *response = g_new (float, length / 2 + 1);
  for (int k = 0; k <= length / 2; k++) {
    double stiffness = caution * n_subsets * tau * spectrum[k];
    least_stiffness = MIN (least_stiffness, stiffness);
    response[k] = (float) (1 / sqrt (stiffness + 1 / model->survey.mean_weight));
  }
  return (StepSizes){
    .n_subsets = n_subsets,
    .tau = tau,
    .rho = 1 + OVER_RELAXATION / caution,
    .damping = { (float) model->survey.hardness, (float) model->survey.mean_weight, (float) least_stiffness,
                 model->held_out_period },
    .root_of_f = { .length = length, .response = response },
  };
}

static float floor_of (const ConiferProblem *problem) {
  return problem->options.non_negative ? 0 : -INFINITY;
}

static void denoise (ConiferProblem *problem, double tau, int rounds) {
  ConiferArray *spare = conifer_work_scratch (&problem->work, CONIFER_SPACE_VOLUME);
  ConiferDenoising job = { problem->image, spare, problem->prior_arrays, tau, floor_of (problem), rounds };
  problem->penalty.prior->denoise (&problem->penalty, &job);
}

/* Returns the subset's misfit. F rests on an estimate of A A', so each step is checked against the curvature
 * that it really meets, and only a share of it is taken if need be. */
static double visit_subset (ConiferProblem *problem, const StepSizes *sizes, ConiferViews views) {
  ConiferModel *model = &problem->model;
  ConiferArray *x = problem->image, *y = problem->arrays[Y], *d = problem->arrays[D];
  ConiferArray *exponent = conifer_model_exponents (model);
  ConiferSharpening s = conifer_sharpening_for (model->plan);

  conifer_model_predict (model, d, x, views);
  double misfit = CONIFER_SUM (mbir_before_filter, .d = d, .exponent = exponent, .g = model->data, .y = y,
                               .damping = sizes->damping, .views = views);
  conifer_array_filter (d, views, &sizes->root_of_f);
  double slope = conifer_array_moments (d, views).squares; /* of the dual objective along d */
  conifer_array_filter (d, views, &sizes->root_of_f);
  double curvature = CONIFER_SUM (mbir_after_filter, .d = d, .exponent = exponent, .damping = sizes->damping,
                                  .views = views);

  ConiferArray *b = conifer_model_adjoint_unsharpened (model, d, views);
  curvature += sizes->n_subsets * sizes->tau * CONIFER_SUM (mbir_sum_b_squared, .unsharpened = b, .s = s);
  double share = curvature > 0 ? MIN (1, STEP_MARGIN * slope / curvature) : 0;

  gboolean has_prox = problem->penalty.prior->denoise != NULL;
  conifer_array_add (y, (float) (share * sizes->rho), d, views);
  if (problem->memory.leak > 0)
    conifer_array_scale (x, (float) (1 - problem->memory.leak / sizes->n_subsets));
  CONIFER_APPLY (mbir_pull, .unsharpened = b, .s = s, .x = x, .z = problem->arrays[Z],
                 .tau = (float) (sizes->rho * sizes->tau),
                 .extrapolation = (float) (share * (1 + 0.5 * sizes->n_subsets)),
                 .rho = (float) (share * sizes->rho), .floor = has_prox ? -INFINITY : floor_of (problem));
  if (has_prox)
    denoise (problem, sizes->rho * sizes->tau,
             MAX (problem->penalty.prior->rounds_an_iteration / sizes->n_subsets, 1));
  return misfit;
}

/* Denoising FDK's image with the prior costs no projection, and can save a pass. */
static void init (ConiferProblem *problem) {
  if (problem->origin == CONIFER_IMAGE_FDK && problem->penalty.lambda > 0)
    denoise (problem, natural_tau (&problem->model.survey), FIRST_ROUNDS);
}

/* In a scan with more noise than signal, the uncertainty says nothing of what the prior will leave. */
static gboolean is_lost_in_noise (const ConiferProblem *problem, double change) {
  double uncertainty = MIN (conifer_survey_relative_uncertainty (&problem->model.survey), 0.5);
  int steps = problem->memory.steps + 1;
  return problem->options.stops_in_noise && steps >= SETTLING_STEPS
         && steps * change < UNSEEN_SHARE * uncertainty;
}

/* A change that stops falling is an oscillation, which more cautious steps damp; if they do not, it is the
 * arrays' rounding, and the image is as near as it can come. */
static gboolean has_converged (ConiferProblem *problem, double change) {
  ConiferMethodMemory *memory = &problem->memory;
  if (memory->steps == 0 || change < CLEAR_FALL * memory->least_change) {
    memory->least_change = change;
    memory->steps_since_least = 0;
  } else if (++memory->steps_since_least % 2 == 0) {
    memory->setbacks = MIN (memory->setbacks + 1, MOST_SETBACKS);
  }
  double calm = problem->model.plan->precision == CONIFER_PRECISION_HALF ? CALM_CHANGE_IN_HALF : CALM_CHANGE;
  return conifer_problem_settled (problem, change < calm, CALM_STEPS) || is_lost_in_noise (problem, change)
         || memory->steps_since_least >= STALLED_STEPS;
}

/* Under an adjoint that is not quite the transpose, patterns that the data and the prior hardly constrain can
 * grow. Letting the image leak, which shifts every eigenvalue, stops that (Dong, Hansen, Hochstenbach and
 * Riis, 2019). */
static void watch_for_growth (ConiferProblem *problem, double objective) {
  ConiferMethodMemory *memory = &problem->memory;
  double squared = conifer_array_moments (problem->image, CONIFER_ALL_VIEWS).squares;
  if (memory->steps <= SETTLING_STEPS || objective < memory->least_objective)
    memory->least_objective = objective;
  if (objective > MAX (RISEN_OBJECTIVE * memory->least_objective, memory->last_objective)
      && squared > GROWN_IMAGE * memory->image_squared)
    memory->leak = CLAMP (LEAK_WIDENING * memory->leak, LEAST_LEAK, MOST_LEAK);
  memory->last_objective = objective;
  memory->image_squared = squared;
}

static void step (ConiferProblem *problem, ConiferProgress *progress) {
  StepSizes sizes = choose_step_sizes (problem);
  if (problem->memory.steps == 0)
    conifer_problem_change (problem);
  for (int i = 0; i < sizes.n_subsets; i++)
    progress->objective += visit_subset (problem, &sizes, conifer_subset_at (i, sizes.n_subsets));
  g_free ((float *) sizes.root_of_f.response);

  /* Shorter steps make smaller changes at the same distance from the limit. */
  progress->change = conifer_problem_change (problem)
                     * (problem->options.stops_in_noise ? MAX (slowing_of (problem), 1) : 1);
  /* From zero the dual has just built the whole image, and would take many steps to forget that. */
  if (problem->origin == CONIFER_IMAGE_ZERO) {
    conifer_array_fill (problem->arrays[Y], 0);
    conifer_array_fill (problem->arrays[Z], 0);
  }
  progress->objective += conifer_penalty_value (&problem->penalty, problem->image);
  if (conifer_model_is_unmatched (&problem->model))
    watch_for_growth (problem, progress->objective);
  progress->converged = has_converged (problem, progress->change);
}

/* F does what more subsets would. Only a sparse scan gains from them, through the prior's steps. */
static int default_subsets (const ConiferSurvey *survey) {
  enum { FEW_VIEWS = 128 };
  return (int) survey->views_per_voxel < MAX (survey->width_mm / survey->voxel_mm, FEW_VIEWS) ? 8 : 4;
}

const ConiferMethodClass conifer_mbir_class = {
  .arrays = { [Z] = { "pull", CONIFER_SPACE_VOLUME, .saved = TRUE },
              [Y] = { "dual", CONIFER_SPACE_PROJECTIONS, .saved = TRUE },
              [D] = { "direction", CONIFER_SPACE_PROJECTIONS } },
  .init = init,
  .step = step,
  .statistical = TRUE,
  .prior_use = CONIFER_USES_PROX,
  .constraint = CONIFER_CONSTRAINT_ON,
  .default_subsets = default_subsets,
  .trial = { .steps = 7, .change = 4e-3 },
};
#endif
