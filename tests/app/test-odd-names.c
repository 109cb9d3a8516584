/* A file's name stays text wherever the window shows it or passes it on. Broken markup is a fatal warning. */
#include "steps.h"

#include "support/shared-data.h"

#include <unistd.h>

#define AWKWARD "-a <b> &amp; 'c' \"d\" $HOME `e` %s_\\\nf"
#define NOT_UTF8 AWKWARD " \xe9"

/* Opens a folder of links to the beads, and returns its path; NULL without the shared scans. */
static char *open_beads_as (Fixture *fixture, const char *name) {
  g_autofree char *beads = test_shared_path ("scans/beads");
  if (!beads)
    return NULL;
  char *folder = steps_path (fixture, name);
  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  for (int view = 0; view < 120; view++) {
    g_autofree char *image = g_strdup_printf ("%s/beads_%03d.tif", beads, view);
    g_autofree char *target = g_canonicalize_filename (image, NULL);
    g_autofree char *link = g_strdup_printf ("%s/%s_%03d.tif", folder, name, view);
    g_assert_no_errno (symlink (target, link));
  }
  g_autoptr (ConiferSettings) settings = steps_settings (BEADS_FLAGS);
  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, folder, settings, FALSE);
  steps_await_outlook (fixture);
  g_assert_no_error (conifer_document_get_problem (fixture->models->document));
  return folder;
}

static void await_name_in (Fixture *fixture, const char *part) {
  WAIT_UNTIL (driver_shows_text (driver_find (fixture->window, part), AWKWARD));
}

static void test_labels (Fixture *fixture) {
  g_autofree char *folder = open_beads_as (fixture, NOT_UTF8);
  if (!folder)
    return;
  g_assert_cmpstr (gtk_window_get_title (GTK_WINDOW (fixture->window)), ==, AWKWARD " \uFFFD – Conifer");
  await_name_in (fixture, "status_bar");

  driver_press ("alt+4");
  driver_click (driver_find (fixture->window, "add_open"));
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved: 1."));
  g_autofree char *volume = g_strconcat (folder, "-volume.tif", NULL);
  g_assert_true (g_file_test (volume, G_FILE_TEST_EXISTS));
  g_assert_true (
      driver_shows_text (driver_find (fixture->window, "queue_page"), AWKWARD " \uFFFD-volume.tif"));

  g_autofree char *missing = g_strconcat (folder, ".tif", NULL);
  g_assert_true (conifer_document_edit (fixture->models->document, CONIFER_KEY_FLAT, missing, 0, NULL));
  driver_press ("alt+1");
  await_name_in (fixture, "projection_page/obstacle");
  await_name_in (fixture, "run_bar");
}

static void test_recent_scans (Fixture *fixture) {
  g_autofree char *folder = open_beads_as (fixture, AWKWARD);
  if (!folder)
    return;
  driver_click (
      driver_find_type (driver_find_type (fixture->window, ADW_TYPE_SPLIT_BUTTON), GTK_TYPE_MENU_BUTTON));
  WAIT_UNTIL (driver_find_type (fixture->window, GTK_TYPE_POPOVER_MENU));
  g_assert_true (driver_shows_text (driver_find_type (fixture->window, GTK_TYPE_POPOVER_MENU), AWKWARD));
  gtk_popover_popdown (GTK_POPOVER (driver_find_type (fixture->window, GTK_TYPE_POPOVER_MENU)));

  gtk_window_destroy (GTK_WINDOW (fixture->window));
  driver_replace_window (fixture);
  await_name_in (fixture, "recent");
}

static void on_text (GObject *clipboard, GAsyncResult *result, gpointer text) {
  *(char **) text = gdk_clipboard_read_text_finish (GDK_CLIPBOARD (clipboard), result, NULL);
}

/* A real shell takes the line apart. */
static void test_command_line (Fixture *fixture) {
  g_autofree char *folder = open_beads_as (fixture, NOT_UTF8);
  if (!folder)
    return;
  g_autofree char *line = NULL, *words = NULL;
  GdkClipboard *clipboard = gtk_widget_get_clipboard (GTK_WIDGET (fixture->window));
  driver_press ("ctrl+shift+c");
  WAIT_UNTIL (gdk_clipboard_is_local (clipboard));
  gdk_clipboard_read_text_async (clipboard, NULL, on_text, &line);
  WAIT_UNTIL (line);
  g_autofree char *script = g_strconcat ("printf '[%s]' ", line, NULL);
  const char *command[] = { "sh", "-c", script, NULL };
  g_assert_true (g_spawn_sync (NULL, (char **) command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &words, NULL,
                               NULL, NULL));
  g_assert_true (g_str_has_prefix (words, "[conifer-cli][reconstruct][/"));
  g_assert_nonnull (strstr (words, "/" NOT_UTF8 "][--"));
  g_assert_nonnull (strstr (words, "[--centre][49.25]"));
  g_assert_true (g_str_has_suffix (words, "/" NOT_UTF8 "-volume.tif]"));
}

static void test_recovery (Fixture *fixture) {
  g_autofree char *folder = open_beads_as (fixture, NOT_UTF8);
  if (!folder)
    return;
  steps_type_setting (fixture, "tilt", "1.25");
  conifer_window_close_unasked (fixture->window);
  driver_replace_window (fixture);
  conifer_window_offer_lost_work (fixture->window);
  WAIT_UNTIL (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG));
  g_assert_true (driver_shows_text (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG), AWKWARD));
  steps_answer ("=_Restore");
  steps_await_outlook (fixture);
  g_assert_true (g_str_has_suffix (conifer_document_get_path (fixture->models->document), "/" NOT_UTF8));
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/odd-names/labels", test_labels);
  driver_add_test ("/odd-names/recent-scans", test_recent_scans);
  driver_add_test ("/odd-names/command-line", test_command_line);
  driver_add_test ("/odd-names/recovery", test_recovery);
  return driver_run ();
}
