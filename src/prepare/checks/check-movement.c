/* Whether the sample ended where it began. After a whole turn the last picture should lead into the first; in
 * a parallel beam the sum of each row never changes at all. */
#include "prepare/checks/findings.h"
#include "prepare/statistics.h"

#include <glib/gi18n-lib.h>

enum { BEFORE_LAST, LAST, FIRST, SECOND, FRAMES };
enum { STRIPS = 8, MOST_SHIFT = 32 };

#define NOTABLE_PIXELS 0.75

/* For each axis, the means over a few strips that run along it. */
typedef struct {
  int lengths[2], strips[2], views[FRAMES];
  float *profiles[FRAMES][2];
} Ends;

static void take_row (const Ends *ends, int frame, int y, const float *row) {
  int columns = ends->lengths[0], rows = ends->lengths[1];
  float *along = ends->profiles[frame][0] + (gint64) y * ends->strips[0] / rows * columns;
  for (int strip = 0, x = 0; strip < ends->strips[1]; strip++) {
    float sum = 0;
    for (int end = (int) ((gint64) (strip + 1) * columns / ends->strips[1]); x < end; x++) {
      along[x] += row[x];
      sum += row[x];
    }
    ends->profiles[frame][1][strip * rows + y] = sum;
  }
}

static void take_frame (const float *pixels, int frame, void *data) {
  const Ends *ends = data;
  for (int y = 0; y < ends->lengths[1]; y++)
    take_row (ends, frame, y, pixels + (size_t) y * ends->lengths[0]);
}

/* Slopes, so that a change of brightness does not count. */
static void take_slopes (float *profile, int length) {
  conifer_smooth (profile, length, 1, 1.5);
  for (int i = 0; i < length; i++)
    profile[i] = i + 1 < length ? profile[i + 1] - profile[i] : 0;
}

/* 0 for equal profiles, 1 for unrelated ones. */
static double mismatch (const Ends *ends, int axis, int from, int to, int shift) {
  int length = ends->lengths[axis];
  double square = 0, energy = 0;
  for (int strip = 0; strip < ends->strips[axis]; strip++)
    for (int i = MAX (0, -shift) + 2; i < MIN (length, length - shift) - 3; i++) {
      double a = ends->profiles[from][axis][strip * length + i];
      double b = ends->profiles[to][axis][strip * length + i + shift];
      square += (a - b) * (a - b);
      energy += a * a + b * b;
    }
  return energy > 0 ? square / energy : 1;
}

/* In pixels; NaN where the two are not one picture displaced. */
static double displacement (const Ends *ends, int axis, int from, int to) {
  int reach = MIN (MOST_SHIFT, ends->lengths[axis] / 6), best = 0;
  double values[2 * MOST_SHIFT + 1] = { 0 }, *at = values + MOST_SHIFT;
  for (int shift = -reach; shift <= reach; shift++)
    at[shift] = mismatch (ends, axis, from, to, shift);
  for (int shift = -reach; shift <= reach; shift++)
    best = at[shift] < at[best] ? shift : best;
  if (ABS (best) >= reach || at[best] > 0.3 || (best != 0 && at[best] > 0.5 * at[-best]))
    return NAN;
  return best + conifer_parabola_vertex (at[best - 1], at[best], at[best + 1]);
}

/* Less what a table of shifts explains. */
static double unexplained (const ConiferGeometry *geometry, const Ends *ends, int axis, int from, int to) {
  double expected = conifer_origin_moves (geometry, axis, ends->views[from], ends->views[to]);
  return fabs (expected) < MOST_SHIFT ? displacement (ends, axis, from, to) - expected : NAN;
}

/* Less what the sample's own turning explains, where the last view is some steps short of the first. */
static double movement (const ConiferGeometry *geometry, const Ends *ends, int axis, double steps_short) {
  double moved = unexplained (geometry, ends, axis, FIRST, LAST);
  if (fabs (steps_short) > 0.05)
    moved += 0.5 * steps_short
             * (unexplained (geometry, ends, axis, BEFORE_LAST, LAST)
                + unexplained (geometry, ends, axis, FIRST, SECOND));
  return isnan (moved) ? 0 : moved;
}

/* Never -0. */
static double to_tenths (double pixels) {
  return round (10 * pixels) / 10 + 0.0;
}

static void judge (const ConiferExamination *examination, const Ends *ends, gboolean closed,
                   double steps_short) {
  double moved[2] = { 0 };
  for (int axis = closed ? 0 : 1; axis < 2; axis++) {
    for (int frame = 0; frame < FRAMES; frame++)
      for (int strip = 0; strip < ends->strips[axis]; strip++)
        take_slopes (ends->profiles[frame][axis] + (size_t) strip * ends->lengths[axis], ends->lengths[axis]);
    moved[axis] = movement (examination->geometry, ends, axis, closed ? steps_short : 0);
  }
  double pixels = hypot (moved[0], moved[1]);
  int bin = examination->preparation->map.bin;
  if (pixels > NOTABLE_PIXELS)
    conifer_add_finding (
        examination, CONIFER_FINDING_MOVEMENT, pixels * bin, "shifts", NULL,
        _ ("The picture moved by %.1f columns and %.1f rows between the first view and the last, "
           "which blurs the slices. Give each view's movement in shifts, or raise bin."),
        to_tenths (moved[0] * bin), to_tenths (moved[1] * bin));
}

gboolean conifer_check_movement (const ConiferExamination *examination, GError **error) {
  const ConiferPreparation *self = examination->preparation;
  int last = self->n_views - 1;
  if (self->n_views < 8)
    return TRUE;
  double span_deg = fabs (examination->angles_deg[last]);
  double steps_short = (360 - span_deg) / (span_deg / last);
  gboolean closed = fabs (steps_short) < 1.5 && fabs (360 - span_deg) < 4;
  if (!closed && examination->geometry->beam == CONIFER_BEAM_CONE)
    return TRUE;
  Ends ends = { { self->map.columns, self->map.rows },
                { MIN (STRIPS, self->map.rows), closed ? STRIPS : 1 },
                { last - 1, last, 0, 1 } };
  size_t floats = (size_t) STRIPS * MAX (self->map.columns, self->map.rows);
  g_autofree float *memory = g_new0 (float, floats * 2 * FRAMES);
  for (int i = 0; i < 2 * FRAMES; i++)
    ends.profiles[i / 2][i % 2] = memory + i * floats;
  ConiferFramePass pass = { ends.views, FRAMES, { 0, self->map.rows }, .each = take_frame, .data = &ends };
  if (!conifer_preparation_pass (self, &self->recipes[CONIFER_STAGE_CORRECTED], &pass,
                                 examination->cancellable, error))
    return FALSE;
  judge (examination, &ends, closed, steps_short);
  return TRUE;
}
