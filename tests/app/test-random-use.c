/* A seeded run of edits, stops, opens and closes while the solver works. It is meant for the sanitizers, with
 * GTK's warnings fatal. `-m slow` makes it long, and takes its seed from `--seed`. */
#include "steps.h"

#include "app/window-private.h"

static GRand *dice;

static const char *pick (const char *const *texts, int count) {
  return texts[g_rand_int_range (dice, 0, count)];
}

static void press_something (void) {
  static const char *const keys[] = {
    "F5",     "F5",    "F6",    "F6",    "F7",    "F8",    "ctrl+p", "ctrl+z",  "ctrl+y",
    "ctrl+b", "alt+1", "alt+2", "alt+3", "alt+3", "alt+4", "F9",     "F11 F11",
  };
  driver_press (pick (keys, G_N_ELEMENTS (keys)));
}

static void edit_something (Fixture *fixture) {
  static const char *const edits[] = {
    "--strength 0.2",     "--strength 8", "--prior tv",     "--prior quadratic", "--method cg",
    "--method mbir",      "--method fdk", "--method sirt",  "--centre 14",       "--centre 17.5",
    "--tilt 2",           "--bin 2",      "--bin 1",        "--views 12",        "--views 30",
    "--photons 500",      "--rings 5",    "--size 24,20,9", "--size 32,32,32",   "--devices cpu,cpu",
    "--source-axis 1e-3", "--memory 1K",  "--iterations 3",
  };
  g_autoptr (ConiferSettings) settings =
      conifer_settings_copy (conifer_document_get_settings (fixture->models->document));
  g_autoptr (ConiferSettings) edit = steps_settings (pick (edits, G_N_ELEMENTS (edits)));
  conifer_settings_reset (settings, CONIFER_KEY_SOURCE_AXIS);
  conifer_settings_reset (settings, CONIFER_KEY_MEMORY);
  conifer_settings_overlay (settings, edit);
  if (!conifer_document_get_loading (fixture->models->document).active
      || conifer_document_get_loading (fixture->models->document).again)
    conifer_document_replace_settings (fixture->models->document, settings, 0);
}

static void open_another (Fixture *fixture) {
  g_autoptr (ConiferSettings) settings = steps_settings ("--size 32,32,32 --devices cpu --iterations 100000");
  conifer_window_open (fixture->window, CONIFER_OPEN_DEMONSTRATION, NULL, settings, TRUE);
}

static void look_around (Fixture *fixture) {
  static const char *const modes[] = { "off", "side-by-side", "wipe", "difference" };
  const ConiferPin *pin = conifer_pins_get_chosen (fixture->models->pins);
  static const char *const pin_actions[] = { "win.remove-pin", "win.restore-pin", "win.continue-pin" };
  g_object_set (fixture->viewer, "compare", pick (modes, G_N_ELEMENTS (modes)), NULL);
  conifer_viewer_set_crosshair_mm (fixture->viewer, (ConiferVec3){ g_rand_double_range (dice, -20, 20), 0,
                                                                   g_rand_double_range (dice, -20, 20) });
  conifer_convergence_scrub (
      conifer_volume_page_get_convergence (conifer_window_get_volume_page (fixture->window)),
      g_rand_int_range (dice, 0, 12));
  conifer_scene_show_panel (conifer_viewer_get_scene (fixture->viewer), CONIFER_PORES_PAGE);
  ConiferSubject subject = g_rand_int_range (dice, 0, CONIFER_SUBJECT_WALLS + 1);
  conifer_counter_choose (fixture->window->counter, subject, g_rand_int_range (dice, 0, CONIFER_N_COUNTS));
  const char *action = pick (pin_actions, G_N_ELEMENTS (pin_actions));
  if (g_rand_boolean (dice) && pin)
    gtk_widget_activate_action (GTK_WIDGET (fixture->window), action, "u", pin->id);
}

static void do_something (Fixture *fixture) {
  int choice = g_rand_int_range (dice, 0, 20);
  if (choice < 8)
    press_something ();
  else if (choice < 15)
    edit_something (fixture);
  else if (choice < 17)
    look_around (fixture);
  else if (choice == 17)
    gtk_widget_activate_action (GTK_WIDGET (fixture->window), "win.sweep", "s",
                                g_rand_boolean (dice) ? "centre" : "views");
  else if (choice == 18)
    open_another (fixture);
  else
    gtk_widget_activate_action (GTK_WIDGET (fixture->window), "win.cancel", NULL);
  for (gint64 until_us = g_get_monotonic_time () + g_rand_int_range (dice, 0, 60000);
       g_get_monotonic_time () < until_us;)
    driver_turn (G_MAXINT64, "");
}

static void use_at_random (Fixture *fixture) {
  open_another (fixture);
  WAIT_UNTIL (steps_status (fixture).iteration > 0);
  for (int i = 0; i < (g_test_slow () ? 400 : 40); i++)
    do_something (fixture);
}

static void test_close_at_random (Fixture *fixture) {
  use_at_random (fixture);
  driver_press ("F5 ctrl+q");
  WAIT_UNTIL (!fixture->window);
}

/* Whatever came before, the last edit is the one on screen. */
static void test_latest_edit_wins (Fixture *fixture) {
  use_at_random (fixture);
  steps_await_outlook (fixture);
  g_autoptr (ConiferSettings) last =
      steps_settings ("--phantom pine-cone --detector 24,24 --views 17 --size 16,16,16 --devices cpu "
                      "--method cg --strength 3 --iterations 2");
  conifer_document_replace_settings (fixture->models->document, last, 0);
  steps_reconstruct (fixture);
  g_assert_cmpint (steps_shown (fixture)->grid.size[0], ==, 16);
  g_assert_cmpstr (conifer_settings_text (steps_shown (fixture)->settings, CONIFER_KEY_VIEWS), ==, "17");
  g_assert_cmpstr (conifer_settings_text (steps_shown (fixture)->settings, CONIFER_KEY_STRENGTH), ==, "3");
  g_assert_false (conifer_reconstruction_is_stale (fixture->models->reconstruction));
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  dice = g_rand_new_with_seed (g_test_slow () ? (guint32) g_test_rand_int () : 7);
  driver_add_test ("/random-use/latest-edit-wins", test_latest_edit_wins);
  driver_add_test ("/random-use/close", test_close_at_random);
  driver_add_test ("/random-use/close-again", test_close_at_random);
  int status = driver_run ();
  g_rand_free (dice);
  return status;
}
