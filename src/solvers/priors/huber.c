/* R = the sum of phi (|G x|), with G the forward differences, and phi (t) = t^2 / (2 delta) below delta and
 * t - delta / 2 above. Total variation is the same with delta = 0. */
#include "engine/step.h"
#include "solvers/stencils.h"

typedef struct {
  float x, y, z;
} Slope;

CONIFER_PORTABLE float slope_dot (Slope a, Slope b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* G x at the neighbour (i, j, k). */
CONIFER_PORTABLE Slope slope_at (const ConiferPoint *p, const float *x, int i, int j, int k) {
  float here = conifer_near (p, x, i, j, k);
  Slope slope = { conifer_near (p, x, i + 1, j, k) - here, conifer_near (p, x, i, j + 1, k) - here,
                  conifer_near (p, x, i, j, k + 1) - here };
  return slope;
}

/* phi' (t) / t, which is also the curvature of the parabola that touches phi at t from above. */
CONIFER_PORTABLE float huber_curvature (Slope slope, float delta) {
  return 1 / conifer_at_least (sqrtf (slope_dot (slope, slope)), delta + 1e-18f);
}

/* Before the first element the slope along that axis is 0, so the faces need no care. */
CONIFER_STENCIL (huber_descend, 1, (x, descent), "nu", 1, float lambda, delta) {
  Slope here = slope_at (p, &v->x, 0, 0, 0), left = slope_at (p, &v->x, -1, 0, 0);
  Slope behind = slope_at (p, &v->x, 0, -1, 0), above = slope_at (p, &v->x, 0, 0, -1);
  float gradient = left.x * huber_curvature (left, a->delta) + behind.y * huber_curvature (behind, a->delta)
                   + above.z * huber_curvature (above, a->delta)
                   - (here.x + here.y + here.z) * huber_curvature (here, a->delta);
  v->descent -= 0.5f * a->lambda * gradient;
  p->sum[0] = v->descent * v->descent;
}

CONIFER_STENCIL (huber_along, 1, (x, direction), "nn", 3, float t, delta) {
  Slope from = slope_at (p, &v->x, 0, 0, 0), along = slope_at (p, &v->direction, 0, 0, 0);
  Slope at = { from.x + a->t * along.x, from.y + a->t * along.y, from.z + a->t * along.z };
  float length = sqrtf (slope_dot (at, at)), half = 0.5f * huber_curvature (at, a->delta);
  p->sum[0] = length < a->delta ? half * length * length : length - 0.5f * a->delta;
  p->sum[1] = half * slope_dot (at, along);
  p->sum[2] = half * slope_dot (along, along);
}

/* q = shrink (q + gain G x), brought within the radius. It tends to what makes G' q = lambda grad R / 2. */
CONIFER_STENCIL (huber_dual, 1, (x, qx, qy, qz), "nuuu", 0, float gain, shrink, radius) {
  Slope slope = slope_at (p, &v->x, 0, 0, 0);
  Slope q = { v->qx + a->gain * slope.x, v->qy + a->gain * slope.y, v->qz + a->gain * slope.z };
  float factor = a->shrink * a->radius / conifer_at_least (a->shrink * sqrtf (slope_dot (q, q)), a->radius);
  v->qx = factor * q.x;
  v->qy = factor * q.y;
  v->qz = factor * q.z;
}

/* x = image - tau G' q. The dual step leaves q zero across the far faces. */
CONIFER_STENCIL (huber_primal, 1, (qx, qy, qz, image, x), "nnnrw", 0, float tau, floor) {
  float force = conifer_has_before (p->column) * conifer_near (p, &v->qx, -1, 0, 0)
                + conifer_has_before (p->row) * conifer_near (p, &v->qy, 0, -1, 0)
                + conifer_has_before (p->plane) * conifer_near (p, &v->qz, 0, 0, -1) - v->qx - v->qy - v->qz;
  v->x = conifer_at_least (v->image - a->tau * force, a->floor);
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/prior.h"

/* Flattens steps about as high as a voxel's uncertainty. */
static double unit_lambda (const ConiferSurvey *survey, double curvature) {
  return 2 * curvature * conifer_survey_uncertainty (survey);
}

static double descend (const ConiferPenalty *penalty, ConiferArray *descent, ConiferArray *x) {
  return CONIFER_SUM (huber_descend, .x = x, .descent = descent, .lambda = (float) penalty->lambda,
                      .delta = (float) penalty->delta_per_mm);
}

static ConiferTotals along (const ConiferPenalty *penalty, ConiferArray *x, ConiferArray *direction,
                            double t) {
  return CONIFER_REDUCE (huber_along, .x = x, .direction = direction, .t = (float) t,
                         .delta = (float) penalty->delta_per_mm);
}

/* Projected ascent on the dual (Chambolle, 2005), with the step that G's norm allows. */
static void denoise (const ConiferPenalty *penalty, const ConiferDenoising *job) {
  ConiferArray *const *q = job->own;
  double gain = 1 / (job->tau * conifer_differences_norm (job->image)),
         radius = MAX (penalty->lambda / 2, 1e-30);
  double shrink = 1 / (1 + gain * penalty->delta_per_mm / radius);
  for (int left = job->rounds; left >= 0; left--) {
    CONIFER_APPLY (huber_primal, .qx = q[0], .qy = q[1], .qz = q[2], .image = job->image,
                   .x = left > 0 ? job->spare : job->image, .tau = (float) job->tau, .floor = job->floor);
    if (left > 0)
      CONIFER_APPLY (huber_dual, .x = job->spare, .qx = q[0], .qy = q[1], .qz = q[2], .gain = (float) gain,
                     .shrink = (float) shrink, .radius = (float) radius);
  }
}

#define DUAL(n)                                                                                              \
  { "prior-dual-" #n, CONIFER_SPACE_VOLUME, .saved = TRUE }

const ConiferPriorClass conifer_huber_prior = {
  .unit_lambda = unit_lambda,
  .threshold = 0.15, /* well under the noise, so that it keeps edges as tv does */
  .search_ratio = 2,
  .denoise = denoise,
  .arrays = { DUAL (0), DUAL (1), DUAL (2) },
  .descend = descend,
  .along = along,
};

const ConiferPriorClass conifer_tv_prior = {
  .unit_lambda = unit_lambda,
  .search_ratio = 2,
  .denoise = denoise,
  .arrays = { DUAL (0), DUAL (1), DUAL (2) },
  .along = along,
};
#endif
