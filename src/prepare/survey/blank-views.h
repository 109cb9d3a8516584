/* Views to leave out: the beam was off or blocked, the sample was out of it, or the scan was over. */
#pragma once

#include "prepare/survey/line-survey.h"

typedef struct {
  gboolean attenuation;
  /* The sample, through the picture, as on a helix. A view is then compared only with those beside it. */
  gboolean may_pass;
  gboolean has_even_steps; /* no angles say where each view belongs */
} ConiferViewSearch;

typedef struct {
  guint8 *marks; /* the caller's, by stored view */
  int n_returns; /* of those, the last ones, which were taken on the way back to the start */
} ConiferLostViews;

/* From a few rows of each view that the framing keeps. */
gboolean conifer_find_blank_views (const ConiferRawScan *raw, const ConiferFraming *framing,
                                   const ConiferLineSurvey *survey, ConiferViewSearch search,
                                   ConiferLostViews *lost, GCancellable *cancellable, GError **error);
