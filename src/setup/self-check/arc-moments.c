#include "setup/self-check/arcs.h"

#include "prepare/survey/moments.h"
#include "settings/options.h"
#include "setup/self-check/find-axis.h"

/* The arcs that are tried, and the least that is believed: a shorter one leaves the moments too free. */
#define SHORTEST_ARC_DEG 140
#define LONGEST_ARC_DEG 380
#define LEAST_ARC_DEG 172

#define CLEAR_CHI_SQUARE 25
#define NOTABLE_SHARE 0.012 /* of the step. The moments may be off by half of that */
#define VALLEY_SHARE 0.06
/* Of what the moments leave: what an axis that is slightly off may add, and what rules an arc out. */
#define MODEL_SHARE 0.1
#define REFUTING_RATIO 1.5
#define REFUTING_RATIO_IF_CLOSED 10 /* where the ends may meet */
#define VETO_RATIO 1.3              /* of the trials' blame */

enum { MOST_ROUNDS = 3, MOST_WHOLE_TURNS = 3 };

gboolean conifer_arcs_has_moments (const ConiferArcs *self) {
  const ConiferAir *air = &self->orbits->candidate->air;
  return !air->is_cut && !air->is_grazed;
}

static ConiferMoments *moments_new (const ConiferArcs *arcs, const ConiferGuess *guess, double *centre,
                                    GError **error) {
  const ConiferCandidate *candidate = arcs->orbits->candidate;
  ConiferOrbit orbit = conifer_orbits_prepared_orbit (arcs->orbits, guess);
  g_auto (ConiferMiniature) plane = { 0 };
  const ConiferMiniature *wide = &plane;
  if (conifer_orbits_is_parallel (arcs->orbits))
    wide = conifer_arcs_wide_miniature (arcs, error);
  else if (!conifer_miniature_read_wide (&plane, candidate->preparation, conifer_moments_plane (&orbit),
                                         conifer_monitor_cancellable (candidate->monitor), error))
    return NULL;
  *centre = orbit.centre_column;
  return wide ? conifer_moments_new (wide, arcs->orbits->places, &orbit) : NULL;
}

gboolean conifer_arcs_prefers_step (const ConiferArcs *self, const ConiferGuess *guess, double other_deg,
                                    gboolean *prefers, GError **error) {
  double centre;
  g_autoptr (ConiferMoments) moments = moments_new (self, guess, &centre, error);
  if (!moments)
    return FALSE;
  double step_deg = conifer_guess_signed_step (guess), stride_deg = copysign (other_deg, step_deg) - step_deg;
  ConiferMomentFit held = conifer_moments_fit_centre (moments, step_deg, centre),
                   other = conifer_moments_fit_centre (moments, step_deg + stride_deg, centre),
                   beyond = conifer_moments_fit_centre (moments, step_deg + 3 * stride_deg, centre);
  /* Faults in the pixels cause a slope, and no valley. */
  *prefers = conifer_moment_fit_lag (held, other) > CLEAR_CHI_SQUARE && other.variance < beyond.variance;
  return TRUE;
}

static gboolean is_in_valley (const ConiferMoments *moments, ConiferMomentFit best, double share,
                              double lag) {
  for (int side = -1; side <= 1; side += 2) {
    ConiferMomentFit flank =
        conifer_moments_fit_centre (moments, best.step_deg * (1 + side * share), best.centre);
    if (!(conifer_moment_fit_lag (flank, best) > lag))
      return FALSE;
  }
  return TRUE;
}

typedef enum { UNSHOWN, LOOSE, CLEAR } Showing;

static Showing first_showing (const ConiferArcs *arcs, const ConiferGuess *guess) {
  return conifer_arcs_has_moments (arcs) && conifer_arcs_span_deg (arcs, guess->step_deg) < LONGEST_ARC_DEG
             ? CLEAR
             : UNSHOWN;
}

/* A plain body binds the step only loosely, yet may rule out the one that was held. */
static Showing judge_valley (const ConiferArcs *arcs, const ConiferMoments *moments, ConiferMomentFit best,
                             gboolean refutes) {
  if (conifer_arcs_span_deg (arcs, best.step_deg) <= LEAST_ARC_DEG)
    return UNSHOWN;
  if (is_in_valley (moments, best, VALLEY_SHARE, 2 * CLEAR_CHI_SQUARE))
    return CLEAR;
  return refutes && is_in_valley (moments, best, 2 * VALLEY_SHARE, CLEAR_CHI_SQUARE / 2.0) ? LOOSE : UNSHOWN;
}

/* Gives the guess the arc and the centre that the moments clearly show, if its own are clearly others. */
static gboolean consult (const ConiferArcs *arcs, ConiferGuess *guess, Showing *showing, GError **error) {
  double centre, unit_deg = 1.0 / (arcs->span + 1);
  g_autoptr (ConiferMoments) moments = moments_new (arcs, guess, &centre, error);
  if (!moments)
    return FALSE;
  ConiferMomentFit best = conifer_moments_fit_step (moments, SHORTEST_ARC_DEG * unit_deg,
                                                    LONGEST_ARC_DEG * unit_deg),
                   held = conifer_moments_fit_centre (moments, conifer_guess_signed_step (guess), centre);
  /* Longer arcs are left to the rays, but noise may drown those. */
  for (int turns = 2; !guess->score.has_signal && turns <= MOST_WHOLE_TURNS; turns++) {
    ConiferMomentFit longer = conifer_moments_fit_centre (
        moments, conifer_arcs_step_for (arcs, 360 * turns, held.step_deg, TRUE), centre);
    best = longer.variance < best.variance ? longer : best;
  }
  double ratio = arcs->ends == CONIFER_ENDS_APART ? REFUTING_RATIO : REFUTING_RATIO_IF_CLOSED;
  *showing = judge_valley (arcs, moments, best, *showing == LOOSE || held.variance > ratio * best.variance);
  gboolean is_parallel = conifer_orbits_is_parallel (arcs->orbits);
  /* Where trials miss the turning, they cannot defend a whole or half turn against the moments. */
  gboolean is_undefended =
      conifer_score_misses_turning (&guess->score) && conifer_arcs_is_round (arcs, guess->step_deg);
  double share = arcs->ends == CONIFER_ENDS_APART ? MODEL_SHARE : 1,
         least_lag = is_undefended ? MAX (10 * CLEAR_CHI_SQUARE, share * best.freedom) : CLEAR_CHI_SQUARE;
  if (*showing == UNSHOWN || conifer_moment_fit_lag (held, best) < least_lag
      || fabs ((is_parallel ? fabs (held.step_deg) : held.step_deg) / best.step_deg - 1) < NOTABLE_SHARE)
    return TRUE;
  ConiferMomentFit round =
      conifer_moments_fit_centre (moments, conifer_arcs_round_step (arcs, best.step_deg, TRUE), best.centre);
  gboolean is_round = fabs (round.step_deg / best.step_deg - 1) < NOTABLE_SHARE
                      || conifer_moment_fit_lag (round, best) < CLEAR_CHI_SQUARE;
  best = is_round ? round : best;
  guess->step_deg =
      copysign (is_round ? best.step_deg : conifer_round_to_digits (best.step_deg, 3), guess->step_deg);
  guess->centre = conifer_orbits_stored_centre (arcs->orbits, guess, best.centre);
  guess->reversed = is_parallel ? guess->reversed : best.step_deg * guess->step_deg < 0;
  return TRUE;
}

gboolean conifer_arcs_second (const ConiferArcs *self, const ConiferGuess *guess, gboolean *is_seconded,
                              GError **error) {
  ConiferGuess shown = *guess;
  Showing showing = first_showing (self, guess);
  if (showing != UNSHOWN && !consult (self, &shown, &showing, error))
    return FALSE;
  *is_seconded = showing == CLEAR && shown.reversed == guess->reversed
                 && conifer_is_same_step (shown.step_deg, guess->step_deg);
  return TRUE;
}

static gboolean is_same_arc (const ConiferGuess *one, const ConiferGuess *other) {
  return conifer_guess_signed_step (one) == conifer_guess_signed_step (other);
}

/* Of the guess and the moments' rival. A source that is level with another row misleads the moments alone. */
static gboolean weigh (const ConiferArcs *arcs, const ConiferGuess both[2], gboolean *is_vetoed,
                       GError **error) {
  ConiferProposal held = conifer_arcs_trace (arcs, both), shown = conifer_arcs_trace (arcs, both + 1);
  gboolean is_mute =
      conifer_score_misses_turning (&both[0].score) && conifer_score_misses_turning (&both[1].score);
  *is_vetoed =
      (!is_mute || conifer_arcs_is_traced (arcs, &held, both)) && conifer_proposal_outshines (&held, &shown);
  /* The beats of a sharp rim can outweigh a slight wobble in the higher moments, but not in the first. */
  *is_vetoed |= is_mute
                && conifer_orbits_swing (arcs->orbits, both).misfit
                       < 0.5 * conifer_orbits_swing (arcs->orbits, both + 1).misfit;
  /* All that a trial sees of a round body is its streaks, and some odd arc always draws fainter ones. */
  if (*is_vetoed
      || (is_mute && conifer_arcs_is_round (arcs, both[1].step_deg)
          && !conifer_arcs_is_round (arcs, both[0].step_deg)))
    return TRUE;
  ConiferGuess tried[2] = { both[0], both[1] };
  tried[0].keeps_body = tried[1].keeps_body = TRUE;
  if (!conifer_orbits_try_alike (arcs->orbits, tried, 2, error))
    return FALSE;
  /* Faults in the pixels mislead the moments more than they do the rays. */
  gboolean is_backed = !is_mute && arcs->ends != CONIFER_ENDS_APART
                       && arcs->orbits->candidate->recurrence > CONIFER_CLEAR_RECURRENCE;
  double ratio = is_backed ? 1 - CONIFER_SLIGHT_GAIN : VETO_RATIO;
  *is_vetoed = (!is_mute && both[1].score.explained < CONIFER_FAIRLY_EXPLAINED)
               || conifer_score_blame (&tried[1].score) > ratio * conifer_score_blame (&tried[0].score);
  return TRUE;
}

/* A tilt that was measured under a wrong arc misleads the moments, so they and the rays take turns. */
gboolean conifer_arcs_heed_moments (const ConiferArcs *self, ConiferGuess *guess, GError **error) {
  ConiferCandidate *candidate = self->orbits->candidate;
  ConiferGuess both[2] = { *guess, *guess }, *held = both, *shown = both + 1;
  double recurring_centre = candidate->recurring_centre;
  Showing showing = first_showing (self, guess);
  for (int round = 0; showing != UNSHOWN && round < MOST_ROUNDS; round++) {
    ConiferGuess before = *shown;
    if (!consult (self, shown, &showing, error))
      return FALSE;
    if (is_same_arc (shown, &before))
      break;
    candidate->recurring_centre = NAN;
    if (!conifer_orbits_find_axis (self->orbits, shown, error))
      return FALSE;
  }
  gboolean is_shown = showing != UNSHOWN;
  if (!is_same_arc (shown, held)) {
    gboolean is_vetoed = TRUE;
    if (is_shown && !weigh (self, both, &is_vetoed, error))
      return FALSE;
    is_shown = !is_vetoed;
    *guess = both[is_shown];
    candidate->is_confirmed &= is_vetoed;
    candidate->is_arc_rough |= is_shown && showing == LOOSE && !conifer_arcs_is_round (self, guess->step_deg);
    candidate->recurring_centre = is_vetoed ? recurring_centre : NAN;
    if (!conifer_orbits_find_axis (self->orbits, guess, error))
      return FALSE;
  }
  candidate->is_arc_in_moments = is_shown;
  if (is_shown && guess->score.explained > CONIFER_FAIRLY_EXPLAINED)
    g_clear_error (&candidate->tie);
  return TRUE;
}
