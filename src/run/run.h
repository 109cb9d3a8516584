/* A reconstruction on its own thread.
 *
 * Any thread may call these functions. Only those that take a monitor block, and the last
 * conifer_run_unref (), which cancels and joins. The volume stays on its devices until then, so slices,
 * saving and continuing all work after the end. */
#pragma once

#include "engine/lending.h"
#include "engine/mpi/cluster.h"
#include "io/writing/destination.h"
#include "run/scanner-findings.h"
#include "scan/dataset.h"
#include "setup/resolve.h"
#include "setup/setup.h"
#include "solvers/solver.h"
#include "volume/result.h"

typedef struct ConiferRun ConiferRun;

typedef struct {
  /* Called on the run's threads whenever there is news: status, iterations or a snapshot. It must be quick
   * and must not call the run: wake the main loop. Never called after the last unref has returned. */
  void (*notify) (void *data);
  void *data;
  const ConiferSnapshotRequest *snapshots; /* NULL: none until conifer_run_request_snapshots () */
  const ConiferResult *start;              /* may be NULL; continue from this volume, resampled if need be */
  /* May be NULL. Saved here at the end, as by conifer_run_save (), and checked before anything is computed.
   * FDK then writes its slabs as they finish and may keep no volume. */
  const char *output;
  gboolean overwrite;      /* as in ConiferDestination, for the output and the checkpoint */
  ConiferCluster *cluster; /* may be NULL. Every rank makes the same run, and none steers or stops it */
  const ConiferPriorClass *own_prior; /* may be NULL; outlives the run */
  gboolean paused;                    /* stop at the starting image */
} ConiferRunOptions;

/* Starts at once, with the project's settings, and replays its edits. Failures arrive in the status. */
ConiferRun *conifer_run_new (ConiferDataset *dataset, const ConiferProject *project,
                             const ConiferRunOptions *options);
ConiferRun *conifer_run_ref (ConiferRun *run);
void conifer_run_unref (ConiferRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferRun, conifer_run_unref)

/* After the iteration in hand. */
void conifer_run_pause (ConiferRun *run);
/* One more iteration, then pause. */
void conifer_run_step (ConiferRun *run);
/* Goes on from a pause or a stop. From the end, it goes on until it is paused, stopped or steered. */
void conifer_run_continue (ConiferRun *run);
/* Within a second, keeping the current volume. */
void conifer_run_stop (ConiferRun *run);
/* Gives the run new settings; the latest call wins. CONIFER_STALE_STEP edits are recorded and take effect at
 * the next iteration, and set a finished run going again. Deeper edits restart it at once. For
 * CONIFER_STALE_SCAN, make a new dataset and a new run instead. */
void conifer_run_steer (ConiferRun *run, const ConiferSettings *settings);

typedef enum {
  CONIFER_RUN_PREPARING,
  CONIFER_RUN_SOLVING,
  CONIFER_RUN_PAUSED,
  CONIFER_RUN_STOPPED,
  CONIFER_RUN_FINISHED,
  CONIFER_RUN_FAILED, /* see conifer_run_dup_error (); steering tries again */
} ConiferRunState;

typedef struct {
  ConiferRunState state;
  guint run_number;    /* as in its snapshots */
  const char *stage;   /* translated and static: "Reading projections" */
  double fraction;     /* of the stage; negative where unknown */
  int iteration;       /* how many are done */
  int n_iterations;    /* how many will be; 0 for "until converged" */
  int resumed_at;      /* the iterations that a checkpoint brought */
  const char *kernel;  /* the projector's, once it has run; static */
  gboolean has_volume; /* there is something to save */
  gboolean is_fdk;     /* as in its snapshots */
  double seconds;      /* of work since the start or restart */
} ConiferRunStatus;

ConiferRunStatus conifer_run_status (ConiferRun *run);
/* Until the run is neither preparing nor solving, and has seen every call made so far. The monitor hears of
 * all its news, on this thread. Cancelling stops the run, and still waits for its checkpoint. FALSE if the
 * run failed, or was cancelled before it finished. */
gboolean conifer_run_wait (ConiferRun *run, const ConiferMonitor *monitor, GError **error);
/* Why the run failed, or why its latest steering was refused (it then goes on as before). Else NULL. */
GError *conifer_run_dup_error (ConiferRun *run);
/* The settings, warnings and plan in force; NULL early in preparation. */
ConiferSetup *conifer_run_dup_setup (ConiferRun *run);
/* Repeats the run so far: measured values as found, the edits, and after steering or a stop its length. */
ConiferProject *conifer_run_dup_project (ConiferRun *run);

typedef struct {
  guint run_number;
  int number; /* from 1 */
  double objective;
  double seconds;  /* of this iteration */
  double passes;   /* forward plus back projections of the whole scan so far, halved */
  double gups;     /* 10^9 voxel updates a second in this iteration */
  gboolean edited; /* the first iteration after an edit */
} ConiferIteration;

/* Each iteration comes out once, in order, however late it is asked for. FALSE when there is none. */
gboolean conifer_run_pop_iteration (ConiferRun *run, ConiferIteration *iteration);

/* The trials of `strength auto` so far, as ConiferHeldOut. */
GArray *conifer_run_dup_held_out (ConiferRun *run);

/* As of the last iteration. Never NULL. */
ConiferScannerFindings *conifer_run_dup_scanner_findings (ConiferRun *run);

typedef struct {
  char name[32]; /* "cuda:0" */
  int slices;
  size_t peak_bytes;
  guint64 exchanged_bytes, streamed_bytes; /* from other devices; to and from the host or the disk */
  double busy_seconds;                     /* so far; the difference between two calls gives the activity */
} ConiferDeviceUse;

/* As of the last iteration, as ConiferDeviceUse. */
GArray *conifer_run_dup_devices (ConiferRun *run);

/* A snapshot follows each iteration. A new request brings one as soon as the run is between iterations, also
 * when it is paused or over; while it runs, there is at most one between two iterations. A snapshot for which
 * there is no memory is left out. */
void conifer_run_request_snapshots (ConiferRun *run, const ConiferSnapshotRequest *request);
/* The newest snapshot, to be unreferenced, or NULL if there is none since the last call. */
ConiferSnapshot *conifer_run_take_snapshot (ConiferRun *run);

/* These wait for the iteration in hand, and hold the solver up while they work. */

/* Writes the current volume atomically, and beside it the project that repeats it. The name chooses the
 * format. `output` (may be NULL) overrides the run's CONIFER_GROUP_OUTPUT settings. A path that would replace
 * an input is refused. */
gboolean conifer_run_save (ConiferRun *run, ConiferDestination destination, const ConiferSettings *output,
                           const ConiferMonitor *monitor, GError **error);
ConiferResult *conifer_run_pin (ConiferRun *run, const ConiferMonitor *monitor, GError **error);
/* The image's own memory, until the run next works. Without values where it cannot be lent. */
ConiferLoan conifer_run_lend_image (ConiferRun *run);
/* What the volume and the model do not explain, in one of the views in use; or as the sinogram of one row,
 * which costs a whole forward projection. */
ConiferPicture *conifer_run_residual (ConiferRun *run, gboolean sinogram, int index,
                                      const ConiferMonitor *monitor, GError **error);
