/* One FDK slice, again and again as a control is dragged. */
#pragma once

#include "scan/dataset.h"
#include "setup/setup.h"
#include "volume/picture.h"

/* The setup for one trial. Its grid is the whole volume's. */
ConiferSetup *conifer_trial_slice_describe (ConiferDataset *dataset, const ConiferSettings *settings,
                                            const ConiferMonitor *monitor, GError **error);
/* Narrows that setup to one slice (-1: the middle one), and reconstructs it. The dataset keeps the rows it
 * used, so another centre, tilt or filter costs only the reconstruction. */
gboolean conifer_trial_slice_fill (ConiferDataset *dataset, ConiferSetup *setup, int slice, float *values,
                                   const ConiferMonitor *monitor, GError **error);

/* Both, into a new picture. */
ConiferPicture *conifer_dataset_trial_slice (ConiferDataset *dataset, const ConiferSettings *settings,
                                             int slice, const ConiferMonitor *monitor, GError **error);
