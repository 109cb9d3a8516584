#include "setup/self-check/arcs.h"

#include "settings/options.h"
#include "setup/self-check/find-axis.h"

/* Differences of agreement; see ConiferRecurrence. Each 0.05 is a tenth more mismatch. */
#define NEGLIGIBLE_AGREEMENT 0.01
#define PLAIN_AGREEMENT 0.04
#define NOTABLE_AGREEMENT 0.25
#define SURE_AGREEMENT 0.75
#define CLOSE_AGREEMENT 1.25

#define ROUNDING_REACH 0.006 /* of a step, to one digit */
#define LEAST_OVERRUN 0.0015 /* of a turn */
#define MOST_OVERRUN 0.06    /* a peak further off is that of a lone track, which recurs under any step */

static gboolean is_sure (ConiferRecurrence rays) {
  return rays.agreement > MAX (SURE_AGREEMENT, 10 * rays.chance);
}

gboolean conifer_proposal_is_sure (const ConiferProposal *self) {
  return is_sure (self->rays);
}

gboolean conifer_proposal_outshines (const ConiferProposal *self, const ConiferProposal *other) {
  return self->rays.agreement - other->rays.agreement > MAX (NOTABLE_AGREEMENT, 5 * self->rays.chance);
}

gboolean conifer_arcs_is_traced (const ConiferArcs *self, const ConiferProposal *proposal,
                                 const ConiferGuess *guess) {
  return !conifer_orbits_is_parallel (self->orbits) && is_sure (proposal->rays)
         && proposal->rays.agreement > CLOSE_AGREEMENT
         && conifer_is_same_step (proposal->guess.step_deg, guess->step_deg)
         && guess->score.explained > CONIFER_FAIRLY_EXPLAINED;
}

/* Noise moves a peak off the truth, which then lies below it. This allows three standard errors. */
static gboolean agrees_as_well (ConiferRecurrence one, ConiferRecurrence other, double slack) {
  return other.agreement - one.agreement < MAX (slack, 2 * pow (3 * other.chance, 2));
}

static gboolean is_tidy (double step_deg) {
  return fabs (conifer_round_to_digits (step_deg, 2) / step_deg - 1) < 1e-9;
}

/* Whole and half turns are far the commonest, above all where the ends meet. */
static ConiferRecurrence round_to_turns (const ConiferArcs *arcs, const ConiferTraces *traces,
                                         ConiferRecurrence peak) {
  ConiferRecurrence ends[2]; /* with the last view in the less likely place, and in the likelier */
  for (int i = 0; i < 2; i++)
    ends[i] =
        conifer_traces_fit_centre (traces, conifer_arcs_round_step (arcs, peak.step_deg, i), peak.centre);
  double odds = is_tidy (ends[0].step_deg) ? 3 : is_tidy (ends[1].step_deg) ? 30 : 10;
  double lead = (arcs->ends < CONIFER_ENDS_ADJACENT ? 0.5 : odds) * NEGLIGIBLE_AGREEMENT;
  gboolean is_faint = ends[0].agreement < MAX (2 * NOTABLE_AGREEMENT, 10 * ends[0].chance);
  ConiferRecurrence best = ends[is_faint || agrees_as_well (ends[1], ends[0], lead)];
  gboolean is_closed =
      arcs->ends != CONIFER_ENDS_APART && lround (conifer_arcs_span_deg (arcs, best.step_deg) / 180) % 2 == 0;
  /* The ends show at full resolution that one step is missing, so a peak that leaves a wider gap is off. */
  gboolean is_belied = is_closed && arcs->ends == CONIFER_ENDS_ADJACENT
                       && fabs (peak.step_deg / best.step_deg - 1) * arcs->span > 1;
  double slack = is_belied ? 2 * NOTABLE_AGREEMENT : is_closed ? NOTABLE_AGREEMENT / 2 : NEGLIGIBLE_AGREEMENT;
  return conifer_is_same_step (best.step_deg, peak.step_deg) && agrees_as_well (best, peak, slack) ? best
                                                                                                   : peak;
}

static double round_to_digits (const ConiferTraces *traces, ConiferRecurrence peak) {
  for (int digits = 1; digits <= 3; digits++) {
    double step_deg = conifer_round_to_digits (peak.step_deg, digits);
    if (fabs (step_deg / peak.step_deg - 1) < ROUNDING_REACH / digits
        && agrees_as_well (conifer_traces_fit_centre (traces, step_deg, peak.centre), peak,
                           NEGLIGIBLE_AGREEMENT))
      return step_deg;
  }
  return conifer_round_to_digits (peak.step_deg, 5);
}

static ConiferTraces *traces_new (const ConiferOrbits *orbits, const ConiferGuess *guess) {
  ConiferOrbit orbit = conifer_orbits_prepared_orbit (orbits, guess);
  return conifer_traces_new (&orbits->candidate->miniature, orbits->places, &orbit);
}

/* The guess's centre stays where the rays can hardly tell it from theirs. */
static ConiferProposal proposal_of (const ConiferOrbits *orbits, ConiferGuess guess, ConiferRecurrence rays) {
  double centre = conifer_orbits_stored_centre (orbits, &guess, rays.centre);
  if (fabs (centre - guess.centre) > 0.1 * orbits->candidate->miniature.bin)
    guess.centre = centre;
  guess.step_deg = copysign (rays.step_deg, guess.step_deg);
  if (!conifer_orbits_is_parallel (orbits))
    guess.reversed = rays.step_deg * guess.step_deg < 0;
  return (ConiferProposal){ guess, rays };
}

int conifer_arcs_propose (const ConiferArcs *self, const ConiferGuess *usual,
                          ConiferProposal proposals[CONIFER_MOST_PROPOSALS]) {
  const ConiferOrbits *orbits = self->orbits;
  g_autoptr (ConiferTraces) traces = traces_new (orbits, usual);
  ConiferRecurrence peaks[CONIFER_MOST_RECURRENCES];
  int n_peaks = conifer_traces_propose (traces, peaks), count = 1;
  proposals[0] = (ConiferProposal){ *usual };
  for (int i = 0; i < n_peaks && peaks[i].agreement > MAX (NOTABLE_AGREEMENT, 3 * peaks[i].chance); i++) {
    ConiferRecurrence rays = round_to_turns (self, traces, peaks[i]);
    /* The usual arc gets every chance: the centre and the direction of each peak. */
    ConiferRecurrence usual_rays =
        conifer_traces_fit_centre (traces, copysign (usual->step_deg, rays.step_deg), rays.centre);
    gboolean is_round = conifer_arcs_is_round (self, rays.step_deg),
             is_usual = is_round ? conifer_is_same_step (conifer_arcs_round_step (self, rays.step_deg, TRUE),
                                                         usual->step_deg)
                                 : conifer_is_same_step (rays.step_deg, usual->step_deg)
                                       && agrees_as_well (usual_rays, rays, NEGLIGIBLE_AGREEMENT);
    if (i == 0 || usual_rays.agreement > proposals[0].rays.agreement)
      proposals[0] = proposal_of (orbits, *usual, is_usual && is_round ? rays : usual_rays);
    if (is_usual && i == 0)
      break;
    proposals[count] = proposal_of (orbits, *usual, rays);
    count += !is_usual && (is_sure (rays) || !conifer_proposal_outshines (&proposals[1], &proposals[count]));
  }
  if (count > 1 && proposals[0].rays.agreement < NOTABLE_AGREEMENT) {
    proposals[0].guess = *usual;
    proposals[0].guess.centre = conifer_orbits_rough_centre (orbits, usual);
  }
  return count;
}

gboolean conifer_arcs_refine_step (const ConiferArcs *self, ConiferGuess *guess, GError **error) {
  const ConiferMiniature *wide = conifer_arcs_wide_miniature (self, error);
  if (!wide)
    return FALSE;
  ConiferOrbit orbit = conifer_orbits_prepared_orbit (self->orbits, guess);
  g_autoptr (ConiferTraces) traces = conifer_traces_new (wide, self->orbits->places, &orbit);
  ConiferRecurrence peak =
      conifer_traces_fit_step (traces, conifer_guess_signed_step (guess), orbit.centre_column);
  /* From one of so many views to the next, little but the noise may change. */
  if (!is_sure (peak) || !conifer_is_same_step (peak.step_deg, guess->step_deg)) {
    conifer_traces_free (traces);
    traces = traces_new (self->orbits, guess);
    peak = conifer_traces_fit_centre (traces, conifer_guess_signed_step (guess), orbit.centre_column);
  }
  peak = is_sure (peak) ? conifer_traces_follow_ridge (traces, peak) : peak;
  guess->step_deg = copysign (round_to_digits (traces, peak), guess->step_deg);
  return TRUE;
}

static gboolean is_overrun (ConiferRecurrence peak, double step_deg) {
  double overrun = fabs (peak.step_deg / step_deg - 1);
  return overrun > LEAST_OVERRUN && overrun < MOST_OVERRUN
         && peak.agreement > MAX (NOTABLE_AGREEMENT, 5 * peak.chance);
}

gboolean conifer_arcs_question_turn (const ConiferArcs *self, ConiferGuess *guess, GError **error) {
  ConiferOrbit orbit = conifer_orbits_prepared_orbit (self->orbits, guess);
  double step_deg = conifer_guess_signed_step (guess);
  g_autoptr (ConiferTraces) rough = traces_new (self->orbits, guess);
  if (!is_overrun (conifer_traces_fit_step (rough, step_deg, orbit.centre_column), step_deg))
    return TRUE;
  const ConiferMiniature *wide = conifer_arcs_wide_miniature (self, error);
  if (!wide)
    return FALSE;
  g_autoptr (ConiferTraces) traces = conifer_traces_new (wide, self->orbits->places, &orbit);
  ConiferRecurrence turn = conifer_traces_fit_centre (traces, step_deg, orbit.centre_column),
                    peak = conifer_traces_fit_step (traces, step_deg, orbit.centre_column);
  if (is_overrun (peak, step_deg) && !agrees_as_well (turn, peak, PLAIN_AGREEMENT * MIN (peak.agreement, 1)))
    guess->step_deg = copysign (round_to_digits (traces, peak), guess->step_deg);
  return TRUE;
}

gboolean conifer_arcs_fit_seam (const ConiferArcs *self, const ConiferGuess *guess, ConiferSeam *seam,
                                GError **error) {
  const ConiferMiniature *wide = conifer_arcs_wide_miniature (self, error);
  if (!wide)
    return FALSE;
  ConiferOrbit orbit = conifer_orbits_prepared_orbit (self->orbits, guess);
  *seam = conifer_miniature_fit_seam (wide, self->orbits->places, &orbit, guess->step_deg);
  seam->centre = conifer_orbits_stored_centre (self->orbits, guess, seam->centre);
  return TRUE;
}

ConiferProposal conifer_arcs_trace (const ConiferArcs *self, const ConiferGuess *guess) {
  g_autoptr (ConiferTraces) traces = traces_new (self->orbits, guess);
  double centre = conifer_orbits_prepared_orbit (self->orbits, guess).centre_column;
  return (ConiferProposal){ *guess,
                            conifer_traces_fit_centre (traces, conifer_guess_signed_step (guess), centre) };
}

double conifer_arcs_lead_of_direction (const ConiferArcs *self, const ConiferGuess *guess) {
  ConiferRecurrence ways[2];
  g_autoptr (ConiferTraces) traces = traces_new (self->orbits, guess);
  for (int i = 0; i < 2; i++)
    ways[i] = conifer_traces_fit_centre (traces, (i ? -1 : 1) * conifer_guess_signed_step (guess),
                                         conifer_orbits_prepared_orbit (self->orbits, guess).centre_column);
  return MAX (ways[0].agreement, ways[1].agreement) > 2 * NOTABLE_AGREEMENT
             ? (ways[0].agreement - ways[1].agreement) / MAX (ways[0].chance, 2 * NEGLIGIBLE_AGREEMENT)
             : 0;
}

double conifer_arcs_symmetry (const ConiferArcs *self, const ConiferGuess *guess) {
  g_autoptr (ConiferTraces) traces = traces_new (self->orbits, guess);
  return conifer_traces_repeat (traces, 185 / fabs (guess->step_deg));
}
