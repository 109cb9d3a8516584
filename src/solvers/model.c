#include "solvers/model.h"

#include "base/rounding.h"
#include "solvers/blur/blurred.h"
#include "solvers/fdk.h"
#include "solvers/scanner/scanner.h"

#define ADDRESS(name) &conifer_##name##_operator,
static const ConiferOperator *const OPERATORS[] = { CONIFER_OPERATORS (ADDRESS) };
G_STATIC_ASSERT (G_N_ELEMENTS (OPERATORS) < CONIFER_MOST_OPERATORS);

gboolean conifer_model_survey (ConiferModel *self, const ConiferSolverOptions *options, GError **error) {
  if (options->kernel != NULL)
    return conifer_blurred_survey (self->measured, options->kernel, &self->survey, error);
  self->survey = conifer_survey (self->measured);
  return conifer_engine_check (self->engine, error);
}

void conifer_model_declare (ConiferModel *self, const ConiferSolverOptions *options, ConiferWork *work) {
  self->options = options;
  self->n_operators = 0;
  for (size_t i = 0; i <= G_N_ELEMENTS (OPERATORS); i++) {
    const ConiferOperator *stage = i < G_N_ELEMENTS (OPERATORS) ? OPERATORS[i] : options->own_operator;
    if (stage != NULL && (stage->applies == NULL || stage->applies (options)))
      self->chain[self->n_operators++] = stage;
  }
  ConiferWorkArray between[CONIFER_MOST_OPERATORS] = { 0 };
  for (int i = 0; i + 1 < self->n_operators; i++)
    between[i] = (ConiferWorkArray){ "between", self->chain[i]->to };
  self->between = conifer_work_declare (work, between);
  for (int i = 0; i < self->n_operators; i++)
    self->operators_arrays[i] = conifer_work_declare (work, self->chain[i]->arrays);
  self->fitted = options->unknowns;
  if (self->fitted == NULL && conifer_scanner_has_unknowns (&self->scanner))
    self->fitted = &conifer_scanner_unknowns;
  self->unknowns = self->fitted != NULL ? conifer_work_declare (work, self->fitted->arrays) : NULL;
  self->tally[0] = self->tally[1] = 0;
}

static void count_passes (ConiferModel *self, const ConiferOperator *stage, ConiferViews views) {
  int all = self->plan->geometry->n_views, used = CONIFER_DIVIDE_UP (all - views.first, views.step);
  self->passes += stage->passes * used / all;
}

/* Through the operators before `end`. */
static void run_forward (ConiferModel *self, int end, ConiferArray *output, ConiferArray *input,
                         ConiferViews views) {
  for (int i = 0; i < end; i++) {
    ConiferOperands operands = { i + 1 < end ? self->between[i] : output,
                                 i > 0 ? self->between[i - 1] : input, views, self->options,
                                 self->operators_arrays[i] };
    self->chain[i]->forward (self->chain[i], &operands);
    count_passes (self, self->chain[i], views);
  }
}

/* Back through the operators from the last to `first`. */
static void run_adjoint (ConiferModel *self, int first, ConiferArray *output, ConiferArray *input,
                         ConiferViews views) {
  for (int i = self->n_operators - 1; i >= first; i--) {
    ConiferOperands operands = { i > first ? self->between[i - 1] : output,
                                 i + 1 < self->n_operators ? self->between[i] : input, views, self->options,
                                 self->operators_arrays[i] };
    self->chain[i]->adjoint (self->chain[i], &operands);
    count_passes (self, self->chain[i], views);
  }
}

void conifer_model_forward (ConiferModel *self, ConiferArray *output, ConiferArray *image,
                            ConiferViews views) {
  run_forward (self, self->n_operators, output, image, views);
}

void conifer_model_adjoint (ConiferModel *self, ConiferArray *output, ConiferArray *residual,
                            ConiferViews views) {
  run_adjoint (self, 0, output, residual, views);
}

void conifer_model_predict (ConiferModel *self, ConiferArray *output, ConiferArray *image,
                            ConiferViews views) {
  conifer_model_forward (self, output, image, views);
  if (self->fitted != NULL)
    self->fitted->update (self->fitted, self, output, views);
}

void conifer_model_explain (ConiferModel *self, ConiferArray *predicted, ConiferViews views) {
  if (self->fitted != NULL && self->fitted->explain != NULL)
    self->fitted->explain (self->fitted, self, predicted, views);
}

void conifer_model_settle (ConiferModel *self, gboolean rough) {
  if (self->fitted != NULL && self->fitted->settle != NULL)
    self->fitted->settle (self->fitted, self, rough);
  self->tally[0] = self->tally[1] = 0;
}

gboolean conifer_model_own_data (ConiferModel *self, GError **error) {
  if (self->data != self->measured)
    return TRUE;
  ConiferArray *copy = conifer_array_new (self->engine, CONIFER_SPACE_PROJECTIONS, error);
  if (copy == NULL)
    return FALSE;
  conifer_array_copy (copy, self->measured);
  self->data = copy;
  return TRUE;
}

void conifer_model_replace_data (ConiferModel *self, ConiferArray *data) {
  if (self->data != self->measured && self->data != data)
    conifer_array_free (self->data);
  self->data = data;
}

ConiferArray *conifer_model_sharpen (ConiferModel *self, ConiferArray *image) {
  run_forward (self, 1, self->between[0], image, CONIFER_ALL_VIEWS);
  return self->between[0];
}

ConiferArray *conifer_model_adjoint_unsharpened (ConiferModel *self, ConiferArray *residual,
                                                 ConiferViews views) {
  run_adjoint (self, 1, self->between[0], residual, views);
  return self->between[0];
}

ConiferArray *conifer_model_exponents (const ConiferModel *self) {
  return self->fitted != NULL && self->fitted->reweigh ? self->unknowns[0] : self->measured;
}

gboolean conifer_model_is_unmatched (const ConiferModel *self) {
  for (int i = 0; i < self->n_operators; i++)
    if (self->chain[i]->is_unmatched != NULL && self->chain[i]->is_unmatched (self->plan))
      return TRUE;
  return FALSE;
}

/* In widths of the grid: a typical ray's path through it, and a long one, which bounds what any view adds.
 */
static const double TYPICAL_CHORD = 0.8, LONG_CHORD = 1.2;

/* A view overlaps with itself along the whole ray, and with the others in proportion to the wavelength. */
static double *projector_spectrum_new (const ConiferModel *self, int n_subsets, int length) {
  const ConiferSurvey *survey = &self->survey;
  double views = MAX (survey->views_per_voxel / n_subsets, 1);
  double width = MAX (self->plan->grid.size[0], self->plan->grid.size[1]);
  double per_view = conifer_survey_curvature (survey) / survey->views_per_voxel;
  g_autofree float *ramp = conifer_ramp_response_new (length, CONIFER_WINDOW_RAM_LAK);
  double *spectrum = g_new (double, length / 2 + 1);
  for (int k = 0; k <= length / 2; k++) {
    double cycles_per_voxel = ramp[k] * survey->voxel_pixels;
    spectrum[k] =
        per_view
        * MIN (views / (G_PI * cycles_per_voxel) + TYPICAL_CHORD * width, LONG_CHORD * views * width);
  }
  return spectrum;
}

static double *flat_spectrum_new (int length) {
  double *spectrum = g_new (double, length / 2 + 1);
  for (int k = 0; k <= length / 2; k++)
    spectrum[k] = 1;
  return spectrum;
}

double *conifer_model_spectrum_new (const ConiferModel *self, int n_subsets, int length) {
  double *spectrum = self->options->kernel != NULL ? flat_spectrum_new (length)
                                                   : projector_spectrum_new (self, n_subsets, length);
  for (int i = 0; i < self->n_operators; i++) {
    if (self->chain[i]->row_spectrum_new == NULL)
      continue;
    g_autofree double *gains = self->chain[i]->row_spectrum_new (self->options, length);
    for (int k = 0; k <= length / 2; k++)
      spectrum[k] *= gains[k];
  }
  return spectrum;
}
