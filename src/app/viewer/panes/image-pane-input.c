#include "app/viewer/panes/image-pane-private.h"
#include "app/viewer/pointer.h"

static const double zoom_step = 1.25, pan_step = 32;

static void pan (ConiferImagePane *self, ConiferVec2 by) {
  conifer_viewport_pan (conifer_image_pane_viewport (self), by);
  conifer_image_pane_moved (self);
}

static void want_levels (ConiferImagePane *self, ConiferLevels levels) {
  g_signal_emit_by_name (self, "levels-wanted", levels.low, levels.high);
}

static void on_motion (GtkEventControllerMotion *motion, double x, double y, ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  /* GTK repeats the last motion after a layout, which must not take the read-out from the keyboard. */
  if (x == priv->pointer.x && y == priv->pointer.y)
    return;
  priv->hovered = TRUE;
  priv->keyed = FALSE;
  priv->pointer = (ConiferVec2){ x, y };
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void on_leave (GtkEventControllerMotion *motion, ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  priv->hovered = FALSE;
  priv->pointer = (ConiferVec2){ -1, -1 };
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static gboolean on_scroll (GtkEventControllerScroll *scroll, double dx, double dy, ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  double notches = conifer_scroll_notches (scroll, dy);

  if (conifer_is_held (scroll, GDK_CONTROL_MASK)) {
    conifer_image_pane_zoom (self, priv->viewport.zoom * pow (zoom_step, -notches),
                             conifer_image_pane_to_plane (self, priv->pointer));
    return GDK_EVENT_STOP;
  }
  priv->scrolled += notches * (conifer_is_held (scroll, GDK_SHIFT_MASK) ? 10 : 1);
  int steps = (int) priv->scrolled;
  priv->scrolled -= steps;
  if (steps != 0)
    g_signal_emit_by_name (self, "step", steps);
  return GDK_EVENT_STOP;
}

static void on_pinch_begin (GtkGesture *pinch, GdkEventSequence *sequence, ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  priv->pinch_start_zoom = priv->viewport.zoom;
}

static void on_pinch (GtkGesture *pinch, double factor, ConiferImagePane *self) {
  ConiferVec2 centre = { 0, 0 };
  if (gtk_gesture_get_bounding_box_center (pinch, &centre.x, &centre.y))
    conifer_image_pane_zoom (self, conifer_image_pane_private (self)->pinch_start_zoom * factor,
                             conifer_image_pane_to_plane (self, centre));
}

static void on_drag_begin (GtkGestureDrag *drag, double x, double y, ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  guint button = conifer_drag_button (drag);
  priv->panning =
      button == GDK_BUTTON_MIDDLE
      || (button == GDK_BUTTON_PRIMARY && (priv->primary_pans || conifer_is_held (drag, GDK_SHIFT_MASK)));
  priv->levelling = button == GDK_BUTTON_SECONDARY;
  priv->start_levels = priv->shading.levels;
  priv->dragged = (ConiferVec2){ 0, 0 };
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

static void on_drag_update (GtkGestureDrag *drag, double x, double y, ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  if (priv->panning)
    pan (self, (ConiferVec2){ x - priv->dragged.x, y - priv->dragged.y });
  /* Right widens the range and down darkens, as in medical viewers. */
  if (priv->levelling && hypot (x, y) >= CONIFER_LEAST_DRAG)
    want_levels (self, conifer_levels_adjust (priv->start_levels, y / 400, exp (x / 200)));
  priv->dragged = (ConiferVec2){ x, y };
}

static gboolean on_key (GtkEventControllerKey *keys, guint key, guint code, GdkModifierType state,
                        ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  gboolean shifted = (state & GDK_SHIFT_MASK) != 0;
  int x = 0, y = 0;
  gboolean arrow = conifer_arrow_direction (key, &x, &y);
  gboolean levels = arrow && (state & GDK_ALT_MASK);

  if (conifer_is_shortcut (state) && !levels)
    return GDK_EVENT_PROPAGATE;
  if (levels) {
    want_levels (self, conifer_levels_adjust (priv->shading.levels, 0.05 * y, pow (1.1, x)));
  } else if (arrow && (shifted || priv->primary_pans)) {
    pan (self, (ConiferVec2){ -x * pan_step, -y * pan_step });
    conifer_image_pane_read_out (self);
  } else if (conifer_zoom_direction (key) != 0) {
    conifer_image_pane_zoom (self, priv->viewport.zoom * pow (zoom_step, conifer_zoom_direction (key)),
                             conifer_image_pane_key_point (self));
  } else if (conifer_is_zero (key)) {
    conifer_image_pane_fit (self);
  } else if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down) {
    g_signal_emit_by_name (self, "step", (key == GDK_KEY_Page_Up ? -1 : 1) * (shifted ? 10 : 1));
  } else {
    return GDK_EVENT_PROPAGATE;
  }
  return GDK_EVENT_STOP;
}

void conifer_image_pane_add_input (ConiferImagePane *self) {
  GtkWidget *widget = GTK_WIDGET (self);
  GtkEventController *motion =
      conifer_add_controller (widget, gtk_event_controller_motion_new (), "motion", G_CALLBACK (on_motion));
  GtkEventController *pinch =
      conifer_add_controller (widget, gtk_gesture_zoom_new (), "scale-changed", G_CALLBACK (on_pinch));

  g_signal_connect (motion, "enter", G_CALLBACK (on_motion), self);
  g_signal_connect (motion, "leave", G_CALLBACK (on_leave), self);
  g_signal_connect (pinch, "begin", G_CALLBACK (on_pinch_begin), self);
  g_signal_connect (self, "notify::has-focus", G_CALLBACK (gtk_widget_queue_draw), NULL);
  conifer_add_controller (widget, gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_VERTICAL),
                          "scroll", G_CALLBACK (on_scroll));
  conifer_add_controller (widget, gtk_event_controller_key_new (), "key-pressed", G_CALLBACK (on_key));
  conifer_add_drag (widget, G_CALLBACK (on_drag_begin), G_CALLBACK (on_drag_update), NULL);
}
