/* The shifts, levels and gains that the run has found, and a line on its other findings. */
#pragma once

#include "app/model/reconstruction.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_SCANNER_PLOTS (conifer_scanner_plots_get_type ())
G_DECLARE_FINAL_TYPE (ConiferScannerPlots, conifer_scanner_plots, CONIFER, SCANNER_PLOTS, GtkBox)

void conifer_scanner_plots_attach (ConiferScannerPlots *self, ConiferReconstruction *reconstruction);
