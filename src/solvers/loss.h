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
  return period > 0 && view % (period > 0 ? period : 1) == period / 2 ? 0.0f : 1.0f;
}
