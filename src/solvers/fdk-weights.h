/* How FDK weights a scan, derived from its per-view vectors. Pure functions; any thread. */
#pragma once

#include "device/ray-weights.h"
#include "geometry/geometry.h"

/* NULL where FDK applies; else the translated reason: a helix, laminography, rows along the axis. */
const char *conifer_fdk_obstacle (const ConiferGeometry *geometry);

/* NULL, or a translated warning where FDK runs but lacks data: an arc too short for the fan. */
const char *conifer_fdk_caveat (const ConiferGeometry *geometry);

typedef struct {
  double arc_deg;         /* that the views cover; opposite parallel views count as one */
  double needed_arc_deg;  /* for every ray through the field of view to be measured */
  int before, after;      /* columns by which filtered rows must reach past the detector */
  double field_radius_mm; /* of the cylinder about the axis that the scan determines */
  ConiferRayWeights views[];
} ConiferFdkWeights;

/* For a scan without an obstacle. Free with g_free (). */
ConiferFdkWeights *conifer_fdk_weights_new (const ConiferGeometry *geometry);
