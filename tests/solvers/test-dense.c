/* Each method against the same tiny problem solved with a dense matrix, in double precision. */
#include "solvers/prior.h"
#include "support/devices.h"
#include "support/solver-rig.h"

#include <string.h>

enum { WIDTH = 5, SLICES = 3, VOXELS = WIDTH * WIDTH * SLICES };
enum { COLUMNS = 10, ROWS = 6, VIEWS = 13, RAYS = COLUMNS * ROWS * VIEWS };

typedef struct {
  TestRig *rig;
  double h[RAYS][VOXELS];
  float g[RAYS];
  float source[VOXELS]; /* what the data was made from */
} Tiny;

static void tiny_free (Tiny *tiny) {
  test_rig_free (tiny->rig);
  g_free (tiny);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Tiny, tiny_free)

static Tiny *tiny_new (const char *device, double noise) {
  Tiny *tiny = g_new0 (Tiny, 1);
  ConiferOrbit orbit = { CONIFER_BEAM_CONE, COLUMNS, ROWS, 20, 40, 1.6, 1.6, 4.3, 2.6, 0 };
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, VIEWS);
  tiny->rig = test_rig_new (&(TestScene){ .devices = device,
                                          .geometry = geometry,
                                          .grid = test_grid (WIDTH, SLICES),
                                          .line_integrals = tiny->g });
  g_autoptr (ConiferArray) volume = conifer_array_new (tiny->rig->engine, CONIFER_SPACE_VOLUME, NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  for (int j = 0; j < VOXELS; j++) {
    float unit[VOXELS] = { 0 };
    unit[j] = 1;
    g_assert_true (conifer_array_set_values (volume, unit, NULL));
    conifer_project (tiny->rig->measured, volume, CONIFER_ALL_VIEWS, 1, 0);
    g_autofree float *column = test_array_values (tiny->rig->measured);
    tiny->source[j] = noise > 0 && j % WIDTH == 0 ? 0 : (float) g_rand_double_range (random, 0.15, 0.3);
    for (int i = 0; i < RAYS; i++) {
      tiny->h[i][j] = column[i];
      tiny->g[i] += column[i] * tiny->source[j];
    }
  }
  for (int i = 0; i < RAYS; i++)
    tiny->g[i] += (float) (noise * g_rand_double_range (random, -1, 1));
  g_assert_true (conifer_array_set_values (tiny->rig->measured, tiny->g, NULL));
  return tiny;
}

/* Normal equations, built up a row at a time. */
typedef struct {
  double a[VOXELS][VOXELS], b[VOXELS];
} System;

static void add_row (System *system, const double *row, double weight, double target) {
  for (int j = 0; j < VOXELS; j++) {
    system->b[j] += weight * row[j] * target;
    for (int k = 0; k < VOXELS && row[j] != 0; k++)
      system->a[j][k] += weight * row[j] * row[k];
  }
}

/* Gauss-Seidel, which solves with the constraint as well as without. */
static void solve (const System *system, gboolean non_negative, int sweeps, double *x) {
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (int j = 0; j < VOXELS; j++) {
      double rest = system->b[j];
      for (int k = 0; k < VOXELS; k++)
        rest -= system->a[j][k] * x[k];
      x[j] += rest / system->a[j][j];
      x[j] = non_negative ? MAX (x[j], 0) : x[j];
    }
}

/* Adds the difference from voxel j to its neighbour, where there is one, and returns it. */
static double add_difference (double *row, const double *x, int j, int axis, int side) {
  static const int strides[] = { 1, WIDTH, WIDTH * WIDTH }, sizes[] = { WIDTH, WIDTH, SLICES };
  int place = j / strides[axis] % sizes[axis] + side, neighbour = j + side * strides[axis];
  if (place < 0 || place >= sizes[axis])
    return 0;
  row[neighbour] += 1;
  row[j] -= 1;
  return x[neighbour] - x[j];
}

/* Huber and TV as the weighted squares that touch them at x. */
static void add_penalty (System *system, const ConiferPenalty *penalty, const double *x) {
  for (int j = 0; j < VOXELS; j++) {
    double rows[3][VOXELS] = { { 0 } }, squared = 0;
    if (penalty->prior == &conifer_quadratic_prior) {
      for (int i = 0; i < 6; i++)
        add_difference (rows[0], x, j, i / 2, i % 2 * 2 - 1);
      add_row (system, rows[0], penalty->lambda, 0);
      continue;
    }
    for (int axis = 0; axis < 3; axis++)
      squared += pow (add_difference (rows[axis], x, j, axis, 1), 2);
    for (int axis = 0; axis < 3; axis++)
      add_row (system, rows[axis], penalty->lambda / (2 * MAX (sqrt (squared), penalty->delta_per_mm + 1e-5)),
               0);
  }
}

static double distance (const float *found, const double *expected) {
  double apart = 0, whole = 0;
  for (int j = 0; j < VOXELS; j++) {
    apart += (found[j] - expected[j]) * (found[j] - expected[j]);
    whole += expected[j] * expected[j];
  }
  return sqrt (apart / whole);
}

/* The row of H S, where S takes away a twelfth of the Laplacian. */
static void sharpen_row (const double *row, double *sharpened) {
  for (int j = 0; j < VOXELS; j++) {
    double unused[VOXELS] = { 0 };
    sharpened[j] = row[j];
    for (int i = 0; i < 6; i++)
      sharpened[j] -= add_difference (unused, row, j, i / 2, i % 2 * 2 - 1) / 12;
  }
}

static void check_minimiser (const Tiny *tiny, ConiferMethod method, ConiferPrior prior,
                             gboolean non_negative) {
  ConiferSolverOptions options = conifer_solver_options_default (method);
  options.prior = prior;
  options.lambda = prior == CONIFER_PRIOR_QUADRATIC ? 0.1 : 0.2;
  options.huber_threshold = 10;
  options.non_negative = non_negative;
  options.outside = CONIFER_OUTSIDE_NONE;
  ConiferSurvey survey = conifer_survey (tiny->rig->measured);
  ConiferPenalty penalty = conifer_penalty_for (&options, &survey);

  g_autofree System *data = g_new0 (System, 1);
  for (int i = 0; i < RAYS; i++) {
    double sharpened[VOXELS];
    sharpen_row (tiny->h[i], sharpened);
    if (method == CONIFER_METHOD_MBIR)
      add_row (data, sharpened, exp (-MAX (tiny->g[i], 0.0)), tiny->g[i]);
    else
      add_row (data, tiny->h[i], 1, tiny->g[i]);
  }
  double x[VOXELS] = { 0 };
  solve (data, non_negative, 100, x);
  for (int round = 0; round < 300; round++) {
    g_autofree System *whole = g_memdup2 (data, sizeof *data);
    add_penalty (whole, &penalty, x);
    solve (whole, non_negative, 30, x);
  }
  g_autofree float *found =
      test_rig_solve (tiny->rig, options, method == CONIFER_METHOD_GRADIENT ? 400 : 100);
  g_test_message ("%s, %s: %.1e", conifer_method_names[method], conifer_prior_names[prior],
                  distance (found, x));
  g_assert_cmpfloat (distance (found, x), <, 1e-3);
}

static void test_minimisers (const char *device) {
  g_autoptr (Tiny) tiny = tiny_new (device, 0.15);
  for (ConiferPrior prior = CONIFER_PRIOR_NONE; prior <= CONIFER_PRIOR_TV; prior++) {
    check_minimiser (tiny, CONIFER_METHOD_MBIR, prior, FALSE);
    check_minimiser (tiny, CONIFER_METHOD_MBIR, prior, TRUE);
    if (prior != CONIFER_PRIOR_TV) {
      check_minimiser (tiny, CONIFER_METHOD_GRADIENT, prior, FALSE);
      check_minimiser (tiny, CONIFER_METHOD_CG, prior, FALSE);
    }
  }
}

/* Its limit minimises the residual weighted by the reciprocals of H's row sums. */
static void test_sirt (const char *device) {
  g_autoptr (Tiny) tiny = tiny_new (device, 0.15);
  g_autofree System *system = g_new0 (System, 1);
  for (int i = 0; i < RAYS; i++) {
    double length_mm = 0;
    for (int j = 0; j < VOXELS; j++)
      length_mm += tiny->h[i][j];
    add_row (system, tiny->h[i], length_mm > 0.02 ? 1 / MAX (length_mm, 2) : 0, tiny->g[i]);
  }
  for (int non_negative = 0; non_negative < 2; non_negative++) {
    double x[VOXELS] = { 0 };
    solve (system, non_negative, 2000, x);
    ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_SIRT);
    options.non_negative = non_negative;
    options.outside = CONIFER_OUTSIDE_NONE;
    g_autofree float *found = test_rig_solve (tiny->rig, options, 600);
    g_assert_cmpfloat (distance (found, x), <, 1e-3);
  }
}

/* Subsets reach the solution only where the equations have one. */
static void test_subset_methods (const char *device) {
  g_autoptr (Tiny) tiny = tiny_new (device, 0);
  double x[VOXELS];
  for (int j = 0; j < VOXELS; j++)
    x[j] = tiny->source[j];
  for (int i = 0; i < 4; i++) {
    ConiferSolverOptions options =
        conifer_solver_options_default (i < 2 ? CONIFER_METHOD_OS_SART : CONIFER_METHOD_MLEM);
    options.subsets = i % 2 == 0 ? 1 : 4;
    options.start = CONIFER_START_ZERO;
    options.outside = CONIFER_OUTSIDE_NONE;
    g_autofree float *found = test_rig_solve (tiny->rig, options, 600 / options.subsets);
    g_test_message ("%s, %d subsets: %.1e", conifer_method_names[options.method], options.subsets,
                    distance (found, x));
    g_assert_cmpfloat (distance (found, x), <, 1e-3);
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/dense/minimisers", test_minimisers);
  test_add_for_devices ("/dense/sirt", test_sirt);
  test_add_for_devices ("/dense/subset-methods", test_subset_methods);
  return g_test_run ();
}
