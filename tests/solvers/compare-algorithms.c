/* Prints the comparison in docs/methods.md: mbir and its rivals on mbir's objective, all started from FDK.
 * The rivals do their vector work on the host, as only their passes are counted. */
#include "solvers/method.h"
#include "support/solver-rig.h"

#include <string.h>

enum { WIDTH = 64, SLICES = 16, PASSES = 30, REFERENCE_STEPS = 100 };

typedef struct {
  TestRig *rig;
  ConiferPenalty penalty;
  ConiferArray *volume, *gradient, *projections;
  size_t rays;
  float *measured, *start, *reference;
  float *diagonal; /* H' W H 1, which majorises H' W H */
} Contest;

static void sharpen (ConiferArray *output, ConiferArray *input) {
  conifer_sharpen (output, input, (ConiferSharpening){ 1 / 12.0f, 1 / 12.0f });
}

/* M A' W (A x - offset g), with A = H S, over one of M subsets; to be freed. */
static float *data_gradient (const Contest *contest, const float *x, ConiferViews views, float offset) {
  conifer_array_set_values (contest->volume, x, NULL);
  sharpen (contest->gradient, contest->volume);
  conifer_project (contest->projections, contest->gradient, views, 1, 0);
  g_autofree float *residual = test_array_values (contest->projections);
  for (size_t i = 0; i < contest->rays; i++)
    residual[i] = expf (-MAX (contest->measured[i], 0)) * (residual[i] - offset * contest->measured[i]);
  conifer_array_set_values (contest->projections, residual, NULL);
  conifer_backproject (contest->volume, contest->projections, views, (float) views.step, 0);
  sharpen (contest->gradient, contest->volume);
  return test_array_values (contest->gradient);
}

/* Minus half of the penalty's gradient; to be freed. */
static float *prior_descent (const Contest *contest, const float *x) {
  conifer_array_set_values (contest->volume, x, NULL);
  conifer_array_fill (contest->gradient, 0);
  conifer_penalty_descend (&contest->penalty, contest->gradient, contest->volume);
  return test_array_values (contest->gradient);
}

static float prior_curvature (const Contest *contest) {
  return (float) (6 * contest->penalty.lambda / contest->penalty.delta_per_mm);
}

static float *copy_of (const Contest *contest, const float *volume) {
  return g_memdup2 (volume, contest->rig->voxels * sizeof (float));
}

/* Each algorithm fills in its distance from the minimiser after each pass over the subsets. */

/* Kim, Ramani and Fessler, 2015. */
static void run_momentum (const Contest *contest, int n_subsets, double *distances) {
  g_autofree float *x = copy_of (contest, contest->start);
  g_autofree float *ahead = copy_of (contest, x);
  float t = 1, curvature = prior_curvature (contest);
  for (int turn = 0; turn < PASSES * n_subsets; turn++) {
    g_autofree float *gradient = data_gradient (contest, ahead, conifer_subset_at (turn, n_subsets), 1);
    g_autofree float *descent = prior_descent (contest, ahead);
    float next_t = (1 + sqrtf (1 + 4 * t * t)) / 2;
    for (size_t i = 0; i < contest->rig->voxels; i++) {
      float next = MAX (ahead[i] + (descent[i] - gradient[i]) / (contest->diagonal[i] + curvature), 0);
      ahead[i] = next + (t - 1) / next_t * (next - x[i]);
      x[i] = next;
    }
    t = next_t;
    distances[turn / n_subsets] = test_rig_distance (contest->rig, x, contest->reference, 0);
  }
}

/* Nien and Fessler's relaxed linearised augmented Lagrangian, 2016. */
static void run_lagrangian (const Contest *contest, int n_subsets, double *distances) {
  const float alpha = 1.999f, curvature = prior_curvature (contest), *diagonal = contest->diagonal;
  g_autofree float *x = copy_of (contest, contest->start);
  g_autofree float *mean = data_gradient (contest, x, conifer_subset_at (n_subsets - 1, n_subsets), 1);
  g_autofree float *h = copy_of (contest, x);
  for (size_t i = 0; i < contest->rig->voxels; i++)
    h[i] = diagonal[i] * x[i] - mean[i];
  for (int turn = 0; turn < PASSES * n_subsets; turn++) {
    float q = (float) G_PI / (alpha * (float) (turn + 1)), rho = turn == 0 ? 1 : q * sqrtf (1 - q * q / 4);
    g_autofree float *descent = prior_descent (contest, x);
    for (size_t i = 0; i < contest->rig->voxels; i++) {
      float slope = rho * (diagonal[i] * x[i] - h[i]) + (1 - rho) * mean[i] - descent[i];
      x[i] = MAX (x[i] - slope / (rho * diagonal[i] + curvature), 0);
    }
    g_autofree float *gradient = data_gradient (contest, x, conifer_subset_at (turn, n_subsets), 1);
    for (size_t i = 0; i < contest->rig->voxels; i++) {
      mean[i] = (rho * (alpha * gradient[i] + (1 - alpha) * mean[i]) + mean[i]) / (rho + 1);
      h[i] = alpha * (diagonal[i] * x[i] - gradient[i]) + (1 - alpha) * h[i];
    }
    distances[turn / n_subsets] = test_rig_distance (contest->rig, x, contest->reference, 0);
  }
}

static void run_mbir (const Contest *contest, int n_subsets, double *distances) {
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.subsets = n_subsets;
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (contest->rig, options);
  for (int pass = 0; pass < PASSES; pass++) {
    test_solver_run (solver, 1);
    g_autofree float *x = test_array_values (conifer_solver_image (solver));
    distances[pass] = test_rig_distance (contest->rig, x, contest->reference, 0);
  }
}

static void print_rows (const Contest *contest) {
  static const struct {
    const char *name;
    void (*run) (const Contest *contest, int n_subsets, double *distances);
    int n_subsets;
    double set_up_passes;
  } entries[] = {
    { "momentum", run_momentum, 1, 1.5 },  { "momentum", run_momentum, 4, 1.5 },
    { "momentum", run_momentum, 12, 1.5 }, { "Lagrangian", run_lagrangian, 12, 1.5 },
    { "mbir", run_mbir, 1, 0.5 },          { "mbir", run_mbir, 4, 0.5 },
    { "mbir", run_mbir, 8, 0.5 },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (entries); i++) {
    double distances[PASSES];
    entries[i].run (contest, entries[i].n_subsets, distances);
    int needed = PASSES;
    while (needed > 0 && distances[needed - 1] < 0.01)
      needed--;
    g_print ("%-12s %2d subsets: within 1 %% after %s%4.1f passes; %.3f %% after %d iterations\n",
             entries[i].name, entries[i].n_subsets, needed < PASSES ? "" : "over ",
             MIN (needed + 1, PASSES) + entries[i].set_up_passes, 100 * distances[PASSES - 1], PASSES);
  }
}

static void compare (int n_views) {
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, WIDTH, SLICES, n_views);
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (WIDTH, SLICES);
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){
      .geometry = geometry, .grid = test_grid (WIDTH, SLICES), .phantom = phantom, .photons = 3000 });
  g_autoptr (ConiferArray) volume = conifer_array_new (rig->engine, CONIFER_SPACE_VOLUME, NULL);
  g_autoptr (ConiferArray) gradient = conifer_array_new (rig->engine, CONIFER_SPACE_VOLUME, NULL);
  g_autoptr (ConiferArray) projections = conifer_array_new (rig->engine, CONIFER_SPACE_PROJECTIONS, NULL);
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  ConiferSurvey survey = conifer_survey (rig->measured);
  g_autofree float *measured = test_array_values (rig->measured);
  g_autofree float *start = test_rig_fdk (rig);
  g_autofree float *reference = test_rig_solve (rig, options, REFERENCE_STEPS);
  Contest contest = { rig,         conifer_penalty_for (&options, &survey),    volume,   gradient,
                      projections, (size_t) WIDTH * SLICES * (size_t) n_views, measured, start,
                      reference };
  conifer_array_fill (volume, 1);
  g_autofree float *ones = test_array_values (volume);
  g_autofree float *diagonal = data_gradient (&contest, ones, CONIFER_ALL_VIEWS, 0);
  contest.diagonal = diagonal;
  g_print ("%d views\n", n_views);
  print_rows (&contest);
}

int main (void) {
  compare (24);
  compare (96);
  return 0;
}
