/* Moving elements between an array's parts, wherever they live, and a worker's device. */
#pragma once

#include "engine/array-private.h"

/* Queues the stored bits at a block's shape into it, from one part or from all. Units are not touched. */
void conifer_worker_fetch_part (ConiferWorker *worker, ConiferDeviceQueue queue, const ConiferArray *array,
                                int share, ConiferBlock to);
void conifer_worker_fetch (ConiferWorker *worker, ConiferDeviceQueue queue, const ConiferArray *array,
                           ConiferBlock to);

/* Queues a block's return to the worker's own part, on the host or in a file. */
void conifer_worker_send_home (ConiferWorker *worker, ConiferArray *array, ConiferBlock from);

/* Whether the shape can be read where it lies, on this device and in one unit. */
gboolean conifer_worker_holds (const ConiferWorker *worker, const ConiferArray *array, ConiferBlock shape);

/* The elements at a shape, for the compute queue to read: in place, or else in a stage, which they must fit
 * and which the caller releases. */
ConiferBlock conifer_worker_borrow (ConiferWorker *worker, const ConiferArray *array, ConiferBlock shape);

/* The same, always in this memory, which the gather queue may write. */
ConiferBlock conifer_worker_gather (ConiferWorker *worker, const ConiferArray *array, ConiferBlock shape,
                                    void *memory);

/* The planes of a shape to borrow at a time. */
int conifer_worker_batch (const ConiferWorker *worker, const ConiferArray *array, ConiferBlock shape);

/* The source's floats at a block's shape, into it, for the compute queue. The queue that it names may write
 * the block. */
ConiferDeviceQueue conifer_source_queue (const ConiferSource *source);
void conifer_worker_read_source (ConiferWorker *worker, const ConiferSource *source, ConiferBlock to);

/* A block that the host may read once the fence has passed, and until the second dispatch after its own. */
typedef struct {
  ConiferBlock block;
  ConiferFence ready;
} ConiferDelivery;

/* Sends what the compute queue has made to a pinned buffer; on the CPU, gives the block itself. A copy to
 * ordinary memory would keep the thread waiting for the card. */
ConiferDelivery conifer_worker_dispatch (ConiferWorker *worker, ConiferBlock block);
/* How many of a block's planes to dispatch at once, so that they also fit a stage. */
int conifer_worker_dispatch_planes (const ConiferWorker *worker, const ConiferBlock *block);
