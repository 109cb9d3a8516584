/* Fourier shell correlation of two volumes that share their signal and not their noise. Any thread. */
#pragma once

#include "geometry/geometry.h"

enum { CONIFER_MOST_SHELLS = 32 };

typedef struct {
  double cycles_per_mm, correlation;
  double threshold; /* at which the two together hold half a bit (van Heel and Schatz, 2005) */
} ConiferShell;

typedef struct {
  int n_shells;
  ConiferShell shells[CONIFER_MOST_SHELLS]; /* evenly spaced, up to half a cycle a voxel */
  /* The period at which the correlation falls below the threshold: two voxels where it never does, and NAN
   * where the volumes agree in nothing. */
  double resolution_mm;
} ConiferShellCurve;

/* Of the upright cylinder that fits in these slices of both, up to 512 voxels wide. */
gboolean conifer_correlate_shells (const float *first, const float *second, const ConiferGrid *grid,
                                   ConiferRange slices, ConiferShellCurve *curve, GError **error);
