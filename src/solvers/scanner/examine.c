/* Which of the scanner's flaws a scan shows. Each is estimated from half of the rays and believed only if it
 * predicts the half that was held back, so noise switches nothing on. */
#include "engine/step.h"
#include "solvers/scanner/neighbours.h"

/* Sums of one half of the scan: over the earlier or later views, and over the left or right columns. */
CONIFER_STEP (examine_half, (g, by_pixel, by_view), "rss", 0, int second; float darkest) {
  float g = conifer_at_most (v->g, a->darkest);
  v->by_pixel = (2 * p->plane >= p->planes) == a->second ? g : 0;
  v->by_view = (2 * p->column >= p->columns) == a->second ? g : 0;
}

CONIFER_STEP (examine_unsaturate, (measured, data), "ru", 0, float saturation) {
  v->data -= v->measured <= a->saturation ? conifer_at_least (v->measured, 0) : 0;
}

#ifndef CONIFER_STEPS_ONLY
#include "base/error.h"
#include "base/quantile.h"
#include "base/rounding.h"
#include "geometry/course.h"
#include "solvers/fdk.h"
#include "solvers/scanner/scanner.h"

enum {
  EXAMINED_VIEWS = 96,
  FEWEST_VIEWS = 8,
  MOST_DIFFERENCES = 1 << 16,
  FEWEST_DIFFERENCES = 16,
  SIDES_IN_WIDTH = 24
};

/* A flaw counts from this share of the noise, and of the shadow's mean line integral. */
static const double LEAST_IN_NOISE = 0.1, LEAST_IN_LEVEL = 0.001;
/* In the noise: the least that gains are taken to differ by, once they are solved for. */
static const double USUAL_SPREAD = 0.3;
/* In the shadow's mean line integral: the darkest that a ray counts as, and the darkest air. */
static const double DARKEST_LEVELS = 4, DARKEST_AIR = 0.3;
/* Over the root of their number, six times what two medians of the same thing differ by. */
static const double CHANCE = 10;

/* The means of the two halves, at each pixel or in each view that was examined. */
typedef struct {
  float *values[2];
  int columns, rows;
  float air; /* the most that it has */
} Halves;

static void halves_clear (Halves *halves) {
  g_free (halves->values[0]);
  g_free (halves->values[1]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Halves, halves_clear)

static gboolean take_half (const ConiferModel *model, int second, Halves *pixels, Halves *views,
                           GError **error) {
  const ConiferGeometry *geometry = model->plan->geometry;
  ConiferViews examined = { 0, CONIFER_DIVIDE_UP (geometry->n_views, EXAMINED_VIEWS) };
  size_t area = (size_t) geometry->columns * (size_t) geometry->rows;
  pixels->columns = geometry->columns;
  pixels->rows = geometry->rows;
  views->columns = CONIFER_DIVIDE_UP (geometry->n_views, examined.step);
  views->rows = 1;
  views->values[second] = g_new0 (float, geometry->n_views);
  pixels->values[second] = conifer_allocate (area, sizeof (float), error);
  g_autoptr (ConiferArray) by_pixel =
      pixels->values[second] != NULL ? conifer_array_new (model->engine, CONIFER_SPACE_PIXELS, error) : NULL;
  g_autoptr (ConiferArray) by_view =
      by_pixel != NULL ? conifer_array_new (model->engine, CONIFER_SPACE_VIEWS, error) : NULL;
  if (by_view == NULL)
    return FALSE;
  CONIFER_APPLY (examine_half, .g = model->data, .by_pixel = by_pixel, .by_view = by_view, .second = second,
                 .darkest = (float) (DARKEST_LEVELS * model->survey.level), .views = examined);
  conifer_array_scale (by_pixel, 2.0f / (float) views->columns);
  conifer_array_scale (by_view, 2.0f / (float) area);
  if (!conifer_array_get_values (by_pixel, pixels->values[second], error)
      || !conifer_array_get_values (by_view, views->values[second], error))
    return FALSE;
  for (int i = 0; i < views->columns; i++)
    views->values[second][i] = views->values[second][(size_t) i * (size_t) examined.step];
  return TRUE;
}

/* Sets how rough the half is at a value, scaled so that white noise keeps its size. FALSE passes over it. */
typedef gboolean (*Roughness) (const Halves *halves, const float *at, int column, float *roughness);

/* A fourth difference, in which a smooth sample leaves little. With rows enough it runs across them too, so
 * that layers leave nothing. */
static gboolean of_values (const Halves *halves, const float *at, int column, float *roughness) {
  int margin = halves->rows < 3 ? 2 : 1;
  if (column < margin || column + margin >= halves->columns)
    return FALSE;
  if (halves->rows < 3) {
    *roughness = (at[-2] - 4 * at[-1] + 6 * *at - 4 * at[1] + at[2]) / sqrtf (70);
    return TRUE;
  }
  const float *above = at - halves->columns, *below = at + halves->columns;
  *roughness =
      (above[-1] - 2 * *above + above[1] - 2 * (at[-1] - 2 * *at + at[1]) + below[-1] - 2 * *below + below[1])
      / 6;
  return TRUE;
}

/* The columns at each side of the detector, where the air is if there is any. */
static int side_width (const Halves *halves) {
  return MIN (MAX (halves->columns / SIDES_IN_WIDTH, 3), halves->columns / 2);
}

/* Air that is flat has been clipped. */
static gboolean of_air (const Halves *halves, const float *at, int column, float *roughness) {
  return MIN (column, halves->columns - 1 - column) < side_width (halves) - 1 && *at < halves->air
         && of_values (halves, at, column, roughness) && *roughness != 0;
}

/* Only in air, since level layers in the sample would look the same. */
static gboolean of_rows (const Halves *halves, const float *at, int column, float *roughness) {
  int width = side_width (halves);
  if (halves->rows < 3 || (column != 0 && column != halves->columns - width))
    return FALSE;
  float means[3] = { 0 };
  for (int row = 0; row < 3; row++)
    for (int i = 0; i < width; i++)
      means[row] += at[(row - 1) * halves->columns + i] / (float) width;
  *roughness = (means[0] - 2 * means[1] + means[2]) / sqrtf (6);
  return means[0] + means[1] + means[2] < 3 * halves->air;
}

/* The standard deviation of the pattern that both halves show, or 0 where chance explains it; negative where
 * there is too little to go by. Medians pass over the sample's own edges. */
static double shared_roughness (const Halves *halves, Roughness measure) {
  int margin = halves->rows >= 3, rows = halves->rows - 2 * margin;
  int step = (int) CONIFER_DIVIDE_UP ((size_t) halves->columns * (size_t) rows, MOST_DIFFERENCES);
  size_t count = 0, room = (size_t) halves->columns * (size_t) CONIFER_DIVIDE_UP (rows, step);
  g_autofree float *sums = g_new (float, room), *differences = g_new (float, room);
  for (int row = margin; row < margin + rows; row += step)
    for (int column = 0; column < halves->columns; column++) {
      size_t at = (size_t) row * (size_t) halves->columns + (size_t) column;
      float first = 0, second = 0;
      if (measure (halves, halves->values[0] + at, column, &first)
          && measure (halves, halves->values[1] + at, column, &second)) {
        sums[count] = fabsf (first + second);
        differences[count++] = fabsf (first - second);
      }
    }
  double together = conifer_quantile (sums, count, 0.5) / CONIFER_MEDIAN_SIZE;
  double apart = conifer_quantile (differences, count, 0.5) / CONIFER_MEDIAN_SIZE;
  if (count < FEWEST_DIFFERENCES)
    return -1;
  gboolean clear = together > apart * (1.05 + CHANCE / sqrt ((double) count));
  return clear ? sqrt (together * together - apart * apart) / 2 : 0;
}

static gboolean find_gains_and_levels (ConiferModel *model, GError **error) {
  g_auto (Halves) pixels = { .air = (float) (DARKEST_AIR * model->survey.level) }, views = { 0 };
  if (!take_half (model, 0, &pixels, &views, error) || !take_half (model, 1, &pixels, &views, error))
    return FALSE;
  double least = MAX (LEAST_IN_NOISE * model->survey.noise, LEAST_IN_LEVEL * model->survey.level);
  ConiferScannerModel *scanner = &model->scanner;
  /* A small sample's shadow is rough all over. */
  double spread = shared_roughness (&pixels, of_air);
  spread = spread >= 0 ? spread : shared_roughness (&pixels, of_values);
  scanner->gain_spread = MAX (spread, USUAL_SPREAD * model->survey.noise);
  double of_row = fmax (shared_roughness (&pixels, of_rows), 0), of_its_pixels = fmax (spread, 0);
  scanner->row_spread =
      sqrt (fmax (of_row * of_row - of_its_pixels * of_its_pixels / side_width (&pixels), 0));
  scanner->gains |= MAX (spread, scanner->row_spread) > least;
  scanner->levels = scanner->gains || shared_roughness (&views, of_values) > least;
  /* The survey took the gains for noise. */
  double noise = model->survey.noise;
  if (scanner->gains)
    model->survey.noise = sqrt (fmax (noise * noise - of_its_pixels * of_its_pixels, noise * noise / 9));
  return TRUE;
}

static gboolean find_bad_rays (ConiferModel *model, GError **error) {
  ConiferScannerModel *scanner = &model->scanner;
  ConiferRayCensus census;
  if (!conifer_ray_census_take (model, &census, error))
    return FALSE;
  scanner->wild_share = census.wild_shares[0] + census.wild_shares[1];
  if (scanner->wild_share > 0 && !conifer_mend_wild_rays (model, &census, error))
    return FALSE;
  if (census.saturation > 0) { /* or all the air would pass for matter */
    if (!conifer_model_own_data (model, error))
      return FALSE;
    CONIFER_APPLY (examine_unsaturate, .measured = model->measured, .data = model->data,
                   .saturation = (float) census.saturation);
  }
  if (model->data != model->measured)
    model->survey = conifer_survey (model->data);
  if (isfinite (census.saturation))
    model->survey.noise = MAX (model->survey.noise, census.noise);
  scanner->saturation = MAX (census.saturation, -G_MAXFLOAT);
  scanner->starvation = MIN (census.starvation, G_MAXFLOAT);
  scanner->robust |= scanner->wild_share > 0 || isfinite (census.saturation) || isfinite (census.starvation);
  return TRUE;
}

static gboolean reconstruct_data (ConiferModel *model, ConiferArray *image, GError **error) {
  model->passes += 0.5;
  return conifer_fdk (&(ConiferFilteredBackprojection){ image, model->data }, CONIFER_WINDOW_RAM_LAK, error);
}

/* The image is replaced only when the new one is whole, since the run may be stopped at any time. */
static gboolean mend_with_fdk (ConiferProblem *problem, GError **error) {
  ConiferModel *model = &problem->model;
  gboolean is_fdk = problem->origin == CONIFER_IMAGE_FDK;
  g_autoptr (ConiferArray) fdk = NULL;
  if (!is_fdk || problem->mended_start || model->data != model->measured) {
    fdk = conifer_array_new (model->engine, CONIFER_SPACE_VOLUME, error);
    if (fdk == NULL || !reconstruct_data (model, fdk, error))
      return FALSE;
  }
  if (!conifer_mend_hardening (model, fdk != NULL ? fdk : problem->image, error))
    return FALSE;
  if (!is_fdk || model->data == model->measured)
    return TRUE;
  if (fdk == NULL)
    fdk = conifer_array_new (model->engine, CONIFER_SPACE_VOLUME, error);
  if (fdk == NULL || (model->scanner.hardening > 0 && !reconstruct_data (model, fdk, error)))
    return FALSE;
  conifer_array_free (problem->image);
  problem->image = g_steal_pointer (&fdk);
  problem->mended_start = TRUE;
  return TRUE;
}

gboolean conifer_scanner_examine (ConiferProblem *problem, GError **error) {
  ConiferModel *model = &problem->model;
  const ConiferGeometry *geometry = model->plan->geometry;
  gboolean forced = problem->options.scanner == CONIFER_SCANNER_ON;
  model->scanner = (ConiferScannerModel){ 0 };
  if (!conifer_solver_options_model_scanner (&problem->options) || geometry->n_views < FEWEST_VIEWS)
    return TRUE;
  model->scanner.gains = model->scanner.robust = forced;
  return find_bad_rays (model, error) && find_gains_and_levels (model, error)
         && (!conifer_course_is_circle (geometry) || mend_with_fdk (problem, error));
}
#endif
