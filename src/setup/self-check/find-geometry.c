/* Which parts of a candidate's orbit can be sought, and in what order. */
#include "setup/self-check/find-arc.h"
#include "setup/self-check/find-axis.h"

#include "solvers/fdk-weights.h"

static gboolean has_even_steps (const ConiferOrbits *orbits) {
  const ConiferScan *scan = orbits->trajectory.stored.scan;
  return !orbits->trajectory.vectors && !conifer_settings_text (orbits->complete, CONIFER_KEY_ANGLES)
         && conifer_settings_origin (orbits->complete, CONIFER_KEY_ANGLE_STEP) != CONIFER_ORIGIN_SCANNER
         && !(scan && scan->angles_deg) && orbits->given.step_deg != 0;
}

static gboolean turns_about_axis (const ConiferOrbits *orbits) {
  g_autoptr (ConiferGeometry) geometry =
      conifer_trajectory_geometry (&orbits->trajectory, orbits->complete, NULL);
  return !orbits->trajectory.vectors
         || (!orbits->trajectory.vectors_given && geometry && !conifer_fdk_obstacle (geometry));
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
  gboolean finds_arc = has_even_steps (&orbits) && conifer_orbits_is_plane (&orbits)
                       && self->miniature.n_views >= CONIFER_FEWEST_SCORED_VIEWS;
  if (!(finds_arc ? conifer_orbits_find_arc : conifer_orbits_find_axis) (&orbits, &guess, error)
      || !conifer_orbits_find_cone (&orbits, &guess, error))
    return FALSE;
  conifer_orbits_apply (&orbits, &guess, self->settings);
  self->score = guess.score;
  self->score.is_confirmed = self->is_confirmed;
  return TRUE;
}
