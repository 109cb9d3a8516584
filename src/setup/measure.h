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

/* Its first step: mends the trajectory's shifts, where the scanner's file leaves their signs in doubt. */
gboolean conifer_measure_shift_signs (ConiferDataset *dataset, ConiferTrajectory *trajectory,
                                      ConiferSetup *setup, gboolean may_read, const ConiferMonitor *monitor,
                                      GError **error);

/* A copy without binning, a stride or the costly corrections, so that a search's answer stays put as those
 * change. */
ConiferSettings *conifer_measure_plain_settings (const ConiferSettings *settings);

/* *found is a ConiferAxis, or NULL where none is remembered and the scan cannot be read. */
gboolean conifer_recall_or_search_axis (ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                                        const ConiferSettings *settings, const ConiferAxisSearch *search,
                                        gboolean may_read, GBytes **found, const ConiferMonitor *monitor,
                                        GError **error);

/* Warns where `asked` and the scanner give no centre or no direction, and the scan disagrees with the
 * default. Unless `may_search`, it only says that the centre is a guess. */
gboolean conifer_check_default_axis (ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                                     const ConiferSettings *asked, ConiferSetup *setup, gboolean may_search,
                                     const ConiferMonitor *monitor, GError **error);

/* For merged settings. NULL without an error where it may not read and remembers none. */
ConiferPreparation *conifer_measure_preparation (ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                                                 const ConiferSettings *settings, gboolean may_read,
                                                 const ConiferMonitor *monitor, GError **error);

/* Adds the findings to the setup's warnings. stored_geometry may be NULL. */
gboolean conifer_measure_faults (ConiferDataset *dataset, ConiferSetup *setup,
                                 const ConiferGeometry *stored_geometry, gboolean thorough,
                                 const ConiferMonitor *monitor, GError **error);
