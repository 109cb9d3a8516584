#include "app/pages/volume-page.h"

#include "app/model/preferences.h"
#include "app/model/setting-text.h"
#include "app/model/slicer.h"
#include "app/model/whole-volume.h"
#include "app/pages/pin-list.h"
#include "app/pages/presentation-panel.h"
#include "app/pages/region-bar.h"
#include "app/quality/quality-panel.h"
#include "app/support/widgets.h"
#include "app/viewer/scene.h"

/* Below this, only the slice seen from above shows anything. */
enum { FEWEST_SLICES_TO_SEE = 8 };

struct _ConiferVolumePage {
  GtkBox parent_instance;
  ConiferViewer *viewer;
  AdwStatusPage *empty;
  GtkWidget *strip, *start_button;
  ConiferPresentationPanel *stage;
  ConiferRegionBar *region_bar;
  ConiferConvergence *convergence;
  ConiferPinList *pin_list;

  const ConiferModels *models;
  ConiferSlicer *file_slicer, *pin_slicer;
  ConiferWholeVolume *whole;
  ConiferSnapshot *shown, *reference;
  gboolean presenting;
};

G_DEFINE_FINAL_TYPE (ConiferVolumePage, conifer_volume_page, GTK_TYPE_BOX)

static gboolean replace_snapshot (ConiferSnapshot **place, const ConiferSnapshot *snapshot) {
  if (*place == snapshot)
    return FALSE;
  g_clear_pointer (place, conifer_snapshot_unref);
  *place = snapshot ? conifer_snapshot_ref (snapshot) : NULL;
  return TRUE;
}

static gboolean is_comparing (ConiferVolumePage *self) {
  g_autofree char *mode = NULL;
  g_object_get (self->viewer, "compare", &mode, NULL);
  return g_strcmp0 (mode, "off") != 0;
}

static void start_comparing (ConiferVolumePage *self) {
  if (!is_comparing (self))
    g_object_set (self->viewer, "compare", "side-by-side", NULL);
}

static void show_differences (ConiferVolumePage *self) {
  conifer_pin_list_show_differences (self->pin_list, is_comparing (self) ? self->shown : NULL);
}

static void show_frame (ConiferVolumePage *self) {
  ConiferRunStatus status = conifer_reconstruction_get_status (self->models->reconstruction);
  gboolean coming =
      status.state <= CONIFER_RUN_SOLVING || conifer_document_get_volume (self->models->document);
  gboolean wants_strip = FALSE, editing_region = FALSE;
  g_object_get (self->viewer, "editing-region", &editing_region, NULL);
  g_object_get (conifer_preferences_get (), "show-progress", &wants_strip, NULL);
  gtk_widget_set_visible (self->strip, wants_strip && !self->presenting && !editing_region
                                           && (self->shown || coming)
                                           && conifer_document_has_scan (self->models->document));
  conifer_pin_list_set_low (self->pin_list, !conifer_convergence_has_plots (self->convergence));
  gtk_widget_set_visible (GTK_WIDGET (self->empty), !self->shown);
  gtk_widget_set_can_focus (GTK_WIDGET (self->viewer), self->shown != NULL);
  if (self->shown)
    return;
  adw_status_page_set_title (self->empty,
                             coming ? _ ("The First Picture Is on Its Way") : _ ("No Volume Yet"));
  adw_status_page_set_description (
      self->empty, coming ? status.stage : _ ("Check the geometry and choose a method in the sidebar"));
  gtk_widget_set_visible (self->start_button, !coming);
}

static void supply_volume (ConiferVolumePage *self) {
  ConiferScene *scene = conifer_viewer_get_scene (self->viewer);
  gboolean copies = scene->volume_wanted && self->shown && !self->shown->result
                    && !conifer_convergence_get_past (self->convergence);
  if (!copies)
    conifer_whole_volume_forget (self->whole);
  conifer_scene_supply_volume (scene,
                               copies ? conifer_whole_volume_follow (self->whole, self->models) : NULL);
}

static void show_current (ConiferVolumePage *self) {
  ConiferReconstruction *reconstruction = self->models->reconstruction;
  ConiferSnapshot *past = conifer_convergence_get_past (self->convergence);
  ConiferSnapshot *newest = conifer_document_get_volume (self->models->document)
                                ? conifer_slicer_get_snapshot (self->file_slicer)
                                : conifer_reconstruction_get_snapshot (reconstruction);
  gboolean is_first = !self->shown && newest;
  if (is_first)
    g_object_set (self->viewer, "maximised", newest->grid.size[2] < FEWEST_SLICES_TO_SEE ? "xy" : "none",
                  NULL);
  if (replace_snapshot (&self->shown, past ? past : newest)) {
    g_autofree char *caption = self->shown ? conifer_snapshot_describe (self->shown) : g_strdup ("");
    conifer_viewer_set_snapshot (self->viewer, self->shown);
    g_object_set (self->viewer, "caption", caption, NULL);
    show_differences (self);
  }
  supply_volume (self);
  gboolean was_stale = FALSE;
  g_object_get (self->viewer, "stale", &was_stale, NULL);
  if (was_stale != conifer_reconstruction_is_stale (reconstruction))
    g_object_set (self->viewer, "stale", !was_stale, NULL);
  show_frame (self);
  /* Until now the panes could not take it, and on a stage a stray key must not edit a setting. */
  if (is_first && self->presenting)
    gtk_widget_grab_focus (conifer_viewer_get_pane (self->viewer, CONIFER_PANE_3D));
}

static void show_reference (ConiferVolumePage *self) {
  const ConiferPin *pin = conifer_pins_get_chosen (self->models->pins);
  ConiferSnapshotRequest request = conifer_viewer_get_request (self->viewer);
  conifer_slicer_cut (self->pin_slicer, pin ? pin->result : NULL, &request);
  ConiferSnapshot *whole = conifer_slicer_get_snapshot (self->pin_slicer);
  if (replace_snapshot (&self->reference, whole || !pin ? whole : pin->snapshot))
    conifer_viewer_set_reference (self->viewer, self->reference);
  g_object_set (self->viewer, "reference-caption", pin ? pin->label : "", NULL);
  show_differences (self);
}

static void pass_request (ConiferVolumePage *self) {
  ConiferSnapshotRequest request = conifer_viewer_get_request (self->viewer);
  const ConiferPin *pin = conifer_pins_get_chosen (self->models->pins);
  conifer_reconstruction_request_snapshots (self->models->reconstruction, &request);
  conifer_slicer_cut (self->file_slicer, conifer_document_get_volume (self->models->document), &request);
  conifer_slicer_cut (self->pin_slicer, pin ? pin->result : NULL, &request);
}

static void on_opened (ConiferVolumePage *self) {
  g_object_set (self->viewer, "compare", "off", NULL);
  conifer_viewer_reset (self->viewer, conifer_document_get_worksheet (self->models->document)->sheet);
  /* A pine cone is known by its outside, where FDK's streaks show too. */
  if (conifer_document_is_simulated (self->models->document))
    conifer_scene_use_preset (conifer_viewer_get_scene (self->viewer), CONIFER_PRESET_AMBER);
  pass_request (self);
  show_current (self);
}

void conifer_volume_page_set_presenting (ConiferVolumePage *self, gboolean presenting) {
  self->presenting = presenting;
  g_object_set (self->viewer, "presenting", presenting, "turning", presenting, "editing-region", FALSE, NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->stage), presenting);
  if (presenting && conifer_document_is_simulated (self->models->document))
    start_comparing (self);
  show_frame (self);
}

ConiferViewer *conifer_volume_page_get_viewer (ConiferVolumePage *self) {
  return self->viewer;
}

ConiferConvergence *conifer_volume_page_get_convergence (ConiferVolumePage *self) {
  return self->convergence;
}

const ConiferSnapshot *conifer_volume_page_get_shown (ConiferVolumePage *self) {
  return self->shown;
}

void conifer_volume_page_attach (ConiferVolumePage *self, const ConiferModels *models) {
  self->models = models;
  conifer_presentation_panel_attach (self->stage, models);
  conifer_region_bar_attach (self->region_bar, models->document, self->viewer);
  conifer_convergence_attach (self->convergence, models->reconstruction);
  conifer_pin_list_attach (self->pin_list, models);
  conifer_viewer_add_panel (self->viewer, "quality", _ ("Quality"), conifer_quality_panel_new (models));

  conifer_listen (models->document, "opened", on_opened, self);
  conifer_listen (models->reconstruction, "changed", show_current, self);
  conifer_listen (self->convergence, "scrubbed", show_current, self);
  conifer_listen (self->file_slicer, "changed", show_current, self);
  conifer_listen (models->pins, "changed", show_reference, self);
  conifer_listen (self->pin_slicer, "changed", show_reference, self);
  conifer_listen (self->pin_list, "picked", start_comparing, self);
  conifer_listen (self->viewer, "request-changed", pass_request, self);
  conifer_listen (self->viewer, "volume-wanted", supply_volume, self);
  conifer_listen (self->whole, "changed", supply_volume, self);
  conifer_listen (self->viewer, "notify::compare", show_differences, self);
  conifer_listen (self->viewer, "notify::editing-region", show_frame, self);
  conifer_listen (conifer_preferences_get (), "notify::show-progress", show_frame, self);
  pass_request (self);
}

static void conifer_volume_page_dispose (GObject *object) {
  ConiferVolumePage *self = CONIFER_VOLUME_PAGE (object);
  if (self->file_slicer)
    g_signal_handlers_disconnect_by_data (self->viewer, self);
  g_clear_object (&self->file_slicer);
  g_clear_object (&self->pin_slicer);
  g_clear_object (&self->whole);
  g_clear_pointer (&self->shown, conifer_snapshot_unref);
  g_clear_pointer (&self->reference, conifer_snapshot_unref);
  G_OBJECT_CLASS (conifer_volume_page_parent_class)->dispose (object);
}

static void conifer_volume_page_class_init (ConiferVolumePageClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_volume_page_dispose;
  g_type_ensure (CONIFER_TYPE_VIEWER);
  g_type_ensure (CONIFER_TYPE_PRESENTATION_PANEL);
  g_type_ensure (CONIFER_TYPE_REGION_BAR);
  g_type_ensure (CONIFER_TYPE_CONVERGENCE);
  g_type_ensure (CONIFER_TYPE_PIN_LIST);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("volume-page"));
  gtk_widget_class_bind_template_child (widget_class, ConiferVolumePage, viewer);
  gtk_widget_class_bind_template_child (widget_class, ConiferVolumePage, empty);
  gtk_widget_class_bind_template_child (widget_class, ConiferVolumePage, strip);
  gtk_widget_class_bind_template_child (widget_class, ConiferVolumePage, start_button);
  gtk_widget_class_bind_template_child (widget_class, ConiferVolumePage, stage);
  gtk_widget_class_bind_template_child (widget_class, ConiferVolumePage, region_bar);
  gtk_widget_class_bind_template_child (widget_class, ConiferVolumePage, convergence);
  gtk_widget_class_bind_template_child (widget_class, ConiferVolumePage, pin_list);
}

static void conifer_volume_page_init (ConiferVolumePage *self) {
  self->file_slicer = g_object_new (CONIFER_TYPE_SLICER, NULL);
  self->pin_slicer = g_object_new (CONIFER_TYPE_SLICER, NULL);
  self->whole = g_object_new (CONIFER_TYPE_WHOLE_VOLUME, NULL);
  gtk_widget_init_template (GTK_WIDGET (self));
}
