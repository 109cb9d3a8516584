/* The scene's slice across one axis, with the crosshair, the measurements and the region's box. */
#pragma once

#include "app/viewer/panes/image-pane.h"
#include "app/viewer/scene.h"

#define CONIFER_TYPE_SLICE_PANE (conifer_slice_pane_get_type ())
G_DECLARE_FINAL_TYPE (ConiferSlicePane, conifer_slice_pane, CONIFER, SLICE_PANE, ConiferImagePane)

GtkWidget *conifer_slice_pane_new (ConiferScene *scene, int across);

/* What Space and the arrows do just now, translated; NULL while they only move the crosshair. */
const char *conifer_slice_pane_explain_keys (ConiferSlicePane *self);
