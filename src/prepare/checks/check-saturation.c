/* Many pixels at exactly the largest count mean clipping, unless the scan is a simulation without noise.
 * Clipping sits at the top of a converter's range, or lets noise show through as single darker pixels. */
#include "base/error.h"
#include "prepare/checks/findings.h"

#include <glib/gi18n-lib.h>

enum { MOST_ROWS = 300 };

#define NOTABLE_SHARE 0.002

typedef struct {
  float largest;
  double pixels, at_largest, edges, specks;
} Tally;

static void tally_row (Tally *tally, const float *row, int count) {
  for (int x = 0; x < count; x++)
    if (row[x] > tally->largest && isfinite (row[x]))
      *tally = (Tally){ row[x], tally->pixels };
  for (int x = 0; x < count; x++) {
    if (row[x] != tally->largest)
      continue;
    tally->at_largest++;
    if (x + 2 < count && row[x + 1] != row[x]) {
      tally->edges++;
      tally->specks += row[x + 2] == row[x];
    }
  }
  tally->pixels += count;
}

/* Sums of a few full 8-bit pixels fall a little short of a power of two. */
static gboolean is_full_scale (float count) {
  float power = exp2f (ceilf (log2f (count)));
  return count >= 255 && count < power && count >= power * 255 / 256;
}

gboolean conifer_check_saturation (const ConiferExamination *examination, GError **error) {
  const ConiferPreparation *self = examination->preparation;
  if (self->options.attenuation)
    return TRUE;
  ConiferRegion kept = self->survey.region;
  g_autofree float *frame =
      conifer_allocate ((size_t) self->raw.columns * kept.rows.count, sizeof (float), error);
  if (frame == NULL)
    return FALSE;
  Tally tally = { 0 };
  int row_step = 1 + kept.rows.count / MOST_ROWS;
  for (int i = 0; i < self->survey.n_views; i += 3) {
    if (!self->raw.read (self->raw.source, CONIFER_RAW_VIEW, &self->stored_views[self->survey.views[i]], 1,
                         kept.rows, frame, examination->cancellable, error))
      return FALSE;
    for (int y = 0; y < kept.rows.count; y += row_step)
      tally_row (&tally, frame + (size_t) y * self->raw.columns + kept.columns.first, kept.columns.count);
  }
  double share = tally.at_largest / tally.pixels;
  if (share > NOTABLE_SHARE && tally.at_largest > 50
      && (is_full_scale (tally.largest) || tally.specks > 0.15 * tally.edges + 5))
    conifer_add_finding (examination, CONIFER_FINDING_SATURATION, share, "white-level", NULL,
                         _ ("%.1f %% of the pixels are saturated at %g, so thin parts will be too faint. Set "
                            "white-level to the open beam's true count, or scan with a shorter exposure."),
                         100 * share, tally.largest);
  return TRUE;
}
