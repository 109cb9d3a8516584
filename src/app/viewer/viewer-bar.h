/* The viewer's tool bar. */
#pragma once

#include "app/viewer/scene.h"

#define CONIFER_TYPE_VIEWER_BAR (conifer_viewer_bar_get_type ())
G_DECLARE_FINAL_TYPE (ConiferViewerBar, conifer_viewer_bar, CONIFER, VIEWER_BAR, GtkBox)

/* Once, before it is shown. */
void conifer_viewer_bar_bind (ConiferViewerBar *self, ConiferScene *scene);
/* A button that opens and closes this page of the side panel. */
void conifer_viewer_bar_add_tab (ConiferViewerBar *self, const char *panel, const char *title);
