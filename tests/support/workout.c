#include "support/workout.h"

#include "engine/basic-steps.h"
#include "support/devices.h"

#include <string.h>

enum { COLUMNS = 29, ROWS = 46, VIEWS = 30, FILTER_LENGTH = 96 };

static ConiferVec3 lean (ConiferVec3 vector, double turn_rad, double lean_rad) {
  ConiferVec3 v = conifer_vec3_turn_about_z (vector, turn_rad);
  v = (ConiferVec3){ v.x, v.y * cos (lean_rad) - v.z * sin (lean_rad),
                     v.y * sin (lean_rad) + v.z * cos (lean_rad) };
  return conifer_vec3_turn_about_z (v, -turn_rad);
}

typedef struct {
  ConiferBeam beam;
  int rows;
  double pixel_mm, tilt_deg, lean_rad;
  double rise_mm; /* from view to view */
  int width, slices;
} Shape;

static ConiferPlanRequest make_request (Shape shape, ConiferPrecision precision) {
  ConiferOrbit orbit = {
    .beam = shape.beam,
    .columns = COLUMNS,
    .rows = shape.rows,
    .source_axis_mm = 50,
    .source_detector_mm = 100,
    .pixel_width_mm = shape.pixel_mm,
    .pixel_height_mm = shape.pixel_mm,
    .centre_column = 14.3,
    .centre_row = (shape.rows - 1) / 2.0,
    .tilt_deg = shape.tilt_deg,
  };
  ConiferGeometry *geometry = conifer_geometry_new_orbit (&orbit, NULL, VIEWS);
  for (int index = 0; index < VIEWS; index++) {
    ConiferView *view = &geometry->views[index];
    double turn_rad = 2 * G_PI * index / VIEWS;
    *view = (ConiferView){ lean (view->source_mm, turn_rad, shape.lean_rad),
                           lean (view->detector_mm, turn_rad, shape.lean_rad),
                           lean (view->column_step_mm, turn_rad, shape.lean_rad),
                           lean (view->row_step_mm, turn_rad, shape.lean_rad) };
    view->source_mm.z += shape.rise_mm * (index - VIEWS / 2.0);
    view->detector_mm.z += shape.rise_mm * (index - VIEWS / 2.0);
  }
  static GSList *kept_geometries;
  kept_geometries = g_slist_prepend (kept_geometries, geometry);
  return (ConiferPlanRequest){
    .geometry = geometry,
    .grid = { { shape.width, shape.width - 1, shape.slices }, 0.5 },
    .precision = precision,
    .needs = { .volumes = 3, .projections = 3 },
  };
}

ConiferPlanRequest test_scan_request (TestScan scan, ConiferPrecision precision) {
  static const Shape shapes[] = {
    [TEST_SCAN_CIRCULAR] = { CONIFER_BEAM_CONE, ROWS, 1, .width = 20, 41 },
    [TEST_SCAN_TILTED] = { CONIFER_BEAM_CONE, ROWS, 1, .tilt_deg = 4, .width = 20, 41 },
    [TEST_SCAN_UPSIDE_DOWN] = { CONIFER_BEAM_CONE, ROWS, 1, .tilt_deg = 180, .width = 20, 41 },
    [TEST_SCAN_HELIX] = { CONIFER_BEAM_CONE, 16, 1, .rise_mm = 0.6, .width = 20, 41 },
    [TEST_SCAN_LAMINOGRAPHY] = { CONIFER_BEAM_CONE, ROWS, 1, .lean_rad = 1, .width = 34, 41 },
    [TEST_SCAN_THIN] = { CONIFER_BEAM_PARALLEL, 3, 0.5, .width = 20, 3 },
  };
  return make_request (shapes[scan], precision);
}

ConiferPlanRequest test_random_scan_request (ConiferPrecision precision) {
  Shape shape = { g_test_rand_bit () ? CONIFER_BEAM_CONE : CONIFER_BEAM_PARALLEL };
  shape.rows = g_test_rand_int_range (16, ROWS);
  shape.pixel_mm = g_test_rand_double_range (0.5, 1.5);
  shape.tilt_deg = g_test_rand_double_range (-10, 10);
  shape.tilt_deg += g_test_rand_bit () ? 180 : 0;
  shape.lean_rad = g_test_rand_bit () ? g_test_rand_double_range (-0.5, 0.5) : 0;
  shape.rise_mm = shape.beam == CONIFER_BEAM_CONE ? g_test_rand_double_range (-0.4, 0.4) : 0;
  shape.width = g_test_rand_int_range (12, 24);
  shape.slices = g_test_rand_int_range (24, 42);
  return make_request (shape, precision);
}

void test_request_squeeze (ConiferPlanRequest *request, const GArray *devices, ConiferPlacement placement,
                           double slack) {
  request->devices = devices;
  if (placement == CONIFER_PLACEMENT_RESIDENT)
    return;
  for (int host = 0; host <= (placement == CONIFER_PLACEMENT_SPILLED); host++) {
    size_t *cap = host ? &request->host_memory_bytes : &request->memory_bytes;
    for (*cap = 4096;; *cap += *cap / 12) {
      g_autoptr (ConiferPlan) plan = conifer_plan_new (request, NULL);
      if (plan != NULL)
        break;
    }
    *cap = (size_t) ((double) *cap * slack);
  }
}

static size_t count_of (const ConiferArray *array) {
  const int *size = conifer_array_get_size (array);
  return (size_t) size[0] * (size_t) size[1] * (size_t) size[2];
}

typedef struct {
  ConiferArray *volumes[3], *projections[3];
  GPtrArray *results;
  GError *error;
} Workout;

static float *add_result (Workout *workout, size_t count) {
  GArray *result = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (float)), (guint) count);
  g_ptr_array_add (workout->results, result);
  return (float *) result->data;
}

static void record (Workout *workout, ConiferArray *array) {
  if (workout->error == NULL)
    conifer_array_get_values (array, add_result (workout, count_of (array)), &workout->error);
}

/* Noise on a slope, so that blocks need different units. */
static void load_noise (Workout *workout, ConiferArray *array, float magnitude) {
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  size_t count = count_of (array);
  g_autofree float *values = g_new (float, count);
  for (size_t i = 0; i < count; i++)
    values[i] = magnitude
                * (float) (g_rand_double_range (random, -0.5, 1)
                           * exp (5 * sin (4.0 * (double) i / (double) count) - 5));
  if (workout->error == NULL)
    conifer_array_set_values (array, values, &workout->error);
}

static void exercise_operators (Workout *workout) {
  ConiferArray **f = workout->volumes, **g = workout->projections;
  conifer_project (g[1], f[0], CONIFER_ALL_VIEWS, 1, 0);
  conifer_array_axpby (g[2], 3, g[1], 1);
  conifer_project (g[1], f[0], (ConiferViews){ 2, 4 }, -8, 0.5f);
  conifer_array_add (g[2], 20, g[1], (ConiferViews){ 1, 3 });
  record (workout, g[1]);
  record (workout, g[2]);

  conifer_backproject (f[1], g[2], CONIFER_ALL_VIEWS, 0.01f, 0);
  record (workout, f[1]);
  conifer_backproject (f[1], g[0], (ConiferViews){ 5, 7 }, 3, -0.25f);
  record (workout, f[1]);
}

/* Each stencil's input is written just before or after it, which fusing must respect. */
static void exercise_steps (Workout *workout, float magnitude) {
  ConiferArray **f = workout->volumes, **g = workout->projections;
  conifer_array_axpby (f[1], 100, f[0], 0.01f);
  conifer_array_wide_laplacian (f[2], f[1], NULL);
  conifer_array_axpby (f[1], 0.1f, f[2], 2);
  double curvature = 0;
  conifer_array_wide_laplacian (f[2], f[1], &curvature);
  record (workout, f[2]);
  ConiferMoments size = conifer_array_moments (g[0], (ConiferViews){ 1, 2 });
  const double sums[] = { curvature / magnitude, size.sum, size.squares / magnitude };
  for (size_t i = 0; i < G_N_ELEMENTS (sums); i++)
    *add_result (workout, 1) = (float) sums[i];
}

/* Sums over the views and over the pixels, and back. */
static void exercise_small_arrays (Workout *workout) {
  ConiferArray **g = workout->projections;
  for (ConiferSpace space = CONIFER_SPACE_PIXELS; space <= CONIFER_SPACE_VIEWS; space++) {
    g_autoptr (ConiferArray) small = conifer_array_new (conifer_array_get_engine (g[0]), space, NULL);
    conifer_array_add (small, 0.5f, g[0], (ConiferViews){ 1, 2 });
    record (workout, small);
    conifer_array_copy (g[1], g[0]);
    conifer_array_add (g[1], -0.01f, small, CONIFER_ALL_VIEWS);
    record (workout, g[1]);
  }
}

static gboolean write_planes (ConiferRange planes, const float *values, void *data, GError **error) {
  const ConiferBlock *whole = data;
  memcpy ((float *) whole->data + (size_t) planes.first * whole->plane_stride, values,
          (size_t) planes.count * whole->plane_stride * sizeof (float));
  return TRUE;
}

static ConiferBlock add_whole (Workout *workout, const ConiferArray *array) {
  return (ConiferBlock){ add_result (workout, count_of (array)),
                         .plane_stride = count_of (array) / (size_t) conifer_array_get_size (array)[2] };
}

static gboolean read_waves (ConiferBox box, float *values, void *magnitude, GError **error) {
  for (int view = box.planes.first; view < box.planes.first + box.planes.count; view++)
    for (int row = box.rows.first; row < box.rows.first + box.rows.count; row++)
      for (int column = 0; column < COLUMNS; column++)
        *values++ =
            *(float *) magnitude * (float) (row + 1) * sinf (0.4f * (float) column + 0.1f * (float) view);
  return TRUE;
}

static void exercise_filters (Workout *workout, float magnitude) {
  ConiferArray **f = workout->volumes, **g = workout->projections;
  float ramp[FILTER_LENGTH / 2 + 1];
  ConiferRayWeights weights[VIEWS];
  for (int k = 0; k <= FILTER_LENGTH / 2; k++)
    ramp[k] = (float) k / FILTER_LENGTH;
  for (int view = 0; view < VIEWS; view++)
    weights[view] =
        (ConiferRayWeights){ { 50 }, { -14, 1 }, { -20, 0, 1 }, .gain = 1 + (float) view, .cone = TRUE };
  ConiferRowFilter filter = { FILTER_LENGTH, ramp, weights, .taper = 5 };
  conifer_array_filter (g[1], (ConiferViews){ 1, 2 }, &filter);
  record (workout, g[1]);

  ConiferFilteredBackprojection from_array = { f[1], g[0], .filter = filter, .views = { 0, 2 } };
  if (workout->error == NULL)
    conifer_filtered_backproject (&from_array, &workout->error);
  record (workout, f[1]);

  ConiferBlock slabs = add_whole (workout, f[2]);
  filter.before = 9;
  ConiferFilteredBackprojection from_source = {
    f[2],
    .source = { .read = read_waves, .data = &magnitude },
    .filter = filter,
    .finish = CONIFER_BIND (scale, .y = f[2], .factor = -2),
    .sink = { write_planes, &slabs },
    .discard = TRUE,
  };
  if (workout->error == NULL)
    conifer_filtered_backproject (&from_source, &workout->error);
}

static void exercise_reading (Workout *workout) {
  ConiferArray *f = workout->volumes[0], *g = workout->projections[2];
  const int *size = conifer_array_get_size (f);
  ConiferSample slices[3];
  for (int axis = 0; axis < 3; axis++) {
    slices[axis] = (ConiferSample){ .count = { size[0], size[1], size[2] } };
    slices[axis].first[axis] = size[axis] * 2 / 3;
    slices[axis].count[axis] = 1;
    slices[axis].values = add_result (workout, count_of (f) / (size_t) size[axis]);
  }
  ConiferBlock views = add_whole (workout, g);
  if (workout->error == NULL && conifer_array_sample (f, slices, 3, &workout->error))
    conifer_array_store (g, &(ConiferSink){ write_planes, &views }, &workout->error);
}

GPtrArray *test_workout_run (ConiferEngine *engine, float magnitude, GError **error) {
  g_autoptr (GPtrArray) results = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  Workout workout = { .results = results };
  for (int i = 0; i < 3 && workout.error == NULL; i++) {
    workout.volumes[i] = conifer_array_new (engine, CONIFER_SPACE_VOLUME, &workout.error);
    if (workout.error == NULL)
      workout.projections[i] = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, &workout.error);
  }
  if (workout.error == NULL) {
    load_noise (&workout, workout.volumes[0], magnitude);
    load_noise (&workout, workout.projections[0], magnitude);
    exercise_operators (&workout);
    exercise_steps (&workout, magnitude);
    exercise_filters (&workout, magnitude);
    exercise_small_arrays (&workout);
    exercise_reading (&workout);
  }
  for (int i = 0; i < 3; i++) {
    conifer_array_free (workout.volumes[i]);
    conifer_array_free (workout.projections[i]);
  }
  if (workout.error == NULL)
    return g_steal_pointer (&results);
  g_propagate_error (error, workout.error);
  return NULL;
}

GPtrArray *test_workout_expect (const char *device, ConiferPlanRequest request, float magnitude) {
  g_autoptr (GError) error = NULL;
  request.memory_bytes = request.host_memory_bytes = 0;
  request.precision = CONIFER_PRECISION_FLOAT;
  g_autoptr (ConiferEngine) engine = test_engine_new (device, request);
  GPtrArray *expected = test_workout_run (engine, magnitude, &error);
  g_assert_no_error (error);
  return expected;
}

double test_workout_difference (const GPtrArray *results, const GPtrArray *expected) {
  g_assert_cmpuint (results->len, ==, expected->len);
  double worst = 0;
  for (guint stage = 0; stage < results->len; stage++) {
    const GArray *got = results->pdata[stage], *wanted = expected->pdata[stage];
    double error = 0, norm = 0;
    for (guint i = 0; i < wanted->len; i++) {
      error += pow ((double) g_array_index (got, float, i) - g_array_index (wanted, float, i), 2);
      norm += pow (g_array_index (wanted, float, i), 2);
    }
    g_assert_cmpfloat (norm, >, 0);
    g_assert_true (isfinite (error));
    worst = fmax (worst, sqrt (error / norm));
  }
  return worst;
}
