/* Opening, queueing and saving, without the file chooser. */
#include "steps.h"

#include "app/model/preferences.h"
#include "app/support/latest-task.h"
#include "app/window-private.h"
#include "support/shared-data.h"

static void test_failure_keeps_what_is_open (Fixture *fixture) {
  g_autofree char *path = steps_path (fixture, "a <b> & c.tif");
  g_assert_true (g_file_set_contents (path, "not an image", -1, NULL));
  steps_open_demonstration (fixture, "--iterations 1");
  steps_reconstruct (fixture);
  gtk_widget_activate_action_variant (GTK_WIDGET (fixture->window), "win.open-path",
                                      g_variant_new_bytestring (path));
  WAIT_UNTIL (driver_shows_text (fixture->window, "a <b> & c.tif"));
  g_assert_true (conifer_document_is_simulated (fixture->models->document));
  g_assert_true (steps_status (fixture).has_volume);
}

/* Xvfb has no file manager to drag from, so the drop is handed to the window's drop target. */
static void test_drop (Fixture *fixture) {
  g_autofree char *beads = test_shared_path ("scans/beads");
  if (!beads)
    return;
  g_autoptr (GFile) folder = g_file_new_for_path (beads);
  g_autoptr (GListModel) controllers = gtk_widget_observe_controllers (GTK_WIDGET (fixture->window));
  g_auto (GValue) value = G_VALUE_INIT;
  gboolean taken = FALSE;
  g_value_set_boxed (g_value_init (&value, GDK_TYPE_FILE_LIST), &(GSList){ folder });
  for (guint i = 0; i < g_list_model_get_n_items (controllers); i++) {
    g_autoptr (GObject) controller = g_list_model_get_item (controllers, i);
    if (GTK_IS_DROP_TARGET (controller))
      g_signal_emit_by_name (controller, "drop", &value, 0.0, 0.0, &taken);
  }
  g_assert_true (taken);
  WAIT_UNTIL (driver_shows_text (fixture->window, "120 views"));

  g_auto (GStrv) recent = NULL;
  g_object_get (conifer_preferences_get (), "recent-inputs", &recent, NULL);
  g_assert_cmpstr (recent[0], ==, beads);
}

static void test_cancel_loading (Fixture *fixture) {
  g_autoptr (ConiferSettings) slow = steps_settings ("--size 256,256,256 --views 1500 --devices cpu");
  conifer_window_open (fixture->window, CONIFER_OPEN_DEMONSTRATION, NULL, slow, TRUE);
  WAIT_UNTIL (conifer_document_get_loading (fixture->models->document).fraction > 0);
  driver_click (driver_find (fixture->window, "loading_page/=_Cancel"));
  conifer_background_drain ();
  g_assert_null (conifer_document_get_name (fixture->models->document));
  g_assert_true (driver_shows_text (fixture->window, "Reconstruct a Scan"));
}

static void test_queue (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  g_autofree char *beads = test_shared_path ("scans/beads"), *missing = steps_path (fixture, "missing");
  g_autofree char *first = steps_path (fixture, "beads-volume.tif"),
                  *second = steps_path (fixture, "beads-volume-2.tif");
  g_assert_true (g_file_set_contents (first, "earlier work", -1, NULL));
  conifer_scan_queue_set_folder (fixture->models->queue, fixture->folder);
  driver_press ("alt+4");
  GtkWidget *page = driver_find (fixture->window, "queue_page");
  conifer_queue_page_add (CONIFER_QUEUE_PAGE (page), missing);
  conifer_queue_page_add (CONIFER_QUEUE_PAGE (page), beads);
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved: 1. Failed: 1."));

  g_autofree char *earlier = NULL;
  g_assert_true (g_file_get_contents (first, &earlier, NULL, NULL));
  g_assert_cmpstr (earlier, ==, "earlier work");
  driver_click (driver_find (page, "=View"));
  WAIT_UNTIL (conifer_document_get_volume (fixture->models->document));
  g_assert_cmpstr (conifer_document_get_path (fixture->models->document), ==, second);
  steps_assert_beads (conifer_document_get_volume (fixture->models->document));
}

static void test_opening_starts_nothing (Fixture *fixture) {
  g_autofree char *beads = test_shared_path ("scans/beads");
  if (!beads)
    return;
  g_autofree char *path = steps_path (fixture, "scan.conifer");
  g_autofree char *flags = g_strdup_printf (
      BEADS_FLAGS "--method sirt --checkpoint '%s/progress' --checkpoint-seconds 0", fixture->folder);
  g_autoptr (ConiferSettings) settings = steps_settings (flags);
  g_autoptr (ConiferProject) project = conifer_project_new (beads, settings);
  g_assert_true (conifer_project_write (project, path, TRUE, NULL));

  /* Nor does the run that it displaces pass on to it. */
  steps_open_demonstration (fixture, "--iterations 100000");
  driver_press ("F5");
  WAIT_UNTIL (steps_status (fixture).iteration > 0);
  gtk_widget_activate_action (GTK_WIDGET (fixture->window), "win.open-path", "^ay", path);
  steps_await_outlook (fixture);
  g_assert_nonnull (steps_setting (fixture, CONIFER_KEY_CHECKPOINT));
  g_assert_null (conifer_reconstruction_get_run (fixture->models->reconstruction));
  g_assert_false (conifer_reconstruction_is_working (fixture->models->reconstruction));
  g_assert_cmpint (steps_count_files (fixture->folder), ==, 1);
}

static void test_another_save_is_no_answer (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  g_autofree char *path = steps_path (fixture, "table.csv");
  g_autoptr (GBytes) table = g_bytes_new_static ("1\n", 2);
  steps_reconstruct (fixture);
  conifer_saver_save_bytes (fixture->window->saver, (ConiferDestination){ path }, table);
  gtk_window_close (GTK_WINDOW (fixture->window));
  WAIT_UNTIL (!fixture->window || driver_shows_text (fixture->window, "Saved as table.csv"));
  g_assert_nonnull (fixture->window);
  steps_answer ("=_Cancel");
  g_assert_true (conifer_reconstruction_is_unsaved (fixture->models->reconstruction));
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/files/failure-keeps-what-is-open", test_failure_keeps_what_is_open);
  driver_add_test ("/files/drop", test_drop);
  driver_add_test ("/files/cancel-loading", test_cancel_loading);
  driver_add_test ("/files/queue", test_queue);
  driver_add_test ("/files/opening-starts-nothing", test_opening_starts_nothing);
  driver_add_test ("/files/another-save-is-no-answer", test_another_save_is_no_answer);
  return driver_run ();
}
