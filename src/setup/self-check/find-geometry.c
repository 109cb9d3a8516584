/* The arc, and with it the axis. Round arcs are far the commonest, so any other must be clearly better. */
#include "setup/self-check/find-axis.h"

#include "prepare/survey/fine-detail.h"
#include "settings/options.h"
#include "solvers/fdk-weights.h"

enum { MOST_TURNS = 3, FEW_VIEWS = 90 };

#define SHORTEST_ARC_DEG 85
#define SHORT_ARC_DEG 198
#define LONGEST_ARC_DEG 460
#define ARC_RATIO 1.1
#define WELL_EXPLAINED 0.85
#define GAIN_WITHOUT_SIGNAL 1

typedef struct {
  const ConiferOrbits *orbits;
  int span; /* the stored steps from the first view in use to the last */
  ConiferEnds ends;
} Arcs;

static gboolean is_parallel (const ConiferOrbits *orbits) {
  return conifer_settings_is (orbits->complete, CONIFER_KEY_BEAM, "parallel");
}

static gboolean is_stated (const ConiferOrbits *orbits, ConiferKey key) {
  return conifer_settings_origin (orbits->complete, key) != CONIFER_ORIGIN_DEFAULT;
}

static gboolean has_even_steps (const ConiferOrbits *orbits) {
  const ConiferScan *scan = orbits->trajectory.stored.scan;
  return !orbits->trajectory.vectors && !conifer_settings_text (orbits->complete, CONIFER_KEY_ANGLES)
         && conifer_settings_origin (orbits->complete, CONIFER_KEY_ANGLE_STEP) != CONIFER_ORIGIN_SCANNER
         && !(scan && scan->angles_deg) && orbits->given.step_deg != 0;
}

/* As people choose them. Among few views, one step more or less is plain to see, and needs no guessing. */
static gboolean is_round (int steps) {
  return steps >= FEW_VIEWS && (steps % 10 == 0 || 36000 % steps == 0 || (steps & (steps - 1)) == 0);
}

/* For a whole or half turn. The last view may stand at its end, or one step short. */
static ConiferGuess with_arc (const Arcs *arcs, ConiferGuess guess, double arc_deg) {
  int n_views = arcs->orbits->trajectory.stored.n_views, steps = arcs->span + 1;
  gboolean is_shown = fmod (arc_deg, 360) == 0 && arcs->ends >= CONIFER_ENDS_ADJACENT;
  if (is_shown)
    steps -= arcs->ends == CONIFER_ENDS_ALIKE;
  else
    steps = n_views - (n_views > 1 && is_round (n_views - 1) && !is_round (n_views));
  double step_deg = copysign (arc_deg / steps, guess.step_deg), given_deg = arcs->orbits->given.step_deg;
  /* A typed step is rounded, and knows better than a guess where the last view stands. */
  double slack = !is_stated (arcs->orbits, CONIFER_KEY_ANGLE_STEP) ? 0 : is_shown ? 0.6 : 1.5;
  guess.step_deg = fabs (given_deg / step_deg - 1) * steps <= slack ? given_deg : step_deg;
  return guess;
}

/* Where the pictures hardly change, the error follows the spacing of the views more than the truth. */
static gboolean beats (const ConiferGuess *rival, const ConiferGuess *guess, double margin) {
  return rival->score.explained > guess->score.explained - 0.01
         && conifer_score_beats (&rival->score, &guess->score,
                                 guess->score.has_signal ? margin : GAIN_WITHOUT_SIGNAL);
}

static double arc_of (const Arcs *arcs, const ConiferGuess *guess) {
  return fabs (guess->step_deg) * (arcs->span + 1);
}

static void propose (GArray *rivals, const Arcs *arcs, ConiferGuess guess) {
  double pivot = conifer_orbits_pivot (arcs->orbits, &guess);
  gboolean is_other = fabs (pivot - guess.centre) > 0.3 * arcs->orbits->coarse.bin;
  if (!is_other || arcs->orbits->candidate->air.is_cut || is_stated (arcs->orbits, CONIFER_KEY_CENTRE))
    g_array_append_val (rivals, guess);
  guess.centre = pivot;
  if (is_other)
    g_array_append_val (rivals, guess);
}

static void propose_between (GArray *rivals, const Arcs *arcs, ConiferGuess guess, double shortest_deg,
                             double longest_deg) {
  for (int i = 0; shortest_deg * pow (ARC_RATIO, i) < longest_deg; i++) {
    guess.step_deg = copysign (shortest_deg * pow (ARC_RATIO, i) / (arcs->span + 1), guess.step_deg);
    propose (rivals, arcs, guess);
  }
}

/* On the coarse miniature. The guess comes first among the rivals. Returns the best, or NULL on failure. */
static const ConiferGuess *sweep (GArray *rivals, const Arcs *arcs, const ConiferGuess *guess,
                                  GError **error) {
  const ConiferOrbits *orbits = arcs->orbits;
  gboolean is_apart = arcs->ends == CONIFER_ENDS_APART,
           is_explained = !guess->score.has_signal || guess->score.explained > WELL_EXPLAINED;
  g_array_append_vals (rivals, guess, 1);
  for (int halves = 1; halves <= 2 * MOST_TURNS; halves++) {
    ConiferGuess whole = with_arc (arcs, *guess, 180.0 * halves);
    gboolean is_likely =
        halves == 1 ? is_apart || is_parallel (orbits) : halves == 2 || halves % 2 == is_apart;
    if (is_likely && whole.step_deg != guess->step_deg)
      propose (rivals, arcs, whole);
  }
  /* Under a wrong arc the direction may have come out wrong too. */
  for (int way = 0; (is_apart || !is_explained) && way < (is_explained || is_parallel (orbits) ? 1 : 2);
       way++) {
    ConiferGuess turning = *guess;
    turning.reversed ^= way;
    propose_between (rivals, arcs, turning, SHORT_ARC_DEG, LONGEST_ARC_DEG);
  }
  const ConiferGuess *best =
      conifer_orbits_try (orbits, &orbits->coarse, (ConiferGuess *) rivals->data, (int) rivals->len, error);
  if (!best || arc_of (arcs, best) > SHORT_ARC_DEG * ARC_RATIO + 1 || arcs->ends >= CONIFER_ENDS_ADJACENT
      || (best == (ConiferGuess *) rivals->data && is_explained
          && orbits->candidate->centre_confidence >= 0.5))
    return best;
  /* These take longer to try, and are rare. */
  guint place = (guint) (best - (ConiferGuess *) rivals->data), first = rivals->len;
  propose_between (rivals, arcs, *best, SHORTEST_ARC_DEG, 180);
  ConiferGuess *all = (ConiferGuess *) rivals->data;
  best = conifer_orbits_try (orbits, &orbits->coarse, all + first, (int) (rivals->len - first), error);
  return !best || best->score.slope_error < all[place].score.slope_error ? best : &all[place];
}

/* To the nearest half turn, or else to a step of few digits, if that is as good. */
static gboolean round_arc (const Arcs *arcs, ConiferGuess *guess, GError **error) {
  ConiferGuess rounded[] = { with_arc (arcs, *guess, 180 * fmax (round (arc_of (arcs, guess) / 180), 1)),
                             *guess, *guess, *guess };
  const double reaches[] = { 0.06, 0.01, 0.004, 1 };
  for (int digits = 1; digits <= 3; digits++)
    rounded[digits].step_deg = conifer_round_to_digits (guess->step_deg, digits < 3 ? digits : 4);
  for (size_t i = 0; i < G_N_ELEMENTS (rounded); i++) {
    if (fabs (rounded[i].step_deg / guess->step_deg - 1) > reaches[i])
      continue;
    if (!conifer_orbits_try (arcs->orbits, &arcs->orbits->candidate->miniature, &rounded[i], 1, error))
      return FALSE;
    if (!conifer_score_beats (&guess->score, &rounded[i].score,
                              i == 0 ? CONIFER_CLEAR_GAIN : CONIFER_SLIGHT_GAIN)) {
      *guess = rounded[i];
      break;
    }
  }
  return TRUE;
}

/* The axis depends on the arc where few rays face each other, so each is refined in turn. */
static gboolean refine (const Arcs *arcs, ConiferGuess *guess, GError **error) {
  const ConiferOrbits *orbits = arcs->orbits;
  double turns = arc_of (arcs, guess) / 360;
  if (arcs->ends >= CONIFER_ENDS_ADJACENT && fabs (turns - round (turns)) < 0.02 * turns)
    return conifer_orbits_find_axis (orbits, guess, error);
  if (!conifer_orbits_try (orbits, &orbits->candidate->miniature, guess, 1, error))
    return FALSE;
  for (int pass = 0; pass < 2; pass++) {
    ConiferGuess before = *guess;
    if (!conifer_orbits_descend (orbits, guess, G_STRUCT_OFFSET (ConiferGuess, step_deg),
                                 guess->step_deg * (pass == 0 ? 0.04 : 0.015), error)
        || !round_arc (arcs, guess, error))
      return FALSE;
    if (pass > 0 && guess->step_deg == before.step_deg)
      break;
    if (!conifer_orbits_find_axis (orbits, guess, error))
      return FALSE;
  }
  return TRUE;
}

/* The error favours short arcs, whose views lie closer. How much of the change is predicted does not. */
static gboolean explains_far_more (const ConiferGuess *one, const ConiferGuess *other) {
  return 3 * (1.02 - one->score.explained) < 1 - other->score.explained;
}

static const ConiferGuess *most_explaining (const GArray *rivals) {
  const ConiferGuess *most = &g_array_index (rivals, ConiferGuess, 0);
  for (guint i = 0; i < rivals->len; i++) {
    const ConiferGuess *rival = &g_array_index (rivals, ConiferGuess, i);
    most = rival->score.explained > most->score.explained ? rival : most;
  }
  return most;
}

/* Refines the challenger, which takes the guess's place unless it loses. */
static gboolean challenge (const Arcs *arcs, ConiferGuess *guess, ConiferGuess challenger, GError **error) {
  ConiferCandidate before = *arcs->orbits->candidate;
  if (!refine (arcs, &challenger, error))
    return FALSE;
  if (challenger.score.slope_error < guess->score.slope_error)
    *guess = challenger;
  else
    *arcs->orbits->candidate = before; /* its confidences */
  return TRUE;
}

/* A short arc is fitted for longer, so it must also beat the best of the long ones on equal terms. */
static gboolean doubt_short_arc (const Arcs *arcs, const GArray *rivals, ConiferGuess *guess,
                                 GError **error) {
  ConiferGuess longer = { .score = CONIFER_WORST_SCORE };
  for (guint i = 0; arc_of (arcs, guess) < SHORT_ARC_DEG && i < rivals->len; i++) {
    const ConiferGuess *rival = &g_array_index (rivals, ConiferGuess, i);
    if (arc_of (arcs, rival) > SHORT_ARC_DEG - 1 && rival->score.slope_error < longer.score.slope_error)
      longer = *rival;
  }
  longer.is_thorough = TRUE;
  return longer.score.explained < WELL_EXPLAINED || challenge (arcs, guess, longer, error);
}

/* Short of a whole turn, the wrong direction with a slightly wrong step fits nearly as well as the truth. */
static gboolean doubt_direction (const Arcs *arcs, ConiferGuess *guess, GError **error) {
  ConiferGuess other = *guess;
  other.reversed ^= 1;
  return is_parallel (arcs->orbits) || arcs->ends != CONIFER_ENDS_APART || guess->score.explained > 0.997
         || challenge (arcs, guess, other, error);
}

/* Views that are close together predict each other under almost any reading, so a shorter arc needs more than
 * a lower error. */
static gboolean wins (const Arcs *arcs, const ConiferGuess *rival, const ConiferGuess *guess) {
  double arc_deg = arc_of (arcs, rival), ratio = arc_deg / arc_of (arcs, guess);
  if (explains_far_more (rival, guess) ? ratio > 1.1 : ratio < 0.9 && arcs->ends != CONIFER_ENDS_APART)
    return ratio > 1;
  return beats (rival, guess, CONIFER_CLEAR_GAIN)
         && (arc_deg > 170
             || (rival->score.explained > 0.9 && rival->score.misfit < MIN (0.2, guess->score.misfit)));
}

static gboolean contest_arc (const Arcs *arcs, ConiferGuess *guess, GError **error) {
  const ConiferOrbits *orbits = arcs->orbits;
  if (is_stated (orbits, CONIFER_KEY_ANGLE_STEP) && arcs->ends == CONIFER_ENDS_APART
      && (!guess->score.has_signal || guess->score.explained > WELL_EXPLAINED))
    return TRUE;
  g_autoptr (GArray) rivals = g_array_new (FALSE, FALSE, sizeof (ConiferGuess));
  const ConiferGuess *best = sweep (rivals, arcs, guess, error), *all = (const ConiferGuess *) rivals->data;
  if (!best)
    return FALSE;
  const ConiferGuess *most = most_explaining (rivals);
  best = explains_far_more (most, best) ? most : best;
  gboolean is_other = best->step_deg != guess->step_deg
                      && (conifer_score_beats (&best->score, &all->score, CONIFER_SLIGHT_GAIN)
                          || explains_far_more (best, all));
  /* Ends that do not meet say that the arc may be a little off the round one. */
  gboolean may_be_near = arcs->ends == CONIFER_ENDS_APART && guess->score.has_signal;
  ConiferGuess rival = is_other ? *best : *guess;
  if (!is_other && arc_of (arcs, most) > 1.5 * arc_of (arcs, guess)
      && most->score.explained > WELL_EXPLAINED) {
    rival = *most;
    is_other = rival.is_thorough = guess->is_thorough = TRUE;
    if (!conifer_orbits_try (orbits, &orbits->candidate->miniature, guess, 1, error))
      return FALSE;
  } else if (!is_other && may_be_near) {
    ConiferGuess sides[2] = { *guess, *guess };
    sides[0].step_deg *= 0.98;
    sides[1].step_deg *= 1.02;
    best = conifer_orbits_try (orbits, &orbits->candidate->miniature, sides, 2, error);
    if (!best)
      return FALSE;
    is_other = conifer_score_beats (&best->score, &guess->score, CONIFER_SLIGHT_GAIN);
    rival = *best;
  }
  if (!is_other)
    return TRUE;
  ConiferCandidate before = *orbits->candidate;
  if (!refine (arcs, &rival, error) || !doubt_short_arc (arcs, rivals, &rival, error)
      || !doubt_direction (arcs, &rival, error))
    return FALSE;
  if (wins (arcs, &rival, guess))
    *guess = rival;
  else
    *orbits->candidate = before; /* its confidences */
  return TRUE;
}

/* At the end of the arc, or a step short of it. */
static gboolean place_last_view (const Arcs *arcs, ConiferGuess *guess, GError **error) {
  int n_views = arcs->orbits->trajectory.stored.n_views;
  double arc_deg = 180 * round (arc_of (arcs, guess) / 180), steps = arc_deg / fabs (guess->step_deg);
  gboolean is_settled = (arcs->ends >= (n_views < FEW_VIEWS ? CONIFER_ENDS_CLOSE : CONIFER_ENDS_ADJACENT)
                         && fmod (arc_deg, 360) == 0)
                        || is_stated (arcs->orbits, CONIFER_KEY_ANGLE_STEP);
  if (!(fabs (steps - n_views + 0.5) < 0.51))
    return TRUE;
  ConiferGuess other = *guess;
  other.step_deg = copysign (arc_deg / (2 * n_views - 1 - round (steps)), guess->step_deg);
  if (!conifer_orbits_try (arcs->orbits, &arcs->orbits->candidate->miniature, &other, 1, error))
    return FALSE;
  gboolean is_rounder = is_round (2 * n_views - 1 - (int) round (steps)) && !is_round ((int) round (steps))
                        && !is_stated (arcs->orbits, CONIFER_KEY_ANGLE_STEP);
  if (!(is_rounder && other.score.slope_error < guess->score.slope_error)
      && !beats (&other, guess,
                 is_settled || arcs->span + 1 < n_views ? CONIFER_CLEAR_GAIN : CONIFER_SLIGHT_GAIN))
    return TRUE;
  *guess = other;
  return conifer_orbits_find_axis (arcs->orbits, guess, error);
}

static gboolean find_arc (const ConiferOrbits *orbits, ConiferGuess *guess, GError **error) {
  const ConiferCandidate *candidate = orbits->candidate;
  int n_used;
  g_autofree int *views = conifer_framing_list_views (
      conifer_preparation_get_framing (candidate->preparation), orbits->trajectory.stored.n_views, &n_used);
  Arcs arcs = { orbits, views[n_used - 1] - views[0] };
  if (!conifer_compare_ends (candidate->preparation, &arcs.ends,
                             conifer_monitor_cancellable (candidate->monitor), error))
    return FALSE;
  gboolean is_closed = arcs.ends >= CONIFER_ENDS_ADJACENT;
  if (!is_stated (orbits, CONIFER_KEY_ANGLE_STEP))
    *guess = with_arc (&arcs, *guess, is_parallel (orbits) && arcs.ends == CONIFER_ENDS_APART ? 180 : 360);
  else if (is_closed && fabs (arc_of (&arcs, guess) - 360) < 2 * fabs (guess->step_deg))
    *guess = with_arc (&arcs, *guess, 360);
  return conifer_orbits_find_axis (orbits, guess, error)
         && (candidate->is_hasty || contest_arc (&arcs, guess, error))
         && place_last_view (&arcs, guess, error);
}

static gboolean is_circular (const ConiferOrbits *orbits) {
  g_autoptr (ConiferGeometry) geometry =
      conifer_trajectory_geometry (&orbits->trajectory, orbits->complete, NULL);
  return !orbits->trajectory.vectors
         || (!orbits->trajectory.vectors_given && geometry && !conifer_fdk_obstacle (geometry));
}

gboolean conifer_candidate_find_geometry (ConiferCandidate *self, GError **error) {
  g_auto (ConiferOrbits) orbits = { 0 };
  if (!conifer_orbits_init (&orbits, self, self->settings, error))
    return FALSE;
  self->shows_handedness = TRUE;
  self->has_geometry = conifer_trajectory_check_known (&orbits.trajectory, orbits.complete, NULL);
  if (!self->has_geometry || !is_circular (&orbits))
    return TRUE;
  ConiferGuess guess = orbits.given;
  gboolean finds_arc = has_even_steps (&orbits) && self->miniature.n_views >= CONIFER_FEWEST_SCORED_VIEWS;
  if (!(finds_arc ? find_arc : conifer_orbits_find_axis) (&orbits, &guess, error)
      || !conifer_orbits_find_cone (&orbits, &guess, error))
    return FALSE;
  conifer_orbits_apply (&orbits, &guess, self->settings);
  self->score = guess.score;
  return TRUE;
}
