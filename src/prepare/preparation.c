#include "base/setting-error.h"
#include "prepare/corrections/zingers.h"
#include "prepare/preparation-private.h"

#include <glib/gi18n-lib.h>

#define PLANCK_KEV_MM 1.239841984e-6 /* h c */

static void forget_normalising (ConiferPreparation *self) {
  g_clear_pointer (&self->flats, g_free);
  g_clear_pointer (&self->dark, g_free);
  conifer_tile_survey_clear (&self->survey);
  self->survey = (ConiferTileSurvey){ 0 };
  self->open_beam = 1;
  self->calibration.white_level = 0;
}

static void clear (void *data) {
  ConiferPreparation *self = data;
  g_free ((void *) self->options.framing.skipped_views);
  conifer_raw_scan_clear (&self->raw);
  g_free (self->stored_views);
  forget_normalising (self);
  g_free (self->marked_dark);
  g_free (self->exposures);
  g_free (self->steadied_exposures);
  g_free (self->shading);
  g_free (self->rings);
}

ConiferPreparation *conifer_preparation_ref (ConiferPreparation *self) {
  return g_atomic_rc_box_acquire (self);
}

void conifer_preparation_unref (ConiferPreparation *self) {
  g_atomic_rc_box_release_full (self, clear);
}

/* Until now the open beam has been 1, so the survey is in counts above the dark. */
static gboolean set_white_level (ConiferPreparation *self, GError **error) {
  float brightest = self->survey.white + self->mean_dark;
  float level = self->options.white_level > 0 ? (float) self->options.white_level : brightest;
  if (!(level > self->mean_dark))
    return conifer_set_setting_error (
        error, "white-level",
        self->options.white_level > 0
            ? _ ("%g is not above the dark level of %g")
            : _ ("the brightest part of the images, %g, is not above the dark level of %g. If they hold line "
                 "integrals, set values to attenuation"),
        level, self->mean_dark);
  if (self->options.white_level == 0 && level < 50
      && conifer_tile_survey_edge_level (&self->survey) < 0.1f * level)
    return conifer_set_setting_error (
        error, "values",
        _ ("the images are near 0 at their sides and reach only %.3g, as line integrals do. Set values to "
           "attenuation, or give white-level if they are counts"),
        level);
  self->calibration.white_level = level;
  self->calibration.brightest_count = brightest;
  self->open_beam = level - self->mean_dark;
  conifer_tile_survey_scale (&self->survey, 1 / self->open_beam);
  return TRUE;
}

static gboolean normalise (ConiferPreparation *self, GCancellable *cancellable, GError **error) {
  gboolean counts = !self->options.attenuation;
  forget_normalising (self);
  if (counts && !conifer_average_flats (self, cancellable, error))
    return FALSE;
  self->recipes[CONIFER_STAGE_NORMALISED] = (ConiferRecipe){ self->dark, self->exposures };
  self->recipes[CONIFER_STAGE_CORRECTED] = self->recipes[CONIFER_STAGE_NORMALISED];
  if (!conifer_tile_survey_take (&self->survey, self, cancellable, error)
      || (counts && self->n_flats == 0 && !set_white_level (self, error)))
    return FALSE;
  self->calibration.photons = conifer_tile_survey_photons (&self->survey) * self->map.bin * self->map.bin
                              / conifer_frame_map_repeats (&self->map);
  return TRUE;
}

static void set_zinger_threshold (ConiferPreparation *self) {
  const ConiferAmount *zingers = &self->options.zingers;
  double threshold =
      zingers->mode == CONIFER_AMOUNT_AUTO ? conifer_usual_zinger_threshold (self) : zingers->value;
  ConiferRecipe *recipe = &self->recipes[CONIFER_STAGE_CORRECTED];
  self->calibration.zinger_threshold = threshold;
  *(self->options.isolated_zingers ? &recipe->isolated_threshold : &recipe->zinger_threshold) =
      (float) threshold;
}

/* L^2 = distance x wavelength x (delta / beta) / 4 pi at the sample. By the Fresnel scaling theorem a cone
 * divides the distance by its magnification, and the detector sees L magnified. */
static gboolean set_phase_length (ConiferPreparation *self, const ConiferGeometry *geometry, GError **error) {
  const ConiferView *view = &geometry->views[0];
  double distance_mm = self->options.propagation_mm, magnification = 1;
  if (geometry->beam == CONIFER_BEAM_CONE) {
    ConiferVec3 normal = conifer_vec3_unit (conifer_vec3_cross (view->column_step_mm, view->row_step_mm));
    double source_detector_mm =
        fabs (conifer_vec3_dot (conifer_vec3_sub (view->detector_mm, view->source_mm), normal));
    magnification = source_detector_mm / fabs (conifer_vec3_dot (view->source_mm, normal));
    if (distance_mm == 0)
      distance_mm = source_detector_mm * (1 - 1 / magnification);
  }
  if (!(self->options.energy_kev > 0))
    return conifer_set_setting_error (error, "energy", _ ("phase retrieval needs the beam's energy in keV"));
  if (!(distance_mm > 0))
    return conifer_set_setting_error (
        error, "propagation", _ ("phase retrieval needs the distance from the sample to the detector"));
  double length_mm = sqrt (distance_mm * magnification * PLANCK_KEV_MM / self->options.energy_kev
                           * self->options.delta_over_beta / (4 * G_PI));
  double columns = length_mm / conifer_vec3_length (view->column_step_mm);
  double rows = length_mm / conifer_vec3_length (view->row_step_mm);
  if (!(MAX (columns, rows) <= MAX (geometry->columns, geometry->rows)))
    return conifer_set_setting_error (
        error, "delta-beta",
        _ ("it would blur over %.0f pixels, more than an image; check it and the pixel size"),
        MAX (columns, rows));
  float *length = self->recipes[CONIFER_STAGE_CORRECTED].phase_length;
  length[0] = (float) columns;
  length[1] = (float) rows;
  return TRUE;
}

/* Each measurement sees the corrections before it. */
static gboolean calibrate (ConiferPreparation *self, const ConiferGeometry *geometry,
                           GCancellable *cancellable, GError **error) {
  const ConiferPrepareOptions *options = &self->options;
  if (!normalise (self, cancellable, error)
      || (options->isolated_dead_pixels && !conifer_bridge_dead_patches (self, cancellable, error))
      || (self->calibration.n_dead_pixels > 0 && !normalise (self, cancellable, error))
      || (options->dead_pixels && !conifer_mark_dead_pixels (self, cancellable, error))
      || (options->drift && !conifer_measure_drift (self, cancellable, error)))
    return FALSE;
  if (options->zingers.mode != CONIFER_AMOUNT_OFF)
    set_zinger_threshold (self);
  if ((options->shading && !conifer_measure_shading (self, cancellable, error))
      || (options->rings.mode != CONIFER_AMOUNT_OFF && !conifer_measure_rings (self, cancellable, error)))
    return FALSE;
  self->recipes[CONIFER_STAGE_CORRECTED].flattening =
      conifer_framing_flattening (&options->framing, self->raw.columns, self->raw.rows);
  if (options->beam_hardening.mode == CONIFER_AMOUNT_GIVEN)
    self->calibration.beam_hardening = options->beam_hardening.value;
  if (options->beam_hardening.mode == CONIFER_AMOUNT_AUTO
      && !conifer_measure_beam_hardening (self, geometry, cancellable, error))
    return FALSE;
  self->recipes[CONIFER_STAGE_CORRECTED].beam_hardening = (float) self->calibration.beam_hardening;
  return options->delta_over_beta == 0 || set_phase_length (self, geometry, error);
}

ConiferPreparation *conifer_preparation_new (const ConiferRawScan *raw, const ConiferPrepareOptions *options,
                                             const ConiferGeometry *stored_geometry,
                                             GCancellable *cancellable, GError **error) {
  const ConiferFraming *framing = &options->framing;
  if (!conifer_framing_check (framing, raw->columns, raw->rows, raw->n_views, error))
    return NULL;
  if (stored_geometry == NULL
      && (options->delta_over_beta != 0 || options->beam_hardening.mode == CONIFER_AMOUNT_AUTO)) {
    conifer_set_setting_error (error, options->delta_over_beta != 0 ? "delta-beta" : "beam-hardening",
                               _ ("give the scan's geometry first"));
    return NULL;
  }
  g_autoptr (ConiferGeometry) geometry =
      stored_geometry != NULL ? conifer_framing_apply_to_geometry (framing, stored_geometry) : NULL;
  g_autoptr (ConiferPreparation) self = g_atomic_rc_box_new0 (ConiferPreparation);
  self->raw = *raw;
  self->raw.owner = raw->owner ? g_bytes_ref (raw->owner) : NULL;
  self->options = *options;
  self->options.framing.skipped_views =
      g_memdup2 (framing->skipped_views, framing->n_skipped_views * sizeof (int));
  self->map = conifer_framing_map (framing, raw->columns, raw->rows);
  self->stored_views = conifer_framing_list_views (framing, raw->n_views, &self->n_views);
  self->exposures = g_new0 (ConiferExposure, self->n_views);
  return calibrate (self, geometry, cancellable, error) ? g_steal_pointer (&self) : NULL;
}

const ConiferCalibration *conifer_preparation_get_calibration (const ConiferPreparation *self) {
  return &self->calibration;
}

const ConiferFraming *conifer_preparation_get_framing (const ConiferPreparation *self) {
  return &self->options.framing;
}

void conifer_preparation_get_size (const ConiferPreparation *self, int size[3]) {
  size[0] = self->map.columns;
  size[1] = self->map.rows;
  size[2] = self->n_views;
}
