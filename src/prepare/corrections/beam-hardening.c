/* Reconstruction is linear, so p + c p^2 gives the slice f1 + c f2. The estimate is the c that makes the
 * commonest material most even, away from its edges. */
#include "prepare/corrections/central-slice.h"
#include "prepare/statistics.h"

enum { SIZE = CONIFER_SLICE_SIZE, PIXELS = SIZE * SIZE, EDGE_REACH = 2, LEAST_PIXELS = 100, TRIALS = 150 };

typedef struct {
  ConiferCentralSinogram sinogram;
  float slices[2][SIZE][SIZE];
  float inside[SIZE][SIZE]; /* 1 or 0 */
  float material[2][PIXELS], scratch[PIXELS];
  size_t n_material;
} Work;

static gboolean is_even (const Work *work, int row, int column) {
  float low = G_MAXFLOAT, high = 0;
  for (int y = row - EDGE_REACH; y <= row + EDGE_REACH; y++)
    for (int x = column - EDGE_REACH; x <= column + EDGE_REACH; x++) {
      low = MIN (low, work->slices[0][y][x]);
      high = MAX (high, work->slices[0][y][x]);
    }
  return low > 0.75f * high;
}

static void find_material (Work *work) {
  memcpy (work->scratch, work->slices[0], sizeof work->scratch);
  float air = 0.1f * conifer_quantile (work->scratch, PIXELS, 0.97);
  size_t count = 0;
  for (int y = EDGE_REACH; y < SIZE - EDGE_REACH; y++)
    for (int x = EDGE_REACH; x < SIZE - EDGE_REACH; x++)
      if (work->slices[0][y][x] > air && is_even (work, y, x)) {
        work->inside[y][x] = 1;
        work->scratch[count++] = work->slices[0][y][x];
      }
  float level = conifer_median (work->scratch, count);
  for (int y = 0; y < SIZE; y++)
    for (int x = 0; x < SIZE; x++)
      if (fabsf (work->slices[0][y][x] - level) > 0.3f * level)
        work->inside[y][x] = 0;
}

/* Noise is alike in both slices and would pass for cupping, so each is averaged within the material. */
static void gather_material (Work *work) {
  for (int row = EDGE_REACH; row < SIZE - EDGE_REACH; row++)
    for (int column = EDGE_REACH; column < SIZE - EDGE_REACH; column++) {
      if (work->inside[row][column] == 0)
        continue;
      float sums[2] = { 0 }, count = 0;
      for (int y = row - EDGE_REACH; y <= row + EDGE_REACH; y++)
        for (int x = column - EDGE_REACH; x <= column + EDGE_REACH; x++) {
          count += work->inside[y][x];
          sums[0] += work->inside[y][x] * work->slices[0][y][x];
          sums[1] += work->inside[y][x] * work->slices[1][y][x];
        }
      work->material[0][work->n_material] = sums[0] / count;
      work->material[1][work->n_material++] = sums[1] / count;
    }
}

/* The typical departure from the median, as a share of it. A second, similar material does not move it. */
static float unevenness (Work *work, float coefficient) {
  for (size_t i = 0; i < work->n_material; i++)
    work->scratch[i] = work->material[0][i] + coefficient * work->material[1][i];
  float level = conifer_median (work->scratch, work->n_material), sum = 0;
  for (size_t i = 0; i < work->n_material; i++)
    work->scratch[i] = fabsf (work->scratch[i] - level);
  float limit = conifer_quantile (work->scratch, work->n_material, 0.8);
  for (size_t i = 0; i < work->n_material; i++)
    sum += MIN (work->scratch[i], limit);
  return sum / level;
}

/* The longest ray may be raised by up to one and a half times itself. */
static double evenest_coefficient (Work *work) {
  float uncorrected = unevenness (work, 0), least = uncorrected, best = 0;
  for (int trial = 1; trial <= TRIALS; trial++) {
    float coefficient = 0.01f * (float) trial / work->sinogram.largest,
          value = unevenness (work, coefficient);
    if (value < least) {
      least = value;
      best = coefficient;
    }
  }
  return least < 0.8f * uncorrected ? round (best * 1e4) / 1e4 : 0;
}

gboolean conifer_measure_beam_hardening (ConiferPreparation *self, const ConiferGeometry *geometry,
                                         GCancellable *cancellable, GError **error) {
  g_autofree Work *work = g_new0 (Work, 1);
  if (!conifer_central_sinogram_read (&work->sinogram, self, geometry, cancellable, error))
    return FALSE;
  if (work->sinogram.complete) { /* truncation cups a slice too */
    conifer_central_sinogram_reconstruct (&work->sinogram, 1, work->slices[0]);
    conifer_central_sinogram_reconstruct (&work->sinogram, 2, work->slices[1]);
    find_material (work);
    gather_material (work);
  }
  self->calibration.beam_hardening_unknown = work->n_material < LEAST_PIXELS;
  if (!self->calibration.beam_hardening_unknown)
    self->calibration.beam_hardening = evenest_coefficient (work);
  return TRUE;
}
