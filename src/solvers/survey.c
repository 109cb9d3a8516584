#include "engine/step.h"
#include "solvers/loss.h"

CONIFER_STEP (survey_level, (g), "r", 2, ) {
  p->sum[0] = conifer_at_least (v->g, 0);
  p->sum[1] = p->sum[0] * p->sum[0];
}

/* Where g lies between low and high, the sums of 1, of g, of the weight, and of the clipped magnitude of the
 * second difference, scaled to the noise of one pixel in the open beam. */
CONIFER_STENCIL (survey_band, 1, (g), "n", 4, float low, high, hardness, clip) {
  float sides = conifer_near (p, &v->g, -1, 0, 0) + conifer_near (p, &v->g, 1, 0, 0);
  float mean = (sides + v->g) / 3, inside = (mean > a->low ? 1.0f : 0.0f) * (mean < a->high ? 1.0f : 0.0f);
  float weight = conifer_statistical_weight (mean, a->hardness),
        noise = fabsf (sides - 2 * v->g) * sqrtf (weight / 6);
  p->sum[0] = inside;
  p->sum[1] = inside * mean;
  p->sum[2] = inside * weight;
  p->sum[3] = inside * (noise < a->clip ? noise : a->clip);
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/survey.h"

#include "base/rounding.h"

enum { SURVEYED_VIEWS = 32, PROBES = 9, CLIPPING_ROUNDS = 5 };

/* Clipping at twice the last mean leaves out the sample's edges, and this much of a normal deviate. */
static const double CLIPPED_MEAN = 0.734;
/* No photon gets through line integrals far above this, so such data is in other units. */
static const double DARKEST_TYPICAL = 3;
/* Below this share of the typical line integral a pixel is air. It takes this much air to tell the noise. */
static const double SHADOW_EDGE = 0.2, ENOUGH_AIR = 0.05;
/* In widths of the sample: between a ball's and a rod's. */
static const double MEAN_CHORD = 0.75;
/* What one view and whole voxels miss, as a share of the attenuation. It is tuned on ellipsoids.
 */
static const double VOXEL_ERROR = 0.4;

/* Adds the view's pixels a millimetre, along columns and rows, at each probe that it sees. */
static void probe_view (const ConiferGeometry *geometry, int view, const ConiferVec3 *probes, int *seen,
                        double density[2]) {
  double camera[3][4];
  conifer_geometry_camera (geometry, view, camera);
  const ConiferView *vectors = &geometry->views[view];
  for (int i = 0; i < PROBES; i++) {
    double image[3];
    for (int k = 0; k < 3; k++)
      image[k] =
          camera[k][0] * probes[i].x + camera[k][1] * probes[i].y + camera[k][2] * probes[i].z + camera[k][3];
    if (image[2] <= 0 || fabs (image[1] / image[2] - (geometry->rows - 1) / 2.0) > geometry->rows / 2.0)
      continue;
    seen[i]++;
    density[0] += 1 / (image[2] * conifer_vec3_length (vectors->column_step_mm));
    density[1] += 1 / (image[2] * conifer_vec3_length (vectors->row_step_mm));
  }
}

/* Returns the height of a pixel at the sample. */
static double survey_geometry (ConiferSurvey *survey, const ConiferGeometry *geometry,
                               const ConiferGrid *grid) {
  ConiferVec3 probes[PROBES];
  for (int i = 0; i < PROBES; i++)
    probes[i] = conifer_grid_voxel_mm (grid, (grid->size[0] - 1) / 2.0, (grid->size[1] - 1) / 2.0,
                                       (grid->size[2] - 1) * (i + 0.5) / PROBES);
  int seen[PROBES] = { 0 };
  double density[2] = { 0, 0 }, sightings = 0, probes_seen = 0;
  for (int v = 0; v < geometry->n_views; v++)
    probe_view (geometry, v, probes, seen, density);
  for (int i = 0; i < PROBES; i++) {
    sightings += seen[i];
    probes_seen += seen[i] > 0;
  }
  double voxel_rows = sightings > 0 ? grid->voxel_mm * density[1] / sightings : 1;
  survey->voxel_mm = grid->voxel_mm;
  survey->voxel_pixels = sightings > 0 ? grid->voxel_mm * density[0] / sightings : 1;
  survey->rays_per_voxel = survey->voxel_pixels * MIN (voxel_rows, geometry->rows);
  survey->views_per_voxel = sightings > 0 ? sightings / probes_seen : geometry->n_views;
  return grid->voxel_mm / voxel_rows;
}

/* The pixels whose line integrals lie in some range. */
typedef struct {
  double count, level, weight, noise;
} Band;

static Band survey_band (ConiferArray *measured, ConiferViews views, double low, double high,
                         double hardness) {
  float clip = INFINITY;
  ConiferTotals totals = { 0 };
  for (int round = 0; round < CLIPPING_ROUNDS; round++) {
    totals = CONIFER_REDUCE (survey_band, .g = measured, .low = (float) low, .high = (float) high,
                             .hardness = (float) hardness, .clip = clip, .views = views);
    if (totals.sum[0] == 0)
      return (Band){ .level = low, .weight = 1 };
    clip = (float) (2 * totals.sum[3] / totals.sum[0]);
  }
  double count = totals.sum[0];
  return (Band){ count, totals.sum[1] / count, totals.sum[2] / count, totals.sum[3] / count / CLIPPED_MEAN };
}

ConiferSurvey conifer_survey (ConiferArray *measured) {
  const ConiferPlan *plan = conifer_engine_get_plan (conifer_array_get_engine (measured));
  const ConiferGeometry *geometry = plan->geometry;
  ConiferSurvey survey = { 0 };
  double pixel_height_mm = survey_geometry (&survey, geometry, &plan->grid);

  ConiferViews views = { 0, MAX (geometry->n_views / SURVEYED_VIEWS, 1) };
  ConiferTotals totals = CONIFER_REDUCE (survey_level, .g = measured, .views = views);
  double typical = totals.sum[1] > 0 ? totals.sum[1] / totals.sum[0] : 1;
  survey.hardness = MIN (1, DARKEST_TYPICAL / typical);

  Band shadow = survey_band (measured, views, SHADOW_EDGE * typical, INFINITY, survey.hardness);
  Band air = survey_band (measured, views, -INFINITY, SHADOW_EDGE * typical, survey.hardness);
  /* Fine structure passes for noise in the shadow, and not in air. But air may have been clipped flat. */
  survey.noise = air.count > ENOUGH_AIR * shadow.count ? CLAMP (air.noise, shadow.noise / 3, shadow.noise)
                                                       : shadow.noise;
  survey.level = shadow.level;
  survey.mean_weight = shadow.weight;

  int n_views = CONIFER_DIVIDE_UP (geometry->n_views, views.step);
  double area_mm2 = shadow.count / n_views * pixel_height_mm * survey.voxel_mm / survey.voxel_pixels;
  survey.width_mm = MAX (sqrt (area_mm2), area_mm2 / (geometry->rows * pixel_height_mm));
  survey.width_mm = MAX (survey.width_mm, survey.voxel_mm);
  survey.attenuation_per_mm = survey.level / (MEAN_CHORD * survey.width_mm);
  return survey;
}

double conifer_survey_curvature (const ConiferSurvey *survey) {
  if (survey->kernel_squares > 0)
    return survey->kernel_squares;
  return survey->views_per_voxel * survey->rays_per_voxel * survey->voxel_mm * survey->voxel_mm;
}

double conifer_survey_uncertainty (const ConiferSurvey *survey) {
  double from_noise = survey->noise / sqrt (survey->mean_weight * conifer_survey_curvature (survey));
  double from_voxels = VOXEL_ERROR * survey->attenuation_per_mm / sqrt (survey->views_per_voxel);
  return survey->kernel_squares > 0 ? from_noise : hypot (from_noise, from_voxels);
}

double conifer_survey_relative_uncertainty (const ConiferSurvey *survey) {
  return survey->attenuation_per_mm > 0 ? conifer_survey_uncertainty (survey) / survey->attenuation_per_mm
                                        : 0;
}
#endif
