/* How far each view's picture has moved, by matching it with the projection of an image of all the views.
 * Shifts are columns and rows for each view, in the pixels that the small scan was first made from. */
#pragma once

#include "base/monitor.h"
#include "engine/engine.h"
#include "solvers/small-scan.h"

/* Gives the engines to work on, one at a time. */
typedef struct {
  ConiferEngine *(*engine_new) (const ConiferGeometry *geometry, const ConiferGrid *grid, ConiferNeeds needs,
                                void *data, GError **error);
  void *data;
} ConiferEngineMaker;

/* Of views that are held back from an image of the others. */
typedef struct {
  double error;    /* the RMS of what the image does not predict */
  double movement; /* the RMS by which they seem to have moved; 0 where that may be chance */
} ConiferSteadiness;

/* With the shifts undone, unless they are NULL. */
gboolean conifer_measure_steadiness (const ConiferSmallScan *scan, const double *shifts,
                                     const ConiferEngineMaker *maker, ConiferSteadiness *steadiness,
                                     GError **error);

/* The RMS change from each view to the next, flicker apart, with the shifts undone unless they are NULL. It
 * takes no image, so an image that is poor cannot lower it. */
double conifer_measure_unrest (const ConiferSmallScan *scan, const double *shifts);

/* Improves the shifts, from coarse copies of the scan to the scan itself. No part of the result is a movement
 * of the whole sample, so that stays where it was. */
gboolean conifer_match_projections (const ConiferSmallScan *scan, const ConiferEngineMaker *maker,
                                    double *shifts, const ConiferMonitor *monitor, GError **error);
