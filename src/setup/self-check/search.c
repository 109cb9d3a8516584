/* The likeliest reading is worked out in full. A rival is worked out too where the pictures hint at it. */
#include "setup/self-check/search.h"

#include "base/error.h"
#include "base/setting-error.h"
#include "setup/self-check/findings.h"
#include "setup/self-check/rivals.h"
#include "setup/self-check/round-body.h"

#include <glib/gi18n-lib.h>

#define DEEP_SHARE                                                                                           \
  0.4 /* of the integers' range: a fainter shadow is the same either way, but for its scale */
#define NOTABLE_DEPTH 0.03 /* as a line integral */
#define POOR_MISFIT 0.3
#define LOPSIDED_MISFIT 0.07
#define MOST_REPAIRED 0.5
#define OTHER_SCALE 10
#define PLAINLY_POROUS (-0.1) /* see conifer_miniature_graininess () */

/* A rival that the settings or the files rule out has simply lost. */
static gboolean forgive (GError *failure, GError **error) {
  if (failure && failure->domain != CONIFER_SETTING_ERROR
      && !g_error_matches (failure, CONIFER_ERROR, CONIFER_ERROR_INPUT)) {
    g_propagate_error (error, failure);
    return FALSE;
  }
  g_clear_error (&failure);
  return TRUE;
}

static ConiferCandidate *read_as (const ConiferCandidate *start, const char *values, GError **error) {
  g_autoptr (ConiferCandidate) self = conifer_candidate_new (start->dataset, start->settings, start->monitor);
  conifer_candidate_set (self, CONIFER_KEY_VALUES, values);
  self->spares_shading = start->spares_shading;
  if (!conifer_candidate_find_pixel_faults (self, error))
    return NULL;
  self->is_hasty = start->is_hasty && conifer_candidate_seems_to_lie_otherwise (self);
  return g_steal_pointer (&self);
}

static ConiferCandidate *work_out_once (const ConiferCandidate *start, const char *values, GError **error) {
  g_autoptr (ConiferCandidate) self = read_as (start, values, error);
  return self && conifer_candidate_find_geometry (self, error)
                 && conifer_candidate_question_drift (self, error)
             ? g_steal_pointer (&self)
             : NULL;
}

/* An offset detector shows a tube with air on one side, as a beam that fades from there would. Only one of
 * the two turns about an axis. */
static ConiferCandidate *work_out_as (const ConiferCandidate *start, const char *values, GError **error) {
  g_autoptr (ConiferCandidate) self = work_out_once (start, values, error), spared = NULL;
  if (!self || !self->is_shading_doubtful || self->score.misfit < LOPSIDED_MISFIT)
    return g_steal_pointer (&self);
  ConiferCandidate sparing = *start;
  sparing.spares_shading = TRUE;
  spared = work_out_once (&sparing, values, error);
  if (spared && spared->score.residual < CONIFER_BETTER * self->score.residual)
    conifer_candidate_swap (&self, &spared);
  return spared ? g_steal_pointer (&self) : NULL;
}

/* Its score under the other's geometry; the worst where it cannot be read so. */
static gboolean try_values (const ConiferCandidate *start, const char *values, const ConiferCandidate *other,
                            ConiferScore *score, GError **error) {
  GError *failure = NULL;
  g_autoptr (ConiferCandidate) self = read_as (start, values, &failure);
  if (self && self->repaired_share < MOST_REPAIRED)
    conifer_candidate_score (self, other->settings, other->air.is_cut, &failure);
  *score = self ? self->score : CONIFER_WORST_SCORE;
  return forgive (failure, error);
}

static gboolean looks_negative (const ConiferCandidate *self) {
  return self->lines.flats->n_frames == 0 && conifer_line_survey_relief (&self->lines) > 0;
}

/* Rays that recur clear the angles. That leaves the values to blame, or what lies outside the trial's volume.
 */
static gboolean is_puzzling (const ConiferCandidate *self) {
  return self->is_confirmed && conifer_score_is_unexplained (&self->score);
}

/* The outside costs a trial less than wrong values do. */
static gboolean has_puzzling_values (const ConiferCandidate *self) {
  return is_puzzling (self) && (!self->air.is_cut || self->score.excess > CONIFER_WELL_AHEAD_OF_COPYING);
}

static gboolean may_not_be_counts (const ConiferCandidate *self) {
  gboolean are_floats = conifer_frame_store_raw (self->dataset->frames)->full_scale == 0;
  return has_puzzling_values (self)
         || ((are_floats || !self->air.is_air) && isfinite (self->score.misfit)
             && self->score.misfit
                    > (conifer_score_is_outdone_by_copying (&self->score) ? 0.5 : 1) * POOR_MISFIT);
}

static gboolean is_scaled (const ConiferCandidate *self) {
  return conifer_line_survey_unit (&self->lines) > 1;
}

static ConiferCandidate *as_counts (const ConiferCandidate *start, ConiferCandidate **known, GError **error) {
  return *known ? g_steal_pointer (known) : work_out_as (start, "counts", error);
}

/* In what turns, which a misfit may hardly notice. */
static gboolean outdoes (const ConiferScore *one, const ConiferScore *other) {
  return one->has_signal && other->excess > 2 * one->excess;
}

/* Line integrals, inverted counts, or counts of a hollow, wide sample, which may be `known` already. */
static ConiferCandidate *work_out_negative (const ConiferCandidate *start, ConiferCandidate **known,
                                            GError **error) {
  g_autoptr (ConiferCandidate) linear = read_as (start, "attenuation", error);
  if (!linear)
    return NULL;
  double full_scale = conifer_frame_store_raw (start->dataset->frames)->full_scale;
  gboolean are_floats = full_scale == 0;
  gboolean like_counts = !are_floats || is_scaled (linear) || *known;
  if (like_counts && !linear->air.is_air) {
    *known = as_counts (start, known, error);
    if (!*known || !has_puzzling_values (*known))
      return g_steal_pointer (known);
  }
  double air_share = fabsf (conifer_line_means_quantile (
                         start->lines.views, -1, (ConiferRange){ 0, start->lines.views->lines }, 0.01))
                     / MAX (linear->air.depth, full_scale);
  ConiferScore counts, inverted = CONIFER_WORST_SCORE;
  if (!conifer_candidate_find_geometry (linear, error)
      || !try_values (start, "counts", linear, &counts, error)
      || (!are_floats && !try_values (start, "inverted", linear, &inverted, error)))
    return NULL;
  gboolean is_outdone = outdoes (&linear->score, &counts) || outdoes (&inverted, &counts);
  /* As counts, air at 0 is a black border, and to crop it spares a trial the sharpest edges. */
  gboolean has_air_at_zero = !like_counts && linear->air.is_even && air_share < 0.01;
  double bar = like_counts && !is_outdone ? 1.3 : pow (CONIFER_FAR_BETTER, has_air_at_zero ? 3 : 1);
  if (counts.misfit < bar * fmin (linear->score.misfit, inverted.misfit)
      || (like_counts && counts.misfit < 3 * linear->score.misfit
          && counts.explained > fmax (linear->score.explained, inverted.explained) + 0.05))
    return as_counts (start, known, error);
  /* Line integrals are 0 in the air, and inverted counts seldom are. A wrong grey scale leaves a round body
   * consistent, but not what turns within it. */
  gboolean can_tell =
      linear->air.flicker < 0.005 * linear->air.depth && linear->air.depth > DEEP_SHARE * full_scale;
  if (inverted.has_signal && linear->air.is_air
      && 1 - inverted.explained
             < (air_share > 0.05 ? 1 : CONIFER_FAR_BETTER * can_tell) * (1 - linear->score.explained))
    return work_out_as (start, "inverted", error);
  return g_steal_pointer (&linear);
}

/* With one setting changed from those given, unless the text is NULL. */
static ConiferCandidate *work_out (const ConiferSearch *search, ConiferKey key, const char *text,
                                   GError **error) {
  g_autoptr (ConiferCandidate) start =
      conifer_candidate_new (search->dataset, search->given, search->monitor);
  conifer_candidate_set (start, key, text);
  start->is_hasty = search->allows_haste && !text;
  start->dataset = conifer_dataset_laid_out (search->dataset, start->settings, search->monitor, error);
  if (!start->dataset || !conifer_monitor_update (search->monitor, _ ("Checking the scan"), -1, error)
      || !conifer_candidate_find_references (start, error))
    return NULL;
  if (!conifer_settings_is (start->settings, CONIFER_KEY_VALUES, "auto"))
    return work_out_as (start, NULL, error);
  g_autoptr (ConiferCandidate) counts = NULL;
  if (!looks_negative (start)) {
    GError *failure = NULL;
    gboolean has_flats = start->lines.flats->n_frames > 0;
    counts = work_out_as (start, "counts", has_flats ? error : &failure);
    /* Borders or a holder can hide that the sample is the brighter. */
    if (has_flats || (counts && !may_not_be_counts (counts)))
      return g_steal_pointer (&counts);
    if (failure && g_strcmp0 (conifer_setting_error_get_key (failure), "values") != 0) {
      g_propagate_error (error, failure);
      return NULL;
    }
    g_clear_error (&failure);
  }
  return work_out_negative (start, &counts, error);
}

gboolean conifer_search_work_out_rival (const ConiferSearch *search, ConiferKey key, const char *text,
                                        ConiferCandidate **rival, GError **error) {
  GError *failure = NULL;
  *rival = work_out (search, key, text, &failure);
  return forgive (failure, error);
}

static gboolean contest_values (const ConiferSearch *search, ConiferCandidate **best, GError **error) {
  gboolean is_attenuation = conifer_settings_is ((*best)->settings, CONIFER_KEY_VALUES, "attenuation");
  g_autoptr (ConiferCandidate) rival = NULL;
  if (conifer_settings_is (search->given, CONIFER_KEY_VALUES, "auto")
      || looks_negative (*best) == is_attenuation)
    return TRUE;
  if (!conifer_search_work_out_rival (search, CONIFER_KEY_VALUES, "auto", &rival, error))
    return FALSE;
  if (rival && rival->air.is_even
      && conifer_settings_differ (rival->settings, (*best)->settings, CONIFER_KEY_VALUES)
      && rival->score.misfit < (*best)->score.misfit)
    conifer_candidate_swap (best, &rival);
  return TRUE;
}

/* A view that is called a flat leaves no even air, and nothing that a sample could explain. */
gboolean conifer_search_contest_flats (const ConiferSearch *search, ConiferCandidate **best, GError **error) {
  int n_flats = (*best)->lines.flats->n_frames;
  const char *skipped = conifer_settings_text ((*best)->settings, CONIFER_KEY_SKIP_FLATS);
  if (n_flats == 0 || (skipped && !g_str_equal (skipped, "none")))
    return TRUE;
  gboolean is_a_view = conifer_miniature_has_blank_amid (&(*best)->miniature);
  /* A flat that held the sample would be darker than the views somewhere. */
  gboolean is_brightest =
      (*best)->air.level > NOTABLE_DEPTH
      && conifer_settings_origin ((*best)->settings, CONIFER_KEY_FLAT_EXPOSURE) != CONIFER_ORIGIN_MEASURED;
  if (is_brightest && (n_flats > 1 || !is_a_view))
    return TRUE;
  if (!is_a_view && ((*best)->air.is_even || !((*best)->score.misfit > POOR_MISFIT || (*best)->is_arc_rough)))
    return TRUE;
  g_autofree char *all = n_flats > 1 ? g_strdup_printf ("0-%d", n_flats - 1) : g_strdup ("0");
  g_autoptr (ConiferCandidate) rival = NULL;
  g_autoptr (ConiferSettings) given = conifer_settings_copy (search->given);
  conifer_settings_assign (given, (*best)->settings, CONIFER_KEY_REFERENCES);
  conifer_settings_assign (given, (*best)->settings, CONIFER_KEY_TURN);
  if (!conifer_search_work_out_rival (&(ConiferSearch){ search->dataset, given, search->monitor },
                                      CONIFER_KEY_SKIP_FLATS, all, &rival, error))
    return FALSE;
  /* A slab that stands face on is blank too, and several flats are seldom all one view. */
  if (!rival || (n_flats > 1 && !rival->air.is_even))
    return TRUE;
  if (!((rival->score.residual < CONIFER_FAR_BETTER * (*best)->score.residual
         && (is_a_view || rival->air.is_air))
        || (is_a_view
            && (rival->score.misfit < CONIFER_BETTER * (*best)->score.misfit
                || conifer_score_blame (&rival->score)
                       < CONIFER_FAR_BETTER * conifer_score_blame (&(*best)->score)))))
    return TRUE;
  /* It was given the turn, and any doubt about that. */
  if (!rival->tie && conifer_settings_differ (given, search->given, CONIFER_KEY_TURN))
    rival->tie = g_steal_pointer (&(*best)->tie);
  conifer_candidate_swap (best, &rival);
  return TRUE;
}

static gboolean is_advised_otherwise (const ConiferCandidate *best, const ConiferSettings *given,
                                      ConiferKey key) {
  return conifer_is_users_value (given, key) && conifer_settings_differ (best->settings, given, key);
}

/* Of the brightest surveyed view to the darkest. */
static float brightness_ratio (const ConiferLineMeans *views) {
  float least = INFINITY, most = 0;
  for (int frame = 0; frame < views->n_frames; frame++) {
    float level = conifer_line_means_quantile (views, frame, (ConiferRange){ 0, views->lines }, 0.9);
    least = MIN (least, level);
    most = MAX (most, level);
  }
  return most / least;
}

static gboolean has_two_scales (const ConiferCandidate *best, const ConiferSettings *given,
                                const ConiferScan *scan) {
  return scan && scan->odd_type_path && conifer_settings_is (given, CONIFER_KEY_DRIFT, "off")
         && (brightness_ratio (best->lines.views) > OTHER_SCALE
             || conifer_settings_differ (best->settings, given, CONIFER_KEY_DRIFT)
             || conifer_settings_differ (best->settings, given, CONIFER_KEY_LAYOUT)
             || (conifer_settings_is (best->settings, CONIFER_KEY_VALUES, "attenuation") && is_scaled (best))
             || conifer_score_is_unexplained (&best->score));
}

/* Of a scan that is read as counts. A wide sample that is brightest in its middle is hollow, and then what
 * turns within it is grains. Pores there are the grains of a negative. */
static gboolean may_be_negative (const ConiferCandidate *self) {
  return looks_negative (self) && conifer_settings_is (self->settings, CONIFER_KEY_VALUES, "counts")
         && (has_puzzling_values (self)
             || (conifer_air_is_absent (&self->air)
                 && conifer_miniature_graininess (&self->miniature) < PLAINLY_POROUS));
}

/* Only a round body on the axis looks the same from all sides, and its shadow is a mirror image of itself. */
static gboolean has_not_turned (const ConiferCandidate *self) {
  const ConiferScore *score = &self->score;
  return !self->air.is_cut && !score->has_signal && isfinite (score->misfit)
         && score->misfit > LOPSIDED_MISFIT && score->slope_error > 4 * score->slope_noise
         && conifer_views_are_still (&self->miniature);
}

static void judge (const ConiferCandidate *best, const ConiferSettings *given, const ConiferScan *scan,
                   ConiferVerdict *verdict) {
  gboolean are_values_open = conifer_settings_is (given, CONIFER_KEY_VALUES, "auto"),
           is_linear = conifer_settings_is (best->settings, CONIFER_KEY_VALUES, "attenuation");
  gboolean is_too_wide = is_puzzling (best) && best->air.is_cut
                         && (best->score.excess < 1.3 || !conifer_score_is_no_shadow (&best->score));
  /* A warning says what is wrong with a typed turn or layout. */
  if (!is_too_wide && !is_advised_otherwise (best, given, CONIFER_KEY_TURN)
      && !is_advised_otherwise (best, given, CONIFER_KEY_LAYOUT))
    verdict->score = best->score;
  if (has_two_scales (best, given, scan))
    conifer_set_setting_error (
        &verdict->refusal, "drift",
        _ ("%s holds another type of number than the first image, and the images seem to differ in scale. "
           "Save them all alike, or set drift to auto, which scales each view by its air"),
        scan->odd_type_path);
  else if (best->repaired_share > MOST_REPAIRED)
    conifer_set_setting_error (
        &verdict->refusal, "values",
        _ ("%.0f %% of the pixels are dead, not finite or not above the dark, so most of the scan would be "
           "made up. Check values and the darks, or set self-check to off"),
        100 * best->repaired_share);
  else if (are_values_open && (is_linear ? is_scaled (best) : may_be_negative (best)))
    conifer_set_setting_error (
        &verdict->refusal, "values",
        _ ("the sample is bright on a dark ground, so the images hold logarithms times an unknown factor, or "
           "inverted counts, and the scan cannot tell which. "
           "Set values to attenuation, which keeps that factor, or to inverted. If the sample is hollow and "
           "wider than the detector, set it to counts"));
  else if (has_not_turned (best))
    conifer_set_setting_error (
        &verdict->refusal, "angles",
        _ ("all the views show the same picture, which is not that of a round body on the axis. The sample "
           "does not seem to have turned. Check the stage and the sample’s mount, or set self-check to off"));
  else if (best->tie) {
    verdict->refusal = g_error_copy (best->tie);
    verdict->may_be_movement = best->may_be_movement;
  }
}

static ConiferCandidate *find_best (const ConiferSearch *search, GError **error) {
  g_autoptr (ConiferCandidate) best = work_out (search, CONIFER_KEY_VALUES, NULL, error);
  if (!best || !contest_values (search, &best, error)
      || !conifer_search_contest_dark_level (search, &best, error)
      || !conifer_search_contest_flats (search, &best, error)
      || !conifer_search_contest_orientations (search, &best, error))
    return NULL;
  return best->is_hasty ? find_best (
             &(ConiferSearch){ search->dataset, search->given, search->monitor, FALSE, search->losers },
             error)
                        : g_steal_pointer (&best);
}

ConiferVerdict *conifer_verdict_new (ConiferDataset *dataset, const ConiferSettings *given,
                                     const ConiferMonitor *monitor, GError **error) {
  ConiferCandidate *losers[CONIFER_SINOGRAMS + 1] = { 0 };
  g_autoptr (ConiferCandidate) best =
      find_best (&(ConiferSearch){ dataset, given, monitor, TRUE, losers }, error);
  for (size_t i = 0; i < G_N_ELEMENTS (losers); i++)
    g_clear_pointer (&losers[i], conifer_candidate_free);
  if (!best || !conifer_candidate_question_path (best, given, error)
      || !conifer_candidate_find_rings (best, given, error))
    return NULL;
  ConiferVerdict *self = g_new (ConiferVerdict, 1);
  *self = (ConiferVerdict){
    conifer_settings_copy (best->settings),     .has_geometry = best->has_geometry,
    .shows_handedness = best->shows_handedness, .is_arc_rough = best->is_arc_rough,
    .is_symmetric = best->is_symmetric,         .centre_confidence = best->centre_confidence,
    .tilt_confidence = best->tilt_confidence
  };
  judge (best, given, dataset->scan, self);
  return self;
}

void conifer_verdict_free (ConiferVerdict *self) {
  conifer_settings_free (self->settings);
  g_clear_error (&self->refusal);
  g_free (self);
}
