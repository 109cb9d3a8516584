/* Slices and slabs at any angle, and whole volumes in another frame. They need a field in memory, and work on
 * all cores. Any thread. */
#pragma once

#include "analysis/pose.h"

typedef enum { CONIFER_SLAB_MEAN, CONIFER_SLAB_MAXIMUM, CONIFER_SLAB_MINIMUM } ConiferSlabMode;

typedef struct {
  int width, height;
  ConiferVec3 first_mm; /* the centre of the top left pixel */
  ConiferVec3 column_step_mm, row_step_mm;
  /* Rounded to whole voxels, whose centres lie in the plane and on either side of it. With an even number,
   * the odd one lies behind it. */
  double thickness_mm;
  ConiferSlabMode mode;
} ConiferSection;

/* One of the slices of a grid that lies in the frame, as it is seen unmirrored: across z from above, across y
 * with x to the right, and across x with y to the right. */
ConiferSection conifer_section_of_grid (const ConiferPose *pose, const ConiferGrid *grid, int across,
                                        int index);

/* Fills width x height pixels, trilinearly. Those outside the volume are NaN. */
void conifer_section_sample (const ConiferField *field, const ConiferSection *section, float *pixels);

/* The volume on conifer_pose_grid (), with 0 outside the field and with no project. */
ConiferResult *conifer_resample (const ConiferField *field, const ConiferPose *pose,
                                 const ConiferMonitor *monitor, GError **error);
