#include "cpu/correct.h"

#include "base/parallel.h"
#include "base/rounding.h"

enum { TASK_ROWS = 32 };

static size_t tasks_per_plane (int rows) {
  return (size_t) CONIFER_DIVIDE_UP (rows, TASK_ROWS);
}

CONIFER_VECTORISED static void normalise_rows (size_t task, void *context) {
  const ConiferCorrection call = *(const ConiferCorrection *) context; /* a copy aliases no pixel */
  size_t tasks = tasks_per_plane (call.stored_rows), task_pixels = (size_t) TASK_ROWS * call.stored_columns;
  size_t first = task % tasks * task_pixels;
  size_t end = MIN (first + task_pixels, conifer_correction_frame_pixels (&call));
  for (size_t pixel = first; pixel < end; pixel++)
    conifer_correction_normalise (&call, (int) (task / tasks), pixel);
}

CONIFER_PORTABLE void finish_rows_of (const ConiferCorrection *call, size_t task) {
  size_t tasks = tasks_per_plane (call->output.rows);
  int plane = (int) (task / tasks), first = (int) (task % tasks) * TASK_ROWS;
  for (int row = first; row < MIN (first + TASK_ROWS, call->output.rows); row++) {
    unsigned int repaired = 0;
    for (int column = 0; column < call->output.width; column++)
      repaired += conifer_correction_finish (call, column, row, plane);
    call->repaired[(size_t) plane * call->output.rows + row] += repaired;
  }
}

static void finish_rows (size_t task, void *context) {
  const ConiferCorrection call = *(const ConiferCorrection *) context;
  finish_rows_of (&call, task);
}

/* The usual case, compiled with its constants known. */
static void finish_plain_rows (size_t task, void *context) {
  ConiferCorrection call = *(const ConiferCorrection *) context;
  call.map.bin = 1;
  call.zinger_threshold = call.flattening.radius_columns = 0;
  finish_rows_of (&call, task);
}

void conifer_cpu_normalise (const ConiferCorrection *call, int planes) {
  conifer_parallel_for (tasks_per_plane (call->stored_rows) * planes, normalise_rows, (void *) call);
}

void conifer_cpu_correct (const ConiferCorrection *call) {
  gboolean plain = call->map.bin == 1 && call->zinger_threshold == 0 && call->flattening.radius_columns == 0;
  conifer_cpu_normalise (call, call->output.planes);
  conifer_parallel_for (tasks_per_plane (call->output.rows) * call->output.planes,
                        plain ? finish_plain_rows : finish_rows, (void *) call);
}
