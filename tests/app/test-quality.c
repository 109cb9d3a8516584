/* Choosing a method, and seeing which result is better. */
#include "steps.h"

static void test_quick_or_best (Fixture *fixture) {
  steps_open_small_scan (fixture, "");
  GtkWidget *quick = driver_find (fixture->window, "method_choice/fdk");
  GtkWidget *best = driver_find (fixture->window, "method_choice/mbir");
  WAIT_UNTIL (driver_shows_text (quick, "about") && driver_shows_text (best, "about"));
  g_assert_true (gtk_toggle_button_get_active (GTK_TOGGLE_BUTTON (quick)));
  driver_click (best);
  WAIT_UNTIL (g_strcmp0 (steps_setting (fixture, CONIFER_KEY_METHOD), "mbir") == 0);
  g_assert_false (gtk_toggle_button_get_active (GTK_TOGGLE_BUTTON (quick)));

  GtkWidget *bar = driver_find (fixture->window, "run_bar");
  driver_click (driver_find_type (bar, GTK_TYPE_MENU_BUTTON));
  WAIT_UNTIL (driver_shows_text (bar, "For comparing with other programs"));
  driver_settle (fixture);
  driver_press ("Return");
  WAIT_UNTIL (g_strcmp0 (steps_setting (fixture, CONIFER_KEY_METHOD), "cg") == 0);
  WAIT_UNTIL (driver_shows_text (bar, "Conjugate gradients · "));
  g_assert_false (gtk_toggle_button_get_active (GTK_TOGGLE_BUTTON (best)));
}

static void test_verdict (Fixture *fixture) {
  steps_open_demonstration (fixture, "--strength auto --iterations 6 --photons 500");
  steps_reconstruct (fixture);
  g_assert_true (driver_shows_text (steps_find_row (fixture, "prior"), "Directional · measured"));
  GtkWidget *panel = driver_find (fixture->window, "quality_panel");
  driver_click (driver_find (fixture->window, "quality_tab"));
  WAIT_UNTIL (driver_shows_text (panel, "Not measured"));
  driver_click (driver_find (panel, "compare_button"));
  WAIT_UNTIL (driver_shows_text (panel, "The current result is better"));
  driver_click (driver_find (panel, "resolution_button"));
  WAIT_UNTIL (gtk_widget_get_mapped (driver_find (panel, "curve")));
  g_assert_true (driver_shows_text (panel, "Resolution "));

  steps_type_setting (fixture, "strength", "300");
  WAIT_UNTIL (steps_status (fixture).iteration == 12);
  steps_await_state (fixture, CONIFER_RUN_FINISHED);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_PRIOR), ==, "directional");
  driver_click (driver_find (panel, "compare_button"));
  WAIT_UNTIL (driver_shows_text (panel, "The pinned result is better"));
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/quality/quick-or-best", test_quick_or_best);
  driver_add_test ("/quality/verdict", test_verdict);
  return driver_run ();
}
