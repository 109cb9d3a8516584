/* A coarse reconstruction of the slice level with the source, on the host. It comes before the engine exists,
 * and needs to be smooth rather than sharp. Private to this folder. */
#pragma once

#include "prepare/preparation-private.h"

enum { CONIFER_SLICE_ANGLES = 128, CONIFER_SLICE_SIZE = 96 };

/* Parallel rays over half a turn, for the line integrals p and for p^2. */
typedef struct {
  float powers[2][CONIFER_SLICE_ANGLES][CONIFER_SLICE_SIZE];
  gboolean complete; /* every ray through the sample was measured */
  float largest;
} ConiferCentralSinogram;

gboolean conifer_central_sinogram_read (ConiferCentralSinogram *self, const ConiferPreparation *preparation,
                                        const ConiferGeometry *geometry, GCancellable *cancellable,
                                        GError **error);

/* Of one power, on an arbitrary scale; 0 outside the field of view. */
void conifer_central_sinogram_reconstruct (const ConiferCentralSinogram *self, int power,
                                           float slice[CONIFER_SLICE_SIZE][CONIFER_SLICE_SIZE]);
