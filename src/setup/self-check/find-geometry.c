/* Which parts of a candidate's orbit can be sought, and in what order. */
#include "setup/self-check/find-arc.h"
#include "setup/self-check/find-axis.h"
#include "setup/self-check/round-body.h"

#include "settings/options.h"
#include "solvers/fdk-weights.h"

#define PITCH_STEP 0.03 /* of the pitch */
#define DIP_STEP_DEG 2

static gboolean turns_about_axis (const ConiferOrbits *orbits) {
  g_autoptr (ConiferGeometry) geometry =
      conifer_trajectory_geometry (&orbits->trajectory, orbits->complete, NULL);
  return !orbits->trajectory.vectors
         || (!orbits->trajectory.vectors_given && geometry && !conifer_fdk_obstacle (geometry));
}

/* Of a helix or a laminography. One that is far off is left to conifer_candidate_question_path (). */
static gboolean refine_path (const ConiferOrbits *orbits, ConiferGuess *guess, GError **error) {
  if (conifer_orbits_is_plane (orbits) || orbits->trajectory.vectors
      || guess->score.explained < CONIFER_FAIRLY_EXPLAINED)
    return TRUE;
  ConiferGuess best = *guess;
  gboolean is_helix = guess->pitch_mm != 0;
  double *value = is_helix ? &best.pitch_mm : &best.dip_deg,
         step = is_helix ? PITCH_STEP * fabs (*value) : DIP_STEP_DEG;
  size_t member = (size_t) ((char *) value - (char *) &best);
  ConiferGuess sides[2] = { best, best };
  G_STRUCT_MEMBER (double, &sides[0], member) -= step;
  G_STRUCT_MEMBER (double, &sides[1], member) += step;
  const ConiferGuess *better = conifer_orbits_try (orbits, &orbits->candidate->miniature, sides, 2, error);
  if (!better || !conifer_score_beats (&better->score, &guess->score, CONIFER_SLIGHT_GAIN))
    return better != NULL;
  best = *better;
  if (!conifer_orbits_descend (orbits, &best, member, step, INFINITY, error))
    return FALSE;
  *value = conifer_round_to_digits (*value, 3);
  if (best.score.explained > CONIFER_WELL_EXPLAINED
      && conifer_score_beats (&best.score, &guess->score, CONIFER_CLEAR_GAIN))
    *guess = best;
  return TRUE;
}

gboolean conifer_candidate_find_geometry (ConiferCandidate *self, GError **error) {
  g_auto (ConiferOrbits) orbits = { 0 };
  if (!conifer_orbits_init (&orbits, self, self->settings, error))
    return FALSE;
  self->shows_handedness = TRUE;
  self->has_geometry = conifer_trajectory_check_known (&orbits.trajectory, orbits.complete, NULL);
  if (!self->has_geometry || !turns_about_axis (&orbits))
    return TRUE;
  ConiferGuess guess = orbits.given;
  gboolean finds_arc = conifer_candidate_has_even_steps (self) && !orbits.trajectory.vectors
                       && guess.step_deg != 0 && conifer_orbits_is_plane (&orbits)
                       && self->miniature.n_views >= CONIFER_FEWEST_SCORED_VIEWS
                       && !conifer_views_are_alike (&self->miniature);
  if (!(finds_arc ? conifer_orbits_find_arc : conifer_orbits_find_axis) (&orbits, &guess, error)
      || !conifer_orbits_find_cone (&orbits, &guess, error) || !refine_path (&orbits, &guess, error))
    return FALSE;
  conifer_orbits_apply (&orbits, &guess, self->settings);
  self->score = guess.score;
  self->score.is_confirmed = self->is_confirmed;
  return TRUE;
}
