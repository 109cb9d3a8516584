/* The vectors that a scanner recorded: the axis that they imply, and moving them to another. */
#include "scan/trajectory.h"

#include "geometry/picture-shift.h"

static void set_pitch (ConiferView *view, const ConiferOrbit *orbit) {
  view->column_step_mm = conifer_vec3_scale (conifer_vec3_unit (view->column_step_mm), orbit->pixel_width_mm);
  view->row_step_mm = conifer_vec3_scale (conifer_vec3_unit (view->row_step_mm), orbit->pixel_height_mm);
}

static ConiferVec3 normal_of (const ConiferView *view) {
  return conifer_vec3_unit (conifer_vec3_cross (view->column_step_mm, view->row_step_mm));
}

/* Where the ray that strikes the detector squarely passes the axis. */
static double central_height_mm (const ConiferView *view, ConiferBeam beam) {
  ConiferVec3 from = beam == CONIFER_BEAM_CONE ? view->source_mm : view->detector_mm,
              along = normal_of (view);
  return from.z - along.z * (from.x * along.x + from.y * along.y) / (along.x * along.x + along.y * along.y);
}

static void project_axis_point (double camera[3][4], double z_mm, double pixel[2]) {
  for (int i = 0; i < 2; i++)
    pixel[i] = (camera[i][2] * z_mm + camera[i][3]) / (camera[2][2] * z_mm + camera[2][3]);
}

static double round_to_thousandths (double value, double otherwise) {
  return isfinite (value) ? round (value * 1000) / 1000 + 0.0 : otherwise;
}

/* Averaged over the views: the column and the row of the central ray, and the tilt. */
static void measure_axis (const ConiferGeometry *geometry, double pixel[2], double *tilt_deg) {
  pixel[0] = pixel[1] = *tilt_deg = 0;
  for (int i = 0; i < geometry->n_views; i++) {
    const ConiferView *view = &geometry->views[i];
    double camera[3][4], here[2], above[2], height_mm = central_height_mm (view, geometry->beam);
    conifer_geometry_camera (geometry, i, camera);
    project_axis_point (camera, height_mm, here);
    project_axis_point (camera, height_mm + conifer_vec3_length (view->row_step_mm), above);
    double lean_rad = atan2 ((above[0] - here[0]) * conifer_vec3_length (view->column_step_mm),
                             (here[1] - above[1]) * conifer_vec3_length (view->row_step_mm));
    pixel[0] += here[0] / geometry->n_views;
    pixel[1] += here[1] / geometry->n_views;
    *tilt_deg += remainder (lean_rad * 180 / G_PI, 90) / geometry->n_views; /* quarter turns are no tilt */
  }
}

ConiferGeometry *conifer_trajectory_copy_vectors (const ConiferTrajectory *trajectory, ConiferBeam beam) {
  const ConiferStoredScan *stored = &trajectory->stored;
  ConiferGeometry *geometry = conifer_geometry_new (beam, stored->columns, stored->rows, stored->n_views);
  memcpy (geometry->views, trajectory->vectors->data, (size_t) stored->n_views * sizeof (ConiferView));
  return geometry;
}

void conifer_trajectory_take_scanners_vectors (ConiferTrajectory *trajectory,
                                               const ConiferSettings *settings) {
  const ConiferStoredScan *stored = &trajectory->stored;
  ConiferOrbit orbit = conifer_trajectory_orbit (trajectory, settings);
  trajectory->vectors = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (ConiferView)),
                                             stored->scan->vectors, (guint) stored->n_views);
  if (!conifer_trajectory_check_known (trajectory, settings, NULL))
    return;
  if (stored->scan->vectors_lack_pitch
      || conifer_settings_differ (settings, stored->scanner, CONIFER_KEY_PIXEL))
    for (guint i = 0; i < trajectory->vectors->len; i++)
      set_pitch (&g_array_index (trajectory->vectors, ConiferView, i), &orbit);

  g_autoptr (ConiferGeometry) geometry = conifer_trajectory_copy_vectors (trajectory, orbit.beam);
  double pixel[2], tilt_deg;
  int across = trajectory->framing.quarter_turns % 2;
  measure_axis (geometry, pixel, &tilt_deg);
  ConiferOrbit *usual = &trajectory->usual;
  usual->centre_column = round_to_thousandths (pixel[across], usual->centre_column);
  usual->centre_row = round_to_thousandths (pixel[1 - across], usual->centre_row);
  usual->tilt_deg = round_to_thousandths (tilt_deg, 0);
}

/* The picture turns clockwise about the pixel that lies this far from the detector's middle. */
static void turn_picture (ConiferView *view, const double pivot[2], double angle_deg) {
  double c = cos (angle_deg * G_PI / 180), s = sin (angle_deg * G_PI / 180);
  double aspect = conifer_vec3_length (view->column_step_mm) / conifer_vec3_length (view->row_step_mm);
  ConiferVec3 column_step_mm = view->column_step_mm, row_step_mm = view->row_step_mm;
  conifer_view_follow_picture (view, -pivot[0], -pivot[1]);
  view->column_step_mm = conifer_vec3_step (conifer_vec3_scale (column_step_mm, c), -s * aspect, row_step_mm);
  view->row_step_mm = conifer_vec3_step (conifer_vec3_scale (row_step_mm, c), s / aspect, column_step_mm);
  conifer_view_follow_picture (view, pivot[0], pivot[1]);
}

void conifer_trajectory_move_scanners_axis (const ConiferTrajectory *trajectory,
                                            const ConiferSettings *settings, ConiferGeometry *geometry) {
  ConiferOrbit used = conifer_trajectory_orbit (trajectory, settings);
  const ConiferOrbit *recorded = &trajectory->usual;
  int across = trajectory->framing.quarter_turns % 2;
  double moved[2], pivot[2];
  moved[across] = used.centre_column - recorded->centre_column;
  moved[1 - across] = used.centre_row - recorded->centre_row;
  pivot[across] = used.centre_column;
  pivot[1 - across] = used.centre_row;
  pivot[0] -= (geometry->columns - 1) / 2.0;
  pivot[1] -= (geometry->rows - 1) / 2.0;
  for (ConiferView *view = geometry->views; view < geometry->views + geometry->n_views; view++) {
    conifer_view_follow_picture (view, moved[0], moved[1]);
    if (used.tilt_deg != recorded->tilt_deg)
      turn_picture (view, pivot, used.tilt_deg - recorded->tilt_deg);
  }
}
