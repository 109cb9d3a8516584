#include "app/viewer/panes/volume-pane-private.h"
#include "app/viewer/pointer.h"

static const double deg_per_pixel = 0.4, deg_per_key = 10, zoom_step = 1.15, pan_step = 24;

static void orbit (ConiferVolumePane *self, double right_deg, double down_deg) {
  conifer_camera_orbit (&self->scene->camera, -right_deg, down_deg);
  conifer_scene_changed (self->scene, CONIFER_CHANGE_CAMERA);
}

static void pan (ConiferVolumePane *self, ConiferVec2 by) {
  conifer_camera_pan (&self->scene->camera, by, conifer_volume_pane_cell_width (self),
                      gtk_widget_get_height (GTK_WIDGET (self)));
  conifer_scene_changed (self->scene, CONIFER_CHANGE_CAMERA);
}

static void zoom (ConiferVolumePane *self, double factor) {
  conifer_camera_zoom (&self->scene->camera, factor);
  conifer_scene_changed (self->scene, CONIFER_CHANGE_CAMERA);
}

static void on_drag_begin (GtkGestureDrag *drag, double x, double y, ConiferVolumePane *self) {
  gboolean on_wipe =
      conifer_scene_comparison (self->scene) == CONIFER_COMPARE_WIPE
      && fabs (x - self->scene->wipe * gtk_widget_get_width (GTK_WIDGET (self))) < CONIFER_REACH;
  if (conifer_drag_button (drag) != GDK_BUTTON_PRIMARY || conifer_is_held (drag, GDK_SHIFT_MASK))
    self->hold = CONIFER_HOLD_PAN;
  else
    self->hold = on_wipe ? CONIFER_HOLD_WIPE : CONIFER_HOLD_ORBIT;
  self->dragged = (ConiferVec2){ 0, 0 };
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void on_drag_update (GtkGestureDrag *drag, double x, double y, ConiferVolumePane *self) {
  ConiferVec2 by = { x - self->dragged.x, y - self->dragged.y };
  self->dragged = (ConiferVec2){ x, y };
  if (by.x == 0 && by.y == 0)
    return;
  if (self->hold == CONIFER_HOLD_PAN)
    pan (self, by);
  else if (self->hold == CONIFER_HOLD_WIPE)
    conifer_scene_move_wipe (self->scene,
                             self->scene->wipe + by.x / gtk_widget_get_width (GTK_WIDGET (self)));
  else
    orbit (self, by.x * deg_per_pixel, by.y * deg_per_pixel);
}

static void on_drag_end (GtkGestureDrag *drag, double x, double y, ConiferVolumePane *self) {
  self->hold = CONIFER_HOLD_NOTHING;
}

static gboolean on_scroll (GtkEventControllerScroll *scroll, double dx, double dy, ConiferVolumePane *self) {
  zoom (self, pow (zoom_step, -conifer_scroll_notches (scroll, dy)));
  return GDK_EVENT_STOP;
}

static void on_pinch_begin (GtkGesture *pinch, GdkEventSequence *sequence, ConiferVolumePane *self) {
  self->pinched = 1;
}

static void on_pinch (GtkGesture *pinch, double factor, ConiferVolumePane *self) {
  zoom (self, factor / self->pinched);
  self->pinched = factor;
}

static void on_release (GtkGestureClick *click, int n_presses, double x, double y, ConiferVolumePane *self) {
  if (n_presses == 2)
    conifer_scene_toggle_maximised (self->scene, CONIFER_PANE_3D);
}

static gboolean on_key (GtkEventControllerKey *keys, guint key, guint code, GdkModifierType state,
                        ConiferVolumePane *self) {
  ConiferScene *scene = self->scene;
  int x = 0, y = 0;
  gboolean arrow = conifer_arrow_direction (key, &x, &y);

  if (conifer_is_shortcut (state))
    return GDK_EVENT_PROPAGATE;
  if (arrow && (state & GDK_SHIFT_MASK)) {
    pan (self, (ConiferVec2){ x * pan_step, y * pan_step });
  } else if (arrow) {
    orbit (self, x * deg_per_key, y * deg_per_key);
  } else if (conifer_zoom_direction (key) != 0) {
    zoom (self, pow (zoom_step, conifer_zoom_direction (key)));
  } else if (conifer_is_zero (key) || key == GDK_KEY_Home) {
    scene->camera = conifer_camera_default ();
    conifer_scene_changed (scene, CONIFER_CHANGE_CAMERA);
  } else if (key == GDK_KEY_space) {
    scene->turning = !scene->turning;
    conifer_scene_changed (scene, CONIFER_CHANGE_LAYOUT);
  } else {
    return GDK_EVENT_PROPAGATE;
  }
  return GDK_EVENT_STOP;
}

void conifer_volume_pane_add_input (ConiferVolumePane *self) {
  GtkWidget *widget = GTK_WIDGET (self);
  GtkEventController *pinch =
      conifer_add_controller (widget, gtk_gesture_zoom_new (), "scale-changed", G_CALLBACK (on_pinch));
  g_signal_connect (pinch, "begin", G_CALLBACK (on_pinch_begin), self);
  conifer_add_controller (widget, gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_VERTICAL),
                          "scroll", G_CALLBACK (on_scroll));
  conifer_add_controller (widget, gtk_event_controller_key_new (), "key-pressed", G_CALLBACK (on_key));
  conifer_add_controller (widget, gtk_gesture_click_new (), "released", G_CALLBACK (on_release));
  conifer_add_drag (widget, G_CALLBACK (on_drag_begin), G_CALLBACK (on_drag_update),
                    G_CALLBACK (on_drag_end));
}
