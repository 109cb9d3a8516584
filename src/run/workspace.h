/* An engine with a scan and a volume on it. For one thread. */
#pragma once

#include "engine/array.h"
#include "run/snapshot-pool.h"
#include "solvers/solver.h"
#include "volume/result.h"

typedef struct {
  ConiferSetup *setup;
  ConiferEngine *engine;
  ConiferSnapshotPool *snapshots;
  ConiferArray
      *measured;        /* NULL where the plan keeps no projections, and FDK reads straight from the files */
  ConiferArray *volume; /* FDK's; else the image is the solver's */
  ConiferSolver *solver;
  gboolean can_undo; /* to be set where the plan is a steerable run's, which has a volume for that */
  guint64 repaired_pixels;
} ConiferWorkspace;

/* Reads and corrects the projections, if the setup's plan keeps them. */
ConiferWorkspace *conifer_workspace_new (const ConiferSetup *setup, ConiferEngineOptions options,
                                         const ConiferMonitor *monitor, GError **error);
void conifer_workspace_free (ConiferWorkspace *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferWorkspace, conifer_workspace_free)

/* Whether the plan has the arrays for these options. */
gboolean conifer_workspace_can_run (const ConiferWorkspace *self, const ConiferSolverOptions *options);

/* Replaces the solver or the volume with a new solver, which has no image yet. Needs `measured`. */
gboolean conifer_workspace_renew_solver (ConiferWorkspace *self, const ConiferSolverOptions *options,
                                         GError **error);
/* The solver goes on under these options. Where there is none yet, it starts from FDK's volume. */
gboolean conifer_workspace_steer (ConiferWorkspace *self, const ConiferSolverOptions *options,
                                  GError **error);
/* Replaces any solver with FDK's volume. Needs `measured`. */
gboolean conifer_workspace_fdk (ConiferWorkspace *self, ConiferFilterWindow window, GError **error);
/* Without `measured`. With a sink, the volume may not be kept. */
gboolean conifer_workspace_stream_fdk (ConiferWorkspace *self, ConiferFilterWindow window, ConiferSink sink,
                                       const ConiferMonitor *monitor, GError **error);

ConiferArray *conifer_workspace_image (const ConiferWorkspace *self);
/* Gives the solver an image, interpolated where its grid differs. */
gboolean conifer_workspace_set_image (ConiferWorkspace *self, const ConiferResult *image, GError **error);
ConiferResult *conifer_workspace_copy_image (const ConiferWorkspace *self, GError **error);

/* Of one view, or as the sinogram of one row. */
ConiferPicture *conifer_workspace_residual (const ConiferWorkspace *self, gboolean sinogram, int index,
                                            GError **error);
