/* The side panel's controls for the levels and the 3D view. */
#pragma once

#include "app/viewer/scene.h"

#define CONIFER_TYPE_LOOK_PANEL (conifer_look_panel_get_type ())
G_DECLARE_FINAL_TYPE (ConiferLookPanel, conifer_look_panel, CONIFER, LOOK_PANEL, GtkBox)

GtkWidget *conifer_look_panel_new (ConiferScene *scene);
