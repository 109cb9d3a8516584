/* How the noise grows from the air into the sample, which shows the grey scale. Reads frames. */
#pragma once

#include "prepare/preparation.h"

/* Photons make the two equal. The sample's own detail can only add to the growth. */
typedef struct {
  double depth;  /* of the sample's thicker half, as a line integral */
  double growth; /* the logarithm of its variance over the air's; NAN where either has no noise */
} ConiferNoiseGrowth;

/* The air's level and the sample's depth are those of ConiferAir. */
gboolean conifer_measure_noise_growth (const ConiferPreparation *preparation, double air_level,
                                       double sample_depth, ConiferNoiseGrowth *found,
                                       GCancellable *cancellable, GError **error);
