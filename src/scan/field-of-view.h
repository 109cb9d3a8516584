/* What a scan sees, and the grid that follows from it. Pure functions. */
#pragma once

#include "geometry/geometry.h"
#include "settings/settings.h"

typedef struct {
  double voxel_mm;            /* a pixel, at the axis */
  double width_mm, height_mm; /* of the detector's shadow there, over all views */
  double middle_z_mm;
  double radius_mm; /* of the cylinder that the scan determines */
} ConiferFieldOfView;

ConiferFieldOfView conifer_field_of_view (const ConiferGeometry *geometry);

/* Takes the grid from the settings, and fills in those that were not given. */
gboolean conifer_grid_choose (const ConiferGeometry *geometry, ConiferSettings *settings, ConiferGrid *grid,
                              GError **error);
