/* The likeliest reading is worked out in full. A rival is worked out too where the pictures hint at it. */
#include "setup/self-check/search.h"

#include "base/setting-error.h"
#include "setup/self-check/findings.h"
#include "setup/self-check/rivals.h"
#include "setup/self-check/round-body.h"

#include <glib/gi18n-lib.h>

#define NOTABLE_DEPTH 0.03 /* as a line integral */
#define NOT_MUCH_WORSE 1.4
#define OTHER_SCALE 10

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
  return conifer_candidate_work_out (start, error);
}

gboolean conifer_search_work_out_rival (const ConiferSearch *search, ConiferKey key, const char *text,
                                        ConiferCandidate **rival, GError **error) {
  GError *failure = NULL;
  *rival = work_out (search, key, text, &failure);
  return conifer_forgive_rival (failure, error);
}

/* A slab that stands face on is blank too. It seldom equals a flat that is as dim, and several flats are
 * seldom all one view. */
static gboolean does_without_flats (const ConiferCandidate *rival, const ConiferCandidate *first) {
  const ConiferScore *without = &rival->score, *with = &first->score;
  double exposure = conifer_settings_number (first->settings, CONIFER_KEY_FLAT_EXPOSURE, 1);
  if (first->lines.flats->n_frames > 1 && !rival->air.is_even)
    return FALSE;
  if (!first->blank.is_amid)
    return rival->air.is_air && without->residual < CONIFER_FAR_BETTER * with->residual;
  if (first->lines.flats->n_frames == 1 && fabs (first->blank.level) < -0.25 * log (exposure))
    return rival->air.is_even || without->misfit < NOT_MUCH_WORSE * with->misfit
           || without->residual < with->residual;
  return without->residual < CONIFER_FAR_BETTER * with->residual
         || without->misfit < CONIFER_BETTER * with->misfit
         || conifer_score_blame (without) < CONIFER_FAR_BETTER * conifer_score_blame (with);
}

/* A view that is called a flat leaves no even air, and nothing that a sample could explain. */
gboolean conifer_search_contest_flats (const ConiferSearch *search, ConiferCandidate **best, GError **error) {
  int n_flats = (*best)->lines.flats->n_frames;
  const char *skipped = conifer_settings_text ((*best)->settings, CONIFER_KEY_SKIP_FLATS);
  if (n_flats == 0 || (skipped && !g_str_equal (skipped, "none")))
    return TRUE;
  gboolean is_a_view = (*best)->blank.is_amid;
  /* A flat that held the sample would be darker than the views somewhere. */
  gboolean is_brightest =
      (*best)->air.level > NOTABLE_DEPTH
      && conifer_settings_origin ((*best)->settings, CONIFER_KEY_FLAT_EXPOSURE) != CONIFER_ORIGIN_MEASURED;
  if (is_brightest && (n_flats > 1 || !is_a_view))
    return TRUE;
  gboolean is_lost = (*best)->score.misfit > CONIFER_POOR_MISFIT || (*best)->is_arc_rough
                     || (n_flats == 1 && (*best)->centre_confidence == 0);
  if (!is_a_view && ((*best)->air.is_even || !is_lost))
    return TRUE;
  g_autofree char *all = n_flats > 1 ? g_strdup_printf ("0-%d", n_flats - 1) : g_strdup ("0");
  g_autoptr (ConiferCandidate) rival = NULL;
  g_autoptr (ConiferSettings) given = conifer_settings_copy (search->given);
  conifer_settings_assign (given, (*best)->settings, CONIFER_KEY_REFERENCES);
  conifer_settings_assign (given, (*best)->settings, CONIFER_KEY_TURN);
  if (!conifer_search_work_out_rival (&(ConiferSearch){ search->dataset, given, search->monitor },
                                      CONIFER_KEY_SKIP_FLATS, all, &rival, error))
    return FALSE;
  if (!rival || !does_without_flats (rival, *best))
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
             || (conifer_settings_is (best->settings, CONIFER_KEY_VALUES, "attenuation")
                 && conifer_candidate_is_scaled (best))
             || conifer_score_is_unexplained (&best->score));
}

/* Only a round body on the axis looks the same from all sides, and its shadow is a mirror image of itself. */
static gboolean has_not_turned (const ConiferCandidate *self) {
  const ConiferScore *score = &self->score;
  return !self->air.is_cut && !score->has_signal && isfinite (score->misfit)
         && score->misfit > CONIFER_LOPSIDED_MISFIT && score->slope_error > 4 * score->slope_noise
         && conifer_views_are_still (&self->miniature);
}

static void judge (const ConiferCandidate *best, const ConiferSettings *given, const ConiferScan *scan,
                   ConiferVerdict *verdict) {
  gboolean is_too_wide = conifer_candidate_is_puzzling (best) && best->air.is_cut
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
  if (verdict->refusal || conifer_candidate_doubts_values (best, given, &verdict->refusal))
    return;
  if (has_not_turned (best))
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
  if (!best || !conifer_search_contest_values (search, &best, error)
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
