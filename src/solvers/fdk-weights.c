#include "solvers/fdk-weights.h"

#include "geometry/memo.h"
#include "solvers/fdk-helix.h"

#include <glib/gi18n-lib.h>
#include <stdlib.h>

static const double degree = G_PI / 180;

static ConiferVec3 sideways_of (ConiferVec3 forward) {
  return (ConiferVec3){ -forward.y, forward.x, 0 };
}

static double horizontal_length (ConiferVec3 a) {
  return hypot (a.x, a.y);
}

const char *conifer_fdk_obstacle (const ConiferGeometry *geometry) {
  if (!conifer_course_has_level_rows (geometry))
    return _ ("FDK does not apply unless the detector's rows run across the axis");
  if (conifer_course_of (geometry).kind == CONIFER_COURSE_OTHER)
    return _ ("FDK does not apply unless the source follows a circle about the axis, or a helix with a level "
              "beam");
  return NULL;
}

/* The directions of the views, in order round a circle. */

typedef struct {
  double angle_rad; /* from the first stop after the widest gap */
  int view;
} Stop;

typedef struct {
  Stop *stops;
  int count;
  double period_rad;
  double gap_rad; /* the widest, from the last stop round to the first */
  gboolean open;  /* that gap is no mere step */
} Circuit;

static int compare_stops (const void *a, const void *b) {
  const Stop *first = a, *second = b;
  if (first->angle_rad != second->angle_rad)
    return first->angle_rad < second->angle_rad ? -1 : 1;
  return first->view - second->view;
}

static Circuit circuit_new (const ConiferGeometry *geometry, double period_rad) {
  int count = geometry->n_views, start = 0;
  g_autofree Stop *sorted = g_new (Stop, count);
  for (int v = 0; v < count; v++) {
    ConiferVec3 forward = conifer_course_forward (geometry, v);
    sorted[v] = (Stop){ fmod (atan2 (forward.y, forward.x) + 2 * G_PI, period_rad), v };
  }
  qsort (sorted, (size_t) count, sizeof (Stop), compare_stops);

  double widest = 0, second = 0;
  for (int i = 0; i < count; i++) {
    double gap =
        sorted[i].angle_rad - (i > 0 ? sorted[i - 1].angle_rad : sorted[count - 1].angle_rad - period_rad);
    second = MAX (second, MIN (gap, widest));
    start = gap > widest ? i : start;
    widest = MAX (widest, gap);
  }
  Circuit circuit = { g_new (Stop, count), count, period_rad, widest,
                      second > 1e-4 && widest > MAX (3.5 * second, 3 * degree) };
  for (int i = 0; i < count; i++) {
    circuit.stops[i] = sorted[(start + i) % count];
    circuit.stops[i].angle_rad += (start + i >= count ? period_rad : 0) - sorted[start].angle_rad;
  }
  return circuit;
}

/* The index after the stops that repeat this one. */
static int end_of_repeats (const Circuit *circuit, int first) {
  int end = first + 1;
  while (end < circuit->count && circuit->stops[end].angle_rad - circuit->stops[first].angle_rad < 1e-5)
    end++;
  return end;
}

/* Gives each view half of the gaps on its two sides, and returns the arc that they cover together. The ends
 * of an open circuit reach out by half of the mean step. */
static double share_out (const Circuit *circuit, ConiferRayWeights *views) {
  const Stop *stops = circuit->stops;
  int distinct = 0;
  for (int i = 0; i < circuit->count; i = end_of_repeats (circuit, i))
    distinct++;
  double span = circuit->period_rad - circuit->gap_rad;
  double end_gap = circuit->open ? span / MAX (distinct - 1, 1) : circuit->gap_rad;
  for (int first = 0, end = 0; first < circuit->count; first = end) {
    end = end_of_repeats (circuit, first);
    double from = first > 0 ? (stops[first - 1].angle_rad + stops[first].angle_rad) / 2 : -end_gap / 2;
    double to =
        end < circuit->count ? (stops[end - 1].angle_rad + stops[end].angle_rad) / 2 : span + end_gap / 2;
    for (int i = first; i < end; i++) {
      ConiferRayWeights *view = &views[stops[i].view];
      view->gain *= (float) ((to - from) / (end - first));
      view->from_start_rad = (float) (stops[i].angle_rad + end_gap / 2);
      view->to_end_rad = (float) (span + end_gap / 2 - stops[i].angle_rad);
    }
  }
  return span + end_gap;
}

/* The rays of each view. */

static void set_affine (float terms[3], ConiferVec3 direction, ConiferVec3 first_ray,
                        const ConiferView *vectors) {
  terms[0] = (float) conifer_vec3_dot (direction, first_ray);
  terms[1] = (float) conifer_vec3_dot (direction, vectors->column_step_mm);
  terms[2] = (float) conifer_vec3_dot (direction, vectors->row_step_mm);
}

/* With the gain for one radian of the orbit. */
static ConiferRayWeights rays_of (const ConiferGeometry *geometry, int view) {
  const ConiferView *vectors = &geometry->views[view];
  ConiferVec3 forward = conifer_course_forward (geometry, view), sideways = sideways_of (forward);
  ConiferVec3 first_pixel = conifer_geometry_pixel_mm (geometry, view, 0, 0);
  double dip_rad = conifer_course_dip_rad (geometry, view);
  ConiferRayWeights rays = { .forward = { 1 }, .cone = geometry->beam == CONIFER_BEAM_CONE };
  if (!rays.cone) {
    set_affine (rays.sideways, sideways, first_pixel, vectors);
    rays.gain = (float) cos (dip_rad) / fabsf (rays.sideways[1]);
    return rays;
  }
  ConiferVec3 first_ray = conifer_vec3_sub (first_pixel, vectors->source_mm);
  /* The frame dips with the detector. The weight then depends on the ray alone, as it must. */
  forward = conifer_vec3_step ((ConiferVec3){ 0, 0, -sin (dip_rad) }, cos (dip_rad), forward);
  set_affine (rays.forward, forward, first_ray, vectors);
  set_affine (rays.sideways, sideways, first_ray, vectors);
  set_affine (rays.upward, conifer_vec3_cross (forward, sideways), first_ray, vectors);
  ConiferVec3 normal = conifer_vec3_cross (vectors->column_step_mm, vectors->row_step_mm);
  double distance_mm = fabs (conifer_vec3_dot (first_ray, normal)) / conifer_vec3_length (normal);
  rays.gain = (float) (horizontal_length (vectors->source_mm)
                       / (distance_mm * horizontal_length (vectors->column_step_mm)));
  return rays;
}

static double slope_at (const ConiferRayWeights *rays, double column, double row) {
  return conifer_ray_affine (rays->sideways, (float) column, (float) row)
         / conifer_ray_affine (rays->forward, (float) column, (float) row);
}

/* How far the detector reaches to the two sides of the axis, as slopes. */
typedef struct {
  double least[2], mean[2], most[2]; /* [0] toward negative slopes, [1] toward positive ones */
  double pixel;                      /* the change of slope from one column to the next, with its sign */
} Reach;

static Reach reach_of (const ConiferGeometry *geometry, const ConiferRayWeights *views) {
  Reach reach = { .least = { INFINITY, INFINITY }, .most = { -INFINITY, -INFINITY } };
  for (int v = 0; v < geometry->n_views; v++)
    for (int end = 0; end < 2; end++) {
      double first = slope_at (&views[v], -0.5, end * (geometry->rows - 1));
      double last = slope_at (&views[v], geometry->columns - 0.5, end * (geometry->rows - 1));
      double sides[2] = { -MIN (first, last), MAX (first, last) };
      reach.pixel = (last - first) / geometry->columns;
      for (int side = 0; side < 2; side++) {
        reach.least[side] = MIN (reach.least[side], sides[side]);
        reach.most[side] = MAX (reach.most[side], sides[side]);
        reach.mean[side] += sides[side] / (2.0 * geometry->n_views);
      }
    }
  return reach;
}

static void weight_offset (ConiferFdkWeights *weights, const ConiferGeometry *geometry, const Reach *reach) {
  int far = reach->mean[1] > reach->mean[0];
  double pixel = fabs (reach->pixel), overlap = MAX (reach->least[!far], 0);
  double excess = reach->most[far] - reach->least[!far];
  /* Halves are least noisy, so a small offset changes over only near the edge. */
  double blend = MIN (overlap, MAX (excess, 12 * pixel));
  for (int v = 0; v < geometry->n_views; v++) {
    weights->views[v].long_side = far ? 1 : -1;
    weights->views[v].overlap = (float) overlap;
    weights->views[v].blend = (float) blend;
  }
}

/* Filtered rows have tails beyond the detector. Cut off inside the field, they would leave a bright rim. */
static void widen_to_field (ConiferFdkWeights *weights, int columns, const Reach *reach) {
  double edge = MAX (reach->most[0], reach->most[1]);
  for (int side = 0, room = 2 * columns; side < 2; side++) {
    double short_by = (edge - reach->least[side]) / fabs (reach->pixel);
    int extra = short_by < 0.5 ? 0 : (int) MIN (ceil (short_by) + 1, room);
    *(side == (reach->pixel > 0) ? &weights->after : &weights->before) = extra;
    room -= extra;
  }
}

static gboolean is_offset (const Reach *reach) {
  double wide = MAX (reach->mean[0], reach->mean[1]), narrow = MIN (reach->mean[0], reach->mean[1]);
  return wide - narrow > MAX (0.04 * wide, 3 * fabs (reach->pixel));
}

static gboolean is_far_offset (const Reach *reach) {
  return MAX (reach->mean[0], reach->mean[1]) > 1.5 * MIN (reach->mean[0], reach->mean[1]);
}

static void weight_circle (ConiferFdkWeights *weights, const ConiferGeometry *geometry, const Reach *reach) {
  gboolean cone = geometry->beam == CONIFER_BEAM_CONE;
  gboolean oblique = weights->course.kind == CONIFER_COURSE_OBLIQUE;
  Circuit circuit = circuit_new (geometry, 2 * G_PI);
  /* A far offset detector needs the whole turn, and does better to bridge a small gap than to do without. So
   * does an oblique beam, whose opposite views differ. */
  if ((is_far_offset (reach) || oblique) && circuit.gap_rad < 20 * degree)
    circuit.open = FALSE;
  gboolean offset = !circuit.open && is_offset (reach);
  if (!cone && !offset && (circuit.open || !oblique)) {
    g_free (circuit.stops);
    circuit = circuit_new (geometry, G_PI);
  }
  double arc_rad = share_out (&circuit, weights->views);
  g_free (circuit.stops);

  weights->arc_deg = arc_rad / degree;
  if (oblique)
    weights->needed_arc_deg = 360;
  for (int v = 0; v < geometry->n_views; v++) {
    weights->views[v].short_scan = cone && circuit.open;
    weights->views[v].excess_rad = (float) (arc_rad - G_PI);
    weights->views[v].gain *= circuit.period_rad > G_PI && !circuit.open ? 0.5f : 1;
  }
  if (offset)
    weight_offset (weights, geometry, reach);
}

static void weight_helix (ConiferFdkWeights *weights, const ConiferGeometry *geometry, const Reach *reach) {
  if (is_far_offset (reach))
    weights->needed_arc_deg = 360;
  if (is_offset (reach))
    weight_offset (weights, geometry, reach);
  conifer_fdk_helix_share_out (weights, geometry);
}

static void weight_views (ConiferFdkWeights *weights, const ConiferGeometry *geometry) {
  gboolean cone = geometry->beam == CONIFER_BEAM_CONE;
  weights->course = conifer_course_of (geometry);
  for (int v = 0; v < geometry->n_views; v++)
    weights->views[v] = rays_of (geometry, v);

  Reach reach = reach_of (geometry, weights->views);
  double edge = MAX (reach.most[0], reach.most[1]), narrow = MIN (reach.mean[0], reach.mean[1]);
  double source_mm = horizontal_length (geometry->views[0].source_mm) / cos (weights->course.dip_rad);
  weights->field_radius_mm = cone ? source_mm * sin (atan (edge)) : edge;
  weights->needed_arc_deg = cone ? 180 + 2 * atan (MAX (narrow, 0)) / degree : 180;
  (weights->course.kind == CONIFER_COURSE_HELIX ? weight_helix : weight_circle) (weights, geometry, &reach);
  widen_to_field (weights, geometry->columns, &reach);
}

ConiferFdkWeights *conifer_fdk_weights_new (const ConiferGeometry *geometry) {
  static ConiferMemo memo = { PTHREAD_MUTEX_INITIALIZER };
  size_t bytes = sizeof (ConiferFdkWeights) + (size_t) geometry->n_views * sizeof (ConiferRayWeights);
  ConiferFdkWeights *weights = g_malloc0 (bytes);
  ConiferQuestion question = { geometry, weights, bytes };
  if (!conifer_memo_recall (&memo, &question)) {
    weight_views (weights, geometry);
    conifer_memo_keep (&memo, &question);
  }
  return weights;
}

const char *conifer_fdk_caveat (const ConiferGeometry *geometry) {
  if (conifer_fdk_obstacle (geometry) != NULL)
    return NULL;
  g_autofree ConiferFdkWeights *weights = conifer_fdk_weights_new (geometry);
  if (weights->arc_deg > weights->needed_arc_deg - 1)
    return NULL;
  if (weights->course.kind == CONIFER_COURSE_HELIX)
    return _ ("The helix passes each slice in too short an arc, so FDK will be shaded; mbir does better");
  if (weights->course.kind == CONIFER_COURSE_OBLIQUE)
    return _ ("The oblique views cover less than a turn, so FDK will be shaded; mbir does better");
  return _ ("The views cover less than half a turn plus the fan, so FDK will be shaded; mbir does better");
}
