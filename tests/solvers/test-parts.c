/* An operator, a prior and unknowns that no method knows of, written as docs/architecture.md says. Their
 * steps are in no module, so they run on the CPU. */
#include "engine/step.h"
#include "solvers/model.h"
#include "solvers/prior.h"
#include "support/solver-rig.h"

enum { WIDTH = 32, SLICES = 8, VIEWS = 48, PIXELS = WIDTH * SLICES, RAYS = PIXELS * VIEWS };

/* Each pixel takes half of its value from the one before it. */
CONIFER_STENCIL (smear, 1, (x, y), "nw", 0, int adjoint) {
  float before = conifer_has_before (p->column) * conifer_near (p, &v->x, -1, 0, 0);
  float after = conifer_has_after (p->column, p->columns) * conifer_near (p, &v->x, 1, 0, 0);
  v->y = (v->x + (a->adjoint ? after : before)) / 2;
}

static void smear_forward (const ConiferOperator *self, const ConiferOperands *operands) {
  CONIFER_APPLY (smear, .x = operands->input, .y = operands->output, .views = operands->views);
}

static void smear_adjoint (const ConiferOperator *self, const ConiferOperands *operands) {
  CONIFER_APPLY (smear, .x = operands->input, .y = operands->output, .views = operands->views,
                 .adjoint = TRUE);
}

static const ConiferOperator SMEAR = { CONIFER_SPACE_PROJECTIONS, smear_forward, smear_adjoint };

/* R = the sum of x^2. */
CONIFER_STEP (ridge_denoise, (x), "u", 0, float shrink, floor) {
  v->x = conifer_at_least (a->shrink * v->x, a->floor);
}

static double ridge_unit_lambda (const ConiferSurvey *survey, double curvature) {
  return 0.01 * curvature;
}

static void ridge_denoise (const ConiferPenalty *penalty, const ConiferDenoising *job) {
  CONIFER_APPLY (ridge_denoise, .x = job->image, .shrink = (float) (1 / (1 + job->tau * penalty->lambda)),
                 .floor = job->floor);
}

static const ConiferPriorClass RIDGE = { ridge_unit_lambda, .search_ratio = 4, .denoise = ridge_denoise };

/* A level for each view, and Cauchy's weights for the rays that fit worst. */
CONIFER_STEP (fit_scanner, (predicted, exponent, g, level, change), "rwrbs", 0, float scale) {
  float residual = v->g - v->predicted - v->level, squared = residual * residual / (a->scale * a->scale);
  v->exponent = v->g + logf (1 + squared);
  v->change = residual / (1 + squared) / PIXELS;
}

static void update_scanner (const ConiferUnknowns *self, ConiferModel *model, ConiferArray *predicted,
                            ConiferViews views) {
  ConiferArray *levels = model->unknowns[1];
  CONIFER_APPLY (fit_scanner, .predicted = predicted, .exponent = model->unknowns[0], .g = model->data,
                 .level = levels, .change = levels, .scale = 0.2f, .views = views);
  conifer_array_add (predicted, 1, levels, views);
}

static const ConiferUnknowns SCANNER = {
  { { "exponents", CONIFER_SPACE_PROJECTIONS }, { "levels", CONIFER_SPACE_VIEWS, .saved = TRUE } },
  .reweigh = TRUE,
  .update = update_scanner,
};

static double error_under (const TestRig *rig, ConiferSolverOptions options) {
  g_autofree float *image = test_rig_solve (rig, options, options.method == CONIFER_METHOD_OS_SART ? 80 : 25);
  return test_rig_distance (rig, image, rig->truth, 0);
}

/* The voxels' own projections, smeared on the host, so that the equations have the truth as their solution.
 */
static void measure_smeared (const TestRig *rig, gboolean sharpened) {
  g_autoptr (ConiferArray) truth = conifer_array_new (rig->engine, CONIFER_SPACE_VOLUME, NULL);
  g_autoptr (ConiferArray) sharp = conifer_array_new (rig->engine, CONIFER_SPACE_VOLUME, NULL);
  g_assert_true (conifer_array_set_values (truth, rig->truth, NULL));
  conifer_sharpen (sharp, truth, conifer_sharpening_for (conifer_engine_get_plan (rig->engine)));
  conifer_project (rig->measured, sharpened ? sharp : truth, CONIFER_ALL_VIEWS, 1, 0);
  g_autofree float *g = test_array_values (rig->measured);
  for (int i = RAYS - 1; i >= 0; i--)
    g[i] = (g[i] + (i % WIDTH > 0 ? g[i - 1] : 0)) / 2;
  g_assert_true (conifer_array_set_values (rig->measured, g, NULL));
}

static void test_operator (void) {
  g_autoptr (TestRig) rig = test_inclusions_rig_new ("cpu", WIDTH, SLICES, VIEWS, 0);
  static const ConiferMethod methods[] = { CONIFER_METHOD_CG, CONIFER_METHOD_OS_SART, CONIFER_METHOD_MBIR };
  for (size_t i = 0; i < G_N_ELEMENTS (methods); i++) {
    ConiferSolverOptions options = conifer_solver_options_default (methods[i]);
    options.prior = CONIFER_PRIOR_NONE;
    options.outside = CONIFER_OUTSIDE_NONE;
    measure_smeared (rig, conifer_solver_options_are_statistical (&options));
    double without = error_under (rig, options);
    int sets = conifer_solver_arrays_needed (&options).projections;
    options.own_operator = &SMEAR;
    double with = error_under (rig, options);
    g_test_message ("%s: %.1f %% with it, %.1f %% without", conifer_method_names[methods[i]], 100 * with,
                    100 * without);
    g_assert_cmpfloat (with, <, 0.5 * without);
    g_assert_cmpint (conifer_solver_arrays_needed (&options).projections, ==, sets + 1);
  }
}

/* One ray through one voxel of 1 mm: w (1 - x)^2 + lambda x^2 is least at w / (w + lambda). */
static void test_prior (void) {
  const float g = 1;
  g_autoptr (ConiferGeometry) ray = test_even_scan_new (CONIFER_BEAM_PARALLEL, 1, 1, 1);
  g_autoptr (TestRig) rig =
      test_rig_new (&(TestScene){ .geometry = ray, .grid = test_grid (1, 1), .line_integrals = &g });
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.own_prior = &RIDGE;
  options.lambda = 0.25;
  options.outside = CONIFER_OUTSIDE_NONE;
  g_autofree float *image = test_rig_solve (rig, options, 100);
  g_assert_cmpfloat_with_epsilon (*image, exp (-1) / (exp (-1) + 0.25), 1e-3);

  options.method = CONIFER_METHOD_CG; /* which needs the gradient that it lacks */
  options.non_negative = FALSE;
  g_assert_false (conifer_solver_options_check (&options, NULL, NULL));
}

static void test_unknowns (void) {
  g_autoptr (TestRig) rig = test_inclusions_rig_new ("cpu,cpu", WIDTH, SLICES, VIEWS, 1e4);
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.outside = CONIFER_OUTSIDE_NONE;
  double clean = error_under (rig, options);
  g_autofree float *g = test_array_values (rig->measured);
  for (int i = 0; i < RAYS; i++) {
    int view = i / PIXELS;
    g[i] += 0.1f * sinf (2.4f * (float) view) - (i % 199 == 0 ? 3.0f : 0.0f);
  }
  g_assert_true (conifer_array_set_values (rig->measured, g, NULL));
  double without = error_under (rig, options);
  options.unknowns = &SCANNER;
  double with = error_under (rig, options);
  g_test_message ("%.2f times the clean scan's error with them, %.2f without", with / clean, without / clean);
  g_assert_cmpfloat (with, <, 1.3 * clean);
  g_assert_cmpfloat (without, >, 2 * clean);

  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
  test_solver_run (solver, 10);
  const char *name = "";
  ConiferArray *saved = NULL;
  for (int i = 0; !g_str_equal (name, "levels"); i++) {
    saved = conifer_solver_state_array (solver, i, &name);
    g_assert_nonnull (saved);
  }
  g_autofree float *levels = test_array_values (saved);
  for (int view = 1; view < VIEWS; view++)
    g_assert_cmpfloat_with_epsilon (levels[view] - levels[0], 0.1 * sin (2.4 * view), 0.02);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/parts/operator", test_operator);
  g_test_add_func ("/parts/prior", test_prior);
  g_test_add_func ("/parts/unknowns", test_unknowns);
  return g_test_run ();
}
