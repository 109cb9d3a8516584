/* The side panel's page for the frame of the slices, and for slabs. */
#pragma once

#include "app/viewer/scene.h"

#define CONIFER_TYPE_ALIGN_PANEL (conifer_align_panel_get_type ())
G_DECLARE_FINAL_TYPE (ConiferAlignPanel, conifer_align_panel, CONIFER, ALIGN_PANEL, GtkBox)

GtkWidget *conifer_align_panel_new (ConiferScene *scene);
