#include "app/viewer/profile-plot.h"

#include "app/viewer/chart.h"
#include "app/viewer/draw.h"
#include "app/viewer/legends.h"
#include "app/viewer/pointer.h"
#include "view/viewport.h"

#include <glib/gi18n-lib.h>

struct _ConiferProfilePlot {
  GtkWidget parent_instance;

  ConiferScene *scene;
  ConiferRect area; /* of the curve, as last drawn */
};

G_DEFINE_FINAL_TYPE (ConiferProfilePlot, conifer_profile_plot, GTK_TYPE_WIDGET)

/* One of no samples where there is none. */
static const ConiferProfile *profile_of (ConiferScene *scene, ConiferWhich which) {
  static const ConiferProfile none = { .half_value = NAN };
  const ConiferReading *reading = conifer_scene_reading (scene, which, scene->selected);
  return reading ? &reading->profile : &none;
}

static ConiferLevels find_range (ConiferScene *scene) {
  ConiferLevels range = { INFINITY, -INFINITY };
  for (int which = 0; which < CONIFER_N_PICTURES; which++) {
    const ConiferProfile *profile = profile_of (scene, which);
    for (int i = 0; i < profile->n_samples; i++)
      range = (ConiferLevels){ fmin (range.low, profile->values[i]), fmax (range.high, profile->values[i]) };
  }
  return conifer_levels_adjust (range.low < range.high ? range : scene->value_contrast.levels, 0, 1.1);
}

/* Returns the width of the labels. */
static double draw_scale (GtkWidget *widget, GtkSnapshot *snapshot, ConiferLevels range, ConiferRect area) {
  GdkRGBA text = conifer_chart_ink (widget, 0.7), line = conifer_chart_ink (widget, 0.15);
  double step = conifer_round_length ((range.high - range.low) / 2), first = ceil (range.low / step),
         widest = 0;

  for (int i = 0; (first + i) * step <= range.high; i++) {
    double value = (first + i) * step,
           y = round (area.top + area.height * (1 - conifer_levels_fraction (range, value)));
    g_autofree char *label = conifer_format_number (value, step);
    double width = conifer_draw_label (widget, snapshot,
                                       (ConiferLabel){ { area.left, y }, { 0, 0.5 }, &text, TRUE }, label)
                       .width;
    conifer_draw_rect (snapshot, &line, (ConiferRect){ area.left + width + 4, y, area.width - width - 4, 1 });
    widest = fmax (widest, width + 4);
  }
  return widest;
}

static void draw_profile (cairo_t *cairo, const ConiferProfile *profile, ConiferLevels range,
                          ConiferRect area, GdkRGBA ink) {
  for (int i = 0; i < profile->n_samples; i++) {
    if (isfinite (profile->values[i]))
      cairo_line_to (cairo, area.left + area.width * i / (profile->n_samples - 1),
                     area.top + area.height * (1 - conifer_levels_fraction (range, profile->values[i])));
    else
      cairo_new_sub_path (cairo);
  }
  gdk_cairo_set_source_rgba (cairo, &ink);
  cairo_set_line_width (cairo, 1.5);
  cairo_stroke (cairo);
}

static char *format (ConiferScene *scene, ConiferUnit unit, double value) {
  return conifer_format_quantity (&(ConiferQuantity){ .unit = unit, .value = value },
                                  conifer_scene_grid (scene));
}

static int cursor_sample (ConiferScene *scene) {
  return (int) lround (scene->profile_cursor * (profile_of (scene, CONIFER_CURRENT)->n_samples - 1));
}

/* What is under the cursor, or without one the width at half height. NULL for neither. */
static char *describe (ConiferScene *scene) {
  const ConiferProfile *profile = profile_of (scene, CONIFER_CURRENT);
  if (profile->n_samples < 2)
    return NULL;
  if (isfinite (scene->profile_cursor)) {
    int sample = cursor_sample (scene);
    g_autofree char *value = format (scene, CONIFER_UNIT_VALUE, profile->values[sample]);
    g_autofree char *place =
        format (scene, CONIFER_UNIT_LENGTH, profile->length_mm * sample / (profile->n_samples - 1));
    return g_strdup_printf (_ ("%s at %s"), value, place);
  }
  g_autofree char *width = format (scene, CONIFER_UNIT_LENGTH, profile->half_to_mm - profile->half_from_mm);
  return isfinite (profile->half_value) ? g_strdup_printf (_ ("%s wide at half height"), width) : NULL;
}

static void draw_marks (ConiferProfilePlot *self, GtkSnapshot *snapshot, ConiferLevels range) {
  const ConiferProfile *profile = profile_of (self->scene, CONIFER_CURRENT);
  ConiferRect area = self->area;
  GdkRGBA ink = conifer_chart_ink (GTK_WIDGET (self), 0.8);
  double pixels_per_mm = area.width / profile->length_mm;
  if (isfinite (profile->half_value))
    conifer_draw_rect (
        snapshot, &ink,
        (ConiferRect){
            area.left + profile->half_from_mm * pixels_per_mm,
            round (area.top + area.height * (1 - conifer_levels_fraction (range, profile->half_value))),
            (profile->half_to_mm - profile->half_from_mm) * pixels_per_mm, 1 });
  if (isfinite (self->scene->profile_cursor))
    conifer_draw_rect (
        snapshot, &ink,
        (ConiferRect){
            round (area.left + area.width * cursor_sample (self->scene) / (profile->n_samples - 1)), area.top,
            1, area.height });
  g_autofree char *text = describe (self->scene);
  if (text)
    conifer_draw_label (GTK_WIDGET (self), snapshot,
                        (ConiferLabel){ { area.left + area.width, 3 }, { 1, 0 }, &ink, TRUE }, text);
}

static void snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  ConiferProfilePlot *self = CONIFER_PROFILE_PLOT (widget);
  ConiferScene *scene = self->scene;
  if (profile_of (scene, CONIFER_CURRENT)->n_samples < 2)
    return;
  ConiferVec2 size = { gtk_widget_get_width (widget), gtk_widget_get_height (widget) };
  ConiferRect area = { 6, 24, size.x - 14, size.y - 46 };
  ConiferLevels range = find_range (scene);
  GdkRGBA text = conifer_chart_ink (widget, 0.7);
  g_autofree char *length =
      conifer_format_length (profile_of (scene, CONIFER_CURRENT)->length_mm, conifer_scene_grid (scene));

  double labels = draw_scale (widget, snapshot, range, area);
  area.left += labels;
  area.width -= labels;
  self->area = area;
  conifer_draw_label (widget, snapshot, (ConiferLabel){ { area.left, size.y - 3 }, { 0, 1 }, &text, TRUE },
                      "0");
  conifer_draw_label (widget, snapshot,
                      (ConiferLabel){ { area.left + area.width, size.y - 3 }, { 1, 1 }, &text, TRUE },
                      length);

  cairo_t *cairo = conifer_draw_begin (widget, snapshot, (ConiferVec2){ 0, 0 }, size);
  draw_profile (cairo, profile_of (scene, CONIFER_PINNED), range, area, conifer_chart_ink (widget, 0.4));
  draw_profile (cairo, profile_of (scene, CONIFER_CURRENT), range, area, conifer_chart_accent (widget));
  cairo_destroy (cairo);
  draw_marks (self, snapshot, range);
}

static void move_cursor (ConiferProfilePlot *self, double fraction) {
  self->scene->profile_cursor = isnan (fraction) ? NAN : CLAMP (fraction, 0, 1);
  conifer_scene_changed (self->scene, CONIFER_CHANGE_TOOL);
}

static void on_motion (GtkEventControllerMotion *motion, double x, double y, ConiferProfilePlot *self) {
  move_cursor (self, (x - self->area.left) / self->area.width);
}

static void on_leave (GtkEventController *controller, ConiferProfilePlot *self) {
  move_cursor (self, NAN);
}

static gboolean on_key (GtkEventControllerKey *keys, guint key, guint code, GdkModifierType state,
                        ConiferProfilePlot *self) {
  int x = 0, y = 0, n_samples = profile_of (self->scene, CONIFER_CURRENT)->n_samples;
  if (conifer_is_shortcut (state) || !conifer_arrow_direction (key, &x, &y) || x == 0 || n_samples < 2)
    return GDK_EVENT_PROPAGATE;
  move_cursor (self, isfinite (self->scene->profile_cursor)
                         ? (cursor_sample (self->scene) + x) / (n_samples - 1.0)
                         : 0);
  return GDK_EVENT_STOP;
}

static void on_scene_changed (ConiferProfilePlot *self, ConiferSceneChange change) {
  if (!(change & (CONIFER_CHANGE_READINGS | CONIFER_CHANGE_SHAPES | CONIFER_CHANGE_TOOL)))
    return;
  g_autofree char *text = describe (self->scene);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  text ? text : "", -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void conifer_profile_plot_bind (ConiferProfilePlot *self, ConiferScene *scene) {
  self->scene = scene;
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
}

static void conifer_profile_plot_class_init (ConiferProfilePlotClass *klass) {
  GTK_WIDGET_CLASS (klass)->snapshot = snapshot;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "smallchart");
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void conifer_profile_plot_init (ConiferProfilePlot *self) {
  GtkWidget *widget = GTK_WIDGET (self);
  GtkEventController *motion =
      conifer_add_controller (widget, gtk_event_controller_motion_new (), "motion", G_CALLBACK (on_motion));
  g_signal_connect (motion, "leave", G_CALLBACK (on_leave), self);
  conifer_add_controller (widget, gtk_event_controller_key_new (), "key-pressed", G_CALLBACK (on_key));
  gtk_widget_set_focusable (widget, TRUE);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Profile along the ruler"), -1);
}
