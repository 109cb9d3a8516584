/* Opening and closing, and the question before work is lost to either. */
#include "app/window-private.h"

#include "app/model/preferences.h"
#include "app/support/file-dialog.h"

void conifer_window_forget_intent (ConiferWindow *self) {
  g_free (self->intent.path);
  self->intent = (ConiferIntent){ 0 };
}

static void carry_out_intent (ConiferWindow *self) {
  ConiferIntent intent = self->intent;
  g_autofree char *path = g_steal_pointer (&self->intent.path);
  conifer_window_forget_intent (self);
  if (intent.kind == CONIFER_INTENT_OPEN)
    conifer_window_open (self, intent.as, path, NULL, intent.as == CONIFER_OPEN_DEMONSTRATION);
  else if (intent.kind == CONIFER_INTENT_CLOSE)
    gtk_window_destroy (GTK_WINDOW (self));
  else if (intent.kind == CONIFER_INTENT_RESTART)
    conifer_window_restart (self);
}

typedef struct {
  const char *body;        /* NULL when nothing would be lost */
  const char *save_action; /* NULL when saving would not help */
} Loss;

/* The demonstration is made again in moments, so it is never a loss. */
static Loss find_loss (ConiferWindow *self, gboolean closing) {
  const ConiferModels *models = &self->models;
  gboolean measured = !conifer_document_is_simulated (models->document);
  if (closing && (conifer_saver_is_active (self->saver) || conifer_recorder_is_active (self->recorder)))
    return (Loss){ _ ("A file is still being written.") };
  if (closing && conifer_scan_queue_count (models->queue, CONIFER_QUEUED_RUNNING) > 0)
    return (Loss){ _ ("Scans in the queue have not been reconstructed yet.") };
  if (measured && conifer_reconstruction_is_unsaved (models->reconstruction))
    return (Loss){ _ ("The volume has not been saved. Saving it also keeps the settings that made it."),
                   "win.save-volume" };
  if (measured && conifer_document_is_modified (models->document))
    return (Loss){ _ ("The settings have not been saved as a project."), "win.save-project" };
  return (Loss){ measured && conifer_reconstruction_is_working (models->reconstruction)
                     ? _ ("A reconstruction is under way.")
                     : NULL };
}

/* The dialog lives until its click has been handled, which may be longer than the window does. */
static void leave_the_window (GtkWindow *dialog) {
  gtk_window_set_transient_for (dialog, NULL);
}

AdwMessageDialog *conifer_window_new_question (ConiferWindow *self, const char *heading, const char *body,
                                               ConiferAnswerFunc answered) {
  GtkWidget *dialog = adw_message_dialog_new (GTK_WINDOW (self), heading, body);
  g_signal_connect (dialog, "response", G_CALLBACK (leave_the_window), NULL);
  conifer_listen (dialog, "response", answered, self);
  return ADW_MESSAGE_DIALOG (dialog);
}

static void on_answer (ConiferWindow *self, const char *response, GObject *dialog) {
  self->intent.awaits_save = g_str_equal (response, "save");
  if (g_str_equal (response, "discard"))
    carry_out_intent (self);
  else if (self->intent.awaits_save)
    gtk_widget_activate_action (GTK_WIDGET (self), g_object_get_data (dialog, "save-action"), NULL);
  else
    conifer_window_forget_intent (self);
}

/* A file that was already being written answers no question. */
static void on_saved (ConiferWindow *self) {
  if (self->intent.awaits_save && !conifer_saver_is_active (self->saver))
    carry_out_intent (self);
}

static void ask (ConiferWindow *self, Loss loss) {
  AdwMessageDialog *dialog = conifer_window_new_question (
      self, loss.save_action ? _ ("Save Your Work?") : _ ("Stop the Work in Progress?"), loss.body,
      on_answer);
  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Cancel"), "discard", _ ("_Discard"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
  if (loss.save_action) {
    adw_message_dialog_add_response (dialog, "save", _ ("_Save…"));
    adw_message_dialog_set_response_appearance (dialog, "save", ADW_RESPONSE_SUGGESTED);
    g_object_set_data (G_OBJECT (dialog), "save-action", (gpointer) loss.save_action);
  }
  adw_message_dialog_set_default_response (dialog, loss.save_action ? "save" : "cancel");
  adw_message_dialog_set_close_response (dialog, "cancel");
  gtk_window_present (GTK_WINDOW (dialog));
}

void conifer_window_intend (ConiferWindow *self, ConiferIntent intent) {
  conifer_window_forget_intent (self);
  self->intent = intent;
  conifer_sidebar_commit (self->sidebar);
  Loss loss = find_loss (self, intent.kind != CONIFER_INTENT_OPEN);
  /* A restart keeps the settings, and a failed device's volume is beyond saving. */
  if (loss.body && !(intent.kind == CONIFER_INTENT_RESTART && loss.save_action))
    ask (self, loss);
  else
    carry_out_intent (self);
}

static gboolean on_close_request (ConiferWindow *self) {
  conifer_sidebar_commit (self->sidebar);
  if (!find_loss (self, TRUE).body)
    return GDK_EVENT_PROPAGATE;
  conifer_window_intend (self, (ConiferIntent){ CONIFER_INTENT_CLOSE });
  return GDK_EVENT_STOP;
}

static void on_input_chosen (GtkWidget *self, const char *path, const char *option) {
  conifer_window_intend (CONIFER_WINDOW (self),
                         (ConiferIntent){ CONIFER_INTENT_OPEN, CONIFER_OPEN_ANYTHING, g_strdup (path) });
}

static void on_volume_chosen (GtkWidget *self, const char *path, const char *option) {
  conifer_window_intend (CONIFER_WINDOW (self),
                         (ConiferIntent){ CONIFER_INTENT_OPEN, CONIFER_OPEN_VOLUME, g_strdup (path) });
}

static void choose (ConiferWindow *self, ConiferChoose what, const char *title,
                    ConiferFileChosenFunc chosen) {
  conifer_choose_file (
      GTK_WIDGET (self),
      &(ConiferFileRequest){ what, title, conifer_document_get_path (self->models.document) }, chosen);
}

static void open_folder (GSimpleAction *action, GVariant *target, gpointer self) {
  choose (self, CONIFER_CHOOSE_FOLDER, _ ("Open a Scan’s Folder"), on_input_chosen);
}

static void open_file (GSimpleAction *action, GVariant *target, gpointer self) {
  choose (self, CONIFER_CHOOSE_FILE, _ ("Open a Scanner’s File or a Project"), on_input_chosen);
}

static void open_volume (GSimpleAction *action, GVariant *target, gpointer self) {
  choose (self, CONIFER_CHOOSE_FILE, _ ("Open a Volume for Viewing"), on_volume_chosen);
}

static void open_path (GSimpleAction *action, GVariant *path, gpointer self) {
  on_input_chosen (self, g_variant_get_bytestring (path), NULL);
}

static void open_demonstration (GSimpleAction *action, GVariant *target, gpointer self) {
  conifer_window_intend (self, (ConiferIntent){ CONIFER_INTENT_OPEN, CONIFER_OPEN_DEMONSTRATION });
}

/* On the queue's page, everything dropped joins the queue. Elsewhere the first thing is opened. */
static gboolean on_drop (ConiferWindow *self, const GValue *value) {
  gboolean queueing = gtk_widget_get_mapped (GTK_WIDGET (self->queue_page)), taken = FALSE;
  for (const GSList *link = g_value_get_boxed (value); link && (queueing || !taken); link = link->next) {
    const char *path = g_file_peek_path (link->data);
    if (path && queueing)
      conifer_queue_page_add (self->queue_page, path);
    else if (path)
      on_input_chosen (GTK_WIDGET (self), path, NULL);
    taken |= path != NULL;
  }
  return taken;
}

static void list_recent (ConiferWindow *self) {
  g_auto (GStrv) paths = NULL;
  g_object_get (conifer_preferences_get (), "recent-inputs", &paths, NULL);
  g_menu_remove_all (self->recent_menu);
  for (int i = 0; paths && paths[i]; i++) {
    g_autofree char *name = g_path_get_basename (paths[i]);
    g_autoptr (GString) label = g_string_new (name);
    g_string_replace (label, "_", "__", 0);
    g_autoptr (GMenuItem) item = g_menu_item_new (label->str, NULL);
    g_menu_item_set_action_and_target_value (item, "win.open-path", g_variant_new_bytestring (paths[i]));
    g_menu_append_item (self->recent_menu, item);
  }
}

void conifer_window_add_opening_actions (ConiferWindow *self) {
  static const GActionEntry entries[] = {
    { "open-folder", open_folder },          { "open-file", open_file },
    { "open-volume", open_volume },          { "open-path", open_path, "ay" },
    { "demonstration", open_demonstration },
  };
  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);

  GtkDropTarget *drop = gtk_drop_target_new (GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
  conifer_listen (drop, "drop", on_drop, self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drop));

  g_signal_connect (self, "close-request", G_CALLBACK (on_close_request), NULL);
  g_signal_connect_object (self->saver, "saved", G_CALLBACK (on_saved), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  conifer_listen (self->saver, "failed", conifer_window_forget_intent, self);
  conifer_listen (conifer_preferences_get (), "notify::recent-inputs", list_recent, self);
  list_recent (self);
}
