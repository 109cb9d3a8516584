/* A dataset's insides, for the files that make it up. */
#pragma once

#include "scan/cache.h"
#include "scan/dataset.h"
#include "scan/frames.h"
#include "scan/trajectory.h"

struct ConiferDataset {
  ConiferDatasetInfo info;
  ConiferStoredScan stored;
  ConiferScan *scan; /* at most one of these two is set */
  ConiferSimulation *simulation;
  ConiferFrameStore *frames;
  char *input, *name, *flats, *darks;
  ConiferSettings *scanner;
  GPtrArray *warnings;   /* of translated sentences */
  size_t host_cap_bytes; /* 0: none */

  ConiferProject *project;      /* that it was opened with */
  ConiferDataset *other_layout; /* atomic; NULL until it is needed */

  GArray *found;     /* of ConiferFound: by an earlier run, as its project tells */
  GStrv fingerprint; /* without the lists; NULL until it is needed */

  /* What has been measured, by the settings that it depends on. */
  ConiferCache *preparations, *axes, *diagnoses, *trials, *verdicts;
  GData *on_devices; /* what previews keep there between calls; a run clears it before it plans */
};

/* Itself, or the same files under the settings' `layout`, which live as long as it does. */
ConiferDataset *conifer_dataset_laid_out (ConiferDataset *dataset, const ConiferSettings *settings,
                                          const ConiferMonitor *monitor, GError **error);

/* The scanner's values under the user's, with the lists read and the geometry's defaults filled in. */
ConiferSettings *conifer_dataset_merge (ConiferDataset *dataset, const ConiferSettings *settings,
                                        ConiferTrajectory *trajectory, GError **error);

/* The scan's fingerprint without the lists, which the dataset owns; NULL where there are no files. */
GStrv conifer_dataset_fingerprint (ConiferDataset *dataset);
/* Fails, naming the changes, if the scan is not as the project remembers it. */
gboolean conifer_dataset_check_unchanged (ConiferDataset *dataset, const ConiferProject *project,
                                          GError **error);
/* What the dataset's project found for the key, if that holds under the user's settings; else NULL. */
const ConiferFound *conifer_dataset_recall (const ConiferDataset *dataset, const ConiferSettings *chosen,
                                            ConiferKey key);

/* Fails with the reason where there are no images. */
gboolean conifer_dataset_check_images (ConiferDataset *dataset, GError **error);

/* Whether it is a scan of floats without flats, whose files do not say if they hold counts. */
gboolean conifer_dataset_has_bare_floats (const ConiferDataset *dataset);
