/* Differences that several steps take (device/point.h). Those across the volume's faces are zero. */
#pragma once

#include "device/point.h"

/* The 7-point Laplacian at the neighbour (i, j, k). */
CONIFER_PORTABLE float conifer_laplacian (const ConiferPoint *p, const float *x, int i, int j, int k) {
  return conifer_near (p, x, i - 1, j, k) + conifer_near (p, x, i + 1, j, k)
         + conifer_near (p, x, i, j - 1, k) + conifer_near (p, x, i, j + 1, k)
         + conifer_near (p, x, i, j, k - 1) + conifer_near (p, x, i, j, k + 1)
         - 6 * conifer_near (p, x, i, j, k);
}

/* 1 where this element has a neighbour before it (or after it) along an axis, else 0. */
CONIFER_PORTABLE float conifer_has_before (int index) {
  return index > 0 ? 1.0f : 0.0f;
}

CONIFER_PORTABLE float conifer_has_after (int index, int count) {
  return index + 1 < count ? 1.0f : 0.0f;
}

/* S, which takes away so much of the second differences within a slice and between slices. S' = S. */
typedef struct {
  float level, upright;
} ConiferSharpening;

CONIFER_PORTABLE float conifer_sharpened (const ConiferPoint *p, const float *x, ConiferSharpening s) {
  float upright = conifer_near (p, x, 0, 0, -1) + conifer_near (p, x, 0, 0, 1) - 2 * *x;
  return *x - s.level * (conifer_laplacian (p, x, 0, 0, 0) - upright) - s.upright * upright;
}
