/* The lists that a setting's row offers. */
#pragma once

#include "settings/settings.h"

#include <gtk/gtk.h>

/* The setting's words, in order. It keeps its width whichever is chosen. */
GtkDropDown *conifer_setting_choices_new (ConiferKey key);

/* The words that may stand for a number, choosing a path, a sweep, and the default. */
GMenuModel *conifer_setting_menu_new (ConiferKey key);
/* Adds that menu to the field's own, and for a path a button that browses. */
void conifer_setting_entry_equip (GtkEntry *entry, ConiferKey key);
/* A toggle for one of those words, which is also the widget's name. */
GtkWidget *conifer_setting_word_button_new (const char *word);
