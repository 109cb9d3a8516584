/* mbir's accuracy and speed of convergence. */
#include "support/devices.h"
#include "support/fine-samples.h"

enum { WIDTH = 64, SLICES = 32 };

static ConiferSolverOptions defaults (void) {
  return conifer_solver_options_default (CONIFER_METHOD_MBIR);
}

static double error_under (const TestRig *rig, ConiferSolverOptions options, int steps) {
  g_autofree float *image = test_rig_solve (rig, options, steps);
  return test_rig_distance (rig, image, rig->truth, 0);
}

static void test_beats_fdk (const char *device) {
  g_autoptr (TestRig) rig = test_inclusions_rig_new (device, WIDTH, SLICES, 45, 3000);
  double fdk = error_under (rig, conifer_solver_options_default (CONIFER_METHOD_FDK), 1);
  ConiferSolverOptions options = defaults ();
  for (options.prior = CONIFER_PRIOR_QUADRATIC; options.prior <= CONIFER_PRIOR_TV; options.prior++) {
    double ratio = error_under (rig, options, 0) / fdk;
    g_test_message ("%s: %.2f of FDK's error of %.1f %%", conifer_prior_names[options.prior], ratio,
                    100 * fdk);
    g_assert_cmpfloat (ratio, <=, options.prior == CONIFER_PRIOR_QUADRATIC ? 0.6 : 0.35);
  }
}

/* One long run gives the limit, and the images on the way to it. */
static void check_convergence (const TestRig *rig, int near_step) {
  enum { MOST_STEPS = 12, LIMIT_STEPS = 40 };
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, defaults ());
  g_assert_cmpfloat (test_solver_run (solver, near_step).passes, <=, near_step + 0.501);
  g_autofree float *near = test_array_values (conifer_solver_image (solver));
  ConiferProgress progress = test_solver_run (solver, 0);
  g_assert_cmpint (progress.iteration, <=, MOST_STEPS);
  g_autofree float *from_fdk = test_array_values (conifer_solver_image (solver));
  test_solver_run (solver, LIMIT_STEPS - progress.iteration);
  g_autofree float *limit = test_array_values (conifer_solver_image (solver));
  g_assert_cmpfloat (test_rig_distance (rig, near, limit, 0), <=, 0.01);

  ConiferSolverOptions options = defaults ();
  options.start = CONIFER_START_ZERO;
  g_autofree float *from_zero = test_rig_solve (rig, options, 0);
  double distance = test_rig_distance (rig, from_zero, from_fdk, 0);
  g_test_message ("stops after %d; %.2f %% from the run from zero", progress.iteration, 100 * distance);
  g_assert_cmpfloat (distance, <=, 0.001);
}

static void test_converges (const char *device) {
  g_autoptr (TestRig) sparse = test_inclusions_rig_new (device, WIDTH, SLICES, 20, 1e4);
  check_convergence (sparse, 5);
  g_autoptr (TestRig) dense = test_inclusions_rig_new (device, WIDTH, SLICES, 100, 1e4);
  check_convergence (dense, 3);
}

static void test_stops_in_noise (const char *device) {
  for (TestSample sample = TEST_FOAM; sample <= TEST_ROCK; sample++) {
    g_autoptr (TestRig) rig = test_sample_rig_new (sample, device, 48, 12, 48, 400);
    ConiferSolverOptions options = defaults ();
    options.prior = CONIFER_PRIOR_DIRECTIONAL;
    options.stops_in_noise = TRUE;
    g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
    g_assert_cmpint (test_solver_run (solver, 0).iteration, <=, 5);
    double early = test_sample_error (rig, conifer_solver_image (solver));
    test_solver_run (solver, 15);
    g_assert_cmpfloat (early, <=, 1.01 * test_sample_error (rig, conifer_solver_image (solver)));
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/mbir/beats-fdk", test_beats_fdk);
  test_add_for_devices ("/mbir/converges", test_converges);
  test_add_for_devices ("/mbir/stops-in-noise", test_stops_in_noise);
  return g_test_run ();
}
