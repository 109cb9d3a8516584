/* What is wrong with a scan's pixels. It takes no geometry to see, and comes before the axis is sought. */
#include "setup/self-check/candidate.h"

#include "prepare/corrections/zingers.h"
#include "prepare/survey/blank-views.h"
#include "prepare/survey/blind-lines.h"
#include "prepare/survey/fine-detail.h"
#include "settings/index-list.h"
#include "settings/options.h"
#include "setup/measure.h"

/* As line integrals of the air. */
#define NOTABLE_EXPOSURE 0.005
#define NOTABLE_WHITE_LEVEL 0.03
#define NOTABLE_FLICKER 0.002
#define STEEP_SHADING 0.1 /* from side to side */
#define THINNEST_WALLS 0.01
#define THICKEST_WALLS 0.3

/* Of the brightest parts. Views that are darker still are on another scale. */
#define LEAST_TRANSMISSION 0.005

#define STEADIER 0.8 /* scaling by a thin part of a wide sample may gain a little by accident */
#define BETTER_PREDICTED 0.9

static const ConiferKey DEAD_LINE_KEYS[2] = { CONIFER_KEY_DEAD_COLUMNS, CONIFER_KEY_DEAD_ROWS };

typedef struct {
  ConiferRawScan raw;
  ConiferFraming framing;
} Frames;

static void frames_clear (Frames *frames) {
  conifer_raw_scan_clear (&frames->raw);
  g_free ((int *) frames->framing.skipped_views);
  *frames = (Frames){ 0 };
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Frames, frames_clear)

static GCancellable *cancellable_of (const ConiferCandidate *self) {
  return conifer_monitor_cancellable (self->monitor);
}

static gboolean holds_attenuation (const ConiferCandidate *self) {
  return conifer_settings_is (self->settings, CONIFER_KEY_VALUES, "attenuation");
}

/* How far a pixel may stand out depends on the beam's brightness, which an unknown factor hides. */
static gboolean shows_specks (const ConiferCandidate *self) {
  return !holds_attenuation (self) || conifer_line_survey_unit (&self->lines) == 1;
}

static gboolean is_off (const ConiferCandidate *self, ConiferKey key) {
  return conifer_settings_is (self->settings, key, "off");
}

static gboolean survey_lines (ConiferCandidate *self, Frames *frames, GError **error) {
  const ConiferScan *scan = self->dataset->scan;
  const ConiferRawScan *stored = conifer_frame_store_raw (self->dataset->frames);
  frames_clear (frames);
  if (!conifer_options_framing (self->settings, scan ? scan->missing_views : NULL, stored->n_views,
                                &frames->framing, error)
      || !conifer_options_mend_scan (self->settings, stored, &frames->raw, error))
    return FALSE;
  if (holds_attenuation (self))
    frames->raw.n_flats = frames->raw.n_darks = 0;
  return conifer_line_survey_take (&self->lines, &frames->raw, &frames->framing, cancellable_of (self),
                                   error);
}

static float level_of (const ConiferLineMeans *means, double share) {
  return conifer_line_means_quantile (means, -1, (ConiferRange){ 0, means->lines }, share);
}

/* Adds to what the key lists already. Returns whether that is more. */
static gboolean add_to_list (ConiferCandidate *self, ConiferKey key, const guint8 *marks, int count) {
  g_autofree guint8 *listed = conifer_index_list_parse (self->settings, key, count, NULL);
  gboolean adds = FALSE;
  for (int i = 0; listed && i < count; i++) {
    adds |= marks[i] && !listed[i];
    listed[i] |= marks[i];
  }
  g_autofree char *text = adds ? conifer_index_list_format (listed, count) : NULL;
  return conifer_candidate_set (self, key, text);
}

/* Nothing is darker than the dark. */
static const char *propose_references (const ConiferLineSurvey *lines) {
  float views = level_of (lines->views, 0.9), flats = level_of (lines->flats, 0.5),
        darks = level_of (lines->darks, 0.5);
  float brightest_dark = level_of (lines->darks, 0.9);
  gboolean is_dark = brightest_dark < level_of (lines->views, 0.5) || brightest_dark < 0.9f * views;
  if (lines->darks->n_frames == 0 || (is_dark && (lines->flats->n_frames == 0 || darks < flats)))
    return conifer_line_survey_lacks_flats_pattern (lines) ? "none" : NULL;
  return flats < views && darks > flats && LEAST_TRANSMISSION * darks < views ? "swapped" : "none";
}

gboolean conifer_candidate_find_references (ConiferCandidate *self, GError **error) {
  g_auto (Frames) frames = { 0 };
  if (!survey_lines (self, &frames, error))
    return FALSE;
  if (conifer_settings_is (self->settings, CONIFER_KEY_REFERENCES, "named")
      && conifer_candidate_set (self, CONIFER_KEY_REFERENCES, propose_references (&self->lines))
      && !survey_lines (self, &frames, error))
    return FALSE;
  const char *skipped = conifer_settings_text (self->settings, CONIFER_KEY_SKIP_FLATS);
  g_autofree guint8 *marks = g_new0 (guint8, (size_t) frames.raw.n_flats + 1);
  if ((skipped && !g_str_equal (skipped, "none"))
      || conifer_line_survey_find_false_flats (&self->lines, marks) == 0)
    return TRUE;
  add_to_list (self, CONIFER_KEY_SKIP_FLATS, marks, frames.raw.n_flats);
  return survey_lines (self, &frames, error);
}

static gboolean skip_blank_views (ConiferCandidate *self, Frames *frames, GError **error) {
  g_autofree guint8 *marks = g_new0 (guint8, (size_t) frames->raw.n_views);
  ConiferViewSearch search = { holds_attenuation (self), conifer_options_may_climb (self->settings),
                               conifer_candidate_has_even_steps (self) };
  ConiferLostViews lost = { marks };
  if (!conifer_find_blank_views (&frames->raw, &frames->framing, &self->lines, search, &lost,
                                 cancellable_of (self), error))
    return FALSE;
  self->n_returns = lost.n_returns;
  return !add_to_list (self, CONIFER_KEY_SKIP_VIEWS, marks, frames->raw.n_views)
         || survey_lines (self, frames, error);
}

static gboolean crop_borders (ConiferCandidate *self, Frames *frames, GError **error) {
  ConiferRegion seen = conifer_find_borders (&self->lines, holds_attenuation (self));
  if (memcmp (&seen, &self->lines.region, sizeof seen) == 0)
    return TRUE;
  g_autofree char *crop = g_strdup_printf ("%d,%d,%d,%d", seen.columns.first, seen.rows.first,
                                           seen.columns.count, seen.rows.count);
  conifer_candidate_set (self, CONIFER_KEY_CROP, crop);
  return survey_lines (self, frames, error);
}

/* Adds the dead lines of both kinds. Returns whether there are faint ones too. */
static gboolean mark_dead_lines (ConiferCandidate *self, double centre, gboolean has_air) {
  const ConiferStoredScan *stored = &self->dataset->stored;
  int upright = conifer_settings_choice (self->settings, CONIFER_KEY_TURN) % 2;
  gboolean has_faint = FALSE;
  for (int axis = 0; axis < 2; axis++) {
    int count = axis == 0 ? stored->columns : stored->rows, n_dead = 0;
    g_autofree guint8 *marks = g_new0 (guint8, (size_t) count);
    ConiferLineSearch search = { axis, holds_attenuation (self), axis == upright ? centre : NAN,
                                 axis != upright && !has_air };
    has_faint |= conifer_find_dead_lines (&self->lines, &search, marks) && axis == upright;
    add_to_list (self, DEAD_LINE_KEYS[axis], marks, count);
    for (int line = 0; line < count; line++)
      n_dead += marks[line];
    self->repaired_share = MAX (self->repaired_share, (double) n_dead / count);
  }
  return has_faint;
}

/* Without what a trial has no use for, and with the quicker cure for zingers. */
static gboolean prepare (ConiferCandidate *self, gboolean looks_for_dead_pixels, GError **error) {
  g_autoptr (ConiferSettings) plain = conifer_measure_plain_settings (self->settings);
  if (conifer_settings_is (plain, CONIFER_KEY_ZINGERS, "isolated"))
    conifer_settings_set (plain, CONIFER_KEY_ZINGERS, "auto", CONIFER_ORIGIN_MEASURED, NULL);
  if (looks_for_dead_pixels && is_off (self, CONIFER_KEY_DEAD_PIXELS))
    conifer_settings_set (plain, CONIFER_KEY_DEAD_PIXELS, "isolated", CONIFER_ORIGIN_MEASURED, NULL);
  ConiferMonitor silent = { cancellable_of (self) };
  ConiferPreparation *preparation =
      conifer_measure_preparation (self->dataset, NULL, plain, TRUE, &silent, error);
  if (!preparation)
    return FALSE;
  g_clear_pointer (&self->preparation, conifer_preparation_unref);
  self->preparation = preparation;
  return TRUE;
}

static gboolean read_miniature (ConiferCandidate *self, GError **error) {
  if (!conifer_miniature_read (&self->miniature, self->preparation, cancellable_of (self), error))
    return FALSE;
  self->air = conifer_miniature_find_air (&self->miniature);
  return TRUE;
}

static gboolean find_dead_pixels (ConiferCandidate *self, GError **error) {
  if (!prepare (self, shows_specks (self), error))
    return FALSE;
  int n_dead = conifer_preparation_get_calibration (self->preparation)->n_dead_pixels;
  self->repaired_share =
      MAX (self->repaired_share,
           n_dead / ((double) self->lines.region.columns.count * self->lines.region.rows.count));
  conifer_candidate_set (self, CONIFER_KEY_DEAD_PIXELS,
                         n_dead > 0 && is_off (self, CONIFER_KEY_DEAD_PIXELS) ? "isolated" : NULL);
  return read_miniature (self, error);
}

/* They are told by outshining the open beam, so the exposure must be right by now. */
static gboolean find_zingers (ConiferCandidate *self, GError **error) {
  gboolean has_zingers = FALSE;
  if (is_off (self, CONIFER_KEY_ZINGERS) && shows_specks (self)
      && !conifer_look_for_zingers (self->preparation, &has_zingers, cancellable_of (self), error))
    return FALSE;
  return !conifer_candidate_set (self, CONIFER_KEY_ZINGERS, has_zingers ? "isolated" : NULL)
         || (prepare (self, FALSE, error) && read_miniature (self, error));
}

/* Flats that are nearly right hold the beam's shape. A bowl that is left, with its floor a little below them,
 * is a thin container that is wider than the detector. */
static gboolean is_in_container (const ConiferCandidate *self) {
  const ConiferBeamShading *shading = &self->air.shading;
  double floor = conifer_shading_at (shading, 0.5, 0.5);
  gboolean is_turned = conifer_settings_choice (self->settings, CONIFER_KEY_TURN) % 2;
  double sides = fmin (conifer_shading_at (shading, is_turned ? 0.5 : 0, is_turned ? 0 : 0.5),
                       conifer_shading_at (shading, is_turned ? 0.5 : 1, is_turned ? 1 : 0.5));
  return self->lines.flats->n_frames > 0 && floor > THINNEST_WALLS && floor < THICKEST_WALLS
         && sides > floor + 0.25 * shading->depth
         && conifer_settings_origin (self->settings, CONIFER_KEY_FLAT_EXPOSURE) != CONIFER_ORIGIN_MEASURED;
}

/* Of air that few views or few columns show; NAN for none. A plate may stand in a container. */
static double level_of_scarce_air (const ConiferCandidate *self, double exposure) {
  if (self->lines.flats->n_frames == 0)
    return NAN;
  int upright = conifer_settings_choice (self->settings, CONIFER_KEY_TURN) % 2;
  double sides = conifer_find_level_of_sides (&self->lines, upright) - log (exposure),
         plate = isnan (sides) ? conifer_miniature_level_beside_plate (&self->miniature) : NAN;
  return plate > THICKEST_WALLS && plate < self->air.least_level + THINNEST_WALLS ? plate : sides;
}

/* Air is where the beam is whole. Without any, only a beam that is more than whole is surely wrong. */
static gboolean set_exposure (ConiferCandidate *self) {
  double photons = conifer_preparation_get_calibration (self->preparation)->photons;
  double level =
      self->air.level - (photons > 0 ? 0.5 * exp (self->air.level) / photons : 0); /* the logarithm's bias */
  double given = conifer_settings_number (self->settings, CONIFER_KEY_FLAT_EXPOSURE, 1);
  if (holds_attenuation (self) || is_in_container (self))
    return FALSE;
  if (level > 0 && !self->air.is_air)
    level = level_of_scarce_air (self, given);
  /* Nothing is brighter than air. */
  if (level < -NOTABLE_WHITE_LEVEL && !self->air.is_steady)
    level += self->air.least_level - self->air.level;
  level = level > self->air.level + NOTABLE_WHITE_LEVEL ? NAN : level;
  if (self->lines.flats->n_frames == 0)
    return fabs (level) > NOTABLE_WHITE_LEVEL
           && conifer_candidate_set (self, CONIFER_KEY_WHITE_LEVEL, "auto");
  if (!(fabs (level) > NOTABLE_EXPOSURE + sqrt (self->miniature.noise)))
    return FALSE;
  double exposure = given * exp (level);
  conifer_settings_fill (self->settings, CONIFER_KEY_FLAT_EXPOSURE, conifer_round_to_digits (exposure, 4),
                         CONIFER_ORIGIN_MEASURED);
  return TRUE;
}

/* With all that follows from it. The other is left to be freed. */
static void take_correction (ConiferCandidate *self, ConiferCandidate *other, ConiferKey key) {
  ConiferCandidate earlier = *self;
  self->preparation = other->preparation;
  self->miniature = other->miniature;
  self->air = other->air;
  other->preparation = earlier.preparation;
  other->miniature = earlier.miniature;
  conifer_settings_assign (self->settings, other->settings, key);
}

/* The correction finds its own air, so it stays only if it steadies this one. */
static gboolean correct_drift (ConiferCandidate *self, GError **error) {
  ConiferAir before = self->air;
  gboolean is_offset =
      holds_attenuation (self) && before.is_even && fabs (before.level) > NOTABLE_WHITE_LEVEL * before.depth;
  gboolean keeps_level = before.is_even || before.level < 3 * NOTABLE_WHITE_LEVEL;
  if (!is_off (self, CONIFER_KEY_DRIFT) || !(is_offset || (before.flicker > NOTABLE_FLICKER && keeps_level)))
    return TRUE;
  g_autoptr (ConiferCandidate) steadied =
      conifer_candidate_new (self->dataset, self->settings, self->monitor);
  conifer_candidate_set (steadied, CONIFER_KEY_DRIFT, "auto");
  if (!prepare (steadied, FALSE, NULL))
    return !g_cancellable_set_error_if_cancelled (cancellable_of (self), error);
  if (!read_miniature (steadied, error))
    return FALSE;
  if (is_offset
      || conifer_miniature_mass_unrest (&steadied->miniature)
             < STEADIER * conifer_miniature_mass_unrest (&self->miniature)
      || steadied->air.flicker < 0.3 * before.flicker * before.is_steady) {
    take_correction (self, steadied, CONIFER_KEY_DRIFT);
    self->is_drift_doubtful = !before.is_even;
  }
  return TRUE;
}

gboolean conifer_candidate_question_drift (ConiferCandidate *self, GError **error) {
  gboolean is_found = conifer_settings_origin (self->settings, CONIFER_KEY_DRIFT) == CONIFER_ORIGIN_MEASURED;
  if (!is_found || !isfinite (self->score.misfit)
      || !(self->is_drift_doubtful || conifer_score_is_unexplained (&self->score)))
    return TRUE;
  g_autoptr (ConiferCandidate) plain = conifer_candidate_new (self->dataset, self->settings, self->monitor);
  conifer_settings_reset (plain->settings, CONIFER_KEY_DRIFT);
  if (!prepare (plain, FALSE, error) || !read_miniature (plain, error)
      || !conifer_candidate_score (plain, self->settings, self->air.is_cut || !self->is_drift_doubtful,
                                   error))
    return FALSE;
  if (self->score.residual > (self->is_drift_doubtful ? BETTER_PREDICTED : 1) * plain->score.residual) {
    take_correction (self, plain, CONIFER_KEY_DRIFT);
    self->score = plain->score;
    self->score.is_confirmed = self->is_confirmed;
  }
  return TRUE;
}

/* A smooth one stays only if it leaves even air. Otherwise it rested on a round sample. */
static gboolean correct_shading (ConiferCandidate *self, GError **error) {
  if (!is_off (self, CONIFER_KEY_SHADING) || self->spares_shading)
    return TRUE;
  int upright = conifer_settings_choice (self->settings, CONIFER_KEY_TURN) % 2;
  g_autofree float *offsets = g_new (float, (size_t) self->lines.views[upright].lines);
  gboolean has_modules = conifer_find_gain_steps (&self->lines, upright, holds_attenuation (self), offsets);
  if (!(has_modules || (self->air.shading.depth > 0 && !is_in_container (self))))
    return TRUE;
  g_autoptr (ConiferCandidate) evened = conifer_candidate_new (self->dataset, self->settings, self->monitor);
  conifer_candidate_set (evened, CONIFER_KEY_SHADING, "auto");
  if (!prepare (evened, FALSE, error) || !read_miniature (evened, error))
    return FALSE;
  if (!has_modules && !evened->air.is_air)
    return TRUE;
  double lean =
      conifer_shading_at (&self->air.shading, 1, 0.5) - conifer_shading_at (&self->air.shading, 0, 0.5);
  self->is_shading_doubtful = fabs (lean) > STEEP_SHADING;
  take_correction (self, evened, CONIFER_KEY_SHADING);
  return TRUE;
}

/* Other programs save floats, in grey scales of their own. */
static gboolean measure_noise (ConiferCandidate *self, GError **error) {
  return conifer_frame_store_raw (self->dataset->frames)->full_scale > 0 || self->lines.flats->n_frames > 0
         || !self->air.is_even
         || conifer_measure_noise_growth (self->preparation, &self->air, &self->noise, cancellable_of (self),
                                          error);
}

gboolean conifer_candidate_find_pixel_faults (ConiferCandidate *self, GError **error) {
  g_auto (Frames) frames = { 0 };
  if (!survey_lines (self, &frames, error) || !skip_blank_views (self, &frames, error)
      || !crop_borders (self, &frames, error))
    return FALSE;
  self->repaired_share = holds_attenuation (self) ? 0 : self->lines.unlit_share;
  mark_dead_lines (self, NAN, FALSE);
  if (!find_dead_pixels (self, error))
    return FALSE;
  if (self->lines.flats->n_frames > 0)
    self->blank = conifer_miniature_find_blank (&self->miniature);
  return (!set_exposure (self) || find_dead_pixels (self, error)) && find_zingers (self, error)
         && correct_drift (self, error) && correct_shading (self, error) && measure_noise (self, error);
}

gboolean conifer_candidate_find_rings (ConiferCandidate *self, const ConiferSettings *given, GError **error) {
  for (int axis = 0; axis < 2; axis++)
    conifer_settings_assign (self->settings, given, DEAD_LINE_KEYS[axis]);
  g_autoptr (ConiferSettings) complete = conifer_settings_copy (self->settings);
  g_auto (ConiferTrajectory) trajectory = { 0 };
  if (!conifer_trajectory_read (&trajectory, &self->dataset->stored, complete, error))
    return FALSE;
  gboolean has_rings = mark_dead_lines (self, conifer_trajectory_orbit (&trajectory, complete).centre_column,
                                        !self->air.is_cut);
  if (!has_rings && is_off (self, CONIFER_KEY_RINGS)
      && !conifer_look_for_pattern (self->preparation, &has_rings, cancellable_of (self), error))
    return FALSE;
  conifer_candidate_set (self, CONIFER_KEY_RINGS,
                         has_rings && is_off (self, CONIFER_KEY_RINGS) ? "auto" : NULL);
  return TRUE;
}
