#include "prepare/survey/noise-growth.h"

#include "prepare/statistics.h"

#include <math.h>

enum { RUNS = 12, RUN_VIEWS = 3, MOST_PIXELS = 16384, FEWEST_PAIRS = 200 };
enum { NEAR_PARTS = 16 }; /* of the width: within one, the beam is nearly even */

#define MOST_OVER_AIR 2  /* the noise at the thinner of a pair, over the air's */
#define AIR_SHARE 0.05   /* of the sample's depth */
#define LEAST_RISE 0.25  /* of the sample's depth */
#define LEAST_NOISE 1e-5 /* above the rounding of floats */

/* Of a median, for one pair. Neighbours share some of their noise. */
#define GROWTH_SCATTER 5

#define ROUNDING_NOISE 3 /* three times what rounding to integers leaves in a bend */
#define WHITENESS 0.75   /* of a bend over a slope along the views; 1 for noise */
#define HEAVY_TAIL 2.7   /* as the ninth decile over the median; 2.44 for noise */

/* Some rows of a few runs of neighbouring views. */
typedef struct {
  size_t columns, pixels;
  size_t n_places; /* in all runs; 0 among too few views */
  float *values;
} Runs;

static void runs_clear (Runs *self) {
  g_free (self->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Runs, runs_clear)

static gboolean read_runs (Runs *self, const ConiferPreparation *preparation, ConiferStage stage,
                           GCancellable *cancellable, GError **error) {
  int size[3];
  conifer_preparation_get_size (preparation, size);
  if (size[2] < RUNS * RUN_VIEWS)
    return TRUE;
  int rows = MIN (size[1], MAX (MOST_PIXELS / size[0], 2));
  size_t columns = (size_t) size[0], pixels = columns * rows;
  *self = (Runs){ columns, pixels, RUNS * (pixels - MIN (columns + 1, pixels)),
                  g_new (float, pixels *RUNS *RUN_VIEWS) };
  for (int run = 0; run < RUNS; run++)
    if (!conifer_preparation_read (preparation, stage, (ConiferRange){ run * (size[2] / RUNS), RUN_VIEWS },
                                   (ConiferRange){ (size[1] - rows) / 2, rows },
                                   self->values + pixels * RUN_VIEWS * run, cancellable, error))
      return FALSE;
  return TRUE;
}

static const float *pixel_at (const Runs *self, size_t place, size_t runs_later) {
  return self->values + (place + runs_later) % RUNS * RUN_VIEWS * self->pixels + place / RUNS;
}

static float level_at (const Runs *self, const float *at) {
  return (at[0] + at[self->pixels] + at[2 * self->pixels]) / RUN_VIEWS;
}

/* Along the views. Either leaves nothing of a fixed pattern, and a bend little of what turns slowly. */
static const float BEND[RUN_VIEWS] = { 1, -2, 1 }, SLOPE[RUN_VIEWS] = { -1.732f, 0, 1.732f };

static float noise_at (const Runs *self, const float *at, const float weights[RUN_VIEWS]) {
  float sum = 0;
  for (int view = 0; view < RUN_VIEWS; view++, at += self->pixels)
    sum += weights[view] * (at[0] - at[1] - at[self->columns] + at[self->columns + 1]);
  return fabsf (sum);
}

gboolean conifer_measure_noise_growth (const ConiferPreparation *preparation, const ConiferAir *air,
                                       ConiferNoiseGrowth *found, GCancellable *cancellable, GError **error) {
  g_auto (Runs) runs = { 0 };
  *found = (ConiferNoiseGrowth){ NAN, NAN, NAN };
  if (!read_runs (&runs, preparation, CONIFER_STAGE_CORRECTED, cancellable, error))
    return FALSE;
  size_t count = 0, n_air = 0;
  g_autofree float *rises = g_new (float, runs.n_places), *growths = g_new (float, runs.n_places),
                   *in_air = g_new (float, runs.n_places), *at_thin = g_new (float, runs.n_places);
  for (size_t place = 0; place < runs.n_places; place++) {
    const float *one = pixel_at (&runs, place, 0), *other = pixel_at (&runs, place, RUNS / 3);
    gboolean rises_later = level_at (&runs, one) < level_at (&runs, other);
    const float *thin = rises_later ? one : other, *thick = rises_later ? other : one;
    float of_thin = noise_at (&runs, thin, BEND), of_thick = noise_at (&runs, thick, BEND);
    rises[count] = level_at (&runs, thick) - level_at (&runs, thin);
    growths[count] = 2 * logf (of_thick / of_thin);
    at_thin[count] = in_air[n_air] = of_thin;
    n_air += level_at (&runs, thick) < air->level + AIR_SHARE * air->depth;
    count += rises[count] > LEAST_RISE * air->depth && MIN (of_thin, of_thick) > LEAST_NOISE;
  }
  if (MIN (count, n_air) >= FEWEST_PAIRS
      && conifer_median (at_thin, count) < MOST_OVER_AIR * conifer_median (in_air, n_air))
    *found = (ConiferNoiseGrowth){ conifer_median (rises, count), conifer_median (growths, count),
                                   GROWTH_SCATTER / sqrt ((double) count) };
  return TRUE;
}

typedef struct {
  double level, noise;
  gboolean is_white;
} Shade;

static Shade measure_shade (const Runs *runs, const float *const *pixels, size_t count) {
  g_autofree float *levels = g_new (float, count), *bends = g_new (float, count),
                   *slopes = g_new (float, count);
  for (size_t i = 0; i < count; i++) {
    levels[i] = level_at (runs, pixels[i]);
    bends[i] = noise_at (runs, pixels[i], BEND);
    slopes[i] = noise_at (runs, pixels[i], SLOPE);
  }
  double noise = conifer_median (bends, count);
  return (Shade){ conifer_median (levels, count), noise,
                  noise > WHITENESS * conifer_median (slopes, count)
                      && conifer_quantile (bends, count, 0.9) < HEAVY_TAIL * noise };
}

static float contrast_of (const Runs *runs) {
  g_autofree float *levels = g_new (float, runs->n_places);
  for (size_t place = 0; place < runs->n_places; place++)
    levels[place] = level_at (runs, pixel_at (runs, place, 0));
  return conifer_quantile (levels, runs->n_places, 0.9) - conifer_quantile (levels, runs->n_places, 0.1);
}

/* As one that is clipped or in a border is. */
static gboolean is_stuck (const Runs *runs, const float *at) {
  return at[0] == at[2 * runs->pixels];
}

gboolean conifer_compare_shades (const ConiferPreparation *preparation, ConiferShades *found,
                                 GCancellable *cancellable, GError **error) {
  g_auto (Runs) runs = { 0 };
  *found = (ConiferShades){ NAN, NAN, NAN, NAN };
  if (!read_runs (&runs, preparation, CONIFER_STAGE_NORMALISED, cancellable, error))
    return FALSE;
  size_t aside = runs.columns / NEAR_PARTS, count = 0;
  float least_rise = (float) LEAST_RISE * contrast_of (&runs);
  g_autofree const float **darks = g_new (const float *, runs.n_places),
                         **brights = g_new (const float *, runs.n_places);
  for (size_t place = 0; place + RUNS * aside < runs.n_places; place++) {
    const float *one = pixel_at (&runs, place, 0), *other = pixel_at (&runs, place + RUNS * aside, RUNS / 3);
    float rise = level_at (&runs, other) - level_at (&runs, one);
    darks[count] = rise > 0 ? one : other;
    brights[count] = rise > 0 ? other : one;
    count += fabsf (rise) > least_rise && place / RUNS % runs.columns + aside < runs.columns
             && !is_stuck (&runs, one) && !is_stuck (&runs, other);
  }
  Shade dark = measure_shade (&runs, darks, count), bright = measure_shade (&runs, brights, count);
  if (count >= FEWEST_PAIRS && (dark.noise > bright.noise ? dark : bright).is_white
      && MIN (dark.noise, bright.noise) > ROUNDING_NOISE)
    *found = (ConiferShades){ dark.level, bright.level, 2 * log (bright.noise / dark.noise),
                              GROWTH_SCATTER / sqrt ((double) count) };
  return TRUE;
}
