/* A run's controls, and what it hands to the window. */
#include "base/half.h"
#include "device/faults.h"
#include "preview/browse.h"
#include "run/operators.h"
#include "run/planned-operator.h"
#include "support/cli.h"
#include "support/devices.h"
#include "support/jobs.h"
#include "volume/result-file.h"

#include <glib/gstdio.h>

#define SCAN "--phantom pine-cone --detector 32,24 --views 20 --photons 5000 --size 30,27,22"

static void await_iteration (ConiferRun *run, int iteration) {
  while (conifer_run_status (run).iteration < iteration)
    g_usleep (1000);
}

static void test_pace (void) {
  g_autoptr (ConiferProject) project = test_project (SCAN " --method cg --iterations 4");
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .paused = TRUE });
  test_await (run, CONIFER_RUN_PAUSED, 0);
  g_assert_true (conifer_run_status (run).is_fdk);
  conifer_run_step (run);
  conifer_run_step (run);
  test_await (run, CONIFER_RUN_PAUSED, 2);
  conifer_run_continue (run);
  test_await (run, CONIFER_RUN_FINISHED, 4);
  conifer_run_step (run);
  test_await (run, CONIFER_RUN_FINISHED, 5);
  conifer_run_continue (run);
  await_iteration (run, 9);
  conifer_run_stop (run);
  int done = test_wait (run).iteration;
  ConiferIteration iteration;
  for (int number = 1; number <= done; number++) {
    g_assert_true (conifer_run_pop_iteration (run, &iteration));
    g_assert_cmpint (iteration.number, ==, number);
  }
  g_assert_false (conifer_run_pop_iteration (run, &iteration));
  g_autoptr (ConiferProject) record = conifer_run_dup_project (run);
  g_assert_cmpfloat (conifer_settings_number (record->settings, CONIFER_KEY_ITERATIONS, 0), ==, done);
}

static void test_stop_at_any_moment (void) {
  g_autoptr (ConiferProject) project = test_project (SCAN " --method fdk");
  g_autoptr (ConiferResult) undisturbed = test_reconstruct (project);
  for (gulong delay_us = 0; delay_us < 20000; delay_us += 1000) {
    g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ 0 });
    g_usleep (delay_us);
    conifer_run_stop (run);
    ConiferRunStatus status = test_wait (run);
    g_assert_true (status.state == CONIFER_RUN_STOPPED || status.state == CONIFER_RUN_FINISHED);
    conifer_run_continue (run);
    test_await (run, CONIFER_RUN_FINISHED, 0);
    g_autoptr (ConiferResult) result = test_pin (run);
    g_assert_cmpfloat (test_volumes_difference (result, undisturbed), ==, 0);
  }
}

static void assert_slices_show (const ConiferSnapshot *snapshot, const ConiferResult *volume,
                                const int position[3]) {
  g_assert_cmpmem (snapshot->position, sizeof snapshot->position, position, 3 * sizeof (int));
  g_assert_cmpint (snapshot->iteration, ==, volume->iteration);
  float voxel = volume->voxels[(position[2] * 27 + position[1]) * 30 + position[0]];
  g_assert_cmpfloat (voxel, !=, 0);
  g_assert_cmpfloat (snapshot->slices[0]->pixels[position[2] * 27 + position[1]], ==, voxel);
  g_assert_cmpfloat (snapshot->slices[1]->pixels[position[2] * 30 + position[0]], ==, voxel);
  g_assert_cmpfloat (snapshot->slices[2]->pixels[position[1] * 30 + position[0]], ==, voxel);
}

/* Whether a cell of the preview is the mean of its voxels in its first one or two slices. */
static gboolean previews_mean (const ConiferSnapshot *snapshot, const ConiferResult *volume, int slices) {
  const ConiferPreview *preview = &snapshot->preview;
  g_assert_cmpint (preview->reduction, ==, 2);
  g_assert_cmpint (preview->size[1], ==, 14);
  double mean = 0;
  for (int i = 0; i < 4 * slices; i++)
    mean += volume->voxels[((10 + i / 4) * 27 + 12 + i / 2 % 2) * 30 + 14 + i % 2] / (4.0 * slices);
  double shown = conifer_half_to_float (preview->halves[(5 * 14 + 6) * 15 + 7]) * preview->unit;
  return fabs (shown - mean) < 1e-3 * fabs (mean);
}

static void assert_shows (const ConiferSnapshot *snapshot, const ConiferResult *volume,
                          const int position[3]) {
  assert_slices_show (snapshot, volume, position);
  g_assert_true (previews_mean (snapshot, volume, 2));
}

static void test_snapshots (const char *device) {
  ConiferSnapshotRequest request = { { -1, -1, -1 }, .host_edge = 16, .device_edge = 16 };
  g_autoptr (ConiferProject) project = test_project (SCAN " --method cg --iterations 7 --devices %s", device);
  ConiferRun *run = test_run (project, (ConiferRunOptions){ .snapshots = &request, .paused = TRUE });
  g_autoptr (ConiferResult) start = test_pin (run);
  g_autoptr (ConiferSnapshot) first = conifer_run_take_snapshot (run);
  conifer_run_continue (run); /* nobody reads the next six, and the solver does not wait */
  test_await (run, CONIFER_RUN_FINISHED, 7);
  g_autoptr (ConiferResult) end = test_pin (run);
  g_autoptr (ConiferSnapshot) last = conifer_run_take_snapshot (run);
  g_assert_null (conifer_run_take_snapshot (run));
  memcpy (request.position, (int[]){ 13, 15, 9 }, sizeof request.position);
  conifer_run_request_snapshots (run, &request);
  test_await (run, CONIFER_RUN_FINISHED, 7);
  g_autoptr (ConiferSnapshot) moved = conifer_run_take_snapshot (run);
  conifer_run_unref (run);

  g_assert_true (first->is_fdk && !last->is_fdk);
  g_assert_cmpint (last->device_preview.n_slabs, ==, g_str_has_prefix (device, "cuda"));
  assert_shows (first, start, (int[]){ 15, 13, 11 });
  assert_shows (last, end, (int[]){ 15, 13, 11 });
  assert_shows (moved, end, request.position);
  g_autoptr (ConiferSnapshot) kept = conifer_snapshot_keep (moved);
  assert_shows (kept, end, request.position);
  g_autoptr (ConiferSnapshot) pinned = conifer_result_snapshot (end, &request, NULL);
  assert_shows (pinned, end, request.position);
}

static void test_snapshots_in_every_placement (const char *device) {
  const char *flags[] = { [CONIFER_PLACEMENT_RESIDENT] = "",
                          [CONIFER_PLACEMENT_STREAMED] = "--memory 260K",
                          [CONIFER_PLACEMENT_SPILLED] = g_str_equal (device, "cpu")
                                                            ? "--memory 300K --host-memory 1200K"
                                                            : "--memory 260K --host-memory 400K" };
  ConiferSnapshotRequest request = { { -1, -1, -1 }, .host_edge = 16 };
  for (ConiferPlacement placement = 0; placement <= CONIFER_PLACEMENT_SPILLED; placement++) {
    g_autoptr (ConiferProject) project = test_project (SCAN " --method cg --iterations 2 --devices %s,%s %s",
                                                       device, device, flags[placement]);
    g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .snapshots = &request });
    test_await (run, CONIFER_RUN_FINISHED, 2);
    g_autoptr (ConiferSetup) setup = conifer_run_dup_setup (run);
    g_assert_cmpint (setup->plan->placement, ==, placement);
    g_autoptr (ConiferResult) end = test_pin (run);
    g_autoptr (ConiferSnapshot) last = conifer_run_take_snapshot (run);
    assert_slices_show (last, end, (int[]){ 15, 13, 11 });
    g_assert_true (previews_mean (last, end, 1)); /* the seam between the devices cuts this cell */
  }
}

typedef struct {
  ConiferRun *run;        /* atomic */
  ConiferSnapshot *third; /* atomic */
} Lookout;

static void keep_third_snapshot (void *data) {
  Lookout *lookout = data;
  ConiferRun *run = g_atomic_pointer_get (&lookout->run);
  g_autoptr (ConiferSnapshot) snapshot = run ? conifer_run_take_snapshot (run) : NULL;
  if (snapshot && snapshot->iteration == 3)
    g_atomic_pointer_set (&lookout->third, conifer_snapshot_ref (snapshot));
}

/* On a card, these are completed while the next iteration runs. */
static void test_snapshots_in_passing (const char *device) {
  ConiferSnapshotRequest request = { { -1, -1, -1 }, .host_edge = 16, .device_edge = 16 };
  g_autoptr (ConiferProject) project = test_project (SCAN " --method cg --iterations 5 --devices %s", device);
  Lookout lookout = { 0 };
  ConiferRun *run =
      test_run (project, (ConiferRunOptions){ keep_third_snapshot, &lookout, &request, .paused = TRUE });
  g_atomic_pointer_set (&lookout.run, run);
  conifer_run_continue (run);
  test_await (run, CONIFER_RUN_FINISHED, 5);
  g_atomic_pointer_set (&lookout.run, NULL);
  conifer_run_unref (run);

  g_autoptr (ConiferSnapshot) third = lookout.third;
  g_assert_nonnull (third);
  test_set (project->settings, "--iterations 3");
  g_autoptr (ConiferRun) shorter = test_run (project, (ConiferRunOptions){ 0 });
  test_await (shorter, CONIFER_RUN_FINISHED, 3);
  g_autoptr (ConiferResult) expected = test_pin (shorter);
  assert_shows (third, expected, (int[]){ 15, 13, 11 });
}

static void test_snapshot_without_memory (void) {
  ConiferSnapshotRequest request = { { -1, -1, -1 }, .host_edge = 16 };
  g_autoptr (ConiferProject) project = test_project (SCAN " --method cg --iterations 2 --devices cpu");
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .paused = TRUE });
  test_await (run, CONIFER_RUN_PAUSED, 0);
  conifer_fault_arm (CONIFER_FAULT_ALLOCATION, 1);
  conifer_run_request_snapshots (run, &request);
  test_await (run, CONIFER_RUN_PAUSED, 0);
  g_assert_false (conifer_fault_arm (CONIFER_FAULT_ALLOCATION, 0));
  g_assert_null (conifer_run_take_snapshot (run));
  conifer_run_continue (run);
  test_await (run, CONIFER_RUN_FINISHED, 2);
  g_autoptr (ConiferResult) end = test_pin (run);
  g_autoptr (ConiferSnapshot) last = conifer_run_take_snapshot (run);
  assert_shows (last, end, (int[]){ 15, 13, 11 });
}

typedef struct {
  ConiferRun *run; /* atomic; NULL while nobody drags */
  int snapshots;   /* atomic */
} Drag;

/* Asks again before each piece of work. The run holds no lock while it notifies. */
static void drag_slice (void *data) {
  Drag *drag = data;
  ConiferRun *run = g_atomic_pointer_get (&drag->run);
  if (!run || conifer_run_status (run).state != CONIFER_RUN_SOLVING
      || conifer_run_status (run).iteration == 4)
    return;
  g_autoptr (ConiferSnapshot) snapshot = conifer_run_take_snapshot (run);
  if (snapshot)
    g_assert_cmpint (g_atomic_int_add (&drag->snapshots, 1), <, 4);
  conifer_run_request_snapshots (run, &(ConiferSnapshotRequest){ { 1, 2, 3 } });
}

static void test_dragging_leaves_the_solver_its_turn (void) {
  Drag drag = { 0 };
  g_autoptr (ConiferProject) project = test_project (SCAN " --method cg --iterations 4");
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ drag_slice, &drag, .paused = TRUE });
  test_await (run, CONIFER_RUN_PAUSED, 0);
  g_atomic_pointer_set (&drag.run, run);
  conifer_run_continue (run);
  test_await (run, CONIFER_RUN_FINISHED, 4);
  g_atomic_pointer_set (&drag.run, NULL);
  g_assert_cmpint (g_atomic_int_get (&drag.snapshots), >=, 3);
}

typedef struct {
  ConiferRun *run; /* atomic */
  int announced;   /* atomic */
} Watch;

static void watch_for_the_outside (void *data) {
  Watch *watch = data;
  ConiferRun *run = g_atomic_pointer_get (&watch->run);
  if (run && g_strcmp0 (conifer_run_status (run).stage, "Modelling the outside") == 0)
    g_atomic_int_set (&watch->announced, TRUE);
}

static void test_first_image_precedes_the_outside (void) {
  Watch watch = { 0 };
  g_autoptr (ConiferProject) project = test_project (SCAN " --method cg --iterations 1 --outside coarse");
  g_autoptr (ConiferRun) run =
      test_run (project, (ConiferRunOptions){ watch_for_the_outside, &watch, .paused = TRUE });
  test_await (run, CONIFER_RUN_PAUSED, 0);
  g_assert_true (conifer_run_status (run).has_volume);
  g_atomic_pointer_set (&watch.run, run);
  conifer_run_continue (run);
  test_await (run, CONIFER_RUN_FINISHED, 1);
  g_atomic_pointer_set (&watch.run, NULL);
  g_assert_true (g_atomic_int_get (&watch.announced));
}

static void test_continue_from_a_pin (void) {
  g_autoptr (ConiferProject) project = test_project (SCAN " --method sirt --iterations 3");
  g_autoptr (ConiferResult) pin = test_reconstruct (project);
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .start = pin });
  test_await (run, CONIFER_RUN_FINISHED, 3);
  g_autoptr (ConiferResult) in_two_parts = test_pin (run);
  test_set (project->settings, "--iterations 6");
  g_autoptr (ConiferResult) in_one = test_reconstruct (project);
  g_assert_cmpfloat (test_volumes_difference (in_two_parts, in_one), <,
                     0.1 * test_volumes_difference (pin, in_one));

  /* A box one voxel higher and to the right. */
  g_autofree char *moved = g_strdup_printf ("--size 10,9,8 --iterations 0 --volume-centre %.9f,0,%.9f",
                                            pin->grid.voxel_mm, pin->grid.voxel_mm);
  test_set (project->settings, moved);
  g_autoptr (ConiferRun) boxed = test_run (project, (ConiferRunOptions){ .start = pin });
  g_autoptr (ConiferResult) box = test_pin (boxed);
  g_assert_cmpfloat_with_epsilon (box->voxels[(4 * 9 + 4) * 10 + 5], pin->voxels[(10 * 27 + 13) * 30 + 16],
                                  1e-6);
}

static void test_residual (const char *device) {
  g_autoptr (ConiferProject) project =
      test_project (SCAN " --method cg --iterations 3 --precision float --devices %s", device);
  g_autoptr (ConiferDataset) dataset = test_dataset (project);
  g_autoptr (ConiferRun) run = conifer_run_new (dataset, project, NULL);
  test_await (run, CONIFER_RUN_FINISHED, 3);
  g_autoptr (ConiferPicture) residual = conifer_run_residual (run, FALSE, 7, NULL, NULL);
  g_autoptr (ConiferPicture) measured =
      conifer_dataset_projection (dataset, project->settings, CONIFER_PIXELS_CORRECTED, 7, NULL, NULL);
  g_autoptr (ConiferResult) volume = test_pin (run);
  g_autoptr (ConiferSetup) scan = conifer_operator_setup (volume->settings, NULL, NULL, NULL);
  static float projected[20][32 * 24];
  ConiferPlannedOperator *planned = conifer_planned_operator_new (scan, -1, NULL, NULL);
  g_assert_true (
      conifer_planned_operator_apply (planned, CONIFER_PROJECT, volume->voxels, projected[0], NULL, NULL));
  conifer_planned_operator_free (planned);
  for (int i = 0; i < 32 * 24; i++)
    g_assert_cmpfloat_with_epsilon (residual->pixels[i], measured->pixels[i] - projected[7][i], 1e-4);
}

static void test_saving (void) {
  test_cli (0, "simulate " SCAN " -o scan");
  g_autoptr (ConiferProject) project = test_project ("scan --method mbir --strength 1");
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .paused = TRUE });
  conifer_run_step (run);
  test_await (run, CONIFER_RUN_PAUSED, 1);
  g_autoptr (ConiferResult) pin = test_pin (run);
  g_assert_true (conifer_run_save (run, (ConiferDestination){ "paused.tif" }, NULL, NULL, NULL));
  g_assert_true (conifer_result_save (pin, (ConiferDestination){ "pinned.nrrd" }, NULL, NULL, NULL));
  g_assert_false (conifer_run_save (run, (ConiferDestination){ "scan/view_0001.tif" }, NULL, NULL, NULL));
  g_assert_false (conifer_result_save (pin, (ConiferDestination){ "scan/view_0001.tif" }, NULL, NULL, NULL));
  test_cli (0, "reconstruct pinned.conifer -o repeated.tif");
  g_assert_cmpfloat (test_files_difference ("repeated.tif", "paused.tif"), ==, 0);
  g_assert_cmpfloat (test_files_difference ("pinned.nrrd", "paused.tif"), ==, 0);
}

static void test_input_vanishes (void) {
  test_cli (0, "simulate --detector 16,16 --views 12 -o fleeting");
  test_cli (0, "reconstruct fleeting -o kept.tif");
  g_autofree char *earlier = g_strdup (test_command (0, "cksum kept.tif"));
  g_autoptr (ConiferProject) project = conifer_project_open ("fleeting", NULL, NULL);
  g_autoptr (ConiferDataset) dataset = conifer_dataset_open (project, NULL, NULL);
  g_assert_cmpint (g_remove ("fleeting/view_0005.tif"), ==, 0);
  g_autoptr (ConiferRun) run =
      conifer_run_new (dataset, project, &(ConiferRunOptions){ .output = "kept.tif" });
  g_assert_cmpint (test_wait (run).state, ==, CONIFER_RUN_FAILED);
  g_autoptr (GError) error = conifer_run_dup_error (run);
  test_assert_contains (error->message, "view_0005.tif");
  g_assert_cmpstr (test_command (0, "cksum kept.tif"), ==, earlier);
}

static void test_checkpoint_outlives_its_volume (void) {
  test_command (0, "mkdir doomed");
  g_autoptr (ConiferProject) project =
      test_project (SCAN " --method cg --iterations 2 --checkpoint survivor");
  g_autoptr (ConiferRun) run =
      test_run (project, (ConiferRunOptions){ .output = "doomed/slices/", .paused = TRUE });
  test_await (run, CONIFER_RUN_PAUSED, 0);
  test_command (0, "rm -r doomed");
  conifer_run_continue (run);
  g_assert_cmpint (test_wait (run).state, ==, CONIFER_RUN_FAILED);
  g_assert_true (g_file_test ("survivor", G_FILE_TEST_EXISTS));
}

/* Fails the 1st, 2nd, 3rd, 5th, 7th ... such operation, or each with `-m thorough`, until the run has no
 * more. */
static void sweep_faults (const ConiferProject *project, ConiferFault kind) {
  gboolean unused = FALSE;
  for (int nth = 1; !unused; nth += g_test_thorough () ? 1 : 1 + nth / 3) {
    conifer_fault_arm (kind, nth);
    g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ .output = "faulty.tif" });
    ConiferRunState state = test_wait (run).state;
    unused = conifer_fault_arm (kind, 0);
    g_assert_cmpint (state, ==, unused ? CONIFER_RUN_FINISHED : CONIFER_RUN_FAILED);
    g_assert_cmpint (g_remove ("faulty.tif") == 0, ==, unused);
  }
}

static void test_device_faults (const char *device) {
  g_autoptr (ConiferProject) project = test_project (SCAN " --devices %s --iterations 2", device);
  for (ConiferFault kind = 0; kind < CONIFER_N_FAULTS; kind++) {
    test_set (project->settings, "--method fdk");
    sweep_faults (project, kind);
    /* A search for movement that nobody asked for may fail without failing the run. */
    test_set (project->settings, "--method mbir --strength 1 --shifts none");
    sweep_faults (project, kind);
  }
  /* A card writes the first slabs of so tall a volume while it makes the next. */
  test_set (project->settings, "--method fdk --size 6,6,300 --voxel 0.1");
  sweep_faults (project, CONIFER_FAULT_COPY);
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  g_test_add_func ("/run/pace", test_pace);
  g_test_add_func ("/run/stop-at-any-moment", test_stop_at_any_moment);
  test_add_for_devices ("/run/snapshots", test_snapshots);
  test_add_for_devices ("/run/snapshots-in-every-placement", test_snapshots_in_every_placement);
  test_add_for_devices ("/run/snapshots-in-passing", test_snapshots_in_passing);
  g_test_add_func ("/run/snapshot-without-memory", test_snapshot_without_memory);
  g_test_add_func ("/run/dragging", test_dragging_leaves_the_solver_its_turn);
  g_test_add_func ("/run/first-image-precedes-the-outside", test_first_image_precedes_the_outside);
  g_test_add_func ("/run/continue-from-a-pin", test_continue_from_a_pin);
  test_add_for_devices ("/run/residual", test_residual);
  g_test_add_func ("/run/saving", test_saving);
  g_test_add_func ("/run/input-vanishes", test_input_vanishes);
  g_test_add_func ("/run/checkpoint-outlives-its-volume", test_checkpoint_outlives_its_volume);
  test_add_for_devices ("/run/device-faults", test_device_faults);
  return test_cli_run_tests ();
}
