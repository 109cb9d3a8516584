#include "analysis/report/plates.h"

#include "analysis/ramp.h"
#include "analysis/section.h"
#include "base/quantile.h"

enum { PIXELS_ACROSS = 640, PIXELS_FOR_LEVELS = 256, OUTLINE_POINTS = 90, FEWEST_VOXELS_ACROSS = 24 };

static const guint32 PORE_COLOUR = 0xe8452c;
static const guint32 GRAIN_COLOURS[] = {
  0xe8452c, 0x2c8fe8, 0x3cc24a, 0xf0c020, 0xb04ce0, 0x20c8c8, 0xf08020
};

static ConiferSection section_of (const ConiferPlateView *view, int across) {
  double pixel_mm = fmax (view->width_mm, view->height_mm) / across;
  ConiferSection section = { MAX ((int) lround (view->width_mm / pixel_mm), 1),
                             MAX ((int) lround (view->height_mm / pixel_mm), 1),
                             .column_step_mm = conifer_vec3_scale (view->right, pixel_mm),
                             .row_step_mm = conifer_vec3_scale (view->up, -pixel_mm) };
  section.first_mm = conifer_vec3_step (
      conifer_vec3_step (view->centre_mm, (1 - section.width) / 2.0, section.column_step_mm),
      (1 - section.height) / 2.0, section.row_step_mm);
  return section;
}

void conifer_plate_choose_levels (ConiferPlateSource *source, const ConiferPlateView *views, int n_views) {
  g_autofree float *values = g_new (float, (size_t) n_views *PIXELS_FOR_LEVELS *PIXELS_FOR_LEVELS);
  size_t count = 0;
  for (int i = 0; i < n_views; i++) {
    ConiferSection section = section_of (&views[i], PIXELS_FOR_LEVELS);
    float *sampled = values + count;
    conifer_section_sample (&source->field, &section, sampled);
    for (int k = 0; k < section.width * section.height; k++)
      if (isfinite (sampled[k]))
        values[count++] = sampled[k];
  }
  const ConiferThreshold *threshold = &source->census->threshold;
  source->black = threshold->air;
  source->white = fmax (conifer_quantile (values, count, 0.998), threshold->material);
  source->white += 0.1 * (source->white - source->black);
}

static guint32 colour_at (const ConiferPlateSource *source, ConiferVec3 point_mm, float value) {
  if (source->in_colour)
    value = conifer_field_nearest (&source->field, point_mm);
  double level = fmin (fmax ((value - source->black) / (source->white - source->black), 0), 1);
  if (source->in_colour)
    return value > 0 ? conifer_ramp_colour (1 - level) : 0;
  guint32 grey = conifer_rgb_mix (0, 0xffffff, level);
  if (!source->census || isnan (value))
    return grey;
  ConiferVec3 index = conifer_grid_index (&source->census->grid, point_mm);
  const ConiferCensus *census = source->census;
  const ConiferPiece *piece = conifer_census_piece_at (census, (int) lround (index.x), (int) lround (index.y),
                                                       (int) lround (index.z));
  if (!piece)
    return grey;
  return census->phase == CONIFER_PHASE_AIR
             ? conifer_rgb_mix (grey, PORE_COLOUR, 0.8)
             : conifer_rgb_mix (
                 grey, GRAIN_COLOURS[(size_t) (piece - census->pieces) % G_N_ELEMENTS (GRAIN_COLOURS)], 0.5);
}

ConiferPlate *conifer_plate_new (const ConiferPlateSource *source, const ConiferPlateView *view,
                                 char *caption) {
  ConiferSection section = section_of (view, PIXELS_ACROSS);
  size_t count = (size_t) section.width * (size_t) section.height;
  double scale_mm = conifer_round_step_above (view->width_mm / 7);
  g_autofree float *values = g_new (float, count);
  conifer_section_sample (&source->field, &section, values);
  ConiferPlate *plate = g_new (ConiferPlate, 1);
  *plate = (ConiferPlate){ section.width,
                           section.height,
                           g_new (guint32, count),
                           g_array_new (FALSE, FALSE, sizeof (ConiferMarkPoint)),
                           caption,
                           g_strdup_printf ("%g %s", scale_mm,
                                            conifer_unit_symbol (CONIFER_UNIT_LENGTH, &source->field.grid)),
                           scale_mm / view->width_mm };
  for (int row = 0, i = 0; row < section.height; row++) {
    ConiferVec3 start_mm = conifer_vec3_step (section.first_mm, row, section.row_step_mm);
    for (int column = 0; column < section.width; column++, i++)
      plate->pixels[i] =
          colour_at (source, conifer_vec3_step (start_mm, column, section.column_step_mm), values[i]);
  }
  return plate;
}

static void mark (ConiferPlate *plate, const ConiferPlateView *view, ConiferVec3 point_mm) {
  ConiferVec3 offset_mm = conifer_vec3_sub (point_mm, view->centre_mm);
  ConiferMarkPoint point = { (float) (0.5 + conifer_vec3_dot (offset_mm, view->right) / view->width_mm),
                             (float) (0.5 - conifer_vec3_dot (offset_mm, view->up) / view->height_mm) };
  g_array_append_val (plate->marks, point);
}

ConiferPlate *conifer_plate_of_gauge (const ConiferPlateSource *source, const ConiferGauge *gauge,
                                      const ConiferReading *reading) {
  const ConiferVec3 *points_mm = reading->points_mm;
  ConiferVec3 span_mm = conifer_vec3_sub (points_mm[1], points_mm[0]);
  ConiferPlateView view = { conifer_vec3_step (points_mm[0], 0.5, span_mm), gauge->right, gauge->up };
  double across_mm = conifer_vec3_length (span_mm);
  double radii_mm[2] = { conifer_vec3_dot (span_mm, gauge->right) / 2,
                         conifer_vec3_dot (span_mm, gauge->up) / 2 };
  if (gauge->kind == CONIFER_GAUGE_ANGLE) {
    view.centre_mm = points_mm[1];
    across_mm = 2 * fmax (across_mm, conifer_vec3_length (conifer_vec3_sub (points_mm[2], points_mm[1])));
  } else if (gauge->kind >= CONIFER_GAUGE_CIRCLE && gauge->kind <= CONIFER_GAUGE_CYLINDER) {
    const ConiferRound *round = &reading->fit.round;
    view.centre_mm = round->centre_mm;
    view.up = conifer_vec3_unit (conifer_vec3_cross (round->axis, gauge->right));
    view.right = conifer_vec3_cross (view.up, round->axis);
    radii_mm[0] = radii_mm[1] = round->radius_mm;
    across_mm = 2 * round->radius_mm;
  }
  view.width_mm = view.height_mm = fmax (1.4 * across_mm, FEWEST_VOXELS_ACROSS * source->field.grid.voxel_mm);
  ConiferPlate *plate = conifer_plate_new (source, &view, g_strdup (conifer_gauge_kind_label (gauge->kind)));
  for (int i = 0; gauge->kind <= CONIFER_GAUGE_ANGLE && i < conifer_gauge_kind_points (gauge->kind); i++)
    mark (plate, &view, points_mm[i]);
  for (int i = 0; gauge->kind > CONIFER_GAUGE_ANGLE && i <= OUTLINE_POINTS; i++) {
    double angle_rad = 2 * G_PI * i / OUTLINE_POINTS;
    mark (plate, &view,
          conifer_vec3_step (conifer_vec3_step (view.centre_mm, radii_mm[0] * cos (angle_rad), view.right),
                             radii_mm[1] * sin (angle_rad), view.up));
  }
  return plate;
}

ConiferPlate *conifer_plate_of_pixels (const guint32 *pixels, int width, int height) {
  ConiferPlate plate = { width,
                         height,
                         g_memdup2 (pixels, (size_t) width * (size_t) height * sizeof *pixels),
                         g_array_new (FALSE, FALSE, sizeof (ConiferMarkPoint)),
                         g_strdup (""),
                         g_strdup ("") };
  return g_memdup2 (&plate, sizeof plate);
}

void conifer_plate_free (ConiferPlate *plate) {
  g_free (plate->pixels);
  g_array_unref (plate->marks);
  g_free (plate->caption);
  g_free (plate->scale_text);
  g_free (plate);
}
