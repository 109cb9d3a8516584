/* What tells how to read a picture. Each leaves itself out where the widget is too small for it. */
#pragma once

#include "analysis/gauge.h"
#include "view/raster.h"
#include "view/space.h"

#include <gtk/gtk.h>

/* Top left, after a dot of this ink if there is one. */
void conifer_draw_title (GtkWidget *widget, GtkSnapshot *snapshot, const char *title, const GdkRGBA *ink);
/* Bottom right. */
void conifer_draw_scale_bar (GtkWidget *widget, GtkSnapshot *snapshot, double pixels_per_mm,
                             const ConiferGrid *grid);
/* At the left edge. The unit may be NULL. */
void conifer_draw_colour_bar (GtkWidget *widget, GtkSnapshot *snapshot, const ConiferShading *shading,
                              const char *unit);
/* Between the pinned picture and the current one. */
void conifer_draw_divider (GtkWidget *widget, GtkSnapshot *snapshot, double x, gboolean movable);

/* With as many decimals as tell one `step` from the next, in the user's locale; to be freed. */
char *conifer_format_number (double value, double step);
/* In mm or µm, or in pixels where the grid has no size; to be freed. */
char *conifer_format_length (double length_mm, const ConiferGrid *grid);
/* As in a report, or a dash for NaN; to be freed. */
char *conifer_format_quantity (const ConiferQuantity *quantity, const ConiferGrid *grid);
