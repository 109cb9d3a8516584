#include "opencl/launch.h"

#include "base/error.h"
#include "base/rounding.h"

#include <glib/gi18n-lib.h>
#include <string.h>

enum { MOST_GROUPS = 16384 };

#define PIECE_SECONDS 0.03

static cl_command_queue compute_queue (const ConiferClState *state) {
  return state->queues[CONIFER_QUEUE_COMPUTE].commands;
}

static cl_int set_arguments (cl_kernel kernel, const ConiferClLaunch *launch) {
  cl_uint count = 0;
  cl_int status = clGetKernelInfo (kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
  for (cl_uint i = 1; i < count && status == CL_SUCCESS; i++) {
    cl_mem buffer = conifer_cl_buffer_of (launch->buffers[i - 1]);
    status = clSetKernelArg (kernel, i, sizeof (cl_mem), &buffer);
  }
  return status == CL_SUCCESS ? clSetKernelArg (kernel, 0, launch->call_bytes, launch->call) : status;
}

void conifer_cl_launch (ConiferClState *state, const ConiferClLaunch *launch) {
  const size_t local[3] = { launch->items > 0 ? launch->items : CONIFER_CL_GROUP_ITEMS, 1, 1 };
  const size_t global[3] = { launch->groups[0] * local[0], MAX (launch->groups[1], 1),
                             MAX (launch->groups[2], 1) };
  if (state->error != NULL || global[0] == 0)
    return;
  CONIFER_LOCK_FOR_SCOPE (&state->card->lock);
  cl_kernel kernel =
      conifer_cl_card_find_kernel (state->card, launch->file, launch->options != NULL ? launch->options : "",
                                   launch->kernel, &state->error);
  if (kernel == NULL)
    return;
  cl_int status = set_arguments (kernel, launch);
  if (status == CL_SUCCESS)
    status = clEnqueueNDRangeKernel (compute_queue (state), kernel, 3, NULL, global, local, 0, NULL, NULL);
  conifer_cl_check (status, _ ("computing"), &state->error);
}

size_t conifer_cl_groups_for (int width, int rows, int planes) {
  size_t lines_in_group = (size_t) (CONIFER_CL_GROUP_ITEMS / conifer_cl_items_across (width));
  return MIN (CONIFER_DIVIDE_UP ((size_t) rows * (size_t) planes, lines_in_group), MOST_GROUPS);
}

static void wait_for_upload (ConiferClTable *table) {
  if (table->uploaded == NULL)
    return;
  clWaitForEvents (1, &table->uploaded); /* a failure shows again in the next call */
  clReleaseEvent (g_steal_pointer (&table->uploaded));
}

void conifer_cl_table_clear (ConiferClTable *table) {
  wait_for_upload (table);
  conifer_cl_buffer_free (table->data);
  g_free (table->on_host);
  *table = (ConiferClTable){ 0 };
}

void *conifer_cl_table_set (ConiferClState *state, ConiferClTable *table, const void *values, size_t bytes) {
  wait_for_upload (table);
  if (state->error == NULL && bytes > table->bytes) {
    conifer_cl_table_clear (table);
    table->on_host = conifer_allocate (bytes, 1, &state->error);
    table->data = table->on_host != NULL ? conifer_cl_buffer_new (state->card, bytes, &state->error) : NULL;
    table->bytes = table->data != NULL ? bytes : 0;
  }
  if (state->error != NULL || table->data == NULL)
    return NULL;
  conifer_cl_check (clEnqueueWriteBuffer (compute_queue (state), conifer_cl_buffer_of (table->data), CL_FALSE,
                                          0, bytes, memcpy (table->on_host, values, bytes), 0, NULL,
                                          &table->uploaded),
                    _ ("copying"), &state->error);
  return table->data;
}

gboolean conifer_cl_conclude (ConiferClState *state, GError **error) {
  if (state->error == NULL)
    return conifer_cl_check (clFlush (compute_queue (state)), _ ("computing"), error);
  g_propagate_error (error, g_steal_pointer (&state->error));
  return FALSE;
}

gboolean conifer_cl_throttle (ConiferClState *state, ConiferClThrottle *throttle, GError **error) {
  ConiferFence oldest = throttle->ends[0];
  throttle->ends[0] = throttle->ends[1];
  return conifer_cl_conclude (state, error)
         && (oldest.serial == 0 || conifer_cl_back_end.wait (state->device, oldest, error))
         && conifer_cl_back_end.mark (state->device, CONIFER_QUEUE_COMPUTE, &throttle->ends[1], error);
}

double conifer_cl_updates_per_piece (const ConiferClState *state) {
  return PIECE_SECONDS * state->card->info.speed * 1e9;
}
