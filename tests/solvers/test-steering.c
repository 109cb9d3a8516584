/* Options: what is refused, changing them in mid-run, and saving and resuming. */
#include "base/setting-error.h"
#include "support/devices.h"
#include "support/solver-rig.h"

enum { WIDTH = 32, SLICES = 12 };

static TestRig *rig_new (const char *device, int grid_width) {
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, WIDTH, SLICES, 36);
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (WIDTH, SLICES);
  return test_rig_new (&(TestScene){ .devices = device,
                                     .geometry = geometry,
                                     .grid = test_grid (grid_width, SLICES),
                                     .phantom = phantom,
                                     .photons = 1e4 });
}

static void assert_refused (ConiferSolverOptions options, const char *key) {
  g_autoptr (GError) error = NULL;
  g_assert_false (conifer_solver_options_check (&options, NULL, &error));
  g_assert_cmpstr (conifer_setting_error_get_key (error), ==, key);
}

static void test_refusals (void) {
  static const int priors_taken[] = { 1, 3, 3, 1, 1, 1, 5 };
  for (ConiferMethod method = CONIFER_METHOD_FDK; method <= CONIFER_METHOD_MBIR; method++) {
    ConiferSolverOptions options = conifer_solver_options_default (method);
    g_assert_true (conifer_solver_options_check (&options, NULL, NULL));
    for (options.prior = CONIFER_PRIOR_NONE; options.prior < CONIFER_N_PRIORS; options.prior++)
      if ((int) options.prior < priors_taken[method])
        g_assert_true (conifer_solver_options_check (&options, NULL, NULL));
      else
        assert_refused (options, "prior");
  }
  assert_refused (
      (ConiferSolverOptions){ .method = CONIFER_METHOD_CG, .huber_threshold = 1, .non_negative = TRUE },
      "non-negative");
  assert_refused (
      (ConiferSolverOptions){ .method = CONIFER_METHOD_SIRT, .huber_threshold = 1, .auto_strength = TRUE },
      "strength");
  assert_refused (
      (ConiferSolverOptions){ .method = CONIFER_METHOD_MBIR, .huber_threshold = 1, .strength = NAN },
      "strength");
  assert_refused ((ConiferSolverOptions){ .method = CONIFER_METHOD_MBIR }, "huber-threshold");
}

static void steer (ConiferSolver *solver, ConiferSolverOptions options) {
  g_autoptr (GError) error = NULL;
  conifer_solver_set_options (solver, &options, &error);
  g_assert_no_error (error);
}

/* Whatever came before, a run ends at the minimiser of the options in force. */
static void test_steered_run_ends_alike (const char *device) {
  g_autoptr (TestRig) rig = rig_new (device, WIDTH);
  ConiferSolverOptions last = conifer_solver_options_default (CONIFER_METHOD_MBIR), options = last;
  g_autofree float *direct = test_rig_solve (rig, last, 0);

  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, last);
  conifer_solver_take_fdk (solver, test_fdk_new (rig->measured));
  for (ConiferMethod method = CONIFER_METHOD_GRADIENT; method <= CONIFER_METHOD_MBIR; method++) {
    steer (solver, conifer_solver_options_default (method));
    test_solver_run (solver, 2);
    g_autofree float *image = test_array_values (conifer_solver_image (solver));
    g_assert_cmpfloat (test_rig_distance (rig, image, rig->truth, 0), <, 0.2); /* it went on from the image */
  }
  options.strength = 8;
  options.non_negative = FALSE;
  steer (solver, options);
  test_solver_run (solver, 0);
  g_autofree float *smooth = test_array_values (conifer_solver_image (solver));
  g_assert_cmpfloat (test_rig_distance (rig, smooth, direct, 0), >, 0.03);

  options.method = CONIFER_METHOD_SIRT;
  g_assert_false (conifer_solver_set_options (solver, &options, NULL));
  steer (solver, last);
  test_solver_run (solver, 0);
  g_autofree float *steered = test_array_values (conifer_solver_image (solver));
  g_assert_cmpfloat (test_rig_distance (rig, steered, direct, 0), <, 0.005);
}

static void test_reported_lambda_repeats_the_run (const char *device) {
  g_autoptr (TestRig) rig = rig_new (device, WIDTH);
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.strength = 1.7;
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
  test_solver_run (solver, 3);
  g_autofree float *by_strength = test_array_values (conifer_solver_image (solver));
  options.strength = 1;
  options.lambda = conifer_solver_options_used (solver).lambda;
  g_autofree float *by_lambda = test_rig_solve (rig, options, 3);
  g_assert_cmpfloat (test_rig_distance (rig, by_lambda, by_strength, 0), <, 1e-6);
}

static void check_resumes (const TestRig *rig, ConiferSolverOptions options) {
  g_autoptr (ConiferSolver) first = test_rig_solver_new (rig, options);
  g_autoptr (ConiferSolver) second = test_rig_solver_new (rig, options);
  test_solver_run (first, 3);
  g_autoptr (GVariant) saved = g_variant_ref_sink (conifer_solver_save (first));
  g_autoptr (GVariant) empty = g_variant_ref_sink (g_variant_new_parsed ("@a{sv} {}"));
  g_assert_false (conifer_solver_restore (second, empty, NULL));
  g_assert_true (conifer_solver_restore (second, saved, NULL));
  const char *name = NULL, *saved_name = NULL;
  for (int i = 0; conifer_solver_state_array (first, i, &saved_name) != NULL; i++) {
    conifer_array_copy (conifer_solver_state_array (second, i, &name),
                        conifer_solver_state_array (first, i, &saved_name));
    g_assert_cmpstr (name, ==, saved_name);
  }
  ConiferProgress whole = test_solver_run (first, 3), resumed = test_solver_run (second, 3);
  g_assert_cmpint (resumed.iteration, ==, 6);
  g_assert_cmpfloat (resumed.objective, ==, whole.objective);
  g_assert_cmpfloat (resumed.passes, ==, whole.passes);
  g_autofree float *expected = test_array_values (conifer_solver_image (first));
  g_autofree float *found = test_array_values (conifer_solver_image (second));
  g_assert_cmpmem (found, rig->voxels * sizeof (float), expected, rig->voxels * sizeof (float));
}

static void test_resuming (const char *device) {
  g_autoptr (TestRig) rig = rig_new (device, WIDTH);
  for (ConiferMethod method = CONIFER_METHOD_GRADIENT; method <= CONIFER_METHOD_MBIR; method++)
    check_resumes (rig, conifer_solver_options_default (method));
  g_autoptr (TestRig) region = rig_new (device, WIDTH / 2);
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.auto_strength = options.auto_prior = TRUE;
  check_resumes (region, options);
}

static void test_going_on_after_cancelling (void) {
  g_autoptr (TestRig) rig = rig_new ("cpu", WIDTH);
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  g_autofree float *direct = test_rig_solve (rig, options, 0);
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  conifer_engine_set_cancellable (rig->engine, cancellable);
  for (int i = 0; i < 2; i++) { /* before the start, and in mid-run */
    g_autoptr (GError) error = NULL;
    ConiferProgress progress;
    g_cancellable_cancel (cancellable);
    g_assert_false (conifer_solver_step (solver, &progress, &error));
    g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    g_cancellable_reset (cancellable);
    test_solver_run (solver, 2);
  }
  conifer_engine_set_cancellable (rig->engine, NULL);
  test_solver_run (solver, 0);
  g_autofree float *image = test_array_values (conifer_solver_image (solver));
  g_assert_cmpfloat (test_rig_distance (rig, image, direct, 0), <, 0.005);
}

static void test_devices_agree (void) {
  g_autoptr (TestRig) one = rig_new ("cpu", WIDTH);
  g_autoptr (TestRig) three = rig_new ("cpu,cpu,cpu", WIDTH);
  for (ConiferMethod method = CONIFER_METHOD_FDK; method <= CONIFER_METHOD_MBIR; method++) {
    g_autofree float *expected = test_rig_solve (one, conifer_solver_options_default (method), 5);
    g_autofree float *found = test_rig_solve (three, conifer_solver_options_default (method), 5);
    g_assert_cmpfloat (test_rig_distance (one, found, expected, 0), <, 1e-4);
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/steering/refusals", test_refusals);
  test_add_for_devices ("/steering/steered-run-ends-alike", test_steered_run_ends_alike);
  test_add_for_devices ("/steering/reported-lambda-repeats-the-run", test_reported_lambda_repeats_the_run);
  test_add_for_devices ("/steering/resuming", test_resuming);
  g_test_add_func ("/steering/going-on-after-cancelling", test_going_on_after_cancelling);
  g_test_add_func ("/steering/devices-agree", test_devices_agree);
  return g_test_run ();
}
