#include "prepare/survey/noise-growth.h"

#include "prepare/statistics.h"

#include <math.h>

enum { RUNS = 12, RUN_VIEWS = 3, MOST_PIXELS = 16384, FEWEST_PAIRS = 200 };

#define MOST_OVER_AIR 2  /* the noise at the thinner of a pair, over the air's */
#define AIR_SHARE 0.05   /* of the sample's depth */
#define LEAST_RISE 0.25  /* of the sample's depth */
#define LEAST_NOISE 1e-5 /* above the rounding of floats */

/* Of a median, for one pair. Neighbours share some of their noise. */
#define GROWTH_SCATTER 5

/* Over three views. It leaves nothing of a fixed pattern, and little of what turns slowly. */
static float bend (const float *at, size_t pixels) {
  return at[0] - 2 * at[pixels] + at[2 * pixels];
}

static float level_at (const float *at, size_t pixels) {
  return (at[0] + at[pixels] + at[2 * pixels]) / RUN_VIEWS;
}

static double noise_at (const float *at, size_t columns, size_t pixels) {
  return fabsf (bend (at, pixels) - bend (at + 1, pixels) - bend (at + columns, pixels)
                + bend (at + columns + 1, pixels));
}

gboolean conifer_measure_noise_growth (const ConiferPreparation *preparation, const ConiferAir *air,
                                       ConiferNoiseGrowth *found, GCancellable *cancellable, GError **error) {
  int size[3];
  conifer_preparation_get_size (preparation, size);
  *found = (ConiferNoiseGrowth){ NAN, NAN, NAN };
  if (size[2] < RUNS * RUN_VIEWS)
    return TRUE;
  int rows = MIN (size[1], MAX (MOST_PIXELS / size[0], 2));
  size_t columns = (size_t) size[0], pixels = columns * rows, run_floats = RUN_VIEWS * pixels;
  g_autofree float *values = g_new (float, RUNS *run_floats);
  for (int run = 0; run < RUNS; run++)
    if (!conifer_preparation_read (
            preparation, CONIFER_STAGE_CORRECTED, (ConiferRange){ run * (size[2] / RUNS), RUN_VIEWS },
            (ConiferRange){ (size[1] - rows) / 2, rows }, values + run * run_floats, cancellable, error))
      return FALSE;
  size_t count = 0, n_air = 0, usable = pixels - MIN (columns + 1, pixels);
  g_autofree float *rises = g_new (float, RUNS *pixels), *growths = g_new (float, RUNS *pixels),
                   *in_air = g_new (float, RUNS *pixels), *at_thin = g_new (float, RUNS *pixels);
  for (size_t pair = 0; pair < RUNS * usable; pair++) {
    const float *one = values + pair % RUNS * run_floats + pair / RUNS,
                *other = values + (pair + RUNS / 3) % RUNS * run_floats + pair / RUNS;
    gboolean rises_later = level_at (one, pixels) < level_at (other, pixels);
    const float *thin = rises_later ? one : other, *thick = rises_later ? other : one;
    double of_thin = noise_at (thin, columns, pixels), of_thick = noise_at (thick, columns, pixels);
    rises[count] = level_at (thick, pixels) - level_at (thin, pixels);
    growths[count] = (float) (2 * log (of_thick / of_thin));
    at_thin[count] = (float) of_thin;
    in_air[n_air] = (float) of_thin;
    n_air += level_at (thick, pixels) < air->level + AIR_SHARE * air->depth;
    count += rises[count] > LEAST_RISE * air->depth && MIN (of_thin, of_thick) > LEAST_NOISE;
  }
  if (MIN (count, n_air) >= FEWEST_PAIRS
      && conifer_median (at_thin, count) < MOST_OVER_AIR * conifer_median (in_air, n_air))
    *found = (ConiferNoiseGrowth){ conifer_median (rises, count), conifer_median (growths, count),
                                   GROWTH_SCATTER / sqrt ((double) count) };
  return TRUE;
}
