#include "prepare/checks/findings.h"

static const char *const NAMES[] = {
  [CONIFER_FINDING_SATURATION] = "saturation",         [CONIFER_FINDING_MOVEMENT] = "movement",
  [CONIFER_FINDING_MISSING_FRAMES] = "missing-frames", [CONIFER_FINDING_REPEATED_FRAMES] = "repeated-frames",
  [CONIFER_FINDING_TRUNCATION] = "truncation",         [CONIFER_FINDING_FEW_VIEWS] = "few-views",
};

static void free_finding (void *data) {
  ConiferFinding *finding = data;
  g_free (finding->message);
  g_free (finding->value);
  g_free (finding);
}

void conifer_add_finding (const ConiferExamination *examination, ConiferFindingKind kind, double amount,
                          const char *key, char *value, const char *format, ...) {
  ConiferFinding *finding = g_new (ConiferFinding, 1);
  va_list arguments;
  va_start (arguments, format);
  *finding = (ConiferFinding){ kind, NAMES[kind], amount, g_strdup_vprintf (format, arguments), key };
  va_end (arguments);
  finding->value = value;
  g_ptr_array_add (examination->findings, finding);
}

double conifer_origin_moves (const ConiferGeometry *geometry, int axis, int from, int to) {
  double before[3][4], after[3][4];
  conifer_geometry_camera (geometry, from, before);
  conifer_geometry_camera (geometry, to, after);
  return after[axis][3] / after[2][3] - before[axis][3] / before[2][3];
}

/* Positive as `angle-step` is. Seen from the sample, the scanner turns the other way. */
static double *list_angles (const ConiferGeometry *geometry) {
  double *angles_deg = g_new0 (double, geometry->n_views);
  for (int view = 1; view < geometry->n_views; view++) {
    ConiferVec3 from = geometry->views[view - 1].source_mm, to = geometry->views[view].source_mm;
    double turn_rad = atan2 (from.x * to.y - from.y * to.x, from.x * to.x + from.y * to.y);
    angles_deg[view] = angles_deg[view - 1] - turn_rad * 180 / G_PI;
  }
  return angles_deg;
}

GPtrArray *conifer_diagnose (const ConiferPreparation *preparation, const ConiferGeometry *stored_geometry,
                             GCancellable *cancellable, GError **error) {
  g_autoptr (GPtrArray) findings = g_ptr_array_new_with_free_func (free_finding);
  g_autoptr (ConiferGeometry) geometry =
      conifer_framing_apply_to_geometry (&preparation->options.framing, stored_geometry);
  g_autofree double *angles_deg = list_angles (geometry);
  ConiferExamination examination = { preparation, geometry, angles_deg, cancellable, findings };
  if (!conifer_check_saturation (&examination, error) || !conifer_check_movement (&examination, error)
      || !conifer_check_sequence (&examination, error) || !conifer_check_coverage (&examination, error))
    return NULL;
  return g_steal_pointer (&findings);
}
