/* How far a scan turned, from the rays that it measured twice.
 *
 * A ray recurs after each whole turn. At fan angle g it also recurs mirrored, 180 + 2 g degrees on: exactly
 * in the source's plane, and nearly in the sums of thick bands of rows. This needs no reconstruction, so it
 * favours no arc, and a truncated sample does it no harm. Pure functions, for any thread. */
#pragma once

#include "prepare/survey/miniature.h"

/* What changes from view to view in a miniature, at even steps and in a few bands. */
typedef struct ConiferTraces ConiferTraces;

/* `places` has the stored index of each prepared view. Of the prepared orbit, the centre is not used. */
ConiferTraces *conifer_traces_new (const ConiferMiniature *miniature, const int *places,
                                   const ConiferOrbit *orbit);
void conifer_traces_free (ConiferTraces *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferTraces, conifer_traces_free)

typedef struct {
  double step_deg; /* from one stored view to the next; negative where the sample turns clockwise */
  double centre;   /* a prepared column */
  /* The correlation of the rays that should be alike, as Fisher's z, and how much of that noise might be. */
  double agreement, chance;
} ConiferRecurrence;

enum { CONIFER_MOST_RECURRENCES = 4 };

/* The steps under which rays agree best, the best first, for arcs from half a turn to three turns. Both
 * directions are tried in a cone. Returns how many. */
int conifer_traces_propose (const ConiferTraces *self, ConiferRecurrence found[CONIFER_MOST_RECURRENCES]);

/* Climb to the nearest peak of the agreement: by the centre alone, or by the step too. */
ConiferRecurrence conifer_traces_fit_centre (const ConiferTraces *self, double step_deg, double centre);
ConiferRecurrence conifer_traces_fit_step (const ConiferTraces *self, double step_deg, double centre);
/* A small sample far from the axis lets the centre make up for the step, on a ridge with several peaks. */
ConiferRecurrence conifer_traces_follow_ridge (const ConiferTraces *self, ConiferRecurrence peak);

/* The best agreement of whole pictures that are up to so many stored views apart, and were unlike between. */
double conifer_traces_repeat (const ConiferTraces *self, double most_views);
