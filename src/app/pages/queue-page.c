#include "app/pages/queue-page.h"

#include "app/analysis/exports.h"
#include "app/support/file-dialog.h"
#include "app/support/widgets.h"

typedef struct {
  guint id;
  AdwActionRow *row;
  GtkWidget *progress, *open_button;
} Line;

struct _ConiferQueuePage {
  GtkBox parent_instance;
  GtkListBox *list;
  GtkWidget *empty, *add_open;
  GtkLabel *folder;
  GtkWidget *exports; /* each of its children is named as a ConiferExportChoice */

  const ConiferModels *models;
  GArray *lines; /* of Line, in the queue's order */
};

G_DEFINE_FINAL_TYPE (ConiferQueuePage, conifer_queue_page, GTK_TYPE_BOX)

static Line line_new (ConiferQueuePage *self, const ConiferQueued *item) {
  g_autofree char *name = g_filename_display_basename (item->input);
  g_autofree char *title = g_markup_escape_text (name, -1);
  Line line = { item->id, g_object_new (ADW_TYPE_ACTION_ROW, "title", title, "title-lines", 1, NULL),
                g_object_new (GTK_TYPE_PROGRESS_BAR, "valign", GTK_ALIGN_CENTER, NULL),
                g_object_new (GTK_TYPE_BUTTON, "valign", GTK_ALIGN_CENTER, NULL) };
  adw_action_row_add_suffix (line.row, line.progress);
  adw_action_row_add_suffix (line.row, line.open_button);
  adw_action_row_add_suffix (line.row,
                             conifer_icon_button_new ("window-close-symbolic", _ ("Remove from the queue"),
                                                      "queue.remove", g_variant_new_uint32 (item->id)));
  gtk_list_box_append (self->list, GTK_WIDGET (line.row));
  return line;
}

static void update_line (const Line *line, const ConiferQueued *item) {
  g_autofree char *text = g_utf8_make_valid (item->message ? item->message : _ ("Waiting"), -1);
  g_autofree char *markup = g_markup_escape_text (text, -1);
  adw_action_row_set_subtitle (line->row, markup);
  conifer_widget_set_class (GTK_WIDGET (line->row), "error", item->state == CONIFER_QUEUED_FAILED);
  gtk_widget_set_visible (line->progress, item->state == CONIFER_QUEUED_RUNNING);
  gtk_progress_bar_set_fraction (GTK_PROGRESS_BAR (line->progress), item->fraction);
  /* Opening a scan that failed shows its fault beside the settings that mend it. */
  gtk_widget_set_visible (line->open_button, item->state >= CONIFER_QUEUED_DONE);
  if (item->state >= CONIFER_QUEUED_DONE
      && !gtk_actionable_get_action_name (GTK_ACTIONABLE (line->open_button)))
    g_object_set (line->open_button, "label", item->output ? _ ("View") : _ ("Open"), "action-target",
                  g_variant_new_bytestring (item->output ? item->output : item->input), "action-name",
                  "win.open-path", NULL);
}

static void refresh (ConiferQueuePage *self) {
  const GPtrArray *items = conifer_scan_queue_get_all (self->models->queue);
  const char *folder = conifer_scan_queue_get_folder (self->models->queue);
  for (guint i = 0; i < MAX (items->len, self->lines->len);) {
    const ConiferQueued *item = i < items->len ? g_ptr_array_index (items, i) : NULL;
    if (i < self->lines->len && (!item || g_array_index (self->lines, Line, i).id != item->id)) {
      gtk_list_box_remove (self->list, GTK_WIDGET (g_array_index (self->lines, Line, i).row));
      g_array_remove_index (self->lines, i);
    } else if (item && i == self->lines->len) {
      Line line = line_new (self, item);
      g_array_append_val (self->lines, line);
    } else if (item) {
      update_line (&g_array_index (self->lines, Line, i++), item);
    }
  }
  g_autofree char *folder_name =
      folder ? g_filename_display_basename (folder) : g_strdup (_ ("Beside each scan"));
  conifer_label_update (self->folder, folder_name);
  gtk_widget_set_visible (self->empty, items->len == 0);
}

void conifer_queue_page_add (ConiferQueuePage *self, const char *path) {
  /* A project brings its own settings, and the demonstration's would suit no other scan. */
  ConiferDocument *document = self->models->document;
  gboolean own = g_str_has_suffix (path, CONIFER_PROJECT_SUFFIX) || !conifer_document_has_scan (document)
                 || conifer_document_is_simulated (document);
  g_autoptr (ConiferProject) recipe = own ? NULL : conifer_document_dup_project (document);
  conifer_scan_queue_add (self->models->queue, path, recipe);
}

static void on_scan_chosen (GtkWidget *self, const char *path, const char *option) {
  conifer_queue_page_add (CONIFER_QUEUE_PAGE (self), path);
}

static void on_folder_chosen (GtkWidget *self, const char *path, const char *option) {
  conifer_scan_queue_set_folder (CONIFER_QUEUE_PAGE (self)->models->queue, path);
}

static void choose (ConiferQueuePage *self, ConiferChoose what, const char *title,
                    ConiferFileChosenFunc chosen) {
  conifer_choose_file (
      GTK_WIDGET (self),
      &(ConiferFileRequest){ what, title, conifer_document_get_path (self->models->document) }, chosen);
}

static void add_folders (ConiferQueuePage *self) {
  choose (self, CONIFER_CHOOSE_FOLDERS, _ ("Add Scans to the Queue"), on_scan_chosen);
}

static void add_file (ConiferQueuePage *self) {
  choose (self, CONIFER_CHOOSE_FILE, _ ("Add Scans to the Queue"), on_scan_chosen);
}

static void add_open_scan (ConiferQueuePage *self) {
  g_autoptr (ConiferProject) project = conifer_document_dup_project (self->models->document);
  conifer_scan_queue_add (self->models->queue, project->input, project);
}

static void on_opened (ConiferQueuePage *self) {
  ConiferDocument *document = self->models->document;
  gtk_widget_set_visible (self->add_open,
                          conifer_document_has_scan (document) && !conifer_document_is_simulated (document));
}

static void choose_destination (ConiferQueuePage *self) {
  choose (self, CONIFER_CHOOSE_FOLDER, _ ("Folder for the Results"), on_folder_chosen);
}

static void on_exports (ConiferQueuePage *self) {
  guint exports = 0;
  for (GtkWidget *check = gtk_widget_get_first_child (self->exports); check;
       check = gtk_widget_get_next_sibling (check))
    if (gtk_check_button_get_active (GTK_CHECK_BUTTON (check)))
      exports |= 1U << (conifer_export_choice_named (gtk_widget_get_name (check)) - conifer_export_choices);
  conifer_scan_queue_set_exports (self->models->queue, exports);
}

static void remove_item (GtkWidget *self, const char *action, GVariant *id) {
  conifer_scan_queue_remove (CONIFER_QUEUE_PAGE (self)->models->queue, g_variant_get_uint32 (id));
}

void conifer_queue_page_attach (ConiferQueuePage *self, const ConiferModels *models) {
  self->models = models;
  conifer_listen (models->queue, "changed", refresh, self);
  conifer_listen (models->document, "opened", on_opened, self);
  refresh (self);
}

static void conifer_queue_page_finalize (GObject *object) {
  g_array_unref (CONIFER_QUEUE_PAGE (object)->lines);
  G_OBJECT_CLASS (conifer_queue_page_parent_class)->finalize (object);
}

static void conifer_queue_page_class_init (ConiferQueuePageClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->finalize = conifer_queue_page_finalize;
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("queue-page"));
  gtk_widget_class_bind_template_child (widget_class, ConiferQueuePage, list);
  gtk_widget_class_bind_template_child (widget_class, ConiferQueuePage, empty);
  gtk_widget_class_bind_template_child (widget_class, ConiferQueuePage, add_open);
  gtk_widget_class_bind_template_child (widget_class, ConiferQueuePage, folder);
  gtk_widget_class_bind_template_child (widget_class, ConiferQueuePage, exports);
  gtk_widget_class_bind_template_callback (widget_class, on_exports);
  gtk_widget_class_bind_template_callback (widget_class, add_folders);
  gtk_widget_class_bind_template_callback (widget_class, add_file);
  gtk_widget_class_bind_template_callback (widget_class, add_open_scan);
  gtk_widget_class_bind_template_callback (widget_class, choose_destination);
  gtk_widget_class_install_action (widget_class, "queue.remove", "u", remove_item);
}

static void conifer_queue_page_init (ConiferQueuePage *self) {
  self->lines = g_array_new (FALSE, FALSE, sizeof (Line));
  gtk_widget_init_template (GTK_WIDGET (self));
}
