#include "analysis/gauge.h"

#include <glib/gi18n-lib.h>

enum { SNAP_REACH_VOXELS = 4 };

static const struct {
  const char *key, *label;
} KINDS[CONIFER_N_GAUGE_KINDS] = {
  { "ruler", N_ ("Ruler") },           { "angle", N_ ("Angle") },       { "circle", N_ ("Circle") },
  { "sphere", N_ ("Sphere") },         { "cylinder", N_ ("Cylinder") }, { "region", N_ ("Region") },
  { "background", N_ ("Background") },
};

const char *conifer_gauge_kind_key (ConiferGaugeKind kind) {
  return KINDS[kind].key;
}

const char *conifer_gauge_kind_label (ConiferGaugeKind kind) {
  return _ (KINDS[kind].label);
}

const char *conifer_unit_symbol (ConiferUnit unit, const ConiferGrid *grid) {
  static const char *const SYMBOLS[][2] = { { "", "" },         { "mm", "px" }, { "mm³", "px³" },
                                            { "1/mm", "1/px" }, { "°", "°" },   { "%", "%" } };
  return SYMBOLS[unit][grid->in_pixels != FALSE];
}

static void note (ConiferReading *reading, const char *key, const char *label, ConiferUnit unit,
                  double value) {
  if (isfinite (value))
    reading->quantities[reading->n_quantities++] = (ConiferQuantity){ key, label, unit, value };
}

double conifer_reading_get (const ConiferReading *reading, const char *key) {
  for (int i = 0; i < reading->n_quantities; i++)
    if (g_str_equal (reading->quantities[i].key, key))
      return reading->quantities[i].value;
  return NAN;
}

static void read_ruler (const ConiferGauge *gauge, const ConiferField *field, ConiferReading *reading) {
  const ConiferVec3 *drawn_mm = gauge->points_mm;
  ConiferVec3 span_mm = conifer_vec3_sub (drawn_mm[1], drawn_mm[0]), *ends_mm = reading->points_mm;
  double reach_mm = fmin (SNAP_REACH_VOXELS * field->grid.voxel_mm, 0.4 * conifer_vec3_length (span_mm));
  for (int end = 0; gauge->snaps && reach_mm > 0 && end < 2; end++)
    reading->snapped[end] =
        conifer_edge_find (field, drawn_mm[end], span_mm, reach_mm, 0, &ends_mm[end]) != 0;
  reading->profile = conifer_profile_take (field, drawn_mm[0], drawn_mm[1]);
  note (reading, "length", _ ("Length"), CONIFER_UNIT_LENGTH,
        conifer_vec3_length (conifer_vec3_sub (ends_mm[1], ends_mm[0])));
  if (gauge->snaps)
    note (reading, "ends-on-edges", _ ("Ends on edges"), CONIFER_UNIT_NONE,
          reading->snapped[0] + reading->snapped[1]);
  else
    note (reading, "width-at-half-height", _ ("Width at half height"), CONIFER_UNIT_LENGTH,
          reading->profile.half_to_mm - reading->profile.half_from_mm);
}

static void read_angle (const ConiferGauge *gauge, ConiferReading *reading) {
  ConiferVec3 a = conifer_vec3_unit (conifer_vec3_sub (gauge->points_mm[0], gauge->points_mm[1]));
  ConiferVec3 b = conifer_vec3_unit (conifer_vec3_sub (gauge->points_mm[2], gauge->points_mm[1]));
  note (reading, "angle", _ ("Angle"), CONIFER_UNIT_DEGREES,
        atan2 (conifer_vec3_length (conifer_vec3_cross (a, b)), conifer_vec3_dot (a, b)) * 180 / G_PI);
}

static void read_round (const ConiferGauge *gauge, const ConiferField *field, ConiferReading *reading) {
  double radius_mm = conifer_vec3_length (conifer_vec3_sub (gauge->points_mm[1], gauge->points_mm[0]));
  ConiferRound guess = { (ConiferRoundKind) (gauge->kind - CONIFER_GAUGE_CIRCLE), gauge->points_mm[0],
                         conifer_vec3_unit (conifer_vec3_cross (gauge->right, gauge->up)), radius_mm,
                         gauge->length_mm > 0 ? gauge->length_mm : 2 * radius_mm };
  const ConiferFit *fit = &reading->fit;
  reading->fit =
      gauge->snaps ? conifer_fit_edges (&guess, field) : (ConiferFit){ guess, 0, 0, NAN, NAN, NAN };
  if (gauge->snaps && fit->n_points == 0)
    return;
  const ConiferRound *round = &fit->round;
  note (reading, "diameter", _ ("Diameter"), CONIFER_UNIT_LENGTH, 2 * round->radius_mm);
  note (reading, "residual", _ ("Residual (RMS)"), CONIFER_UNIT_LENGTH, fit->rms_mm);
  note (reading, "form-error", _ ("Form error"), CONIFER_UNIT_LENGTH, fit->most_mm - fit->least_mm);
  note (reading, "centre-x", _ ("Centre x"), CONIFER_UNIT_LENGTH, round->centre_mm.x);
  note (reading, "centre-y", _ ("Centre y"), CONIFER_UNIT_LENGTH, round->centre_mm.y);
  note (reading, "centre-z", _ ("Centre z"), CONIFER_UNIT_LENGTH, round->centre_mm.z);
  if (round->kind == CONIFER_ROUND_CYLINDER) {
    note (reading, "axis-x", _ ("Axis x"), CONIFER_UNIT_NONE, round->axis.x);
    note (reading, "axis-y", _ ("Axis y"), CONIFER_UNIT_NONE, round->axis.y);
    note (reading, "axis-z", _ ("Axis z"), CONIFER_UNIT_NONE, round->axis.z);
  }
  if (gauge->snaps) {
    note (reading, "points", _ ("Points fitted"), CONIFER_UNIT_NONE, fit->n_points);
    note (reading, "points-left-out", _ ("Points left out"), CONIFER_UNIT_NONE, fit->n_left_out);
  }
}

/* Welford's running mean and scatter. */
typedef struct {
  double count, mean, scatter, least, most;
} Tally;

static void tally_add (Tally *tally, float value) {
  if (!isfinite (value))
    return;
  double offset = value - tally->mean;
  tally->mean += offset / ++tally->count;
  tally->scatter += offset * (value - tally->mean);
  tally->least = fmin (tally->least, value);
  tally->most = fmax (tally->most, value);
}

/* Whole voxels are taken, since interpolation would smooth the noise away. The samples lie a voxel apart, in
 * step with the grid, and no further from its centre than its corners. */
static Tally tally_ellipse (const ConiferGauge *gauge, const ConiferField *field, const double radii_mm[2]) {
  const ConiferGrid *grid = &field->grid;
  ConiferVec3 centre_mm =
      conifer_vec3_scale (conifer_vec3_step (gauge->points_mm[0], 1, gauge->points_mm[1]), 0.5);
  ConiferVec3 anchor_mm = conifer_vec3_sub (conifer_grid_voxel_mm (grid, 0, 0, 0), centre_mm);
  double u0 = conifer_vec3_dot (anchor_mm, gauge->right), v0 = conifer_vec3_dot (anchor_mm, gauge->up);
  double pitch = grid->voxel_mm, far = hypot (hypot (grid->size[0], grid->size[1]), grid->size[2]);
  Tally tally = { .least = INFINITY, .most = -INFINITY };
  for (int j = (int) CLAMP (ceil ((-radii_mm[1] - v0) / pitch), -far, far);
       j <= far && v0 + j * pitch <= radii_mm[1]; j++) {
    double v = v0 + j * pitch, height = radii_mm[1] > 0 ? v / radii_mm[1] : 0;
    double reach = radii_mm[0] * sqrt (fmax (1 - height * height, 0));
    ConiferVec3 middle_mm = conifer_vec3_step (centre_mm, v, gauge->up);
    for (int i = (int) CLAMP (ceil ((-reach - u0) / pitch), -far, far); i <= far && u0 + i * pitch <= reach;
         i++)
      tally_add (&tally,
                 conifer_field_nearest (field, conifer_vec3_step (middle_mm, u0 + i * pitch, gauge->right)));
  }
  return tally;
}

static void read_region (const ConiferGauge *gauge, const ConiferField *field,
                         const ConiferReading *background, ConiferReading *reading) {
  ConiferVec3 span_mm = conifer_vec3_sub (gauge->points_mm[1], gauge->points_mm[0]);
  const double radii_mm[2] = { fabs (conifer_vec3_dot (span_mm, gauge->right)) / 2,
                               fabs (conifer_vec3_dot (span_mm, gauge->up)) / 2 };
  Tally tally = tally_ellipse (gauge, field, radii_mm);
  if (tally.count == 0)
    return;
  note (reading, "mean", _ ("Mean"), CONIFER_UNIT_VALUE, tally.mean);
  note (reading, "deviation", _ ("Deviation"), CONIFER_UNIT_VALUE, sqrt (tally.scatter / (tally.count - 1)));
  note (reading, "minimum", _ ("Minimum"), CONIFER_UNIT_VALUE, tally.least);
  note (reading, "maximum", _ ("Maximum"), CONIFER_UNIT_VALUE, tally.most);
  note (reading, "voxels", _ ("Voxels"), CONIFER_UNIT_NONE, tally.count);
  note (reading, "width", _ ("Width"), CONIFER_UNIT_LENGTH, 2 * radii_mm[0]);
  note (reading, "height", _ ("Height"), CONIFER_UNIT_LENGTH, 2 * radii_mm[1]);
  if (background && gauge->kind == CONIFER_GAUGE_REGION)
    note (reading, "contrast-to-noise", _ ("Contrast to noise"), CONIFER_UNIT_NONE,
          fabs (tally.mean - conifer_reading_get (background, "mean"))
              / conifer_reading_get (background, "deviation"));
}

ConiferReading conifer_gauge_read (const ConiferGauge *gauge, const ConiferField *field,
                                   const ConiferReading *background) {
  ConiferReading reading = { 0 };
  memcpy (reading.points_mm, gauge->points_mm, sizeof reading.points_mm);
  if (gauge->kind == CONIFER_GAUGE_RULER)
    read_ruler (gauge, field, &reading);
  else if (gauge->kind == CONIFER_GAUGE_ANGLE)
    read_angle (gauge, &reading);
  else if (gauge->kind < CONIFER_GAUGE_REGION)
    read_round (gauge, field, &reading);
  else
    read_region (gauge, field, background, &reading);
  return reading;
}

void conifer_reading_clear (ConiferReading *reading) {
  conifer_profile_clear (&reading->profile);
}

ConiferVec3 conifer_gauge_centre (const ConiferGauge *gauge, const ConiferReading *reading) {
  const ConiferVec3 *points_mm = reading ? reading->points_mm : gauge->points_mm;
  if (conifer_gauge_is_round (gauge))
    return reading ? reading->fit.round.centre_mm : points_mm[0];
  return gauge->kind == CONIFER_GAUGE_ANGLE
             ? points_mm[1]
             : conifer_vec3_scale (conifer_vec3_step (points_mm[0], 1, points_mm[1]), 0.5);
}
