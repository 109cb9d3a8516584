/* The side panel's page for the measuring tools, the list of gauges and the selected one's figures. */
#pragma once

#include "app/viewer/scene.h"

#define CONIFER_TYPE_MEASURE_PANEL (conifer_measure_panel_get_type ())
G_DECLARE_FINAL_TYPE (ConiferMeasurePanel, conifer_measure_panel, CONIFER, MEASURE_PANEL, GtkBox)

GtkWidget *conifer_measure_panel_new (ConiferScene *scene);
