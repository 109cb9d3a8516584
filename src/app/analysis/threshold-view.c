#include "app/analysis/threshold-view.h"

#include "app/support/signals.h"
#include "app/viewer/chart.h"
#include "app/viewer/draw.h"
#include "app/viewer/pointer.h"
#include "settings/options.h"

struct _ConiferThresholdView {
  GtkWidget parent_instance;
  ConiferCounter *counter;
};

G_DEFINE_FINAL_TYPE (ConiferThresholdView, conifer_threshold_view, GTK_TYPE_WIDGET)

static const ConiferHistogram *histogram_of (ConiferThresholdView *self) {
  return &self->counter->scene->value_contrast.histogram;
}

static double place_of_threshold (ConiferThresholdView *self) {
  return conifer_levels_fraction (histogram_of (self)->range, self->counter->threshold);
}

static void snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  ConiferThresholdView *self = CONIFER_THRESHOLD_VIEW (widget);
  double width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  GdkRGBA bars = conifer_chart_ink (widget, 0.45), accent = conifer_chart_accent (widget);
  GdkRGBA tint = conifer_ink_fade (&accent, 0.15);
  if (!conifer_scene_grid (self->counter->scene))
    return;
  conifer_chart_draw_histogram (snapshot, &bars, histogram_of (self), histogram_of (self)->range,
                                (ConiferRect){ 0, 3, width, height - 3 });
  if (isnan (self->counter->threshold))
    return;
  double x = round (width * fmin (fmax (place_of_threshold (self), 0), 1));
  conifer_draw_rect (snapshot, &tint, (ConiferRect){ x, 0, width - x, height });
  conifer_draw_rect (snapshot, &accent, (ConiferRect){ x - 1, 0, 2, height });
  conifer_draw_rounded (snapshot, &accent, (ConiferRect){ x - 3, round (height / 2) - 7, 6, 14 }, 3);
}

static void move_to (ConiferThresholdView *self, double place) {
  ConiferLevels range = histogram_of (self)->range;
  double value = range.low + CLAMP (place, 0, 1) * (range.high - range.low);
  if (conifer_scene_grid (self->counter->scene) && isfinite (value))
    conifer_counter_set_threshold (self->counter, conifer_round_to_digits (value, 4));
}

static void on_drag_update (GtkGestureDrag *drag, double x, double y, ConiferThresholdView *self) {
  double start = 0;
  gtk_gesture_drag_get_start_point (drag, &start, NULL);
  move_to (self, (start + x) / gtk_widget_get_width (GTK_WIDGET (self)));
}

static void on_drag_begin (GtkGestureDrag *drag, double x, double y, ConiferThresholdView *self) {
  gtk_widget_grab_focus (GTK_WIDGET (self));
  on_drag_update (drag, 0, 0, self);
}

static gboolean on_key (GtkEventControllerKey *keys, guint key, guint code, GdkModifierType state,
                        ConiferThresholdView *self) {
  int x = 0, y = 0;
  if (conifer_is_shortcut (state) || !conifer_arrow_direction (key, &x, &y) || x == 0)
    return GDK_EVENT_PROPAGATE;
  move_to (self, place_of_threshold (self) + 0.01 * x);
  return GDK_EVENT_STOP;
}

void conifer_threshold_view_bind (ConiferThresholdView *self, ConiferCounter *counter) {
  self->counter = counter;
  conifer_listen (counter, "changed", gtk_widget_queue_draw, self);
}

static void conifer_threshold_view_class_init (ConiferThresholdViewClass *klass) {
  GTK_WIDGET_CLASS (klass)->snapshot = snapshot;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "smallchart");
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void conifer_threshold_view_init (ConiferThresholdView *self) {
  GtkWidget *widget = GTK_WIDGET (self);
  gtk_widget_set_focusable (widget, TRUE);
  gtk_widget_set_overflow (widget, GTK_OVERFLOW_HIDDEN);
  gtk_widget_set_cursor_from_name (widget, "ew-resize");
  conifer_add_controller (widget, gtk_event_controller_key_new (), "key-pressed", G_CALLBACK (on_key));
  conifer_add_drag (widget, G_CALLBACK (on_drag_begin), G_CALLBACK (on_drag_update), NULL);
}
