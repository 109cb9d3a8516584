/* The volume's histogram, with the threshold as a line that the pointer and the arrow keys move. */
#pragma once

#include "app/analysis/counter.h"

#define CONIFER_TYPE_THRESHOLD_VIEW (conifer_threshold_view_get_type ())
G_DECLARE_FINAL_TYPE (ConiferThresholdView, conifer_threshold_view, CONIFER, THRESHOLD_VIEW, GtkWidget)

/* The counter must outlive it. */
void conifer_threshold_view_bind (ConiferThresholdView *self, ConiferCounter *counter);
