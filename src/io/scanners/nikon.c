/* Nikon and X-Tek: NAME.xtekct, with the measured angles in NAME.ang or _ctdata.txt. The geometry is that of
 * the Core Imaging Library's reader: the images show the sample from the detector, and it turns clockwise. */
#include "io/file-error.h"
#include "io/files.h"
#include "io/scanners/scanner.h"
#include "io/text/number-table.h"
#include "io/text/text.h"
#include "io/text/view-lists.h"

#include <glib/gi18n-lib.h>

static double number (ConiferFields *fields, const char *key, double fallback) {
  return conifer_fields_number (fields, NULL, key, fallback);
}

static gboolean find_images (ConiferImport *import, ConiferFields *fields, GError **error) {
  const char *stated_folder = conifer_fields_text (fields, NULL, "InputFolderName", "/");
  /* A whole path belongs to the scanner's computer. */
  g_autofree char *subfolder = strpbrk (stated_folder, "/\\") == NULL
                                   ? conifer_scanner_name_on_disk (import, NULL, stated_folder)
                                   : NULL;
  g_autofree char *name =
      conifer_scanner_name_on_disk (import, subfolder, conifer_fields_text (fields, NULL, "Name", NULL));
  g_autofree char *prefix =
      g_strconcat (name, conifer_fields_text (fields, NULL, "InputSeparator", ""), NULL);
  ConiferExpected expected = {
    .subfolder = subfolder,
    .prefix = prefix,
    .first_number = 1,
    .columns = conifer_fields_count (fields, NULL, "DetectorPixelsX"),
    .rows = conifer_fields_count (fields, NULL, "DetectorPixelsY"),
    .n_views = conifer_fields_count (fields, NULL, "Projections"),
    .flat_corrected = TRUE,
  };
  return conifer_import_stated_images (import, fields, &expected, "Projections", error);
}

/* The scanner in the room, with the source at (0, -source-axis, 0), and the axis that stands in it. */
typedef struct {
  ConiferView view; /* about the foot of the axis */
  double roll_rad, lean_rad;
  gboolean is_plain; /* so that the settings of a circular scan describe it */
  double sense;      /* 1 if it turns anticlockwise, else -1 */
} Rig;

/* Release 0.1.0 took the images as the view from the source, and moved the detector in place of the axis. */
static Rig make_old_rig (const ConiferOrbit *orbit, double lean_deg) {
  g_autoptr (ConiferGeometry) upright = conifer_geometry_new_orbit (orbit, &(double){ 0 }, 1);
  return (Rig){ upright->views[0], 0, lean_deg * G_PI / 180, lean_deg == 0, 1 };
}

static Rig read_rig (ConiferImport *import, ConiferFields *fields, double unit_mm) {
  const ConiferScan *scan = import->scan;
  double source_axis = number (fields, "SrcToObject", NAN) * unit_mm;
  double source_detector = number (fields, "SrcToDetector", NAN) * unit_mm;
  double width = number (fields, "DetectorPixelSizeX", NAN) * unit_mm;
  double height = number (fields, "DetectorPixelSizeY", width / unit_mm) * unit_mm;
  double top = number (fields, "CentreOfRotationTop", 0) * unit_mm;
  double bottom = number (fields, "CentreOfRotationBottom", 0) * unit_mm;
  double across = number (fields, "DetectorOffsetX", 0) * unit_mm,
         up = number (fields, "DetectorOffsetY", 0) * unit_mm;
  double offset = number (fields, "ObjectOffsetX", NAN) * unit_mm;
  double shadow = isnan (offset) ? (top + bottom) / 2 : offset * source_detector / source_axis;
  double roll_deg =
      number (fields, "ObjectRoll", atan2 (bottom - top, scan->rows * import->binning * height) * 180 / G_PI);
  double lean_deg = number (fields, "ObjectTilt", 0);
  conifer_import_set_distances (import, source_axis, source_detector);
  conifer_import_set_pixel (import, width, height);
  conifer_import_set_centre (import, (shadow - across) / width, up / height);
  conifer_import_set_tilt (import, -roll_deg, 0);
  if (conifer_import_keeps_old_fault (import))
    return make_old_rig (
        &(ConiferOrbit){ .beam = CONIFER_BEAM_CONE,
                         .columns = scan->columns,
                         .rows = scan->rows,
                         .source_axis_mm = source_axis,
                         .source_detector_mm = source_detector,
                         .pixel_width_mm = width * import->binning,
                         .pixel_height_mm = height * import->binning,
                         .centre_column =
                             (scan->columns - 1) / 2.0 + (shadow - across) / width / import->binning,
                         .centre_row = (scan->rows - 1) / 2.0 + up / height / import->binning,
                         .tilt_deg = -roll_deg },
        lean_deg);

  /* An axis beside the central ray sees the detector askew, which moves its edge by this many pixels. */
  double askew = pow (scan->columns * import->binning * width / 2 + fabs (across), 2) * fabs (shadow)
                 / pow (source_detector, 2) / (width * import->binning);
  offset = shadow * source_axis / source_detector;
  return (Rig){ { { offset, -source_axis, 0 },
                  { offset - across, source_detector - source_axis, up },
                  { -width * import->binning, 0, 0 },
                  { 0, 0, -height * import->binning } },
                roll_deg * G_PI / 180,
                lean_deg * G_PI / 180,
                lean_deg == 0 && !(askew > 0.1),
                -1 };
}

static char *find_angle_list (const ConiferImport *import) {
  g_autofree char *stem = conifer_path_stem (import->path);
  const char *const names[][2] = { { stem, ".ang" }, { stem, "_ctdata.txt" }, { "", "_ctdata.txt" } };
  char *path = NULL;
  for (size_t i = 0; path == NULL && i < G_N_ELEMENTS (names); i++) {
    g_autofree char *name = g_strconcat (names[i][0], names[i][1], NULL);
    path = conifer_folder_find (import->folder, name);
  }
  return path;
}

/* Each line starts with its number, so one column alone holds no angles. */
static GArray *load_angle_list (ConiferImport *import, const char *path, GError **error) {
  g_autoptr (ConiferNumberTable) table = conifer_number_table_load (path, 2, NULL);
  if (table != NULL && table->numeric->len == 1 && conifer_number_table_trend (table, 0).counts) {
    conifer_fail_input (error, path, _ ("numbers the views, but has no angles"));
    return NULL;
  }
  gboolean unnamed = table != NULL && table->names == NULL && table->columns > 1;
  g_autoptr (GArray) listed = conifer_view_list_load_angles (path, unnamed ? "2" : NULL, error);
  return listed != NULL && conifer_import_check_list (import, path, listed->len, error)
             ? g_steal_pointer (&listed)
             : NULL;
}

/* The lists have an origin and a sign of their own. Returns how far they then depart from the step. */
static double align_with_step (GArray *listed, double usual_sign, double start_deg, double step_deg) {
  double *angles = &g_array_index (listed, double, 0), first = angles[0], sign = usual_sign, worst_deg = 0;
  if (isnormal (step_deg) && listed->len > 1)
    sign = remainder (angles[1] - first, 360) * step_deg < 0 ? -1 : 1;
  for (guint view = 0; view < listed->len; view++) {
    angles[view] = start_deg + sign * (angles[view] - first);
    worst_deg = fmax (worst_deg, fabs (remainder (angles[view] - start_deg - view * step_deg, 360)));
  }
  return worst_deg;
}

/* The lists are less exact than the step, and are used only where it does not describe the scan. */
static gboolean read_angle_list (ConiferImport *import, double start_deg, double step_deg, GError **error) {
  g_autofree char *path = find_angle_list (import);
  g_autoptr (GError) cause = NULL;
  g_autoptr (GArray) listed = path != NULL ? load_angle_list (import, path, &cause) : NULL;
  if (cause != NULL)
    conifer_import_warn (import, _ ("%s. The file is not used."), cause->message);
  if (listed == NULL)
    return TRUE;
  conifer_import_use_file (import, path);
  double worst_deg =
      align_with_step (listed, conifer_path_ends_with (path, ".ang", NULL) ? -1 : 1, start_deg, step_deg);
  if (isnormal (step_deg) && worst_deg <= fmin (fabs (step_deg) / 2, 0.5))
    return TRUE;
  conifer_import_warn (import, _ ("The angles are those of %s, as AngularStep does not describe them."),
                       path);
  return conifer_import_set_angles (import, path, listed, error);
}

/* From the room to the sample. The top of the axis leans away from the source, and rolls to lower columns. */
static ConiferVec3 place (const Rig *rig, ConiferVec3 point, double angle_deg) {
  double c = cos (rig->lean_rad), s = sin (rig->lean_rad);
  point = (ConiferVec3){ point.x, c * point.y - s * point.z, s * point.y + c * point.z };
  c = cos (rig->roll_rad);
  s = sin (rig->roll_rad);
  point = (ConiferVec3){ c * point.x - s * point.z, point.y, s * point.x + c * point.z };
  return conifer_vec3_turn_about_z (point, -angle_deg * G_PI / 180);
}

static gboolean set_vectors (ConiferImport *import, const Rig *rig, double start_deg, double step_deg,
                             GError **error) {
  ConiferScan *scan = import->scan;
  g_autoptr (GArray) views = g_array_new (FALSE, FALSE, sizeof (ConiferView));
  for (int i = 0; i < scan->n_views; i++) {
    double angle_deg =
        start_deg + rig->sense * (scan->angles_deg != NULL ? scan->angles_deg[i] - start_deg : i * step_deg);
    ConiferView view = { place (rig, rig->view.source_mm, angle_deg),
                         place (rig, rig->view.detector_mm, angle_deg),
                         place (rig, rig->view.column_step_mm, angle_deg),
                         place (rig, rig->view.row_step_mm, angle_deg) };
    g_array_append_val (views, view);
  }
  /* The vectors imply these. */
  static const char *const keys[] = { "centre", "centre-row", "tilt" };
  for (size_t i = 0; i < G_N_ELEMENTS (keys) && !import->options.as_in_0_1; i++)
    g_hash_table_remove (scan->settings, keys[i]);
  scan->doubts = 0;
  return conifer_import_set_vectors (import, import->path, views, error);
}

/* The step keeps the file's sign, so that a step or a list of the user's needs no other. */
static double set_turning (ConiferImport *import, const Rig *rig, double initial_deg) {
  conifer_import_set_number (import, "angle-start", rig->sense > 0 ? initial_deg : 180 - initial_deg);
  if (rig->sense > 0)
    return initial_deg;
  conifer_import_set_text (import, "flip", "horizontal");
  conifer_import_set_text (import, "direction", "reversed");
  return 180 - initial_deg;
}

static gboolean read_xtekct (ConiferImport *import, GError **error) {
  g_autoptr (ConiferFields) fields = conifer_fields_load (import->path, '=', error);
  if (fields == NULL || !find_images (import, fields, error))
    return FALSE;
  const char *unit = conifer_fields_text (fields, NULL, "Units", "mm");
  if (conifer_text_unit_mm (unit) == 0)
    return conifer_fail_input (error, import->path, _ ("“%.60s” is not a known unit of length"), unit);
  Rig rig = read_rig (import, fields, conifer_text_unit_mm (unit));
  double start_deg = set_turning (import, &rig, number (fields, "InitialAngle", 0));
  double step_deg = number (fields, "AngularStep", NAN);
  conifer_import_set_number (import, "angle-step", step_deg != 0 ? step_deg : NAN);
  conifer_import_set_number (import, "white-level", number (fields, "WhiteLevel", NAN));
  return conifer_fields_check (fields, error) && read_angle_list (import, start_deg, step_deg, error)
         && (rig.is_plain || set_vectors (import, &rig, start_deg, step_deg, error));
}

const ConiferScanner conifer_nikon = {
  .name = "nikon",
  .endings = { ".xtekct" },
  .companions = { ".ang", "_ctdata.txt", ".ctinfo.xml", ".ctprofile.xml" },
  .read = read_xtekct,
};
