/* Nikon and X-Tek: NAME.xtekct, with the measured angles in NAME.ang or _ctdata.txt. The signs of the offsets
 * are those of the Core Imaging Library's reader. */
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
  g_autofree char *stem = conifer_path_stem (import->path);
  g_autofree char *prefix = g_strconcat (conifer_fields_text (fields, NULL, "Name", stem),
                                         conifer_fields_text (fields, NULL, "InputSeparator", ""), NULL);
  const char *subfolder = conifer_fields_text (fields, NULL, "InputFolderName", "/");
  ConiferExpected expected = {
    /* A whole path belongs to the scanner's computer. */
    .subfolder = strpbrk (subfolder, "/\\") == NULL ? subfolder : NULL,
    .prefix = prefix,
    .first_number = 1,
    .columns = conifer_fields_count (fields, NULL, "DetectorPixelsX"),
    .rows = conifer_fields_count (fields, NULL, "DetectorPixelsY"),
    .n_views = conifer_fields_count (fields, NULL, "Projections"),
    .flat_corrected = TRUE,
  };
  return conifer_import_stated_images (import, fields, &expected, "Projections", error);
}

static ConiferOrbit read_orbit (ConiferImport *import, ConiferFields *fields, double unit_mm) {
  const ConiferScan *scan = import->scan;
  double source_axis = number (fields, "SrcToObject", NAN),
         source_detector = number (fields, "SrcToDetector", NAN);
  double width = number (fields, "DetectorPixelSizeX", NAN),
         height = number (fields, "DetectorPixelSizeY", width);
  double top = number (fields, "CentreOfRotationTop", 0),
         bottom = number (fields, "CentreOfRotationBottom", 0);
  double at_object = number (fields, "ObjectOffsetX", NAN), roll_deg = number (fields, "ObjectRoll", NAN);
  double axis_shift = isnan (at_object) ? (top + bottom) / 2 : at_object * source_detector / source_axis;
  double column_offset = (axis_shift - number (fields, "DetectorOffsetX", 0)) / width;
  double row_offset = number (fields, "DetectorOffsetY", 0) / height;
  double tilt_deg =
      isnan (roll_deg) ? atan2 (top - bottom, scan->rows * import->binning * height) * 180 / G_PI : -roll_deg;

  conifer_import_set_distances (import, source_axis * unit_mm, source_detector * unit_mm);
  conifer_import_set_pixel (import, width * unit_mm, height * unit_mm);
  conifer_import_set_centre (import, column_offset, row_offset);
  conifer_import_set_tilt (import, tilt_deg, 0);
  return (ConiferOrbit){
    .beam = CONIFER_BEAM_CONE,
    .columns = scan->columns,
    .rows = scan->rows,
    .source_axis_mm = source_axis * unit_mm,
    .source_detector_mm = source_detector * unit_mm,
    .pixel_width_mm = width * unit_mm * import->binning,
    .pixel_height_mm = height * unit_mm * import->binning,
    .centre_column = (scan->columns - 1) / 2.0 + column_offset / import->binning,
    .centre_row = (scan->rows - 1) / 2.0 + row_offset / import->binning,
    .tilt_deg = tilt_deg,
  };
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
  if (table != NULL && table->numeric->len == 1 && conifer_number_table_counts (table, 0)) {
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

static ConiferVec3 place (ConiferVec3 point, double lean_rad, double angle_deg) {
  double c = cos (lean_rad), s = sin (lean_rad);
  ConiferVec3 leant = { point.x, c * point.y - s * point.z, s * point.y + c * point.z };
  return conifer_vec3_turn_about_z (leant, -angle_deg * G_PI / 180);
}

/* Laminography: the top of the axis leans away from the source, which only vectors can say. */
static gboolean lean_axis (ConiferImport *import, const ConiferOrbit *orbit, double lean_deg,
                           double start_deg, double step_deg, GError **error) {
  const ConiferScan *scan = import->scan;
  g_autoptr (ConiferGeometry) upright = conifer_geometry_new_orbit (orbit, &(double){ 0 }, 1);
  g_autoptr (GArray) views = g_array_new (FALSE, FALSE, sizeof (ConiferView));
  const ConiferView *first = &upright->views[0];
  double lean_rad = lean_deg * G_PI / 180;
  for (int i = 0; i < scan->n_views; i++) {
    double angle_deg = scan->angles_deg != NULL ? scan->angles_deg[i] : start_deg + i * step_deg;
    ConiferView view = { place (first->source_mm, lean_rad, angle_deg),
                         place (first->detector_mm, lean_rad, angle_deg),
                         place (first->column_step_mm, lean_rad, angle_deg),
                         place (first->row_step_mm, lean_rad, angle_deg) };
    g_array_append_val (views, view);
  }
  import->scan->doubts = 0;
  return conifer_import_set_vectors (import, import->path, views, error);
}

static gboolean read_xtekct (ConiferImport *import, GError **error) {
  g_autoptr (ConiferFields) fields = conifer_fields_load (import->path, '=', error);
  if (fields == NULL || !find_images (import, fields, error))
    return FALSE;
  const char *unit = conifer_fields_text (fields, NULL, "Units", "mm");
  if (conifer_text_unit_mm (unit) == 0)
    return conifer_fail_input (error, import->path, _ ("“%.60s” is not a known unit of length"), unit);
  ConiferOrbit orbit = read_orbit (import, fields, conifer_text_unit_mm (unit));
  double start_deg = number (fields, "InitialAngle", 0), step_deg = number (fields, "AngularStep", NAN);
  double lean_deg = number (fields, "ObjectTilt", 0);
  conifer_import_set_number (import, "angle-start", start_deg);
  conifer_import_set_number (import, "angle-step", step_deg != 0 ? step_deg : NAN);
  conifer_import_set_number (import, "white-level", number (fields, "WhiteLevel", NAN));
  return conifer_fields_check (fields, error) && read_angle_list (import, start_deg, step_deg, error)
         && (lean_deg == 0 || lean_axis (import, &orbit, lean_deg, start_deg, step_deg, error));
}

const ConiferScanner conifer_nikon = {
  .name = "nikon",
  .endings = { ".xtekct" },
  .companions = { ".ang", "_ctdata.txt", ".ctinfo.xml", ".ctprofile.xml" },
  .read = read_xtekct,
};
