/* A frame of the part's own: an origin, and right-handed unit axes, in the sample's space. Any thread. */
#pragma once

#include "analysis/field.h"
#include "base/monitor.h"

typedef struct {
  ConiferVec3 origin_mm;
  ConiferVec3 axes[3]; /* its x, y and z */
} ConiferPose;

#define CONIFER_POSE_IDENTITY ((ConiferPose){ { 0, 0, 0 }, { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } })

gboolean conifer_pose_is_identity (const ConiferPose *pose);

/* Between the frame's coordinates and the sample's. */
ConiferVec3 conifer_pose_to_space (const ConiferPose *pose, ConiferVec3 point_mm);
ConiferVec3 conifer_pose_from_space (const ConiferPose *pose, ConiferVec3 point_mm);
ConiferVec3 conifer_pose_direction_to_space (const ConiferPose *pose, ConiferVec3 direction);
ConiferVec3 conifer_pose_direction_from_space (const ConiferPose *pose, ConiferVec3 direction);

/* Turned anticlockwise about a line of the sample's space, whose points keep their coordinates. */
ConiferPose conifer_pose_turn (const ConiferPose *pose, ConiferVec3 pivot_mm, ConiferVec3 axis,
                               double angle_rad);
/* Its origin is the first point, x runs to the second, and the third lies in its xy plane. z is the normal
 * that points up. FALSE if they lie on a line. */
gboolean conifer_pose_from_points (const ConiferVec3 points_mm[3], ConiferPose *pose);
/* z runs along the axis or against it, whichever is up, and x is as near to the sample's as may be. */
ConiferPose conifer_pose_along (ConiferVec3 origin_mm, ConiferVec3 axis);
/* The material's centre, and the axes of its surface. z is the axis that differs most from the other two:
 * along a rod, across a plate. x is the longer of the others. */
gboolean conifer_pose_of_part (const ConiferField *field, ConiferPose *pose, const ConiferMonitor *monitor,
                               GError **error);

/* The grid, in the frame's coordinates, that holds all of `grid` with voxels of the same size. */
ConiferGrid conifer_pose_grid (const ConiferPose *pose, const ConiferGrid *grid);
