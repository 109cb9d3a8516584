/* Source, sample and detector seen from above, drawn from the per-view vectors, with the arc of the views.
 * A helix or a laminography is drawn from the side as well. */
#pragma once

#include "setup/setup.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_GEOMETRY_DRAWING (conifer_geometry_drawing_get_type ())
G_DECLARE_FINAL_TYPE (ConiferGeometryDrawing, conifer_geometry_drawing, CONIFER, GEOMETRY_DRAWING, GtkWidget)

/* With NULL, or while the geometry is incomplete, it shows a faint sketch. */
void conifer_geometry_drawing_set (ConiferGeometryDrawing *self, const ConiferSetup *setup);
