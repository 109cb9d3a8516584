/* Finds the prior and the strength that best predict views held back. */
#include "solvers/held-out.h"

#include "geometry/course.h"

#include <stdlib.h>

/* The favourite is tried in full, and then each rival once, at this multiple of the root of the strength
 * found. A rival is pursued if it comes within its allowance: a share of what a strength one step off costs
 * the leader. The less the guess can be trusted, the larger that is. To win, it must lower the error by its
 * lead. tv's slightly softer edges predict a little better than their true error deserves, at any dose, so
 * its error is also taken to hold a hidden part. */
static const struct {
  ConiferPrior prior;
  double strength, allowance, lead, hidden;
} RIVALS[] = { { CONIFER_PRIOR_TV, 0.33, 0, 0.005, 0.02 }, { CONIFER_PRIOR_QUADRATIC, 4, 1, 0.002 } };

/* Toward a stronger prior: until the error is up by a share of itself, or by so much of a step. */
typedef struct {
  double share, most_steps;
} Lean;

/* A convex prior that is too weak predicts a little better than it deserves, unless it suits the sample best
 * of all. A large scan at a low dose has so flat a floor that the lean needs a limit. */
static Lean lean_for (const ConiferRehearsal *trial, gboolean is_rival) {
  const ConiferSolverOptions *options = &trial->solver.problem.options;
  if (is_rival || conifer_prior_class (options)->is_nonconvex)
    return (Lean){ 0, 0 };
  if (trial->slab.engine == NULL)
    return (Lean){ 0.002, INFINITY };
  return options->searches_as_0_1 ? (Lean){ 0.005, INFINITY } : (Lean){ 0.002, 0.3 };
}

/* One prior's trials, by rising strength. */
typedef struct {
  ConiferPrior prior;
  gboolean is_rival;
  int count;
  ConiferHeldOut trials[CONIFER_MOST_TRIALS];
  double strength, error; /* the answer, and the least error */
  double rise;            /* of the error, a step away from that */
} Ladder;

static int compare_strengths (const void *a, const void *b) {
  const ConiferHeldOut *first = a, *second = b;
  return (first->strength > second->strength) - (first->strength < second->strength);
}

static gboolean add_rung (Ladder *ladder, ConiferRehearsal *trial, double strength, GError **error) {
  if (!conifer_rehearsal_run (trial, ladder->prior, strength, &ladder->trials[ladder->count], error))
    return FALSE;
  qsort (ladder->trials, (size_t) ++ladder->count, sizeof (ConiferHeldOut), compare_strengths);
  return TRUE;
}

static int best_rung (const Ladder *ladder) {
  int best = 0;
  for (int i = 1; i < ladder->count; i++)
    best = ladder->trials[i].error < ladder->trials[best].error ? i : best;
  return best;
}

/* On the parabola through three trials a constant ratio apart, the middle one the best. */
static void settle_between (Ladder *ladder, const ConiferHeldOut three[3], Lean lean) {
  double bend = MAX (three[0].error - 2 * three[1].error + three[2].error, 1e-30);
  double lowest = (three[0].error - three[2].error) / (2 * bend);
  double offset = MIN (lowest + MIN (sqrt (2 * lean.share * three[1].error / bend), lean.most_steps), 0.5);
  ladder->strength = three[1].strength * pow (three[2].strength / three[1].strength, offset);
  ladder->error = three[1].error - bend * lowest * lowest / 2;
  ladder->rise = bend / 2;
}

/* Steps outward from the first rung until the best has a worse one on each side. A prior that is not convex
 * goes up first, since it is slow to shed noise that it has taken for edges. */
static gboolean climb (Ladder *ladder, ConiferRehearsal *trial, GError **error) {
  const ConiferPriorClass *prior = conifer_prior_class (&trial->solver.problem.options);
  for (;;) {
    int best = best_rung (ladder);
    const ConiferHeldOut *rung = &ladder->trials[best];
    ladder->strength = rung->strength;
    ladder->error = rung->error;
    if (best > 0 && best < ladder->count - 1) {
      settle_between (ladder, rung - 1, lean_for (trial, ladder->is_rival));
      return TRUE;
    }
    if (ladder->count == CONIFER_MOST_TRIALS || rung->error == 0)
      return TRUE;
    gboolean upward = ladder->count > 1 ? best > 0 : prior->is_nonconvex;
    double ratio = upward ? prior->search_ratio : 1 / prior->search_ratio;
    if (!add_rung (ladder, trial, rung->strength * ratio, error))
      return FALSE;
  }
}

static gboolean try_rivals (Ladder *leader, ConiferRehearsal *trial, GError **error) {
  double strength = leader->strength;
  for (size_t i = 0; i < G_N_ELEMENTS (RIVALS); i++) {
    Ladder rival = { RIVALS[i].prior, TRUE };
    if (!add_rung (&rival, trial, RIVALS[i].strength * sqrt (strength), error))
      return FALSE;
    if (rival.trials[0].error >= leader->error + RIVALS[i].allowance * leader->rise)
      continue;
    if (!climb (&rival, trial, error))
      return FALSE;
    if (hypot (rival.error, RIVALS[i].hidden) < (1 - RIVALS[i].lead) * leader->error)
      *leader = rival;
  }
  return TRUE;
}

static gboolean search (ConiferSolver *solver, Ladder *leader, GError **error) {
  g_auto (ConiferRehearsal) trial = { 0 };
  return conifer_rehearsal_init (&trial, solver, error) && add_rung (leader, &trial, 1, error)
         && climb (leader, &trial, error)
         && (!conifer_searches_prior (&solver->problem.options) || try_rivals (leader, &trial, error))
         && conifer_rehearsal_finish (&trial, error);
}

gboolean conifer_solver_search (ConiferSolver *solver, GError **error) {
  ConiferSolverOptions *options = &solver->problem.options;
  gboolean chooses_prior = conifer_searches_prior (options);
  Ladder leader = { chooses_prior ? CONIFER_PRIOR_DIRECTIONAL : options->prior, .strength = 1 };
  conifer_solver_drop_work (solver);
  gboolean recalls =
      options->recalled_strength > 0 && (!chooses_prior || options->recalled_prior != CONIFER_PRIOR_NONE);
  if ((!recalls || options->searches_as_0_1) && conifer_can_rehearse (solver)
      && !search (solver, &leader, error))
    return FALSE;
  if (recalls) {
    leader.prior = chooses_prior ? options->recalled_prior : options->prior;
    leader.strength = options->recalled_strength;
  }
  options->prior = leader.prior;
  solver->state.strength_found = leader.strength;
  solver->state.n_trials = leader.count;
  for (int i = 0; i < leader.count; i++)
    solver->state.trials[i] = leader.trials[i];
  return TRUE;
}

double conifer_search_share (const ConiferGeometry *geometry, const ConiferGrid *grid) {
  return conifer_course_is_circle (geometry) ? conifer_slab_share (grid) : 1;
}

double conifer_search_iterations (const ConiferSolverOptions *options, const ConiferGeometry *geometry,
                                  const ConiferGrid *grid) {
  enum { USUAL_TRIALS = 4 };
  int trials = USUAL_TRIALS + (conifer_searches_prior (options) ? (int) G_N_ELEMENTS (RIVALS) : 0);
  return conifer_search_share (geometry, grid) * trials * conifer_method_class (options->method)->trial.steps;
}
