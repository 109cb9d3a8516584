/* The button at the top of the sidebar that takes settings from a project or a preset, and manages presets.
 */
#pragma once

#include "app/model/document.h"

#include <adwaita.h>

#define CONIFER_TYPE_PRESET_MENU (conifer_preset_menu_get_type ())
G_DECLARE_FINAL_TYPE (ConiferPresetMenu, conifer_preset_menu, CONIFER, PRESET_MENU, GtkBox)

void conifer_preset_menu_attach (ConiferPresetMenu *self, ConiferDocument *document);
