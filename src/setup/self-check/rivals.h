/* The contests between readings of a scan. Private to this folder. Each replaces `best` if it loses. */
#pragma once

#include "setup/self-check/candidate.h"

/* As ratios of misfits. */
#define CONIFER_BETTER 0.85
#define CONIFER_FAR_BETTER 0.6

typedef struct {
  ConiferDataset *dataset;
  const ConiferSettings *given;
  const ConiferMonitor *monitor;
  gboolean allows_haste;
  ConiferCandidate **losers; /* by orientation: rivals that a search without haste meets again */
} ConiferSearch;

/* The loser is left to be freed. */
static inline void conifer_candidate_swap (ConiferCandidate **best, ConiferCandidate **rival) {
  ConiferCandidate *loser = *best;
  *best = *rival;
  *rival = loser;
}

/* search.c */

/* With one setting changed from those given. The rival is NULL where the settings rule it out. */
gboolean conifer_search_work_out_rival (const ConiferSearch *search, ConiferKey key, const char *text,
                                        ConiferCandidate **rival, GError **error);
gboolean conifer_search_contest_flats (const ConiferSearch *search, ConiferCandidate **best, GError **error);

/* dark-level.c: which stored value stands for no beam. */

gboolean conifer_search_contest_dark_level (const ConiferSearch *search, ConiferCandidate **best,
                                            GError **error);

/* orientations.c: whether the axis lies sideways, or the images are sinograms. */

/* Whether the slices' mass strongly hints at either. */
gboolean conifer_candidate_seems_to_lie_otherwise (const ConiferCandidate *self);
gboolean conifer_search_contest_orientations (const ConiferSearch *search, ConiferCandidate **best,
                                              GError **error);
