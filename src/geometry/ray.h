#pragma once

#include "geometry/geometry.h"

/* The direction, of any length, of the view's ray that reaches a point. */
static inline ConiferVec3 conifer_geometry_ray (const ConiferGeometry *geometry, int view,
                                                ConiferVec3 point_mm) {
  ConiferVec3 source = geometry->views[view].source_mm;
  return geometry->beam == CONIFER_BEAM_CONE ? conifer_vec3_sub (point_mm, source) : source;
}
