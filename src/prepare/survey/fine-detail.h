/* What only a scan's full pixels show, and its miniature cannot. Reads frames. */
#pragma once

#include "prepare/preparation.h"

/* Whether the pixels' gains have a fixed pattern that the preparation leaves, strong enough to draw rings. */
gboolean conifer_look_for_pattern (const ConiferPreparation *preparation, gboolean *found,
                                   GCancellable *cancellable, GError **error);

typedef enum {
  CONIFER_ENDS_APART,
  CONIFER_ENDS_CLOSE,    /* one of the next two, but the noise hides which */
  CONIFER_ENDS_ADJACENT, /* one more step would lead from the last view to the first */
  CONIFER_ENDS_ALIKE,    /* the last view repeats the first */
} ConiferEnds;

gboolean conifer_compare_ends (const ConiferPreparation *preparation, ConiferEnds *found,
                               GCancellable *cancellable, GError **error);
