/* How far a parallel scan of about half a turn went, from where its ends meet.
 *
 * The first views, mirrored, carry on where the last ones stop. Under a wrong step or centre the picture
 * jumps at that seam: in the way that it turns, or in the way that it would slide. A pure function. */
#pragma once

#include "prepare/survey/miniature.h"

typedef struct {
  double step_deg, centre; /* from one stored view to the next, whichever way; a prepared column */
  double error_deg;        /* the standard error of the whole arc; infinite where the ends do not meet */
} ConiferSeam;

/* Starts from this step and the prepared orbit's centre. `places` has the stored index of each prepared view.
 */
ConiferSeam conifer_miniature_fit_seam (const ConiferMiniature *self, const int *places,
                                        const ConiferOrbit *orbit, double step_deg);
