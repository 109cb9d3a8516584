#pragma once

#include "engine/array.h"
#include "engine/plan-private.h"
#include "engine/region.h"
#include "engine/visibility.h"
#include "engine/worker.h"

typedef void (*ConiferWorkerTask) (ConiferWorker *worker, void *data);

/* The threads' meeting point. */
typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t started, ended;
  ConiferWorkerTask task; /* NULL sends them home */
  void *data;
  guint64 round;
  int working;
} ConiferBarrier;

struct ConiferEngine {
  ConiferPlan *plan;
  ConiferCluster *cluster;
  char *scratch_folder;
  ConiferEngine *root; /* itself, or the engine that it helps */

  /* The root's alone. */
  GCancellable *cancellable;
  ConiferEngine *active; /* the engine whose workspace is on the devices */

  ConiferWorker *workers; /* this rank's, for consecutive shares */
  int n_workers;
  ConiferBarrier barrier;
  int failed; /* atomic: a worker has an error, so the others may stop */
  GError *error;

  GPtrArray *queue; /* of ConiferOperation, which will run in one pass */
  ConiferVisibility visibility;
};

gboolean conifer_workers_start (ConiferEngine *engine, GError **error);
void conifer_workers_stop (ConiferEngine *engine);

/* Runs the task on each worker, waits for all of them and their devices, and keeps the first error. */
void conifer_workers_run (ConiferEngine *engine, ConiferWorkerTask task, void *data);

/* Clears the devices of a relative's workspace: an engine and its helper were promised the same memory. */
void conifer_engine_activate (ConiferEngine *self);

/* NULL for another rank's share. */
ConiferWorker *conifer_engine_worker_of (const ConiferEngine *self, int share);

/* Takes the error. A real one displaces a cancellation. */
void conifer_engine_keep_error (ConiferEngine *self, GError *error);
