/* The histogram of the pieces' diameters, or the scale of the walls' thickness: the key to the colours. */
#pragma once

#include "app/analysis/counter.h"

#define CONIFER_TYPE_SIZE_CHART (conifer_size_chart_get_type ())
G_DECLARE_FINAL_TYPE (ConiferSizeChart, conifer_size_chart, CONIFER, SIZE_CHART, GtkWidget)

/* The counter must outlive it. */
void conifer_size_chart_bind (ConiferSizeChart *self, ConiferCounter *counter);
