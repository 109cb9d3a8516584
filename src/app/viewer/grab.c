#include "app/viewer/grab.h"

GtkSnapshot *conifer_grab_begin (GtkWidget *widget) {
  GtkSnapshot *snapshot = gtk_snapshot_new ();
  float scale = (float) gtk_widget_get_scale_factor (widget);
  gtk_snapshot_scale (snapshot, scale, scale);
  return snapshot;
}

GdkTexture *conifer_grab_end (GtkWidget *widget, GtkSnapshot *snapshot, int width, int height) {
  int scale = gtk_widget_get_scale_factor (widget);
  return conifer_grab_pixels (widget, snapshot, width * scale, height * scale);
}

GdkTexture *conifer_grab_pixels (GtkWidget *widget, GtkSnapshot *snapshot, int width, int height) {
  g_autoptr (GskRenderNode) node = gtk_snapshot_free_to_node (snapshot);
  if (!node)
    return NULL;

  graphene_rect_t area = GRAPHENE_RECT_INIT (0, 0, (float) width, (float) height);
  g_autoptr (GdkTexture) rendered =
      gsk_renderer_render_texture (gtk_native_get_renderer (gtk_widget_get_native (widget)), node, &area);

  /* A copy on the host, which any thread may encode and which outlives the window's GL context. */
  size_t stride = (size_t) gdk_texture_get_width (rendered) * 4,
         size = stride * (size_t) gdk_texture_get_height (rendered);
  guchar *pixels = g_malloc (size);
  gdk_texture_download (rendered, pixels, stride);
  g_autoptr (GBytes) bytes = g_bytes_new_take (pixels, size);
  return gdk_memory_texture_new (gdk_texture_get_width (rendered), gdk_texture_get_height (rendered),
                                 GDK_MEMORY_DEFAULT, bytes, stride);
}

GdkTexture *conifer_grab_widget (GtkWidget *widget) {
  int width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  if (!gtk_widget_get_mapped (widget) || width <= 0 || height <= 0)
    return NULL;

  g_autoptr (GdkPaintable) paintable = gtk_widget_paintable_new (widget);
  GtkSnapshot *snapshot = conifer_grab_begin (widget);
  gdk_paintable_snapshot (paintable, snapshot, width, height);
  GdkTexture *drawn = conifer_grab_end (widget, snapshot, width, height);
  if (drawn)
    return drawn;

  /* GTK forgets a widget's last picture as soon as a new one is queued. */
  snapshot = conifer_grab_begin (widget);
  GTK_WIDGET_GET_CLASS (widget)->snapshot (widget, snapshot);
  return conifer_grab_end (widget, snapshot, width, height);
}
