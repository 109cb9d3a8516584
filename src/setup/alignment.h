/* `shifts auto`: how far each view's picture has moved, measured from the scan. */
#pragma once

#include "scan/dataset.h"
#include "setup/setup.h"

/* Where it is asked for, or where mbir models the scanner and no shifts were chosen. */
gboolean conifer_alignment_is_wanted (const ConiferSettings *settings);

/* Gives a new setup of the same scan the shifts of an earlier one, or its lack of them. */
void conifer_alignment_copy (ConiferSetup *setup, const ConiferSetup *earlier);

/* Where it is wanted or the self-check suspects movement, and held-back views show that it helps, sets the
 * setup's shifts and moves its geometry by them. Does nothing until the setup has a preparation and a
 * geometry. */
gboolean conifer_align_views (ConiferDataset *dataset, ConiferSetup *setup, gboolean may_read,
                              const ConiferMonitor *monitor, GError **error);
