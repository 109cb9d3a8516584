/* What every iterative method must do: true values, and any geometry. */
#include "support/devices.h"
#include "support/solver-rig.h"

#define FOR_EACH_ITERATIVE(method)                                                                           \
  for (ConiferMethod method = CONIFER_METHOD_GRADIENT; (method) <= CONIFER_METHOD_MBIR; (method)++)

static void check_true_values (const char *device, ConiferBeam beam) {
  enum { WIDTH = 48, SLICES = 24 };
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (beam, WIDTH, SLICES, 60);
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (WIDTH, SLICES);
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){
      .devices = device, .geometry = geometry, .grid = test_grid (WIDTH, SLICES), .phantom = phantom });
  FOR_EACH_ITERATIVE (method) {
    ConiferSolverOptions options = conifer_solver_options_default (method);
    for (options.start = CONIFER_START_FDK; options.start <= CONIFER_START_ZERO; options.start++) {
      g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
      ConiferProgress progress = test_solver_run (solver, 0);
      g_autofree float *image = test_array_values (conifer_solver_image (solver));
      double body = test_rig_mean (rig, image, (ConiferVec3){ 0, 0, 0 }, 4) * WIDTH / 2;
      double ball = test_rig_mean (rig, image, (ConiferVec3){ 0.22 * WIDTH, 0.05 * WIDTH, 0 }, 3) * WIDTH / 4;
      g_test_message ("%s from %s: %d iterations, %.4f and %.4f of the truth", conifer_method_names[method],
                      conifer_start_names[options.start], progress.iteration, body, ball);
      g_assert_cmpfloat_with_epsilon (body, 1, 0.006);
      g_assert_cmpfloat_with_epsilon (ball, 1, 0.006);
    }
  }
}

static void test_true_values_cone (const char *device) {
  check_true_values (device, CONIFER_BEAM_CONE);
}

static void test_true_values_parallel (const char *device) {
  check_true_values (device, CONIFER_BEAM_PARALLEL);
}

static void check_from_fdk (const char *device, const ConiferGeometry *geometry, double bound) {
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (32, 24);
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){
      .devices = device, .geometry = geometry, .grid = test_grid (32, 24), .phantom = phantom });
  g_autoptr (ConiferSolver) solver =
      test_rig_solver_new (rig, conifer_solver_options_default (CONIFER_METHOD_MBIR));
  ConiferProgress progress = test_solver_run (solver, 0);
  g_assert_cmpint (conifer_solver_options_used (solver).start, ==, CONIFER_START_FDK);
  g_autofree float *image = test_array_values (conifer_solver_image (solver));
  double error = test_rig_distance (rig, image, rig->truth, 0);
  g_test_message ("%.1f %% from the truth after %d iterations", 100 * error, progress.iteration);
  g_assert_cmpfloat (error, <, bound);
}

static void test_helix_and_laminography (const char *device) {
  g_autoptr (ConiferGeometry) helix = test_helix_new (32, 12, 121, 9);
  check_from_fdk (device, helix, 0.06);
  g_autoptr (ConiferGeometry) oblique = test_laminography_new (32, 60);
  check_from_fdk (device, oblique, 0.2);
}

/* An empty scan, and one view of one pixel, have no scales to take a weight from. */
static void test_degenerate_scans (const char *device) {
  static const float nothing[8 * 8 * 8], one = 1;
  g_autoptr (ConiferGeometry) scan = test_even_scan_new (CONIFER_BEAM_CONE, 8, 8, 8);
  g_autoptr (ConiferGeometry) ray = test_even_scan_new (CONIFER_BEAM_PARALLEL, 1, 1, 1);
  const TestScene scenes[] = {
    { .devices = device, .geometry = scan, .grid = test_grid (8, 8), .line_integrals = nothing },
    { .devices = device, .geometry = ray, .grid = test_grid (1, 1), .line_integrals = &one },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (scenes); i++) {
    g_autoptr (TestRig) rig = test_rig_new (&scenes[i]);
    FOR_EACH_ITERATIVE (method) {
      g_autofree float *image = test_rig_solve (rig, conifer_solver_options_default (method), 0);
      g_assert_cmpfloat_with_epsilon (test_rig_mean (rig, image, (ConiferVec3){ 0, 0, 0 }, 100),
                                      scenes[i].line_integrals[0], 0.02);
    }
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/methods/true-values-cone", test_true_values_cone);
  test_add_for_devices ("/methods/true-values-parallel", test_true_values_parallel);
  test_add_for_devices ("/methods/helix-and-laminography", test_helix_and_laminography);
  test_add_for_devices ("/methods/degenerate-scans", test_degenerate_scans);
  return g_test_run ();
}
