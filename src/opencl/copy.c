#include "opencl/state.h"

#include <glib/gi18n-lib.h>

/* One end of a pitched copy, whose rows are a block's planes. The host's has no buffer. */
typedef struct {
  char *data;
  cl_mem buffer;
  size_t pitch;
} End;

static End end_of (const ConiferBlock *block, const ConiferDevice *device) {
  return (End){ block->data,
                device != NULL && device->info.is_gpu ? conifer_cl_buffer_of (block->data) : NULL,
                block->plane_stride * conifer_element_bytes (block->element) };
}

static cl_int copy_run (cl_command_queue queue, End to, End from, size_t bytes) {
  size_t to_offset = conifer_cl_offset_of (to.data), from_offset = conifer_cl_offset_of (from.data);
  if (from.buffer == NULL)
    return clEnqueueWriteBuffer (queue, to.buffer, CL_FALSE, to_offset, bytes, from.data, 0, NULL, NULL);
  if (to.buffer == NULL)
    return clEnqueueReadBuffer (queue, from.buffer, CL_FALSE, from_offset, bytes, to.data, 0, NULL, NULL);
  return clEnqueueCopyBuffer (queue, from.buffer, to.buffer, from_offset, to_offset, bytes, 0, NULL, NULL);
}

/* As a column and a row. FALSE where the rectangle's rows would then wrap, or the pitch is more than drivers
 * take. */
static gboolean find_corner (End end, size_t width, size_t corner[3]) {
  size_t offset = end.buffer != NULL ? conifer_cl_offset_of (end.data) : 0;
  corner[0] = offset % end.pitch;
  corner[1] = offset / end.pitch;
  corner[2] = 0;
  return corner[0] + width <= end.pitch && end.pitch <= G_MAXINT;
}

static cl_int copy_rectangle (cl_command_queue queue, End to, End from, size_t width, size_t height) {
  size_t to_corner[3], from_corner[3], region[3] = { width, height, 1 };
  if (to.buffer == from.buffer || !find_corner (to, width, to_corner)
      || !find_corner (from, width, from_corner))
    return CL_INVALID_VALUE;
  if (from.buffer == NULL)
    return clEnqueueWriteBufferRect (queue, to.buffer, CL_FALSE, to_corner, from_corner, region, to.pitch, 0,
                                     from.pitch, 0, from.data, 0, NULL, NULL);
  if (to.buffer == NULL)
    return clEnqueueReadBufferRect (queue, from.buffer, CL_FALSE, from_corner, to_corner, region, from.pitch,
                                    0, to.pitch, 0, to.data, 0, NULL, NULL);
  return clEnqueueCopyBufferRect (queue, from.buffer, to.buffer, from_corner, to_corner, region, from.pitch,
                                  0, to.pitch, 0, 0, NULL, NULL);
}

/* Drivers differ in which rectangles they take, and rows always go. */
static cl_int copy_pitched (cl_command_queue queue, End to, End from, size_t width, size_t height) {
  if (height == 1 || (to.pitch == width && from.pitch == width))
    return copy_run (queue, to, from, width * height);
  cl_int status = copy_rectangle (queue, to, from, width, height);
  if (status != CL_INVALID_VALUE)
    return status;
  status = CL_SUCCESS;
  for (size_t row = 0; row < height && status == CL_SUCCESS; row++)
    status = copy_run (queue, (End){ to.data + row * to.pitch, to.buffer },
                       (End){ from.data + row * from.pitch, from.buffer }, width);
  return status;
}

static gboolean copy_block (cl_command_queue queue, const ConiferCopy *copy, GError **error) {
  size_t width = (size_t) copy->to.width * (size_t) copy->to.rows * conifer_element_bytes (copy->to.element);
  return conifer_cl_check (copy_pitched (queue, end_of (&copy->to, copy->to_device),
                                         end_of (&copy->from, copy->from_device), width,
                                         (size_t) copy->to.planes),
                           _ ("copying"), error);
}

gboolean conifer_cl_copy (ConiferDevice *device, ConiferDeviceQueue queue, const ConiferCopy *copy,
                          GError **error) {
  cl_command_queue commands = ((const ConiferClState *) device->state)->queues[queue].commands;
  return copy_block (commands, copy, error) && conifer_cl_check (clFlush (commands), _ ("copying"), error);
}

gboolean conifer_cl_copy_now (ConiferDevice *device, const ConiferCopy *copy, GError **error) {
  cl_command_queue errands = ((const ConiferClState *) device->state)->card->errands;
  gboolean queued = copy_block (errands, copy, error);
  cl_int status = clFinish (errands);
  return queued && conifer_cl_check (status, _ ("copying"), error);
}
