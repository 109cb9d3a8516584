#include "app/viewer/legends.h"
#include "app/viewer/panes/image-pane-private.h"
#include "app/viewer/style.h"

#include <glib/gi18n-lib.h>

G_DEFINE_TYPE_WITH_PRIVATE (ConiferImagePane, conifer_image_pane, GTK_TYPE_WIDGET)

enum { PROP_TITLE = 1, PROP_UNIT, PROP_INTERACTIVE, N_PROPS };

ConiferImagePanePrivate *conifer_image_pane_private (ConiferImagePane *self) {
  return conifer_image_pane_get_instance_private (self);
}

ConiferViewport *conifer_image_pane_viewport (ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  int n_cells = priv->compare == CONIFER_COMPARE_SIDE_BY_SIDE ? 2 : 1;
  int cell_width = gtk_widget_get_width (GTK_WIDGET (self)) / n_cells;
  priv->viewport.width = MAX (cell_width, 1);
  priv->viewport.height = MAX (gtk_widget_get_height (GTK_WIDGET (self)), 1);
  return &priv->viewport;
}

static double current_cell_left (ConiferImagePane *self) {
  gboolean beside = conifer_image_pane_private (self)->compare == CONIFER_COMPARE_SIDE_BY_SIDE;
  return beside ? conifer_image_pane_viewport (self)->width : 0;
}

ConiferVec2 conifer_image_pane_to_plane (ConiferImagePane *self, ConiferVec2 in_widget) {
  if (in_widget.x >= current_cell_left (self))
    in_widget.x -= current_cell_left (self);
  return conifer_viewport_to_plane (conifer_image_pane_viewport (self), in_widget);
}

ConiferVec2 conifer_image_pane_to_widget (ConiferImagePane *self, ConiferVec2 in_plane) {
  ConiferVec2 point = conifer_viewport_to_screen (conifer_image_pane_viewport (self), in_plane);
  return (ConiferVec2){ point.x + current_cell_left (self), point.y };
}

void conifer_image_pane_set_layer (ConiferImagePane *self, ConiferWhich which, const ConiferImage *image) {
  ConiferPaneLayer *layer = &conifer_image_pane_private (self)->layers[which];
  if (image == layer->image)
    return;
  g_clear_pointer (&layer->image, conifer_image_unref);
  g_clear_object (&layer->texture);
  layer->image = image ? conifer_image_ref (image) : NULL;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void conifer_image_pane_set_shading (ConiferImagePane *self, ConiferShading shading) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  if (shading.levels.low == priv->shading.levels.low && shading.levels.high == priv->shading.levels.high
      && shading.colour_map == priv->shading.colour_map && shading.smooth == priv->shading.smooth
      && shading.tints == priv->shading.tints
      && (!shading.tints || shading.threshold == priv->shading.threshold))
    return;
  priv->shading = shading;
  conifer_image_pane_repaint (self);
}

void conifer_image_pane_repaint (ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  for (int which = 0; which < CONIFER_N_PICTURES; which++)
    g_clear_object (&priv->layers[which].texture);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void conifer_image_pane_set_levels (ConiferImagePane *self, const ConiferLevels *levels) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  const ConiferImage *image = conifer_image_pane_get_image (self);
  ConiferShading shading = priv->shading;

  priv->levels_fixed = levels != NULL;
  if (levels)
    shading.levels = *levels;
  else if (image)
    shading.levels = conifer_levels_find (image->values, (size_t) image->width * (size_t) image->height);
  conifer_image_pane_set_shading (self, shading);
}

ConiferLevels conifer_image_pane_get_levels (ConiferImagePane *self) {
  return conifer_image_pane_private (self)->shading.levels;
}

void conifer_image_pane_set_colour_map (ConiferImagePane *self, ConiferColourMap map) {
  ConiferShading shading = conifer_image_pane_private (self)->shading;
  shading.colour_map = map;
  conifer_image_pane_set_shading (self, shading);
}

void conifer_image_pane_set_smooth (ConiferImagePane *self, gboolean smooth) {
  ConiferShading shading = conifer_image_pane_private (self)->shading;
  shading.smooth = smooth;
  conifer_image_pane_set_shading (self, shading);
}

void conifer_image_pane_set_sinogram (ConiferImagePane *self, gboolean sinogram) {
  conifer_image_pane_viewport (self)->stretched = sinogram;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void conifer_image_pane_set_image (ConiferImagePane *self, const ConiferImage *image) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  conifer_image_pane_set_layer (self, CONIFER_CURRENT, image);
  if (image) {
    priv->viewport.frame = image->bounds;
    conifer_viewport_pan (conifer_image_pane_viewport (self),
                          (ConiferVec2){ 0, 0 }); /* back into the frame */
  }
  if (!priv->levels_fixed)
    conifer_image_pane_set_levels (self, NULL);
}

const ConiferImage *conifer_image_pane_get_image (ConiferImagePane *self) {
  return conifer_image_pane_private (self)->layers[CONIFER_CURRENT].image;
}

void conifer_image_pane_set_guide (ConiferImagePane *self, const ConiferVec2 ends[2]) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  priv->has_guide = ends != NULL;
  if (ends)
    memcpy (priv->guide, ends, sizeof priv->guide);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void follow (ConiferImagePane *leader, ConiferImagePane *self) {
  ConiferViewport *viewport = conifer_image_pane_viewport (self);
  viewport->zoom = conifer_image_pane_viewport (leader)->zoom;
  viewport->offset = conifer_image_pane_viewport (leader)->offset;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void conifer_image_pane_link (ConiferImagePane *self, ConiferImagePane *other) {
  g_signal_connect_object (self, "moved", G_CALLBACK (follow), other, G_CONNECT_DEFAULT);
  g_signal_connect_object (other, "moved", G_CALLBACK (follow), self, G_CONNECT_DEFAULT);
}

void conifer_image_pane_moved (ConiferImagePane *self) {
  gtk_widget_queue_draw (GTK_WIDGET (self));
  g_signal_emit_by_name (self, "moved");
}

void conifer_image_pane_fit (ConiferImagePane *self) {
  ConiferViewport *viewport = conifer_image_pane_viewport (self);
  viewport->zoom = 1;
  viewport->offset = (ConiferVec2){ 0, 0 };
  conifer_image_pane_moved (self);
}

void conifer_image_pane_zoom (ConiferImagePane *self, double zoom, ConiferVec2 fixed_in_plane) {
  conifer_viewport_zoom (conifer_image_pane_viewport (self), zoom, fixed_in_plane);
  conifer_image_pane_moved (self);
  g_signal_emit_by_name (self, "zoomed");
}

ConiferVec2 conifer_image_pane_key_point (ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  const ConiferViewport *viewport = conifer_image_pane_viewport (self);
  return priv->has_marker ? priv->marker
                          : conifer_viewport_to_plane (
                              viewport, (ConiferVec2){ viewport->width / 2, viewport->height / 2 });
}

char *conifer_image_pane_get_readout (ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  gboolean keyed = (priv->has_marker || priv->keyed) && gtk_widget_is_focus (GTK_WIDGET (self));
  if (!priv->interactive || !conifer_image_pane_get_image (self) || !(priv->hovered || keyed))
    return NULL;
  ConiferVec2 point =
      priv->hovered ? conifer_image_pane_to_plane (self, priv->pointer) : conifer_image_pane_key_point (self);
  return CONIFER_IMAGE_PANE_GET_CLASS (self)->describe (self, point);
}

void conifer_image_pane_read_out (ConiferImagePane *self) {
  conifer_image_pane_private (self)->hovered = FALSE;
  conifer_image_pane_private (self)->keyed = TRUE;
  g_autofree char *readout = conifer_image_pane_get_readout (self);
  if (readout)
    gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, readout, -1);
}

static char *describe (ConiferImagePane *self, ConiferVec2 point) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  const ConiferImage *image = conifer_image_pane_get_image (self);
  float value = conifer_image_value_at (image, point);
  if (isnan (value))
    return NULL;

  ConiferRect bounds = image->bounds;
  g_autofree char *number =
      conifer_format_number (value, (priv->shading.levels.high - priv->shading.levels.low) / 1000);
  g_autofree char *place =
      g_strdup_printf (priv->viewport.stretched ? _ ("Column %d, view %d") : _ ("Column %d, row %d"),
                       (int) ((point.x - bounds.left) / bounds.width * image->width),
                       (int) ((point.y - bounds.top) / bounds.height * image->height));
  return g_strdup_printf ("%s %s\n%s", number, priv->unit ? priv->unit : "", place);
}

static void snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  conifer_image_pane_draw (CONIFER_IMAGE_PANE (widget), snapshot);
}

static void measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum, int *natural,
                     int *minimum_baseline, int *natural_baseline) {
  *minimum = 48;
  *natural = 160;
  *minimum_baseline = *natural_baseline = -1;
}

static void get_property (GObject *object, guint id, GValue *value, GParamSpec *spec) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (CONIFER_IMAGE_PANE (object));
  if (id == PROP_INTERACTIVE)
    g_value_set_boolean (value, priv->interactive);
  else
    g_value_set_string (value, id == PROP_TITLE ? priv->title : priv->unit);
}

static void set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (CONIFER_IMAGE_PANE (object));
  GtkWidget *widget = GTK_WIDGET (object);

  if (id == PROP_INTERACTIVE) {
    priv->interactive = g_value_get_boolean (value);
    gtk_widget_set_can_target (widget, priv->interactive);
    gtk_widget_set_focusable (widget, priv->interactive);
  } else {
    char **text = id == PROP_TITLE ? &priv->title : &priv->unit;
    g_free (*text);
    *text = g_value_dup_string (value);
  }
  if (id == PROP_TITLE)
    gtk_accessible_update_property (GTK_ACCESSIBLE (object), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                    priv->title ? priv->title : "", -1);
  gtk_widget_queue_draw (widget);
}

static void finalize (GObject *object) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (CONIFER_IMAGE_PANE (object));
  for (int which = 0; which < CONIFER_N_PICTURES; which++) {
    g_clear_pointer (&priv->layers[which].image, conifer_image_unref);
    g_clear_object (&priv->layers[which].texture);
  }
  g_free (priv->title);
  g_free (priv->unit);
  G_OBJECT_CLASS (conifer_image_pane_parent_class)->finalize (object);
}

static void conifer_image_pane_class_init (ConiferImagePaneClass *klass) {
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
  GParamSpec *specs[N_PROPS] = {
    [PROP_TITLE] = g_param_spec_string ("title", NULL, NULL, NULL, flags),
    [PROP_UNIT] = g_param_spec_string ("unit", NULL, NULL, NULL, flags),
    [PROP_INTERACTIVE] = g_param_spec_boolean ("interactive", NULL, NULL, TRUE, flags | G_PARAM_CONSTRUCT),
  };

  object_class->get_property = get_property;
  object_class->set_property = set_property;
  object_class->finalize = finalize;
  widget_class->snapshot = snapshot;
  widget_class->measure = measure;
  klass->describe = describe;
  for (guint id = PROP_TITLE; id < N_PROPS; id++)
    g_object_class_install_property (object_class, id, specs[id]);
  g_signal_new ("step", CONIFER_TYPE_IMAGE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_INT);
  g_signal_new ("levels-wanted", CONIFER_TYPE_IMAGE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                2, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
  g_signal_new ("moved", CONIFER_TYPE_IMAGE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new ("zoomed", CONIFER_TYPE_IMAGE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_css_name (widget_class, "picturepane");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void conifer_image_pane_init (ConiferImagePane *self) {
  ConiferImagePanePrivate *priv = conifer_image_pane_private (self);
  priv->shading = (ConiferShading){ .levels = { 0, 1 }, .smooth = TRUE };
  priv->viewport = (ConiferViewport){ .frame = { 0, 0, 1, 1 }, .zoom = 1 };
  priv->primary_pans = priv->shows_colour_bar = TRUE;
  conifer_viewer_style_install (GTK_WIDGET (self));
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
  conifer_image_pane_add_input (self);
  gtk_accessible_update_property (
      GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
      _ ("Arrow keys pan, plus and minus zoom, and Page Up and Page Down change the image"), -1);
}

GtkWidget *conifer_image_pane_new (void) {
  return g_object_new (CONIFER_TYPE_IMAGE_PANE, NULL);
}
