#include "app/pages/sweep-sheet.h"

#include "app/model/setting-text.h"
#include "app/support/latest-task.h"
#include "app/support/widgets.h"
#include "app/viewer/panes/image-pane.h"

enum { MOST_TRIALS = 20 };

typedef struct {
  ConiferTrial trial;
  ConiferRect part; /* empty for the whole slice */
  ConiferImage *image;
} Request;

typedef struct {
  char *value;
  GtkWidget *button;
  ConiferImagePane *pane; /* owned; the button shows its title alone until there is a slice */
} Frame;

struct _ConiferSweepSheet {
  GtkBox parent_instance;
  GtkDropDown *keys;
  GtkEditable *from, *to;
  GtkSpinButton *count;
  GtkGrid *grid;
  GtkLabel *hint;

  ConiferDocument *document;
  ConiferKey listed[CONIFER_N_KEYS], key;
  double height;
  ConiferRect part;
  Frame frames[MOST_TRIALS];
  int n_frames, n_made;
  ConiferLatestTask *task;
  gboolean listing;
};

G_DEFINE_FINAL_TYPE (ConiferSweepSheet, conifer_sweep_sheet, GTK_TYPE_BOX)

static guint adopted_signal;

static const ConiferSettings *complete_settings (ConiferSweepSheet *self) {
  return conifer_outlook_get_settings (conifer_document_get_outlook (self->document));
}

static ConiferImage *crop (const ConiferImage *image, const ConiferRect *part) {
  const ConiferRect *all = &image->bounds;
  double pitch = all->width / image->width;
  int left = (int) CLAMP ((part->left - all->left) / pitch, 0, image->width),
      top = (int) CLAMP ((part->top - all->top) / pitch, 0, image->height);
  int width = (int) CLAMP ((part->left + part->width - all->left) / pitch, 0, image->width) - left;
  int height = (int) CLAMP ((part->top + part->height - all->top) / pitch, 0, image->height) - top;
  if (width < 2 || height < 2)
    return conifer_image_ref (image);
  ConiferImage *cropped = conifer_image_new (width, height, NULL);
  for (int row = 0; row < height; row++)
    memcpy (&cropped->values[(size_t) row * width],
            &image->values[(size_t) (top + row) * image->width + left], width * sizeof (float));
  return cropped;
}

static gboolean make_trial (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Request *request = data;
  g_autoptr (ConiferImage) image = conifer_trial_make (&request->trial, monitor, error);
  request->image = image ? crop (image, &request->part) : NULL;
  return image != NULL;
}

static void request_free (gpointer data) {
  Request *request = data;
  conifer_trial_clear (&request->trial);
  g_clear_pointer (&request->image, conifer_image_unref);
  g_free (request);
}

static void request_next (ConiferSweepSheet *self) {
  const ConiferSettingInfo *info = conifer_setting_info (self->key);
  ConiferDataset *dataset = conifer_document_get_dataset (self->document);
  g_autofree char *busy = g_strdup_printf (_ ("Making slice %d of %d…"), self->n_made + 1, self->n_frames);
  conifer_label_update (self->hint,
                        self->n_made < self->n_frames ? busy : _ ("Click the best slice to adopt its value"));
  if (!dataset || self->n_made == self->n_frames)
    return;
  Request request = { .trial = { .dataset = conifer_dataset_ref (dataset),
                                 .project =
                                     conifer_project_new (conifer_dataset_info (dataset)->input,
                                                          conifer_document_get_settings (self->document)),
                                 .height = self->height,
                                 .reread = info->stale == CONIFER_STALE_SCAN,
                                 .iterated = info->group == CONIFER_GROUP_METHOD },
                      .part = self->part };
  conifer_outlook_fix_axis (conifer_document_get_outlook (self->document), request.trial.project->settings);
  conifer_outlook_fix_prior (conifer_document_get_outlook (self->document), request.trial.project->settings);
  conifer_settings_set (request.trial.project->settings, self->key, self->frames[self->n_made].value,
                        CONIFER_ORIGIN_TYPED, NULL);
  conifer_latest_task_submit (self->task, g_memdup2 (&request, sizeof request));
}

static void share_levels (ConiferSweepSheet *self) {
  const ConiferImage *middle =
      conifer_image_pane_get_image (self->frames[MIN (self->n_made, self->n_frames / 2)].pane);
  if (!middle)
    return;
  ConiferLevels levels = conifer_levels_find (middle->values, (size_t) middle->width * middle->height);
  for (int i = 0; i < self->n_frames; i++)
    conifer_image_pane_set_levels (self->frames[i].pane, &levels);
}

static void on_trial (gpointer owner, gpointer data, const GError *error) {
  ConiferSweepSheet *self = owner;
  const Frame *frame = &self->frames[self->n_made];
  if (error) {
    g_autofree char *problem = conifer_describe_problem (error);
    gtk_label_set_text (GTK_LABEL (gtk_button_get_child (GTK_BUTTON (frame->button))), problem);
    gtk_widget_set_tooltip_text (frame->button, problem);
    gtk_widget_set_sensitive (frame->button, FALSE);
  } else {
    conifer_image_pane_set_image (frame->pane, ((Request *) data)->image);
    gtk_button_set_child (GTK_BUTTON (frame->button), GTK_WIDGET (frame->pane));
    gtk_widget_remove_css_class (frame->button, "pending");
    share_levels (self);
  }
  self->n_made++;
  request_next (self);
}

void conifer_sweep_sheet_cancel (ConiferSweepSheet *self) {
  conifer_latest_task_cancel (self->task);
  for (; self->n_frames > 0; self->n_frames--) {
    Frame *frame = &self->frames[self->n_frames - 1];
    gtk_grid_remove (self->grid, frame->button);
    g_object_unref (frame->pane);
    g_free (frame->value);
  }
  self->n_made = 0;
}

static void adopt (GtkWidget *widget, const char *action, GVariant *target) {
  ConiferSweepSheet *self = CONIFER_SWEEP_SHEET (widget);
  g_autofree char *value = g_variant_dup_string (target, NULL);
  conifer_document_edit (self->document, self->key, value, 0, NULL);
  g_signal_emit (self, adopted_signal, 0);
}

static void add_frame (ConiferSweepSheet *self, char *value, int columns) {
  g_autofree char *title =
      conifer_setting_describe (self->key, value, conifer_document_get_grid (self->document));
  ConiferImagePane *pane = g_object_new (CONIFER_TYPE_IMAGE_PANE, "title", title, "interactive", FALSE, NULL);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", title, "wrap", TRUE, "lines", 4, "ellipsize",
                                   PANGO_ELLIPSIZE_END, "justify", GTK_JUSTIFY_CENTER, NULL);
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "child", label, "action-target",
                                    g_variant_new_string (value), "action-name", "sheet.adopt", NULL);
  double in_use = conifer_settings_number (complete_settings (self), self->key, NAN);
  conifer_widget_set_name (button, title);
  gtk_widget_add_css_class (button, "pending");
  conifer_widget_set_class (button, "in-use",
                            fabs (g_ascii_strtod (value, NULL) - in_use) <= 1e-5 * fabs (in_use));
  gtk_grid_attach (self->grid, button, self->n_frames % columns, self->n_frames / columns, 1, 1);
  self->frames[self->n_frames++] = (Frame){ value, button, g_object_ref_sink (pane) };
}

static gboolean read_end (ConiferSweepSheet *self, GtkEditable *entry, double *value) {
  g_autofree char *text = conifer_setting_from_entry (self->key, gtk_editable_get_text (entry));
  g_autoptr (ConiferSettings) settings = conifer_settings_new ();
  g_autoptr (GError) error = NULL;
  gboolean valid = conifer_settings_set (settings, self->key, text, CONIFER_ORIGIN_TYPED, &error) && *text;
  *value = valid ? conifer_settings_number (settings, self->key, NAN) : NAN;
  conifer_widget_set_class (GTK_WIDGET (entry), "error", isnan (*value));
  if (isnan (*value)) {
    g_autofree char *cause = error ? conifer_describe_cause (error) : g_strdup (_ ("Type a number"));
    conifer_label_update (self->hint, cause);
  }
  return !isnan (*value);
}

static void sweep_typed_range (ConiferSweepSheet *self) {
  double from = 0, to = 0;
  if (!read_end (self, self->from, &from) || !read_end (self, self->to, &to))
    return;
  conifer_sweep_sheet_cancel (self);
  int count = MIN (gtk_spin_button_get_value_as_int (self->count), MOST_TRIALS);
  for (int i = 0; i < count; i++)
    add_frame (self, conifer_sweep_value (self->key, from, to, i, count), (int) ceil (sqrt (count * 1.2)));
  request_next (self);
}

static void sweep_suggested_range (ConiferSweepSheet *self) {
  double ends[2];
  conifer_sweep_suggest (complete_settings (self), self->key, &ends[0], &ends[1]);
  for (int i = 0; i < 2; i++) {
    g_autofree char *value = conifer_sweep_value (self->key, ends[0], ends[1], i, 2);
    g_autofree char *text = conifer_setting_to_entry (self->key, value);
    gtk_editable_set_text (i == 0 ? self->from : self->to, text);
  }
  sweep_typed_range (self);
}

static void on_key_chosen (ConiferSweepSheet *self) {
  if (self->listing || self->n_frames == 0)
    return;
  self->key = self->listed[gtk_drop_down_get_selected (self->keys)];
  sweep_suggested_range (self);
}

void conifer_sweep_sheet_start (ConiferSweepSheet *self) {
  g_autoptr (GtkStringList) labels = gtk_string_list_new (NULL);
  guint count = 0, selected = 0;
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    if (!conifer_key_can_be_swept (key) || !conifer_settings_applies (complete_settings (self), key)
        || (info->group == CONIFER_GROUP_SIMULATION && !conifer_document_is_simulated (self->document)))
      continue;
    selected = key == self->key ? count : selected;
    self->listed[count++] = key;
    gtk_string_list_append (labels, _ (info->label));
  }
  self->listing = TRUE;
  gtk_drop_down_set_model (self->keys, G_LIST_MODEL (labels));
  gtk_drop_down_set_selected (self->keys, selected);
  self->listing = FALSE;
  self->key = self->listed[selected];
  sweep_suggested_range (self);
}

void conifer_sweep_sheet_set_key (ConiferSweepSheet *self, ConiferKey key) {
  self->key = key;
}

void conifer_sweep_sheet_set_place (ConiferSweepSheet *self, double height, const ConiferRect *part) {
  self->height = height;
  self->part = part ? *part : (ConiferRect){ 0 };
}

void conifer_sweep_sheet_attach (ConiferSweepSheet *self, ConiferDocument *document) {
  self->document = document;
}

static void conifer_sweep_sheet_dispose (GObject *object) {
  ConiferSweepSheet *self = CONIFER_SWEEP_SHEET (object);
  if (self->task)
    conifer_sweep_sheet_cancel (self);
  g_clear_pointer (&self->task, conifer_latest_task_free);
  G_OBJECT_CLASS (conifer_sweep_sheet_parent_class)->dispose (object);
}

static void conifer_sweep_sheet_class_init (ConiferSweepSheetClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_sweep_sheet_dispose;
  adopted_signal = conifer_signal_new (klass, "adopted", G_TYPE_NONE);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("sweep-sheet"));
  gtk_widget_class_bind_template_child (widget_class, ConiferSweepSheet, keys);
  gtk_widget_class_bind_template_child (widget_class, ConiferSweepSheet, from);
  gtk_widget_class_bind_template_child (widget_class, ConiferSweepSheet, to);
  gtk_widget_class_bind_template_child (widget_class, ConiferSweepSheet, count);
  gtk_widget_class_bind_template_child (widget_class, ConiferSweepSheet, grid);
  gtk_widget_class_bind_template_child (widget_class, ConiferSweepSheet, hint);
  gtk_widget_class_bind_template_callback (widget_class, on_key_chosen);
  gtk_widget_class_bind_template_callback (widget_class, sweep_typed_range);
  gtk_widget_class_install_action (widget_class, "sheet.adopt", "s", adopt);
}

static void conifer_sweep_sheet_init (ConiferSweepSheet *self) {
  static const ConiferTaskKind trying = { make_trial, on_trial, request_free };
  self->task = conifer_latest_task_new (&trying, self);
  self->key = CONIFER_KEY_CENTRE;
  gtk_widget_init_template (GTK_WIDGET (self));
}
