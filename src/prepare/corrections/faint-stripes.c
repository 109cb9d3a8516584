/* Wiener filtering in undecimated wavelets, with the detector's pattern as the signal.
 *
 * Rows are split into scales. At each, comparing the sectors drops what turns with the sample. What all
 * rows share is taken first, then the rest in a few vertical scales. The pattern is about as strong
 * everywhere, so its strength can be measured; wherever a band holds much more than that, it is the sample,
 * and is left. A scan without a pattern therefore loses nothing stronger than the noise of its mean. */
#include "base/error.h"
#include "base/parallel.h"
#include "device/correction.h"
#include "prepare/corrections/local-means.h"
#include "prepare/corrections/stripes.h"
#include "prepare/statistics.h"

enum { MOST_SCALES = 8, VERTICAL_SCALES = 3, MOST_SAMPLES = 1 << 16 };

#define GENEROSITY 2.0f        /* a band counts wholly as pattern up to this times the pattern's energy */
#define COLUMN_GENEROSITY 1.5f /* on top of that: one row has few values to take the energy from */
#define MOST_COLOURING 2.0f    /* how much stronger than a white pattern any band of it may be */

typedef struct {
  const ConiferSectors *sectors;
  int columns, rows, scale;
  float *stripes, *detail, *band, *energy, *products, *scratch; /* a picture each */
  float *unrest;                         /* how much the sectors differ at this scale */
  float *shared, *shared_energy;         /* one row each */
  float pixel_variance, column_variance; /* of a white pattern, from the finest scale */
  float calm_share; /* of that variance in calm places, which are mostly air: a wrong dark shows less there */
} Work;

/* The share of white noise's energy in the detail at a scale of the filter (1 2 1) / 4, or in what is left
 * after the last. */
static float detail_share (int scale) {
  static const float finest[] = { 0.375f, 0.109375f, 0.0449f };
  return scale < 3 ? finest[scale] : ldexpf (0.0213f, 3 - scale);
}

static float vertical_share (int scale) {
  return scale < VERTICAL_SCALES ? detail_share (scale) : 0.084f;
}

/* Moves one scale out of the sectors: its mean to the detail, and the mean less the median to the band. */
static void split_row (size_t y, void *context) {
  const Work *work = context;
  int columns = work->columns, count = work->sectors->count, step = 1 << work->scale;
  g_autofree float *details = g_new (float, (size_t) columns *count);
  for (int sector = 0; sector < count; sector++) {
    float *row = work->sectors->means + sector * conifer_sectors_pixels (work->sectors) + y * columns;
    for (int x = 0; x < columns; x++)
      details[x * count + sector] = 0.5f * row[x]
                                    - 0.25f
                                          * (row[conifer_reflect_index (x - step, columns)]
                                             + row[conifer_reflect_index (x + step, columns)]);
    for (int x = 0; x < columns; x++)
      row[x] -= details[x * count + sector];
  }
  for (size_t x = 0; x < (size_t) columns; x++) {
    float *own = details + x * count, mean = 0, square = 0;
    for (int sector = 0; sector < count; sector++)
      mean += own[sector] / (float) count;
    for (int sector = 0; sector < count; sector++)
      square += (own[sector] - mean) * (own[sector] - mean);
    size_t pixel = y * columns + x;
    work->unrest[pixel] = square;
    work->detail[pixel] = mean;
    work->band[pixel] = mean - conifer_median (own, (size_t) count);
  }
}

/* Moves one vertical scale from the detail to the band. */
static void split_vertically (const Work *work, int scale) {
  size_t columns = (size_t) work->columns;
  for (int y = 0; y < work->rows; y++) {
    const float *above = work->detail + conifer_reflect_index (y - (1 << scale), work->rows) * columns;
    const float *below = work->detail + conifer_reflect_index (y + (1 << scale), work->rows) * columns;
    for (size_t x = 0; x < columns; x++)
      work->band[y * columns + x] = 0.5f * work->detail[y * columns + x] - 0.25f * (above[x] + below[x]);
  }
}

/* The mean square around each value. */
static void measure_energy (const Work *work, const float *values, int reach_columns, int reach_rows) {
  ConiferSlidingWindow window = { work->columns, work->rows, reach_columns, reach_rows, work->scratch };
  conifer_local_mean_products (&window, values, values, work->energy);
}

/* The median drops a few moving edges, and the mean cancels a crowd of them. Both keep the pattern, so the
 * quietest blend of the two has least of the sample. */
static void blend_in_median (const Work *work) {
  ConiferSlidingWindow window = { work->columns, work->rows, 3 + (1 << work->scale), 3, work->scratch };
  conifer_local_mean_products (&window, work->band, work->band, work->energy);
  conifer_local_mean_products (&window, work->band, work->detail, work->products);
  for (size_t i = 0; i < conifer_sectors_pixels (work->sectors); i++)
    work->detail[i] -= work->band[i] * CLAMP (work->products[i] / (work->energy[i] + 1e-20f), 0, 1);
}

/* From a low quantile of the sizes, which the sample may fill two thirds of the picture without raising much.
 */
static float variance_of_sizes (float *sizes, size_t count) {
  float sigma = conifer_quantile (sizes, count, 0.4) / 0.5244f;
  return sigma * sigma + 1e-14f;
}

/* A wound sample fills more, and is left out. */
static float quiet_variance (const float *values, const guint8 *roundness, size_t count, float *scratch) {
  size_t stride = (count / MOST_SAMPLES) | 1, kept = 0;
  for (size_t i = 0; i + stride <= count; i += stride)
    if (!(roundness[i] & CONIFER_WOUND))
      scratch[kept++] = fabsf (values[i]);
  return variance_of_sizes (scratch, kept);
}

/* The same where the sectors agree best. They all hold the pattern, so that choice does not bias it. */
static float calm_variance (const Work *work, const float *values) {
  size_t count = conifer_sectors_pixels (work->sectors), stride = (count / MOST_SAMPLES) | 1,
         samples = count / stride, calm = 0;
  for (size_t i = 0; i < samples; i++)
    work->scratch[i] = work->unrest[i * stride];
  float most = conifer_quantile (work->scratch, samples, 0.4);
  for (size_t i = 0; i < samples; i++)
    if (work->unrest[i * stride] <= most && !(work->sectors->roundness[i * stride] & CONIFER_WOUND))
      work->scratch[calm++] = fabsf (values[i * stride]);
  return variance_of_sizes (work->scratch, calm);
}

static float pattern_energy (float measured, float if_white) {
  return CLAMP (measured, if_white, MOST_COLOURING * if_white);
}

static float share_of_pattern (float pattern, float energy) {
  float share = GENEROSITY * pattern / MAX (energy, GENEROSITY * pattern);
  return share * share * share;
}

/* Rows count for less where the sample is busy around them. */
static void refine_shared (const Work *work) {
  size_t columns = (size_t) work->columns;
  for (size_t y = 0; y < (size_t) work->rows; y++)
    for (size_t x = 0; x < columns; x++)
      work->band[y * columns + x] = work->detail[y * columns + x] - work->shared[x];
  measure_energy (work, work->band, 1 << work->scale, 2);
  g_autofree double *sums = g_new0 (double, 2 * columns);
  double least_energy = 0.5 * work->pixel_variance * detail_share (work->scale);
  for (size_t y = 0; y < (size_t) work->rows; y++)
    for (size_t x = 0; x < columns; x++) {
      double weight = 1 / (work->energy[y * columns + x] + least_energy);
      sums[x] += weight * weight * work->band[y * columns + x];
      sums[columns + x] += weight * weight;
    }
  for (size_t x = 0; x < columns; x++)
    work->shared[x] += (float) (sums[x] / sums[columns + x]);
}

static void take_columns (Work *work) {
  size_t columns = (size_t) work->columns;
  memset (work->shared, 0, columns * sizeof (float));
  for (int pass = 0; pass < 3; pass++)
    refine_shared (work);
  float variance = quiet_variance (work->shared, work->sectors->round_columns, columns, work->scratch);
  if (work->scale == 0)
    work->column_variance = variance / detail_share (0);
  float pattern =
      COLUMN_GENEROSITY * pattern_energy (variance, work->column_variance * detail_share (work->scale));
  ConiferSlidingWindow window = { work->columns, 1, 1 + (1 << work->scale), 0, work->scratch };
  conifer_local_mean_products (&window, work->shared, work->shared, work->shared_energy);
  for (size_t x = 0; x < columns; x++)
    work->shared[x] *= share_of_pattern (pattern, work->shared_energy[x]);
  for (size_t y = 0; y < (size_t) work->rows; y++)
    for (size_t x = 0; x < columns; x++) {
      work->stripes[y * columns + x] += work->shared[x];
      work->detail[y * columns + x] -= work->shared[x];
    }
}

static void take_pixels (const Work *work) {
  size_t pixels = conifer_sectors_pixels (work->sectors);
  for (int scale = 0; scale <= VERTICAL_SCALES; scale++) {
    if (scale < VERTICAL_SCALES)
      split_vertically (work, scale);
    else
      memcpy (work->band, work->detail, pixels * sizeof (float));
    float if_white = work->pixel_variance * detail_share (work->scale) * vertical_share (scale);
    float pattern = pattern_energy (calm_variance (work, work->band) / work->calm_share, if_white);
    measure_energy (work, work->band, 2 + work->scale, 3 + scale);
    for (size_t i = 0; i < pixels; i++) {
      work->stripes[i] += work->band[i] * share_of_pattern (pattern, work->energy[i]);
      work->detail[i] -= work->band[i];
    }
  }
}

static void measure_white_pattern (Work *work) {
  split_vertically (work, 0);
  float finest = quiet_variance (work->band, work->sectors->roundness, conifer_sectors_pixels (work->sectors),
                                 work->scratch);
  work->pixel_variance = finest / (detail_share (0) * vertical_share (0));
  work->calm_share = calm_variance (work, work->band) / finest;
}

gboolean conifer_find_faint_stripes (const ConiferSectors *sectors, double widest, float *stripes,
                                     GError **error) {
  size_t pixels = conifer_sectors_pixels (sectors);
  g_autofree float *memory =
      conifer_allocate (6 * pixels + 2 * (size_t) sectors->columns, sizeof (float), error);
  if (memory == NULL)
    return FALSE;
  Work work = { sectors,
                sectors->columns,
                sectors->rows,
                .detail = memory,
                .band = memory + pixels,
                .energy = memory + 2 * pixels,
                .scratch = memory + 3 * pixels,
                .unrest = memory + 4 * pixels,
                .products = memory + 5 * pixels,
                .shared = memory + 6 * pixels,
                .shared_energy = memory + 6 * pixels + sectors->columns };
  work.stripes = stripes;

  int scales = (int) CLAMP (round (log2 (widest)) + 1, 1, MOST_SCALES);
  for (work.scale = 0; work.scale < scales && 2 << work.scale < work.columns; work.scale++) {
    conifer_parallel_for ((size_t) work.rows, split_row, &work);
    blend_in_median (&work);
    if (work.scale == 0)
      measure_white_pattern (&work);
    take_columns (&work);
    take_pixels (&work);
  }
  return TRUE;
}
