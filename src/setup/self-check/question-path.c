/* A helix or a laminography is never taken unasked, but trials can show that one was left out or mistyped. */
#include "setup/self-check/orbits.h"

#include "base/setting-error.h"
#include "scan/field-of-view.h"
#include "settings/options.h"

#include <glib/gi18n-lib.h>

enum { RISES = 4, DIPS = 3 };

/* Over the whole scan, in heights of the picture and in rows. Less is a drift, which `shifts` undoes. */
#define LEAST_RISE 0.5
#define LEAST_RISE_ROWS 12
#define DIP_STEP_DEG 20
#define LEAST_IMBALANCE 0.02 /* on a circle, slices keep their mass in whatever order the views are */

static double least_pitch_mm (const ConiferOrbits *orbits) {
  const GArray *angles_deg = orbits->trajectory.angles_deg;
  double turned_deg = 0;
  for (guint view = 1; view < angles_deg->len; view++)
    turned_deg += fabs (remainder (
        g_array_index (angles_deg, double, view) - g_array_index (angles_deg, double, view - 1), 360));
  g_autoptr (ConiferGeometry) geometry =
      conifer_trajectory_geometry (&orbits->trajectory, orbits->complete, NULL);
  return geometry ? MAX (LEAST_RISE * geometry->rows, LEAST_RISE_ROWS)
                        * conifer_field_of_view (geometry).voxel_mm * 360 / MAX (turned_deg, 1)
                  : 0;
}

/* The best of some helices and laminographies, on the coarse miniature. */
static gboolean sweep (const ConiferOrbits *orbits, ConiferGuess *rival, GError **error) {
  ConiferGuess swept[2 * (RISES + DIPS)];
  double least_mm = least_pitch_mm (orbits);
  for (int i = 0; i < (int) G_N_ELEMENTS (swept); i++) {
    int sign = i % 2 ? -1 : 1, rank = i / 2;
    swept[i] = orbits->given;
    swept[i].pitch_mm = rank < RISES ? sign * least_mm * (1 << rank) : 0;
    swept[i].dip_deg = rank < RISES ? 0 : sign * DIP_STEP_DEG * (rank - RISES + 1);
  }
  const ConiferGuess *best = conifer_orbits_try (orbits, &orbits->coarse, swept, G_N_ELEMENTS (swept), error);
  for (int zoom = 1; best && zoom <= 3; zoom++) {
    swept[0] = swept[1] = swept[2] = *best;
    for (int side = 1; side <= 2; side++) {
      double move = (side == 1 ? -1 : 1) * pow (0.5, zoom);
      swept[side].pitch_mm *= pow (2, move);
      swept[side].dip_deg += swept[0].dip_deg != 0 ? move * DIP_STEP_DEG : 0;
    }
    best = conifer_orbits_try (orbits, &orbits->coarse, swept + 1, 2, error);
    best = best && swept[0].score.slope_error < best->score.slope_error ? swept : best;
  }
  if (best)
    *rival = *best;
  return best != NULL;
}

static gboolean is_far_better (const ConiferScore *rival, const ConiferScore *held) {
  return rival->explained > CONIFER_WELL_EXPLAINED && 3 * (1 - rival->explained) < 1 - held->explained
         && conifer_score_beats (rival, held, CONIFER_CLEAR_GAIN);
}

gboolean conifer_candidate_question_path (ConiferCandidate *self, const ConiferSettings *given,
                                          GError **error) {
  /* Turning the other way nearly makes up for a wrong sign, but gives a mirror image. */
  gboolean may_hide_sign =
      conifer_settings_origin (self->settings, CONIFER_KEY_DIRECTION) == CONIFER_ORIGIN_MEASURED
      && conifer_settings_number (given, CONIFER_KEY_LAMINOGRAPHY, 0) != 0;
  if (self->is_path_questioned || !(may_hide_sign || conifer_score_is_outdone_by_copying (&self->score)))
    return TRUE;
  self->is_path_questioned = TRUE;
  /* These may have been bent to suit the wrong path. */
  static const ConiferKey BENT[] = { CONIFER_KEY_ANGLE_STEP, CONIFER_KEY_DIRECTION, CONIFER_KEY_CENTRE_ROW,
                                     CONIFER_KEY_TILT };
  g_autoptr (ConiferSettings) settings = conifer_settings_copy (self->settings);
  for (size_t i = 0; i < G_N_ELEMENTS (BENT); i++)
    conifer_settings_assign (settings, given, BENT[i]);
  g_auto (ConiferOrbits) orbits = { 0 };
  if (!conifer_orbits_init (&orbits, self, settings, error))
    return FALSE;
  gboolean is_plane = conifer_orbits_is_plane (&orbits);
  if (orbits.trajectory.vectors
      || (is_plane
          && conifer_miniature_imbalance (&self->miniature, CONIFER_UPRIGHT, TRUE) < LEAST_IMBALANCE))
    return TRUE;
  ConiferGuess both[2] = { orbits.given, orbits.given }, *rival = both + 1;
  if (rival->pitch_mm != 0)
    rival->pitch_mm *= -1;
  else
    rival->dip_deg *= -1;
  both[0].is_thorough = TRUE;
  if ((is_plane && !sweep (&orbits, rival, error))
      || !conifer_orbits_try (&orbits, &self->miniature, both, 2, error))
    return FALSE;
  gboolean is_drift = is_plane && rival->pitch_mm != 0 && fabs (rival->pitch_mm) < least_pitch_mm (&orbits);
  if (is_drift || !is_far_better (&rival->score, &both[0].score)
      || !is_far_better (&rival->score, &self->score))
    return TRUE;
  const char *name = rival->pitch_mm != 0 ? "helix-pitch" : "laminography";
  self->other_path_explains = rival->score.explained;
  self->may_be_movement = FALSE;
  g_clear_error (&self->tie);
  conifer_set_setting_error (
      &self->tie, name,
      _ ("the scan fits far better with “%s” near %.3g. Give the value that the "
         "scanner used, and angle-step unless it made one turn, or set self-check to off"),
      name, rival->pitch_mm != 0 ? rival->pitch_mm : rival->dip_deg);
  return TRUE;
}
