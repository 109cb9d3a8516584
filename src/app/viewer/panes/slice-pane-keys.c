/* The arrows move the crosshair, or else the handle that Space has taken hold of. */
#include "app/viewer/panes/slice-pane-private.h"
#include "app/viewer/pointer.h"

#include <glib/gi18n-lib.h>

static gboolean edits_region (const ConiferScene *scene) {
  return scene->editing_region && scene->has_region;
}

/* Under another kind's tool, Space starts a new gauge. */
static gboolean has_shape (ConiferSlicePane *self) {
  const ConiferGauge *gauge = conifer_scene_selected_gauge (self->scene);
  return gauge && conifer_slice_pane_holds (self, gauge)
         && (self->scene->tool == (int) gauge->kind || self->scene->tool == CONIFER_TOOL_CROSSHAIR);
}

const char *conifer_slice_pane_explain_keys (ConiferSlicePane *self) {
  const ConiferGrip *grip = &self->key_grip;
  if (grip->kind == CONIFER_GRIP_NEW_SHAPE)
    return _ ("Arrows draw; Space ends");
  if ((grip->left && grip->right) || grip->handle == CONIFER_WHOLE_GAUGE)
    return _ ("Arrows move all of it; Space lets go");
  if (grip->kind != CONIFER_GRIP_NONE)
    return _ ("Arrows move the handle; Space takes the next");
  if (edits_region (self->scene) || has_shape (self))
    return _ ("Drag a handle, or press Space to take one");
  if (self->scene->tool == CONIFER_TOOL_TURN)
    return _ ("Drag around the crosshair, or press [ and ]");
  if (self->scene->tool == CONIFER_TOOL_POINTS)
    return _ ("Click a point, or press Space to take the crosshair’s");
  return self->scene->tool == CONIFER_TOOL_CROSSHAIR ? NULL
                                                     : _ ("Drag, or press Space to start at the crosshair");
}

/* The top left corner, the bottom right one, the whole box, nothing. */
static ConiferGrip next_region_grip (ConiferGrip held) {
  if (held.left && held.right)
    return (ConiferGrip){ CONIFER_GRIP_NONE };
  gboolean first = !held.left, second = held.kind == CONIFER_GRIP_REGION;
  return (ConiferGrip){ CONIFER_GRIP_REGION, .left = first, .top = first, .right = second, .bottom = second };
}

/* Likewise for its points. */
static ConiferGrip next_shape_grip (ConiferGrip held, ConiferScene *scene) {
  if (held.kind == CONIFER_GRIP_NEW_SHAPE || held.handle == CONIFER_WHOLE_GAUGE)
    return (ConiferGrip){ CONIFER_GRIP_NONE };
  int next = held.kind == CONIFER_GRIP_SHAPE ? held.handle + 1 : 0;
  gboolean is_point = next < conifer_gauge_kind_points (conifer_scene_selected_gauge (scene)->kind);
  return (ConiferGrip){ CONIFER_GRIP_SHAPE, scene->selected, is_point ? next : CONIFER_WHOLE_GAUGE };
}

static void set_key_grip (ConiferSlicePane *self, ConiferGrip grip) {
  self->key_grip = grip;
  gtk_widget_queue_draw (GTK_WIDGET (self));
  if (conifer_slice_pane_explain_keys (self))
    gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                    conifer_slice_pane_explain_keys (self), -1);
}

static void let_go (ConiferSlicePane *self) {
  set_key_grip (self, (ConiferGrip){ CONIFER_GRIP_NONE });
}

static void take_next (ConiferSlicePane *self) {
  ConiferScene *scene = self->scene;
  if (edits_region (scene)) {
    set_key_grip (self, next_region_grip (self->key_grip));
  } else if (has_shape (self)) {
    set_key_grip (self, next_shape_grip (self->key_grip, scene));
  } else if (scene->tool == CONIFER_TOOL_POINTS) {
    conifer_scene_pick_point (scene, scene->crosshair_mm);
  } else if (scene->tool < CONIFER_TOOL_CROSSHAIR) {
    self->start_mm = scene->crosshair_mm;
    set_key_grip (self, conifer_slice_pane_begin_gauge (self));
  }
}

static void move_crosshair (ConiferSlicePane *self, ConiferVec3 point_mm) {
  ConiferScene *scene = self->scene;
  conifer_image_pane_private (CONIFER_IMAGE_PANE (self))->hovered = FALSE;
  conifer_scene_move_crosshair (scene, point_mm);
  conifer_image_pane_read_out (CONIFER_IMAGE_PANE (self));
  if (self->key_grip.kind == CONIFER_GRIP_NEW_SHAPE)
    conifer_slice_pane_draw_out (self, scene->crosshair_mm);
}

/* A step is a voxel, or as many as make a pixel. */
static void nudge (ConiferSlicePane *self, int right_steps, int down_steps) {
  ConiferScene *scene = self->scene;
  ConiferGrip grip = self->key_grip;
  double voxel_mm = conifer_scene_grid (scene)->voxel_mm;
  double step_mm = voxel_mm * fmax (round (1 / (voxel_mm * conifer_slice_pane_pixels_per_mm (self))), 1);
  ConiferVec2 by_mm = { right_steps * step_mm, down_steps * step_mm },
              at = conifer_plane_from_mm (self->across, scene->framed_mm);

  if (grip.kind == CONIFER_GRIP_REGION)
    conifer_slice_pane_move_region (self, grip, scene->region_mm, by_mm);
  else if (grip.kind == CONIFER_GRIP_SHAPE)
    conifer_slice_pane_move_gauge (self, grip, conifer_scene_selected_gauge (scene), by_mm);
  else
    move_crosshair (self, conifer_scene_from_plane (scene, self->across,
                                                    (ConiferVec2){ at.x + by_mm.x, at.y + by_mm.y }));
}

/* Escape undoes one thing at a time. FALSE if there is none. */
static gboolean escape (ConiferSlicePane *self) {
  ConiferScene *scene = self->scene;
  if (self->key_grip.kind != CONIFER_GRIP_NONE) {
    let_go (self);
  } else if (scene->editing_region) {
    scene->editing_region = FALSE;
    conifer_scene_changed (scene, CONIFER_CHANGE_REGION);
  } else if (scene->selected >= 0) {
    conifer_scene_select (scene, -1);
  } else if (scene->tool != CONIFER_TOOL_CROSSHAIR) {
    scene->tool = CONIFER_TOOL_CROSSHAIR;
    conifer_scene_changed (scene, CONIFER_CHANGE_TOOL);
  } else {
    return FALSE;
  }
  return TRUE;
}

static gboolean on_key (GtkEventControllerKey *keys, guint key, guint code, GdkModifierType state,
                        ConiferSlicePane *self) {
  ConiferScene *scene = self->scene;
  int x = 0, y = 0, steps = state & GDK_CONTROL_MASK ? 10 : 1;
  gboolean nudges =
      conifer_arrow_direction (key, &x, &y) && !(state & (GDK_SHIFT_MASK | GDK_ALT_MASK | GDK_SUPER_MASK));

  if ((conifer_is_shortcut (state) && !nudges) || !conifer_scene_grid (scene))
    return GDK_EVENT_PROPAGATE;
  if (nudges) {
    nudge (self, x * steps, y * steps);
  } else if (key == GDK_KEY_Home) {
    move_crosshair (self, conifer_scene_grid (scene)->centre_mm);
  } else if (key == GDK_KEY_space && conifer_slice_pane_explain_keys (self)) {
    take_next (self);
  } else if (key == GDK_KEY_Escape) {
    return escape (self);
  } else if (key == GDK_KEY_Delete) {
    conifer_scene_remove_selected (scene);
  } else if ((key == GDK_KEY_bracketleft || key == GDK_KEY_bracketright) && !scene->editing_region) {
    conifer_slice_pane_turn (self, &scene->pose, scene->crosshair_mm,
                             (key == GDK_KEY_bracketleft ? 1 : -1) * G_PI / 360);
  } else if (conifer_is_zero (key)) {
    scene->zoom = 1;
    conifer_scene_changed (scene, CONIFER_CHANGE_FIT);
  } else {
    return GDK_EVENT_PROPAGATE;
  }
  return GDK_EVENT_STOP;
}

void conifer_slice_pane_check_key_grip (ConiferSlicePane *self) {
  ConiferGrip grip = self->key_grip;
  gboolean lasts = edits_region (self->scene) ? grip.kind == CONIFER_GRIP_REGION
                                              : grip.kind != CONIFER_GRIP_REGION && has_shape (self)
                                                    && conifer_slice_pane_keeps_gauge (self, grip);
  if (grip.kind != CONIFER_GRIP_NONE && !(lasts && gtk_widget_is_focus (GTK_WIDGET (self))))
    let_go (self);
}

/* Controllers that are added later see events first, so these keys go before the image pane's. */
void conifer_slice_pane_add_keys (ConiferSlicePane *self) {
  conifer_add_controller (GTK_WIDGET (self), gtk_event_controller_key_new (), "key-pressed",
                          G_CALLBACK (on_key));
  g_signal_connect (self, "notify::has-focus", G_CALLBACK (conifer_slice_pane_check_key_grip), NULL);
}
