/* Makes the snapshot of a volume on the host, in the background. Main thread only.
 *
 * Signal "changed" (). */
#pragma once

#include "volume/result.h"

#include <glib-object.h>

#define CONIFER_TYPE_SLICER (conifer_slicer_get_type ())
G_DECLARE_FINAL_TYPE (ConiferSlicer, conifer_slicer, CONIFER, SLICER, GObject)

/* The result may be NULL. Only the preview's size matters: the viewer cuts its own slices from a result. */
void conifer_slicer_cut (ConiferSlicer *self, const ConiferResult *result,
                         const ConiferSnapshotRequest *request);
/* NULL until the first snapshot of this result has been made. */
ConiferSnapshot *conifer_slicer_get_snapshot (ConiferSlicer *self);
