/* The warp between sheets and the detector, and the packing of slabs. Each work-item marches along a line of
 * its own, so that neighbours read neighbouring addresses; the image turns between the passes through local
 * memory. */
#include "common.cl"
#include "device/warp-line.h"

DECLARE_WORDS (ConiferClPack)
DECLARE_WORDS (ConiferClWarp)

/* A work-group turns a square that spans u and the axis along which the volume is contiguous. */
KERNEL pack_slabs (ConiferClPackWords words, Buffer from, Buffer to) {
  enum { SIDE = CONIFER_CL_PACK_SIDE, STEP = CONIFER_CL_GROUP_ITEMS / SIDE };
  __local float square[SIDE][SIDE + 1];
  ConiferClPack call = unpack_ConiferClPack (words);
  BIND (call.from.data, from);
  BIND (call.to.data, to);
  const int lane = get_local_id (0) % SIDE, left = get_group_id (0) * SIDE, top = get_group_id (1) * SIDE;
  const bool spans_w = call.turned_axis == 1, reads_along_u = call.from.stride[0] == 1;
  const int other = get_group_id (2), height = spans_w ? call.from.size[1] : call.from.size[2];
  for (int k = get_local_id (0) / SIDE; k < SIDE; k += STEP) {
    int i = reads_along_u ? lane : k, j = reads_along_u ? k : lane;
    ptrdiff_t offset =
        conifer_stack_offset (&call.from, left + i, spans_w ? top + j : other, spans_w ? other : top + j);
    square[j][i] = left + i < call.from.size[0] && top + j < height ? LOAD (call.from, offset) : 0;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int j = get_local_id (0) / SIDE; j < SIDE; j += STEP) {
    ptrdiff_t offset =
        conifer_stack_offset (&call.to, left + lane, spans_w ? top + j : other, spans_w ? other : top + j);
    if (left + lane < call.to.stride[1] && top + j < height)
      ((__global float *) call.to.data)[offset] = square[j][lane];
  }
}

enum { LINES = CONIFER_CL_WARP_LINES, RUN = CONIFER_CL_WARP_RUN, PITCH = LINES + 1 };

/* A work-group's share of one pass, held as values[output][line]. */
typedef struct {
  ConiferClWarp call;
  ConiferSheet sheet;
  __global float *cells, *halfway;
  __local float *values;
  int first_line, first_output;
  int line; /* that this work-item marches along */
} Patch;

#define WARP_KERNEL(name)                                                                                    \
  CONIFER_PORTABLE void name##_patch (const Patch *patch, const ConiferSheet *sheet);                        \
  KERNEL_OF (LINES)                                                                                          \
  name (ConiferClWarpWords words, __global const ConiferSheet *sheets, Buffer scratch, Buffer detector) {    \
    __local float values[RUN * PITCH];                                                                       \
    Patch patch = { unpack_ConiferClWarp (words), sheets[get_group_id (2)], .values = values };              \
    place_patch (&patch, scratch, detector);                                                                 \
    name##_patch (&patch, &patch.sheet);                                                                     \
  }                                                                                                          \
  CONIFER_PORTABLE void name##_patch (const Patch *patch, const ConiferSheet *sheet)

CONIFER_PORTABLE void place_patch (Patch *patch, Buffer scratch, Buffer detector) {
  ConiferClWarp *call = &patch->call;
  BIND (call->detector.data, detector);
  patch->cells =
      (__global float *) locate (call->sheets.data, scratch) + get_group_id (2) * call->sheets.stride[2];
  patch->halfway =
      (__global float *) locate (call->halfway, scratch) + get_group_id (2) * call->halfway_stride;
  patch->first_line = get_group_id (0) * LINES;
  patch->first_output = get_group_id (1) * RUN;
  patch->line = get_global_id (0);
}

/* Marches over the patch's part of a line of `length` outputs, of which the first is number `origin`. */
CONIFER_PORTABLE void march (const Patch *patch, const ConiferWarpPass *pass, int line,
                             ConiferDirection direction, ConiferLineInput input, int origin, int length) {
  ConiferLineOutput output = { patch->values + get_local_id (0), PITCH, origin + patch->first_output,
                               origin + min (patch->first_output + RUN, length) - 1 };
  if (output.last >= output.first)
    conifer_warp_line (pass, line, direction, input, output);
}

CONIFER_PORTABLE __local float *value_at (const Patch *patch, int line, int output) {
  return patch->values + (output - patch->first_output) * PITCH + (line - patch->first_line);
}

/* Shares the patch out again, now with neighbours along the lines. The body sees `line` and `output`. */
#define FOR_EACH_TURNED(patch, lines, length)                                                                \
  barrier (CLK_LOCAL_MEM_FENCE);                                                                             \
  for (int output = (patch)->first_output + get_local_id (0) % RUN,                                          \
           line = (patch)->first_line + get_local_id (0) / RUN;                                              \
       output < (length) && line < min ((patch)->first_line + LINES, lines); line += LINES / RUN)

/* Leaves the halfway image as [w][column]. */
WARP_KERNEL (sheets_to_halfway) {
  if (patch->line < sheet->size[1]) {
    const ptrdiff_t *stride = patch->call.sheets.stride;
    const int w = sheet->origin[1] + patch->line;
    ConiferLineInput cells = { patch->cells + patch->line * stride[1], stride[0], sheet->origin[0],
                               sheet->origin[0] + sheet->size[0] - 1 };
    march (patch, &sheet->across, w, CONIFER_PROJECT, cells, sheet->first_column, sheet->columns);
    const ConiferRowWeights weights = conifer_sheet_row_weights (sheet, w, false);
    for (int k = patch->first_output; k < min (patch->first_output + RUN, sheet->columns); k++)
      *value_at (patch, patch->line, k) *= conifer_row_weight (&weights, sheet->first_column + k);
  }
  FOR_EACH_TURNED (patch, sheet->size[1], sheet->columns) {
    patch->halfway[line * sheet->columns + output] = *value_at (patch, line, output);
  }
}

WARP_KERNEL (halfway_to_detector) {
  const ConiferStack detector = patch->call.detector;
  const int column = patch->line;
  const bool lit = column >= sheet->first_column && column < sheet->first_column + sheet->columns;
  if (column >= detector.size[0] || (!lit && patch->call.keep == 1))
    return;
  ConiferLineInput cells = { patch->halfway + (column - sheet->first_column), sheet->columns,
                             sheet->origin[1], sheet->origin[1] + sheet->size[1] - 1 };
  if (lit)
    march (patch, &sheet->down, column, CONIFER_PROJECT, cells, patch->call.first_row, detector.size[1]);
  for (int row = patch->first_output; row < min (patch->first_output + RUN, detector.size[1]); row++)
    BLEND (detector, conifer_stack_offset (&detector, column, row, sheet->plane), patch->call.keep,
           lit ? *value_at (patch, column, row) : 0);
}

/* Leaves the halfway image as [column][w]. */
WARP_KERNEL (detector_to_halfway) {
  const ConiferClWarp *call = &patch->call;
  const ConiferStack detector = call->detector;
  const bool for_fdk = call->direction == CONIFER_BACKPROJECT_FDK;
  if (patch->line < sheet->columns) {
    const int column = sheet->first_column + patch->line;
    ptrdiff_t offset = conifer_stack_offset (&detector, column, 0, sheet->plane);
    ConiferLineInput pixels = { (Buffer) detector.data + offset * conifer_element_bytes (detector.element),
                                detector.stride[1],
                                call->first_row,
                                call->first_row + detector.size[1] - 1,
                                call->repeat_top,
                                call->repeat_bottom,
                                detector.element == CONIFER_ELEMENT_HALF };
    march (patch, &sheet->down, column, for_fdk ? CONIFER_BACKPROJECT_FDK : CONIFER_BACKPROJECT, pixels,
           sheet->origin[1], sheet->size[1]);
  }
  const int w = sheet->origin[1] + patch->first_output + get_local_id (0) % RUN;
  const ConiferRowWeights weights = conifer_sheet_row_weights (sheet, w, for_fdk);
  FOR_EACH_TURNED (patch, sheet->columns, sheet->size[1]) {
    patch->halfway[line * sheet->size[1] + output] =
        *value_at (patch, line, output) * detector.unit
        * conifer_row_weight (&weights, sheet->first_column + line);
  }
}

WARP_KERNEL (halfway_to_sheets) {
  const bool for_fdk = patch->call.direction == CONIFER_BACKPROJECT_FDK;
  ConiferLineInput pixels = { patch->halfway + patch->line, sheet->size[1], sheet->first_column,
                              sheet->first_column + sheet->columns - 1 };
  if (patch->line < sheet->size[1])
    march (patch, &sheet->across, sheet->origin[1] + patch->line,
           for_fdk ? CONIFER_BACKPROJECT_FDK : CONIFER_BACKPROJECT, pixels, sheet->origin[0], sheet->size[0]);
  FOR_EACH_TURNED (patch, sheet->size[1], divide_up (sheet->size[0], CONIFER_CL_CHUNK) * CONIFER_CL_CHUNK) {
    patch->cells[line * patch->call.sheets.stride[1] + output] =
        output < sheet->size[0] ? *value_at (patch, line, output) : 0;
  }
}
