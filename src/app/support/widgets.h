/* Small things that many panels need. */
#pragma once

#include "app/support/signals.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#define CONIFER_TEMPLATE(name) "/org/conifer_ct/Conifer/ui/" name ".ui"

static inline void conifer_widget_set_name (GtkWidget *widget, const char *accessible_name) {
  gtk_accessible_update_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, accessible_name,
                                  -1);
}

static inline void conifer_widget_set_class (GtkWidget *widget, const char *css_class, gboolean present) {
  (present ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (widget, css_class);
}

/* Skips the new layout that GTK would make for the same text. */
void conifer_label_update (GtkLabel *label, const char *text);
/* The same, and hides the label while the text is NULL or empty. */
void conifer_label_show (GtkLabel *label, const char *text);

/* Setting a tooltip, even the same one, has GTK ask the display where the pointer is. */
void conifer_widget_update_tooltip (GtkWidget *widget, const char *text);

/* As its description, which is markup. */
void conifer_status_page_explain (AdwStatusPage *page, const GError *error);

void conifer_box_empty (GtkBox *box);

/* A flat button with an icon, whose tooltip is also its accessible name. Takes a floating target. */
GtkWidget *conifer_icon_button_new (const char *icon, const char *tooltip, const char *action,
                                    GVariant *target);

/* Gives every widget that has a tooltip but no text of its own the tooltip as its accessible name. */
void conifer_widget_name_by_tooltips (GtkWidget *root);
