#include "engine/step.h"
#include "solvers/loss.h"

CONIFER_STEP (fdk_keep_cylinder, (x), "u", 0, float column, row, radius) {
  float across = (float) p->column - a->column, down = (float) p->row - a->row;
  v->x = across * across + down * down <= a->radius * a->radius ? v->x : 0;
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/fdk.h"

#include "device/scoped-lock.h"
#include "solvers/fdk-helix.h"

static double window_gain (ConiferFilterWindow window, double cycles_per_pixel) {
  double phase = G_PI * cycles_per_pixel;
  switch (window) {
  case CONIFER_WINDOW_SHEPP_LOGAN:
    return phase > 0 ? sin (phase) / phase : 1;
  case CONIFER_WINDOW_COSINE:
    return cos (phase);
  case CONIFER_WINDOW_HAMMING:
    return 0.54 + 0.46 * cos (2 * phase);
  case CONIFER_WINDOW_HANN:
    return 0.5 + 0.5 * cos (2 * phase);
  case CONIFER_WINDOW_RAM_LAK:
  default:
    return 1;
  }
}

/* The transform of the band-limited ramp's samples. Sampling |frequency| instead would shift every value. */
static double *ramp_new (int length) {
  g_autofree double *cosines = g_new (double, length);
  for (int i = 0; i < length; i++)
    cosines[i] = cos (2 * G_PI * i / length);
  g_autofree double *taps = g_new (double, length / 2 + 1);
  for (int n = 1; 2 * n <= length; n += 2)
    taps[n] = (2 * n < length ? 2 : 1) / (G_PI * G_PI * n * n);
  double *ramp = g_new (double, length / 2 + 1);
  /* Only odd taps count, so the sum changes sign about a quarter of the (even) length. */
  for (int k = 0, mirror = length / 2; k <= mirror; k++, mirror--) {
    double sum = 0;
    for (int n = 1, phase = k; 2 * n <= length; n += 2) {
      sum += taps[n] * cosines[phase];
      phase += 2 * k;
      phase -= phase >= length ? length : 0;
    }
    ramp[k] = 0.25 - sum;
    ramp[mirror] = 0.25 + sum;
  }
  return ramp;
}

/* The last ramp is kept, as making it takes milliseconds that a dragged slice would feel. */
float *conifer_ramp_response_new (int length, ConiferFilterWindow window) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static double *ramp;
  static int ramp_length;
  CONIFER_LOCK_FOR_SCOPE (&lock);
  if (ramp == NULL || ramp_length != length) {
    g_free (ramp);
    ramp = ramp_new (ramp_length = length);
  }
  float *response = g_new (float, length / 2 + 1);
  for (int k = 0; k <= length / 2; k++)
    response[k] = (float) (ramp[k] * window_gain (window, (double) k / length));
  return response;
}

/* The neighbours of a view that is held out take over its share of the turn. */
static ConiferFdkWeights *weights_holding_out (const ConiferGeometry *geometry, int period) {
  g_autoptr (ConiferGeometry) kept =
      conifer_geometry_new (geometry->beam, geometry->columns, geometry->rows, geometry->n_views);
  kept->n_views = 0;
  for (int v = 0; v < geometry->n_views; v++)
    if (conifer_view_kept (v, period) > 0)
      kept->views[kept->n_views++] = geometry->views[v];
  ConiferFdkWeights *weights =
      g_realloc (conifer_fdk_weights_new (kept),
                 sizeof (ConiferFdkWeights) + (size_t) geometry->n_views * sizeof (ConiferRayWeights));
  for (int v = geometry->n_views - 1, source = kept->n_views; v >= 0; v--)
    weights->views[v] = conifer_view_kept (v, period) == 0 ? (ConiferRayWeights){ .forward = { 1 } }
                                                           : weights->views[--source];
  return weights;
}

static int choose_views (const ConiferFilteredBackprojection *job, int slice, ConiferRange *views,
                         ConiferRayWeights *weights) {
  const ConiferPlan *plan = conifer_engine_get_plan (conifer_array_get_engine (job->volume));
  return conifer_fdk_helix_section (job->chooser, plan->geometry->n_views, &plan->grid, slice, views,
                                    weights);
}

gboolean conifer_fdk_holding_out (const ConiferFilteredBackprojection *job, ConiferFilterWindow window,
                                  int period, GError **error) {
  const ConiferPlan *plan = conifer_engine_get_plan (conifer_array_get_engine (job->volume));
  int columns = plan->geometry->columns;
  g_autofree ConiferFdkWeights *weights = weights_holding_out (plan->geometry, period);
  int length = conifer_row_filter_length (2 * (columns + weights->before + weights->after));
  g_autofree float *response = conifer_ramp_response_new (length, window);

  ConiferVec3 axis = conifer_grid_index (&plan->grid, (ConiferVec3){ 0, 0, 0 });
  ConiferFilteredBackprojection filtered = *job;
  filtered.filter = (ConiferRowFilter){ .length = length,
                                        .response = response,
                                        .views = weights->views,
                                        .taper = columns / 2,
                                        .before = weights->before,
                                        .after = weights->after };
  filtered.choose_views = weights->course.kind == CONIFER_COURSE_HELIX ? choose_views : NULL;
  filtered.chooser = weights;
  filtered.finish =
      CONIFER_BIND (fdk_keep_cylinder, .x = job->volume, .column = (float) axis.x, .row = (float) axis.y,
                    .radius = (float) (weights->field_radius_mm / plan->grid.voxel_mm));
  return conifer_filtered_backproject (&filtered, error);
}

gboolean conifer_fdk (const ConiferFilteredBackprojection *job, ConiferFilterWindow window, GError **error) {
  return conifer_fdk_holding_out (job, window, 0, error);
}
#endif
