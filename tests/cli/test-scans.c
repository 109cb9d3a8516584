/* Scans that this program did not make, through the command line. */
#include "support/cli.h"
#include "support/devices.h"
#include "support/shared-data.h"

#define BEADS_ORBIT                                                                                          \
  "--source-axis 300 --source-detector 750 --pixel 1.3 --centre-row 43 --angle-start 20 --angle-step 3"
#define BEADS_AXIS "--centre 49.25 --tilt 1.5"
#define BEADS_GRID "--size 96,96,96 --voxel 0.5"

static const struct {
  ConiferVec3 centre_mm;
  double radius_mm, attenuation;
} BALLS[] = {
  { { 12, 0, 0 }, 4, 0.05 },
  { { 0, 12, 0 }, 3, 0.05 },
  { { 0, 0, 12 }, 2, 0.05 },
  { { -8, -6, -8 }, 2.4, 0 },
  { { 0, 0, 0 }, 6, 0.02 },
  /* where a mirror would put them */
  { { -12, 0, 0 }, 4, 0.02 },
  { { 0, -12, 0 }, 3, 0.02 },
  { { 0, 0, -12 }, 2, 0.02 },
};

/* The axes are spelt out here, so that a mistake in the product's own would show. */
static double mean_in_ball (const ConiferResult *volume, ConiferVec3 centre_mm, double radius_mm) {
  const int *size = volume->grid.size;
  const float *voxel = volume->voxels;
  double sum = 0, count = 0;
  for (int page = 0; page < size[2]; page++)
    for (int row = 0; row < size[1]; row++)
      for (int column = 0; column < size[0]; column++, voxel++) {
        ConiferVec3 offset = { column - (size[0] - 1) / 2.0, (size[1] - 1) / 2.0 - row,
                               (size[2] - 1) / 2.0 - page };
        gboolean inside =
            conifer_vec3_length (conifer_vec3_step (centre_mm, -volume->grid.voxel_mm, offset)) < radius_mm;
        sum += inside ? *voxel : 0;
        count += inside;
      }
  return sum / count;
}

static void assert_beads (const char *path, double share) {
  g_autoptr (ConiferResult) volume = test_volume (path);
  for (size_t i = 0; i < G_N_ELEMENTS (BALLS); i++)
    g_assert_cmpfloat_with_epsilon (mean_in_ball (volume, BALLS[i].centre_mm, BALLS[i].radius_mm / 2),
                                    BALLS[i].attenuation, share * MAX (BALLS[i].attenuation, 0.02));
}

static void test_beads (const char *device) {
  g_autofree char *scan = test_shared_path ("scans/beads");
  if (!scan)
    return;
  test_cli (0,
            "reconstruct '%s' " BEADS_ORBIT " " BEADS_AXIS " " BEADS_GRID
            " --white-level 50000 --devices %s -o orbit.tif",
            scan, device);
  assert_beads ("orbit.tif", 0.01);
  test_cli (0, "reconstruct '%s' --vectors '%s/vectors.txt' " BEADS_GRID " --devices %s -o vectors.tif", scan,
            scan, device);
  g_assert_cmpfloat (test_files_difference ("vectors.tif", "orbit.tif"), <, 3e-3);
  test_cli (0, "reconstruct orbit.conifer --projector ray -o ray.tif");
  assert_beads ("ray.tif", 0.01);
  test_cli (0, "reconstruct orbit.conifer --view-stride 2 --crop 1,2,94,87 -o fewer.tif");
  assert_beads ("fewer.tif", 0.03);
}

static void test_beads_axis (void) {
  g_autofree char *scan = test_shared_path ("scans/beads");
  if (!scan)
    return;
  test_cli (0,
            "reconstruct '%s' " BEADS_ORBIT " " BEADS_GRID
            " --centre auto --tilt auto -o found.tif --report found.json",
            scan);
  assert_beads ("found.tif", 0.01);
  g_autoptr (JsonNode) report = test_json ("found.json");
  g_assert_cmpfloat_with_epsilon (test_json_number (report, "settings.centre"), 49.25, 0.25);
  g_assert_cmpfloat_with_epsilon (test_json_number (report, "settings.tilt"), 1.5, 0.15);
  g_assert_cmpfloat_with_epsilon (test_json_number (report, "settings.white-level"), 50000, 50);
  g_assert_cmpstr (test_json_text (report, "origins.centre"), ==, "measured");

  g_autoptr (JsonNode) repeated = test_json (test_cli (0, "info found.conifer --json"));
  g_assert_cmpstr (test_json_text (repeated, "origins.centre"), ==, "measured");
  g_autoptr (JsonNode) binned =
      test_json (test_cli (0, "info found.conifer --centre auto --tilt auto --bin 2 --json"));
  g_assert_cmpfloat (test_json_number (binned, "settings.centre"), ==,
                     test_json_number (report, "settings.centre"));
  g_assert_cmpfloat (test_json_number (binned, "columns"), ==, 96);
  g_assert_cmpfloat (test_json_number (binned, "used.columns"), ==, 48);
}

static void test_precedence (void) {
  g_autofree char *scan = test_shared_path ("scans/nikon_balls_16");
  if (!scan)
    return;
  g_autofree char *project =
      g_strdup_printf ("[Conifer]\nversion=1\ninput=%s\n[Settings]\nsource-axis=150\npixel=0.21\n", scan);
  test_write_file ("nikon.conifer", project);
  g_autoptr (JsonNode) info =
      test_json (test_cli (0, "info nikon.conifer --pixel=0.22 --bin 8 --view-stride 8 --json"));
  g_assert_cmpfloat_with_epsilon (test_json_number (info, "settings.source-detector"), 867.5093, 1e-3);
  g_assert_cmpfloat (test_json_number (info, "settings.source-axis"), ==, 150);
  g_assert_cmpfloat_with_epsilon (test_json_number (info, "settings.pixel"), 0.22, 1e-12);
  g_assert_cmpfloat (test_json_number (info, "settings.size.0"), ==, 250);
  g_assert_cmpstr (test_json_text (info, "origins.source-detector"), ==, "scanner");
  g_assert_cmpstr (test_json_text (info, "origins.source-axis"), ==, "project");
  g_assert_cmpstr (test_json_text (info, "origins.pixel"), ==, "typed");
  g_assert_cmpstr (test_json_text (info, "origins.size"), ==, "default");
}

static void test_without_images (void) {
  g_autofree char *scan = test_shared_path ("scans/nikon_balls_16");
  if (!scan)
    return;
  g_autofree char *copy =
      g_strdup_printf ("sh -c 'mkdir alone && cp \"$0\"/*.xtekct alone/scan.xtekct' '%s'", scan);
  test_command (0, copy);
  g_autoptr (JsonNode) info = test_json (test_cli (0, "info alone/scan.xtekct --json"));
  g_assert_cmpfloat (test_json_number (info, "columns"), ==, 2000);
  g_assert_cmpfloat (test_json_number (info, "settings.angle-step"), ==, 22.5);
  test_assert_contains (test_cli (2, "reconstruct alone/scan.xtekct -o alone.tif"), "alone");
}

/* The disc is 70 mm wide, whatever the program believes. */
static void test_sinogram (void) {
  g_autofree char *scan = test_shared_path ("scans/htc2022_acrylic_disc/htc2022_ta_sinogram.tif");
  if (!scan)
    return;
  test_cli (0,
            "reconstruct '%s' --layout sinograms --values attenuation --source-axis 410.66 --source-detector "
            "553.74 "
            "--pixel 0.2 --angle-step -0.5 -o disc.tif",
            scan);
  g_autoptr (ConiferResult) disc = test_volume ("disc.tif");
  g_assert_cmpint (disc->grid.size[0], ==, 560);
  g_assert_cmpint (disc->grid.size[2], ==, 1);
  int first = 560, last = 0;
  for (int i = 0; i < 560 * 560; i++)
    if (disc->voxels[i] > 0.02) {
      first = MIN (first, i % 560);
      last = MAX (last, i % 560);
    }
  g_assert_cmpfloat_with_epsilon ((last - first + 1) * disc->grid.voxel_mm, 70, 0.7);
}

static void test_hdf5 (void) {
  g_autofree char *scan = test_shared_path ("scans/tooth_dxchange/tooth.h5");
  if (!scan)
    return;
  g_autoptr (JsonNode) info = test_json (test_cli (0, "info '%s' --centre auto --json", scan));
  g_assert_cmpstr (test_json_text (info, "settings.beam"), ==, "parallel");
  g_assert_cmpfloat_with_epsilon (test_json_number (info, "settings.angle-step"), 180.0 / 181, 1e-4);
  g_assert_cmpfloat_with_epsilon (test_json_number (info, "settings.centre"), 295.8, 0.5);
  test_assert_contains (test_json_text (info, "warnings.0"), "mirror image");
  test_assert_contains (test_json_text (info, "warnings.1"), "pixel");
}

static void test_diagnosis (void) {
  g_autofree char *scan = test_shared_path ("scans/glass_fuse");
  if (!scan)
    return;
  g_autoptr (JsonNode) info = test_json (test_cli (0, "info '%s' --json", scan));
  g_assert_cmpuint (test_json_length (info, "diagnosis"), ==, 0);
  g_assert_true (JSON_NODE_HOLDS_NULL (test_json_at (info, "settings.source-axis")));
  test_assert_contains (test_cli (0, "info '%s'", scan), "source-axis: ");
  g_autoptr (JsonNode) complete =
      test_json (test_cli (0, "info '%s' --source-axis 70 --source-detector 112 --pixel 0.044 --json", scan));
  g_assert_cmpfloat_with_epsilon (test_json_number (complete, "settings.centre"), 60.6, 0.3);
  g_assert_cmpstr (test_json_text (complete, "diagnosis.0.fault"), ==, "handedness");
  g_assert_cmpstr (test_json_text (complete, "diagnosis.1.fault"), ==, "saturation");
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  test_add_for_devices ("/scans/beads", test_beads);
  g_test_add_func ("/scans/beads-axis", test_beads_axis);
  g_test_add_func ("/scans/precedence", test_precedence);
  g_test_add_func ("/scans/without-images", test_without_images);
  g_test_add_func ("/scans/sinogram", test_sinogram);
  g_test_add_func ("/scans/hdf5", test_hdf5);
  g_test_add_func ("/scans/diagnosis", test_diagnosis);
  return test_cli_run_tests ();
}
