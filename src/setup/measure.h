/* Reading a scan to settle its "auto" settings. The dataset remembers the answers. With `may_read` FALSE only
 * remembered answers are used. */
#pragma once

#include "prepare/alignment/axis.h"
#include "scan/dataset-private.h"
#include "setup/setup.h"

/* The settings that decide the corrected pixels, and those with the geometry's. */
#define CONIFER_PIXEL_GROUPS                                                                                 \
  (CONIFER_GROUP_BIT (CONIFER_GROUP_SCAN) | CONIFER_GROUP_BIT (CONIFER_GROUP_CORRECTIONS))
#define CONIFER_SCAN_GROUPS (CONIFER_PIXEL_GROUPS | CONIFER_GROUP_BIT (CONIFER_GROUP_GEOMETRY))

/* Replaces "auto" in the setup's centre, tilt and direction, and settles the signs that the scanner's file
 * leaves in doubt. What the data do not decide takes its default, with a warning. `chosen` are the user's own
 * settings. */
gboolean conifer_measure_axis (ConiferDataset *dataset, ConiferTrajectory *trajectory,
                               const ConiferSettings *chosen, ConiferSetup *setup, gboolean may_read,
                               const ConiferMonitor *monitor, GError **error);

/* Mends the trajectory's shifts, where the scanner's file leaves their signs in doubt. */
gboolean conifer_measure_shift_signs (ConiferDataset *dataset, ConiferTrajectory *trajectory,
                                      ConiferSetup *setup, gboolean may_read, const ConiferMonitor *monitor,
                                      GError **error);

/* A copy without binning, a stride or the costly corrections, so that a search's answer stays put as those
 * change. */
ConiferSettings *conifer_measure_plain_settings (const ConiferSettings *settings);

/* For merged settings. NULL without an error where it may not read and remembers none. */
ConiferPreparation *conifer_measure_preparation (ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                                                 const ConiferSettings *settings, gboolean may_read,
                                                 const ConiferMonitor *monitor, GError **error);

/* Adds the findings to the setup's warnings. */
gboolean conifer_measure_faults (ConiferDataset *dataset, ConiferSetup *setup,
                                 const ConiferGeometry *stored_geometry, const ConiferMonitor *monitor,
                                 GError **error);

/* Whether the value is the scanner's, whose file leaves it in that doubt. */
gboolean conifer_is_doubtful (const ConiferDataset *dataset, const ConiferSettings *settings, ConiferKey key,
                              ConiferDoubt doubt);
/* Warns of what the scanner's file leaves in doubt and the scan did not settle. */
void conifer_mention_doubts (const ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                             ConiferSetup *setup);
