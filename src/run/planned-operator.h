/* H and its transpose between a caller's dense floats. It keeps its devices, tables and scratch from call to
 * call. One thread at a time. */
#pragma once

#include "setup/setup.h"

typedef struct ConiferPlannedOperator ConiferPlannedOperator;

/* For a setup from run/operators.h, and arrays on this card; or on the host, if that is negative. */
ConiferPlannedOperator *conifer_planned_operator_new (const ConiferSetup *setup, int card,
                                                      GCancellable *cancellable, GError **error);
void conifer_planned_operator_free (ConiferPlannedOperator *self);
int conifer_planned_operator_get_card (const ConiferPlannedOperator *self);

/* On a card the work takes its turn on the stream, and may still be going on when this returns. */
gboolean conifer_planned_operator_apply (ConiferPlannedOperator *self, ConiferDirection direction,
                                         float *volume, float *projections, void *stream, GError **error);
gboolean conifer_planned_operator_finish (ConiferPlannedOperator *self, GError **error);
