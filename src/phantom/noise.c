/* Photon noise. Each pixel's random bits are a hash of the seed and its index, so no state is shared. */
#include "base/parallel.h"
#include "base/rounding.h"
#include "phantom/phantom.h"

enum { CHUNK_VALUES = 1 << 14, QUANTILES = 2048 };

/* Above this mean, a normal variate corrected for skew stands in for a Poisson one. */
#define NEARLY_NORMAL_COUNT 30.0f

typedef struct {
  const ConiferPhotonNoise *noise;
  float *values;
  size_t count;
  gboolean take_logarithm;
} Work;

/* SplitMix64. */
static guint64 random_bits (guint64 stream, guint64 index) {
  guint64 bits = stream + (index + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

static float poisson_by_inversion (double mean, guint64 bits) {
  double remaining = (double) (bits >> 24) * 0x1p-40, probability = exp (-mean);
  int count = 0;
  while (remaining > probability && probability > 0) {
    remaining -= probability;
    count++;
    probability *= mean / count;
  }
  return (float) count;
}

/* The normal variate that this share of them, at most a half, lies below. Newton's method. */
static double lower_quantile (double share) {
  double x = 0;
  for (double step = 1; fabs (step) > 1e-7;) {
    double below = 0.5 * erfc (-x / G_SQRT2);
    step = log (below / share) * below * sqrt (2 * G_PI) * exp (0.5 * x * x);
    x -= step;
  }
  return x;
}

static const float *quantile_table (void) {
  static float table[QUANTILES + 1];
  static gsize filled;
  if (g_once_init_enter (&filled)) {
    for (int i = 1; i <= QUANTILES; i++)
      table[i] = (float) lower_quantile (0.5 * i / QUANTILES);
    g_once_init_leave (&filled, 1);
  }
  return table;
}

/* By inversion: from the table, and exactly in the tail, where interpolation would be too coarse. */
static inline float normal_variate (const float *quantiles, guint64 bits) {
  double place = ((double) (bits >> 24) + 0.5) * 0x1p-40 * QUANTILES;
  int below = (int) place;
  float size = below < 2
                   ? (float) lower_quantile (0.5 * place / QUANTILES)
                   : quantiles[below] + (float) (place - below) * (quantiles[below + 1] - quantiles[below]);
  return size * (float) (1 - 2 * (int) (bits & 1));
}

static inline float poisson (const float *quantiles, float mean, guint64 bits) {
  if (mean < NEARLY_NORMAL_COUNT)
    return poisson_by_inversion (mean, bits);
  float normal = normal_variate (quantiles, bits);
  /* Rounding adds a twelfth to the variance, and the skew term an eighteenth. */
  float count = mean + sqrtf (mean - 5.0f / 36) * normal + (normal * normal - 1) / 6 + 0.5f;
  return count < 0x1p23f ? (float) (int) count : count; /* floorf () is a call on plain x86-64 */
}

static void expose_chunk (size_t chunk, void *context) {
  const Work *work = context;
  float photons = (float) work->noise->photons;
  const float *quantiles = quantile_table ();
  guint64 stream = random_bits (work->noise->seed, 0);
  for (size_t i = chunk * CHUNK_VALUES; i < MIN (work->count, (chunk + 1) * CHUNK_VALUES); i++) {
    float mean = work->values[i] != 0 ? photons * expf (-work->values[i]) : photons;
    float count = poisson (quantiles, mean, random_bits (stream, work->noise->first_index + i));
    work->values[i] = work->take_logarithm ? logf (photons / MAX (count, 0.5f)) : count;
  }
}

static void expose (Work work) {
  conifer_parallel_for (CONIFER_DIVIDE_UP (work.count, CHUNK_VALUES), expose_chunk, &work);
}

void conifer_noise_count_photons (const ConiferPhotonNoise *noise, float *values, size_t count) {
  expose ((Work){ noise, values, count, FALSE });
}

void conifer_noise_add (const ConiferPhotonNoise *noise, float *line_integrals, size_t count) {
  expose ((Work){ noise, line_integrals, count, TRUE });
}
