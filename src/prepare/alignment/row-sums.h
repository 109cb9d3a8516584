/* The tilt of a parallel scan from the mass of its slices, which is the same from every side.
 *
 * In half a turn only the first and last views face each other, and on a small, noisy detector that leaves
 * the tilt uncertain. This uses views from all round, but needs the whole sample in sight. Private to this
 * folder. */
#pragma once

#include "prepare/alignment/axis-fit.h"

/* Sharpens the fit's tilt, where the two measurements agree. The orbit is in prepared pixels. */
gboolean conifer_refine_tilt_by_row_sums (const ConiferPreparation *preparation, const ConiferOrbit *orbit,
                                          ConiferAxisFit *fit, GCancellable *cancellable, GError **error);
