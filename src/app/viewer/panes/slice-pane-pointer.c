#include "app/viewer/panes/slice-pane-private.h"
#include "app/viewer/pointer.h"

static gboolean inside_ellipse (const ConiferShape *shape, ConiferVec2 point) {
  ConiferVec2 centre = conifer_shape_along (shape, 0.5);
  return hypot ((point.x - centre.x) / (shape->ends[1].x - centre.x),
                (point.y - centre.y) / (shape->ends[1].y - centre.y))
         < 1;
}

static ConiferGrip grip_shape (ConiferSlicePane *self, ConiferShapeKind kind, ConiferVec2 point) {
  const ConiferShape *shape = &self->scene->shapes[kind];
  ConiferGrip grip = { CONIFER_GRIP_SHAPE, kind };

  if (shape->present && shape->across == self->across) {
    for (int end = 1; end >= 0; end--) {
      grip.ends[end] = hypot (point.x - shape->ends[end].x, point.y - shape->ends[end].y)
                           * conifer_slice_pane_pixels_per_mm (self)
                       < CONIFER_REACH;
      if (grip.ends[end])
        return grip;
    }
    if (kind != CONIFER_SHAPE_RULER && inside_ellipse (shape, point))
      return (ConiferGrip){ CONIFER_GRIP_SHAPE, kind, { TRUE, TRUE } };
  }
  return (ConiferGrip){ CONIFER_GRIP_NEW_SHAPE, kind, { FALSE, TRUE } };
}

static ConiferGrip grip_region (ConiferSlicePane *self, ConiferVec2 point) {
  ConiferRect box = conifer_plane_rect (self->across, self->scene->region_mm);
  double near = CONIFER_REACH / conifer_slice_pane_pixels_per_mm (self), x = point.x - box.left,
         y = point.y - box.top;
  if (x < -near || x > box.width + near || y < -near || y > box.height + near)
    return (ConiferGrip){ CONIFER_GRIP_CROSSHAIR };

  ConiferGrip grip = { CONIFER_GRIP_REGION, .left = x < fmin (near, box.width / 2),
                       .top = y < fmin (near, box.height / 2) };
  grip.right = !grip.left && x > box.width - near;
  grip.bottom = !grip.top && y > box.height - near;
  if (!(grip.left || grip.right || grip.top || grip.bottom))
    grip.left = grip.right = grip.top = grip.bottom = TRUE;
  return grip;
}

/* What the primary button would take hold of. */
static ConiferGrip find_grip (ConiferSlicePane *self, ConiferVec2 in_widget) {
  ConiferScene *scene = self->scene;
  ConiferVec2 point = conifer_image_pane_to_plane (CONIFER_IMAGE_PANE (self), in_widget);
  double wipe_x = scene->wipe * gtk_widget_get_width (GTK_WIDGET (self));

  if (!conifer_scene_grid (scene))
    return (ConiferGrip){ CONIFER_GRIP_NONE };
  if (conifer_scene_comparison (scene) == CONIFER_COMPARE_WIPE && fabs (in_widget.x - wipe_x) < CONIFER_REACH)
    return (ConiferGrip){ CONIFER_GRIP_WIPE };
  if (scene->editing_region && scene->has_region)
    return grip_region (self, point);
  if (scene->tool != CONIFER_TOOL_CROSSHAIR)
    return grip_shape (self, scene->tool, point);
  return (ConiferGrip){ CONIFER_GRIP_CROSSHAIR };
}

static const char *cursor_for (ConiferGrip grip) {
  if (grip.kind == CONIFER_GRIP_NONE)
    return "default";
  if (grip.kind == CONIFER_GRIP_WIPE)
    return "col-resize";
  if (grip.kind == CONIFER_GRIP_SHAPE || (grip.left && grip.right))
    return "move";
  if (grip.kind != CONIFER_GRIP_REGION)
    return "crosshair";
  if (!grip.top && !grip.bottom)
    return "ew-resize";
  if (!grip.left && !grip.right)
    return "ns-resize";
  return grip.left == grip.top ? "nwse-resize" : "nesw-resize";
}

static void on_motion (GtkEventControllerMotion *motion, double x, double y, ConiferSlicePane *self) {
  GdkCursor *shown = gtk_widget_get_cursor (GTK_WIDGET (self));
  const char *name = cursor_for (find_grip (self, (ConiferVec2){ x, y }));
  if (self->grip.kind == CONIFER_GRIP_NONE && (!shown || g_strcmp0 (gdk_cursor_get_name (shown), name) != 0))
    gtk_widget_set_cursor_from_name (GTK_WIDGET (self), name);
}

static void move_crosshair (ConiferSlicePane *self, ConiferVec2 in_widget) {
  ConiferVec2 point = conifer_image_pane_to_plane (CONIFER_IMAGE_PANE (self), in_widget);
  conifer_scene_move_crosshair (self->scene,
                                conifer_plane_to_mm (self->across, point, self->scene->crosshair_mm));
}

static void on_drag_begin (GtkGestureDrag *drag, double x, double y, ConiferSlicePane *self) {
  ConiferScene *scene = self->scene;
  self->start = (ConiferVec2){ x, y };
  self->moved = FALSE;
  self->grip = self->key_grip = (ConiferGrip){ CONIFER_GRIP_NONE };
  if (conifer_drag_button (drag) == GDK_BUTTON_PRIMARY && !conifer_is_held (drag, GDK_SHIFT_MASK))
    self->grip = find_grip (self, self->start);

  ConiferVec2 point = conifer_image_pane_to_plane (CONIFER_IMAGE_PANE (self), self->start);
  self->start_shape = self->grip.kind == CONIFER_GRIP_NEW_SHAPE
                          ? (ConiferShape){ TRUE, self->across, { point, point } }
                          : scene->shapes[self->grip.shape];
  self->start_region_mm = scene->region_mm;
  if (self->grip.kind == CONIFER_GRIP_CROSSHAIR)
    move_crosshair (self, self->start);
}

static void on_drag_update (GtkGestureDrag *drag, double x, double y, ConiferSlicePane *self) {
  ConiferVec2 by_mm = { x / conifer_slice_pane_pixels_per_mm (self),
                        y / conifer_slice_pane_pixels_per_mm (self) };
  self->moved |= hypot (x, y) >= CONIFER_LEAST_DRAG;
  if (!self->moved && self->grip.kind != CONIFER_GRIP_CROSSHAIR)
    return;

  switch (self->grip.kind) {
  case CONIFER_GRIP_CROSSHAIR:
    move_crosshair (self, (ConiferVec2){ self->start.x + x, self->start.y + y });
    break;
  case CONIFER_GRIP_WIPE:
    conifer_scene_move_wipe (self->scene, (self->start.x + x) / gtk_widget_get_width (GTK_WIDGET (self)));
    break;
  case CONIFER_GRIP_NEW_SHAPE:
  case CONIFER_GRIP_SHAPE:
    conifer_slice_pane_move_shape (self, self->grip, self->start_shape, by_mm);
    break;
  case CONIFER_GRIP_REGION:
    conifer_slice_pane_move_region (self, self->grip, self->start_region_mm, by_mm);
    break;
  case CONIFER_GRIP_NONE:
    break;
  }
}

static void on_drag_end (GtkGestureDrag *drag, double x, double y, ConiferSlicePane *self) {
  gboolean clicked_region = self->grip.kind == CONIFER_GRIP_REGION && !self->moved;
  self->grip = (ConiferGrip){ CONIFER_GRIP_NONE };
  if (clicked_region)
    move_crosshair (self, self->start);
}

static void on_release (GtkGestureClick *click, int n_presses, double x, double y, ConiferSlicePane *self) {
  if (n_presses == 2 && !self->moved)
    conifer_scene_toggle_maximised (self->scene, self->across);
}

void conifer_slice_pane_add_pointer (ConiferSlicePane *self) {
  GtkWidget *widget = GTK_WIDGET (self);
  conifer_add_controller (widget, gtk_event_controller_motion_new (), "motion", G_CALLBACK (on_motion));
  conifer_add_controller (widget, gtk_gesture_click_new (), "released", G_CALLBACK (on_release));
  conifer_add_drag (widget, G_CALLBACK (on_drag_begin), G_CALLBACK (on_drag_update),
                    G_CALLBACK (on_drag_end));
}
