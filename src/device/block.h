/* A block is the part of an array that one operation sees on one device. It owns nothing. */
#pragma once

#include "base/portable.h"

#include <stddef.h>

typedef enum { CONIFER_ELEMENT_FLOAT, CONIFER_ELEMENT_HALF } ConiferElement;

/* Planes of rows of whole width. A volume's planes are slices, and it has all its rows. A projection block's
 * planes are views: plane p is view first_plane + p x plane_step, and row r is detector row first_row + r. */
typedef struct {
  CONIFER_GLOBAL void *data;
  ConiferElement element;
  float unit; /* value = stored x unit: a power of two that keeps halves in range, and 1 for floats */
  int width, rows, planes;
  size_t plane_stride; /* in elements; rows are `width` apart */
  int first_row, first_plane, plane_step;
} ConiferBlock;

CONIFER_PORTABLE size_t conifer_block_offset (const ConiferBlock *block, int column, int row, int plane) {
  return (size_t) plane * block->plane_stride + (size_t) row * (size_t) block->width + (size_t) column;
}

CONIFER_PORTABLE size_t conifer_element_bytes (ConiferElement element) {
  return element == CONIFER_ELEMENT_HALF ? 2 : 4;
}
