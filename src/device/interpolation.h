/* Interpolation kernels, for any device. Each takes a distance in samples. */
#pragma once

#include "base/portable.h"

#include <math.h>

/* Two samples share the last thirty-second of the way between them. At a sheer step, rounding would decide
 * ties, and differently in an operator and in its transpose. */
#define CONIFER_NEAREST_REACH (0.5f + 1 / 64.0f)

CONIFER_PORTABLE float conifer_kernel_nearest (float distance) {
  float weight = 32 * (CONIFER_NEAREST_REACH - fabsf (distance));
  return weight < 0 ? 0 : weight > 1 ? 1 : weight;
}

CONIFER_PORTABLE float conifer_kernel_linear (float distance) {
  float weight = 1 - fabsf (distance);
  return weight < 0 ? 0 : weight;
}

/* Keys's (1981), which is exact for parabolas. */
CONIFER_PORTABLE float conifer_kernel_cubic (float distance) {
  float d = fabsf (distance);
  float inner = (1.5f * d - 2.5f) * d * d + 1, outer = -0.5f * (d - 1) * (d - 2) * (d - 2);
  return d < 1 ? inner : d < 2 ? outer : 0;
}

/* Lanczos's, of three lobes. It keeps more of the finest detail, but its values sum only nearly to 1. */
CONIFER_PORTABLE float conifer_kernel_lanczos (float distance) {
  float phase = 3.14159265f * fabsf (distance), third = sinf (phase / 3);
  return phase < 1e-3f ? 1 : 3 * third * third * (3 - 4 * third * third) / (phase * phase);
}

typedef enum { CONIFER_NEAREST, CONIFER_LINEAR, CONIFER_CUBIC } ConiferInterpolation;

CONIFER_PORTABLE float conifer_kernel (ConiferInterpolation kernel, float distance) {
  if (kernel == CONIFER_CUBIC)
    return conifer_kernel_cubic (distance);
  return kernel == CONIFER_LINEAR ? conifer_kernel_linear (distance) : conifer_kernel_nearest (distance);
}

/* The distance from which it is 0. */
CONIFER_PORTABLE float conifer_kernel_reach (ConiferInterpolation kernel) {
  return kernel == CONIFER_CUBIC ? 2 : kernel == CONIFER_LINEAR ? 1 : CONIFER_NEAREST_REACH;
}

CONIFER_PORTABLE int conifer_kernel_taps (ConiferInterpolation kernel) {
  return kernel == CONIFER_CUBIC ? 4 : 2;
}

/* The samples from `first` on that make up the value at a place. */
typedef struct {
  int first;
  float weights[4];
} ConiferTaps;

CONIFER_PORTABLE ConiferTaps conifer_taps_at (ConiferInterpolation kernel, float place) {
  float first = floorf (place - conifer_kernel_reach (kernel)) + 1;
  ConiferTaps taps = { (int) first, { 0, 0, 0, 0 } };
  for (int tap = 0; tap < conifer_kernel_taps (kernel); tap++)
    taps.weights[tap] = conifer_kernel (kernel, place - (first + (float) tap));
  return taps;
}

CONIFER_PORTABLE int conifer_index_within (int index, int count) {
  return index < 0 ? 0 : index < count ? index : count - 1;
}
