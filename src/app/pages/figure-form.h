/* The choices for a figure, with the size in pixels that they give. Signal "changed" (). */
#pragma once

#include "app/viewer/panes/figure.h"

#define CONIFER_TYPE_FIGURE_FORM (conifer_figure_form_get_type ())
G_DECLARE_FINAL_TYPE (ConiferFigureForm, conifer_figure_form, CONIFER, FIGURE_FORM, GtkBox)

/* Starts from the last figure, unless that has no width, and from the view that is maximised. */
ConiferFigureForm *conifer_figure_form_new (ConiferViewer *viewer, const ConiferFigure *last);
/* With what has been typed so far. FALSE if it would have too many pixels. */
gboolean conifer_figure_form_get (ConiferFigureForm *self, ConiferFigure *figure);
