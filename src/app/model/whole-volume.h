/* A copy on the host of a run's volume, for what needs more than three slices. While the run solves, it is
 * copied as often as time allows, and so may be an iteration or two behind. Main thread only.
 *
 * Signal "changed" (). */
#pragma once

#include "app/model/models.h"

#define CONIFER_TYPE_WHOLE_VOLUME (conifer_whole_volume_get_type ())
G_DECLARE_FINAL_TYPE (ConiferWholeVolume, conifer_whole_volume, CONIFER, WHOLE_VOLUME, GObject)

/* Starts a copy if one is due, and returns the newest of this run. NULL until there is one, and for a volume
 * of over a quarter of the computer's memory. */
const ConiferResult *conifer_whole_volume_follow (ConiferWholeVolume *self, const ConiferModels *models);
void conifer_whole_volume_forget (ConiferWholeVolume *self);
