/* Turns what the user picked into a loaded scan or a volume. Blocks: for a worker thread. */
#pragma once

#include "analysis/worksheet.h"
#include "scan/dataset.h"
#include "volume/result.h"

typedef enum {
  CONIFER_OPEN_ANYTHING,
  CONIFER_OPEN_VOLUME,
  CONIFER_OPEN_DEMONSTRATION,
  CONIFER_OPEN_RECOVERED, /* an autosaved project */
  CONIFER_OPEN_AGAIN,     /* the project that is already filled in */
} ConiferOpenAs;

/* The measurements that are kept beside a volume or a project. All NULL for a scan. */
typedef struct {
  char *path;
  ConiferWorksheet *sheet; /* empty where there is no file yet; NULL with a problem */
  GError *problem;
} ConiferKeptWorksheet;

void conifer_kept_worksheet_clear (ConiferKeptWorksheet *kept);

typedef struct {
  ConiferOpenAs as;
  char *path;
  ConiferSettings *typed;    /* laid over the project's settings; may be NULL */
  ConiferSettings *fallback; /* used where neither gives a value; may be NULL */
  gboolean as_recipe;        /* the project gives only its choices, because its scan has changed */

  /* Either a volume, or a project with a dataset, a problem or both. */
  ConiferResult *volume;
  ConiferProject *project;
  ConiferDataset *dataset;
  GError *problem; /* one that the user may mend in the settings */
  ConiferKeptWorksheet worksheet;
} ConiferOpening;

gboolean conifer_opening_run (ConiferOpening *self, const ConiferMonitor *monitor, GError **error);
void conifer_opening_free (ConiferOpening *self);
