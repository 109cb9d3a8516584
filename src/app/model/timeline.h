/* The history of one run: every iteration's figures, and as many of its pictures as a budget allows. */
#pragma once

#include "run/run.h"

typedef struct {
  ConiferIteration iteration;
  char *edits; /* in words: what was changed just before it; else NULL */
} ConiferTimelineStep;

typedef struct {
  guint run_number;
  GArray *steps;       /* of ConiferTimelineStep */
  GPtrArray *pictures; /* of ConiferSnapshot, by iteration */
} ConiferTimeline;

void conifer_timeline_init (ConiferTimeline *self);
void conifer_timeline_clear (ConiferTimeline *self);
void conifer_timeline_restart (ConiferTimeline *self, guint run_number);

/* Takes the run's new iterations. A higher run number starts the timeline afresh. */
void conifer_timeline_take_steps (ConiferTimeline *self, ConiferRun *run);
/* Over the budget, pictures are dropped where they lie closest together. The first and the last stay. */
void conifer_timeline_add_picture (ConiferTimeline *self, const ConiferSnapshot *snapshot,
                                   size_t budget_bytes);

/* The picture nearest to an iteration, and the last step; NULL when there is none. */
ConiferSnapshot *conifer_timeline_find_picture (const ConiferTimeline *self, double iteration);
const ConiferIteration *conifer_timeline_last_iteration (const ConiferTimeline *self);
