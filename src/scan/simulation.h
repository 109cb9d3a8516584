/* The scan of an analytic phantom that the CONIFER_GROUP_SIMULATION settings and the geometry describe. It
 * never changes, and any thread may read it. */
#pragma once

#include "base/monitor.h"
#include "io/writing/destination.h"
#include "phantom/phantom.h"
#include "settings/settings.h"

typedef struct {
  ConiferPhantom *phantom;
  ConiferGeometry *geometry;
  ConiferSettings *scanner; /* what a scanner would have recorded, as CONIFER_ORIGIN_SCANNER */
  double white_level;       /* 0: the frames are line integrals */
  ConiferPhotonNoise noise;
} ConiferSimulation;

/* Distances and a pitch that are not given take those of a desktop scanner. */
ConiferSimulation *conifer_simulation_new (const ConiferSettings *settings, GError **error);
void conifer_simulation_free (ConiferSimulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferSimulation, conifer_simulation_free)

gboolean conifer_simulation_read (const ConiferSimulation *simulation, const int *views, int count,
                                  ConiferRange rows, float *pixels, GCancellable *cancellable,
                                  GError **error);

/* Writes a folder of TIFFs, with the project that reconstructs them. */
gboolean conifer_simulation_save (const ConiferSettings *settings, ConiferDestination folder,
                                  const ConiferMonitor *monitor, GError **error);
