/* Planes with any strides: a block seen along other axes. It owns nothing. */
#pragma once

#include "device/block.h"

typedef struct {
  CONIFER_GLOBAL void *data;
  ConiferElement element;
  float unit;          /* as in a block */
  int size[3];         /* u, w, planes */
  ptrdiff_t stride[3]; /* in elements */
} ConiferStack;

CONIFER_PORTABLE ptrdiff_t conifer_stack_offset (const ConiferStack *stack, int u, int w, int plane) {
  return u * stack->stride[0] + w * stack->stride[1] + plane * stack->stride[2];
}

CONIFER_PORTABLE ConiferStack conifer_stack_planes (ConiferStack stack, int first, int count) {
  stack.data = (CONIFER_GLOBAL char *) stack.data
               + first * stack.stride[2] * (ptrdiff_t) conifer_element_bytes (stack.element);
  stack.size[2] = count;
  return stack;
}

/* axes[k] is the block's axis (0 columns, 1 rows, 2 planes) that becomes the stack's axis k. */
CONIFER_PORTABLE ConiferStack conifer_stack_of_block (const ConiferBlock *block, const int axes[3]) {
  int size[3] = { block->width, block->rows, block->planes };
  ptrdiff_t stride[3] = { 1, block->width, (ptrdiff_t) block->plane_stride };
  ConiferStack stack = { block->data,
                         block->element,
                         block->element == CONIFER_ELEMENT_HALF ? block->unit : 1.0f,
                         { size[axes[0]], size[axes[1]], size[axes[2]] },
                         { stride[axes[0]], stride[axes[1]], stride[axes[2]] } };
  return stack;
}
