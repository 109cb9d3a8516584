#include "app/viewer/viewer.h"

#include "app/viewer/align-panel.h"
#include "app/viewer/look-panel.h"
#include "app/viewer/measure-panel.h"
#include "app/viewer/options.h"
#include "app/viewer/panes/image-pane.h"
#include "app/viewer/panes/pane-grid.h"
#include "app/viewer/panes/volume-pane.h"
#include "app/viewer/style.h"
#include "app/viewer/viewer-bar.h"
#include "view/measure-csv.h"

#include <glib/gi18n-lib.h>

/* The options come first, from 1. */
enum {
  PROP_CAPTION = CONIFER_N_OPTIONS + 1,
  PROP_REFERENCE_CAPTION,
  PROP_AZIMUTH,
  PROP_UPLOAD,
  PROP_UPLOAD_NOTE,
  N_PROPS
};

struct _ConiferViewer {
  GtkWidget parent_instance;

  ConiferScene *scene;
  GtkWidget *column, *panel;
  GtkBox *row;
  ConiferViewerBar *bar;
  GtkStack *pages;
  ConiferPaneGrid *grid;

  /* As last announced. */
  int options[CONIFER_N_OPTIONS];
  ConiferSnapshotRequest request;
  gboolean wants_volume;
};

G_DEFINE_FINAL_TYPE (ConiferViewer, conifer_viewer, GTK_TYPE_WIDGET)

static GParamSpec *specs[N_PROPS];

GtkWidget *conifer_viewer_get_pane (ConiferViewer *self, ConiferPane pane) {
  return conifer_pane_grid_get_pane (self->grid, pane);
}

ConiferScene *conifer_viewer_get_scene (ConiferViewer *self) {
  return self->scene;
}

void conifer_viewer_add_panel (ConiferViewer *self, const char *name, const char *title, GtkWidget *page) {
  gtk_stack_add_named (self->pages, page, name);
  conifer_viewer_bar_add_tab (self->bar, name, title);
}

static ConiferVolumePane *volume_pane (ConiferViewer *self) {
  return CONIFER_VOLUME_PANE (conifer_viewer_get_pane (self, CONIFER_PANE_3D));
}

void conifer_viewer_focus_slices (ConiferViewer *self) {
  if (self->scene->maximised == CONIFER_PANE_3D)
    conifer_scene_toggle_maximised (self->scene, CONIFER_PANE_3D);
  ConiferPane shown = self->scene->maximised;
  ConiferPane first = conifer_scene_comparison (self->scene) == CONIFER_COMPARE_SIDE_BY_SIDE
                          ? self->scene->beside
                          : CONIFER_PANE_XY;
  gtk_widget_grab_focus (conifer_viewer_get_pane (self, shown == CONIFER_PANE_ALL ? first : shown));
}

void conifer_viewer_set_snapshot (ConiferViewer *self, ConiferSnapshot *snapshot) {
  conifer_scene_set_snapshot (self->scene, CONIFER_CURRENT, snapshot);
}

void conifer_viewer_set_reference (ConiferViewer *self, ConiferSnapshot *snapshot) {
  conifer_scene_set_snapshot (self->scene, CONIFER_PINNED, snapshot);
}

void conifer_viewer_reset (ConiferViewer *self, const ConiferWorksheet *worksheet) {
  conifer_scene_reset (self->scene, worksheet);
}

ConiferSnapshotRequest conifer_viewer_get_request (ConiferViewer *self) {
  ConiferRendererStatus status = conifer_volume_pane_get_status (volume_pane (self));
  ConiferSnapshotRequest request = { { -1, -1, -1 }, status.host_edge, status.device_edge };
  const ConiferGrid *grid = conifer_scene_grid (self->scene);
  for (int axis = 0; axis < 3 && grid && self->scene->crosshair_placed; axis++)
    request.position[axis] =
        conifer_nearest_index (grid, axis, conifer_nearest_voxel_mm (grid, self->scene->crosshair_mm));
  return request;
}

ConiferVec3 conifer_viewer_get_crosshair_mm (ConiferViewer *self) {
  return self->scene->crosshair_mm;
}

void conifer_viewer_set_crosshair_mm (ConiferViewer *self, ConiferVec3 point_mm) {
  conifer_scene_move_crosshair (self->scene, point_mm);
}

void conifer_viewer_set_region (ConiferViewer *self, ConiferVec3 centre_mm, ConiferVec3 extent_mm) {
  ConiferScene *scene = self->scene;
  ConiferCuboid region_mm = conifer_cuboid_new (centre_mm, extent_mm);
  if (scene->has_region && conifer_cuboid_distance (region_mm, scene->region_mm) == 0)
    return;
  scene->region_mm = region_mm;
  scene->has_region = TRUE;
  conifer_scene_changed (scene, CONIFER_CHANGE_REGION);
}

void conifer_viewer_get_region (ConiferViewer *self, ConiferVec3 *centre_mm, ConiferVec3 *extent_mm) {
  *centre_mm = conifer_cuboid_centre (self->scene->region_mm);
  *extent_mm = conifer_cuboid_extent (self->scene->region_mm);
}

graphene_point_t conifer_viewer_locate (ConiferViewer *self, ConiferPane pane, ConiferVec3 point_mm) {
  if (pane >= CONIFER_PANE_3D)
    return conifer_volume_pane_locate (volume_pane (self), point_mm);
  ConiferVec2 point = conifer_image_pane_to_widget (CONIFER_IMAGE_PANE (conifer_viewer_get_pane (self, pane)),
                                                    conifer_scene_to_plane (self->scene, pane, point_mm));
  return GRAPHENE_POINT_INIT ((float) point.x, (float) point.y);
}

char *conifer_viewer_measurements_csv (ConiferViewer *self) {
  ConiferScene *scene = self->scene;
  const ConiferGrid *grid = conifer_scene_grid (scene);
  return conifer_measurements_to_csv (scene->measured, grid ? grid : &(ConiferGrid){ 0 },
                                      &scene->measurements[CONIFER_CURRENT],
                                      &scene->measurements[CONIFER_PINNED]);
}

gboolean conifer_viewer_has_3d (ConiferViewer *self) {
  return !conifer_volume_pane_has_fault (volume_pane (self));
}

gboolean conifer_viewer_is_sharp (ConiferViewer *self) {
  return conifer_scene_is_settled (self->scene) && conifer_volume_pane_is_sharp (volume_pane (self));
}

GdkTexture *conifer_viewer_grab (ConiferViewer *self, ConiferPane pane) {
  return conifer_pane_grid_grab (self->grid, pane);
}

static void save_picture (GtkWidget *widget, const char *action, GVariant *parameter) {
  static const char *const names[] = { "slice-yz.png", "slice-xz.png", "slice-xy.png", "3d.png",
                                       "views.png" };
  ConiferViewer *self = CONIFER_VIEWER (widget);
  ConiferPane pane = MIN (g_variant_get_uint32 (parameter), CONIFER_PANE_ALL);
  g_autoptr (GdkTexture) picture = conifer_viewer_grab (self, pane);
  if (picture)
    g_signal_emit_by_name (self, "save-picture", names[pane], picture);
}

static void save_measurements (GtkWidget *widget, const char *action, GVariant *parameter) {
  char *text = conifer_viewer_measurements_csv (CONIFER_VIEWER (widget));
  g_autoptr (GBytes) contents = g_bytes_new_take (text, strlen (text));
  g_signal_emit_by_name (widget, "save", "measurements.csv", contents);
}

static void announce_request (ConiferViewer *self) {
  ConiferSnapshotRequest request = conifer_viewer_get_request (self);
  if (memcmp (&request, &self->request, sizeof request) != 0) {
    self->request = request;
    g_signal_emit_by_name (self, "request-changed");
  }
}

static void on_status_changed (ConiferViewer *self) {
  g_object_notify_by_pspec (G_OBJECT (self), specs[PROP_UPLOAD]);
  g_object_notify_by_pspec (G_OBJECT (self), specs[PROP_UPLOAD_NOTE]);
  announce_request (self);
}

static void on_scene_changed (ConiferViewer *self, ConiferSceneChange change) {
  ConiferScene *scene = self->scene;
  gtk_widget_set_visible (self->panel, scene->shows_panel && !scene->presenting);
  gtk_stack_set_visible_child_name (self->pages, scene->panel);
  (scene->presenting ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (GTK_WIDGET (self),
                                                                                "presenting");
  for (int option = 0; option < CONIFER_N_OPTIONS; option++) {
    if (self->options[option] != conifer_option_read (scene, option)) {
      self->options[option] = conifer_option_read (scene, option);
      g_object_notify_by_pspec (G_OBJECT (self), specs[option + 1]);
    }
  }
  if (change & CONIFER_CHANGE_CAMERA)
    g_object_notify_by_pspec (G_OBJECT (self), specs[PROP_AZIMUTH]);
  if (change & CONIFER_CHANGE_REGION_DRAGGED)
    g_signal_emit_by_name (self, "region-changed");
  announce_request (self);
  if (self->wants_volume != (scene->volume_wanted != 0)) {
    self->wants_volume = !self->wants_volume;
    g_signal_emit_by_name (self, "volume-wanted");
  }
}

static void get_property (GObject *object, guint id, GValue *value, GParamSpec *spec) {
  static const char *const uploads[] = { "none", "host", "interop" };
  ConiferViewer *self = CONIFER_VIEWER (object);

  if (id == PROP_CAPTION || id == PROP_REFERENCE_CAPTION)
    g_value_set_string (value, self->scene->captions[id == PROP_CAPTION ? CONIFER_CURRENT : CONIFER_PINNED]);
  else if (id == PROP_AZIMUTH)
    g_value_set_double (value, self->scene->camera.azimuth_deg);
  else if (id == PROP_UPLOAD)
    g_value_set_static_string (value, uploads[conifer_volume_pane_get_status (volume_pane (self)).upload]);
  else if (id == PROP_UPLOAD_NOTE)
    g_value_take_string (value, conifer_volume_pane_explain_upload (volume_pane (self)));
  else
    conifer_option_get (self->scene, (int) id - 1, value);
}

static void set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  ConiferScene *scene = CONIFER_VIEWER (object)->scene;

  if (id == PROP_CAPTION || id == PROP_REFERENCE_CAPTION) {
    char **caption = &scene->captions[id == PROP_CAPTION ? CONIFER_CURRENT : CONIFER_PINNED];
    if (g_strcmp0 (*caption, g_value_get_string (value)) == 0)
      return;
    g_free (*caption);
    *caption = g_value_dup_string (value);
    conifer_scene_changed (scene, CONIFER_CHANGE_LAYOUT);
  } else if (id == PROP_AZIMUTH) {
    conifer_camera_orbit (&scene->camera, g_value_get_double (value) - scene->camera.azimuth_deg, 0);
    conifer_scene_changed (scene, CONIFER_CHANGE_CAMERA);
  } else {
    conifer_option_set (scene, (int) id - 1, value);
  }
}

static void dispose (GObject *object) {
  ConiferViewer *self = CONIFER_VIEWER (object);
  g_signal_handlers_disconnect_by_data (self->scene, self);
  gtk_widget_dispose_template (GTK_WIDGET (self), CONIFER_TYPE_VIEWER);
  G_OBJECT_CLASS (conifer_viewer_parent_class)->dispose (object);
}

static void install_properties (GObjectClass *object_class) {
  GParamFlags readable = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS, writable = readable | G_PARAM_WRITABLE;

  object_class->get_property = get_property;
  object_class->set_property = set_property;
  for (int option = 0; option < CONIFER_N_OPTIONS; option++)
    specs[option + 1] = conifer_option_new_spec (option);
  specs[PROP_CAPTION] = g_param_spec_string ("caption", NULL, NULL, NULL, writable);
  specs[PROP_REFERENCE_CAPTION] = g_param_spec_string ("reference-caption", NULL, NULL, NULL, writable);
  specs[PROP_AZIMUTH] =
      g_param_spec_double ("azimuth", NULL, NULL, -1e9, 1e9, 0, writable | G_PARAM_EXPLICIT_NOTIFY);
  specs[PROP_UPLOAD] = g_param_spec_string ("upload", NULL, NULL, NULL, readable);
  specs[PROP_UPLOAD_NOTE] = g_param_spec_string ("upload-note", NULL, NULL, NULL, readable);
  g_object_class_install_properties (object_class, N_PROPS, specs);
}

static void install_actions (GtkWidgetClass *widget_class) {
  for (int option = 0; option < CONIFER_N_OPTIONS; option++) {
    g_autofree char *action = g_strconcat ("viewer.", specs[option + 1]->name, NULL);
    gtk_widget_class_install_property_action (widget_class, action, specs[option + 1]->name);
  }
  gtk_widget_class_install_action (widget_class, "viewer.save-picture", "u", save_picture);
  gtk_widget_class_install_action (widget_class, "viewer.save-measurements", NULL, save_measurements);
}

static void conifer_viewer_class_init (ConiferViewerClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = dispose;
  install_properties (G_OBJECT_CLASS (klass));
  install_actions (widget_class);
  g_signal_new ("request-changed", CONIFER_TYPE_VIEWER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);
  g_signal_new ("region-changed", CONIFER_TYPE_VIEWER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);
  g_signal_new ("volume-wanted", CONIFER_TYPE_VIEWER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new ("save", CONIFER_TYPE_VIEWER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 2,
                G_TYPE_STRING, G_TYPE_BYTES);
  g_signal_new ("save-picture", CONIFER_TYPE_VIEWER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 2,
                G_TYPE_STRING, GDK_TYPE_TEXTURE);

  g_type_ensure (CONIFER_TYPE_VIEWER_BAR);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_VIEWER_RESOURCES "/viewer-main.ui");
  gtk_widget_class_bind_template_child (widget_class, ConiferViewer, column);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewer, row);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewer, panel);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewer, bar);
  gtk_widget_class_bind_template_child (widget_class, ConiferViewer, pages);
  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BIN_LAYOUT);
  gtk_widget_class_set_css_name (widget_class, "volumeviewer");
}

static void conifer_viewer_init (ConiferViewer *self) {
  g_autoptr (ConiferScene) scene = conifer_scene_new ();

  self->scene = scene;
  conifer_viewer_style_install (GTK_WIDGET (self));
  gtk_widget_init_template (GTK_WIDGET (self));
  self->grid = CONIFER_PANE_GRID (conifer_pane_grid_new (scene));
  gtk_box_prepend (self->row, GTK_WIDGET (self->grid));
  conifer_viewer_bar_bind (self->bar, scene);
  conifer_viewer_add_panel (self, "look", _ ("3D"), conifer_look_panel_new (scene));
  conifer_viewer_add_panel (self, "align", _ ("Align"), conifer_align_panel_new (scene));
  conifer_viewer_add_panel (self, "measure", _ ("Measure"), conifer_measure_panel_new (scene));
  g_signal_connect_object (volume_pane (self), "status-changed", G_CALLBACK (on_status_changed), self,
                           G_CONNECT_SWAPPED);
  /* Last, since its handlers may change the scene. */
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
}
