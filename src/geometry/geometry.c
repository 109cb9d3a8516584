#include "geometry/geometry.h"

ConiferGeometry *conifer_geometry_new (ConiferBeam beam, int columns, int rows, int n_views) {
  ConiferGeometry *geometry =
      g_atomic_rc_box_alloc0 (sizeof (ConiferGeometry) + (size_t) n_views * sizeof (ConiferView));
  geometry->beam = beam;
  geometry->columns = columns;
  geometry->rows = rows;
  geometry->n_views = n_views;
  return geometry;
}

static ConiferView view_at_zero (const ConiferOrbit *orbit) {
  gboolean cone = orbit->beam == CONIFER_BEAM_CONE;
  double c = cos (orbit->tilt_deg * G_PI / 180), s = sin (orbit->tilt_deg * G_PI / 180);
  ConiferView view = {
    .source_mm = { 0, cone ? -orbit->source_axis_mm : 1, 0 },
    .detector_mm = { 0, cone ? orbit->source_detector_mm - orbit->source_axis_mm : 0, 0 },
    .column_step_mm = conifer_vec3_scale ((ConiferVec3){ c, 0, s }, orbit->pixel_width_mm),
    .row_step_mm = conifer_vec3_scale ((ConiferVec3){ s, 0, -c }, orbit->pixel_height_mm),
  };
  double columns_off = (orbit->columns - 1) / 2.0 - orbit->centre_column;
  double rows_off = (orbit->rows - 1) / 2.0 - orbit->centre_row;
  view.detector_mm = conifer_vec3_step (view.detector_mm, columns_off, view.column_step_mm);
  view.detector_mm = conifer_vec3_step (view.detector_mm, rows_off, view.row_step_mm);
  return view;
}

double conifer_orbit_usual_arc_deg (const ConiferOrbit *orbit) {
  gboolean repeats =
      orbit->beam == CONIFER_BEAM_PARALLEL && orbit->helix_pitch_mm == 0 && orbit->laminography_deg == 0;
  return repeats ? 180 : 360;
}

double *conifer_orbit_progress_deg (const double *angles_deg, int n_views) {
  double low_deg = angles_deg[0], high_deg = angles_deg[0];
  for (int v = 1; v < n_views; v++) {
    low_deg = MIN (low_deg, angles_deg[v]);
    high_deg = MAX (high_deg, angles_deg[v]);
  }
  double *progress_deg = g_new0 (double, n_views);
  for (int v = 1; v < n_views; v++) {
    double step_deg = angles_deg[v] - angles_deg[v - 1];
    progress_deg[v] = progress_deg[v - 1] + (high_deg - low_deg > 361 ? step_deg : remainder (step_deg, 360));
  }
  double whole_deg = progress_deg[n_views - 1];
  for (int v = 0; v < n_views; v++)
    progress_deg[v] = copysign (1, whole_deg) * (progress_deg[v] - whole_deg / 2);
  return progress_deg;
}

/* Seen from the sample, the scanner turns the other way. */
static ConiferVec3 carry (ConiferVec3 at_zero, const ConiferOrbit *orbit, double angle_deg) {
  double c = cos (orbit->laminography_deg * G_PI / 180), s = sin (orbit->laminography_deg * G_PI / 180);
  ConiferVec3 dipped = { at_zero.x, c * at_zero.y + s * at_zero.z, c * at_zero.z - s * at_zero.y };
  return conifer_vec3_turn_about_z (dipped, -angle_deg * G_PI / 180);
}

ConiferGeometry *conifer_geometry_new_orbit (const ConiferOrbit *orbit, const double *angles_deg,
                                             int n_views) {
  ConiferGeometry *geometry = conifer_geometry_new (orbit->beam, orbit->columns, orbit->rows, n_views);
  if (n_views < 1)
    return geometry;
  g_autofree double *used_deg = g_new (double, n_views);
  for (int v = 0; v < n_views; v++)
    used_deg[v] = angles_deg != NULL ? angles_deg[v] : conifer_orbit_usual_arc_deg (orbit) * v / n_views;
  g_autofree double *progress_deg = conifer_orbit_progress_deg (used_deg, n_views);
  ConiferView zero = view_at_zero (orbit);
  for (int v = 0; v < n_views; v++) {
    ConiferView *view = &geometry->views[v];
    *view = (ConiferView){
      .source_mm = carry (zero.source_mm, orbit, used_deg[v]),
      .detector_mm = carry (zero.detector_mm, orbit, used_deg[v]),
      .column_step_mm = carry (zero.column_step_mm, orbit, used_deg[v]),
      .row_step_mm = carry (zero.row_step_mm, orbit, used_deg[v]),
    };
    double height_mm = orbit->helix_pitch_mm * progress_deg[v] / 360;
    view->detector_mm.z += height_mm;
    view->source_mm.z += orbit->beam == CONIFER_BEAM_CONE ? height_mm : 0;
  }
  return geometry;
}

ConiferGeometry *conifer_geometry_ref (const ConiferGeometry *geometry) {
  return g_atomic_rc_box_acquire ((ConiferGeometry *) geometry);
}

void conifer_geometry_unref (ConiferGeometry *geometry) {
  g_atomic_rc_box_release (geometry);
}

ConiferVec3 conifer_geometry_pixel_mm (const ConiferGeometry *geometry, int view, double column, double row) {
  const ConiferView *vectors = &geometry->views[view];
  ConiferVec3 on_middle_row = conifer_vec3_step (vectors->detector_mm, column - (geometry->columns - 1) / 2.0,
                                                 vectors->column_step_mm);
  return conifer_vec3_step (on_middle_row, row - (geometry->rows - 1) / 2.0, vectors->row_step_mm);
}

void conifer_geometry_camera (const ConiferGeometry *geometry, int view, double matrix[3][4]) {
  const ConiferView *vectors = &geometry->views[view];
  gboolean cone = geometry->beam == CONIFER_BEAM_CONE;
  ConiferVec3 first_pixel = conifer_geometry_pixel_mm (geometry, view, 0, 0);
  ConiferVec3 origin = cone ? vectors->source_mm : first_pixel;
  ConiferVec3 basis[3] = { vectors->column_step_mm, vectors->row_step_mm,
                           cone ? conifer_vec3_sub (first_pixel, origin) : vectors->source_mm };
  double determinant = conifer_vec3_dot (basis[0], conifer_vec3_cross (basis[1], basis[2]));
  for (int k = 0; k < 3; k++) {
    ConiferVec3 dual =
        conifer_vec3_scale (conifer_vec3_cross (basis[(k + 1) % 3], basis[(k + 2) % 3]), 1 / determinant);
    gboolean constant = k == 2 && !cone;
    matrix[k][0] = constant ? 0 : dual.x;
    matrix[k][1] = constant ? 0 : dual.y;
    matrix[k][2] = constant ? 0 : dual.z;
    matrix[k][3] = constant ? 1 : -conifer_vec3_dot (dual, origin);
  }
}

ConiferVec3 conifer_grid_voxel_mm (const ConiferGrid *grid, double column, double row, double slice) {
  ConiferVec3 voxels = { column - (grid->size[0] - 1) / 2.0, (grid->size[1] - 1) / 2.0 - row,
                         (grid->size[2] - 1) / 2.0 - slice };
  return conifer_vec3_step (grid->centre_mm, grid->voxel_mm, voxels);
}

ConiferVec3 conifer_grid_index (const ConiferGrid *grid, ConiferVec3 point_mm) {
  ConiferVec3 voxels = conifer_vec3_scale (conifer_vec3_sub (point_mm, grid->centre_mm), 1 / grid->voxel_mm);
  return (ConiferVec3){ (grid->size[0] - 1) / 2.0 + voxels.x, (grid->size[1] - 1) / 2.0 - voxels.y,
                        (grid->size[2] - 1) / 2.0 - voxels.z };
}
