/* FDK against analytic phantoms, on every kind of scan that it weights by itself. */
#include "solvers/fdk-weights.h"
#include "solvers/fdk.h"
#include "support/devices.h"
#include "support/solver-rig.h"

#include <string.h>

enum { WIDTH = 64, SLICES = 12, VIEWS = 180 };

/* The bounds of docs/methods.md, on the error against a regular scan's. */
static const double UNEVEN = 1.01, SHORT = 1.07, OFFSET = 1.05, SHIFTED = 1;

/* On a sample that is much taller than the slices. Takes the geometry. */
static double error_of (const char *device, ConiferGeometry *geometry) {
  g_autoptr (ConiferGeometry) owned = geometry;
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (WIDTH, WIDTH);
  g_assert_null (conifer_fdk_obstacle (owned));
  g_assert_null (conifer_fdk_caveat (owned));
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){
      .devices = device, .geometry = owned, .grid = test_grid (WIDTH, SLICES), .phantom = phantom });
  g_autofree float *image = test_rig_fdk (rig);
  ConiferVec3 middle = { 0, 0, 0 };
  g_assert_cmpfloat_with_epsilon (test_rig_mean (rig, image, middle, 5) * WIDTH / 2, 1, 0.01);
  return test_rig_distance (rig, image, rig->truth, 0.47 * WIDTH);
}

static ConiferOrbit tall_orbit (ConiferBeam beam) {
  return test_orbit (beam, WIDTH, SLICES + 12);
}

static ConiferGeometry *stepped_scan_new (ConiferOrbit orbit, double start_deg, double step_deg,
                                          int n_views) {
  g_autofree double *angles = g_new (double, n_views);
  for (int v = 0; v < n_views; v++)
    angles[v] = start_deg + v * step_deg;
  return conifer_geometry_new_orbit (&orbit, angles, n_views);
}

static void assert_within (const char *device, const char *name, ConiferGeometry *geometry, double bound) {
  static double regulars[2][2]; /* by device and beam */
  double *known = &regulars[g_str_equal (device, "cpu")][geometry->beam];
  if (*known == 0)
    *known = error_of (device, stepped_scan_new (tall_orbit (geometry->beam), 0, 2, VIEWS));
  double regular = *known;
  double ratio = error_of (device, geometry) / regular;
  g_test_message ("%s: %.3f times a regular scan's error of %.2f %%", name, ratio, 100 * regular);
  g_assert_cmpfloat (ratio, <=, bound);
}

static void test_short_scans (const char *device) {
  ConiferOrbit cone = tall_orbit (CONIFER_BEAM_CONE), parallel = tall_orbit (CONIFER_BEAM_PARALLEL);
  assert_within (device, "200 degrees", stepped_scan_new (cone, 205.5, 2, 100), SHORT);
  assert_within (device, "200 degrees backward", stepped_scan_new (cone, 40, -2, 100), SHORT);
  assert_within (device, "300 degrees", stepped_scan_new (cone, 100, 2, 150), SHORT);
  assert_within (device, "parallel, 180 degrees", stepped_scan_new (parallel, 0, 2, 90), SHORT);
  assert_within (device, "parallel, 250 degrees", stepped_scan_new (parallel, 10, -2, 125), SHORT);
  cone.pixel_width_mm *= -1;
  assert_within (device, "200 degrees, columns reversed", stepped_scan_new (cone, 0, 2, 100), SHORT);
}

static void test_offset_detectors (const char *device) {
  for (int i = 0; i < 4; i++) {
    ConiferOrbit orbit = tall_orbit (i < 2 ? CONIFER_BEAM_CONE : CONIFER_BEAM_PARALLEL);
    orbit.columns = 41;
    orbit.centre_column = i % 2 == 0 ? 8.3 : 31.7;
    assert_within (device, "offset", stepped_scan_new (orbit, 0, i % 3 == 0 ? 2 : -2, VIEWS), OFFSET);
  }
}

static void test_irregular_angles (const char *device) {
  ConiferOrbit orbit = tall_orbit (CONIFER_BEAM_CONE);
  double angles[VIEWS];
  for (int v = 0; v < VIEWS; v++)
    angles[v] = 2 * v + 14 * sin (4 * v * G_PI / 180);
  assert_within (device, "uneven", conifer_geometry_new_orbit (&orbit, angles, VIEWS), UNEVEN);
  for (int v = 0; v < VIEWS; v++)
    angles[v] = 137.50776 * v;
  assert_within (device, "golden angle", conifer_geometry_new_orbit (&orbit, angles, VIEWS), UNEVEN);
  assert_within (device, "repeated end", stepped_scan_new (orbit, 0, 2, VIEWS + 1), 1.001);
  assert_within (device, "400 degrees", stepped_scan_new (orbit, 0, 2.1, 190), UNEVEN);
  assert_within (device, "parallel, repeated end",
                 stepped_scan_new (tall_orbit (CONIFER_BEAM_PARALLEL), 0, 2, 91), UNEVEN);
}

static void test_shifted_views (const char *device) {
  ConiferOrbit orbit = tall_orbit (CONIFER_BEAM_CONE);
  ConiferGeometry *geometry = stepped_scan_new (orbit, 0, 2, VIEWS);
  for (int v = 0; v < VIEWS; v++)
    geometry->views[v].detector_mm = conifer_geometry_pixel_mm (
        geometry, v, orbit.centre_column + 2.5 * sin (v * 1.7), orbit.centre_row + 2.5 * cos (v * 0.9));
  assert_within (device, "shifts", geometry, SHIFTED);
}

/* Unpadded, the rim would be several times too bright. */
static void test_truncated_rows (const char *device) {
  g_autoptr (ConiferPhantom) phantom = conifer_phantom_new ();
  conifer_phantom_add_ball (phantom, (ConiferVec3){ 0, 0, 0 }, 0.75 * WIDTH, 0.02);
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, WIDTH, 8, VIEWS);
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){
      .devices = device, .geometry = geometry, .grid = test_grid (WIDTH, 2), .phantom = phantom });
  g_autofree float *image = test_rig_fdk (rig);
  double error = test_rig_distance (rig, image, rig->truth, 0.47 * WIDTH);
  g_test_message ("a sample 1.5 times the detector's width: %.1f %%", 100 * error);
  g_assert_cmpfloat (error, <, 0.1);
}

/* A rod that runs on past both ends of the detector. */
static float *rod_new (const char *devices, ConiferProjectorKind projector, ConiferBeam beam, int rows,
                       ConiferGrid grid) {
  g_autoptr (ConiferPhantom) rod = conifer_phantom_new ();
  conifer_phantom_add_ellipsoid (rod, (ConiferVec3){ 0, 0, 0 }, (ConiferVec3){ 13, 13, 900 }, 0, 0.02);
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (beam, 32, rows, 30);
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){
      .devices = devices, .projector = projector, .geometry = geometry, .grid = grid, .phantom = rod });
  return test_rig_fdk (rig);
}

/* The volume lies within the rod, and its end slices reach to the detector's ends or just past them. */
static void test_end_slices (const char *device) {
  const ConiferGrid grids[] = {
    [CONIFER_BEAM_CONE] = { { 14, 14, 12 }, 1 }, [CONIFER_BEAM_PARALLEL] = { { 28, 28, 26 }, 0.5 }
  };
  for (ConiferProjectorKind kind = CONIFER_PROJECTOR_SHEAR; kind <= CONIFER_PROJECTOR_RAY; kind++)
    for (ConiferBeam beam = CONIFER_BEAM_CONE; beam <= CONIFER_BEAM_PARALLEL; beam++) {
      g_autofree float *image = rod_new (device, kind, beam, 12, grids[beam]);
      int area = grids[beam].size[0] * grids[beam].size[1];
      for (int slice = 0; slice < grids[beam].size[2]; slice++) {
        double sum = 0;
        for (int i = 0; i < area; i++)
          sum += image[slice * area + i];
        g_assert_cmpfloat_with_epsilon (sum / area / 0.02, 1, 0.01);
      }
    }
}

/* The first and last devices hold only slices that lie over two rows beyond the detector. */
static void test_repeated_rows_reach_every_device (void) {
  const ConiferGrid grid = { { 8, 8, 300 }, 0.1 };
  const char *many = "cpu,cpu,cpu,cpu,cpu,cpu";
  g_autofree float *whole = rod_new ("cpu", CONIFER_PROJECTOR_RAY, CONIFER_BEAM_PARALLEL, 16, grid);
  g_autofree float *split = rod_new (many, CONIFER_PROJECTOR_RAY, CONIFER_BEAM_PARALLEL, 16, grid);
  for (size_t i = 0; i < conifer_grid_voxels (&grid); i++)
    g_assert_cmpfloat_with_epsilon (split[i], whole[i], 1e-6);
}

/* Micrometre voxels, a magnification of 100, and pixels of half a voxel. */
static void test_other_scales (const char *device) {
  const double voxel_mm = 0.002;
  ConiferOrbit orbit = { CONIFER_BEAM_CONE, 2 * WIDTH, 24, 5, 500, 0.1, 0.1, WIDTH - 0.5, 11.5, 0 };
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, VIEWS);
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (WIDTH * voxel_mm, WIDTH * voxel_mm);
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){ .devices = device,
                                                        .geometry = geometry,
                                                        .grid = { { WIDTH, WIDTH, 4 }, voxel_mm },
                                                        .phantom = phantom });
  g_autofree float *image = test_rig_fdk (rig);
  g_assert_cmpfloat (test_rig_distance (rig, image, rig->truth, 0), <, 0.04);
}

static void test_windows (void) {
  enum { LENGTH = 256 };
  const double at_half_nyquist[] = { 1, 2 * G_SQRT2 / G_PI, G_SQRT2 / 2, 0.54, 0.5 };
  const double at_nyquist[] = { 1, 2 / G_PI, 0, 0.08, 0 };
  for (int window = 0; conifer_filter_window_names[window] != NULL; window++) {
    g_autofree float *response = conifer_ramp_response_new (LENGTH, (ConiferFilterWindow) window);
    g_assert_cmpfloat_with_epsilon (response[LENGTH / 4], 0.25 * at_half_nyquist[window], 1e-3);
    g_assert_cmpfloat_with_epsilon (response[LENGTH / 2], 0.5 * at_nyquist[window], 1e-3);
    g_assert_cmpfloat_with_epsilon (response[0], 2 / (G_PI * G_PI * LENGTH), 1e-5);
  }
}

static float *helix_image_new (TestScene scene, double *error) {
  g_autoptr (TestRig) rig = test_rig_new (&scene);
  float *image = test_rig_fdk (rig);
  *error = test_rig_distance (rig, image, rig->truth, 0);
  return image;
}

/* Its sections are fixed in space, so no split and no choice of slices may show. */
static void test_helix (const char *device) {
  enum { SIDE = 32, HEIGHT = 24, SKIPPED = 7 };
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (SIDE, HEIGHT);
  g_autoptr (ConiferGeometry) circle = test_even_scan_new (CONIFER_BEAM_CONE, SIDE, HEIGHT + 8, 50);
  g_autoptr (ConiferGeometry) helix = test_helix_new (SIDE, 16, 150, 12);
  TestScene scene = { device, .geometry = circle, .grid = test_grid (SIDE, HEIGHT), .phantom = phantom };
  double of_circle, of_helix;
  g_free (helix_image_new (scene, &of_circle));
  scene.geometry = helix;
  g_autofree float *whole = helix_image_new (scene, &of_helix);
  g_test_message ("%.2f times a circle's error", of_helix / of_circle);
  g_assert_cmpfloat (of_helix, <, 1.5 * of_circle);

  g_autofree char *three = g_strjoin (",", device, device, device, NULL);
  scene.devices = three;
  scene.grid.size[2] -= SKIPPED;
  scene.grid.centre_mm.z = -SKIPPED / 2.0;
  for (int is_half = 0; is_half < 2; is_half++) {
    scene.precision = is_half ? CONIFER_PRECISION_HALF : CONIFER_PRECISION_FLOAT;
    g_autoptr (TestRig) rig = test_rig_new (&scene);
    g_autofree float *part = test_rig_fdk (rig);
    g_assert_cmpfloat (test_rig_distance (rig, part, whole + (size_t) SKIPPED * SIDE * SIDE, 0), <,
                       is_half ? 3e-3 : 1e-4);
  }
}

static void assert_refused (const ConiferGeometry *geometry, const char *word) {
  g_autoptr (GError) error = NULL;
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_FDK);
  g_assert_false (conifer_solver_options_check (&options, geometry, &error));
  g_assert_nonnull (strstr (error->message, word));
  options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  g_assert_true (conifer_solver_options_check (&options, geometry, NULL));
}

static void test_says_when_it_does_not_apply (void) {
  g_autoptr (ConiferGeometry) saddle = test_even_scan_new (CONIFER_BEAM_CONE, WIDTH, 24, 90);
  for (int v = 0; v < saddle->n_views; v++)
    saddle->views[v].detector_mm.z = saddle->views[v].source_mm.z = 20 * sin (4 * G_PI * v / saddle->n_views);
  assert_refused (saddle, "a circle about the axis, or a helix");
  g_autoptr (ConiferGeometry) steep = test_helix_new (WIDTH, 24, 90, 60);
  g_assert_nonnull (strstr (conifer_fdk_caveat (steep), "helix"));
  ConiferOrbit oblique = tall_orbit (CONIFER_BEAM_CONE);
  oblique.laminography_deg = 30;
  g_autoptr (ConiferGeometry) part_turn = stepped_scan_new (oblique, 0, 4, 60);
  g_assert_nonnull (strstr (conifer_fdk_caveat (part_turn), "oblique"));
  ConiferOrbit turned = tall_orbit (CONIFER_BEAM_CONE);
  turned.tilt_deg = 90;
  g_autoptr (ConiferGeometry) upright = stepped_scan_new (turned, 0, 2, VIEWS);
  assert_refused (upright, "rows");
  for (int beam = CONIFER_BEAM_CONE; beam <= CONIFER_BEAM_PARALLEL; beam++) {
    g_autoptr (ConiferGeometry) limited = stepped_scan_new (tall_orbit ((ConiferBeam) beam), 0, 2, 60);
    g_assert_null (conifer_fdk_obstacle (limited));
    g_assert_nonnull (conifer_fdk_caveat (limited));
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/fdk/short-scans", test_short_scans);
  test_add_for_devices ("/fdk/offset-detectors", test_offset_detectors);
  test_add_for_devices ("/fdk/irregular-angles", test_irregular_angles);
  test_add_for_devices ("/fdk/shifted-views", test_shifted_views);
  test_add_for_devices ("/fdk/truncated-rows", test_truncated_rows);
  test_add_for_devices ("/fdk/other-scales", test_other_scales);
  test_add_for_devices ("/fdk/end-slices", test_end_slices);
  test_add_for_devices ("/fdk/helix", test_helix);
  g_test_add_func ("/fdk/repeated-rows-reach-every-device", test_repeated_rows_reach_every_device);
  g_test_add_func ("/fdk/windows", test_windows);
  g_test_add_func ("/fdk/says-when-it-does-not-apply", test_says_when_it_does_not_apply);
  return g_test_run ();
}
