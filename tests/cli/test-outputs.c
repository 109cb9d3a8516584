/* What is written, where, and what never is. */
#include "support/cli.h"

static void simulate (const char *folder) {
  test_cli (0, "simulate --detector 24,16 --views 20 --photons 1e4 -o '%s'", folder);
}

static void test_formats (void) {
  static const char *const NAMES[] = { "volume.nrrd", "volume.h5", "slices" };
  simulate ("scan");
  test_cli (0, "reconstruct scan -o volume.tif");
  for (size_t i = 0; i < G_N_ELEMENTS (NAMES); i++) {
    test_cli (0, "reconstruct scan -o %s", NAMES[i]);
    g_assert_cmpfloat (test_files_difference (NAMES[i], "volume.tif"), ==, 0);
  }
  g_assert_true (g_file_test ("slices.conifer", G_FILE_TEST_IS_REGULAR));

  test_cli (0, "reconstruct scan --output-type uint16 -o words.tif --report words.json");
  g_assert_cmpfloat (test_files_difference ("words.tif", "volume.tif"), <, 1e-4);
  g_autoptr (JsonNode) report = test_json ("words.json");
  g_assert_cmpfloat (test_json_number (report, "settings.grey-range.1"), >,
                     test_json_number (report, "settings.grey-range.0"));
  test_cli (0, "reconstruct words.conifer -o again.tif");
  test_command (0, "cmp words.tif again.tif");

  test_cli (0, "reconstruct scan --output-type uint8 --grey-range 0,0.01 -o bytes.tif");
  g_autoptr (ConiferResult) exact = test_volume ("volume.tif");
  g_autoptr (ConiferResult) bytes = test_volume ("bytes.tif");
  for (size_t i = 0; i < conifer_grid_voxels (&exact->grid); i++)
    g_assert_cmpfloat_with_epsilon (bytes->voxels[i], CLAMP (exact->voxels[i], 0, 0.01), 0.01 / 255 * 0.501);
}

static void test_project_beside (void) {
  test_command (0, "mkdir -p study/results");
  simulate ("study/a scan, \xe9t\xe9");
  test_write_file ("study/angles.txt",
                   "0 9 30 45 60 90 99 130 150 170 180 200 222 250 270 290 300 320 333 350\n");
  test_cli (0, "reconstruct 'study/a scan, \xe9t\xe9' --angles study/angles.txt --method mbir -o "
               "study/results/first.tif");
  test_command (0, "mv study archive");
  test_command (0, "ln -s archive/results link");
  test_cli (0, "reconstruct link/first.conifer -o second.tif");
  g_assert_cmpfloat (test_files_difference ("second.tif", "link/first.tif"), ==, 0);
}

static void test_one_name_in_several_formats (void) {
  static const char *const RESULTS[][3] = { { "e.nrrd", "hann", "e.conifer" },
                                            { "e.h5", "cosine", "e.h5.conifer" },
                                            { "e/", "hamming", "e.slices.conifer" } };
  simulate ("thrice");
  for (int round = 0; round < 2; round++)
    for (size_t i = 0; i < G_N_ELEMENTS (RESULTS); i++)
      test_cli (0, "reconstruct thrice --bin %d --filter %s -o %s", 2 - round, RESULTS[i][1], RESULTS[i][0]);
  for (size_t i = 0; i < G_N_ELEMENTS (RESULTS); i++) {
    g_autoptr (ConiferResult) result = test_volume (RESULTS[i][0]);
    g_assert_true (conifer_settings_is (result->project->settings, CONIFER_KEY_FILTER, RESULTS[i][1]));
    test_cli (0, "reconstruct %s -o repeated.tif", RESULTS[i][2]);
    g_assert_cmpfloat (test_files_difference ("repeated.tif", RESULTS[i][0]), ==, 0);
  }
}

static void test_inputs_survive (void) {
  simulate ("precious");
  test_cli (0, "reconstruct precious -o result.tif");
  test_command (0, "sh -c 'seq 0 18 342 > list.nrrd; ln precious/view_0004.tif hard.tif; cp -r precious "
                   "copy; cp result.conifer before'");
  test_cli (2, "reconstruct precious -o precious/view_0003.tif");
  test_cli (2, "reconstruct precious -o hard.tif");
  test_cli (2, "reconstruct precious -o precious");
  test_cli (2, "reconstruct precious --angles list.nrrd -o list.nrrd");
  test_cli (2, "reconstruct precious -o other.tif --report precious/scan.conifer");
  test_cli (2, "backproject precious -o precious/view_0003.tif");
  test_cli (2, "project result.tif --beam parallel --detector 8,8 --views 2 -o result.tif");
  test_cli (2,
            "project precious --beam parallel --pixel 1 --detector 8,8 --views 2 -o precious/view_0003.tif");
  test_command (0, "diff -r precious copy");

  test_cli (0, "reconstruct result.conifer -o result.tif");
  g_assert_false (g_file_test ("result.result.conifer", G_FILE_TEST_EXISTS));
  test_cli (0, "reconstruct result.conifer --filter hann -o result.tif");
  test_command (0, "cmp result.conifer before");
  test_assert_contains (test_command (0, "cat result.result.conifer"), "filter=hann");
}

/* The run would never end, so the refusal must come before it. */
static void test_unwritable (void) {
  simulate ("long");
  test_assert_contains (test_cli (1, "reconstruct long --method sirt --iterations 1e7 -o absent/out.tif"),
                        "absent/out.tif");
  test_assert_contains (
      test_cli (1, "reconstruct long --method sirt --iterations 1e7 -o out.tif --report absent/r.json"),
      "absent/r.json");
  g_autofree char *no_room = g_strdup_printf (
      "sh -c 'ulimit -f 8; exec \"$0\" reconstruct long --method sirt --iterations 1e7 -o out.tif' '%s'",
      test_cli_path ());
  test_assert_contains (test_command (1, no_room), "out.tif");
  g_assert_false (g_file_test ("out.tif", G_FILE_TEST_EXISTS));
}

/* Under this limit there is room for the volume, and not for the solver's state. */
static void test_volume_outlives_its_checkpoint (void) {
  simulate ("cramped");
  test_cli (0, "reconstruct cramped --method cg --iterations 2 -o roomy.tif");
  g_autofree char *no_room = g_strdup_printf (
      "sh -c 'ulimit -f 120; exec \"$0\" reconstruct roomy.conifer --checkpoint state -o cramped.tif' '%s'",
      test_cli_path ());
  test_assert_contains (test_command (1, no_room), "state");
  g_assert_cmpfloat (test_files_difference ("cramped.tif", "roomy.tif"), ==, 0);
  g_assert_false (g_file_test ("state", G_FILE_TEST_EXISTS));
}

static void test_several_inputs (void) {
  test_command (0, "mkdir monday tuesday");
  simulate ("monday/bone");
  test_cli (0, "simulate --phantom pine-cone --detector 24,16 --views 20 -o tuesday/bone");
  test_assert_contains (
      test_cli (2, "reconstruct monday/bone lost tuesday/bone --filter hann -o batch --report batch"),
      "lost");
  g_assert_cmpstr (test_command (0, "env LC_ALL=C ls batch"), ==,
                   "bone-2.conifer\nbone-2.json\nbone-2.tif\nbone.conifer\nbone.json\nbone.tif\n");
  test_cli (0, "reconstruct tuesday/bone --filter hann -o single-{name}.nrrd");
  g_assert_cmpfloat (test_files_difference ("batch/bone-2.tif", "single-bone.nrrd"), ==, 0);

  test_command (0, "cp monday/bone/view_0001.tif before.tif");
  test_command (0, "cp -r tuesday/bone view_0001");
  test_assert_contains (test_cli (2, "reconstruct view_0001 monday/bone -o monday/bone"), "an input");
  test_command (0, "cmp monday/bone/view_0001.tif before.tif");
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  g_test_add_func ("/outputs/formats", test_formats);
  g_test_add_func ("/outputs/project-beside", test_project_beside);
  g_test_add_func ("/outputs/one-name-in-several-formats", test_one_name_in_several_formats);
  g_test_add_func ("/outputs/inputs-survive", test_inputs_survive);
  g_test_add_func ("/outputs/unwritable", test_unwritable);
  g_test_add_func ("/outputs/volume-outlives-its-checkpoint", test_volume_outlives_its_checkpoint);
  g_test_add_func ("/outputs/several-inputs", test_several_inputs);
  return test_cli_run_tests ();
}
