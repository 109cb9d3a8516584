/* A scanner's position for every view, and the plain orbit that sums them up. */
#include "geometry/course.h"
#include "io/file-error.h"
#include "io/import/import.h"

#include <glib/gi18n-lib.h>

#define LEAST_LAMINOGRAPHY_DEG 2 /* less is misalignment */

static gboolean has_setting (const ConiferImport *import, const char *key) {
  return g_hash_table_contains (import->scan->settings, key);
}

static gboolean is_parallel (const ConiferImport *import) {
  return g_strcmp0 (g_hash_table_lookup (import->scan->settings, "beam"), "parallel") == 0;
}

static ConiferVec3 beam_direction (const ConiferImport *import, const ConiferView *view) {
  return is_parallel (import) ? view->source_mm : conifer_vec3_scale (view->source_mm, -1);
}

/* The flip and the turn that show the sample as the source sees it. They do not change the volume. */
static void stand_upright (ConiferImport *import, const ConiferView *view) {
  static const char *const flips[2][2] = { { NULL, "vertical" }, { "horizontal", "both" } };
  ConiferVec3 right = conifer_vec3_cross (beam_direction (import, view), (ConiferVec3){ 0, 0, 1 });
  ConiferVec3 across = view->column_step_mm, down = view->row_step_mm;
  gboolean sideways = fabs (across.z) > fabs (down.z);
  gboolean flip_columns = sideways ? across.z > 0 : conifer_vec3_dot (across, right) < 0;
  gboolean flip_rows = sideways ? conifer_vec3_dot (down, right) > 0 : down.z > 0;
  if (sideways)
    conifer_import_set_text (import, "turn", "90");
  if (flip_columns || flip_rows)
    conifer_import_set_text (import, "flip", flips[flip_columns][flip_rows]);
}

static double *find_angles (const ConiferImport *import) {
  const ConiferScan *scan = import->scan;
  double *angles_deg = g_new (double, scan->n_views);
  for (int view = 0; view < scan->n_views; view++) {
    ConiferVec3 beam = beam_direction (import, &scan->vectors[view]);
    double previous_deg = view > 0 ? angles_deg[view - 1] : 0;
    angles_deg[view] = previous_deg + remainder (atan2 (beam.x, beam.y) * 180 / G_PI - previous_deg, 360);
  }
  return angles_deg;
}

/* Returns the angle of laminography, in radians. The steps may still lack their pitch, so a helix is told by
 * how steadily it climbs. */
static double summarise_course (ConiferImport *import) {
  const ConiferScan *scan = import->scan;
  if (import->options.as_in_0_1)
    return 0;
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new (
      is_parallel (import) ? CONIFER_BEAM_PARALLEL : CONIFER_BEAM_CONE, 1, 1, scan->n_views);
  memcpy (geometry->views, scan->vectors, (size_t) scan->n_views * sizeof (ConiferView));
  ConiferCourse course = conifer_course_of (geometry);
  if (course.is_climbing_steadily)
    conifer_import_set_number (import, "helix-pitch", round (course.pitch_mm * 1e4) / 1e4);
  double dip_deg = course.dip_rad * 180 / G_PI;
  if (course.kind == CONIFER_COURSE_OTHER
      || !(fabs (dip_deg) >= LEAST_LAMINOGRAPHY_DEG && fabs (dip_deg) <= 89))
    return 0;
  conifer_import_set_number (import, "laminography", round (dip_deg * 1e4) / 1e4);
  return course.dip_rad;
}

static void summarise_vectors (ConiferImport *import, const ConiferView *view) {
  ConiferScan *scan = import->scan;
  ConiferVec3 normal = conifer_vec3_unit (conifer_vec3_cross (view->column_step_mm, view->row_step_mm));
  ConiferVec3 to_detector = conifer_vec3_sub (view->detector_mm, view->source_mm);
  double dip_rad = summarise_course (import);
  if (!has_setting (import, "beam"))
    conifer_import_set_distances (import, hypot (view->source_mm.x, view->source_mm.y) / cos (dip_rad),
                                  fabs (conifer_vec3_dot (normal, to_detector)));
  if (!scan->vectors_lack_pitch && !has_setting (import, "pixel"))
    conifer_import_set_pixel (import, conifer_vec3_length (view->column_step_mm) / import->binning,
                              conifer_vec3_length (view->row_step_mm) / import->binning);
  if (scan->angles_deg == NULL && !has_setting (import, "angle-step"))
    scan->angles_deg = find_angles (import);
  stand_upright (import, view);
}

gboolean conifer_import_set_vectors (ConiferImport *import, const char *path, const GArray *views,
                                     GError **error) {
  if (!conifer_import_check_list (import, path, views->len, error))
    return FALSE;
  for (guint i = 0; i < views->len; i++) {
    const ConiferView *view = &g_array_index (views, ConiferView, i);
    double area = conifer_vec3_length (conifer_vec3_cross (view->column_step_mm, view->row_step_mm));
    if (!isnormal (area)
        || !isfinite (conifer_vec3_length (view->source_mm) + conifer_vec3_length (view->detector_mm)))
      return conifer_fail_input (error, path, _ ("view %u does not describe a source and a detector"), i);
  }
  import->scan->vectors = g_memdup2 (views->data, views->len * sizeof (ConiferView));
  summarise_vectors (import, import->scan->vectors);
  return TRUE;
}
