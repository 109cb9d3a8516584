/* Fits most of the views, and sees how well the image predicts the rest. Private to this folder; uses the
 * engine's thread. */
#pragma once

#include "solvers/slab.h"
#include "solvers/solver-private.h"

/* A solver that holds views back, on a slab of a large problem or else on the whole one's arrays. */
typedef struct {
  ConiferSlab slab;
  ConiferSolver solver;
  ConiferSolver *whole;
  float *parked; /* the whole's image meanwhile, where it is borrowed and cannot be made again */
} ConiferRehearsal;

/* Whether it has enough data to hold some back. */
gboolean conifer_can_rehearse (const ConiferSolver *solver);

/* For a solver that has started, whose work is dropped to make room. The trial must not move afterwards. */
gboolean conifer_rehearsal_init (ConiferRehearsal *self, ConiferSolver *whole, GError **error);
/* Goes on from the last trial's image under this prior, until it is near enough to its limit to compare. */
gboolean conifer_rehearsal_run (ConiferRehearsal *self, ConiferPrior prior, double strength,
                                ConiferHeldOut *result, GError **error);
/* Leaves the whole's image as it was. */
gboolean conifer_rehearsal_finish (ConiferRehearsal *self, GError **error);
void conifer_rehearsal_clear (ConiferRehearsal *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferRehearsal, conifer_rehearsal_clear)
