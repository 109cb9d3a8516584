#include "base/setting-error.h"
#include "preview/browse.h"
#include "preview/trial-slice.h"
#include "support/cli.h"
#include "support/devices.h"
#include "support/jobs.h"

#define SCAN "--phantom pine-cone --detector 48,40 --views 60"

static ConiferSetup *resolve (const ConiferProject *project, ConiferResolve depth) {
  g_autoptr (ConiferDataset) dataset = test_dataset (project);
  g_autoptr (GError) error = NULL;
  ConiferSetup *setup = conifer_dataset_resolve (dataset, project->settings, depth, NULL, &error);
  g_assert_no_error (error);
  return setup;
}

static void test_default_grid (void) {
  static const struct {
    const char *flags;
    int across, slices;
    double voxel_mm, z_mm;
  } CASES[] = {
    { "", 48, 40, 0.25, 0 },
    { "--bin 2", 24, 20, 0.5, 0 },
    { "--voxel 0.125", 96, 80, 0.125, 0 },
    { "--pixel 1,2", 48, 80, 0.25, 0 },
    { "--beam parallel", 48, 40, 1, 0 },
    { "--centre 22", 48, 40, 0.25, 0 },
    { "--centre-row 18.5", 48, 40, 0.25, 0 },
    { "--centre-row 7.5", 48, 40, 0.25, -3 },
    { "--centre-row 7.5 --size 8,8,8", 8, 8, 0.25, 0 },
    { "--crop 0,0,48,8", 48, 8, 0.25, 4 },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (CASES); i++) {
    g_autoptr (ConiferProject) project =
        test_project (SCAN " --source-axis 100 --source-detector 400 --pixel 1 %s", CASES[i].flags);
    g_autoptr (ConiferSetup) setup = resolve (project, CONIFER_RESOLVE_QUICK);
    g_assert_cmpint (setup->grid.size[0], ==, CASES[i].across);
    g_assert_cmpint (setup->grid.size[2], ==, CASES[i].slices);
    g_assert_cmpfloat (setup->grid.voxel_mm, ==, CASES[i].voxel_mm);
    g_assert_cmpfloat_with_epsilon (setup->grid.centre_mm.z, CASES[i].z_mm, 1e-6);
  }
  g_autoptr (ConiferProject) offset = test_project (SCAN " --centre 7.5");
  g_autoptr (ConiferSetup) setup = resolve (offset, CONIFER_RESOLVE_QUICK);
  g_assert_cmpfloat_with_epsilon (setup->grid.size[0], 80, 3);
}

static void test_auto_is_remembered (void) {
  g_autoptr (ConiferProject) project = test_project (SCAN " --centre 26");
  g_autoptr (ConiferDataset) dataset = test_dataset (project);
  test_set (project->settings, "--centre auto");
  g_autoptr (ConiferSettings) before = conifer_dataset_complete (dataset, project->settings);
  g_assert_true (conifer_settings_is (before, CONIFER_KEY_CENTRE, "auto"));
  conifer_setup_unref (
      conifer_dataset_resolve (dataset, project->settings, CONIFER_RESOLVE_MEASURE, NULL, NULL));
  test_set (project->settings, "--rings auto --bin 2");
  g_autoptr (ConiferSettings) after = conifer_dataset_complete (dataset, project->settings);
  g_assert_cmpfloat_with_epsilon (conifer_settings_number (after, CONIFER_KEY_CENTRE, 0), 26, 0.25);
  g_assert_cmpint (conifer_settings_origin (after, CONIFER_KEY_CENTRE), ==, CONIFER_ORIGIN_MEASURED);
}

static void test_complete_settings_change_nothing (void) {
  g_autoptr (ConiferProject) project =
      test_project (SCAN " --method mbir --strength 1 --iterations 2 --centre auto");
  g_autoptr (ConiferResult) first = test_reconstruct (project);
  g_autoptr (ConiferDataset) dataset = test_dataset (project);
  g_autoptr (ConiferProject) restored = conifer_project_new (NULL, first->settings);
  g_autoptr (ConiferRun) run = conifer_run_new (dataset, restored, NULL);
  test_await (run, CONIFER_RUN_FINISHED, 2);
  g_autoptr (ConiferResult) second = test_pin (run);
  g_assert_cmpfloat (test_volumes_difference (second, first), ==, 0);
}

static void test_shifts_and_direction (void) {
  g_autoptr (GString) table = g_string_new (NULL);
  for (int view = 0; view < 60; view++)
    g_string_append (table, "2 -1\n");
  test_write_file ("shifts.txt", table->str);
  test_cli (0, "simulate " SCAN " --centre 25.5 --centre-row 18.5 --angle-step -6 -o moved");
  test_cli (0, "reconstruct moved -o truth.tif");
  test_cli (0, "reconstruct moved --centre 23.5 --centre-row 19.5 --shifts shifts.txt --angle-step 6 "
               "--direction reversed -o shifted.tif");
  g_assert_cmpfloat (test_files_difference ("shifted.tif", "truth.tif"), <, 3e-3);
}

static void write_shifts (const char *path, const char *header, int column_sign, int row_sign) {
  g_autoptr (GString) table = g_string_new (header);
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  for (int view = 0; view < 60; view++) {
    int columns = g_rand_int_range (random, -2, 3), rows = g_rand_int_range (random, -1, 2);
    g_string_append_printf (table, "%d, %d, %d\n", view, column_sign * columns, row_sign * rows);
  }
  test_write_file (path, table->str);
}

/* The same images, under scanner's files that have each sign either way. */
static void test_doubtful_signs (void) {
  write_shifts ("jitter.txt", "", 1, 1);
  test_cli (0, "simulate " SCAN " --source-axis 60 --source-detector 120 --pixel 1 --centre 25.5 --shifts "
               "jitter.txt --photons 2e4 --size 40,40,32 -o bruker");
  test_cli (0, "reconstruct bruker -o truth.tif");
  test_command (0, "rm bruker/scan.conifer");
  for (unsigned flips = 0; flips < 16; flips += 3) {
    write_shifts ("bruker/view__TS.csv", "Shifts\nof the source\nview, x, y\n", flips & 1 ? -1 : 1,
                  flips & 2 ? -1 : 1);
    g_autofree char *log = g_strdup_printf (
        "[System]\nCamera Pixel Size (um)=1000\n[Acquisition]\nFilename Prefix=view_\nNumber Of Files=60\n"
        "Number Of Rows=40\nNumber Of Columns=48\nObject to Source (mm)=60\nCamera to Source (mm)=120\nImage "
        "Pixel Size (um)=500\n"
        "Rotation Step (deg)=6\nReference Intensity=20000\nRotation "
        "Direction=%s\n[Reconstruction]\nPostalignment=%d\n",
        flips & 4 ? "CW" : "CC", flips & 8 ? -2 : 2);
    test_write_file ("bruker/view_.log", log);
    test_cli (0, "reconstruct bruker --size 40,40,32 -o settled.tif");
    g_assert_cmpfloat (test_files_difference ("settled.tif", "truth.tif"), <, 1e-3);
  }
  test_cli (0, "reconstruct settled.conifer -o repeated.tif");
  g_assert_cmpfloat (test_files_difference ("repeated.tif", "settled.tif"), ==, 0);
}

static void test_frames (void) {
  g_autoptr (ConiferProject) project =
      test_project (SCAN " --photons 1e4 --view-stride 3 --beam-hardening 0.5");
  g_autoptr (ConiferDataset) dataset = test_dataset (project);
  g_autoptr (ConiferPicture) raw =
      conifer_dataset_projection (dataset, NULL, CONIFER_PIXELS_RAW, 6, NULL, NULL);
  g_assert_true (conifer_dataset_load (dataset, NULL, NULL));
  g_autoptr (ConiferPicture) sinogram =
      conifer_dataset_sinogram (dataset, NULL, CONIFER_PIXELS_RAW, 20, NULL, NULL);
  g_assert_cmpint (sinogram->height, ==, 60);
  const float *row = raw->pixels + (size_t) 20 * 48;
  g_assert_cmpmem (sinogram->pixels + (size_t) 6 * 48, 48 * sizeof (float), row, 48 * sizeof (float));
  g_autoptr (ConiferPicture) before =
      conifer_dataset_projection (dataset, project->settings, CONIFER_PIXELS_NORMALISED, 2, NULL, NULL);
  g_autoptr (ConiferPicture) after =
      conifer_dataset_sinogram (dataset, project->settings, CONIFER_PIXELS_CORRECTED, 20, NULL, NULL);
  double line_integral = -log (row[24] / 1e4);
  g_assert_cmpfloat (line_integral, >, 0.3);
  g_assert_cmpfloat_with_epsilon (before->pixels[20 * 48 + 24], line_integral, 1e-4);
  g_assert_cmpfloat_with_epsilon (after->pixels[2 * 48 + 24], line_integral * (1 + 0.5 * line_integral),
                                  1e-3);
}

static void test_trial_slice (const char *device) {
  static const char *const EDITS[] = { "--method mbir --strength 1", "--centre 24.5 --filter hann",
                                       "--tilt 9", "--rings auto" };
  g_autoptr (ConiferProject) project = test_project (SCAN " --devices %s --precision float", device);
  g_autoptr (ConiferDataset) dataset = test_dataset (project);
  for (size_t i = 0; i < G_N_ELEMENTS (EDITS); i++) {
    g_test_message ("%s", EDITS[i]);
    test_set (project->settings, EDITS[i]);
    g_autoptr (GError) error = NULL;
    /* This one leaves its rows and its engine to the next. */
    conifer_picture_unref (conifer_dataset_trial_slice (dataset, project->settings, 12, NULL, NULL));
    g_autoptr (ConiferPicture) trial =
        conifer_dataset_trial_slice (dataset, project->settings, 13, NULL, &error);
    g_assert_no_error (error);
    test_set (project->settings, "--method fdk");
    g_autoptr (ConiferRun) run = conifer_run_new (dataset, project, NULL);
    g_autoptr (ConiferResult) whole = test_pin (run);
    ConiferResult slice = { { { 48, 48, 1 } }, whole->voxels + (size_t) 13 * 48 * 48 };
    g_assert_cmpfloat (test_volumes_difference (&(ConiferResult){ slice.grid, trial->pixels }, &slice), <,
                       1e-3);
  }
}

static void test_incomplete_geometry (void) {
  static const float FRAMES[2 * 3 * 4] = { 0 };
  g_autoptr (ConiferProject) project = test_project ("--source-axis 10");
  g_autoptr (ConiferDataset) dataset = conifer_dataset_open_memory (FRAMES, 4, 3, 2, project, NULL);
  g_autoptr (GError) error = NULL;
  g_assert_null (conifer_dataset_resolve (dataset, project->settings, CONIFER_RESOLVE_QUICK, NULL, &error));
  g_assert_cmpstr (conifer_setting_error_get_key (error), ==, "source-detector");
  g_autoptr (ConiferSettings) known = conifer_dataset_complete (dataset, project->settings);
  g_assert_true (conifer_settings_is (known, CONIFER_KEY_CENTRE, "1.5"));
  g_assert_true (conifer_settings_is (known, CONIFER_KEY_ANGLE_STEP, "180"));
}

static void test_too_large (void) {
  g_autoptr (ConiferProject) project = test_project (SCAN " --method cg --memory 1K");
  g_autoptr (ConiferSetup) setup = resolve (project, CONIFER_RESOLVE_QUICK);
  g_assert_false (setup->fits);
  test_assert_contains (setup->plan_text, "memory");
}

static void test_unseen_volume (void) {
  g_autoptr (ConiferProject) project = test_project (SCAN " --volume-centre 0,0,90");
  g_autoptr (ConiferSetup) setup = resolve (project, CONIFER_RESOLVE_QUICK);
  g_assert_cmpuint (setup->warnings->len, >, 0);
  g_assert_cmpstr (g_array_index (setup->warnings, ConiferWarning, 0).key, ==, "volume-centre");
}

static void test_cancelled_load (void) {
  g_autoptr (ConiferProject) project = conifer_project_new_demonstration (32);
  g_autoptr (ConiferDataset) dataset = test_dataset (project);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  g_cancellable_cancel (cancellable);
  g_assert_false (conifer_dataset_load (dataset, &(ConiferMonitor){ cancellable }, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

typedef struct {
  ConiferDataset *dataset;
  const ConiferSettings *settings;
  GThread *second;
  int reports[2]; /* that the check is at work, to each asker */
} Askers;

static void count_report (const char *stage, double fraction, void *count) {
  *(int *) count += g_str_equal (stage, "Checking the scan");
}

static void *ask_second (void *data) {
  Askers *askers = data;
  return conifer_dataset_resolve (askers->dataset, askers->settings, CONIFER_RESOLVE_MEASURE,
                                  &(ConiferMonitor){ NULL, count_report, &askers->reports[1] }, NULL);
}

static void start_second (const char *stage, double fraction, void *data) {
  Askers *askers = data;
  count_report (stage, fraction, &askers->reports[0]);
  if (askers->reports[0] > 0 && !askers->second)
    askers->second = g_thread_new ("second", ask_second, askers);
}

static void test_check_is_shared (void) {
  test_cli (0, "simulate --phantom pine-cone --detector 32,8 --views 24 -o asked-twice");
  g_autoptr (ConiferProject) project = test_project ("asked-twice");
  g_autoptr (ConiferDataset) dataset = test_dataset (project);
  Askers askers = { dataset, project->settings };
  g_autoptr (ConiferSetup) first =
      conifer_dataset_resolve (dataset, project->settings, CONIFER_RESOLVE_MEASURE,
                               &(ConiferMonitor){ NULL, start_second, &askers }, NULL);
  g_assert_nonnull (askers.second);
  g_autoptr (ConiferSetup) second = g_thread_join (askers.second);
  g_assert_true (first && second);
  g_assert_cmpint (askers.reports[1], ==, 0);
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  g_test_add_func ("/dataset/default-grid", test_default_grid);
  g_test_add_func ("/dataset/auto-is-remembered", test_auto_is_remembered);
  g_test_add_func ("/dataset/complete-settings", test_complete_settings_change_nothing);
  g_test_add_func ("/dataset/shifts-and-direction", test_shifts_and_direction);
  g_test_add_func ("/dataset/doubtful-signs", test_doubtful_signs);
  g_test_add_func ("/dataset/frames", test_frames);
  test_add_for_devices ("/dataset/trial-slice", test_trial_slice);
  g_test_add_func ("/dataset/incomplete-geometry", test_incomplete_geometry);
  g_test_add_func ("/dataset/too-large", test_too_large);
  g_test_add_func ("/dataset/unseen-volume", test_unseen_volume);
  g_test_add_func ("/dataset/cancelled-load", test_cancelled_load);
  g_test_add_func ("/dataset/check-is-shared", test_check_is_shared);
  return test_cli_run_tests ();
}
