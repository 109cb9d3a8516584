/* Takes a step through a block, tile by tile. */
#include "base/half.h"
#include "base/parallel.h"
#include "base/rounding.h"
#include "cpu/operations.h"
#include "cpu/row-storage.h"
#include "cpu/step-loop.h"

#include <string.h>

/* The division into tasks does not depend on the number of cores, so neither do the sums. */
enum { MOST_TASKS = 512, LEAST_TASK_ELEMENTS = 16384, LANES = 16 };

typedef struct {
  const ConiferStepCall *call;
  const ConiferStepKind *kind;
  gboolean totalling;
  size_t strips_across, n_strips, strips_a_task; /* a strip is a row of tiles */
  ConiferTotals totals[MOST_TASKS];
} Work;

typedef struct {
  int column, row, plane;
  int columns, rows, planes;
} Tile;

/* What a row's elements have from their cells. */
typedef struct {
  float own[CONIFER_TILE_COLUMNS], common[CONIFER_TILE_COLUMNS];
} Shares;

typedef struct {
  ConiferStepRow run;
  float read[CONIFER_STEP_ARRAYS][CONIFER_TILE_COLUMNS], written[CONIFER_STEP_ARRAYS][CONIFER_TILE_COLUMNS];
  float near[CONIFER_STEP_HALO * CONIFER_NEAR_ARRAY];
  Shares shares[2][CONIFER_TILE_ROWS];   /* of two planes by turns */
  double sums[CONIFER_STEP_SUMS][LANES]; /* in parts that need not wait for each other */
} Buffers;

CONIFER_VECTORISED static void add_terms (double *restrict lanes, const float *restrict terms, int count) {
  int i = 0;
  for (; i + LANES <= count; i += LANES)
    for (int lane = 0; lane < LANES; lane++)
      lanes[lane] += terms[i + lane];
  for (int lane = 0; i + lane < count; lane++)
    lanes[lane] += terms[i + lane];
}

/* To the largest finite magnitude. Those order as their bits do, and integer maxima vectorise. */
CONIFER_VECTORISED static float raise_maximum (float maximum, const float *values, int count) {
  int32_t most = (int32_t) ((ConiferFloatBits){ .value = maximum }).bits;
  for (int i = 0; i < count; i++) {
    int32_t bits = (int32_t) (((ConiferFloatBits){ .value = values[i] }).bits & 0x7fffffffU);
    bits = bits <= 0x7f7fffff ? bits : 0;
    most = bits > most ? bits : most;
  }
  return ((ConiferFloatBits){ .bits = (uint32_t) most }).value;
}

static float *near_row (Buffers *buffers, int array, int row, int plane) {
  return buffers->near + (ptrdiff_t) array * CONIFER_NEAR_ARRAY
         + (ptrdiff_t) (plane + CONIFER_STEP_RADIUS) * CONIFER_NEAR_PLANE
         + (ptrdiff_t) (row + CONIFER_STEP_RADIUS) * CONIFER_NEAR_ROW + CONIFER_STEP_RADIUS;
}

static void copy_surroundings (const Work *work, const Tile *tile, int array, Buffers *buffers) {
  int radius = work->kind->radius, width = work->call->blocks[0].width;
  int first = MAX (-radius, -tile->column), end = MIN (tile->columns + radius, width - tile->column);
  for (int plane = -radius; plane < tile->planes + radius; plane++) {
    int index = tile->plane + plane;
    const ConiferBlock *block = conifer_step_find_plane (work->call, array, &index);
    for (int row = -radius; row < tile->rows + radius; row++) {
      float *to = near_row (buffers, array, row, plane);
      size_t offset = conifer_block_offset (block, tile->column + first,
                                            conifer_clamp_index (tile->row + row, block->rows), index);
      const float *from = conifer_row_load (block, offset, end - first, to + first);
      if (from != to + first)
        memcpy (to + first, from, (size_t) (end - first) * sizeof *to);
      for (int column = -radius; column < first; column++)
        to[column] = to[first];
      for (int column = end; column < tile->columns + radius; column++)
        to[column] = to[end - 1];
    }
  }
}

static const float *broadcast_row (const ConiferStepCall *call, int array, const ConiferStepRow *run,
                                   float *buffer) {
  const float *from = call->table + conifer_broadcast_index (&call->broadcasts[array], &run->place.first);
  for (int i = 0; i < run->place.count; i++)
    buffer[i] = from[(ptrdiff_t) i * call->broadcasts[array].column_stride];
  return buffer;
}

/* From a column, row and plane of the tile to its last column. */
static void place_row (const Work *work, const Tile *tile, int column, int row, int plane, Buffers *buffers) {
  ConiferRowPlace *place = &buffers->run.place;
  const ConiferBlock *block = work->call->blocks;
  place->count = tile->columns - column;
  place->first.column = tile->column + column;
  place->first.row = block->first_row + tile->row + row;
  place->first.plane = block->first_plane + (tile->plane + plane) * MAX (block->plane_step, 1);
  place->first.neighbourhood = near_row (buffers, 0, row, plane) + column;
}

CONIFER_VECTORISED static void add_shares (Shares *restrict to, const ConiferCellRow *restrict cells,
                                           int plane, int row, int count) {
  for (int i = 0; i < count; i++) {
    to->own[i] += cells->own[plane][row][1][i] + cells->own[plane][row][0][i + 1];
    to->common[i] += cells->common[i] + cells->common[i + 1];
  }
}

/* Completes the shares of a plane, and begins those of the next. */
static void share_out_layer (const Work *work, const Tile *tile, int plane, Buffers *buffers) {
  ConiferCellRow cells;
  memset (buffers->shares[(plane + 1) % 2], 0, sizeof buffers->shares[0]);
  for (int row = -1; row < tile->rows; row++) {
    place_row (work, tile, -1, row, plane, buffers);
    work->kind->run_cells (&buffers->run, &cells);
    for (int k = plane < 0; k < 2; k++)
      for (int j = row < 0; j < 2 && row + j < tile->rows; j++)
        add_shares (&buffers->shares[(plane + k) % 2][row + j], &cells, k, j, tile->columns);
  }
}

static void open_row (const Work *work, const Tile *tile, int row, int plane, Buffers *buffers) {
  ConiferStepRow *run = &buffers->run;
  const ConiferBlock *blocks = work->call->blocks;
  place_row (work, tile, 0, row, plane, buffers);
  run->place.own_shares = buffers->shares[plane % 2][row].own;
  run->place.common_shares = buffers->shares[plane % 2][row].common;
  for (int a = 0; a < work->kind->n_arrays; a++) {
    size_t offset = conifer_block_offset (&blocks[a], tile->column, tile->row + row, tile->plane + plane);
    if (work->kind->access[a] == 'n')
      run->place.read[a] = near_row (buffers, a, row, plane);
    else if (work->kind->access[a] == 'b')
      run->place.read[a] = broadcast_row (work->call, a, run, buffers->read[a]);
    else if (conifer_access_reads (work->kind->access[a]))
      run->place.read[a] = conifer_row_load (&blocks[a], offset, run->place.count, buffers->read[a]);
    gboolean direct =
        blocks[a].data != NULL && blocks[a].element == CONIFER_ELEMENT_FLOAT && !work->call->dry_run;
    run->place.written[a] = direct ? (float *) blocks[a].data + offset : buffers->written[a];
  }
}

static void close_row (const Work *work, const Tile *tile, int row, int plane, Buffers *buffers,
                       ConiferTotals *totals) {
  const ConiferStepRow *run = &buffers->run;
  for (int a = 0; a < work->kind->n_arrays; a++) {
    if (!conifer_access_writes (work->kind->access[a]))
      continue;
    ConiferBlock block = work->call->blocks[a];
    block.unit = work->call->written_units[a];
    if (work->call->dry_run)
      totals->peak[a] = raise_maximum (totals->peak[a], run->place.written[a], run->place.count);
    else
      conifer_row_store (&block,
                         conifer_block_offset (&block, tile->column, tile->row + row, tile->plane + plane),
                         run->place.count, run->place.written[a]);
  }
  if (!work->totalling)
    return;
  for (int s = 0; s < work->kind->n_sums; s++)
    add_terms (buffers->sums[s], run->terms[s], run->place.count);
}

static void run_rows (const Work *work, const Tile *tile, Buffers *buffers, ConiferTotals *totals) {
  for (int a = 0; work->kind->access[a] == 'n'; a++)
    copy_surroundings (work, tile, a, buffers);
  for (int plane = -1; plane < tile->planes; plane++) {
    if (work->kind->run_cells != NULL)
      share_out_layer (work, tile, plane, buffers);
    for (int row = 0; row < tile->rows && plane >= 0; row++) {
      open_row (work, tile, row, plane, buffers);
      work->kind->run_row (&buffers->run);
      close_row (work, tile, row, plane, buffers, totals);
    }
  }
}

/* Without a stencil a strip is one row, so that memory is read in order. */
static Tile strip_shape (const ConiferStepKind *kind) {
  return kind->access[0] == 'n' ? (Tile){ .rows = CONIFER_TILE_ROWS, .planes = CONIFER_TILE_PLANES }
                                : (Tile){ .rows = 1, .planes = 1 };
}

static void run_task (size_t task, void *data) {
  Work *work = data;
  const ConiferStepCall *call = work->call;
  const ConiferBlock *block = &call->blocks[0];
  const Tile whole = strip_shape (work->kind);
  ConiferTotals totals = { 0 };
  Buffers buffers;
  buffers.run.place =
      (ConiferRowPlace){ .first = { .columns = block->width, .rows = call->rows, .planes = call->planes } };
  memcpy (buffers.run.place.arguments, call->arguments, sizeof buffers.run.place.arguments);
  memset (buffers.sums, 0, sizeof buffers.sums);
  size_t end = MIN ((task + 1) * work->strips_a_task, work->n_strips);
  for (size_t strip = task * work->strips_a_task; strip < end; strip++) {
    Tile tile = { .row = (int) (strip % work->strips_across) * whole.rows,
                  .plane = (int) (strip / work->strips_across) * whole.planes };
    tile.rows = MIN (whole.rows, block->rows - tile.row);
    tile.planes = MIN (whole.planes, block->planes - tile.plane);
    for (; tile.column < block->width; tile.column += CONIFER_TILE_COLUMNS) {
      tile.columns = MIN (CONIFER_TILE_COLUMNS, block->width - tile.column);
      run_rows (work, &tile, &buffers, &totals);
    }
  }
  for (int i = 0; i < CONIFER_STEP_SUMS * LANES; i++)
    totals.sum[i / LANES] += buffers.sums[i / LANES][i % LANES];
  work->totals[task] = totals;
}

gboolean conifer_cpu_step (ConiferDevice *device, const ConiferStepCall *call, ConiferTotals *totals,
                           GError **error) {
  const ConiferBlock *block = &call->blocks[0];
  Work work;
  work.call = call;
  work.kind = call->kind;
  work.totalling = totals != NULL && !call->dry_run;
  Tile strip = strip_shape (work.kind);
  work.strips_across = CONIFER_DIVIDE_UP ((size_t) block->rows, (size_t) strip.rows);
  work.n_strips = work.strips_across * CONIFER_DIVIDE_UP ((size_t) block->planes, (size_t) strip.planes);
  size_t strip_elements = (size_t) block->width * (size_t) strip.rows * (size_t) strip.planes;
  work.strips_a_task = MAX (CONIFER_DIVIDE_UP (work.n_strips, MOST_TASKS),
                            CONIFER_DIVIDE_UP (LEAST_TASK_ELEMENTS, strip_elements));

  size_t n_tasks = CONIFER_DIVIDE_UP (work.n_strips, work.strips_a_task);
  memset (work.totals, 0, n_tasks * sizeof *work.totals); /* for tasks that Stop leaves out */
  conifer_parallel_for (n_tasks, run_task, &work);
  for (size_t task = 0; task < n_tasks && totals != NULL; task++)
    conifer_totals_add (totals, &work.totals[task]);
  return TRUE;
}
