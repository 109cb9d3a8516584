#include "prepare/checks/diagnosis.h"
#include "support/raw-scans.h"

enum { COLUMNS = 96, ROWS = 80, VIEWS = 120, PIXELS = COLUMNS * ROWS, PHOTONS = 10000 };

static TestRawScan *sound_scan (void) {
  return test_raw_sample_scan (test_raw_orbit (CONIFER_BEAM_CONE, COLUMNS, ROWS), VIEWS, PHOTONS, 1);
}

/* What was taken at these angles and with this drift in all, described as an even scan. */
static TestRawScan *scan_taken (ConiferBeam beam, const double *angles_deg, double columns_moved,
                                double rows_moved) {
  ConiferOrbit orbit = test_raw_orbit (beam, COLUMNS, ROWS);
  g_autoptr (ConiferGeometry) taken = conifer_geometry_new_orbit (&orbit, angles_deg, VIEWS);
  for (int view = 0; view < VIEWS; view++)
    taken->views[view].detector_mm =
        conifer_geometry_pixel_mm (taken, view, orbit.centre_column - columns_moved * view / (VIEWS - 1),
                                   orbit.centre_row - rows_moved * view / (VIEWS - 1));
  g_autoptr (ConiferPhantom) sample = test_raw_sample_new (beam == CONIFER_BEAM_CONE ? 18 : 36);
  TestRawScan *scan = test_raw_scan_new (sample, taken, 4 * PHOTONS, 1);
  conifer_geometry_unref (scan->geometry);
  scan->geometry = conifer_geometry_new_orbit (&orbit, NULL, VIEWS);
  return scan;
}

static GPtrArray *diagnose (const TestRawScan *scan, ConiferPrepareOptions options,
                            const char *expected_names) {
  g_autoptr (ConiferPreparation) preparation = test_raw_scan_prepare (scan, options);
  g_autoptr (GError) error = NULL;
  GPtrArray *findings = conifer_diagnose (preparation, scan->geometry, NULL, &error);
  g_assert_no_error (error);
  g_autoptr (GString) names = g_string_new (NULL);
  for (guint i = 0; i < findings->len; i++) {
    const ConiferFinding *finding = findings->pdata[i];
    g_test_message ("%s", finding->message);
    g_assert_nonnull (strstr (finding->message, finding->key));
    g_string_append_printf (names, "%s%s", i > 0 ? " " : "", finding->name);
  }
  g_assert_cmpstr (names->str, ==, expected_names);
  return findings;
}

static void assert_sound (const TestRawScan *scan, ConiferPrepareOptions options) {
  g_ptr_array_unref (diagnose (scan, options, ""));
}

static void assert_only (const TestRawScan *scan, const char *name, const char *value, double amount,
                         double tolerance) {
  g_autoptr (GPtrArray) findings = diagnose (scan, (ConiferPrepareOptions){ 0 }, name);
  for (guint i = 0; i < findings->len; i++) {
    const ConiferFinding *finding = findings->pdata[i];
    g_assert_cmpstr (finding->value, ==, value);
    g_assert_cmpfloat_with_epsilon (finding->amount, amount, tolerance);
  }
}

static void test_sound_scans (void) {
  g_autoptr (ConiferPhantom) head = conifer_phantom_new_shepp_logan (20, 0.1);
  g_autoptr (ConiferPhantom) cone = conifer_phantom_new_pine_cone (20, 0.1);
  g_autoptr (ConiferPhantom) ball = conifer_phantom_new ();
  conifer_phantom_add_ball (ball, (ConiferVec3){ 0 }, 15, 0.05);
  const ConiferPhantom *phantoms[] = { head, cone, ball };
  const double photons[] = { 50000, 500, 50000 };
  for (int i = 0; i < 18; i++) {
    ConiferOrbit orbit =
        test_raw_orbit (i / 9 == 0 ? CONIFER_BEAM_CONE : CONIFER_BEAM_PARALLEL, COLUMNS, ROWS);
    orbit.pixel_width_mm = orbit.pixel_height_mm = i / 9 == 0 ? 1 : 0.5;
    g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, 72);
    g_autoptr (TestRawScan) scan =
        test_raw_scan_new (phantoms[i % 3], geometry, photons[i / 3 % 3], i / 3 % 3);
    g_test_message ("case %d", i);
    assert_sound (scan, (ConiferPrepareOptions){ 0 });
  }
}

static void test_saturation (void) {
  g_autoptr (TestRawScan) scan = sound_scan ();
  double clipped = 0;
  for (int i = 0; i < PIXELS * VIEWS; i++)
    if (scan->frames[CONIFER_RAW_VIEW][i] >= 9900) {
      scan->frames[CONIFER_RAW_VIEW][i] = 9900;
      clipped++;
    }
  assert_only (scan, "saturation", NULL, clipped / (PIXELS * VIEWS), 0.03);
}

static void test_movement (void) {
  g_autoptr (TestRawScan) cone = scan_taken (CONIFER_BEAM_CONE, NULL, 2, -1.5);
  assert_only (cone, "movement", NULL, 2.5, 0.3);
  g_autoptr (TestRawScan) parallel = scan_taken (CONIFER_BEAM_PARALLEL, NULL, 0, 1.6);
  assert_only (parallel, "movement", NULL, 1.6, 0.3);
}

static void test_shifts_are_not_movement (void) {
  ConiferOrbit orbit = test_raw_orbit (CONIFER_BEAM_CONE, COLUMNS, ROWS);
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, VIEWS);
  for (int view = 0; view < VIEWS; view++) /* the last is shifted like the first, and unlike its neighbour */
    geometry->views[view].detector_mm = conifer_geometry_pixel_mm (
        geometry, view, orbit.centre_column + 3 * sin (view * 52 * G_PI / (VIEWS - 1)), orbit.centre_row);
  g_autoptr (ConiferPhantom) sample = test_raw_sample_new (18);
  g_autoptr (TestRawScan) scan = test_raw_scan_new (sample, geometry, PHOTONS, 1);
  assert_sound (scan, (ConiferPrepareOptions){ 0 });
}

static void test_missing_frame (void) {
  double angles_deg[VIEWS];
  for (int view = 0; view < VIEWS; view++)
    angles_deg[view] = 1.5 * (view + (view >= 50));
  g_autoptr (TestRawScan) scan = scan_taken (CONIFER_BEAM_PARALLEL, angles_deg, 0, 0);
  g_autoptr (GPtrArray) findings = diagnose (scan, (ConiferPrepareOptions){ 0 }, "missing-frames");
  g_assert_true (findings->len == 1 && strstr (((ConiferFinding *) findings->pdata[0])->message, ": 50."));
}

static void test_repeated_frames (void) {
  double angles_deg[VIEWS];
  for (int view = 0; view < VIEWS; view++) /* the stage stalls once */
    angles_deg[view] = 1.5 * (view - (view >= 30));
  g_autoptr (TestRawScan) scan = scan_taken (CONIFER_BEAM_PARALLEL, angles_deg, 0, 0);
  assert_only (scan, "repeated-frames", "30", 1, 0.5);

  g_autoptr (TestRawScan) copied = sound_scan (); /* a frame is saved in place of the next */
  memcpy (test_raw_scan_pixel (copied, 71, 0, 0), test_raw_scan_pixel (copied, 70, 0, 0),
          PIXELS * sizeof (float));
  assert_only (copied, "repeated-frames", "71", 1, 0.5);
  static const int skipped[] = { 71 };
  assert_sound (copied,
                (ConiferPrepareOptions){ .framing = { .skipped_views = skipped, .n_skipped_views = 1 } });
}

static void test_truncation (void) {
  g_autoptr (TestRawScan) scan = sound_scan ();
  g_ptr_array_unref (
      diagnose (scan, (ConiferPrepareOptions){ .framing.crop_columns = { 22, 52 } }, "truncation"));
  assert_sound (scan, (ConiferPrepareOptions){ .framing.crop_columns = { 38, 58 } }); /* an offset detector */
}

static void test_few_views (void) {
  g_autoptr (TestRawScan) scan =
      test_raw_sample_scan (test_raw_orbit (CONIFER_BEAM_CONE, COLUMNS, ROWS), 16, PHOTONS, 1);
  assert_only (scan, "few-views", "mbir", 16, 0.5);
}

static void test_wide_steps_are_no_gaps (void) {
  g_autoptr (ConiferPhantom) head = conifer_phantom_new_shepp_logan (20, 0.1);
  ConiferOrbit orbit = test_raw_orbit (CONIFER_BEAM_CONE, COLUMNS, ROWS);
  orbit.pixel_width_mm = orbit.pixel_height_mm = 1;
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, 12);
  g_autoptr (TestRawScan) scan = test_raw_scan_new (head, geometry, 50000, 0);
  assert_only (scan, "few-views", "mbir", 12, 0.5);
}

/* As each scan's own notes describe it. Corners of the neutron sample leave the pictures on the left. */
static void test_measured_scans (void) {
  static const struct {
    const char *path, *names;
    ConiferOrbit orbit;
    double step_deg;
  } scans[] = {
    { "beads", "", { CONIFER_BEAM_CONE, 0, 0, 300, 750, 1.3, 1.3, 49.25, 43, 1.5 }, 3 },
    { "printed_cylinder",
      "truncation",
      { CONIFER_BEAM_CONE, 0, 0, 308.7, 457.7, 0.7405, 0.7405, 85.9, 58.5 },
      -1 },
    { "glass_fuse",
      "saturation",
      { CONIFER_BEAM_CONE, 0, 0, 70, 112, 0.044, 0.044, 60.6, 31.5 },
      -360.0 / 226 },
    { "neutron_beads", "truncation", { CONIFER_BEAM_PARALLEL, 0, 0, 0, 0, 1, 1, 119.25, 31.5 }, 0.96 },
    { "tooth_dxchange/tooth.h5", "", { CONIFER_BEAM_PARALLEL, 0, 0, 0, 0, 1, 1, 295.8, 0.5 }, 180.0 / 181 },
    { "nikon_balls_16",
      "saturation few-views",
      { CONIFER_BEAM_CONE, 0, 0, 149.25, 867.5, 0.2, 0.2, 1000, 999.5 },
      22.5 },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (scans); i++) {
    g_autoptr (TestRawScan) scan = test_raw_scan_load (scans[i].path, FALSE);
    if (scan == NULL)
      return;
    ConiferOrbit orbit = scans[i].orbit;
    orbit.columns = scan->raw.columns;
    orbit.rows = scan->raw.rows;
    g_autofree double *angles_deg = test_even_angles (scan->raw.n_views, 0, scans[i].step_deg);
    scan->geometry = conifer_geometry_new_orbit (&orbit, angles_deg, scan->raw.n_views);
    g_test_message ("%s", scans[i].path);
    g_ptr_array_unref (diagnose (scan, (ConiferPrepareOptions){ 0 }, scans[i].names));
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  g_test_add_func ("/diagnosis/sound-scans", test_sound_scans);
  g_test_add_func ("/diagnosis/saturation", test_saturation);
  g_test_add_func ("/diagnosis/movement", test_movement);
  g_test_add_func ("/diagnosis/shifts-are-not-movement", test_shifts_are_not_movement);
  g_test_add_func ("/diagnosis/missing-frame", test_missing_frame);
  g_test_add_func ("/diagnosis/repeated-frames", test_repeated_frames);
  g_test_add_func ("/diagnosis/truncation", test_truncation);
  g_test_add_func ("/diagnosis/few-views", test_few_views);
  g_test_add_func ("/diagnosis/wide-steps-are-no-gaps", test_wide_steps_are_no_gaps);
  g_test_add_func ("/diagnosis/measured-scans", test_measured_scans);
  return g_test_run ();
}
