#include "scan/trajectory.h"

#include "base/setting-error.h"
#include "geometry/picture-shift.h"
#include "geometry/ray.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

#define WIDEST_CURVED_FAN_DEG 100 /* the plane that takes its place has coarser pixels, the wider it is */

gboolean conifer_trajectory_check_known (const ConiferTrajectory *trajectory, const ConiferSettings *settings,
                                         GError **error) {
  const ConiferStoredScan *stored = &trajectory->stored;
  gboolean needs_pitch =
      !trajectory->vectors || (!trajectory->vectors_given && stored->scan->vectors_lack_pitch);
  if (!trajectory->vectors && conifer_settings_is (settings, CONIFER_KEY_BEAM, "cone")) {
    if (!conifer_settings_text (settings, CONIFER_KEY_SOURCE_AXIS))
      return conifer_set_setting_error (error, "source-axis",
                                        _ ("the distance from the source to the axis is missing. A cone beam "
                                           "needs source-axis, source-detector and pixel"));
    if (!conifer_settings_text (settings, CONIFER_KEY_SOURCE_DETECTOR))
      return conifer_set_setting_error (error, "source-detector",
                                        _ ("the distance from the source to the detector is missing"));
  }
  if (needs_pitch && !conifer_settings_text (settings, CONIFER_KEY_PIXEL))
    return conifer_set_setting_error (error, "pixel", _ ("the detector’s pixel pitch is missing"));
  if (stored->columns == 0 || stored->rows == 0 || stored->n_views == 0)
    return conifer_set_setting_error (error, "detector",
                                      _ ("without the images, their size or number is unknown"));
  return TRUE;
}

ConiferOrbit conifer_trajectory_orbit (const ConiferTrajectory *trajectory, const ConiferSettings *settings) {
  const ConiferStoredScan *stored = &trajectory->stored;
  const ConiferOrbit *usual = &trajectory->usual;
  double pitch_mm[2] = { 0 };
  int n_pitches = conifer_settings_numbers (settings, CONIFER_KEY_PIXEL, pitch_mm);
  return (ConiferOrbit){
    .beam = conifer_settings_choice (settings, CONIFER_KEY_BEAM),
    .columns = stored->columns,
    .rows = stored->rows,
    .source_axis_mm = conifer_settings_number (settings, CONIFER_KEY_SOURCE_AXIS, 0),
    .source_detector_mm = conifer_settings_number (settings, CONIFER_KEY_SOURCE_DETECTOR, 0),
    .pixel_width_mm = pitch_mm[0],
    .pixel_height_mm = pitch_mm[n_pitches == 2],
    .centre_column = conifer_settings_number (settings, CONIFER_KEY_CENTRE, usual->centre_column),
    .centre_row = conifer_settings_number (settings, CONIFER_KEY_CENTRE_ROW, usual->centre_row),
    .tilt_deg = conifer_settings_number (settings, CONIFER_KEY_TILT, usual->tilt_deg),
    .helix_pitch_mm = conifer_settings_number (settings, CONIFER_KEY_HELIX_PITCH, 0),
    .laminography_deg = conifer_settings_number (settings, CONIFER_KEY_LAMINOGRAPHY, 0),
  };
}

double *conifer_trajectory_angles (const ConiferTrajectory *trajectory, const ConiferSettings *settings) {
  const GArray *given = trajectory->angles_deg;
  double *angles_deg = g_memdup2 (given->data, given->len * sizeof (double));
  if (conifer_settings_is (settings, CONIFER_KEY_DIRECTION, "reversed"))
    for (guint i = 1; i < given->len; i++)
      angles_deg[i] = 2 * angles_deg[0] - angles_deg[i];
  return angles_deg;
}

static gboolean check_vectors (const ConiferGeometry *geometry, GError **error) {
  for (int i = 0; i < geometry->n_views; i++) {
    const ConiferView *view = &geometry->views[i];
    ConiferVec3 ray = conifer_geometry_ray (geometry, i, view->detector_mm);
    ConiferVec3 normal =
        conifer_vec3_cross (conifer_vec3_unit (view->column_step_mm), conifer_vec3_unit (view->row_step_mm));
    if (!(fabs (conifer_vec3_dot (normal, conifer_vec3_unit (ray))) > 1e-3))
      return conifer_set_setting_error (error, "vectors",
                                        _ ("in view %d the rays do not cross the detector: a step is zero, "
                                           "the steps are parallel, or the source lies in their plane"),
                                        i);
  }
  return TRUE;
}

static gboolean check_orbit (const ConiferTrajectory *trajectory, const ConiferOrbit *orbit,
                             const double *angles_deg, const ConiferSettings *settings, GError **error) {
  char first[G_ASCII_DTOSTR_BUF_SIZE], second[G_ASCII_DTOSTR_BUF_SIZE];
  if (orbit->beam == CONIFER_BEAM_CONE && orbit->source_detector_mm < orbit->source_axis_mm)
    return conifer_set_setting_error (
        error, "source-detector",
        _ ("%s mm is less than source-axis (%s mm), which puts the detector in front of the axis"),
        conifer_text_from_number (first, orbit->source_detector_mm),
        conifer_text_from_number (second, orbit->source_axis_mm));
  int width = trajectory->framing.quarter_turns % 2 ? orbit->rows : orbit->columns;
  if (orbit->centre_column < -0.5 || orbit->centre_column > width - 0.5)
    return conifer_set_setting_error (error, "centre",
                                      _ ("%s lies outside the images, whose columns run from 0 to %d"),
                                      conifer_text_from_number (first, orbit->centre_column), width - 1);
  int different = 1;
  while (different < trajectory->stored.n_views && angles_deg[different] == angles_deg[0])
    different++;
  if (different > 1 && different == trajectory->stored.n_views)
    return conifer_set_setting_error (
        error, conifer_settings_text (settings, CONIFER_KEY_ANGLES) ? "angles" : "angle-step",
        _ ("every view has the same angle"));
  return TRUE;
}

static ConiferGeometry *geometry_of_orbit (const ConiferTrajectory *trajectory,
                                           const ConiferSettings *settings, GError **error) {
  ConiferOrbit orbit = conifer_trajectory_orbit (trajectory, settings);
  g_autofree double *angles_deg = conifer_trajectory_angles (trajectory, settings);
  if (!check_orbit (trajectory, &orbit, angles_deg, settings, error))
    return NULL;
  return conifer_framing_orbit_geometry (&trajectory->framing, &orbit, angles_deg,
                                         trajectory->stored.n_views);
}

static ConiferGeometry *geometry_of_vectors (const ConiferTrajectory *trajectory,
                                             const ConiferSettings *settings, GError **error) {
  g_autoptr (ConiferGeometry) geometry =
      conifer_trajectory_copy_vectors (trajectory, conifer_settings_choice (settings, CONIFER_KEY_BEAM));
  if (!trajectory->vectors_given)
    conifer_trajectory_move_scanners_axis (trajectory, settings, geometry);
  return check_vectors (geometry, error) ? g_steal_pointer (&geometry) : NULL;
}

static gboolean check_cylinder (const ConiferTrajectory *trajectory, const ConiferSettings *settings,
                                GError **error) {
  if (!conifer_settings_is (settings, CONIFER_KEY_DETECTOR_SHAPE, "cylinder"))
    return TRUE;
  if (conifer_settings_is (settings, CONIFER_KEY_BEAM, "parallel"))
    return conifer_set_setting_error (
        error, "detector-shape", _ ("a cylinder is curved about the source, which a parallel beam lacks"));
  const ConiferFraming *framing = &trajectory->framing;
  int columns = framing->quarter_turns % 2 ? trajectory->stored.rows : trajectory->stored.columns;
  double fan_deg = columns / framing->cylinder_radius * 180 / G_PI;
  return fan_deg <= WIDEST_CURVED_FAN_DEG
         || conifer_set_setting_error (
             error, "detector-shape",
             _ ("this cylinder would span %.0f degrees, and the most is %d. Check pixel and source-detector"),
             fan_deg, WIDEST_CURVED_FAN_DEG);
}

ConiferGeometry *conifer_trajectory_geometry (const ConiferTrajectory *trajectory,
                                              const ConiferSettings *settings, GError **error) {
  if (!conifer_trajectory_check_known (trajectory, settings, error)
      || !check_cylinder (trajectory, settings, error))
    return NULL;
  ConiferGeometry *geometry =
      (trajectory->vectors ? geometry_of_vectors : geometry_of_orbit) (trajectory, settings, error);
  for (int view = 0; geometry && trajectory->shifts && view < geometry->n_views; view++) {
    const double *shift = &g_array_index (trajectory->shifts, double, 2 * (size_t) view);
    conifer_view_follow_picture (&geometry->views[view], shift[0], shift[1]);
  }
  return geometry;
}
