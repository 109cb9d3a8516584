/* The scene in 3D, or the reason why there is none. Emits "status-changed" from the main loop when the way
 * that pictures reach it has changed. */
#pragma once

#include "app/viewer/scene.h"
#include "view/volume-renderer.h"

#define CONIFER_TYPE_VOLUME_PANE (conifer_volume_pane_get_type ())
G_DECLARE_FINAL_TYPE (ConiferVolumePane, conifer_volume_pane, CONIFER, VOLUME_PANE, GtkGLArea)

GtkWidget *conifer_volume_pane_new (ConiferScene *scene);

ConiferRendererStatus conifer_volume_pane_get_status (ConiferVolumePane *self);
/* A translated sentence on how pictures reach it and why, to be freed. */
char *conifer_volume_pane_explain_upload (ConiferVolumePane *self);

gboolean conifer_volume_pane_has_fault (ConiferVolumePane *self);
/* As conifer_viewer_is_sharp (). */
gboolean conifer_volume_pane_is_sharp (ConiferVolumePane *self);
/* Makes the next picture sharp, however long that takes. */
void conifer_volume_pane_complete (ConiferVolumePane *self);
graphene_point_t conifer_volume_pane_locate (ConiferVolumePane *self, ConiferVec3 point_mm);
/* As conifer_volume_renderer_print (). */
gboolean conifer_volume_pane_print (ConiferVolumePane *self, ConiferPrint *print, GError **error);
