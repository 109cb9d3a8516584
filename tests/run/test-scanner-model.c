/* `shifts auto` and `scanner-model` in whole runs: steered, resumed, replayed, and on measured scans. */
#include "base/quantile.h"
#include "support/cli.h"
#include "support/devices.h"
#include "support/flawed-scans.h"
#include "support/jobs.h"
#include "support/shared-data.h"

#define MBIR "--method mbir --strength 0.5 "

enum { VIEWS = TEST_FLAWED_VIEWS };

static TestFlawedScan *write_scan (TestFlaws flaws, const char *path) {
  TestFlawedScan *scan = test_flawed_scan_new (flaws);
  test_flawed_scan_write (scan, path);
  return scan;
}

static double error_of (const char *path, const TestFlawedScan *scan) {
  g_autoptr (ConiferResult) volume = test_volume (path);
  g_autoptr (ConiferResult) truth = conifer_result_new (&volume->grid, NULL);
  conifer_phantom_voxelise (scan->truth, &truth->grid, 4, truth->voxels);
  return test_volumes_difference (volume, truth);
}

static void assert_shifts (const char *report_path, const TestFlawedScan *scan) {
  g_autoptr (JsonNode) report = test_json (report_path);
  g_assert_cmpstr (test_json_text (report, "settings.shifts"), ==, "auto");
  g_assert_cmpuint (test_json_length (report, "shifts"), ==, VIEWS);
  double squares = 0;
  for (int i = 0; i < 2 * VIEWS; i++) {
    g_autofree char *place = g_strdup_printf ("shifts.%d.%d", i / 2, i % 2);
    squares += pow (test_json_number (report, place) - scan->shifts[i / 2][i % 2], 2);
  }
  g_test_message ("the shifts are %.3f pixels off", sqrt (squares / VIEWS));
  g_assert_cmpfloat (sqrt (squares / VIEWS), <, 0.1);
}

/* The error is against a truth that has not moved, so a sample that wandered or turned would fail. */
static void test_movement (const char *device) {
  g_autoptr (TestFlawedScan) still = write_scan ((TestFlaws){ 0 }, "still.raw");
  test_cli (0, "reconstruct still.raw " TEST_FLAWED_FLAGS MBIR "--devices %s -o a.tif --report a.json",
            device);
  g_autoptr (JsonNode) report = test_json ("a.json");
  g_assert_null (test_json_at (report, "shifts"));
  g_assert_null (test_json_at (report, "scanner-model"));
  double clean = error_of ("a.tif", still);
  for (int drifts = 0; drifts < 2; drifts++) {
    g_autoptr (TestFlawedScan) scan =
        write_scan ((TestFlaws){ .jitter = drifts ? 0 : 1.5, .drift = 5 * drifts }, "moved.raw");
    test_cli (0, "reconstruct moved.raw " TEST_FLAWED_FLAGS MBIR "--devices %s -o b.tif --report b.json",
              device);
    assert_shifts ("b.json", scan);
    g_test_message ("%.2f times the error of a scan that is still", error_of ("b.tif", scan) / clean);
    g_assert_cmpfloat (error_of ("b.tif", scan), <, 1.3 * clean);
  }
}

static void test_fdk_moves_views (void) {
  g_autoptr (TestFlawedScan) scan = write_scan ((TestFlaws){ .jitter = 1.5 }, "jitter.raw");
  test_cli (0, "reconstruct jitter.raw " TEST_FLAWED_FLAGS "--self-check off -o plain.tif");
  test_cli (0, "reconstruct jitter.raw " TEST_FLAWED_FLAGS "-o unasked.tif --report unasked.json");
  assert_shifts ("unasked.json", scan);
  test_cli (0, "reconstruct jitter.raw " TEST_FLAWED_FLAGS "--shifts auto -o asked.tif --report asked.json");
  assert_shifts ("asked.json", scan);
  g_assert_cmpfloat (error_of ("asked.tif", scan), <, 0.5 * error_of ("plain.tif", scan));
  test_assert_contains (test_cli (0, "info jitter.raw " TEST_FLAWED_FLAGS "--shifts auto --view-stride 9"),
                        "needs 12 views");
}

static const TestFlaws MANY_FLAWS = { .gains = 0.02, .levels = 0.03, .wild = 0.003, .jitter = 1 };

static void test_resuming (void) {
  g_autoptr (TestFlawedScan) scan = write_scan (MANY_FLAWS, "many.raw");
#define RUN "reconstruct many.raw " TEST_FLAWED_FLAGS MBIR "--devices cpu --drift off "
  test_cli (0, RUN "--iterations 4 -o whole.tif --report whole.json");
  g_autoptr (JsonNode) report = test_json ("whole.json");
  g_assert_nonnull (test_json_at (report, "shifts"));
  g_assert_cmpfloat_with_epsilon (test_json_number (report, "scanner-model.levels"), 0.03, 0.01);
  test_cli (0, RUN "--iterations 2 --checkpoint state -o part.tif");
  test_cli (0, RUN "--iterations 4 --checkpoint state -o resumed.tif");
  g_assert_cmpfloat (test_files_difference ("resumed.tif", "whole.tif"), ==, 0);
  /* In so little memory the shifts come out a little differently. */
  test_cli (0, RUN "--iterations 5 --checkpoint state --devices cpu,cpu --memory 1M -o elsewhere.tif");
  g_assert_cmpfloat (test_files_difference ("elsewhere.tif", "whole.tif"), <, 0.05);
}

static ConiferScannerFindings *steer_and_step (ConiferRun *run, ConiferSettings *settings,
                                               const char *flags) {
  test_set (settings, flags);
  conifer_run_steer (run, settings);
  conifer_run_step (run);
  test_wait (run);
  return conifer_run_dup_scanner_findings (run);
}

static void assert_replays (ConiferRun *run) {
  g_assert_true (conifer_run_save (run, (ConiferDestination){ "steered.tif" }, NULL, NULL, NULL));
  test_cli (0, "reconstruct steered.conifer -o replayed.tif");
  g_assert_cmpfloat (test_files_difference ("replayed.tif", "steered.tif"), ==, 0);
}

static void test_steering (void) {
  g_autoptr (TestFlawedScan) scan = write_scan (MANY_FLAWS, "steer.raw");
  g_autoptr (ConiferProject) project = test_project ("steer.raw " TEST_FLAWED_FLAGS "--devices cpu");
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .paused = TRUE });
  test_wait (run);
  g_autoptr (ConiferScannerFindings) on = steer_and_step (run, project->settings, MBIR);
  g_autoptr (ConiferSetup) setup = conifer_run_dup_setup (run);
  g_assert_nonnull (setup->shifts);
  g_assert_nonnull (on->levels);
  g_autoptr (ConiferScannerFindings) off = steer_and_step (run, project->settings, "--scanner-model off");
  g_assert_null (off->levels);
  g_autoptr (ConiferScannerFindings) again = steer_and_step (run, project->settings, "--scanner-model on");
  g_assert_true (again->gains && again->robust);
  g_assert_cmpint (conifer_run_status (run).iteration, ==, 3);
  assert_replays (run);
  g_autoptr (ConiferScannerFindings) fdk = steer_and_step (run, project->settings, "--method fdk");
  g_assert_null (fdk->gains);
  assert_replays (run);
}

/* The second differences of each slice's mean about the axis, as a share of it. */
static double alternation (const ConiferResult *volume) {
  enum { HALF_WIDTH = 6 };
  const int *size = volume->grid.size;
  g_autofree double *means = g_new0 (double, size[2]);
  for (int slice = 0; slice < size[2]; slice++)
    for (int row = size[1] / 2 - HALF_WIDTH; row < size[1] / 2 + HALF_WIDTH; row++)
      for (int column = size[0] / 2 - HALF_WIDTH; column < size[0] / 2 + HALF_WIDTH; column++)
        means[slice] += volume->voxels[(slice * size[1] + row) * size[0] + column];
  double swings = 0, sum = 0;
  for (int slice = 2; slice < size[2] - 2; slice++) {
    swings += fabs (means[slice - 1] - 2 * means[slice] + means[slice + 1]) / 4;
    sum += means[slice];
  }
  return swings / sum;
}

/* The upper quartile of the second differences along rows, amid the middle slice, as a share of its mean. */
static double streakiness (const ConiferResult *volume) {
  enum { HALF_WIDTH = 48 };
  const int *size = volume->grid.size;
  float sizes[4 * HALF_WIDTH * HALF_WIDTH];
  size_t count = 0;
  double sum = 0;
  for (int row = size[1] / 2 - HALF_WIDTH; row < size[1] / 2 + HALF_WIDTH; row++)
    for (int column = size[0] / 2 - HALF_WIDTH; column < size[0] / 2 + HALF_WIDTH; column++) {
      const float *at = &volume->voxels[(size[2] / 2 * size[1] + row) * size[0] + column];
      sizes[count++] = fabsf (at[-1] - 2 * *at + at[1]);
      sum += *at;
    }
  return conifer_quantile (sizes, count, 0.75) * (double) count / sum;
}

static void check_smoother (const char *scan, const char *flags,
                            double (*roughness) (const ConiferResult *)) {
  g_autofree char *path = test_shared_path (scan);
  if (!path)
    return;
  double rough[2];
  for (int use = 0; use < 2; use++) {
    test_cli (0,
              "reconstruct '%s' " MBIR
              "%s --rings off --zingers off --drift off --shifts none --outside none "
              "--iterations 6 --scanner-model %s -o measured.tif",
              path, flags, use ? "auto" : "off");
    g_autoptr (ConiferResult) volume = test_volume ("measured.tif");
    rough[use] = roughness (volume);
  }
  g_test_message ("from %.2f to %.2f", rough[0], rough[1]);
  g_assert_cmpfloat (rough[1], <, 0.5 * rough[0]);
}

/* Its infill runs along the axis, so what changes from slice to slice is the detector's. */
static void test_printed_cylinder (void) {
  check_smoother ("scans/printed_cylinder",
                  "--source-axis 308.7 --source-detector 457.7 --pixel 0.7405 --angle-step -1 --direction "
                  "given --centre 85.9 "
                  "--tilt -0.89 --white-level 51000 --crop 0,66,175,10 --view-stride 4",
                  alternation);
}

static void test_neutron_beads (void) {
  check_smoother ("scans/neutron_beads",
                  "--beam parallel --angle-step 0.96 --direction given --centre 119.25 --tilt 0 --crop "
                  "0,28,272,5 --view-stride 3",
                  streakiness);
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  test_add_for_devices ("/scanner-model/movement", test_movement);
  g_test_add_func ("/scanner-model/fdk-moves-views", test_fdk_moves_views);
  g_test_add_func ("/scanner-model/resuming", test_resuming);
  g_test_add_func ("/scanner-model/steering", test_steering);
  g_test_add_func ("/scanner-model/printed-cylinder", test_printed_cylinder);
  g_test_add_func ("/scanner-model/neutron-beads", test_neutron_beads);
  return test_cli_run_tests ();
}
