#include "setup/self-check/arcs.h"

#include "settings/options.h"
#include "setup/self-check/find-axis.h"

#define SHORT_ARC_DEG 200  /* too near half a turn for a trial to tell them apart */
#define PLAIN_ARC_DEG 12   /* a difference that a trial shows */
#define FAINT_SYMMETRY 0.7 /* a correlation of 0.6 */

/* Of an arc whose ends meet: how far from half a turn it may seem; the largest standard error that will do,
 * and the largest that is not rough; and how near half a turn it is taken for one in any case. */
#define SEAM_REACH_DEG 27
#define VAGUE_SEAM_DEG 1.5
#define ROUGH_SEAM_DEG 0.3
#define ROUND_SEAM_DEG 0.8

/* The ends of a nearly round body meet under any arc, and no trial sees it turn. Its wobble still shows, and
 * an odd arc must follow that more closely than half a turn does. */
static gboolean swings_better (const ConiferArcs *arcs, const ConiferGuess *rival,
                               const ConiferGuess *guess) {
  return conifer_score_misses_turning (&guess->score) && arcs->ends < CONIFER_ENDS_ADJACENT
         && conifer_arcs_has_moments (arcs)
         && conifer_orbits_swing (arcs->orbits, rival).misfit
                < (conifer_arcs_is_round (arcs, guess->step_deg) ? 0.5 : 1.2)
                      * conifer_orbits_swing (arcs->orbits, guess).misfit;
}

/* In half a parallel turn no ray recurs, unless the sample is symmetric. It then passes for a longer arc. */
static gboolean contest_half_turn (const ConiferArcs *arcs, ConiferGuess *guess, GError **error) {
  const ConiferCandidate *candidate = arcs->orbits->candidate;
  gboolean do_rays_recur = candidate->is_confirmed || candidate->recurrence > CONIFER_CLEAR_RECURRENCE;
  if (!conifer_orbits_is_parallel (arcs->orbits) || arcs->is_stated
      || conifer_arcs_span_deg (arcs, guess->step_deg) < SHORT_ARC_DEG
      || (do_rays_recur && conifer_arcs_symmetry (arcs, guess) < FAINT_SYMMETRY))
    return TRUE;
  ConiferGuess half = *guess;
  half.step_deg = conifer_arcs_step_for (arcs, 180, guess->step_deg, TRUE);
  if (!conifer_orbits_try (arcs->orbits, &arcs->orbits->candidate->miniature, &half, 1, error))
    return FALSE;
  gboolean is_far_better = 3 * (1.005 - half.score.explained) < 1 - guess->score.explained;
  if ((conifer_score_fits_as_well (&half.score, &guess->score)
       && (is_far_better || conifer_arcs_is_round (arcs, guess->step_deg)))
      || (!do_rays_recur && swings_better (arcs, &half, guess))) {
    *guess = half;
    g_clear_error (&arcs->orbits->candidate->tie);
    return conifer_orbits_find_axis (arcs->orbits, guess, error);
  }
  if (conifer_arcs_span_deg (arcs, guess->step_deg) > CONIFER_LONG_ARC_DEG)
    conifer_arcs_look_for_tie (arcs, guess, &half);
  return TRUE;
}

/* The tracks of a few pins may mirror each other, and then recur in half a turn as they would in a whole one.
 */
static gboolean question_recurrence (const ConiferArcs *arcs, ConiferGuess *guess, GError **error) {
  ConiferCandidate *candidate = arcs->orbits->candidate;
  if (!conifer_orbits_is_parallel (arcs->orbits) || arcs->is_stated || !candidate->is_confirmed
      || arcs->ends >= CONIFER_ENDS_ADJACENT || candidate->air.is_cut || !guess->score.has_signal
      || guess->score.excess < 1)
    return TRUE;
  ConiferGuess half = *guess;
  half.step_deg = conifer_arcs_step_for (arcs, 180, guess->step_deg, TRUE);
  half.centre = conifer_orbits_rough_centre (arcs->orbits, &half);
  if (!conifer_orbits_try (arcs->orbits, &candidate->miniature, &half, 1, error))
    return FALSE;
  if (!(half.score.slope_error < 0.25 * guess->score.slope_error))
    return TRUE;
  *guess = half;
  candidate->is_confirmed = FALSE;
  candidate->recurrence = 0;
  candidate->recurring_centre = NAN;
  return conifer_orbits_find_axis (arcs->orbits, guess, error);
}

/* A small sample far from the axis fits a slightly longer arc about another centre, and a leaning body fits a
 * whole turn about a leaning axis. So half a turn is given its own. */
static gboolean recentre_half_turn (const ConiferArcs *arcs, ConiferGuess *guess, GError **error) {
  double span_deg = conifer_arcs_span_deg (arcs, guess->step_deg);
  gboolean is_slightly_longer =
      !conifer_arcs_is_round (arcs, guess->step_deg) && span_deg < CONIFER_LONG_ARC_DEG;
  gboolean is_doubtful_turn = span_deg > CONIFER_LONG_ARC_DEG && arcs->ends < CONIFER_ENDS_ADJACENT
                              && !arcs->orbits->candidate->is_confirmed && guess->score.has_signal
                              && guess->score.explained < CONIFER_WELL_EXPLAINED;
  if (!conifer_orbits_is_parallel (arcs->orbits) || arcs->is_stated || span_deg < 180
      || !(is_slightly_longer || is_doubtful_turn))
    return TRUE;
  ConiferGuess half = *guess;
  half.step_deg = conifer_arcs_step_for (arcs, 180, guess->step_deg, TRUE);
  if (!conifer_orbits_find_axis (arcs->orbits, &half, error))
    return FALSE;
  if (half.score.slope_error < guess->score.slope_error
      && (is_slightly_longer
          || half.score.explained
                 > CLAMP (guess->score.explained + 0.3, CONIFER_FAIRLY_EXPLAINED, CONIFER_WELL_EXPLAINED))) {
    *guess = half;
    g_clear_error (&arcs->orbits->candidate->tie);
  }
  return conifer_orbits_find_axis (arcs->orbits, guess, error);
}

/* The stated step or half a turn, unless the seam clearly lies elsewhere. */
static double step_of_seam (const ConiferArcs *arcs, const ConiferSeam *seam) {
  const double favourites_deg[] = { fabs (arcs->orbits->given.step_deg),
                                    conifer_arcs_step_for (arcs, 180, 1, TRUE),
                                    conifer_arcs_step_for (arcs, 180, 1, FALSE) };
  for (size_t i = !arcs->is_stated; i < G_N_ELEMENTS (favourites_deg); i++)
    if (180 * fabs (seam->step_deg / favourites_deg[i] - 1) < MAX (4 * seam->error_deg, ROUND_SEAM_DEG))
      return favourites_deg[i];
  return conifer_round_to_digits (seam->step_deg, 4);
}

/* Inside a sample no trial would notice if what lies outside had led the seam astray. Opposite rays do. */
static gboolean weigh_seam (const ConiferArcs *arcs, const ConiferSeam *seam, ConiferGuess both[2],
                            gboolean *is_vetoed, GError **error) {
  const ConiferCandidate *candidate = arcs->orbits->candidate;
  double apart_deg = fabs (both[1].step_deg - both[0].step_deg) * (arcs->span + 1);
  if (conifer_air_is_absent (&candidate->air)) {
    double centre = seam->centre;
    if ((apart_deg > 2 * VAGUE_SEAM_DEG || candidate->centre_confidence > 0)
        && !conifer_orbits_ask_rays (arcs->orbits, &both[1], &centre, error))
      return FALSE;
    *is_vetoed = isnan (centre);
    return TRUE;
  }
  if (!conifer_orbits_try_alike (arcs->orbits, both, 2, error))
    return FALSE;
  *is_vetoed = seam->error_deg > VAGUE_SEAM_DEG || apart_deg > PLAIN_ARC_DEG
                   ? both[0].score.slope_error < both[1].score.slope_error
                   : !conifer_arcs_is_round (arcs, both[1].step_deg)
                         && conifer_score_beats (&both[0].score, &both[1].score, CONIFER_CLEAR_GAIN);
  return TRUE;
}

/* Near half a parallel turn too few rays recur, and trials hardly differ. But its ends must meet. */
static gboolean join_ends (const ConiferArcs *arcs, ConiferGuess *guess, GError **error) {
  ConiferCandidate *candidate = arcs->orbits->candidate;
  ConiferSeam seam;
  if (!conifer_orbits_is_parallel (arcs->orbits) || !guess->score.has_signal || candidate->tie
      || fabs (conifer_arcs_span_deg (arcs, guess->step_deg) - 180) > SEAM_REACH_DEG)
    return TRUE;
  if (!conifer_arcs_fit_seam (arcs, guess, &seam, error))
    return FALSE;
  double apart_deg = fabs (seam.step_deg - fabs (guess->step_deg)) * (arcs->span + 1);
  if (!(seam.error_deg < CLAMP (apart_deg / 4, VAGUE_SEAM_DEG, 2 * VAGUE_SEAM_DEG)))
    return TRUE;
  ConiferGuess both[2] = { *guess, *guess }, *joined = both + 1;
  joined->step_deg = copysign (step_of_seam (arcs, &seam), guess->step_deg);
  joined->centre = seam.centre;
  gboolean is_other = joined->step_deg != guess->step_deg, is_vetoed = FALSE;
  if (is_other && !weigh_seam (arcs, &seam, both, &is_vetoed, error))
    return FALSE;
  if (is_vetoed)
    return TRUE;
  candidate->is_arc_rough =
      seam.error_deg > ROUGH_SEAM_DEG && !conifer_arcs_is_round (arcs, joined->step_deg);
  if (!is_other && candidate->centre_confidence > 0)
    return TRUE;
  *guess = *joined;
  return conifer_orbits_find_axis (arcs->orbits, guess, error);
}

/* Whether the moments speak for another step. A rough seam must be borne out, and any other arc refuted. */
static gboolean prefers_step (const ConiferArcs *arcs, const ConiferGuess *guess, const ConiferGuess *other,
                              gboolean is_rough, gboolean *prefers, GError **error) {
  if (!conifer_arcs_prefers_step (arcs, is_rough ? other : guess, (is_rough ? guess : other)->step_deg,
                                  prefers, error))
    return FALSE;
  *prefers ^= is_rough;
  return TRUE;
}

/* The seam seldom says whether the last view stands at the end of half a turn or one step short, nor do the
 * ends of a whole turn that are merely close. It can also be off by most of a step, which only the moments
 * are fine enough to show. */
static gboolean place_last_view (const ConiferArcs *arcs, ConiferGuess *guess, GError **error) {
  ConiferCandidate *candidate = arcs->orbits->candidate;
  double likelier_deg = conifer_arcs_round_step (arcs, guess->step_deg, TRUE),
         steps_off = fabs (guess->step_deg / likelier_deg - 1) * arcs->span;
  gboolean is_half = conifer_arcs_span_deg (arcs, guess->step_deg) < CONIFER_LONG_ARC_DEG,
           is_round = conifer_arcs_is_round (arcs, guess->step_deg),
           is_rough = candidate->is_arc_rough && !is_round;
  gboolean is_near =
      steps_off > 0 && steps_off < (is_rough ? 3 : 1.5) && conifer_arcs_has_moments (arcs)
      && (is_half ? conifer_orbits_is_parallel (arcs->orbits) : is_round && arcs->ends == CONIFER_ENDS_CLOSE);
  ConiferGuess other = *guess;
  other.step_deg = conifer_arcs_round_step (arcs, guess->step_deg, is_near);
  if (!guess->score.has_signal || !(is_near || (is_half && steps_off == 0))
      || other.step_deg == guess->step_deg)
    return TRUE;
  gboolean prefers;
  if (conifer_arcs_has_moments (arcs)) {
    if (!prefers_step (arcs, guess, &other, is_rough, &prefers, error))
      return FALSE;
  } else {
    if (!conifer_orbits_try (arcs->orbits, &candidate->miniature, &other, 1, error))
      return FALSE;
    prefers = conifer_score_beats (&other.score, &guess->score, CONIFER_SLIGHT_GAIN);
  }
  if (!prefers)
    return TRUE;
  candidate->is_arc_rough &= !is_near;
  *guess = other;
  return conifer_orbits_find_axis (arcs->orbits, guess, error);
}

gboolean conifer_arcs_settle_half_turn (const ConiferArcs *self, ConiferGuess *guess, GError **error) {
  return question_recurrence (self, guess, error) && contest_half_turn (self, guess, error)
         && recentre_half_turn (self, guess, error) && join_ends (self, guess, error)
         && place_last_view (self, guess, error);
}
