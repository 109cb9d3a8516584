#include "setup/self-check/arcs.h"

#include "base/setting-error.h"

#include <glib/gi18n-lib.h>

enum { FEW_VIEWS = 90 };

/* Of two steps: nearer ones lie in one valley, whose floor is then refined. */
#define OTHER_VOLUME_RATIO 1.1
#define TRADED_CENTRE 0.5 /* pixels */

gboolean conifer_arcs_init (ConiferArcs *self, const ConiferOrbits *orbits, ConiferMiniature *wide,
                            GError **error) {
  *self = (ConiferArcs){ orbits, wide, orbits->places[orbits->n_used - 1] - orbits->places[0],
                         .is_stated = conifer_orbits_is_stated (orbits, CONIFER_KEY_ANGLE_STEP) };
  return conifer_compare_ends (orbits->candidate->preparation, &self->ends,
                               conifer_monitor_cancellable (orbits->candidate->monitor), error);
}

const ConiferMiniature *conifer_arcs_wide_miniature (const ConiferArcs *self, GError **error) {
  const ConiferCandidate *candidate = self->orbits->candidate;
  int size[3];
  conifer_preparation_get_size (candidate->preparation, size);
  return self->wide->values
                 || conifer_miniature_read_wide (self->wide, candidate->preparation,
                                                 (ConiferRange){ 0, size[1] },
                                                 conifer_monitor_cancellable (candidate->monitor), error)
             ? self->wide
             : NULL;
}

double conifer_arcs_span_deg (const ConiferArcs *self, double step_deg) {
  return fabs (step_deg) * (self->span + 1);
}

/* Among few views, one step more or less is plain to see, and needs no guessing. */
static gboolean is_often_chosen (int steps) {
  return steps >= FEW_VIEWS && (steps % 10 == 0 || 36000 % steps == 0 || (steps & (steps - 1)) == 0);
}

double conifer_arcs_step_for (const ConiferArcs *self, double arc_deg, double like_deg,
                              gboolean is_likelier) {
  gboolean is_shown = fmod (arc_deg, 360) == 0 && self->ends >= CONIFER_ENDS_ADJACENT;
  int n_views = is_shown ? self->span + 1
                         : self->orbits->trajectory.stored.n_views - self->orbits->candidate->n_returns;
  gboolean is_at_end = is_shown ? self->ends == CONIFER_ENDS_ALIKE
                                : is_often_chosen (n_views - 1) && !is_often_chosen (n_views);
  double steps = n_views - (is_at_end == is_likelier), given_deg = fabs (self->orbits->given.step_deg);
  /* A typed step is rounded, and knows better than a guess where the last view stands. */
  gboolean is_given =
      self->is_stated && fabs (given_deg * steps / arc_deg - 1) * steps <= (is_shown ? 0.6 : 1.5);
  return copysign (is_given ? given_deg : arc_deg / steps, like_deg);
}

double conifer_arcs_round_step (const ConiferArcs *self, double step_deg, gboolean is_likelier) {
  double halves = fmax (round (conifer_arcs_span_deg (self, step_deg) / 180), 1);
  return conifer_arcs_step_for (self, 180 * halves, step_deg, is_likelier);
}

gboolean conifer_arcs_is_round (const ConiferArcs *self, double step_deg) {
  return step_deg == conifer_arcs_round_step (self, step_deg, TRUE)
         || step_deg == conifer_arcs_round_step (self, step_deg, FALSE);
}

double conifer_arcs_usual_step (const ConiferArcs *self) {
  double given_deg = self->orbits->given.step_deg;
  gboolean is_half = conifer_orbits_is_parallel (self->orbits) && self->ends == CONIFER_ENDS_APART,
           is_turn = self->ends >= CONIFER_ENDS_ADJACENT
                     && fabs (conifer_arcs_span_deg (self, given_deg) - 360) < 2 * fabs (given_deg);
  return self->is_stated && !is_turn ? given_deg
                                     : conifer_arcs_step_for (self, is_half ? 180 : 360, given_deg, TRUE);
}

void conifer_arcs_look_for_tie (const ConiferArcs *self, const ConiferGuess *taken,
                                const ConiferGuess *other) {
  GError **tie = &self->orbits->candidate->tie;
  /* A small sample far from the axis lets the centre make up for the step, so that valley has no floor. */
  gboolean is_traded = fabs (taken->centre - other->centre) > TRADED_CENTRE
                       && other->score.slope_error < (1 + CONIFER_CLEAR_GAIN) * taken->score.slope_error;
  if (!*tie && !self->is_stated
      && fabs (log (taken->step_deg / other->step_deg)) > log (OTHER_VOLUME_RATIO) * (is_traded ? 0.5 : 1)
      && conifer_score_fits_as_well (&other->score, &taken->score))
    conifer_set_setting_error (
        tie, "angle-step",
        _ ("steps of %.4g and of %.4g degrees from view to view explain this scan equally well, but give "
           "different volumes. Set angle-step to the one that the scanner made"),
        conifer_guess_signed_step (taken), conifer_guess_signed_step (other));
}
