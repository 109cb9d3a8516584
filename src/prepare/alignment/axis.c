#include "base/parallel.h"
#include "prepare/alignment/axis-fit.h"
#include "prepare/alignment/row-sums.h"
#include "prepare/preparation-private.h"

/* The standard errors at which confidence falls to a half. */
#define CENTRE_BAR_PIXELS 0.3
#define TILT_BAR_DEG 0.085
/* The share of the energy that a displacement of a quarter of a pixel leaves unexplained. */
#define DIRECTION_BAR 0.015
/* The share that a tilt must explain for each square degree. Interpolating noise gains a ball up to 4e-4. */
#define TILT_GAIN_BAR 5e-4
#define RARE_TILT_DEG 3

enum { LEAST_ROWS_FOR_TILT = 8 };

static double confidence_of (const ConiferAxisFit *fit, double error, double bar) {
  return MIN (fit->distinctness, 1 / (1 + error * error / (bar * bar)));
}

/* Opposite rays in a cone are only nearly the same, and views are blended: errors that the scatter hides. In
 * part of a turn few headings face each other, and share more of them. The figures are from analytic scans.
 */
static double tilt_error_deg (const ConiferAxisFit *fit, const ConiferViewStack *stack) {
  double corner_pixels = 0.5 * hypot (stack->orbit.columns, stack->orbit.rows);
  double hidden_deg = 0.04 / corner_pixels * 180 / G_PI;
  return (stack->full_turn ? 1 : 1.4) * hypot (fit->error.tilt_deg, hidden_deg);
}

static double share_unexplained (const ConiferMismatch *mismatch) {
  return mismatch->energy > 0 ? mismatch->square / mismatch->energy : 1;
}

/* A round sample fits any tilt, and noise then digs a narrow valley at one of them. */
static gboolean tilt_explains_more (const ConiferAxisFit *tilted, const ConiferAxisFit *as_given) {
  double degrees = MIN (fabs (tilted->axis.tilt_deg - as_given->axis.tilt_deg), 5);
  double left = share_unexplained (&tilted->mismatch);
  double gain = share_unexplained (&as_given->mismatch) - left;
  double by_chance = 4 * left / sqrt (tilted->mismatch.pairs + 1);
  return gain > by_chance + MIN (TILT_GAIN_BAR * degrees * degrees, 0.5 * left);
}

/* The better direction must explain more in group after group, and more than a detector's distortion might.
 */
static double confidence_in_direction (const ConiferAxisFit *better, const ConiferAxisFit *worse) {
  if (!(better->near_plane.energy > 0 && worse->near_plane.energy > 0))
    return 0;
  double sum = 0, sum_of_squares = 0;
  for (int g = 0; g < CONIFER_RAY_GROUPS; g++) {
    double gain = worse->near_plane.squares[g] / worse->near_plane.energy
                  - better->near_plane.squares[g] / better->near_plane.energy;
    sum += gain;
    sum_of_squares += gain * gain;
  }
  double scatter = sum_of_squares - sum * sum / CONIFER_RAY_GROUPS;
  return MIN (better->distinctness,
              MIN (conifer_grade (sum, 3 * sqrt (MAX (0, scatter))), conifer_grade (sum, DIRECTION_BAR)));
}

static ConiferEstimate estimate (double measured, double given, double confidence) {
  return (ConiferEstimate){ confidence >= 0.5, confidence >= 0.5 ? measured : given, confidence, measured,
                            INFINITY };
}

typedef struct {
  const ConiferViewStack *stack;
  const ConiferAxisSearch *search;
  GCancellable *cancellable;
  ConiferAxisFit fits[2];
} Ways;

static void fit_one_way (size_t way, void *context) {
  Ways *ways = context;
  ways->fits[way] = conifer_fit_axis (ways->stack, ways->search, way ? -1 : 1, ways->cancellable);
}

static ConiferAxisFit fit_either_way (const ConiferViewStack *stack, const ConiferAxisSearch *search,
                                      ConiferEstimate *direction, GCancellable *cancellable) {
  gboolean tries_both = search->find_direction && stack->orbit.beam == CONIFER_BEAM_CONE;
  Ways ways = { stack, search, cancellable };
  conifer_parallel_for (tries_both ? 2 : 1, fit_one_way, &ways);
  ConiferAxisFit forward = ways.fits[0], reversed = ways.fits[1];
  if (!tries_both)
    return forward;
  if (share_unexplained (&forward.near_plane) <= share_unexplained (&reversed.near_plane))
    *direction = estimate (1, 1, confidence_in_direction (&forward, &reversed));
  else
    *direction = estimate (-1, 1, confidence_in_direction (&reversed, &forward));
  return direction->value > 0 ? forward : reversed;
}

gboolean conifer_find_axis (const ConiferPreparation *preparation, const ConiferAxisSearch *search,
                            ConiferAxis *axis, GCancellable *cancellable, GError **error) {
  *axis = (ConiferAxis){ estimate (search->orbit.centre_column, search->orbit.centre_column, 0),
                         estimate (search->orbit.tilt_deg, search->orbit.tilt_deg, 0), estimate (1, 1, 0) };
  g_auto (ConiferViewStack) stack = { 0 };
  if (!conifer_view_stack_read (&stack, preparation, search, cancellable, error))
    return FALSE;
  if (stack.n_views == 0)
    return TRUE;
  ConiferAxisSearch sought = *search;
  gboolean seek_tilt = sought.find_tilt &= stack.orbit.rows >= LEAST_ROWS_FOR_TILT;
  ConiferAxisFit fit = fit_either_way (&stack, &sought, &axis->direction, cancellable);
  gboolean rough = seek_tilt && fit.error.tilt_deg > TILT_BAR_DEG / 5 && fit.error.tilt_deg < 2;
  if (rough && stack.orbit.beam == CONIFER_BEAM_PARALLEL && search->shifts == NULL && !stack.is_mean
      && stack.orbit.helix_pitch_mm == 0
      && !conifer_refine_tilt_by_row_sums (preparation, &stack.orbit, &fit, cancellable, error))
    return FALSE;
  double tilt_error = tilt_error_deg (&fit, &stack);
  double tilt_confidence = seek_tilt ? confidence_of (&fit, tilt_error, TILT_BAR_DEG) : 0;
  double measured_tilt_deg = fit.axis.tilt_deg, change_deg = fabs (measured_tilt_deg - stack.orbit.tilt_deg);
  gboolean shows_tilt = seek_tilt && fit.distinctness >= 0.5 && tilt_error < RARE_TILT_DEG;
  ConiferAxisFit tilted = fit;
  if (seek_tilt && (tilt_confidence < 0.5 || change_deg > RARE_TILT_DEG)) {
    sought.find_tilt = FALSE;
    ConiferAxisFit as_given = conifer_fit_axis (&stack, &sought, (int) axis->direction.value, cancellable);
    if (!tilt_explains_more (&fit, &as_given)) {
      shows_tilt = FALSE;
      tilt_confidence = 0;
    }
    if (tilt_confidence < 0.5) /* the centre must suit the tilt in use */
      fit = as_given;
  }

  ConiferOrbit prepared = stack.orbit, stored = search->orbit;
  prepared.centre_column = fit.axis.centre_column;
  prepared.tilt_deg = measured_tilt_deg;
  conifer_framing_restore_axis (&preparation->options.framing, &prepared, &stored);
  axis->tilt = estimate (round (stored.tilt_deg * 1000) / 1000, search->orbit.tilt_deg, tilt_confidence);
  axis->tilt.error = shows_tilt ? tilt_error : INFINITY;
  /* On a wide detector the groups differ by what the scanner does, not by noise. */
  double bar_pixels = CENTRE_BAR_PIXELS * MAX (1, stack.orbit.columns / 500.0);
  if (search->find_centre)
    axis->centre = estimate (round (stored.centre_column * 100) / 100, search->orbit.centre_column,
                             confidence_of (&fit, fit.error.centre_column, bar_pixels));
  prepared.centre_column = (shows_tilt ? tilted : fit).axis.centre_column;
  conifer_framing_restore_axis (&preparation->options.framing, &prepared, &stored);
  axis->centre.likeliest = stored.centre_column;
  axis->centre.error = fit.distinctness >= 0.5 ? fit.error.centre_column * preparation->map.bin : INFINITY;
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}
