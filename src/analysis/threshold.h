/* The value that parts material from air. Any thread. */
#pragma once

#include "analysis/field.h"
#include "base/monitor.h"

typedef struct {
  double value;                     /* a voxel at or above it is material */
  double air, material;             /* the typical values on either side */
  double air_noise, material_noise; /* their deviations */
} ConiferThreshold;

/* From a bounded sample of the volume. With a `chosen` of NaN the threshold lies midway between air and the
 * lightest material, and a volume of one value is an error. */
gboolean conifer_threshold_find (const ConiferField *field, double chosen, ConiferThreshold *threshold,
                                 const ConiferMonitor *monitor, GError **error);
