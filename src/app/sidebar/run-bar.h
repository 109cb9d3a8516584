/* The plan of the next run or the progress of this one, above Reconstruct, Pause, Step and Stop. */
#pragma once

#include "app/model/models.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_RUN_BAR (conifer_run_bar_get_type ())
G_DECLARE_FINAL_TYPE (ConiferRunBar, conifer_run_bar, CONIFER, RUN_BAR, GtkBox)

void conifer_run_bar_attach (ConiferRunBar *self, const ConiferModels *models);

/* "512 × 512 × 512 · 3.2 GiB · about 4 s", to be freed. */
char *conifer_describe_cost (const ConiferSetup *setup, gboolean with_memory);
