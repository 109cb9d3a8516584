/* What surrounds a ray in its row, for stencils of radius 2 (device/point.h). */
#pragma once

#include "device/point.h"

CONIFER_PORTABLE float conifer_at_most (float value, float most) {
  return value < most ? value : most;
}

CONIFER_PORTABLE float conifer_within (float value, float size) {
  return conifer_at_least (conifer_at_most (value, size), -size);
}

typedef struct {
  float median; /* of the five */
  float spread; /* between the middle two of the other four: the sample's own slope, whatever the spikes */
} ConiferNeighbours;

CONIFER_PORTABLE ConiferNeighbours conifer_neighbours (const ConiferPoint *p, const float *value) {
  float a = conifer_near (p, value, -2, 0, 0), b = conifer_near (p, value, -1, 0, 0);
  float c = conifer_near (p, value, 1, 0, 0), d = conifer_near (p, value, 2, 0, 0);
  /* A row's end is mirrored, or a spike there would be its own neighbour. */
  a = p->column > 0 ? a : d;
  b = p->column > 0 ? b : c;
  c = p->column + 1 < p->columns ? c : b;
  d = p->column + 1 < p->columns ? d : a;
  float one = conifer_at_least (conifer_at_most (a, b), conifer_at_most (c, d));
  float other = conifer_at_most (conifer_at_least (a, b), conifer_at_least (c, d));
  float low = conifer_at_most (one, other), high = conifer_at_least (one, other);
  ConiferNeighbours around = { conifer_at_least (conifer_at_most (*value, high), low), high - low };
  return around;
}
