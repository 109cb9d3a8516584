/* The first choice of a method: "Quick" or "Best", each with its expected time, and a menu of the others. */
#pragma once

#include "app/model/document.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_METHOD_CHOICE (conifer_method_choice_get_type ())
G_DECLARE_FINAL_TYPE (ConiferMethodChoice, conifer_method_choice, CONIFER, METHOD_CHOICE, GtkBox)

/* Fills the popover, which must last as long, with the others. */
GtkWidget *conifer_method_choice_new (ConiferDocument *document, GtkPopover *others);
