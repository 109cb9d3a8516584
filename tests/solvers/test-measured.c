/* The scans of the shared data folder, read straight into a solver. */
#include "io/scan.h"
#include "support/devices.h"
#include "support/shared-data.h"
#include "support/solver-rig.h"
#include "support/whole-files.h"

/* Every so many views as line integrals, binned; a white level of 0 means that they are already. NULL if the
 * test is skipped. The orbit gives the binned size. */
static float *read_scan (const char *name, const ConiferOrbit *orbit, int n_views, int stride, double white) {
  g_autofree char *path = test_shared_path (name);
  if (path == NULL)
    return NULL;
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferScan) scan =
      conifer_scan_open (path, &(ConiferScanOptions){ .sinograms = orbit->rows == 1 }, NULL, &error);
  g_assert_no_error (error);
  int bin = scan->columns / orbit->columns;
  ConiferRange rows = { (scan->rows - bin * orbit->rows) / 2, bin * orbit->rows };
  size_t area = (size_t) orbit->columns * (size_t) orbit->rows;
  g_autofree float *pixels = g_new (float, (size_t) scan->columns *(size_t) rows.count);
  float *values = g_new0 (float, area *(size_t) n_views);
  for (int v = 0; v < n_views; v++) {
    test_scan_read (scan, CONIFER_FRAME_VIEW, v * stride, rows, pixels, &error);
    g_assert_no_error (error);
    float *view = values + (size_t) v * area;
    for (int i = 0; i < scan->columns * rows.count; i++)
      view[i / scan->columns / bin * orbit->columns + i % scan->columns / bin] +=
          pixels[i] / (float) (bin * bin);
    for (size_t i = 0; i < area && white > 0; i++)
      view[i] = (float) -log (view[i] / white);
  }
  return values;
}

static ConiferGeometry *scan_new (const ConiferOrbit *orbit, double start_deg, double step_deg, int n_views) {
  g_autofree double *angles = g_new (double, n_views);
  for (int v = 0; v < n_views; v++)
    angles[v] = start_deg + v * step_deg;
  return conifer_geometry_new_orbit (orbit, angles, n_views);
}

static void test_beads (const char *device) {
  static const struct {
    ConiferVec3 centre_mm;
    double radius_mm, per_mm;
  } balls[] = { { { 0, 0, 0 }, 20, 0.02 },
                { { 12, 0, 0 }, 4, 0.05 },
                { { 0, 12, 0 }, 3, 0.05 },
                { { 0, 0, 12 }, 2, 0.05 },
                { { -8, -6, -8 }, 2.4, 0 } };
  ConiferOrbit orbit = { CONIFER_BEAM_CONE, 96, 90, 300, 750, 1.3, 1.3, 49.25, 43, 1.5 };
  g_autofree float *values = read_scan ("scans/beads", &orbit, 120, 1, 50000);
  if (values == NULL)
    return;
  g_autoptr (ConiferGeometry) geometry = scan_new (&orbit, 20, 3, 120);
  g_autoptr (ConiferPhantom) phantom = conifer_phantom_new ();
  for (size_t i = 0; i < G_N_ELEMENTS (balls); i++)
    conifer_phantom_add_ball (phantom, balls[i].centre_mm, balls[i].radius_mm,
                              balls[i].per_mm - (i > 0 ? 0.02 : 0));
  g_autoptr (TestRig) rig = test_rig_new (&(TestScene){ .devices = device,
                                                        .geometry = geometry,
                                                        .grid = { { 96, 96, 96 }, 0.5 },
                                                        .phantom = phantom,
                                                        .line_integrals = values });

  static const ConiferMethod methods[] = { CONIFER_METHOD_FDK, CONIFER_METHOD_CG, CONIFER_METHOD_MBIR };
  static const double bounds[] = { 0.04, 0.038, 0.017 };
  for (size_t m = 0; m < G_N_ELEMENTS (methods); m++) {
    g_autofree float *image =
        test_rig_solve (rig, conifer_solver_options_default (methods[m]), m == 0 ? 1 : 8);
    double error = test_rig_distance (rig, image, rig->truth, 22);
    g_test_message ("%s: %.2f %%, where a textbook FDK has 4.3 %%", conifer_method_names[methods[m]],
                    100 * error);
    for (size_t i = 0; i < G_N_ELEMENTS (balls); i++) {
      double mean = test_rig_mean (rig, image, balls[i].centre_mm, MIN (0.55 * balls[i].radius_mm, 5));
      g_test_message ("  %.5f for %.2f", mean, balls[i].per_mm);
      g_assert_cmpfloat_with_epsilon (mean, balls[i].per_mm, 0.01 * MAX (balls[i].per_mm, 0.02));
    }
    g_assert_cmpfloat (error, <=, bounds[m]);
  }
}

static TestRig *disc_rig_new (const char *device, const char *name, int stride) {
  ConiferOrbit orbit = { CONIFER_BEAM_CONE, 560, 1, 410.66, 553.74, 0.2, 0.2, 279.5, 0, 0 };
  int n_views = 720 / stride + 1;
  g_autofree float *values = read_scan (name, &orbit, n_views, stride, 0);
  if (values == NULL)
    return NULL;
  g_autoptr (ConiferGeometry) geometry = scan_new (&orbit, 0, -0.5 * stride, n_views);
  return test_rig_new (&(TestScene){ .devices = device,
                                     .geometry = geometry,
                                     .grid = { { 560, 560, 1 }, 0.2 * 410.66 / 553.74 },
                                     .line_integrals = values });
}

static void check_disc (const char *device, const char *name) {
  g_autoptr (TestRig) full = disc_rig_new (device, name, 1);
  if (full == NULL)
    return;
  g_autoptr (TestRig) sparse = disc_rig_new (device, name, 12);
  g_autofree float *reference = test_rig_fdk (full);
  g_autofree float *fdk = test_rig_fdk (sparse);
  g_autofree float *mbir = test_rig_solve (sparse, conifer_solver_options_default (CONIFER_METHOD_MBIR), 0);
  double fdk_distance = test_rig_distance (full, fdk, reference, 40),
         mbir_distance = test_rig_distance (full, mbir, reference, 40);
  g_test_message ("from the full-view FDK: FDK %.1f %%, mbir %.1f %%", 100 * fdk_distance,
                  100 * mbir_distance);
  g_assert_cmpfloat (fdk_distance, >=, 0.19);
  g_assert_cmpfloat (mbir_distance, <=, 0.06);
}

static void test_acrylic_discs (const char *device) {
  check_disc (device, "scans/htc2022_acrylic_disc/htc2022_ta_sinogram.tif");
  check_disc (device, "scans/htc2022_acrylic_disc/htc2022_tc_sinogram.tif");
}

/* The share of a slice's sum of squares that lies in voxels under a quarter of its peak: streaks, for balls
 * in air. */
static double streak_share (const TestRig *rig, const float *image, int slice) {
  size_t area = (size_t) rig->grid.size[0] * (size_t) rig->grid.size[1];
  const float *values = image + (size_t) slice * area;
  double peak = 0, faint = 0, all = 0;
  for (size_t i = 0; i < area; i++)
    peak = MAX (peak, values[i]);
  for (size_t i = 0; i < area; i++) {
    all += values[i] * values[i];
    faint += values[i] < peak / 4 ? values[i] * values[i] : 0;
  }
  return faint / all;
}

static void test_sixteen_views (const char *device) {
  ConiferOrbit orbit = { CONIFER_BEAM_CONE, 100, 100, 149.2543, 867.5093, 4, 4, 49.6, 49.5, 0 };
  g_autofree float *values = read_scan ("scans/nikon_balls_16", &orbit, 16, 1, 50000);
  if (values == NULL)
    return;
  g_autoptr (ConiferGeometry) geometry = scan_new (&orbit, 0, 22.5, 16);
  ConiferGrid grid = { { 100, 100, 100 }, 4 * 149.2543 / 867.5093 };
  g_autoptr (TestRig) rig = test_rig_new (
      &(TestScene){ .devices = device, .geometry = geometry, .grid = grid, .line_integrals = values });
  int slice = (int) lround (conifer_grid_index (&grid, (ConiferVec3){ 0, 0, -5.1 }).z);
  g_autofree float *fdk = test_rig_fdk (rig);
  g_autofree float *mbir = test_rig_solve (rig, conifer_solver_options_default (CONIFER_METHOD_MBIR), 0);
  g_test_message ("in streaks: FDK %.1f %%, mbir %.1f %%", 100 * streak_share (rig, fdk, slice),
                  100 * streak_share (rig, mbir, slice));
  g_assert_cmpfloat (streak_share (rig, mbir, slice), <, 0.2 * streak_share (rig, fdk, slice));
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/measured/beads", test_beads);
  test_add_for_devices ("/measured/acrylic-discs", test_acrylic_discs);
  test_add_for_devices ("/measured/sixteen-views", test_sixteen_views);
  return g_test_run ();
}
