/* Views that show nothing: the beam was off or blocked, or the sample was out of it. */
#pragma once

#include "prepare/survey/line-survey.h"

/* Marks them among the stored views, from a few rows of each that the framing keeps. */
gboolean conifer_find_blank_views (const ConiferRawScan *raw, const ConiferFraming *framing,
                                   const ConiferLineSurvey *survey, gboolean attenuation, guint8 *marks,
                                   GCancellable *cancellable, GError **error);
