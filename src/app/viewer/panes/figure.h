/* A view for print: at a chosen size and resolution, with a scale bar and no handles. Its type is as large on
 * paper as on a screen of 96 dots an inch. Main thread only. */
#pragma once

#include "app/viewer/viewer.h"

enum { CONIFER_FIGURE_MOST_PIXELS = 6000 }; /* along its longer side */

typedef struct {
  ConiferPane pane; /* a slice shows the part that is on screen */
  double width_mm, dots_per_inch;
  gboolean shows_gauges, shows_legends; /* the legends are the title and the colour bar */
} ConiferFigure;

void conifer_figure_size (ConiferViewer *viewer, const ConiferFigure *figure, int *width, int *height);

/* The 3D view is drawn in bands between turns of the main loop. The result is a memory texture. */
void conifer_figure_draw_async (ConiferViewer *viewer, const ConiferFigure *figure, GCancellable *cancellable,
                                GAsyncReadyCallback callback, gpointer data);
GdkTexture *conifer_figure_draw_finish (GAsyncResult *result, GError **error);
