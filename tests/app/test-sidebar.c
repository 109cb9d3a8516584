/* The settings in the real window: reaching, typing, refusing, undoing, and where they came from. */
#include "steps.h"

#include "app/model/preferences.h"
#include "app/sidebar/geometry-drawing.h"
#include "app/viewer/panes/image-pane.h"
#include "scan/simulation.h"

#include <glib/gstdio.h>

static gboolean shows_problem (GtkWidget *row) {
  return gtk_widget_get_mapped (driver_find (row, "problem"));
}

/* Each setting has an effect under at least one of these. */
static void test_every_setting_is_reachable (Fixture *fixture) {
  static const char *const flags[] = {
    "--phantom pine-cone --detector 32,32 --method fdk --angles unused",
    "--phantom pine-cone --detector 32,32 --method mbir --drift auto --delta-beta 10 --energy 20 --raw-size "
    "4,4 --checkpoint unused --output-type uint8",
  };
  gboolean reached[CONIFER_N_KEYS] = { FALSE };
  steps_open_demonstration (fixture, "");
  GtkWidget *groups = driver_find (fixture->window, "sidebar/groups");
  for (GtkWidget *section = gtk_widget_get_first_child (groups); section;
       section = gtk_widget_get_next_sibling (section)) {
    gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (driver_find (section, "header")), TRUE);
    gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (driver_find (section, "more")), TRUE);
  }
  for (size_t i = 0; i < G_N_ELEMENTS (flags); i++) {
    g_autoptr (ConiferSettings) settings = steps_settings (flags[i]);
    conifer_document_replace_settings (fixture->models->document, settings, 0);
    steps_await_outlook (fixture);
    for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
      const ConiferSettingInfo *info = conifer_setting_info (key);
      GtkWidget *row = steps_find_row (fixture, info->name);
      if (!gtk_widget_get_mapped (row))
        continue;
      reached[key] = TRUE;
      g_assert_true (g_str_has_prefix (gtk_widget_get_tooltip_text (row), info->tooltip));
      g_assert_true (driver_shows_text (row, info->label));
      g_assert_true (!info->unit || driver_shows_text (row, info->unit));
      g_assert_nonnull (
          driver_find_type (row, info->type == CONIFER_SETTING_CHOICE ? GTK_TYPE_DROP_DOWN : GTK_TYPE_ENTRY));
    }
  }
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    g_assert_cmpstr (reached[key] ? NULL : conifer_setting_info (key)->name, ==, NULL);
}

/* A folder of bare images, from nothing to a volume. */
static void test_typing_the_geometry (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", "--bin 2 --devices cpu"))
    return;
  g_assert_true (shows_problem (steps_find_row (fixture, "source-axis")));
  driver_press ("F5");
  WAIT_UNTIL (driver_shows_text (fixture->window, "Show Setting"));
  g_assert_null (conifer_reconstruction_get_run (fixture->models->reconstruction));

  steps_type_setting (fixture, "source-axis", "three");
  g_assert_true (driver_shows_text (steps_find_row (fixture, "source-axis"), "three"));
  g_assert_null (steps_setting (fixture, CONIFER_KEY_SOURCE_AXIS));
  steps_type_setting (fixture, "source-axis", "300");
  steps_type_setting (fixture, "pixel", "1.3");
  steps_type_setting (fixture, "source-detector", "200");
  steps_await_outlook (fixture);
  g_assert_true (shows_problem (steps_find_row (fixture, "source-detector")));
  steps_type_setting (fixture, "source-detector", "750");
  steps_await_outlook (fixture);
  g_assert_false (shows_problem (steps_find_row (fixture, "source-detector")));
  g_assert_true (driver_shows_text (driver_find (fixture->window, "run_bar"), "on cpu"));

  const ConiferSettings *used =
      conifer_outlook_get_settings (conifer_document_get_outlook (fixture->models->document));
  g_assert_cmpfloat_with_epsilon (conifer_settings_number (used, CONIFER_KEY_CENTRE, 0), 49.25, 0.5);
  g_assert_true (
      driver_shows_text (steps_find_row (fixture, "centre"), conifer_origin_label (CONIFER_ORIGIN_MEASURED)));
  g_assert_true (
      driver_shows_text (steps_find_row (fixture, "pixel"), conifer_origin_label (CONIFER_ORIGIN_TYPED)));

  steps_reconstruct (fixture);
  const ConiferPicture *slice = steps_shown (fixture)->slices[2];
  g_assert_cmpfloat_with_epsilon (slice->pixels[slice->height / 2 * slice->width + slice->width / 2], 0.02,
                                  0.001);
}

static gboolean is_described_as (GtkWidget *widget, const char *label) {
  g_autofree char *other =
      gtk_test_accessible_check_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, label);
  return other == NULL;
}

/* Without Enter. */
static void test_drawing_follows_the_typing (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  GtkWidget *drawing = driver_find_type (fixture->window, CONIFER_TYPE_GEOMETRY_DRAWING);
  g_assert_true (is_described_as (drawing, "Magnified 2.5× · 10° fan · 360° scan"));
  driver_click (driver_find (steps_show_setting (fixture, "source-axis"), "control"));
  driver_press ("ctrl+a");
  driver_type ("150");
  WAIT_UNTIL (is_described_as (drawing, "Magnified 5× · 10° fan · 360° scan"));
  driver_click (driver_find (steps_show_setting (fixture, "laminography"), "control"));
  driver_press ("ctrl+a");
  driver_type ("30");
  WAIT_UNTIL (is_described_as (drawing, "Magnified 5× · 10° fan · 360° scan · Beam 30° down"));
  steps_type_setting (fixture, "laminography", "0");
  driver_click (driver_find (steps_show_setting (fixture, "helix-pitch"), "control"));
  driver_press ("ctrl+a");
  driver_type ("-12");
  WAIT_UNTIL (is_described_as (drawing, "Magnified 5× · 10° fan · 360° scan · Sinks 12 mm a turn"));
}

static void test_preferences_fill_the_gaps (Fixture *fixture) {
  g_object_set (conifer_preferences_get (), "memory", "300M", "devices", "cpu,cpu", NULL);
  steps_open_demonstration (fixture, "");
  g_object_set (conifer_preferences_get (), "memory", "", "devices", "", NULL);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_MEMORY), ==, "300M");
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_DEVICES), ==, "cpu");
}

/* This scan turned clockwise, against the default step. */
static void test_direction_is_found (Fixture *fixture) {
  if (!steps_open_shared (fixture, "printed_cylinder",
                          "--source-axis 308.7 --source-detector 457.7 --pixel 0.7405 --devices cpu"))
    return;
  const ConiferSetup *setup =
      conifer_outlook_get_setup (conifer_document_get_outlook (fixture->models->document));
  g_assert_cmpfloat (setup->geometry->views[1].source_mm.x, >, 0);
}

static void test_undo (Fixture *fixture) {
  steps_open_demonstration (fixture, "");
  steps_type_setting (fixture, "strength", "3");
  steps_type_setting (fixture, "strength", "7");
  steps_type_setting (fixture, "iterations", "5");
  GtkEditable *field = GTK_EDITABLE (driver_find_type (steps_find_row (fixture, "strength"), GTK_TYPE_ENTRY));
  driver_press ("ctrl+z ctrl+z");
  g_assert_null (steps_setting (fixture, CONIFER_KEY_ITERATIONS));
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_STRENGTH), ==, "3");
  steps_await_outlook (fixture);
  g_assert_cmpstr (gtk_editable_get_text (field), ==, "3");
  driver_click (driver_find (fixture->window, "=Redo"));
  g_assert_cmpstr (gtk_editable_get_text (field), ==, "7");

  steps_type_setting (fixture, "strength", "2");
  g_assert_false (gtk_widget_is_sensitive (driver_find (fixture->window, "=Redo")));
}

static void test_keyboard_alone (Fixture *fixture) {
  steps_open_demonstration (fixture, "");
  GtkWidget *row = steps_find_row (fixture, "method");
  for (int i = 0; i < 60 && !(gtk_widget_get_state_flags (row) & GTK_STATE_FLAG_FOCUS_WITHIN); i++)
    driver_press ("Tab");
  driver_press ("space");
  driver_settle (fixture);
  driver_press ("Home Return");
  WAIT_UNTIL (g_strcmp0 (steps_setting (fixture, CONIFER_KEY_METHOD), "fdk") == 0);
  steps_reconstruct (fixture);
  g_assert_true (steps_shown (fixture)->is_fdk);
}

static float least_value (ConiferImagePane *pane) {
  const ConiferImage *image = conifer_image_pane_get_image (pane);
  float least = 0;
  for (int i = 0; i < image->width * image->height; i++)
    least = MIN (least, image->values[i]);
  return least;
}

static void test_findings (Fixture *fixture) {
  steps_open_small_scan (fixture, "--pixel 1.5");
  g_autofree char *path = steps_make_scan (fixture, "aside", 26);
  g_autoptr (ConiferSettings) distances =
      conifer_settings_copy (conifer_document_get_settings (fixture->models->document));
  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, path, distances, FALSE);
  GtkWidget *list = driver_find (fixture->window, "diagnosis");
  WAIT_UNTIL (driver_shows_text (list, "1 thing set up"));
  driver_click (driver_find (list, "header"));
  WAIT_UNTIL (driver_shows_text (list, "Centre"));

  driver_click (driver_find (list, "=Before and After"));
  WAIT_UNTIL (driver_find_dialog (ADW_TYPE_WINDOW));
  GtkWidget *comparison = driver_find_dialog (ADW_TYPE_WINDOW);
  ConiferImagePane *before = CONIFER_IMAGE_PANE (driver_find_type (comparison, CONIFER_TYPE_IMAGE_PANE));
  ConiferImagePane *after = CONIFER_IMAGE_PANE (gtk_widget_get_next_sibling (GTK_WIDGET (before)));
  WAIT_UNTIL (conifer_image_pane_get_image (before) && conifer_image_pane_get_image (after));
  g_assert_cmpfloat (least_value (before), <, 2 * least_value (after)); /* a wrong centre casts dark arcs */
  driver_focus (comparison);
  driver_press ("Escape");
  WAIT_UNTIL (!driver_find_dialog (ADW_TYPE_WINDOW));
  driver_focus (GTK_WIDGET (fixture->window));

  driver_click (driver_find (list, "=Undo"));
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_CENTRE), ==, "23.5");
  WAIT_UNTIL (driver_shows_text (list, "fits the scan clearly better"));
  driver_click (driver_find_type (driver_find (list, "findings"), GTK_TYPE_BUTTON));
  g_assert_cmpfloat_with_epsilon (g_ascii_strtod (steps_setting (fixture, CONIFER_KEY_CENTRE), NULL), 26,
                                  0.2);
}

/* With only its distances. */
static void open_bare_scan (Fixture *fixture, const char *flags) {
  g_autofree char *path = steps_path (fixture, "bare"),
                  *project = g_build_filename (path, CONIFER_FOLDER_PROJECT, NULL);
  g_autoptr (ConiferSettings) distances =
      steps_settings ("--source-axis 205 --source-detector 410 --pixel 1.6");
  g_autoptr (ConiferSettings) scan = steps_settings (flags);
  conifer_settings_overlay (scan, distances);
  g_assert_true (conifer_simulation_save (scan, (ConiferDestination){ path }, NULL, NULL));
  g_assert_no_errno (g_remove (project));
  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, path, distances, FALSE);
}

static void test_refusal_shows_itself (Fixture *fixture) {
  open_bare_scan (fixture, "--phantom pine-cone --detector 64,48 --views 64 --angle-step 101");
  GtkWidget *list = driver_find (fixture->window, "diagnosis");
  WAIT_UNTIL (driver_shows_text (list, "The scan cannot be set up"));
  GtkWidget *first = gtk_widget_get_first_child (driver_find (list, "findings"));
  WAIT_UNTIL (driver_shows_text (first, "Angle list: no reading"));
  g_assert_false (driver_shows_text (first, "helix-pitch"));
}

static void test_undoing_to_a_default (Fixture *fixture) {
  open_bare_scan (fixture, "--phantom pine-cone --detector 64,48 --views 48 --tilt 2");
  GtkWidget *list = driver_find (fixture->window, "diagnosis");
  WAIT_UNTIL (driver_shows_text (list, "1 thing set up"));
  driver_click (driver_find (list, "header"));
  WAIT_UNTIL (driver_shows_text (list, "The axis leans"));
  driver_click (driver_find (list, "=Undo"));
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_TILT), ==, "0");
  WAIT_UNTIL (driver_shows_text (list, "fits the scan clearly better"));
}

static void test_fits_a_small_screen (Fixture *fixture) {
  steps_open_demonstration (fixture, "--strength auto --iterations 1");
  steps_reconstruct (fixture);
  g_object_set (fixture->viewer, "compare", "wipe", NULL);
  for (int page = 1; page <= 4; page++) {
    g_autofree char *key = g_strdup_printf ("alt+%d", page);
    GtkRequisition least;
    driver_press (key);
    gtk_widget_get_preferred_size (GTK_WIDGET (fixture->window), &least, NULL);
    g_assert_cmpint (least.width, <=, 1280);
    g_assert_cmpint (least.height, <=, 680);
  }
}

static void test_dialogs (Fixture *fixture) {
  const struct {
    const char *action;
    GType type;
  } dialogs[] = {
    { "app.preferences", ADW_TYPE_PREFERENCES_WINDOW },
    { "app.about", ADW_TYPE_ABOUT_WINDOW },
    { "win.show-help-overlay", GTK_TYPE_SHORTCUTS_WINDOW },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (dialogs); i++) {
    g_assert_true (gtk_widget_activate_action (GTK_WIDGET (fixture->window), dialogs[i].action, NULL));
    WAIT_UNTIL (driver_find_dialog (dialogs[i].type));
    driver_focus (driver_find_dialog (dialogs[i].type));
    driver_press ("Escape");
    WAIT_UNTIL (!driver_find_dialog (dialogs[i].type));
  }
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/sidebar/every-setting-is-reachable", test_every_setting_is_reachable);
  driver_add_test ("/sidebar/typing-the-geometry", test_typing_the_geometry);
  driver_add_test ("/sidebar/drawing-follows-the-typing", test_drawing_follows_the_typing);
  driver_add_test ("/sidebar/preferences-fill-the-gaps", test_preferences_fill_the_gaps);
  driver_add_test ("/sidebar/direction-is-found", test_direction_is_found);
  driver_add_test ("/sidebar/undo", test_undo);
  driver_add_test ("/sidebar/keyboard-alone", test_keyboard_alone);
  driver_add_test ("/sidebar/findings", test_findings);
  driver_add_test ("/sidebar/undoing-to-a-default", test_undoing_to_a_default);
  driver_add_test ("/sidebar/refusal-shows-itself", test_refusal_shows_itself);
  driver_add_test ("/sidebar/fits-a-small-screen", test_fits_a_small_screen);
  driver_add_test ("/sidebar/dialogs", test_dialogs);
  return driver_run ();
}
