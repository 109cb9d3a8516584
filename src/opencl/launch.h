/* Queuing work on a logical device's compute queue. The first failure is kept in the state, and what follows
 * it does nothing, so an operation checks once, at its end. */
#pragma once

#include "opencl/state.h"

enum { CONIFER_CL_MOST_BUFFERS = 2 + CONIFER_STEP_ARRAYS + 2 * CONIFER_STEP_HALO };

/* A kernel takes its call, then buffers. */
typedef struct {
  const char *file, *kernel;
  const char *options; /* for the compiler, or NULL */
  const void *call;
  size_t call_bytes;
  const void *buffers[CONIFER_CL_MOST_BUFFERS]; /* an address within each, or NULL */
  size_t groups[3];
  size_t items; /* of a work-group; 0 for CONIFER_CL_GROUP_ITEMS */
} ConiferClLaunch;

#define CONIFER_CL_CALL(pointer) .call = (pointer), .call_bytes = sizeof *(pointer)

void conifer_cl_launch (ConiferClState *state, const ConiferClLaunch *launch);

/* How many work-groups a kernel that walks over a box of this size can keep busy, within reason. */
size_t conifer_cl_groups_for (int width, int rows, int planes);

/* Queues the upload behind the kernels that use the table's old contents, and returns its address. The values
 * may then be freed. */
void *conifer_cl_table_set (ConiferClState *state, ConiferClTable *table, const void *values, size_t bytes);
void conifer_cl_table_clear (ConiferClTable *table);

/* Sends the work on its way, or hands over the failure. */
gboolean conifer_cl_conclude (ConiferClState *state, GError **error);

/* Keeps a thread no more than two pieces of work ahead of its queue, so that a cancellation is answered soon.
 * It starts as zeros. */
typedef struct {
  ConiferFence ends[2];
} ConiferClThrottle;

/* Concludes a piece, and sleeps until the one before the last is done. */
gboolean conifer_cl_throttle (ConiferClState *state, ConiferClThrottle *throttle, GError **error);

/* The voxels times views in a piece of projecting, which is short since the card may also drive a display. */
double conifer_cl_updates_per_piece (const ConiferClState *state);
