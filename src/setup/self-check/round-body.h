/* A body that is round about the axis looks the same in every view. Where it is most of the sample, its
 * streaks and the grain of its voxels would hide from a trial what turns within it. Any thread. */
#pragma once

#include "prepare/survey/miniature.h"

/* Its softened picture, for g_free (); NULL where the sample is not nearly round. The geometry is that of the
 * prepared projections. */
float *conifer_round_body_new (const ConiferMiniature *miniature, const ConiferGeometry *geometry);

/* Whether only rounding parts them, as in a simulated ball on the axis. It must not pass for what turns. */
gboolean conifer_views_are_alike (const ConiferMiniature *miniature);
/* Whether little but noise does. */
gboolean conifer_views_are_still (const ConiferMiniature *miniature);
