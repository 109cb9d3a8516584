/* The question before unsaved work is lost to opening, closing or another run. */
#include "app/window-private.h"

void conifer_window_forget_intent (ConiferWindow *self) {
  g_free (self->intent.path);
  self->intent = (ConiferIntent){ 0 };
}

static void go_back (ConiferWindow *self) {
  g_autoptr (ConiferSettings) settings = conifer_project_final_settings (self->last_scan);
  g_autofree char *input = g_strdup (self->last_scan->input);
  conifer_window_open (self, input ? CONIFER_OPEN_ANYTHING : CONIFER_OPEN_DEMONSTRATION, input, settings,
                       FALSE);
}

static void carry_out_intent (ConiferWindow *self) {
  ConiferIntent intent = self->intent;
  g_autofree char *path = g_steal_pointer (&self->intent.path);
  conifer_window_forget_intent (self);
  if (intent.kind == CONIFER_INTENT_RUN)
    conifer_reconstruction_replace (self->models.reconstruction);
  else if (intent.goes_back)
    go_back (self);
  else if (intent.kind == CONIFER_INTENT_OPEN)
    conifer_window_open (self, intent.as, path, NULL, intent.as == CONIFER_OPEN_DEMONSTRATION);
  else if (intent.kind == CONIFER_INTENT_CLOSE)
    gtk_window_destroy (GTK_WINDOW (self));
  else if (intent.kind == CONIFER_INTENT_RESTART)
    conifer_window_restart (self);
}

typedef struct {
  GString *text;     /* a line for each; empty when nothing would be lost */
  char *save_action; /* detailed; saves the first that can be saved, or NULL */
} Losses;

static void losses_clear (Losses *losses) {
  g_string_free (losses->text, TRUE);
  g_free (losses->save_action);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Losses, losses_clear)

static void add_loss (Losses *losses, const char *line, const char *save_action) {
  g_string_append_printf (losses->text, "%s%s", losses->text->len ? "\n" : "", line);
  if (!losses->save_action)
    losses->save_action = g_strdup (save_action);
}

static void add_lost_pins (Losses *losses, ConiferKeeper *keeper) {
  g_autoptr (GPtrArray) unsaved = conifer_keeper_list_unsaved (keeper);
  for (guint i = 0; i < unsaved->len; i++) {
    const ConiferPin *pin = g_ptr_array_index (unsaved, i);
    g_autofree char *line = g_strdup_printf (_ ("The pinned result “%s” has not been saved."), pin->label);
    g_autofree char *action = g_strdup_printf ("save-pin(uint32 %u)", pin->id);
    add_loss (losses, line, action);
  }
}

/* The demonstration is made again in moments, so it is never a loss. A restart keeps the settings. */
static Losses find_losses (ConiferWindow *self, ConiferIntentKind kind) {
  const ConiferModels *models = &self->models;
  Losses losses = { g_string_new (NULL) };
  gboolean measured = !conifer_document_is_simulated (models->document),
           closing = kind >= CONIFER_INTENT_CLOSE;
  if (measured && conifer_reconstruction_is_unsaved (models->reconstruction))
    add_loss (
        &losses,
        kind == CONIFER_INTENT_RUN
            ? _ ("The volume has not been saved, and there is no memory to keep it during the next run.")
            : _ ("The volume has not been saved. Saving it also keeps the settings that made it."),
        "save-volume");
  if (kind == CONIFER_INTENT_RUN)
    return losses;
  if (measured && !losses.save_action && kind != CONIFER_INTENT_RESTART
      && conifer_document_is_modified (models->document))
    add_loss (&losses, _ ("The settings have not been saved as a project."), "save-project");
  if (measured && conifer_window_has_unsaved_gauges (self))
    add_loss (&losses, _ ("The measurements have not been saved. They go with a saved volume or project."),
              conifer_document_has_scan (models->document) ? "save-project" : "save-volume");
  if (measured)
    add_lost_pins (&losses, models->keeper);
  if (measured && conifer_reconstruction_is_working (models->reconstruction))
    add_loss (&losses, _ ("A reconstruction is under way."), NULL);
  if (closing
      && (self->drawing || conifer_saver_is_active (self->saver)
          || conifer_recorder_is_active (self->recorder)))
    add_loss (&losses, _ ("A file is still being written."), NULL);
  if (closing && conifer_scan_queue_count_left (models->queue) > 0)
    add_loss (&losses, _ ("Scans in the queue have not been reconstructed yet."), NULL);
  return losses;
}

static void save_first (ConiferWindow *self, const char *detailed_action) {
  g_autofree char *name = NULL;
  g_autoptr (GVariant) target = NULL;
  g_action_parse_detailed_name (detailed_action, &name, &target, NULL);
  /* Else every iteration would be a new loss. */
  conifer_reconstruction_stop (self->models.reconstruction);
  g_action_group_activate_action (G_ACTION_GROUP (self), name, target);
}

static void on_answer (ConiferWindow *self, const char *response, GObject *dialog) {
  self->intent.awaits_save = g_str_equal (response, "save");
  if (g_str_equal (response, "discard"))
    carry_out_intent (self);
  else if (self->intent.awaits_save)
    save_first (self, g_object_get_data (dialog, "save-action"));
  else
    conifer_window_forget_intent (self);
}

static void ask_or_carry_out (ConiferWindow *self) {
  g_auto (Losses) losses = find_losses (self, self->intent.kind);
  self->intent.awaits_save = FALSE;
  if (losses.text->len == 0) {
    carry_out_intent (self);
    return;
  }
  AdwMessageDialog *dialog = conifer_question_new (
      GTK_WIDGET (self), losses.save_action ? _ ("Save Your Work?") : _ ("Stop the Work in Progress?"),
      losses.text->str, G_CALLBACK (on_answer));
  adw_message_dialog_add_responses (dialog, "close", _ ("_Cancel"), "discard", _ ("_Discard"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_default_response (dialog, "close");
  if (losses.save_action)
    conifer_question_suggest (dialog, "save", _ ("_Save…"));
  g_object_set_data_full (G_OBJECT (dialog), "save-action", g_steal_pointer (&losses.save_action), g_free);
  gtk_window_present (GTK_WINDOW (dialog));
}

/* A file that was already being written answers no question. */
static void on_saved (ConiferWindow *self) {
  if (self->intent.awaits_save && !conifer_saver_is_active (self->saver))
    ask_or_carry_out (self);
}

void conifer_window_intend (ConiferWindow *self, ConiferIntent intent) {
  conifer_sidebar_commit (self->sidebar);
  conifer_window_forget_intent (self);
  self->intent = intent;
  ask_or_carry_out (self);
}

static gboolean on_close_request (ConiferWindow *self) {
  conifer_sidebar_commit (self->sidebar);
  g_auto (Losses) losses = find_losses (self, CONIFER_INTENT_CLOSE);
  if (losses.text->len == 0)
    return GDK_EVENT_PROPAGATE;
  conifer_window_intend (self, (ConiferIntent){ CONIFER_INTENT_CLOSE });
  return GDK_EVENT_STOP;
}

static void on_kept (ConiferWindow *self, const char *label) {
  conifer_toast (GTK_WIDGET (self), _ ("“%s” is kept as a pin, and not yet saved"), label);
}

/* A question that is already open is about this volume too. */
static void on_cannot_keep (ConiferWindow *self) {
  if (self->intent.kind == CONIFER_INTENT_NONE)
    conifer_window_intend (self, (ConiferIntent){ CONIFER_INTENT_RUN });
}

void conifer_window_guard_work (ConiferWindow *self) {
  g_signal_connect (self, "close-request", G_CALLBACK (on_close_request), NULL);
  conifer_listen (self->saver, "saved", on_saved, self);
  conifer_listen (self->saver, "failed", conifer_window_forget_intent, self);
  conifer_listen (self->models.keeper, "kept", on_kept, self);
  conifer_listen (self->models.keeper, "cannot-keep", on_cannot_keep, self);
}
