/* The viewer's page for pores, grains and walls. Its exports are the window's action "export". */
#pragma once

#include "app/analysis/counter.h"

#define CONIFER_TYPE_PORES_PANEL (conifer_pores_panel_get_type ())
G_DECLARE_FINAL_TYPE (ConiferPoresPanel, conifer_pores_panel, CONIFER, PORES_PANEL, GtkBox)

/* The viewer owns it. */
ConiferPoresPanel *conifer_pores_panel_add_to (ConiferViewer *viewer);
ConiferCounter *conifer_pores_panel_get_counter (ConiferPoresPanel *self);
