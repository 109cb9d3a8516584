/* The ways to open a scan, a project or a volume. */
#include "app/window-private.h"

#include "app/model/preferences.h"
#include "app/support/file-dialog.h"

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
  choose (self, CONIFER_CHOOSE_VOLUME, _ ("Open a Volume for Viewing"), on_volume_chosen);
}

static void open_volume_folder (GSimpleAction *action, GVariant *target, gpointer self) {
  choose (self, CONIFER_CHOOSE_FOLDER, _ ("Open a Volume for Viewing"), on_volume_chosen);
}

static void on_recipe_answered (ConiferWindow *self, const char *response) {
  if (g_str_equal (response, "recipe"))
    conifer_document_open_as_recipe (self->models.document);
}

static void on_opening_failed (ConiferWindow *self, const GError *error) {
  conifer_reconstruction_stop (self->models.reconstruction);
  self->runs_on_opening = FALSE;
  if (error->domain != CONIFER_CHANGED_SCAN_ERROR) {
    conifer_toast_error (GTK_WIDGET (self), error);
    return;
  }
  g_autofree char *body = g_strconcat (error->message, "\n\n",
                                       _ ("You can use the project’s settings on the scan as it is now. What "
                                          "was measured is then measured again."),
                                       NULL);
  AdwMessageDialog *dialog = conifer_question_new (GTK_WIDGET (self), _ ("The Scan Has Changed"), body,
                                                   G_CALLBACK (on_recipe_answered));
  adw_message_dialog_add_response (dialog, "close", _ ("_Cancel"));
  conifer_question_suggest (dialog, "recipe", _ ("_Use Its Settings"));
  gtk_window_present (GTK_WINDOW (dialog));
}

static void open_path (GSimpleAction *action, GVariant *path, gpointer self) {
  on_input_chosen (self, g_variant_get_bytestring (path), NULL);
}

static void open_demonstration (GSimpleAction *action, GVariant *target, gpointer self) {
  conifer_window_intend (self, (ConiferIntent){ CONIFER_INTENT_OPEN, CONIFER_OPEN_DEMONSTRATION });
}

static void go_back (GSimpleAction *action, GVariant *target, gpointer self) {
  conifer_window_intend (self, (ConiferIntent){ CONIFER_INTENT_OPEN, .goes_back = TRUE });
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
    { "open-folder", open_folder },
    { "open-file", open_file },
    { "open-volume", open_volume },
    { "open-path", open_path, "ay" },
    { "open-volume-folder", open_volume_folder },
    { "demonstration", open_demonstration },
    { "back", go_back },
  };
  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);

  GtkDropTarget *drop = gtk_drop_target_new (GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
  conifer_listen (drop, "drop", on_drop, self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drop));

  conifer_listen (self->models.document, "failed", on_opening_failed, self);
  conifer_listen (conifer_preferences_get (), "notify::recent-inputs", list_recent, self);
  list_recent (self);
}
