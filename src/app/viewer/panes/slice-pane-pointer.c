#include "app/viewer/panes/slice-pane-private.h"
#include "app/viewer/pointer.h"

static gboolean inside_region (const ConiferGauge *gauge, ConiferVec3 point_mm) {
  ConiferVec3 centre_mm = conifer_gauge_centre (gauge, NULL);
  ConiferVec3 offset = conifer_vec3_sub (point_mm, centre_mm),
              corner = conifer_vec3_sub (gauge->points_mm[1], centre_mm);
  return gauge->kind >= CONIFER_GAUGE_REGION
         && hypot (conifer_vec3_dot (offset, gauge->right) / conifer_vec3_dot (corner, gauge->right),
                   conifer_vec3_dot (offset, gauge->up) / conifer_vec3_dot (corner, gauge->up))
                < 1;
}

/* A handle of the latest gauge that has one here, or the inside of the selected region. */
static ConiferGrip grip_gauge (ConiferSlicePane *self, ConiferVec2 point) {
  ConiferScene *scene = self->scene;
  double reach_mm = CONIFER_REACH / conifer_slice_pane_pixels_per_mm (self);
  for (int index = (int) scene->worksheet->gauges->len - 1; index >= 0; index--) {
    const ConiferGauge *gauge = conifer_worksheet_gauge (scene->worksheet, (guint) index);
    if (!conifer_slice_pane_holds (self, gauge)
        || !(index == scene->selected || scene->tool == CONIFER_TOOL_CROSSHAIR))
      continue;
    for (int handle = conifer_gauge_kind_points (gauge->kind) - 1; handle >= 0; handle--) {
      ConiferVec2 at = conifer_scene_to_plane (scene, self->across, gauge->points_mm[handle]);
      if (hypot (point.x - at.x, point.y - at.y) < reach_mm)
        return (ConiferGrip){ CONIFER_GRIP_SHAPE, index, handle };
    }
    if (index == scene->selected
        && (scene->tool == (int) gauge->kind || scene->tool == CONIFER_TOOL_CROSSHAIR)
        && inside_region (gauge, conifer_scene_from_plane (scene, self->across, point)))
      return (ConiferGrip){ CONIFER_GRIP_SHAPE, index, CONIFER_WHOLE_GAUGE };
  }
  return (ConiferGrip){ scene->tool == CONIFER_TOOL_CROSSHAIR ? CONIFER_GRIP_CROSSHAIR
                                                              : CONIFER_GRIP_NEW_SHAPE,
                        -1 };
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
  if (scene->tool > CONIFER_TOOL_CROSSHAIR)
    return (ConiferGrip){ scene->tool == CONIFER_TOOL_TURN ? CONIFER_GRIP_TURN : CONIFER_GRIP_POINT };
  if (scene->tool != CONIFER_TOOL_CROSSHAIR || conifer_scene_shows_panel (scene, "measure"))
    return grip_gauge (self, point);
  return (ConiferGrip){ CONIFER_GRIP_CROSSHAIR };
}

static const char *cursor_for (ConiferGrip grip) {
  if (grip.kind == CONIFER_GRIP_NONE)
    return "default";
  if (grip.kind == CONIFER_GRIP_WIPE)
    return "col-resize";
  if (grip.kind == CONIFER_GRIP_TURN)
    return "grab";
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

static ConiferVec3 point_at (ConiferSlicePane *self, ConiferVec2 in_widget) {
  return conifer_scene_from_plane (self->scene, self->across,
                                   conifer_image_pane_to_plane (CONIFER_IMAGE_PANE (self), in_widget));
}

static void move_crosshair (ConiferSlicePane *self, ConiferVec2 in_widget) {
  conifer_scene_move_crosshair (self->scene, point_at (self, in_widget));
}

/* Anticlockwise about the crosshair. */
static double bearing_rad (ConiferSlicePane *self, ConiferVec2 in_widget) {
  ConiferVec2 point = conifer_image_pane_to_plane (CONIFER_IMAGE_PANE (self), in_widget);
  ConiferVec2 pivot = conifer_plane_from_mm (self->across, self->scene->framed_mm);
  return atan2 (pivot.y - point.y, point.x - pivot.x);
}

static void drag_gauge (ConiferSlicePane *self, ConiferVec2 in_widget, ConiferVec2 by_mm) {
  if (self->grip.gauge < 0 && self->scene->tool < CONIFER_TOOL_CROSSHAIR)
    self->grip = conifer_slice_pane_begin_gauge (self);
  if (!conifer_slice_pane_keeps_gauge (self, self->grip))
    return;
  if (self->grip.kind == CONIFER_GRIP_NEW_SHAPE)
    conifer_slice_pane_draw_out (self, point_at (self, in_widget));
  else
    conifer_slice_pane_move_gauge (self, self->grip, &self->start_gauge, by_mm);
}

static void on_drag_begin (GtkGestureDrag *drag, double x, double y, ConiferSlicePane *self) {
  ConiferScene *scene = self->scene;
  self->start = (ConiferVec2){ x, y };
  self->moved = FALSE;
  self->grip = self->key_grip = (ConiferGrip){ CONIFER_GRIP_NONE };
  if (conifer_drag_button (drag) == GDK_BUTTON_PRIMARY && !conifer_is_held (drag, GDK_SHIFT_MASK))
    self->grip = find_grip (self, self->start);

  if (self->grip.kind == CONIFER_GRIP_SHAPE) {
    conifer_scene_select (scene, self->grip.gauge);
    self->start_gauge = *conifer_scene_selected_gauge (scene);
  }
  scene->dragging = self->grip.kind != CONIFER_GRIP_NONE;
  self->start_mm = self->grip.kind == CONIFER_GRIP_TURN ? scene->crosshair_mm : point_at (self, self->start);
  self->start_pose = scene->pose;
  self->start_region_mm = scene->region_mm;
  if (self->grip.kind == CONIFER_GRIP_CROSSHAIR)
    move_crosshair (self, self->start);
}

static void on_drag_update (GtkGestureDrag *drag, double x, double y, ConiferSlicePane *self) {
  ConiferVec2 by_mm = { x / conifer_slice_pane_pixels_per_mm (self),
                        y / conifer_slice_pane_pixels_per_mm (self) };
  ConiferVec2 at = { self->start.x + x, self->start.y + y };
  self->moved |= hypot (x, y) >= CONIFER_LEAST_DRAG;
  if (!self->moved && self->grip.kind != CONIFER_GRIP_CROSSHAIR)
    return;

  switch (self->grip.kind) {
  case CONIFER_GRIP_CROSSHAIR:
    move_crosshair (self, at);
    break;
  case CONIFER_GRIP_WIPE:
    conifer_scene_move_wipe (self->scene, (self->start.x + x) / gtk_widget_get_width (GTK_WIDGET (self)));
    break;
  case CONIFER_GRIP_NEW_SHAPE:
  case CONIFER_GRIP_SHAPE:
    drag_gauge (self, at, by_mm);
    break;
  case CONIFER_GRIP_TURN:
    conifer_slice_pane_turn (self, &self->start_pose, self->start_mm,
                             bearing_rad (self, at) - bearing_rad (self, self->start));
    break;
  case CONIFER_GRIP_REGION:
    conifer_slice_pane_move_region (self, self->grip, self->start_region_mm, by_mm);
    break;
  case CONIFER_GRIP_POINT:
  case CONIFER_GRIP_NONE:
    break;
  }
}

static void on_drag_end (GtkGestureDrag *drag, double x, double y, ConiferSlicePane *self) {
  ConiferGrip grip = self->grip;
  self->grip = (ConiferGrip){ CONIFER_GRIP_NONE };
  if (grip.kind == CONIFER_GRIP_NONE)
    return;
  self->scene->dragging = FALSE;
  if (grip.kind == CONIFER_GRIP_POINT && self->scene->tool == CONIFER_TOOL_POINTS)
    conifer_scene_pick_point (self->scene,
                              point_at (self, (ConiferVec2){ self->start.x + x, self->start.y + y }));
  else if (!self->moved && grip.kind != CONIFER_GRIP_WIPE && grip.kind != CONIFER_GRIP_SHAPE)
    move_crosshair (self, self->start);
  else
    conifer_scene_changed (self->scene, CONIFER_CHANGE_TOOL);
}

static void on_release (GtkGestureClick *click, int n_presses, double x, double y, ConiferSlicePane *self) {
  if (n_presses == 2 && !self->moved && self->scene->tool != CONIFER_TOOL_POINTS)
    conifer_scene_toggle_maximised (self->scene, self->across);
}

void conifer_slice_pane_add_pointer (ConiferSlicePane *self) {
  GtkWidget *widget = GTK_WIDGET (self);
  conifer_add_controller (widget, gtk_event_controller_motion_new (), "motion", G_CALLBACK (on_motion));
  conifer_add_controller (widget, gtk_gesture_click_new (), "released", G_CALLBACK (on_release));
  conifer_add_drag (widget, G_CALLBACK (on_drag_begin), G_CALLBACK (on_drag_update),
                    G_CALLBACK (on_drag_end));
}
