#include "app/viewer/legends.h"

#include "analysis/analysis.h"
#include "app/viewer/draw.h"
#include "app/viewer/viewer.h"
#include "view/viewport.h"

#include <glib/gi18n-lib.h>
#include <math.h>

char *conifer_format_number (double value, double step) {
  if (!isfinite (value))
    return g_strdup ("–");
  int decimals = (int) fmin (fmax (ceil (-log10 (step) - 1e-9), 0), 12);
  gboolean negative = value <= -0.5 * pow (10, -decimals);
  return g_strdup_printf ("%s%.*f", negative ? "−" : "", decimals, fabs (value));
}

char *conifer_format_length (double length_mm, const ConiferGrid *grid) {
  return length_mm < 1 && !(grid && grid->in_pixels)
             ? g_strdup_printf (_ ("%.4g µm"), length_mm * 1000)
             : g_strdup_printf ("%.4g %s", length_mm, conifer_length_unit (grid));
}

char *conifer_format_quantity (const ConiferQuantity *quantity, const ConiferGrid *grid) {
  return isfinite (quantity->value) ? conifer_quantity_to_text (quantity, grid) : g_strdup ("–");
}

void conifer_draw_title (GtkWidget *widget, GtkSnapshot *snapshot, const char *title, const GdkRGBA *ink) {
  g_autofree char *text = g_strconcat (ink ? "\u2003" : "", title, NULL);
  ConiferLabel label = { { CONIFER_MARGIN, CONIFER_MARGIN },
                         .most_width = gtk_widget_get_width (widget) - 2 * CONIFER_MARGIN };
  ConiferRect plate = conifer_draw_label (widget, snapshot, label, text);
  double dot = round (plate.height / 3);
  if (ink)
    conifer_draw_rounded (
        snapshot, ink,
        (ConiferRect){ plate.left + 6, round (plate.top + (plate.height - dot) / 2), dot, dot }, dot / 2);
}

void conifer_draw_scale_bar (GtkWidget *widget, GtkSnapshot *snapshot, double pixels_per_mm,
                             const ConiferGrid *grid) {
  double width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  if (width < 140 || height < 100)
    return;

  double length_mm = conifer_round_length (width / 4 / pixels_per_mm),
         length = round (length_mm * pixels_per_mm);
  double thickness = fmax (round (conifer_line_height (widget) / 6), 3);
  ConiferRect bar = { width - CONIFER_MARGIN - length, height - CONIFER_MARGIN - thickness, length,
                      thickness };
  g_autofree char *text = conifer_format_length (length_mm, grid);
  conifer_draw_rect (snapshot, &conifer_ink_shadow,
                     (ConiferRect){ bar.left - 1, bar.top - 1, bar.width + 2, bar.height + 2 });
  conifer_draw_rect (snapshot, &conifer_ink_text, bar);
  conifer_draw_label (widget, snapshot, (ConiferLabel){ { bar.left + length, bar.top - 2 }, { 1, 1 } }, text);
}

void conifer_draw_colour_bar (GtkWidget *widget, GtkSnapshot *snapshot, const ConiferShading *shading,
                              const char *unit) {
  double height = gtk_widget_get_height (widget), length = round (fmin (height * 0.3, 200));
  if (height < 10 * conifer_line_height (widget) || gtk_widget_get_width (widget) < 220)
    return;

  ConiferRect bar = { CONIFER_MARGIN + 1, round ((height - length) / 2), 8, length };
  GdkRGBA rim = conifer_ink_fade (&conifer_ink_text, 0.35);
  conifer_draw_rect (snapshot, &conifer_ink_shadow,
                     (ConiferRect){ bar.left - 2, bar.top - 2, bar.width + 4, bar.height + 4 });
  conifer_draw_rect (snapshot, &rim,
                     (ConiferRect){ bar.left - 1, bar.top - 1, bar.width + 2, bar.height + 2 });
  conifer_draw_colour_map (snapshot, shading->colour_map, bar, GTK_ORIENTATION_VERTICAL);

  double step = (shading->levels.high - shading->levels.low) / 50;
  g_autofree char *low = conifer_format_number (shading->levels.low, step);
  g_autofree char *high = conifer_format_number (shading->levels.high, step);
  g_autofree char *top = unit ? g_strconcat (unit, "\n", high, NULL) : g_strdup (high);
  conifer_draw_label (widget, snapshot, (ConiferLabel){ { 2, bar.top - 3 }, { 0, 1 } }, top);
  conifer_draw_label (widget, snapshot, (ConiferLabel){ { 2, bar.top + length + 3 }, { 0, 0 } }, low);
}

/* An audience needs the methods' names, with which the captions begin. Both NULL off a stage. */
static void name_methods (GtkWidget *widget, char **pinned, char **current) {
  GtkWidget *viewer = gtk_widget_get_ancestor (widget, CONIFER_TYPE_VIEWER);
  g_autofree char *left = NULL, *right = NULL;
  gboolean presenting = FALSE;
  if (viewer)
    g_object_get (viewer, "presenting", &presenting, "reference-caption", &left, "caption", &right, NULL);
  if (!presenting || !left || !right)
    return;
  g_auto (GStrv) left_parts = g_strsplit (left, " · ", 2), right_parts = g_strsplit (right, " · ", 2);
  if (g_strcmp0 (left_parts[0], right_parts[0]) == 0)
    return;
  *pinned = g_strdup (left_parts[0]);
  *current = g_strdup (right_parts[0]);
}

void conifer_draw_divider (GtkWidget *widget, GtkSnapshot *snapshot, double x, gboolean movable) {
  double width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  double top = 2 * CONIFER_MARGIN + 4 + conifer_line_height (widget);
  GdkRGBA ink = conifer_ink_fade (&conifer_ink_text, movable ? 1 : 0.3);

  conifer_draw_rect (snapshot, &ink, (ConiferRect){ x, 0, 1, height });
  if (movable) {
    conifer_draw_rounded (snapshot, &conifer_ink_shadow, (ConiferRect){ x - 4, height * 0.75 - 15, 9, 30 },
                          4.5);
    conifer_draw_rounded (snapshot, &ink, (ConiferRect){ x - 3, height * 0.75 - 14, 7, 28 }, 3.5);
  }
  g_autofree char *pinned = NULL, *current = NULL;
  name_methods (widget, &pinned, &current);
  if (x > 70)
    conifer_draw_label (widget, snapshot, (ConiferLabel){ { x - 4, top }, { 1, 0 } },
                        pinned ? pinned : _ ("Pinned"));
  if (x < width - 70)
    conifer_draw_label (widget, snapshot, (ConiferLabel){ { x + 5, top }, { 0, 0 } },
                        current ? current : _ ("Current"));
}
