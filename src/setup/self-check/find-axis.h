/* Opposite rays propose the centre, the tilt and the direction; trials decide. Private to this folder. */
#pragma once

#include "setup/self-check/orbits.h"

/* Gives the guess the axis that suits its angles, and its score. Sets the candidate's confidences. */
gboolean conifer_orbits_find_axis (const ConiferOrbits *self, ConiferGuess *guess, GError **error);

/* Then, in a cone: the direction, where opposite rays did not show it, and the row that is level with the
 * source. */
gboolean conifer_orbits_find_cone (const ConiferOrbits *self, ConiferGuess *guess, GError **error);

/* Without a trial: what the sample's mass swings about under the guess's angles, if all of it is in sight and
 * no centre is stated. Else the guess's. */
double conifer_orbits_rough_centre (const ConiferOrbits *self, const ConiferGuess *guess);

/* The stored column about which opposite rays agree under the guess's angles, or NAN. */
gboolean conifer_orbits_ask_rays (const ConiferOrbits *self, const ConiferGuess *guess, double *centre,
                                  GError **error);

/* Of the centre of mass, under the guess's angles. */
ConiferSwing conifer_orbits_swing (const ConiferOrbits *self, const ConiferGuess *guess);
