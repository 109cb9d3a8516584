#include "app/sidebar/finding-window.h"

#include "app/model/setting-text.h"
#include "app/model/trial.h"
#include "app/support/latest-task.h"
#include "app/support/widgets.h"
#include "app/viewer/panes/image-pane.h"
#include "setup/self-check/self-check.h"

enum { BEFORE, AFTER, SIDES };

typedef struct {
  ConiferTrial trials[SIDES];
  ConiferImage *images[SIDES];
  GError *errors[SIDES]; /* what was there before may be no reading at all */
} Request;

typedef struct {
  ConiferImagePane *panes[SIDES];
  GtkLabel *status;
  ConiferLatestTask *task;
} Comparison;

static gboolean make_slices (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Request *request = data;
  for (int side = 0; side < SIDES; side++)
    request->images[side] = conifer_trial_make (&request->trials[side], monitor, &request->errors[side]);
  return TRUE;
}

static void request_free (gpointer data) {
  Request *request = data;
  for (int side = 0; side < SIDES; side++) {
    conifer_trial_clear (&request->trials[side]);
    g_clear_pointer (&request->images[side], conifer_image_unref);
    g_clear_error (&request->errors[side]);
  }
  g_free (request);
}

static void show_slices (gpointer owner, gpointer data, const GError *error) {
  const Comparison *self = owner;
  const Request *request = data;
  const GError *failure = request->errors[AFTER] ? request->errors[AFTER] : request->errors[BEFORE];
  g_autofree char *problem = failure ? conifer_describe_problem (failure) : NULL;
  conifer_label_show (self->status, problem);
  for (int side = 0; side < SIDES; side++)
    conifer_image_pane_set_image (self->panes[side], request->images[side]);
  ConiferLevels levels = conifer_image_pane_get_levels (self->panes[AFTER]);
  conifer_image_pane_set_levels (self->panes[BEFORE], request->images[AFTER] ? &levels : NULL);
}

static void stop (GtkWidget *window, Comparison *self) {
  g_clear_pointer (&self->task, conifer_latest_task_free);
}

static Request *request_new (ConiferDocument *document, const ConiferSetup *setup, ConiferKey key,
                             const char *earlier) {
  Request *request = g_new0 (Request, 1);
  /* These leave the middle slice as it is. */
  double height = key == CONIFER_KEY_TILT || key == CONIFER_KEY_CENTRE_ROW ? 0.3 : 0.5;
  for (int side = 0; side < SIDES; side++) {
    request->trials[side] = (ConiferTrial){ conifer_dataset_ref (conifer_document_get_dataset (document)),
                                            conifer_document_dup_project (document), height };
    conifer_setup_fix_findings (setup, request->trials[side].project->settings);
  }
  ConiferSettings *before = request->trials[BEFORE].project->settings;
  conifer_settings_set (before, key, earlier, CONIFER_ORIGIN_MEASURED, NULL);
  /* Pixels are counted otherwise in images that lie another way. */
  for (ConiferKey other = 0; (key == CONIFER_KEY_LAYOUT || key == CONIFER_KEY_TURN) && other < CONIFER_N_KEYS;
       other++)
    if (other != CONIFER_KEY_VALUES && conifer_settings_origin (before, other) == CONIFER_ORIGIN_MEASURED)
      conifer_settings_reset (before, other);
  return request;
}

static GtkWidget *content_new (Comparison *self, ConiferKey key, const ConiferWarning *finding) {
  GtkWidget *content = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *row = g_object_new (GTK_TYPE_BOX, "homogeneous", TRUE, "spacing", 2, "vexpand", TRUE, NULL);
  for (int side = 0; side < SIDES; side++) {
    g_autofree char *setting =
        conifer_setting_describe (key, side == AFTER ? finding->value : finding->earlier, NULL);
    g_autofree char *title = g_strdup_printf (side == AFTER ? _ ("After: %s") : _ ("Before: %s"), setting);
    self->panes[side] = g_object_new (CONIFER_TYPE_IMAGE_PANE, "title", title, NULL);
    gtk_box_append (GTK_BOX (row), GTK_WIDGET (self->panes[side]));
  }
  conifer_image_pane_link (self->panes[BEFORE], self->panes[AFTER]);
  self->status = g_object_new (GTK_TYPE_LABEL, "label", _ ("Reconstructing"), "wrap", TRUE, "margin-top", 6,
                               "margin-bottom", 6, NULL);
  gtk_box_append (GTK_BOX (content), adw_header_bar_new ());
  gtk_box_append (GTK_BOX (content), row);
  gtk_box_append (GTK_BOX (content), GTK_WIDGET (self->status));
  return content;
}

void conifer_finding_window_show (GtkWidget *parent, ConiferDocument *document, ConiferKey key) {
  static const ConiferTaskKind kind = { make_slices, show_slices, request_free };
  const ConiferSetup *setup = conifer_outlook_get_diagnosis (conifer_document_get_outlook (document));
  const ConiferWarning *finding = NULL;
  for (guint i = 0; setup && i < setup->findings->len; i++)
    if (g_str_equal (g_array_index (setup->findings, ConiferWarning, i).key,
                     conifer_setting_info (key)->name))
      finding = &g_array_index (setup->findings, ConiferWarning, i);
  if (!finding || !conifer_document_get_dataset (document))
    return;
  Comparison *self = g_new0 (Comparison, 1);
  GtkWidget *window =
      g_object_new (ADW_TYPE_WINDOW, "title", finding->message, "transient-for", gtk_widget_get_root (parent),
                    "destroy-with-parent", TRUE, "default-width", 1000, "default-height", 560, "content",
                    content_new (self, key, finding), NULL);
  g_object_set_data_full (G_OBJECT (window), "comparison", self, g_free);
  g_signal_connect (window, "unrealize", G_CALLBACK (stop), self);
  GtkEventController *shortcuts = gtk_shortcut_controller_new ();
  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (shortcuts),
      gtk_shortcut_new (gtk_keyval_trigger_new (GDK_KEY_Escape, 0), gtk_named_action_new ("window.close")));
  gtk_widget_add_controller (window, shortcuts);
  self->task = conifer_latest_task_new (&kind, self);
  conifer_latest_task_submit (self->task, request_new (document, setup, key, finding->earlier));
  gtk_window_present (GTK_WINDOW (window));
}
