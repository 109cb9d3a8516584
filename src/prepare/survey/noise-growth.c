#include "prepare/survey/noise-growth.h"

#include "prepare/preparation-private.h"
#include "prepare/statistics.h"

enum { RUNS = 4, RUN_VIEWS = 3, MOST_ROWS = 64, FEWEST_SAMPLES = 500 };

#define AIR_SHARE 0.05   /* of the sample's depth */
#define LEAST_NOISE 1e-5 /* above the rounding of floats */

typedef struct {
  size_t pixels;
  float *values;
} Frames;

static void keep_frame (const float *frame, int place, void *data) {
  const Frames *frames = data;
  memcpy (frames->values + place * frames->pixels, frame, frames->pixels * sizeof (float));
}

/* Over three views. It leaves nothing of a fixed pattern, and little of what turns slowly. */
static float bend (const float *at, size_t pixels) {
  return at[0] - 2 * at[pixels] + at[2 * pixels];
}

static double median_of (GArray *values) {
  return values->len < FEWEST_SAMPLES ? NAN : conifer_median ((float *) values->data, values->len);
}

gboolean conifer_measure_noise_growth (const ConiferPreparation *preparation, double air_level,
                                       double sample_depth, ConiferNoiseGrowth *found,
                                       GCancellable *cancellable, GError **error) {
  const ConiferFrameMap *map = &preparation->map;
  *found = (ConiferNoiseGrowth){ NAN, NAN };
  if (preparation->n_views < RUNS * RUN_VIEWS)
    return TRUE;
  int views[RUNS * RUN_VIEWS], rows = MIN (map->rows, MOST_ROWS);
  for (int i = 0; i < RUNS * RUN_VIEWS; i++)
    views[i] = i / RUN_VIEWS * (preparation->n_views / RUNS) + i % RUN_VIEWS;
  size_t columns = (size_t) map->columns, pixels = columns * rows;
  g_autofree float *values = g_new (float, G_N_ELEMENTS (views) * pixels);
  ConiferFramePass pass = { views,
                            RUNS * RUN_VIEWS,
                            { (map->rows - rows) / 2, rows },
                            .each = keep_frame,
                            .data = &(Frames){ pixels, values } };
  if (!conifer_preparation_pass (preparation, &preparation->recipes[CONIFER_STAGE_CORRECTED], &pass,
                                 cancellable, error))
    return FALSE;
  g_autoptr (GArray) in_air = g_array_new (FALSE, FALSE, sizeof (float)),
                     in_sample = g_array_new (FALSE, FALSE, sizeof (float)),
                     depths = g_array_new (FALSE, FALSE, sizeof (float));
  for (size_t run = 0; run < RUNS; run++)
    for (size_t i = 0; i + columns + 1 < pixels; i++) {
      const float *at = values + run * RUN_VIEWS * pixels + i;
      float depth = (at[0] + at[pixels] + at[2 * pixels]) / RUN_VIEWS - (float) air_level,
            noise = fabsf (bend (at, pixels) - bend (at + 1, pixels) - bend (at + columns, pixels)
                           + bend (at + columns + 1, pixels));
      if (depth < AIR_SHARE * sample_depth)
        g_array_append_val (in_air, noise);
      else if (depth > sample_depth / 2) {
        g_array_append_val (in_sample, noise);
        g_array_append_val (depths, depth);
      }
    }
  double of_air = median_of (in_air), of_sample = median_of (in_sample);
  if (of_air > LEAST_NOISE && of_sample > LEAST_NOISE)
    *found = (ConiferNoiseGrowth){ median_of (depths), 2 * log (of_sample / of_air) };
  return TRUE;
}
