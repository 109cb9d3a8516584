/* The transfer function's points over the histogram. Emits "selected" when another point is chosen. */
#pragma once

#include "app/viewer/scene.h"

#define CONIFER_TYPE_TRANSFER_EDITOR (conifer_transfer_editor_get_type ())
G_DECLARE_FINAL_TYPE (ConiferTransferEditor, conifer_transfer_editor, CONIFER, TRANSFER_EDITOR, GtkWidget)

/* Once, before it is shown. */
void conifer_transfer_editor_bind (ConiferTransferEditor *self, ConiferScene *scene);
ConiferTransferPoint *conifer_transfer_editor_get_selected (ConiferTransferEditor *self);
/* After a change to the points, which ends their automatic choice. */
void conifer_transfer_editor_edited (ConiferTransferEditor *self);
