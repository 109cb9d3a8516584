#include "app/viewer/align-panel.h"

#include "app/viewer/legends.h"
#include "app/viewer/style.h"

#include <glib/gi18n-lib.h>

typedef struct {
  ConiferHeldField source;
  ConiferPose pose;
} Search;

struct _ConiferAlignPanel {
  GtkBox parent_instance;

  ConiferScene *scene;
  GtkWidget *reset_button, *save_button;
  GtkLabel *hint, *slab_note;
  GtkSpinButton *thickness;
  ConiferLatestTask *searcher;
  char *problem; /* of the last search, until the worksheet changes */
};

G_DEFINE_FINAL_TYPE (ConiferAlignPanel, conifer_align_panel, GTK_TYPE_BOX)

static char *explain (ConiferAlignPanel *self) {
  const ConiferScene *scene = self->scene;
  const char *const points[] = { _ ("Click the origin, on any slice."),
                                 _ ("Click a point on the new x axis."),
                                 _ ("Click a third point of the new XY plane, off that line.") };
  if (conifer_latest_task_is_busy (self->searcher))
    return g_strdup (_ ("Finding the part’s axes…"));
  if (scene->tool == CONIFER_TOOL_POINTS)
    return g_strdup (points[scene->n_picked]);
  if (self->problem)
    return g_strdup (self->problem);
  if (conifer_pose_is_identity (&scene->pose))
    return g_strdup (scene->tool == CONIFER_TOOL_TURN ? _ ("Drag a slice around its crosshair.")
                                                      : _ ("The slices follow the scan’s axes."));
  const ConiferVec3 *axes = scene->pose.axes;
  return g_strdup_printf (_ ("z′ is %.1f° from the rotation axis, and x′ is %.1f° from x."),
                          acos (CLAMP (axes[2].z, -1, 1)) * 180 / G_PI,
                          acos (CLAMP (axes[0].x, -1, 1)) * 180 / G_PI);
}

static void on_scene_changed (ConiferAlignPanel *self, ConiferSceneChange change) {
  ConiferScene *scene = self->scene;
  const ConiferGrid *grid = conifer_scene_grid (scene);
  if (!(change
        & (CONIFER_CHANGE_SHAPES | CONIFER_CHANGE_FRAME | CONIFER_CHANGE_TOOL | CONIFER_CHANGE_CURRENT)))
    return;
  if (change & CONIFER_CHANGE_RESET)
    conifer_latest_task_cancel (self->searcher);
  if (change & CONIFER_CHANGE_SHAPES)
    g_clear_pointer (&self->problem, g_free);
  g_autofree char *hint = explain (self);
  g_autofree char *thickness =
      grid ? conifer_format_length (scene->slab_voxels * grid->voxel_mm, grid) : NULL;
  gtk_label_set_text (self->hint, hint);
  gtk_label_set_text (self->slab_note, scene->slab_voxels > 1 ? thickness : NULL);
  gtk_widget_set_sensitive (self->reset_button, !conifer_pose_is_identity (&scene->worksheet->pose));
  gtk_widget_set_visible (self->save_button, !conifer_pose_is_identity (&scene->worksheet->pose));
  if (gtk_spin_button_get_value_as_int (self->thickness) != scene->slab_voxels)
    gtk_spin_button_set_value (self->thickness, scene->slab_voxels);
}

static void search_free (gpointer data) {
  conifer_held_field_clear (&((Search *) data)->source);
  g_free (data);
}

static gboolean search_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Search *search = data;
  return conifer_pose_of_part (&search->source.field, &search->pose, monitor, error);
}

static void on_found (gpointer owner, gpointer data, const GError *error) {
  ConiferAlignPanel *self = owner;
  g_free (self->problem);
  self->problem = error ? g_strdup_printf (_ ("The part’s axes were not found: %s."), error->message) : NULL;
  if (!error)
    conifer_scene_set_pose (self->scene, &((Search *) data)->pose);
  on_scene_changed (self, CONIFER_CHANGE_TOOL);
}

static void on_along_the_part (ConiferAlignPanel *self) {
  Search search = { conifer_scene_hold_field (self->scene, CONIFER_CURRENT) };
  if (search.source.snapshot)
    conifer_latest_task_replace (self->searcher, g_memdup2 (&search, sizeof search));
  conifer_scene_show_panel (self->scene, "align");
}

static void on_reset (ConiferAlignPanel *self) {
  conifer_latest_task_cancel (self->searcher);
  self->scene->tool = CONIFER_TOOL_CROSSHAIR;
  conifer_scene_set_pose (self->scene, &CONIFER_POSE_IDENTITY);
}

static void on_thickness_edited (ConiferAlignPanel *self) {
  if (!self->scene || gtk_spin_button_get_value_as_int (self->thickness) == self->scene->slab_voxels)
    return;
  self->scene->slab_voxels = gtk_spin_button_get_value_as_int (self->thickness);
  conifer_scene_changed (self->scene, CONIFER_CHANGE_FRAME);
}

GtkWidget *conifer_align_panel_new (ConiferScene *scene) {
  ConiferAlignPanel *self = g_object_new (CONIFER_TYPE_ALIGN_PANEL, NULL);
  self->scene = scene;
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
  return GTK_WIDGET (self);
}

static void finalize (GObject *object) {
  conifer_latest_task_free (CONIFER_ALIGN_PANEL (object)->searcher);
  g_free (CONIFER_ALIGN_PANEL (object)->problem);
  G_OBJECT_CLASS (conifer_align_panel_parent_class)->finalize (object);
}

static void conifer_align_panel_class_init (ConiferAlignPanelClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->finalize = finalize;
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_VIEWER_RESOURCES "/viewer-align.ui");
  gtk_widget_class_bind_template_child (widget_class, ConiferAlignPanel, reset_button);
  gtk_widget_class_bind_template_child (widget_class, ConiferAlignPanel, save_button);
  gtk_widget_class_bind_template_child (widget_class, ConiferAlignPanel, hint);
  gtk_widget_class_bind_template_child (widget_class, ConiferAlignPanel, slab_note);
  gtk_widget_class_bind_template_child (widget_class, ConiferAlignPanel, thickness);
  gtk_widget_class_bind_template_callback (widget_class, on_along_the_part);
  gtk_widget_class_bind_template_callback (widget_class, on_reset);
  gtk_widget_class_bind_template_callback (widget_class, on_thickness_edited);
}

static void conifer_align_panel_init (ConiferAlignPanel *self) {
  static const ConiferTaskKind searching = { search_in_thread, on_found, search_free };
  self->searcher = conifer_latest_task_new (&searching, self);
  gtk_widget_init_template (GTK_WIDGET (self));
}
