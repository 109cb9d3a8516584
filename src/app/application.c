#include "app/application.h"

#include "app/model/preferences.h"
#include "app/preferences-window.h"
#include "app/support/display-setup.h"
#include "app/support/latest-task.h"
#include "app/support/lost-focus.h"
#include "app/support/widgets.h"
#include "app/timings.h"
#include "app/window.h"
#include "config.h"

#include <glib-unix.h>

enum { EXIT_USAGE = 2 };

struct _ConiferApplication {
  AdwApplication parent_instance;
  ConiferSettings *typed;
  char **inputs;
  char *recover, *restart; /* autosaved projects: from the last process, and for the next */
  gboolean run, demonstration, present, version;
};

G_DEFINE_FINAL_TYPE (ConiferApplication, conifer_application, ADW_TYPE_APPLICATION)

static void apply_style (ConiferApplication *self) {
  static const AdwColorScheme schemes[] = { ADW_COLOR_SCHEME_DEFAULT, ADW_COLOR_SCHEME_FORCE_LIGHT,
                                            ADW_COLOR_SCHEME_FORCE_DARK };
  guint style = 0;
  g_object_get (conifer_preferences_get (), "style", &style, NULL);
  adw_style_manager_set_color_scheme (adw_style_manager_get_default (), schemes[style]);
}

static void show_about (GSimpleAction *action, GVariant *target, gpointer self) {
  adw_show_about_window (
      gtk_application_get_active_window (self), "application-name", "Conifer", "application-icon",
      CONIFER_APP_ID, "version", CONIFER_VERSION, "developer-name", _ ("Cone-beam CT reconstruction"),
      "comments", _ ("Conifer turns a scanner’s folder into a volume, and shows every iteration on the way."),
      /* Translators: say how the translation was made. */
      "translator-credits", _ ("translator-credits"), NULL);
}

static void show_preferences (GSimpleAction *action, GVariant *target, gpointer self) {
  gtk_window_present (g_object_new (CONIFER_TYPE_PREFERENCES_WINDOW, "transient-for",
                                    gtk_application_get_active_window (self), NULL));
}

static void quit (GSimpleAction *action, GVariant *target, gpointer self) {
  if (gtk_application_get_active_window (self))
    gtk_window_close (gtk_application_get_active_window (self));
}

static void set_shortcuts (GtkApplication *self) {
  static const char *const shortcuts[][4] = {
    { "win.open-folder", "<Control>o" },
    { "win.open-file", "<Control><Shift>o" },
    { "win.demonstration", "<Control>d" },
    { "win.save-volume", "<Control>s" },
    { "win.save-project", "<Control><Shift>s" },
    { "win.save-picture", "<Control>e" },
    { "win.copy-command", "<Control><Shift>c" },
    { "win.undo", "<Control>z" },
    { "win.redo", "<Control><Shift>z", "<Control>y" },
    { "win.reconstruct", "F5", "<Control>r" },
    { "win.pause", "F6" },
    { "win.step", "F7" },
    { "win.stop", "F8", "<Control>period" },
    { "win.pin", "<Control>p" },
    { "win.edit-region", "<Control>b" },
    { "app.show-sidebar", "F9" },
    { "app.show-progress", "<Control>F9" },
    { "win.present", "F11" },
    { "win.page::projections", "<Alt>1" },
    { "win.page::trial", "<Alt>2" },
    { "win.page::volume", "<Alt>3" },
    { "win.page::queue", "<Alt>4" },
    { "app.preferences", "<Control>comma" },
    { "app.quit", "<Control>q", "<Control>w" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    gtk_application_set_accels_for_action (self, shortcuts[i][0], &shortcuts[i][1]);
}

static void add_toggles (GApplication *self) {
  static const char *const toggles[] = { "show-sidebar", "show-progress" };
  for (size_t i = 0; i < G_N_ELEMENTS (toggles); i++) {
    g_autoptr (GPropertyAction) action =
        g_property_action_new (toggles[i], conifer_preferences_get (), toggles[i]);
    g_action_map_add_action (G_ACTION_MAP (self), G_ACTION (action));
  }
}

static void conifer_application_startup (GApplication *application) {
  static const GActionEntry entries[] = { { "about", show_about },
                                          { "preferences", show_preferences },
                                          { "quit", quit } };
  G_APPLICATION_CLASS (conifer_application_parent_class)->startup (application);
  g_action_map_add_action_entries (G_ACTION_MAP (application), entries, G_N_ELEMENTS (entries), application);
  add_toggles (application);
  conifer_display_set_up (gdk_display_get_default ());
  conifer_keep_keys_after_lost_focus ();
  set_shortcuts (GTK_APPLICATION (application));
  gtk_window_set_default_icon_name (CONIFER_APP_ID);
  apply_style (CONIFER_APPLICATION (application));
  conifer_listen (conifer_preferences_get (), "notify::style", apply_style, application);
}

/* So that work is kept, drafts are removed and the devices are left in order. */
static gboolean on_terminated (gpointer application) {
  for (GList *windows = NULL; (windows = gtk_application_get_windows (application));)
    if (CONIFER_IS_WINDOW (windows->data))
      conifer_window_close_unasked (windows->data);
    else
      gtk_window_destroy (windows->data);
  return G_SOURCE_REMOVE;
}

/* One that is ignored, as under nohup, stays so. */
static void catch_signals (ConiferApplication *self) {
  static const int endings[] = { SIGHUP, SIGINT, SIGTERM };
  struct sigaction present;
  for (size_t i = 0; i < G_N_ELEMENTS (endings); i++)
    if (sigaction (endings[i], NULL, &present) == 0 && present.sa_handler != SIG_IGN)
      g_unix_signal_add (endings[i], on_terminated, self);
}

static void present_once (ConiferWindow *window) {
  if (!g_action_group_get_action_enabled (G_ACTION_GROUP (window), "present"))
    return;
  g_signal_handlers_disconnect_by_func (conifer_window_get_models (window)->document, present_once, window);
  g_action_group_activate_action (G_ACTION_GROUP (window), "present", NULL);
}

static void open_input (ConiferWindow *window, GdkFrameClock *clock) {
  const ConiferApplication *self = CONIFER_APPLICATION (gtk_window_get_application (GTK_WINDOW (window)));
  g_signal_handlers_disconnect_by_func (clock, open_input, window);
  if (self->recover)
    conifer_window_open (window, CONIFER_OPEN_RECOVERED, self->recover, NULL, FALSE);
  else if (self->demonstration || self->inputs)
    conifer_window_open (window, self->inputs ? CONIFER_OPEN_ANYTHING : CONIFER_OPEN_DEMONSTRATION,
                         self->inputs ? self->inputs[0] : NULL, self->typed, self->run);
  else
    conifer_window_offer_lost_work (window);
}

static void on_restarting (ConiferApplication *self, const char *path) {
  self->restart = g_strdup (path);
}

const char *conifer_application_get_restart (ConiferApplication *self) {
  return self->restart;
}

static void conifer_application_activate (GApplication *application) {
  ConiferApplication *self = CONIFER_APPLICATION (application);
  if (gtk_application_get_active_window (GTK_APPLICATION (self))) {
    gtk_window_present (gtk_application_get_active_window (GTK_APPLICATION (self)));
    return;
  }
  ConiferWindow *window = conifer_window_new (GTK_APPLICATION (self));
  if (g_getenv ("CONIFER_TIMINGS"))
    conifer_timings_attach (window, g_getenv ("CONIFER_TIMINGS"));
  if (self->present)
    conifer_listen (conifer_window_get_models (window)->document, "changed", present_once, window);
  conifer_listen (window, "restarting", on_restarting, self);
  catch_signals (self);
  gtk_window_present (GTK_WINDOW (window));
  /* Not sooner: while CUDA's libraries load, those that the first frame needs would have to wait. */
  conifer_listen (gtk_widget_get_frame_clock (GTK_WIDGET (window)), "after-paint", open_input, window);
}

static void conifer_application_shutdown (GApplication *application) {
  conifer_background_drain ();
  G_APPLICATION_CLASS (conifer_application_parent_class)->shutdown (application);
}

static int refuse (const char *reason) {
  g_printerr ("conifer: %s\n", reason);
  return EXIT_USAGE;
}

static int conifer_application_handle_local_options (GApplication *application, GVariantDict *options) {
  const ConiferApplication *self = CONIFER_APPLICATION (application);
  if (self->version) {
    g_print ("conifer %s\n", CONIFER_VERSION);
    return EXIT_SUCCESS;
  }
  if (self->inputs && (self->inputs[1] || self->demonstration))
    return refuse (_ ("the window opens one input at a time; conifer-cli takes several"));
  if ((self->run || self->present) && !self->inputs && !self->demonstration)
    return refuse (_ ("--run and --present need an input, or --demo"));
  if (!gtk_init_check ()) {
    g_printerr ("conifer: %s\n", _ ("there is no display to open a window on; conifer-cli needs none"));
    return EXIT_FAILURE;
  }
  return -1;
}

ConiferApplication *conifer_application_new (const ConiferSettings *typed) {
  ConiferApplication *self = g_object_new (CONIFER_TYPE_APPLICATION, "application-id", CONIFER_APP_ID,
                                           "flags", G_APPLICATION_NON_UNIQUE, NULL);
  self->typed = typed ? conifer_settings_copy (typed) : NULL;
  return self;
}

static void conifer_application_finalize (GObject *object) {
  g_clear_pointer (&CONIFER_APPLICATION (object)->typed, conifer_settings_free);
  g_strfreev (CONIFER_APPLICATION (object)->inputs);
  g_free (CONIFER_APPLICATION (object)->recover);
  g_free (CONIFER_APPLICATION (object)->restart);
  G_OBJECT_CLASS (conifer_application_parent_class)->finalize (object);
}

static void conifer_application_class_init (ConiferApplicationClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_application_finalize;
  G_APPLICATION_CLASS (klass)->handle_local_options = conifer_application_handle_local_options;
  G_APPLICATION_CLASS (klass)->startup = conifer_application_startup;
  G_APPLICATION_CLASS (klass)->activate = conifer_application_activate;
  G_APPLICATION_CLASS (klass)->shutdown = conifer_application_shutdown;
}

static void conifer_application_init (ConiferApplication *self) {
  const GOptionEntry options[] = {
    { "run", 0, 0, G_OPTION_ARG_NONE, &self->run, N_ ("Start the reconstruction at once") },
    { "demo", 0, 0, G_OPTION_ARG_NONE, &self->demonstration, N_ ("Open the demonstration scan") },
    { "present", 0, 0, G_OPTION_ARG_NONE, &self->present, N_ ("Start in presentation mode") },
    { "version", 0, 0, G_OPTION_ARG_NONE, &self->version, N_ ("Print the version") },
    { "recover", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &self->recover },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->inputs, NULL, N_ ("[INPUT] [SETTING…]") },
    { NULL },
  };
  g_application_add_main_option_entries (G_APPLICATION (self), options);
  g_application_set_option_context_summary (G_APPLICATION (self),
                                            _ ("Opens a scan, a project or a volume in Conifer’s window."));
  g_application_set_option_context_description (
      G_APPLICATION (self), _ ("The settings are those that “conifer-cli reconstruct --help” lists."));
}
