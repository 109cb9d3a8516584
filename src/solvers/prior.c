#include "solvers/prior.h"

const ConiferPriorClass conifer_no_prior = { .is_quadratic = TRUE };

#define CLASS(NAME, word, name) &conifer_##name##_prior,

const ConiferPriorClass *conifer_prior_class (const ConiferSolverOptions *options) {
  static const ConiferPriorClass *const classes[] = { CONIFER_PRIORS (CLASS) };
  return options->own_prior != NULL ? options->own_prior : classes[options->prior];
}

ConiferPenalty conifer_penalty_for (const ConiferSolverOptions *options, const ConiferSurvey *survey) {
  const ConiferPriorClass *prior = conifer_prior_class (options);
  if (prior == &conifer_no_prior)
    return (ConiferPenalty){ prior };
  double weight = conifer_solver_options_are_statistical (options) ? survey->mean_weight : 1;
  double unit = prior->unit_lambda (survey, conifer_survey_curvature (survey) * weight);
  return (ConiferPenalty){
    .prior = prior,
    .lambda = options->lambda >= 0 ? options->lambda : options->strength * unit,
    .strength = options->lambda >= 0 && unit > 0 ? options->lambda / unit : options->strength,
    .delta_per_mm = prior->threshold * options->huber_threshold * conifer_survey_uncertainty (survey),
  };
}

double conifer_penalty_descend (const ConiferPenalty *penalty, ConiferArray *descent, ConiferArray *x) {
  return penalty->lambda == 0 ? conifer_array_dot (descent, descent)
                              : penalty->prior->descend (penalty, descent, x);
}

ConiferParabola conifer_penalty_along (const ConiferPenalty *penalty, ConiferArray *x,
                                       ConiferArray *direction, double t) {
  if (penalty->lambda == 0 || penalty->prior->along == NULL)
    return (ConiferParabola){ 0 };
  ConiferTotals totals = penalty->prior->along (penalty, x, direction, t);
  return (ConiferParabola){ penalty->lambda * totals.sum[0], penalty->lambda * totals.sum[1],
                            penalty->lambda * totals.sum[2] };
}

double conifer_penalty_value (const ConiferPenalty *penalty, ConiferArray *x) {
  return conifer_penalty_along (penalty, x, x, 0).value;
}

double conifer_differences_norm (const ConiferArray *volume) {
  const int *size = conifer_array_get_size (volume);
  return 4 * MAX ((size[0] > 1) + (size[1] > 1) + (size[2] > 1), 1);
}
