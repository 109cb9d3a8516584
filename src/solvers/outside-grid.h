/* Whether the sample goes on outside the volume, and the coarse grid that holds all of it. */
#pragma once

#include "solvers/survey.h"

typedef enum {
  CONIFER_END_CLEAR,   /* the sample stops short of this face, or the rays do */
  CONIFER_END_ALIGNED, /* it runs on, but each row lies wholly on one side */
  CONIFER_END_CROSSED, /* it runs on, and some rays meet it on both sides */
} ConiferEnd;

typedef struct {
  gboolean beside;    /* the scan shows matter beside the volume */
  gboolean truncated; /* some of it is beyond the detector's sides */
  ConiferEnd ends[2]; /* the top and the bottom */
} ConiferOverhang;

/* Looks at a few views, reduced. Uses the engine's thread. */
gboolean conifer_find_overhang (ConiferArray *measured, const ConiferSurvey *survey,
                                ConiferOverhang *overhang, GError **error);

/* Holds the plan's grid and whatever the rays may have met. FALSE where those lie too far apart for one grid.
 */
gboolean conifer_outside_grid (const ConiferPlan *plan, const ConiferSurvey *survey, gboolean truncated,
                               ConiferGrid *coarse);
