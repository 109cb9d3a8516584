#include "prepare/checks/findings.h"

#include <glib/gi18n-lib.h>

enum { LEAST_TILES_ACROSS = 6 }; /* with fewer, the sample reaches them all */

#define NOTABLE_DRIFT 0.02
#define NOTABLE_EXCESS 0.03 /* of the air over the white level */

static const char *const NAMES[] = {
  [CONIFER_FINDING_SATURATION] = "saturation",
  [CONIFER_FINDING_DEAD_PIXELS] = "dead-pixels",
  [CONIFER_FINDING_DRIFT] = "drift",
  [CONIFER_FINDING_MOVEMENT] = "movement",
  [CONIFER_FINDING_MISSING_FRAMES] = "missing-frames",
  [CONIFER_FINDING_REPEATED_FRAMES] = "repeated-frames",
  [CONIFER_FINDING_BLANK_FRAMES] = "blank-frames",
  [CONIFER_FINDING_TRUNCATION] = "truncation",
  [CONIFER_FINDING_FEW_VIEWS] = "few-views",
  [CONIFER_FINDING_WHITE_LEVEL] = "white-level",
  [CONIFER_FINDING_WRONG_STEP] = "wrong-step",
  [CONIFER_FINDING_NO_AIR] = "no-air",
};

static void free_finding (void *data) {
  ConiferFinding *finding = data;
  g_free (finding->message);
  g_free (finding->value);
  g_free (finding);
}

void conifer_add_finding (const ConiferExamination *examination, ConiferFindingKind kind, double amount,
                          const char *key, char *value, const char *format, ...) {
  ConiferFinding *finding = g_new (ConiferFinding, 1);
  va_list arguments;
  va_start (arguments, format);
  *finding = (ConiferFinding){ kind, NAMES[kind], amount, g_strdup_vprintf (format, arguments), key };
  va_end (arguments);
  finding->value = value;
  g_ptr_array_add (examination->findings, finding);
}

double conifer_origin_moves (const ConiferGeometry *geometry, int axis, int from, int to) {
  double before[3][4], after[3][4];
  conifer_geometry_camera (geometry, from, before);
  conifer_geometry_camera (geometry, to, after);
  return after[axis][3] / after[2][3] - before[axis][3] / before[2][3];
}

static gboolean check_dead_pixels (const ConiferExamination *examination, GError **error) {
  if (examination->preparation->options.dead_pixels)
    return TRUE;
  guint n_dead = 0;
  g_autofree guint8 *dead =
      conifer_find_dead_pixels (examination->preparation, &n_dead, examination->cancellable, error);
  if (n_dead > 0)
    conifer_add_finding (
        examination, CONIFER_FINDING_DEAD_PIXELS, n_dead, "dead-pixels", g_strdup ("auto"),
        g_dngettext (GETTEXT_PACKAGE,
                     "%u pixel is dead or stuck and may draw a ring. Set dead-pixels to auto.",
                     "%u pixels are dead or stuck and may draw rings. Set dead-pixels to auto.", n_dead),
        n_dead);
  return dead != NULL;
}

static void check_drift (const ConiferExamination *examination) {
  const ConiferTileSurvey *survey = &examination->preparation->survey;
  float levels[CONIFER_SURVEY_VIEWS];
  ConiferRegion air = conifer_tile_survey_find_air (survey, levels);
  const ConiferPrepareOptions *options = &examination->preparation->options;
  if ((options->drift && options->air_region.columns.count > 0) || air.columns.count == 0
      || survey->across < LEAST_TILES_ACROSS)
    return;
  int dimmest = -1, brightest = -1;
  for (int view = 0; view < survey->n_views; view++)
    if (conifer_tile_survey_is_lit (survey, view)) {
      dimmest = dimmest < 0 || levels[view] < levels[dimmest] ? view : dimmest;
      brightest = brightest < 0 || levels[view] > levels[brightest] ? view : brightest;
    }
  if (dimmest < 0)
    return;
  double photons = conifer_tile_survey_photons (survey) * MIN (air.columns.count * air.rows.count, 4000);
  double drift = 1 - levels[dimmest] / levels[brightest];
  if (drift <= NOTABLE_DRIFT + (photons > 0 ? 5 / sqrt (photons) : 0))
    return;
  /* The source dims the whole picture. If it did not, a thin part of the sample has crossed the air. */
  gboolean everywhere = 1 - conifer_tile_survey_ratio (survey, dimmest, brightest) > 0.5 * drift;
  if (!everywhere && options->drift)
    conifer_add_finding (examination, CONIFER_FINDING_NO_AIR, drift, "air-region", NULL,
                         _ ("The sample crosses the air that was found for drift, and darkens it by %.1f %%. "
                            "Give an air-region that stays clear, or turn drift off."),
                         100 * drift);
  else if (everywhere && !options->drift)
    conifer_add_finding (examination, CONIFER_FINDING_DRIFT, drift, "drift", g_strdup ("auto"),
                         _ ("The source's brightness varies by %.1f %% during the scan. Set drift to auto."),
                         100 * drift);
}

/* One that is too high cannot be told from a scan that shows no air. */
static void check_white_level (const ConiferExamination *examination) {
  const ConiferPreparation *self = examination->preparation;
  float air = conifer_tile_survey_brightest (&self->survey);
  if (self->options.attenuation || self->n_flats > 0 || self->options.white_level == 0
      || air < 1 + NOTABLE_EXCESS)
    return;
  double count = air * self->open_beam + self->mean_dark;
  conifer_add_finding (examination, CONIFER_FINDING_WHITE_LEVEL, count, "white-level", g_strdup ("auto"),
                       _ ("The open beam reaches %.5g, above the white level of %g, so grey values will be "
                          "too low. Set white-level to auto."),
                       count, self->options.white_level);
}

/* Positive as `angle-step` is. Seen from the sample, the scanner turns the other way. */
static double *list_angles (const ConiferGeometry *geometry) {
  double *angles_deg = g_new0 (double, geometry->n_views);
  for (int view = 1; view < geometry->n_views; view++) {
    ConiferVec3 from = geometry->views[view - 1].source_mm, to = geometry->views[view].source_mm;
    double turn_rad = atan2 (from.x * to.y - from.y * to.x, from.x * to.x + from.y * to.y);
    angles_deg[view] = angles_deg[view - 1] - turn_rad * 180 / G_PI;
  }
  return angles_deg;
}

GPtrArray *conifer_diagnose (const ConiferPreparation *preparation, const ConiferGeometry *stored_geometry,
                             gboolean thorough, GCancellable *cancellable, GError **error) {
  g_autoptr (GPtrArray) findings = g_ptr_array_new_with_free_func (free_finding);
  g_autoptr (ConiferGeometry) geometry =
      stored_geometry != NULL
          ? conifer_framing_apply_to_geometry (&preparation->options.framing, stored_geometry)
          : NULL;
  g_autofree double *angles_deg = geometry != NULL ? list_angles (geometry) : NULL;
  ConiferExamination examination = { preparation, geometry, angles_deg, cancellable, findings };
  if (!conifer_check_saturation (&examination, error)
      || (thorough && !check_dead_pixels (&examination, error)))
    return NULL;
  check_white_level (&examination);
  check_drift (&examination);
  if (!conifer_check_movement (&examination, error)
      || (thorough && !conifer_check_sequence (&examination, error))
      || !conifer_check_turn (&examination, error) || !conifer_check_coverage (&examination, error))
    return NULL;
  return g_steal_pointer (&findings);
}
