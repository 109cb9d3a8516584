#include "setup/self-check/arcs.h"

#include "settings/options.h"
#include "setup/self-check/find-axis.h"

enum { ARCS = 12, ZOOMS = 3 };

#define SHORTEST_ARC_DEG 90
#define ARC_RATIO 1.122 /* six steps lead to half a turn */

static ConiferGuess with_step (const ConiferOrbits *orbits, ConiferGuess guess, double step_deg) {
  guess.step_deg = copysign (step_deg, guess.step_deg);
  guess.is_thorough = TRUE;
  guess.centre = conifer_orbits_rough_centre (orbits, &guess);
  return guess;
}

/* On the coarse miniature: the best of the guess and the short arcs, then ever nearer ones either way round.
 * A tilt that was measured under a wrong arc holds the sample's own. */
static gboolean sweep (const ConiferArcs *arcs, ConiferGuess *guess, GError **error) {
  const ConiferOrbits *orbits = arcs->orbits;
  ConiferGuess swept[1 + ARCS] = { with_step (orbits, *guess, guess->step_deg) };
  guess->tilt_deg = conifer_orbits_is_parallel (orbits) ? guess->tilt_deg : orbits->given.tilt_deg;
  for (int i = 0; i < ARCS; i++) {
    guess->reversed ^= !conifer_orbits_is_parallel (orbits);
    swept[1 + i] = with_step (orbits, *guess, SHORTEST_ARC_DEG * pow (ARC_RATIO, i) / (arcs->span + 1));
  }
  const ConiferGuess *best = conifer_orbits_try (orbits, &orbits->coarse, swept, 1 + ARCS, error);
  for (int zoom = 1; best && zoom <= ZOOMS && best->score.explained > CONIFER_FAIRLY_EXPLAINED; zoom++) {
    double ratio = pow (ARC_RATIO, pow (0.5, zoom));
    swept[0] = *best;
    swept[1] = with_step (orbits, swept[0], swept[0].step_deg / ratio);
    swept[2] = with_step (orbits, swept[0], swept[0].step_deg * ratio);
    int count = zoom == 1 && !conifer_orbits_is_parallel (orbits) ? 5 : 2;
    for (int i = 3; i <= count; i++) {
      swept[i] = swept[i - 3];
      swept[i].reversed ^= 1;
    }
    best = conifer_orbits_try (orbits, &orbits->coarse, swept + 1, count, error);
    best = best && swept[0].score.slope_error < best->score.slope_error ? swept : best;
  }
  if (best)
    *guess = *best;
  return best != NULL;
}

gboolean conifer_arcs_try_short (const ConiferArcs *self, ConiferGuess *guess, gboolean *is_replaced,
                                 GError **error) {
  ConiferGuess tried[3] = { *guess, *guess }, *held = tried, *best = tried + 1, *half = tried + 2;
  held->keeps_body = best->keeps_body = TRUE;
  *is_replaced = FALSE;
  if (!sweep (self, best, error))
    return FALSE;
  if (best->score.explained < CONIFER_FAIRLY_EXPLAINED || fabs (best->step_deg / guess->step_deg - 1) < 0.01)
    return TRUE;
  best->step_deg = conifer_round_to_digits (best->step_deg, 3);
  *half = with_step (self->orbits, *best, conifer_arcs_step_for (self, 180, 1, TRUE));
  gboolean is_near_half = fabs (half->step_deg / best->step_deg - 1) < ARC_RATIO - 1;
  if (!conifer_orbits_try_alike (self->orbits, tried, 2 + is_near_half, error))
    return FALSE;
  /* What leaves the picture at the ends of half a turn makes a longer arc fit better. */
  gboolean is_biased = self->orbits->candidate->air.is_grazed && conifer_orbits_is_parallel (self->orbits);
  if (is_near_half && (is_biased || !conifer_score_beats (&best->score, &half->score, CONIFER_CLEAR_GAIN)))
    best = half;
  /* Views that are close together predict each other under almost any reading. */
  *is_replaced = best->score.explained >= MAX (CONIFER_WELL_EXPLAINED, held->score.explained)
                 && conifer_score_beats (&best->score, &held->score, CONIFER_CLEAR_GAIN);
  best->keeps_body = FALSE;
  if (*is_replaced)
    *guess = *best;
  return TRUE;
}
