#include "app/pages/pin-list.h"

#include "app/model/setting-text.h"
#include "app/support/widgets.h"

struct _ConiferPinList {
  GtkBox parent_instance;
  GtkListBox *list;
  GtkWidget *differences_box, *pins_box;
  GtkLabel *differences;
  const ConiferModels *models;
};

G_DEFINE_FINAL_TYPE (ConiferPinList, conifer_pin_list, GTK_TYPE_BOX)

static guint picked_signal;

static void append_item (GMenu *menu, const char *label, const char *action, guint id) {
  g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);
  g_menu_item_set_action_and_target (item, action, "u", id);
  g_menu_append_item (menu, item);
}

static GtkWidget *row_new (const ConiferPin *pin) {
  g_autoptr (GMenu) menu = g_menu_new ();
  append_item (menu, _ ("Restore Its Settings"), "win.restore-pin", pin->id);
  if (pin->result) {
    append_item (menu, _ ("Continue From It"), "win.continue-pin", pin->id);
    append_item (menu, _ ("Save…"), "win.save-pin", pin->id);
  }
  append_item (menu, _ ("Remove"), "win.remove-pin", pin->id);

  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 4);
  GtkWidget *button = g_object_new (GTK_TYPE_MENU_BUTTON, "icon-name", "view-more-symbolic", "has-frame",
                                    FALSE, "direction", GTK_ARROW_UP, "menu-model", menu, NULL);
  conifer_widget_set_name (button, _ ("More for this result"));
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_LABEL, "label", pin->label, "tooltip-text", pin->label, "xalign",
                                0.0, "hexpand", TRUE, "ellipsize", PANGO_ELLIPSIZE_END, NULL));
  gtk_box_append (GTK_BOX (box), button);
  GtkWidget *row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);
  conifer_widget_set_name (row, pin->label);
  return row;
}

static void refresh (ConiferPinList *self) {
  const GPtrArray *pins = conifer_pins_get_all (self->models->pins);
  gboolean had_focus = gtk_widget_get_focus_child (GTK_WIDGET (self->list)) != NULL;
  while (gtk_list_box_get_row_at_index (self->list, 0))
    gtk_list_box_remove (self->list, GTK_WIDGET (gtk_list_box_get_row_at_index (self->list, 0)));
  for (guint i = 0; i < pins->len; i++) {
    GtkWidget *row = row_new (g_ptr_array_index (pins, i));
    gtk_list_box_append (self->list, row);
    if (g_ptr_array_index (pins, i) == conifer_pins_get_chosen (self->models->pins))
      gtk_list_box_select_row (self->list, GTK_LIST_BOX_ROW (row));
  }
  if (had_focus && gtk_list_box_get_selected_row (self->list))
    gtk_widget_grab_focus (GTK_WIDGET (gtk_list_box_get_selected_row (self->list)));
}

static void on_row_activated (ConiferPinList *self, GtkListBoxRow *row) {
  const ConiferPin *pin =
      g_ptr_array_index (conifer_pins_get_all (self->models->pins), gtk_list_box_row_get_index (row));
  conifer_pins_choose (self->models->pins, pin->id);
  g_signal_emit (self, picked_signal, 0);
}

/* An iterative run's starting image carries the run's settings, though FDK made it. */
static ConiferSettings *settings_that_made (const ConiferSettings *settings, gboolean is_fdk) {
  ConiferSettings *copy = conifer_settings_copy (settings);
  if (is_fdk)
    conifer_settings_set (copy, CONIFER_KEY_METHOD, "fdk", CONIFER_ORIGIN_TYPED, NULL);
  return copy;
}

void conifer_pin_list_show_differences (ConiferPinList *self, const ConiferSnapshot *current) {
  const ConiferPin *pin = conifer_pins_get_chosen (self->models->pins);
  gboolean comparable = pin && current && current->settings;
  gtk_widget_set_visible (self->differences_box, comparable);
  if (!comparable)
    return;
  g_autoptr (ConiferSettings) pinned =
      pin->result ? settings_that_made (pin->result->settings, pin->result->is_fdk)
                  : settings_that_made (pin->snapshot->settings, pin->snapshot->is_fdk);
  g_autoptr (ConiferSettings) shown = settings_that_made (current->settings, current->is_fdk);
  g_autofree char *text = conifer_settings_describe_differences (pinned, shown, &current->grid);
  conifer_label_update (self->differences, *text ? text : _ ("The settings are the same"));
}

void conifer_pin_list_set_low (ConiferPinList *self, gboolean low) {
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self->pins_box),
                                  low ? GTK_ORIENTATION_HORIZONTAL : GTK_ORIENTATION_VERTICAL);
}

void conifer_pin_list_attach (ConiferPinList *self, const ConiferModels *models) {
  self->models = models;
  conifer_listen (models->pins, "changed", refresh, self);
  conifer_listen (self->list, "row-activated", on_row_activated, self);
}

static void conifer_pin_list_class_init (ConiferPinListClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  picked_signal = conifer_signal_new (klass, "picked", G_TYPE_NONE);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("pin-list"));
  gtk_widget_class_bind_template_child (widget_class, ConiferPinList, list);
  gtk_widget_class_bind_template_child (widget_class, ConiferPinList, pins_box);
  gtk_widget_class_bind_template_child (widget_class, ConiferPinList, differences_box);
  gtk_widget_class_bind_template_child (widget_class, ConiferPinList, differences);
}

static void conifer_pin_list_init (ConiferPinList *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
}
