/* Each operation against a plain loop or an analytic answer. */
#include "base/half.h"
#include "engine/step.h"
#include "phantom/phantom.h"
#include "support/devices.h"
#include "support/layouts.h"

typedef struct {
  ConiferEngine *engine;
  ConiferArray *x, *y;
  int size[3];
  size_t count;
  float *values, *results; /* x as it was loaded; y as it was last read */
} Bench;

static void bench_clear (Bench *bench) {
  conifer_array_free (bench->x);
  conifer_array_free (bench->y);
  conifer_engine_free (bench->engine);
  g_free (bench->values);
  g_free (bench->results);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Bench, bench_clear)

static Bench bench_on (ConiferEngine *engine, ConiferSpace space) {
  Bench bench = { .engine = engine };
  bench.x = conifer_array_new (bench.engine, space, NULL);
  bench.y = conifer_array_new (bench.engine, space, NULL);
  memcpy (bench.size, conifer_array_get_size (bench.x), sizeof bench.size);
  bench.count = (size_t) bench.size[0] * (size_t) bench.size[1] * (size_t) bench.size[2];
  bench.values = g_new (float, bench.count);
  bench.results = g_new (float, bench.count);
  for (size_t i = 0; i < bench.count; i++) /* exact as halves */
    bench.values[i] = (float) g_test_rand_int_range (-100, 101) / 64;
  g_assert_true (conifer_array_set_values (bench.x, bench.values, NULL));
  return bench;
}

static Bench bench_new (const char *devices, ConiferPlanRequest request, ConiferSpace space) {
  return bench_on (test_engine_new (devices, request), space);
}

static size_t index_of (const Bench *bench, int column, int row, int plane) {
  const int *size = bench->size;
  return ((size_t) conifer_clamp_index (plane, size[2]) * (size_t) size[1]
          + (size_t) conifer_clamp_index (row, size[1]))
             * (size_t) size[0]
         + (size_t) conifer_clamp_index (column, size[0]);
}

static float value_at (const Bench *bench, int column, int row, int plane) {
  return bench->values[index_of (bench, column, row, plane)];
}

static void read_results (Bench *bench) {
  g_autoptr (GError) error = NULL;
  conifer_array_get_values (bench->y, bench->results, &error);
  g_assert_no_error (error);
}

static void check_stencil (Bench *bench) {
  double sum = 0, expected_sum = 0;
  conifer_array_wide_laplacian (bench->y, bench->x, &sum);
  read_results (bench);
  for (size_t i = 0; i < bench->count; i++) {
    int line = (int) (i / (size_t) bench->size[0]);
    int c = (int) (i % (size_t) bench->size[0]), r = line % bench->size[1], p = line / bench->size[1];
    float expected = -6 * bench->values[i];
    for (int d = -2; d <= 2; d += 4)
      expected +=
          value_at (bench, c + d, r, p) + value_at (bench, c, r + d, p) + value_at (bench, c, r, p + d);
    g_assert_cmpfloat (bench->results[i], ==, expected);
    expected_sum += expected * bench->values[i];
  }
  g_assert_cmpfloat (sum, ==, expected_sum);
}

CONIFER_DECLARE_STEP (directional_relax, (x, force), float delta_squared, gain, tau);

/* Far below its threshold, that prior costs each cell's squared differences along one, two and three axes. */
static double pull_of_cells (const Bench *bench, int column, int row, int plane) {
  static const double costs[] = { 0, 1, 0.14, 0.21 };
  double pull = 0;
  for (unsigned own = 0; own < 8; own++)
    for (unsigned other = 0; other < 8; other++) {
      double weight = 0;
      for (unsigned axes = 1; axes < 8; axes++)
        weight += costs[__builtin_popcount (axes)] * (__builtin_parity (axes & (own ^ other)) ? -1 : 1);
      pull += weight
              * value_at (bench, column + (int) (other & 1) - (int) (own & 1),
                          row + (int) (other / 2 & 1) - (int) (own / 2 & 1),
                          plane + (int) (other / 4) - (int) (own / 4));
    }
  return pull;
}

static void check_cells (Bench *bench) {
  conifer_array_fill (bench->y, 0);
  CONIFER_APPLY (directional_relax, .x = bench->x, .force = bench->y, .delta_squared = 1e12f, .gain = 1e12f,
                 .tau = 1);
  read_results (bench);
  for (size_t i = 0; i < bench->count; i++) {
    int line = (int) (i / (size_t) bench->size[0]);
    double pull = pull_of_cells (bench, (int) (i % (size_t) bench->size[0]), line % bench->size[1],
                                 line / bench->size[1]);
    g_assert_cmpfloat_with_epsilon (bench->results[i], pull / (1 + 64), 1e-3); /* as a half holds it */
  }
}

static void check_element_wise (Bench *bench) {
  conifer_array_fill (bench->y, 0.25f);
  conifer_array_axpby (bench->y, -2, bench->x, 3);
  ConiferMoments totals = conifer_array_moments (bench->y, CONIFER_ALL_VIEWS);
  read_results (bench);
  double sum = 0, squares = 0;
  for (size_t i = 0; i < bench->count; i++) {
    double expected = 0.75 - 2 * bench->values[i];
    g_assert_cmpfloat (bench->results[i], ==, expected);
    sum += expected;
    squares += expected * expected;
  }
  g_assert_cmpfloat (totals.sum, ==, sum);
  g_assert_cmpfloat (totals.squares, ==, squares);
}

/* Widths that do and do not suit wide accesses, and that span several tiles. */
static void test_steps (const char *device) {
  static const int sizes[][3] = { { 1, 1, 1 }, { 7, 5, 3 }, { 64, 19, 21 }, { 531, 9, 13 }, { 1100, 3, 2 } };
  for (size_t i = 0; i < 2 * G_N_ELEMENTS (sizes); i++) {
    ConiferPlanRequest request =
        test_scan_request (TEST_SCAN_THIN, i % 2 ? CONIFER_PRECISION_HALF : CONIFER_PRECISION_FLOAT);
    memcpy (request.grid.size, sizes[i / 2], sizeof request.grid.size);
    g_auto (Bench) bench = bench_new (device, request, CONIFER_SPACE_VOLUME);
    g_assert_cmpfloat (conifer_array_dot (bench.y, bench.y), ==, 0);
    check_element_wise (&bench);
    check_stencil (&bench);
    check_cells (&bench);
  }
}

/* The value of a small array that an element of the projections meets. */
static size_t met_by (const Bench *bench, ConiferSpace space, size_t element) {
  size_t pixels = (size_t) bench->size[0] * (size_t) bench->size[1];
  return space == CONIFER_SPACE_PIXELS ? element % pixels : element / pixels;
}

static gboolean is_among (const Bench *bench, ConiferViews views, size_t element) {
  return (int) met_by (bench, CONIFER_SPACE_VIEWS, element) % views.step == views.first;
}

static void assert_holds (ConiferArray *array, const float *expected, size_t count) {
  g_autofree float *found = g_new (float, count);
  g_assert_true (conifer_array_get_values (array, found, NULL));
  for (size_t i = 0; i < count; i++)
    g_assert_cmpfloat_with_epsilon (found[i], expected[i], 1e-4);
}

static void check_broadcast_and_sums (Bench *bench, ConiferSpace space, ConiferViews views) {
  size_t count = met_by (bench, space, bench->count - 1) + 1;
  g_autoptr (ConiferArray) small = conifer_array_new (bench->engine, space, NULL);
  g_autofree float *values = g_memdup2 (bench->values + 7, count * sizeof (float));
  g_assert_true (conifer_array_set_values (small, values, NULL));
  conifer_array_copy (bench->y, bench->x);
  conifer_array_add (bench->y, -2, small, views);
  conifer_array_scale (small, 3); /* which must not reach the step before */
  read_results (bench);
  for (size_t i = 0; i < bench->count; i++)
    g_assert_cmpfloat (bench->results[i], ==,
                       bench->values[i]
                           - (is_among (bench, views, i) ? 2 * values[met_by (bench, space, i)] : 0));

  conifer_array_add (small, 0.5f, bench->x, views);
  for (size_t i = 0; i < count; i++)
    values[i] *= 3;
  for (size_t i = 0; i < bench->count; i++)
    values[met_by (bench, space, i)] += is_among (bench, views, i) ? bench->values[i] / 2 : 0;
  assert_holds (small, values, count);
}

/* In no module, so not for a real card. */
CONIFER_STENCIL (every_letter, 1, (x, y, gain, level, by_pixel, by_view, count), "nwbbsss", 1, ) {
  v->y = v->gain * conifer_near (p, &v->x, 1, 0, 0) + v->level;
  v->by_pixel = v->by_view = p->sum[0] = v->y;
  v->count = 1;
}

static void check_every_letter (Bench *bench, ConiferViews views) {
  size_t pixels = bench->count / (size_t) bench->size[2], n_views = (size_t) bench->size[2];
  g_autoptr (ConiferArray) gain = conifer_array_new (bench->engine, CONIFER_SPACE_PIXELS, NULL);
  g_autoptr (ConiferArray) by_pixel = conifer_array_new (bench->engine, CONIFER_SPACE_PIXELS, NULL);
  g_autoptr (ConiferArray) level = conifer_array_new (bench->engine, CONIFER_SPACE_VIEWS, NULL);
  g_autoptr (ConiferArray) by_view = conifer_array_new (bench->engine, CONIFER_SPACE_VIEWS, NULL);
  g_autoptr (ConiferArray) count = conifer_array_new (bench->engine, CONIFER_SPACE_VIEWS, NULL);
  g_assert_true (conifer_array_set_values (gain, bench->values, NULL)
                 && conifer_array_set_values (level, bench->values, NULL));
  ConiferTotals totals =
      CONIFER_REDUCE (every_letter, .x = bench->x, .y = bench->y, .gain = gain, .level = level,
                      .by_pixel = by_pixel, .by_view = by_view, .count = count, .views = views);
  read_results (bench);

  g_autofree float *sums = g_new0 (float, pixels + 2 * n_views);
  double total = 0;
  for (size_t i = 0; i < bench->count; i++) {
    if (!is_among (bench, views, i))
      continue;
    float y = bench->values[i % pixels] * bench->values[i + ((i + 1) % (size_t) bench->size[0] != 0)]
              + bench->values[i / pixels];
    g_assert_cmpfloat_with_epsilon (bench->results[i], y, 4e-3); /* as a half holds it */
    sums[i % pixels] += y;
    sums[pixels + i / pixels] += y;
    sums[pixels + n_views + i / pixels]++;
    total += y;
  }
  g_assert_cmpfloat (totals.sum[0], ==, total);
  assert_holds (by_pixel, sums, pixels);
  assert_holds (by_view, sums + pixels, n_views);
  assert_holds (count, sums + pixels + n_views, n_views);
}

/* Laminography is shared out by views, and the other scan by rows. */
static void test_small_arrays (const char *device) {
  static const TestLayout layouts[] = {
    { 1, CONIFER_PLACEMENT_RESIDENT, CONIFER_PRECISION_FLOAT },
    { 3, CONIFER_PLACEMENT_RESIDENT, CONIFER_PRECISION_HALF },
    { 2, CONIFER_PLACEMENT_STREAMED, CONIFER_PRECISION_FLOAT },
    { 1, CONIFER_PLACEMENT_STREAMED, CONIFER_PRECISION_HALF },
    { 2, CONIFER_PLACEMENT_SPILLED, CONIFER_PRECISION_FLOAT },
  };
  for (size_t i = 0; i < 2 * G_N_ELEMENTS (layouts); i++) {
    ConiferPlanRequest request =
        test_scan_request (i % 2 ? TEST_SCAN_LAMINOGRAPHY : TEST_SCAN_UPSIDE_DOWN, CONIFER_PRECISION_FLOAT);
    g_auto (Bench) bench =
        bench_on (test_layout_engine_new (device, request, layouts[i / 2]), CONIFER_SPACE_PROJECTIONS);
    g_assert_cmpint (conifer_engine_get_plan (bench.engine)->split_by_views, ==, i % 2);
    for (ConiferViews views = CONIFER_ALL_VIEWS; views.first < 2;
         views = (ConiferViews){ views.first + 1, 4 }) {
      check_broadcast_and_sums (&bench, CONIFER_SPACE_PIXELS, views);
      check_broadcast_and_sums (&bench, CONIFER_SPACE_VIEWS, views);
      if (g_str_equal (device, "cpu") || test_cards_are_simulated ())
        check_every_letter (&bench, views);
    }
  }
}

/* The response of the kernel (1, 2, 1) / 4, which reaches one padded sample on each side. */
static void test_filter_convolves (const char *device) {
  g_auto (Bench) bench = bench_new (device, test_scan_request (TEST_SCAN_THIN, CONIFER_PRECISION_FLOAT),
                                    CONIFER_SPACE_PROJECTIONS);
  int columns = bench.size[0], length = conifer_row_filter_length (2 * columns);
  g_autofree float *response = g_new (float, length / 2 + 1);
  for (int k = 0; k <= length / 2; k++)
    response[k] = (float) (0.5 + 0.5 * cos (2 * G_PI * k / length));
  g_autofree ConiferRayWeights *weights = g_new0 (ConiferRayWeights, bench.size[2]);
  for (int view = 0; view < bench.size[2]; view++)
    weights[view] = (ConiferRayWeights){ .forward = { 1 }, .gain = (float) view };

  conifer_array_copy (bench.y, bench.x);
  conifer_array_filter (bench.y, (ConiferViews){ 1, 2 }, &(ConiferRowFilter){ length, response, weights });
  read_results (&bench);
  for (size_t i = 0; i < bench.count; i++) {
    int column = (int) (i % (size_t) columns), view = (int) (i / (size_t) columns / (size_t) bench.size[1]);
    float left = column > 0 ? bench.values[i - 1] : 0, right = column < columns - 1 ? bench.values[i + 1] : 0;
    float expected = view % 2 ? (float) view * (left + 2 * bench.values[i] + right) / 4 : bench.values[i];
    g_assert_cmpfloat_with_epsilon (bench.results[i], expected, 1e-4);
  }
}

static double mean_of_cube (const Bench *bench, const int corner[3], int edge) {
  double sum = 0, count = 0;
  for (int i = 0; i < edge * edge * edge; i++) {
    int column = corner[0] + i % edge, row = corner[1] + i / edge % edge, plane = corner[2] + i / edge / edge;
    gboolean inside = column < bench->size[0] && row < bench->size[1] && plane < bench->size[2];
    sum += inside ? value_at (bench, column, row, plane) : 0;
    count += inside;
  }
  return sum / count;
}

/* Two devices, whose slabs meet between cubes, fill one preview on the first. */
static void test_preview (const char *device) {
  enum { FACTOR = 3, COLUMNS = 7, ROWS = 7, PLANES = 14 };
  g_autofree char *pair = g_strjoin (",", device, device, NULL);
  g_auto (Bench) bench =
      bench_new (pair, test_scan_request (TEST_SCAN_CIRCULAR, CONIFER_PRECISION_FLOAT), CONIFER_SPACE_VOLUME);
  ConiferDevice *home = conifer_engine_get_device (bench.engine, 0);
  uint16_t halves[PLANES][ROWS][COLUMNS];
  ConiferSample preview = {
    .count = { bench.size[0], bench.size[1], bench.size[2] },
    .factor = FACTOR,
    .element = CONIFER_ELEMENT_HALF,
    .unit = conifer_preview_unit (&conifer_engine_get_plan (bench.engine)->grid),
    .values = conifer_device_allocate (home, sizeof halves, NULL),
    .device = home,
  };
  g_assert_true (conifer_array_sample (bench.x, &preview, 1, NULL));
  ConiferBlock to = { halves, CONIFER_ELEMENT_HALF, 1, COLUMNS, ROWS, PLANES, sizeof halves[0] / 2 },
               from = to;
  from.data = preview.values;
  g_assert_true (
      conifer_device_copy (home, CONIFER_QUEUE_DOWNLOAD, &(ConiferCopy){ to, from, NULL, home }, NULL));
  conifer_device_release (home, preview.values);

  for (int i = 0; i < COLUMNS * ROWS * PLANES; i++) {
    int column = i % COLUMNS, row = i / COLUMNS % ROWS, plane = i / COLUMNS / ROWS;
    double expected = mean_of_cube (&bench, (int[]){ column * FACTOR, row * FACTOR, plane * FACTOR }, FACTOR);
    g_assert_cmpfloat_with_epsilon (conifer_half_to_float (halves[plane][row][column]) * preview.unit,
                                    expected, 1e-3);
  }
}

static void test_projects_a_ball (const char *device) {
  g_autofree char *three = g_strjoin (",", device, device, device, NULL);
  ConiferPlanRequest request = test_scan_request (TEST_SCAN_TILTED, CONIFER_PRECISION_FLOAT);
  g_auto (Bench) volume = bench_new (three, request, CONIFER_SPACE_VOLUME);
  g_autoptr (ConiferPhantom) phantom = conifer_phantom_new ();
  conifer_phantom_add_ellipsoid (phantom, (ConiferVec3){ 0.3, -0.2, 1 }, (ConiferVec3){ 4, 3.8, 8 }, 0, 0.1);
  conifer_phantom_voxelise (phantom, &request.grid, 4, volume.values);
  g_assert_true (conifer_array_set_values (volume.x, volume.values, NULL));

  const ConiferGeometry *geometry = request.geometry;
  g_autofree float *exact =
      g_new (float, (size_t) geometry->columns *(size_t) geometry->rows *(size_t) geometry->n_views);
  conifer_phantom_project (phantom, geometry, 4, exact);
  g_autoptr (ConiferArray) residual = conifer_array_new (volume.engine, CONIFER_SPACE_PROJECTIONS, NULL);
  g_assert_true (conifer_array_set_values (residual, exact, NULL));
  double norm = conifer_array_dot (residual, residual);
  conifer_project (residual, volume.x, CONIFER_ALL_VIEWS, -1, 1);
  g_assert_cmpfloat (sqrt (conifer_array_dot (residual, residual) / norm), <, 0.03);
  g_assert_true (conifer_engine_check (volume.engine, NULL));
}

static void test_helper_shares_a_cap (const char *device) {
  ConiferPlanRequest request = test_scan_request (TEST_SCAN_CIRCULAR, CONIFER_PRECISION_HALF);
  g_autofree char *pair = g_strjoin (",", device, device, NULL);
  g_autoptr (GArray) devices = conifer_devices_parse (pair, NULL);
  test_request_squeeze (&request, devices, CONIFER_PLACEMENT_STREAMED, 1.2);
  g_auto (Bench) bench = bench_new (pair, request, CONIFER_SPACE_PROJECTIONS);

  g_autoptr (GError) error = NULL;
  ConiferGrid coarse = { { 10, 10, 21 }, 1 };
  g_autoptr (ConiferEngine) helper =
      conifer_engine_new_like (bench.engine, request.geometry, &coarse, (ConiferNeeds){ 1, 1 }, &error);
  g_assert_no_error (error);
  g_autoptr (ConiferArray) copy = conifer_array_new (helper, CONIFER_SPACE_PROJECTIONS, NULL);
  g_autoptr (ConiferArray) volume = conifer_array_new (helper, CONIFER_SPACE_VOLUME, NULL);
  conifer_array_copy (copy, bench.x);
  conifer_backproject (volume, copy, CONIFER_ALL_VIEWS, 1, 0);
  g_assert_cmpfloat (conifer_array_dot (volume, volume), >, 0);
  conifer_array_copy (bench.y, copy);
  read_results (&bench);
  g_assert_cmpmem (bench.results, bench.count * sizeof (float), bench.values, bench.count * sizeof (float));
}

/* What crosses between host and device when streaming, in arrays. */
static double crossings (Bench *bench) {
  ConiferUsage usage;
  g_assert_true (conifer_engine_check (bench->engine, NULL));
  conifer_engine_get_usage (bench->engine, &usage);
  return (double) usage.streamed_bytes / (double) (bench->count * sizeof (float));
}

static void test_fused_steps_cross_once (const char *device) {
  ConiferPlanRequest request = test_scan_request (TEST_SCAN_CIRCULAR, CONIFER_PRECISION_FLOAT);
  g_autoptr (GArray) devices = conifer_devices_parse (device, NULL);
  test_request_squeeze (&request, devices, CONIFER_PLACEMENT_STREAMED, 1.2);
  g_auto (Bench) bench = bench_new (device, request, CONIFER_SPACE_VOLUME);
  double before = crossings (&bench);
  conifer_array_fill (bench.y, 1);
  conifer_array_axpby (bench.y, 2, bench.x, 1);
  conifer_array_dot (bench.y, bench.x);
  g_assert_cmpfloat (crossings (&bench) - before, ==, 2); /* x up, y down */
}

int main (int argc, char **argv) {
  g_setenv ("CONIFER_CHECK_DEVICES", "1", TRUE);
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/operations/steps", test_steps);
  test_add_for_devices ("/operations/small-arrays", test_small_arrays);
  test_add_for_devices ("/operations/filter-convolves", test_filter_convolves);
  test_add_for_devices ("/operations/preview", test_preview);
  test_add_for_devices ("/operations/projects-a-ball", test_projects_a_ball);
  test_add_for_devices ("/operations/helper-shares-a-cap", test_helper_shares_a_cap);
  test_add_for_devices ("/operations/fused-steps-cross-once", test_fused_steps_cross_once);
  return g_test_run ();
}
