#include "base/setting-error.h"
#include "support/cli.h"
#include "support/devices.h"
#include "support/jobs.h"

#define SCAN "--phantom pine-cone --detector 32,24 --views 20 --photons 5000"

static void steer (ConiferRun *run, ConiferSettings *settings, const char *flags) {
  test_set (settings, flags);
  conifer_run_steer (run, settings);
}

static void assert_replays (ConiferRun *run, double tolerance) {
  g_autoptr (GError) error = NULL;
  conifer_run_save (run, (ConiferDestination){ "steered.tif" }, NULL, NULL, &error);
  g_assert_no_error (error);
  test_cli (0, "reconstruct steered.conifer -o replayed.tif");
  g_assert_cmpfloat (test_files_difference ("replayed.tif", "steered.tif"), <=, tolerance);
}

static void test_replay (const char *device) {
  static const char *const EDITS[] = {
    "--filter hann",
    "--method mbir",
    "--strength 4",
    "--prior tv",
    "--non-negative off",
    "--method sirt",
    "--method cg --prior huber",
    "--lambda 0.5",
  };
  g_autoptr (ConiferProject) project = test_project (SCAN " --devices %s", device);
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .paused = TRUE });
  for (int i = 0; i < (int) G_N_ELEMENTS (EDITS); i++) {
    test_wait (run);
    steer (run, project->settings, EDITS[i]);
    conifer_run_step (run);
    conifer_run_step (run);
    g_assert_cmpint (test_wait (run).iteration, ==, 2L * i);
  }
  for (ConiferIteration iteration; conifer_run_pop_iteration (run, &iteration);)
    g_assert_cmpint (iteration.edited, ==, iteration.number % 2);
  g_autoptr (ConiferProject) record = conifer_run_dup_project (run);
  const ConiferEdit *edit = &g_array_index (record->edits, ConiferEdit, 2);
  g_assert_cmpint (edit->iteration, ==, 4);
  g_assert_cmpstr (edit->text, ==, "tv");
  assert_replays (run, 0);
}

static void test_takes_effect_from_the_current_image (void) {
  g_autoptr (ConiferProject) project = test_project (
      "--phantom pine-cone --detector 32,6 --views 20 --photons 5000 --method mbir --strength 0.1");
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ 0 });
  ConiferRunStatus weak = test_wait (run);
  g_autoptr (ConiferResult) before = test_pin (run);
  steer (run, project->settings, "--strength 20");
  ConiferRunStatus strong = test_wait (run);
  g_assert_cmpint (strong.state, ==, CONIFER_RUN_FINISHED);
  g_assert_cmpuint (strong.run_number, ==, weak.run_number);
  g_assert_cmpint (strong.iteration, >, weak.iteration);
  g_autoptr (ConiferResult) after = test_pin (run);
  g_autoptr (ConiferResult) direct = test_reconstruct (project);
  g_assert_cmpfloat (test_volumes_difference (after, direct), <,
                     0.1 * test_volumes_difference (before, direct));
  assert_replays (run, 0);
}

static void test_refusal (void) {
  g_autoptr (ConiferProject) project = test_project (SCAN " --method cg --iterations 3");
  g_autoptr (ConiferResult) undisturbed = test_reconstruct (project);
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .paused = TRUE });
  test_wait (run);
  steer (run, project->settings, "--prior tv");
  conifer_run_continue (run);
  test_await (run, CONIFER_RUN_FINISHED, 3);
  g_autoptr (GError) refusal = conifer_run_dup_error (run);
  g_assert_cmpstr (conifer_setting_error_get_key (refusal), ==, "prior");

  steer (run, project->settings, "--prior quadratic --centre 999");
  test_await (run, CONIFER_RUN_FAILED, 3);
  g_autoptr (ConiferResult) kept = test_pin (run);
  g_assert_cmpfloat (test_volumes_difference (kept, undisturbed), ==, 0);
  assert_replays (run, 0);
  steer (run, project->settings, "--centre 15.5");
  test_await (run, CONIFER_RUN_FINISHED, 3);
  g_assert_null (conifer_run_dup_error (run));
}

/* Under this cap the run cannot plan for every method at once. */
static void test_larger_plan (void) {
  g_autoptr (ConiferProject) project =
      test_project ("--phantom pine-cone --detector 64,64 --views 32 --devices cpu --memory 6M");
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .paused = TRUE });
  guint run_number = test_wait (run).run_number;
  g_autoptr (ConiferSetup) small = conifer_run_dup_setup (run);
  g_assert_cmpint (small->plan->needs.projections, ==, 0);
  steer (run, project->settings, "--method sirt");
  conifer_run_step (run);
  test_await (run, CONIFER_RUN_PAUSED, 1);
  steer (run, project->settings, "--method mbir --strength 1");
  conifer_run_step (run);
  test_await (run, CONIFER_RUN_PAUSED, 2);
  g_assert_cmpuint (conifer_run_status (run).run_number, ==, run_number);
  assert_replays (run, 1e-4);
}

/* Stop races the search for the strength, which is long, until it has cut one short. */
static void stop_inside_an_iteration (ConiferRun *run, ConiferSettings *settings) {
  for (int attempt = 0;; attempt++) {
    g_autoptr (ConiferResult) before = test_pin (run);
    steer (run, settings, attempt % 2 ? "--strength auto --prior huber" : "--strength auto --prior tv");
    conifer_run_step (run);
    g_usleep (5000 + 3000UL * (gulong) (attempt % 10));
    conifer_run_stop (run);
    int done = test_wait (run).iteration;
    g_autoptr (ConiferProject) record = conifer_run_dup_project (run);
    if (conifer_project_has_interruption (record, done)) {
      g_autoptr (ConiferResult) after = test_pin (run);
      g_assert_cmpfloat (test_volumes_difference (after, before), ==, 0);
      return;
    }
  }
}

static void test_stop_inside_an_iteration (void) {
  g_autoptr (ConiferProject) project =
      test_project (SCAN " --method mbir --strength 1 --precision half --devices cpu");
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .paused = TRUE });
  conifer_run_step (run);
  test_await (run, CONIFER_RUN_PAUSED, 1);
  stop_inside_an_iteration (run, project->settings);
  assert_replays (run, 0);
  /* Back under the first settings, only the interruption tells this run from an undisturbed one. */
  steer (run, project->settings, "--strength 1 --prior huber");
  conifer_run_step (run);
  conifer_run_step (run);
  test_wait (run);
  assert_replays (run, 0);
}

static void meddle (ConiferRun *run, ConiferSettings *settings) {
  static const char *const EDITS[] = {
    "--method fdk",   "--method mbir",   "--method sirt",  "--strength 3",  "--strength 1",
    "--centre 15",    "--centre 16",     "--centre 900",   "--rings auto",  "--rings off",
    "--size 20,20,9", "--size 32,32,24", "--iterations 3", "--filter hann",
  };
  static void (*const CONTROLS[]) (ConiferRun *) = { conifer_run_pause, conifer_run_step,
                                                     conifer_run_continue, conifer_run_continue,
                                                     conifer_run_stop };
  if (g_test_rand_bit ())
    steer (run, settings, EDITS[g_test_rand_int_range (0, G_N_ELEMENTS (EDITS))]);
  else
    CONTROLS[g_test_rand_int_range (0, G_N_ELEMENTS (CONTROLS))](run);
  if (g_test_rand_int_range (0, 8) == 0)
    conifer_result_unref (conifer_run_pin (run, NULL, NULL));
  conifer_run_request_snapshots (
      run,
      &(ConiferSnapshotRequest){ { g_test_rand_int_range (-1, 40) }, g_test_rand_int_range (0, 40), 16 });
  conifer_snapshot_unref (conifer_run_take_snapshot (run));
  g_usleep ((gulong) g_test_rand_int_range (0, 8000));
}

static void test_latest_edit_wins (const char *device) {
  static const char LAST[] =
      "--method cg --strength 2 --centre 15.25 --rings off --size 24,24,16 --iterations 2";
  for (int round = 0; round < 6; round++) {
    g_autoptr (ConiferProject) project = test_project (SCAN " --devices %s", device);
    g_autoptr (ConiferDataset) dataset = test_dataset (project);
    g_autoptr (ConiferRun) run = conifer_run_new (dataset, project, NULL);
    for (int i = 0; i < 40; i++)
      meddle (run, project->settings);
    if (round % 2)
      continue; /* closed in mid-run */
    steer (run, project->settings, LAST);
    conifer_run_continue (run);
    test_await (run, CONIFER_RUN_FINISHED, 2);
    g_autoptr (ConiferSnapshot) shown = conifer_run_take_snapshot (run);
    g_assert_cmpuint (shown->run_number, ==, conifer_run_status (run).run_number);
    g_assert_true (conifer_settings_is (shown->settings, CONIFER_KEY_CENTRE, "15.25"));
    g_autoptr (ConiferRun) direct = conifer_run_new (dataset, project, NULL);
    test_await (direct, CONIFER_RUN_FINISHED, 2);
    g_autoptr (ConiferResult) steered = test_pin (run);
    g_autoptr (ConiferResult) expected = test_pin (direct);
    g_assert_cmpfloat (test_volumes_difference (steered, expected), ==, 0);
  }
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  test_add_for_devices ("/steering/replay", test_replay);
  g_test_add_func ("/steering/from-the-current-image", test_takes_effect_from_the_current_image);
  g_test_add_func ("/steering/refusal", test_refusal);
  g_test_add_func ("/steering/stop-inside-an-iteration", test_stop_inside_an_iteration);
  g_test_add_func ("/steering/larger-plan", test_larger_plan);
  test_add_for_devices ("/steering/latest-edit-wins", test_latest_edit_wins);
  return test_cli_run_tests ();
}
