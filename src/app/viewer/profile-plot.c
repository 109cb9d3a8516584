#include "app/viewer/profile-plot.h"

#include "app/viewer/chart.h"
#include "app/viewer/draw.h"
#include "app/viewer/legends.h"
#include "view/viewport.h"

#include <glib/gi18n-lib.h>

struct _ConiferProfilePlot {
  GtkWidget parent_instance;

  ConiferScene *scene;
};

G_DEFINE_FINAL_TYPE (ConiferProfilePlot, conifer_profile_plot, GTK_TYPE_WIDGET)

static ConiferLevels find_range (const ConiferScene *scene) {
  ConiferLevels range = { INFINITY, -INFINITY };
  for (int which = 0; which < CONIFER_N_PICTURES; which++) {
    const ConiferMeasurements *measured = &scene->measurements[which];
    for (int i = 0; i < measured->n_samples; i++)
      if (isfinite (measured->profile[i]))
        range = (ConiferLevels){ fmin (range.low, measured->profile[i]),
                                 fmax (range.high, measured->profile[i]) };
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

static void draw_profile (cairo_t *cairo, const ConiferMeasurements *measured, ConiferLevels range,
                          ConiferRect area, GdkRGBA ink) {
  for (int i = 0; i < measured->n_samples; i++) {
    if (isfinite (measured->profile[i]))
      cairo_line_to (cairo, area.left + area.width * i / (measured->n_samples - 1),
                     area.top + area.height * (1 - conifer_levels_fraction (range, measured->profile[i])));
    else
      cairo_new_sub_path (cairo);
  }
  gdk_cairo_set_source_rgba (cairo, &ink);
  cairo_set_line_width (cairo, 1.5);
  cairo_stroke (cairo);
}

static void snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  ConiferScene *scene = CONIFER_PROFILE_PLOT (widget)->scene;
  ConiferVec2 size = { gtk_widget_get_width (widget), gtk_widget_get_height (widget) };
  ConiferRect area = { 6, 8, size.x - 14, size.y - 30 };
  ConiferLevels range = find_range (scene);
  GdkRGBA text = conifer_chart_ink (widget, 0.7);
  g_autofree char *length = conifer_format_length (conifer_shape_length (&scene->shapes[CONIFER_SHAPE_RULER]),
                                                   conifer_scene_grid (scene));

  double labels = draw_scale (widget, snapshot, range, area);
  area.left += labels;
  area.width -= labels;
  conifer_draw_label (widget, snapshot, (ConiferLabel){ { area.left, size.y - 3 }, { 0, 1 }, &text, TRUE },
                      "0");
  conifer_draw_label (widget, snapshot,
                      (ConiferLabel){ { area.left + area.width, size.y - 3 }, { 1, 1 }, &text, TRUE },
                      length);

  cairo_t *cairo = conifer_draw_begin (widget, snapshot, (ConiferVec2){ 0, 0 }, size);
  draw_profile (cairo, &scene->measurements[CONIFER_PINNED], range, area, conifer_chart_ink (widget, 0.4));
  draw_profile (cairo, &scene->measurements[CONIFER_CURRENT], range, area, conifer_chart_accent (widget));
  cairo_destroy (cairo);
}

static void on_scene_changed (ConiferProfilePlot *self, ConiferSceneChange change) {
  if (change & (CONIFER_CHANGE_SLICES | CONIFER_CHANGE_SHAPES))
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
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Profile along the ruler"), -1);
}
