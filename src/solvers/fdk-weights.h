/* How FDK weights a scan, derived from its per-view vectors. Pure functions; any thread. */
#pragma once

#include "device/ray-weights.h"
#include "geometry/course.h"

/* NULL where FDK applies; else the translated reason: another path, or rows along the axis. */
const char *conifer_fdk_obstacle (const ConiferGeometry *geometry);

/* NULL, or a translated warning where FDK runs but lacks data: a short arc, or a steep helix. */
const char *conifer_fdk_caveat (const ConiferGeometry *geometry);

/* Angles are headings; see geometry/course.h. */
typedef struct {
  double section_mm;
  double ahead_mm;               /* from the course up to the middle of what its view sees */
  double arc_rad, least_arc_rad; /* that a section takes: usually, and near the scan's ends */
  double ends_rad[2];
} ConiferFdkHelix;

typedef struct {
  ConiferCourse course;
  ConiferFdkHelix helix;  /* on a helix, whose views have their headings in from_start_rad */
  double arc_deg;         /* over which a slice is seen; opposite parallel views count as one */
  double needed_arc_deg;  /* for every ray through the field of view to be measured */
  int before, after;      /* columns by which filtered rows must reach past the detector */
  double field_radius_mm; /* of the cylinder about the axis that the scan determines */
  ConiferRayWeights views[];
} ConiferFdkWeights;

/* For a scan without an obstacle. Free with g_free (). */
ConiferFdkWeights *conifer_fdk_weights_new (const ConiferGeometry *geometry);
