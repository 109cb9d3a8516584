/* The commands, and the keys of their JSON that scripts rely on. */
#include "io/volumes/volume-file.h"
#include "support/cli.h"
#include "support/devices.h"
#include "support/whole-files.h"
#include "volume/result-file.h"

#include <glib/gstdio.h>

#define ORBIT "--source-axis 100 --source-detector 250 --pixel 1.1,1.3 --tilt 2 --centre 17.2"

static void test_report (void) {
  static const char *const KEYS[] = {
    "beam",          "source-axis", "source-detector",
    "pixel",         "angle-start", "angle-step",
    "angles",        "centre",      "centre-row",
    "tilt",          "vectors",     "layout",
    "values",        "flat",        "dark",
    "white-level",   "rings",       "bin",
    "view-stride",   "size",        "voxel",
    "volume-centre", "method",      "filter",
    "prior",         "strength",    "lambda",
    "iterations",    "start",       "projector",
    "precision",     "devices",     "memory",
    "host-memory",   "checkpoint",  "checkpoint-seconds",
  };
  test_cli (0, "simulate --detector 32,24 --views 20 --photons 1e4 -o noisy");
  test_cli (
      0, "reconstruct noisy --method cg --iterations 4 --start zero --rings auto -o cg.tif --report cg.json");
  g_autoptr (JsonNode) report = test_json ("cg.json");
  for (size_t i = 0; i < G_N_ELEMENTS (KEYS); i++) {
    JsonNode *value = test_json_at (test_json_at (report, "settings"), KEYS[i]);
    g_assert_nonnull (value);
    g_assert_true (json_node_get_value_type (value) != G_TYPE_STRING
                   || !g_str_equal (json_node_get_string (value), "auto"));
  }
  g_assert_cmpfloat (test_json_number (report, "columns"), ==, 32);
  g_assert_cmpfloat (test_json_number (report, "rows"), ==, 24);
  g_assert_cmpfloat (test_json_number (report, "views"), ==, 20);
  g_assert_cmpfloat (test_json_number (report, "settings.angle-step"), ==, 18);
  g_assert_cmpfloat (test_json_number (report, "settings.white-level"), ==, 1e4);
  g_assert_cmpfloat (test_json_number (report, "settings.size.2"), ==, 24);
  g_assert_cmpfloat (test_json_number (report, "settings.lambda"), >, 0);
  g_assert_cmpstr (test_json_text (report, "settings.prior"), ==, "quadratic");
  g_assert_cmpuint (test_json_length (report, "warnings"), ==, 0);
  g_assert_cmpuint (test_json_length (report, "iterations"), ==, 4);
  g_assert_cmpfloat (test_json_number (report, "iterations.3.objective"), <,
                     test_json_number (report, "iterations.0.objective"));
  g_assert_cmpfloat (test_json_number (report, "iterations.3.passes")
                         - test_json_number (report, "iterations.2.passes"),
                     ==, 1);
  g_assert_cmpfloat (test_json_number (report, "iterations.3.seconds"), >, 0);
  g_assert_cmpfloat (test_json_number (report, "plan.ranks"), ==, 1);
}

/* The library that writes the JSON reads its own mistakes, so the text itself is looked at. */
static void test_strict_json (void) {
  test_cli (0, "simulate --detector 8,8 --views 4 -o 'odd\037 2e+5.0'");
  const char *text =
      test_cli (0, "info 'odd\037 2e+5.0' --method cg --lambda 1e-8 --white-level 1e20 --json");
  test_assert_contains (text, "\"lambda\" : 1e-08,\n");
  test_assert_contains (text, "\"white-level\" : 1e+20,\n");
  test_assert_contains (text, "/odd\\u001f 2e+5.0\",\n");
}

static void test_strength_auto (void) {
  test_cli (0, "simulate --detector 32,8 --views 24 --photons 2000 -o dim");
  test_cli (0, "reconstruct dim --method mbir --strength auto --iterations 3 -o auto.tif --report auto.json");
  g_autoptr (JsonNode) report = test_json ("auto.json");
  g_assert_cmpuint (test_json_length (report, "held-out"), >=, 3);
  g_assert_cmpuint (test_json_length (report, "held-out.0"), ==, 2);
  g_assert_cmpfloat (test_json_number (report, "settings.strength"), >, 0);
  test_cli (0, "reconstruct auto.conifer -o again.tif");
  g_assert_cmpfloat (test_files_difference ("again.tif", "auto.tif"), ==, 0);
}

static ConiferResult *save_noise (const char *path, ConiferGrid grid, gboolean projections) {
  ConiferResult *noise = conifer_result_new (&grid, NULL);
  for (size_t i = 0; i < conifer_grid_voxels (&grid); i++)
    noise->voxels[i] = (float) g_test_rand_double_range (-1, 1);
  g_assert_true (
      test_volume_save (path, &(ConiferVolumeInfo){ grid, .projections = projections }, noise->voxels, NULL));
  return noise;
}

static double dot (const ConiferResult *a, const ConiferResult *b) {
  g_assert_cmpmem (a->grid.size, sizeof a->grid.size, b->grid.size, sizeof b->grid.size);
  double sum = 0;
  for (size_t i = 0; i < conifer_grid_voxels (&a->grid); i++)
    sum += (double) a->voxels[i] * b->voxels[i];
  return sum;
}

static void test_transpose (const char *device) {
  g_autoptr (ConiferResult) volume = save_noise ("f.tif", (ConiferGrid){ { 24, 20, 16 }, 0.5 }, FALSE);
  g_autoptr (ConiferResult) views = save_noise ("g.tif", (ConiferGrid){ { 36, 22, 15 }, 1 }, TRUE);
  test_cli (0, "project f.tif --detector 36,22 --views 15 " ORBIT " --precision float --devices %s -o Hf.tif",
            device);
  test_cli (
      0, "backproject g.tif " ORBIT " --size 24,20,16 --voxel 0.5 --precision float --devices %s -o Htg.tif",
      device);
  g_autoptr (ConiferResult) projected = test_volume ("Hf.tif");
  g_autoptr (ConiferResult) backprojected = test_volume ("Htg.tif");
  double typical = sqrt (dot (projected, projected) / 3);
  g_assert_cmpfloat (typical, >, 10);
  g_assert_cmpfloat_with_epsilon (dot (projected, views), dot (volume, backprojected), 1e-4 * typical);
}

static void test_project_cube (void) {
  g_autoptr (ConiferResult) cube = conifer_result_new (&(ConiferGrid){ { 16, 16, 16 }, 0.25 }, NULL);
  for (size_t i = 0; i < conifer_grid_voxels (&cube->grid); i++)
    cube->voxels[i] = 0.1f;
  g_assert_true (conifer_result_save (cube, (ConiferDestination){ "cube.nrrd" }, NULL, NULL, NULL));
  test_write_file ("angles.txt", "0\n90\n");
  test_cli (0,
            "project cube.nrrd --beam parallel --pixel 0.25 --detector 9,9 --angles angles.txt -o cube.tif");
  g_autoptr (ConiferResult) views = test_volume ("cube.tif");
  g_assert_cmpint (views->grid.size[2], ==, 2);
  g_assert_cmpfloat_with_epsilon (views->voxels[81 + 40], 16 * 0.25 * 0.1, 1e-3);
}

static void test_simulate (void) {
  test_cli (0, "simulate --detector 32,32 --views 9 --photons 900 --output-type uint16 -o first");
  test_cli (0, "simulate --detector 32,32 --views 9 --photons 900 -o same");
  test_cli (0, "simulate --detector 32,32 --views 9 --photons 900 --seed 2 -o other");
  g_assert_cmpfloat (test_files_difference ("same", "first"), ==, 0);
  g_assert_cmpfloat (test_files_difference ("other", "first"), >, 0.02);
  g_assert_cmpint (g_rename ("first", "moved"), ==, 0);
  test_cli (0, "reconstruct moved/scan.conifer -o moved.tif");
  test_cli (0, "reconstruct --phantom shepp-logan --detector 32,32 --views 9 --photons 900 -o direct.tif");
  g_assert_cmpfloat (test_files_difference ("moved.tif", "direct.tif"), ==, 0);
}

static void test_help (void) {
  const char *help = test_cli (0, "reconstruct --help");
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    g_autofree char *flag = g_strdup_printf ("  --%s ", conifer_setting_info (key)->name);
    if (conifer_setting_info (key)->group != CONIFER_GROUP_SIMULATION)
      test_assert_contains (help, flag);
  }
  test_assert_contains (test_cli (0, "simulate -h"), "--photons");
  test_assert_contains (test_cli (0, "--help"), "backproject INPUT");
  test_assert_contains (test_cli (0, "devices"), "cpu");
  g_autoptr (JsonNode) devices = test_json (test_cli (0, "devices --json"));
  g_assert_cmpfloat (test_json_number (devices, "devices.0.total-bytes"), >, 0);
}

static void test_progress_only_on_a_terminal (void) {
  g_autofree char *script = g_find_program_in_path ("script");
  if (!script) {
    g_test_skip ("there is no `script` to make a terminal");
    return;
  }
  g_autofree char *run = g_strdup_printf (
      "\"%s\" reconstruct --phantom pine-cone --detector 24,24 --views 12 -o bar.tif 2>&1", test_cli_path ());
  g_autofree char *piped = g_strdup_printf ("sh -c '%s'", run);
  g_autofree char *on_terminal = g_strdup_printf ("env TERM=xterm script -qec '%s' /dev/null", run);
  g_assert_cmpstr (test_command (0, piped), ==, "");
  test_assert_contains (test_command (0, on_terminal), "Reconstructing [");
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  g_test_add_func ("/commands/report", test_report);
  g_test_add_func ("/commands/strict-json", test_strict_json);
  g_test_add_func ("/commands/strength-auto", test_strength_auto);
  test_add_for_devices ("/commands/transpose", test_transpose);
  g_test_add_func ("/commands/project-cube", test_project_cube);
  g_test_add_func ("/commands/simulate", test_simulate);
  g_test_add_func ("/commands/help", test_help);
  g_test_add_func ("/commands/progress", test_progress_only_on_a_terminal);
  return test_cli_run_tests ();
}
