/* Taking settings to other scans: presets, the queue, and projects whose scan has changed. */
#include "steps.h"

#include "app/model/presets.h"
#include "app/window-private.h"

#include <glib/gstdio.h>

#define AWKWARD "../<b>_x_ & 50% [é]"

static void open_path (Fixture *fixture, const char *path) {
  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, path, NULL, FALSE);
  steps_await_outlook (fixture);
}

static char *save_project (Fixture *fixture) {
  char *path = steps_path (fixture, "first.conifer");
  conifer_saver_save_project (fixture->window->saver, (ConiferDestination){ path });
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved as first.conifer"));
  return path;
}

static double centre_in_use (Fixture *fixture) {
  return conifer_settings_number (
      conifer_outlook_get_settings (conifer_document_get_outlook (fixture->models->document)),
      CONIFER_KEY_CENTRE, NAN);
}

static void test_queue_measures_each_scan (Fixture *fixture) {
  static const double centres[] = { 21, 26 };
  steps_open_small_scan (fixture, "--pixel 1.5 --centre auto");
  steps_reconstruct (fixture);
  g_autofree char *project = save_project (fixture);
  open_path (fixture, project);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_CENTRE), ==, "auto");
  g_assert_cmpfloat_with_epsilon (centre_in_use (fixture), 23.5, 0.3);
  for (size_t i = 0; i < G_N_ELEMENTS (centres); i++) {
    g_autofree char *scan = steps_make_scan (fixture, i ? "right" : "left", centres[i]);
    conifer_queue_page_add (fixture->window->queue_page, scan);
  }
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved: 2. Failed: 0."));
  for (size_t i = 0; i < G_N_ELEMENTS (centres); i++) {
    g_autofree char *path = steps_path (fixture, i ? "right-volume.conifer" : "left-volume.conifer");
    g_autoptr (ConiferProject) result = conifer_project_read (path, NULL);
    const ConiferFound *found =
        conifer_found_recall (result->found, CONIFER_KEY_CENTRE, result->settings, result->input);
    g_assert_cmpfloat_with_epsilon (g_ascii_strtod (found->text, NULL), centres[i], 0.3);
  }
  /* A parallel beam shows no handedness, and the row says so. */
  ConiferQueued *row = conifer_scan_queue_get_all (fixture->models->queue)->pdata[0];
  g_assert_nonnull (strstr (row->message, "mirror image"));
}

static void click_in_presets (Fixture *fixture, const char *button) {
  GtkWidget *menu = driver_find (fixture->window, "preset_menu");
  driver_focus (GTK_WIDGET (fixture->window));
  driver_click (driver_find (menu, "presets"));
  WAIT_UNTIL (driver_find_type (menu, GTK_TYPE_POPOVER));
  g_assert_true (gtk_widget_activate (driver_find (menu, button)));
}

static void give_a_name (const char *name) {
  WAIT_UNTIL (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG));
  gtk_editable_set_text (
      GTK_EDITABLE (driver_find_type (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG), GTK_TYPE_ENTRY)), name);
  steps_answer ("=_Save");
}

static void assert_presets (const char *const *expected) {
  g_auto (GStrv) names = conifer_presets_list ();
  g_assert_cmpstrv (names, expected);
}

static void test_presets (Fixture *fixture) {
  steps_open_small_scan (fixture, "--pixel 1.5 --filter cosine");
  click_in_presets (fixture, "=Save as a Preset…");
  give_a_name ("plain");
  conifer_document_edit (fixture->models->document, CONIFER_KEY_FILTER, "hann", 0, NULL);
  click_in_presets (fixture, "=Save as a Preset…");
  give_a_name ("plain");
  steps_answer ("=_Replace");
  click_in_presets (fixture, "=Rename");
  give_a_name (AWKWARD);
  assert_presets ((const char *[]){ AWKWARD, NULL });

  g_autofree char *other = steps_make_scan (fixture, "other", 26);
  open_path (fixture, other);
  click_in_presets (fixture, "list/apply");
  WAIT_UNTIL (driver_shows_text (fixture->window, "those of “" AWKWARD "”"));
  steps_await_outlook (fixture);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_FILTER), ==, "hann");
  g_assert_cmpfloat_with_epsilon (centre_in_use (fixture), 26, 0.3);
  conifer_document_travel (fixture->models->document, -1);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_FILTER), ==, "ram-lak");

  click_in_presets (fixture, "=Delete");
  steps_answer ("=_Delete");
  assert_presets ((const char *[]){ NULL });
}

/* The project is saved before any run. */
static void test_changed_scan (Fixture *fixture) {
  steps_open_small_scan (fixture, "--pixel 1.5 --filter hann");
  g_autofree char *project = save_project (fixture), *scan = steps_path (fixture, "scan"),
                  *earlier = steps_path (fixture, "earlier");
  steps_open_demonstration (fixture, "");
  g_assert_no_errno (g_rename (scan, earlier));
  g_free (steps_make_scan (fixture, "scan", 26));

  open_path (fixture, project);
  steps_await_question ("The Scan Has Changed");
  g_assert_true (conifer_document_is_simulated (fixture->models->document));
  steps_answer ("=_Use Its Settings");
  steps_await_outlook (fixture);
  g_assert_cmpstr (conifer_document_get_path (fixture->models->document), ==, scan);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_FILTER), ==, "hann");
  g_assert_cmpfloat_with_epsilon (centre_in_use (fixture), 26, 0.3);
}

static void test_autosave_of_the_first_release (Fixture *fixture) {
  g_autofree char *scan = steps_make_scan (fixture, "scan", 23.5);
  g_autofree char *folder = g_build_filename (g_get_user_state_dir (), "conifer", "autosave", NULL);
  g_autofree char *path = g_build_filename (folder, "lost.conifer", NULL);
  g_autofree char *text = g_strdup_printf ("[Conifer]\nversion=1\ninput=../../../../..%s\n\n[Settings]\n"
                                           "values=attenuation\nbeam=parallel\npixel=1.5\nangle-step=6\n"
                                           "centre=23.25\ntilt=auto\ndevices=cpu\n",
                                           scan);
  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
  conifer_window_offer_lost_work (fixture->window);
  steps_answer ("=_Restore");
  steps_await_outlook (fixture);
  g_assert_cmpstr (conifer_document_get_path (fixture->models->document), ==, scan);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_TILT), ==, "auto");
  g_assert_cmpfloat (centre_in_use (fixture), ==, 23.25);
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/recipes/queue-measures-each-scan", test_queue_measures_each_scan);
  driver_add_test ("/recipes/presets", test_presets);
  driver_add_test ("/recipes/changed-scan", test_changed_scan);
  driver_add_test ("/recipes/autosave-of-the-first-release", test_autosave_of_the_first_release);
  return driver_run ();
}
