#include "view/space.h"

#include <glib/gi18n-lib.h>

ConiferVec2 conifer_plane_from_mm (int across, ConiferVec3 point_mm) {
  return (ConiferVec2){ conifer_component (point_mm, conifer_plane_right_axis (across)),
                        -conifer_component (point_mm, conifer_plane_up_axis (across)) };
}

ConiferVec3 conifer_plane_to_mm (int across, ConiferVec2 point, ConiferVec3 through_mm) {
  ConiferVec3 moved = conifer_with_component (through_mm, conifer_plane_right_axis (across), point.x);
  return conifer_with_component (moved, conifer_plane_up_axis (across), -point.y);
}

ConiferRect conifer_plane_rect (int across, ConiferCuboid box_mm) {
  ConiferVec2 bottom_left = conifer_plane_from_mm (across, box_mm.lower);
  ConiferVec2 top_right = conifer_plane_from_mm (across, box_mm.upper);
  return (ConiferRect){ bottom_left.x, top_right.y, top_right.x - bottom_left.x,
                        bottom_left.y - top_right.y };
}

ConiferCuboid conifer_cuboid_new (ConiferVec3 centre, ConiferVec3 extent) {
  return (ConiferCuboid){ conifer_vec3_step (centre, -0.5, extent), conifer_vec3_step (centre, 0.5, extent) };
}

ConiferVec3 conifer_cuboid_centre (ConiferCuboid box) {
  return conifer_vec3_step (box.lower, 0.5, conifer_cuboid_extent (box));
}

ConiferVec3 conifer_cuboid_extent (ConiferCuboid box) {
  return conifer_vec3_sub (box.upper, box.lower);
}

double conifer_cuboid_distance (ConiferCuboid a, ConiferCuboid b) {
  return conifer_vec3_length (conifer_vec3_sub (a.lower, b.lower))
         + conifer_vec3_length (conifer_vec3_sub (a.upper, b.upper));
}

ConiferCuboid conifer_cuboid_of_grid (const ConiferGrid *grid) {
  ConiferVec3 voxels = { grid->size[0], grid->size[1], grid->size[2] };
  return conifer_cuboid_new (grid->centre_mm, conifer_vec3_scale (voxels, grid->voxel_mm));
}

int conifer_nearest_index (const ConiferGrid *grid, int axis, ConiferVec3 point_mm) {
  double index = floor (conifer_component (conifer_grid_index (grid, point_mm), axis) + 0.5);
  return (int) fmin (fmax (index, -1), grid->size[axis]);
}

ConiferVec3 conifer_nearest_voxel_mm (const ConiferGrid *grid, ConiferVec3 point_mm) {
  int index[3];
  for (int axis = 0; axis < 3; axis++) {
    int nearest = conifer_nearest_index (grid, axis, point_mm);
    index[axis] = CLAMP (nearest, 0, grid->size[axis] - 1);
  }
  return conifer_grid_voxel_mm (grid, index[0], index[1], index[2]);
}

const char *conifer_length_unit (const ConiferGrid *grid) {
  return grid && grid->in_pixels ? _ ("px") : _ ("mm");
}

const char *conifer_value_unit (const ConiferGrid *grid) {
  return grid && grid->in_pixels ? _ ("1/px") : _ ("1/mm");
}
