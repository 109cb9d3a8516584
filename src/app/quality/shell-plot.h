/* Draws the shell correlations of the current and the pinned result, over the threshold that they must pass.
 */
#pragma once

#include "volume/fourier-shells.h"

#include <gtk/gtk.h>

/* A curve with no shells is left out. */
void conifer_shell_plot_draw (GtkWidget *widget, cairo_t *cr, const ConiferShellCurve *current,
                              const ConiferShellCurve *pinned);
