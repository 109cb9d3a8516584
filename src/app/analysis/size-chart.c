#include "app/analysis/size-chart.h"

#include "analysis/ramp.h"
#include "app/support/widgets.h"
#include "app/viewer/chart.h"
#include "app/viewer/draw.h"

enum { RAMP_STEPS = 48, RAMP_HEIGHT = 5, BARS_HEIGHT = 56 };

struct _ConiferSizeChart {
  GtkWidget parent_instance;
  ConiferCounter *counter;
};

G_DEFINE_FINAL_TYPE (ConiferSizeChart, conifer_size_chart, GTK_TYPE_WIDGET)

static void draw_text (GtkWidget *widget, GtkSnapshot *snapshot, ConiferVec2 at, ConiferVec2 anchor,
                       const char *text) {
  GdkRGBA ink = conifer_chart_ink (widget, 0.75);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, text);
  int width, height;
  pango_layout_get_pixel_size (layout, &width, &height);
  double left = fmax (fmin (at.x - anchor.x * width, gtk_widget_get_width (widget) - width), 0);
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (
      snapshot, &GRAPHENE_POINT_INIT ((float) round (left), (float) round (at.y - anchor.y * height)));
  gtk_snapshot_append_layout (snapshot, layout, &ink);
  gtk_snapshot_restore (snapshot);
}

/* The tallest has its count above it. */
static void draw_bars (GtkWidget *widget, GtkSnapshot *snapshot, const ConiferCensus *census, double base) {
  double width = (double) gtk_widget_get_width (widget) / census->n_bins,
         room = base - conifer_line_height (widget);
  int tallest = 0;
  for (int i = 0; i < census->n_bins; i++)
    tallest = census->histogram[i] > census->histogram[tallest] ? i : tallest;
  for (int i = 0; i < census->n_bins; i++) {
    GdkRGBA ink = conifer_ink_from_hex (conifer_ramp_colour ((i + 0.5) / census->n_bins));
    double height = fmax (room * (double) census->histogram[i] / (double) census->histogram[tallest], 2);
    if (census->histogram[i] > 0)
      conifer_draw_rect (snapshot, &ink, (ConiferRect){ i * width, base - height, width - 1, height });
  }
  g_autofree char *count = g_strdup_printf ("%zu", census->histogram[tallest]);
  draw_text (widget, snapshot, (ConiferVec2){ (tallest + 0.5) * width, 0 }, (ConiferVec2){ 0.5, 0 }, count);
}

static void snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  const ConiferCounter *counter = CONIFER_SIZE_CHART (widget)->counter;
  const ConiferCensus *census = counter->census;
  if (census ? census->n_pieces == 0 : !counter->thickness.map)
    return;
  double width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  double base = round (height - conifer_line_height (widget) - RAMP_HEIGHT - 2);
  if (census)
    draw_bars (widget, snapshot, census, base - 2);
  for (int i = 0; i < RAMP_STEPS; i++) {
    double level = (i + 0.5) / RAMP_STEPS, left = round (i * width / RAMP_STEPS);
    GdkRGBA ink = conifer_ink_from_hex (conifer_ramp_colour (census ? level : 1 - level));
    conifer_draw_rect (snapshot, &ink,
                       (ConiferRect){ left, base, round ((i + 1) * width / RAMP_STEPS) - left, RAMP_HEIGHT });
  }
  g_autofree char *top =
      g_strdup_printf ("%.4g%s %s", census ? conifer_census_ramp_mm (census) : counter->thickness.most_mm,
                       census && census->last_bin_is_open ? "+" : "",
                       conifer_length_unit (census ? &census->grid : &counter->thickness.map->grid));
  const char *texts[] = { "0", census ? _ ("Diameter") : _ ("Thickness"), top };
  for (int i = 0; i < 3; i++)
    draw_text (widget, snapshot, (ConiferVec2){ i * width / 2, height }, (ConiferVec2){ i / 2.0, 1 },
               texts[i]);
}

static void measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum, int *natural,
                     int *minimum_baseline, int *natural_baseline) {
  const ConiferCounter *counter = CONIFER_SIZE_CHART (widget)->counter;
  int bars = counter && counter->census ? BARS_HEIGHT : 0;
  *minimum = *natural = orientation == GTK_ORIENTATION_HORIZONTAL
                            ? 0
                            : (int) conifer_line_height (widget) + RAMP_HEIGHT + 3 + bars;
  *minimum_baseline = *natural_baseline = -1;
}

void conifer_size_chart_bind (ConiferSizeChart *self, ConiferCounter *counter) {
  self->counter = counter;
  conifer_listen (counter, "changed", gtk_widget_queue_resize, self);
}

static void conifer_size_chart_class_init (ConiferSizeChartClass *klass) {
  GTK_WIDGET_CLASS (klass)->snapshot = snapshot;
  GTK_WIDGET_CLASS (klass)->measure = measure;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void conifer_size_chart_init (ConiferSizeChart *self) {
  gtk_widget_add_css_class (GTK_WIDGET (self), "caption");
}
