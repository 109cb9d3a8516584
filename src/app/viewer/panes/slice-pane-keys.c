/* The arrows move the crosshair, or else the handle that Space has taken hold of. */
#include "app/viewer/panes/slice-pane-private.h"
#include "app/viewer/pointer.h"

#include <glib/gi18n-lib.h>

static gboolean edits_region (const ConiferScene *scene) {
  return scene->editing_region && scene->has_region;
}

static gboolean has_shape (const ConiferSlicePane *self) {
  const ConiferScene *scene = self->scene;
  return scene->tool != CONIFER_TOOL_CROSSHAIR && scene->shapes[scene->tool].present
         && scene->shapes[scene->tool].across == self->across;
}

const char *conifer_slice_pane_explain_keys (ConiferSlicePane *self) {
  const ConiferGrip *grip = &self->key_grip;
  if (grip->kind == CONIFER_GRIP_NEW_SHAPE)
    return _ ("Arrows draw; Space ends");
  if ((grip->left && grip->right) || (grip->ends[0] && grip->ends[1]))
    return _ ("Arrows move all of it; Space lets go");
  if (grip->kind != CONIFER_GRIP_NONE)
    return _ ("Arrows move the handle; Space takes the next");
  if (edits_region (self->scene) || has_shape (self))
    return _ ("Drag a handle, or press Space to take one");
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

/* Likewise for its ends. */
static ConiferGrip next_shape_grip (ConiferGrip held, ConiferShapeKind kind) {
  if (held.kind == CONIFER_GRIP_NEW_SHAPE || (held.ends[0] && held.ends[1]))
    return (ConiferGrip){ CONIFER_GRIP_NONE };
  return (ConiferGrip){ CONIFER_GRIP_SHAPE, kind, { !held.ends[0], held.kind == CONIFER_GRIP_SHAPE } };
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
    set_key_grip (self, next_shape_grip (self->key_grip, scene->tool));
  } else {
    ConiferVec2 point = conifer_plane_from_mm (self->across, scene->crosshair_mm);
    scene->shapes[scene->tool] = (ConiferShape){ TRUE, self->across, { point, point } };
    conifer_scene_changed (scene, CONIFER_CHANGE_SHAPES);
    set_key_grip (self, (ConiferGrip){ CONIFER_GRIP_NEW_SHAPE, scene->tool, { FALSE, TRUE } });
  }
}

static void move_crosshair (ConiferSlicePane *self, ConiferVec3 point_mm) {
  ConiferScene *scene = self->scene;
  conifer_image_pane_private (CONIFER_IMAGE_PANE (self))->hovered = FALSE;
  conifer_scene_move_crosshair (scene, point_mm);
  conifer_image_pane_read_out (CONIFER_IMAGE_PANE (self));
  if (self->key_grip.kind == CONIFER_GRIP_NEW_SHAPE) {
    scene->shapes[scene->tool].ends[1] = conifer_plane_from_mm (self->across, scene->crosshair_mm);
    conifer_scene_changed (scene, CONIFER_CHANGE_SHAPES);
  }
}

/* A step is a voxel, or as many as make a pixel. */
static void nudge (ConiferSlicePane *self, int right_steps, int down_steps) {
  ConiferScene *scene = self->scene;
  ConiferGrip grip = self->key_grip;
  double voxel_mm = conifer_scene_grid (scene)->voxel_mm;
  double step_mm = voxel_mm * fmax (round (1 / (voxel_mm * conifer_slice_pane_pixels_per_mm (self))), 1);
  ConiferVec2 by_mm = { right_steps * step_mm, down_steps * step_mm };

  if (grip.kind == CONIFER_GRIP_REGION)
    conifer_slice_pane_move_region (self, grip, scene->region_mm, by_mm);
  else if (grip.kind == CONIFER_GRIP_SHAPE)
    conifer_slice_pane_move_shape (self, grip, scene->shapes[grip.shape], by_mm);
  else
    move_crosshair (self, conifer_vec3_step (scene->crosshair_mm, 1,
                                             conifer_plane_to_mm (self->across, by_mm, (ConiferVec3){ 0 })));
}

static void delete_shapes (ConiferScene *scene) {
  if (scene->tool == CONIFER_TOOL_CROSSHAIR) {
    conifer_scene_clear_shapes (scene);
  } else {
    scene->shapes[scene->tool].present = FALSE;
    conifer_scene_changed (scene, CONIFER_CHANGE_SHAPES);
  }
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
  } else if (key == GDK_KEY_Escape && self->key_grip.kind != CONIFER_GRIP_NONE) {
    let_go (self);
  } else if (key == GDK_KEY_Escape && scene->editing_region) {
    scene->editing_region = FALSE;
    conifer_scene_changed (scene, CONIFER_CHANGE_REGION);
  } else if (key == GDK_KEY_Delete) {
    delete_shapes (scene);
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
                                                    && (int) grip.shape == self->scene->tool;
  if (grip.kind != CONIFER_GRIP_NONE && !(lasts && gtk_widget_is_focus (GTK_WIDGET (self))))
    let_go (self);
}

/* Controllers that are added later see events first, so these keys go before the image pane's. */
void conifer_slice_pane_add_keys (ConiferSlicePane *self) {
  conifer_add_controller (GTK_WIDGET (self), gtk_event_controller_key_new (), "key-pressed",
                          G_CALLBACK (on_key));
  g_signal_connect (self, "notify::has-focus", G_CALLBACK (conifer_slice_pane_check_key_grip), NULL);
}
