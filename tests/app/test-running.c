/* A run in the real window: its pictures, its buttons, steering, and closing in mid-run. */
#include "steps.h"

#include "app/model/preferences.h"
#include "app/pages/plot.h"

static const ConiferVec3 large_bead_mm = { 12, 1, -1 }, air_mm = { 22, 21, 0 };

static double brightness_at (Fixture *fixture, ConiferVec3 point_mm) {
  return driver_brightness (conifer_viewer_get_pane (fixture->viewer, CONIFER_PANE_XY),
                            conifer_viewer_locate (fixture->viewer, CONIFER_PANE_XY, point_mm));
}

static void step_once (Fixture *fixture) {
  ConiferRunState at_rest = steps_status (fixture).state;
  int before = steps_status (fixture).iteration;
  driver_click (driver_find (fixture->window, "=One More Iteration"));
  WAIT_UNTIL (steps_status (fixture).iteration > before);
  steps_await_state (fixture, at_rest);
  g_assert_cmpint (steps_status (fixture).iteration, ==, before + 1);
}

static void start_and_pause (Fixture *fixture) {
  driver_press ("F5");
  WAIT_UNTIL (steps_status (fixture).iteration > 0);
  driver_click (driver_find (fixture->window, "=Pause"));
  steps_await_state (fixture, CONIFER_RUN_PAUSED);
}

/* SIRT from zero raises a bead's value at every early iteration, so under locked levels it must brighten. */
static void test_pixels_follow_iterations (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS "--method sirt --start zero --iterations 1"))
    return;
  driver_click (driver_find (fixture->window, "sidebar/=_Reconstruct"));
  steps_await_state (fixture, CONIFER_RUN_FINISHED);
  g_assert_cmpint (steps_shown (fixture)->iteration, ==, 1);
  g_assert_true (driver_shows_text (fixture->window, "Display: host upload"));
  driver_click (driver_find (fixture->viewer, "=Auto"));

  const ConiferVec3 rim_mm = { -15.5, 3.5, 0 }, outside_mm = { -21.5, -8.5, 0 };
  double contrast = brightness_at (fixture, rim_mm) - brightness_at (fixture, outside_mm);
  g_autoptr (GBytes) volume_before =
      driver_pixels (conifer_viewer_get_pane (fixture->viewer, CONIFER_PANE_3D));
  for (int i = 0; i < 3; i++) {
    step_once (fixture);
    double next = brightness_at (fixture, rim_mm) - brightness_at (fixture, outside_mm);
    g_assert_cmpfloat (next, >, contrast);
    contrast = next;
  }
  g_autoptr (GBytes) volume_after =
      driver_pixels (conifer_viewer_get_pane (fixture->viewer, CONIFER_PANE_3D));
  g_assert_false (g_bytes_equal (volume_before, volume_after));
  g_assert_cmpuint (
      conifer_plot_count_points (CONIFER_PLOT (driver_find (fixture->window, "convergence/objective"))), ==,
      4);
  g_autofree char *caption = NULL;
  g_object_get (fixture->viewer, "caption", &caption, NULL);
  g_assert_cmpstr (caption, ==, "SIRT · iteration 4");

  GtkWidget *scrubber = driver_find (fixture->window, "convergence/scrubber");
  driver_drag (scrubber, driver_point_in (scrubber, 0.99, 0.5), driver_point_in (scrubber, 0, 0.5));
  g_assert_cmpint (steps_shown (fixture)->iteration, <=, 1);
  g_assert_cmpfloat (brightness_at (fixture, rim_mm) - brightness_at (fixture, outside_mm), <, contrast);
  driver_drag (scrubber, driver_point_in (scrubber, 0.01, 0.5), driver_point_in (scrubber, 1, 0.5));
  g_assert_cmpint (steps_shown (fixture)->iteration, ==, 4);
}

/* The whole round, with no data from outside the repository. */
static void test_demonstration (Fixture *fixture) {
  steps_open_demonstration (fixture, "--method sirt --start zero --iterations 1");
  steps_reconstruct (fixture);
  GtkWidget *pane = conifer_viewer_get_pane (fixture->viewer, CONIFER_PANE_XZ);
  g_autoptr (GBytes) first = driver_pixels (pane);
  g_autoptr (GBytes) unchanged = driver_pixels (pane);
  g_assert_true (g_bytes_equal (first, unchanged));

  driver_press ("F6");
  WAIT_UNTIL (steps_status (fixture).iteration >= 5);
  driver_press ("F8");
  steps_await_state (fixture, CONIFER_RUN_STOPPED);
  g_autoptr (GBytes) later = driver_pixels (pane);
  g_assert_false (g_bytes_equal (first, later));

  driver_press ("F6");
  WAIT_UNTIL (conifer_reconstruction_is_working (fixture->models->reconstruction));
  driver_press ("ctrl+q");
  WAIT_UNTIL (!fixture->window);
}

static void test_stop_keeps_the_volume (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS "--method gradient --iterations 100000"))
    return;
  driver_press ("F5");
  WAIT_UNTIL (steps_status (fixture).iteration >= 2);
  driver_click (driver_find (fixture->window, "=Stop, Keeping the Volume"));
  steps_await_state (fixture, CONIFER_RUN_STOPPED);
  g_assert_true (steps_status (fixture).has_volume);
  g_assert_cmpfloat (brightness_at (fixture, large_bead_mm), >, brightness_at (fixture, air_mm) + 0.5);

  int stopped_at = steps_status (fixture).iteration;
  driver_press ("F6");
  WAIT_UNTIL (steps_status (fixture).iteration > stopped_at + 1);
}

static void test_strength_steers (Fixture *fixture) {
  steps_open_demonstration (fixture, "--iterations 100000");
  start_and_pause (fixture);
  ConiferRunStatus before = steps_status (fixture);
  GtkWidget *slider = driver_find_type (steps_show_setting (fixture, "strength"), GTK_TYPE_SCALE);
  driver_drag (slider, driver_point_in (slider, 0.5, 0.5), driver_point_in (slider, 0.75, 0.5));
  double strength = g_ascii_strtod (steps_setting (fixture, CONIFER_KEY_STRENGTH), NULL);
  g_assert_cmpfloat_with_epsilon (log10 (strength), 1, 0.15);

  step_once (fixture);
  g_assert_cmpuint (steps_status (fixture).run_number, ==, before.run_number);
  g_assert_cmpfloat (conifer_settings_number (steps_shown (fixture)->settings, CONIFER_KEY_STRENGTH, 0), ==,
                     strength);
  g_assert_cmpuint (
      conifer_plot_count_marks (CONIFER_PLOT (driver_find (fixture->window, "convergence/objective"))), ==,
      1);
}

static void test_geometry_restarts (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS "--method gradient --iterations 100000"))
    return;
  driver_press ("F5");
  WAIT_UNTIL (steps_status (fixture).iteration >= 1);
  guint first_run = steps_status (fixture).run_number;
  steps_type_setting (fixture, "centre", "47");
  steps_type_setting (fixture, "centre", "51.5");
  WAIT_UNTIL (conifer_settings_number (steps_shown (fixture)->settings, CONIFER_KEY_CENTRE, 0) == 51.5);
  g_assert_cmpuint (steps_shown (fixture)->run_number, >, first_run);
  g_assert_false (conifer_reconstruction_is_stale (fixture->models->reconstruction));
}

static void test_held_out_plot (Fixture *fixture) {
  steps_open_demonstration (fixture, "--strength auto --iterations 2");
  steps_reconstruct (fixture);
  GtkWidget *plot = driver_find (fixture->window, "convergence/held_out");
  g_autoptr (GArray) trials =
      conifer_run_dup_held_out (conifer_reconstruction_get_run (fixture->models->reconstruction));
  g_assert_true (gtk_widget_get_mapped (plot));
  g_assert_cmpuint (trials->len, >=, 3);
  g_assert_cmpuint (conifer_plot_count_points (CONIFER_PLOT (plot)), ==, trials->len);
  g_assert_true (driver_shows_text (steps_find_row (fixture, "strength"), "measured"));
}

static void test_timeline_budget (Fixture *fixture) {
  g_object_set (conifer_preferences_get (), "timeline-mebibytes", 0, NULL);
  steps_open_demonstration (fixture, "--iterations 8");
  steps_reconstruct (fixture);
  const ConiferTimeline *timeline = conifer_reconstruction_get_timeline (fixture->models->reconstruction);
  g_assert_cmpuint (timeline->steps->len, ==, 8);
  g_assert_cmpuint (timeline->pictures->len, ==, 2);
  g_assert_cmpint (conifer_timeline_find_picture (timeline, 0)->iteration, ==, 0);
  g_assert_cmpint (conifer_timeline_find_picture (timeline, 8)->iteration, ==, 8);
}

static void test_presentation (Fixture *fixture) {
  steps_open_demonstration (fixture, "--iterations 3");
  steps_reconstruct (fixture);
  driver_press ("F11");
  GtkWidget *panel = driver_find (fixture->window, "stage");
  WAIT_UNTIL (gtk_widget_get_mapped (panel));
  g_assert_false (gtk_widget_get_mapped (driver_find (fixture->window, "sidebar")));
  g_assert_cmpstr (gtk_label_get_text (GTK_LABEL (driver_find (panel, "iteration"))), ==, "3");
  g_assert_true (driver_shows_text (panel, "cpu"));

  GtkWidget *slider = driver_find_type (driver_find (panel, "views"), GTK_TYPE_SCALE);
  driver_move (slider, driver_point_in (slider, 0.5, 0.5));
  driver_drag (slider, driver_point_in (slider, 0.1, 0.5), driver_point_in (slider, 0, 0.5));
  WAIT_UNTIL (conifer_settings_number (steps_shown (fixture)->settings, CONIFER_KEY_VIEWS, 0) == 10);
  steps_await_state (fixture, CONIFER_RUN_FINISHED);
  g_assert_true (driver_shows_text (panel, "from 10 views"));

  gtk_widget_grab_focus (driver_find_type (driver_find (panel, "photons"), GTK_TYPE_SCALE));
  driver_press ("Home");
  WAIT_UNTIL (conifer_settings_number (steps_shown (fixture)->settings, CONIFER_KEY_PHOTONS, 0) == 100);
  driver_press ("Escape");
  WAIT_UNTIL (!gtk_widget_get_mapped (panel));
}

static void test_close_in_mid_run (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS "--method gradient --iterations 100000"))
    return;
  driver_press ("F5");
  WAIT_UNTIL (steps_status (fixture).iteration >= 1);
  for (int discard = 0; discard < 2; discard++) {
    driver_focus (GTK_WIDGET (fixture->window));
    g_assert_true (conifer_reconstruction_is_working (fixture->models->reconstruction));
    driver_press ("ctrl+q");
    steps_answer (discard ? "=_Discard" : "=_Cancel");
  }
  WAIT_UNTIL (!fixture->window);
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/running/pixels-follow-iterations", test_pixels_follow_iterations);
  driver_add_test ("/running/demonstration", test_demonstration);
  driver_add_test ("/running/stop-keeps-the-volume", test_stop_keeps_the_volume);
  driver_add_test ("/running/strength-steers", test_strength_steers);
  driver_add_test ("/running/geometry-restarts", test_geometry_restarts);
  driver_add_test ("/running/held-out-plot", test_held_out_plot);
  driver_add_test ("/running/timeline-budget", test_timeline_budget);
  driver_add_test ("/running/presentation", test_presentation);
  driver_add_test ("/running/close-in-mid-run", test_close_in_mid_run);
  return driver_run ();
}
