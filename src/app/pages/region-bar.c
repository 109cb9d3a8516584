#include "app/pages/region-bar.h"

#include "app/model/setting-text.h"
#include "app/sidebar/run-bar.h"
#include "app/support/latest-task.h"
#include "app/support/widgets.h"

typedef struct {
  ConiferDataset *dataset;
  ConiferSettings *settings;
  char *estimate;
} Request;

struct _ConiferRegionBar {
  GtkBox parent_instance;
  GtkLabel *estimate;
  GtkCheckButton *full_resolution;

  ConiferDocument *document;
  ConiferViewer *viewer;
  ConiferLatestTask *task;
};

G_DEFINE_FINAL_TYPE (ConiferRegionBar, conifer_region_bar, GTK_TYPE_BOX)

static const ConiferSetup *setup_of (ConiferRegionBar *self) {
  return conifer_outlook_get_setup (conifer_document_get_outlook (self->document));
}

/* A pixel's width where the axis is. */
static double finest_voxel_mm (const ConiferGeometry *geometry) {
  double camera[3][4];
  conifer_geometry_camera (geometry, 0, camera);
  return conifer_vec3_length (geometry->views[0].column_step_mm) * camera[2][3];
}

static double to_digits (double value, double unit) {
  double scale = pow (10, 2 - floor (log10 (unit)));
  return round (value * scale) / scale + 0.0;
}

/* NULL while there is no geometry. */
static ConiferSettings *boxed_settings (ConiferRegionBar *self) {
  const ConiferSetup *setup = setup_of (self);
  if (!setup)
    return NULL;
  ConiferSettings *settings = conifer_settings_copy (conifer_document_get_settings (self->document));
  ConiferVec3 centre, extent;
  conifer_viewer_get_region (self->viewer, &centre, &extent);
  double voxel = gtk_check_button_get_active (self->full_resolution)
                     ? MIN (finest_voxel_mm (setup->geometry), setup->grid.voxel_mm)
                     : setup->grid.voxel_mm;
  voxel = to_digits (voxel, voxel / 1000);
  double size[] = { MAX (round (extent.x / voxel), 1), MAX (round (extent.y / voxel), 1),
                    MAX (round (extent.z / voxel), 1) };
  double middle[] = { to_digits (centre.x, voxel), to_digits (centre.y, voxel), to_digits (centre.z, voxel) };
  conifer_settings_set_numbers (settings, CONIFER_KEY_SIZE, size, 3, CONIFER_ORIGIN_TYPED, NULL);
  conifer_settings_set_numbers (settings, CONIFER_KEY_VOXEL, &voxel, 1, CONIFER_ORIGIN_TYPED, NULL);
  conifer_settings_set_numbers (settings, CONIFER_KEY_VOLUME_CENTRE, middle, 3, CONIFER_ORIGIN_TYPED, NULL);
  return settings;
}

static gboolean estimate (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Request *request = data;
  g_autoptr (ConiferSetup) setup =
      conifer_dataset_resolve (request->dataset, request->settings, CONIFER_RESOLVE_QUICK, monitor, error);
  request->estimate = setup ? conifer_describe_cost (setup, TRUE) : NULL;
  return setup != NULL;
}

static void on_estimated (gpointer owner, gpointer data, const GError *error) {
  g_autofree char *problem = error ? conifer_describe_problem (error) : NULL;
  conifer_label_update (CONIFER_REGION_BAR (owner)->estimate, error ? problem : ((Request *) data)->estimate);
}

static void request_free (gpointer data) {
  Request *request = data;
  conifer_dataset_unref (request->dataset);
  conifer_settings_free (request->settings);
  g_free (request->estimate);
  g_free (request);
}

static void request_estimate (ConiferRegionBar *self) {
  ConiferDataset *dataset = conifer_document_get_dataset (self->document);
  if (!dataset || !setup_of (self) || !gtk_widget_get_visible (GTK_WIDGET (self)))
    return;
  conifer_latest_task_submit (
      self->task,
      g_memdup2 (&(Request){ conifer_dataset_ref (dataset), boxed_settings (self) }, sizeof (Request)));
}

static void show_settings_region (ConiferRegionBar *self) {
  const ConiferSetup *setup = setup_of (self);
  if (!setup || gtk_widget_get_visible (GTK_WIDGET (self)))
    return;
  const int *size = setup->grid.size;
  conifer_viewer_set_region (
      self->viewer, setup->grid.centre_mm,
      conifer_vec3_scale ((ConiferVec3){ size[0], size[1], size[2] }, setup->grid.voxel_mm));
}

static void on_editing_changed (ConiferRegionBar *self) {
  gboolean editing = FALSE;
  g_object_get (self->viewer, "editing-region", &editing, NULL);
  if (editing || gtk_widget_get_focus_child (GTK_WIDGET (self)))
    conifer_viewer_focus_slices (self->viewer);
  gtk_widget_set_visible (GTK_WIDGET (self), editing);
  show_settings_region (self);
  request_estimate (self);
}

static void stop_editing (ConiferRegionBar *self) {
  g_object_set (self->viewer, "editing-region", FALSE, NULL);
}

static void use_box (ConiferRegionBar *self) {
  g_autoptr (ConiferSettings) settings = boxed_settings (self);
  if (settings)
    conifer_document_replace_settings (self->document, settings, 0);
  stop_editing (self);
}

static void use_everything (ConiferRegionBar *self) {
  g_autoptr (ConiferSettings) settings =
      conifer_settings_copy (conifer_document_get_settings (self->document));
  conifer_settings_reset (settings, CONIFER_KEY_SIZE);
  conifer_settings_reset (settings, CONIFER_KEY_VOLUME_CENTRE);
  conifer_document_replace_settings (self->document, settings, 0);
  stop_editing (self);
}

void conifer_region_bar_attach (ConiferRegionBar *self, ConiferDocument *document, ConiferViewer *viewer) {
  self->document = document;
  self->viewer = viewer;
  conifer_listen (document, "opened", stop_editing, self);
  conifer_listen (conifer_document_get_outlook (document), "changed", show_settings_region, self);
  conifer_listen (viewer, "notify::editing-region", on_editing_changed, self);
  conifer_listen (viewer, "region-changed", request_estimate, self);
}

static void conifer_region_bar_dispose (GObject *object) {
  g_clear_pointer (&CONIFER_REGION_BAR (object)->task, conifer_latest_task_free);
  G_OBJECT_CLASS (conifer_region_bar_parent_class)->dispose (object);
}

static void conifer_region_bar_class_init (ConiferRegionBarClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_region_bar_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("region-bar"));
  gtk_widget_class_bind_template_child (widget_class, ConiferRegionBar, estimate);
  gtk_widget_class_bind_template_child (widget_class, ConiferRegionBar, full_resolution);
  gtk_widget_class_bind_template_callback (widget_class, request_estimate);
  gtk_widget_class_bind_template_callback (widget_class, stop_editing);
  gtk_widget_class_bind_template_callback (widget_class, use_box);
  gtk_widget_class_bind_template_callback (widget_class, use_everything);
}

static void conifer_region_bar_init (ConiferRegionBar *self) {
  static const ConiferTaskKind estimating = { estimate, on_estimated, request_free };
  self->task = conifer_latest_task_new (&estimating, self);
  gtk_widget_init_template (GTK_WIDGET (self));
}
