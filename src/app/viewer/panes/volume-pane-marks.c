#include "app/viewer/draw.h"
#include "app/viewer/legends.h"
#include "app/viewer/panes/volume-pane-private.h"

#include <glib/gi18n-lib.h>

double conifer_volume_pane_cell_width (ConiferVolumePane *self) {
  double width = gtk_widget_get_width (GTK_WIDGET (self));
  return conifer_scene_comparison (self->scene) == CONIFER_COMPARE_SIDE_BY_SIDE ? width / 2 : width;
}

graphene_point_t conifer_volume_pane_locate (ConiferVolumePane *self, ConiferVec3 point_mm) {
  const ConiferGrid *grid = conifer_scene_grid (self->scene);
  double cell = conifer_volume_pane_cell_width (self), height = gtk_widget_get_height (GTK_WIDGET (self));
  ConiferCamera camera = conifer_scene_volume_view (self->scene).camera;
  ConiferLens lens = conifer_camera_lens (&camera, cell, height);
  ConiferVec2 offset =
      grid ? conifer_lens_project (&lens, conifer_stage_from_mm (grid, point_mm)) : (ConiferVec2){ 0, 0 };
  return GRAPHENE_POINT_INIT ((float) (gtk_widget_get_width (GTK_WIDGET (self)) - cell / 2 + offset.x),
                              (float) (height / 2 + offset.y));
}

static void draw_axes (ConiferVolumePane *self, GtkSnapshot *snapshot) {
  const double length = 20, room = 40;
  GtkWidget *widget = GTK_WIDGET (self);
  ConiferLens lens = conifer_camera_lens (&self->scene->camera, 1, 1);
  ConiferVec2 origin = { room, gtk_widget_get_height (widget) - room };

  for (int axis = 0; axis < 3; axis++) {
    ConiferVec2 way = { conifer_component (lens.right, axis), -conifer_component (lens.up, axis) };
    ConiferVec2 tip = { origin.x + length * way.x, origin.y + length * way.y };
    ConiferVec2 beyond = { tip.x + 9 * way.x, tip.y + 9 * way.y };
    cairo_t *cairo = conifer_draw_begin (widget, snapshot, origin, tip);
    cairo_move_to (cairo, origin.x, origin.y);
    cairo_line_to (cairo, tip.x, tip.y);
    conifer_draw_stroke (cairo, &conifer_ink_axes[axis]);
    cairo_destroy (cairo);
    conifer_draw_label (widget, snapshot,
                        (ConiferLabel){ beyond, { 0.5, 0.5 }, &conifer_ink_axes[axis], .plain = TRUE },
                        (const char[]){ (char) ('x' + axis), '\0' });
  }
}

static void draw_scale (ConiferVolumePane *self, GtkSnapshot *snapshot, const ConiferGrid *grid) {
  ConiferCamera camera = conifer_scene_volume_view (self->scene).camera;
  conifer_draw_scale_bar (GTK_WIDGET (self), snapshot,
                          conifer_camera_pixels_per_mm (&camera, grid, conifer_volume_pane_cell_width (self),
                                                        gtk_widget_get_height (GTK_WIDGET (self))),
                          grid);
}

void conifer_volume_pane_draw_marks (ConiferVolumePane *self, GtkSnapshot *snapshot) {
  GtkWidget *widget = GTK_WIDGET (self);
  ConiferScene *scene = self->scene;
  ConiferCompare compare = conifer_scene_comparison (scene);

  if (compare == CONIFER_COMPARE_WIPE)
    conifer_draw_divider (widget, snapshot, round (scene->wipe * gtk_widget_get_width (widget)), TRUE);
  else if (compare == CONIFER_COMPARE_SIDE_BY_SIDE)
    conifer_draw_divider (widget, snapshot, floor (conifer_volume_pane_cell_width (self)), FALSE);
  if (conifer_scene_grid (scene))
    draw_scale (self, snapshot, conifer_scene_grid (scene));
  if (scene->presenting)
    return;
  conifer_draw_title (widget, snapshot,
                      compare == CONIFER_COMPARE_DIFFERENCE ? _ ("3D  largest difference") : _ ("3D"), NULL);
  if (conifer_scene_grid (scene))
    draw_axes (self, snapshot);
}

void conifer_volume_pane_draw_fault (ConiferVolumePane *self, GtkSnapshot *snapshot) {
  GtkWidget *widget = GTK_WIDGET (self);
  g_autofree char *markup = g_markup_printf_escaped (
      "<b>%s</b>\n%s\n\n<small>%s</small>", _ ("No 3D View"),
      _ ("The 3D view needs working OpenGL. Slices and reconstruction are not affected."), self->fault);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, NULL);
  int margin = 2 * CONIFER_MARGIN, height = 0;

  pango_layout_set_markup (layout, markup, -1);
  pango_layout_set_width (layout, MAX (gtk_widget_get_width (widget) - 2 * margin, 1) * PANGO_SCALE);
  pango_layout_set_alignment (layout, PANGO_ALIGN_CENTER);
  pango_layout_get_pixel_size (layout, NULL, &height);
  int top = MAX ((gtk_widget_get_height (widget) - height) / 2, 0);
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT ((float) margin, (float) top));
  gtk_snapshot_append_layout (snapshot, layout, &conifer_ink_faint);
  gtk_snapshot_restore (snapshot);
}
