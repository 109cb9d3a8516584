/* The kernel of one element-wise step or stencil. The host names it in STEP_BODY, STEP_CELL, STEP_VALUES and
 * STEP_ARGUMENTS, and describes it in N_ARRAYS, N_NEAR, N_SUMS, RADIUS and three masks with a bit for each
 * array: READ, WRITTEN and BROADCAST. */
#define CONIFER_STEPS_ONLY
#define CONIFER_STEP_KERNEL(...)
#define CONIFER_CELL_KERNEL(name)
#include "step-sources.h"

#include "common.cl"

DECLARE_WORDS (ConiferClStep)

#define IS(mask, array) ((mask) >> (array) &1)

enum {
  ITEMS = CONIFER_CL_GROUP_ITEMS,
  /* A stencil's tile lies in local memory with its surroundings, so that neighbours are at constant offsets.
   */
  NEAR_COLUMNS = CONIFER_CL_NEAR_COLUMNS,
  NEAR_ROWS = ITEMS / NEAR_COLUMNS,
  NEAR_PLANES = CONIFER_CL_NEAR_PLANES / (N_NEAR > 1 ? 2 : 1),
  NEAR_ROW_STRIDE = NEAR_COLUMNS + 2 * RADIUS,
  NEAR_PLANE_STRIDE = NEAR_ROW_STRIDE * (NEAR_ROWS + 2 * RADIUS),
  NEAR_ARRAY_STRIDE = NEAR_PLANE_STRIDE * (NEAR_PLANES + 2 * RADIUS),
  TALLY_STRIDE = ITEMS + 1,
  TALLY_FLOATS = (2 * N_SUMS + N_ARRAYS) * TALLY_STRIDE,
  LOCAL_FLOATS = N_NEAR * NEAR_ARRAY_STRIDE > TALLY_FLOATS ? N_NEAR *NEAR_ARRAY_STRIDE : TALLY_FLOATS,
};

/* Knuth's sum of two floats, which loses nothing. */
CONIFER_PORTABLE void add_exactly (float sum[2], float term) {
  float total = sum[0] + term, taken = total - sum[0];
  sum[1] += (sum[0] - (total - taken)) + (term - taken);
  sum[0] = total;
}

CONIFER_PORTABLE size_t offset_in (const ConiferClStep *call, ConiferClArray array, int column, int row,
                                   int plane) {
  return plane * array.plane_stride + (size_t) row * call->shape.width + column;
}

CONIFER_PORTABLE ConiferCellShares no_cell (const ConiferPoint *p, const STEP_VALUES *v,
                                            const STEP_ARGUMENTS *a) {
  ConiferCellShares none = { 0 };
  return none;
}

/* Each element works out all of its cells, as a card may have little local memory to share them in. */
CONIFER_PORTABLE void gather_cells (ConiferPoint *point, const float *arguments) {
  UNROLLED for (int corner = 0; corner < 8; corner++) {
    const int i = corner % 2, j = corner / 2 % 2, k = corner / 4;
    ConiferPoint first = *point;
    first.column -= i, first.row -= j, first.plane -= k;
    first.neighbourhood -= i + j * NEAR_ROW_STRIDE + k * NEAR_PLANE_STRIDE;
    const ConiferCellShares shares =
        STEP_CELL (&first, (const STEP_VALUES *) first.value, (const STEP_ARGUMENTS *) arguments);
    point->own_shares += shares.own[k][j][i];
    point->common_shares += shares.common;
  }
}

CONIFER_PORTABLE void run_at (const ConiferClStep *call, __global const float *table,
                              __local const float *neighbourhood, int column, int row, int plane,
                              ConiferClTotals *tally) {
  ConiferPoint point = { .column = column,
                         .row = call->shape.first_row + row,
                         .plane = call->shape.first_plane + plane * max (call->shape.plane_step, 1),
                         .columns = call->shape.width,
                         .rows = call->rows,
                         .planes = call->planes,
                         .neighbourhood = neighbourhood,
                         .row_stride = NEAR_ROW_STRIDE,
                         .plane_stride = NEAR_PLANE_STRIDE,
                         .array_stride = NEAR_ARRAY_STRIDE };
  UNROLLED for (int a = 0; a < N_ARRAYS; a++) {
    if (a < N_NEAR)
      point.value[a] = neighbourhood[a * NEAR_ARRAY_STRIDE];
    else if (IS (BROADCAST, a))
      point.value[a] = table[conifer_broadcast_index (&call->broadcasts[a], &point)];
    else if (IS (READ, a))
      point.value[a] = LOAD (call->arrays[a], offset_in (call, call->arrays[a], column, row, plane));
  }
  gather_cells (&point, call->arguments);
  STEP_BODY (&point, (STEP_VALUES *) point.value, (const STEP_ARGUMENTS *) call->arguments);
  UNROLLED for (int s = 0; s < N_SUMS; s++) {
    add_exactly (tally->sum[s], point.sum[s]);
  }
  UNROLLED for (int a = 0; a < N_ARRAYS; a++) {
    const ConiferClArray to = call->arrays[a];
    if (IS (WRITTEN, a) && !call->dry_run)
      store_element (to.data, to.element, to.written_unit, offset_in (call, to, column, row, plane),
                     point.value[a]);
    else if (IS (WRITTEN, a) && isfinite (point.value[a]))
      tally->peak[a] = fmax (tally->peak[a], fabs (point.value[a]));
  }
}

/* Where the planes beside the block end, the last one repeats. */
CONIFER_PORTABLE float load_near (const ConiferClStep *call, int array, int column, int row, int plane) {
  const ConiferClArray own = call->arrays[array], before = call->before[array], after = call->after[array];
  if (plane < 0 && before.planes > 0)
    return LOAD (before, offset_in (call, before, column, row, max (plane + before.planes, 0)));
  if (plane >= own.planes && after.planes > 0)
    return LOAD (after, offset_in (call, after, column, row, min (plane - own.planes, after.planes - 1)));
  return LOAD (own, offset_in (call, own, column, row, conifer_clamp_index (plane, own.planes)));
}

CONIFER_PORTABLE void load_tile (const ConiferClStep *call, int3 corner, __local float *tile) {
  for (int at = get_local_id (0); at < NEAR_ARRAY_STRIDE; at += ITEMS) {
    int column = conifer_clamp_index (corner.x + at % NEAR_ROW_STRIDE - RADIUS, call->shape.width);
    int row =
        conifer_clamp_index (corner.y + at % NEAR_PLANE_STRIDE / NEAR_ROW_STRIDE - RADIUS, call->shape.rows);
    UNROLLED for (int a = 0; a < N_NEAR; a++) {
      tile[a * NEAR_ARRAY_STRIDE + at] =
          load_near (call, a, column, row, corner.z + at / NEAR_PLANE_STRIDE - RADIUS);
    }
  }
}

CONIFER_PORTABLE void run_stencil (const ConiferClStep *call, __global const float *table,
                                   __local float *tile, ConiferClTotals *tally) {
  const ConiferBlock shape = call->shape;
  const uint across = divide_up (shape.width, NEAR_COLUMNS), down = divide_up (shape.rows, NEAR_ROWS);
  const int x = get_local_id (0) % NEAR_COLUMNS, y = get_local_id (0) / NEAR_COLUMNS;
  for (uint index = get_group_id (0); index < across * down * divide_up (shape.planes, NEAR_PLANES);
       index += get_num_groups (0)) {
    int3 corner = { index % across * NEAR_COLUMNS, index / across % down * NEAR_ROWS,
                    index / (across * down) * NEAR_PLANES };
    load_tile (call, corner, tile);
    barrier (CLK_LOCAL_MEM_FENCE);
    bool inside = corner.x + x < shape.width && corner.y + y < shape.rows;
    int depth = inside ? min ((int) NEAR_PLANES, shape.planes - corner.z) : 0;
    CONIFER_ROLLED for (int z = 0; z < depth; z++) {
      run_at (call, table,
              tile + (z + RADIUS) * NEAR_PLANE_STRIDE + (y + RADIUS) * NEAR_ROW_STRIDE + x + RADIUS,
              corner.x + x, corner.y + y, corner.z + z, tally);
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }
}

/* One work-item goes through each sum and each peak, always in the same order. */
CONIFER_PORTABLE void publish (const ConiferClTotals *tally, __local float *shared,
                               __global ConiferClTotals *totals) {
  const int item = get_local_id (0);
  UNROLLED for (int s = 0; s < 2 * N_SUMS; s++) {
    shared[s * TALLY_STRIDE + item] = tally->sum[s / 2][s % 2];
  }
  UNROLLED for (int a = 0; a < N_ARRAYS; a++) {
    shared[(2 * N_SUMS + a) * TALLY_STRIDE + item] = tally->peak[a];
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  if (totals && item < N_SUMS) {
    float sum[2] = { 0, 0 };
    for (int k = 0; k < ITEMS; k++) {
      add_exactly (sum, shared[2 * item * TALLY_STRIDE + k]);
      sum[1] += shared[(2 * item + 1) * TALLY_STRIDE + k];
    }
    vstore2 ((float2) (sum[0], sum[1]), 0, totals[get_group_id (0)].sum[item]);
  } else if (totals && item < N_SUMS + N_ARRAYS) {
    float peak = 0;
    for (int k = 0; k < ITEMS; k++)
      peak = fmax (peak, shared[(N_SUMS + item) * TALLY_STRIDE + k]);
    totals[get_group_id (0)].peak[item - N_SUMS] = peak;
  }
}

#define FOUR_BUFFERS(name) Buffer name##0, Buffer name##1, Buffer name##2, Buffer name##3
#define BIND_FOUR(arrays, name)                                                                              \
  BIND ((arrays)[0].data, name##0), BIND ((arrays)[1].data, name##1), BIND ((arrays)[2].data, name##2),      \
      BIND ((arrays)[3].data, name##3)

KERNEL run_step (ConiferClStepWords words, __global const float *table, __global ConiferClTotals *totals,
                 FOUR_BUFFERS (first), FOUR_BUFFERS (last), FOUR_BUFFERS (before), FOUR_BUFFERS (after)) {
  __local float shared[LOCAL_FLOATS];
  ConiferClStep call = unpack_ConiferClStep (words);
  BIND_FOUR (call.arrays, first);
  BIND_FOUR (call.arrays + 4, last);
  BIND_FOUR (call.before, before);
  BIND_FOUR (call.after, after);
  ConiferClTotals tally = { 0 };
  if (N_NEAR > 0) {
    run_stencil (&call, table, shared, &tally);
  } else {
    FOR_EACH_IN_BLOCK (call.shape) {
      run_at (&call, table, shared, column, row, plane, &tally);
    }
  }
  publish (&tally, shared, totals);
}
