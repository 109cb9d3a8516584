/* What the host tells the kernels. Both compile it, and both have pointers of 64 bits. A pointer here is an
 * address as buffers.h makes them, until the kernel binds it to its buffer. */
#pragma once

#include "device/correction-phase.h"
#include "device/projector-direction.h"
#include "device/ray-model.h"
#include "device/row-filter.h"
#include "device/stack.h"
#include "device/steps.h"

enum {
  CONIFER_CL_OFFSET_BITS = 40, /* the low part of an address, which counts bytes within its buffer */
  CONIFER_CL_GROUP_ITEMS = 256,
  CONIFER_CL_LOCAL_BYTES = 32768, /* the most that a kernel takes, and the least that OpenCL promises */
};

/* Work-items that lie side by side on a line of this width. The rest of a work-group takes further lines. */
CONIFER_PORTABLE int conifer_cl_items_across (int width) {
  int across = 1;
  while (across < width && across < CONIFER_CL_GROUP_ITEMS)
    across *= 2;
  return across;
}

/* A stencil's tile, which has a work-item for each column and row. */
enum { CONIFER_CL_NEAR_COLUMNS = 32, CONIFER_CL_NEAR_PLANES = 8 };

/* A block, less what all those of a step share: a whole ConiferStepCall is too long for a kernel's argument.
 */
typedef struct {
  CONIFER_GLOBAL void *data;
  size_t plane_stride;
  ConiferElement element;
  int planes;
  float unit, written_unit;
} ConiferClArray;

typedef struct {
  ConiferClArray arrays[CONIFER_STEP_ARRAYS], before[CONIFER_STEP_HALO], after[CONIFER_STEP_HALO];
  ConiferBroadcast broadcasts[CONIFER_STEP_ARRAYS];
  ConiferBlock shape;
  float arguments[CONIFER_STEP_ARGUMENTS + 1];
  int rows, planes, dry_run;
} ConiferClStep;

/* A work-group's. Each sum is two floats, the second of which holds what the first has rounded away. */
typedef struct {
  float sum[CONIFER_STEP_SUMS][2], peak[CONIFER_STEP_ARRAYS];
} ConiferClTotals;

/* Rows in pairs, as the real and imaginary parts of one signal. Lines are the block's rows, counted through.
 */
typedef struct {
  ConiferFilterCall call; /* its weights start at the block's first view */
  size_t first_line;
  int pairs;
} ConiferClFilter;

typedef struct {
  ConiferBlock volume, projections;
  ConiferRayWeighting weighting;
  float scale, keep;
} ConiferClRays;

enum {
  CONIFER_CL_CHUNK = 4,       /* the shear's sources have rows of whole chunks, padded with zeros */
  CONIFER_CL_TILE_PLANES = 8, /* of a work-group of the shear */
  CONIFER_CL_TILE_WIDTH =
      64, /* likewise; a larger tile takes so many registers that too few work-groups overlap */
  CONIFER_CL_TILE_ROWS = 16,
  CONIFER_CL_PACK_SIDE = 32,
  CONIFER_CL_WARP_LINES = 64, /* of a work-group of the warp, one for each work-item */
  CONIFER_CL_WARP_RUN = 32,   /* outputs along each */
};

typedef struct {
  ConiferStack from, to;
  int turned_axis; /* 1 or 2: the one that a tile spans beside u */
} ConiferClPack;

typedef struct {
  ConiferStack source, target; /* sheets and a run of slabs, or the other way round */
  ConiferDirection direction;
  int slab_origin[3];
  float gain, keep;
} ConiferClShear;

typedef struct {
  ConiferStack sheets, detector;
  CONIFER_GLOBAL float *halfway;
  size_t halfway_stride;
  ConiferDirection direction;
  int first_row, repeat_top, repeat_bottom;
  float keep;
} ConiferClWarp;
