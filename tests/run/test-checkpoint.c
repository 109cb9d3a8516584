/* Checkpoints that a stop, another release or a fuller machine left. tests/cli has the everyday cases. */
#include "base/digest.h"
#include "io/volumes/volume-file.h"
#include "run/checkpoint-file.h"
#include "support/cli.h"
#include "support/devices.h"
#include "support/jobs.h"
#include "support/whole-files.h"

#include <glib/gstdio.h>

#define SCAN "--phantom pine-cone --detector 32,12 --views 20 --photons 5000"

/* The 64-bit words of a checkpoint's prelude. */
enum { ARRAY_BYTES = 4, DESCRIPTION_BYTES = 6, DESCRIPTION_DIGEST = 7, PRELUDE_WORDS = 8 };

/* Replaces a pattern in the checkpoint's description, as g_variant_print () spells it. */
static void rewrite (const char *path, const char *pattern, const char *replacement) {
  g_autoptr (ConiferCheckpointFile) file = conifer_checkpoint_file_open (path, NULL);
  g_autofree char *before = g_variant_print (conifer_checkpoint_file_description (file), TRUE);
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);
  g_autofree char *after = g_regex_replace (regex, before, -1, 0, replacement, 0, NULL);
  g_assert_cmpstr (before, !=, after);
  g_autoptr (GVariant) description = g_variant_parse (G_VARIANT_TYPE_VARDICT, after, NULL, NULL, NULL);
  g_autofree char *bytes = NULL;
  g_assert_true (g_file_get_contents (path, &bytes, NULL, NULL));
  guint64 *prelude = (guint64 *) bytes;
  const char *text = g_variant_get_data (description);
  prelude[DESCRIPTION_BYTES] = g_variant_get_size (description);
  prelude[DESCRIPTION_DIGEST] = conifer_digest (text, prelude[DESCRIPTION_BYTES], 0);
  g_autoptr (GString) whole =
      g_string_new_len (bytes, (gssize) (PRELUDE_WORDS * sizeof *prelude + prelude[ARRAY_BYTES]));
  g_string_append_len (whole, text, (gssize) prelude[DESCRIPTION_BYTES]);
  g_assert_true (g_file_set_contents (path, whole->str, (gssize) whole->len, NULL));
}

static void give_another_release (const char *path) {
  rewrite (path, "'release': <'[^']*'>", "'release': <'0.0.1'>");
}

/* Stop never waits for an iteration after an edit, and this one begins with a long search. Wherever the stop
 * falls, the checkpoint must lead to the undisturbed volume. */
static void stop_and_resume (const char *device, const char *precision) {
  g_autoptr (ConiferProject) project =
      test_project (SCAN " --method mbir --iterations 4 --devices %s --precision %s", device, precision);
  conifer_project_add_edit (project, 2, CONIFER_KEY_STRENGTH, "auto");
  g_autoptr (ConiferResult) undisturbed = test_reconstruct (project);
  test_set (project->settings, "--checkpoint stopped --checkpoint-seconds 1e9");
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ 0 });
  for (ConiferRunStatus status = { 0 }; status.iteration < 3 && status.state != CONIFER_RUN_FAILED
                                        && g_strcmp0 (status.stage, "Choosing the strength") != 0;
       status = conifer_run_status (run))
    g_usleep (1000);
  conifer_run_stop (run);
  int done = test_wait (run).iteration;
  g_autoptr (ConiferRun) resumed = test_run (project, (ConiferRunOptions){ 0 });
  test_await (resumed, CONIFER_RUN_FINISHED, 4);
  g_assert_cmpint (conifer_run_status (resumed).resumed_at, ==, done);
  g_autoptr (ConiferResult) result = test_pin (resumed);
  g_assert_cmpfloat (test_volumes_difference (result, undisturbed), ==, 0);
  g_assert_cmpint (g_remove ("stopped"), ==, 0);
}

static void test_stop_inside_an_iteration (const char *device) {
  stop_and_resume (device, "float");
  stop_and_resume (device, "half");
}

static void test_other_work_arrays (void) {
  test_cli (0, "reconstruct " SCAN " --method cg --iterations 2 --checkpoint older -o part.tif");
  rewrite ("older", "\\('(?!image'|inside-data')([a-z-]+)', (\\d+, \\d+, \\d+)\\)", "('former-\\1', \\2)");
  test_cli (0, "reconstruct part.conifer --iterations 4 --checkpoint older -o resumed.tif");
  test_assert_contains (test_command (0, "cat resumed.conifer"), "[After iteration 2]\ninterrupted=true");
  test_cli (0, "reconstruct resumed.conifer -o replayed.tif");
  g_assert_cmpfloat (test_files_difference ("resumed.tif", "replayed.tif"), ==, 0);
}

static void save_scaled (const char *path, const ConiferResult *scan, size_t n_pixels, float factor) {
  g_autofree float *pixels = g_memdup2 (scan->voxels, conifer_grid_voxels (&scan->grid) * sizeof (float));
  for (size_t i = 0; i < n_pixels; i++)
    pixels[i] *= factor;
  g_assert_true (
      test_volume_save (path, &(ConiferVolumeInfo){ scan->grid, .projections = TRUE }, pixels, NULL));
}

static void test_other_rounding (void) {
  static const char FLAGS[] = "--beam parallel --pixel 1 --values attenuation --method sirt --iterations 1 "
                              "--checkpoint rounding -o out.tif";
  test_cli (0, "simulate " SCAN " --values attenuation -o scan");
  g_autoptr (ConiferResult) scan = test_volume ("scan");
  save_scaled ("rounded.tif", scan, conifer_grid_voxels (&scan->grid), 1 + 1e-6f);
  save_scaled ("changed.tif", scan, (size_t) 32 * 12, 1.1f);
  test_cli (0, "reconstruct scan/view_*.tif %s", FLAGS);
  test_assert_contains (test_cli (2, "reconstruct rounded.tif %s", FLAGS), "differ (20 of 20)");
  give_another_release ("rounding");
  test_cli (0, "reconstruct rounded.tif %s", FLAGS);
  test_assert_contains (test_cli (2, "reconstruct changed.tif %s", FLAGS), "differ (1 of 20)");
}

static void test_other_measurement (void) {
  static const char RUN[] =
      "reconstruct " SCAN " --method sirt --iterations 1 --checkpoint measured -o out.tif";
  test_cli (0, "%s --zingers 0.75", RUN);
  give_another_release ("measured");
  test_assert_contains (test_cli (2, "%s --zingers auto", RUN), "zingers was “0.75”");
  rewrite ("measured", "'measured': <[^>]*>", "'measured': <{'zingers': '0.75'}>");
  test_cli (0, "%s --zingers auto", RUN);
}

static void test_plan_is_repeated (void) {
  static const char RUN[] =
      "reconstruct " SCAN " --method sirt --iterations 1 --devices cpu --checkpoint crowded -o out.tif";
  test_cli (0, "%s", RUN);
  rewrite ("crowded", "uint64 \\d+\\)\\]", "uint64 100000000)]");
  test_cli (0, "%s --report crowded.json", RUN);
  g_autoptr (JsonNode) report = test_json ("crowded.json");
  g_assert_cmpfloat (test_json_number (report, "settings.host-memory"), <=, 1e8);
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  test_add_for_devices ("/checkpoint/stop-inside-an-iteration", test_stop_inside_an_iteration);
  g_test_add_func ("/checkpoint/other-work-arrays", test_other_work_arrays);
  g_test_add_func ("/checkpoint/other-rounding", test_other_rounding);
  g_test_add_func ("/checkpoint/other-measurement", test_other_measurement);
  g_test_add_func ("/checkpoint/plan-is-repeated", test_plan_is_repeated);
  return test_cli_run_tests ();
}
