/* The default strength, and the search for the best. */
#include "support/devices.h"
#include "support/solver-rig.h"

static ConiferSolverOptions defaults (void) {
  return conifer_solver_options_default (CONIFER_METHOD_MBIR);
}

static double error_of (const TestRig *rig, const ConiferSolver *solver) {
  g_autofree float *image = test_array_values (conifer_solver_image (solver));
  return test_rig_distance (rig, image, rig->truth, 0);
}

typedef struct {
  double passes, error; /* of a run at strength 1 */
  double least_error;
} Sweep;

/* The error has one minimum, so the sweep goes up from strength 1 until it rises, and else down. */
static Sweep sweep (const TestRig *rig, ConiferSolverOptions options) {
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
  Sweep found = { .passes = test_solver_run (solver, 0).passes };
  found.error = found.least_error = error_of (rig, solver);
  double ratio = options.prior == CONIFER_PRIOR_QUADRATIC ? 2 : G_SQRT2;
  for (int way = 1; way >= -1 && found.least_error == found.error; way -= 2)
    for (int k = 1; k <= 8; k++) {
      options.strength = pow (ratio, way * k);
      g_assert_true (conifer_solver_set_options (solver, &options, NULL));
      test_solver_run (solver, options.method == CONIFER_METHOD_MBIR ? 7 : 20);
      double error = error_of (rig, solver);
      if (error >= found.least_error)
        break;
      found.least_error = error;
    }
  return found;
}

/* Units, view count, pixels and noise all differ, and strength 1 stays near the best. */
static void test_strength_is_scale_free (const char *device) {
  static const struct {
    double voxel_mm, pixels_per_voxel, photons;
    int n_views;
  } scans[] = { { 0.002, 1, 500, 90 }, { 30, 2, 3000, 24 }, { 1, 0.5, 2e4, 45 }, { 1, 1, 1e5, 30 } };
  for (size_t i = 0; i < G_N_ELEMENTS (scans); i++) {
    double voxel_mm = scans[i].voxel_mm, density = scans[i].pixels_per_voxel;
    ConiferOrbit orbit = test_orbit (CONIFER_BEAM_CONE, (int) (48 * density), (int) (24 * density));
    orbit.pixel_width_mm = orbit.pixel_height_mm = 2 * voxel_mm / density;
    orbit.source_axis_mm = 150 * voxel_mm;
    orbit.source_detector_mm = 300 * voxel_mm;
    g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, scans[i].n_views);
    g_autoptr (ConiferPhantom) phantom = test_inclusions_new (48 * voxel_mm, 24 * voxel_mm);
    g_autoptr (TestRig) rig = test_rig_new (&(TestScene){ .devices = device,
                                                          .geometry = geometry,
                                                          .grid = { { 48, 48, 24 }, voxel_mm },
                                                          .phantom = phantom,
                                                          .photons = scans[i].photons });
    Sweep swept = sweep (rig, defaults ());
    double ratio = swept.error / swept.least_error;
    g_test_message ("%.3f times the best error", ratio);
    g_assert_cmpfloat (ratio, <=, 1.03);
  }
}

static void check_auto (const TestRig *rig, ConiferSolverOptions options, double most_runs) {
  Sweep swept = sweep (rig, options);
  options.auto_strength = TRUE;
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
  double runs = test_solver_run (solver, 0).passes / swept.passes;
  double ratio = error_of (rig, solver) / swept.least_error;
  g_test_message ("%s: %.3f times the best error, for %.1f runs", conifer_prior_names[options.prior], ratio,
                  runs);
  g_assert_cmpfloat (ratio, <=, 1.02);
  g_assert_cmpfloat (runs, <=, most_runs);

  int count = 0;
  const ConiferHeldOut *trials = conifer_solver_held_out (solver, &count);
  double lambda = conifer_solver_options_used (solver).lambda;
  g_assert_cmpint (count, >=, 3);
  g_assert_cmpfloat (trials[0].lambda, <, lambda);
  g_assert_cmpfloat (trials[count - 1].lambda, >, lambda);
}

static void test_auto_strength (const char *device) {
  g_autoptr (TestRig) sparse = test_inclusions_rig_new (device, 64, 16, 45, 1000);
  check_auto (sparse, defaults (), 3);
  check_auto (sparse, conifer_solver_options_default (CONIFER_METHOD_CG), 3);
}

static void test_auto_strength_dense (const char *device) {
  g_autoptr (TestRig) dense = test_inclusions_rig_new (device, 64, 16, 100, 1e4);
  check_auto (dense, defaults (), 3);
}

/* Walls thinner than a voxel are predicted best by an image that overshoots. */
static void test_auto_strength_thin_walls (const char *device) {
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, 40, 40, 45);
  g_autoptr (ConiferPhantom) phantom = conifer_phantom_new_shepp_logan (19, 0.15);
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){ .devices = device,
                                                        .geometry = geometry,
                                                        .grid = test_grid (40, 40),
                                                        .phantom = phantom,
                                                        .photons = 1e4 });
  ConiferSolverOptions options = defaults ();
  options.prior = CONIFER_PRIOR_TV;
  check_auto (rig, options, 3);
}

/* A large scan is tried on a thin slab, which costs less than a second run. */
static void test_auto_strength_on_a_slab (const char *device) {
  g_autoptr (TestRig) rig = test_inclusions_rig_new (device, 96, 120, 30, 3000);
  check_auto (rig, defaults (), 1.6);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/strength/is-scale-free", test_strength_is_scale_free);
  test_add_for_devices ("/strength/auto", test_auto_strength);
  test_add_for_devices ("/strength/auto-dense", test_auto_strength_dense);
  test_add_for_devices ("/strength/auto-thin-walls", test_auto_strength_thin_walls);
  test_add_for_devices ("/strength/auto-on-a-slab", test_auto_strength_on_a_slab);
  return g_test_run ();
}
