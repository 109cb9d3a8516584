/* The pores panel, on a ball with three pores of known place and size. */
#include "steps.h"

#include "app/analysis/counter.h"
#include "app/support/latest-task.h"
#include "app/window-private.h"
#include "phantom/phantom.h"
#include "support/whole-files.h"

static const struct {
  ConiferVec3 centre_mm;
  double radius_mm;
} PORES[] = { { { 7.5, 4.5, 5.5 }, 5 }, { { -8.5, 2.5, -4.5 }, 4 }, { { 1.5, -10.5, -2.5 }, 3 } };

static ConiferPhantom *new_ball (void) {
  ConiferPhantom *phantom = conifer_phantom_new ();
  conifer_phantom_add_ball (phantom, (ConiferVec3){ 0 }, 19, 0.04);
  for (size_t i = 0; i < G_N_ELEMENTS (PORES); i++)
    conifer_phantom_add_ball (phantom, PORES[i].centre_mm, PORES[i].radius_mm, -0.04);
  return phantom;
}

static void await_count (Fixture *fixture, size_t count) {
  const ConiferCounter *counter = fixture->window->counter;
  WAIT_UNTIL (counter->census && counter->census->n_pieces == count
              && !conifer_latest_task_is_busy (counter->task));
  driver_settle (fixture);
}

static GtkWidget *open_ball (Fixture *fixture) {
  g_autoptr (ConiferPhantom) phantom = new_ball ();
  ConiferVolumeInfo info = { { { 48, 48, 48 }, 1 } };
  g_autofree float *voxels = g_new (float, conifer_grid_voxels (&info.grid));
  g_autofree char *path = steps_path (fixture, "ball.tif");
  conifer_phantom_voxelise (phantom, &info.grid, 4, voxels);
  g_assert_true (test_volume_save (path, &info, voxels, NULL));
  conifer_window_open (fixture->window, CONIFER_OPEN_VOLUME, path, NULL, FALSE);
  WAIT_UNTIL (steps_shown (fixture));
  driver_settle (fixture);
  driver_click (driver_find (fixture->window, "pores_tab"));
  await_count (fixture, 3);
  return driver_find (fixture->window, "pores_panel");
}

static void click_first_row (Fixture *fixture, GtkWidget *panel, size_t pore) {
  GtkWidget *rows = driver_find_type (panel, GTK_TYPE_LIST_VIEW);
  driver_drag (rows, GRAPHENE_POINT_INIT (60, 8), GRAPHENE_POINT_INIT (60, 8));
  WAIT_UNTIL (conifer_vec3_length (
                  conifer_vec3_sub (conifer_viewer_get_crosshair_mm (fixture->viewer), PORES[pore].centre_mm))
              < 0.1);
}

static void test_table_and_threshold (Fixture *fixture) {
  GtkWidget *panel = open_ball (fixture);
  const ConiferScene *scene = conifer_viewer_get_scene (fixture->viewer);
  g_assert_true (driver_shows_text (panel, "3.1")); /* (125 + 64 + 27) / 19^3, in per cent */
  g_assert_cmpfloat_with_epsilon (scene->threshold, 0.02, 1e-4);
  click_first_row (fixture, panel, 0);
  driver_settle (fixture);
  GtkWidget *slice = conifer_viewer_get_pane (fixture->viewer, CONIFER_PANE_XY);
  ConiferVec3 in_pore_mm = conifer_vec3_step (PORES[0].centre_mm, 2.5, (ConiferVec3){ 1, 1, 0 });
  g_assert_cmpfloat (
      driver_brightness (slice, conifer_viewer_locate (fixture->viewer, CONIFER_PANE_XY, in_pore_mm)), >,
      0.15);

  GtkWidget *headings = gtk_widget_get_first_child (driver_find_type (panel, GTK_TYPE_COLUMN_VIEW));
  driver_click (gtk_widget_get_next_sibling (gtk_widget_get_first_child (headings))); /* by rising diameter */
  driver_settle (fixture);
  click_first_row (fixture, panel, 2);

  GtkWidget *histogram = driver_find (panel, "threshold_view");
  driver_drag (histogram, driver_point_in (histogram, 0.5, 0.5), driver_point_in (histogram, 0.995, 0.5));
  await_count (fixture, 0);
  g_assert_cmpfloat (scene->threshold, >, 0.04);
  driver_click (driver_find (panel, "automatic"));
  await_count (fixture, 3);
  gtk_spin_button_set_value (GTK_SPIN_BUTTON (driver_find (panel, "smallest")), 200);
  await_count (fixture, 2);

  gtk_drop_down_set_selected (GTK_DROP_DOWN (driver_find (panel, "subject")), CONIFER_N_COUNTS);
  WAIT_UNTIL (driver_shows_text (panel, "Thickest wall"));
  g_assert_cmpint (scene->overlay->colour_at (scene->overlay->data, 24, 24, 24).alpha, >, 0);
  gtk_drop_down_set_selected (GTK_DROP_DOWN (driver_find (panel, "subject")), CONIFER_N_COUNTS + 1);
  g_assert_true (scene->overlay == NULL && isnan (scene->threshold));
}

static char *load (Fixture *fixture, const char *name) {
  g_autofree char *path = steps_path (fixture, name);
  char *contents = NULL;
  g_assert_true (g_file_get_contents (path, &contents, NULL, NULL));
  return contents;
}

static void test_export (Fixture *fixture) {
  open_ball (fixture);
  static const char *const FILES[][3] = { { "table", "pores.csv", "\n3," },
                                          { "ply", "part.ply", "element face" },
                                          { "report", "part.pdf", "%PDF" } };
  for (size_t i = 0; i < G_N_ELEMENTS (FILES); i++) {
    g_autofree char *path = steps_path (fixture, FILES[i][1]);
    gtk_widget_activate_action (GTK_WIDGET (fixture->window), "win.export", "s", FILES[i][0]);
    steps_choose_path (fixture, path);
    WAIT_UNTIL (g_file_test (path, G_FILE_TEST_EXISTS));
    g_autofree char *contents = load (fixture, FILES[i][1]);
    g_assert_nonnull (strstr (contents, FILES[i][2]));
  }
}

static void test_solve_and_queue (Fixture *fixture) {
  ConiferOrbit orbit = { CONIFER_BEAM_PARALLEL, 44, 44, 0, 0, 1, 1, 21.5, 21.5 };
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, 30);
  g_autoptr (ConiferPhantom) phantom = new_ball ();
  ConiferVolumeInfo info = { { { 44, 44, 30 }, 1 }, .projections = TRUE };
  g_autofree float *views = g_new (float, conifer_grid_voxels (&info.grid));
  g_autofree char *path = steps_path (fixture, "scan.tif");
  conifer_phantom_project (phantom, geometry, 2, views);
  g_assert_true (test_volume_save (path, &info, views, NULL));
  g_autoptr (ConiferSettings) flags =
      steps_settings (SMALL_FLAGS "--pixel 1 --centre 21.5 --tilt 0 --method fdk");
  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, path, flags, FALSE);
  steps_await_outlook (fixture);
  steps_reconstruct (fixture);
  driver_click (driver_find (fixture->window, "pores_tab"));
  await_count (fixture, 3);

  conifer_document_edit (fixture->models->document, CONIFER_KEY_METHOD, "sirt", 0, NULL);
  conifer_document_edit (fixture->models->document, CONIFER_KEY_ITERATIONS, "6", 0, NULL);
  steps_await_outlook (fixture);
  driver_press ("F5");
  GtkWidget *past = driver_find (fixture->window, "pores_panel/past");
  WAIT_UNTIL (driver_shows_text (past, "iteration 6") && driver_shows_text (past, "FDK"));

  conifer_counter_set_fewest_voxels (fixture->window->counter, 200);
  conifer_document_edit (fixture->models->document, CONIFER_KEY_METHOD, "fdk", 0, NULL);
  conifer_window_show_page (fixture->window, "queue");
  driver_settle (fixture);
  driver_click (driver_find (fixture->window, "exports/table"));
  driver_settle (fixture);
  conifer_queue_page_add (fixture->window->queue_page, path);
  WAIT_UNTIL (driver_shows_text (fixture->window->queue_page, "Closed pores: 2"));
  g_autofree char *table = load (fixture, "scan-volume-table.csv"),
                  *sheet = load (fixture, "scan-volume.measurements");
  g_assert_true (strstr (table, "\n2,") && !strstr (table, "\n3,") && strstr (sheet, "smallest=200"));
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/pores/table-and-threshold", test_table_and_threshold);
  driver_add_test ("/pores/export", test_export);
  driver_add_test ("/pores/solve-and-queue", test_solve_and_queue);
  return driver_run ();
}
