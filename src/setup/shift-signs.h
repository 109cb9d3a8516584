/* Whether a table of shifts has the signs of the pictures' own movement. Reads frames; any thread. */
#pragma once

#include "prepare/preparation.h"

/* The preparation neither flips nor turns, and `views` has the stored index of each of its views. Angles and
 * shifts are of every stored view. The signs, for columns and rows, are 1, -1, or 0 where none shows. */
gboolean conifer_find_shift_signs (const ConiferPreparation *preparation, const int *views,
                                   const double *angles_deg, const double *shifts, int signs[2],
                                   GCancellable *cancellable, GError **error);
