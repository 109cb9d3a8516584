/* R = the sum of (L x)^2, with L the 7-point Laplacian. */
#include "engine/step.h"
#include "solvers/stencils.h"

CONIFER_STENCIL (quadratic_descend, 2, (x, descent), "nu", 1, float lambda) {
  const float *x = &v->x;
  float here = conifer_laplacian (p, x, 0, 0, 0);
  float twice = conifer_has_before (p->column) * (conifer_laplacian (p, x, -1, 0, 0) - here)
                + conifer_has_after (p->column, p->columns) * (conifer_laplacian (p, x, 1, 0, 0) - here)
                + conifer_has_before (p->row) * (conifer_laplacian (p, x, 0, -1, 0) - here)
                + conifer_has_after (p->row, p->rows) * (conifer_laplacian (p, x, 0, 1, 0) - here)
                + conifer_has_before (p->plane) * (conifer_laplacian (p, x, 0, 0, -1) - here)
                + conifer_has_after (p->plane, p->planes) * (conifer_laplacian (p, x, 0, 0, 1) - here);
  v->descent -= a->lambda * twice;
  p->sum[0] = v->descent * v->descent;
}

CONIFER_STENCIL (quadratic_along, 1, (x, direction), "nn", 3, float t) {
  float along = conifer_laplacian (p, &v->direction, 0, 0, 0);
  float at = conifer_laplacian (p, &v->x, 0, 0, 0) + a->t * along;
  p->sum[0] = at * at;
  p->sum[1] = at * along;
  p->sum[2] = along * along;
}

/* The dual q tends to lambda L x. */
CONIFER_STENCIL (quadratic_dual, 1, (x, q), "nu", 0, float gain, shrink) {
  v->q = a->shrink * (v->q + a->gain * conifer_laplacian (p, &v->x, 0, 0, 0));
}

CONIFER_STENCIL (quadratic_primal, 1, (q, image, x), "nrw", 0, float tau, floor) {
  v->x = conifer_at_least (v->image - a->tau * conifer_laplacian (p, &v->q, 0, 0, 0), a->floor);
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/prior.h"

/* Wiener's weight is the noise's variance over the Laplacian's, which comes from the voxels on surfaces. A
 * large sample is taken to have one every so many voxels. The factor is tuned on ellipsoids. */
static const double WIDEST_SURFACE_SPACING = 32, WIENER_FACTOR = 0.08;

static double unit_lambda (const ConiferSurvey *survey, double curvature) {
  double contrast = survey->attenuation_per_mm / conifer_survey_uncertainty (survey);
  double spacing = MIN (survey->width_mm / survey->voxel_mm, WIDEST_SURFACE_SPACING);
  return WIENER_FACTOR * curvature * spacing / (contrast * contrast);
}

static double descend (const ConiferPenalty *penalty, ConiferArray *descent, ConiferArray *x) {
  return CONIFER_SUM (quadratic_descend, .x = x, .descent = descent, .lambda = (float) penalty->lambda);
}

static ConiferTotals along (const ConiferPenalty *penalty, ConiferArray *x, ConiferArray *direction,
                            double t) {
  return CONIFER_REDUCE (quadratic_along, .x = x, .direction = direction, .t = (float) t);
}

/* Ascent on the dual, with the step that L's norm allows. */
static void denoise (const ConiferPenalty *penalty, const ConiferDenoising *job) {
  double gain = 1 / (job->tau * pow (conifer_differences_norm (job->image), 2));
  double shrink = 1 / (1 + gain / MAX (penalty->lambda, 2e-30));
  for (int left = job->rounds; left >= 0; left--) {
    CONIFER_APPLY (quadratic_primal, .q = job->own[0], .image = job->image,
                   .x = left > 0 ? job->spare : job->image, .tau = (float) job->tau, .floor = job->floor);
    if (left > 0)
      CONIFER_APPLY (quadratic_dual, .x = job->spare, .q = job->own[0], .gain = (float) gain,
                     .shrink = (float) shrink);
  }
}

const ConiferPriorClass conifer_quadratic_prior = {
  .unit_lambda = unit_lambda,
  .search_ratio = 4,
  .denoise = denoise,
  .arrays = { { "prior-dual-0", CONIFER_SPACE_VOLUME, .saved = TRUE } },
  .descend = descend,
  .along = along,
  .is_quadratic = TRUE,
};
#endif
