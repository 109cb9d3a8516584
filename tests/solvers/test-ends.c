/* The end slices, where the sample runs on beyond the volume's top and bottom. */
#include "support/devices.h"
#include "support/solver-rig.h"

enum { WIDTH = 32, VIEWS = 40 };

typedef struct {
  const char *name;
  ConiferBeam beam;
  int rows;
  ConiferGrid grid;
  gboolean every_method;
} Case;

static const Case CASES[] = {
  { "two rows, one slice", CONIFER_BEAM_CONE, 2, { { 27, 27, 1 }, 1.2 }, TRUE },
  { "one row, off the slice's middle", CONIFER_BEAM_PARALLEL, 1, { { 32, 32, 1 }, 1, { 0, 0, 0.3 } } },
  { "thicker slices", CONIFER_BEAM_PARALLEL, 12, { { 25, 25, 4 }, 1.3, { 0, 0, 0.2 } }, TRUE },
  { "a slice off the mid-plane", CONIFER_BEAM_CONE, 20, { { 32, 32, 1 }, 1, { 0, 0, 5 } } },
  { "as tall as the detector", CONIFER_BEAM_CONE, 16, { { 32, 32, 16 }, 1 } },
  { "a region", CONIFER_BEAM_CONE, 12, { { 18, 18, 3 }, 1, { 0, 0, 1.2 } } },
};

/* A rod with a denser one in it, and a short light body that the ends cut. */
static ConiferPhantom *long_sample_new (void) {
  ConiferPhantom *phantom = conifer_phantom_new ();
  conifer_phantom_add_ellipsoid (phantom, (ConiferVec3){ 0, 0, 0 }, (ConiferVec3){ 14, 13, 300 }, 20, 0.02);
  conifer_phantom_add_ellipsoid (phantom, (ConiferVec3){ 7, -2, 0 }, (ConiferVec3){ 3, 3, 300 }, 0, 0.02);
  conifer_phantom_add_ellipsoid (phantom, (ConiferVec3){ -4, -7, 1 }, (ConiferVec3){ 3, 2, 9 }, 20, -0.01);
  return phantom;
}

/* The furthest that any slice's mean over a uniform part of the rod is from the truth, as a share of it. */
static double worst_slice (const TestRig *rig, const float *image) {
  const int *size = rig->grid.size;
  double worst = 0;
  for (int slice = 0; slice < size[2]; slice++) {
    double sum = 0, count = 0;
    for (int i = 0; i < size[0] * size[1]; i++) {
      int row = i / size[0];
      ConiferVec3 at = conifer_grid_voxel_mm (&rig->grid, i % size[0], row, slice);
      gboolean uniform = hypot (at.x + 3, at.y - 3) < 5;
      sum += uniform ? image[slice * size[0] * size[1] + i] : 0;
      count += uniform;
    }
    worst = MAX (worst, fabs (sum / count / 0.02 - 1));
  }
  return worst;
}

static TestRig *rig_new (const char *device, const Case *scan, ConiferProjectorKind projector) {
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (scan->beam, WIDTH, scan->rows, VIEWS);
  g_autoptr (ConiferPhantom) phantom = long_sample_new ();
  return test_rig_new (&(TestScene){ .devices = device,
                                     .projector = projector,
                                     .geometry = geometry,
                                     .grid = scan->grid,
                                     .phantom = phantom });
}

/* Edges and few views leave an error in any slice, so it is compared with that of a problem without ends. */
static void check_case (const char *device, const Case *scan, ConiferProjectorKind projector) {
  int width = (int) ceil (WIDTH / scan->grid.voxel_mm);
  Case plane = { .beam = scan->beam, .rows = 1, .grid = { { width, width, 1 }, scan->grid.voxel_mm } };
  g_autoptr (TestRig) rig = rig_new (device, scan, projector);
  g_autoptr (TestRig) flat = rig_new (device, &plane, projector);
  for (ConiferMethod method = scan->every_method ? CONIFER_METHOD_GRADIENT : CONIFER_METHOD_MBIR;
       method <= CONIFER_METHOD_MBIR; method++) {
    g_autofree float *image = test_rig_solve (rig, conifer_solver_options_default (method), 12);
    g_autofree float *flat_image = test_rig_solve (flat, conifer_solver_options_default (method), 12);
    double worst = worst_slice (rig, image);
    double ratio =
        test_rig_distance (rig, image, rig->truth, 0) / test_rig_distance (flat, flat_image, flat->truth, 0);
    g_test_message ("%s, %s: worst slice %.2f %%, %.2f times the error without ends", scan->name,
                    conifer_method_names[method], 100 * worst, ratio);
    g_assert_cmpfloat (worst, <, 0.007);
    g_assert_cmpfloat (ratio, <, 1.5);
  }
}

static void test_shear (const char *device) {
  for (size_t i = 0; i < G_N_ELEMENTS (CASES); i++)
    check_case (device, &CASES[i], CONIFER_PROJECTOR_SHEAR);
}

static void test_ray (const char *device) {
  for (size_t i = 0; i < G_N_ELEMENTS (CASES); i++)
    check_case (device, &CASES[i], CONIFER_PROJECTOR_RAY);
}

/* In so wide a cone, a third of the slices are missed by some views, and FDK leaves them far too faint. */
static void test_deep (const char *device) {
  enum { ROWS = 84 };
  ConiferOrbit orbit = test_orbit (CONIFER_BEAM_CONE, WIDTH + 4, ROWS);
  orbit.source_axis_mm /= 2.5;
  orbit.source_detector_mm /= 2.5;
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, VIEWS);
  g_autoptr (ConiferPhantom) phantom = long_sample_new ();
  for (ConiferPrecision precision = CONIFER_PRECISION_FLOAT; precision <= CONIFER_PRECISION_HALF;
       precision += 2) {
    g_autoptr (TestRig) rig = test_rig_new (&(TestScene){
        device, precision, .geometry = geometry, .grid = test_grid (WIDTH, ROWS), .phantom = phantom });
    g_autofree float *fdk = test_rig_fdk (rig);
    g_autofree float *image = test_rig_solve (rig, conifer_solver_options_default (CONIFER_METHOD_MBIR), 4);
    g_test_message ("worst slice %.1f %%, and FDK's %.1f %%", 100 * worst_slice (rig, image),
                    100 * worst_slice (rig, fdk));
    g_assert_cmpfloat (worst_slice (rig, fdk), >, 0.2);
    g_assert_cmpfloat (worst_slice (rig, image), <, 0.05);
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/ends/shear", test_shear);
  test_add_for_devices ("/ends/ray", test_ray);
  test_add_for_devices ("/ends/deep", test_deep);
  return g_test_run ();
}
