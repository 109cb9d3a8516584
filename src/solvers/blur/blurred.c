#include "engine/step.h"
#include "solvers/loss.h"

/* Sums 1 and the clipped magnitude, away from the faces. */
CONIFER_STEP (blurred_roughness, (d), "r", 2, int columns, rows, planes; float clip) {
  float inside = (p->column >= a->columns ? 1.0f : 0.0f) * (p->column < p->columns - a->columns ? 1.0f : 0.0f)
                 * (p->row >= a->rows ? 1.0f : 0.0f) * (p->row < p->rows - a->rows ? 1.0f : 0.0f)
                 * (p->plane >= a->planes ? 1.0f : 0.0f) * (p->plane < p->planes - a->planes ? 1.0f : 0.0f);
  p->sum[0] = inside;
  p->sum[1] = inside * (fabsf (v->d) < a->clip ? fabsf (v->d) : a->clip);
}

/* Sums the squares of the distances from a level, and of those below a floor. */
CONIFER_STEP (blurred_spread, (g), "r", 2, float level, floor) {
  float below = conifer_at_least (a->floor - v->g, 0);
  p->sum[0] = (v->g - a->level) * (v->g - a->level);
  p->sum[1] = below * below;
}

CONIFER_STEP (blurred_keep, (kept, g), "wr", 0, float gain, offset; int period) {
  v->kept = conifer_element_kept (p, a->period) * (a->gain * v->g + a->offset);
}

/* A voxel that reaches no data takes the level. */
CONIFER_STEP (blurred_mean, (x, weight), "ur", 0, float level) {
  v->x = a->level + v->x / (v->weight + 1e-6f);
}

CONIFER_STEP (blurred_misfit, (predicted, g), "rr", 2, float level) {
  float held = 1 - conifer_element_kept (p, CONIFER_HOLD_OUT_SCATTERED);
  p->sum[0] = held * (v->predicted - v->g) * (v->predicted - v->g);
  p->sum[1] = held * (v->g - a->level) * (v->g - a->level);
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/blur/blurred.h"

#include "solvers/blur/kernel.h"
#include "solvers/method.h"

enum { CLIPPING_ROUNDS = 5 };

/* Clipping at twice the last mean leaves out the edges that the blur spared, and this much of a normal
 * deviate. */
static const double CLIPPED_MEAN = 0.734;
/* Exact data are taken to have this share of their deviation as noise. */
static const double LEAST_NOISE = 1e-3;
/* Normal noise about zero puts 3e-6 of its variance further below than so many deviations. */
static const double NOISES_BELOW_ZERO = 4, SIGNED_SHARE = 1e-3;
/* As a share of the kernel's sum: the least that sirt and mlem take for a voxel's share in the data. */
static const double LEAST_SHARE = 0.05;
/* A blur all but hides the finest detail, which therefore comes slowly. So steps are longer than a scan's. */
static const double STEP_FACTOR = 3;

static double count_of (const ConiferArray *array) {
  const int *size = conifer_array_get_size (array);
  return (double) size[0] * size[1] * size[2];
}

static double mean_of (ConiferArray *array) {
  return conifer_array_moments (array, CONIFER_ALL_VIEWS).sum / count_of (array);
}

static double binomial (int n, int k) {
  return k == 0 ? 1 : binomial (n - 1, k - 1) * n / k;
}

/* Differences of the sixth order in all, shared among the axes that the kernel blurs, with a norm of 1. They
 * pass white noise unchanged, and next to nothing of what was blurred. */
static ConiferKernel *roughness_new (const int data_size[3], const ConiferKernel *blur) {
  gboolean used[3];
  int n_axes = 0, size[3];
  for (int axis = 0; axis < 3; axis++) {
    used[axis] = data_size[axis] >= 3 && (blur->size[axis] > 1 || conifer_kernel_count (blur) == 1);
    n_axes += used[axis];
  }
  for (int axis = 0; axis < 3; axis++)
    size[axis] = used[axis] ? MIN (9 - 2 * n_axes, (data_size[axis] - 1) | 1) : 1;
  ConiferKernel *kernel = conifer_kernel_new (size);
  for (int i = 0; i < (int) conifer_kernel_count (kernel); i++) {
    double tap = 1;
    for (int axis = 0, rest = i; axis < 3; rest /= size[axis++]) {
      int order = size[axis] - 1, k = rest % size[axis];
      tap *= (k % 2 ? -1 : 1) * binomial (order, k) / sqrt (binomial (2 * order, order));
    }
    kernel->taps[i] = (float) tap;
  }
  return kernel;
}

static double find_noise (ConiferArray *data, const ConiferKernel *blur, ConiferArray *scratch) {
  g_autofree ConiferKernel *roughness = roughness_new (conifer_array_get_size (data), blur);
  const int *size = roughness->size;
  if (conifer_kernel_count (roughness) == 1)
    return 0;
  conifer_convolve (scratch, data, roughness, CONIFER_ALL_VIEWS);
  double mean = INFINITY;
  for (int round = 0; round < CLIPPING_ROUNDS; round++) {
    ConiferTotals totals =
        CONIFER_REDUCE (blurred_roughness, .d = scratch, .columns = size[0] / 2, .rows = size[1] / 2,
                        .planes = size[2] / 2, .clip = (float) (2 * mean));
    mean = totals.sum[1] / MAX (totals.sum[0], 1);
  }
  return mean / CLIPPED_MEAN;
}

gboolean conifer_blurred_measure (ConiferArray *data, const ConiferKernel *kernel,
                                  ConiferBlurredScales *scales, GError **error) {
  ConiferEngine *engine = conifer_array_get_engine (data);
  g_autoptr (ConiferArray) scratch = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, error);
  if (scratch == NULL)
    return FALSE;
  double mean = mean_of (data), noise = find_noise (data, kernel, scratch);
  ConiferTotals totals = CONIFER_REDUCE (blurred_spread, .g = data, .level = (float) mean,
                                         .floor = (float) (-NOISES_BELOW_ZERO * noise));
  double deviation = sqrt (totals.sum[0] / count_of (data));
  if (deviation == 0)
    deviation = mean != 0 ? fabs (mean) : 1;
  noise = MAX (noise, LEAST_NOISE * deviation);
  *scales = (ConiferBlurredScales){ mean, deviation, noise,
                                    totals.sum[1] > SIGNED_SHARE * noise * noise * count_of (data) };
  return conifer_engine_check (engine, error);
}

/* As a scan of one view, which meets each voxel with one ray. A change is taken against the values'
 * deviation, since their level is arbitrary. */
gboolean conifer_blurred_survey (ConiferArray *data, const ConiferKernel *kernel, ConiferSurvey *survey,
                                 GError **error) {
  ConiferBlurredScales scales;
  if (!conifer_blurred_measure (data, kernel, &scales, error))
    return FALSE;
  ConiferMoments taps = conifer_kernel_moments (kernel);
  const int *size = conifer_array_get_size (data);
  *survey = (ConiferSurvey){
    .voxel_mm = LEAST_SHARE * taps.sum,
    .voxel_pixels = 1,
    .rays_per_voxel = 1,
    .views_per_voxel = 1,
    .level = scales.deviation,
    .mean_weight = 1,
    .noise = scales.noise,
    .width_mm = LEAST_SHARE * taps.sum * MAX (MAX (size[0], size[1]), size[2]),
    .attenuation_per_mm = 2 * scales.deviation / taps.sum,
    .kernel_squares = taps.squares,
    .longer_steps = STEP_FACTOR - 1,
    .graver_change = hypot (scales.mean, scales.deviation) / scales.deviation - 1,
  };
  return TRUE;
}

gboolean conifer_blurred_start (const ConiferModel *model, const ConiferKernel *kernel, ConiferArray *image,
                                GError **error) {
  g_autoptr (ConiferArray) kept = conifer_array_new (model->engine, CONIFER_SPACE_PROJECTIONS, error);
  g_autoptr (ConiferArray) weight =
      kept != NULL ? conifer_array_new (model->engine, CONIFER_SPACE_VOLUME, error) : NULL;
  if (weight == NULL)
    return FALSE;
  double sum = conifer_kernel_moments (kernel).sum, level = mean_of (model->data) / sum;
  g_autofree ConiferKernel *shares = conifer_kernel_new (kernel->size);
  for (size_t i = 0; i < conifer_kernel_count (kernel); i++)
    shares->taps[i] = (float) (MAX (kernel->taps[i], 0) / sum);
  CONIFER_APPLY (blurred_keep, .kept = kept, .g = model->data, .gain = (float) (1 / sum),
                 .offset = (float) -level, .period = model->held_out_period);
  conifer_convolve_transposed (image, kept, shares, CONIFER_ALL_VIEWS);
  CONIFER_APPLY (blurred_keep, .kept = kept, .g = model->data, .offset = 1, .period = model->held_out_period);
  conifer_convolve_transposed (weight, kept, shares, CONIFER_ALL_VIEWS);
  CONIFER_APPLY (blurred_mean, .x = image, .weight = weight, .level = (float) level);
  return conifer_engine_check (model->engine, error);
}

int conifer_blurred_patience (const ConiferArray *data) {
  enum { LEAST = 4, MOST = 16, QUICK_ELEMENTS = 1 << 17 };
  return (int) CLAMP (QUICK_ELEMENTS / count_of (data), LEAST, MOST);
}

double conifer_blurred_held_out_error (ConiferModel *model, ConiferArray *image, ConiferArray *scratch) {
  float level = (float) mean_of (model->data);
  conifer_model_forward (model, scratch, image, CONIFER_ALL_VIEWS);
  ConiferTotals totals =
      CONIFER_REDUCE (blurred_misfit, .predicted = scratch, .g = model->data, .level = level);
  return conifer_relative_norm (totals.sum[0], totals.sum[1]);
}
#endif
