#include "app/viewer/draw.h"
#include "app/viewer/legends.h"
#include "app/viewer/panes/image-pane-private.h"

/* The whole device pixels that the image covers, in the viewport's coordinates. */
static ConiferRect covered_area (const ConiferViewport *viewport, ConiferRect bounds, double scale) {
  ConiferVec2 start = conifer_viewport_to_screen (viewport, (ConiferVec2){ bounds.left, bounds.top });
  ConiferVec2 end = conifer_viewport_to_screen (
      viewport, (ConiferVec2){ bounds.left + bounds.width, bounds.top + bounds.height });
  double left = round (fmax (start.x, 0) * scale) / scale, top = round (fmax (start.y, 0) * scale) / scale;
  double right = round (fmin (end.x, viewport->width) * scale) / scale;
  double bottom = round (fmin (end.y, viewport->height) * scale) / scale;
  return (ConiferRect){ left, top, right - left, bottom - top };
}

static gboolean is_drawn (const ConiferPaneLayer *layer, ConiferRect window, int width, int height) {
  return layer->texture && gdk_texture_get_width (layer->texture) == width
         && gdk_texture_get_height (layer->texture) == height && window.left == layer->window.left
         && window.top == layer->window.top && window.width == layer->window.width
         && window.height == layer->window.height;
}

static void draw_layer (ConiferImagePane *self, GtkSnapshot *snapshot, ConiferPaneLayer *layer) {
  const ConiferViewport *viewport = conifer_image_pane_viewport (self);
  double print_scale = conifer_image_pane_private (self)->print_scale;
  double scale = print_scale > 0 ? print_scale : gtk_widget_get_scale_factor (GTK_WIDGET (self));
  ConiferRect area = layer->image ? covered_area (viewport, layer->image->bounds, scale) : (ConiferRect){ 0 };
  if (area.width <= 0 || area.height <= 0)
    return;

  int width = (int) lround (area.width * scale), height = (int) lround (area.height * scale);
  ConiferVec2 corner = conifer_viewport_to_plane (viewport, (ConiferVec2){ area.left, area.top });
  ConiferVec2 far =
      conifer_viewport_to_plane (viewport, (ConiferVec2){ area.left + area.width, area.top + area.height });
  ConiferRect window = { corner.x, corner.y, far.x - corner.x, far.y - corner.y };
  if (!is_drawn (layer, window, width, height)) {
    ConiferColour *pixels = g_new (ConiferColour, (size_t) width * (size_t) height);
    conifer_raster_draw (layer->image, window, &conifer_image_pane_private (self)->shading, width, height,
                         pixels);
    ConiferImagePaneClass *klass = CONIFER_IMAGE_PANE_GET_CLASS (self);
    if (klass->paint && layer == &conifer_image_pane_private (self)->layers[CONIFER_CURRENT])
      klass->paint (self, window, width, height, pixels);
    g_clear_object (&layer->texture);
    layer->texture = conifer_texture_from_colours (pixels, width, height);
    layer->window = window;
  }
  gtk_snapshot_append_texture (
      snapshot, layer->texture,
      &GRAPHENE_RECT_INIT ((float) area.left, (float) area.top, (float) area.width, (float) area.height));
}

static void draw_guide (ConiferImagePane *self, GtkSnapshot *snapshot) {
  const ConiferVec2 *guide = conifer_image_pane_private (self)->guide;
  ConiferVec2 from = conifer_viewport_to_screen (conifer_image_pane_viewport (self), guide[0]);
  ConiferVec2 to = conifer_viewport_to_screen (conifer_image_pane_viewport (self), guide[1]);
  cairo_t *cairo = conifer_draw_begin (GTK_WIDGET (self), snapshot, from, to);

  cairo_set_dash (cairo, (const double[]){ 8, 6 }, 2, 0);
  cairo_move_to (cairo, from.x, from.y);
  cairo_line_to (cairo, to.x, to.y);
  conifer_draw_stroke (cairo, &conifer_ink_notice);
  cairo_destroy (cairo);
}

/* One picture and its marks, with its viewport starting at `origin`, shown between two columns. */
static void draw_picture (ConiferImagePane *self, GtkSnapshot *snapshot, ConiferWhich which, double origin,
                          double from, double to) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  ConiferImagePaneClass *klass = CONIFER_IMAGE_PANE_GET_CLASS (self);

  gtk_snapshot_push_clip (
      snapshot, &GRAPHENE_RECT_INIT ((float) from, 0, (float) (to - from), (float) priv->viewport.height));
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT ((float) origin, 0));
  draw_layer (self, snapshot, &priv->layers[which]);
  if (priv->has_guide && priv->layers[which].image)
    draw_guide (self, snapshot);
  if (klass->annotate)
    klass->annotate (self, snapshot, which == CONIFER_PINNED);
  gtk_snapshot_restore (snapshot);
  gtk_snapshot_pop (snapshot);
}

static void draw_pictures (ConiferImagePane *self, GtkSnapshot *snapshot) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  double width = gtk_widget_get_width (GTK_WIDGET (self)), cell = conifer_image_pane_viewport (self)->width;
  gboolean wipes = priv->compare == CONIFER_COMPARE_WIPE;

  if (!wipes && priv->compare != CONIFER_COMPARE_SIDE_BY_SIDE) {
    draw_picture (self, snapshot, CONIFER_CURRENT, 0, 0, width);
    return;
  }
  double split = wipes ? round (priv->wipe * width) : cell;
  draw_picture (self, snapshot, CONIFER_PINNED, 0, 0, split);
  draw_picture (self, snapshot, CONIFER_CURRENT, wipes ? 0 : split, split, width);
  conifer_draw_divider (GTK_WIDGET (self), snapshot, split, wipes && priv->print_scale == 0);
}

/* Marks the point that the keyboard reads out, in a pane that has no crosshair. */
static void draw_sight (GtkWidget *widget, GtkSnapshot *snapshot) {
  double x = floor (gtk_widget_get_width (widget) / 2.0), y = floor (gtk_widget_get_height (widget) / 2.0);
  for (int side = -1; side <= 1; side += 2) {
    conifer_draw_rect (snapshot, &conifer_ink_axes[0], (ConiferRect){ x + side * 8 - 4, y, 9, 1 });
    conifer_draw_rect (snapshot, &conifer_ink_axes[0], (ConiferRect){ x, y + side * 8 - 4, 1, 9 });
  }
}

void conifer_image_pane_draw (ConiferImagePane *self, GtkSnapshot *snapshot) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  GtkWidget *widget = GTK_WIDGET (self);
  double height = gtk_widget_get_height (widget);
  g_autofree char *readout = priv->hides_readout ? NULL : conifer_image_pane_get_readout (self);

  conifer_draw_rect (snapshot, &conifer_ink_ground,
                     (ConiferRect){ 0, 0, gtk_widget_get_width (widget), height });
  draw_pictures (self, snapshot);
  if (priv->title && *priv->title)
    conifer_draw_title (widget, snapshot, priv->title, priv->title_ink);
  if (priv->interactive && priv->shows_colour_bar && priv->layers[CONIFER_CURRENT].image)
    conifer_draw_colour_bar (widget, snapshot, &priv->shading, priv->unit);
  if (readout && !priv->hovered && !priv->has_marker)
    draw_sight (widget, snapshot);
  if (readout)
    conifer_draw_label (widget, snapshot,
                        (ConiferLabel){ { CONIFER_MARGIN, height - CONIFER_MARGIN }, { 0, 1 } }, readout);
}
