#include "support/raw-scans.h"

enum {
  COLUMNS = 96,
  ROWS = 80,
  VIEWS = 36,
  PIXELS = COLUMNS * ROWS,
  COUNT = PIXELS * VIEWS,
  PHOTONS = 10000
};

static const ConiferAmount AUTO = { CONIFER_AMOUNT_AUTO };

static TestRawScan *scan_new (guint64 seed) {
  return test_raw_sample_scan (test_raw_orbit (CONIFER_BEAM_CONE, COLUMNS, ROWS), VIEWS, PHOTONS, seed);
}

static double rms_error (const TestRawScan *scan, ConiferPrepareOptions options, const float *expected) {
  options.white_level = PHOTONS;
  g_autofree float *values = test_raw_scan_correct (scan, options);
  return test_rms_difference (values, expected, scan->pixels * scan->raw.n_views);
}

static float *as_it_is (const TestRawScan *scan) {
  return test_raw_scan_correct (scan, (ConiferPrepareOptions){ .white_level = PHOTONS });
}

static void test_drift (void) {
  g_autoptr (TestRawScan) scan = scan_new (1);
  g_autofree float *steady = as_it_is (scan);
  for (int view = 0; view < VIEWS; view++)
    for (int i = 0; i < PIXELS; i++)
      test_raw_scan_pixel (scan, view, 0, 0)[i] *= 0.9f + 0.1f * sinf ((float) view);
  g_assert_cmpfloat (rms_error (scan, (ConiferPrepareOptions){ 0 }, steady), >, 0.1);
  g_assert_cmpfloat (rms_error (scan, (ConiferPrepareOptions){ .drift = TRUE }, steady), <, 0.001);
  ConiferPrepareOptions given = { .drift = TRUE, .air_region = { { 90, 6 }, { 10, 60 } } };
  g_assert_cmpfloat (rms_error (scan, given, steady), <, 0.001);
}

static void test_dead_pixels (void) {
  g_autoptr (TestRawScan) scan = scan_new (1);
  g_autofree float *clean = as_it_is (scan);
  ConiferPrepareOptions options = { .white_level = PHOTONS, .dead_pixels = TRUE };
  g_assert_cmpfloat (rms_error (scan, options, clean), ==, 0);
  for (int view = 0; view < VIEWS; view++) {
    for (int row = 0; row < ROWS; row++)
      *test_raw_scan_pixel (scan, view, 30, row) *= 0.4f;
    for (int i = 0; i < 4; i++)
      *test_raw_scan_pixel (scan, view, 60 + i % 2, 20 + i / 2) = 300;
    *test_raw_scan_pixel (scan, view, 50, 50) = *test_raw_scan_pixel (scan, view, 0, 0) = 65535;
  }
  g_autoptr (ConiferPreparation) preparation = test_raw_scan_prepare (scan, options);
  g_assert_cmpint (conifer_preparation_get_calibration (preparation)->n_dead_pixels, ==, ROWS + 6);
  g_assert_cmpfloat (rms_error (scan, options, clean), <,
                     0.03 * rms_error (scan, (ConiferPrepareOptions){ 0 }, clean));

  float before[COLUMNS];
  conifer_preparation_read (preparation, CONIFER_STAGE_NORMALISED, (ConiferRange){ 3, 1 },
                            (ConiferRange){ 50, 1 }, before, NULL, NULL);
  g_assert_cmpfloat_with_epsilon (before[50], log (PHOTONS / 65535.0), 1e-5);
}

static void test_zingers (void) {
  g_autoptr (TestRawScan) scan = scan_new (1);
  g_autofree float *clean = as_it_is (scan);
  ConiferPrepareOptions options = { .zingers = AUTO };
  g_assert_cmpfloat (rms_error (scan, options, clean), <, 0.001); /* a tenth of the noise */
  for (int i = 0; i + 1 < COUNT; i += 331) {
    scan->frames[CONIFER_RAW_VIEW][i] += (float) (2500 + i % 5 * 8000);
    scan->frames[CONIFER_RAW_VIEW][i + 1] += (float) (i % 3 == 0 ? 4000 : 0);
  }
  g_assert_cmpfloat (rms_error (scan, options, clean), <,
                     0.03 * rms_error (scan, (ConiferPrepareOptions){ 0 }, clean));
}

/* Three energies, at which the sample attenuates 1.7, 0.9 and 0.4 times as much. */
static double hardened (double p) {
  return -log ((exp (-1.7 * p) + exp (-0.9 * p) + exp (-0.4 * p)) / 3);
}

/* Cupping is what remains, noise aside, once the best common scale is taken out. */
static double nonlinearity (const TestRawScan *scan, double coefficient) {
  double product = 0, square = 0, true_square = 0;
  for (size_t i = 0; i < scan->pixels * scan->raw.n_views; i++) {
    double p = scan->line_integrals[i], corrected = hardened (p) * (1 + coefficient * hardened (p));
    product += corrected * p;
    square += corrected * corrected;
    true_square += p * p;
  }
  return sqrt (1 - product * product / (square * true_square));
}

static void test_beam_hardening (const void *step) {
  ConiferOrbit orbit = test_raw_orbit (CONIFER_BEAM_CONE, 160, 5);
  orbit.centre_column = 82.3;
  g_autofree double *angles_deg = test_even_angles (180, 10, *(const double *) step);
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, angles_deg, 180);
  g_autoptr (ConiferPhantom) sample = test_raw_sample_new (32);
  for (guint i = 0; i < sample->ellipsoids->len; i++)
    g_array_index (sample->ellipsoids, ConiferEllipsoid, i).attenuation_per_mm *= 2;
  g_autoptr (TestRawScan) scan = test_raw_scan_new (sample, geometry, PHOTONS, 1);
  ConiferPrepareOptions options = { .beam_hardening = AUTO };
  g_autofree float *monochromatic = as_it_is (scan);
  g_assert_cmpfloat (rms_error (scan, options, monochromatic), ==, 0);

  float *values = scan->frames[CONIFER_RAW_VIEW];
  for (size_t i = 0; i < scan->pixels * 180; i++)
    values[i] = (float) hardened (scan->line_integrals[i]);
  conifer_noise_count_photons (&(ConiferPhotonNoise){ PHOTONS, 1 }, values, scan->pixels * 180);
  g_autoptr (ConiferPreparation) whole = test_raw_scan_prepare (scan, options);
  double before = nonlinearity (scan, 0),
         after = nonlinearity (scan, conifer_preparation_get_calibration (whole)->beam_hardening);
  g_test_message ("line integrals depart from proportion by %.1f %%, then by %.1f %%", 100 * before,
                  100 * after);
  g_assert_cmpfloat (after, <, 0.0035);

  options.framing.crop_columns = (ConiferRange){ 40, 80 };
  g_autoptr (ConiferPreparation) truncated = test_raw_scan_prepare (scan, options);
  g_assert_true (conifer_preparation_get_calibration (truncated)->beam_hardening_unknown);
}

static void test_given_beam_hardening (void) {
  g_autoptr (TestRawScan) scan = scan_new (0);
  for (int i = 0; i < COUNT; i++)
    scan->line_integrals[i] *= 1 + 0.25f * scan->line_integrals[i];
  ConiferPrepareOptions options = { .beam_hardening = { CONIFER_AMOUNT_GIVEN, 0.25 } };
  g_assert_cmpfloat (rms_error (scan, options, scan->line_integrals), <, 1e-5);
}

/* By the transport of intensity equation, a thin sample of transmission T shows T - L^2 laplacian (T) with
 * L^2 = distance x wavelength x (delta / beta) / 4 pi. For a Gaussian dip that is known in closed form. */
static void test_phase_retrieval (const void *beam) {
  gboolean cone = GPOINTER_TO_INT (beam) == CONIFER_BEAM_CONE;
  double magnification = cone ? 4 : 1, pixel_mm = 0.002, distance_mm = cone ? 300 / magnification : 75;
  ConiferOrbit orbit = { GPOINTER_TO_INT (beam),        COLUMNS, ROWS, 100, 400, pixel_mm * magnification,
                         1.5 * pixel_mm * magnification };
  g_autoptr (TestRawScan) scan = test_raw_sample_scan (orbit, 2, PHOTONS, 0);
  double length_squared = distance_mm * 0.62e-7 * 150 / (4 * G_PI),
         variance = pow (7 * pixel_mm, 2); /* 20 keV */
  for (int i = 0; i < 2 * PIXELS; i++) {
    int row = i / COLUMNS % ROWS;
    double radius_squared = pow ((i % COLUMNS - 40) * pixel_mm, 2) + pow ((row - 35) * 1.5 * pixel_mm, 2);
    double dip = 0.3 * exp (-0.5 * radius_squared / variance);
    double laplacian = -dip * (radius_squared / variance - 2) / variance;
    scan->line_integrals[i] = (float) -log (1 - dip);
    scan->frames[CONIFER_RAW_VIEW][i] = (float) (PHOTONS * (1 - dip - length_squared * laplacian));
  }
  ConiferPrepareOptions options = {
    .white_level = PHOTONS, .delta_over_beta = 150, .energy_kev = 20, .propagation_mm = cone ? 0 : 75
  };
  g_autofree float *fringed = as_it_is (scan);
  g_autofree float *retrieved = test_raw_scan_correct (scan, options);
  g_assert_cmpfloat (test_largest_difference (fringed, scan->line_integrals, scan->pixels * 2), >, 0.25);
  g_assert_cmpfloat (test_largest_difference (retrieved, scan->line_integrals, scan->pixels * 2), <, 0.002);
}

int main (int argc, char **argv) {
  static const double full_step_deg = 2, short_step_deg = -1.15;
  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  g_test_add_func ("/corrections/drift", test_drift);
  g_test_add_func ("/corrections/dead-pixels", test_dead_pixels);
  g_test_add_func ("/corrections/zingers", test_zingers);
  g_test_add_data_func ("/corrections/beam-hardening/full-scan", &full_step_deg, test_beam_hardening);
  g_test_add_data_func ("/corrections/beam-hardening/short-scan", &short_step_deg, test_beam_hardening);
  g_test_add_func ("/corrections/beam-hardening/given", test_given_beam_hardening);
  g_test_add_data_func ("/corrections/phase/cone", GINT_TO_POINTER (CONIFER_BEAM_CONE), test_phase_retrieval);
  g_test_add_data_func ("/corrections/phase/parallel", GINT_TO_POINTER (CONIFER_BEAM_PARALLEL),
                        test_phase_retrieval);
  return g_test_run ();
}
