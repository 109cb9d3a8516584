/* Regularisation by denoising (Romano, Elad and Milanfar, 2017): half the penalty's gradient is
 * lambda (x - D (x)). Blending with D (x), rather than taking it, makes the limit independent of the steps.
 */
#include "engine/step.h"

CONIFER_STEP (blend_with_denoised, (x, clean), "ur", 0, float share, floor) {
  v->x = conifer_at_least (v->x + a->share * (v->clean - v->x), a->floor);
}

#ifndef CONIFER_STEPS_ONLY
#include "engine/lending.h"
#include "solvers/priors/denoiser.h"

/* At strength 1, the denoiser counts this many times the data in the finest detail. */
enum { WEIGHT = 2 };

static double unit_lambda (const ConiferSurvey *survey, double curvature) {
  return WEIGHT * curvature;
}

static gboolean call_denoiser (const float *x, float *y, const int size[3], int card, void *data,
                               GError **error) {
  const ConiferPenalty *penalty = data;
  const ConiferDenoiserPrior *self = (const ConiferDenoiserPrior *) penalty->prior;
  return self->func (x, y, size, card, penalty->delta_per_mm, self->data, error);
}

static void denoise (const ConiferPenalty *penalty, const ConiferDenoising *job) {
  double pull = job->tau * penalty->lambda;
  gboolean on_host = ((const ConiferDenoiserPrior *) penalty->prior)->on_host;
  conifer_array_map_whole (job->spare, job->image, on_host, call_denoiser, (void *) penalty);
  CONIFER_APPLY (blend_with_denoised, .x = job->image, .clean = job->spare,
                 .share = (float) (pull / (1 + pull)), .floor = job->floor);
}

ConiferDenoiserPrior conifer_denoiser_prior (ConiferDenoiserFunc func, void *data, gboolean on_host) {
  return (ConiferDenoiserPrior){
    { unit_lambda, .threshold = 1, .search_ratio = 3, .denoise = denoise }, func, data, on_host
  };
}
#endif
