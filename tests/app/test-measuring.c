/* From a scan to its measurements, an aligned volume, a figure and a film; and back to it from a saved
 * volume. */
#include "steps.h"

#include "app/viewer/scene.h"
#include "app/window-private.h"
#include "support/whole-files.h"
#include "volume/result-file.h"

static ConiferScene *scene_of (Fixture *fixture) {
  return conifer_viewer_get_scene (fixture->viewer);
}

static double first_figure (Fixture *fixture) {
  WAIT_UNTIL (scene_of (fixture)->volume && conifer_scene_is_settled (scene_of (fixture)));
  const ConiferReading *reading = conifer_scene_reading (scene_of (fixture), CONIFER_CURRENT, 0);
  g_assert_nonnull (reading);
  g_assert_cmpint (reading->n_quantities, >, 0);
  return reading->quantities[0].value;
}

static void add_gauge (Fixture *fixture, ConiferGaugeKind kind, ConiferVec3 first_mm, ConiferVec3 second_mm) {
  conifer_worksheet_add (
      scene_of (fixture)->worksheet,
      &(ConiferGauge){ kind, NULL, { first_mm, second_mm }, { 1, 0, 0 }, { 0, 1, 0 }, .snaps = TRUE });
  conifer_scene_changed (scene_of (fixture), CONIFER_CHANGE_SHAPES);
}

static void open_volume (Fixture *fixture, const char *path) {
  g_autofree char *name = g_path_get_basename (path);
  gtk_widget_activate_action (GTK_WIDGET (fixture->window), "win.open-path", "^ay", path);
  WAIT_UNTIL (g_strcmp0 (conifer_document_get_name (fixture->models->document), name) == 0);
  g_assert_nonnull (conifer_document_get_volume (fixture->models->document));
  WAIT_UNTIL (steps_shown (fixture));
}

static void await_saver (Fixture *fixture) {
  WAIT_UNTIL (!conifer_saver_is_active (fixture->window->saver));
}

static guint count_stored_gauges (const char *path) {
  g_autoptr (ConiferWorksheet) sheet = conifer_worksheet_read (path, NULL);
  return sheet ? sheet->gauges->len : 0;
}

static void test_measurements_come_back (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  g_autofree char *path = steps_path (fixture, "ball.tif"),
                  *aligned_path = steps_path (fixture, "aligned.nrrd");
  g_autofree char *beside = steps_path (fixture, "ball.measurements");
  steps_reconstruct (fixture);
  add_gauge (fixture, CONIFER_GAUGE_SPHERE, (ConiferVec3){ 1, 0, 0 }, (ConiferVec3){ 20, 0, 0 });
  g_assert_cmpfloat_with_epsilon (first_figure (fixture), 40, 0.1);

  gtk_window_close (GTK_WINDOW (fixture->window));
  steps_await_question ("The measurements have not been saved");
  steps_answer ("=_Cancel");

  /* A quarter turn about z puts the largest bead, which is on +x, on -y. */
  ConiferPose pose = { { 0 }, { { 0, 1, 0 }, { -1, 0, 0 }, { 0, 0, 1 } } };
  conifer_scene_set_pose (scene_of (fixture), &pose);
  conifer_saver_save_aligned (fixture->window->saver, (ConiferDestination){ aligned_path }, &pose);
  await_saver (fixture);
  g_autoptr (ConiferResult) aligned = conifer_result_read (aligned_path, NULL, NULL);
  ConiferField field = conifer_field_of_result (aligned);
  g_assert_cmpfloat_with_epsilon (conifer_field_interpolate (&field, (ConiferVec3){ 0, -12, 0 }), 0.05,
                                  0.002);
  g_assert_cmpfloat_with_epsilon (conifer_field_interpolate (&field, (ConiferVec3){ 0, 12, 0 }), 0.02, 0.002);
  g_assert_true (conifer_reconstruction_is_unsaved (fixture->models->reconstruction));

  conifer_saver_save_volume (fixture->window->saver, (ConiferDestination){ path });
  await_saver (fixture);
  WAIT_UNTIL (count_stored_gauges (beside) == 1);
  open_volume (fixture, path);
  g_assert_cmpfloat_with_epsilon (first_figure (fixture), 40, 0.1);
  g_assert_cmpfloat (scene_of (fixture)->pose.axes[0].y, ==, 1);
  add_gauge (fixture, CONIFER_GAUGE_RULER, (ConiferVec3){ -20, 0, 0 }, (ConiferVec3){ 20, 0, 0 });
  WAIT_UNTIL (count_stored_gauges (beside) == 2);

  /* The tabs stay, and the way back keeps the settings. */
  driver_press ("alt+4");
  g_assert_true (gtk_widget_get_mapped (driver_find (fixture->window, "queue_page")));
  driver_click (driver_find (fixture->window, "back_button"));
  WAIT_UNTIL (conifer_document_has_scan (fixture->models->document));
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_CENTRE), ==, "49.25");
  g_assert_cmpuint (count_stored_gauges (beside), ==, 2);
}

static char *save_ramp (Fixture *fixture, const char *name, gboolean projections) {
  float values[6 * 5 * 4];
  for (size_t i = 0; i < G_N_ELEMENTS (values); i++)
    values[i] = (float) i;
  char *path = steps_path (fixture, name);
  g_autoptr (GError) error = NULL;
  test_volume_save (path, &(ConiferVolumeInfo){ { { 6, 5, 4 }, 1 }, .projections = projections }, values,
                    &error);
  g_assert_no_error (error);
  return path;
}

static void test_volume_without_its_project (Fixture *fixture) {
  static const char *const endings[] = { ".tif", "", ".mha", ".nii", ".h5" };
  for (size_t i = 0; i < G_N_ELEMENTS (endings); i++) {
    g_autofree char *name = g_strconcat ("volume", endings[i], NULL),
                    *other = g_strconcat ("views", endings[i], NULL);
    g_autofree char *volume = save_ramp (fixture, name, FALSE), *views = save_ramp (fixture, other, TRUE);
    open_volume (fixture, volume);
    g_assert_false (conifer_is_saved_volume (views));
  }
}

static void test_damaged_measurements_are_left (Fixture *fixture) {
  g_autofree char *path = save_ramp (fixture, "v.tif", FALSE),
                  *beside = steps_path (fixture, "v.measurements"), *text = NULL;
  g_file_set_contents (beside, "my notes", -1, NULL);
  open_volume (fixture, path);
  WAIT_UNTIL (driver_shows_text (fixture->window, "v.measurements"));
  add_gauge (fixture, CONIFER_GAUGE_RULER, (ConiferVec3){ -2, 0, 0 }, (ConiferVec3){ 2, 0, 0 });
  g_assert_true (conifer_window_has_unsaved_gauges (fixture->window));
  first_figure (fixture);
  g_file_get_contents (beside, &text, NULL, NULL);
  g_assert_cmpstr (text, ==, "my notes");
}

static int grey_in_middle (const char *folder, int frame) {
  g_autofree char *path = g_strdup_printf ("%s/frame-%05d.png", folder, frame);
  g_autoptr (GdkPixbuf) picture = gdk_pixbuf_new_from_file (path, NULL);
  int x = gdk_pixbuf_get_width (picture) / 2, y = gdk_pixbuf_get_height (picture) / 2;
  return gdk_pixbuf_read_pixels (
      picture)[y * gdk_pixbuf_get_rowstride (picture) + x * gdk_pixbuf_get_n_channels (picture)];
}

static void test_film_and_resolution (Fixture *fixture) {
  g_autofree char *path = save_ramp (fixture, "v.tif", FALSE), *film = steps_path (fixture, "film"),
                  *png = steps_path (fixture, "f.png");
  open_volume (fixture, path);
  ConiferVec3 before_mm = conifer_viewer_get_crosshair_mm (fixture->viewer);
  conifer_recorder_record_slices (fixture->window->recorder, fixture->window->volume_page, CONIFER_PANE_XY,
                                  (ConiferDestination){ film });
  WAIT_UNTIL (!conifer_recorder_is_active (fixture->window->recorder));
  g_assert_cmpint (steps_count_files (film), ==, 4);
  for (int frame = 0; frame < 4; frame++)
    g_assert_cmpfloat_with_epsilon (grey_in_middle (film, frame), 255 * (14.5 + 30 * frame) / 119, 6);
  g_assert_cmpfloat (conifer_viewer_get_crosshair_mm (fixture->viewer).z, ==, before_mm.z);

  driver_settle (fixture);
  g_autoptr (GdkTexture) picture = conifer_viewer_grab (fixture->viewer, CONIFER_PANE_XY);
  conifer_saver_save_picture (fixture->window->saver, (ConiferDestination){ png }, picture, 254);
  await_saver (fixture);
  g_autofree char *bytes = NULL;
  gsize size = 0;
  g_file_get_contents (png, &bytes, &size, NULL);
  g_assert_nonnull (memmem (bytes, size, "pHYs\0\0\x27\x10\0\0\x27\x10\x01", 13)); /* 10,000 pixels a metre */
}

static void test_auto_beside_the_field (Fixture *fixture) {
  steps_open_demonstration (fixture, "--strength 3");
  GtkWidget *row = steps_show_setting (fixture, "strength"), *toggle = driver_find (row, "auto");
  driver_click (toggle);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_STRENGTH), ==, "auto");
  steps_type_setting (fixture, "strength", "2");
  steps_await_outlook (fixture);
  g_assert_false (gtk_toggle_button_get_active (GTK_TOGGLE_BUTTON (toggle)));
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/measuring/measurements-come-back", test_measurements_come_back);
  driver_add_test ("/measuring/volume-without-its-project", test_volume_without_its_project);
  driver_add_test ("/measuring/damaged-measurements-are-left", test_damaged_measurements_are_left);
  driver_add_test ("/measuring/film-and-resolution", test_film_and_resolution);
  driver_add_test ("/measuring/auto-beside-the-field", test_auto_beside_the_field);
  return driver_run ();
}
