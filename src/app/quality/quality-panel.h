/* The viewer's page that says which result is better: held-back errors, resolutions and their curves. */
#pragma once

#include "app/model/models.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_QUALITY_PANEL (conifer_quality_panel_get_type ())
G_DECLARE_FINAL_TYPE (ConiferQualityPanel, conifer_quality_panel, CONIFER, QUALITY_PANEL, GtkBox)

GtkWidget *conifer_quality_panel_new (const ConiferModels *models);
