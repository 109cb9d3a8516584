#include "app/pages/trial-page.h"

#include "app/model/setting-text.h"
#include "app/pages/sweep-sheet.h"
#include "app/support/latest-task.h"
#include "app/support/widgets.h"
#include "app/viewer/panes/image-pane.h"
#include "view/space.h"

typedef struct {
  ConiferTrial trial;
  gboolean with_before;
  ConiferImage *after, *before;
} Request;

struct _ConiferTrialPage {
  GtkBox parent_instance;
  GtkStack *stack;
  GtkToggleButton *single, *comparing, *sweeping;
  ConiferImagePane *before, *after;
  ConiferSweepSheet *sheet;
  AdwStatusPage *obstacle;
  GtkAdjustment *height;
  GtkLabel *place;

  ConiferDocument *document;
  ConiferLatestTask *task;
  gboolean failed;
  gboolean sweeps; /* asked to, and nothing stands in the way */
};

G_DEFINE_FINAL_TYPE (ConiferTrialPage, conifer_trial_page, GTK_TYPE_BOX)

static void request_free (gpointer data) {
  Request *request = data;
  conifer_trial_clear (&request->trial);
  g_clear_pointer (&request->after, conifer_image_unref);
  g_clear_pointer (&request->before, conifer_image_unref);
  g_free (request);
}

static gboolean make_slices (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Request *request = data;
  request->after = conifer_trial_make (&request->trial, monitor, error);
  if (!request->after || !request->with_before)
    return request->after != NULL;
  g_autoptr (ConiferProject) project = conifer_project_copy (request->trial.project);
  ConiferTrial uncorrected = request->trial;
  uncorrected.project = project;
  conifer_settings_drop_corrections (project->settings);
  request->before = conifer_trial_make (&uncorrected, monitor, error);
  return request->before != NULL;
}

static void show_child (ConiferTrialPage *self) {
  const char *other = self->failed ? "obstacle" : "slices";
  gtk_stack_set_visible_child_name (self->stack, self->sweeps ? "sheet" : other);
}

/* Beside the slice without them, there is room only for the corrections. */
static char *describe (const ConiferSettings *asked, const ConiferSettings *complete,
                       gboolean corrections_only) {
  GString *text = g_string_new (conifer_setting_word_label ("fdk"));
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettings *settings = isnan (conifer_settings_number (asked, key, NAN)) ? complete : asked;
    gboolean is_tuned = key == CONIFER_KEY_CENTRE || key == CONIFER_KEY_TILT || key == CONIFER_KEY_FILTER;
    if (conifer_settings_origin (settings, key) == CONIFER_ORIGIN_DEFAULT
        || !(conifer_setting_info (key)->group == CONIFER_GROUP_CORRECTIONS
             || (is_tuned && !corrections_only)))
      continue;
    g_autofree char *words = conifer_setting_describe (key, conifer_settings_text (settings, key), NULL);
    g_string_append_printf (text, " · %s", words);
  }
  return g_string_free (text, FALSE);
}

static gboolean has_corrections (const ConiferSettings *settings) {
  g_autoptr (ConiferSettings) without = conifer_settings_copy (settings);
  conifer_settings_drop_corrections (without);
  return conifer_settings_stale (settings, without) != CONIFER_STALE_NOTHING;
}

static void on_slices (gpointer owner, gpointer data, const GError *error) {
  ConiferTrialPage *self = owner;
  const Request *request = data;
  self->failed = error != NULL;
  show_child (self);
  if (error) {
    conifer_status_page_explain (self->obstacle, error);
    return;
  }
  g_autofree char *title = describe (
      request->trial.project->settings,
      conifer_outlook_get_settings (conifer_document_get_outlook (self->document)), request->with_before);
  g_object_set (self->after, "title", title, NULL);
  g_object_set (self->before, "title",
                has_corrections (request->trial.project->settings) ? _ ("Before the corrections")
                                                                   : _ ("The same, as no correction is set"),
                NULL);
  conifer_image_pane_set_image (self->after, request->after);
  conifer_image_pane_set_image (self->before, request->before);
  ConiferLevels levels = conifer_image_pane_get_levels (self->after);
  conifer_image_pane_set_levels (self->before, &levels);
}

static void request_slices (ConiferTrialPage *self) {
  ConiferDataset *dataset = self->document ? conifer_document_get_dataset (self->document) : NULL;
  if (!dataset || !gtk_widget_get_mapped (GTK_WIDGET (self)) || gtk_toggle_button_get_active (self->sweeping))
    return;
  /* The first slice waits for the axis to be found, and a mended fault must not stand meanwhile. */
  adw_status_page_set_description (self->obstacle, _ ("Making the slice…"));
  if (!conifer_image_pane_get_image (self->after))
    g_object_set (self->after, "title", _ ("Making the slice…"), NULL);
  Request request = { .trial = { conifer_dataset_ref (dataset),
                                 conifer_project_new (conifer_dataset_info (dataset)->input,
                                                      conifer_document_get_settings (self->document)),
                                 gtk_adjustment_get_value (self->height) },
                      .with_before = gtk_toggle_button_get_active (self->comparing) };
  conifer_latest_task_submit (self->task, g_memdup2 (&request, sizeof request));
}

static void show_place (ConiferTrialPage *self) {
  const ConiferSetup *setup = conifer_outlook_get_setup (conifer_document_get_outlook (self->document));
  if (!setup)
    return;
  int last = setup->grid.size[2] - 1, slice = (int) lround (gtk_adjustment_get_value (self->height) * last);
  g_autofree char *text = g_strdup_printf (_ ("Slice %d · z = %.4g %s"), slice,
                                           conifer_grid_voxel_mm (&setup->grid, 0, 0, slice).z,
                                           conifer_length_unit (&setup->grid));
  g_object_set (self->before, "unit", conifer_value_unit (&setup->grid), NULL);
  g_object_set (self->after, "unit", conifer_value_unit (&setup->grid), NULL);
  conifer_label_update (self->place, text);
  gtk_adjustment_set_step_increment (self->height, 1.0 / MAX (last, 1));
}

static void on_height_changed (ConiferTrialPage *self) {
  show_place (self);
  request_slices (self);
}

static void on_step (ConiferTrialPage *self, int steps) {
  gtk_adjustment_set_value (self->height, gtk_adjustment_get_value (self->height)
                                              + steps * gtk_adjustment_get_step_increment (self->height));
}

/* The sheet shows the part of the slice that the user has zoomed in on. */
static void on_sweeping_toggled (ConiferTrialPage *self) {
  GtkWidget *pane = GTK_WIDGET (self->after);
  gboolean asked = gtk_toggle_button_get_active (self->sweeping);
  gboolean settled = conifer_outlook_is_settled (conifer_document_get_outlook (self->document));
  const GError *problem = settled ? conifer_document_get_problem (self->document) : NULL;
  self->sweeps = asked && !problem;
  if (asked && problem) {
    self->failed = TRUE;
    conifer_status_page_explain (self->obstacle, problem);
  } else if (asked) {
    ConiferVec2 first = conifer_image_pane_to_plane (self->after, (ConiferVec2){ 0, 0 });
    ConiferVec2 last = conifer_image_pane_to_plane (
        self->after, (ConiferVec2){ gtk_widget_get_width (pane), gtk_widget_get_height (pane) });
    ConiferRect seen = { first.x, first.y, last.x - first.x, last.y - first.y };
    gboolean has_slice = conifer_image_pane_get_image (self->after) && seen.width > 0 && seen.height > 0;
    conifer_sweep_sheet_set_place (self->sheet, gtk_adjustment_get_value (self->height),
                                   has_slice ? &seen : NULL);
    conifer_sweep_sheet_start (self->sheet);
  } else {
    conifer_sweep_sheet_cancel (self->sheet);
    request_slices (self);
  }
  show_child (self);
}

static void stop_sweeping (ConiferTrialPage *self) {
  if (gtk_toggle_button_get_active (self->sweeping))
    gtk_toggle_button_set_active (self->single, TRUE);
}

static void on_edited (ConiferTrialPage *self) {
  stop_sweeping (self);
  request_slices (self);
}

static void on_opened (ConiferTrialPage *self) {
  conifer_latest_task_cancel (self->task);
  conifer_image_pane_set_image (self->after, NULL);
  conifer_image_pane_set_image (self->before, NULL);
  conifer_image_pane_fit (self->after);
  conifer_image_pane_fit (self->before);
  gtk_adjustment_set_value (self->height, 0.5);
  on_edited (self);
}

void conifer_trial_page_sweep (ConiferTrialPage *self, ConiferKey key) {
  stop_sweeping (self);
  conifer_sweep_sheet_set_key (self->sheet, key);
  gtk_toggle_button_set_active (self->sweeping, TRUE);
}

GtkWidget *conifer_trial_page_get_pictures (ConiferTrialPage *self) {
  return GTK_WIDGET (self->stack);
}

void conifer_trial_page_attach (ConiferTrialPage *self, ConiferDocument *document) {
  self->document = document;
  conifer_sweep_sheet_attach (self->sheet, document);
  conifer_listen (document, "opened", on_opened, self);
  conifer_listen (document, "edited", on_edited, self);
  conifer_listen (conifer_document_get_outlook (document), "changed", show_place, self);
}

static void conifer_trial_page_dispose (GObject *object) {
  g_clear_pointer (&CONIFER_TRIAL_PAGE (object)->task, conifer_latest_task_free);
  G_OBJECT_CLASS (conifer_trial_page_parent_class)->dispose (object);
}

static void conifer_trial_page_class_init (ConiferTrialPageClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_trial_page_dispose;
  g_type_ensure (CONIFER_TYPE_IMAGE_PANE);
  g_type_ensure (CONIFER_TYPE_SWEEP_SHEET);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("trial-page"));
  gtk_widget_class_bind_template_child (widget_class, ConiferTrialPage, stack);
  gtk_widget_class_bind_template_child (widget_class, ConiferTrialPage, single);
  gtk_widget_class_bind_template_child (widget_class, ConiferTrialPage, comparing);
  gtk_widget_class_bind_template_child (widget_class, ConiferTrialPage, sweeping);
  gtk_widget_class_bind_template_child (widget_class, ConiferTrialPage, before);
  gtk_widget_class_bind_template_child (widget_class, ConiferTrialPage, after);
  gtk_widget_class_bind_template_child (widget_class, ConiferTrialPage, sheet);
  gtk_widget_class_bind_template_child (widget_class, ConiferTrialPage, obstacle);
  gtk_widget_class_bind_template_child (widget_class, ConiferTrialPage, height);
  gtk_widget_class_bind_template_child (widget_class, ConiferTrialPage, place);
  gtk_widget_class_bind_template_callback (widget_class, request_slices);
  gtk_widget_class_bind_template_callback (widget_class, on_height_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_step);
  gtk_widget_class_bind_template_callback (widget_class, on_sweeping_toggled);
  gtk_widget_class_bind_template_callback (widget_class, stop_sweeping);
}

static void conifer_trial_page_init (ConiferTrialPage *self) {
  static const ConiferTaskKind slicing = { make_slices, on_slices, request_free };
  self->task = conifer_latest_task_new (&slicing, self);
  gtk_widget_init_template (GTK_WIDGET (self));
  conifer_image_pane_link (self->before, self->after);
  g_signal_connect_after (self, "map", G_CALLBACK (request_slices), NULL);
}
