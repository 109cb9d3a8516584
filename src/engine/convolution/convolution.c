/* A convolution made of steps, so that every back end has it. A tile of the output and the window of the
 * input that reaches it lie side by side in a stage, as floats in rows of one length. Each patch of 5 x 5
 * taps is then one stencil on the window, taken from an address that is moved by the patch's place in the
 * kernel. */
#include "engine/step.h"

typedef struct {
  float taps[25];
} ConiferPatch;

CONIFER_PORTABLE float conifer_patch_line (const ConiferPoint *p, const float *x, const ConiferPatch *patch,
                                           int row) {
  int middle = 5 * row + 12;
  return patch->taps[middle - 2] * conifer_near (p, x, -2, row, 0)
         + patch->taps[middle - 1] * conifer_near (p, x, -1, row, 0)
         + patch->taps[middle] * conifer_near (p, x, 0, row, 0)
         + patch->taps[middle + 1] * conifer_near (p, x, 1, row, 0)
         + patch->taps[middle + 2] * conifer_near (p, x, 2, row, 0);
}

CONIFER_STENCIL (convolve_patch, 2, (x, y), "nu", 0, ConiferPatch patch) {
  v->y += conifer_patch_line (p, &v->x, &a->patch, -2) + conifer_patch_line (p, &v->x, &a->patch, -1)
          + conifer_patch_line (p, &v->x, &a->patch, 0) + conifer_patch_line (p, &v->x, &a->patch, 1)
          + conifer_patch_line (p, &v->x, &a->patch, 2);
}

#ifndef CONIFER_STEPS_ONLY
#include "engine/convolution/convolution.h"

#include "base/rounding.h"
#include "engine/operation.h"
#include "engine/scaling.h"
#include "engine/transfer.h"

#include <string.h>

enum { COLUMNS, ROWS, PLANES };
enum { MARGIN = 2, PATCH = 2 * MARGIN + 1 };
static const int PATCH_SIZE[3] = { PATCH, PATCH, 1 };

/* output (p) = the sum over t, counted from 0, of weights (t) input (p + t + offset). Planes are counted
 * among the views in use. */
typedef struct {
  ConiferOperation operation;
  ConiferKernel *weights;
  int offset[3];
  ConiferViews views;
  double norm;
} Convolution;

typedef struct {
  int first[3], count[3];
} Box;

/* The largest tile, and the largest part of the weights that is applied to it from one window. */
typedef struct {
  int tile[3], part[3];
} Tiling;

ConiferKernel *conifer_kernel_new (const int size[3]) {
  size_t count = (size_t) size[0] * (size_t) size[1] * (size_t) size[2];
  ConiferKernel *kernel = g_malloc0 (sizeof *kernel + count * sizeof (float));
  memcpy (kernel->size, size, sizeof kernel->size);
  return kernel;
}

static ConiferBlock floats_at (float *data, int columns, int rows, int planes) {
  ConiferBlock shape = { .width = columns, .rows = rows, .planes = planes, .plane_step = 1 };
  return conifer_block_dense (shape, data, CONIFER_ELEMENT_FLOAT);
}

/* With a spare row, into which a patch's moved address runs. */
static ConiferBlock window_at (float *data, const int tile[3], const int part[3]) {
  return floats_at (data, tile[COLUMNS] + part[COLUMNS] - 1, tile[ROWS] + part[ROWS],
                    tile[PLANES] + part[PLANES] - 1);
}

/* The tile, within a margin where the stencil leaves nonsense. */
static ConiferBlock sums_at (float *data, const int tile[3], const int part[3]) {
  return floats_at (data, tile[COLUMNS] + part[COLUMNS] - 1, tile[ROWS] + 2 * MARGIN, tile[PLANES]);
}

static size_t bytes_of (const Tiling *tiling) {
  ConiferBlock window = window_at (NULL, tiling->tile, tiling->part);
  ConiferBlock sums = sums_at (NULL, tiling->tile, tiling->part);
  return conifer_block_bytes (&window) + conifer_block_bytes (&sums);
}

/* Halves the tile where that wastes least, until it is smaller than the part, which is then halved instead.
 */
static gboolean shrink (Tiling *tiling) {
  static const double LEAST_WASTE[3] = { 64, 0, 0 }; /* short rows are slow */
  int across = -1, longest = 0;
  double most = 0;
  for (int axis = 0; axis < 3; axis++) {
    double worth = tiling->tile[axis] / (LEAST_WASTE[axis] + tiling->part[axis] - 0.99);
    if (tiling->tile[axis] > 1 && worth > most) {
      most = worth;
      across = axis;
    }
    if (tiling->part[axis] / PATCH_SIZE[axis] > tiling->part[longest] / PATCH_SIZE[longest])
      longest = axis;
  }
  int patches = tiling->part[longest] / PATCH_SIZE[longest];
  if (patches > 1 && (across < 0 || tiling->tile[across] < tiling->part[across]))
    tiling->part[longest] = (patches + 1) / 2 * PATCH_SIZE[longest];
  else if (across >= 0)
    tiling->tile[across] = (tiling->tile[across] + 1) / 2;
  return patches > 1 || across >= 0;
}

static Tiling choose_tiling (const Box *output, const ConiferKernel *weights, size_t room_bytes) {
  Tiling tiling;
  for (int axis = 0; axis < 3; axis++) {
    tiling.tile[axis] = output->count[axis];
    tiling.part[axis] = CONIFER_ROUND_UP (weights->size[axis], PATCH_SIZE[axis]);
  }
  while (bytes_of (&tiling) > room_bytes && shrink (&tiling))
    ;
  g_assert (bytes_of (&tiling) <= room_bytes);
  return tiling;
}

/* The pieces of a box in turn, from an index of 0; FALSE past the last. */
static gboolean find_piece (const Box *whole, const int size[3], size_t index, Box *piece) {
  for (int axis = 0; axis < 3; axis++) {
    size_t across = (size_t) CONIFER_DIVIDE_UP (whole->count[axis], size[axis]);
    int start = (int) (index % across) * size[axis];
    piece->first[axis] = whole->first[axis] + start;
    piece->count[axis] = MIN (size[axis], whole->count[axis] - start);
    index /= across;
  }
  return index == 0;
}

/* A block has whole rows, but its planes may lie any distance apart. So one layer of a box, which starts at
 * this corner of the block, is a block whose planes are single rows. */
static ConiferBlock layer_of (ConiferBlock block, const int corner[3], const int count[3], int index) {
  gboolean by_planes = count[PLANES] <= count[ROWS];
  size_t offset = conifer_block_offset (&block, corner[COLUMNS], corner[ROWS] + (by_planes ? 0 : index),
                                        corner[PLANES] + (by_planes ? index : 0));
  return (ConiferBlock){ .data = (char *) block.data + offset * conifer_element_bytes (block.element),
                         .element = block.element,
                         .unit = block.unit,
                         .width = count[COLUMNS],
                         .rows = 1,
                         .planes = count[by_planes ? ROWS : PLANES],
                         .plane_stride = by_planes ? (size_t) block.width : block.plane_stride,
                         .plane_step = 1 };
}

static void copy_box (ConiferWorker *worker, ConiferBlock to, const int to_corner[3], ConiferBlock from,
                      const int from_corner[3], const int count[3]) {
  for (int i = 0; i < MIN (count[PLANES], count[ROWS]) && worker->error == NULL; i++)
    conifer_worker_convert (worker, layer_of (to, to_corner, count, i),
                            layer_of (from, from_corner, count, i));
}

static Box box_of (const Convolution *self, const ConiferBlock *block) {
  return (Box){ { 0, block->first_row, (block->first_plane - self->views.first) / block->plane_step },
                { block->width, block->rows, block->planes } };
}

/* What these weights take from the input for this part of the output, were the input endless. */
static Box window_for (const Convolution *self, const Box *output, const Box *weights) {
  Box window;
  for (int axis = 0; axis < 3; axis++) {
    window.first[axis] = output->first[axis] + weights->first[axis] + self->offset[axis];
    window.count[axis] = output->count[axis] + weights->count[axis] - 1;
  }
  return window;
}

static Box all_weights (const Convolution *self) {
  const int *size = self->weights->size;
  return (Box){ .count = { size[0], size[1], size[2] } };
}

static ConiferRange range_of (const Box *box, int axis) {
  return (ConiferRange){ box->first[axis], box->count[axis] };
}

/* The input's whole rows within a window. */
static ConiferBlock rows_in (const Convolution *self, const Box *window) {
  ConiferBlock whole = conifer_array_shape (self->operation.input, self->views);
  ConiferRange planes = conifer_range_overlap (range_of (window, PLANES), (ConiferRange){ 0, whole.planes });
  whole = conifer_block_cut (whole, planes.first, planes.count);
  return conifer_block_crop (whole, range_of (window, ROWS), conifer_block_span (&whole));
}

static ConiferBlock reach (const ConiferOperation *operation, ConiferBlock output) {
  const Convolution *self = (const Convolution *) operation;
  Box own = box_of (self, &output), weights = all_weights (self), window = window_for (self, &own, &weights);
  return rows_in (self, &window);
}

static void load_window (const Convolution *self, ConiferWorker *worker, const Box *window, ConiferBlock to) {
  ConiferBlock rows = rows_in (self, window);
  ConiferRange columns = conifer_range_overlap (range_of (window, COLUMNS), (ConiferRange){ 0, rows.width });
  conifer_worker_clear (worker, to);
  if (conifer_block_is_empty (&rows) || columns.count == 0)
    return;
  int batch = conifer_worker_batch (worker, self->operation.input, rows);
  for (int first = 0; first < rows.planes && !conifer_worker_has_stopped (worker); first += batch) {
    ConiferBlock from =
        conifer_worker_borrow (worker, self->operation.input, conifer_block_cut (rows, first, batch));
    Box found = box_of (self, &from);
    const int corner[3] = { columns.first - window->first[COLUMNS], found.first[ROWS] - window->first[ROWS],
                            found.first[PLANES] - window->first[PLANES] };
    copy_box (worker, to, corner, from, (const int[]){ columns.first, 0, 0 },
              (const int[]){ columns.count, from.rows, from.planes });
    conifer_worker_release_stages (worker, CONIFER_QUEUE_COMPUTE);
  }
}

/* FALSE where all its taps are zero. */
static gboolean take_patch (const ConiferKernel *weights, const Box *place, ConiferPatch *patch) {
  const int *size = weights->size, *first = place->first;
  gboolean any = FALSE;
  *patch = (ConiferPatch){ 0 };
  for (int row = 0; row < place->count[ROWS]; row++)
    for (int column = 0; column < place->count[COLUMNS]; column++) {
      size_t line = (size_t) first[PLANES] * (size_t) size[ROWS] + (size_t) (first[ROWS] + row);
      float tap = weights->taps[line * (size_t) size[COLUMNS] + (size_t) (first[COLUMNS] + column)];
      patch->taps[row * PATCH + column] = tap;
      any |= tap != 0;
    }
  return any;
}

static void apply_part (const Convolution *self, ConiferWorker *worker, const Box *part, ConiferBlock window,
                        ConiferBlock sums) {
  Box place;
  for (size_t i = 0; find_piece (part, PATCH_SIZE, i, &place) && !conifer_worker_has_stopped (worker); i++) {
    ConiferPatch patch;
    if (!take_patch (self->weights, &place, &patch))
      continue;
    ConiferBlock moved = sums;
    moved.plane_stride = window.plane_stride;
    moved.data = (float *) window.data
                 + conifer_block_offset (&window, place.first[COLUMNS] - part->first[COLUMNS],
                                         place.first[ROWS] - part->first[ROWS],
                                         place.first[PLANES] - part->first[PLANES]);
    ConiferStepCall call = { .kind = &conifer_step_convolve_patch, .rows = sums.rows, .planes = sums.planes };
    memcpy (call.arguments, &patch, sizeof patch);
    conifer_worker_step (worker, &call, (ConiferBlock *const[]){ &moved, &sums }, NULL);
  }
}

/* Returns the sums, in the stage. */
static ConiferBlock convolve_tile (const Convolution *self, ConiferWorker *worker, const Box *tile,
                                   const int part_size[3], float *stage) {
  ConiferBlock sums = sums_at (stage, tile->count, part_size);
  ConiferBlock window = window_at (stage + sums.plane_stride * (size_t) sums.planes, tile->count, part_size);
  conifer_worker_clear (worker, sums);
  Box weights = all_weights (self), part;
  for (size_t i = 0; find_piece (&weights, part_size, i, &part) && worker->error == NULL; i++) {
    Box wanted = window_for (self, tile, &part);
    load_window (self, worker, &wanted, window);
    apply_part (self, worker, &part, window, sums);
  }
  return sums;
}

static void convolve_block (const ConiferOperation *operation, ConiferWorker *worker,
                            ConiferBlock *const *blocks) {
  const Convolution *self = (const Convolution *) operation;
  ConiferBlock reached = reach (operation, *blocks[0]);
  conifer_scaling_look_up (operation->input, &reached);
  ConiferSum sum = conifer_sum_begin (worker, blocks[0], 0);
  conifer_sum_expect (&sum, self->norm * conifer_block_bound (&reached));
  conifer_sum_take_keep (&sum);

  Box own = box_of (self, blocks[0]), tile;
  Tiling tiling =
      choose_tiling (&own, self->weights, MIN (worker->share->staging_bytes, CONIFER_MOST_CONVOLUTION_BYTES));
  float *stage = conifer_worker_get_stage (worker, 2);
  for (size_t i = 0; find_piece (&own, tiling.tile, i, &tile) && !conifer_worker_has_stopped (worker); i++) {
    ConiferBlock sums = convolve_tile (self, worker, &tile, tiling.part, stage);
    const int corner[3] = { tile.first[COLUMNS], tile.first[ROWS] - own.first[ROWS],
                            tile.first[PLANES] - own.first[PLANES] };
    copy_box (worker, *blocks[0], corner, sums, (const int[]){ MARGIN, MARGIN, 0 }, tile.count);
  }
  conifer_sum_end (&sum);
}

static void clear_convolution (ConiferOperation *operation) {
  g_free (((Convolution *) operation)->weights);
}

static gboolean is_well_formed (const ConiferArray *output, const ConiferArray *input,
                                const ConiferKernel *kernel, ConiferViews views) {
  for (int axis = 0; axis < 3; axis++)
    if (kernel->size[axis] % 2 != 1 || (output->size[axis] - input->size[axis]) % 2 != 0)
      return FALSE;
  gboolean by_view = output->space == CONIFER_SPACE_PROJECTIONS && input->space == output->space
                     && kernel->size[PLANES] == 1;
  return output != input && output->engine == input->engine && !conifer_array_is_small (output)
         && !conifer_array_is_small (input) && (by_view || (views.first == 0 && views.step <= 1));
}

static void convolve (ConiferArray *output, ConiferArray *input, const ConiferKernel *kernel,
                      ConiferViews views, gboolean transposed) {
  g_return_if_fail (is_well_formed (output, input, kernel, views));
  Convolution *self = g_new (Convolution, 1);
  *self = (Convolution){ .weights = conifer_kernel_new (kernel->size), .views = views };
  self->operation = (ConiferOperation){
    .run = convolve_block,
    .clear = clear_convolution,
    .arrays = { output },
    .access = "w",
    .shape = conifer_array_shape (output, views),
    .input = input,
    .reach = reach,
  };
  for (size_t i = 0, count = conifer_kernel_count (kernel); i < count; i++) {
    self->weights->taps[i] = kernel->taps[transposed ? i : count - 1 - i];
    self->norm += fabsf (kernel->taps[i]);
  }
  for (int axis = 0; axis < 3; axis++)
    self->offset[axis] = (input->size[axis] - output->size[axis]) / 2 - kernel->size[axis] / 2;

  /* The input is borrowed from its home, so it must not be in the same pass. */
  gboolean alone = input->space == output->space;
  if (alone)
    conifer_engine_flush (output->engine);
  conifer_operation_queue (&self->operation);
  if (alone)
    conifer_engine_flush (output->engine);
}

void conifer_convolve (ConiferArray *output, ConiferArray *input, const ConiferKernel *kernel,
                       ConiferViews views) {
  convolve (output, input, kernel, views, FALSE);
}

void conifer_convolve_transposed (ConiferArray *output, ConiferArray *input, const ConiferKernel *kernel,
                                  ConiferViews views) {
  convolve (output, input, kernel, views, TRUE);
}
#endif
