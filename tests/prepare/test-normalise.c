#include "base/setting-error.h"
#include "support/raw-scans.h"

enum { COLUMNS = 75, ROWS = 60, VIEWS = 24, PIXELS = COLUMNS * ROWS, COUNT = PIXELS * VIEWS };

static TestRawScan *scan_new (double photons, guint64 seed) {
  return test_raw_sample_scan (test_raw_orbit (CONIFER_BEAM_CONE, COLUMNS, ROWS), VIEWS, photons, seed);
}

static double worst_error (const TestRawScan *scan, ConiferPrepareOptions options) {
  g_autofree float *values = test_raw_scan_correct (scan, options);
  return test_largest_difference (values, scan->line_integrals, COUNT);
}

/* Gives every frame a pattern of gains and of dark counts. */
static void add_detector (TestRawScan *scan) {
  const int counts[] = { scan->raw.n_views, scan->raw.n_flats, scan->raw.n_darks };
  for (int kind = 0; kind < 3; kind++)
    for (int i = 0; i < counts[kind] * PIXELS; i++)
      scan->frames[kind][i] =
          scan->frames[kind][i] * (0.7f + 0.05f * (float) (i % PIXELS % 11)) + 100 + (float) (i % PIXELS % 7);
}

static void test_flats_and_darks (void) {
  g_autoptr (TestRawScan) scan = scan_new (10000, 0);
  test_raw_scan_add (scan, CONIFER_RAW_FLAT, 2, 9900);
  test_raw_scan_add (scan, CONIFER_RAW_FLAT, 1, 10200);
  test_raw_scan_add (scan, CONIFER_RAW_DARK, 2, 0);
  add_detector (scan);
  g_autofree float *before = g_memdup2 (scan->frames[CONIFER_RAW_VIEW], COUNT * sizeof (float));
  g_assert_cmpfloat (worst_error (scan, (ConiferPrepareOptions){ 0 }), <, 1e-5);
  g_assert_cmpmem (before, COUNT * sizeof (float), scan->frames[CONIFER_RAW_VIEW], COUNT * sizeof (float));
}

static void test_faults_in_one_flat (void) {
  g_autoptr (TestRawScan) scan = scan_new (10000, 0);
  test_raw_scan_add (scan, CONIFER_RAW_FLAT, 5, 10000);
  scan->frames[CONIFER_RAW_FLAT][PIXELS + 1234] = 60000;
  scan->frames[CONIFER_RAW_FLAT][2345] = NAN;
  g_assert_cmpfloat (worst_error (scan, (ConiferPrepareOptions){ 0 }), <, 1e-5);
}

static void test_flats_before_and_after (void) {
  g_autoptr (TestRawScan) scan = scan_new (10000, 0);
  for (int i = 0; i < COUNT; i++) {
    int view = i / PIXELS;
    scan->frames[CONIFER_RAW_VIEW][i] *= 1 - 0.2f * ((float) view + 0.5f) / VIEWS;
  }
  test_raw_scan_add (scan, CONIFER_RAW_FLAT, 2, 10000);
  test_raw_scan_add (scan, CONIFER_RAW_FLAT, 3, 8000);
  g_assert_cmpfloat (worst_error (scan, (ConiferPrepareOptions){ 0 }), >, 0.1);
  static const int places[] = { 0, 0, VIEWS, VIEWS, VIEWS };
  scan->raw.flat_places = places;
  g_assert_cmpfloat (worst_error (scan, (ConiferPrepareOptions){ 0 }), <, 1e-5);
}

static void test_white_level_includes_the_dark (void) {
  g_autoptr (TestRawScan) scan = scan_new (10000, 0);
  test_raw_scan_add (scan, CONIFER_RAW_DARK, 1, 300);
  for (int i = 0; i < COUNT; i++)
    scan->frames[CONIFER_RAW_VIEW][i] += 300;
  g_assert_cmpfloat (worst_error (scan, (ConiferPrepareOptions){ .white_level = 10300 }), <, 1e-5);
  g_assert_cmpfloat (worst_error (scan, (ConiferPrepareOptions){ 0 }), <, 1e-5);
}

static ConiferCalibration calibrate (const TestRawScan *scan, ConiferPrepareOptions options) {
  g_autoptr (ConiferPreparation) preparation = test_raw_scan_prepare (scan, options);
  return *conifer_preparation_get_calibration (preparation);
}

static void test_white_level_and_photons_are_measured (void) {
  for (int photons = 200; photons <= 20000; photons *= 10) {
    g_autoptr (TestRawScan) scan = scan_new (photons, 1);
    for (int i = 0; i < COUNT; i++) /* a gain of 3 counts a photon, and some zingers */
      scan->frames[CONIFER_RAW_VIEW][i] = i % 499 == 0 ? 65535 : 3 * scan->frames[CONIFER_RAW_VIEW][i];
    ConiferCalibration found = calibrate (scan, (ConiferPrepareOptions){ .framing.bin = 2 });
    g_assert_cmpfloat_with_epsilon (found.white_level / (3 * photons), 1,
                                    0.04 / sqrt (photons)); /* a 25th of one pixel's noise */
    g_assert_cmpfloat_with_epsilon (found.photons / (4 * photons), 1, 0.1);
  }
  g_autoptr (TestRawScan) exact = scan_new (5000, 0);
  g_assert_cmpfloat (calibrate (exact, (ConiferPrepareOptions){ 0 }).photons, ==, 0);
}

static void test_attenuation_is_kept (void) {
  g_autoptr (TestRawScan) scan = scan_new (1, 0);
  for (int i = 0; i < COUNT; i++)
    scan->frames[CONIFER_RAW_VIEW][i] = scan->line_integrals[i] = 500 * scan->line_integrals[i] - 200;
  g_assert_cmpfloat (worst_error (scan, (ConiferPrepareOptions){ .attenuation = TRUE }), ==, 0);
  *test_raw_scan_pixel (scan, 3, 1, 1) = INFINITY;
  g_assert_cmpfloat (worst_error (scan, (ConiferPrepareOptions){ .attenuation = TRUE }), ==, 0);
}

static void test_bad_counts_take_their_neighbours_value (void) {
  g_autoptr (TestRawScan) scan = scan_new (10000, 0);
  test_raw_scan_add (scan, CONIFER_RAW_FLAT, 1, 10000);
  test_raw_scan_add (scan, CONIFER_RAW_DARK, 1, 0);
  const float faults[] = { NAN, INFINITY, -INFINITY, 0, -5 };
  for (int i = 0; i < 5; i++)
    *test_raw_scan_pixel (scan, i, 37, 30) = *test_raw_scan_pixel (scan, i, 0, 0) = faults[i];
  for (int i = 0; i < 64; i++) /* a corner that the beam does not reach */
    scan->frames[CONIFER_RAW_FLAT][PIXELS - 1 - i / 8 * COLUMNS - i % 8] = 0;
  g_assert_cmpfloat (worst_error (scan, (ConiferPrepareOptions){ 0 }), <, 0.03);
}

static void test_starved_pixels_get_half_a_count (void) {
  g_autoptr (TestRawScan) scan = scan_new (10000, 0);
  memset (test_raw_scan_pixel (scan, 0, 0, 10), 0, sizeof (float) * 4 * COLUMNS);
  g_autofree float *values = test_raw_scan_correct (scan, (ConiferPrepareOptions){ .white_level = 10000 });
  g_assert_cmpfloat_with_epsilon (values[11 * COLUMNS + 30], log (20000), 1e-4);
}

static void test_bad_settings_are_named (void) {
  static const int beyond[] = { VIEWS }, first[] = { 0 };
  const struct {
    const char *key;
    ConiferPrepareOptions options;
  } cases[] = {
    { "crop", { .framing.crop_columns = { 70, 6 } } },
    { "crop", { .framing.crop_rows = { -1, 6 } } },
    { "bin", { .framing.bin = ROWS + 1 } },
    { "skip-views", { .framing = { .skipped_views = beyond, .n_skipped_views = 1 } } },
    { "skip-views", { .framing = { .view_stride = VIEWS, .skipped_views = first, .n_skipped_views = 1 } } },
    { "white-level", { .white_level = 50 } },
    { "air-region", { .drift = TRUE, .air_region = { { 0, 5 }, { 58, 5 } } } },
    { "energy", { .delta_over_beta = 100 } },
    { "delta-beta", { .delta_over_beta = 1e12, .energy_kev = 20 } },
  };
  g_autoptr (TestRawScan) scan = scan_new (10000, 0);
  test_raw_scan_add (scan, CONIFER_RAW_DARK, 1, 100);
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;
    g_assert_null (conifer_preparation_new (&scan->raw, &cases[i].options, scan->geometry, NULL, &error));
    g_assert_cmpstr (conifer_setting_error_get_key (error), ==, cases[i].key);
  }
}

/* The blur is under a column wide, but a million rows high. */
static void test_phase_blur_is_bounded_down_the_image (void) {
  ConiferOrbit orbit = test_raw_orbit (CONIFER_BEAM_PARALLEL, COLUMNS, ROWS);
  orbit.pixel_height_mm = 1e-8;
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, VIEWS);
  g_autoptr (TestRawScan) scan = scan_new (10000, 0);
  ConiferPrepareOptions options = { .delta_over_beta = 200, .energy_kev = 20, .propagation_mm = 100 };
  g_autoptr (GError) error = NULL;
  g_assert_null (conifer_preparation_new (&scan->raw, &options, geometry, NULL, &error));
  g_assert_cmpstr (conifer_setting_error_get_key (error), ==, "delta-beta");
}

static void test_line_integrals_are_not_taken_for_counts (void) {
  g_autoptr (TestRawScan) scan = scan_new (1, 0);
  g_assert_cmpfloat (worst_error (scan, (ConiferPrepareOptions){ 0 }), <,
                     1e-5); /* transmissions are counts */
  memcpy (scan->frames[CONIFER_RAW_VIEW], scan->line_integrals, COUNT * sizeof (float));
  g_autoptr (GError) error = NULL;
  g_assert_null (conifer_preparation_new (&scan->raw, &(ConiferPrepareOptions){ 0 }, NULL, NULL, &error));
  g_assert_cmpstr (conifer_setting_error_get_key (error), ==, "values");
}

static void test_cancelling (void) {
  g_autoptr (TestRawScan) scan = scan_new (10000, 0);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  g_cancellable_cancel (cancellable);
  g_assert_null (
      conifer_preparation_new (&scan->raw, &(ConiferPrepareOptions){ 0 }, NULL, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void test_measured_white_level (void) {
  g_autoptr (TestRawScan) scan = test_raw_scan_load ("printed_cylinder", FALSE);
  if (scan == NULL)
    return;
  double white_level = calibrate (scan, (ConiferPrepareOptions){ 0 }).white_level;
  g_test_message ("white level %.0f", white_level);
  g_assert_cmpfloat_with_epsilon (white_level / 51000, 1, 0.03);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  g_test_add_func ("/normalise/flats-and-darks", test_flats_and_darks);
  g_test_add_func ("/normalise/faults-in-one-flat", test_faults_in_one_flat);
  g_test_add_func ("/normalise/flats-before-and-after", test_flats_before_and_after);
  g_test_add_func ("/normalise/white-level-includes-the-dark", test_white_level_includes_the_dark);
  g_test_add_func ("/normalise/white-level-and-photons", test_white_level_and_photons_are_measured);
  g_test_add_func ("/normalise/attenuation-is-kept", test_attenuation_is_kept);
  g_test_add_func ("/normalise/bad-counts", test_bad_counts_take_their_neighbours_value);
  g_test_add_func ("/normalise/starved-pixels", test_starved_pixels_get_half_a_count);
  g_test_add_func ("/normalise/bad-settings", test_bad_settings_are_named);
  g_test_add_func ("/normalise/phase-blur-is-bounded", test_phase_blur_is_bounded_down_the_image);
  g_test_add_func ("/normalise/cancelling", test_cancelling);
  g_test_add_func ("/normalise/measured-white-level", test_measured_white_level);
  g_test_add_func ("/normalise/line-integrals-are-not-counts", test_line_integrals_are_not_taken_for_counts);
  return g_test_run ();
}
