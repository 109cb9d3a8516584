/* One device's side of the engine: its thread, and the memory that it works in.
 *
 * A worker keeps its first error, and after it these calls do nothing. They belong to the worker's thread
 * while a task runs, and to the engine's between tasks. */
#pragma once

#include "engine/engine.h"

#include <pthread.h>

/* Memory that is refilled once the device has done with it. */
typedef struct {
  void *data;
  ConiferFence free;
  gboolean taken;
} ConiferBuffer;

typedef struct {
  ConiferEngine *engine;
  int index; /* of its share in the plan */
  const ConiferShare *share;
  ConiferDevice *device;
  GError *error;
  ConiferUsage usage;
  ConiferTotals totals; /* of the latest reduction */

  /* The workspace, allocated when it is first needed. */
  ConiferBuffer stages[CONIFER_STAGES]; /* the first two take turns; the third is for the compute queue */
  ConiferBuffer
      transfers[CONIFER_TRANSFERS]; /* pinned; the first two take turns, the third is a slab writer's */
  unsigned stage_turn, transfer_turn;
  void *slots; /* for the blocks of arrays that are not resident */
  ConiferProjector *projector;
  ConiferGeometry *projector_geometry;
  char *form; /* kept, so that a projector made again gives the same bits */

  pthread_t thread;
  gboolean has_thread;
} ConiferWorker;

/* TRUE after its own error, another worker's, or cancellation. Then it has an error. */
gboolean conifer_worker_has_stopped (ConiferWorker *self);
/* Between these the CPU gives up in the middle of an operation, which on a large block takes seconds. Not for
 * work that rewrites an input, as a change of unit does. */
void conifer_worker_allow_stop (ConiferWorker *self);
void conifer_worker_forbid_stop (ConiferWorker *self);

void conifer_worker_copy (ConiferWorker *self, ConiferDeviceQueue queue, const ConiferCopy *copy);
void conifer_worker_mark (ConiferWorker *self, ConiferDeviceQueue queue, ConiferFence *fence);
void conifer_worker_hold (ConiferWorker *self, ConiferDeviceQueue queue, ConiferFence until);
void conifer_worker_wait (ConiferWorker *self, ConiferFence fence);
/* What `then` is given from now on runs after what `first` holds. */
void conifer_worker_order (ConiferWorker *self, ConiferDeviceQueue first, ConiferDeviceQueue then);
/* Waits for the device even after an error, since queued work may use memory that is about to be freed. */
void conifer_worker_finish (ConiferWorker *self);

/* The stage whose turn it is, for this queue to fill. It stays taken until the stages are released, by the
 * queue that is the last to use them. */
void *conifer_worker_take_stage (ConiferWorker *self, ConiferDeviceQueue queue);
void conifer_worker_release_stages (ConiferWorker *self, ConiferDeviceQueue queue);
void *conifer_worker_get_stage (ConiferWorker *self, int index);
/* Waits until the pinned buffer whose turn it is can be used. Mark its fence after queueing a copy. */
ConiferBuffer *conifer_worker_take_transfer (ConiferWorker *self);
void *conifer_worker_get_transfer (ConiferWorker *self, int index);
void *conifer_worker_get_slots (ConiferWorker *self);

/* The geometry is the plan's, or FDK's widened one. */
void conifer_worker_project (ConiferWorker *self, const ConiferGeometry *geometry, ConiferProjection call);
void conifer_worker_filter (ConiferWorker *self, const ConiferRowFilter *filter, ConiferBlock input,
                            ConiferBlock output);
void conifer_worker_drop_projector (ConiferWorker *self);
void conifer_worker_drop_workspace (ConiferWorker *self);
