/* Gains that are alike on both sides of the axis cast the same shadow as rings in the sample. Left free, they
 * would let the prior wear away a tube or a plate that is centred on the axis. But gains differ from each
 * pixel to the next, in both directions and by about the same everywhere, and a sample's shadow does neither.
 * Whole rows may differ too, but by no more than they do in air. */
#include "solvers/scanner/gain-filter.h"

#include <glib.h>
#include <math.h>

enum { FEW_ROWS = 8 };

/* In pixels: how far a pattern must run on to count as the sample's, and the reach of its local size. */
static const float RUN = 3, REACH = 2;
/* The share that is kept of what does run on, for a column or a row of the detector can be at fault too. */
static const float KEPT = 0.25f, KEPT_OF_FEW_ROWS = 0.5f;
/* In spreads: one pixel counts for no more, and the local mean size may be no more. */
static const float LARGE = 3, MOST_LOCALLY = 1.2f;

/* By an exponential on each side, whose gain lies between 0 and 1 at every frequency. Lines are `apart`, and
 * their values `along`. */
static void smooth (float *values, int n_lines, size_t apart, int length, size_t along, float reach) {
  float share = 1 / (0.5f + sqrtf (reach * reach + 0.25f));
  g_autofree float *running = g_new0 (float, n_lines);
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < length; i++) {
      float *at = values + (size_t) (pass == 0 ? i : length - 1 - i) * along;
      /* The first few are averaged evenly, so that an end is no noisier than the middle. */
      float weight = pass == 0 ? MAX (share, 1 / (float) (i + 1)) : share;
      for (int line = 0; line < n_lines; line++, at += apart)
        *at = running[line] += weight * (*at - running[line]);
    }
}

static void smooth_along (float *values, int columns, int rows, gboolean down, float reach) {
  enum { LINES_AT_ONCE = 8 };
  if (down)
    smooth (values, columns, 1, rows, (size_t) columns, reach);
  for (int row = 0; !down && row < rows; row += LINES_AT_ONCE)
    smooth (values + (size_t) row * (size_t) columns, MIN (LINES_AT_ONCE, rows - row), (size_t) columns,
            columns, 1, reach);
}

void conifer_keep_gains (float *pattern, int columns, int rows, double spread, double row_spread) {
  size_t count = (size_t) columns * (size_t) rows;
  g_autofree float *running = g_memdup2 (pattern, count * sizeof (float)), *size = g_new (float, count);
  smooth_along (running, columns, rows, TRUE, RUN);
  for (size_t i = 0; i < count; i++)
    running[i] = pattern[i] -= (1 - (rows < FEW_ROWS ? KEPT_OF_FEW_ROWS : KEPT)) * running[i];
  smooth_along (running, columns, rows, FALSE, RUN);
  for (size_t i = 0; i < count; i++) {
    float of_row = CLAMP (running[i], -LARGE * (float) row_spread, LARGE * (float) row_spread);
    pattern[i] -= of_row + (1 - KEPT) * (running[i] - of_row);
    running[i] = of_row;
    size[i] = MIN (fabsf (pattern[i]), LARGE * (float) spread);
  }
  smooth_along (size, columns, rows, FALSE, REACH);
  smooth_along (size, columns, rows, TRUE, REACH);
  float most = MOST_LOCALLY * (float) spread;
  for (size_t i = 0; i < count; i++)
    pattern[i] = running[i] + pattern[i] * (size[i] > most ? most / size[i] : 1);
}
