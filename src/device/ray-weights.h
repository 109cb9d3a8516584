/* What a detector row is multiplied by, and padded with, before it is filtered. Compiled for the CPU and for
 * CUDA; solvers/fdk-weights.c derives the numbers from the per-view vectors. */
#pragma once

#include "base/portable.h"

#include <math.h>

/* One view. Each triple is an affine function of the pixel: [0] + [1] column + [2] row. */
typedef struct {
  /* The ray in a frame that turns with the view: toward the detector, sideways, and up. In parallel beam
   * `forward` is 1, `upward` is 0 and `sideways` is the ray's distance from the axis. */
  float forward[3], sideways[3], upward[3];
  float gain; /* the view's share of the turn, with every constant of the inversion formula */
  int cone;
  /* A short scan: the angle from its start and to its end, and how far it exceeds half a turn. */
  int short_scan;
  float from_start_rad, to_end_rad, excess_rad;
  /* An offset detector, whose long side has sideways / forward of the sign of `long_side` (0: not offset).
   * Rays are measured twice up to `overlap`, and change over in the last `blend` of it. */
  float long_side, overlap, blend;
  /* A stretch of a helix, where this is not 0. It has a start and an end as a short scan has, and fades in
   * and out over this angle. */
  float fade_rad;
} ConiferRayWeights;

/* Rises smoothly from 0 to 1 over a width, with ramp (t) + ramp (width - t) = 1. */
CONIFER_PORTABLE float conifer_smooth_ramp (float position, float width) {
  if (position >= width)
    return 1;
  if (position <= 0)
    return 0;
  float sine = sinf (1.57079633f * position / width);
  return sine * sine;
}

CONIFER_PORTABLE float conifer_ray_affine (const float terms[3], float column, float row) {
  return terms[0] + terms[1] * column + terms[2] * row;
}

/* With that of the opposite slope it sums to 2. */
CONIFER_PORTABLE float conifer_ray_side_weight (const ConiferRayWeights *view, float slope) {
  if (view->long_side == 0)
    return 1;
  float change = conifer_smooth_ramp (fabsf (slope) - (view->overlap - view->blend), view->blend);
  return slope * view->long_side > 0 ? 1 + change : 1 - change;
}

CONIFER_PORTABLE float conifer_helix_fade (const ConiferRayWeights *view, float further_rad) {
  return conifer_smooth_ramp (view->from_start_rad + further_rad, view->fade_rad)
         * conifer_smooth_ramp (view->to_end_rad - further_rad, view->fade_rad);
}

/* Over the view that lies this much further on, and all that lie whole turns from it. */
CONIFER_PORTABLE float conifer_helix_fades (const ConiferRayWeights *view, float further_rad) {
  const float turn_rad = 6.28318531f;
  int last = (int) floorf ((view->to_end_rad - further_rad) / turn_rad);
  float sum = 0;
  for (int turn = -(int) floorf ((view->from_start_rad + further_rad) / turn_rad); turn <= last; turn++)
    sum += conifer_helix_fade (view, further_rad + (float) turn * turn_rad);
  return sum;
}

/* A ray's share among all in the stretch that follow the same line, seen from above. */
CONIFER_PORTABLE float conifer_helix_share (const ConiferRayWeights *view, float slope) {
  float side = conifer_ray_side_weight (view, slope), own = side * conifer_helix_fade (view, 0);
  if (!(own > 0))
    return 0;
  float opposite_rad = 3.14159265f + (view->cone ? 2 * atanf (slope) : 0);
  return own / (side * conifer_helix_fades (view, 0) + (2 - side) * conifer_helix_fades (view, opposite_rad));
}

/* Relative to `gain`. The rays along a line sum to 1 in a short scan or a helix, and to 2 in a whole turn. */
CONIFER_PORTABLE float conifer_ray_redundancy (const ConiferRayWeights *view, float slope) {
  if (view->short_scan) { /* Parker's weights, stretched over the whole arc */
    float twice_fan_rad = 2 * atanf (slope);
    return conifer_smooth_ramp (view->from_start_rad, view->excess_rad - twice_fan_rad)
           * conifer_smooth_ramp (view->to_end_rad, view->excess_rad + twice_fan_rad);
  }
  return view->fade_rad > 0 ? conifer_helix_share (view, slope) : conifer_ray_side_weight (view, slope);
}

/* `row` counts from the top of the whole detector. */
CONIFER_PORTABLE float conifer_ray_weight (const ConiferRayWeights *view, int column, int row) {
  float forward = conifer_ray_affine (view->forward, (float) column, (float) row);
  float sideways = conifer_ray_affine (view->sideways, (float) column, (float) row);
  float upward = conifer_ray_affine (view->upward, (float) column, (float) row);
  float cosine = view->cone ? forward / sqrtf (forward * forward + sideways * sideways + upward * upward) : 1;
  return view->gain * cosine * conifer_ray_redundancy (view, sideways / forward);
}

/* Position p of a padded row of `length` holds factor x (the weighted sample at the returned column). The row
 * itself lies at 0 .. columns - 1, and each end sample fades out over `taper` positions, the first one
 * wrapping round. After filtering, column c (negative too) is at position (c + length) % length. */
CONIFER_PORTABLE int conifer_filter_source (int position, int columns, int length, int taper, float *factor) {
  if (position < columns) {
    *factor = 1;
    return position;
  }
  int after = position - (columns - 1), before = length - position;
  *factor = conifer_smooth_ramp ((float) (taper - (after <= before ? after : before)), (float) taper + 1e-3f);
  return after <= before ? columns - 1 : 0;
}
