/* How good a result is, judged without a truth. A result has seen every view, so its settings are run again
 * on some of them, for the middle slices of its volume. Needs no run; any thread. */
#pragma once

#include "scan/dataset.h"
#include "volume/fourier-shells.h"

typedef enum { CONIFER_ASSESS_HELD_BACK = 1 << 0, CONIFER_ASSESS_RESOLUTION = 1 << 1 } ConiferAssess;

typedef struct {
  ConiferAssess known;
  double held_back_error;  /* see conifer_solver_held_back_error () */
  ConiferShellCurve curve; /* of the even views' volume with the odd views' */
} ConiferAssessment;

/* Adds what is wanted and not yet known. The settings are complete, as the result's last iteration ran. */
gboolean conifer_assess (ConiferDataset *dataset, const ConiferSettings *settings, int iterations,
                         ConiferAssess wanted, ConiferAssessment *assessment, const ConiferMonitor *monitor,
                         GError **error);

/* Whether both results are judged by the same data on the same grid, so that their errors can be compared. */
gboolean conifer_assessments_are_comparable (const ConiferSettings *a, const ConiferSettings *b);
/* -1 where the first predicts better, +1 where the second does, and 0 where they are too close to call. */
int conifer_assessments_compare (const ConiferAssessment *a, const ConiferAssessment *b);
