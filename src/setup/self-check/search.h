/* The reading that explains a scan best. Private to this folder. */
#pragma once

#include "scan/dataset.h"
#include "setup/self-check/score.h"

/* It never changes once it is made. */
typedef struct {
  /* The settings that it began with, under what is better, which is CONIFER_ORIGIN_MEASURED. That includes
   * values in place of typed ones. */
  ConiferSettings *settings;
  GError *refusal;          /* NULL, or why its pixels will not do */
  gboolean may_be_movement; /* the refusal falls if aligning the views explains them */
  ConiferScore score;
  gboolean has_geometry, shows_handedness, is_arc_rough, is_symmetric;
  double centre_confidence, tilt_confidence;
} ConiferVerdict;

/* `given` has the scanner's values and the user's. */
ConiferVerdict *conifer_verdict_new (ConiferDataset *dataset, const ConiferSettings *given,
                                     const ConiferMonitor *monitor, GError **error);
void conifer_verdict_free (ConiferVerdict *self);
