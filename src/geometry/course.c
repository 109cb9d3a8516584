#include "geometry/course.h"

#include "geometry/memo.h"

static const double degree = G_PI / 180;

static double level_length (ConiferVec3 a) {
  return hypot (a.x, a.y);
}

static double elevation_rad (ConiferVec3 a) {
  return atan2 (a.z, level_length (a));
}

ConiferVec3 conifer_course_forward (const ConiferGeometry *geometry, int view) {
  ConiferVec3 source = geometry->views[view].source_mm;
  double sign = geometry->beam == CONIFER_BEAM_CONE ? -1 : 1;
  return conifer_vec3_unit ((ConiferVec3){ sign * source.x, sign * source.y, 0 });
}

double *conifer_course_headings_rad (const ConiferGeometry *geometry) {
  double *headings_rad = g_new0 (double, geometry->n_views), last_rad = 0;
  for (int v = 0; v < geometry->n_views; v++) {
    ConiferVec3 forward = conifer_course_forward (geometry, v);
    last_rad += remainder (atan2 (forward.y, forward.x) - last_rad, 2 * G_PI);
    headings_rad[v] = last_rad;
  }
  return headings_rad;
}

double conifer_course_dip_rad (const ConiferGeometry *geometry, int view) {
  const ConiferView *vectors = &geometry->views[view];
  if (geometry->beam == CONIFER_BEAM_PARALLEL)
    return -elevation_rad (vectors->source_mm);
  ConiferVec3 normal = conifer_vec3_cross (vectors->column_step_mm, vectors->row_step_mm);
  double away = conifer_vec3_dot (normal, conifer_vec3_sub (vectors->detector_mm, vectors->source_mm));
  return away < 0 ? elevation_rad (normal) : -elevation_rad (normal);
}

static gboolean looks_obliquely (const ConiferGeometry *geometry, int view) {
  const ConiferView *vectors = &geometry->views[view];
  double limit_rad = 10 * degree, dip_rad = fabs (conifer_course_dip_rad (geometry, view));
  if (geometry->beam == CONIFER_BEAM_PARALLEL)
    return dip_rad > limit_rad;
  /* A detector that reaches the source's plane may lie mostly to one side of it. */
  ConiferVec3 middle = conifer_vec3_sub (vectors->detector_mm, vectors->source_mm);
  double top = elevation_rad (conifer_vec3_step (middle, -geometry->rows / 2.0, vectors->row_step_mm));
  double bottom = elevation_rad (conifer_vec3_step (middle, geometry->rows / 2.0, vectors->row_step_mm));
  return MIN (top, bottom) > limit_rad || MAX (top, bottom) < -limit_rad || dip_rad > 2 * limit_rad;
}

static double height_mm (const ConiferGeometry *geometry, int view) {
  const ConiferView *vectors = &geometry->views[view];
  return geometry->beam == CONIFER_BEAM_CONE ? vectors->source_mm.z : vectors->detector_mm.z;
}

/* As much as drift or jitter would explain. */
static double slight_climb_mm (const ConiferGeometry *geometry) {
  const ConiferView *first = &geometry->views[0];
  double shrink = geometry->beam == CONIFER_BEAM_CONE
                      ? level_length (first->source_mm)
                            / level_length (conifer_vec3_sub (first->detector_mm, first->source_mm))
                      : 1;
  double rows = MAX (0.3 * geometry->rows, MAX (12, 0.03 * geometry->columns));
  return rows * shrink * conifer_vec3_length (first->row_step_mm);
}

typedef struct {
  double low, high;
} Extent;

#define NO_EXTENT ((Extent){ INFINITY, -INFINITY })

static void extend (Extent *extent, double value) {
  *extent = (Extent){ MIN (extent->low, value), MAX (extent->high, value) };
}

/* Returns how far the views stray from the line; infinity unless they turn one way. */
static double fit_helix (const ConiferGeometry *geometry, ConiferCourse *course) {
  int count = geometry->n_views;
  g_autofree double *headings_rad = conifer_course_headings_rad (geometry);
  double mean_rad = 0, mean_mm = 0, squares = 0, products = 0;
  for (int v = 0; v < count; v++) {
    mean_rad += headings_rad[v] / count;
    mean_mm += height_mm (geometry, v) / count;
  }
  for (int v = 0; v < count; v++) {
    squares += pow (headings_rad[v] - mean_rad, 2);
    products += (headings_rad[v] - mean_rad) * (height_mm (geometry, v) - mean_mm);
  }
  if (!(squares > 1e-6))
    return INFINITY;
  course->rise_mm_per_rad = products / squares;
  course->height_mm = mean_mm - course->rise_mm_per_rad * mean_rad;
  course->pitch_mm = course->rise_mm_per_rad * copysign (2 * G_PI, headings_rad[count - 1] - headings_rad[0]);
  Extent strays = NO_EXTENT, steps = NO_EXTENT;
  for (int v = 0; v < count; v++) {
    extend (&strays, height_mm (geometry, v) - course->rise_mm_per_rad * headings_rad[v]);
    extend (&steps, headings_rad[v] - headings_rad[MAX (v - 1, 0)]);
  }
  return MIN (steps.high, -steps.low) < 1e-4 ? strays.high - strays.low : INFINITY;
}

static ConiferCourse follow_views (const ConiferGeometry *geometry) {
  ConiferCourse course = { CONIFER_COURSE_OTHER };
  Extent radii = NO_EXTENT, heights = NO_EXTENT, dips = NO_EXTENT;
  gboolean is_oblique = FALSE;
  for (int v = 0; v < geometry->n_views; v++) {
    double dip_rad = conifer_course_dip_rad (geometry, v);
    course.dip_rad += dip_rad / geometry->n_views;
    is_oblique |= looks_obliquely (geometry, v);
    extend (&dips, dip_rad);
    extend (&radii, level_length (geometry->views[v].source_mm));
    extend (&heights, height_mm (geometry, v));
  }
  if (!(radii.low > (geometry->beam == CONIFER_BEAM_CONE ? 0.75 * radii.high : 0))
      || (is_oblique && dips.high - dips.low > 5 * degree))
    return course;
  double strays_mm = fit_helix (geometry, &course), climb_mm = heights.high - heights.low;
  course.is_climbing_steadily =
      geometry->n_views > 2 && strays_mm < 0.01 * climb_mm && fabs (course.pitch_mm) > 1e-3;
  if (!(climb_mm > slight_climb_mm (geometry)))
    course.kind = is_oblique ? CONIFER_COURSE_OBLIQUE : CONIFER_COURSE_CIRCLE;
  else if (!is_oblique && strays_mm < slight_climb_mm (geometry) / 2)
    course.kind = CONIFER_COURSE_HELIX;
  return course;
}

ConiferCourse conifer_course_of (const ConiferGeometry *geometry) {
  static ConiferMemo memo = { PTHREAD_MUTEX_INITIALIZER };
  ConiferCourse course;
  ConiferQuestion question = { geometry, &course, sizeof course };
  if (!conifer_memo_recall (&memo, &question)) {
    course = follow_views (geometry);
    conifer_memo_keep (&memo, &question);
  }
  return course;
}

gboolean conifer_course_has_level_rows (const ConiferGeometry *geometry) {
  for (int v = 0; v < geometry->n_views; v++) {
    ConiferVec3 step_mm = geometry->views[v].column_step_mm;
    if (fabs (step_mm.z) > sin (30 * degree) * conifer_vec3_length (step_mm))
      return FALSE;
  }
  return TRUE;
}

gboolean conifer_course_is_circle (const ConiferGeometry *geometry) {
  return conifer_course_has_level_rows (geometry)
         && conifer_course_of (geometry).kind == CONIFER_COURSE_CIRCLE;
}
