/* Whether the pictures come full circle where the angles say that they do not. */
#include "prepare/checks/findings.h"
#include "prepare/checks/thumbnails.h"

#include <glib/gi18n-lib.h>

enum { BEFORE_LAST, LAST, FIRST, SECOND, QUARTER, THIRD, HALF, FRAMES };
enum { LINES = 48 };

typedef enum { ENDS_APART, ENDS_ADJACENT, ENDS_ALIKE } Ends;

static Ends compare_ends (const ConiferThumbnails *frames) {
  ConiferChange closing = conifer_thumbnails_change (frames, LAST, FIRST);
  double before = conifer_thumbnails_change (frames, BEFORE_LAST, LAST).squared;
  double after = conifer_thumbnails_change (frames, FIRST, SECOND).squared, step = MIN (before, after);
  if (step > 1e-10 && closing.squared < MIN (0.4 * step, step - 4.5 * closing.error))
    return ENDS_ALIKE;
  return closing.squared < 1.5 * MAX (before, after) + 3 * closing.error ? ENDS_ADJACENT : ENDS_APART;
}

/* The ends also meet after several turns, and after part of one if the sample is symmetric. Only in a single
 * turn is the view half-way unlike the first, yet its mirror image. */
static gboolean is_one_turn (const ConiferThumbnails *frames) {
  ConiferChange closing = conifer_thumbnails_change (frames, LAST, FIRST);
  for (int frame = QUARTER; frame <= HALF; frame++)
    if (conifer_thumbnails_change (frames, FIRST, frame).squared
        <= 3 * MAX (closing.squared, 0) + 10 * closing.error)
      return FALSE;
  return conifer_thumbnails_mirror_mismatch (frames, FIRST, HALF)
         < 0.5 * conifer_thumbnails_mirror_mismatch (frames, FIRST, QUARTER);
}

static char *step_text (double step_deg) {
  char value[G_ASCII_DTOSTR_BUF_SIZE];
  return g_strdup (g_ascii_formatd (value, sizeof value, "%.9g", step_deg));
}

static void judge (const ConiferExamination *examination, const ConiferThumbnails *frames) {
  const int *stored = examination->preparation->stored_views;
  int last = examination->preparation->n_views - 1, steps = stored[last] - stored[0],
      stride = stored[1] - stored[0];
  double span_deg = examination->angles_deg[last], usual_deg = fabs (span_deg) / steps * stride;
  double covered_deg = fabs (span_deg) + usual_deg;
  Ends ends = compare_ends (frames);
  double step_deg = copysign (360.0 / (ends == ENDS_ALIKE ? steps : steps + stride), span_deg);
  if (ends == ENDS_ALIKE && fabs (covered_deg - 360) < 0.1 * usual_deg)
    conifer_add_finding (examination, CONIFER_FINDING_REPEATED_FRAMES, 1, "angle-step", step_text (step_deg),
                         _ ("The last view repeats the first, but the angles put it a step short of a turn. "
                            "Set angle-step to %g."),
                         step_deg);
  else if (ends != ENDS_APART && fabs (covered_deg - 360) > MAX (3 * usual_deg, 5) && is_one_turn (frames))
    conifer_add_finding (
        examination, CONIFER_FINDING_WRONG_STEP, covered_deg, "angle-step", step_text (step_deg),
        _ ("The images show one whole turn, but the angles cover %.4g degrees. Set angle-step to %g."),
        covered_deg, step_deg);
}

/* Views that were skipped at the ends, angles in no order or pictures that jump about leave nothing to
 * compare. */
static gboolean has_even_ends (const ConiferExamination *examination) {
  const double *angles_deg = examination->angles_deg;
  const int *stored = examination->preparation->stored_views;
  int last = examination->preparation->n_views - 1;
  for (int axis = 0; axis < 2; axis++)
    if (fabs (conifer_origin_moves (examination->geometry, axis, 0, 1)) > 0.2
        || fabs (conifer_origin_moves (examination->geometry, axis, last - 1, last)) > 0.2)
      return FALSE;
  double step_deg = angles_deg[last] / (stored[last] - stored[0]) * (stored[1] - stored[0]);
  return fabs (angles_deg[1] - step_deg) < 0.15 * fabs (step_deg)
         && fabs (angles_deg[last] - angles_deg[last - 1] - step_deg) < 0.15 * fabs (step_deg);
}

gboolean conifer_check_turn (const ConiferExamination *examination, GError **error) {
  const ConiferPreparation *self = examination->preparation;
  int count = self->n_views;
  if (examination->angles_deg == NULL || count < 8 || self->map.columns < 16 || !has_even_ends (examination)
      || !conifer_tile_survey_is_lit (&self->survey, 0)
      || !conifer_tile_survey_is_lit (&self->survey, self->survey.n_views - 1))
    return TRUE;
  const int views[FRAMES] = { count - 2, count - 1, 0, 1, count / 4, count / 3, count / 2 };
  g_auto (ConiferThumbnails) frames = { 0 };
  if (!conifer_thumbnails_read (&frames, self, views, FRAMES, (ConiferRange){ 0, self->map.rows }, LINES,
                                examination->cancellable, error))
    return FALSE;
  judge (examination, &frames);
  return TRUE;
}
