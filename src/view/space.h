/* How the sample's space lies on the screen. Axes are numbered x, y, z from 0.
 *
 * No slice is mirrored: across z it is seen from above (x right, y up), across y from the source at angle 0
 * (x right, z up), and across x from the +x side (y right, z up). A slice's plane is in mm with y downward.
 */
#pragma once

#include "geometry/geometry.h"
#include "view/image.h"

typedef struct {
  ConiferVec3 lower, upper;
} ConiferCuboid;

static inline double conifer_component (ConiferVec3 vector, int axis) {
  return (const double[]){ vector.x, vector.y, vector.z }[axis];
}

static inline ConiferVec3 conifer_with_component (ConiferVec3 vector, int axis, double value) {
  return (ConiferVec3){ axis == 0 ? value : vector.x, axis == 1 ? value : vector.y,
                        axis == 2 ? value : vector.z };
}

static inline int conifer_plane_right_axis (int across) {
  return across == 0 ? 1 : 0;
}

static inline int conifer_plane_up_axis (int across) {
  return across == 2 ? 1 : 2;
}

ConiferVec2 conifer_plane_from_mm (int across, ConiferVec3 point_mm);
/* The point of the plane that passes through through_mm. */
ConiferVec3 conifer_plane_to_mm (int across, ConiferVec2 point, ConiferVec3 through_mm);
ConiferRect conifer_plane_rect (int across, ConiferCuboid box_mm);

ConiferCuboid conifer_cuboid_new (ConiferVec3 centre, ConiferVec3 extent);
ConiferVec3 conifer_cuboid_centre (ConiferCuboid box);
ConiferVec3 conifer_cuboid_extent (ConiferCuboid box);
/* How far apart their corners are, in sum. */
double conifer_cuboid_distance (ConiferCuboid a, ConiferCuboid b);

/* To the outer faces of the outer voxels. */
ConiferCuboid conifer_cuboid_of_grid (const ConiferGrid *grid);
/* The column, row or slice that holds a point; it may lie outside the grid. */
int conifer_nearest_index (const ConiferGrid *grid, int axis, ConiferVec3 point_mm);
/* The centre of the nearest voxel inside the grid. */
ConiferVec3 conifer_nearest_voxel_mm (const ConiferGrid *grid, ConiferVec3 point_mm);

/* Translated: "mm" and "1/mm", or "px" and "1/px" for a grid in pixels. The grid may be NULL. */
const char *conifer_length_unit (const ConiferGrid *grid);
const char *conifer_value_unit (const ConiferGrid *grid);
