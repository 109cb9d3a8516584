#include "app/quality/shell-plot.h"

#include "app/support/drawing.h"

#include <glib/gi18n.h>

enum { MARGIN_LEFT = 16, MARGIN = 8, MARGIN_BOTTOM = 18 };

typedef struct {
  GtkWidget *widget;
  cairo_t *cr;
  double highest_frequency;
} Frame;

static double x_px (const Frame *frame, double frequency) {
  return MARGIN_LEFT
         + frequency / frame->highest_frequency * (gtk_widget_get_width (frame->widget) - MARGIN_LEFT - 1);
}

static double y_px (const Frame *frame, double correlation) {
  return MARGIN
         + (1 - MAX (correlation, 0)) * (gtk_widget_get_height (frame->widget) - MARGIN - MARGIN_BOTTOM);
}

static void draw_axes (const Frame *frame) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  for (int i = 0; i <= 1; i++) {
    conifer_sketch_set_colour (frame->cr, frame->widget, NULL, 0.2);
    conifer_sketch_line (frame->cr, MARGIN_LEFT, y_px (frame, i), x_px (frame, frame->highest_frequency),
                         y_px (frame, i));
    conifer_sketch_set_colour (frame->cr, frame->widget, NULL, 0.65);
    conifer_sketch_text (frame->cr, frame->widget, i ? "1" : "0", MARGIN_LEFT - 5, y_px (frame, i), 1, 0.5);
    double frequency = frame->highest_frequency * (i + 1) / 2;
    g_snprintf (text, sizeof text, "%.3g", frequency);
    conifer_sketch_text (frame->cr, frame->widget, text, x_px (frame, frequency), y_px (frame, 0) + 2,
                         (i + 1) / 2.0, 0);
  }
}

static void trace (const Frame *frame, const ConiferShellCurve *curve, gboolean threshold) {
  cairo_new_path (frame->cr);
  for (const ConiferShell *shell = curve->shells; shell < curve->shells + curve->n_shells; shell++)
    cairo_line_to (frame->cr, x_px (frame, shell->cycles_per_mm),
                   y_px (frame, threshold ? shell->threshold : shell->correlation));
  cairo_stroke (frame->cr);
}

void conifer_shell_plot_draw (GtkWidget *widget, cairo_t *cr, const ConiferShellCurve *current,
                              const ConiferShellCurve *pinned) {
  const ConiferShellCurve *curves[] = { current, pinned };
  Frame frame = { widget, cr };
  for (int i = 0; i < 2; i++)
    if (curves[i]->n_shells > 0)
      frame.highest_frequency =
          MAX (frame.highest_frequency, curves[i]->shells[curves[i]->n_shells - 1].cycles_per_mm);
  if (frame.highest_frequency == 0)
    return;
  cairo_set_line_width (cr, 1);
  draw_axes (&frame);
  cairo_set_dash (cr, (double[]){ 3 }, 1, 0);
  trace (&frame, current->n_shells ? current : pinned, TRUE);
  cairo_set_dash (cr, NULL, 0, 0);
  cairo_set_line_width (cr, 1.5);
  for (int i = 1; i >= 0; i--) {
    if (curves[i]->n_shells == 0)
      continue;
    conifer_sketch_set_colour (cr, widget, i ? "warning_color" : "accent_color", 1);
    trace (&frame, curves[i], FALSE);
    conifer_sketch_text (cr, widget, i ? _ ("Pinned") : _ ("Current"),
                         x_px (&frame, frame.highest_frequency * i / 2) + 4, y_px (&frame, 0), 0, 1);
  }
}
