/* The steps of the shear-warp projector on the CPU. It computes in float at every precision. */
#include "base/error.h"
#include "base/parallel.h"
#include "cpu/projectors.h"
#include "cpu/shear-kernel.h"
#include "cpu/stack-access.h"
#include "cpu/vectors.h"
#include "device/warp-line.h"

#include <string.h>

#define UPDATES_PER_THREAD_AND_RUN 3e8
/* Detector columns are warped a cache line at a time, through a buffer of this many rows. */
#define COLUMNS_AT_ONCE 16
#define ROWS_AT_ONCE 512

typedef struct {
  ConiferShearProjector parent;
  void *scratch;
} CpuShear;

typedef struct {
  const ConiferShearBatch *batch;
  float keep;
} Warp;

static void *reserve (ConiferShearProjector *projector, size_t bytes, GError **error) {
  CpuShear *self = (CpuShear *) projector;
  if (bytes > projector->parent.host_bytes) {
    g_free (self->scratch);
    self->scratch = conifer_allocate (bytes, 1, error);
    projector->parent.host_bytes = self->scratch != NULL ? bytes : 0;
  }
  return self->scratch;
}

static ConiferStack sheet_stack (const ConiferShearBatch *batch) {
  return conifer_cpu_padded_stack (batch->images, batch->size[0], batch->size[1], batch->n_sheets);
}

static ConiferStack packed_stack (const ConiferShearBatch *batch) {
  return conifer_cpu_padded_stack (batch->packed, batch->slabs.size[0], batch->slabs.size[1],
                                   batch->packed_slabs.count);
}

/* Not by memset (), which GCC makes an instruction that is slow to start. */
CONIFER_PORTABLE void pad_row (float *row, int width) {
  G_STATIC_ASSERT (CONIFER_SHEAR_ROW_PADDING / 2 % LANES == 0);
#pragma GCC unroll 8
  for (int u = 0; u < CONIFER_SHEAR_ROW_PADDING / 2; u += LANES)
    *(LooseVector *) (row - LANES - u) = *(LooseVector *) (row + width + u) = (Vector){ 0 };
}

/* Eight columns of eight slabs of floats, where the memory runs across the slabs. */
CONIFER_PORTABLE void pack_square (const ConiferStack *from, const ConiferStack *to, int u, int w, int slab) {
  Vector square[LANES];
  for (int i = 0; i < LANES; i++)
    square[i] = *(const LooseVector *) ((float *) from->data + conifer_stack_offset (from, u + i, w, slab));
  conifer_cpu_transpose (square);
  for (int i = 0; i < LANES; i++)
    *(LooseVector *) ((float *) to->data + conifer_stack_offset (to, u, w, slab + i)) = square[i];
}

CONIFER_VECTORISED static void pack_row_of_slabs (size_t w, void *context) {
  const ConiferShearBatch *batch = context;
  const ConiferStack from = conifer_shear_batch_slabs (batch, batch->packed_slabs), to = packed_stack (batch);
  bool by_squares =
      from.element == CONIFER_ELEMENT_FLOAT && from.stride[2] == 1 && MIN (to.size[0], to.size[2]) >= LANES;
  for (int slab = 0; by_squares && slab < to.size[2]; slab += LANES)
    for (int u = 0; u < to.size[0]; u += LANES) /* the last ones overlap */
      pack_square (&from, &to, MIN (u, to.size[0] - LANES), (int) w, MIN (slab, to.size[2] - LANES));
  for (int slab = 0; slab < to.size[2]; slab++) {
    float *row = (float *) to.data + conifer_stack_offset (&to, 0, (int) w, slab);
    for (int u = 0; !by_squares && u < to.size[0]; u++)
      row[u] = conifer_stack_load (&from, conifer_stack_offset (&from, u, (int) w, slab));
    pad_row (row, to.size[0]);
  }
}

static void pack_slabs (ConiferShearProjector *self, const ConiferShearBatch *batch) {
  conifer_parallel_for ((size_t) batch->slabs.size[1], pack_row_of_slabs, (void *) batch);
}

static void shear_to_sheets (ConiferShearProjector *self, const ConiferShearBatch *batch, ConiferRange slabs,
                             bool add) {
  conifer_cpu_shear_planes (&(ConiferCpuShear){
      .batch = batch,
      .to_sheets = true,
      .sheets = sheet_stack (batch),
      .slabs =
          conifer_stack_planes (packed_stack (batch), slabs.first - batch->packed_slabs.first, slabs.count),
      .first_slab = slabs.first,
      .gain = conifer_shear_batch_gain (batch),
      .keep = add ? 1 : 0,
  });
}

static void shear_to_slabs (ConiferShearProjector *self, const ConiferShearBatch *batch, ConiferRange slabs,
                            float keep) {
  conifer_cpu_shear_planes (&(ConiferCpuShear){
      .batch = batch,
      .sheets = sheet_stack (batch),
      .slabs = conifer_shear_batch_slabs (batch, slabs),
      .first_slab = slabs.first,
      .gain = conifer_shear_batch_gain (batch),
      .keep = keep,
  });
}

static float *halfway_image (const ConiferShearBatch *batch, size_t index) {
  return batch->halfway + index * (size_t) batch->columns * (size_t) batch->size[1];
}

/* Between the rows of a sheet and the rows of its halfway image, which it weighs. */
CONIFER_PORTABLE void warp_across (const ConiferShearBatch *batch, size_t index, ConiferDirection direction) {
  const ConiferSheet *sheet = &batch->sheets[index];
  const ConiferStack images = sheet_stack (batch);
  int last_u = sheet->origin[0] + sheet->size[0] - 1, last_column = sheet->first_column + sheet->columns - 1;
  for (int row = 0; row < sheet->size[1]; row++) {
    int w = sheet->origin[1] + row;
    float *cells = (float *) images.data + conifer_stack_offset (&images, 0, row, (int) index);
    float *halfway = halfway_image (batch, index) + (ptrdiff_t) row * sheet->columns;
    if (direction == CONIFER_PROJECT)
      conifer_warp_line (&sheet->across, w, direction,
                         (ConiferLineInput){ cells, 1, sheet->origin[0], last_u },
                         (ConiferLineOutput){ halfway, 1, sheet->first_column, last_column });
    ConiferRowWeights weights = conifer_sheet_row_weights (sheet, w, direction == CONIFER_BACKPROJECT_FDK);
    for (int column = 0; column < sheet->columns; column++)
      halfway[column] *= conifer_row_weight (&weights, sheet->first_column + column);
    if (direction != CONIFER_PROJECT) {
      conifer_warp_line (&sheet->across, w, direction,
                         (ConiferLineInput){ halfway, 1, sheet->first_column, last_column },
                         (ConiferLineOutput){ cells, 1, sheet->origin[0], last_u });
      pad_row (cells, sheet->size[0]);
    }
  }
}

CONIFER_VECTORISED static void warp_sheet_to_detector (size_t index, void *context) {
  const Warp *warp = context;
  const ConiferShearBatch *batch = warp->batch;
  const ConiferSheet *sheet = &batch->sheets[index];
  const ConiferStack detector = conifer_shear_batch_detector (batch);
  warp_across (batch, index, CONIFER_PROJECT);

  float pixels[ROWS_AT_ONCE][COLUMNS_AT_ONCE];
  for (int top = 0; top < detector.size[1]; top += ROWS_AT_ONCE)
    for (int left = 0; left < detector.size[0]; left += COLUMNS_AT_ONCE) {
      int rows = MIN (ROWS_AT_ONCE, detector.size[1] - top),
          columns = MIN (COLUMNS_AT_ONCE, detector.size[0] - left);
      int first_row = batch->call->projections.first_row + top;
      memset (pixels, 0, (size_t) rows * sizeof pixels[0]);
      for (int column = MAX (left, sheet->first_column);
           column < MIN (left + columns, sheet->first_column + sheet->columns); column++)
        conifer_warp_line (&sheet->down, column, CONIFER_PROJECT,
                           (ConiferLineInput){ halfway_image (batch, index) + (column - sheet->first_column),
                                               sheet->columns, sheet->origin[1],
                                               sheet->origin[1] + sheet->size[1] - 1 },
                           (ConiferLineOutput){ &pixels[0][column - left], COLUMNS_AT_ONCE, first_row,
                                                first_row + rows - 1 });
      for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
          conifer_stack_update (&detector,
                                conifer_stack_offset (&detector, left + column, top + row, sheet->plane),
                                warp->keep, pixels[row][column]);
    }
}

CONIFER_VECTORISED static void warp_detector_to_sheet (size_t index, void *context) {
  const ConiferShearBatch *batch = context;
  const ConiferSheet *sheet = &batch->sheets[index];
  const ConiferStack detector = conifer_shear_batch_detector (batch);
  ConiferDirection direction = batch->call->direction;
  int first_row = batch->call->projections.first_row;

  g_autofree float *pixels = g_new0 (float, (size_t) detector.size[1]);
  for (int k = 0; k < sheet->columns; k++) {
    int column = sheet->first_column + k;
    for (int row = 0; row < detector.size[1]; row++)
      pixels[row] =
          conifer_stack_load (&detector, conifer_stack_offset (&detector, column, row, sheet->plane));
    conifer_warp_line (&sheet->down, column, direction,
                       (ConiferLineInput){ pixels, 1, first_row, first_row + detector.size[1] - 1,
                                           batch->repeat_top, batch->repeat_bottom },
                       (ConiferLineOutput){ halfway_image (batch, index) + k, sheet->columns,
                                            sheet->origin[1], sheet->origin[1] + sheet->size[1] - 1 });
  }
  warp_across (batch, index, direction);
}

static void warp_to_detector (ConiferShearProjector *self, const ConiferShearBatch *batch, float keep) {
  conifer_parallel_for ((size_t) batch->n_sheets, warp_sheet_to_detector, &(Warp){ batch, keep });
}

static void warp_to_sheets (ConiferShearProjector *self, const ConiferShearBatch *batch) {
  conifer_parallel_for ((size_t) batch->n_sheets, warp_detector_to_sheet, (void *) batch);
}

static void free_projector (ConiferProjector *projector) {
  CpuShear *self = (CpuShear *) projector;
  conifer_shear_projector_clear (&self->parent);
  g_free (self->scratch);
  g_free (self);
}

ConiferProjector *conifer_cpu_shear_new (const ConiferProjectorInfo *info, GError **error) {
  static const ConiferShearSteps steps = {
    .reserve = reserve,
    .pack_slabs = pack_slabs,
    .shear_to_sheets = shear_to_sheets,
    .warp_to_detector = warp_to_detector,
    .warp_to_sheets = warp_to_sheets,
    .shear_to_slabs = shear_to_slabs,
  };
  ConiferShearProjector shear = {
    .parent = { .apply = conifer_shear_projector_apply, .free = free_projector, .form = "shear-cpu" },
    .steps = &steps,
    .packed_element_bytes = sizeof (float),
    .updates_per_run = UPDATES_PER_THREAD_AND_RUN * conifer_parallel_threads (),
  };
  if (!conifer_shear_projector_init (&shear, info, error))
    return NULL;
  CpuShear *self = g_new0 (CpuShear, 1);
  self->parent = shear;
  return &self->parent.parent;
}
