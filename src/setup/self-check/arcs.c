#include "setup/self-check/arcs.h"

enum { FEW_VIEWS = 90 };

gboolean conifer_arcs_init (ConiferArcs *self, const ConiferOrbits *orbits, ConiferMiniature *wide,
                            GError **error) {
  *self = (ConiferArcs){ orbits, wide, orbits->places[orbits->n_used - 1] - orbits->places[0],
                         .is_stated = conifer_orbits_is_stated (orbits, CONIFER_KEY_ANGLE_STEP) };
  return conifer_compare_ends (orbits->candidate->preparation, &self->ends,
                               conifer_monitor_cancellable (orbits->candidate->monitor), error);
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
