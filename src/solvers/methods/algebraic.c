/* sirt, os-sart and mlem: corrections through A', times C, the reciprocals of A's column sums. */
#include "engine/step.h"

CONIFER_STEP (keep_larger, (y, x), "ur", 0, ) {
  v->y = conifer_at_least (v->y, v->x);
}

/* A sum under a hundredth of the least belongs to nothing that the rays meet, and gives 0. */
CONIFER_STEP (reciprocal, (y), "u", 0, float least) {
  v->y = (v->y > 0.01f * a->least ? 1.0f : 0.0f) / conifer_at_least (v->y, a->least);
}

/* r holds A x. Sums the objective. */
CONIFER_STEP (sart_residual, (r, g, row_scale), "urr", 1, ) {
  float residual = v->g - v->r;
  v->r = v->row_scale * residual;
  p->sum[0] = v->r * residual;
}

CONIFER_STEP (sart_update, (x, b, c), "urr", 0, float floor) {
  v->x = conifer_at_least (v->x + v->c * v->b, a->floor);
}

CONIFER_STEP (mlem_start, (x, c), "ur", 0, float least) {
  v->x = v->c > 0 ? conifer_at_least (v->x, a->least) : 0;
}

/* r holds A x, and becomes g / r - 1 with both shifted. Sums their Kullback-Leibler distance. Both are kept
 * positive alike, so that a ray which fits pulls on nothing; the ratio is limited, so that none rules. */
CONIFER_STEP (mlem_ratio, (r, g), "ur", 1, float shift) {
  const float least = 0.1f * a->shift, most_ratio = 16;
  float model = conifer_at_least (v->r + a->shift, least),
        ratio = conifer_at_least (v->g + a->shift, least) / model;
  p->sum[0] = model * (ratio * logf (ratio) - (ratio - 1));
  v->r = (ratio < most_ratio ? ratio : most_ratio) - 1;
}

/* A's negative entries could make the factor negative, and a voxel at zero would never recover. One that has
 * all but vanished is let go before it is denormal. */
CONIFER_STEP (mlem_update, (x, b, c), "urr", 0, ) {
  const float least_factor = 1 / 16.0f, vanished = 1e-15f;
  float next = v->x * conifer_at_least (1 + v->c * v->b, least_factor);
  v->x = next > vanished ? next : 0;
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/method.h"

enum { COLUMN_SCALE, CORRECTION, RESIDUAL, ROW_SCALE };
enum { VIEWS_A_SUBSET = 8, MOST_SUBSETS = 16, CALM_STEPS = 2 };

/* A change this small ends the run. So does this small a fall in the objective, when the rest is noise. */
static const double CALM_CHANGE = 2e-4, LEVEL_GAIN = 3e-3;
/* In mlem a voxel that starts at zero would stay there. These are shares of the sample's attenuation. */
static const double FLAT_START = 0.5, LEAST_START = 0.005;
/* Noise makes line integrals in air negative. Clipping them would add a haze; a shift adds none. It is so
 * many times the noise, and for exact data this share of the shadow's level. */
static const double SHIFT_NOISES = 3, SHIFT_LEVEL = 0.01;

/* Each voxel takes its largest sum over the subsets. That is stable for all of them, and saves each subset an
 * array or a backprojection of its own (Byrne's rescaled block iteration, 1998). */
static void scale_columns (ConiferProblem *problem) {
  ConiferArray *scale = problem->arrays[COLUMN_SCALE], *sums = problem->arrays[CORRECTION];
  int n_subsets = conifer_problem_subsets (problem);
  conifer_array_fill (problem->arrays[RESIDUAL], 1);
  for (int i = 0; i < n_subsets; i++) {
    conifer_model_adjoint (&problem->model, sums, problem->arrays[RESIDUAL],
                           conifer_subset_at (i, n_subsets));
    CONIFER_APPLY (keep_larger, .y = scale, .x = sums);
  }
  /* At a shadow's edge A's small negative entries can cancel a sum, so none counts as under one view's. */
  const ConiferSurvey *survey = &problem->model.survey;
  CONIFER_APPLY (reciprocal, .y = scale, .least = (float) (survey->rays_per_voxel * survey->voxel_mm));
}

/* `correct` is given A x in a subset's views, and returns their share of the objective. */
static void sweep_subsets (ConiferProblem *problem, double (*correct) (ConiferProblem *, ConiferViews),
                           ConiferProgress *progress) {
  if (problem->memory.steps == 0)
    conifer_problem_change (problem);
  int n_subsets = conifer_problem_subsets (problem);
  for (int i = 0; i < n_subsets; i++) {
    conifer_model_predict (&problem->model, problem->arrays[RESIDUAL], problem->image,
                           conifer_subset_at (i, n_subsets));
    progress->objective += correct (problem, conifer_subset_at (i, n_subsets));
  }
  progress->change = conifer_problem_change (problem);

  double gain = problem->memory.last_objective - progress->objective;
  gboolean level = problem->memory.steps > 0 && gain < LEVEL_GAIN * progress->objective;
  problem->memory.last_objective = progress->objective;
  progress->converged =
      conifer_problem_settled (problem, level || progress->change < CALM_CHANGE, CALM_STEPS);
}

static void sart_init (ConiferProblem *problem) {
  ConiferArray *ones = problem->arrays[CORRECTION], *scale = problem->arrays[ROW_SCALE];
  conifer_array_fill (ones, 1);
  conifer_model_forward (&problem->model, scale, ones, CONIFER_ALL_VIEWS);
  CONIFER_APPLY (reciprocal, .y = scale, .least = (float) (2 * problem->model.survey.voxel_mm));
  scale_columns (problem);
}

static double sart_correct (ConiferProblem *problem, ConiferViews views) {
  ConiferArray *r = problem->arrays[RESIDUAL], *b = problem->arrays[CORRECTION];
  ConiferTotals totals = CONIFER_REDUCE (sart_residual, .r = r, .g = problem->model.data,
                                         .row_scale = problem->arrays[ROW_SCALE], .views = views);
  conifer_model_adjoint (&problem->model, b, r, views);
  CONIFER_APPLY (sart_update, .x = problem->image, .b = b, .c = problem->arrays[COLUMN_SCALE],
                 .floor = problem->options.non_negative ? 0 : -INFINITY);
  return totals.sum[0];
}

static void sart_step (ConiferProblem *problem, ConiferProgress *progress) {
  sweep_subsets (problem, sart_correct, progress);
}

static void mlem_init (ConiferProblem *problem) {
  scale_columns (problem);
  double least = problem->model.survey.attenuation_per_mm
                 * (problem->origin == CONIFER_IMAGE_ZERO ? FLAT_START : LEAST_START);
  CONIFER_APPLY (mlem_start, .x = problem->image, .c = problem->arrays[COLUMN_SCALE], .least = (float) least);
}

static double mlem_correct (ConiferProblem *problem, ConiferViews views) {
  ConiferArray *r = problem->arrays[RESIDUAL], *b = problem->arrays[CORRECTION];
  double shift = SHIFT_NOISES * problem->model.survey.noise + SHIFT_LEVEL * problem->model.survey.level;
  ConiferTotals totals =
      CONIFER_REDUCE (mlem_ratio, .r = r, .g = problem->model.data, .shift = (float) shift, .views = views);
  conifer_model_adjoint (&problem->model, b, r, views);
  CONIFER_APPLY (mlem_update, .x = problem->image, .b = b, .c = problem->arrays[COLUMN_SCALE]);
  return totals.sum[0];
}

static void mlem_step (ConiferProblem *problem, ConiferProgress *progress) {
  sweep_subsets (problem, mlem_correct, progress);
}

static int default_subsets (const ConiferSurvey *survey) {
  return CLAMP ((int) survey->views_per_voxel / VIEWS_A_SUBSET, 1, MOST_SUBSETS);
}

#define COMMON_ARRAYS                                                                                        \
  [COLUMN_SCALE] = { "column-scale", CONIFER_SPACE_VOLUME, .saved = TRUE },                                  \
  [CORRECTION] = { "correction", CONIFER_SPACE_VOLUME },                                                     \
  [RESIDUAL] = { "residual", CONIFER_SPACE_PROJECTIONS }
#define SART                                                                                                 \
  .arrays = { COMMON_ARRAYS, [ROW_SCALE] = { "row-scale", CONIFER_SPACE_PROJECTIONS, .saved = TRUE } },      \
  .init = sart_init, .step = sart_step, .constraint = CONIFER_CONSTRAINT_OFF

const ConiferMethodClass conifer_sirt_class = { SART };
const ConiferMethodClass conifer_os_sart_class = { SART, .default_subsets = default_subsets };
const ConiferMethodClass conifer_mlem_class = {
  .arrays = { COMMON_ARRAYS },
  .init = mlem_init,
  .step = mlem_step,
  .constraint = CONIFER_CONSTRAINT_ALWAYS,
  .default_subsets = default_subsets,
};
#endif
