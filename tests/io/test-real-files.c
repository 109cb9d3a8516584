/* Real scanners' files and measured scans. The expected values are in the files as text, or were read with
 * h5py and olefile. */
#include "support/scan-files.h"
#include "support/shared-data.h"
#include "support/whole-files.h"

typedef struct {
  const char *path, *format;
  int columns, rows, n_views, n_flats;
  double source_axis_mm, source_detector_mm, pixel_mm, step_deg; /* 0 where the file has none */
} Sample;

#define NERF "vendor/nikon/gpl3_nerf_data/"

/* clang-format off */
static const Sample samples[] = {
  { "scans/beads", "images", 96, 90, 120 },
  { "scans/glass_fuse", "images", 128, 256, 226 },
  { "scans/htc2022_acrylic_disc/htc2022_ta_sinogram.tif", "images", 560, 721, 1 },
  { "scans/neutron_beads", "images", 272, 64, 376, 10 },
  { "scans/nikon_balls_16", "nikon", 2000, 2000, 17, 0, 149.2543, 867.5093, 0.2, 22.5 },
  { "scans/printed_cylinder", "images", 175, 118, 360 },
  { "scans/tooth_dxchange", "data-exchange", 640, 2, 181, 10 },
  { NERF "balls", "nikon", 2000, 2000, 256, 0, 78.10956, 867.5094, 0.2, 1.40625 },
  { NERF "balls7/_ctdata.txt", "nikon", 1000, 1000, 512, 0, 69.96471, 917.5093, 0.4, 0.7031701 },
  { NERF "pillars/pillars.ang", "nikon", 2000, 2000, 128, 0, 137.4977, 867.5092, 0.2, 2.8125 },
  { "vendor/nikon/mit_axitom/radiogram.xtekct", "nikon", 1500, 2000, 3142, 0, 76.7512, 1127.464, 0.2, 0.114577 },
  { "vendor/nikon/mit_axitom/settings.xtekct", "nikon", 2000, 2000, 3142, 0, 76.71925, 1127.464, 0.2, 0.114577 },
  { "vendor/bruker/skyscan1172", "bruker", 4000, 2672, 3979, 0, 40.03, 212.399, 0.0088, 0.05 },
  { "vendor/bruker/skyscan1272/Tooth001~01.log", "bruker", 1632, 1092, 319, 0, 67.11594, 174.0727, 0.0222, 0.6 },
  { "vendor/bruker/skyscan2214", "bruker", 1536, 972, 1104, 0, 27.251, 313.563, 0.1496, -0.2 },
  { "vendor/helsinki", "helsinki", 0, 0, 721, 0, 410.66, 553.74, 0.05, -0.5 },
  { "vendor/nexus", "nxtomo", 26, 22, 3001, 100 },
  { "vendor/rtk/geometry_elekta.xml", "rtk", 0, 0, 691, 0, 1000, 1536 },
  { "vendor/rtk/geometry_varian.xml", "rtk", 0, 0, 895, 0, 1000, 1500 },
  { "vendor/rx_solutions/Al-part", "rx-solutions", 1432, 2872, 1120, 0, 306.416, 807.249, 0.15, -360.0 / 1120 },
  { "vendor/rx_solutions/theiere-Fe-10mm/geom.csv", "rx-solutions", 2872, 2872, 1504, 0, 400.88, 858.354, 0.15,
    -360.0 / 1504 },
  { "vendor/zeiss", "zeiss", 256, 256, 7, 0, 0, 0, 0.000155789 },
};
/* clang-format on */

static ConiferScan *open_shared (const char *relative_path) {
  g_autofree char *path = test_shared_path (relative_path);
  return path != NULL ? test_open_scan (path, NULL) : NULL;
}

static void assert_setting (const ConiferScan *scan, const char *key, double expected, double tolerance) {
  if (expected == 0)
    g_assert_false (g_hash_table_contains (scan->settings, key));
  else
    g_assert_cmpfloat_with_epsilon (test_scan_setting (scan, key) / expected, 1, tolerance);
}

static void test_sample (const void *data) {
  const Sample *sample = data;
  g_autoptr (ConiferScan) scan = open_shared (sample->path);
  if (scan == NULL)
    return;
  g_assert_cmpstr (scan->format, ==, sample->format);
  g_assert_cmpint (scan->columns, ==, sample->columns);
  g_assert_cmpint (scan->rows, ==, sample->rows);
  g_assert_cmpint (scan->n_views, ==, sample->n_views);
  g_assert_cmpint (scan->n_flats, ==, sample->n_flats);
  g_assert_cmpint (scan->n_darks, ==, sample->n_flats);
  assert_setting (scan, "source-axis", sample->source_axis_mm, 1e-6);
  assert_setting (scan, "source-detector", sample->source_detector_mm, 1e-6);
  assert_setting (scan, "pixel", sample->pixel_mm, 1e-3);
  assert_setting (scan, "angle-step", sample->step_deg, 1e-5);
  g_assert_true (scan->angles_deg == NULL || sample->step_deg == 0);

  g_autoptr (GError) error = NULL;
  g_autofree float *row = g_new (float, scan->columns + 1);
  test_scan_read (scan, CONIFER_FRAME_VIEW, scan->n_views - 1, (ConiferRange){ 0, 1 }, row, &error);
  if (scan->has_images)
    g_assert_no_error (error);
  else
    test_assert_message (error, "were not found");
}

static int open_every_file (const char *folder) {
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);
  int opened = 0;
  for (const char *name; (name = g_dir_read_name (listing)) != NULL;) {
    g_autofree char *path = g_build_filename (folder, name, NULL);
    if (g_file_test (path, G_FILE_TEST_IS_DIR)) {
      opened += open_every_file (path);
    } else if (!g_str_equal (name, "LICENSE.txt") && !g_str_equal (name, "SOURCES.md")) {
      g_autoptr (ConiferScan) scan = test_open_scan (path, NULL);
      opened += scan->n_views > 1;
    }
  }
  return opened;
}

static void test_every_vendor_file (void) {
  g_autofree char *folder = test_shared_path ("vendor");
  if (folder != NULL)
    g_assert_cmpint (open_every_file (folder), >=, 31);
}

static void test_bruker_drift (void) {
  g_autoptr (ConiferScan) scan = open_shared ("vendor/bruker/skyscan1172/Swimmer10.log");
  if (scan == NULL)
    return;
  /* The vendor's own reconstruction has voxels of 1.65905 µm; “Image Pixel Size” says 1.66. */
  g_assert_cmpfloat_with_epsilon (test_scan_setting (scan, "pixel") * 40.03 / 212.399, 1.65905e-3, 0.0006e-3);
  g_assert_cmpfloat (scan->shifts[4].columns, ==, -4.075);
  g_assert_cmpfloat (scan->shifts[4].rows, ==, -12.925);
  g_assert_cmpfloat (test_scan_setting (scan, "centre"), ==, 1999.5 + 79.5);
  g_assert_cmpfloat (test_scan_setting (scan, "centre-row"), ==, 2671 - 1486);
  g_assert_cmpfloat (test_scan_setting (scan, "tilt"), ==, 0.23);
  g_assert_true (scan->doubts & CONIFER_DOUBT_CENTRE);
}

static void test_bruker_sparse_drift (void) {
  g_autoptr (ConiferScan) scan = open_shared ("vendor/bruker/skyscan2214/104016~00.log");
  if (scan == NULL)
    return;
  g_assert_cmpfloat (scan->shifts[0].rows, ==, 1);
  g_assert_cmpfloat (scan->shifts[133].columns, ==, 3);
  g_assert_cmpfloat (scan->shifts[200].columns, ==, 2.5);
  g_assert_cmpfloat (scan->shifts[1103].columns, ==, 0);
}

/* The file has offsetX = 1.6, and 33 samples of the drift for 1120 views. */
static void test_rx_corrections (void) {
  g_autoptr (ConiferScan) scan = open_shared ("vendor/rx_solutions/Al-part");
  if (scan == NULL)
    return;
  g_assert_cmpfloat_with_epsilon (scan->vectors[0].detector_mm.x, -0.753583 - 1.6 * 0.15, 1e-4);
  g_assert_cmpfloat (scan->shifts[70].columns, ==, 0.1875);
  g_assert_cmpfloat (scan->shifts[105].rows, ==, 0.0625);
}

static void test_zeiss_contents (void) {
  g_autoptr (ConiferScan) scan = open_shared ("vendor/zeiss/txrm_test_chip_tomo.txrm");
  if (scan == NULL)
    return;
  float row[256];
  g_assert_true (test_scan_read (scan, CONIFER_FRAME_VIEW, 2, (ConiferRange){ 0, 1 }, row, NULL));
  g_assert_cmpfloat (row[0], ==, 11);
  g_assert_cmpfloat (row[1], ==, 20);
  g_assert_cmpfloat_with_epsilon (scan->angles_deg[1], -30.014126, 1e-5);
  g_assert_cmpfloat_with_epsilon (scan->shifts[1].columns, 0.943685, 1e-5);
  g_assert_cmpstr (g_hash_table_lookup (scan->settings, "beam"), ==, "parallel");
}

static void test_nexus_contents (void) {
  g_autoptr (ConiferScan) scan = open_shared ("vendor/nexus/k11-18014.nxs");
  if (scan == NULL)
    return;
  g_assert_cmpfloat_with_epsilon (scan->angles_deg[0], 89.99511004, 1e-7);
  g_assert_cmpint (g_array_index (scan->flat_places, int, 49), ==, 0);
  g_assert_cmpint (g_array_index (scan->flat_places, int, 50), ==, 3001);
}

/* RTK's own matrix for the second view, from (x, y, z) to millimetres on the detector. */
static void test_rtk_agrees_with_its_matrix (void) {
  const double theirs[3][4] = { { 1536.40753801581, 0, -111.12803593443, -116625.740051 },
                                { 0.00439454769394816, -1536, -1.22794878948494, -1227.956653 },
                                { 0.00357874822634163, 0, -0.999993596260062, -1000 } };
  g_autoptr (ConiferScan) scan = open_shared ("vendor/rtk/geometry_elekta.xml");
  if (scan == NULL)
    return;
  g_assert_true (scan->vectors_lack_pitch);
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new (CONIFER_BEAM_CONE, 1, 1, 1);
  geometry->views[0] = scan->vectors[1];
  double ours[3][4], by_them[3] = { 0 }, by_us[3] = { 0 };
  const double their_point[4] = { 30, 50, -70, 1 }, our_point[4] = { 30, 70, 50, 1 };
  conifer_geometry_camera (geometry, 0, ours);
  for (int i = 0; i < 12; i++) {
    by_them[i / 4] += theirs[i / 4][i % 4] * their_point[i % 4];
    by_us[i / 4] += ours[i / 4][i % 4] * our_point[i % 4];
  }
  for (int i = 0; i < 2; i++)
    g_assert_cmpfloat_with_epsilon (by_us[i] / by_us[2], by_them[i] / by_them[2], 1e-5);
}

static void test_rx_is_upright_and_unmirrored (void) {
  g_autoptr (ConiferScan) scan = open_shared ("vendor/rx_solutions/Al-part");
  if (scan == NULL)
    return;
  const ConiferView *view = &scan->vectors[0];
  g_assert_cmpfloat_with_epsilon (view->source_mm.y, -306.406, 1e-9);
  g_assert_cmpfloat_with_epsilon (view->detector_mm.z - view->source_mm.z, 6.325 - 1.6 * 0.468 / 716, 1e-9);
  g_assert_cmpfloat_with_epsilon (view->column_step_mm.x, 0.15, 1e-4);
  g_assert_cmpfloat_with_epsilon (view->row_step_mm.z, -0.15, 1e-4);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (samples); i++) {
    g_autofree char *name = g_strconcat ("/real-files/", samples[i].path, NULL);
    g_test_add_data_func (name, &samples[i], test_sample);
  }
  g_test_add_func ("/real-files/every-vendor-file", test_every_vendor_file);
  g_test_add_func ("/real-files/bruker-drift", test_bruker_drift);
  g_test_add_func ("/real-files/bruker-sparse-drift", test_bruker_sparse_drift);
  g_test_add_func ("/real-files/rx-corrections", test_rx_corrections);
  g_test_add_func ("/real-files/zeiss-contents", test_zeiss_contents);
  g_test_add_func ("/real-files/nexus-contents", test_nexus_contents);
  g_test_add_func ("/real-files/rtk-agrees-with-its-matrix", test_rtk_agrees_with_its_matrix);
  g_test_add_func ("/real-files/rx-is-upright-and-unmirrored", test_rx_is_upright_and_unmirrored);
  return g_test_run ();
}
