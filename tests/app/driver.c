#include "driver.h"

#include "app/application.h"
#include "app/model/preferences.h"
#include "app/support/latest-task.h"
#include "app/viewer/grab.h"

#include <ftw.h>
#include <gdk/x11/gdkx.h>
#include <glib/gstdio.h>
#include <sys/prctl.h>

enum { PATIENCE_SECONDS = 240, DRAG_STEPS = 4, MOST_AIMS = 3 };

static GSubprocess *server;
static GTestDBus *bus;
static char *state_folder;
static ConiferApplication *application;

static void die_with_parent (gpointer unused) {
  prctl (PR_SET_PDEATHSIG, SIGTERM);
}

static gboolean start_server (void) {
  g_autofree char *xdotool = g_find_program_in_path ("xdotool");
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_subprocess_launcher_set_child_setup (launcher, die_with_parent, NULL, NULL);
  server = xdotool ? g_subprocess_launcher_spawn (launcher, NULL, "Xvfb", "-displayfd", "1", "-nolisten",
                                                  "tcp", "-noreset", "-screen", "0", "1280x800x24", NULL)
                   : NULL;
  if (!server)
    return FALSE;
  g_autoptr (GDataInputStream) output = g_data_input_stream_new (g_subprocess_get_stdout_pipe (server));
  g_autofree char *number = g_data_input_stream_read_line (output, NULL, NULL, NULL);
  g_assert_nonnull (number);
  g_autofree char *display = g_strconcat (":", number, NULL);
  return g_setenv ("DISPLAY", display, TRUE);
}

void driver_use_a_session_bus (void) {
  g_autofree char *daemon = g_find_program_in_path ("dbus-daemon");
  bus = daemon ? g_test_dbus_new (G_TEST_DBUS_NONE) : NULL;
}

void driver_init (int *argc, char ***argv) {
  static const char *const environment[][2] = {
    { "GDK_BACKEND", "x11" },
    { "GTK_A11Y", "test" },
    { "GNOTIFICATION_BACKEND", "freedesktop" },
    { "GSETTINGS_BACKEND", "memory" },
    { "GIO_USE_VFS", "local" },
    { "GTK_USE_PORTAL", "0" },
    { "ADW_DISABLE_PORTAL", "1" },
    { "LC_ALL", "C.UTF-8" },
    { "GIO_USE_VOLUME_MONITOR", "unix" },
    { "DBUS_SESSION_BUS_ADDRESS", "disabled:" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (environment); i++)
    g_setenv (environment[i][0], environment[i][1], TRUE);
  /* Software GL composites slowly. The 3D pane still uses it. */
  g_setenv ("GSK_RENDERER", "cairo", FALSE);
  state_folder = g_dir_make_tmp ("conifer-state-XXXXXX", NULL);
  g_setenv ("XDG_STATE_HOME", state_folder, TRUE);
  g_setenv ("XDG_CONFIG_HOME", state_folder, TRUE);
  g_test_init (argc, argv, NULL);
  if (bus)
    g_test_dbus_up (bus);
  if (!start_server ())
    return;
  application = conifer_application_new (NULL);
  g_assert_true (g_application_register (G_APPLICATION (application), NULL, NULL));
  g_object_set (gtk_settings_get_default (), "gtk-enable-animations", FALSE, "gtk-recent-files-enabled",
                FALSE, "gtk-cursor-blink", FALSE, NULL);
  /* On a busy machine a drag would pass for a long press, which slows a slider down. */
  g_object_set (gtk_settings_get_default (), "gtk-long-press-time", 1000 * PATIENCE_SECONDS, NULL);
}

static int remove_entry (const char *path, const struct stat *status, int type, struct FTW *walk) {
  return g_remove (path);
}

void driver_replace_window (Fixture *fixture) {
  WAIT_UNTIL (!fixture->window);
  conifer_background_drain ();
  fixture->window = conifer_window_new (GTK_APPLICATION (application));
  fixture->models = conifer_window_get_models (fixture->window);
  fixture->viewer = conifer_volume_page_get_viewer (conifer_window_get_volume_page (fixture->window));
  g_object_add_weak_pointer (G_OBJECT (fixture->window), (gpointer *) &fixture->window);
  gtk_window_present (GTK_WINDOW (fixture->window));
  driver_settle (fixture);
  driver_focus (GTK_WIDGET (fixture->window));
}

static void run_in_window (gconstpointer test) {
  if (!application) {
    g_test_skip ("needs Xvfb and xdotool");
    return;
  }
  g_object_set (conifer_preferences_get (), "window-width", 1280, "window-height", 720, "show-sidebar", TRUE,
                "timeline-mebibytes", 1024, NULL);
  Fixture fixture = { .folder = g_dir_make_tmp ("conifer-window-XXXXXX", NULL) };
  driver_replace_window (&fixture);

  ((void (*) (Fixture *)) test) (&fixture);

  if (fixture.window)
    gtk_window_destroy (GTK_WINDOW (fixture.window));
  WAIT_UNTIL (!fixture.window);
  conifer_background_drain ();
  nftw (fixture.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  g_free (fixture.folder);
}

void driver_add_test (const char *path, void (*test) (Fixture *fixture)) {
  g_test_add_data_func (path, (gconstpointer) test, run_in_window);
}

int driver_run (void) {
  int status = g_test_run ();
  if (bus)
    g_test_dbus_stop (bus);
  nftw (state_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  return status;
}

gint64 driver_deadline (void) {
  return g_get_monotonic_time () + (gint64) PATIENCE_SECONDS * G_USEC_PER_SEC;
}

void driver_turn (gint64 deadline_us, const char *awaited) {
  if (g_get_monotonic_time () > deadline_us)
    g_error ("Waited in vain for %s", awaited);
  if (!g_main_context_iteration (NULL, FALSE))
    g_usleep (2000);
}

static gboolean count_tick (GtkWidget *widget, GdkFrameClock *clock, gpointer ticks_left) {
  return --*(int *) ticks_left > 0;
}

static void await_frames (GtkWidget *window) {
  int ticks_left = 3;
  gtk_widget_add_tick_callback (window, count_tick, &ticks_left, NULL);
  WAIT_UNTIL (ticks_left == 0);
}

void driver_settle (Fixture *fixture) {
  await_frames (GTK_WIDGET (fixture->window));
}

typedef gboolean (*Matches) (GtkWidget *widget, gconstpointer wanted);

/* Breadth first, so that the nearest match wins. */
static GtkWidget *search (GtkWidget *root, Matches matches, gconstpointer wanted) {
  g_autoptr (GPtrArray) widgets = g_ptr_array_new ();
  g_ptr_array_add (widgets, root);
  for (guint i = 0; i < widgets->len; i++)
    for (GtkWidget *child = gtk_widget_get_first_child (widgets->pdata[i]); child;
         child = gtk_widget_get_next_sibling (child)) {
      if (matches (child, wanted))
        return child;
      g_ptr_array_add (widgets, child);
    }
  return NULL;
}

static gboolean has_name (GtkWidget *widget, gconstpointer wanted) {
  const char *name = wanted;
  if (*name == '=')
    return GTK_IS_BUTTON (widget) && gtk_widget_get_mapped (widget)
           && (g_strcmp0 (gtk_button_get_label (GTK_BUTTON (widget)), name + 1) == 0
               || g_strcmp0 (gtk_widget_get_tooltip_text (widget), name + 1) == 0);
  return g_strcmp0 (gtk_buildable_get_buildable_id (GTK_BUILDABLE (widget)), name) == 0
         || g_str_equal (gtk_widget_get_name (widget), name);
}

static gboolean has_type (GtkWidget *widget, gconstpointer type) {
  return gtk_widget_get_mapped (widget) && G_TYPE_CHECK_INSTANCE_TYPE (widget, *(const GType *) type);
}

static gboolean has_text (GtkWidget *widget, gconstpointer part) {
  return GTK_IS_LABEL (widget) && gtk_widget_get_mapped (widget)
         && strstr (gtk_label_get_text (GTK_LABEL (widget)), part);
}

GtkWidget *driver_find (gpointer root, const char *path) {
  g_auto (GStrv) steps = g_strsplit (path, "/", -1);
  GtkWidget *widget = root;
  for (int i = 0; widget && steps[i]; i++)
    widget = search (widget, has_name, steps[i]);
  if (!widget)
    g_error ("There is no widget at %s", path);
  return widget;
}

GtkWidget *driver_find_type (gpointer root, GType type) {
  return search (root, has_type, &type);
}

gboolean driver_shows_text (gpointer root, const char *part) {
  return search (root, has_text, part) != NULL;
}

GtkWidget *driver_find_dialog (GType type) {
  GListModel *windows = gtk_window_get_toplevels ();
  for (guint i = 0; i < g_list_model_get_n_items (windows); i++) {
    g_autoptr (GtkWidget) window = g_list_model_get_item (windows, i);
    if (has_type (window, &type))
      return window;
  }
  return NULL;
}

static void on_exited (GObject *process, GAsyncResult *result, gpointer ended) {
  g_assert_true (g_subprocess_wait_check_finish (G_SUBPROCESS (process), result, NULL));
  *(gboolean *) ended = TRUE;
}

static void spawn_and_wait (const char *const *arguments) {
  /* With no descriptors to close, GLib need not fork, which is slow with a sanitizer's memory. */
  g_autoptr (GSubprocess) process =
      g_subprocess_newv (arguments, G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_INHERIT_FDS, NULL);
  gboolean ended = FALSE;
  g_subprocess_wait_check_async (process, NULL, on_exited, &ended);
  WAIT_UNTIL (ended);
  /* All its events are then on their way here. Motion is delivered with the next frame. */
  gdk_display_sync (gdk_display_get_default ());
  for (gint64 until_us = g_get_monotonic_time () + 40000; g_get_monotonic_time () < until_us;)
    driver_turn (G_MAXINT64, "");
  for (int i = 0; i < 50 && g_main_context_iteration (NULL, FALSE); i++)
    continue;
}

G_GNUC_PRINTF (1, 2) static void xdotool (const char *format, ...) {
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *words = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_autofree char *command = g_strconcat ("xdotool ", words, NULL);
  g_auto (GStrv) argv = g_strsplit (command, " ", -1);
  spawn_and_wait ((const char *const *) argv);
}

static unsigned long x_window_of (GtkNative *native) {
  return gdk_x11_surface_get_xid (gtk_native_get_surface (native));
}

void driver_move (GtkWidget *widget, graphene_point_t point) {
  GtkNative *native = gtk_widget_get_native (widget);
  graphene_point_t in_native;
  double left = 0, top = 0, scale = gtk_widget_get_scale_factor (widget);
  g_assert_true (gtk_widget_get_mapped (widget));
  g_assert_true (gtk_widget_compute_point (widget, GTK_WIDGET (native), &point, &in_native));
  gtk_native_get_surface_transform (native, &left, &top);
  xdotool ("mousemove --window %lu %ld %ld", x_window_of (native), lround ((in_native.x + left) * scale),
           lround ((in_native.y + top) * scale));
}

graphene_point_t driver_point_in (GtkWidget *widget, double x_fraction, double y_fraction) {
  await_frames (GTK_WIDGET (gtk_widget_get_root (widget)));
  return GRAPHENE_POINT_INIT ((float) (gtk_widget_get_width (widget) * x_fraction),
                              (float) (gtk_widget_get_height (widget) * y_fraction));
}

void driver_drag (GtkWidget *widget, graphene_point_t from, graphene_point_t to) {
  driver_move (widget, from);
  xdotool ("mousedown 1");
  for (int i = 1; i <= DRAG_STEPS; i++) {
    graphene_point_t between;
    graphene_point_interpolate (&from, &to, (double) i / DRAG_STEPS, &between);
    driver_move (widget, between);
  }
  xdotool ("mouseup 1");
}

static void raise_flag (gboolean *flag) {
  *flag = TRUE;
}

/* On a busy machine the layout can change between aiming and pressing, so a button that was missed is aimed
 * at again. */
void driver_click (GtkWidget *widget) {
  g_autoptr (GtkWidget) kept = g_object_ref (widget);
  gboolean is_hit = !GTK_IS_BUTTON (widget) || !gtk_widget_is_sensitive (widget);
  if (!is_hit)
    g_signal_connect_swapped (widget, "clicked", G_CALLBACK (raise_flag), &is_hit);
  for (int aims = 1;; aims++) {
    driver_move (widget, driver_point_in (widget, 0.5, 0.5));
    xdotool ("click 1");
    if (!is_hit && gtk_widget_get_mapped (widget))
      await_frames (GTK_WIDGET (gtk_widget_get_root (widget)));
    if (is_hit || !gtk_widget_get_mapped (widget))
      break;
    g_test_message ("A click missed its button");
    g_assert_cmpint (aims, <, MOST_AIMS);
  }
  g_signal_handlers_disconnect_by_data (widget, &is_hit);
}

void driver_press (const char *keys) {
  xdotool ("key %s", keys);
}

void driver_type (const char *text) {
  spawn_and_wait ((const char *const[]){ "xdotool", "type", "--delay", "4", "--", text, NULL });
}

void driver_focus (GtkWidget *window) {
  await_frames (window);
  xdotool ("windowfocus %lu", x_window_of (GTK_NATIVE (window)));
  WAIT_UNTIL (gtk_window_is_active (GTK_WINDOW (window)));
}

void driver_resize (GtkWidget *window, int width, int height) {
  GdkSurface *surface = gtk_native_get_surface (GTK_NATIVE (window));
  xdotool ("windowsize %lu %d %d", x_window_of (GTK_NATIVE (window)), width, height);
  WAIT_UNTIL (gdk_surface_get_width (surface) == width && gdk_surface_get_height (surface) == height);
  await_frames (window);
}

static GBytes *download (GtkWidget *widget, int *width) {
  await_frames (GTK_WIDGET (gtk_widget_get_root (widget)));
  g_autoptr (GdkTexture) texture = conifer_grab_widget (widget);
  g_assert_nonnull (texture);
  *width = gdk_texture_get_width (texture);
  size_t stride = (size_t) *width * 4, n_bytes = stride * gdk_texture_get_height (texture);
  guchar *pixels = g_malloc (n_bytes);
  gdk_texture_download (texture, pixels, stride);
  return g_bytes_new_take (pixels, n_bytes);
}

GBytes *driver_pixels (GtkWidget *widget) {
  int width = 0;
  return download (widget, &width);
}

double driver_brightness (GtkWidget *widget, graphene_point_t point) {
  int width = 0, scale = gtk_widget_get_scale_factor (widget), sum = 0;
  g_autoptr (GBytes) bytes = download (widget, &width);
  const guchar *pixels = g_bytes_get_data (bytes, NULL);
  for (int i = 0; i < 9; i++) {
    size_t at =
        4
        * (size_t) ((lroundf (point.y) * scale + i / 3 - 1) * width + lroundf (point.x) * scale + i % 3 - 1);
    g_assert_cmpuint (at, <, g_bytes_get_size (bytes));
    sum += pixels[at] + pixels[at + 1] + pixels[at + 2];
  }
  return sum / (27 * 255.0);
}
