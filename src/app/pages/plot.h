/* A small line plot. Its y axis is logarithmic unless it is signed, and then linear about zero. */
#pragma once

#include <gtk/gtk.h>

typedef struct {
  double x, y;
  gboolean starts_curve; /* not joined to the point before */
} ConiferPlotPoint;

#define CONIFER_TYPE_PLOT (conifer_plot_get_type ())
/* Properties "logarithmic-x" and "signed-y". Signal "picked" (double x), as the pointer is pressed or dragged
 * on it. */
G_DECLARE_FINAL_TYPE (ConiferPlot, conifer_plot, CONIFER, PLOT, GtkWidget)

void conifer_plot_clear (ConiferPlot *self);
/* In order of x. Points that a logarithmic axis cannot show are left out. */
void conifer_plot_add_point (ConiferPlot *self, ConiferPlotPoint point);
/* A labelled vertical line. */
void conifer_plot_add_mark (ConiferPlot *self, double x, const char *label);
/* Rings the point at x; NAN for none. */
void conifer_plot_set_cursor (ConiferPlot *self, double x);

guint conifer_plot_count_points (ConiferPlot *self);
guint conifer_plot_count_marks (ConiferPlot *self);
