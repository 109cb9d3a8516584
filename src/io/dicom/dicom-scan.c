#include "io/dicom/dicom-scan.h"

#include "io/dicom/dicom-image.h"

#include <glib/gi18n-lib.h>

/* A source that turns one way about the patient is a sample that turns the other. The angles run on past a
 * full turn, and those of missing views are interpolated. NULL if an image has none. */
static double *list_angles (const ConiferFrames *views) {
  g_autofree double *angles_deg = g_new (double, views->count);
  for (int view = 0, before = 0, page = 0; view < views->count; view++) {
    const ConiferImageFile *file = views->file (views, view);
    if (file == NULL && view > 0 && view < views->count - 1)
      continue;
    if (file == NULL || file->format != &conifer_dicom_format)
      return NULL;
    page = view > 0 && file == views->file (views, view - 1) ? page + 1 : 0;
    double angle_deg = 0 - ((const ConiferDicomImage *) file->state)->frames[page].angle_deg;
    if (!isfinite (angle_deg))
      return NULL;
    angles_deg[view] =
        view > 0 ? angle_deg - 360 * round ((angle_deg - angles_deg[before]) / 360) : angle_deg;
    for (int i = before + 1; i < view; i++)
      angles_deg[i] =
          angles_deg[before] + (angles_deg[view] - angles_deg[before]) * (i - before) / (view - before);
    before = view;
  }
  return g_steal_pointer (&angles_deg);
}

/* Scanners whose sample turns record a source that stands still, and some list steps in place of angles. */
static gboolean advance (const double *angles_deg, int count) {
  int n_onward = 0;
  for (int view = 1; view < count; view++)
    n_onward += (angles_deg[view] - angles_deg[view - 1]) * (angles_deg[count - 1] - angles_deg[0]) > 0;
  return n_onward > 0.75 * (count - 1);
}

void conifer_dicom_describe_scan (ConiferImport *import) {
  ConiferScan *scan = import->scan;
  const ConiferFrames *views = scan->frames[CONIFER_FRAME_VIEW];
  const ConiferImageFile *file = views != NULL && views->file != NULL ? views->file (views, 0) : NULL;
  if (file == NULL || file->format != &conifer_dicom_format || scan->sinograms
      || !g_str_equal (scan->format, "images"))
    return;
  const ConiferDicomImage *image = file->state;
  if (image->source_axis_mm > 0 || image->source_detector_mm > 0)
    conifer_import_set_distances (import, image->source_axis_mm, image->source_detector_mm);
  g_autofree double *angles_deg = list_angles (views);
  if (angles_deg != NULL && advance (angles_deg, views->count)) {
    scan->angles_deg = g_steal_pointer (&angles_deg);
    scan->doubts |= CONIFER_DOUBT_DIRECTION;
  }
  if (image->lossy)
    conifer_import_warn (import, _ ("%s has been through lossy compression."), file->path);
  if (image->not_intensity)
    conifer_import_warn (
        import, _ ("%s says that its pixels are not proportional to the X-ray intensity; check values."),
        file->path);
}
