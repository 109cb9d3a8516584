/* What a run's thread shares with its callers. run.c is the callers' side; run-thread.c is the thread's. */
#pragma once

#include "run/run.h"
#include "run/workspace.h"
#include "setup/setup.h"

typedef enum { CONIFER_RUN_MODE_GO, CONIFER_RUN_MODE_PAUSE, CONIFER_RUN_MODE_STOP } ConiferRunMode;

/* Work that needs the engine, and so is done on the run's thread while its caller waits. */
typedef struct ConiferRunCall ConiferRunCall;
struct ConiferRunCall {
  gboolean (*perform) (ConiferRun *run, ConiferWorkspace *workspace, ConiferRunCall *call);
  const ConiferMonitor *monitor;
  void *data;
  GError *error;
  gboolean done;
};

struct ConiferRun {
  /* These never change. */
  ConiferDataset *dataset;
  ConiferProject *project;
  ConiferRunOptions options; /* owns `start` and `output`; `snapshots` is NULL */
  GThread *thread;

  /* The lock holds everything below. The condition is signalled at every change that someone may await. */
  GMutex lock;
  GCond changed;

  /* Asked of the thread. */
  ConiferSettings *settings; /* the latest */
  gboolean steered, restart, quit;
  ConiferRunMode mode;
  int steps;         /* allowed although paused */
  gboolean past_end; /* iterate although finished */
  ConiferSnapshotRequest request;
  gboolean wants_snapshots, request_changed;
  GQueue calls;
  GCancellable *interrupt; /* cancelled and reset only under the lock */

  /* Told by the thread. */
  ConiferRunStatus status;
  guint news; /* counts what a waiting caller has to hear of */
  gboolean idle, at_end;
  gboolean in_short_iteration; /* so short that Stop lets it finish */
  gint64 busy_since_us;        /* 0 while not working */
  GError *error;
  ConiferSetup *setup;
  ConiferProject *record;
  GQueue iterations; /* of ConiferIteration */
  ConiferScannerFindings *scanner_findings;
  GArray *held_out, *devices;
  ConiferSnapshot *mailbox;
};

/* `data` is the run. */
void *conifer_run_thread_main (void *data);
