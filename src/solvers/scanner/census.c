/* Looks at single rays on the host, where their neighbours in other rows can be seen too. */
#include "base/error.h"
#include "base/quantile.h"
#include "solvers/loss.h"
#include "solvers/scanner/scanner.h"

enum { BANDS = 12, MOST_RAYS = 1 << 17, REACH = 2, FEWEST_WILD = 3 };

/* Standard deviations by which a wild ray passes all that surround it. */
static const double WILD = 5;
/* So many of the rays must share the extreme value. Halves keep it this closely. */
static const double SATURATED_SHARE = 0.02, STARVED_SHARE = 0.002, SAME = 2e-3;
static const double FEW_PHOTONS = 5;

/* Bands of rows, each from another view and another height. */
typedef struct {
  int columns, rows;
  size_t count;
  float *values;
} Bands;

static gboolean sample_bands (const ConiferModel *model, Bands *bands, GError **error) {
  const ConiferGeometry *geometry = model->plan->geometry;
  int n_bands = MIN (BANDS, geometry->n_views), columns = geometry->columns;
  int rows = MIN (geometry->rows, MAX (MOST_RAYS / BANDS / columns, 4 * REACH));
  size_t area = (size_t) columns * (size_t) rows;
  *bands = (Bands){ columns, rows, area * (size_t) n_bands,
                    conifer_allocate (area * (size_t) n_bands, sizeof (float), error) };
  if (bands->values == NULL)
    return FALSE;
  ConiferSample samples[BANDS];
  for (int i = 0; i < n_bands; i++)
    samples[i] = (ConiferSample){
      .first = { 0, (geometry->rows - rows) * (2 * i + 1) / (2 * n_bands),
                 (int) ((i + 0.5) * geometry->n_views / n_bands) },
      .count = { columns, rows, 1 },
      .unit = 1,
      .values = bands->values + area * (size_t) i,
    };
  return conifer_array_sample (model->measured, samples, n_bands, error);
}

/* Where the rays pile up at their least (sign -1) or greatest value: just inside it. Else beyond all. */
static double find_pile (const Bands *bands, double sign, double share) {
  double extreme = -INFINITY, count = 0;
  for (size_t i = 0; i < bands->count; i++)
    extreme = MAX (extreme, sign * bands->values[i]);
  extreme -= SAME * fabs (extreme);
  for (size_t i = 0; i < bands->count; i++)
    count += sign * bands->values[i] >= extreme;
  return sign * (count > MAX (share * (double) bands->count, FEWEST_WILD) ? extreme : INFINITY);
}

static double measure_noise (const Bands *bands, const ConiferSurvey *survey, double saturation) {
  g_autofree float *sizes = g_new (float, bands->count);
  size_t count = 0;
  for (size_t i = 1; i + 1 < bands->count; i++) {
    const float *at = bands->values + i;
    if (MIN (MIN (at[-1], at[1]), *at) > saturation)
      sizes[count++] = fabsf (at[-1] + at[1] - 2 * *at)
                       * sqrtf (conifer_statistical_weight (*at, (float) survey->hardness) / 6);
  }
  return conifer_quantile (sizes, count, 0.5) / CONIFER_MEDIAN_SIZE;
}

/* Against the ring two pixels out, which lets a wild ray have wild neighbours. A wire or a sheet meets it. */
static gboolean is_wild (const Bands *bands, const float *at, const ConiferSurvey *survey, double noise) {
  float low = INFINITY, high = -INFINITY;
  int reach = bands->rows > 2 * REACH ? REACH : 0;
  for (int row = -reach; row <= reach; row++)
    for (int column = -REACH; column <= REACH; column += ABS (row) == REACH ? 1 : 2 * REACH) {
      low = MIN (low, at[row * bands->columns + column]);
      high = MAX (high, at[row * bands->columns + column]);
    }
  double excess = MAX (*at - high, low - *at) - (high - low) / 4;
  double weight = conifer_statistical_weight (MAX (*at, low), (float) survey->hardness);
  double usual = conifer_statistical_weight (high, (float) survey->hardness);
  /* The roots of the counts have the same noise at any dose. */
  double in_roots = 2 * fabs (sqrt (weight) - sqrt (usual)) / survey->hardness;
  return excess > 0.01 * survey->level
         && (*at > high ? MIN (in_roots, excess * sqrt (usual)) : excess * sqrt (weight)) > WILD * noise;
}

static void count_wild (const Bands *bands, const ConiferSurvey *survey, double noise, double shares[2]) {
  double wild[2] = { 0 }, seen = 0;
  int margin = bands->rows > 2 * REACH ? REACH : 0;
  for (size_t i = 0; i < bands->count; i++) {
    int column = (int) (i % (size_t) bands->columns),
        row = (int) (i / (size_t) bands->columns % (size_t) bands->rows);
    if (column < REACH || column >= bands->columns - REACH || row < margin || row >= bands->rows - margin)
      continue;
    seen++;
    const float *at = bands->values + i;
    wild[*at > at[REACH]] += is_wild (bands, at, survey, noise);
  }
  for (int dark = 0; dark < 2; dark++)
    shares[dark] = wild[dark] >= FEWEST_WILD ? wild[dark] / seen : 0;
}

gboolean conifer_ray_census_take (const ConiferModel *model, ConiferRayCensus *census, GError **error) {
  const ConiferSurvey *survey = &model->survey;
  Bands bands;
  gboolean sampled = sample_bands (model, &bands, error);
  g_autofree float *values = bands.values;
  if (!sampled)
    return FALSE;
  census->saturation = find_pile (&bands, -1, SATURATED_SHARE);
  census->noise = measure_noise (&bands, survey, census->saturation);
  /* Air that is clipped at the open beam's level is right. */
  if (fabs (census->saturation) < 0.01 * survey->level + census->noise)
    census->saturation = -INFINITY;
  census->starvation = find_pile (&bands, 1, STARVED_SHARE);
  if (exp (-census->starvation) > FEW_PHOTONS * census->noise * census->noise || survey->hardness < 0.3)
    census->starvation = INFINITY;
  count_wild (&bands, survey, MAX (census->noise, survey->noise), census->wild_shares);
  return TRUE;
}
