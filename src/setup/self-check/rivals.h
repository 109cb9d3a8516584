/* The contests between readings of a scan. Private to this folder. Each replaces `best` if it loses. */
#pragma once

#include "setup/self-check/candidate.h"

/* As ratios of misfits. */
#define CONIFER_BETTER 0.85
#define CONIFER_FAR_BETTER 0.6

#define CONIFER_POOR_MISFIT 0.3
#define CONIFER_LOPSIDED_MISFIT 0.07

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

/* values.c: what the images hold. */

/* In full, under the likeliest values unless they are given. It must have its references. */
ConiferCandidate *conifer_candidate_work_out (const ConiferCandidate *start, GError **error);
gboolean conifer_search_contest_values (const ConiferSearch *search, ConiferCandidate **best, GError **error);
/* Whether the values are cause for a refusal, which it then sets. */
gboolean conifer_candidate_doubts_values (const ConiferCandidate *best, const ConiferSettings *given,
                                          GError **refusal);
/* Of line integrals: whether they were multiplied by an unknown factor. */
gboolean conifer_candidate_is_scaled (const ConiferCandidate *self);
gboolean conifer_candidate_is_puzzling (const ConiferCandidate *self);
/* Takes the failure, and passes it on unless it only rules the rival out. */
gboolean conifer_forgive_rival (GError *failure, GError **error);

/* dark-level.c: which stored value stands for no beam. */

gboolean conifer_search_contest_dark_level (const ConiferSearch *search, ConiferCandidate **best,
                                            GError **error);

/* orientations.c: whether the axis lies sideways, or the images are sinograms. */

/* Whether the slices' mass strongly hints at either. */
gboolean conifer_candidate_seems_to_lie_otherwise (const ConiferCandidate *self);
gboolean conifer_search_contest_orientations (const ConiferSearch *search, ConiferCandidate **best,
                                              GError **error);
