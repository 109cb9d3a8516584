#include "app/viewer/draw.h"
#include "app/viewer/legends.h"
#include "app/viewer/panes/slice-pane-private.h"

#include <glib/gi18n-lib.h>

G_DEFINE_FINAL_TYPE (ConiferSlicePane, conifer_slice_pane, CONIFER_TYPE_IMAGE_PANE)

double conifer_slice_pane_pixels_per_mm (ConiferSlicePane *self) {
  return conifer_viewport_scale (conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self)));
}

/* Marks the axes of a frame that is not the scan's. */
static const char *prime_of (ConiferSlicePane *self) {
  return conifer_pose_is_identity (&self->scene->pose) ? "" : "′";
}

static char *format_position (ConiferSlicePane *self, ConiferVec3 point_mm, int axis) {
  return conifer_format_number (conifer_component (point_mm, axis),
                                conifer_scene_grid (self->scene)->voxel_mm / 10);
}

static char *describe_values (ConiferSlicePane *self, ConiferVec2 point) {
  ConiferScene *scene = self->scene;
  const ConiferImage *current = scene->slices[CONIFER_CURRENT][self->across].image;
  const ConiferImage *pinned = scene->slices[CONIFER_PINNED][self->across].image;
  ConiferLevels levels = conifer_scene_contrast (scene)->levels;
  double step = (levels.high - levels.low) / 1000,
         value = current ? conifer_image_value_at (current, point) : NAN;
  if (isnan (value))
    return NULL;

  gboolean subtracts = scene->differences[self->across] != NULL;
  g_autofree char *first = conifer_format_number (value, step);
  const char *unit = conifer_length_unit (conifer_scene_grid (scene));
  if (!pinned)
    return g_strdup_printf ("%s /%s", first, unit);
  g_autofree char *second = conifer_format_number (
      conifer_image_value_at (subtracts ? scene->differences[self->across] : pinned, point), step);
  return g_strdup_printf (subtracts ? _ ("%s /%s, difference %s") : _ ("%s /%s, pinned %s"), first, unit,
                          second);
}

static char *describe (ConiferImagePane *pane, ConiferVec2 point) {
  ConiferSlicePane *self = CONIFER_SLICE_PANE (pane);
  g_autofree char *values = describe_values (self, point);
  if (!values)
    return NULL;

  ConiferVec3 point_mm = conifer_plane_to_mm (self->across, point, self->scene->framed_mm);
  point_mm = conifer_nearest_voxel_mm (&self->scene->frame_grid, point_mm);
  const char *prime = prime_of (self);
  g_autofree char *x = format_position (self, point_mm, 0);
  g_autofree char *y = format_position (self, point_mm, 1);
  g_autofree char *z = format_position (self, point_mm, 2);
  g_autofree char *place = g_strdup_printf ("x%s %s  y%s %s  z%s %s %s", prime, x, prime, y, prime, z,
                                            conifer_length_unit (conifer_scene_grid (self->scene)));
  return g_strconcat (values, "\n", place, NULL);
}

static void paint (ConiferImagePane *pane, ConiferRect window, int width, int height, ConiferColour *pixels) {
  ConiferSlicePane *self = CONIFER_SLICE_PANE (pane);
  if (!self->scene->overlay)
    return;
  ConiferVec2 pitch = { window.width / width, window.height / height };
  ConiferVec2 first = { window.left + pitch.x / 2, window.top + pitch.y / 2 };
  const ConiferVec3 *axes = self->scene->pose.axes;
  conifer_overlay_paint (
      self->scene->overlay,
      &(ConiferPlanePicture){ conifer_scene_from_plane (self->scene, self->across, first),
                              conifer_vec3_scale (axes[conifer_plane_right_axis (self->across)], pitch.x),
                              conifer_vec3_scale (axes[conifer_plane_up_axis (self->across)], -pitch.y),
                              width, height, pixels });
}

static void update_title (ConiferSlicePane *self) {
  static const char *const planes[] = { "YZ", "XZ", "XY" };
  ConiferScene *scene = self->scene;
  g_autoptr (GString) title = g_string_new (planes[self->across]);

  if (conifer_scene_grid (scene)) {
    g_autofree char *position = format_position (self, scene->framed_mm, self->across);
    g_string_append_printf (title, "  %c%s = %s %s", 'x' + self->across, prime_of (self), position,
                            conifer_length_unit (conifer_scene_grid (scene)));
  }
  if (scene->slab_voxels > 1)
    g_string_append_printf (g_string_append (title, " · "),
                            scene->slab_mode == CONIFER_SLAB_MEAN      ? _ ("mean of %d")
                            : scene->slab_mode == CONIFER_SLAB_MAXIMUM ? _ ("maximum of %d")
                                                                       : _ ("minimum of %d"),
                            scene->slab_voxels);
  if (scene->slices[CONIFER_CURRENT][self->across].coarse)
    g_string_append_printf (title, " · %s", _ ("preview"));
  else if (scene->slices[CONIFER_PINNED][self->across].coarse)
    g_string_append_printf (title, " · %s", _ ("pinned preview"));
  g_object_set (self, "title", title->str, "unit", conifer_value_unit (conifer_scene_grid (scene)), NULL);
}

/* Of the ellipsoid in the volume, along an axis. The box around a turned volume is mostly empty corners. */
static double extent_along (const ConiferGrid *grid, ConiferVec3 axis) {
  return grid->voxel_mm
         * conifer_vec3_length (
             (ConiferVec3){ axis.x * grid->size[0], axis.y * grid->size[1], axis.z * grid->size[2] });
}

/* With room around it for the handles of a region that fills the picture. */
static void update_frame (ConiferSlicePane *self, const ConiferGrid *grid) {
  const ConiferVec3 *axes = self->scene->pose.axes;
  ConiferVec3 extent_mm = { extent_along (grid, axes[0]), extent_along (grid, axes[1]),
                            extent_along (grid, axes[2]) };
  ConiferCuboid framed =
      conifer_cuboid_new (self->scene->frame_grid.centre_mm,
                          conifer_vec3_scale (extent_mm, self->scene->editing_region ? 1.2 : 1));
  ConiferViewport *viewport = conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self));
  viewport->frame = conifer_plane_rect (self->across, framed);
  conifer_viewport_pan (viewport, (ConiferVec2){ 0, 0 });
}

/* The other slices zoom with this one, about the crosshair, and keep it in sight. */
static void follow_view (ConiferSlicePane *self, ConiferSceneChange change) {
  ConiferImagePane *pane = CONIFER_IMAGE_PANE (self);
  ConiferViewport *viewport = conifer_image_pane_viewport (pane);
  ConiferVec2 marker = conifer_image_pane_private (pane)->marker;

  if (change & CONIFER_CHANGE_FIT)
    conifer_image_pane_fit (pane);
  if (change & CONIFER_CHANGE_ZOOM)
    conifer_viewport_zoom (viewport, self->scene->zoom, marker);

  ConiferVec2 at = conifer_viewport_to_screen (viewport, marker);
  gboolean lost = at.x < 0 || at.x > viewport->width || at.y < 0 || at.y > viewport->height;
  if (lost && (change & CONIFER_CHANGE_CROSSHAIR) && self->grip.kind == CONIFER_GRIP_NONE
      && !conifer_image_pane_private (pane)->hovered)
    conifer_viewport_pan (viewport, (ConiferVec2){ viewport->width / 2 - at.x, viewport->height / 2 - at.y });
}

static void on_scene_changed (ConiferSlicePane *self, ConiferSceneChange change) {
  ConiferScene *scene = self->scene;
  ConiferImagePane *pane = CONIFER_IMAGE_PANE (self);
  ConiferImagePanePrivate *priv = conifer_image_pane_private (pane);
  if ((change & ~(CONIFER_CHANGE_CAMERA | CONIFER_CHANGE_LOOK)) == 0)
    return;

  priv->compare = conifer_scene_comparison (scene);
  priv->wipe = scene->wipe;
  priv->marker = conifer_plane_from_mm (self->across, scene->framed_mm);
  priv->has_marker = !scene->presenting;
  priv->shows_colour_bar = scene->maximised != CONIFER_PANE_ALL || self->across == CONIFER_PANE_XY
                           || priv->compare == CONIFER_COMPARE_SIDE_BY_SIDE;
  conifer_image_pane_set_layer (pane, CONIFER_CURRENT,
                                priv->compare == CONIFER_COMPARE_DIFFERENCE
                                    ? scene->differences[self->across]
                                    : scene->slices[CONIFER_CURRENT][self->across].image);
  conifer_image_pane_set_layer (pane, CONIFER_PINNED, scene->slices[CONIFER_PINNED][self->across].image);
  conifer_image_pane_set_shading (pane, conifer_scene_shading (scene));
  if (change & CONIFER_CHANGE_OVERLAY)
    conifer_image_pane_repaint (pane);
  /* While the frame is turned, fitting it anew would move the picture under the hand. */
  if (conifer_scene_grid (scene) && !(scene->dragging && scene->tool == CONIFER_TOOL_TURN))
    update_frame (self, conifer_scene_grid (scene));
  conifer_slice_pane_check_key_grip (self);
  follow_view (self, change);
  update_title (self);
}

static void on_zoomed (ConiferSlicePane *self) {
  self->scene->zoom = conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self))->zoom;
  conifer_scene_changed (self->scene, CONIFER_CHANGE_ZOOM);
}

static void on_levels_wanted (ConiferSlicePane *self, double low, double high) {
  conifer_scene_lock_levels (self->scene, (ConiferLevels){ low, high });
}

/* Forward is away from whoever looks at the slice. */
static void on_step (ConiferSlicePane *self, int steps) {
  const ConiferGrid *grid = conifer_scene_grid (self->scene);
  ConiferVec3 away = conifer_vec3_scale (self->scene->pose.axes[self->across], self->across == 1 ? 1 : -1);
  if (grid)
    conifer_scene_move_crosshair (
        self->scene, conifer_vec3_step (self->scene->crosshair_mm, steps * grid->voxel_mm, away));
}

static void snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  ConiferSlicePane *self = CONIFER_SLICE_PANE (widget);
  GTK_WIDGET_CLASS (conifer_slice_pane_parent_class)->snapshot (widget, snapshot);
  if (!conifer_scene_grid (self->scene))
    return;
  conifer_draw_scale_bar (widget, snapshot, conifer_slice_pane_pixels_per_mm (self),
                          conifer_scene_grid (self->scene));
  if (self->prints)
    return;

  int right = conifer_plane_right_axis (self->across), up = conifer_plane_up_axis (self->across);
  double width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  g_autofree char *right_label = g_strdup_printf ("+%c%s", 'x' + right, prime_of (self));
  g_autofree char *up_label = g_strdup_printf ("+%c%s", 'x' + up, prime_of (self));
  /* In the middle, it would meet the title of a narrow pane, or hide a handle of the region's box. */
  gboolean centred = width > 24 * conifer_line_height (widget) && !self->scene->editing_region;
  ConiferVec2 top = { centred ? width / 2 : width - 60, CONIFER_MARGIN };
  if (conifer_scene_comparison (self->scene) == CONIFER_COMPARE_SIDE_BY_SIDE)
    top.x = width * 0.75 - (centred ? 0 : 60);

  conifer_draw_label (widget, snapshot,
                      (ConiferLabel){ { width - 4, height / 2 }, { 1, 0.5 }, &conifer_ink_axes[right] },
                      right_label);
  conifer_draw_label (widget, snapshot, (ConiferLabel){ top, { 0.5, 0 }, &conifer_ink_axes[up] }, up_label);
}

static void conifer_slice_pane_class_init (ConiferSlicePaneClass *klass) {
  GTK_WIDGET_CLASS (klass)->snapshot = snapshot;
  CONIFER_IMAGE_PANE_CLASS (klass)->annotate = conifer_slice_pane_draw_marks;
  CONIFER_IMAGE_PANE_CLASS (klass)->paint = paint;
  CONIFER_IMAGE_PANE_CLASS (klass)->describe = describe;
}

static void conifer_slice_pane_init (ConiferSlicePane *self) {
  conifer_image_pane_private (CONIFER_IMAGE_PANE (self))->primary_pans = FALSE;
  conifer_slice_pane_add_pointer (self);
  conifer_slice_pane_add_keys (self);
  g_signal_connect (self, "zoomed", G_CALLBACK (on_zoomed), NULL);
  g_signal_connect (self, "levels-wanted", G_CALLBACK (on_levels_wanted), NULL);
  g_signal_connect (self, "step", G_CALLBACK (on_step), NULL);
  gtk_accessible_update_property (
      GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
      _ ("Arrow keys move the crosshair, Page Up and Page Down change the slice, and Enter maximises it"),
      -1);
}

GtkWidget *conifer_slice_pane_new (ConiferScene *scene, int across) {
  ConiferSlicePane *self = g_object_new (CONIFER_TYPE_SLICE_PANE, NULL);
  self->scene = scene;
  self->across = across;
  conifer_image_pane_private (CONIFER_IMAGE_PANE (self))->title_ink = &conifer_ink_axes[across];
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
  return GTK_WIDGET (self);
}
