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

/* Whether opposite rays agree about some centre under the guess's angles. */
gboolean conifer_orbits_do_rays_face (const ConiferOrbits *self, const ConiferGuess *guess, gboolean *do_face,
                                      GError **error);
