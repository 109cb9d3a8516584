#include "app/viewer/draw.h"

#include <math.h>

const GdkRGBA conifer_ink_ground = { 0.04f, 0.043f, 0.052f, 1 };
const GdkRGBA conifer_ink_text = { 1, 1, 1, 0.92f };
const GdkRGBA conifer_ink_faint = { 1, 1, 1, 0.62f };
const GdkRGBA conifer_ink_shadow = { 0.04f, 0.043f, 0.052f, 0.66f };
const GdkRGBA conifer_ink_notice = { 0.96f, 0.76f, 0.07f, 1 };
const GdkRGBA conifer_ink_axes[3] = { { 1, 0.45f, 0.4f, 1 },
                                      { 0.4f, 0.86f, 0.55f, 1 },
                                      { 0.45f, 0.7f, 1, 1 } };

GdkRGBA conifer_ink_fade (const GdkRGBA *ink, double opacity) {
  return (GdkRGBA){ ink->red, ink->green, ink->blue, (float) (ink->alpha * opacity) };
}

GdkRGBA conifer_ink_from_hex (uint32_t colour) {
  return (GdkRGBA){ (float) (colour >> 16 & 0xffU) / 255, (float) (colour >> 8 & 0xffU) / 255,
                    (float) (colour & 0xffU) / 255, 1 };
}

static graphene_rect_t to_graphene (ConiferRect rect) {
  return GRAPHENE_RECT_INIT ((float) rect.left, (float) rect.top, (float) rect.width, (float) rect.height);
}

void conifer_draw_rect (GtkSnapshot *snapshot, const GdkRGBA *ink, ConiferRect rect) {
  graphene_rect_t bounds = to_graphene (rect);
  if (rect.width > 0 && rect.height > 0)
    gtk_snapshot_append_color (snapshot, ink, &bounds);
}

void conifer_draw_rounded (GtkSnapshot *snapshot, const GdkRGBA *ink, ConiferRect rect, double radius) {
  graphene_rect_t bounds = to_graphene (rect);
  GskRoundedRect outline;
  gtk_snapshot_push_rounded_clip (snapshot,
                                  gsk_rounded_rect_init_from_rect (&outline, &bounds, (float) radius));
  gtk_snapshot_append_color (snapshot, ink, &bounds);
  gtk_snapshot_pop (snapshot);
}

static void draw_disc (GtkSnapshot *snapshot, const GdkRGBA *ink, ConiferVec2 centre, double radius) {
  conifer_draw_rounded (
      snapshot, ink, (ConiferRect){ centre.x - radius, centre.y - radius, 2 * radius, 2 * radius }, radius);
}

void conifer_draw_handle (GtkSnapshot *snapshot, const GdkRGBA *ink, ConiferVec2 centre, gboolean held) {
  draw_disc (snapshot, &conifer_ink_shadow, centre, held ? 8 : 5);
  if (held)
    draw_disc (snapshot, &conifer_ink_text, centre, 7);
  draw_disc (snapshot, ink, centre, 4);
}

static PangoLayout *lay_out (GtkWidget *widget, const char *text, double most_width) {
  PangoLayout *layout = gtk_widget_create_pango_layout (widget, text);
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();
  pango_attr_list_insert (attributes, pango_attr_scale_new (0.85));
  pango_attr_list_insert (attributes, pango_attr_font_features_new ("tnum"));
  pango_layout_set_attributes (layout, attributes);

  int width = 0;
  pango_layout_get_pixel_size (layout, &width, NULL);
  if (width > most_width) {
    pango_layout_set_width (layout, (int) fmax (most_width, 1) * PANGO_SCALE);
    pango_layout_set_ellipsize (layout, PANGO_ELLIPSIZE_END);
  }
  return layout;
}

double conifer_line_height (GtkWidget *widget) {
  g_autoptr (PangoLayout) layout = lay_out (widget, "0", INFINITY);
  int height = 0;
  pango_layout_get_pixel_size (layout, NULL, &height);
  return height;
}

ConiferRect conifer_draw_label (GtkWidget *widget, GtkSnapshot *snapshot, ConiferLabel label,
                                const char *text) {
  ConiferVec2 padding = label.plain ? (ConiferVec2){ 0, 0 } : (ConiferVec2){ 6, 2 };
  double room_x = label.right_edge > 0 ? label.right_edge : gtk_widget_get_width (widget),
         room_y = gtk_widget_get_height (widget);
  g_autoptr (PangoLayout) layout =
      lay_out (widget, text, (label.most_width > 0 ? label.most_width : room_x) - 2 * padding.x);
  int width = 0, height = 0;
  pango_layout_get_pixel_size (layout, &width, &height);

  ConiferRect plate = { .width = width + 2 * padding.x, .height = height + 2 * padding.y };
  plate.left = round (fmax (fmin (label.at.x - label.anchor.x * plate.width, room_x - plate.width), 0));
  plate.top = round (fmax (fmin (label.at.y - label.anchor.y * plate.height, room_y - plate.height), 0));
  if (!label.plain)
    conifer_draw_rounded (snapshot, &conifer_ink_shadow, plate, 5);

  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (
      snapshot, &GRAPHENE_POINT_INIT ((float) (plate.left + padding.x), (float) (plate.top + padding.y)));
  gtk_snapshot_append_layout (snapshot, layout, label.ink ? label.ink : &conifer_ink_text);
  gtk_snapshot_restore (snapshot);
  return plate;
}

GdkTexture *conifer_texture_from_colours (ConiferColour *pixels, int width, int height) {
  size_t stride = (size_t) width * sizeof *pixels;
  g_autoptr (GBytes) bytes = g_bytes_new_take (pixels, stride * (size_t) height);
  return gdk_memory_texture_new (width, height, GDK_MEMORY_R8G8B8A8_PREMULTIPLIED, bytes, stride);
}

void conifer_draw_colour_map (GtkSnapshot *snapshot, ConiferColourMap map, ConiferRect rect,
                              GtkOrientation orientation) {
  const ConiferColour *colours = conifer_colour_map_colours (map);
  gboolean upright = orientation == GTK_ORIENTATION_VERTICAL;
  ConiferColour *pixels = g_new (ConiferColour, CONIFER_COLOUR_STEPS);
  for (int step = 0; step < CONIFER_COLOUR_STEPS; step++)
    pixels[step] = colours[upright ? CONIFER_COLOUR_STEPS - 1 - step : step];

  g_autoptr (GdkTexture) texture = upright ? conifer_texture_from_colours (pixels, 1, CONIFER_COLOUR_STEPS)
                                           : conifer_texture_from_colours (pixels, CONIFER_COLOUR_STEPS, 1);
  graphene_rect_t bounds = to_graphene (rect);
  if (rect.width > 0 && rect.height > 0)
    gtk_snapshot_append_texture (snapshot, texture, &bounds);
}

cairo_t *conifer_draw_begin (GtkWidget *widget, GtkSnapshot *snapshot, ConiferVec2 a, ConiferVec2 b) {
  graphene_rect_t whole =
      to_graphene ((ConiferRect){ 0, 0, gtk_widget_get_width (widget), gtk_widget_get_height (widget) });
  graphene_rect_t area = to_graphene ((ConiferRect){ a.x, a.y, b.x - a.x, b.y - a.y });

  graphene_rect_inset (&area, -4, -4);
  graphene_rect_round_extents (&area, &area);
  if (!graphene_rect_intersection (&area, &whole, &area))
    area = GRAPHENE_RECT_INIT (0, 0, 1, 1);
  cairo_t *cairo = gtk_snapshot_append_cairo (snapshot, &area);
  cairo_set_line_join (cairo, CAIRO_LINE_JOIN_ROUND);
  return cairo;
}

void conifer_draw_stroke (cairo_t *cairo, const GdkRGBA *ink) {
  gdk_cairo_set_source_rgba (cairo, &conifer_ink_shadow);
  cairo_set_line_width (cairo, 3);
  cairo_stroke_preserve (cairo);
  gdk_cairo_set_source_rgba (cairo, ink);
  cairo_set_line_width (cairo, 1.5);
  cairo_stroke (cairo);
}
