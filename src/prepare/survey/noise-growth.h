/* How a pixel's noise grows as more of the sample passes before it, which shows the grey scale. Each pixel is
 * compared with itself, as the beam need not be even. Reads frames. */
#pragma once

#include "prepare/survey/air.h"

/* Photons make the growth equal to the rise. All are NAN where too little changes, or where the sample's
 * own detail drowns the noise. */
typedef struct {
  double rise;          /* of the line integral */
  double growth, error; /* of the logarithm of its variance, and the standard error of that */
} ConiferNoiseGrowth;

gboolean conifer_measure_noise_growth (const ConiferPreparation *preparation, const ConiferAir *air,
                                       ConiferNoiseGrowth *found, GCancellable *cancellable, GError **error);
