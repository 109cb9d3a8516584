/* One FDK slice, again and again as a control is dragged. */
#pragma once

#include "scan/dataset.h"
#include "volume/picture.h"

/* One FDK slice of the settings' grid (-1: the middle one), for dragging and sweeps. The dataset keeps the
 * rows it used, so another centre, tilt or filter costs only the reconstruction. */
ConiferPicture *conifer_dataset_trial_slice (ConiferDataset *dataset, const ConiferSettings *settings,
                                             int slice, const ConiferMonitor *monitor, GError **error);
