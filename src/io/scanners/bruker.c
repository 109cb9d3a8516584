/* Bruker SkyScan: NAME.log, with the drift of the source in NAME_TS.csv or NAME_2DTransform.csv. The
 * signs of the optical axis and of the drift are those of TIGRE's reader. */
#include "io/file-error.h"
#include "io/files.h"
#include "io/scanners/scanner.h"
#include "io/text/view-lists.h"

#include <glib/gi18n-lib.h>

static const char *const curve_names[] = { "^curve$", "^y1$", "^y2$", "^y3$" };

static double acquired (ConiferFields *fields, const char *key) {
  return conifer_fields_number (fields, "Acquisition", key, NAN);
}

/* Of two fields, the one with more digits: the 1172 rounds its image pixel to 0.01 µm, and later models round
 * the camera's. They differ by more than that where the images were resized. */
static void read_pitch (ConiferImport *import, ConiferFields *fields, double magnification) {
  double at_axis_um = acquired (fields, "Image Pixel Size (um)"), rounding_um = 0.005;
  double binning =
      g_ascii_strtod (conifer_fields_text (fields, "Acquisition", "Camera binning", "1x1"), NULL);
  double camera_um = conifer_fields_number (fields, "System", "Camera Pixel Size (um)", NAN) * binning;
  conifer_import_set_pixel (import, at_axis_um * magnification / 1000, NAN);
  gboolean rounded = fabs (remainder (at_axis_um, 2 * rounding_um)) < 1e-9;
  gboolean agrees = fabs (camera_um / magnification - at_axis_um) <= 2 * rounding_um;
  if (!isfinite (at_axis_um * magnification)
      || (rounded && agrees && !conifer_import_keeps_old_fault (import)))
    conifer_import_set_pixel (import, camera_um / 1000, NAN);
}

static char *find_companion (const ConiferImport *import, const char *prefix, const char *ending) {
  g_autofree char *name = g_strconcat (prefix, ending, NULL);
  return strchr (name, '/') == NULL ? conifer_folder_find (import->folder, name) : NULL;
}

/* A tall sample is scanned in parts NAME~00, NAME~01..., each with its own axis shift. */
static double read_axis_shift (ConiferImport *import, ConiferFields *fields, const char *prefix) {
  int n_parts = conifer_fields_count (fields, "Acquisition", "Number of connected scans");
  const char *tilde = strrchr (prefix, '~');
  if (n_parts <= 1 || tilde == NULL)
    return conifer_fields_number (fields, "Reconstruction", "Postalignment", 0);
  conifer_import_warn (
      import, _ ("%s is one of %d connected scans. Each has its own log, and is reconstructed alone."),
      prefix, n_parts);
  g_autofree char *key = g_strdup_printf ("Sub-scan post alignment [%" G_GINT64_FORMAT "]",
                                          g_ascii_strtoll (tilde + 1, NULL, 10));
  g_autofree char *whole_name = g_strndup (prefix, (size_t) (tilde - prefix));
  g_autofree char *summary = find_companion (import, whole_name, ".log");
  return summary != NULL ? conifer_import_companion_number (import, summary, "Reconstruction", key, 0)
                         : conifer_fields_number (fields, "Reconstruction", key, 0);
}

/* A view's number and its two shifts, from that column on. They would bring the picture back. */
static void take_drift (ConiferImport *import, const ConiferNumberTable *table, int column,
                        ConiferDoubt doubts) {
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (ConiferDriftSample));
  for (int row = 0; row < table->rows; row++) {
    ConiferDriftSample sample = {
      conifer_number_table_at (table, row, column) - conifer_number_table_at (table, 0, 0),
      { -conifer_number_table_at (table, row, column + 1),
        -conifer_number_table_at (table, row, column + 2) },
    };
    g_array_append_val (samples, sample);
  }
  conifer_import_set_drift (import, samples, doubts);
}

static gboolean read_drift_of_every_view (ConiferImport *import, const char *path, GError **error) {
  g_autoptr (ConiferNumberTable) table = conifer_view_list_load_named (path, curve_names, 3, error);
  if (table == NULL)
    return FALSE;
  if (table->columns != 3 || !conifer_number_table_trend (table, 0).counts)
    return conifer_fail_input (error, path, _ ("needs a view's number and two shifts on each line"));
  gboolean lacks_last_image =
      table->rows < import->scan->n_views && conifer_number_table_at (table, 0, 0) == 0;
  if (!conifer_import_check_list (import, path, (guint) (table->rows + lacks_last_image), error))
    return FALSE;
  take_drift (import, table, 0, 0);
  return TRUE;
}

/* Its lines are numbered. The shifts are the two columns whose extremes the log gives as "Maximum TS". */
static gboolean read_drift_of_some_views (ConiferImport *import, const char *path, GError **error) {
  g_autoptr (ConiferNumberTable) table = conifer_view_list_load_named (path, curve_names, 4, error);
  if (table == NULL)
    return FALSE;
  if (table->columns < 4 || !conifer_number_table_trend (table, 1).rises)
    return conifer_fail_input (error, path, _ ("needs a view's number and two shifts on each line"));
  take_drift (import, table, 1, CONIFER_DOUBT_SHIFTS_APPLY);
  return TRUE;
}

static gboolean read_drift (ConiferImport *import, const char *prefix, GError **error) {
  g_autofree char *every_view = find_companion (import, prefix, "_TS.csv");
  g_autofree char *some_views = find_companion (import, prefix, "_2DTransform.csv");
  if (every_view == NULL && some_views == NULL)
    return TRUE;
  conifer_import_use_file (import, every_view != NULL ? every_view : some_views);
  return every_view != NULL ? read_drift_of_every_view (import, every_view, error)
                            : read_drift_of_some_views (import, some_views, error);
}

static gboolean check_trajectory (ConiferImport *import, ConiferFields *fields, GError **error) {
  const char *trajectory = conifer_fields_text (fields, "Acquisition", "Scanning Trajectory", "ROUND");
  if (g_ascii_strcasecmp (trajectory, "ROUND") != 0)
    conifer_import_warn (
        import,
        _ ("%s has the trajectory “%.60s”, but only a circle is read from it; give helix-pitch or vectors."),
        import->path, trajectory);
  if (acquired (fields, "Number Of Horizontal Offset Positions") > 1)
    conifer_import_warn (import, _ ("The images are stitched from several camera positions; check centre."));
  return conifer_fields_check (fields, error);
}

static gboolean read_log (ConiferImport *import, GError **error) {
  g_autoptr (ConiferFields) fields = conifer_fields_load (import->path, '=', error);
  if (fields == NULL)
    return FALSE;
  g_autofree char *prefix = conifer_scanner_name_on_disk (
      import, NULL, conifer_fields_text (fields, "Acquisition", "Filename Prefix", NULL));
  ConiferExpected expected = {
    .prefix = prefix,
    .columns = conifer_fields_count (fields, "Acquisition", "Number Of Columns"),
    .rows = conifer_fields_count (fields, "Acquisition", "Number Of Rows"),
    .n_views = conifer_fields_count (fields, "Acquisition", "Number Of Files"),
    .flat_corrected =
        g_ascii_strcasecmp (conifer_fields_text (fields, "Acquisition", "Flat Field Correction", "ON"), "OFF")
        != 0,
  };
  if (!conifer_import_stated_images (import, fields, &expected, "[Acquisition] Number Of Files", error))
    return FALSE;

  double source_axis_mm = acquired (fields, "Object to Source (mm)");
  double source_detector_mm = acquired (fields, "Camera to Source (mm)");
  const char *direction = conifer_fields_text (fields, "Acquisition", "Rotation Direction", "CC");
  double sign = g_ascii_strcasecmp (direction, "CW") == 0 ? -1 : 1;
  conifer_import_set_distances (import, source_axis_mm, source_detector_mm);
  read_pitch (import, fields, source_detector_mm / source_axis_mm);
  /* Lines count from the bottom. */
  conifer_import_set_centre (import, read_axis_shift (import, fields, expected.prefix),
                             (expected.rows - 1) / 2.0 - acquired (fields, "Optical Axis (line)"));
  conifer_import_set_tilt (import, acquired (fields, "Image Rotation"), CONIFER_DOUBT_TILT_APPLIES);
  conifer_import_set_number (import, "angle-step", sign * acquired (fields, "Rotation Step (deg)"));
  conifer_import_set_number (import, "white-level", acquired (fields, "Reference Intensity"));
  import->scan->doubts |= CONIFER_DOUBT_DIRECTION;
  return check_trajectory (import, fields, error) && read_drift (import, expected.prefix, error);
}

const ConiferScanner conifer_bruker = {
  .name = "bruker",
  .endings = { ".log" },
  .signatures = { "object to source", "skyscan" },
  .companions = { "_TS.csv", "_2DTransform.csv", ".oog" },
  .read = read_log,
};
