#include "solvers/options.h"

#include "base/setting-error.h"
#include "solvers/fdk-weights.h"
#include "solvers/method.h"

#include <glib/gi18n-lib.h>

const char *const conifer_method_names[] = {
  "fdk", "gradient", "cg", "sirt", "os-sart", "mlem", "mbir", NULL
};
#define WORD(NAME, word, name) word,
const char *const conifer_prior_names[] = { CONIFER_PRIORS (WORD) NULL };
const char *const conifer_prior_words[] = { CONIFER_PRIORS (WORD) "auto", NULL };
const char *const conifer_filter_window_names[] = { "ram-lak", "shepp-logan", "cosine",
                                                    "hamming", "hann",        NULL };
const char *const conifer_start_names[] = { "fdk", "zero", NULL };
const char *const conifer_outside_names[] = { "auto", "coarse", "ends", "none", NULL };
const char *const conifer_scanner_use_names[] = { "off", "auto", "on", NULL };

/* A direct method takes no prior and no constraint, and has no arrays and no steps. */
static const ConiferMethodClass DIRECT;

static const struct {
  const ConiferMethodClass *class;
  ConiferPrior default_prior;
} METHODS[] = {
  [CONIFER_METHOD_FDK] = { &DIRECT },
  [CONIFER_METHOD_GRADIENT] = { &conifer_gradient_class, CONIFER_PRIOR_QUADRATIC },
  [CONIFER_METHOD_CG] = { &conifer_cg_class, CONIFER_PRIOR_QUADRATIC },
  [CONIFER_METHOD_SIRT] = { &conifer_sirt_class },
  [CONIFER_METHOD_OS_SART] = { &conifer_os_sart_class },
  [CONIFER_METHOD_MLEM] = { &conifer_mlem_class },
  [CONIFER_METHOD_MBIR] = { &conifer_mbir_class, CONIFER_PRIOR_HUBER },
};

const ConiferMethodClass *conifer_method_class (ConiferMethod method) {
  return METHODS[method].class;
}

ConiferSolverOptions conifer_solver_options_default (ConiferMethod method) {
  return (ConiferSolverOptions){
    .method = method,
    .prior = METHODS[method].default_prior,
    .strength = 1,
    .lambda = -1,
    .huber_threshold = 1,
    .non_negative = conifer_method_class (method)->constraint >= CONIFER_CONSTRAINT_ON,
  };
}

void conifer_solver_options_deconvolve (ConiferSolverOptions *options, const ConiferKernel *kernel) {
  options->kernel = kernel;
  options->subsets = 1;
  options->outside = CONIFER_OUTSIDE_NONE;
  options->scanner = CONIFER_SCANNER_OFF;
  options->detector_blur = 0;
  options->stops_in_noise = FALSE; /* which counts on a scan's quick convergence */
}

gboolean conifer_solver_options_are_statistical (const ConiferSolverOptions *options) {
  return conifer_method_class (options->method)->statistical;
}

gboolean conifer_solver_options_model_scanner (const ConiferSolverOptions *options) {
  return options->scanner != CONIFER_SCANNER_OFF && conifer_solver_options_are_statistical (options);
}

static const char *prior_obstacle (const ConiferSolverOptions *options) {
  const ConiferMethodClass *method = conifer_method_class (options->method);
  const ConiferPriorClass *prior = conifer_prior_class (options);
  if (prior == &conifer_no_prior || method->prior_use == CONIFER_USES_PROX)
    return NULL;
  if (method == &DIRECT)
    return _ (
        "fdk is a formula and minimises nothing, so it takes no prior; choose a smoother filter, or mbir");
  if (method->prior_use == CONIFER_USES_NO_PRIOR)
    return _ ("sirt, os-sart and mlem fit the data alone and take no prior; choose mbir");
  if (prior == &conifer_directional_prior)
    return _ ("only mbir takes the directional prior; choose it, or huber");
  if (prior->descend == NULL)
    return _ ("gradient and cg need a prior with a gradient everywhere, which this one lacks; choose huber, "
              "or mbir");
  return NULL;
}

const char *conifer_method_prior_obstacle (ConiferMethod method, ConiferPrior prior) {
  return prior_obstacle (&(ConiferSolverOptions){ .method = method, .prior = prior });
}

const char *conifer_method_non_negative_obstacle (ConiferMethod method) {
  if (conifer_method_class (method) == &DIRECT)
    return _ ("fdk is a formula and takes no constraint; choose mbir");
  if (conifer_method_class (method)->constraint == CONIFER_CONSTRAINT_NEVER)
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
  if (!(options->detector_blur >= 0 && options->detector_blur <= CONIFER_WIDEST_DETECTOR_BLUR))
    return conifer_set_setting_error (error, "detector-blur", _ ("must be from %d to %d"), 0,
                                      CONIFER_WIDEST_DETECTOR_BLUR);
  if (options->subsets < 0)
    return conifer_set_setting_error (error, "subsets", _ ("must be 1 or more"));
  return TRUE;
}

static gboolean check_pairings (const ConiferSolverOptions *options, GError **error) {
  const char *reason = prior_obstacle (options);
  if (reason != NULL)
    return conifer_set_setting_error (error, "prior", "%s", reason);
  reason = options->non_negative ? conifer_method_non_negative_obstacle (options->method) : NULL;
  if (reason != NULL)
    return conifer_set_setting_error (error, "non-negative", "%s", reason);
  if (options->detector_blur > 0 && conifer_method_class (options->method) == &DIRECT)
    return conifer_set_setting_error (error, "detector-blur",
                                      _ ("fdk is a formula and has no model of the detector; choose mbir"));
  if (options->auto_strength && conifer_prior_class (options) == &conifer_no_prior)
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
  const char *reason = options->method == CONIFER_METHOD_FDK ? conifer_fdk_obstacle (geometry) : NULL;
  if (reason != NULL)
    /* Translators: %s is a reason such as "FDK does not apply unless …". */
    return conifer_set_setting_error (error, "method", _ ("%s; choose an iterative method such as mbir"),
                                      reason);
  return TRUE;
}

ConiferArraysNeeded conifer_solver_arrays_needed (const ConiferSolverOptions *options) {
  if (conifer_method_class (options->method) == &DIRECT)
    return (ConiferArraysNeeded){ 1, 1 };
  ConiferProblem problem = { .options = *options };
  if (conifer_searches_prior (options))
    problem.options.prior = CONIFER_PRIOR_TV; /* which of those tried has the most arrays */
  conifer_problem_declare (&problem);
  /* Data that are mended, or less the outside's share, are an array of their own. */
  gboolean own_data =
      options->outside != CONIFER_OUTSIDE_NONE || conifer_solver_options_model_scanner (options);
  ConiferArraysNeeded needed = { 1, 1 + own_data };
  for (int i = 0; i < problem.work.count; i++) {
    needed.volumes += problem.work.declared[i].space == CONIFER_SPACE_VOLUME;
    needed.projections += problem.work.declared[i].space == CONIFER_SPACE_PROJECTIONS;
  }
  return needed;
}

ConiferArraysNeeded conifer_solver_arrays_likely (const ConiferSolverOptions *options) {
  ConiferSolverOptions likely = *options;
  likely.prior = conifer_searches_prior (options) ? CONIFER_PRIOR_DIRECTIONAL : options->prior;
  likely.auto_prior = FALSE;
  return conifer_solver_arrays_needed (&likely);
}

ConiferArraysNeeded conifer_solver_arrays_needed_by_any (void) {
  ConiferArraysNeeded most = { 0 };
  for (ConiferMethod method = 0; method < G_N_ELEMENTS (METHODS); method++) {
    ConiferSolverOptions options = conifer_solver_options_default (method);
    for (options.prior = 0; conifer_prior_names[options.prior] != NULL; options.prior++) {
      ConiferArraysNeeded needed = conifer_solver_arrays_needed (&options);
      most = (ConiferArraysNeeded){ MAX (most.volumes, needed.volumes),
                                    MAX (most.projections, needed.projections) };
    }
  }
  return most;
}
