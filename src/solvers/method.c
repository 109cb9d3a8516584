#include "solvers/method.h"

#include "base/rounding.h"

static ConiferArraysNeeded no_arrays (const ConiferSolverOptions *options) {
  return (ConiferArraysNeeded){ 0, 0 };
}

const ConiferMethodClass *conifer_method_class (ConiferMethod method) {
  static const ConiferMethodClass fdk_class = { .work_arrays = no_arrays };
  static const ConiferMethodClass *const classes[] = {
    [CONIFER_METHOD_FDK] = &fdk_class,
    [CONIFER_METHOD_GRADIENT] = &conifer_gradient_class,
    [CONIFER_METHOD_CG] = &conifer_cg_class,
    [CONIFER_METHOD_SIRT] = &conifer_sart_class,
    [CONIFER_METHOD_OS_SART] = &conifer_sart_class,
    [CONIFER_METHOD_MLEM] = &conifer_mlem_class,
    [CONIFER_METHOD_MBIR] = &conifer_mbir_class,
  };
  return classes[method];
}

static void count_half_pass (ConiferProblem *problem, ConiferViews views) {
  int all = problem->plan->geometry->n_views, used = CONIFER_DIVIDE_UP (all - views.first, views.step);
  problem->passes += 0.5 * used / all;
}

void conifer_problem_project (ConiferProblem *problem, ConiferArray *projections, ConiferArray *volume,
                              ConiferViews views) {
  conifer_project (projections, volume, views, 1, 0);
  count_half_pass (problem, views);
}

void conifer_problem_backproject (ConiferProblem *problem, ConiferArray *volume, ConiferArray *projections,
                                  ConiferViews views) {
  conifer_backproject (volume, projections, views, 1, 0);
  count_half_pass (problem, views);
}

double conifer_sum_of_squares (ConiferArray *array, ConiferViews views) {
  ConiferStep step = { .kind = CONIFER_STEP_MEASURE, .arrays = { array }, .views = views };
  return conifer_array_reduce (&step).sum[1];
}

static int default_subsets (const ConiferProblem *problem) {
  int views = (int) problem->survey.views_per_voxel;
  if (problem->options.method != CONIFER_METHOD_MBIR)
    return CLAMP (views / 8, 1, 16);
  /* Its filter does what more subsets would. Only a sparse scan gains from them, through the prior's steps.
   */
  return views < MAX (problem->survey.width_mm / problem->survey.voxel_mm, 128) ? 8 : 4;
}

int conifer_problem_subsets (const ConiferProblem *problem) {
  ConiferMethod method = problem->options.method;
  if (method != CONIFER_METHOD_OS_SART && method != CONIFER_METHOD_MLEM && method != CONIFER_METHOD_MBIR)
    return 1;
  int wanted = problem->options.subsets > 0 ? problem->options.subsets : default_subsets (problem);
  return MIN (wanted, problem->plan->geometry->n_views);
}

static int common_divisor (int a, int b) {
  while (b != 0) {
    int rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

ConiferViews conifer_subset_at (int turn, int n_subsets) {
  int stride = MAX ((int) lround (0.382 * n_subsets), 1); /* the golden section */
  while (common_divisor (stride, n_subsets) != 1)
    stride++;
  return (ConiferViews){ (int) ((gint64) turn * stride % n_subsets), n_subsets };
}

gboolean conifer_problem_settled (ConiferProblem *problem, gboolean calm, int steps) {
  problem->memory.calm_steps = calm ? problem->memory.calm_steps + 1 : 0;
  return problem->memory.calm_steps >= steps;
}

double conifer_problem_change (ConiferProblem *problem) {
  double *sketch = problem->memory.sketch, moved = 0;
  for (int first = 0; first < CONIFER_SKETCH_SUMS; first += CONIFER_STEP_SUMS) {
    ConiferTotals totals = conifer_array_reduce (&(ConiferStep){
        .kind = CONIFER_STEP_SKETCH, .arrays = { problem->image }, .scalars = { (float) first } });
    for (int i = 0; i < CONIFER_STEP_SUMS; i++) {
      double difference = totals.sum[i] - sketch[first + i];
      moved += difference * difference / CONIFER_SKETCH_SUMS;
      sketch[first + i] = totals.sum[i];
    }
  }
  return conifer_relative_norm (moved, conifer_sum_of_squares (problem->image, CONIFER_ALL_VIEWS));
}
