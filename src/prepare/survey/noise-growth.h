/* How the noise grows with the values, which shows the grey scale. Reads frames. */
#pragma once

#include "prepare/survey/air.h"

/* Of a pixel, as more of the sample passes before it. It is compared with itself, as the beam need not be
 * even. Photons make the growth equal to the rise. All are NAN where too little changes, or where the
 * sample's own detail drowns the noise. */
typedef struct {
  double rise;          /* of the line integral */
  double growth, error; /* of the logarithm of its variance, and the standard error of that */
} ConiferNoiseGrowth;

gboolean conifer_measure_noise_growth (const ConiferPreparation *preparation, const ConiferAir *air,
                                       ConiferNoiseGrowth *found, GCancellable *cancellable, GError **error);

/* From pixels to brighter ones nearby, which a round body shows too. All are NAN where the noise is not that
 * of photons. */
typedef struct {
  double dark, bright;  /* their usual values */
  double growth, error; /* as above */
} ConiferShades;

/* Of integers that the preparation takes for line integrals, and so leaves as they are. */
gboolean conifer_compare_shades (const ConiferPreparation *preparation, ConiferShades *found,
                                 GCancellable *cancellable, GError **error);
