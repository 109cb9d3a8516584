#include "steps.h"

#include "scan/simulation.h"
#include "support/shared-data.h"

#include <glib/gstdio.h>

ConiferSettings *steps_settings (const char *flags) {
  g_autofree char *line = g_strconcat ("conifer ", flags, NULL);
  g_auto (GStrv) words = NULL;
  g_autoptr (GError) error = NULL;
  int count = 0;
  g_assert_true (g_shell_parse_argv (line, &count, &words, NULL));
  g_autofree char **argv = g_memdup2 (words, (count + 1) * sizeof (char *));
  ConiferSettings *settings = conifer_settings_new ();
  conifer_settings_take_flags (settings, &count, argv, &error);
  g_assert_no_error (error);
  g_assert_cmpint (count, ==, 1);
  return settings;
}

void steps_await_outlook (Fixture *fixture) {
  ConiferDocument *document = fixture->models->document;
  ConiferOutlook *outlook = conifer_document_get_outlook (document);
  WAIT_UNTIL (!conifer_document_get_loading (document).active && conifer_outlook_is_settled (outlook)
              && !conifer_outlook_is_examining (outlook));
  driver_settle (fixture);
}

gboolean steps_open_shared (Fixture *fixture, const char *scan, const char *flags) {
  g_autofree char *relative = g_build_filename ("scans", scan, NULL);
  g_autofree char *path = test_shared_path (relative);
  if (!path)
    return FALSE;
  g_autoptr (ConiferSettings) settings = steps_settings (flags);
  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, path, settings, FALSE);
  steps_await_outlook (fixture);
  g_assert_nonnull (conifer_document_get_dataset (fixture->models->document));
  return TRUE;
}

void steps_open_demonstration (Fixture *fixture, const char *flags) {
  g_autofree char *all = g_strconcat ("--size 32,32,32 --devices cpu --strength 1 ", flags, NULL);
  g_autoptr (ConiferSettings) settings = steps_settings (all);
  conifer_window_open (fixture->window, CONIFER_OPEN_DEMONSTRATION, NULL, settings, FALSE);
  steps_await_outlook (fixture);
  g_assert_no_error (conifer_document_get_problem (fixture->models->document));
}

char *steps_make_scan (Fixture *fixture, const char *name, double centre) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferSettings) settings =
      steps_settings (SMALL_FLAGS "--phantom pine-cone --detector 48,8 --views 60 --pixel 1.5");
  char *folder = steps_path (fixture, name);
  g_autofree char *project = g_build_filename (folder, CONIFER_FOLDER_PROJECT, NULL);
  conifer_settings_set_numbers (settings, CONIFER_KEY_CENTRE, &centre, 1, CONIFER_ORIGIN_TYPED, NULL);
  conifer_simulation_save (settings, (ConiferDestination){ folder }, NULL, &error);
  g_assert_no_error (error);
  g_assert_no_errno (g_remove (project));
  return folder;
}

void steps_open_small_scan (Fixture *fixture, const char *flags) {
  g_autofree char *folder = steps_make_scan (fixture, "scan", 23.5),
                  *all = g_strconcat (SMALL_FLAGS, flags, NULL);
  g_autoptr (ConiferSettings) settings = steps_settings (all);
  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, folder, settings, FALSE);
  steps_await_outlook (fixture);
  g_assert_no_error (conifer_document_get_problem (fixture->models->document));
}

GtkWidget *steps_find_row (Fixture *fixture, const char *name) {
  g_autofree char *path = g_strconcat ("sidebar/groups/", name, NULL);
  return driver_find (fixture->window, path);
}

GtkWidget *steps_show_setting (Fixture *fixture, const char *name) {
  g_assert_true (gtk_widget_activate_action (GTK_WIDGET (fixture->window), "win.show-setting", "s", name));
  driver_settle (fixture);
  return steps_find_row (fixture, name);
}

void steps_type_setting (Fixture *fixture, const char *name, const char *text) {
  driver_click (driver_find (steps_show_setting (fixture, name), "control"));
  driver_press ("ctrl+a BackSpace");
  driver_type (text);
  driver_press ("Return");
}

void steps_choose_path (Fixture *fixture, const char *path) {
  WAIT_UNTIL (driver_find_dialog (GTK_TYPE_FILE_CHOOSER_DIALOG));
  driver_focus (driver_find_dialog (GTK_TYPE_FILE_CHOOSER_DIALOG));
  driver_press ("ctrl+l");
  /* Set at once: on a slow machine the chooser's completion of a half-typed path swallows the rest. */
  GtkWindow *dialog = GTK_WINDOW (driver_find_dialog (GTK_TYPE_FILE_CHOOSER_DIALOG));
  WAIT_UNTIL (GTK_IS_EDITABLE (gtk_window_get_focus (dialog)));
  gtk_editable_set_text (GTK_EDITABLE (gtk_window_get_focus (dialog)), path);
  /* The chooser ignores Enter until it has read the folder; one Enter too many would reach the main window.
   */
  gint64 deadline_us = driver_deadline ();
  for (gint64 again_us = 0; driver_find_dialog (GTK_TYPE_FILE_CHOOSER_DIALOG);
       driver_turn (deadline_us, "the chooser to close"))
    if (driver_find_dialog (GTK_TYPE_MESSAGE_DIALOG)) {
      gtk_dialog_response (GTK_DIALOG (driver_find_dialog (GTK_TYPE_MESSAGE_DIALOG)), GTK_RESPONSE_ACCEPT);
    } else if (g_get_monotonic_time () > again_us) {
      driver_press ("Return");
      again_us = g_get_monotonic_time () + (gint64) 5 * G_USEC_PER_SEC;
    }
  if (fixture)
    driver_focus (GTK_WIDGET (fixture->window));
}

ConiferRunStatus steps_status (Fixture *fixture) {
  return conifer_reconstruction_get_status (fixture->models->reconstruction);
}

const ConiferSnapshot *steps_shown (Fixture *fixture) {
  return conifer_volume_page_get_shown (conifer_window_get_volume_page (fixture->window));
}

const char *steps_setting (Fixture *fixture, ConiferKey key) {
  return conifer_settings_text (conifer_document_get_settings (fixture->models->document), key);
}

static gboolean has_reached (Fixture *fixture, ConiferRunState state) {
  ConiferRunStatus status = steps_status (fixture);
  const ConiferSnapshot *shown = steps_shown (fixture);
  if (status.state == CONIFER_RUN_FAILED && state != CONIFER_RUN_FAILED)
    g_assert_no_error (
        conifer_run_dup_error (conifer_reconstruction_get_run (fixture->models->reconstruction)));
  return status.state == state && shown && shown->run_number == status.run_number
         && shown->iteration == status.iteration;
}

void steps_await_state (Fixture *fixture, ConiferRunState state) {
  WAIT_UNTIL (has_reached (fixture, state));
  driver_settle (fixture);
}

void steps_reconstruct (Fixture *fixture) {
  guint earlier = steps_status (fixture).run_number;
  driver_press ("F5");
  WAIT_UNTIL (steps_status (fixture).run_number > earlier);
  steps_await_state (fixture, CONIFER_RUN_FINISHED);
  WAIT_UNTIL (conifer_keeper_can_pin (fixture->models->keeper));
}

void steps_answer (const char *button) {
  WAIT_UNTIL (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG));
  g_autoptr (GtkWidget) dialog = g_object_ref (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG));
  driver_click (driver_find (dialog, button));
  WAIT_UNTIL (!gtk_widget_get_mapped (dialog));
}

void steps_await_question (const char *part) {
  WAIT_UNTIL (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG)
              && driver_shows_text (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG), part));
}

gboolean steps_has_title (GtkWidget *pane, const char *part) {
  g_autofree char *title = NULL;
  g_object_get (pane, "title", &title, NULL);
  return title && strstr (title, part);
}

char *steps_path (Fixture *fixture, const char *name) {
  return g_build_filename (fixture->folder, name, NULL);
}

int steps_count_files (const char *folder) {
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  int count = 0;
  while (g_dir_read_name (entries))
    count++;
  return count;
}

void steps_assert_beads (const ConiferResult *volume) {
  g_assert_nonnull (volume);
  g_assert_cmpfloat (volume->grid.voxel_mm, ==, 1);
  g_assert_cmpfloat_with_epsilon (volume->voxels[(23 * 48 + 23) * 48 + 35], 0.05, 0.002);
  g_assert_cmpfloat_with_epsilon (volume->voxels[(23 * 48 + 23) * 48 + 12], 0.02, 0.002);
}
