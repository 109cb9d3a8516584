#include "app/viewer/transfer-editor.h"

#include "app/viewer/chart.h"
#include "app/viewer/draw.h"
#include "app/viewer/pointer.h"

static const double inset = 8, reach = 10;

struct _ConiferTransferEditor {
  GtkWidget parent_instance;

  ConiferScene *scene;
  int selected;
  gboolean holding;
  ConiferVec2 start;
};

G_DEFINE_FINAL_TYPE (ConiferTransferEditor, conifer_transfer_editor, GTK_TYPE_WIDGET)

static ConiferTransfer *transfer_of (ConiferTransferEditor *self) {
  return &self->scene->look.transfer;
}

void conifer_transfer_editor_edited (ConiferTransferEditor *self) {
  self->scene->chooses_transfer = FALSE;
  conifer_scene_changed (self->scene, CONIFER_CHANGE_LOOK);
}

ConiferTransferPoint *conifer_transfer_editor_get_selected (ConiferTransferEditor *self) {
  self->selected = CLAMP (self->selected, 0, transfer_of (self)->n_points - 1);
  return &transfer_of (self)->points[self->selected];
}

static ConiferRect plot_area (ConiferTransferEditor *self) {
  GtkWidget *widget = GTK_WIDGET (self);
  return (ConiferRect){ inset, inset, gtk_widget_get_width (widget) - 2 * inset,
                        gtk_widget_get_height (widget) - 2 * inset };
}

static ConiferVec2 place_of (ConiferTransferEditor *self, int index) {
  const ConiferTransferPoint *point = &transfer_of (self)->points[index];
  ConiferRect area = plot_area (self);
  return (ConiferVec2){ area.left + point->position * area.width,
                        area.top + (1 - point->opacity) * area.height };
}

static void draw_curve (ConiferTransferEditor *self, cairo_t *cairo) {
  const ConiferTransfer *transfer = transfer_of (self);
  ConiferRect area = plot_area (self);
  GdkRGBA ink = conifer_chart_ink (GTK_WIDGET (self), 0.8);
  cairo_pattern_t *gradient = cairo_pattern_create_linear (area.left, 0, area.left + area.width, 0);

  cairo_move_to (cairo, area.left, place_of (self, 0).y);
  for (int i = 0; i < transfer->n_points; i++) {
    cairo_line_to (cairo, place_of (self, i).x, place_of (self, i).y);
    GdkRGBA stop = conifer_ink_from_hex (transfer->points[i].colour);
    cairo_pattern_add_color_stop_rgba (gradient, transfer->points[i].position, stop.red, stop.green,
                                       stop.blue, 0.75);
  }
  cairo_line_to (cairo, area.left + area.width, place_of (self, transfer->n_points - 1).y);
  gdk_cairo_set_source_rgba (cairo, &ink);
  cairo_stroke_preserve (cairo);

  cairo_line_to (cairo, area.left + area.width, area.top + area.height);
  cairo_line_to (cairo, area.left, area.top + area.height);
  cairo_set_source (cairo, gradient);
  cairo_fill (cairo);
  cairo_pattern_destroy (gradient);
}

static void snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  ConiferTransferEditor *self = CONIFER_TRANSFER_EDITOR (widget);
  const ConiferContrast *contrast = &self->scene->value_contrast;
  GdkRGBA bars = conifer_chart_ink (widget, 0.2), ink = conifer_chart_ink (widget, 0.9),
          accent = conifer_chart_accent (widget);

  conifer_chart_draw_histogram (snapshot, &bars, &contrast->histogram,
                                conifer_transfer_levels (transfer_of (self), contrast->levels),
                                plot_area (self));
  cairo_t *cairo =
      conifer_draw_begin (widget, snapshot, (ConiferVec2){ 0, 0 },
                          (ConiferVec2){ gtk_widget_get_width (widget), gtk_widget_get_height (widget) });
  draw_curve (self, cairo);
  for (int i = 0; i < transfer_of (self)->n_points; i++) {
    gboolean selected = &transfer_of (self)->points[i] == conifer_transfer_editor_get_selected (self);
    cairo_arc (cairo, place_of (self, i).x, place_of (self, i).y, selected ? 6 : 4.5, 0, 2 * G_PI);
    GdkRGBA fill = conifer_ink_from_hex (transfer_of (self)->points[i].colour);
    gdk_cairo_set_source_rgba (cairo, &fill);
    cairo_fill_preserve (cairo);
    gdk_cairo_set_source_rgba (cairo, selected ? &accent : &ink);
    cairo_set_line_width (cairo, selected ? 2.5 : 1.25);
    cairo_stroke (cairo);
  }
  cairo_destroy (cairo);
}

static void select_point (ConiferTransferEditor *self, int index) {
  self->selected = CLAMP (index, 0, transfer_of (self)->n_points - 1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
  g_signal_emit_by_name (self, "selected");
}

static int point_near (ConiferTransferEditor *self, ConiferVec2 at) {
  double least = reach;
  int nearest = -1;
  for (int i = 0; i < transfer_of (self)->n_points; i++) {
    double distance = hypot (place_of (self, i).x - at.x, place_of (self, i).y - at.y);
    nearest = distance < least ? i : nearest;
    least = fmin (least, distance);
  }
  return nearest;
}

static void move_held (ConiferTransferEditor *self, ConiferVec2 to) {
  ConiferRect area = plot_area (self);
  conifer_transfer_move (transfer_of (self), self->selected, (to.x - area.left) / area.width,
                         1 - (to.y - area.top) / area.height);
  conifer_transfer_editor_edited (self);
}

static void remove_selected (ConiferTransferEditor *self) {
  conifer_transfer_remove (transfer_of (self), self->selected);
  select_point (self, self->selected);
  conifer_transfer_editor_edited (self);
}

static void on_drag_begin (GtkGestureDrag *drag, double x, double y, ConiferTransferEditor *self) {
  gboolean primary = conifer_drag_button (drag) == GDK_BUTTON_PRIMARY;
  int hit = point_near (self, (ConiferVec2){ x, y });
  int index = hit < 0 && primary
                  ? conifer_transfer_add (transfer_of (self), (x - inset) / plot_area (self).width, 0)
                  : hit;

  gtk_widget_grab_focus (GTK_WIDGET (self));
  gtk_gesture_set_state (GTK_GESTURE (drag), GTK_EVENT_SEQUENCE_CLAIMED);
  self->holding = primary && index >= 0;
  if (index < 0)
    return;
  select_point (self, index);
  self->start = hit < 0 ? (ConiferVec2){ x, y } : place_of (self, index);
  if (!primary)
    remove_selected (self);
  else if (hit < 0)
    move_held (self, self->start);
}

static void on_drag_update (GtkGestureDrag *drag, double x, double y, ConiferTransferEditor *self) {
  if (self->holding && self->selected < transfer_of (self)->n_points)
    move_held (self, (ConiferVec2){ self->start.x + x, self->start.y + y });
}

static void insert_after_selected (ConiferTransferEditor *self) {
  ConiferTransfer *transfer = transfer_of (self);
  const ConiferTransferPoint *from = &transfer->points[MIN (self->selected, transfer->n_points - 2)],
                             *to = from + 1;
  int index =
      conifer_transfer_add (transfer, (from->position + to->position) / 2, (from->opacity + to->opacity) / 2);
  if (index >= 0)
    select_point (self, index);
  conifer_transfer_editor_edited (self);
}

static gboolean on_key (GtkEventControllerKey *keys, guint key, guint code, GdkModifierType state,
                        ConiferTransferEditor *self) {
  const ConiferTransferPoint *point = conifer_transfer_editor_get_selected (self);
  int x = 0, y = 0;

  if (conifer_is_shortcut (state))
    return GDK_EVENT_PROPAGATE;
  if (conifer_arrow_direction (key, &x, &y)) {
    conifer_transfer_move (transfer_of (self), self->selected, point->position + 0.01 * x,
                           point->opacity - 0.04 * y);
    conifer_transfer_editor_edited (self);
  } else if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down) {
    select_point (self, self->selected + (key == GDK_KEY_Page_Up ? -1 : 1));
  } else if (key == GDK_KEY_Insert || conifer_zoom_direction (key) > 0) {
    insert_after_selected (self);
  } else if (key == GDK_KEY_Delete) {
    remove_selected (self);
  } else {
    return GDK_EVENT_PROPAGATE;
  }
  return GDK_EVENT_STOP;
}

static void on_scene_changed (ConiferTransferEditor *self, ConiferSceneChange change) {
  if (change & (CONIFER_CHANGE_CURRENT | CONIFER_CHANGE_SHADING | CONIFER_CHANGE_LOOK))
    gtk_widget_queue_draw (GTK_WIDGET (self));
}

void conifer_transfer_editor_bind (ConiferTransferEditor *self, ConiferScene *scene) {
  self->scene = scene;
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
}

static void conifer_transfer_editor_class_init (ConiferTransferEditorClass *klass) {
  GTK_WIDGET_CLASS (klass)->snapshot = snapshot;
  g_signal_new ("selected", CONIFER_TYPE_TRANSFER_EDITOR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "smallchart");
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void conifer_transfer_editor_init (ConiferTransferEditor *self) {
  GtkWidget *widget = GTK_WIDGET (self);
  self->selected = 1;
  gtk_widget_set_focusable (widget, TRUE);
  conifer_add_controller (widget, gtk_event_controller_key_new (), "key-pressed", G_CALLBACK (on_key));
  conifer_add_drag (widget, G_CALLBACK (on_drag_begin), G_CALLBACK (on_drag_update), NULL);
}
