/* Rays that recur propose the arc and its direction; trials decide. Private to this folder. */
#pragma once

#include "setup/self-check/orbits.h"

/* For views at even steps. Gives the guess its step, and then the axis and the score that go with it. Notes a
 * tie in the candidate. */
gboolean conifer_orbits_find_arc (const ConiferOrbits *self, ConiferGuess *guess, GError **error);
