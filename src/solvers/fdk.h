/* Filtered backprojection after Feldkamp, Davis and Kress (1984): the direct method, which needs no
 * solver. Uses the engine's thread. */
#pragma once

#include "engine/array.h"
#include "solvers/options.h"

/* Runs the job with FDK's filter and weights, whatever its `filter` holds. Voxels outside the field of view
 * become 0. The scan must have no conifer_fdk_obstacle (). */
gboolean conifer_fdk (const ConiferFilteredBackprojection *job, ConiferFilterWindow window, GError **error);

/* The same without the middle view of every `period`. */
gboolean conifer_fdk_holding_out (const ConiferFilteredBackprojection *job, ConiferFilterWindow window,
                                  int period, GError **error);

/* The length / 2 + 1 gains of the windowed ramp for a pitch of 1, to be freed. */
float *conifer_ramp_response_new (int length, ConiferFilterWindow window);
