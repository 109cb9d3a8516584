/* Guesses at a candidate's orbit, and their trials. Private to this folder. */
#pragma once

#include "setup/self-check/candidate.h"

typedef struct {
  double step_deg, centre, centre_row, tilt_deg; /* as in the settings */
  gboolean reversed;
  ConiferScore score;
  gboolean is_tall, is_thorough, keeps_body; /* its trial; see ConiferTrialShape */
  double pitch_mm, dip_deg;                  /* `helix-pitch` and `laminography` */
} ConiferGuess;

static inline double conifer_guess_signed_step (const ConiferGuess *guess) {
  return guess->reversed ? -guess->step_deg : guess->step_deg;
}

typedef struct {
  ConiferCandidate *candidate;
  ConiferSettings *complete; /* the candidate's settings, with the geometry's defaults */
  ConiferTrajectory trajectory;
  ConiferGuess given;
  ConiferMiniature coarse;
  int n_used, *places; /* the stored index of each view in use */
} ConiferOrbits;

/* Clear it even on failure. */
gboolean conifer_orbits_init (ConiferOrbits *self, ConiferCandidate *candidate,
                              const ConiferSettings *settings, GError **error);
void conifer_orbits_clear (ConiferOrbits *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferOrbits, conifer_orbits_clear)

/* Whether the user or the scanner gave it a value other than `auto`. */
gboolean conifer_orbits_is_stated (const ConiferOrbits *self, ConiferKey key);
gboolean conifer_orbits_is_parallel (const ConiferOrbits *self);
/* Neither a helix nor a laminography, in which no rays recur to show the arc, and no row marks a plane. */
gboolean conifer_orbits_is_plane (const ConiferOrbits *self);

/* In stored pixels, and in prepared ones. */
ConiferOrbit conifer_orbits_orbit (const ConiferOrbits *self, const ConiferGuess *guess);
ConiferOrbit conifer_orbits_prepared_orbit (const ConiferOrbits *self, const ConiferGuess *guess);
double conifer_orbits_stored_centre (const ConiferOrbits *self, const ConiferGuess *guess,
                                     double prepared_column);

/* Sets what differs from the given orbit, as CONIFER_ORIGIN_MEASURED. */
void conifer_orbits_apply (const ConiferOrbits *self, const ConiferGuess *guess, ConiferSettings *settings);
/* Of every stored view, after any reversal. For g_free (). */
double *conifer_orbits_angles (const ConiferOrbits *self, const ConiferGuess *guess);

/* The finest that a trial of this guess has room for. */
const ConiferMiniature *conifer_orbits_miniature (const ConiferOrbits *self, const ConiferGuess *guess);

/* Scores them side by side, and returns the best; NULL on failure. An impossible one gets the worst score. */
ConiferGuess *conifer_orbits_try (const ConiferOrbits *self, const ConiferMiniature *miniature,
                                  ConiferGuess *guesses, int count, GError **error);

/* On the fine miniature, and on equal terms: an arc too short for FDK is fitted for longer, so then all are.
 */
gboolean conifer_orbits_try_alike (const ConiferOrbits *self, ConiferGuess *guesses, int count,
                                   GError **error);

/* Moves one member of a scored guess downhill, by steps that start at this size and shrink a few times. It
 * gives up unless the first leaves less blame than the bar. */
gboolean conifer_orbits_descend (const ConiferOrbits *self, ConiferGuess *guess, size_t member_offset,
                                 double step, double bar, GError **error);
