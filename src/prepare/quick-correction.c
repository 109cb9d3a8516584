#include "prepare/quick-correction.h"

#include "base/parallel.h"
#include "base/rounding.h"
#include "cpu/correct.h"
#include "prepare/quick-log.h"

enum { TASK_ROWS = 32 };

/* NaN for a pixel that is lost. */
CONIFER_PORTABLE void take_logs (const ConiferCorrection *call, const float *restrict signals, ptrdiff_t step,
                                 float drift, float *restrict to) {
  int width = call->output.width;
  if (call->attenuation)
    for (int x = 0; x < width; x++)
      to[x] = -signals[x * step] - drift;
  else
    for (int x = 0; x < width; x++) {
      float signal = signals[x * step], integral = -conifer_quick_log (signal) - drift;
      to[x] = signal > 1e-30f ? integral : NAN;
    }
}

/* With NaN, and the row's ends too. The lines on either side of it lie `aside` away. */
CONIFER_PORTABLE void mark_zingers (const ConiferCorrection *call, const float *restrict signals,
                                    ptrdiff_t step, ptrdiff_t aside, float *restrict to) {
  int last = call->output.width - 1;
  float threshold = call->zinger_threshold;
  for (int x = 1; x < last; x++) {
    const float *at = signals + x * step;
    float level = at[0] - threshold;
    int darker = (at[-aside - step] < level) + (at[-aside] < level) + (at[-aside + step] < level)
                 + (at[-step] < level) + (at[step] < level) + (at[aside - step] < level) + (at[aside] < level)
                 + (at[aside + step] < level);
    to[x] = darker > 4 ? NAN : to[x];
  }
  to[0] = to[last] = NAN;
}

/* Returns whether it leaves any NaN. */
CONIFER_PORTABLE int convert_row (const ConiferCorrection *call, int row, int plane, ptrdiff_t step,
                                  float *restrict to) {
  const ConiferFrameMap *map = &call->map;
  int x = conifer_frame_map_stored (map, 0, 0, row),
      y = conifer_frame_map_stored (map, 1, 0, row) - call->first_stored_row;
  const float *signals = call->frames + (size_t) plane * conifer_correction_frame_pixels (call)
                         + (size_t) y * call->stored_columns + x;
  take_logs (call, signals, step, call->exposures[plane].drift, to);
  int width = call->output.width, is_open = 0, is_turned = map->per_column[0] == 0;
  if (call->zinger_threshold > 0) {
    if (is_turned ? x > 0 && x + 1 < call->stored_columns : y > 0 && y + 1 < call->stored_rows)
      mark_zingers (call, signals, step, is_turned ? 1 : call->stored_columns, to);
    else
      for (int i = 0; i < width; i++)
        to[i] = NAN;
  }
  const float *rings = call->rings ? call->rings + (size_t) (row - call->first_ring_row) * width : NULL;
  for (int i = 0; rings && i < width; i++)
    to[i] -= rings[i];
  for (int i = 0; i < width; i++) {
    to[i] += call->beam_hardening * to[i] * to[i];
    is_open |= isnan (to[i]) != 0;
  }
  return is_open;
}

static void finish_pixel (const ConiferCorrection *call, int column, int row, int plane) {
  conifer_correction_finish (call, column, row, plane);
}

CONIFER_VECTORISED static void finish_rows (size_t task, void *context) {
  const ConiferCorrection call = *(const ConiferCorrection *) context; /* a copy aliases no pixel */
  int tasks = CONIFER_DIVIDE_UP (call.output.rows, TASK_ROWS);
  int plane = (int) (task / tasks), first = (int) (task % tasks) * TASK_ROWS;
  ptrdiff_t step = call.map.per_column[0] + (ptrdiff_t) call.map.per_column[1] * call.stored_columns;
  for (int row = first; row < MIN (first + TASK_ROWS, call.output.rows); row++) {
    float *to = (float *) call.output.data + conifer_block_offset (&call.output, 0, row, plane);
    int is_open = step == 1 ? convert_row (&call, call.output.first_row + row, plane, 1, to)
                            : convert_row (&call, call.output.first_row + row, plane, step, to);
    for (int x = 0; is_open && x < call.output.width; x++)
      if (isnan (to[x]))
        finish_pixel (context, x, row, plane);
  }
}

void conifer_correct_quickly (const ConiferCorrection *call) {
  if (call->map.bin > 1 || call->flattening.radius_columns > 0) {
    conifer_cpu_correct (call);
    return;
  }
  conifer_cpu_normalise (call, call->output.planes);
  conifer_parallel_for ((size_t) CONIFER_DIVIDE_UP (call->output.rows, TASK_ROWS) * call->output.planes,
                        finish_rows, (void *) call);
}
