#include "setup/self-check/find-arc.h"

#include "base/setting-error.h"
#include "settings/options.h"
#include "setup/self-check/arcs.h"
#include "setup/self-check/find-axis.h"

#include <glib/gi18n-lib.h>

#define FACING_ARC_DEG 190  /* from which enough rays face each other to show the centre */
#define LIMITED_ARC_DEG 170 /* below this, a sample of another shape fits another step as well */

/* Correlations of 0.95 and 0.98. */
#define NEAR_SYMMETRY 1.8
#define EXACT_SYMMETRY 2.3

#define NOTABLE_RECURRENCE 5 /* times what chance gives */
#define LEAST_EXPLAINED_INSIDE 0.7
#define FAINT_RECURRENCE 0.35
#define EXACT_RECURRENCE 1.5
#define SLIGHT_MISFIT 0.03

/* See conifer_arcs_lead_of_direction (). */
#define SLIGHT_LEAD 0.5
#define CLEAR_LEAD 3

/* Of two rivals. The rays agree better with the earlier one. Where that may be chance, any gain in a trial
 * decides, but a narrow cone may not show the direction. */
static gboolean displaces (const ConiferOrbits *orbits, const ConiferProposal *later,
                           const ConiferProposal *earlier) {
  const ConiferScore *laters = &later->guess.score, *earliers = &earlier->guess.score;
  gboolean is_close = earlier->rays.agreement - later->rays.agreement < CLEAR_LEAD * earlier->rays.chance,
           gains = conifer_score_blame (laters) < conifer_score_blame (earliers);
  if (later->guess.reversed == orbits->given.reversed && later->guess.reversed != earlier->guess.reversed
      && conifer_is_same_step (later->guess.step_deg, earlier->guess.step_deg))
    return (is_close || gains) && !conifer_score_beats (earliers, laters, CONIFER_SLIGHT_GAIN);
  /* A round body's streaks are fainter under some short arc. */
  if (earliers->follows_wobble && conifer_proposal_is_sure (earlier)
      && conifer_proposal_outshines (earlier, later))
    return FALSE;
  return laters->explained >= earliers->explained
         && (conifer_score_beats (laters, earliers, CONIFER_SLIGHT_GAIN)
             || (is_close && gains && later->guess.reversed == earlier->guess.reversed));
}

/* The usual arc is the favourite, unless the rays plainly speak for another, and not because the views
 * jitter. Rays recur early in a symmetric sample, so an arc that they are sure of falls only if it explains
 * little. */
static gboolean unseats (const ConiferArcs *arcs, const ConiferProposal *rival,
                         const ConiferProposal *usual) {
  const ConiferScore *rivals = &rival->guess.score, *usuals = &usual->guess.score;
  if (arcs->is_stated && usuals->explained > CONIFER_WELL_EXPLAINED && !conifer_proposal_is_sure (rival))
    return FALSE;
  if (conifer_proposal_is_sure (usual) && usuals->explained > MAX (rivals->explained, CONIFER_WELL_EXPLAINED)
      && conifer_score_beats (usuals, rivals, CONIFER_CLEAR_GAIN))
    return FALSE;
  /* In half a parallel turn no rays recur, so they cannot speak against it. Another arc that
   * explains as much, in rays that recur exactly or after whole turns, is a tie. */
  gboolean is_tie =
      rivals->explained >= usuals->explained - 0.002
      && (rival->rays.agreement > EXACT_RECURRENCE
          || (conifer_proposal_is_sure (rival) && conifer_arcs_is_round (arcs, rival->guess.step_deg)));
  if (usual->rays.chance > 1 && !conifer_score_beats (rivals, usuals, CONIFER_CLEAR_GAIN) && !is_tie)
    return FALSE;
  gboolean is_steady = conifer_proposal_is_sure (rival) || rivals->explained > CONIFER_FAIRLY_EXPLAINED
                       || rivals->slope_error < 3 * rivals->slope_noise;
  if (is_steady && conifer_proposal_outshines (rival, usual))
    return rivals->explained > MIN (usuals->explained, CONIFER_WELL_EXPLAINED)
           || !conifer_score_beats (usuals, rivals, CONIFER_CLEAR_GAIN);
  return conifer_score_beats (rivals, usuals, CONIFER_CLEAR_GAIN) && rivals->explained > usuals->explained
         && !(conifer_proposal_is_sure (usual) && usuals->explained > CONIFER_WELL_EXPLAINED);
}

static void ask_for_step (GError **tie) {
  conifer_set_setting_error (
      tie, "angle-step",
      _ ("no step from view to view explains this scan well. Set angle-step to the one "
         "that the scanner made, and give helix-pitch or laminography if it followed such a path"));
}

/* The lone track of a wire or a bead recurs under other steps too, about other centres. So where the ends
 * meet, an arc in which they would not must do better in its trial. */
static gboolean is_open_loop (const ConiferArcs *arcs, const ConiferGuess *rival, const ConiferGuess *usual) {
  return arcs->ends != CONIFER_ENDS_APART && !arcs->is_stated
         && !conifer_is_same_step (rival->step_deg, conifer_arcs_round_step (arcs, rival->step_deg, TRUE))
         && conifer_score_blame (&rival->score)
                > (1 - CONIFER_SLIGHT_GAIN) * conifer_score_blame (&usual->score);
}

static gboolean is_traced_centre (const ConiferArcs *arcs, const ConiferProposal *proposal, double centre) {
  return proposal->rays.agreement > NOTABLE_RECURRENCE * proposal->rays.chance
         && fabs (proposal->guess.centre - centre) < 0.5 * arcs->orbits->candidate->miniature.bin;
}

/* Returns the winner, or NULL on failure. */
static const ConiferProposal *contest (const ConiferArcs *arcs, ConiferProposal *proposals, int count,
                                       GError **error) {
  /* Only the rivals' centres are those at which rays recur. */
  if (arcs->ends != CONIFER_ENDS_APART && !conifer_proposal_is_sure (proposals)
      && !conifer_orbits_find_axis (arcs->orbits, &proposals->guess, error))
    return NULL;
  ConiferGuess tried[CONIFER_MOST_PROPOSALS];
  for (int i = 0; i < count; i++)
    tried[i] = proposals[i].guess;
  if (!conifer_orbits_try_alike (arcs->orbits, tried, count, error))
    return NULL;
  int best = 1;
  for (int i = 0; i < count; i++) {
    proposals[i].guess = tried[i];
    best = i > 1 && displaces (arcs->orbits, &proposals[i], &proposals[best]) ? i : best;
  }
  if (!unseats (arcs, &proposals[best], proposals) || is_open_loop (arcs, &tried[best], tried))
    return proposals;
  for (int i = 1; i < count; i++)
    if (conifer_proposal_is_sure (&proposals[i]) || !conifer_proposal_is_sure (&proposals[best]))
      conifer_arcs_look_for_tie (arcs, &tried[best], &tried[i]);
  return proposals + best;
}

/* Inside a sample, trials favour whatever leaves fewest rays to agree. So the first rival wins whose centre
 * opposite rays find too. */
static const ConiferProposal *contest_inside (const ConiferArcs *arcs, ConiferProposal *proposals, int count,
                                              GError **error) {
  for (int i = 1; i < count && !(arcs->is_stated && !conifer_proposal_is_sure (&proposals[i])); i++) {
    double centre;
    if (!conifer_orbits_ask_rays (arcs->orbits, &proposals[i].guess, &centre, error))
      return NULL;
    if (is_traced_centre (arcs, &proposals[i], centre)
        && proposals[i].rays.agreement > proposals->rays.agreement)
      return &proposals[i];
  }
  return proposals;
}

/* Whether the rays, the ends or the user bear out a guess that has its axis. The track of one grain can recur
 * by chance, and in half a turn the outline of a sample matches from end to end under any step. */
static gboolean is_borne_out (const ConiferArcs *arcs, const ConiferProposal *taken, gboolean is_usual,
                              const ConiferScore *score) {
  const ConiferCandidate *candidate = arcs->orbits->candidate;
  gboolean do_rays_face = is_usual && candidate->centre_confidence >= 0.5
                          && conifer_arcs_span_deg (arcs, taken->guess.step_deg) > CONIFER_LONG_ARC_DEG;
  if (is_usual && (arcs->is_stated || arcs->ends >= CONIFER_ENDS_ADJACENT))
    return candidate->is_confirmed || score->explained > CONIFER_FAIRLY_EXPLAINED;
  return candidate->is_confirmed
         || ((do_rays_face || conifer_proposal_is_sure (taken)) && score->explained > CONIFER_WELL_EXPLAINED);
}

/* Inside a sample, a shorter arc always fits a trial better, so only the rays can speak. */
static void judge_inside (const ConiferArcs *arcs, const ConiferProposal *taken, const ConiferGuess *guess) {
  ConiferCandidate *candidate = arcs->orbits->candidate;
  gboolean do_rays_agree =
      candidate->centre_confidence >= 0.5 && is_traced_centre (arcs, taken, guess->centre);
  /* The pictures of a plate mirror each other about the view that shows it edge on, under any step. */
  do_rays_agree &=
      !(taken->rays.agreement < FAINT_RECURRENCE && guess->score.is_clear
        && guess->score.explained < LEAST_EXPLAINED_INSIDE && candidate->lines.flats->n_frames > 0
        && !conifer_arcs_is_round (arcs, guess->step_deg));
  gboolean is_usual = guess->step_deg == conifer_arcs_usual_step (arcs);
  candidate->is_confirmed |= do_rays_agree;
  if (!do_rays_agree && !candidate->tie && !conifer_score_is_shuffled (&guess->score) && !arcs->is_stated
      && !(is_usual && (conifer_orbits_is_parallel (arcs->orbits) || arcs->ends != CONIFER_ENDS_APART)))
    ask_for_step (&candidate->tie);
}

static gboolean contest_short_arcs (const ConiferArcs *arcs, const ConiferProposal *taken,
                                    ConiferGuess *guess, GError **error) {
  ConiferCandidate *candidate = arcs->orbits->candidate;
  if (conifer_air_is_absent (&candidate->air)) {
    judge_inside (arcs, taken, guess);
    return TRUE;
  }
  /* Beam hardening draws trials to a shorter arc, so one that rays and moments agree on is not tried. */
  gboolean is_seconded = FALSE;
  if (!conifer_arcs_is_round (arcs, guess->step_deg)
      && !conifer_arcs_second (arcs, guess, &is_seconded, error))
    return FALSE;
  if (is_seconded)
    return TRUE;
  if (!conifer_arcs_try_short (arcs, guess, &candidate->is_arc_rough, error))
    return FALSE;
  if (!candidate->is_arc_rough)
    return TRUE;
  g_clear_error (&candidate->tie);
  return conifer_orbits_find_axis (arcs->orbits, guess, error);
}

static gboolean is_unsure (const ConiferArcs *arcs, const ConiferGuess *guess) {
  const ConiferCandidate *candidate = arcs->orbits->candidate;
  gboolean is_half = conifer_arcs_span_deg (arcs, guess->step_deg) < CONIFER_LONG_ARC_DEG;
  /* The lone track of a round body recurs under any step. */
  gboolean is_confirmed = candidate->is_confirmed && !conifer_score_misses_turning (&guess->score);
  return !arcs->is_stated && !is_confirmed && !conifer_score_is_shuffled (&guess->score)
         && (candidate->tie || candidate->is_arc_rough || !conifer_arcs_is_round (arcs, guess->step_deg)
             || (!is_half && arcs->ends < CONIFER_ENDS_ADJACENT));
}

/* A few views more or fewer than a turn cost a trial too little to tell, so where the ends are apart it has
 * only a veto. */
static gboolean measure_overrun (const ConiferArcs *arcs, ConiferGuess *guess, GError **error) {
  double round_deg = guess->step_deg;
  ConiferGuess other = *guess;
  if (arcs->is_stated || arcs->ends >= CONIFER_ENDS_ADJACENT || !conifer_arcs_is_round (arcs, round_deg)
      || conifer_arcs_span_deg (arcs, round_deg) < CONIFER_LONG_ARC_DEG
      || (conifer_score_misses_turning (&guess->score) && conifer_arcs_has_moments (arcs)))
    return TRUE;
  if (!conifer_arcs_question_turn (arcs, &other, error)
      || (other.step_deg != round_deg && !conifer_orbits_find_axis (arcs->orbits, &other, error)))
    return FALSE;
  double slack = arcs->ends == CONIFER_ENDS_APART ? CONIFER_CLEAR_GAIN : 0;
  if (other.score.slope_error < (1 + slack) * guess->score.slope_error)
    *guess = other;
  return TRUE;
}

/* Opposite rays compare all of the picture, in which a round body outweighs what turns within it. The traces
 * hold only what moves. */
static gboolean confirm_direction (const ConiferArcs *arcs, ConiferGuess *guess, GError **error) {
  ConiferCandidate *candidate = arcs->orbits->candidate;
  if (conifer_orbits_is_parallel (arcs->orbits)
      || (guess->score.explained < CONIFER_FAIRLY_EXPLAINED && !candidate->is_confirmed))
    return TRUE;
  double lead = conifer_arcs_lead_of_direction (arcs, guess);
  gboolean is_backed = arcs->is_stated || conifer_orbits_is_stated (arcs->orbits, CONIFER_KEY_DIRECTION)
                       || candidate->is_arc_in_moments;
  if (lead > (is_backed ? -CLEAR_LEAD : -SLIGHT_LEAD))
    return TRUE;
  ConiferGuess other = *guess;
  other.reversed ^= 1;
  if (!conifer_orbits_try (arcs->orbits, &candidate->miniature, &other, 1, error))
    return FALSE;
  candidate->shows_handedness = !conifer_score_beats (&guess->score, &other.score, CONIFER_SLIGHT_GAIN);
  *guess = candidate->shows_handedness ? other : *guess;
  return TRUE;
}

/* A trial explains little of a sample that is far wider than the detector, however right the reading is. */
static void confirm_by_opposite_rays (const ConiferArcs *arcs, const ConiferGuess *guess) {
  ConiferCandidate *candidate = arcs->orbits->candidate;
  candidate->is_confirmed |= candidate->air.is_cut && candidate->centre_confidence >= 0.5
                             && (conifer_arcs_span_deg (arcs, guess->step_deg) > CONIFER_LONG_ARC_DEG
                                 || conifer_air_is_absent (&candidate->air))
                             && conifer_arcs_is_round (arcs, guess->step_deg) && guess->score.has_signal
                             && guess->score.excess < 1;
}

/* The wall of a round body mirrors itself under any step, about a column that is no axis. */
static gboolean recurs_falsely (const ConiferCandidate *candidate, const ConiferProposal *taken,
                                const ConiferGuess *guess) {
  return fabs (guess->centre - taken->guess.centre)
             > 0.1 * candidate->miniature.columns * candidate->miniature.bin
         || (guess->score.has_signal && guess->score.explained < 0.05 && guess->score.excess > 10);
}

static void doubt_arc (const ConiferArcs *arcs, const ConiferProposal *taken, const ConiferGuess *guess) {
  ConiferCandidate *candidate = arcs->orbits->candidate;
  GError **tie = &candidate->tie;
  if (*tie || arcs->is_stated || conifer_score_is_shuffled (&guess->score))
    return;
  double symmetry = guess->score.has_signal ? conifer_arcs_symmetry (arcs, guess) : 0;
  candidate->is_symmetric = symmetry > NEAR_SYMMETRY;
  if (conifer_arcs_is_round (arcs, guess->step_deg))
    return;
  double span_deg = conifer_arcs_span_deg (arcs, guess->step_deg);
  /* Over part of a turn, the streaks of a round body outweigh what turns within it. */
  gboolean is_round_body = guess->score.misfit < SLIGHT_MISFIT
                           && (candidate->is_arc_in_moments
                               || (conifer_proposal_is_sure (taken)
                                   && conifer_is_same_step (taken->guess.step_deg, guess->step_deg)));
  if (span_deg < LIMITED_ARC_DEG)
    conifer_set_setting_error (tie, "angle-step",
                               _ ("the views cover only about %.0f degrees, which is too few to show the "
                                  "step between them. Set angle-step to the one that the scanner made"),
                               span_deg);
  else if (symmetry > EXACT_SYMMETRY)
    conifer_set_setting_error (
        tie, "angle-step",
        _ ("the sample looks alike from several sides, so other steps from view to view explain this scan "
           "equally well, but give different volumes. Set angle-step to the one that the scanner made"));
  else if (arcs->ends == CONIFER_ENDS_ADJACENT && guess->score.is_clear && !candidate->is_symmetric
           && span_deg > CONIFER_LONG_ARC_DEG
           && !conifer_is_same_step (guess->step_deg,
                                     conifer_arcs_step_for (arcs, 360 * round (span_deg / 360), 1, TRUE)))
    conifer_set_setting_error (
        tie, "angles",
        _ ("the last view leads on to the first, yet the views between them fit %.0f degrees best. Most "
           "likely the stage did not turn at an even speed, so give the views’ angles"),
        span_deg);
  /* Some odd arc always fits a little better than the usual one, whatever is wrong with the scan. */
  else if (!is_round_body && !conifer_arcs_is_traced (arcs, taken, guess) && !candidate->is_confirmed
           && guess->score.is_clear && guess->score.explained < CONIFER_WELL_EXPLAINED
           && (conifer_score_is_outdone_by_copying (&guess->score)
               || (candidate->centre_confidence == 0 && span_deg > FACING_ARC_DEG)))
    ask_for_step (tie);
}

gboolean conifer_orbits_find_arc (const ConiferOrbits *self, ConiferGuess *guess, GError **error) {
  ConiferArcs arcs;
  g_auto (ConiferMiniature) wide = { 0 };
  if (!conifer_arcs_init (&arcs, self, &wide, error))
    return FALSE;
  guess->step_deg = conifer_arcs_usual_step (&arcs);
  if (self->candidate->is_hasty) {
    if (!conifer_orbits_find_axis (self, guess, error))
      return FALSE;
    confirm_by_opposite_rays (&arcs, guess);
    return TRUE;
  }
  ConiferProposal proposals[CONIFER_MOST_PROPOSALS];
  int count = conifer_arcs_propose (&arcs, guess, proposals);
  gboolean is_inside = conifer_air_is_absent (&self->candidate->air);
  const ConiferProposal *taken =
      count > 1 ? (is_inside ? contest_inside : contest) (&arcs, proposals, count, error) : proposals;
  if (!taken)
    return FALSE;
  gboolean is_usual = taken == proposals,
           is_odd = !is_usual && !conifer_arcs_is_round (&arcs, taken->guess.step_deg);
  *guess = is_usual ? *guess : taken->guess;
  guess->step_deg = taken->guess.step_deg;
  /* Among all the odd arcs, even shuffled views may find one that agrees. */
  self->candidate->is_confirmed = !is_odd && conifer_proposal_is_sure (taken);
  self->candidate->recurrence =
      is_odd || !(taken->rays.chance > 0) ? 0 : taken->rays.agreement / taken->rays.chance;
  if (self->candidate->is_confirmed)
    self->candidate->recurring_centre = conifer_orbits_stored_centre (self, guess, taken->rays.centre);
  if (!conifer_orbits_find_axis (self, guess, error)
      || (is_odd
          && !(conifer_arcs_refine_step (&arcs, guess, error)
               && conifer_orbits_find_axis (self, guess, error))))
    return FALSE;
  if (recurs_falsely (self->candidate, taken, guess)) {
    self->candidate->is_confirmed = FALSE;
    self->candidate->recurrence = 0;
  }
  gboolean is_open = (guess->score.has_signal || is_inside)
                     && !is_borne_out (&arcs, taken, is_usual, &guess->score)
                     && (is_inside || !conifer_arcs_is_traced (&arcs, taken, guess));
  if ((is_open && !contest_short_arcs (&arcs, taken, guess, error))
      || !conifer_arcs_settle_half_turn (&arcs, guess, error) || !measure_overrun (&arcs, guess, error)
      || (is_unsure (&arcs, guess) && !conifer_arcs_heed_moments (&arcs, guess, error))
      || !confirm_direction (&arcs, guess, error))
    return FALSE;
  confirm_by_opposite_rays (&arcs, guess);
  doubt_arc (&arcs, taken, guess);
  return TRUE;
}
