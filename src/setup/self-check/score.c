#include "setup/self-check/score.h"

#include "engine/array.h"
#include "geometry/ray.h"
#include "prepare/statistics.h"
#include "scan/field-of-view.h"
#include "setup/self-check/round-body.h"
#include "solvers/fdk-weights.h"
#include "solvers/solver.h"

enum {
  HELD_PERIOD = 4,
  BAND_ROWS = 16,
  MOST_SLICES = 96,
  ITERATIONS = 2,
  ITERATIONS_FROM_POOR_START = 10,
  SUBSETS = 8,
  FEWEST_JUDGED_VIEWS = 16,
  MANY_VIEWS = 60,
  NUISANCES = 9
};

#define CUT_WIDENING 1.4
#define INSIDE_WIDENING 1.8
#define THINNEST_SHARE 0.02
#define BLUR_CELLS 1.0
/* What that blur leaves of white noise's variance along one axis, and what its slopes have beside its values.
 */
#define BLURRED_SHARE 0.282
#define SLOPE_SHARE 0.442
/* Of the change from view to view: in any scan, in a clear one, and in one that is not searched for movement.
 */
#define LEAST_EXPLAINED 0.2
#define LEAST_EXPLAINED_IF_CLEAR 0.65
#define LEAST_EXPLAINED_IF_STILL 0.9
/* A nearly symmetric sample changes by less than coarse voxels can show, but its misfit stays below this. */
#define NOTABLE_MISFIT 0.1
/* Of all that changes. */
#define MOST_BESIDE_WOBBLE 0.35
#define LEAST_MISSED_WOBBLE 0.005

#define DISORDER 1.5
#define DROWNING 2.5 /* a prediction that is merely unrelated misses by twice the change */
#define GROSS_MISFIT 0.7
#define LEAST_SIGNAL 0.002 /* beside the pictures' own contrast */

typedef struct {
  ConiferGeometry *geometry;
  float *values;
  ConiferEngine *engine;
  ConiferArray *projections;
} Half;

static void half_clear (Half *half) {
  g_clear_pointer (&half->projections, conifer_array_free);
  g_clear_pointer (&half->engine, conifer_engine_free);
  g_clear_pointer (&half->geometry, conifer_geometry_unref);
  g_free (half->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Half, half_clear)

/* The rows that change most from view to view. */
static ConiferRange choose_band (const ConiferMiniature *miniature, int most_rows) {
  ConiferRange band = { 0, MIN (most_rows, miniature->rows) };
  g_autofree double *sums = g_new0 (double, (size_t) miniature->rows + 1);
  for (int y = 0; y < miniature->rows; y++) {
    sums[y + 1] = sums[y];
    for (int view = 0; view < miniature->n_views; view++) {
      const float *row = conifer_miniature_row (miniature, view, y),
                  *first = conifer_miniature_row (miniature, 0, y);
      for (int x = 1; x < miniature->columns; x++)
        sums[y + 1] +=
            fabsf (row[x] - row[x - 1] - first[x] + first[x - 1]) + 0.05f * fabsf (row[x] - row[x - 1]);
    }
  }
  for (int first = 1; first + band.count <= miniature->rows; first++)
    if (sums[first + band.count] - sums[first] > sums[band.first + band.count] - sums[band.first])
      band.first = first;
  return band;
}

/* Of each view: what a sample that is far wider than the detector adds to all its rays. The trial's volume
 * cannot hold that. It changes slowly with the angle, as flicker and disorder do not. */
static float *pedestals_new (const ConiferMiniature *miniature, ConiferRange band, gboolean is_cut) {
  float *pedestals = g_new0 (float, (size_t) miniature->n_views);
  for (int view = 0; is_cut && view < miniature->n_views; view++)
    pedestals[view] =
        fmaxf (conifer_quantile_of_copy (conifer_miniature_soft_row (miniature, view, band.first),
                                         (size_t) miniature->columns * band.count, THINNEST_SHARE),
               0);
  conifer_smooth (pedestals, miniature->n_views, 1, miniature->n_views / 48.0);
  return pedestals;
}

static Half take_half (const ConiferMiniature *miniature, const ConiferGeometry *geometry, ConiferRange band,
                       const float *pedestals, gboolean held) {
  int n_held = (miniature->n_views + 1) / HELD_PERIOD, count = held ? n_held : miniature->n_views - n_held;
  size_t cells = (size_t) miniature->columns * band.count;
  Half half = { conifer_geometry_new (geometry->beam, miniature->columns, band.count, count),
                g_new (float, cells *count) };
  for (int view = 0, place = 0; view < miniature->n_views; view++) {
    if ((view % HELD_PERIOD == HELD_PERIOD / 2) != held)
      continue;
    const ConiferView *full = &geometry->views[miniature->views[view]];
    half.geometry->views[place] = (ConiferView){
      full->source_mm,
      conifer_geometry_pixel_mm (geometry, miniature->views[view],
                                 (miniature->columns * miniature->bin - 1) / 2.0,
                                 (band.first + band.count / 2.0) * miniature->row_bin - 0.5),
      conifer_vec3_scale (full->column_step_mm, miniature->bin),
      conifer_vec3_scale (full->row_step_mm, miniature->bin),
    };
    const float *values = conifer_miniature_soft_row (miniature, view, band.first);
    for (size_t i = 0; i < cells; i++)
      half.values[cells * place + i] = values[i] - pedestals[view];
    place++;
  }
  return half;
}

/* Voxels cannot hold the sharpest edges, and what they miss would hide what a wrong geometry does. */
static void smooth (float *views, const ConiferGeometry *band) {
  size_t cells = (size_t) band->columns * band->rows;
  for (float *view = views; view < views + cells * band->n_views; view += cells)
    conifer_smooth_picture (view, band->columns, band->rows, BLUR_CELLS, BLUR_CELLS);
}

/* As high as the band's rays run within the field of view. */
static ConiferGrid choose_grid (const ConiferGeometry *band, ConiferTrialShape shape) {
  ConiferFieldOfView field = conifer_field_of_view (band);
  double radius_mm = field.width_mm / 2, low_mm = INFINITY, high_mm = -INFINITY;
  for (int i = 0; i < 4 * band->n_views; i++) {
    ConiferVec3 pixel =
        conifer_geometry_pixel_mm (band, i / 4, i & 1 ? band->columns - 1 : 0, i & 2 ? band->rows - 1 : 0);
    ConiferVec3 ray = conifer_geometry_ray (band, i / 4, pixel);
    double level = fmax (hypot (ray.x, ray.y), 1e-9), climb = ray.z / level;
    double at_axis_mm = pixel.z - climb * (ray.x * pixel.x + ray.y * pixel.y) / level;
    low_mm = fmin (low_mm, at_axis_mm - fmin (fabs (climb), 1) * radius_mm);
    high_mm = fmax (high_mm, at_axis_mm + fmin (fabs (climb), 1) * radius_mm);
  }
  double voxel_mm = fmax (field.voxel_mm, fmax (high_mm - low_mm, field.width_mm) / MOST_SLICES);
  double widening = shape.is_inside ? INSIDE_WIDENING : shape.is_cut ? CUT_WIDENING : 1;
  /* An axis far from the middle has widened the field already. */
  double width_mm =
      fmax (field.width_mm, widening * fmin (field.width_mm, 1.1 * band->columns * field.voxel_mm));
  int across = (int) ceil (width_mm / voxel_mm) + 2;
  int slices =
      band->rows == 1 && high_mm - low_mm < voxel_mm / 2 ? 1 : (int) ceil ((high_mm - low_mm) / voxel_mm) + 2;
  return (ConiferGrid){ { across, across, slices }, voxel_mm, { 0, 0, (low_mm + high_mm) / 2 } };
}

static gboolean start_engine (Half *half, const ConiferGrid *grid, ConiferArraysNeeded arrays,
                              GCancellable *cancellable, GError **error) {
  g_autoptr (GArray) devices = conifer_devices_parse ("cpu", error);
  ConiferPlanRequest request = { half->geometry, *grid, .needs = { arrays.volumes, arrays.projections },
                                 .devices = devices };
  g_autoptr (ConiferPlan) plan = devices ? conifer_plan_new (&request, error) : NULL;
  half->engine = plan ? conifer_engine_new (plan, &(ConiferEngineOptions){ cancellable }, error) : NULL;
  half->projections =
      half->engine ? conifer_array_new (half->engine, CONIFER_SPACE_PROJECTIONS, error) : NULL;
  return half->projections != NULL;
}

static gboolean fit (Half *fitted, const ConiferGrid *grid, ConiferTrialShape shape, gboolean is_signed,
                     float *voxels, GCancellable *cancellable, GError **error) {
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_OS_SART);
  options.non_negative = !is_signed;
  options.subsets = SUBSETS;
  options.start = CONIFER_START_FDK;
  options.outside = CONIFER_OUTSIDE_NONE;
  if (!start_engine (fitted, grid, conifer_solver_arrays_needed (&options), cancellable, error)
      || !conifer_array_set_values (fitted->projections, fitted->values, error))
    return FALSE;
  /* Where FDK gives a poor start, what is left of it would count against the reading. */
  gboolean starts_well =
      conifer_course_is_circle (fitted->geometry) && !conifer_fdk_caveat (fitted->geometry);
  int iterations = starts_well && !shape.is_thorough ? ITERATIONS : ITERATIONS_FROM_POOR_START;
  g_autoptr (ConiferSolver) solver =
      conifer_solver_new (fitted->engine, fitted->projections, &options, error);
  for (int i = 0; solver && i < iterations; i++)
    if (!conifer_solver_step (solver, &(ConiferProgress){ 0 }, error))
      return FALSE;
  return solver && conifer_array_get_values (conifer_solver_image (solver), voxels, error);
}

static gboolean predict (Half *held, const ConiferGrid *grid, const float *voxels, float *predicted,
                         GCancellable *cancellable, GError **error) {
  g_autoptr (ConiferArray) volume =
      start_engine (held, grid, (ConiferArraysNeeded){ 1, 1 }, cancellable, error)
          ? conifer_array_new (held->engine, CONIFER_SPACE_VOLUME, error)
          : NULL;
  if (!volume || !conifer_array_set_values (volume, voxels, error))
    return FALSE;
  conifer_project (held->projections, volume, CONIFER_ALL_VIEWS, 1, 0);
  return conifer_array_get_values (held->projections, predicted, error);
}

/* Without the outer rows, which few views constrain. */
static ConiferRange judged_rows (const ConiferGeometry *band) {
  return (ConiferRange){ band->rows / 8, band->rows - band->rows / 8 * 2 };
}

static void add_to_views (float *views, const ConiferGeometry *band, const float *picture, float share) {
  size_t cells = (size_t) band->columns * band->rows;
  for (size_t view = 0; picture && view < (size_t) band->n_views; view++)
    conifer_add_scaled (views + view * cells, picture, share, cells);
}

static double measure_misfit (const Half *held, const float *predicted, ConiferScore *score) {
  const ConiferGeometry *band = held->geometry;
  ConiferRange rows = judged_rows (band);
  double count = (double) band->n_views * rows.count * band->columns, sum = 0, squares = 0, residual = 0;
  for (int view = 0; view < band->n_views; view++)
    for (int y = rows.first; y < rows.first + rows.count; y++) {
      size_t start = ((size_t) view * band->rows + y) * band->columns;
      const float *measured = held->values + start, *guess = predicted + start;
      for (int x = 0; x < band->columns; x++) {
        double slope = x > 0 ? guess[x] - guess[x - 1] - measured[x] + measured[x - 1] : 0;
        score->slope_errors[(2 * view + 2 * x / band->columns) % CONIFER_SCORE_GROUPS] +=
            slope * slope / count;
        score->slope_error += slope * slope / count;
        residual += pow (guess[x] - measured[x], 2) / count;
        sum += measured[x] / count;
        squares += pow (measured[x], 2) / count;
      }
    }
  double contrast = sqrt (MAX (squares - sum * sum, 1e-30));
  score->residual = sqrt (residual);
  score->misfit = score->residual / contrast;
  return contrast;
}

/* The third likest, because a symmetric sample shows the same picture more than once. */
static double distance_to_alike (const float *view, const Half *others) {
  size_t cells = (size_t) others->geometry->columns * others->geometry->rows,
         count = (size_t) others->geometry->n_views;
  g_autofree float *distances = g_new (float, count);
  for (size_t i = 0; i < count; i++)
    distances[i] = (float) conifer_squared_distance (view, others->values + i * cells, cells);
  return conifer_quantile (distances, count, 2.0 / (double) (count - 1));
}

static size_t nearest_view (const ConiferGeometry *among, const ConiferView *view) {
  size_t nearest = 0;
  double least = INFINITY;
  for (size_t i = 0; i < (size_t) among->n_views; i++) {
    double apart = conifer_vec3_length (conifer_vec3_sub (among->views[i].source_mm, view->source_mm));
    nearest = apart < least ? i : nearest;
    least = MIN (least, apart);
  }
  return nearest;
}

static void differentiate (float *to, const float *from, const ConiferGeometry *band, int across, int down) {
  for (int y = 0; y < band->rows; y++)
    for (int x = 0; x < band->columns; x++)
      *to++ = from[MIN (y + down, band->rows - 1) * band->columns + MIN (x + across, band->columns - 1)]
              - from[MAX (y - down, 0) * band->columns + MAX (x - across, 0)];
}

/* What flicker and jitter add to the mean picture: a constant, the picture, and its derivatives. What
 * lies outside the volume of a sample that is cut adds a ramp and a bow. */
static float *nuisances_new (const float *mean, const ConiferGeometry *band, gboolean is_cut) {
  static const int DERIVATIVES[][3] = { { 1, 1, 0 }, { 1, 0, 1 }, { 2, 1, 0 }, { 2, 0, 1 }, { 3, 0, 1 } };
  size_t cells = (size_t) band->columns * band->rows;
  float *basis = g_new (float, NUISANCES *cells);
  for (size_t i = 0; i < cells; i++) {
    basis[i] = 1;
    basis[cells + i] = mean[i];
    float across = is_cut ? (float) (i % band->columns) / (float) band->columns : 0;
    basis[(NUISANCES - 2) * cells + i] = across;
    basis[(NUISANCES - 1) * cells + i] = across * across;
  }
  for (size_t i = 0; i < G_N_ELEMENTS (DERIVATIVES); i++)
    differentiate (basis + (2 + i) * cells, basis + DERIVATIVES[i][0] * cells, band, DERIVATIVES[i][1],
                   DERIVATIVES[i][2]);
  conifer_orthonormalise (basis, NUISANCES, cells);
  return basis;
}

/* Spoils all three. A scintillator hides some of the noise from its estimate, but values far apart share
 * none. */
static void measure_explained (const Half *held, const Half *fitted, float *predicted, double contrast,
                               gboolean is_cut, ConiferScore *score) {
  const ConiferGeometry *band = held->geometry;
  size_t cells = (size_t) band->columns * band->rows, count = cells * band->n_views;
  g_autofree float *mean = conifer_take_off_mean_picture (held->values, band->n_views, cells),
                   *basis = nuisances_new (mean, band, is_cut);
  g_free (conifer_take_off_mean_picture (predicted, band->n_views, cells));
  double any_change = conifer_dot (held->values, held->values, count),
         noise = score->slope_noise / SLOPE_SHARE * (double) count;
  double any_miss = conifer_squared_distance (held->values, predicted, count);
  for (size_t start = 0; start < cells * fitted->geometry->n_views; start += cells) {
    conifer_add_scaled (fitted->values + start, mean, -1, cells);
    conifer_remove_parts (fitted->values + start, basis, NUISANCES, cells);
  }
  double to_alike = 1e-30, to_beside = 0;
  for (size_t start = 0; start < count; start += cells) {
    conifer_remove_parts (held->values + start, basis, NUISANCES, cells);
    conifer_remove_parts (predicted + start, basis, NUISANCES, cells);
    to_alike += distance_to_alike (held->values + start, fitted);
    size_t beside = nearest_view (fitted->geometry, &band->views[start / cells]);
    to_beside += conifer_squared_distance (held->values + start, fitted->values + beside * cells, cells);
  }
  double miss = conifer_squared_distance (held->values, predicted, count);
  score->excess = held->geometry->n_views >= FEWEST_JUDGED_VIEWS / HELD_PERIOD ? miss / to_alike : 0;
  double change = conifer_dot (held->values, held->values, count);
  score->follows_wobble =
      !is_cut && MAX (any_miss, change) - noise < MOST_BESIDE_WOBBLE * (any_change - 2 * noise);
  score->misses_wobble = any_miss > MAX (3 * miss, miss + LEAST_MISSED_WOBBLE * any_change);
  double least_change = pow (LEAST_SIGNAL * contrast, 2) * (double) count;
  score->is_disordered = to_beside > MAX (DISORDER * to_alike, change) && any_change > least_change;
  double shared = MAX (conifer_dot (held->values, predicted, count), 0), signal = change - noise;
  /* A round body that is cut stays in, and its streaks can outweigh all that changes. */
  gboolean is_drowned =
      is_cut && miss > DROWNING * change && any_change < pow (NOTABLE_MISFIT * contrast, 2) * (double) count;
  score->has_signal =
      !is_drowned && signal > 0.03 * any_change && signal > least_change
      && (change > 6 * noise
          || (change > 2 * noise && conifer_dot (held->values, held->values + 4, count - 4) > 0.25 * change));
  score->is_clear = score->has_signal && change > 10 * noise && to_alike < change
                    && held->geometry->n_views >= MANY_VIEWS / HELD_PERIOD;
  score->explained =
      score->has_signal
          ? fmin (shared * shared / (signal * conifer_dot (predicted, predicted, count) + 1e-30), 1)
          : 0;
}

gboolean conifer_score_reading (const ConiferMiniature *miniature, const ConiferGeometry *geometry,
                                ConiferTrialShape shape, ConiferScore *score, GCancellable *cancellable,
                                GError **error) {
  *score = CONIFER_WORST_SCORE;
  if (miniature->n_views < CONIFER_FEWEST_SCORED_VIEWS || miniature->columns < 8)
    return TRUE;
  ConiferRange band = choose_band (miniature, shape.is_tall ? CONIFER_TALL_ROWS : BAND_ROWS);
  g_autofree float *pedestals = pedestals_new (miniature, band, shape.is_cut);
  g_auto (Half) fitted = take_half (miniature, geometry, band, pedestals, FALSE),
                held = take_half (miniature, geometry, band, pedestals, TRUE);
  smooth (fitted.values, fitted.geometry);
  smooth (held.values, held.geometry);
  ConiferGrid grid = choose_grid (fitted.geometry, shape);
  g_autofree float *voxels = g_new (float, conifer_grid_voxels (&grid));
  g_autofree float *predicted =
      g_new (float, (size_t) miniature->columns *band.count *held.geometry->n_views);
  g_autofree float *whole_body =
      shape.is_cut || shape.keeps_body || shape.is_tall ? NULL : conifer_round_body_new (miniature, geometry);
  float *body = whole_body ? whole_body + (size_t) band.first * miniature->columns : NULL;
  if (body)
    conifer_smooth_picture (body, miniature->columns, band.count, BLUR_CELLS, BLUR_CELLS);
  add_to_views (fitted.values, fitted.geometry, body, -1);
  if (!fit (&fitted, &grid, shape, shape.is_inside || body, voxels, cancellable, error)
      || !predict (&held, &grid, voxels, predicted, cancellable, error))
    return FALSE;
  add_to_views (fitted.values, fitted.geometry, body, 1);
  add_to_views (predicted, held.geometry, body, 1);
  *score = (ConiferScore){ .slope_noise = SLOPE_SHARE * pow (BLURRED_SHARE, band.count > 1 ? 2 : 1)
                                          * miniature->mean_noise };
  measure_explained (&held, &fitted, predicted, measure_misfit (&held, predicted, score), shape.is_cut,
                     score);

  return TRUE;
}

gboolean conifer_score_beats (const ConiferScore *one, const ConiferScore *other, double margin) {
  if (!isfinite (one->slope_error) || !isfinite (other->slope_error))
    return isfinite (one->slope_error);
  double gain = other->slope_error - one->slope_error, squares = 0, count = 0;
  for (int group = 0; group < CONIFER_SCORE_GROUPS; group++) {
    squares += pow (other->slope_errors[group] - one->slope_errors[group], 2);
    count += one->slope_errors[group] > 0;
  }
  double chance = sqrt (MAX (squares - gain * gain / MAX (count, 1), 0));
  return (gain > 3 * chance || gain > MAX (one->slope_error - one->slope_noise, 0.5 * one->slope_error))
         && gain > margin * MAX (one->slope_error - one->slope_noise, 0.25 * one->slope_error);
}

gboolean conifer_score_is_no_shadow (const ConiferScore *score) {
  return score->excess > 0 && score->misfit > GROSS_MISFIT * (score->excess > 10 ? 0.7 : 1)
         && score->slope_error > 25 * score->slope_noise;
}

/* Disorder inflates the estimate of the noise, and so can hide the signal. */
gboolean conifer_score_is_shuffled (const ConiferScore *score) {
  return score->is_disordered && !score->follows_wobble
         && (score->has_signal || score->misfit > NOTABLE_MISFIT
             || score->slope_error > 4 * score->slope_noise)
         && !score->is_confirmed && score->excess > 1;
}

gboolean conifer_score_is_unexplained (const ConiferScore *score) {
  gboolean is_notable = score->misfit > NOTABLE_MISFIT;
  if (conifer_score_is_no_shadow (score) || conifer_score_is_shuffled (score))
    return TRUE;
  if (score->follows_wobble)
    return FALSE;
  return (score->has_signal && !score->is_confirmed && score->explained < LEAST_EXPLAINED
          && score->excess > (is_notable ? 1 : 3))
         || (score->is_clear && score->explained < LEAST_EXPLAINED_IF_CLEAR && is_notable);
}

gboolean conifer_score_is_poor (const ConiferScore *score) {
  return score->has_signal && !score->is_confirmed && score->explained < CONIFER_HALF_EXPLAINED
         && score->excess > 1.3;
}

gboolean conifer_score_is_outdone_by_copying (const ConiferScore *score) {
  return score->has_signal && !score->is_confirmed && score->explained < LEAST_EXPLAINED_IF_STILL
         && score->excess > 1;
}

gboolean conifer_score_misses_turning (const ConiferScore *score) {
  return !score->has_signal || (score->excess > 1.5 && score->misfit < NOTABLE_MISFIT / 2)
         || (score->follows_wobble && score->explained < LEAST_EXPLAINED);
}

gboolean conifer_score_is_aligned_in_vain (const ConiferScore *score) {
  return conifer_score_is_outdone_by_copying (score)
         || (score->is_disordered && (score->has_signal || score->excess > 1));
}

gboolean conifer_score_is_vouched_for (const ConiferScore *score) {
  return score->is_confirmed && score->excess < 1 && !conifer_score_is_no_shadow (score);
}

gboolean conifer_score_hints_at_movement (const ConiferScore *score) {
  return conifer_score_is_unexplained (score)
         || (score->is_clear && score->explained < LEAST_EXPLAINED_IF_STILL
             && score->misfit > NOTABLE_MISFIT / 2)
         || (score->is_clear && score->misses_wobble && score->misfit > NOTABLE_MISFIT / 5);
}

gboolean conifer_score_fits_as_well (const ConiferScore *one, const ConiferScore *other) {
  return one->explained > CONIFER_WELL_EXPLAINED && 1 - one->explained < 1.3 * (1 - other->explained) + 0.002
         && !conifer_score_beats (other, one, CONIFER_CLEAR_GAIN);
}
