/* The devices must give what the host gives, however the scan is split among them. */
#include "prepare/feed.h"
#include "support/devices.h"
#include "support/raw-scans.h"

enum { COLUMNS = 77, ROWS = 90, VIEWS = 40, PIXELS = COLUMNS * ROWS, FAULTS = 5 };

static TestRawScan *spoiled_scan (void) {
  TestRawScan *scan =
      test_raw_sample_scan (test_raw_orbit (CONIFER_BEAM_CONE, COLUMNS, ROWS), VIEWS, 10000, 1);
  static const int places[] = { 0, VIEWS };
  test_raw_scan_add (scan, CONIFER_RAW_DARK, 1, 10);
  test_raw_scan_add (scan, CONIFER_RAW_FLAT, 1, 10100);
  test_raw_scan_add (scan, CONIFER_RAW_FLAT, 1, 9800);
  scan->raw.flat_places = places;
  const float faults[FAULTS] = { NAN, INFINITY, 10, 0, -3 };
  for (int i = 0; i < FAULTS; i++)
    *test_raw_scan_pixel (scan, 6 * i, 20 + i, 15 + 15 * i) = faults[i];
  for (int view = 0; view < VIEWS; view++) {
    scan->frames[CONIFER_RAW_VIEW][view * PIXELS + 1000 + 97 * view] = 50000;
    *test_raw_scan_pixel (scan, view, 40, 44) *= 0.3f;
  }
  scan->frames[CONIFER_RAW_FLAT][3000] = scan->frames[CONIFER_RAW_FLAT][PIXELS + 3000] = 10;
  return scan;
}

static void note_progress (const char *stage, double fraction, void *data) {
  double *latest = data;
  g_assert_cmpfloat (fraction, >=, *latest);
  *latest = fraction;
}

/* Returns the count of repairs. */
static guint64 assert_fill_matches (const char *devices, const TestRawScan *scan,
                                    ConiferPrepareOptions options, size_t cap_bytes, double tolerance) {
  g_autoptr (ConiferPreparation) preparation = test_raw_scan_prepare (scan, options);
  g_autoptr (ConiferGeometry) geometry = conifer_framing_apply_to_geometry (&options.framing, scan->geometry);
  ConiferPlanRequest request = { geometry, { { 40, 40, 48 }, 1 } };
  request.needs = (ConiferNeeds){ 1, 1, conifer_preparation_scratch_bytes (preparation, cap_bytes) };
  g_autoptr (ConiferEngine) engine = test_engine_new (devices, request);
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferArray) projections = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, &error);
  double progress = 0;
  guint64 repaired_pixels = 0;
  size_t count = (size_t) geometry->columns * geometry->rows * geometry->n_views;
  g_autofree float *values = g_new (float, count);
  g_assert_true (conifer_preparation_load (preparation, projections, &repaired_pixels,
                                           &(ConiferMonitor){ NULL, note_progress, &progress }, &error)
                 && conifer_array_get_values (projections, values, &error));
  g_assert_no_error (error);
  g_autofree float *expected = test_preparation_values (preparation);
  g_assert_cmpfloat (test_largest_difference (values, expected, count), <=, tolerance);
  g_assert_cmpfloat (progress, ==, 1);
  return repaired_pixels;
}

static void assert_any_split_matches (const char *device, ConiferPrepareOptions options, double tolerance,
                                      guint64 repaired) {
  g_autoptr (TestRawScan) scan = spoiled_scan ();
  g_autofree char *three = g_strjoin (",", device, device, device, NULL);
  g_assert_cmpuint (assert_fill_matches (device, scan, options, 0, tolerance), ==, repaired);
  g_assert_cmpuint (assert_fill_matches (three, scan, options, 4 << 20, tolerance), ==, repaired);
  g_assert_cmpuint (assert_fill_matches (device, scan, options, 400 << 10, tolerance), ==, repaired);
}

static void test_plain (const char *device) {
  assert_any_split_matches (device, (ConiferPrepareOptions){ 0 }, 2e-6, FAULTS + VIEWS);
}

static void test_every_correction (const char *device) {
  ConiferPrepareOptions options = {
    .framing = { { 2, 74 }, { 4, 84 }, .flip_rows = TRUE, .bin = 2, .view_stride = 2 },
    .drift = TRUE,
    .dead_pixels = TRUE,
    .zingers = { CONIFER_AMOUNT_AUTO },
    .rings = { CONIFER_AMOUNT_AUTO },
    .beam_hardening = { CONIFER_AMOUNT_GIVEN, 0.1 },
  };
  assert_any_split_matches (device, options, 2e-6, FAULTS + 2 * VIEWS / 2);
  /* Without binning, the host takes another way than the devices. */
  g_autoptr (TestRawScan) scan = spoiled_scan ();
  for (options.framing.bin = 1; options.framing.quarter_turns < 2; options.framing.quarter_turns++)
    assert_fill_matches (device, scan, options, 0, 2e-6);
}

static void test_turned (const char *device) {
  assert_any_split_matches (device, (ConiferPrepareOptions){ .framing.quarter_turns = 3 }, 2e-6,
                            FAULTS + VIEWS);
}

static void test_cylinder (const char *device) {
  ConiferPrepareOptions options = {
    .framing = { .cylinder_radius = 70, .cylinder_row = 20.5, .view_stride = 2 },
    .rings = { CONIFER_AMOUNT_GIVEN, 3 }
  };
  assert_any_split_matches (device, options, 2e-5, FAULTS + VIEWS / 2);
}

static void test_phase_retrieval (const char *device) {
  ConiferPrepareOptions options = { .delta_over_beta = 1e6, .energy_kev = 10 }; /* about two pixels */
  assert_any_split_matches (device, options, 1e-4, FAULTS + VIEWS);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/fill/plain", test_plain);
  test_add_for_devices ("/fill/every-correction", test_every_correction);
  test_add_for_devices ("/fill/turned", test_turned);
  test_add_for_devices ("/fill/cylinder", test_cylinder);
  test_add_for_devices ("/fill/phase-retrieval", test_phase_retrieval);
  return g_test_run ();
}
