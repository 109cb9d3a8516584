#include "engine/step.h"

/* Four sums of x under pseudo-random signs. */
CONIFER_STEP (sketch, (x), "r", 4, int seed) {
  unsigned bits = (unsigned) p->column * 0x9e3779b1U + (unsigned) p->row * 0x85ebca77U
                  + (unsigned) p->plane * 0xc2b2ae3dU + (unsigned) a->seed * 0x27d4eb2fU;
  bits = (bits ^ bits >> 16) * 0x7feb352dU;
  bits = (bits ^ bits >> 15) * 0x846ca68bU;
  p->sum[0] = bits & 0x80000000U ? v->x : -v->x;
  p->sum[1] = bits & 0x40000000U ? v->x : -v->x;
  p->sum[2] = bits & 0x20000000U ? v->x : -v->x;
  p->sum[3] = bits & 0x10000000U ? v->x : -v->x;
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/method.h"

void conifer_problem_declare (ConiferProblem *problem) {
  problem->arrays =
      conifer_work_declare (&problem->work, conifer_method_class (problem->options.method)->arrays);
  if (conifer_method_class (problem->options.method)->prior_use == CONIFER_USES_PROX)
    problem->prior_arrays =
        conifer_work_declare (&problem->work, conifer_prior_class (&problem->options)->arrays);
  conifer_model_declare (&problem->model, &problem->options, &problem->work);
}

int conifer_problem_subsets (const ConiferProblem *problem) {
  const ConiferMethodClass *method = conifer_method_class (problem->options.method);
  if (method->default_subsets == NULL)
    return 1;
  int wanted = problem->options.subsets > 0 ? problem->options.subsets
                                            : method->default_subsets (&problem->model.survey);
  return MIN (wanted, problem->model.plan->geometry->n_views);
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
    ConiferTotals totals = CONIFER_REDUCE (sketch, .x = problem->image, .seed = first);
    for (int i = 0; i < CONIFER_STEP_SUMS; i++) {
      double difference = totals.sum[i] - sketch[first + i];
      moved += difference * difference / CONIFER_SKETCH_SUMS;
      sketch[first + i] = totals.sum[i];
    }
  }
  return (1 + problem->model.survey.graver_change)
         * conifer_relative_norm (moved, conifer_array_moments (problem->image, CONIFER_ALL_VIEWS).squares);
}
#endif
