/* The priors' stencils against their definitions, and their gradients against finite differences. */
#include "solvers/prior.h"
#include "support/devices.h"
#include "support/solver-rig.h"

enum { COLUMNS = 7, ROWS = 5, SLICES = 4, VOXELS = COLUMNS * ROWS * SLICES };

static double at (const double *x, int column, int row, int slice) {
  return x[(CLAMP (slice, 0, SLICES - 1) * ROWS + CLAMP (row, 0, ROWS - 1)) * COLUMNS
           + CLAMP (column, 0, COLUMNS - 1)];
}

static double defined_value (const ConiferPenalty *penalty, const double *x) {
  double sum = 0, delta = penalty->delta_per_mm;
  for (int n = 0; n < VOXELS; n++) {
    int i = n % COLUMNS, j = n / COLUMNS % ROWS, k = n / (COLUMNS * ROWS);
    ConiferVec3 ahead = { at (x, i + 1, j, k) - x[n], at (x, i, j + 1, k) - x[n],
                          at (x, i, j, k + 1) - x[n] };
    double laplacian = ahead.x + ahead.y + ahead.z + at (x, i - 1, j, k) + at (x, i, j - 1, k)
                       + at (x, i, j, k - 1) - 3 * x[n];
    double slope = conifer_vec3_length (ahead);
    if (penalty->prior == &conifer_quadratic_prior)
      sum += laplacian * laplacian;
    else
      sum += slope < delta ? slope * slope / (2 * delta) : slope - delta / 2;
  }
  return penalty->lambda * sum;
}

static ConiferArray *random_volume_new (ConiferEngine *engine, double *values) {
  float floats[VOXELS];
  for (int n = 0; n < VOXELS; n++)
    values[n] = floats[n] = (float) g_test_rand_double ();
  ConiferArray *array = conifer_array_new (engine, CONIFER_SPACE_VOLUME, NULL);
  g_assert_true (conifer_array_set_values (array, floats, NULL));
  return array;
}

static double value_along (const ConiferPenalty *penalty, const double *x, const double *direction,
                           double t) {
  double moved[VOXELS];
  for (int n = 0; n < VOXELS; n++)
    moved[n] = x[n] + t * direction[n];
  return defined_value (penalty, moved);
}

static void check_penalty (ConiferEngine *engine, ConiferPenalty penalty) {
  const double h = 1e-6;
  double x[VOXELS], d[VOXELS];
  g_autoptr (ConiferArray) image = random_volume_new (engine, x);
  g_autoptr (ConiferArray) direction = random_volume_new (engine, d);
  g_autoptr (ConiferArray) descent = conifer_array_new (engine, CONIFER_SPACE_VOLUME, NULL);
  g_assert_cmpfloat_with_epsilon (conifer_penalty_value (&penalty, image) / defined_value (&penalty, x), 1,
                                  1e-5);

  conifer_penalty_descend (&penalty, descent, image);
  g_autofree float *found = test_array_values (descent);
  for (int n = 0; n < VOXELS; n++) {
    double unit[VOXELS] = { 0 };
    unit[n] = 1;
    double slope = (value_along (&penalty, x, unit, h) - value_along (&penalty, x, unit, -h)) / (2 * h);
    g_assert_cmpfloat_with_epsilon (-2 * found[n], slope, 2e-4);
  }

  ConiferParabola above = conifer_penalty_along (&penalty, image, direction, 0.25);
  double slope = (value_along (&penalty, x, d, 0.25 + h) - value_along (&penalty, x, d, 0.25 - h)) / (2 * h);
  g_assert_cmpfloat_with_epsilon (2 * above.slope, slope, 1e-5 * above.value);
  for (int i = -8; i <= 8; i++) {
    double s = i / 4.0, height = above.value + 2 * above.slope * s + above.curvature * s * s;
    g_assert_cmpfloat (height * (1 + 1e-5), >=, value_along (&penalty, x, d, 0.25 + s));
  }
}

static void test_gradients (const char *device) {
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, COLUMNS, SLICES, 4);
  g_autoptr (ConiferEngine) engine = test_engine_new (
      device, (ConiferPlanRequest){
                  .geometry = geometry, .grid = { { COLUMNS, ROWS, SLICES }, 1 }, .needs = { 3, 1 } });
  check_penalty (engine, (ConiferPenalty){ &conifer_quadratic_prior, 0.7 });
  check_penalty (engine, (ConiferPenalty){ &conifer_huber_prior, 0.7, .delta_per_mm = 0.6 });
  check_penalty (engine, (ConiferPenalty){ &conifer_huber_prior, 0.7 }); /* which is tv */
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/priors/gradients", test_gradients);
  return g_test_run ();
}
