#include "geometry/cylinder.h"

/* From the source squarely to the detector's plane. */
static ConiferVec3 radius_mm (const ConiferView *view) {
  ConiferVec3 normal = conifer_vec3_unit (conifer_vec3_cross (view->column_step_mm, view->row_step_mm));
  return conifer_vec3_scale (
      normal, conifer_vec3_dot (normal, conifer_vec3_sub (view->detector_mm, view->source_mm)));
}

double conifer_cylinder_radius_columns (const ConiferView *unrolled) {
  return conifer_vec3_length (radius_mm (unrolled)) / conifer_vec3_length (unrolled->column_step_mm);
}

ConiferView conifer_cylinder_tangent (const ConiferView *unrolled, double columns_from_middle) {
  ConiferVec3 out_mm = radius_mm (unrolled), step_mm = unrolled->column_step_mm;
  double radius = conifer_cylinder_radius_columns (unrolled);
  double middle = conifer_vec3_dot (conifer_vec3_sub (unrolled->detector_mm, unrolled->source_mm), step_mm)
                  / conifer_vec3_dot (step_mm, step_mm);
  double c = cos ((middle + columns_from_middle) / radius), s = sin ((middle + columns_from_middle) / radius);
  ConiferView tangent = *unrolled;
  tangent.detector_mm = conifer_vec3_step (conifer_vec3_step (unrolled->detector_mm, c - 1, out_mm),
                                           radius * s - middle, step_mm);
  tangent.column_step_mm = conifer_vec3_step (conifer_vec3_scale (step_mm, c), -s / radius, out_mm);
  return tangent;
}

ConiferView conifer_cylinder_flatten (const ConiferView *unrolled, int columns) {
  double half_fan_rad = columns / 2.0 / conifer_cylinder_radius_columns (unrolled);
  ConiferView flat = conifer_cylinder_tangent (unrolled, 0);
  flat.column_step_mm = conifer_vec3_scale (flat.column_step_mm, tan (half_fan_rad) / half_fan_rad);
  return flat;
}
