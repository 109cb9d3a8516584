/* An opened scan: its frames, what its scanner recorded, and what has been measured in it.
 *
 * A dataset is reference counted and may be used from several threads at once. Functions that take a monitor
 * read files or compute: call them off the main loop. The `settings` they take are the user's own (typed or
 * from a project); the scanner's values, measured values and defaults are filled in beneath them. */
#pragma once

#include "base/monitor.h"
#include "settings/project.h"

typedef struct ConiferDataset ConiferDataset;

/* The domain of the one error for which conifer_recipe_apply () is the cure. */
#define CONIFER_CHANGED_SCAN_ERROR (g_quark_from_static_string ("conifer-changed-scan-error"))

/* Reads the scanner's file and lists the images. Only the project's input and its CONIFER_STALE_SCAN
 * settings matter; when one of those changes, open a new dataset. Without an input, the scan is simulated.
 * A scan that no longer has the project's fingerprint is refused. The dataset remembers what the project
 * found, and uses it under any settings for which it still holds. */
ConiferDataset *conifer_dataset_open (const ConiferProject *project, const ConiferMonitor *monitor,
                                      GError **error);
/* Copies the frames, which lie by view, then row, then column. */
ConiferDataset *conifer_dataset_open_memory (const float *frames, int columns, int rows, int views,
                                             const ConiferProject *project, GError **error);
ConiferDataset *conifer_dataset_ref (ConiferDataset *dataset);
void conifer_dataset_unref (ConiferDataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferDataset, conifer_dataset_unref)

/* Keeps the frames in memory, if they fit, so that browsing, trials and runs do not go to the disk.
 * Everything works without it. */
gboolean conifer_dataset_load (ConiferDataset *dataset, const ConiferMonitor *monitor, GError **error);

typedef struct {
  const char *input;         /* absolute; NULL when simulated */
  const char *name;          /* for a title; valid UTF-8 */
  const char *format;        /* not translated: "nikon", "images" ... */
  int columns, rows, views;  /* as stored */
  const char *flats, *darks; /* how many, and in which files; NULL for none */
  gboolean has_images;
  gboolean has_vectors;           /* the scanner recorded where each view lay, so the axis is known */
  const ConiferSettings *scanner; /* what the scanner's file says, as CONIFER_ORIGIN_SCANNER */
} ConiferDatasetInfo;

const ConiferDatasetInfo *conifer_dataset_info (const ConiferDataset *dataset);

/* Fails if writing to the path would replace a file that the project reads. The dataset may be NULL. */
gboolean conifer_dataset_check_not_replaced (const ConiferDataset *dataset, const ConiferProject *project,
                                             const char *path, GError **error);
/* Every file and folder that the check above looks after, for g_strfreev (). */
GStrv conifer_dataset_list_inputs (const ConiferDataset *dataset, const ConiferProject *project);
