/* The Reconstruction Toolkit's geometry file. Its y is the axis. It has no pitch. The origin of its detector
 * is where a MetaImage says, else in the middle of the images. */
#include "io/file-error.h"
#include "io/input-limits.h"
#include "io/scanners/scanner.h"
#include "io/scanners/xml.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

typedef enum {
  SOURCE_AXIS,
  SOURCE_DETECTOR,
  GANTRY,
  OUT_OF_PLANE,
  IN_PLANE,
  SOURCE_X,
  SOURCE_Y,
  DETECTOR_X,
  DETECTOR_Y,
  CYLINDER_RADIUS,
  N_PARAMETERS,
} Parameter;

static const char *const parameter_names[N_PARAMETERS] = {
  "SourceToIsocenterDistance",
  "SourceToDetectorDistance",
  "GantryAngle",
  "OutOfPlaneAngle",
  "InPlaneAngle",
  "SourceOffsetX",
  "SourceOffsetY",
  "ProjectionOffsetX",
  "ProjectionOffsetY",
  "RadiusCylindricalDetector",
};

typedef struct {
  const char *path;
  double shared[N_PARAMETERS], current[N_PARAMETERS];
  gboolean parallel, curved;
  GArray *views;
} Reading;

static void turn (double *a, double *b, double angle_deg) {
  double c = cos (angle_deg * G_PI / 180), s = sin (angle_deg * G_PI / 180), turned = c * *a - s * *b;
  *b = s * *a + c * *b;
  *a = turned;
}

/* From the gantry's frame to the patient's, then to our axes. */
static ConiferVec3 place (const double *parameters, double x, double y, double z) {
  turn (&x, &y, parameters[IN_PLANE]);
  turn (&y, &z, parameters[OUT_OF_PLANE]);
  turn (&z, &x, parameters[GANTRY]);
  return (ConiferVec3){ x, -z, y };
}

static gboolean add_view (Reading *reading, GError **error) {
  const double *at = reading->current;
  gboolean parallel = at[SOURCE_DETECTOR] == 0;
  gboolean curved = at[CYLINDER_RADIUS] != 0;
  double off_source_mm = hypot (at[CYLINDER_RADIUS] - at[SOURCE_DETECTOR], at[SOURCE_X]);
  if (curved && !(off_source_mm < 1e-4 * at[SOURCE_DETECTOR]))
    return conifer_fail_input (error, reading->path,
                               _ ("its detector is curved about another point than the source"));
  if (reading->views->len > 0 && curved != reading->curved)
    return conifer_fail_input (error, reading->path, _ ("lacks %s"), parameter_names[CYLINDER_RADIUS]);
  if (reading->views->len > 0 && parallel != reading->parallel)
    return conifer_fail_input (error, reading->path, _ ("lacks %s"), parameter_names[SOURCE_DETECTOR]);
  if (reading->views->len == CONIFER_MAX_VIEWS)
    return conifer_fail_input (error, reading->path, _ ("lists more than %d views"), CONIFER_MAX_VIEWS);
  ConiferView view = {
    .source_mm = parallel ? place (at, 0, 0, -1) : place (at, at[SOURCE_X], at[SOURCE_Y], at[SOURCE_AXIS]),
    .detector_mm =
        place (at, at[DETECTOR_X], at[DETECTOR_Y], parallel ? 0 : at[SOURCE_AXIS] - at[SOURCE_DETECTOR]),
    .column_step_mm = place (at, 1, 0, 0),
    .row_step_mm = place (at, 0, 1, 0),
  };
  g_array_append_val (reading->views, view);
  reading->parallel = parallel;
  reading->curved = curved;
  memcpy (reading->current, reading->shared, sizeof reading->current);
  return TRUE;
}

static gboolean take_value (const char *parent, const char *name, const char *value, void *context,
                            GError **error) {
  Reading *reading = context;
  if (g_ascii_strcasecmp (name, "Projection") == 0)
    return add_view (reading, error);
  for (int i = 0; i < N_PARAMETERS; i++) {
    if (g_ascii_strcasecmp (name, parameter_names[i]) != 0)
      continue;
    if (!conifer_text_to_number (value, &reading->current[i]))
      return conifer_fail_input (error, reading->path, _ ("%s is “%.60s”, which is not a number"), name,
                                 value);
    if (g_ascii_strcasecmp (parent, "Projection") != 0)
      reading->shared[i] = reading->current[i];
  }
  return TRUE;
}

/* A MetaImage's x and y, which run against ours, are those of RTK's detector. */
static ConiferVec3 on_detector (const ConiferView *view, ConiferVec3 ours) {
  return conifer_vec3_step (conifer_vec3_scale (view->column_step_mm, -ours.x), -ours.y, view->row_step_mm);
}

static void follow_images (const ConiferScan *scan, GArray *views) {
  const ConiferFrames *frames = scan->frames[CONIFER_FRAME_VIEW];
  for (int i = 0; scan->has_images && i < MIN ((int) views->len, frames->count); i++) {
    const ConiferImageFile *file = frames->file (frames, i);
    if (file == NULL || file->format != &conifer_metaimage_format)
      continue;
    ConiferView *view = &g_array_index (views, ConiferView, i), plain = *view;
    ConiferVec3 middle_mm =
        conifer_vec3_step (file->origin_mm, file->spacing_mm[0] * (scan->columns - 1) / 2, file->axes[0]);
    middle_mm = conifer_vec3_step (middle_mm, file->spacing_mm[1] * (scan->rows - 1) / 2, file->axes[1]);
    view->detector_mm =
        conifer_vec3_step (plain.detector_mm, file->has_origin, on_detector (&plain, middle_mm));
    view->column_step_mm = on_detector (&plain, file->axes[0]);
    view->row_step_mm = on_detector (&plain, file->axes[1]);
  }
}

static gboolean read_geometry (ConiferImport *import, GError **error) {
  g_autoptr (GArray) views = g_array_new (FALSE, FALSE, sizeof (ConiferView));
  Reading reading = { .path = import->path, .views = views };
  if (!conifer_xml_load (import->path, take_value, &reading, error))
    return FALSE;
  if (views->len == 0)
    return conifer_fail_input (error, import->path, _ ("lacks %s"), "<Projection>");
  if (reading.parallel)
    conifer_import_set_text (import, "beam", "parallel");
  if (reading.curved)
    conifer_import_set_text (import, "detector-shape", "cylinder");
  import->scan->vectors_lack_pitch = TRUE;
  if (!conifer_import_images (import, &(ConiferExpected){ .first_number = 1, .n_views = (int) views->len },
                              error))
    return FALSE;
  follow_images (import->scan, views);
  return conifer_import_set_vectors (import, import->path, views, error);
}

const ConiferScanner conifer_rtk = {
  .name = "rtk",
  .endings = { ".xml" },
  .signatures = { "<rtkthreedcirculargeometry" },
  .read = read_geometry,
};
