/* `detector-blur`, on exact projections whose intensities are blurred here, on a detector that is larger and
 * three times as fine. With -m thorough it prints the manual's table. */
#include "solvers/model.h"
#include "support/devices.h"
#include "support/solver-rig.h"

enum { FINER = 3, BORDER = 8 };

typedef struct {
  int width, slices, n_views;
  double deviation_pixels, photons;
} Scan;

static ConiferVec3 ball_centre (const Scan *scan) {
  return (ConiferVec3){ 0.16 * scan->width, 0.13 * scan->width, 0.1 };
}

static double ball_radius (const Scan *scan) {
  return 0.11 * scan->width;
}

/* A rod with one large ball, for its edge, and small pores elsewhere. */
static ConiferPhantom *sample_new (const Scan *scan) {
  ConiferPhantom *sample = conifer_phantom_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  double width = scan->width, value = 1 / width;
  conifer_phantom_add_ellipsoid (sample, (ConiferVec3){ 0 },
                                 (ConiferVec3){ 0.44 * width, 0.44 * width, 50 * width }, 0, value);
  conifer_phantom_add_ball (sample, ball_centre (scan), ball_radius (scan), value);
  for (int i = 0; i < scan->width * scan->width * scan->slices / 80; i++) {
    double radius = g_rand_double_range (random, 1, 2.2);
    ConiferVec3 centre;
    centre.x = width * g_rand_double_range (random, -0.4, 0.4);
    centre.y = width * g_rand_double_range (random, -0.4, 0.4);
    centre.z = scan->slices * g_rand_double_range (random, -0.7, 0.7);
    gboolean has_room = hypot (centre.x, centre.y) < 0.42 * width - radius;
    for (guint k = 1; k < sample->ellipsoids->len && has_room; k++) {
      const ConiferEllipsoid *other = &g_array_index (sample->ellipsoids, ConiferEllipsoid, k);
      has_room = conifer_vec3_length (conifer_vec3_sub (centre, other->centre_mm))
                 > radius + conifer_vec3_length (other->semi_axes_mm[0]) + (k == 1 ? 4 : 1);
    }
    if (has_room)
      conifer_phantom_add_ball (sample, centre, radius, -value);
  }
  return sample;
}

/* Along one axis: the Gaussian, then the mean over a pixel. */
static float blurred_at (const float *fine, ptrdiff_t stride, int pixel, double deviation_pixels) {
  double sum = 0, weights = 0, scale = FINER * G_SQRT2 * MAX (deviation_pixels, 0.01);
  for (int i = -FINER * BORDER; i <= FINER * BORDER; i++) {
    double weight = erf ((i + 0.5 * FINER) / scale) - erf ((i - 0.5 * FINER) / scale);
    sum += weight * fine[stride * (FINER * (pixel + BORDER) + FINER / 2 + i)];
    weights += weight;
  }
  return (float) (sum / weights);
}

static TestRig *rig_new (const char *device, const Scan *scan) {
  int columns = FINER * (scan->width + 2 * BORDER), rows = FINER * (scan->slices + 2 * BORDER);
  ConiferOrbit orbit = test_orbit (CONIFER_BEAM_CONE, scan->width, scan->slices), fine = orbit;
  fine.columns = columns;
  fine.rows = rows;
  fine.centre_column = (columns - 1) / 2.0;
  fine.centre_row = (rows - 1) / 2.0;
  fine.pixel_width_mm = fine.pixel_height_mm = orbit.pixel_width_mm / FINER;
  g_autoptr (ConiferPhantom) sample = sample_new (scan);
  g_autofree float *view = g_new (float, (size_t) columns *rows), *line = g_new (float, rows);
  g_autofree float *integrals = g_new (float, (size_t) scan->width * scan->slices * scan->n_views);
  for (int v = 0; v < scan->n_views; v++) {
    g_autoptr (ConiferGeometry) one =
        conifer_geometry_new_orbit (&fine, &(double){ 360.0 * v / scan->n_views }, 1);
    conifer_phantom_project (sample, one, 1, view);
    for (int i = 0; i < columns * rows; i++)
      view[i] = expf (-view[i]);
    for (int column = 0; column < scan->width; column++) {
      for (int row = 0; row < rows; row++)
        line[row] = blurred_at (view + (ptrdiff_t) row * columns, 1, column, scan->deviation_pixels);
      for (int row = 0; row < scan->slices; row++)
        integrals[(v * scan->slices + row) * scan->width + column] =
            -logf (blurred_at (line, 1, row, scan->deviation_pixels));
    }
  }
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, scan->n_views);
  return test_rig_new (&(TestScene){ .devices = device,
                                     .geometry = geometry,
                                     .grid = test_grid (scan->width, scan->slices),
                                     .phantom = sample,
                                     .line_integrals = integrals,
                                     .photons = scan->photons });
}

/* From 10 % to 90 % of the ball's edge, in voxels, on the mean profile of its shells. */
static double edge_width (const TestRig *rig, const Scan *scan, const float *image) {
  enum { SHELLS = 24, A_VOXEL = 4 };
  double sums[SHELLS] = { 0 }, counts[SHELLS] = { 0 };
  for (int i = 0; i < (int) rig->voxels; i++) {
    int line = i / scan->width, slice = line / scan->width;
    ConiferVec3 at = conifer_grid_voxel_mm (&rig->grid, i % scan->width, line % scan->width, slice);
    double outward = conifer_vec3_length (conifer_vec3_sub (at, ball_centre (scan))) - ball_radius (scan);
    int shell = (int) floor (outward * A_VOXEL + 0.5 * SHELLS);
    if (shell >= 0 && shell < SHELLS) {
      sums[shell] += image[i] * (double) scan->width - 1;
      counts[shell]++;
    }
  }
  double crossings[2] = { 0, 0 }; /* each is the length over which the profile lies above its level */
  for (int k = 0; k < 2; k++)
    for (int shell = 0; shell + 1 < SHELLS; shell++) {
      double level = k ? 0.9 : 0.1, here = sums[shell] / MAX (counts[shell], 1) - level;
      double next = sums[shell + 1] / MAX (counts[shell + 1], 1) - level;
      crossings[k] += counts[shell] * counts[shell + 1] == 0
                          ? 1
                          : (MAX (here, 0) + MAX (next, 0)) / (fabs (here) + fabs (next));
    }
  return (crossings[0] - crossings[1]) / A_VOXEL;
}

typedef struct {
  double error, edge_voxels;
} Result;

static Result reconstruct (const TestRig *rig, const Scan *scan, double detector_blur) {
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.auto_strength = options.auto_prior = options.stops_in_noise = TRUE;
  options.scanner = CONIFER_SCANNER_AUTO;
  options.detector_blur = detector_blur;
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
  ConiferProgress progress = test_solver_run (solver, 0);
  g_autofree float *image = test_array_values (conifer_solver_image (solver));
  Result result = { test_rig_distance (rig, image, rig->truth, 0), edge_width (rig, scan, image) };
  options = conifer_solver_options_used (solver);
  g_test_message (
      "blur %.1f, %.0f photons, detector-blur %.1f: error %.3f, edge %.2f voxels; %s at %.2f, %d iterations",
      scan->deviation_pixels, scan->photons, detector_blur, result.error, result.edge_voxels,
      conifer_prior_names[options.prior], options.strength, progress.iteration);
  return result;
}

static void check_gain (const char *device, Scan scan) {
  g_autoptr (TestRig) rig = rig_new (device, &scan);
  g_test_message ("the true voxels' edge: %.2f voxels", edge_width (rig, &scan, rig->truth));
  Result without = reconstruct (rig, &scan, 0), with = reconstruct (rig, &scan, scan.deviation_pixels);
  g_assert_cmpfloat (with.edge_voxels, <, 0.6 * without.edge_voxels);
  g_assert_cmpfloat (with.error, <, 0.7 * without.error);
}

static void test_gain (const char *device) {
  check_gain (device, (Scan){ 36, 12, 36, 1, 1e5 });
  for (int i = 0; i < 4 && g_test_thorough (); i++)
    check_gain (device, (Scan){ 64, 24, 96, i < 2 ? 1 : 1.5, i % 2 ? 1e5 : 1e4 });
}

/* On a detector with fewer rows than the kernel. */
static void test_operator (const char *device) {
  g_autoptr (TestRig) rig = test_inclusions_rig_new (device, 20, 5, 4, 100);
  g_autoptr (ConiferArray) x = conifer_array_new (rig->engine, CONIFER_SPACE_PROJECTIONS, NULL);
  g_autoptr (ConiferArray) y = conifer_array_new (rig->engine, CONIFER_SPACE_PROJECTIONS, NULL);
  g_autoptr (ConiferArray) pixels = conifer_array_new (rig->engine, CONIFER_SPACE_PIXELS, NULL);
  const ConiferOperator *blur = &conifer_detector_blur_operator;
  ConiferSolverOptions options = { .detector_blur = 1.3 };
  ConiferOperands operands = { y, x, CONIFER_ALL_VIEWS, &options, &pixels };
  float values[20 * 5 * 4];
  conifer_array_fill (x, 1);
  blur->forward (blur, &operands);
  g_assert_true (conifer_array_get_values (y, values, NULL));
  for (size_t i = 0; i < G_N_ELEMENTS (values); i++) {
    g_assert_cmpfloat_with_epsilon (values[i], 1, 1e-5);
    values[i] = (float) g_test_rand_double ();
  }
  g_assert_true (conifer_array_set_values (x, values, NULL));
  blur->forward (blur, &operands);
  double forward = conifer_array_dot (y, rig->measured);
  operands.input = rig->measured;
  blur->adjoint (blur, &operands);
  g_assert_cmpfloat_with_epsilon (conifer_array_dot (y, x) / forward, 1, 1e-5);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/detector-blur/operator", test_operator);
  test_add_for_devices ("/detector-blur/gain", test_gain);
  return g_test_run ();
}
