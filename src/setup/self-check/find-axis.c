#include "setup/self-check/find-axis.h"

#include "prepare/alignment/axis.h"
#include "settings/options.h"
#include "setup/measure.h"
#include "setup/self-check/findings.h"

/* The least move of the axis, in pixels, that replaces a default; and one that was typed or recorded. */
#define VISIBLE_PIXELS 0.08
#define NOTABLE_PIXELS 0.4
enum { FEWEST_ROWS = 16 }; /* of the miniature, to show the source's row */

#define ALIAS_BINS 2
#define NEARLY_A_TURN_DEG 320
#define EDGE_SHARE 0.05
#define POOR_MISFIT 0.2
#define ROW_SLACK 0.02 /* as a share that is explained */
#define ROW_GAIN 0.25  /* what sits above or below the middle draws the row to itself, and gains less */
#define VETO_GAIN 0.3  /* opposite rays see every pixel, and a trial only a miniature */

ConiferSwing conifer_orbits_swing (const ConiferOrbits *self, const ConiferGuess *guess) {
  g_autofree double *stored_deg = conifer_orbits_angles (self, guess),
                    *angles_deg = g_new (double, (size_t) self->coarse.n_views);
  for (int view = 0; view < self->coarse.n_views; view++)
    angles_deg[view] = stored_deg[self->places[self->coarse.views[view]]];
  return conifer_miniature_swing (&self->coarse, angles_deg);
}

/* As a stored column. */
static double pivot_of (const ConiferOrbits *self, const ConiferGuess *guess) {
  return conifer_orbits_stored_centre (self, guess, conifer_orbits_swing (self, guess).pivot);
}

double conifer_orbits_rough_centre (const ConiferOrbits *self, const ConiferGuess *guess) {
  return conifer_orbits_is_stated (self, CONIFER_KEY_CENTRE) || self->candidate->air.is_cut
             ? guess->centre
             : pivot_of (self, guess);
}

static gboolean compare_opposite_rays (const ConiferOrbits *self, const ConiferGuess *guess, gboolean is_near,
                                       ConiferAxis *axis, GError **error) {
  const GArray *shifts = self->trajectory.shifts;
  g_autofree double *angles_deg = conifer_orbits_angles (self, guess);
  ConiferAxisSearch search = {
    conifer_orbits_orbit (self, guess), angles_deg, shifts ? (const double *) shifts->data : NULL, TRUE, TRUE,
    !self->trajectory.vectors,          is_near
  };
  return conifer_find_axis (self->candidate->preparation, &search, axis,
                            conifer_monitor_cancellable (self->candidate->monitor), error);
}

static gboolean is_doubtful (const ConiferOrbits *self, ConiferKey key, ConiferDoubt doubt) {
  return conifer_is_doubtful (self->candidate->dataset, self->complete, key, doubt);
}

static double with_likelier_sign (double given, double neutral, const ConiferEstimate *estimate) {
  double mirrored = conifer_round_to_digits (2 * neutral - given, 12);
  return isfinite (estimate->error)
                 && fabs (estimate->likeliest - mirrored) < fabs (estimate->likeliest - given)
             ? mirrored
             : given;
}

/* A scanner's file may count its axis either way, and its images may be free of the tilt that it states. */
static ConiferGuess interpret_record (const ConiferOrbits *self, const ConiferAxis *axis) {
  ConiferGuess meant = self->given;
  if (is_doubtful (self, CONIFER_KEY_CENTRE, CONIFER_DOUBT_CENTRE))
    meant.centre = with_likelier_sign (meant.centre, self->trajectory.usual.centre_column, &axis->centre);
  if (is_doubtful (self, CONIFER_KEY_TILT, CONIFER_DOUBT_TILT))
    meant.tilt_deg = with_likelier_sign (meant.tilt_deg, 0, &axis->tilt);
  if (is_doubtful (self, CONIFER_KEY_TILT, CONIFER_DOUBT_TILT_APPLIES)
      && (!isfinite (axis->tilt.error) || fabs (axis->tilt.likeliest) < fabs (meant.tilt_deg) / 2))
    meant.tilt_deg = 0;
  return meant;
}

/* What was given stays, unless the measurement is clearly another. */
static double settle (const ConiferOrbits *self, ConiferKey key, const ConiferEstimate *estimate,
                      double given, double pixels_a_unit) {
  double change = fabs (estimate->likeliest - given),
         least = conifer_orbits_is_stated (self, key) ? NOTABLE_PIXELS : VISIBLE_PIXELS;
  gboolean is_asked = conifer_settings_is (self->complete, key, "auto") && estimate->found;
  return is_asked
                 || (change > (conifer_orbits_is_stated (self, key) ? 4 : 2.5) * estimate->error
                     && change * pixels_a_unit > least)
             ? round (estimate->likeliest * 100) / 100
             : given;
}

static ConiferGuess take_axis (const ConiferOrbits *self, ConiferGuess guess, const ConiferAxis *axis) {
  int size[3];
  conifer_preparation_get_size (self->candidate->preparation, size);
  ConiferGuess meant = interpret_record (self, axis);
  guess.centre = settle (self, CONIFER_KEY_CENTRE, &axis->centre, meant.centre, 1);
  double pixels_a_degree = size[1] / 2.0 * G_PI / 180;
  /* The rays vouch for a tilt only if it gains on the guess's, which they may have shown before. */
  gboolean is_repeated = !isfinite (axis->tilt.error) && guess.tilt_deg != self->given.tilt_deg
                         && fabs (axis->tilt.likeliest - guess.tilt_deg) * pixels_a_degree < VISIBLE_PIXELS;
  if (!is_repeated)
    guess.tilt_deg = settle (self, CONIFER_KEY_TILT, &axis->tilt, meant.tilt_deg, pixels_a_degree);
  guess.reversed ^= axis->direction.value < 0;
  return guess;
}

/* An axis there leaves so few rays measured twice that a trial fits anything. */
static gboolean is_at_edge (const ConiferOrbits *self, const ConiferGuess *guess) {
  const ConiferMiniature *miniature = &self->candidate->miniature;
  double columns = miniature->columns * miniature->bin;
  return (guess->centre - conifer_orbits_stored_centre (self, guess, EDGE_SHARE * columns))
             * (guess->centre - conifer_orbits_stored_centre (self, guess, (1 - EDGE_SHARE) * columns))
         > 0;
}

/* So are most rival readings. They would take the longest, as none of their searches comes to rest. */
static gboolean is_hopeless (const ConiferOrbits *self, const ConiferGuess *guess) {
  const ConiferCandidate *candidate = self->candidate;
  gboolean lacks_centre = candidate->centre_confidence == 0 && guess->score.has_signal
                          && guess->score.explained < CONIFER_HALF_EXPLAINED;
  return !candidate->is_confirmed && (lacks_centre || conifer_score_is_poor (&guess->score));
}

/* Where no rays face each other, or they agree on nothing. */
static gboolean search_centre (const ConiferOrbits *self, ConiferGuess *guess, double hint, GError **error) {
  const ConiferMiniature *miniature = &self->candidate->miniature;
  ConiferGuess starts[2] = { *guess, *guess };
  starts[0].centre = pivot_of (self, guess);
  starts[1].centre = hint;
  const ConiferGuess *start =
      conifer_orbits_try (self, miniature, starts, 1 + (hint != guess->centre), error);
  if (!start)
    return FALSE;
  ConiferGuess best = start->score.slope_error < guess->score.slope_error ? *start : *guess;
  double bar =
      is_hopeless (self, guess) ? (1 - CONIFER_SLIGHT_GAIN) * conifer_score_blame (&guess->score) : INFINITY;
  if (!conifer_orbits_descend (self, &best, G_STRUCT_OFFSET (ConiferGuess, centre), 0.6 * miniature->bin, bar,
                               error))
    return FALSE;
  best = is_at_edge (self, &best) ? starts[0] : best;
  if (is_at_edge (self, &best))
    return TRUE;
  gboolean is_stated = conifer_orbits_is_stated (self, CONIFER_KEY_CENTRE);
  /* In a short arc the valley is shallow, but its floor is still nearer the truth than the middle is. */
  gboolean is_elsewhere =
      !is_stated && best.score.explained > CONIFER_WELL_EXPLAINED
      && fabs (best.centre - guess->centre) > 0.3 * miniature->bin
      && conifer_score_blame (&best.score) < (1 - CONIFER_SLIGHT_GAIN) * conifer_score_blame (&guess->score);
  if (is_elsewhere
      || conifer_score_beats (&best.score, &guess->score, CONIFER_CLEAR_GAIN * (is_stated ? 2 : 0.5)))
    *guess = best;
  return TRUE;
}

static double span_deg (const ConiferOrbits *self, const ConiferGuess *guess) {
  g_autofree double *angles_deg = conifer_orbits_angles (self, guess);
  return fabs (angles_deg[self->places[self->n_used - 1]] - angles_deg[self->places[0]]);
}

/* Whether trials are, to the centre: part of a turn inside a sample fits the better, the more it is off. */
static gboolean is_blind (const ConiferOrbits *self, const ConiferGuess *guess) {
  return conifer_air_is_absent (&self->candidate->air) && span_deg (self, guess) < NEARLY_A_TURN_DEG;
}

/* Where nothing else has shown the centre. Rays that agree by chance mostly do so near an edge. */
static void take_hint (const ConiferOrbits *self, ConiferGuess *guess, double hint) {
  const ConiferMiniature *miniature = &self->candidate->miniature;
  if (guess->centre == self->given.centre && !conifer_orbits_is_stated (self, CONIFER_KEY_CENTRE)
      && fabs (hint - guess->centre) < 2 * EDGE_SHARE * miniature->columns * miniature->bin)
    guess->centre = hint;
}

static gboolean is_same_axis (const ConiferGuess *a, const ConiferGuess *b) {
  return a->centre == b->centre && a->tilt_deg == b->tilt_deg && a->reversed == b->reversed;
}

static gboolean has_centre (const ConiferOrbits *self, const ConiferAxis *axis) {
  return axis->centre.error < 0.25 * self->candidate->miniature.bin;
}

gboolean conifer_orbits_ask_rays (const ConiferOrbits *self, const ConiferGuess *guess, double *centre,
                                  GError **error) {
  ConiferAxis axis;
  if (!compare_opposite_rays (self, guess, FALSE, &axis, error))
    return FALSE;
  *centre = has_centre (self, &axis) ? axis.centre.likeliest : NAN;
  return TRUE;
}

/* Scores the guess, and gives it what the rays show unless a trial speaks against that. */
static gboolean heed_rays (const ConiferOrbits *self, ConiferGuess *guess, const ConiferAxis *axis,
                           gboolean *is_heeded, GError **error) {
  ConiferCandidate *candidate = self->candidate;
  *is_heeded = has_centre (self, axis);
  ConiferGuess both[2] = { *guess, *is_heeded ? take_axis (self, *guess, axis) : *guess };
  if (!*is_heeded && is_doubtful (self, CONIFER_KEY_TILT, CONIFER_DOUBT_TILT_APPLIES))
    both[1].tilt_deg = 0;
  gboolean differ = !is_same_axis (&both[0], &both[1]);
  if (!conifer_orbits_try (self, &candidate->miniature, both, 1 + differ, error))
    return FALSE;
  gboolean is_seconded = fabs (both[1].centre - candidate->recurring_centre) < 0.25 * candidate->miniature.bin
                         && !both[0].score.has_signal;
  gboolean is_vetoed = differ && !is_seconded && !is_blind (self, guess)
                       && conifer_score_beats (&both[0].score, &both[1].score, VETO_GAIN);
  *is_heeded &= !is_vetoed;
  *guess = both[differ && !is_vetoed];
  candidate->shows_handedness = *is_heeded && axis->direction.found;
  candidate->centre_confidence = *is_heeded ? axis->centre.confidence : 0;
  candidate->tilt_confidence = *is_heeded ? axis->tilt.confidence : 0;
  return TRUE;
}

/* A tube's wall mirrors itself about a column that is no axis, and on an offset detector more sharply. */
static gboolean try_mirror_column (const ConiferOrbits *self, ConiferGuess *guess, gboolean *is_heeded,
                                   GError **error) {
  ConiferCandidate *candidate = self->candidate;
  if (guess->score.misfit < POOR_MISFIT || conifer_orbits_is_stated (self, CONIFER_KEY_CENTRE)
      || span_deg (self, guess) < NEARLY_A_TURN_DEG)
    return TRUE;
  ConiferGuess other = *guess;
  other.centre =
      conifer_orbits_stored_centre (self, guess, conifer_miniature_mirror_column (&candidate->miniature));
  if (!(fabs (other.centre - guess->centre) > ALIAS_BINS * candidate->miniature.bin))
    return TRUE;
  if (!conifer_orbits_try (self, &candidate->miniature, &other, 1, error))
    return FALSE;
  if (other.score.misfit > 0.5 * guess->score.misfit)
    return TRUE;
  *guess = other;
  ConiferAxis near;
  return compare_opposite_rays (self, guess, TRUE, &near, error)
         && heed_rays (self, guess, &near, is_heeded, error);
}

/* In a lattice or behind a tube's wall, the rays agree about other centres too. Once the traces or trials
 * have chosen among those, the rays are asked again. */
gboolean conifer_orbits_find_axis (const ConiferOrbits *self, ConiferGuess *guess, GError **error) {
  ConiferAxis axis, near;
  gboolean is_heeded;
  if (!compare_opposite_rays (self, guess, FALSE, &axis, error))
    return FALSE;
  ConiferGuess recurring = *guess;
  recurring.centre = self->candidate->recurring_centre;
  gboolean is_alias =
      fabs (axis.centre.likeliest - recurring.centre) > ALIAS_BINS * self->candidate->miniature.bin;
  is_alias |= isfinite (recurring.centre) && !has_centre (self, &axis);
  if ((is_alias && !compare_opposite_rays (self, &recurring, TRUE, &axis, error))
      || !heed_rays (self, guess, &axis, &is_heeded, error)
      || !try_mirror_column (self, guess, &is_heeded, error))
    return FALSE;
  if (is_heeded)
    return TRUE;
  if (is_blind (self, guess))
    take_hint (self, guess, axis.centre.likeliest);
  else if (!search_centre (self, guess, axis.centre.likeliest, error))
    return FALSE;
  if (has_centre (self, &axis)
      || (!is_blind (self, guess) && guess->score.explained < CONIFER_FAIRLY_EXPLAINED
          && !guess->score.follows_wobble))
    return TRUE;
  return compare_opposite_rays (self, guess, TRUE, &near, error)
         && (!has_centre (self, &near)
             || fabs (near.centre.likeliest - guess->centre) > self->candidate->miniature.bin
             || heed_rays (self, guess, &near, &is_heeded, error));
}

static ConiferGuess at_row (ConiferGuess guess, double row) {
  guess.centre -= (row - guess.centre_row) * tan (guess.tilt_deg * G_PI / 180);
  guess.centre_row = row;
  return guess;
}

/* A wrong row also eases what is amiss in the outer rows, which the guess's lower band did not meet. */
static gboolean follow_row (const ConiferOrbits *self, const ConiferGuess *guess, const ConiferScore *start,
                            ConiferGuess *tall, double step_rows, GError **error) {
  if (tall->centre_row == guess->centre_row)
    return TRUE;
  if (!conifer_orbits_descend (self, tall, G_STRUCT_OFFSET (ConiferGuess, centre_row), step_rows, INFINITY,
                               error))
    return FALSE;
  /* A row or two decide how the trial's slices fall on the rows, which changes its error as much. */
  if (fabs (tall->centre_row - guess->centre_row) < step_rows
      || tall->score.explained < guess->score.explained - ROW_SLACK
      || !conifer_score_beats (&tall->score, start, ROW_GAIN))
    *tall = at_row (*tall, guess->centre_row);
  return TRUE;
}

/* Of the given row, a higher and a lower one. A gain on both sides shows no slope toward either. */
static ConiferGuess *best_row (const ConiferOrbits *self, ConiferGuess rows[3]) {
  /* Part of a turn lacks data beside the source's plane, and so favours the rows with most detail. */
  double margin = span_deg (self, rows) > NEARLY_A_TURN_DEG ? CONIFER_SLIGHT_GAIN : 2 * CONIFER_CLEAR_GAIN;
  for (int side = 1; side <= 2; side++)
    if (conifer_score_beats (&rows[side].score, &rows[0].score, margin)
        && conifer_score_beats (&rows[side].score, &rows[3 - side].score, CONIFER_SLIGHT_GAIN))
      return &rows[side];
  return rows;
}

static gboolean hides_direction (const ConiferOrbits *self, const ConiferGuess *guess) {
  gboolean lacks_axis =
      is_hopeless (self, guess) && self->candidate->centre_confidence == 0 && conifer_orbits_is_plane (self);
  return lacks_axis
         || (conifer_orbits_is_parallel (self)
             && conifer_settings_number (self->complete, CONIFER_KEY_LAMINOGRAPHY, 0) == 0);
}

/* What is nearer the source moves further up or down, away from its row. A wrong direction and a wrong row
 * can therefore pass for each other, and only a tall band of rows tells them apart. A low one would also
 * favour its own row, whose level rays are the easiest to reconstruct from. */
gboolean conifer_orbits_find_cone (const ConiferOrbits *self, ConiferGuess *guess, GError **error) {
  const ConiferMiniature *fine = &self->candidate->miniature;
  gboolean *shows = &self->candidate->shows_handedness;
  gboolean is_typed = conifer_is_users_value (self->complete, CONIFER_KEY_CENTRE_ROW);
  gboolean seeks_row = conifer_orbits_is_plane (self) && !is_hopeless (self, guess)
                       && fine->rows >= FEWEST_ROWS && !guess->score.misses_wobble
                       && !conifer_air_is_absent (&self->candidate->air)
                       && (is_typed || !conifer_orbits_is_stated (self, CONIFER_KEY_CENTRE_ROW));
  if (self->trajectory.vectors || hides_direction (self, guess) || !guess->score.has_signal
      || (*shows && !seeks_row))
    return TRUE;
  double reach = 0.15 * fine->rows * fine->row_bin;
  int n_rows = seeks_row ? 3 : 1, n_ways = *shows ? 1 : 2;
  ConiferGuess tries[2 * 3], *best[2] = { tries, tries + n_rows };
  for (int i = 0; i < n_rows * n_ways; i++) {
    tries[i] = at_row (*guess, guess->centre_row + (i % n_rows == 0 ? 0 : i % n_rows == 1 ? -reach : reach));
    tries[i].reversed ^= i >= n_rows;
    tries[i].is_tall = TRUE;
  }
  if (!conifer_orbits_try (self, conifer_orbits_miniature (self, tries), tries, n_rows * n_ways, error))
    return FALSE;
  for (int way = 0; seeks_row && way < n_ways; way++)
    best[way] = best_row (self, best[way]);
  gboolean is_other =
      n_ways == 2 && conifer_score_beats (&best[1]->score, &best[0]->score, CONIFER_SLIGHT_GAIN);
  gboolean is_shown =
      *shows || is_other || conifer_score_beats (&best[0]->score, &best[1]->score, CONIFER_SLIGHT_GAIN);
  ConiferGuess winner = *best[is_other];
  const ConiferGuess *start = tries + (ptrdiff_t) is_other * n_rows;
  if (!follow_row (self, guess, &start->score, &winner, reach / 2, error))
    return FALSE;
  double row = winner.centre_row == self->given.centre_row ? winner.centre_row : round (winner.centre_row);
  /* Another row than a typed one is only advice, so the axis must suit the typed one. */
  winner = at_row (winner, is_typed ? guess->centre_row : row);
  if (is_other || winner.centre_row != guess->centre_row) {
    *guess = winner;
    guess->is_tall = FALSE;
    if (!conifer_orbits_find_axis (self, guess, error))
      return FALSE;
  }
  guess->centre_row = row;
  *shows = is_shown;
  return TRUE;
}
