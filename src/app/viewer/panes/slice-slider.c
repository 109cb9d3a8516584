#include "app/viewer/panes/slice-slider.h"

#include <glib/gi18n-lib.h>

struct _ConiferSliceSlider {
  GtkBox parent_instance;

  ConiferScene *scene;
  int across;
  GtkRange *range;
  GtkLabel *label;
  gboolean updating;
};

G_DEFINE_FINAL_TYPE (ConiferSliceSlider, conifer_slice_slider, GTK_TYPE_BOX)

static void on_moved (ConiferSliceSlider *self) {
  if (!self->updating && conifer_scene_grid (self->scene))
    conifer_scene_go_to_slice (self->scene, self->across, (int) lround (gtk_range_get_value (self->range)));
}

static void on_scene_changed (ConiferSliceSlider *self, ConiferSceneChange change) {
  int index = MAX (conifer_scene_slice_index (self->scene, self->across), 0);
  int last = conifer_scene_grid (self->scene) ? self->scene->frame_grid.size[self->across] - 1 : 0;
  g_autofree char *text = g_strdup_printf ("%d / %d", index, last);
  gtk_widget_set_visible (GTK_WIDGET (self), !self->scene->presenting);
  if (g_str_equal (text, gtk_label_get_text (self->label)))
    return;
  gtk_label_set_text (self->label, text);
  gtk_label_set_width_chars (self->label, 2 * g_snprintf (NULL, 0, "%d", last)
                                              + 2); /* so that the slider keeps its length */
  self->updating = TRUE;
  gtk_range_set_range (self->range, 0, last);
  gtk_range_set_value (self->range, index);
  self->updating = FALSE;
}

static void conifer_slice_slider_class_init (ConiferSliceSliderClass *klass) {
}

/* The pane's own keys do the same, so the slider is no stop for Tab. */
static void conifer_slice_slider_init (ConiferSliceSlider *self) {
  self->range = g_object_new (GTK_TYPE_SCALE, "hexpand", TRUE, "round-digits", 0, "has-origin", FALSE, NULL);
  self->label = g_object_new (GTK_TYPE_LABEL, "xalign", 1.0, "tooltip-text",
                              _ ("The slice’s index, counted from 0"), NULL);
  gtk_widget_set_can_focus (GTK_WIDGET (self), FALSE);
  gtk_range_set_increments (self->range, 1, 1);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->range), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Slice"),
                                  -1);
  gtk_widget_add_css_class (GTK_WIDGET (self), "slice-slider");
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->range));
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->label));
  g_signal_connect_swapped (self->range, "value-changed", G_CALLBACK (on_moved), self);
}

GtkWidget *conifer_slice_slider_new (ConiferScene *scene, int across) {
  static const char *const names[] = { "yz_slider", "xz_slider", "xy_slider" };
  ConiferSliceSlider *self = g_object_new (CONIFER_TYPE_SLICE_SLIDER, NULL);
  self->scene = scene;
  self->across = across;
  gtk_widget_set_name (GTK_WIDGET (self->range), names[across]);
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
  return GTK_WIDGET (self);
}
