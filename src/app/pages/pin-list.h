/* The pinned results, and how the chosen one's settings differ from the picture on show. */
#pragma once

#include "app/model/models.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_PIN_LIST (conifer_pin_list_get_type ())
/* Signal "picked" (): the user wants to see the chosen pin. */
G_DECLARE_FINAL_TYPE (ConiferPinList, conifer_pin_list, CONIFER, PIN_LIST, GtkBox)

void conifer_pin_list_attach (ConiferPinList *self, const ConiferModels *models);
/* With NULL, nothing is being compared. */
void conifer_pin_list_show_differences (ConiferPinList *self, const ConiferSnapshot *current);
/* Puts the heading beside the pins, for a strip that has no plot to make it tall. */
void conifer_pin_list_set_low (ConiferPinList *self, gboolean low);
