/* The lower envelope of parabolas along each axis in turn (Felzenszwalb and Huttenlocher, 2012). */
#include "analysis/distance.h"

#include "analysis/progress.h"

/* Neighbouring lines are copied out together, so that each cache line is read once. */
enum { LINES_AT_ONCE = 16 };

typedef struct {
  const int *size;
  float *heights, *carried;
  int axis;
  const ConiferLabels *air;
} Sweep;

typedef struct {
  size_t corner, step, line_step, count, n_lines;
} Bundle;

/* For each place, the parabola that is lowest there; -1 if all are infinite. `starts` is for scratch. */
static void find_lowest (const float *heights, int count, int *lowest, int *hull, double *starts) {
  int top = -1;
  for (int i = 0; i < count; i++) {
    if (isinf (heights[i]))
      continue;
    double start = -INFINITY;
    for (; top >= 0; top--) {
      int j = hull[top];
      start = ((double) heights[i] - heights[j]) / (2 * (i - j)) + (i + j) / 2.0;
      if (start > starts[top])
        break;
    }
    hull[++top] = i;
    starts[top] = start;
  }
  for (int i = 0, k = 0; i < count; i++) {
    while (k < top && starts[k + 1] < i)
      k++;
    lowest[i] = top < 0 ? -1 : hull[k];
  }
}

static void copy_out (const Bundle *bundle, const float *values, float *lines) {
  for (size_t i = 0; i < bundle->count; i++)
    for (size_t line = 0; line < bundle->n_lines; line++)
      lines[line * bundle->count + i] = values[bundle->corner + i * bundle->step + line * bundle->line_step];
}

/* Each place takes the value of its lowest parabola, plus so many times the square of the way there. */
static void copy_back (const Bundle *bundle, const float *lines, const int *lowest, float curvature,
                       float *values) {
  for (size_t i = 0; i < bundle->count; i++)
    for (size_t line = 0; line < bundle->n_lines; line++) {
      int from = lowest[line * bundle->count + i];
      float way = (float) ((int) i - from);
      if (from >= 0)
        values[bundle->corner + i * bundle->step + line * bundle->line_step] =
            lines[line * bundle->count + (size_t) from] + curvature * way * way;
    }
}

static gboolean sweep_plane (size_t plane, void *data, GError **error) {
  const Sweep *sweep = data;
  const int *size = sweep->size, axis = sweep->axis, side = axis == 0 ? 1 : 0;
  const size_t strides[3] = { 1, (size_t) size[0], (size_t) size[0] * (size_t) size[1] },
               count = (size_t) size[axis];
  g_autofree float *lines = g_new0 (float, count *LINES_AT_ONCE);
  g_autofree int *lowest = g_new0 (int, count *LINES_AT_ONCE), *hull = g_new0 (int, count);
  g_autofree double *starts = g_new0 (double, count);
  for (int first = 0; first < size[side]; first += LINES_AT_ONCE) {
    Bundle bundle = { plane * strides[3 - axis - side] + (size_t) first * strides[side], strides[axis],
                      strides[side], count, (size_t) MIN (LINES_AT_ONCE, size[side] - first) };
    copy_out (&bundle, sweep->heights, lines);
    for (size_t line = 0; line < bundle.n_lines; line++)
      find_lowest (lines + line * count, (int) count, lowest + line * count, hull, starts);
    copy_back (&bundle, lines, lowest, 1, sweep->heights);
    if (sweep->carried) {
      copy_out (&bundle, sweep->carried, lines);
      copy_back (&bundle, lines, lowest, 0, sweep->carried);
    }
  }
  return TRUE;
}

gboolean conifer_distance_sweep (const int size[3], float *heights, float *carried, const char *stage,
                                 const ConiferMonitor *monitor, GError **error) {
  for (Sweep sweep = { size, heights, carried }; sweep.axis < 3; sweep.axis++)
    if (!conifer_watched_for (size[sweep.axis == 2 ? 1 : 2], sweep_plane, &sweep, stage, monitor, error))
      return FALSE;
  return TRUE;
}

void conifer_distance_clear_air (const ConiferLabels *air, int slice, float *values) {
  g_autofree ConiferSpan *spans = conifer_labels_new_spans (air);
  for (int row = 0; row < air->mask.size[1]; row++, values += air->mask.size[0]) {
    guint32 first;
    for (int i = 0, count = conifer_labels_spans (air, row, slice, spans, &first); i < count; i++)
      if (air->runs[first + (guint32) i] != CONIFER_LABEL_SPECK)
        memset (values + spans[i].first, 0, (size_t) (spans[i].end - spans[i].first) * sizeof (float));
  }
}

static gboolean seed_slice (size_t slice, void *data, GError **error) {
  const Sweep *sweep = data;
  size_t count = (size_t) sweep->size[0] * (size_t) sweep->size[1];
  float *heights = sweep->heights + slice * count;
  for (size_t i = 0; i < count; i++)
    heights[i] = INFINITY;
  conifer_distance_clear_air (sweep->air, (int) slice, heights);
  return TRUE;
}

gboolean conifer_distance_from_air (const ConiferLabels *air, float *squares, const char *stage,
                                    const ConiferMonitor *monitor, GError **error) {
  const int *size = air->mask.size;
  return conifer_watched_for (size[2], seed_slice, &(Sweep){ size, squares, .air = air }, stage, monitor,
                              error)
         && conifer_distance_sweep (size, squares, NULL, stage, monitor, error);
}
