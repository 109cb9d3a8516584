/* The lists that a setting's row offers. */
#pragma once

#include "settings/settings.h"

#include <gtk/gtk.h>

/* The setting's words, in order. It keeps its width whichever is chosen. */
GtkDropDown *conifer_setting_choices_new (ConiferKey key);

/* Gives the button a menu: the words that may stand for a number, choosing a path, a sweep, and the default.
 */
void conifer_setting_menu_attach (GtkMenuButton *button, ConiferKey key);
