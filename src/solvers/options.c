#include "solvers/options.h"

#include "base/setting-error.h"
#include "solvers/fdk-weights.h"
#include "solvers/method.h"

#include <glib/gi18n-lib.h>

const char *const conifer_method_names[] = {
  "fdk", "gradient", "cg", "sirt", "os-sart", "mlem", "mbir", NULL
};
const char *const conifer_prior_names[] = { "none", "quadratic", "huber", "tv", NULL };
const char *const conifer_filter_window_names[] = { "ram-lak", "shepp-logan", "cosine",
                                                    "hamming", "hann",        NULL };
const char *const conifer_start_names[] = { "fdk", "zero", NULL };
const char *const conifer_outside_names[] = { "auto", "coarse", "ends", "none", NULL };

static gboolean searches_lines (ConiferMethod method) {
  return method == CONIFER_METHOD_GRADIENT || method == CONIFER_METHOD_CG;
}

ConiferSolverOptions conifer_solver_options_default (ConiferMethod method) {
  ConiferSolverOptions options = {
    .method = method,
    .prior = searches_lines (method) ? CONIFER_PRIOR_QUADRATIC : CONIFER_PRIOR_NONE,
    .strength = 1,
    .lambda = -1,
    .huber_threshold = 1,
    .non_negative = method == CONIFER_METHOD_MBIR || method == CONIFER_METHOD_MLEM,
  };
  if (method == CONIFER_METHOD_MBIR)
    options.prior = CONIFER_PRIOR_HUBER;
  return options;
}

const char *conifer_method_prior_obstacle (ConiferMethod method, ConiferPrior prior) {
  if (prior == CONIFER_PRIOR_NONE || method == CONIFER_METHOD_MBIR)
    return NULL;
  if (method == CONIFER_METHOD_FDK)
    return _ (
        "fdk is a formula and minimises nothing, so it takes no prior; choose a smoother filter, or mbir");
  if (!searches_lines (method))
    return _ ("sirt, os-sart and mlem fit the data alone and take no prior; choose mbir");
  if (prior == CONIFER_PRIOR_TV)
    return _ (
        "gradient and cg need a prior with a gradient everywhere, which tv lacks; choose huber, or mbir");
  return NULL;
}

const char *conifer_method_non_negative_obstacle (ConiferMethod method) {
  if (method == CONIFER_METHOD_FDK)
    return _ ("fdk is a formula and takes no constraint; choose mbir");
  if (searches_lines (method))
    return _ ("the optimal step of gradient and cg holds only without constraints; choose mbir");
  return NULL;
}

static gboolean check_numbers (const ConiferSolverOptions *options, GError **error) {
  if (!options->auto_strength && !(options->strength >= 0 && isfinite (options->strength)))
    return conifer_set_setting_error (error, "strength", _ ("must be a number, 0 or more"));
  if (!isfinite (options->lambda))
    return conifer_set_setting_error (error, "lambda", _ ("must be a number, 0 or more"));
  if (!(options->huber_threshold > 0 && isfinite (options->huber_threshold)))
    return conifer_set_setting_error (error, "huber-threshold", _ ("must be a number above 0"));
  if (options->subsets < 0)
    return conifer_set_setting_error (error, "subsets", _ ("must be 1 or more"));
  return TRUE;
}

static gboolean check_pairings (const ConiferSolverOptions *options, GError **error) {
  const char *reason = conifer_method_prior_obstacle (options->method, options->prior);
  if (reason != NULL)
    return conifer_set_setting_error (error, "prior", "%s", reason);
  reason = options->non_negative ? conifer_method_non_negative_obstacle (options->method) : NULL;
  if (reason != NULL)
    return conifer_set_setting_error (error, "non-negative", "%s", reason);
  if (options->auto_strength && options->prior == CONIFER_PRIOR_NONE)
    return conifer_set_setting_error (error, "strength",
                                      _ ("auto chooses the weight of a prior, and there is none; choose one "
                                         "with mbir, cg or gradient"));
  return TRUE;
}

gboolean conifer_solver_options_check (const ConiferSolverOptions *options, const ConiferGeometry *geometry,
                                       GError **error) {
  if (!check_numbers (options, error) || !check_pairings (options, error))
    return FALSE;
  if (geometry == NULL)
    return TRUE;
  if (conifer_searches_strength (options) && geometry->n_views < 4)
    return conifer_set_setting_error (error, "strength", _ ("auto holds views back, and needs at least 4"));
  const char *reason = options->method == CONIFER_METHOD_FDK ? conifer_fdk_obstacle (geometry) : NULL;
  if (reason != NULL)
    /* Translators: %s is a reason such as "FDK does not apply to a helical scan". */
    return conifer_set_setting_error (error, "method", _ ("%s; choose an iterative method such as mbir"),
                                      reason);
  return TRUE;
}

ConiferArraysNeeded conifer_solver_arrays_needed (const ConiferSolverOptions *options) {
  ConiferArraysNeeded work = conifer_method_class (options->method)->work_arrays (options);
  /* With the outside modelled, the data less its share is an array of its own. */
  gboolean outside = options->method != CONIFER_METHOD_FDK && options->outside != CONIFER_OUTSIDE_NONE;
  return (ConiferArraysNeeded){ 1 + work.volumes, 1 + work.projections + outside };
}

ConiferArraysNeeded conifer_solver_arrays_needed_by_any (void) {
  ConiferSolverOptions hungriest = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  return conifer_solver_arrays_needed (&hungriest);
}
