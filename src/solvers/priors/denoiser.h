/* A prior made of a caller's denoiser, for mbir. */
#pragma once

#include "solvers/prior.h"

/* `noise_per_mm` is the error that the scan leaves in a voxel. The rest is as for a ConiferWholeFunc. */
typedef gboolean (*ConiferDenoiserFunc) (const float *noisy, float *clean, const int size[3], int card,
                                         double noise_per_mm, void *data, GError **error);

typedef struct {
  ConiferPriorClass parent;
  ConiferDenoiserFunc func;
  void *data;
  gboolean on_host; /* it takes no arrays on a card */
} ConiferDenoiserPrior;

ConiferDenoiserPrior conifer_denoiser_prior (ConiferDenoiserFunc func, void *data, gboolean on_host);
