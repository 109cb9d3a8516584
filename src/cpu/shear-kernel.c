/* The scale stays near one, so along a row the weights of eight neighbouring targets lie on a few diagonals:
 * each is an unaligned load and a multiply-add, with no gather and no permute. */
#include "cpu/shear-kernel.h"

#include "base/parallel.h"
#include "base/rounding.h"
#include "cpu/stack-access.h"
#include "cpu/vectors.h"

#include <string.h>

typedef int Mask __attribute__ ((vector_size (LANES * sizeof (int))));

/* A tile's sums stay in the first-level cache, and the sources that its planes share in the second. */
#define TILE_STRIPS 16
#define TILE_ROWS 32
#define TILE_PLANES LANES
#define SOURCES_AT_ONCE 8
#define MAX_SOURCE_ROWS (TILE_ROWS * 3 / 2 + 4)
#define MAX_DIAGONALS 6

/* ThreadSanitizer would spend most of its time on sums that no other thread can see. */
#ifdef __SANITIZE_THREAD__
#define ON_OWN_STACK static __attribute__ ((no_sanitize ("thread")))
#else
#define ON_OWN_STACK CONIFER_PORTABLE
#endif

typedef struct {
  Vector strips[TILE_STRIPS][TILE_ROWS];
  Vector stagger[2]; /* or the same row of every tile would share one set of the cache */
} Tile;

typedef struct {
  const float *data;
  ptrdiff_t pitch;
  int width, rows;
} Source;

/* The weights from source rows to a tile's rows. */
typedef struct {
  int first_source_row, source_rows;
  int first, end; /* the tile's rows that see the source */
  int start[TILE_ROWS];
  float weights[TILE_ROWS][3];
} RowWeights;

CONIFER_PORTABLE int floor_to_int (double value) {
  int whole = (int) value;
  return whole - (value < whole);
}

CONIFER_PORTABLE void weigh_rows (RowWeights *rows, double scale, double at, int count, const Source *source,
                                  float gain) {
  double low = at - scale / 2 + 0.5; /* of the first row, where source row k runs from k to k + 1 */
  rows->first = (int) CLAMP (-low / scale, 0, count);
  rows->end = (int) CLAMP ((source->rows - low) / scale + 1, 0, count);
  rows->first_source_row = floor_to_int (low + scale * rows->first);
  float origin = (float) (low - rows->first_source_row), width = (float) scale;
  rows->source_rows = 0;
  for (int row = rows->first; row < rows->end; row++) {
    float edge = conifer_clamp (origin + width * (float) row, 0, 2 * TILE_ROWS);
    int start = (int) edge;
    float first = conifer_clamp ((float) (start + 1) - edge, 0, width);
    float second = conifer_clamp (width - first, 0, 1);
    rows->start[row] = start;
    rows->weights[row][0] = gain * first;
    rows->weights[row][1] = gain * second;
    rows->weights[row][2] = gain * (width - first - second);
    rows->source_rows = start + 3;
  }
}

CONIFER_PORTABLE void sum_diagonals (Vector *restrict sums, const float *row, ptrdiff_t pitch, int count,
                                     const Vector *weights, const int diagonals) {
  for (int k = 0; k < count; k++, row += pitch) {
    Vector sum = weights[0] * *(const LooseVector *) row;
    for (int d = 1; d < diagonals; d++)
      sum += weights[d] * *(const LooseVector *) (row + d);
    sums[k] = sum;
  }
}

/* Resamples source rows onto one strip of targets, the first of which lies at `at`. */
CONIFER_PORTABLE void resample_rows (Vector *restrict sums, const float *row, ptrdiff_t pitch, int count,
                                     double scale, double at) {
  double reach = (1 + scale) / 2, drift = (scale - 1) * (LANES - 1);
  int first = floor_to_int (at + MIN (drift, 0) - reach) + 1;
  int diagonals = -floor_to_int (-(at + MAX (drift, 0) + reach)) - first;

  const Vector lanes = { 0, 1, 2, 3, 4, 5, 6, 7 }, plateau = lanes * 0 + (float) MIN (scale, 1);
  Vector offsets = lanes * (float) (scale - 1) + (float) (at - first), weights[MAX_DIAGONALS];
  for (int d = 0; d < MAX_DIAGONALS; d++) {
    Vector overlap = (float) reach - (Vector) ((Mask) (offsets - (float) d) & INT32_MAX);
    Mask flat = overlap > plateau;
    weights[d] = (Vector) ((((Mask) overlap & ~flat) | ((Mask) plateau & flat)) & (overlap > 0));
  }
  row += first;
  if (diagonals <= 2)
    sum_diagonals (sums, row, pitch, count, weights, 2);
  else if (diagonals == 3)
    sum_diagonals (sums, row, pitch, count, weights, 3);
  else if (diagonals == 4)
    sum_diagonals (sums, row, pitch, count, weights, 4);
  else
    sum_diagonals (sums, row, pitch, count, weights, MAX_DIAGONALS);
}

ON_OWN_STACK void add_rows (Vector *restrict strip, const Vector *restrict resampled, const RowWeights *rows,
                            const bool three_taps) {
  for (int row = rows->first; row < rows->end; row++) {
    const Vector *from = resampled + rows->start[row];
    Vector sum = strip[row] + rows->weights[row][0] * from[0] + rows->weights[row][1] * from[1];
    strip[row] = three_taps ? sum + rows->weights[row][2] * from[2] : sum;
  }
}

CONIFER_VECTORISED static void add_source (Tile *tile, int width, int height, const Source *source,
                                           ConiferShear shear, float gain) {
  RowWeights rows;
  weigh_rows (&rows, shear.scale, shear.at[1], height, source, gain);
  int first = MAX (0, -rows.first_source_row),
      end = MIN (rows.source_rows, source->rows - rows.first_source_row);
  if (end <= first)
    return;

  Vector resampled[MAX_SOURCE_ROWS];
  memset (resampled, 0, (size_t) first * sizeof (Vector));
  memset (resampled + end, 0, (size_t) (rows.source_rows - end) * sizeof (Vector));
  const float *first_row = source->data + (rows.first_source_row + first) * source->pitch;
  for (int strip = 0; strip * LANES < width; strip++) {
    double at = shear.at[0] + shear.scale * (strip * LANES);
    if (at + shear.scale * LANES < -1 || at > source->width + 1)
      continue;
    resample_rows (resampled + first, first_row, source->pitch, end - first, shear.scale, at);
    if (shear.scale > 1)
      add_rows (tile->strips[strip], resampled, &rows, true);
    else
      add_rows (tile->strips[strip], resampled, &rows, false);
  }
}

static void add_pair (const ConiferCpuShear *work, Tile *tile, const int corner[2], int target, int source) {
  const ConiferSheet *sheet = &work->batch->sheets[work->to_sheets ? target : source];
  int slab = work->first_slab + (work->to_sheets ? source : target);
  if (slab < sheet->first_slab || slab >= sheet->end_slab || sheet->columns == 0)
    return;

  const ConiferStack *from = work->to_sheets ? &work->slabs : &work->sheets;
  const int *source_size = work->to_sheets ? work->slabs.size : sheet->size;
  const int *target_size = work->to_sheets ? sheet->size : work->slabs.size;
  const int *target_origin = work->to_sheets ? sheet->origin : work->batch->slab_origin;
  int tile_origin[2] = { target_origin[0] + corner[0], target_origin[1] + corner[1] };
  ConiferShear shear =
      work->to_sheets
          ? conifer_shear_between (conifer_sheet_to_slab (sheet, slab), tile_origin, work->batch->slab_origin)
          : conifer_shear_between (conifer_slab_to_sheet (sheet, slab), tile_origin, sheet->origin);
  int width = MIN (TILE_STRIPS * LANES, target_size[0] - corner[0]),
      height = MIN (TILE_ROWS, target_size[1] - corner[1]);
  Source plane = { (const float *) from->data + source * from->stride[2], from->stride[1], source_size[0],
                   source_size[1] };
  bool for_fdk = work->batch->call->direction == CONIFER_BACKPROJECT_FDK;
  if (width > 0 && height > 0)
    add_source (tile, width, height, &plane, shear,
                conifer_shear_gain (sheet, (float) shear.scale, work->to_sheets, for_fdk));
}

CONIFER_PORTABLE void store_line (const ConiferStack *to, ptrdiff_t offset, ptrdiff_t stride, int count,
                                  float keep, const Vector *sums) {
  if (to->element == CONIFER_ELEMENT_FLOAT && stride == 1 && count == LANES) {
    LooseVector *stored = (LooseVector *) ((float *) to->data + offset);
    *stored = keep != 0 ? *sums + keep * *stored : *sums;
    return;
  }
  for (int lane = 0; lane < count; lane++)
    conifer_stack_update (to, offset + lane * stride, keep, (*sums)[lane]);
}

/* By squares of eight columns and planes, along whichever of the two the memory runs. */
CONIFER_VECTORISED static void store_tiles (const ConiferCpuShear *work, const Tile *tiles,
                                            const int corner[3], int planes) {
  const ConiferStack to = work->to_sheets ? work->sheets : work->slabs;
  int width = MIN (TILE_STRIPS * LANES, to.size[0] - corner[0]),
      height = MIN (TILE_ROWS, to.size[1] - corner[1]), along = to.stride[2] == 1 ? 2 : 0;
  float gain = work->gain, keep = work->keep;
  for (int row = 0; row < height; row++)
    for (int u = 0; u < width; u += LANES) {
      ptrdiff_t offset = conifer_stack_offset (&to, corner[0] + u, corner[1] + row, corner[2]);
      const int size[3] = { MIN (LANES, width - u), 1, planes };
      Vector square[LANES];
      for (int plane = 0; plane < LANES; plane++)
        square[plane] = tiles[MIN (plane, planes - 1)].strips[u / LANES][row] * gain;
      if (along == 2)
        conifer_cpu_transpose (square);
      for (int line = 0; line < size[2 - along]; line++)
        store_line (&to, offset + line * to.stride[2 - along], to.stride[along], size[along], keep,
                    &square[line]);
    }
}

static const int tile_size[3] = { TILE_STRIPS * LANES, TILE_ROWS, TILE_PLANES };

static size_t tiles_along (const ConiferCpuShear *work, int axis) {
  int size = (work->to_sheets ? work->sheets : work->slabs).size[axis];
  return (size_t) CONIFER_DIVIDE_UP (size, tile_size[axis]);
}

static void shear_tile (size_t index, void *context) {
  const ConiferCpuShear *work = context;
  int corner[3];
  for (int axis = 2, k = 0; k < 3; axis = k++) { /* planes first: they read the same band of the sources */
    corner[axis] = (int) (index % tiles_along (work, axis)) * tile_size[axis];
    index /= tiles_along (work, axis);
  }
  int sources = (work->to_sheets ? work->slabs : work->sheets).size[2];
  int planes = MIN (TILE_PLANES, (work->to_sheets ? work->sheets : work->slabs).size[2] - corner[2]);

  Tile tiles[TILE_PLANES];
  /* Only the strips that are stored, as a small problem would spend its time clearing the rest. */
  int width = (work->to_sheets ? work->sheets : work->slabs).size[0] - corner[0];
  size_t strips = (size_t) MIN (TILE_STRIPS, CONIFER_DIVIDE_UP (width, LANES));
  for (int plane = 0; plane < planes; plane++)
    memset (tiles[plane].strips, 0, strips * sizeof tiles[plane].strips[0]);
  for (int first = 0; first < sources; first += SOURCES_AT_ONCE)
    for (int plane = 0; plane < planes; plane++)
      for (int source = first; source < MIN (first + SOURCES_AT_ONCE, sources); source++)
        add_pair (work, &tiles[plane], corner, corner[2] + plane, source);
  store_tiles (work, tiles, corner, planes);
}

void conifer_cpu_shear_planes (const ConiferCpuShear *work) {
  conifer_parallel_for (tiles_along (work, 0) * tiles_along (work, 1) * tiles_along (work, 2), shear_tile,
                        (void *) work);
}

ConiferStack conifer_cpu_padded_stack (void *memory, int width, int rows, int planes) {
  ptrdiff_t pitch = width + CONIFER_SHEAR_ROW_PADDING;
  return (ConiferStack){ .data = (float *) memory + CONIFER_SHEAR_ROW_PADDING / 2,
                         .unit = 1,
                         .size = { width, rows, planes },
                         .stride = { 1, pitch, pitch * rows } };
}
