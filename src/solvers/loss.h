/* How much each ray counts, for steps on projections (device/point.h). */
#pragma once

#include "device/point.h"

/* exp (-hardness g) for g from 0 to 10, in a form that vectorises: the share of the photons that arrived. */
CONIFER_PORTABLE float conifer_statistical_weight (float g, float hardness) {
  float u = hardness * conifer_at_least (g, 0);
  u = (u < 10 ? u : 10) / 16;
  float w = 1 / (1 + u * (1 + u * (0.5f + u * (1 / 6.0f + u / 24))));
  w *= w;
  w *= w;
  w *= w;
  return w * w;
}

/* 0 for the middle view of every `period`, which is held out; else 1. A period of 0 keeps all. */
CONIFER_PORTABLE float conifer_view_kept (int view, int period) {
  /* A division under a condition would keep the CPU's loop from vectorising. */
  unsigned phase = (unsigned) view % ((unsigned) period + (period == 0));
  return (period > 0) & (phase == (unsigned) period / 2) ? 0.0f : 1.0f;
}

/* In place of a period, for data that have no views: one element in eight is held out, as if at random. */
enum { CONIFER_HOLD_OUT_SCATTERED = -1 };

CONIFER_PORTABLE float conifer_element_kept (const ConiferPoint *p, int period) {
  unsigned bits = (unsigned) p->column * 0x9e3779b1U + (unsigned) p->row * 0x85ebca77U
                  + (unsigned) p->plane * 0xc2b2ae3dU;
  bits = (bits ^ bits >> 15) * 0x846ca68bU;
  unsigned eighth = (bits >> 29) + (period < 0 ? 0U : 1U); /* without a branch, which would not vectorise */
  return conifer_view_kept (p->plane, period) * (float) (int) ((eighth + 7) >> 3);
}
