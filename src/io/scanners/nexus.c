/* NeXus files with an image_key, as NXtomo has. The further fields are those that ESRF's nxtomo writes, read
 * as its tomoscan and nabu do. */
#include "io/file-error.h"
#include "io/scanners/hdf5-scan.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

enum { KEY_ALIGNMENT = -1, KEY_PROJECTION = 0, KEY_FLAT = 1, KEY_DARK = 2 };

/* The path of the first group under the parent that has both, to be freed. */
static char *find_detector_in (hid_t root, const char *parent) {
  g_autoptr (GPtrArray) names = conifer_hdf5_list (root, parent);
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *group = g_strconcat (parent, "/", names->pdata[i], NULL);
    g_autofree char *keys = g_strconcat (group, "/image_key", NULL);
    g_autofree char *data = g_strconcat (group, "/data", NULL);
    if (conifer_hdf5_rank (root, keys) == 1 && conifer_hdf5_rank (root, data) == 3)
      return g_steal_pointer (&group);
  }
  return NULL;
}

/* Entries have any name, and may be one level down, as Diamond's entry1/tomo_entry is. */
gboolean conifer_nexus_find_detector (hid_t root, char **entry, char **detector) {
  g_autoptr (GPtrArray) candidates = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) top_names = conifer_hdf5_list (root, "/");
  for (guint i = 0; i < top_names->len; i++) {
    g_ptr_array_add (candidates, g_strconcat ("/", top_names->pdata[i], "/tomo_entry", NULL));
    g_ptr_array_add (candidates, g_strconcat ("/", top_names->pdata[i], NULL));
  }
  for (guint i = 0; i < candidates->len; i++) {
    g_autofree char *instrument = g_strconcat (candidates->pdata[i], "/instrument", NULL);
    *detector = find_detector_in (root, instrument);
    if (*detector != NULL) {
      *entry = g_strdup (candidates->pdata[i]);
      return TRUE;
    }
  }
  return FALSE;
}

/* NXtomo's name, or else a motor of the instrument that is named as the rotation. */
static GArray *read_nexus_angles (ConiferImport *import, hid_t root, const char *entry) {
  g_autofree char *standard = g_strconcat (entry, "/sample/rotation_angle", NULL);
  g_autofree char *instrument = g_strconcat (entry, "/instrument", NULL);
  g_autoptr (GPtrArray) motors = conifer_hdf5_list (root, instrument);
  GArray *angles = conifer_hdf5_scan_angles (import, root, standard);
  for (guint i = 0; angles == NULL && i < motors->len; i++) {
    g_autofree char *value = g_strconcat (instrument, "/", motors->pdata[i], "/value", NULL);
    if (strstr (motors->pdata[i], "theta") != NULL || strstr (motors->pdata[i], "rot") != NULL)
      angles = conifer_hdf5_scan_angles (import, root, value);
  }
  return angles;
}

static GArray *frames_with_key (const GArray *keys, int key) {
  GArray *chosen = g_array_new (FALSE, FALSE, sizeof (int));
  for (int i = 0; i < (int) keys->len; i++)
    if (g_array_index (keys, double, i) == key)
      g_array_append_val (chosen, i);
  return chosen;
}

static void place_flats (ConiferScan *scan, const GArray *keys) {
  int views_before = 0;
  for (guint i = 0, flat = 0; i < keys->len && flat < scan->flat_places->len; i++) {
    views_before += g_array_index (keys, double, i) == KEY_PROJECTION;
    if (g_array_index (keys, double, i) == KEY_FLAT)
      g_array_index (scan->flat_places, int, flat++) = views_before;
  }
}

/* Of a field with a value for every frame, those of the views. Any other is left as it is. */
static void keep_views (GArray *values, const GArray *views, guint n_frames) {
  if (values == NULL || values->len != n_frames)
    return;
  for (guint i = 0; i < views->len; i++)
    g_array_index (values, double, i) = g_array_index (values, double, g_array_index (views, int, i));
  g_array_set_size (values, views->len);
}

static double read_number (hid_t group, const char *name) {
  g_autoptr (GArray) numbers = conifer_hdf5_numbers (group, name);
  return numbers != NULL ? g_array_index (numbers, double, 0) : NAN;
}

/* NeXus has x across the beam, y up and z along it. Before version 2, ESRF had x along the beam, y across it
 * and z up. In both, across points to the left as the source sees it. */
enum { ACROSS, UP, ALONG };

static int file_axis (hid_t entry, int direction) {
  g_autofree char *system = conifer_hdf5_text_attribute (entry, ".", "NeXus_Coordinate_System");
  double version = 2;
  conifer_hdf5_number_attribute (entry, ".", "version", &version, 1);
  return (direction + (system == NULL && version < 2)) % 3;
}

/* Half a turn about one of the detector's axes mirrors the other. Sets whether ACROSS and UP are mirrored. */
static void read_flips (ConiferImport *import, hid_t entry, hid_t detector, gboolean flipped[2]) {
  static const char *const flips[2][2] = { { "none", "vertical" }, { "horizontal", "both" } };
  flipped[ACROSS] = read_number (detector, "x_flipped") == 1;
  flipped[UP] = read_number (detector, "y_flipped") == 1;
  g_autoptr (GPtrArray) names = conifer_hdf5_list (detector, "transformations");
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *name = g_strconcat ("transformations/", names->pdata[i], NULL);
    g_autofree char *type = conifer_hdf5_text_attribute (detector, name, "transformation_type");
    g_autofree char *unit = conifer_hdf5_text_attribute (detector, name, "units");
    double axis[3] = { 0 },
           turn_deg = read_number (detector, name) * conifer_text_unit_deg (unit != NULL ? unit : "");
    conifer_hdf5_number_attribute (detector, name, "vector", axis, 3);
    if (g_strcmp0 (type, "rotation") != 0 || !(fabs (remainder (turn_deg, 360)) > 1e-3))
      continue;
    if (fabs (remainder (turn_deg, 180)) > 1e-3 || fabs (axis[0]) + fabs (axis[1]) + fabs (axis[2]) != 1)
      conifer_import_warn (import, _ ("The detector's %s of %g° is not used; give turn or tilt."), name,
                           turn_deg);
    else
      for (int direction = ACROSS; direction <= UP; direction++)
        flipped[direction] ^= axis[file_axis (entry, direction)] == 0;
  }
  if ((flipped[ACROSS] || flipped[UP]) && !conifer_import_keeps_old_fault (import))
    conifer_import_set_text (import, "flip", flips[flipped[ACROSS]][flipped[UP]]);
}

/* Of the images as they would be stored without flips. A beamline's source is so far away that its beam
 * counts as parallel. */
static ConiferOrbit read_beam (ConiferImport *import, hid_t entry, hid_t detector) {
  const double farthest_cone_source_mm = 5000;
  const ConiferScan *scan = import->scan;
  ConiferOrbit orbit = { .beam = CONIFER_BEAM_PARALLEL,
                         .columns = scan->columns,
                         .rows = scan->rows,
                         .centre_column = (scan->columns - 1) / 2.0,
                         .centre_row = (scan->rows - 1) / 2.0 };
  orbit.source_axis_mm = fabs (conifer_hdf5_scan_length_mm (entry, "instrument/source/distance", ""));
  orbit.source_detector_mm = orbit.source_axis_mm + conifer_hdf5_scan_length_mm (detector, "distance", "");
  double magnification = 1;
  if (orbit.source_axis_mm > 0 && orbit.source_axis_mm < farthest_cone_source_mm
      && orbit.source_detector_mm >= orbit.source_axis_mm) {
    orbit.beam = CONIFER_BEAM_CONE;
    magnification = orbit.source_detector_mm / orbit.source_axis_mm;
    conifer_import_set_distances (import, orbit.source_axis_mm, orbit.source_detector_mm);
    import->scan->doubts |= CONIFER_DOUBT_DIRECTION;
  } else {
    conifer_import_set_text (import, "beam", "parallel");
  }
  orbit.pixel_width_mm = conifer_hdf5_scan_length_mm (detector, "x_pixel_size", "");
  orbit.pixel_height_mm = conifer_hdf5_scan_length_mm (detector, "y_pixel_size", "");
  /* The detector's own pixel may lie behind a microscope. */
  double at_sample_mm = conifer_hdf5_scan_length_mm (entry, "sample/x_pixel_size", "");
  if (at_sample_mm > 0 && !conifer_import_keeps_old_fault (import)) {
    orbit.pixel_width_mm = at_sample_mm * magnification;
    orbit.pixel_height_mm = conifer_hdf5_scan_length_mm (entry, "sample/y_pixel_size", "") * magnification;
  }
  if (!(orbit.pixel_height_mm > 0))
    orbit.pixel_height_mm = orbit.pixel_width_mm;
  conifer_import_set_pixel (import, orbit.pixel_width_mm, orbit.pixel_height_mm);
  return orbit;
}

/* It comes from an uncalibrated motor. And nxtomo calls it a column, while nxtomomill and nabu count it from
 * the middle. So it is only a guess, read whichever way puts the axis where such a scan would have it. */
static void read_axis (ConiferImport *import, hid_t detector) {
  double middle = (import->scan->columns - 1) / 2.0,
         position = read_number (detector, "x_rotation_axis_pixel_position");
  if (isnan (position))
    position = read_number (detector, "estimated_cor_from_motor");
  if (!isfinite (position) || conifer_import_keeps_old_fault (import))
    return;
  gboolean from_middle = position <= (read_number (detector, "half_acquisition") == 1 ? middle : middle / 2);
  double offset = from_middle ? position : position - middle;
  import->scan->centre_guess = fabs (offset) <= middle ? offset : 0;
  conifer_import_set_text (import, "centre", "auto");
}

/* Sets how far the sample stands from its mean place in each view, with a stride of 3. Returns the farthest.
 */
static double read_translation (hid_t entry, int direction, const GArray *views, guint n_frames,
                                double *moved_mm) {
  g_autofree char *name = g_strdup_printf ("sample/%c_translation", "xyz"[file_axis (entry, direction)]);
  g_autofree char *unit = conifer_hdf5_text_attribute (entry, name, "units");
  g_autoptr (GArray) places = conifer_hdf5_numbers (entry, name);
  keep_views (places, views, n_frames);
  double mean = places != NULL && places->len == views->len ? 0 : NAN, farthest_mm = 0;
  for (guint i = 0; isfinite (mean) && i < views->len; i++)
    mean += g_array_index (places, double, i) / views->len;
  for (size_t i = 0; isfinite (mean) && i < views->len; i++) {
    moved_mm[3 * i + direction] =
        (g_array_index (places, double, i) - mean) * conifer_text_unit_mm (unit != NULL ? unit : "mm");
    farthest_mm = fmax (farthest_mm, fabs (moved_mm[3 * i + direction]));
  }
  return farthest_mm;
}

/* In a cone beam, a sample that moves is seen from another side too. */
static gboolean move_scanner (ConiferImport *import, const ConiferOrbit *orbit, const gboolean flipped[2],
                              const double *moved_mm, GError **error) {
  const ConiferScan *scan = import->scan;
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (orbit, scan->angles_deg, scan->n_views);
  g_autoptr (GArray) views = g_array_new (FALSE, FALSE, sizeof (ConiferView));
  for (int i = 0; i < scan->n_views; i++, moved_mm += 3) {
    ConiferView view = geometry->views[i];
    ConiferVec3 moved = conifer_vec3_turn_about_z (
        (ConiferVec3){ -moved_mm[ACROSS], moved_mm[ALONG], moved_mm[UP] }, -scan->angles_deg[i] * G_PI / 180);
    view.column_step_mm = conifer_vec3_scale (view.column_step_mm, flipped[ACROSS] ? -1 : 1);
    view.row_step_mm = conifer_vec3_scale (view.row_step_mm, flipped[UP] ? -1 : 1);
    view.source_mm = conifer_vec3_sub (view.source_mm, moved);
    view.detector_mm = conifer_vec3_step (conifer_vec3_sub (view.detector_mm, moved), -scan->centre_guess,
                                          view.column_step_mm);
    g_array_append_val (views, view);
  }
  return conifer_import_set_vectors (import, import->path, views, error);
}

static gboolean read_movement (ConiferImport *import, hid_t entry, const ConiferOrbit *orbit,
                               const gboolean flipped[2], const GArray *views, guint n_frames,
                               GError **error) {
  ConiferScan *scan = import->scan;
  gboolean cone = orbit->beam == CONIFER_BEAM_CONE, moves[3];
  double least_mm =
      0.05 * orbit->pixel_width_mm * (cone ? orbit->source_axis_mm / orbit->source_detector_mm : 1);
  g_autofree double *moved_mm = g_new0 (double, 3 * (size_t) views->len);
  for (int direction = ACROSS; direction <= ALONG; direction++)
    moves[direction] = read_translation (entry, direction, views, n_frames, moved_mm) > least_mm;
  if (!(moves[ACROSS] || moves[UP] || (cone && moves[ALONG])) || !(least_mm > 0) || scan->sinograms
      || conifer_import_keeps_old_fault (import))
    return TRUE;
  if (moves[ACROSS])
    conifer_import_set_text (import, "centre", "auto");
  if (cone)
    return scan->angles_deg == NULL || move_scanner (import, orbit, flipped, moved_mm, error);
  scan->shifts = g_new (ConiferShift, scan->n_views);
  for (size_t i = 0; i < (size_t) scan->n_views; i++)
    scan->shifts[i] =
        (ConiferShift){ (flipped[ACROSS] ? 1 : -1) * moved_mm[3 * i + ACROSS] / orbit->pixel_width_mm,
                        (flipped[UP] ? 1 : -1) * moved_mm[3 * i + UP] / orbit->pixel_height_mm };
  scan->doubts |=
      (moves[ACROSS] ? CONIFER_DOUBT_COLUMN_SHIFTS : 0) | (moves[UP] ? CONIFER_DOUBT_ROW_SHIFTS : 0);
  return TRUE;
}

/* Views that were taken again after the scan, to see whether the sample moved, are projections in image_key.
 */
static GArray *read_keys (ConiferImport *import, hid_t detector) {
  GArray *keys = conifer_hdf5_numbers (detector, "image_key");
  g_autoptr (GArray) control = conifer_hdf5_numbers (detector, "image_key_control");
  for (guint i = 0; keys != NULL && control != NULL && i < MIN (keys->len, control->len); i++)
    if (g_array_index (control, double, i) == KEY_ALIGNMENT && !conifer_import_keeps_old_fault (import))
      g_array_index (keys, double, i) = KEY_ALIGNMENT;
  return keys;
}

gboolean conifer_nexus_read (ConiferImport *import, hid_t root, const char *entry_name,
                             const char *detector_name, GError **error) {
  g_auto (ConiferHdf5Id) entry = H5Gopen2 (root, entry_name, H5P_DEFAULT);
  g_auto (ConiferHdf5Id) detector = H5Gopen2 (root, detector_name, H5P_DEFAULT);
  g_autofree char *data = g_strconcat (detector_name, "/data", NULL);
  g_autoptr (GArray) keys = read_keys (import, detector);
  if (keys == NULL)
    return conifer_fail_input (error, import->path, _ ("lacks %s"), "image_key");
  g_autoptr (GArray) views = frames_with_key (keys, KEY_PROJECTION);
  g_autoptr (GArray) flats = frames_with_key (keys, KEY_FLAT);
  g_autoptr (GArray) darks = frames_with_key (keys, KEY_DARK);
  import->scan->format = "nxtomo";
  if (!conifer_hdf5_scan_take (import, CONIFER_FRAME_VIEW, root, data, views, error)
      || !conifer_hdf5_scan_take (import, CONIFER_FRAME_FLAT, root, data, flats, error)
      || !conifer_hdf5_scan_take (import, CONIFER_FRAME_DARK, root, data, darks, error))
    return FALSE;
  place_flats (import->scan, keys);
  g_autoptr (GArray) angles = read_nexus_angles (import, root, entry_name);
  keep_views (angles, views, keys->len);
  if (angles == NULL)
    conifer_import_warn (import, _ ("%s has no rotation angles; check angle-step."), import->path);
  else if (!conifer_import_set_angles (import, import->path, angles, error))
    return FALSE;
  gboolean flipped[2];
  ConiferOrbit orbit = read_beam (import, entry, detector);
  read_flips (import, entry, detector, flipped);
  read_axis (import, detector);
  return read_movement (import, entry, &orbit, flipped, views, keys->len, error);
}
