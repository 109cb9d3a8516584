/* Opening and saving through GTK's file chooser. This program runs without leak detection (see meson.build),
 * so whatever needs no chooser belongs in test-files.c. */
#include "steps.h"

#include "app/model/video.h"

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

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/file-chooser/save-and-open-again", test_save_and_open_again);
  driver_add_test ("/file-chooser/saving-on-the-way-out", test_saving_on_the_way_out);
  driver_add_test ("/file-chooser/picture", test_picture);
  driver_add_test ("/file-chooser/recording", test_recording);
  return driver_run ();
}
