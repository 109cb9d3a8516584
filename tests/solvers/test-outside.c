/* Samples that do not fit in the volume. */
#include "support/devices.h"
#include "support/solver-rig.h"

enum { WIDTH = 96, ROWS = 32, VIEWS = 90 };

typedef struct {
  double error;  /* relative RMS */
  double offset; /* of the mean, relative */
  double rim;    /* the same on the outermost voxels */
  ConiferOutside used;
} Outcome;

static Outcome outcome_of (const TestRig *rig, ConiferMethod method, ConiferOutside outside) {
  ConiferSolverOptions options = conifer_solver_options_default (method);
  options.outside = outside;
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
  /* Without a model the rim is there from the first iterations. */
  test_solver_run (solver, outside == CONIFER_OUTSIDE_NONE ? 3 : method == CONIFER_METHOD_MBIR ? 0 : 20);
  g_autofree float *image = test_array_values (conifer_solver_image (solver));
  const int *size = rig->grid.size;
  double found[2] = { 0 }, expected[2] = { 0 };
  for (int i = 0; i < (int) rig->voxels; i++) {
    int column = i % size[0], row = i / size[0] % size[1], slice = i / (size[0] * size[1]);
    int on_face = column % (size[0] - 1) == 0 || row % (size[1] - 1) == 0 || slice % (size[2] - 1) == 0;
    found[on_face] += image[i];
    expected[on_face] += rig->truth[i];
  }
  Outcome outcome = { test_rig_distance (rig, image, rig->truth, 0),
                      (found[0] + found[1]) / (expected[0] + expected[1]) - 1, found[1] / expected[1] - 1,
                      conifer_solver_options_used (solver).outside };
  g_test_message ("%s, outside %s: error %.1f %%, offset %.1f %%, rim %.1f %%", conifer_method_names[method],
                  conifer_outside_names[outside], 100 * outcome.error, 100 * outcome.offset,
                  100 * outcome.rim);
  return outcome;
}

static void check_mended (const char *device, const ConiferGeometry *geometry, ConiferGrid grid,
                          double height_mm, ConiferOutside model, Outcome bounds) {
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (WIDTH, height_mm);
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){
      .devices = device, .geometry = geometry, .grid = grid, .phantom = phantom, .photons = 1e5 });
  g_assert_cmpfloat (outcome_of (rig, CONIFER_METHOD_MBIR, CONIFER_OUTSIDE_NONE).rim, >, 0.1);
  Outcome outcome = outcome_of (rig, CONIFER_METHOD_MBIR, CONIFER_OUTSIDE_AUTO);
  g_assert_cmpint (outcome.used, ==, model);
  g_assert_cmpfloat (outcome.error, <, bounds.error);
  g_assert_cmpfloat (fabs (outcome.offset), <, bounds.offset);
  g_assert_cmpfloat (fabs (outcome.rim), <, bounds.rim);
  g_assert_cmpfloat (outcome_of (rig, CONIFER_METHOD_CG, CONIFER_OUTSIDE_AUTO).error, <, 0.08);
  g_assert_cmpfloat (outcome_of (rig, CONIFER_METHOD_SIRT, CONIFER_OUTSIDE_AUTO).error, <, 0.08);
}

static void test_region (const char *device) {
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, WIDTH, ROWS, VIEWS);
  check_mended (device, geometry, (ConiferGrid){ { 27, 27, 15 }, 1, { 14.3, 6, 1 } }, WIDTH,
                CONIFER_OUTSIDE_COARSE, (Outcome){ 0.02, 0.002, 0.01 });
}

static void test_long_sample (const char *device) {
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, WIDTH, ROWS, VIEWS / 2);
  check_mended (device, geometry, test_grid (WIDTH, ROWS - 8), 4 * WIDTH, CONIFER_OUTSIDE_ENDS,
                (Outcome){ 0.025, 0.002, 0.01 });
}

/* The data of a sample wider than the detector do not fix its mean exactly. */
static void test_wide_sample (const char *device) {
  ConiferOrbit orbit = test_orbit (CONIFER_BEAM_PARALLEL, 60, 8);
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, VIEWS);
  check_mended (device, geometry, test_grid (42, 8), 4 * WIDTH, CONIFER_OUTSIDE_COARSE,
                (Outcome){ 0.03, 0.02, 0.02 });
}

static void test_a_sample_that_fits_is_left_alone (const char *device) {
  for (int offset = 0; offset < 2; offset++) {
    ConiferOrbit orbit = test_orbit (CONIFER_BEAM_CONE, 48, 24);
    orbit.columns -= 16 * offset;
    g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, 40);
    g_autoptr (ConiferPhantom) phantom = test_inclusions_new (48, 24);
    g_autoptr (TestRig) rig = test_rig_new (&(TestScene){ .devices = device,
                                                          .geometry = geometry,
                                                          .grid = test_grid (48, 24),
                                                          .phantom = phantom,
                                                          .photons = 300 });
    g_autoptr (ConiferSolver) solver =
        test_rig_solver_new (rig, conifer_solver_options_default (CONIFER_METHOD_MBIR));
    g_assert_cmpfloat_with_epsilon (test_solver_run (solver, 1).passes, 1.5, 1e-9);
    g_assert_cmpint (conifer_solver_options_used (solver).outside, ==, CONIFER_OUTSIDE_NONE);
  }
}

/* So thin a volume has end slabs about as large as itself. */
static void test_a_long_sample_converges_in_15_passes (const char *device) {
  for (int views = 20; views <= 60; views += 40) {
    g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, 40, 30, views);
    g_autoptr (ConiferPhantom) phantom = test_inclusions_new (40, 160);
    g_autoptr (TestRig) rig = test_rig_new (&(TestScene){ .devices = device,
                                                          .geometry = geometry,
                                                          .grid = test_grid (40, 30),
                                                          .phantom = phantom,
                                                          .photons = 1e4 });
    g_autoptr (ConiferSolver) solver =
        test_rig_solver_new (rig, conifer_solver_options_default (CONIFER_METHOD_MBIR));
    g_assert_cmpfloat (test_solver_run (solver, 6).passes, <=, 15);
    g_assert_cmpint (conifer_solver_options_used (solver).outside, ==, CONIFER_OUTSIDE_ENDS);
    g_autofree float *early = test_array_values (conifer_solver_image (solver));
    test_solver_run (solver, 25);
    g_autofree float *limit = test_array_values (conifer_solver_image (solver));
    g_assert_cmpfloat (test_rig_distance (rig, early, limit, 0), <, 0.01);
  }
}

static ConiferOutside check_report_repeats_the_run (const char *device, ConiferGrid grid, double height_mm) {
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, 32, 16, 20);
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (32, height_mm);
  g_autoptr (TestRig) rig = test_rig_new (
      &(TestScene){ .devices = device, .geometry = geometry, .grid = grid, .phantom = phantom });
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
  test_solver_run (solver, 1);
  g_autofree float *first = test_array_values (conifer_solver_image (solver));
  options.outside = conifer_solver_options_used (solver).outside;
  g_clear_pointer (&solver, conifer_solver_free);
  g_autofree float *again = test_rig_solve (rig, options, 1);
  g_assert_cmpmem (again, rig->voxels * sizeof (float), first, rig->voxels * sizeof (float));
  return options.outside;
}

static void test_reported_model_repeats_the_run (const char *device) {
  g_assert_cmpint (check_report_repeats_the_run (device, test_grid (32, 12), 128), ==, CONIFER_OUTSIDE_ENDS);
  g_assert_cmpint (check_report_repeats_the_run (device, test_grid (16, 12), 128), ==,
                   CONIFER_OUTSIDE_COARSE);
}

/* One grid over the scan and this volume would have hundreds of thousands of columns. */
static void test_a_far_volume_has_no_coarse_grid (const char *device) {
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_PARALLEL, 32, 16, 20);
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (32, 12);
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){ .devices = device,
                                                        .geometry = geometry,
                                                        .grid = { { 8, 8, 16 }, 1, { 1e6, 0, 0 } },
                                                        .phantom = phantom });
  g_autoptr (ConiferSolver) solver =
      test_rig_solver_new (rig, conifer_solver_options_default (CONIFER_METHOD_MBIR));
  test_solver_run (solver, 1);
  g_assert_cmpint (conifer_solver_options_used (solver).outside, ==, CONIFER_OUTSIDE_NONE);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/outside/region", test_region);
  test_add_for_devices ("/outside/long-sample", test_long_sample);
  test_add_for_devices ("/outside/wide-sample", test_wide_sample);
  test_add_for_devices ("/outside/a-sample-that-fits-is-left-alone", test_a_sample_that_fits_is_left_alone);
  test_add_for_devices ("/outside/a-long-sample-converges-in-15-passes",
                        test_a_long_sample_converges_in_15_passes);
  test_add_for_devices ("/outside/reported-model-repeats-the-run", test_reported_model_repeats_the_run);
  test_add_for_devices ("/outside/a-far-volume-has-no-coarse-grid", test_a_far_volume_has_no_coarse_grid);
  return g_test_run ();
}
