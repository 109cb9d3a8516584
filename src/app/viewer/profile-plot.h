/* The values along the selected ruler, with the pinned picture's behind them, a cursor, and the width at half
 * height. */
#pragma once

#include "app/viewer/scene.h"

#define CONIFER_TYPE_PROFILE_PLOT (conifer_profile_plot_get_type ())
G_DECLARE_FINAL_TYPE (ConiferProfilePlot, conifer_profile_plot, CONIFER, PROFILE_PLOT, GtkWidget)

/* Once, before it is shown. */
void conifer_profile_plot_bind (ConiferProfilePlot *self, ConiferScene *scene);
