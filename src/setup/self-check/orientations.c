#include "setup/self-check/rivals.h"

#include "base/setting-error.h"
#include "setup/self-check/findings.h"
#include "setup/self-check/round-body.h"

#include <glib/gi18n-lib.h>

#define LEAST_IMBALANCE 0.02
#define MOST_IMBALANCE 0.1
#define GROSS_IMBALANCE 0.5
#define UNCONVINCING 0.75 /* as a share that is explained */
#define SLIGHT_MISFIT 0.03
#define ROUND_MISFIT 0.1
#define CLEAR_LAYERING 3 /* see conifer_miniature_layering () */

/* Whether slices keep their mass when the images lie that way, and at least so much less as they are. */
static gboolean is_balanced_only (const ConiferCandidate *self, ConiferOrientation orientation, double ratio,
                                  double least) {
  gboolean allows_flicker = orientation == CONIFER_SIDEWAYS;
  double upright = conifer_miniature_imbalance (&self->miniature, CONIFER_UPRIGHT, allows_flicker);
  return upright > least
         && conifer_miniature_imbalance (&self->miniature, orientation, allows_flicker)
                < MIN (MOST_IMBALANCE, ratio * upright);
}

/* Whether slices keep their mass as the images lie, and would plainly lose it the other way. */
static gboolean is_ruled_out (const ConiferCandidate *self, ConiferOrientation orientation) {
  return !self->air.is_cut
         && conifer_miniature_imbalance (&self->miniature, CONIFER_UPRIGHT, FALSE) < LEAST_IMBALANCE
         && conifer_miniature_imbalance (&self->miniature, orientation, TRUE) > GROSS_IMBALANCE;
}

gboolean conifer_candidate_seems_to_lie_otherwise (const ConiferCandidate *self) {
  return is_balanced_only (self, CONIFER_SIDEWAYS, 0.2, LEAST_IMBALANCE)
         || is_balanced_only (self, CONIFER_SINOGRAMS, 0.05, 0.1);
}

static gboolean states_direction (const ConiferCandidate *self, const ConiferSettings *given) {
  return conifer_is_users_value (given, CONIFER_KEY_DIRECTION)
         || (self->dataset->scan && self->dataset->scan->angles_deg)
         || conifer_settings_origin (given, CONIFER_KEY_ANGLE_STEP) == CONIFER_ORIGIN_SCANNER;
}

/* Either quarter turn stands the axis up. If the usual one does not suit the angles, then either the other is
 * right or the angles are not, and the two volumes stand on each other's heads. */
static void choose_top (ConiferCandidate *self, const ConiferSettings *given) {
  if (conifer_settings_origin (self->settings, CONIFER_KEY_DIRECTION) != CONIFER_ORIGIN_MEASURED)
    return;
  conifer_settings_assign (self->settings, given, CONIFER_KEY_DIRECTION);
  conifer_candidate_set (self, CONIFER_KEY_TURN, "270");
  if (!self->tie && !states_direction (self, given))
    conifer_set_setting_error (
        &self->tie, "turn",
        _ ("the axis lies sideways in the images, and they cannot show which of its "
           "ends is the top. Set turn to 90 if the top is on the left, or to 270 if it "
           "is on the right"));
}

/* Any smooth stack is half explained however it lies, so without a hint from the slices' mass it takes more.
 */
static gboolean fits_together_better (const ConiferScore *rival, const ConiferScore *first,
                                      gboolean is_hinted) {
  if (conifer_score_is_vouched_for (first) && !rival->is_confirmed
      && rival->explained < CONIFER_WELL_EXPLAINED)
    return FALSE;
  double lead = rival->misfit < CONIFER_FAR_BETTER * first->misfit ? 0 : 0.2;
  /* What turns in a round body may be too faint to be explained. */
  gboolean is_round = is_hinted && lead == 0 && !rival->has_signal && rival->excess < 1;
  return rival->explained >= MAX (is_hinted ? 0.5 : CONIFER_WELL_EXPLAINED, first->explained + lead)
         || ((rival->is_confirmed || is_round) && conifer_score_is_poor (first))
         || (rival->is_confirmed && is_hinted && conifer_score_is_no_shadow (first));
}

/* As a multiple of what noise would leave, which suits miniatures of any size. */
static double roughness_left (const ConiferScore *score) {
  return score->slope_error / score->slope_noise;
}

/* Rays that recur, or that face each other about an axis, speak where a trial explains too little to. */
static gboolean has_better_rays (const ConiferCandidate *rival, const ConiferCandidate *first) {
  double ratio = rival->score.misfit / first->score.misfit;
  gboolean is_far_smoother =
      ratio < 1 && roughness_left (&rival->score) < 0.3 * roughness_left (&first->score);
  return (rival->is_confirmed && first->is_arc_rough && rival->score.explained > CONIFER_FAIRLY_EXPLAINED)
         || (rival->recurrence > MAX (CONIFER_CLEAR_RECURRENCE, 2 * first->recurrence)
             && (ratio < CONIFER_FAR_BETTER || is_far_smoother
                 || (rival->is_confirmed && first->score.explained < 0.5)))
         || (rival->centre_confidence >= 0.5 && first->centre_confidence == 0
             && ratio < CONIFER_FAR_BETTER * CONIFER_FAR_BETTER);
}

/* Where nothing is seen to turn, only what stands still can speak: a shadow is the same on both sides. */
static gboolean is_mute (const ConiferCandidate *self) {
  return !self->score.has_signal && self->recurrence < CONIFER_CLEAR_RECURRENCE
         && isfinite (self->score.misfit) && roughness_left (&self->score) > 1 / CONIFER_FAR_BETTER;
}

static gboolean stands_better (const ConiferCandidate *rival, const ConiferCandidate *first) {
  double misfits = rival->score.misfit / first->score.misfit,
         roughnesses = roughness_left (&rival->score) / roughness_left (&first->score);
  return !first->is_confirmed && first->score.explained < CONIFER_FAIRLY_EXPLAINED && rival->score.excess < 1
         && MAX (misfits, roughnesses) < CONIFER_BETTER
         && misfits * roughnesses < CONIFER_FAR_BETTER * CONIFER_BETTER
         && (!rival->score.has_signal || rival->score.explained > CONIFER_FAIRLY_EXPLAINED);
}

/* All that turns in a plain, round body is its wobble, which `explained` leaves out. */
static gboolean wobbles_better (const ConiferCandidate *rival, const ConiferCandidate *first) {
  return rival->score.follows_wobble && rival->centre_confidence >= 0.5 && !first->is_confirmed
         && first->score.explained < CONIFER_FAIRLY_EXPLAINED
         && rival->score.misfit < CONIFER_FAR_BETTER * first->score.misfit;
}

static void note_tie (ConiferCandidate *self, ConiferKey key, const char *other) {
  const char *name = conifer_setting_info (key)->name;
  self->may_be_movement = TRUE;
  g_clear_error (&self->tie);
  conifer_set_setting_error (
      &self->tie, name,
      _ ("the images do not fit together as they lie, and look more as if “%s” were %s, but that does not "
         "explain them either. Give “%s”, and give the angles if the views are out of order"),
      name, other, name);
}

static gboolean is_plainly_wrong (const ConiferScore *score) {
  return conifer_score_is_unexplained (score) || conifer_score_is_poor (score);
}

/* A tall sample keeps its mass either way, and its sinograms pass for a poor scan that nothing bears out. */
static gboolean may_be_tall_sinograms (const ConiferCandidate *self) {
  return self->score.has_signal && !self->is_confirmed && self->score.explained < UNCONVINCING
         && conifer_miniature_imbalance (&self->miniature, CONIFER_SINOGRAMS, FALSE) < MOST_IMBALANCE;
}

/* A tall, round sample fits a trial about as well in either layout, and may fit better in the wrong one. */
static gboolean lacks_layers (const ConiferCandidate *self) {
  return !self->air.is_cut && !self->is_confirmed && self->score.explained < CONIFER_WELL_EXPLAINED
         && self->score.misfit < ROUND_MISFIT && conifer_miniature_layering (&self->miniature) < 0.7;
}

/* Of two layouts. */
static gboolean is_more_layered (const ConiferCandidate *one, const ConiferCandidate *other) {
  return conifer_miniature_layering (&one->miniature)
         > MAX (CLEAR_LAYERING, pow (CLEAR_LAYERING, 2) * conifer_miniature_layering (&other->miniature));
}

static gboolean has_truer_layers (const ConiferCandidate *one, const ConiferCandidate *other) {
  return lacks_layers (other) && one->score.misfit < ROUND_MISFIT
         && (!one->score.has_signal || one->score.explained > other->score.explained)
         && is_more_layered (one, other);
}

static gboolean may_lie_otherwise (const ConiferCandidate *self, ConiferKey key, gboolean is_hinted) {
  const ConiferScore *score = &self->score;
  gboolean is_turned = conifer_settings_choice (self->settings, CONIFER_KEY_TURN) % 2;
  /* The beats of a sharp rim raise the misfit, and let copying win. */
  gboolean is_plain_round_body =
      !score->has_signal && score->misfit < (score->excess > 1 ? ROUND_MISFIT / 2 : SLIGHT_MISFIT)
      && !lacks_layers (self) && !is_balanced_only (self, CONIFER_SINOGRAMS, 0.1, 0);
  if (self->dataset->info.has_vectors || is_plain_round_body
      || (self->is_confirmed && conifer_air_is_absent (&self->air) && self->lines.flats->n_frames > 0)
      || conifer_settings_origin (self->settings, key) == CONIFER_ORIGIN_SCANNER
      || (key == CONIFER_KEY_LAYOUT
          && (is_turned || !self->dataset->scan
              || (!is_hinted && score->has_signal && conifer_score_is_shuffled (score))))
      || (score->explained > CONIFER_WELL_EXPLAINED && !self->is_arc_rough
          && (score->misfit < 0.1 || conifer_score_is_vouched_for (score))))
    return FALSE;
  /* Inside a sample, no mass is kept that could give a hint. */
  gboolean lacks_rays =
      conifer_air_is_absent (&self->air) && !self->is_confirmed && self->centre_confidence == 0;
  return is_hinted || lacks_rays || conifer_score_is_no_shadow (score) || is_mute (self) || self->is_arc_rough
         || (is_plainly_wrong (score) && !conifer_score_is_shuffled (score) && !self->is_confirmed)
         || (key == CONIFER_KEY_LAYOUT
             && (is_plainly_wrong (score) || may_be_tall_sinograms (self) || lacks_layers (self)));
}

static const char *other_way (const ConiferSettings *settings, ConiferKey key) {
  if (key == CONIFER_KEY_TURN)
    return conifer_settings_choice (settings, key) % 2 ? "0" : "90";
  return conifer_settings_is (settings, key, "sinograms") ? "projections" : "sinograms";
}

/* Some arc in which no rays recur explains any smooth stack. */
static gboolean may_fit_by_chance (const ConiferCandidate *rival, gboolean is_hinted) {
  return rival->is_arc_rough
         && (!is_hinted || rival->tie || rival->score.excess > CONIFER_WELL_AHEAD_OF_COPYING);
}

/* Of a rival that is not explained either. */
static gboolean is_likelier_way (const ConiferCandidate *rival, const ConiferCandidate *first,
                                 gboolean is_hinted) {
  /* Over part of a turn, the streaks of a round body outweigh what turns within it. */
  if (first->score.misfit < SLIGHT_MISFIT && first->score.misfit < rival->score.misfit)
    return FALSE;
  return (is_hinted && !first->tie && conifer_score_is_poor (&first->score))
         || (conifer_score_is_shuffled (&rival->score) && !conifer_score_is_shuffled (&first->score)
             && (conifer_score_is_outdone_by_copying (&first->score) || (is_hinted && !first->is_confirmed))
             && first->score.explained < CONIFER_FAIRLY_EXPLAINED);
}

/* The inside of a sample keeps no mass, and fits about as well however it lies, so only rays can speak. */
static gboolean is_unsupported_inside (const ConiferCandidate *rival, const ConiferCandidate *first) {
  return conifer_air_is_absent (&rival->air)
         && rival->recurrence < MAX (CONIFER_CLEAR_RECURRENCE, first->recurrence)
         && !(rival->centre_confidence > first->centre_confidence && first->centre_confidence < 0.5);
}

/* Flats that have the size of the images show that those are projections, unless rays say otherwise. */
static gboolean wastes_flats (const ConiferCandidate *rival, const ConiferCandidate *first) {
  return conifer_frame_store_raw (first->dataset->frames)->n_flats
             > conifer_frame_store_raw (rival->dataset->frames)->n_flats
         && rival->recurrence < CONIFER_CLEAR_RECURRENCE
         && !((rival->centre_confidence >= 0.5 || !rival->air.is_cut) && !rival->is_arc_rough
              && rival->score.explained > CONIFER_WELL_EXPLAINED);
}

static gboolean loses_mass (const ConiferCandidate *rival, const ConiferCandidate *first) {
  return !first->air.is_cut && !rival->is_confirmed && rival->score.explained < CONIFER_WELL_EXPLAINED
         && roughness_left (&rival->score) > 0.15 * roughness_left (&first->score)
         && conifer_miniature_imbalance (&rival->miniature, CONIFER_UPRIGHT, FALSE)
                > 3 * conifer_miniature_imbalance (&first->miniature, CONIFER_UPRIGHT, FALSE);
}

typedef enum { LOSES, FALLS_SHORT, WINS } Outcome; /* of a rival */

static Outcome compare_fits (const ConiferCandidate *rival, const ConiferCandidate *first, gboolean is_hinted,
                             gboolean heeds_still_parts) {
  if (loses_mass (rival, first))
    return LOSES;
  return has_better_rays (rival, first)
                 || (heeds_still_parts && (wobbles_better (rival, first) || stands_better (rival, first)))
                 || fits_together_better (&rival->score, &first->score, is_hinted)
             ? WINS
             : FALLS_SHORT;
}

/* Neither the layers nor what stands still may decide alone. A ripple in the beam's spectrum passes for
 * layers, and a plain tube stands as still in one layout as in the other. */
static Outcome compare_layouts (const ConiferCandidate *rival, const ConiferCandidate *first,
                                gboolean is_hinted) {
  if (has_truer_layers (rival, first) && (first->score.has_signal || stands_better (rival, first)))
    return WINS;
  /* One picture, taken over and over, is not far from the sinogram of a prism. */
  gboolean is_loose_prism = rival->score.has_signal
                            && (rival->is_arc_rough || rival->score.explained < CONIFER_WELL_EXPLAINED)
                            && conifer_views_are_still (&first->miniature);
  gboolean is_outclassed =
      first->score.misfit < CONIFER_FAR_BETTER * rival->score.misfit && is_more_layered (first, rival);
  /* A round body that leans looks like the sinogram of one that wobbles. */
  gboolean gains_nothing = first->score.misfit < MIN (SLIGHT_MISFIT, rival->score.misfit)
                           && conifer_views_are_still (&first->miniature);
  is_outclassed |=
      first->score.explained > CONIFER_WELL_EXPLAINED && rival->score.explained < CONIFER_FAIRLY_EXPLAINED;
  if (is_loose_prism || gains_nothing || is_outclassed || has_truer_layers (first, rival))
    return LOSES;
  /* And the rows of any prism are one picture, over and over. Only a close fit makes that a round body's. */
  if (first->score.has_signal && !rival->score.has_signal && rival->score.excess > 1
      && rival->score.misfit > ROUND_MISFIT / 2)
    return FALLS_SHORT;
  return compare_fits (rival, first, is_hinted,
                       first->air.is_cut
                           || rival->recurrence > MAX (CONIFER_CLEAR_RECURRENCE, first->recurrence)
                           || conifer_miniature_layering (&rival->miniature)
                                  > CLEAR_LAYERING * conifer_miniature_layering (&first->miniature));
}

/* A false flat is one however the images are turned. */
static gboolean work_out_other_way (const ConiferSearch *search, const ConiferCandidate *first,
                                    ConiferKey key, ConiferCandidate **rival, GError **error) {
  g_autoptr (ConiferSettings) given = conifer_settings_copy (search->given);
  if (key == CONIFER_KEY_TURN)
    conifer_settings_assign (given, first->settings, CONIFER_KEY_SKIP_FLATS);
  return conifer_search_work_out_rival (&(ConiferSearch){ search->dataset, given, search->monitor }, key,
                                        other_way (first->settings, key), rival, error);
}

/* Views that are out of order cannot show their rays, so only the mass speaks for them. */
static gboolean is_dismissed (const ConiferCandidate *rival, const ConiferCandidate *first,
                              gboolean is_hinted) {
  return is_unsupported_inside (rival, first)
         || (wastes_flats (rival, first) && !(is_hinted && conifer_score_is_shuffled (&rival->score)));
}

static gboolean contest_orientation (const ConiferSearch *search, ConiferOrientation orientation,
                                     ConiferCandidate **best, GError **error) {
  const ConiferCandidate *first = *best;
  ConiferKey key = orientation == CONIFER_SIDEWAYS ? CONIFER_KEY_TURN : CONIFER_KEY_LAYOUT;
  gboolean is_hinted = is_balanced_only (first, orientation, 0.5, 0),
           is_typed = conifer_is_users_value (search->given, key);
  if (!may_lie_otherwise (first, key, is_hinted) || is_ruled_out (first, orientation))
    return TRUE;
  const char *other = other_way (first->settings, key);
  ConiferCandidate **kept = &search->losers[orientation];
  if (!*kept && !work_out_other_way (search, first, key, kept, error))
    return FALSE;
  ConiferCandidate *rival = *kept;
  if (!rival || is_dismissed (rival, first, is_hinted))
    return TRUE;
  Outcome outcome = key == CONIFER_KEY_LAYOUT ? compare_layouts (rival, first, is_hinted)
                                              : compare_fits (rival, first, is_hinted, TRUE);
  if (outcome != WINS) {
    if (outcome == FALLS_SHORT && !is_typed && is_likelier_way (rival, first, is_hinted))
      note_tie (*best, key, other);
    return TRUE;
  }
  /* A sample that sinks through the picture looks as if it turned about a row. */
  if (!rival->is_confirmed && !conifer_candidate_question_path (*best, search->given, error))
    return FALSE;
  if (first->other_path_explains > (may_fit_by_chance (rival, is_hinted) ? 0 : rival->score.explained))
    return TRUE;
  if (may_fit_by_chance (rival, is_hinted)) {
    /* Views that are out of order keep their slices' mass, and are refused for that. */
    if (!is_typed
        && (is_hinted
            || (is_plainly_wrong (&first->score)
                && conifer_miniature_imbalance (&first->miniature, CONIFER_UPRIGHT, TRUE) > LEAST_IMBALANCE)))
      note_tie (*best, key, other);
    return TRUE;
  }
  if (g_str_equal (other, "90"))
    choose_top (rival, search->given);
  /* Nothing else that was found for it fits the images as they were typed to lie. */
  if (is_typed)
    conifer_settings_assign ((*best)->settings, rival->settings, key);
  else {
    conifer_candidate_free (*best);
    *best = g_steal_pointer (kept);
  }
  return TRUE;
}

/* The way that the slices' mass hints at goes first, and spares the other if it wins. */
gboolean conifer_search_contest_orientations (const ConiferSearch *search, ConiferCandidate **best,
                                              GError **error) {
  if (is_balanced_only (*best, CONIFER_SINOGRAMS, 0.5, 0)
      && !is_balanced_only (*best, CONIFER_SIDEWAYS, 0.5, 0)) {
    if (!contest_orientation (search, CONIFER_SINOGRAMS, best, error))
      return FALSE;
    if (conifer_settings_differ ((*best)->settings, search->given, CONIFER_KEY_LAYOUT))
      return TRUE;
  }
  if (!contest_orientation (search, CONIFER_SIDEWAYS, best, error))
    return FALSE;
  return conifer_settings_differ ((*best)->settings, search->given, CONIFER_KEY_TURN)
             ? conifer_search_contest_flats (search, best, error)
             : contest_orientation (search, CONIFER_SINOGRAMS, best, error);
}
