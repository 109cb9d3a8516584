#include "base/parallel.h"
#include "base/rounding.h"
#include "cpu/operations.h"
#include "cpu/row-storage.h"

#include <string.h>

enum { ROWS_A_TASK = 32 };

CONIFER_VECTORISED static void add (float *restrict sums, const float *restrict values, int count) {
  for (int i = 0; i < count; i++)
    sums[i] += values[i];
}

/* Both buffers hold a row of the input. */
static const float *reduce_row (const ConiferSampleCall *call, int output_row, int output_plane, float *sums,
                                float *buffer) {
  const int *factor = call->factor;
  int width = call->end[0] - call->first[0];
  int row = call->first[1] + output_row * factor[1], plane = call->first[2] + output_plane * factor[2];
  if (factor[0] == 1 && factor[1] == 1 && factor[2] == 1)
    return conifer_row_load (&call->input, conifer_block_offset (&call->input, call->first[0], row, plane),
                             width, buffer);

  int rows = MIN (factor[1], call->end[1] - row), planes = MIN (factor[2], call->end[2] - plane);
  memset (sums, 0, (size_t) width * sizeof *sums);
  for (int line = 0; line < rows * planes; line++) {
    size_t offset =
        conifer_block_offset (&call->input, call->first[0], row + line % rows, plane + line / rows);
    add (sums, conifer_row_load (&call->input, offset, width, buffer), width);
  }
  for (int column = 0; column < call->output.width; column++) {
    int columns = MIN (factor[0], width - column * factor[0]);
    float total = 0;
    for (int i = 0; i < columns; i++)
      total += sums[column * factor[0] + i];
    buffer[column] = total / ((float) columns * (float) rows * (float) planes);
  }
  return buffer;
}

static void sample_rows (size_t task, void *data) {
  const ConiferSampleCall *call = data;
  const ConiferBlock *output = &call->output;
  size_t width = (size_t) (call->end[0] - call->first[0]);
  g_autofree float *buffers = g_new (float, 2 * width);
  size_t end = MIN ((task + 1) * ROWS_A_TASK, (size_t) output->rows * (size_t) output->planes);
  for (size_t line = task * ROWS_A_TASK; line < end; line++) {
    int row = (int) (line % (size_t) output->rows), plane = (int) (line / (size_t) output->rows);
    conifer_row_store (output, conifer_block_offset (output, 0, row, plane), output->width,
                       reduce_row (call, row, plane, buffers, buffers + width));
  }
}

gboolean conifer_cpu_sample (ConiferDevice *device, const ConiferSampleCall *call, GError **error) {
  size_t n_lines = (size_t) call->output.rows * (size_t) call->output.planes;
  conifer_parallel_for (CONIFER_DIVIDE_UP (n_lines, ROWS_A_TASK), sample_rows, (void *) call);
  return TRUE;
}
