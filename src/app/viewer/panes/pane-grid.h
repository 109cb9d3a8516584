/* Lays out the four panes, or the maximised one, over a strip that says which settings made the pictures. */
#pragma once

#include "app/viewer/scene.h"

#define CONIFER_TYPE_PANE_GRID (conifer_pane_grid_get_type ())
G_DECLARE_FINAL_TYPE (ConiferPaneGrid, conifer_pane_grid, CONIFER, PANE_GRID, GtkWidget)

GtkWidget *conifer_pane_grid_new (ConiferScene *scene);
GtkWidget *conifer_pane_grid_get_pane (ConiferPaneGrid *self, ConiferPane pane);
/* As conifer_viewer_grab (). */
GdkTexture *conifer_pane_grid_grab (ConiferPaneGrid *self, ConiferPane pane);
