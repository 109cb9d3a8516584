/* How every kernel takes its call, finds its memory and walks over a block. */
#pragma once

#include "opencl/calls.h"

#define KERNEL_OF(items) __kernel __attribute__ ((reqd_work_group_size (items, 1, 1))) void
#define KERNEL KERNEL_OF (CONIFER_CL_GROUP_ITEMS)
#define UNROLLED _Pragma ("unroll")

/* An argument may hold no pointer, so a call arrives as words. */
#define DECLARE_WORDS(Call)                                                                                  \
  typedef struct {                                                                                           \
    ulong words[sizeof (Call) / sizeof (ulong)];                                                             \
  } Call##Words;                                                                                             \
  CONIFER_PORTABLE Call unpack_##Call (Call##Words words) {                                                  \
    union {                                                                                                  \
      Call##Words words;                                                                                     \
      Call call;                                                                                             \
    } both = { words };                                                                                      \
    return both.call;                                                                                        \
  }

typedef __global char *Buffer;

CONIFER_PORTABLE __global void *locate (__global const void *address, Buffer buffer) {
  return buffer + ((ulong) address & (((ulong) 1 << CONIFER_CL_OFFSET_BITS) - 1));
}

#define BIND(pointer, buffer) ((pointer) = locate (pointer, buffer))
#define BIND_UNLESS_NULL(pointer, buffer)                                                                    \
  ((pointer) = (pointer) ? locate (pointer, buffer) : (__global void *) 0)

CONIFER_PORTABLE int divide_up (int count, int size) {
  return (count + size - 1) / size;
}

/* These two take a block, a stack or a step's array, and deal in true values whatever its storage. */
#define LOAD(array, offset) load_element ((array).data, (array).element, (array).unit, offset)
#define STORE(array, offset, value) store_element ((array).data, (array).element, (array).unit, offset, value)

CONIFER_PORTABLE float load_element (__global const void *data, ConiferElement element, float unit,
                                     size_t offset) {
  if (element == CONIFER_ELEMENT_HALF)
    return vload_half (offset, (__global const ConiferHalf *) data) * unit;
  return ((__global const float *) data)[offset];
}

/* A half saturates, unless the value is not finite. */
CONIFER_PORTABLE void store_element (__global void *data, ConiferElement element, float unit, size_t offset,
                                     float value) {
  if (element == CONIFER_ELEMENT_HALF)
    vstore_half_rte (isfinite (value) ? clamp (value / unit, -65504.0f, 65504.0f) : value, offset,
                     (__global ConiferHalf *) data);
  else
    ((__global float *) data)[offset] = value;
}

/* With keep 0 the element is not read. */
#define BLEND(array, offset, keep, value)                                                                    \
  STORE (array, offset, (keep) != 0 ? (keep) *LOAD (array, offset) + (value) : (value))

/* Shares a box among any number of work-groups. The body sees `column`, `row` and `plane`. */
#define FOR_EACH_ELEMENT(width, rows, planes)                                                                \
  const uint across = conifer_cl_items_across (width), down = CONIFER_CL_GROUP_ITEMS / across;               \
  for (uint line = get_group_id (0) * down + (uint) get_local_id (0) / across;                               \
       line < (uint) (rows) * (planes); line += get_num_groups (0) * down)                                   \
    for (int column = get_local_id (0) & (across - 1), row = line % (rows), plane = line / (rows);           \
         column < (width); column += across)

#define FOR_EACH_IN_BLOCK(block) FOR_EACH_ELEMENT ((block).width, (block).rows, (block).planes)
