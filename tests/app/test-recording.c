/* Recordings, read back as a user would find them. */
#include "steps.h"

#include "app/model/video.h"
#include "app/pages/recorder.h"
#include "base/error.h"

#include <glib/gstdio.h>

typedef struct {
  ConiferRecorder *recorder;
  ConiferVolumePage *page;
  char *path;
  gboolean ended;
  GError *error;
} Recording;

static void on_ended (Recording *recording, const GError *error) {
  recording->ended = TRUE;
  recording->error = error ? g_error_copy (error) : NULL;
}

static void recording_init (Recording *recording, Fixture *fixture, const char *name) {
  *recording = (Recording){ g_object_new (CONIFER_TYPE_RECORDER, NULL),
                            conifer_window_get_volume_page (fixture->window),
                            g_build_filename (fixture->folder, name, NULL) };
  g_signal_connect_swapped (recording->recorder, "ended", G_CALLBACK (on_ended), recording);
}

static void recording_clear (Recording *recording) {
  g_object_unref (recording->recorder);
  g_clear_error (&recording->error);
  g_free (recording->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Recording, recording_clear)

static void record_iterations (Recording *recording, Fixture *fixture) {
  conifer_recorder_record_iterations (recording->recorder, recording->page,
                                      conifer_reconstruction_get_timeline (fixture->models->reconstruction),
                                      (ConiferDestination){ recording->path });
}

static GdkPixbuf *read_frame (const Recording *recording, int number) {
  g_autofree char *path = g_strdup_printf ("%s/frame-%05d.png", recording->path, number);
  g_autoptr (GError) error = NULL;
  GdkPixbuf *frame = gdk_pixbuf_new_from_file (path, &error);
  g_assert_no_error (error);
  return frame;
}

static int green_at (const GdkPixbuf *frame, double x, double y) {
  return gdk_pixbuf_read_pixels (frame)[lround (y) * gdk_pixbuf_get_rowstride (frame)
                                        + lround (x) * gdk_pixbuf_get_n_channels (frame) + 1];
}

/* The brightest of a run of pixels to one side of the middle, where the beads pass. */
static int brightest_beside (const GdkPixbuf *frame, int side) {
  double height = gdk_pixbuf_get_height (frame), pixels_per_mm = height / (48 * sqrt (3));
  int brightest = 0;
  for (int x = (int) (10 * pixels_per_mm); x < 14 * pixels_per_mm; x++)
    brightest = MAX (brightest, green_at (frame, gdk_pixbuf_get_width (frame) / 2.0 + side * x, height / 2));
  return brightest;
}

/* The beads lie on +x and +y, so each quarter turn brings one to a known side, and none to the other. */
static void test_turntable (Fixture *fixture) {
  static const int sides[] = { 1, -1, -1, 1 };
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  steps_reconstruct (fixture);
  if (!conifer_viewer_has_3d (fixture->viewer)) {
    g_test_skip ("This display has no OpenGL");
    return;
  }
  gtk_drop_down_set_selected (GTK_DROP_DOWN (driver_find (fixture->viewer, "rendering")), 1);
  g_object_set (fixture->viewer, "azimuth", 0.0, "maximised", "xy", NULL);
  g_auto (Recording) recording;
  recording_init (&recording, fixture, "turntable");
  conifer_recorder_record_turntable (recording.recorder, recording.page, 4,
                                     (ConiferDestination){ recording.path });
  WAIT_UNTIL (recording.ended);
  g_assert_no_error (recording.error);

  g_assert_cmpint (steps_count_files (recording.path), ==, 4);
  for (int i = 0; i < 4; i++) {
    g_autoptr (GdkPixbuf) frame = read_frame (&recording, i);
    g_assert_cmpint (gdk_pixbuf_get_width (frame), ==, gtk_widget_get_width (GTK_WIDGET (fixture->viewer)));
    g_assert_cmpint (brightest_beside (frame, sides[i]), >, brightest_beside (frame, -sides[i]) + 50);
  }
  g_autofree char *maximised = NULL;
  double azimuth_deg = NAN;
  g_object_get (fixture->viewer, "maximised", &maximised, "azimuth", &azimuth_deg, NULL);
  g_assert_cmpstr (maximised, ==, "xy");
  g_assert_cmpfloat (azimuth_deg, ==, 0);
}

/* One iteration at a time, since the window skips those that come faster than it looks. */
static gboolean iterate_on_beads (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS "--method sirt --start zero --iterations 1"))
    return FALSE;
  steps_reconstruct (fixture);
  for (int iteration = 2; iteration <= 3; iteration++) {
    driver_press ("F7");
    WAIT_UNTIL (steps_shown (fixture)->iteration == iteration && steps_status (fixture).iteration == iteration
                && conifer_reconstruction_can_continue (fixture->models->reconstruction));
  }
  g_object_set (fixture->viewer, "maximised", "xy", NULL);
  driver_settle (fixture);
  return TRUE;
}

/* From zero, SIRT fills the large bead a little more at each iteration. */
static void test_iterations (Fixture *fixture) {
  if (!iterate_on_beads (fixture))
    return;
  int n_frames = (int) conifer_reconstruction_get_timeline (fixture->models->reconstruction)->pictures->len;
  gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (driver_find (fixture->viewer, "automatic")), FALSE);
  g_auto (Recording) recording;
  recording_init (&recording, fixture, "iterations");
  conifer_convergence_scrub (conifer_volume_page_get_convergence (recording.page), 2);
  record_iterations (&recording, fixture);
  WAIT_UNTIL (recording.ended);
  g_assert_no_error (recording.error);

  g_assert_cmpint (n_frames, >=, 3);
  g_assert_cmpint (steps_count_files (recording.path), ==, n_frames);
  graphene_point_t bead = conifer_viewer_locate (fixture->viewer, CONIFER_PANE_XY, (ConiferVec3){ 12, 2, 0 });
  for (int i = 0, earlier = -1; i < n_frames; i++) {
    g_autoptr (GdkPixbuf) frame = read_frame (&recording, i);
    g_assert_cmpint (green_at (frame, bead.x, bead.y), >, earlier);
    earlier = green_at (frame, bead.x, bead.y);
  }
  g_assert_cmpint (steps_shown (fixture)->iteration, ==, 2);
}

static void test_nothing_is_lost_or_left (Fixture *fixture) {
  if (!iterate_on_beads (fixture))
    return;
  g_auto (Recording) recording;
  recording_init (&recording, fixture, "taken");
  g_assert_true (g_file_set_contents (recording.path, "mine", -1, NULL));
  record_iterations (&recording, fixture);
  WAIT_UNTIL (recording.ended);
  g_assert_error (recording.error, CONIFER_ERROR, CONIFER_ERROR_OUTPUT);
  g_assert_nonnull (strstr (recording.error->message, recording.path));
  g_assert_cmpint (g_unlink (recording.path), ==, 0);

  record_iterations (&recording, fixture);
  WAIT_UNTIL (conifer_recorder_get_fraction (recording.recorder) > 0.4);
  g_assert_cmpint (steps_count_files (fixture->folder), ==, 1);
  conifer_recorder_cancel (recording.recorder);
  WAIT_UNTIL (steps_count_files (fixture->folder) == 0);
  g_assert_cmpint (steps_shown (fixture)->iteration, ==, 3);
}

static void test_video (Fixture *fixture) {
  if (!iterate_on_beads (fixture))
    return;
  g_auto (Recording) recording;
  recording_init (&recording, fixture, "iterations.mp4");
  record_iterations (&recording, fixture);
  WAIT_UNTIL (recording.ended);
  if (!conifer_video_has_encoder ()) {
    g_assert_nonnull (strstr (recording.error->message, "ffmpeg"));
    g_assert_cmpint (steps_count_files (fixture->folder), ==, 0);
    return;
  }
  g_autofree char *contents = NULL;
  gsize length = 0;
  g_assert_no_error (recording.error);
  g_assert_true (g_file_get_contents (recording.path, &contents, &length, NULL));
  g_assert_cmpuint (length, >, 1000);
  g_assert_cmpmem (contents + 4, 4, "ftyp", 4);
  WAIT_UNTIL (steps_count_files (fixture->folder) == 1);
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/recording/turntable", test_turntable);
  driver_add_test ("/recording/iterations", test_iterations);
  driver_add_test ("/recording/nothing-is-lost-or-left", test_nothing_is_lost_or_left);
  driver_add_test ("/recording/video", test_video);
  return driver_run ();
}
