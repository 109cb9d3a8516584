/* FleX-ray and TESCAN: "scan settings.txt" or "data settings XRE.txt", read as the flexDATA package does, and
 * the .geom files of CWI's walnut collection. */
#include "io/files.h"
#include "io/scanners/scanner.h"
#include "io/text/text.h"
#include "io/text/view-lists.h"

#include <glib/gi18n-lib.h>

static gboolean find_images (ConiferImport *import, int n_views, GError **error) {
  ConiferScan *scan = import->scan;
  if (!conifer_import_images (import, &(ConiferExpected){ .prefix = "scan_", .n_views = n_views }, error))
    return FALSE;
  /* io000000.tif is taken before the scan and io000001.tif after it. */
  if (scan->n_flats == 2)
    g_array_index (scan->flat_places, int, 1) = scan->n_views;
  return TRUE;
}

static ConiferFields *load_settings (const char *path, char separator, GError **error) {
  g_autofree char *text = conifer_text_load (path, error);
  if (text == NULL)
    return NULL;
  /* The list of points of interest repeats the keys for other positions. */
  g_autoptr (GRegex) heading =
      g_regex_new ("^[ \t]*\\[[^\n]{0,60}POIs", G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  int start;
  if (g_regex_match (heading, text, 0, &match) && g_match_info_fetch_pos (match, 0, &start, NULL))
    text[start] = '\0';
  return conifer_fields_parse (text, separator, path);
}

/* A unit or other words may follow the number. */
static double leading_number (ConiferFields *fields, const char *key) {
  const char *text = conifer_fields_text (fields, NULL, key, "");
  g_autofree char *word = g_strndup (text, strcspn (text, " \t;"));
  double number;
  return conifer_text_to_number (word, &number) ? number : conifer_fields_number (fields, NULL, key, NAN);
}

/* How far the middle of the rows that were read out lies from the panel's. */
static double window_offset_mm (ConiferFields *fields) {
  const double middle_row = 767, row_mm = 0.0748;
  const char *text =
      conifer_fields_text (fields, NULL, "ROI (LTRB)", conifer_fields_text (fields, NULL, "ROI", ""));
  g_auto (GStrv) edges = g_strsplit_set (text, ",;", 5);
  double top, bottom;
  if (g_strv_length (edges) < 4 || !conifer_text_to_number (edges[1], &top)
      || !conifer_text_to_number (edges[3], &bottom))
    return 0;
  return (floor ((top + bottom) / 2) - middle_row) * row_mm;
}

/* The motors' zeros differ between machines, and wander. The images give the centre better than they do, but
 * show little of the source's height. */
static void read_motors (ConiferImport *import, ConiferFields *fields, double pitch_mm) {
  const double source_zero_at_cwi_mm = -6.2; /* from -5.8 to -7 in flexDATA's calibrations of 2019 to 2024 */
  double source_mm = leading_number (fields, "ver_tube") + source_zero_at_cwi_mm;
  double detector_mm = leading_number (fields, "ver_det") + window_offset_mm (fields);
  conifer_import_set_centre (import, NAN, (detector_mm - source_mm) / pitch_mm);
  if (isfinite (detector_mm - source_mm))
    conifer_import_warn (
        import,
        _ ("The motor positions in %s give centre-row only with the calibration of CWI’s FleX-ray. "
           "On another machine, check it."),
        import->path);
}

static void read_axis (ConiferImport *import, ConiferFields *fields, double pitch_mm) {
  const ConiferScan *scan = import->scan;
  double column = leading_number (fields, "COR"), row = leading_number (fields, "VC");
  conifer_import_set_centre (import, column - (scan->columns - 1) / 2.0, row - (scan->rows - 1) / 2.0);
  if (!(column >= 0 && column < scan->columns))
    conifer_import_set_text (import, "centre", "auto");
  if (isnan (row))
    read_motors (import, fields, pitch_mm);
}

static gboolean read_settings (ConiferImport *import, GError **error) {
  ConiferScan *scan = import->scan;
  gboolean data_settings = conifer_path_ends_with (import->path, "XRE.txt", NULL);
  g_autoptr (ConiferFields) fields = load_settings (import->path, data_settings ? '=' : ':', error);
  if (fields == NULL || !find_images (import, 0, error))
    return FALSE;
  double source_axis_mm = leading_number (fields, "SOD"), source_detector_mm = leading_number (fields, "SDD");
  double voxel_mm = leading_number (fields, "voxel size") / (data_settings ? 1 : 1000);
  double pitch_mm = data_settings ? leading_number (fields, "pixel size") : NAN;
  if (isnan (pitch_mm))
    pitch_mm = voxel_mm * source_detector_mm / source_axis_mm;
  conifer_import_set_distances (import, source_axis_mm, source_detector_mm);
  conifer_import_set_pixel (import, pitch_mm, NAN);
  read_axis (import, fields, pitch_mm);

  double start_deg = leading_number (fields, "start angle"), last_deg = leading_number (fields, "last angle");
  conifer_import_set_number (import, "angle-start", -start_deg);
  if (scan->n_views > 1)
    conifer_import_set_number (import, "angle-step", (start_deg - last_deg) / (scan->n_views - 1));
  scan->doubts |= CONIFER_DOUBT_DIRECTION;
  return conifer_fields_check (fields, error);
}

/* The collection's own code pairs the rows with the images in reverse order; and it flips each image top to
 * bottom, then transposes it. */
static GArray *describe_stored_images (const GArray *listed) {
  GArray *views = g_array_new (FALSE, FALSE, sizeof (ConiferView));
  for (guint i = listed->len; i-- > 0;) {
    const ConiferView *row = &g_array_index (listed, ConiferView, i);
    ConiferView view = { row->source_mm, row->detector_mm, row->row_step_mm,
                         conifer_vec3_scale (row->column_step_mm, -1) };
    g_array_append_val (views, view);
  }
  return views;
}

static gboolean read_geom (ConiferImport *import, GError **error) {
  g_autoptr (GArray) listed = conifer_view_list_load_vectors (import->path, error);
  if (listed == NULL || !find_images (import, (int) listed->len, error))
    return FALSE;
  g_autoptr (GArray) views = describe_stored_images (listed);
  return conifer_import_set_vectors (import, import->path, views, error);
}

/* By name, "data settings" comes before "scan settings", and "corrected" before "original". */
const ConiferScanner conifer_flexray = {
  .name = "flexray",
  .endings = { "scan settings.txt", "data settings XRE.txt" },
  .any_will_do = TRUE,
  .read = read_settings,
};

const ConiferScanner conifer_flexray_geom = {
  .name = "flexray-geom",
  .endings = { ".geom" },
  .any_will_do = TRUE,
  .read = read_geom,
};
