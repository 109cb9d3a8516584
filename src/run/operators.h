/* H and its transpose on their own, between files. For arrays, see run/planned-operator.h. Any thread. */
#pragma once

#include "engine/array.h"
#include "io/writing/destination.h"
#include "scan/dataset.h"
#include "setup/setup.h"

/* The geometry and the plan of the scan that `detector`, `views` and the geometry's settings describe. With a
 * grid, that gives the size, and the voxel and centre where the settings do not. The cluster may be NULL. */
ConiferSetup *conifer_operator_setup (const ConiferSettings *settings, const ConiferGrid *grid,
                                      ConiferCluster *cluster, GError **error);

/* The same for backprojecting a dataset's scan. Images of floats are taken as line integrals, unless
 * something says that they are counts. */
ConiferSetup *conifer_operator_setup_for_scan (ConiferDataset *dataset, const ConiferSettings *given,
                                               ConiferCluster *cluster, const ConiferMonitor *monitor,
                                               GError **error);

/* These two return the setup that they used, for its warnings. Here the project's input is the volume. */
ConiferSetup *conifer_operator_project_file (const ConiferProject *project, ConiferDestination output,
                                             ConiferCluster *cluster, const ConiferMonitor *monitor,
                                             GError **error);
ConiferSetup *conifer_operator_backproject_file (const ConiferProject *project, ConiferDestination output,
                                                 ConiferCluster *cluster, const ConiferMonitor *monitor,
                                                 GError **error);
