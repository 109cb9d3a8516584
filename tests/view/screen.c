#include "screen.h"

#include "app/viewer/grab.h"
#include "app/viewer/panes/image-pane.h"
#include "app/viewer/scene.h"
#include "beads.h"

#include <adwaita.h>

void test_screen_init (int *argc, char ***argv) {
  g_test_init (argc, argv, NULL);
  gtk_disable_setlocale ();
  adw_init ();
  /* So that a busy machine neither splits a double click nor stretches an animation. */
  g_object_set (gtk_settings_get_default (), "gtk-enable-animations", FALSE, "gtk-double-click-time", 1000,
                NULL);
}

gboolean test_has_gl (void) {
  return gdk_display_prepare_gl (gdk_display_get_default (), NULL);
}

static void count_frame (int *frames) {
  (*frames)++;
}

void test_settle (TestScreen *screen) {
  GdkFrameClock *clock = gtk_widget_get_frame_clock (GTK_WIDGET (screen->window));
  int frames = 0;
  gulong handler = g_signal_connect_swapped (clock, "after-paint", G_CALLBACK (count_frame), &frames);

  gdk_display_sync (gdk_display_get_default ());
  while (frames < 2) {
    gdk_frame_clock_request_phase (clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
    g_main_context_iteration (NULL, TRUE);
  }
  g_signal_handler_disconnect (clock, handler);
}

void test_catch_up (TestScreen *screen) {
  do
    test_settle (screen);
  while (!conifer_scene_is_settled (conifer_viewer_get_scene (screen->viewer)));
}

void test_sharpen (TestScreen *screen) {
  do
    test_settle (screen);
  while (!conifer_viewer_is_sharp (screen->viewer));
}

void test_send (TestScreen *screen, const char *format, ...) {
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *words = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree char *command = g_strconcat ("xdotool ", words, NULL);
  g_autoptr (GError) error = NULL;
  int status = 0;
  g_auto (GStrv) argv = NULL;
  /* With no descriptors to close, GLib need not fork, which is slow with a sanitizer's memory. */
  if (g_shell_parse_argv (command, NULL, &argv, &error)
      && g_spawn_sync (NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL,
                       NULL, NULL, &status, &error))
    g_spawn_check_wait_status (status, &error);
  g_assert_no_error (error);
  test_settle (screen);
}

static void open_window (TestScreen *screen, gconstpointer unused) {
  g_autoptr (ConiferSnapshot) beads = test_beads_snapshot (1);
  screen->viewer = g_object_new (CONIFER_TYPE_VIEWER, NULL);
  screen->window = g_object_new (GTK_TYPE_WINDOW, "title", "viewer-test", "decorated", FALSE, "default-width",
                                 900, "default-height", 620, "child", screen->viewer, NULL);
  conifer_viewer_set_snapshot (screen->viewer, beads);
  conifer_viewer_set_crosshair_mm (screen->viewer, (ConiferVec3){ 0 });
  gtk_window_present (screen->window);
  test_settle (screen);
  test_send (screen, "mousemove 1900 0 search --sync --onlyvisible --name viewer-test windowfocus --sync");
}

static void close_window (TestScreen *screen, gconstpointer unused) {
  gtk_window_destroy (screen->window);
  conifer_background_drain ();
}

void test_screen_add (const char *path, void (*test) (TestScreen *screen, gconstpointer unused)) {
  g_test_add (path, TestScreen, NULL, open_window, test, close_window);
}

GtkWidget *test_find (TestScreen *screen, const char *id) {
  g_autoptr (GPtrArray) widgets = g_ptr_array_new ();
  g_ptr_array_add (widgets, screen->viewer);
  for (guint i = 0; i < widgets->len; i++) {
    if (g_strcmp0 (gtk_buildable_get_buildable_id (widgets->pdata[i]), id) == 0
        || g_str_equal (gtk_widget_get_name (widgets->pdata[i]), id))
      return widgets->pdata[i];
    for (GtkWidget *child = gtk_widget_get_first_child (widgets->pdata[i]); child;
         child = gtk_widget_get_next_sibling (child))
      g_ptr_array_add (widgets, child);
  }
  g_assert_not_reached ();
}

/* With no window manager, the window lies at the screen's origin. */
void test_point_at (TestScreen *screen, GtkWidget *widget, graphene_point_t point) {
  float scale = (float) gtk_widget_get_scale_factor (widget);
  g_assert_true (gtk_widget_compute_point (widget, GTK_WIDGET (screen->window), &point, &point));
  test_send (screen, "mousemove %ld %ld", lroundf (point.x * scale), lroundf (point.y * scale));
}

void test_click (TestScreen *screen, const char *id) {
  GtkWidget *widget = test_find (screen, id);
  test_point_at (screen, widget,
                 GRAPHENE_POINT_INIT ((float) gtk_widget_get_width (widget) / 2,
                                      (float) gtk_widget_get_height (widget) / 2));
  test_send (screen, "click --delay 1 1");
}

void test_drag (TestScreen *screen, GtkWidget *widget, int button, graphene_point_t from,
                graphene_point_t to) {
  test_point_at (screen, widget, from);
  test_send (screen, "mousedown %d", button);
  test_point_at (screen, widget, to);
  test_send (screen, "mouseup %d", button);
}

void test_point_at_mm (TestScreen *screen, ConiferPane pane, ConiferVec3 point_mm) {
  test_point_at (screen, conifer_viewer_get_pane (screen->viewer, pane),
                 conifer_viewer_locate (screen->viewer, pane, point_mm));
}

void test_drag_mm (TestScreen *screen, ConiferPane pane, ConiferVec3 from_mm, ConiferVec3 to_mm) {
  test_drag (screen, conifer_viewer_get_pane (screen->viewer, pane), 1,
             conifer_viewer_locate (screen->viewer, pane, from_mm),
             conifer_viewer_locate (screen->viewer, pane, to_mm));
}

double test_pixels_per_mm (TestScreen *screen, ConiferPane slice) {
  ConiferImagePane *pane = CONIFER_IMAGE_PANE (conifer_viewer_get_pane (screen->viewer, slice));
  return conifer_image_pane_to_widget (pane, (ConiferVec2){ 1, 0 }).x
         - conifer_image_pane_to_widget (pane, (ConiferVec2){ 0, 0 }).x;
}

ConiferColour test_colour_in (TestScreen *screen, GdkTexture *picture, graphene_point_t point) {
  float scale = (float) gtk_widget_get_scale_factor (GTK_WIDGET (screen->window));
  size_t width = (size_t) gdk_texture_get_width (picture), height = (size_t) gdk_texture_get_height (picture);
  size_t column = (size_t) (point.x * scale), row = (size_t) (point.y * scale);
  g_autofree guint32 *pixels = g_new (guint32, width * height);

  g_assert_true (column < width && row < height);
  gdk_texture_download (picture, (guchar *) pixels, width * sizeof *pixels);
  return conifer_colour_mix (pixels[row * width + column], 0, 0);
}

ConiferColour test_colour_at (TestScreen *screen, ConiferPane pane, graphene_point_t point) {
  (pane == CONIFER_PANE_3D ? test_sharpen : test_settle) (screen);
  g_autoptr (GdkTexture) picture = conifer_grab_widget (conifer_viewer_get_pane (screen->viewer, pane));
  return test_colour_in (screen, picture, point);
}

ConiferColour test_colour_at_mm (TestScreen *screen, ConiferPane pane, ConiferVec3 point_mm) {
  test_settle (screen);
  return test_colour_at (screen, pane, conifer_viewer_locate (screen->viewer, pane, point_mm));
}

void test_assert_property (TestScreen *screen, const char *name, const char *expected) {
  g_autofree char *found = NULL;
  g_object_get (screen->viewer, name, &found, NULL);
  g_assert_cmpstr (found, ==, expected);
}

void test_assert_readout (TestScreen *screen, ConiferPane pane, const char *expected) {
  g_autofree char *found =
      conifer_image_pane_get_readout (CONIFER_IMAGE_PANE (conifer_viewer_get_pane (screen->viewer, pane)));
  g_assert_cmpstr (found, ==, expected);
}

double test_measurement (TestScreen *screen, const char *row_start) {
  test_catch_up (screen);
  g_autofree char *text = conifer_viewer_measurements_csv (screen->viewer);
  const char *row = strstr (text, row_start);
  return row ? g_ascii_strtod (row + strlen (row_start), NULL) : NAN;
}
