/* The commands for the run, the settings and the view, and when each of the window's commands is available.
 */
#include "app/window-private.h"

#include "app/model/preferences.h"

static ConiferReconstruction *reconstruction_of (gpointer window) {
  return CONIFER_WINDOW (window)->models.reconstruction;
}

static void start (ConiferWindow *self, const ConiferResult *from) {
  if (!conifer_sidebar_commit (self->sidebar))
    return;
  conifer_reconstruction_start (self->models.reconstruction, from);
  if (conifer_reconstruction_is_working (self->models.reconstruction))
    conifer_window_show_page (self, "volume");
}

static void reconstruct (GSimpleAction *action, GVariant *target, gpointer self) {
  start (self, NULL);
}

static void pause_or_continue (GSimpleAction *action, GVariant *target, gpointer self) {
  if (conifer_reconstruction_is_working (reconstruction_of (self)))
    conifer_reconstruction_pause (reconstruction_of (self));
  else
    conifer_reconstruction_continue (reconstruction_of (self));
}

static void step (GSimpleAction *action, GVariant *target, gpointer self) {
  conifer_reconstruction_step (reconstruction_of (self));
}

static void stop (GSimpleAction *action, GVariant *target, gpointer self) {
  conifer_reconstruction_stop (reconstruction_of (self));
}

static void travel (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  int direction = g_str_equal (g_action_get_name (G_ACTION (action)), "undo") ? -1 : 1;
  if (direction < 0)
    conifer_sidebar_commit (self->sidebar);
  conifer_document_travel (self->models.document, direction);
}

static void pin (GSimpleAction *action, GVariant *target, gpointer self) {
  conifer_keeper_pin (CONIFER_WINDOW (self)->models.keeper);
}

static void remove_pin (GSimpleAction *action, GVariant *id, gpointer self) {
  conifer_pins_remove (CONIFER_WINDOW (self)->models.pins, g_variant_get_uint32 (id));
}

static void restore_pin (GSimpleAction *action, GVariant *id, gpointer data) {
  ConiferWindow *self = data;
  const ConiferPin *pinned = conifer_pins_find (self->models.pins, g_variant_get_uint32 (id));
  if (pinned)
    conifer_document_replace_settings (self->models.document, pinned->settings, 0);
}

/* With the sidebar's settings, so that a pin can seed another method. */
static void continue_pin (GSimpleAction *action, GVariant *id, gpointer data) {
  ConiferWindow *self = data;
  const ConiferPin *pinned = conifer_pins_find (self->models.pins, g_variant_get_uint32 (id));
  if (conifer_settings_is (conifer_document_get_settings (self->models.document), CONIFER_KEY_METHOD,
                           "fdk")) {
    conifer_toast (GTK_WIDGET (self), _ ("Choose an iterative method to continue with"));
    conifer_sidebar_show_setting (self->sidebar, CONIFER_KEY_METHOD);
  } else if (pinned) {
    start (self, pinned->result);
  }
}

static void show_setting (GSimpleAction *action, GVariant *name, gpointer data) {
  ConiferKey key = 0;
  g_object_set (conifer_preferences_get (), "show-sidebar", TRUE, NULL);
  if (conifer_setting_find (g_variant_get_string (name, NULL), &key))
    conifer_sidebar_show_setting (CONIFER_WINDOW (data)->sidebar, key);
}

static void apply_setting (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  g_autoptr (GError) error = NULL;
  const char *name = NULL, *text = NULL;
  ConiferKey key = 0;
  g_variant_get (target, "(&s&s)", &name, &text);
  if (conifer_setting_find (name, &key)
      && !conifer_document_edit (self->models.document, key, text, 0, &error))
    conifer_toast_error (GTK_WIDGET (self), error);
}

/* A running solve shows the effect of a slider itself. So do the projections, before and after. */
static void tune (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  if (!conifer_reconstruction_is_working (self->models.reconstruction)
      && !conifer_projection_page_is_comparing (self->projection_page))
    conifer_window_show_page (self, "trial");
}

static void sweep (GSimpleAction *action, GVariant *name, gpointer data) {
  ConiferWindow *self = data;
  ConiferKey key = 0;
  if (!conifer_setting_find (g_variant_get_string (name, NULL), &key))
    return;
  conifer_trial_page_sweep (self->trial_page, key);
  conifer_window_show_page (self, "trial");
}

static void edit_region (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  conifer_window_show_page (self, "volume");
  if (conifer_volume_page_get_shown (self->volume_page))
    g_object_set (conifer_volume_page_get_viewer (self->volume_page), "editing-region", TRUE, NULL);
  else
    conifer_toast (GTK_WIDGET (self),
                   _ ("Reconstruct once first: the box is drawn on the slices. Binning makes that quick."));
}

static void show_page (GSimpleAction *action, GVariant *name, gpointer self) {
  conifer_window_show_page (self, g_variant_get_string (name, NULL));
}

static void present (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  self->presenting = !self->presenting;
  (self->presenting ? gtk_window_fullscreen : gtk_window_unfullscreen) (GTK_WINDOW (self));
  conifer_window_show_page (self, "volume");
  conifer_volume_page_set_presenting (self->volume_page, self->presenting);
  conifer_window_update (self);
  gtk_widget_grab_focus (
      conifer_viewer_get_pane (conifer_volume_page_get_viewer (self->volume_page), CONIFER_PANE_3D));
}

static gboolean was_steered (ConiferWindow *self) {
  const GArray *steps = conifer_reconstruction_get_timeline (self->models.reconstruction)->steps;
  for (guint i = 0; i < steps->len; i++)
    if (g_array_index (steps, ConiferTimelineStep, i).iteration.edited)
      return TRUE;
  return FALSE;
}

static void copy_command (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  if (!conifer_sidebar_commit (self->sidebar))
    return;
  g_autoptr (ConiferProject) project = conifer_document_dup_project (self->models.document);
  g_autofree char *output = project->input ? conifer_unused_volume_path (project->input, NULL) : NULL;
  g_autofree char *command = conifer_project_command_line (project, output);
  g_autofree char *text = g_utf8_make_valid (command, -1);
  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), text);
  conifer_toast (GTK_WIDGET (self), "%s",
                 was_steered (self)
                     ? _ ("The command line is on the clipboard. It has only the present settings; "
                          "the project beside a saved volume also repeats the changes made during the run.")
                     : _ ("The command line is on the clipboard"));
}

static void cancel (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  if (self->drawing) {
    conifer_window_stop_drawing (self);
    conifer_window_update (self);
  } else if (conifer_saver_is_active (self->saver) || conifer_recorder_is_active (self->recorder)) {
    conifer_window_forget_intent (self);
    conifer_saver_cancel (self->saver);
    conifer_recorder_cancel (self->recorder);
  } else if (conifer_document_get_loading (self->models.document).active) {
    conifer_reconstruction_stop (self->models.reconstruction);
    conifer_document_cancel_loading (self->models.document);
  }
}

static gboolean on_escape (GtkWidget *widget, GVariant *unused, gpointer data) {
  ConiferWindow *self = CONIFER_WINDOW (widget);
  ConiferLoading loading = conifer_document_get_loading (self->models.document);
  if (self->presenting)
    return gtk_widget_activate_action (widget, "win.present", NULL);
  return loading.active && !loading.again && gtk_widget_activate_action (widget, "win.cancel", NULL);
}

void conifer_window_update_actions (ConiferWindow *self) {
  ConiferDocument *document = self->models.document;
  ConiferReconstruction *reconstruction = self->models.reconstruction;
  ConiferLoading loading = conifer_document_get_loading (document);
  gboolean open = conifer_document_get_name (document) && !(loading.active && !loading.again);
  gboolean scan = open && conifer_document_has_scan (document),
           resting = scan && conifer_reconstruction_can_continue (reconstruction);
  gboolean shows_volume = open && (conifer_reconstruction_get_snapshot (reconstruction) || !scan);
  gboolean can_record = open && !conifer_recorder_is_active (self->recorder);
  const struct {
    const char *name;
    gboolean enabled;
  } states[] = {
    { "reconstruct", scan },
    { "pause", resting
                   || (scan && conifer_reconstruction_is_working (reconstruction)
                       && conifer_reconstruction_get_run (reconstruction)) },
    { "step", resting },
    { "stop", scan && conifer_reconstruction_get_status (reconstruction).state <= CONIFER_RUN_PAUSED },
    { "undo", scan && conifer_document_can_travel (document, -1) },
    { "redo", scan && conifer_document_can_travel (document, 1) },
    { "pin", scan && conifer_keeper_can_pin (self->models.keeper) },
    { "page", open && !self->presenting },
    { "back", open && !scan && self->last_scan },
    { "tune", scan && !self->presenting },
    { "sweep", scan && !self->presenting },
    { "edit-region", scan && !self->presenting },
    { "show-setting", scan },
    { "present", open || self->presenting },
    { "copy-command", scan },
    { "save-project", scan },
    { "save-volume", open && conifer_saver_has_volume (self->saver) },
    { "save-aligned", open && conifer_saver_has_volume (self->saver) },
    { "save-picture", open },
    { "save-figure", shows_volume && !self->drawing },
    { "record-slices", shows_volume && can_record },
    { "record-turntable", shows_volume && can_record },
    { "record-iterations",
      can_record && conifer_reconstruction_get_timeline (reconstruction)->pictures->len > 1 },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (states); i++)
    g_simple_action_set_enabled (
        G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self), states[i].name)),
        states[i].enabled);
}

void conifer_window_add_run_actions (ConiferWindow *self) {
  static const GActionEntry entries[] = {
    { "reconstruct", reconstruct },
    { "pause", pause_or_continue },
    { "step", step },
    { "stop", stop },
    { "undo", travel },
    { "redo", travel },
    { "pin", pin },
    { "remove-pin", remove_pin, "u" },
    { "restore-pin", restore_pin, "u" },
    { "continue-pin", continue_pin, "u" },
    { "show-setting", show_setting, "s" },
    { "apply-setting", apply_setting, "(ss)" },
    { "tune", tune },
    { "sweep", sweep, "s" },
    { "edit-region", edit_region },
    { "page", show_page, "s" },
    { "present", present },
    { "copy-command", copy_command },
    { "cancel", cancel },
  };
  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  GtkEventController *shortcuts = gtk_shortcut_controller_new ();
  gtk_event_controller_set_propagation_phase (shortcuts, GTK_PHASE_CAPTURE);
  gtk_shortcut_controller_add_shortcut (GTK_SHORTCUT_CONTROLLER (shortcuts),
                                        gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_Escape, 0),
                                                          gtk_callback_action_new (on_escape, NULL, NULL)));
  gtk_widget_add_controller (GTK_WIDGET (self), shortcuts);
}
