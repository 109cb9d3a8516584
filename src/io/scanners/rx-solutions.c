/* RX Solutions: unireconstruction.xml, and geom.csv with four points for each view. Their y is the axis.
 * The offsets have the signs of the RX Solutions reader for the Core Imaging Library. */
#include "geometry/picture-shift.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/input-limits.h"
#include "io/scanners/scanner.h"
#include "io/scanners/xml.h"
#include "io/text/number-table.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

typedef enum { SOURCE, DETECTOR_CENTRE, TOP_EDGE, RIGHT_EDGE, N_POINTS } Point;

/* The first voxel size is the acquisition's; a later one is the user's choice. */
static gboolean collect (const char *parent, const char *name, const char *value, void *fields,
                         GError **error) {
  if (g_ascii_strcasecmp (parent, "voxelSize") != 0
      || conifer_fields_text (fields, parent, name, NULL) == NULL)
    conifer_fields_add (fields, parent, name, value);
  return TRUE;
}

static ConiferVec3 get_point (const ConiferNumberTable *table, int view, Point point) {
  int x = 3 * (int) point;
  return (ConiferVec3){ conifer_number_table_at (table, view, x),
                        -conifer_number_table_at (table, view, x + 2),
                        conifer_number_table_at (table, view, x + 1) };
}

static ConiferVec3 from_centre (const ConiferNumberTable *table, int view, Point edge) {
  return conifer_vec3_sub (get_point (table, view, edge), get_point (table, view, DETECTOR_CENTRE));
}

/* Without images, the size follows from the detector's edges and the pitch. */
static int count_pixels (const ConiferNumberTable *table, Point edge, double pitch_mm) {
  double count = round (2 * conifer_vec3_length (from_centre (table, 0, edge)) / pitch_mm);
  return count >= 1 && count <= CONIFER_MAX_IMAGE_SIDE ? (int) count : 0;
}

/* Where the vendor's reconstruction took the pictures to lie, in the file's pixels. */
static ConiferShift read_offset (ConiferFields *fields) {
  return (ConiferShift){ conifer_fields_number (fields, "correction", "offsetX", 0),
                         -conifer_fields_number (fields, "correction", "offsetY", 0) };
}

static gboolean set_vectors (ConiferImport *import, const char *path, const ConiferNumberTable *table,
                             ConiferShift offset, GError **error) {
  const ConiferScan *scan = import->scan;
  ConiferVec3 origin = { 0, 0, 0 }; /* level with the source, where the file's is the scanner's */
  for (int view = 0; view < table->rows; view++)
    origin.z += get_point (table, view, SOURCE).z / table->rows;
  g_autoptr (GArray) views = g_array_new (FALSE, FALSE, sizeof (ConiferView));
  for (int i = 0; i < table->rows; i++) {
    ConiferView view = {
      .source_mm = conifer_vec3_sub (get_point (table, i, SOURCE), origin),
      .detector_mm = conifer_vec3_sub (get_point (table, i, DETECTOR_CENTRE), origin),
      .column_step_mm = conifer_vec3_scale (from_centre (table, i, RIGHT_EDGE), 2.0 / scan->columns),
      .row_step_mm = conifer_vec3_scale (from_centre (table, i, TOP_EDGE), -2.0 / scan->rows),
    };
    conifer_view_follow_picture (&view, offset.columns, offset.rows);
    g_array_append_val (views, view);
  }
  conifer_import_use_file (import, path);
  return conifer_import_set_vectors (import, path, views, error);
}

/* The file may also list the reference images, which lie in another folder. */
static char *keep_projections (const char *text) {
  g_autofree char *lines = g_strdup (text);
  GString *kept = g_string_new (NULL);
  gboolean has_folders = strcasestr (text, "Proj\\") != NULL;
  for (char *rest = lines, *line; (line = conifer_text_next_line (&rest)) != NULL;) {
    gboolean is_other =
        has_folders && strcasestr (line, ".tif") != NULL && strcasestr (line, "Proj\\") == NULL;
    g_string_append_printf (kept, "%s\n", is_other ? "" : line);
  }
  return g_string_free (kept, FALSE);
}

/* The heading names each point once, above any one of its three columns, so it cannot tell another order. */
static gboolean check_order (const char *path, const char *text, const ConiferNumberTable *table,
                             GError **error) {
  gboolean names_points = strcasestr (text, "imager") != NULL;
  gboolean names_axes = conifer_text_matches ("(\\b[xyz]\\W+){11}", table->heading);
  if ((!names_points
       || conifer_text_matches ("source\\W+imager.cent(er|re)\\W+imager.top\\W+imager.right", text))
      && (!names_axes || conifer_text_matches ("(\\bx\\W+y\\W+z\\W*){4}", table->heading)))
    return TRUE;
  return conifer_fail_input (error, path,
                             _ ("needs its columns in the scanner's order: x, y and z of the source, then of "
                                "the imager's centre, top and right"));
}

static gboolean load_points (const ConiferImport *import, char **path, ConiferNumberTable **table,
                             GError **error) {
  *path = conifer_folder_find (import->folder, "geom.csv");
  if (*path == NULL)
    *path = conifer_folder_find (import->folder, "geometry.csv");
  if (*path == NULL)
    return TRUE;
  g_autofree char *text = conifer_text_load (*path, error);
  g_autofree char *projections = text != NULL ? keep_projections (text) : NULL;
  *table = text != NULL ? conifer_number_table_parse (projections, *path, 3 * N_POINTS, error) : NULL;
  return *table != NULL && check_order (*path, text, *table, error)
         && conifer_number_table_keep (*table, NULL, 0, error)
         && ((*table)->columns == 3 * N_POINTS
             || conifer_fail_input (error, *path, _ ("needs an image's name and 12 numbers on each line")));
}

static ConiferNumberTable *parse_spot (const ConiferImport *import, ConiferFields *fields, const char *key) {
  g_autoptr (ConiferNumberTable) table =
      conifer_number_table_parse (conifer_fields_text (fields, "spot", key, ""), import->path, 1, NULL);
  return table != NULL && conifer_number_table_keep (table, NULL, 0, NULL) ? g_steal_pointer (&table) : NULL;
}

/* The drift of the focal spot is listed for views that are spread evenly over the scan. */
static void read_drift (ConiferImport *import, ConiferFields *fields) {
  g_autoptr (ConiferNumberTable) sideways = parse_spot (import, fields, "horizontal");
  g_autoptr (ConiferNumberTable) upward = parse_spot (import, fields, "vertical");
  if (sideways == NULL || upward == NULL || sideways->columns != upward->columns || sideways->columns < 2)
    return;
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (ConiferDriftSample));
  for (int i = 0; i < sideways->columns; i++) {
    ConiferDriftSample sample = {
      (double) i * import->scan->n_views / (sideways->columns - 1),
      { conifer_number_table_at (sideways, 0, i), -conifer_number_table_at (upward, 0, i) },
    };
    g_array_append_val (samples, sample);
  }
  conifer_import_set_drift (import, samples, CONIFER_DOUBT_SHIFTS_APPLY);
}

/* Only geom.csv says how the detector is shifted and rolled. */
static void describe_without_points (ConiferImport *import, double pitch_mm) {
  conifer_import_set_pixel (import, pitch_mm, NAN);
  conifer_import_set_text (import, "centre", "auto");
  conifer_import_set_text (import, "tilt", "auto");
}

static gboolean read_geometry (ConiferImport *import, ConiferFields *fields, const char *points_path,
                               const ConiferNumberTable *points, GError **error) {
  ConiferScan *scan = import->scan;
  double source_axis_mm = conifer_fields_number (fields, "geometry", "sod", NAN);
  double source_detector_mm = conifer_fields_number (fields, "geometry", "sdd", NAN);
  double pitch_mm =
      conifer_fields_number (fields, "voxelSize", "X", NAN) * source_detector_mm / source_axis_mm;
  conifer_import_set_distances (import, source_axis_mm, source_detector_mm);
  if (isnormal (conifer_fields_number (fields, "correction", "tiltZ", 0))) /* of unknown unit and sign */
    conifer_import_set_text (import, "tilt", "auto");
  if (points != NULL && !scan->has_images) {
    scan->columns = count_pixels (points, RIGHT_EDGE, pitch_mm);
    scan->rows = count_pixels (points, TOP_EDGE, pitch_mm);
  }
  if (points != NULL && scan->columns > 0 && scan->rows > 0)
    return set_vectors (import, points_path, points, read_offset (fields), error);
  describe_without_points (import, pitch_mm);
  return TRUE;
}

static gboolean read_scan (ConiferImport *import, GError **error) {
  g_autoptr (ConiferFields) fields = conifer_fields_new (import->path);
  g_autofree char *points_path = NULL;
  g_autoptr (ConiferNumberTable) points = NULL;
  if (!conifer_xml_load (import->path, collect, fields, error)
      || !load_points (import, &points_path, &points, error))
    return FALSE;
  ConiferExpected expected = { .subfolder = "Proj", .prefix = "img_", .flat_corrected = TRUE };
  expected.n_views = points != NULL ? points->rows : conifer_fields_count (fields, "profile", "images");
  if (!conifer_import_stated_images (import, fields, &expected, "<profile images>", error))
    return FALSE;
  conifer_import_set_number (import, "angle-step",
                             -360 * conifer_fields_number (fields, "profile", "turns", 1) / expected.n_views);
  read_drift (import, fields);
  return read_geometry (import, fields, points_path, points, error) && conifer_fields_check (fields, error);
}

const ConiferScanner conifer_rx_solutions = {
  .name = "rx-solutions",
  .endings = { ".xml" },
  .signatures = { "<unireconstruction" },
  .companions = { "geom.csv", "geometry.csv" },
  .read = read_scan,
};
