/* A section is reconstructed as if its stretch of the helix were a circular arc. The stretch fades in and
 * out, and each ray's weight is its share of all those that pass along the same line, seen from above (Noo,
 * Defrise, Clackdoyle and Kudo, 2002). That is exact for a sample that is the same in every slice. */
#include "solvers/fdk-helix.h"

#include "geometry/ray.h"

/* Beyond the least arc, so that weights change smoothly along a row. */
#define SPARE_ARC_RAD (20 * G_PI / 180)
/* Of the height that a view sees. Thin sections leave more views to each, and cost more filtering. */
#define THINNEST_SECTION (1 / 16.0)
#define THICKEST_SECTION (1 / 5.0)

/* Narrows the heights that the rays to the detector's top and bottom corners enclose, throughout the field.
 */
static void narrow_to_view (const ConiferGeometry *geometry, int view, double radius_mm, double seen_mm[2]) {
  ConiferVec3 forward = conifer_course_forward (geometry, view);
  gboolean is_top_first = geometry->views[view].row_step_mm.z < 0;
  for (int corner = 0; corner < 4; corner++) {
    gboolean is_first = corner < 2;
    ConiferVec3 pixel = conifer_geometry_pixel_mm (geometry, view, corner % 2 * (geometry->columns - 1),
                                                   is_first ? -0.5 : geometry->rows - 0.5);
    ConiferVec3 ray = conifer_geometry_ray (geometry, view, pixel);
    double slope = ray.z / conifer_vec3_dot (ray, forward);
    double at_axis_mm = pixel.z - slope * conifer_vec3_dot (pixel, forward);
    if (is_first == is_top_first)
      seen_mm[1] = MIN (seen_mm[1], at_axis_mm - fabs (slope) * radius_mm);
    else
      seen_mm[0] = MAX (seen_mm[0], at_axis_mm + fabs (slope) * radius_mm);
  }
}

void conifer_fdk_helix_share_out (ConiferFdkWeights *weights, const ConiferGeometry *geometry) {
  const ConiferCourse *course = &weights->course;
  int count = geometry->n_views;
  g_autofree double *headings_rad = conifer_course_headings_rad (geometry);
  double low_mm = 0, high_mm = 0; /* from the course */
  for (int v = 0; v < count; v++) {
    int before = MAX (v - 1, 0), after = MIN (v + 1, count - 1);
    weights->views[v].gain *= (float) (fabs (headings_rad[after] - headings_rad[before]) / (after - before));
    weights->views[v].from_start_rad = (float) headings_rad[v];
    double seen_mm[2] = { -INFINITY, INFINITY };
    double z_mm = course->height_mm + course->rise_mm_per_rad * headings_rad[v];
    narrow_to_view (geometry, v, weights->field_radius_mm, seen_mm);
    low_mm += (seen_mm[0] - z_mm) / count;
    high_mm += (seen_mm[1] - z_mm) / count;
  }

  double first_rad = headings_rad[0], last_rad = headings_rad[count - 1];
  double half_step_rad = fabs (last_rad - first_rad) / (count - 1) / 2, rise = fabs (course->rise_mm_per_rad);
  double least_rad = weights->needed_arc_deg * G_PI / 180 + SPARE_ARC_RAD;
  double seen_mm = MAX (high_mm - low_mm, 0), needed_mm = least_rad * rise;
  double section_mm = CLAMP ((seen_mm - needed_mm) / 3, THINNEST_SECTION * MAX (seen_mm, needed_mm),
                             THICKEST_SECTION * MAX (seen_mm, needed_mm));
  weights->helix = (ConiferFdkHelix){
    .section_mm = section_mm,
    .ahead_mm = (low_mm + high_mm) / 2,
    .arc_rad = MAX ((seen_mm - section_mm) / rise, least_rad),
    .least_arc_rad = least_rad,
    .ends_rad = { MIN (first_rad, last_rad) - half_step_rad, MAX (first_rad, last_rad) + half_step_rad },
  };
  weights->arc_deg = MIN (seen_mm / rise, fabs (last_rad - first_rad) + 2 * half_step_rad) * 180 / G_PI;
}

static int section_of (const ConiferFdkHelix *helix, const ConiferGrid *grid, int slice) {
  /* Off the round numbers at which slices lie, or rounding would choose their sections. */
  double place = conifer_grid_voxel_mm (grid, 0, 0, slice).z / helix->section_mm + 0.4987;
  return (int) floor (CLAMP (place, -1e9, 1e9));
}

int conifer_fdk_helix_section (const ConiferFdkWeights *weights, int n_views, const ConiferGrid *grid,
                               int slice, ConiferRange *range, ConiferRayWeights *views) {
  const ConiferFdkHelix *helix = &weights->helix;
  int section = section_of (helix, grid, slice), end = slice + 1;
  while (end < grid->size[2] && section_of (helix, grid, end) == section)
    end++;
  double middle_rad = (section * helix->section_mm - helix->ahead_mm - weights->course.height_mm)
                      / weights->course.rise_mm_per_rad;
  /* Near the scan's ends, views that see only part of the section do better than none. */
  double from_rad = MAX (MIN (middle_rad - helix->arc_rad / 2, helix->ends_rad[1] - helix->least_arc_rad),
                         helix->ends_rad[0]);
  double to_rad = MIN (MAX (middle_rad + helix->arc_rad / 2, helix->ends_rad[0] + helix->least_arc_rad),
                       helix->ends_rad[1]);
  *range = (ConiferRange){ 0 };
  for (int v = 0; v < n_views; v++) {
    double heading_rad = weights->views[v].from_start_rad;
    views[v] = weights->views[v];
    views[v].from_start_rad = (float) (heading_rad - from_rad);
    views[v].to_end_rad = (float) (to_rad - heading_rad);
    views[v].fade_rad = (float) MIN ((to_rad - from_rad) / 2, G_PI);
    if (views[v].gain == 0 || heading_rad <= from_rad || heading_rad >= to_rad)
      continue;
    range->first = range->count > 0 ? range->first : v;
    range->count = v + 1 - range->first;
  }
  return end - slice;
}
