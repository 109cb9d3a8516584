/* mbir's model of the scanner, on exact projections with known flaws. */
#include "support/devices.h"
#include "support/flawed-scans.h"
#include "support/layouts.h"
#include "support/solver-rig.h"

enum { WIDTH = TEST_FLAWED_COLUMNS, ROWS = TEST_FLAWED_ROWS, VIEWS = TEST_FLAWED_VIEWS, STEPS = 10 };

static const TestFlaws ALL_FLAWS = {
  .gains = 0.01, .levels = 0.03, .wild = 0.003, .grains = TRUE, .hardening = TRUE
};

static ConiferSolverOptions options_with (ConiferScannerUse use) {
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.strength = 0.5;
  options.scanner = use;
  options.stops_in_noise = TRUE;
  return options;
}

static TestRig *rig_of (const char *device, const TestFlawedScan *scan) {
  return test_rig_new (&(TestScene){ .devices = device,
                                     .precision = g_str_equal (device, "cpu") ? CONIFER_PRECISION_FLOAT
                                                                              : CONIFER_PRECISION_MIXED,
                                     .geometry = scan->geometry,
                                     .grid = test_grid (WIDTH, ROWS),
                                     .phantom = scan->truth,
                                     .line_integrals = scan->line_integrals });
}

/* Relative, where the truth is the same for two voxels around. At edges the voxels' own error would hide all
 * else. */
static double error_within (const TestRig *rig, const float *image) {
  double apart = 0, whole = 0;
  for (int i = 2 * WIDTH * WIDTH; i < (int) rig->voxels - 2 * WIDTH * WIDTH; i++) {
    const float *at = rig->truth + i;
    gboolean even = *at > 0 && *at < 0.1;
    for (ptrdiff_t k = -2; even && k <= 2; k++)
      even =
          fabsf (at[k] - *at) + fabsf (at[k * WIDTH] - *at) + fabsf (at[k / 2 * WIDTH * WIDTH] - *at) < 1e-5f;
    apart += even ? (image[i] - *at) * (image[i] - *at) : 0;
    whole += even ? *at * *at : 0;
  }
  return sqrt (apart / whole);
}

/* In the whole volume, and within its even parts. */
typedef struct {
  double whole, within;
} Errors;

static Errors errors_of (const char *device, TestFlaws flaws, ConiferScannerUse use) {
  g_autoptr (TestFlawedScan) scan = test_flawed_scan_new (flaws);
  g_autoptr (TestRig) rig = rig_of (device, scan);
  g_autofree float *image = test_rig_solve (rig, options_with (use), 0);
  return (Errors){ test_rig_distance (rig, image, rig->truth, 0), error_within (rig, image) };
}

static void test_flaws (const char *device) {
  static const struct {
    const char *name;
    TestFlaws flaws;
  } CASES[] = {
    { "gains", { .gains = 0.02, .levels = 0.02 } },
    { "rows", { .row_gains = 0.03 } },
    { "wild rays", { .wild = 0.003 } },
    { "saturation", { .saturation = 0.9 } },
  };
  Errors clean = errors_of (device, (TestFlaws){ 0 }, CONIFER_SCANNER_OFF);
  for (size_t i = 0; i < G_N_ELEMENTS (CASES); i++) {
    Errors without = errors_of (device, CASES[i].flaws, CONIFER_SCANNER_OFF);
    Errors with = errors_of (device, CASES[i].flaws, CONIFER_SCANNER_AUTO);
    g_test_message ("%s: from %.2f to %.2f times the clean scan's error; within, from %.2f to %.2f",
                    CASES[i].name, without.whole / clean.whole, with.whole / clean.whole,
                    without.within / clean.within, with.within / clean.within);
    g_assert_cmpfloat (with.whole, <, 1.3 * clean.whole);
    g_assert_cmpfloat (with.within, <, 0.9 * without.within);
  }
}

static void test_hardening (const char *device) {
  TestFlaws metal = { .grains = TRUE, .hardening = TRUE };
  double clean = errors_of (device, (TestFlaws){ .grains = TRUE }, CONIFER_SCANNER_OFF).within;
  double without = errors_of (device, metal, CONIFER_SCANNER_OFF).within;
  double with = errors_of (device, metal, CONIFER_SCANNER_AUTO).within;
  g_test_message ("away from the metal, from %.2f to %.2f times the error at one energy", without / clean,
                  with / clean);
  g_assert_cmpfloat (without, >, 2.8 * clean);
  g_assert_cmpfloat (with, <, 2 * clean);
}

/* Two tubes and a plate, all centred, which cast the same shadows as gains would. */
static ConiferPhantom *tubes_new (void) {
  static const double parts[][3] = {
    { 20, 7, 0.08 }, { 18, 6, -0.08 }, { 9, 5, 0.06 }, { 7.5, 4, -0.06 }, { 17, 1, 0.04 }
  };
  ConiferPhantom *tubes = conifer_phantom_new ();
  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++)
    conifer_phantom_add_ellipsoid (tubes, (ConiferVec3){ 0, 0, 0 },
                                   (ConiferVec3){ parts[i][0], parts[i][0], parts[i][1] }, 0, parts[i][2]);
  return tubes;
}

/* Dense, and a pixel or two wide, like wild rays. */
static ConiferPhantom *specks_new (void) {
  ConiferPhantom *specks = conifer_phantom_new ();
  conifer_phantom_add_ellipsoid (specks, (ConiferVec3){ 0, 0, 0 }, (ConiferVec3){ 20, 18, 7 }, 0, 0.02);
  for (int i = 0; i < 12; i++)
    conifer_phantom_add_ball (
        specks, (ConiferVec3){ (4 + i) * cos (2.4 * i), (4 + i) * sin (2.4 * i), 3 * sin (i) }, 0.7, 0.5);
  return specks;
}

static void test_clean_scans_are_left_alone (const char *device) {
  g_autoptr (ConiferPhantom) tubes = tubes_new (), specks = specks_new ();
  g_autoptr (ConiferPhantom) cone = conifer_phantom_new_pine_cone (20, 0.08),
                             head = conifer_phantom_new_shepp_logan (22, 0.15);
  const TestFlaws clean[] = { { 0 },
                              { .grains = TRUE },
                              { .sample = tubes },
                              { .sample = specks },
                              { .sample = cone },
                              { .sample = head } };
  for (size_t i = 0; i < G_N_ELEMENTS (clean); i++) {
    g_autoptr (TestFlawedScan) scan = test_flawed_scan_new (clean[i]);
    g_autoptr (TestRig) rig = rig_of (device, scan);
    g_autofree float *without = test_rig_solve (rig, options_with (CONIFER_SCANNER_OFF), 2);
    g_autofree float *with = test_rig_solve (rig, options_with (CONIFER_SCANNER_AUTO), 2);
    g_test_message ("sample %zu", i);
    g_assert_cmpfloat (test_rig_distance (rig, with, without, 0), ==, 0);
  }
}

static void test_gains_spare_centred_tubes (void) {
  g_autoptr (ConiferPhantom) tubes = tubes_new ();
  double clean = errors_of ("cpu", (TestFlaws){ .sample = tubes }, CONIFER_SCANNER_OFF).whole;
  double with = errors_of ("cpu", (TestFlaws){ .sample = tubes, .gains = 0.02 }, CONIFER_SCANNER_AUTO).whole;
  g_test_message ("%.2f times the clean scan's error", with / clean);
  g_assert_cmpfloat (with, <, 1.3 * clean);
}

/* What is left of the truth, as a share of it. Both are taken about their means. */
static double missed (const float *found, const float *truth, int count) {
  double offset = 0, apart = 0, whole = 0;
  for (int i = 0; i < count; i++)
    offset += (found[i] - truth[i]) / (double) count;
  for (int i = 0; i < count; i++) {
    apart += pow (found[i] - truth[i] - offset, 2);
    whole += truth[i] * truth[i];
  }
  return sqrt (apart / whole);
}

static void test_findings (void) {
  g_autoptr (TestFlawedScan) scan =
      test_flawed_scan_new ((TestFlaws){ .gains = 0.02, .levels = 0.04, .wild = 0.003 });
  g_autoptr (TestRig) rig = rig_of ("cpu", scan);
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options_with (CONIFER_SCANNER_AUTO));
  test_solver_run (solver, STEPS);
  ConiferFlaws found = conifer_solver_flaws (solver);
  g_assert_cmpfloat (missed (found.gains, scan->gains, WIDTH * ROWS), <, 0.6);
  g_assert_cmpfloat (missed (found.levels, scan->levels, VIEWS), <, 0.15);
  g_assert_cmpfloat_with_epsilon (found.wild_share, 0.003, 0.001);
  g_assert_cmpfloat (found.hardening, ==, 0);

  g_autoptr (ConiferArray) residual = conifer_array_new (rig->engine, CONIFER_SPACE_PROJECTIONS, NULL);
  conifer_solver_residual (solver, residual, CONIFER_ALL_VIEWS);
  g_autofree float *left = test_array_values (residual);
  for (size_t view = 0; view < VIEWS; view++) {
    double mean = 0;
    for (size_t i = 0; i < (size_t) WIDTH * ROWS; i++)
      mean += left[view * WIDTH * ROWS + i] / (WIDTH * ROWS);
    g_assert_cmpfloat (fabs (mean), <, 0.015);
  }
}

/* Only a circle's first image is mended, so there is nothing but the loss to deal with wild rays. */
static void test_helix (void) {
  enum { SIDE = 24, TURNS_VIEWS = 96, AREA = SIDE * 12 };
  g_autoptr (ConiferGeometry) helix = test_helix_new (SIDE, AREA / SIDE, TURNS_VIEWS, 6);
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (SIDE, 16);
  g_autoptr (TestRig) rig = test_rig_new (
      &(TestScene){ .geometry = helix, .grid = test_grid (SIDE, 16), .phantom = phantom, .photons = 3e4 });
  g_autofree float *clean = test_rig_solve (rig, options_with (CONIFER_SCANNER_AUTO), 2 * STEPS);
  g_autofree float *rays = test_array_values (rig->measured);
  for (int i = 0; i < AREA * TURNS_VIEWS; i++) {
    int view = i / AREA;
    rays[i] = i % 331 == 0 ? -0.5f : rays[i] + 0.05f * sinf (2.4f * (float) (view * view));
  }
  g_assert_true (conifer_array_set_values (rig->measured, rays, NULL));
  double errors[2];
  for (int use = 0; use < 2; use++) {
    g_autofree float *image = test_rig_solve (rig, options_with (use), 2 * STEPS);
    errors[use] =
        test_rig_distance (rig, image, rig->truth, 0) / test_rig_distance (rig, clean, rig->truth, 0);
  }
  g_test_message ("from %.2f to %.2f times the clean scan's error", errors[0], errors[1]);
  g_assert_cmpfloat (errors[0], >, 2);
  g_assert_cmpfloat (errors[1], <, 1.3);
}

static GPtrArray *solve_on (ConiferEngine *engine, const TestFlawedScan *scan) {
  ConiferSolverOptions options = options_with (CONIFER_SCANNER_AUTO);
  g_autoptr (ConiferArray) measured = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, NULL);
  g_assert_true (conifer_array_set_values (measured, scan->line_integrals, NULL));
  g_autoptr (ConiferSolver) solver = conifer_solver_new (engine, measured, &options, NULL);
  test_solver_run (solver, 3);
  ConiferFlaws found = conifer_solver_flaws (solver);
  g_assert_true (found.gains != NULL && found.wild_share > 0 && found.hardening > 0);
  g_autofree float *image = test_array_values (conifer_solver_image (solver));
  GPtrArray *results = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_ptr_array_add (
      results, g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (float)), image, WIDTH * WIDTH * ROWS));
  return results;
}

static void test_placements (const char *device) {
  static const TestLayout layouts[] = {
    { 3, CONIFER_PLACEMENT_RESIDENT, CONIFER_PRECISION_FLOAT },
    { 2, CONIFER_PLACEMENT_STREAMED, CONIFER_PRECISION_FLOAT },
    { 1, CONIFER_PLACEMENT_SPILLED, CONIFER_PRECISION_FLOAT },
    { 2, CONIFER_PLACEMENT_RESIDENT, CONIFER_PRECISION_HALF },
  };
  g_autoptr (TestFlawedScan) scan = test_flawed_scan_new (ALL_FLAWS);
  ConiferSolverOptions options = options_with (CONIFER_SCANNER_AUTO);
  ConiferArraysNeeded arrays = conifer_solver_arrays_needed (&options);
  ConiferPlanRequest request = { scan->geometry, test_grid (WIDTH, ROWS),
                                 .needs = { arrays.volumes, arrays.projections } };
  g_autoptr (ConiferEngine) single = test_engine_new (device, request);
  g_autoptr (GPtrArray) expected = solve_on (single, scan);
  for (size_t i = 0; i < G_N_ELEMENTS (layouts); i++) {
    g_autoptr (ConiferEngine) engine = test_layout_engine_new (device, request, layouts[i]);
    g_autoptr (GPtrArray) results = solve_on (engine, scan);
    test_layout_check (engine, results, expected);
  }
}

static void test_wide_samples (const char *device) {
  static const double WIDTHS[] = { 1.3, 2, 2.7 };
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, 32, 4, 48);
  for (size_t i = 0; i < G_N_ELEMENTS (WIDTHS); i++) {
    g_autoptr (ConiferPhantom) phantom = test_inclusions_new (32 * WIDTHS[i] / 0.82, 600);
    g_autoptr (TestRig) rig = test_rig_new (&(TestScene){ .devices = device,
                                                          .geometry = geometry,
                                                          .grid = test_grid (22, 4),
                                                          .phantom = phantom,
                                                          .photons = 1e4 });
    double off[2], truth = test_rig_mean (rig, rig->truth, (ConiferVec3){ 0, 0, 0 }, 11);
    for (int use = WIDTHS[i] != 2; use < 2; use++) {
      g_autofree float *image = test_rig_solve (rig, options_with (use), 6);
      off[use] = test_rig_mean (rig, image, (ConiferVec3){ 0, 0, 0 }, 11) / truth - 1;
      g_test_message ("%g times as wide, %s: values %+.1f %% off", WIDTHS[i], conifer_scanner_use_names[use],
                      100 * off[use]);
      g_assert_true ((fabs (off[use]) < 0.08) == use);
    }
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/scanner/flaws", test_flaws);
  test_add_for_devices ("/scanner/hardening", test_hardening);
  test_add_for_devices ("/scanner/clean-scans-are-left-alone", test_clean_scans_are_left_alone);
  g_test_add_func ("/scanner/gains-spare-centred-tubes", test_gains_spare_centred_tubes);
  g_test_add_func ("/scanner/findings", test_findings);
  g_test_add_func ("/scanner/helix", test_helix);
  test_add_for_devices ("/scanner/placements", test_placements);
  test_add_for_devices ("/scanner/wide-samples", test_wide_samples);
  return g_test_run ();
}
