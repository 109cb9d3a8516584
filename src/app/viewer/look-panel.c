#include "app/viewer/look-panel.h"

#include "app/viewer/draw.h"
#include "app/viewer/legends.h"
#include "app/viewer/style.h"
#include "app/viewer/transfer-editor.h"

#include <glib/gi18n-lib.h>

struct _ConiferLookPanel {
  GtkBox parent_instance;

  ConiferScene *scene;
  gboolean updating; /* the controls are being set from the scene */
  GtkEditable *low, *high;
  GtkDropDown *rendering, *clip;
  GtkWidget *transfer_box, *threshold_box, *clip_box, *clip_flip, *overlay_note;
  GMenu *presets;
  ConiferTransferEditor *editor;
  GtkColorChooser *colour;
  GtkAdjustment *threshold, *clip_depth, *trimmed[3][2];
  GtkGrid *box_sliders;
  GtkLabel *threshold_label, *range_label;
};

G_DEFINE_FINAL_TYPE (ConiferLookPanel, conifer_look_panel, GTK_TYPE_BOX)

static gboolean is_typed_in (GtkEditable *entry) {
  return gtk_widget_get_focus_child (GTK_WIDGET (entry)) != NULL;
}

static void show_level (GtkEditable *entry, double value, ConiferLevels levels) {
  g_autofree char *text = conifer_format_number (value, (levels.high - levels.low) / 1000);
  if (strcmp (text, gtk_editable_get_text (entry)) != 0)
    gtk_editable_set_text (entry, text);
  gtk_widget_remove_css_class (GTK_WIDGET (entry), "error");
}

/* With the locale's decimal sign or a point, and either minus sign. NaN for anything else. */
static double read_level (GtkEditable *entry) {
  g_autoptr (GString) text = g_string_new (gtk_editable_get_text (entry));
  char *end = NULL;
  g_string_replace (text, "−", "-", 0);
  double value = g_strtod (g_strstrip (text->str), &end);
  return end > text->str && *end == '\0' ? value : NAN;
}

static void on_levels_entered (ConiferLookPanel *self) {
  ConiferLevels levels = { read_level (self->low), read_level (self->high) };
  if (isfinite ((float) (levels.high - levels.low)) && (float) levels.low < (float) levels.high) {
    gtk_widget_remove_css_class (GTK_WIDGET (self->low), "error");
    gtk_widget_remove_css_class (GTK_WIDGET (self->high), "error");
    conifer_scene_lock_levels (self->scene, levels);
  } else {
    gtk_widget_add_css_class (GTK_WIDGET (is_typed_in (self->low) ? self->low : self->high), "error");
  }
}

static void on_look_edited (ConiferLookPanel *self) {
  if (!self->scene || self->updating)
    return;
  ConiferLook *look = &self->scene->look;
  look->rendering = gtk_drop_down_get_selected (self->rendering);
  look->threshold = gtk_adjustment_get_value (self->threshold);
  look->clip = gtk_drop_down_get_selected (self->clip);
  look->clip_depth = gtk_adjustment_get_value (self->clip_depth);
  for (int axis = 0; axis < 3; axis++) {
    look->trimmed[axis][0] = gtk_adjustment_get_value (self->trimmed[axis][0]);
    look->trimmed[axis][1] =
        fmin (gtk_adjustment_get_value (self->trimmed[axis][1]), 0.99 - look->trimmed[axis][0]);
  }
  conifer_scene_changed (self->scene, CONIFER_CHANGE_LOOK);
}

static void on_colour_set (ConiferLookPanel *self) {
  GdkRGBA colour;
  gtk_color_chooser_get_rgba (self->colour, &colour);
  conifer_transfer_editor_get_selected (self->editor)->colour =
      (uint32_t) (lroundf (colour.red * 255) << 16 | lroundf (colour.green * 255) << 8
                  | lroundf (colour.blue * 255));
  conifer_transfer_editor_edited (self->editor);
}

static void show_colour (ConiferLookPanel *self) {
  GdkRGBA colour = conifer_ink_from_hex (conifer_transfer_editor_get_selected (self->editor)->colour);
  gtk_color_chooser_set_rgba (self->colour, &colour);
}

static void use_preset (GtkWidget *widget, const char *action, GVariant *parameter) {
  conifer_scene_use_preset (CONIFER_LOOK_PANEL (widget)->scene, g_variant_get_uint32 (parameter));
}

static void show_look (ConiferLookPanel *self) {
  const ConiferLook *look = &self->scene->look;
  self->updating = TRUE;
  gtk_drop_down_set_selected (self->rendering, look->rendering);
  gtk_drop_down_set_selected (self->clip, look->clip);
  gtk_adjustment_set_value (self->threshold, look->threshold);
  gtk_adjustment_set_value (self->clip_depth, look->clip_depth);
  for (int side = 0; side < 6; side++)
    gtk_adjustment_set_value (self->trimmed[side / 2][side % 2], look->trimmed[side / 2][side % 2]);
  self->updating = FALSE;

  gtk_widget_set_visible (self->transfer_box, look->rendering == CONIFER_RENDERING_SHADED);
  gtk_widget_set_visible (self->threshold_box, look->rendering == CONIFER_RENDERING_SURFACE);
  gtk_widget_set_visible (self->clip_box, look->clip != CONIFER_CLIP_NONE);
  gtk_widget_set_sensitive (self->clip_flip, look->clip != CONIFER_CLIP_FACING);
  show_colour (self);
}

static void on_scene_changed (ConiferLookPanel *self, ConiferSceneChange change) {
  ConiferLevels levels = conifer_scene_contrast (self->scene)->levels,
                values = self->scene->value_contrast.levels;
  gtk_widget_set_visible (self->overlay_note, self->scene->overlay != NULL);
  if (change & CONIFER_CHANGE_LOOK)
    show_look (self);
  if (!(change & (CONIFER_CHANGE_LOOK | CONIFER_CHANGE_SLICES | CONIFER_CHANGE_SHADING)))
    return;

  g_autofree char *threshold = conifer_format_number (
      conifer_levels_value (values, self->scene->look.threshold), (values.high - values.low) / 200);
  const ConiferGrid *grid = conifer_scene_grid (self->scene);
  g_autofree char *text = g_strdup_printf ("%s /%s", threshold, conifer_length_unit (grid));
  g_autofree char *range = g_strdup_printf (_ ("Grey Range, %s"), conifer_value_unit (grid));
  gtk_label_set_text (self->range_label, range);
  gtk_label_set_text (self->threshold_label, text);
  if ((change & CONIFER_CHANGE_SHADING) || (!is_typed_in (self->low) && !is_typed_in (self->high))) {
    show_level (self->low, levels.low, levels);
    show_level (self->high, levels.high, levels);
  }
}

GtkWidget *conifer_look_panel_new (ConiferScene *scene) {
  ConiferLookPanel *self = g_object_new (CONIFER_TYPE_LOOK_PANEL, NULL);
  self->scene = scene;
  conifer_transfer_editor_bind (self->editor, scene);
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
  return GTK_WIDGET (self);
}

static void conifer_look_panel_class_init (ConiferLookPanelClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  g_type_ensure (CONIFER_TYPE_TRANSFER_EDITOR);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_VIEWER_RESOURCES "/viewer-look.ui");
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, low);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, high);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, rendering);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, clip);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, overlay_note);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, box_sliders);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, transfer_box);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, threshold_box);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, clip_box);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, clip_flip);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, presets);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, editor);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, colour);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, threshold);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, clip_depth);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, threshold_label);
  gtk_widget_class_bind_template_child (widget_class, ConiferLookPanel, range_label);
  gtk_widget_class_bind_template_callback (widget_class, on_levels_entered);
  gtk_widget_class_bind_template_callback (widget_class, on_look_edited);
  gtk_widget_class_bind_template_callback (widget_class, on_colour_set);
  gtk_widget_class_bind_template_callback (widget_class, show_colour);
  gtk_widget_class_install_action (widget_class, "look.preset", "u", use_preset);
}

static void add_box_sliders (ConiferLookPanel *self) {
  for (int axis = 0; axis < 3; axis++) {
    gtk_grid_attach (self->box_sliders, gtk_label_new ((const char[]){ (char) ('x' + axis), '\0' }), 0, axis,
                     1, 1);
    for (int side = 0; side < 2; side++) {
      g_autofree char *name =
          g_strdup_printf (_ ("Cut away from the %s%c side"), side ? "+" : "−", 'x' + axis);
      GtkWidget *slider = gtk_scale_new_with_range (GTK_ORIENTATION_HORIZONTAL, 0, 0.98, 0.01);
      g_object_set (slider, "hexpand", TRUE, "inverted", side, "tooltip-text", name, NULL);
      gtk_accessible_update_property (GTK_ACCESSIBLE (slider), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
      self->trimmed[axis][side] = gtk_range_get_adjustment (GTK_RANGE (slider));
      g_signal_connect_swapped (slider, "value-changed", G_CALLBACK (on_look_edited), self);
      gtk_grid_attach (self->box_sliders, slider, 1 + side, axis, 1, 1);
    }
  }
}

static void conifer_look_panel_init (ConiferLookPanel *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
  add_box_sliders (self);
  for (int preset = 0; preset <= CONIFER_N_PRESETS; preset++) {
    g_autofree char *action = g_strdup_printf ("look.preset(uint32 %d)", preset);
    if (preset < CONIFER_N_PRESETS)
      g_menu_append (self->presets, conifer_transfer_preset_label (preset), action);
    else
      g_menu_prepend (self->presets, _ ("See-Through (Automatic)"), action);
  }
}
