/* Marks drawn over pictures. Pictures sit on a dark ground in both light and dark style. */
#pragma once

#include "view/colour-map.h"
#include "view/image.h"

#include <gtk/gtk.h>

extern const GdkRGBA conifer_ink_ground, conifer_ink_text, conifer_ink_faint, conifer_ink_shadow,
    conifer_ink_notice;
/* For x, y and z, and for the slices across them. */
extern const GdkRGBA conifer_ink_axes[3];

enum { CONIFER_MARGIN = 8 };

GdkRGBA conifer_ink_fade (const GdkRGBA *ink, double opacity);
/* From 0xRRGGBB. */
GdkRGBA conifer_ink_from_hex (uint32_t colour);

typedef struct {
  ConiferVec2 at;
  ConiferVec2 anchor; /* the place in the label that lies at `at`: 0, 0 is top left and 1, 1 bottom right */
  const GdkRGBA *ink; /* NULL: conifer_ink_text */
  gboolean plain;     /* without the dark plate that makes it legible on any picture */
  double most_width;  /* beyond which it is shortened; 0 for any */
  double right_edge;  /* which it keeps within; 0 for the widget's */
} ConiferLabel;

/* Of the widget's font, in pixels. What is drawn around text grows with it. */
double conifer_line_height (GtkWidget *widget);
/* Keeps the label inside the widget, and returns where it went. */
ConiferRect conifer_draw_label (GtkWidget *widget, GtkSnapshot *snapshot, ConiferLabel label,
                                const char *text);

void conifer_draw_rect (GtkSnapshot *snapshot, const GdkRGBA *ink, ConiferRect rect);
void conifer_draw_rounded (GtkSnapshot *snapshot, const GdkRGBA *ink, ConiferRect rect, double radius);
/* One that the keys hold is larger, with a white rim. */
void conifer_draw_handle (GtkSnapshot *snapshot, const GdkRGBA *ink, ConiferVec2 centre, gboolean held);
/* Takes the pixels, which were allocated with g_new (). */
GdkTexture *conifer_texture_from_colours (ConiferColour *pixels, int width, int height);
/* Low to high, from left to right or from bottom to top. */
void conifer_draw_colour_map (GtkSnapshot *snapshot, ConiferColourMap map, ConiferRect rect,
                              GtkOrientation orientation);

/* For lines between two points, with room around them, as far as they lie in the widget. */
cairo_t *conifer_draw_begin (GtkWidget *widget, GtkSnapshot *snapshot, ConiferVec2 a, ConiferVec2 b);
/* Strokes the path with a dark rim. */
void conifer_draw_stroke (cairo_t *cairo, const GdkRGBA *ink);
