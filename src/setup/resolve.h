/* From the user's settings to everything that a run would use. Those are laid over the scanner's values, the
 * measured values and the defaults. */
#pragma once

#include "scan/dataset.h"
#include "scan/trajectory.h"
#include "setup/setup.h"

typedef enum {
  /* Reads no image: quick enough to call as the user types. An "auto" that has not been measured yet stays
   * "auto" in the settings, and its default stands in for it in the geometry. */
  CONIFER_RESOLVE_QUICK,
  CONIFER_RESOLVE_MEASURE, /* for previews: measures what is left open; the dataset remembers what it finds */
  CONIFER_RESOLVE_CHECK,   /* for runs: also warns of the faults that are left, and may refuse the scan */
  /* The same, but a refusal, or a missing distance, pitch or image size, is only a warning. Without those
     there is no geometry. */
  CONIFER_RESOLVE_INSPECT,
} ConiferResolve;

/* A missing or impossible value is a CONIFER_SETTING_ERROR. */
ConiferSetup *conifer_dataset_resolve (ConiferDataset *dataset, const ConiferSettings *settings,
                                       ConiferResolve depth, const ConiferMonitor *monitor, GError **error);
/* As much of ConiferSetup.settings as is known, even when resolving fails for want of a distance. Quick. */
ConiferSettings *conifer_dataset_complete (ConiferDataset *dataset, const ConiferSettings *settings);

/* Everything but the plan. */
ConiferSetup *conifer_setup_describe (ConiferDataset *dataset, const ConiferSettings *settings,
                                      ConiferResolve depth, const ConiferMonitor *monitor, GError **error);

/* Its first part: the settings with the axis, and the trajectory, which is to be cleared. *dataset becomes
 * the one that is laid out as they say, and lives as long as the first. */
ConiferSetup *conifer_setup_begin (ConiferDataset **dataset, const ConiferSettings *settings,
                                   ConiferResolve depth, ConiferTrajectory *trajectory,
                                   const ConiferMonitor *monitor, GError **error);
