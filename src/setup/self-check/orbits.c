#include "setup/self-check/orbits.h"

#include "io/parallel-try.h"
#include "prepare/statistics.h"
#include "settings/options.h"
#include "setup/measure.h"
#include "solvers/fdk-weights.h"

enum { MOST_STEPS = 8, REFINEMENTS = 2 };

gboolean conifer_orbits_init (ConiferOrbits *self, ConiferCandidate *candidate,
                              const ConiferSettings *settings, GError **error) {
  *self = (ConiferOrbits){ candidate, conifer_settings_copy (settings) };
  if (!conifer_trajectory_read (&self->trajectory, &candidate->dataset->stored, self->complete, error))
    return FALSE;
  g_autoptr (ConiferSetup) unheard = conifer_setup_new (conifer_settings_copy (self->complete));
  ConiferOrbit orbit = conifer_trajectory_orbit (&self->trajectory, self->complete);
  self->given = (ConiferGuess){ conifer_settings_number (self->complete, CONIFER_KEY_ANGLE_STEP, 0),
                                orbit.centre_column,
                                orbit.centre_row,
                                orbit.tilt_deg,
                                conifer_settings_is (self->complete, CONIFER_KEY_DIRECTION, "reversed"),
                                CONIFER_WORST_SCORE,
                                .pitch_mm = orbit.helix_pitch_mm,
                                .dip_deg = orbit.laminography_deg };
  self->coarse = conifer_miniature_halve (&candidate->miniature);
  self->places = conifer_framing_list_views (conifer_preparation_get_framing (candidate->preparation),
                                             self->trajectory.stored.n_views, &self->n_used);
  return conifer_measure_shift_signs (candidate->dataset, &self->trajectory, unheard, TRUE,
                                      candidate->monitor, error);
}

void conifer_orbits_clear (ConiferOrbits *self) {
  conifer_settings_free (self->complete);
  conifer_trajectory_clear (&self->trajectory);
  conifer_miniature_clear (&self->coarse);
  g_free (self->places);
}

gboolean conifer_orbits_is_stated (const ConiferOrbits *self, ConiferKey key) {
  return conifer_settings_origin (self->complete, key) != CONIFER_ORIGIN_DEFAULT
         && !conifer_settings_is (self->complete, key, "auto");
}

gboolean conifer_orbits_is_plane (const ConiferOrbits *self) {
  return conifer_settings_number (self->complete, CONIFER_KEY_HELIX_PITCH, 0) == 0
         && conifer_settings_number (self->complete, CONIFER_KEY_LAMINOGRAPHY, 0) == 0;
}

gboolean conifer_orbits_is_parallel (const ConiferOrbits *self) {
  return conifer_settings_is (self->complete, CONIFER_KEY_BEAM, "parallel");
}

ConiferOrbit conifer_orbits_orbit (const ConiferOrbits *self, const ConiferGuess *guess) {
  ConiferOrbit orbit = conifer_trajectory_orbit (&self->trajectory, self->complete);
  orbit.centre_column = guess->centre;
  orbit.centre_row = guess->centre_row;
  orbit.tilt_deg = guess->tilt_deg;
  return orbit;
}

ConiferOrbit conifer_orbits_prepared_orbit (const ConiferOrbits *self, const ConiferGuess *guess) {
  ConiferOrbit stored = conifer_orbits_orbit (self, guess);
  return conifer_framing_apply_to_orbit (conifer_preparation_get_framing (self->candidate->preparation),
                                         &stored);
}

double conifer_orbits_stored_centre (const ConiferOrbits *self, const ConiferGuess *guess,
                                     double prepared_column) {
  ConiferOrbit stored = conifer_orbits_orbit (self, guess);
  conifer_framing_restore_axis (conifer_preparation_get_framing (self->candidate->preparation),
                                &(ConiferOrbit){ .centre_column = prepared_column }, &stored);
  return stored.centre_column;
}

static void apply_number (ConiferSettings *settings, ConiferKey key, double number, double given) {
  if (number != given)
    conifer_settings_fill (settings, key, number, CONIFER_ORIGIN_MEASURED);
}

void conifer_orbits_apply (const ConiferOrbits *self, const ConiferGuess *guess, ConiferSettings *settings) {
  apply_number (settings, CONIFER_KEY_ANGLE_STEP, guess->step_deg, self->given.step_deg);
  apply_number (settings, CONIFER_KEY_CENTRE,
                guess->centre == self->given.centre ? guess->centre : round (guess->centre * 100) / 100,
                self->given.centre);
  apply_number (settings, CONIFER_KEY_CENTRE_ROW, guess->centre_row, self->given.centre_row);
  apply_number (settings, CONIFER_KEY_TILT, guess->tilt_deg, self->given.tilt_deg);
  apply_number (settings, CONIFER_KEY_HELIX_PITCH, guess->pitch_mm, self->given.pitch_mm);
  apply_number (settings, CONIFER_KEY_LAMINOGRAPHY, guess->dip_deg, self->given.dip_deg);
  if (guess->reversed != self->given.reversed)
    conifer_settings_set (settings, CONIFER_KEY_DIRECTION, guess->reversed ? "reversed" : "given",
                          CONIFER_ORIGIN_MEASURED, NULL);
}

double *conifer_orbits_angles (const ConiferOrbits *self, const ConiferGuess *guess) {
  const GArray *given = self->trajectory.angles_deg;
  double *angles_deg = g_memdup2 (given->data, given->len * sizeof (double));
  double stretch = guess->step_deg == self->given.step_deg ? 1 : guess->step_deg / self->given.step_deg;
  for (guint view = 1; view < given->len; view++)
    angles_deg[view] =
        angles_deg[0] + (guess->reversed ? -1 : 1) * stretch * (angles_deg[view] - angles_deg[0]);
  return angles_deg;
}

/* Of the prepared projections; NULL where the guess is impossible. */
static ConiferGeometry *geometry_of (const ConiferOrbits *self, const ConiferGuess *guess) {
  g_autoptr (ConiferSettings) settings = conifer_settings_copy (self->complete);
  ConiferTrajectory trajectory = self->trajectory;
  g_autoptr (GArray) angles_deg = g_array_new (FALSE, FALSE, sizeof (double));
  conifer_orbits_apply (self, guess, settings);
  if (!trajectory.vectors) {
    g_autofree double *turned_deg = conifer_orbits_angles (self, guess);
    trajectory.angles_deg = g_array_append_vals (angles_deg, turned_deg, trajectory.angles_deg->len);
    conifer_settings_reset (settings, CONIFER_KEY_DIRECTION);
  }
  g_autoptr (ConiferGeometry) stored = conifer_trajectory_geometry (&trajectory, settings, NULL);
  return stored ? conifer_framing_apply_to_geometry (
             conifer_preparation_get_framing (self->candidate->preparation), stored)
                : NULL;
}

typedef struct {
  const ConiferOrbits *orbits;
  const ConiferMiniature *miniature;
  ConiferGuess *guesses;
} Contest;

static gboolean try_guess (size_t index, void *data, GError **error) {
  const Contest *contest = data;
  const ConiferCandidate *candidate = contest->orbits->candidate;
  ConiferGuess *guess = &contest->guesses[index];
  g_autoptr (ConiferGeometry) geometry = geometry_of (contest->orbits, guess);
  /* Without flats, only the voxels' sign tells counts from other values. */
  gboolean is_inside = conifer_air_is_absent (&candidate->air) && candidate->lines.flats->n_frames > 0;
  guess->score = CONIFER_WORST_SCORE;
  return !geometry
         || conifer_score_reading (contest->miniature, geometry,
                                   (ConiferTrialShape){ candidate->air.is_cut, is_inside, guess->is_tall,
                                                        guess->is_thorough, guess->keeps_body },
                                   &guess->score, conifer_monitor_cancellable (candidate->monitor), error);
}

ConiferGuess *conifer_orbits_try (const ConiferOrbits *self, const ConiferMiniature *miniature,
                                  ConiferGuess *guesses, int count, GError **error) {
  if (!conifer_parallel_try ((size_t) count, try_guess, &(Contest){ self, miniature, guesses },
                             conifer_monitor_cancellable (self->candidate->monitor), error))
    return NULL;
  ConiferGuess *best = guesses;
  for (int i = 1; i < count; i++)
    best = guesses[i].score.slope_error < best->score.slope_error ? &guesses[i] : best;
  return best;
}

gboolean conifer_orbits_try_alike (const ConiferOrbits *self, ConiferGuess *guesses, int count,
                                   GError **error) {
  gboolean is_thorough = FALSE;
  for (int i = 0; i < count; i++) {
    g_autoptr (ConiferGeometry) geometry = geometry_of (self, &guesses[i]);
    is_thorough |= geometry && !conifer_fdk_obstacle (geometry) && conifer_fdk_caveat (geometry);
  }
  for (int i = 0; i < count; i++)
    guesses[i].is_thorough = is_thorough;
  gboolean tried = conifer_orbits_try (self, &self->candidate->miniature, guesses, count, error) != NULL;
  for (int i = 0; i < count; i++)
    guesses[i].is_thorough = FALSE;
  return tried;
}

const ConiferMiniature *conifer_orbits_miniature (const ConiferOrbits *self, const ConiferGuess *guess) {
  const ConiferMiniature *fine = &self->candidate->miniature;
  return guess->is_tall && fine->rows > CONIFER_TALL_ROWS ? &self->coarse : fine;
}

static ConiferGuess moved (const ConiferGuess *guess, size_t member_offset, double by) {
  ConiferGuess other = *guess;
  G_STRUCT_MEMBER (double, &other, member_offset) += by;
  return other;
}

static double blame (const ConiferGuess *guess) {
  return conifer_score_blame (&guess->score);
}

gboolean conifer_orbits_descend (const ConiferOrbits *self, ConiferGuess *guess, size_t member_offset,
                                 double step, double bar, GError **error) {
  const ConiferMiniature *miniature = conifer_orbits_miniature (self, guess);
  for (int steps = 0, refinements = 0; steps < MOST_STEPS && refinements < REFINEMENTS; steps++) {
    ConiferGuess sides[2] = { moved (guess, member_offset, -step), moved (guess, member_offset, step) };
    if (!conifer_orbits_try (self, miniature, sides, 2, error))
      return FALSE;
    const ConiferGuess *best = sides + (blame (&sides[1]) < blame (&sides[0]));
    if (MIN (blame (best), blame (guess)) > bar)
      return TRUE;
    if (blame (best) < blame (guess)) {
      *guess = *best;
      continue;
    }
    double vertex = conifer_parabola_vertex (blame (&sides[0]), blame (guess), blame (&sides[1]));
    ConiferGuess between = moved (guess, member_offset, isfinite (vertex) ? vertex * step : 0);
    if (!conifer_orbits_try (self, miniature, &between, 1, error))
      return FALSE;
    *guess = blame (&between) < blame (guess) ? between : *guess;
    step /= 3;
    refinements++;
  }
  return TRUE;
}

gboolean conifer_candidate_score (ConiferCandidate *self, const ConiferSettings *geometry, gboolean is_cut,
                                  GError **error) {
  g_auto (ConiferOrbits) orbits = { 0 };
  if (!conifer_orbits_init (&orbits, self, geometry, error))
    return FALSE;
  /* Or else a picture that is no shadow at all would pass for that of a round body. */
  orbits.given.keeps_body = self->air.is_cut;
  self->air.is_cut = is_cut;
  if (!conifer_orbits_try (&orbits, &self->miniature, &orbits.given, 1, error))
    return FALSE;
  self->score = orbits.given.score;
  return TRUE;
}
