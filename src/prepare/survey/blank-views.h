/* Views that show nothing: the beam was off or blocked, or the sample was out of it. */
#pragma once

#include "prepare/survey/line-survey.h"

/* Marks them among the stored views, from a few rows of each that the framing keeps. Where the sample
 * `may_pass` through the picture, as on a helix, a view is compared only with those beside it. */
gboolean conifer_find_blank_views (const ConiferRawScan *raw, const ConiferFraming *framing,
                                   const ConiferLineSurvey *survey, gboolean attenuation, gboolean may_pass,
                                   guint8 *marks, GCancellable *cancellable, GError **error);
