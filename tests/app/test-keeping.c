/* A volume that took work is never dropped without a word. */
#include "steps.h"

#include "app/viewer/scene.h"
#include "app/window-private.h"
#include "volume/result-file.h"

#define MBIR_FLAGS "--pixel 1.5 --centre 23.5 --method mbir --strength 1 "

static ConiferResult *copy_volume (Fixture *fixture) {
  return conifer_run_pin (conifer_reconstruction_get_run (fixture->models->reconstruction), NULL, NULL);
}

static void assert_same (const ConiferResult *a, const ConiferResult *b) {
  g_assert_nonnull (a);
  g_assert_cmpmem (a->voxels, conifer_grid_voxels (&a->grid) * sizeof (float), b->voxels,
                   conifer_grid_voxels (&b->grid) * sizeof (float));
}

static guint count_kept (Fixture *fixture) {
  g_autoptr (GPtrArray) unsaved = conifer_keeper_list_unsaved (fixture->models->keeper);
  return unsaved->len;
}

static const ConiferPin *last_pin (Fixture *fixture) {
  const GPtrArray *pins = conifer_pins_get_all (fixture->models->pins);
  return g_ptr_array_index (pins, pins->len - 1);
}

static void edit (Fixture *fixture, ConiferKey key, const char *text) {
  g_assert_true (conifer_document_edit (fixture->models->document, key, text, 0, NULL));
}

static ConiferResult *finish_mbir (Fixture *fixture) {
  steps_open_small_scan (fixture, MBIR_FLAGS "--iterations 3");
  steps_reconstruct (fixture);
  return copy_volume (fixture);
}

static void test_another_method (Fixture *fixture) {
  g_autoptr (ConiferResult) mbir = finish_mbir (fixture);
  edit (fixture, CONIFER_KEY_METHOD, "fdk");
  steps_reconstruct (fixture);
  g_assert_true (steps_shown (fixture)->is_fdk);
  g_assert_true (driver_shows_text (fixture->window, "iteration 3” is kept as a pin"));
  assert_same (last_pin (fixture)->result, mbir);
  g_assert_cmpstr (conifer_settings_text (last_pin (fixture)->settings, CONIFER_KEY_METHOD), ==, "mbir");

  /* A quick FDK is not worth a pin of its own. */
  steps_reconstruct (fixture);
  g_assert_cmpuint (count_kept (fixture), ==, 1);
}

static void test_saved_or_pinned_already (Fixture *fixture) {
  g_autoptr (ConiferResult) mbir = finish_mbir (fixture);
  g_autofree char *path = steps_path (fixture, "volume.tif");
  conifer_saver_save_volume (fixture->window->saver, (ConiferDestination){ path });
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved as volume.tif"));
  steps_reconstruct (fixture);
  g_assert_cmpuint (conifer_pins_get_all (fixture->models->pins)->len, ==, 1);

  driver_press ("ctrl+p");
  steps_reconstruct (fixture);
  g_assert_cmpuint (conifer_pins_get_all (fixture->models->pins)->len, ==, 2);
  assert_same (last_pin (fixture)->result, mbir);
}

/* One edit of each depth: the scan is read again, the solver starts again, and FDK takes over. */
static void test_edits_of_a_paused_run (Fixture *fixture) {
  static const struct {
    ConiferKey key;
    const char *text;
  } edits[] = { { CONIFER_KEY_RAW_HEADER, "8" },
                { CONIFER_KEY_CENTRE, "24" },
                { CONIFER_KEY_METHOD, "fdk" } };
  steps_open_small_scan (fixture, MBIR_FLAGS "--iterations 100000");
  driver_press ("F5");
  WAIT_UNTIL (steps_status (fixture).iteration > 0);
  driver_press ("F6");
  for (guint i = 0; i < G_N_ELEMENTS (edits); i++) {
    steps_await_state (fixture, CONIFER_RUN_PAUSED);
    ConiferRunStatus before = steps_status (fixture);
    driver_press ("F7");
    WAIT_UNTIL (steps_status (fixture).iteration > before.iteration);
    steps_await_state (fixture, CONIFER_RUN_PAUSED);
    g_autoptr (ConiferResult) volume = copy_volume (fixture);
    edit (fixture, edits[i].key, edits[i].text);
    WAIT_UNTIL (steps_status (fixture).run_number > before.run_number);
    g_assert_cmpuint (count_kept (fixture), ==, i + 1);
    assert_same (last_pin (fixture)->result, volume);
  }
  steps_await_state (fixture, CONIFER_RUN_FINISHED);
}

static void test_edit_of_a_long_run (Fixture *fixture) {
  steps_open_small_scan (fixture, MBIR_FLAGS "--iterations 100000");
  driver_press ("F5");
  WAIT_UNTIL (conifer_reconstruction_holds_work (fixture->models->reconstruction));
  ConiferRunStatus before = steps_status (fixture);
  g_assert_cmpint (before.state, ==, CONIFER_RUN_SOLVING);
  edit (fixture, CONIFER_KEY_CENTRE, "24");
  WAIT_UNTIL (steps_status (fixture).run_number > before.run_number && steps_status (fixture).iteration > 0);
  g_assert_cmpint (last_pin (fixture)->result->iteration, >=, before.iteration);
  g_assert_cmpstr (conifer_settings_text (last_pin (fixture)->settings, CONIFER_KEY_CENTRE), ==, "23.5");
}

static void test_no_room (Fixture *fixture) {
  g_autoptr (ConiferResult) mbir = finish_mbir (fixture);
  g_autoptr (ConiferSetup) setup =
      conifer_run_dup_setup (conifer_reconstruction_get_run (fixture->models->reconstruction));
  g_autofree char *just_the_run = g_strdup_printf ("%zu", setup->host_bytes);
  guint run_number = steps_status (fixture).run_number;
  edit (fixture, CONIFER_KEY_METHOD, "fdk");
  edit (fixture, CONIFER_KEY_HOST_MEMORY, just_the_run);
  driver_press ("F5");
  steps_await_question ("no memory to keep it");
  steps_answer ("=_Cancel");
  g_assert_cmpint (steps_status (fixture).state, ==, CONIFER_RUN_FINISHED);
  g_autoptr (ConiferResult) spared = copy_volume (fixture);
  assert_same (spared, mbir);

  driver_focus (GTK_WIDGET (fixture->window));
  driver_press ("F5");
  steps_answer ("=_Discard");
  WAIT_UNTIL (steps_status (fixture).run_number > run_number);
  steps_await_state (fixture, CONIFER_RUN_FINISHED);
  g_assert_cmpuint (count_kept (fixture), ==, 0);
}

static void test_question_names_every_loss (Fixture *fixture) {
  g_autoptr (ConiferResult) mbir = finish_mbir (fixture);
  g_autofree char *path = steps_path (fixture, "volume.tif");
  edit (fixture, CONIFER_KEY_METHOD, "fdk");
  steps_reconstruct (fixture);
  conifer_saver_save_volume (fixture->window->saver, (ConiferDestination){ path });
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved as volume.tif"));
  driver_press ("ctrl+d");
  steps_await_question ("iteration 3” has not been saved");
  steps_answer ("=_Cancel");

  edit (fixture, CONIFER_KEY_METHOD, "mbir");
  edit (fixture, CONIFER_KEY_ITERATIONS, "100000");
  driver_focus (GTK_WIDGET (fixture->window));
  driver_press ("alt+4");
  driver_click (driver_find (fixture->window, "add_open"));
  driver_press ("ctrl+q");
  steps_await_question ("iteration 3” has not been saved");
  steps_await_question ("Scans in the queue");
  steps_answer ("=_Cancel");
  assert_same (last_pin (fixture)->result, mbir);
}

static void test_pins_outlive_a_logout (Fixture *fixture) {
  g_autoptr (ConiferResult) mbir = finish_mbir (fixture);
  edit (fixture, CONIFER_KEY_METHOD, "fdk");
  steps_reconstruct (fixture);
  conifer_worksheet_add (
      conifer_viewer_get_scene (fixture->viewer)->worksheet,
      &(ConiferGauge){ CONIFER_GAUGE_RULER, NULL, { { 0, 0, 0 }, { 5, 0, 0 } }, { 1, 0, 0 }, { 0, 1, 0 } });
  conifer_window_close_unasked (fixture->window);
  driver_replace_window (fixture);
  driver_click (driver_find_type (driver_find (fixture->window, "recent"), ADW_TYPE_ACTION_ROW));
  WAIT_UNTIL (conifer_document_get_volume (fixture->models->document));
  assert_same (conifer_document_get_volume (fixture->models->document), mbir);
  g_assert_cmpuint (conifer_viewer_get_scene (fixture->viewer)->worksheet->gauges->len, ==, 1);
}

/* The program writes its timings when its run has ended. */
static void test_signals (Fixture *fixture) {
  g_autoptr (ConiferResult) mbir = finish_mbir (fixture);
  g_autofree char *scan = steps_path (fixture, "scan");
  g_autofree char *line =
      g_strdup_printf ("'%s' '%s' --run " SMALL_FLAGS MBIR_FLAGS "--iterations 3",
                       g_test_get_filename (G_TEST_BUILT, "app/conifer-twin", NULL), scan);
  g_auto (GStrv) words = NULL;
  g_assert_true (g_shell_parse_argv (line, NULL, &words, NULL));
  for (int i = 0; i < 2; i++) {
    g_autofree char *timings = steps_path (fixture, i ? "term.json" : "hup.json");
    g_autofree char *path = steps_path (fixture, i ? "scan-volume-2.tif" : "scan-volume.tif");
    g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_setenv (launcher, "CONIFER_TIMINGS", timings, TRUE);
    /* Unlike the tests, it unloads GL drivers; see view/keep-libraries.c. */
    g_subprocess_launcher_setenv (launcher, "LSAN_OPTIONS", "detect_leaks=0", TRUE);
    g_autoptr (GSubprocess) program =
        g_subprocess_launcher_spawnv (launcher, (const char *const *) words, NULL);
    g_autofree char *said = NULL;
    WAIT_UNTIL (g_file_test (timings, G_FILE_TEST_EXISTS));
    g_subprocess_send_signal (program, i ? SIGTERM : SIGHUP);
    g_assert_true (g_subprocess_communicate_utf8 (program, NULL, NULL, NULL, &said, NULL));
    if (!g_subprocess_get_successful (program))
      g_error ("The window ended badly: %s", said);
    g_assert_nonnull (strstr (said, path));
    g_autoptr (ConiferResult) kept = conifer_result_read (path, NULL, NULL);
    assert_same (kept, mbir);
  }
}

int main (int argc, char **argv) {
  (void) signal (SIGHUP, SIG_DFL); /* under nohup, the program would inherit its being ignored */
  driver_init (&argc, &argv);
  driver_add_test ("/keeping/another-method", test_another_method);
  driver_add_test ("/keeping/saved-or-pinned-already", test_saved_or_pinned_already);
  driver_add_test ("/keeping/edits-of-a-paused-run", test_edits_of_a_paused_run);
  driver_add_test ("/keeping/edit-of-a-long-run", test_edit_of_a_long_run);
  driver_add_test ("/keeping/no-room", test_no_room);
  driver_add_test ("/keeping/question-names-every-loss", test_question_names_every_loss);
  driver_add_test ("/keeping/pins-outlive-a-logout", test_pins_outlive_a_logout);
  driver_add_test ("/keeping/signals", test_signals);
  return driver_run ();
}
