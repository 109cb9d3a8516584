/* Scans too small or too broken to be of use must still give finite values, or a message. */
#include "base/setting-error.h"
#include "prepare/alignment/axis.h"
#include "prepare/checks/diagnosis.h"
#include "support/raw-scans.h"

static void assert_axis_and_diagnosis_end (const ConiferPreparation *preparation, const TestRawScan *scan,
                                           ConiferOrbit orbit, double step_deg) {
  g_autoptr (GError) error = NULL;
  g_autofree double *angles_deg = test_even_angles (scan->raw.n_views, 0, step_deg);
  ConiferAxis axis;
  g_assert_true (conifer_find_axis (
      preparation, &(ConiferAxisSearch){ orbit, angles_deg, NULL, TRUE, TRUE, TRUE }, &axis, NULL, &error));
  g_assert_true (isfinite (axis.centre.value + axis.tilt.value));
  g_assert_true (axis.centre.confidence >= 0 && axis.tilt.confidence >= 0 && axis.direction.confidence >= 0);
  g_autoptr (GPtrArray) findings = conifer_diagnose (preparation, scan->geometry, NULL, &error);
  g_assert_no_error (error);
  for (guint i = 0; i < findings->len; i++)
    g_assert_true (isfinite (((ConiferFinding *) findings->pdata[i])->amount));
}

static void assert_usable (const TestRawScan *scan, ConiferOrbit orbit, double step_deg) {
  const ConiferAmount automatic = { CONIFER_AMOUNT_AUTO };
  for (int i = 0; i < 8; i++) {
    ConiferPrepareOptions options = { .framing.quarter_turns = i / 4, .attenuation = i & 1 };
    if (i & 2) {
      options.drift = options.dead_pixels = TRUE;
      options.air_region = (ConiferRegion){ { 0, 1 }, { 0, 1 } };
      options.zingers = options.rings = options.beam_hardening = automatic;
      options.delta_over_beta = options.energy_kev = options.propagation_mm = 100;
    }
    g_autoptr (GError) error = NULL;
    g_autoptr (ConiferPreparation) preparation =
        conifer_preparation_new (&scan->raw, &options, scan->geometry, NULL, &error);
    if (preparation == NULL) {
      g_assert_true (g_strv_contains ((const char *[]){ "white-level", "values", NULL },
                                      conifer_setting_error_get_key (error)));
      continue;
    }
    g_autofree float *values = test_preparation_values (preparation);
    for (size_t pixel = 0; pixel < scan->pixels * scan->raw.n_views; pixel++)
      g_assert_true (isfinite (values[pixel]));
    assert_axis_and_diagnosis_end (preparation, scan, orbit, step_deg);
  }
}

static void test_tiny_scans (void) {
  static const int sizes[][3] = { { 1, 1, 1 },  { 2, 1, 9 },  { 1, 40, 8 }, { 3, 2, 2 },
                                  { 16, 1, 8 }, { 17, 3, 5 }, { 33, 9, 4 }, { 16, 16, 12 } };
  for (size_t i = 0; i < 2 * G_N_ELEMENTS (sizes); i++) {
    const int *size = sizes[i / 2];
    ConiferOrbit orbit = test_raw_orbit (i % 2 ? CONIFER_BEAM_CONE : CONIFER_BEAM_PARALLEL, size[0], size[1]);
    g_autoptr (TestRawScan) scan = test_raw_sample_scan (orbit, size[2], 1000, 1);
    assert_usable (scan, orbit, (i % 2 ? 360.0 : 180.0) / size[2]);
  }
}

static void test_broken_values (void) {
  const float faults[] = { NAN, INFINITY, 0, -7, 1e-38f, 3e38f, -1e25f, 1e25f };
  ConiferOrbit orbit = test_raw_orbit (CONIFER_BEAM_CONE, 24, 17);
  for (size_t i = 0; i < 2 * G_N_ELEMENTS (faults); i++) {
    g_autoptr (TestRawScan) scan = test_raw_sample_scan (orbit, 12, 1000, 1);
    for (size_t pixel = 0; pixel < 12 * scan->pixels; pixel += i % 2 ? 1 : 5)
      scan->frames[CONIFER_RAW_VIEW][pixel] = faults[i / 2];
    g_test_message ("%g", faults[i / 2]);
    assert_usable (scan, orbit, 30);
  }
}

static void test_sample_that_never_turns (void) {
  ConiferOrbit orbit = test_raw_orbit (CONIFER_BEAM_CONE, 32, 16);
  const double angles_deg[10] = { 0 };
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, angles_deg, 10);
  g_autoptr (ConiferPhantom) sample = test_raw_sample_new (6);
  g_autoptr (TestRawScan) scan = test_raw_scan_new (sample, geometry, 1000, 1);
  assert_usable (scan, orbit, 0);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/odd-scans/tiny", test_tiny_scans);
  g_test_add_func ("/odd-scans/broken-values", test_broken_values);
  g_test_add_func ("/odd-scans/never-turns", test_sample_that_never_turns);
  return g_test_run ();
}
