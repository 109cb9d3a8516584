#include "engine/region.h"

#include "base/rounding.h"

ConiferRange conifer_range_hull (ConiferRange a, ConiferRange b) {
  if (a.count == 0 || b.count == 0)
    return a.count == 0 ? b : a;
  int first = MIN (a.first, b.first), end = MAX (conifer_range_end (a), conifer_range_end (b));
  return (ConiferRange){ first, end - first };
}

int conifer_even_length (int count, size_t most) {
  if (count <= 1 || most <= 1)
    return 1;
  int longest = (int) MIN (most, (size_t) count), pieces = CONIFER_DIVIDE_UP (count, longest);
  return CONIFER_DIVIDE_UP (count, pieces);
}

ConiferRange conifer_block_rows (const ConiferBlock *block) {
  return (ConiferRange){ block->first_row, block->rows };
}

ConiferRange conifer_block_span (const ConiferBlock *block) {
  return (ConiferRange){ block->first_plane,
                         block->planes > 0 ? (block->planes - 1) * block->plane_step + 1 : 0 };
}

gboolean conifer_block_is_empty (const ConiferBlock *block) {
  return block->rows == 0 || block->planes == 0;
}

size_t conifer_block_plane_bytes (const ConiferBlock *block) {
  return (size_t) block->width * (size_t) block->rows * conifer_element_bytes (block->element);
}

size_t conifer_block_bytes (const ConiferBlock *block) {
  return conifer_block_plane_bytes (block) * (size_t) block->planes;
}

ConiferBlock conifer_block_dense (ConiferBlock shape, void *data, ConiferElement element) {
  shape.data = data;
  shape.element = element;
  shape.unit = 1;
  shape.plane_stride = (size_t) shape.width * (size_t) shape.rows;
  return shape;
}

size_t conifer_block_offset_of (const ConiferBlock *block, const ConiferBlock *shape) {
  return conifer_block_offset (block, 0, shape->first_row - block->first_row,
                               (shape->first_plane - block->first_plane) / block->plane_step);
}

ConiferBlock conifer_block_at (ConiferBlock block, const ConiferBlock *shape) {
  if (block.data != NULL && !conifer_block_is_empty (shape))
    block.data =
        (char *) block.data + conifer_block_offset_of (&block, shape) * conifer_element_bytes (block.element);
  block.plane_stride *= (size_t) (shape->plane_step / block.plane_step);
  block.first_row = shape->first_row;
  block.rows = shape->rows;
  block.first_plane = shape->first_plane;
  block.planes = shape->planes;
  block.plane_step = shape->plane_step;
  return block;
}

ConiferBlock conifer_block_cut (ConiferBlock block, int first, int count) {
  ConiferBlock shape = block;
  shape.first_plane += first * block.plane_step;
  shape.planes = MAX (MIN (count, block.planes - first), 0);
  return conifer_block_at (block, &shape);
}

ConiferBlock conifer_block_crop (ConiferBlock block, ConiferRange rows, ConiferRange planes) {
  int first = CONIFER_DIVIDE_UP (MAX (planes.first - block.first_plane, 0), block.plane_step);
  int end = CONIFER_DIVIDE_UP (MAX (conifer_range_end (planes) - block.first_plane, 0), block.plane_step);
  block = conifer_block_cut (block, first, end - first);
  ConiferBlock shape = block;
  rows = conifer_range_overlap (rows, conifer_block_rows (&block));
  shape.first_row = rows.first;
  shape.rows = rows.count;
  return conifer_block_at (block, &shape);
}
