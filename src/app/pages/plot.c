#include "app/pages/plot.h"

#include "app/support/drawing.h"

#include <math.h>

enum { MARGIN_LEFT = 58, MARGIN_RIGHT = 12, MARGIN_TOP = 8, MARGIN_BOTTOM = 17, MOST_DOTS = 60 };
enum { PROP_LOGARITHMIC_X = 1, PROP_SIGNED_Y };

typedef struct {
  double x;
  char *label;
} Mark;

/* Takes values to pixels. */
typedef struct {
  double low, high; /* logarithms, on a logarithmic axis */
  double low_px, high_px;
  gboolean logarithmic;
} Axis;

struct _ConiferPlot {
  GtkWidget parent_instance;
  GArray *points, *marks;
  double cursor_x;
  gboolean logarithmic_x, signed_y;
};

G_DEFINE_FINAL_TYPE (ConiferPlot, conifer_plot, GTK_TYPE_WIDGET)

static guint picked_signal;

static double axis_to_px (const Axis *axis, double value) {
  double fraction = ((axis->logarithmic ? log10 (value) : value) - axis->low) / (axis->high - axis->low);
  return axis->low_px + fraction * (axis->high_px - axis->low_px);
}

static double axis_from_px (const Axis *axis, double px) {
  double value = axis->low + (px - axis->low_px) / (axis->high_px - axis->low_px) * (axis->high - axis->low);
  return axis->logarithmic ? pow (10, value) : value;
}

static const ConiferPlotPoint *point_at (ConiferPlot *self, guint index) {
  return &g_array_index (self->points, ConiferPlotPoint, index);
}

static Axis x_axis_of (ConiferPlot *self) {
  double first = point_at (self, 0)->x, last = point_at (self, self->points->len - 1)->x;
  double right_px = gtk_widget_get_width (GTK_WIDGET (self)) - MARGIN_RIGHT;
  if (self->logarithmic_x)
    return (Axis){ log10 (first) - 0.1, log10 (last) + 0.1, MARGIN_LEFT, right_px, TRUE };
  return (Axis){ 0, MAX (last, 1), MARGIN_LEFT, right_px, FALSE };
}

static Axis signed_y_axis_of (ConiferPlot *self) {
  double reach = 0.01;
  for (guint i = 0; i < self->points->len; i++)
    reach = MAX (reach, 1.06 * fabs (point_at (self, i)->y));
  return (Axis){ -reach, reach, gtk_widget_get_height (GTK_WIDGET (self)) - MARGIN_BOTTOM, MARGIN_TOP,
                 FALSE };
}

static Axis y_axis_of (ConiferPlot *self) {
  if (self->signed_y)
    return signed_y_axis_of (self);
  double low = INFINITY, high = -INFINITY;
  for (guint i = 0; i < self->points->len; i++) {
    low = MIN (low, log10 (point_at (self, i)->y));
    high = MAX (high, log10 (point_at (self, i)->y));
  }
  double padding = MAX (0.06 * (high - low), 0.002);
  return (Axis){ low - padding, high + padding, gtk_widget_get_height (GTK_WIDGET (self)) - MARGIN_BOTTOM,
                 MARGIN_TOP, TRUE };
}

/* The smallest of 1, 2, 5, 10, 20 ... that is at least `least`. */
static double round_step (double least) {
  double decade = pow (10, floor (log10 (MAX (least, 1))));
  return least <= decade       ? decade
         : least <= 2 * decade ? 2 * decade
         : least <= 5 * decade ? 5 * decade
                               : 10 * decade;
}

/* Three digits in at most seven characters, which is what the margin holds. */
static void format_level (double value, char text[G_ASCII_DTOSTR_BUF_SIZE]) {
  int exponent = (int) floor (log10 (value));
  if (exponent >= -2 && exponent < 5)
    g_snprintf (text, G_ASCII_DTOSTR_BUF_SIZE, "%.*f", MAX (2 - exponent, 0), value);
  else
    g_snprintf (text, G_ASCII_DTOSTR_BUF_SIZE, "%.*fe%d", exponent > -10 ? 2 : 1, value / pow (10, exponent),
                exponent);
}

/* A search tries few values, often within one decade, so its axis names those that have room. */
static void label_points (ConiferPlot *self, cairo_t *cr, const Axis *x, double top_px) {
  double free_from_px = -INFINITY;
  for (guint i = 0; i < self->points->len; i++) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double value = point_at (self, i)->x, px = axis_to_px (x, value);
    double half_px = 3.5 * g_snprintf (text, sizeof text, value < 10 ? "%.2g" : "%.0f", value);
    if (px - half_px >= free_from_px)
      free_from_px = px + 5 + conifer_sketch_text (cr, GTK_WIDGET (self), text, px, top_px, 0.5, 0) / 2;
  }
}

static void draw_axes (GtkWidget *widget, cairo_t *cr, const Axis *x, const Axis *y) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  cairo_set_line_width (cr, 1);
  for (int i = 0; i <= 2; i++) {
    double px = floor (y->low_px + (y->high_px - y->low_px) * i / 2) + 0.5;
    conifer_sketch_set_colour (cr, widget, NULL, i == 0 ? 0.3 : 0.1);
    conifer_sketch_line (cr, x->low_px, px, x->high_px, px);
    conifer_sketch_set_colour (cr, widget, NULL, 0.65);
    if (y->logarithmic)
      format_level (axis_from_px (y, px), text);
    else
      g_snprintf (text, sizeof text, "%.2g", (i - 1) * y->high);
    conifer_sketch_text (cr, widget, text, x->low_px - 6, px, 1, 0.5);
  }
  if (x->logarithmic) {
    label_points (CONIFER_PLOT (widget), cr, x, y->low_px + 2);
    return;
  }
  double step = round_step ((x->high - x->low) * 48 / MAX (x->high_px - x->low_px, 1));
  for (int i = (int) ceil (x->low / step); i * step <= x->high; i++) {
    double value = i * step;
    g_snprintf (text, sizeof text, "%g", value);
    conifer_sketch_text (cr, widget, text, axis_to_px (x, value), y->low_px + 2, 0.5, 0);
  }
}

/* Whether the curve runs through the upper half just after `from_x`. */
static gboolean runs_high (ConiferPlot *self, const Axis *y, double from_x) {
  guint index = self->points->len - 1;
  while (index > 0 && point_at (self, index - 1)->x > from_x + 1)
    index--;
  return axis_to_px (y, point_at (self, index)->y) < (y->low_px + y->high_px) / 2;
}

static int text_width (ConiferPlot *self, const char *text) {
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (GTK_WIDGET (self), text);
  int width = 0;
  pango_layout_get_pixel_size (layout, &width, NULL);
  return width;
}

/* As many of a mark's last edits as have room; NULL if not even one has. */
static const char *fitting_end (ConiferPlot *self, const char *label, double room_px) {
  static const char separator[] = " · ";
  while (label && text_width (self, label) > room_px) {
    label = strstr (label, separator);
    label = label ? label + strlen (separator) : NULL;
  }
  return label;
}

static void draw_marks (ConiferPlot *self, cairo_t *cr, const Axis *x, const Axis *y) {
  static const double dashes[] = { 3, 3 };
  double free_from_px = -INFINITY;
  conifer_sketch_set_colour (cr, GTK_WIDGET (self), "warning_color", 1);
  cairo_set_dash (cr, dashes, G_N_ELEMENTS (dashes), 0);
  for (guint i = 0; i < self->marks->len; i++) {
    const Mark *mark = &g_array_index (self->marks, Mark, i);
    double px = floor (axis_to_px (x, mark->x)) + 0.5;
    double left_room_px = px - 4 - fmax (free_from_px, x->low_px),
           right_room_px = px > free_from_px ? x->high_px - px - 4 : 0;
    gboolean to_left = text_width (self, mark->label) > right_room_px && left_room_px > right_room_px;
    const char *label = fitting_end (self, mark->label, to_left ? left_room_px : right_room_px);
    gboolean low = runs_high (self, y, axis_from_px (x, to_left ? px - 45 : px + 45)); /* amid the label */
    conifer_sketch_line (cr, px, y->high_px, px, y->low_px);
    if (!label)
      continue;
    double width_px = conifer_sketch_text (cr, GTK_WIDGET (self), label, to_left ? px - 4 : px + 4,
                                           low ? y->low_px : y->high_px, to_left, low);
    free_from_px = px + (to_left ? 0 : 8 + width_px);
  }
  cairo_set_dash (cr, NULL, 0, 0);
}

static void draw_curve (ConiferPlot *self, cairo_t *cr, const Axis *x, const Axis *y) {
  conifer_sketch_set_colour (cr, GTK_WIDGET (self), "accent_color", 1);
  cairo_set_line_width (cr, 2);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
  for (guint i = 0; i < self->points->len; i++) {
    const ConiferPlotPoint *point = point_at (self, i);
    (point->starts_curve ? cairo_move_to : cairo_line_to) (cr, axis_to_px (x, point->x),
                                                           axis_to_px (y, point->y));
  }
  cairo_stroke (cr);
  for (guint i = 0; i < self->points->len; i++) {
    const ConiferPlotPoint *point = point_at (self, i);
    if (point->x == self->cursor_x)
      conifer_sketch_dot (cr, axis_to_px (x, point->x), axis_to_px (y, point->y), 5);
    else if (self->points->len <= MOST_DOTS)
      conifer_sketch_dot (cr, axis_to_px (x, point->x), axis_to_px (y, point->y), 2.5);
  }
}

static void conifer_plot_snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  ConiferPlot *self = CONIFER_PLOT (widget);
  if (self->points->len == 0)
    return;
  Axis x = x_axis_of (self), y = y_axis_of (self);
  cairo_t *cr = conifer_sketch_begin (snapshot, widget);
  draw_axes (widget, cr, &x, &y);
  draw_marks (self, cr, &x, &y);
  draw_curve (self, cr, &x, &y);
  cairo_destroy (cr);
}

static void on_drag (ConiferPlot *self, double unused_x, double unused_y, GtkGesture *gesture) {
  double x_px = 0;
  if (self->points->len == 0
      || !gtk_gesture_get_point (
          gesture, gtk_gesture_single_get_current_sequence (GTK_GESTURE_SINGLE (gesture)), &x_px, NULL))
    return;
  Axis x = x_axis_of (self);
  g_signal_emit (self, picked_signal, 0, axis_from_px (&x, x_px));
}

static void clear_mark (gpointer mark) {
  g_free (((Mark *) mark)->label);
}

static void conifer_plot_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec) {
  ConiferPlot *self = CONIFER_PLOT (object);
  *(id == PROP_SIGNED_Y ? &self->signed_y : &self->logarithmic_x) = g_value_get_boolean (value);
}

static void conifer_plot_finalize (GObject *object) {
  g_array_unref (CONIFER_PLOT (object)->points);
  g_array_unref (CONIFER_PLOT (object)->marks);
  G_OBJECT_CLASS (conifer_plot_parent_class)->finalize (object);
}

static void conifer_plot_class_init (ConiferPlotClass *klass) {
  G_OBJECT_CLASS (klass)->set_property = conifer_plot_set_property;
  G_OBJECT_CLASS (klass)->finalize = conifer_plot_finalize;
  GTK_WIDGET_CLASS (klass)->snapshot = conifer_plot_snapshot;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "plot");
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
  g_object_class_install_property (
      G_OBJECT_CLASS (klass), PROP_LOGARITHMIC_X,
      g_param_spec_boolean ("logarithmic-x", NULL, NULL, FALSE, G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS));
  g_object_class_install_property (
      G_OBJECT_CLASS (klass), PROP_SIGNED_Y,
      g_param_spec_boolean ("signed-y", NULL, NULL, FALSE, G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS));
  picked_signal = g_signal_new ("picked", CONIFER_TYPE_PLOT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 1, G_TYPE_DOUBLE);
}

static void conifer_plot_init (ConiferPlot *self) {
  self->points = g_array_new (FALSE, FALSE, sizeof (ConiferPlotPoint));
  self->marks = g_array_new (FALSE, FALSE, sizeof (Mark));
  g_array_set_clear_func (self->marks, clear_mark);
  self->cursor_x = NAN;

  GtkGesture *drag = gtk_gesture_drag_new ();
  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (on_drag), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drag));
}

void conifer_plot_clear (ConiferPlot *self) {
  g_array_set_size (self->points, 0);
  g_array_set_size (self->marks, 0);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void conifer_plot_add_point (ConiferPlot *self, ConiferPlotPoint point) {
  if (isfinite (point.y) && (point.y > 0 || self->signed_y) && (point.x > 0 || !self->logarithmic_x))
    g_array_append_val (self->points, point);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void conifer_plot_add_mark (ConiferPlot *self, double x, const char *label) {
  Mark mark = { x, g_strdup (label) };
  g_array_append_val (self->marks, mark);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void conifer_plot_set_cursor (ConiferPlot *self, double x) {
  self->cursor_x = x;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

guint conifer_plot_count_points (ConiferPlot *self) {
  return self->points->len;
}

guint conifer_plot_count_marks (ConiferPlot *self) {
  return self->marks->len;
}
