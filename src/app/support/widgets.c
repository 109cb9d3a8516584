#include "app/support/widgets.h"

#include "app/model/setting-text.h"

void conifer_label_update (GtkLabel *label, const char *text) {
  if (!g_str_equal (gtk_label_get_text (label), text ? text : ""))
    gtk_label_set_text (label, text ? text : "");
}

void conifer_label_show (GtkLabel *label, const char *text) {
  conifer_label_update (label, text);
  gtk_widget_set_visible (GTK_WIDGET (label), text && *text);
}

void conifer_widget_update_tooltip (GtkWidget *widget, const char *text) {
  if (g_strcmp0 (gtk_widget_get_tooltip_text (widget), text && *text ? text : NULL) != 0)
    gtk_widget_set_tooltip_text (widget, text);
}

void conifer_status_page_explain (AdwStatusPage *page, const GError *error) {
  g_autofree char *problem = conifer_describe_problem (error);
  g_autofree char *markup = g_markup_escape_text (problem, -1);
  adw_status_page_set_description (page, markup);
}

void conifer_box_empty (GtkBox *box) {
  while (gtk_widget_get_first_child (GTK_WIDGET (box)))
    gtk_box_remove (box, gtk_widget_get_first_child (GTK_WIDGET (box)));
}

GtkWidget *conifer_icon_button_new (const char *icon, const char *tooltip, const char *action,
                                    GVariant *target) {
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "icon-name", icon, "tooltip-text", tooltip, "has-frame", FALSE, "valign",
                    GTK_ALIGN_CENTER, "action-target", target, "action-name", action, NULL);
  conifer_widget_set_name (button, tooltip);
  return button;
}

static gboolean shows_no_text (GtkWidget *widget) {
  return (GTK_IS_BUTTON (widget) && gtk_button_get_icon_name (GTK_BUTTON (widget)))
         || (GTK_IS_MENU_BUTTON (widget) && !gtk_menu_button_get_label (GTK_MENU_BUTTON (widget)))
         || GTK_IS_RANGE (widget) || GTK_IS_DROP_DOWN (widget) || GTK_IS_EDITABLE (widget);
}

void conifer_widget_name_by_tooltips (GtkWidget *root) {
  g_autoptr (GPtrArray) pending = g_ptr_array_new ();
  g_ptr_array_add (pending, root);
  while (pending->len > 0) {
    GtkWidget *widget = g_ptr_array_remove_index_fast (pending, pending->len - 1);
    if (gtk_widget_get_tooltip_text (widget) && shows_no_text (widget))
      conifer_widget_set_name (widget, gtk_widget_get_tooltip_text (widget));
    for (GtkWidget *child = gtk_widget_get_first_child (widget); child;
         child = gtk_widget_get_next_sibling (child))
      g_ptr_array_add (pending, child);
  }
}
