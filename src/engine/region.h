/* Arithmetic on parts of blocks. A block without data serves as a shape: it says which elements are meant. */
#pragma once

#include "device/block.h"
#include "geometry/geometry.h"

/* An empty range adds nothing. */
ConiferRange conifer_range_hull (ConiferRange a, ConiferRange b);
/* The length of the fewest equal pieces, none longer than `most`, that cover `count`. */
int conifer_even_length (int count, size_t most);

ConiferRange conifer_block_rows (const ConiferBlock *block);
/* From its first plane to its last, with those that it steps over. */
ConiferRange conifer_block_span (const ConiferBlock *block);
gboolean conifer_block_is_empty (const ConiferBlock *block);
/* Of its elements, without gaps. */
size_t conifer_block_plane_bytes (const ConiferBlock *block);
size_t conifer_block_bytes (const ConiferBlock *block);

/* The same shape without gaps, in this memory. */
ConiferBlock conifer_block_dense (ConiferBlock shape, void *data, ConiferElement element);
/* The part that lies in these rows and planes of the whole array. May be empty. */
ConiferBlock conifer_block_crop (ConiferBlock block, ConiferRange rows, ConiferRange planes);
/* Up to `count` of its own planes, counting from 0. */
ConiferBlock conifer_block_cut (ConiferBlock block, int first, int count);
/* The block's elements at a shape that it contains, and where the first of them lies in it. */
ConiferBlock conifer_block_at (ConiferBlock block, const ConiferBlock *shape);
size_t conifer_block_offset_of (const ConiferBlock *block, const ConiferBlock *shape);
