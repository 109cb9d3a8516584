/* What the window keeps through a crash, and through a device's failure. */
#include "steps.h"

#include "app/support/latest-task.h"
#include "device/faults.h"

static GPtrArray *list_autosaves (void) {
  conifer_background_drain ();
  g_autofree char *folder = g_build_filename (g_get_user_state_dir (), "conifer", "autosave", NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  for (const char *name = NULL; dir && (name = g_dir_read_name (dir));)
    if (g_str_has_suffix (name, CONIFER_PROJECT_SUFFIX))
      g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
  return paths;
}

static guint count_autosaves (void) {
  g_autoptr (GPtrArray) paths = list_autosaves ();
  return paths->len;
}

/* A crash leaves the file as it is on the disk at that moment, with nobody holding it. */
static void test_crash (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  steps_type_setting (fixture, "tilt", "1.25");
  g_autoptr (GPtrArray) paths = list_autosaves ();
  g_autofree char *text = NULL, *scan = g_strdup (conifer_document_get_path (fixture->models->document));
  g_assert_cmpuint (paths->len, ==, 1);
  g_assert_true (g_file_get_contents (paths->pdata[0], &text, NULL, NULL));
  gtk_window_destroy (GTK_WINDOW (fixture->window));
  driver_replace_window (fixture);
  g_assert_cmpuint (count_autosaves (), ==, 0);

  g_assert_true (g_file_set_contents (paths->pdata[0], text, -1, NULL));
  conifer_window_offer_lost_work (fixture->window);
  steps_answer ("=_Restore");
  steps_await_outlook (fixture);
  g_assert_cmpstr (conifer_document_get_path (fixture->models->document), ==, scan);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_TILT), ==, "1.25");
  g_assert_true (conifer_document_is_modified (fixture->models->document));
  g_assert_cmpuint (count_autosaves (), ==, 1);
  g_assert_false (g_file_test (paths->pdata[0], G_FILE_TEST_EXISTS));
}

static void test_open_work_is_not_offered (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  g_assert_cmpuint (count_autosaves (), ==, 1);
  ConiferWindow *second = conifer_window_new (gtk_window_get_application (GTK_WINDOW (fixture->window)));
  conifer_window_offer_lost_work (second);
  conifer_background_drain ();
  g_assert_null (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG));
  gtk_window_destroy (GTK_WINDOW (second));
  g_assert_cmpuint (count_autosaves (), ==, 1);
}

static void test_logging_out (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  steps_type_setting (fixture, "tilt", "1.25");
  conifer_window_close_unasked (fixture->window);
  driver_replace_window (fixture);
  conifer_window_offer_lost_work (fixture->window);
  steps_answer ("=_Discard");
  g_assert_cmpuint (count_autosaves (), ==, 0);
  g_assert_null (conifer_document_get_name (fixture->models->document));
}

static void fail_in_mid_run (Fixture *fixture) {
  steps_open_demonstration (fixture, "--devices cpu,cpu --iterations 1 --strength 3");
  steps_reconstruct (fixture);
  conifer_fault_arm (CONIFER_FAULT_LAUNCH, 1);
  driver_press ("F7");
  WAIT_UNTIL (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG));
  g_assert_true (driver_shows_text (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG), "Injected failure"));
  g_assert_cmpint (steps_shown (fixture)->iteration, ==, 1);
  g_assert_false (g_action_group_get_action_enabled (G_ACTION_GROUP (fixture->window), "save-volume"));
}

static void test_going_on_with_the_cpu (Fixture *fixture) {
  fail_in_mid_run (fixture);
  steps_answer ("=_Use the CPU");
  WAIT_UNTIL (steps_status (fixture).state == CONIFER_RUN_FINISHED);
  steps_await_state (fixture, CONIFER_RUN_FINISHED);
  g_assert_cmpstr (conifer_settings_text (steps_shown (fixture)->settings, CONIFER_KEY_DEVICES), ==, "cpu");
  g_assert_cmpstr (conifer_settings_text (steps_shown (fixture)->settings, CONIFER_KEY_STRENGTH), ==, "3");
}

static void test_deciding_later (Fixture *fixture) {
  fail_in_mid_run (fixture);
  steps_answer ("=_Later");
  g_assert_true (driver_shows_text (driver_find (fixture->window, "run_bar"), "Injected failure"));
  g_assert_cmpint (steps_shown (fixture)->iteration, ==, 1);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_STRENGTH), ==, "3");
}

static void on_restarting (char **place, const char *path) {
  *place = g_strdup (path);
}

static void test_restarting (Fixture *fixture) {
  g_autofree char *path = NULL;
  fail_in_mid_run (fixture);
  g_signal_connect_swapped (fixture->window, "restarting", G_CALLBACK (on_restarting), &path);
  steps_answer ("=_Restart");
  driver_replace_window (fixture);
  conifer_window_open (fixture->window, CONIFER_OPEN_RECOVERED, path, NULL, FALSE);
  steps_await_outlook (fixture);
  g_assert_true (conifer_document_is_simulated (fixture->models->document));
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_STRENGTH), ==, "3");
  g_assert_cmpuint (count_autosaves (), ==, 0);
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/recovery/crash", test_crash);
  driver_add_test ("/recovery/open-work-is-not-offered", test_open_work_is_not_offered);
  driver_add_test ("/recovery/logging-out", test_logging_out);
  driver_add_test ("/recovery/going-on-with-the-cpu", test_going_on_with_the_cpu);
  driver_add_test ("/recovery/deciding-later", test_deciding_later);
  driver_add_test ("/recovery/restarting", test_restarting);
  return driver_run ();
}
