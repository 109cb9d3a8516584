/* Opening and saving through GTK's file chooser. This program runs without leak detection (see meson.build),
 * so whatever needs no chooser belongs in test-files.c. */
#include "steps.h"

#include "app/model/video.h"
#include "app/timings.h"
#include "io/volumes/volume-format.h"
#include "io/writing/authorship.h"
#include "volume/result-file.h"

#include <glib/gstdio.h>

static void test_save_and_open_again (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  g_autofree char *name = steps_path (fixture, "result"), *volume = steps_path (fixture, "result.tif"),
                  *project = steps_path (fixture, "result.conifer");
  steps_reconstruct (fixture);
  driver_press ("ctrl+s");
  steps_choose_path (fixture, name);
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved as result.tif"));

  /* Nothing is unsaved now, so there is no question. */
  driver_press ("ctrl+shift+o");
  steps_choose_path (fixture, volume);
  WAIT_UNTIL (steps_shown (fixture) && steps_shown (fixture)->result);
  steps_assert_beads (conifer_document_get_volume (fixture->models->document));
  g_assert_false (gtk_widget_get_mapped (driver_find (fixture->window, "sidebar")));
  g_autofree char *caption = NULL;
  g_object_get (fixture->viewer, "caption", &caption, NULL);
  g_assert_cmpstr (caption, ==, "From a file · FDK · Ram-Lak");

  driver_press ("ctrl+shift+o");
  steps_choose_path (fixture, project);
  WAIT_UNTIL (conifer_document_has_scan (fixture->models->document));
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_CENTRE), ==, "49.25");
  steps_reconstruct (fixture);
  steps_assert_beads (conifer_pins_get_chosen (fixture->models->pins)->result);
}

static void test_saving_on_the_way_out (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  g_autofree char *path = steps_path (fixture, "kept.conifer");
  steps_type_setting (fixture, "tilt", "1.25");
  driver_press ("ctrl+q");
  WAIT_UNTIL (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG));
  driver_click (driver_find (driver_find_dialog (ADW_TYPE_MESSAGE_DIALOG), "=_Save…"));
  steps_choose_path (NULL, path);
  WAIT_UNTIL (!fixture->window);
  g_autoptr (ConiferProject) project = conifer_project_read (path, NULL);
  g_assert_cmpstr (conifer_settings_text (project->settings, CONIFER_KEY_TILT), ==, "1.25");
}

static GBytes *read_bytes (const char *path) {
  g_autoptr (GFile) file = g_file_new_for_path (path);
  GBytes *bytes = g_file_load_bytes (file, NULL, NULL, NULL);
  g_assert_nonnull (bytes);
  return bytes;
}

static void test_picture (Fixture *fixture) {
  g_autofree char *path = steps_path (fixture, "picture.png");
  steps_open_demonstration (fixture, "--iterations 1");
  steps_reconstruct (fixture);
  driver_press ("ctrl+e");
  steps_choose_path (fixture, path);
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved as picture.png"));
  g_autoptr (GdkTexture) picture = gdk_texture_new_from_filename (path, NULL);
  g_assert_cmpint (gdk_texture_get_width (picture), ==,
                   gtk_widget_get_width (conifer_viewer_get_pane (fixture->viewer, CONIFER_PANE_ALL)));
}

/* With ffmpeg this checks the video, and without it the numbered pictures. */
static void test_recording (Fixture *fixture) {
  g_autofree char *path = steps_path (fixture, conifer_video_has_encoder () ? "film.mp4" : "film");
  steps_open_demonstration (fixture, "--iterations 3");
  steps_reconstruct (fixture);
  gtk_widget_activate_action (GTK_WIDGET (fixture->window), "win.record-iterations", NULL);
  steps_choose_path (fixture, path);
  WAIT_UNTIL (driver_shows_text (fixture->window, "The recording is saved"));
  if (conifer_video_has_encoder ()) {
    g_autoptr (GBytes) video = read_bytes (path);
    g_assert_cmpmem ((const char *) g_bytes_get_data (video, NULL) + 4, 4, "ftyp", 4);
    return;
  }
  guint last = conifer_reconstruction_get_timeline (fixture->models->reconstruction)->pictures->len - 1;
  g_autofree char *first_path = g_strdup_printf ("%s/frame-00000.png", path),
                  *last_path = g_strdup_printf ("%s/frame-%05u.png", path, last);
  g_autoptr (GBytes) first_frame = read_bytes (first_path);
  g_autoptr (GBytes) last_frame = read_bytes (last_path);
  g_assert_false (g_bytes_equal (first_frame, last_frame));
}

static char *put_foreign_file (Fixture *fixture, const char *name) {
  char *path = steps_path (fixture, name);
  g_assert_true (g_file_set_contents (path, "mine", -1, NULL));
  return path;
}

static gboolean is_spared (const char *path) {
  g_autofree char *text = NULL;
  return g_file_get_contents (path, &text, NULL, NULL) && g_str_equal (text, "mine");
}

static void save_as (Fixture *fixture, const char *action, const char *name) {
  g_autofree char *path = steps_path (fixture, name);
  g_assert_true (gtk_widget_activate_action (GTK_WIDGET (fixture->window), action, NULL));
  steps_choose_path (fixture, path);
}

static void test_replacing_a_volume (Fixture *fixture) {
  steps_open_small_scan (fixture, "--centre 23.5");
  steps_reconstruct (fixture);
  g_autofree char *confirmed = put_foreign_file (fixture, "a.tif");
  save_as (fixture, "win.save-volume", "a.tif");
  WAIT_UNTIL (conifer_wrote (confirmed));

  g_autofree char *volume = put_foreign_file (fixture, "b.tif"),
                  *project = put_foreign_file (fixture, "b.conifer");
  save_as (fixture, "win.save-volume", "b.tif");
  steps_await_question ("b.conifer");
  steps_answer ("=_Cancel");
  g_assert_true (is_spared (volume) && is_spared (project));

  /* The chooser has not seen the name with its ending. */
  save_as (fixture, "win.save-volume", "b");
  steps_await_question ("b.tif");
  steps_answer ("=_Replace");
  steps_await_question ("b.conifer");
  steps_answer ("=_Replace");
  WAIT_UNTIL (conifer_wrote (volume) && conifer_wrote (project));
}

static void test_replacing_other_files (Fixture *fixture) {
  steps_open_small_scan (fixture, "--centre 23.5 --method sirt --iterations 2");
  steps_reconstruct (fixture);
  g_autofree char *project = put_foreign_file (fixture, "a.conifer"),
                  *picture = put_foreign_file (fixture, "a.png");
  save_as (fixture, "win.save-project", "a.conifer");
  WAIT_UNTIL (conifer_wrote (project));
  save_as (fixture, "win.save-picture", "a");
  steps_await_question ("a.png");
  g_assert_true (is_spared (picture));
  steps_answer ("=_Replace");
  WAIT_UNTIL (!is_spared (picture));

  g_autofree char *folder = steps_path (fixture, "film");
  g_assert_no_errno (g_mkdir (folder, 0700));
  g_autofree char *film =
      put_foreign_file (fixture, conifer_video_has_encoder () ? "film.mp4" : "film/frame-00000.png");
  ConiferDestination unasked = { conifer_video_has_encoder () ? film : folder };
  ConiferVideo *video = conifer_video_new (unasked, 1);
  g_autoptr (GdkTexture) frame = gdk_texture_new_from_filename (picture, NULL);
  g_assert_false (conifer_video_add (video, frame, NULL));
  conifer_video_free (video);
  g_assert_true (is_spared (film));
}

/* Whichever command writes, and although the chooser was told to replace it. */
static void test_inputs_are_never_replaced (Fixture *fixture) {
  g_autofree char *view = steps_path (fixture, "scan/view_0007.tif");
  g_autoptr (GBytes) table = g_bytes_new_static ("1\n", 2);
  steps_open_small_scan (fixture, "--centre 23.5");
  steps_reconstruct (fixture);
  g_autoptr (GBytes) before = read_bytes (view);
  g_signal_emit_by_name (fixture->viewer, "save", "table.csv", table);
  steps_choose_path (fixture, view);
  WAIT_UNTIL (driver_shows_text (fixture->window, "view_0007.tif"));
  save_as (fixture, "win.save-volume", "scan/view_0008.tif");
  WAIT_UNTIL (driver_shows_text (fixture->window, "view_0008.tif: "));
  g_autoptr (GBytes) after = read_bytes (view);
  g_assert_true (g_bytes_equal (before, after));
  g_assert_true (conifer_reconstruction_is_unsaved (fixture->models->reconstruction));
}

static void test_timings_ask_first (Fixture *fixture) {
  g_autofree char *path = put_foreign_file (fixture, "timings.json");
  ConiferWindow *second = conifer_window_new (gtk_window_get_application (GTK_WINDOW (fixture->window)));
  conifer_timings_attach (second, path);
  gtk_window_present (GTK_WINDOW (second));
  steps_await_question ("timings.json");
  g_assert_true (is_spared (path));
  steps_answer ("=_Replace");
  gtk_window_destroy (GTK_WINDOW (second));
  WAIT_UNTIL (conifer_wrote (path));
}

/* The question comes again for each thing that is still unsaved. */
static void test_saving_pins_on_the_way_out (Fixture *fixture) {
  g_autofree char *fdk = steps_path (fixture, "fdk.tif"), *sirt = steps_path (fixture, "sirt.tif");
  steps_open_small_scan (fixture, "--centre 23.5 --method sirt --iterations 2");
  steps_reconstruct (fixture);
  conifer_document_edit (fixture->models->document, CONIFER_KEY_METHOD, "fdk", 0, NULL);
  steps_reconstruct (fixture);
  driver_press ("ctrl+q");
  steps_answer ("=_Save…");
  steps_choose_path (NULL, fdk);
  steps_await_question ("“SIRT · iteration 2” has not been saved");
  steps_answer ("=_Save…");
  steps_choose_path (NULL, sirt);
  WAIT_UNTIL (!fixture->window);
  g_autoptr (ConiferResult) saved = conifer_result_read (sirt, NULL, NULL);
  g_assert_cmpstr (conifer_settings_text (saved->project->settings, CONIFER_KEY_METHOD), ==, "sirt");
}

/* The last of the core's formats stands for all, since the window knows none by name. */
static void test_format_and_settings_from_it (Fixture *fixture) {
  const ConiferVolumeFormat *const *format = conifer_volume_formats ();
  while (format[1])
    format++;
  g_autofree char *name = steps_path (fixture, "result"),
                  *path = g_strconcat (name, (*format)->endings[0], NULL);
  g_autofree char *tiff = steps_path (fixture, "other.tif"), *other = steps_make_scan (fixture, "next", 26);
  steps_open_small_scan (fixture, "--pixel 1.5 --filter hann");
  steps_reconstruct (fixture);
  driver_press ("ctrl+s");
  WAIT_UNTIL (driver_find_dialog (GTK_TYPE_FILE_CHOOSER_DIALOG));
  /* As a user does: GTK 4.8 ignores gtk_file_chooser_set_choice () for a list. */
  GtkWidget *formats = driver_find_type (
      driver_find (driver_find_dialog (GTK_TYPE_FILE_CHOOSER_DIALOG), "extra_align"), GTK_TYPE_DROP_DOWN);
  gtk_drop_down_set_selected (GTK_DROP_DOWN (formats), (guint) (format - conifer_volume_formats ()));
  steps_choose_path (fixture, name);
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved as result"));
  save_as (fixture, "win.save-volume", "other.tif");
  WAIT_UNTIL (driver_shows_text (fixture->window, "Saved as other.tif"));
  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, path, NULL, FALSE);
  WAIT_UNTIL (driver_shows_text (fixture->window, "voxels of 1.5 mm"));

  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, other, NULL, FALSE);
  steps_await_outlook (fixture);
  driver_click (driver_find (fixture->window, "=Settings From…"));
  steps_choose_path (fixture, tiff);
  steps_await_outlook (fixture);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_FILTER), ==, "hann");
  const ConiferSettings *used =
      conifer_outlook_get_settings (conifer_document_get_outlook (fixture->models->document));
  g_assert_cmpfloat_with_epsilon (conifer_settings_number (used, CONIFER_KEY_CENTRE, 0), 26, 0.3);
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/file-chooser/save-and-open-again", test_save_and_open_again);
  driver_add_test ("/file-chooser/saving-on-the-way-out", test_saving_on_the_way_out);
  driver_add_test ("/file-chooser/picture", test_picture);
  driver_add_test ("/file-chooser/recording", test_recording);
  driver_add_test ("/file-chooser/replacing-a-volume", test_replacing_a_volume);
  driver_add_test ("/file-chooser/replacing-other-files", test_replacing_other_files);
  driver_add_test ("/file-chooser/inputs-are-never-replaced", test_inputs_are_never_replaced);
  driver_add_test ("/file-chooser/timings-ask-first", test_timings_ask_first);
  driver_add_test ("/file-chooser/saving-pins-on-the-way-out", test_saving_pins_on_the_way_out);
  driver_add_test ("/file-chooser/format-and-settings-from-it", test_format_and_settings_from_it);
  return driver_run ();
}
