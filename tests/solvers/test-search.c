/* What mbir chooses with nothing typed, against sweeps that know the truth. `-m thorough` adds larger scans
 * of every sample, dose and number of views. */
#include "solvers/fdk.h"
#include "support/devices.h"
#include "support/fine-samples.h"

static ConiferSolverOptions typed (ConiferPrior prior, double strength) {
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.prior = prior;
  options.strength = strength;
  return options;
}

static ConiferSolverOptions untyped (void) {
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.auto_strength = options.auto_prior = options.stops_in_noise = TRUE;
  return options;
}

static double error_under (const TestRig *rig, ConiferSolver *solver, ConiferSolverOptions options) {
  enum { MOST_STEPS = 16 };
  g_assert_true (conifer_solver_set_options (solver, &options, NULL));
  for (int step = 0; step < MOST_STEPS && !test_solver_run (solver, 1).converged; step++)
    continue;
  return test_sample_error (rig, conifer_solver_image (solver));
}

/* The error has one minimum, so the sweep goes up until it rises, and else down. */
static double least_error (const TestRig *rig, ConiferSolver *solver, ConiferPrior prior, double strength) {
  double ratio = prior == CONIFER_PRIOR_QUADRATIC ? 2 : G_SQRT2;
  double first = error_under (rig, solver, typed (prior, strength)), least = first;
  for (int way = 1; way >= -1 && least == first; way -= 2)
    for (int k = 1; k <= 8; k++) {
      double error = error_under (rig, solver, typed (prior, strength * pow (ratio, way * k)));
      if (error >= least)
        break;
      least = error;
    }
  return least;
}

static double least_fdk_error (const TestRig *rig) {
  g_autoptr (ConiferArray) image = test_fdk_new (rig->measured);
  double least = INFINITY;
  for (ConiferFilterWindow window = 0; conifer_filter_window_names[window] != NULL; window++) {
    g_assert_true (conifer_fdk (&(ConiferFilteredBackprojection){ image, rig->measured }, window, NULL));
    least = MIN (least, test_sample_error (rig, image));
  }
  return least;
}

typedef struct {
  TestSample sample;
  int width, slices, n_views;
  double photons;
  double most_of_tv; /* the directional prior's least error as a share of tv's; 0 for any */
  const char *device;
} Case;

static void test_choice (const void *data) {
  const Case *scan = data;
  g_autoptr (TestRig) rig = test_sample_rig_new (scan->sample, scan->device, scan->width, scan->slices,
                                                 scan->n_views, scan->photons);
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, untyped ());
  test_solver_run (solver, 0);
  ConiferSolverOptions chosen = conifer_solver_options_used (solver);
  double error = test_sample_error (rig, conifer_solver_image (solver)), least[CONIFER_N_PRIORS],
         best = INFINITY;
  for (ConiferPrior prior = CONIFER_N_PRIORS - 1; prior > CONIFER_PRIOR_NONE; prior--) {
    double start = prior == chosen.prior ? chosen.strength : prior == CONIFER_PRIOR_QUADRATIC ? 0.5 : 0.4;
    least[prior] = least_error (rig, solver, prior, start);
    best = MIN (best, least[prior]);
  }
  double fdk = least_fdk_error (rig);
  g_test_message (
      "%s %.2f: %.4f, %.3f of the best; directional %.4f, tv %.4f, huber %.4f, quadratic %.4f, fdk %.4f",
      conifer_prior_names[chosen.prior], chosen.strength, error, error / best,
      least[CONIFER_PRIOR_DIRECTIONAL], least[CONIFER_PRIOR_TV], least[CONIFER_PRIOR_HUBER],
      least[CONIFER_PRIOR_QUADRATIC], fdk);
  g_assert_cmpfloat (error, <=, 1.03 * best);
  g_assert_cmpfloat (error, <, fdk);
  if (scan->most_of_tv > 0)
    g_assert_cmpfloat (least[CONIFER_PRIOR_DIRECTIONAL], <=, scan->most_of_tv * least[CONIFER_PRIOR_TV]);
}

/* So a project that holds the answer need not search again. */
static void test_search_leaves_no_trace (const char *device) {
  g_autoptr (TestRig) rig = test_sample_rig_new (TEST_FOAM, device, 24, 8, 18, 1000);
  for (int earlier_steps = 0; earlier_steps <= 2; earlier_steps += 2) {
    ConiferSolverOptions options = untyped (), first = conifer_solver_options_default (CONIFER_METHOD_CG);
    float *images[2];
    for (int i = 0; i < 2; i++) {
      g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, first);
      if (earlier_steps > 0)
        test_solver_run (solver, earlier_steps);
      g_assert_true (conifer_solver_set_options (solver, &options, NULL));
      test_solver_run (solver, 2);
      images[i] = test_array_values (conifer_solver_image (solver));
      ConiferSolverOptions used = conifer_solver_options_used (solver);
      options = typed (used.prior, used.strength);
    }
    g_assert_cmpmem (images[0], rig->voxels * sizeof (float), images[1], rig->voxels * sizeof (float));
    g_free (images[0]);
    g_free (images[1]);
  }
}

static void add_case (Case scan) {
  g_autofree char *path =
      g_strdup_printf ("/search/%s/%s/%d-wide-%d-views-%g-photons", scan.device,
                       test_sample_names[scan.sample], scan.width, scan.n_views, scan.photons);
  g_test_add_data_func_full (path, g_memdup2 (&scan, sizeof scan), test_choice, g_free);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  test_add_for_devices ("/search/leaves-no-trace", test_search_leaves_no_trace);
  add_case ((Case){ TEST_FOAM, 48, 12, 48, 400, 0.85, "cpu" });
  add_case ((Case){ TEST_ROCK, 48, 12, 48, 700, 0.92, "cpu" });
  add_case ((Case){ TEST_CLOUD, 48, 12, 48, 3000, 0, "cpu" });
  const char *fastest = conifer_devices_why_no_cuda () ? "cpu" : "cuda:0";
  for (TestSample sample = 0; sample <= TEST_ELLIPSOIDS && g_test_thorough (); sample++)
    for (int n_views = 160; n_views >= 40; n_views /= 4)
      for (int photons = 300; photons <= 30000; photons *= 10)
        add_case ((Case){ sample, 160, 64, n_views, photons, 0, fastest });
  return g_test_run ();
}
