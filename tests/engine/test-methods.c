/* Every method and prior, in every placement, against one resident device; and the plan against the peak. */
#include "phantom/phantom.h"
#include "solvers/solver.h"
#include "support/devices.h"
#include "support/layouts.h"
#include "support/solver-rig.h"

enum { ITERATIONS = 2 };

static gboolean read_phantom (ConiferBox box, float *values, void *geometry, GError **error) {
  g_autoptr (ConiferPhantom) phantom = conifer_phantom_new ();
  conifer_phantom_add_ellipsoid (phantom, (ConiferVec3){ 0 }, (ConiferVec3){ 4, 3.5, 8 }, 20, 0.1);
  conifer_phantom_add_ball (phantom, (ConiferVec3){ 1, 0.5, 3 }, 1.5, 0.1);
  conifer_phantom_project_part (phantom, geometry, box.planes, box.rows, 1, values);
  return TRUE;
}

static ConiferNeeds needs_of (const ConiferSolverOptions *options) {
  ConiferArraysNeeded needed = conifer_solver_arrays_needed (options);
  return (ConiferNeeds){ needed.volumes, needed.projections };
}

/* In the form of a workout's results. */
static GPtrArray *reconstruct (ConiferEngine *engine, const ConiferSolverOptions *options) {
  g_autoptr (GError) error = NULL;
  const ConiferPlan *plan = conifer_engine_get_plan (engine);
  g_autoptr (ConiferArray) measured = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, NULL);
  g_assert_true (
      conifer_array_load (measured, &(ConiferSource){ .read = read_phantom, .data = plan->geometry }, NULL));
  gboolean direct = options->method == CONIFER_METHOD_FDK;
  g_autoptr (ConiferArray) fdk = direct ? test_fdk_new (measured) : NULL;
  g_autoptr (ConiferSolver) solver = direct ? NULL : conifer_solver_new (engine, measured, options, &error);
  g_assert_no_error (error);
  if (!direct)
    test_solver_run (solver, ITERATIONS);

  GArray *volume = g_array_set_size (g_array_new (FALSE, FALSE, sizeof (float)),
                                     (guint) conifer_grid_voxels (&plan->grid));
  g_assert_true (
      conifer_array_get_values (direct ? fdk : conifer_solver_image (solver), (float *) volume->data, NULL));
  GPtrArray *results = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_ptr_array_add (results, volume);
  return results;
}

static void compare_placements (const char *device, const ConiferSolverOptions *options,
                                const TestLayout *layouts, size_t count) {
  ConiferPlanRequest request = test_scan_request (TEST_SCAN_TILTED, CONIFER_PRECISION_FLOAT);
  request.needs = needs_of (options);
  g_test_message ("%s with %s", conifer_method_names[options->method], conifer_prior_names[options->prior]);
  g_autoptr (ConiferEngine) single = test_engine_new (device, request);
  g_autoptr (GPtrArray) expected = reconstruct (single, options);
  if (test_card_is_opencl ()) {
    g_autoptr (ConiferEngine) cpu = test_engine_new ("cpu", request);
    g_autoptr (GPtrArray) on_cpu = reconstruct (cpu, options);
    g_test_message ("against the CPU: %.1e", test_workout_difference (expected, on_cpu));
    g_assert_cmpfloat (test_workout_difference (expected, on_cpu), <=, 1e-3);
  }
  for (size_t i = 0; i < count; i++) {
    g_autoptr (ConiferEngine) engine = test_layout_engine_new (device, request, layouts[i]);
    g_autoptr (GPtrArray) results = reconstruct (engine, options);
    test_layout_check (engine, results, expected);
  }
}

/* Each pairing takes every layout with `-m thorough`, and else they take turns. */
static void test_every_pairing (const char *device) {
  static const TestLayout layouts[] = {
    { 3, CONIFER_PLACEMENT_RESIDENT, CONIFER_PRECISION_FLOAT },
    { 1, CONIFER_PLACEMENT_STREAMED, CONIFER_PRECISION_HALF },
    { 2, CONIFER_PLACEMENT_RESIDENT, CONIFER_PRECISION_HALF },
    { 2, CONIFER_PLACEMENT_STREAMED, CONIFER_PRECISION_FLOAT },
    { 1, CONIFER_PLACEMENT_SPILLED, CONIFER_PRECISION_FLOAT },
  };
  size_t turn = 0;
  for (ConiferMethod method = 0; conifer_method_names[method] != NULL; method++)
    for (ConiferPrior prior = 0; conifer_prior_names[prior] != NULL; prior++) {
      ConiferSolverOptions options = conifer_solver_options_default (method);
      options.prior = prior;
      if (conifer_method_prior_obstacle (method, prior) != NULL)
        continue;
      if (g_test_thorough ())
        compare_placements (device, &options, layouts, G_N_ELEMENTS (layouts));
      else
        compare_placements (device, &options, &layouts[turn++ % G_N_ELEMENTS (layouts)], 1);
    }
}

static void check_peak (const char *devices, ConiferPlanRequest request, ConiferMethod method) {
  ConiferSolverOptions options = conifer_solver_options_default (method);
  options.outside = CONIFER_OUTSIDE_NONE; /* or an array is set aside that this scan turns out not to need */
  request.needs = needs_of (&options);
  g_autoptr (ConiferEngine) engine = test_engine_new (devices, request);
  g_ptr_array_unref (reconstruct (engine, &options));
  const ConiferPlan *plan = conifer_engine_get_plan (engine);
  g_autofree ConiferUsage *usage = g_new (ConiferUsage, plan->n_shares);
  conifer_engine_get_usage (engine, usage);
  for (int i = 0; i < plan->n_shares; i++) {
    double ratio = (double) usage[i].peak_bytes / (double) plan->shares[i].bytes;
    g_test_message ("%s, %s, %s, share %d: %.3f of %zu bytes", conifer_method_names[method], devices,
                    conifer_placement_name (plan->placement), i, ratio, plan->shares[i].bytes);
    g_assert_cmpfloat_with_epsilon (ratio, 1, 0.1);
    g_assert_cmpuint (usage[i].peak_bytes, <=, plan->shares[i].cap_bytes);
  }
}

static void test_peak_is_as_planned (const char *device) {
  int size = g_str_equal (device, "cpu") || test_cards_are_simulated () ? 48 : 128;
  double pixel_mm = 40.0 / size, middle = (size - 1) / 2.0;
  ConiferOrbit orbit = { CONIFER_BEAM_CONE, size, size, 60, 120, pixel_mm, pixel_mm, middle, middle };
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, size);
  ConiferPlanRequest request = { geometry,
                                 { { size, size, size }, pixel_mm / 2 },
                                 .precision = CONIFER_PRECISION_MIXED };
  g_autofree char *four = g_strjoin (",", device, device, device, device, NULL);
  check_peak (device, request, CONIFER_METHOD_FDK);
  check_peak (device, request, CONIFER_METHOD_MBIR);
  check_peak (four, request, CONIFER_METHOD_GRADIENT);
  request.memory_bytes = conifer_grid_voxels (&request.grid) * sizeof (float) * 3 / 2;
  check_peak (device, request, CONIFER_METHOD_GRADIENT);
}

int main (int argc, char **argv) {
  g_setenv ("CONIFER_CHECK_DEVICES", "1", TRUE);
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/methods/every-pairing", test_every_pairing);
  test_add_for_devices ("/methods/peak-is-as-planned", test_peak_is_as_planned);
  return g_test_run ();
}
