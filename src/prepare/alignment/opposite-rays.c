#include "prepare/alignment/opposite-rays.h"

#include "base/parallel.h"
#include "base/portable.h"
#include "prepare/quick-log.h"

enum { MOST_HEADINGS = 90, PATCH_LINES = 5, PATCH_PAIRS = 10 };
enum { MOST_SPLIT_TRIALS = 9 }; /* more keep the cores busy without being split by heading */
enum { MARGIN = 2 };            /* pixels at the edges, which smoothing has spoilt */

/* Off the pixel lattice, or interpolation would smooth the noise more at some axes and so favour them. */
#define COLUMN_SPACING 0.854
#define ROW_SPACING 1.146

typedef struct {
  ConiferViewBlend sides[2];
  gboolean measured;
  float sunk_rows[2]
                 [2]; /* of each side's two views on a helix, in the level's rows, from midway between all */
} Pair;

typedef struct {
  const ConiferComparison *comparison;
  const ConiferTrialAxis *trials;
  int n_trials;
  int reach;         /* pairs lie from -reach to reach spacings off the axis */
  double spacing_mm; /* on the detector */
  int n_lines, n_headings;
  double headings_deg[MOST_HEADINGS];
  Pair *pairs;                 /* by heading, then from -reach */
  ConiferMismatch *mismatches; /* by trial; where those are split, by heading first */
} Work;

/* A level line on the detector, in the level's pixels. */
typedef struct {
  float column, row, columns_per_pair, rows_per_pair;
  float columns_per_row; /* along the axis */
  int nearest;           /* to the axis, of the pairs that are used */
} Line;

static Pair pair_at (const Work *work, double heading_deg, int index) {
  const ConiferViewStack *stack = work->comparison->stack;
  double fan_deg = 0;
  if (stack->orbit.beam == CONIFER_BEAM_CONE) {
    double aside = index * work->spacing_mm / stack->orbit.source_detector_mm;
    fan_deg = work->comparison->direction * (stack->is_curved ? aside : atan (aside)) * 180 / G_PI;
  }
  Pair pair = { 0 };
  pair.measured = conifer_view_stack_blend (stack, heading_deg - fan_deg, &pair.sides[0])
                  && conifer_view_stack_blend (stack, heading_deg + 180 + fan_deg, &pair.sides[1]);
  if (!pair.measured || stack->orbit.helix_pitch_mm == 0)
    return pair;
  double sunk[2][2], midway = 0;
  for (int side = 0; side < 2; side++) {
    const ConiferViewBlend *blend = &pair.sides[side];
    sunk[side][0] = stack->views[blend->first].sunk_rows;
    sunk[side][1] = stack->views[blend->second].sunk_rows;
    midway += (sunk[side][0] + blend->share * (sunk[side][1] - sunk[side][0])) / 2;
  }
  for (int i = 0; i < 4; i++)
    pair.sunk_rows[i / 2][i % 2] = (float) ((sunk[i / 2][i % 2] - midway) / work->comparison->level->row_bin);
  return pair;
}

static Line line_for (const Work *work, ConiferTrialAxis axis, int line) {
  const ConiferOrbit *orbit = &work->comparison->stack->orbit;
  const ConiferStackLevel *level = work->comparison->level;
  double margin = level->rows >= 8 ? MARGIN : 0;
  double row = margin + (level->rows - 1 - 2 * margin) * (line + 0.5) / work->n_lines,
         tilt_rad = axis.tilt_deg * G_PI / 180;
  double below_mm = ((row + 0.5) * level->row_bin - 0.5 - orbit->centre_row) * orbit->pixel_height_mm;
  double column = axis.centre_column - below_mm * tan (tilt_rad) / orbit->pixel_width_mm;
  return (Line){
    (float) ((column + 0.5) / level->column_bin - 0.5),
    (float) row,
    (float) (work->spacing_mm * cos (tilt_rad) / (orbit->pixel_width_mm * level->column_bin)),
    (float) (work->spacing_mm * sin (tilt_rad) / (orbit->pixel_height_mm * level->row_bin)),
    (float) (-tan (tilt_rad) * orbit->pixel_height_mm * level->row_bin
             / (orbit->pixel_width_mm * level->column_bin)),
    work->comparison->near_plane && level->rows > 1 ? (int) MIN (4 * fabs (below_mm) / work->spacing_mm, 1e6)
                                                    : 0,
  };
}

/* How many pairs to either side stay on the detector. */
static int reach_of (const Work *work, Line line) {
  const ConiferStackLevel *level = work->comparison->level;
  float reach =
      (MIN (line.column, (float) level->columns - 1 - line.column) - MARGIN) / line.columns_per_pair;
  if (level->rows >= 8)
    reach = MIN (reach,
                 (MIN (line.row, (float) level->rows - 1 - line.row) - MARGIN) / fabsf (line.rows_per_pair));
  return (int) CLAMP (reach, 0, (float) work->reach);
}

/* Up to so many neighbouring pairs of a line are compared at once. */
enum { RUN = 64 };

typedef struct {
  float columns[RUN], rows[RUN];
} Places;

/* Around each place: where its three rows start in a picture, and their weights; and how far it lies beyond
 * the middle one of its three columns. */
typedef struct {
  int starts[3][RUN];
  float weights[3][RUN], beyond[RUN];
} Taps;

/* A quadratic B-spline blurs alike wherever it falls. Linear interpolation does not, which favours no tilt.
 */
CONIFER_PORTABLE void find_taps (const ConiferStackLevel *level, const Places *restrict places, int count,
                                 Taps *restrict taps) {
  int columns = level->columns, last_row = level->rows - 1;
  for (int i = 0; i < count; i++) {
    float column = CLAMP (places->columns[i], 0.5f, (float) columns - 1.51f),
          row = CLAMP (places->rows[i], 0, (float) last_row);
    /* The bounds do nothing, but keep GCC from a rounding instruction that it does not vectorise. */
    int x = MIN ((int) (column + 0.5f), columns), y = MIN ((int) (row + 0.5f), last_row);
    float below = row - (float) y;
    taps->starts[0][i] = MAX (y - 1, 0) * columns + x - 1;
    taps->starts[1][i] = y * columns + x - 1;
    taps->starts[2][i] = MIN (y + 1, last_row) * columns + x - 1;
    taps->weights[0][i] = 0.5f * (0.5f - below) * (0.5f - below);
    taps->weights[1][i] = 0.75f - below * below;
    taps->weights[2][i] = 0.5f * (0.5f + below) * (0.5f + below);
    taps->beyond[i] = column - (float) x;
  }
}

/* Three neighbours in a row, and a fourth that gets no weight. */
typedef float Quad __attribute__ ((vector_size (16), aligned (4), may_alias));

CONIFER_PORTABLE Quad weigh_rows (const float *picture, const Taps *taps, int i) {
  return taps->weights[0][i] * *(const Quad *) (picture + taps->starts[0][i])
         + taps->weights[1][i] * *(const Quad *) (picture + taps->starts[1][i])
         + taps->weights[2][i] * *(const Quad *) (picture + taps->starts[2][i]);
}

CONIFER_PORTABLE void weigh_columns (const float *restrict quads, const Taps *restrict taps, int count,
                                     float *restrict values) {
  for (ptrdiff_t i = 0; i < count; i++) {
    float left = quads[4 * i], middle = quads[4 * i + 1], right = quads[4 * i + 2], beyond = taps->beyond[i];
    float bend = left + right - 2 * middle;
    values[i] = middle + 0.125f * bend + 0.5f * beyond * (right - left + beyond * bend);
  }
}

/* Where views are shifted or sink, each of the two that are blended has places of its own. */
CONIFER_PORTABLE void sample_moved (const ConiferComparison *comparison, const Pair *pairs, int side,
                                    Line line, const Places *places, int count, float *values) {
  const ConiferStackLevel *level = comparison->level;
  size_t cells = (size_t) level->columns * level->rows;
  float later[RUN];
  for (int which = 0; which < 2; which++) {
    Quad quads[RUN];
    Places moved;
    Taps taps;
    int views[RUN];
    for (int i = 0; i < count; i++) {
      views[i] = which ? pairs[i].sides[side].second : pairs[i].sides[side].first;
      const double *shift = comparison->stack->views[views[i]].shift;
      float sunk = pairs[i].sunk_rows[side][which];
      moved.columns[i] =
          places->columns[i] + sunk * line.columns_per_row + (float) (shift[0] / level->column_bin);
      moved.rows[i] = places->rows[i] + sunk + (float) (shift[1] / level->row_bin);
    }
    find_taps (level, &moved, count, &taps);
    for (int i = 0; i < count; i++)
      quads[i] = weigh_rows (level->values + views[i] * cells, &taps, i);
    weigh_columns ((float *) quads, &taps, count, which ? later : values);
  }
  for (int i = 0; i < count; i++)
    values[i] += pairs[i].sides[side].share * (later[i] - values[i]);
}

/* One side of the pairs from the one with index `first` on, at which `pairs` points. */
CONIFER_PORTABLE void sample (const ConiferComparison *comparison, const Pair *pairs, int side, Line line,
                              int first, int count, float *values) {
  const ConiferStackLevel *level = comparison->level;
  Places places;
  for (int i = 0; i < count; i++) {
    float index = (float) (side == 0 ? first + i : -first - i);
    places.columns[i] = line.column + index * line.columns_per_pair;
    places.rows[i] = line.row + index * line.rows_per_pair;
  }
  if (comparison->stack->has_shifts || comparison->stack->orbit.helix_pitch_mm != 0) {
    sample_moved (comparison, pairs, side, line, &places, count, values);
    return;
  }
  Quad quads[RUN];
  Taps taps;
  find_taps (level, &places, count, &taps);
  size_t cells = (size_t) level->columns * level->rows;
  for (int i = 0; i < count; i++) {
    const ConiferViewBlend *blend = &pairs[i].sides[side];
    Quad one = weigh_rows (level->values + blend->first * cells, &taps, i),
         other = weigh_rows (level->values + blend->second * cells, &taps, i);
    quads[i] = one + blend->share * (other - one);
  }
  weigh_columns ((float *) quads, &taps, count, values);
}

/* A slope spans three pairs, and belongs to the middle one. */
CONIFER_PORTABLE void compare_run (const ConiferComparison *comparison, const Pair *pairs, Line line,
                                   int first, int count, guint first_group, ConiferMismatch *mismatch) {
  float values[2][RUN], squares[RUN], costs[RUN], energies[RUN];
  for (int side = 0; side < 2; side++)
    sample (comparison, pairs + first, side, line, first, count, values[side]);
  float per_scale = comparison->scale > 0 ? (float) (1 / (comparison->scale * comparison->scale)) : 0;
  for (int i = 1; i + 1 < count; i++) {
    float one = values[0][i + 1] - values[0][i - 1], other = values[1][i + 1] - values[1][i - 1];
    squares[i] = (one - other) * (one - other);
    costs[i] = conifer_quick_log (1 + squares[i] * per_scale);
    energies[i] = one * one + other * other;
  }
  for (int i = 1; i + 1 < count;) {
    int patch = ABS (first + i) / PATCH_PAIRS;
    int end = (first + i < 0 && patch > 0 ? 1 - patch * PATCH_PAIRS : (patch + 1) * PATCH_PAIRS) - first;
    float square = 0, cost = 0, energy = 0;
    for (end = MIN (end, count - 1); i < end; i++) {
      square += squares[i];
      cost += costs[i];
      energy += energies[i];
    }
    guint group = (first_group + (guint) patch) % CONIFER_RAY_GROUPS;
    mismatch->costs[group] += cost;
    mismatch->squares[group] += square;
    mismatch->energy += energy;
  }
  mismatch->pairs += count - 2;
}

/* `pairs` points at the one on the axis. */
CONIFER_VECTORISED static void compare_line (const Work *work, const Pair *pairs, Line line, int reach,
                                             guint first_group, ConiferMismatch *mismatch) {
  const ConiferComparison *comparison = work->comparison;
  float room = comparison->stack->orbit.helix_pitch_mm == 0
                   ? 0
                   : MIN (line.row, (float) comparison->level->rows - 1 - line.row) - MARGIN;
  for (int first = -reach, end; first <= reach; first = end - first == RUN ? end - 2 : end + 1) {
    int most = MIN (first + RUN, reach + 1);
    for (end = first; end < most && pairs[end].measured && ABS (end) >= line.nearest
                      && fabsf (pairs[end].sunk_rows[0][0]) <= room;)
      end++;
    if (end - first >= 3)
      compare_run (comparison, pairs, line, first, end - first, first_group, mismatch);
  }
}

/* The first group of a line. The cone pulls the tilt one way above the source's plane and the other way
 * below, and to and fro around a whole turn. Pulls that cancel must share a group, or they would pass for
 * noise. */
static guint group_of (const Work *work, guint heading, int line) {
  const ConiferViewStack *stack = work->comparison->stack;
  gboolean folds = !work->comparison->near_plane && work->n_lines >= 4 * PATCH_LINES;
  double plane = CLAMP ((stack->orbit.centre_row + 0.5) / stack->orbit.rows, 0, 1) * work->n_lines - 0.5;
  guint patch = (guint) (fabs (line - (folds ? plane : 0)) / PATCH_LINES);
  return ((folds && stack->full_turn ? 0 : heading) * 1021 + patch) * 2654435761U >> 16; /* a hash */
}

static Pair *pairs_of (const Work *work, size_t heading) {
  return work->pairs + heading * (2 * work->reach + 1) + work->reach;
}

static void find_pairs (size_t heading, void *context) {
  const Work *work = context;
  for (int index = -work->reach; index <= work->reach; index++)
    pairs_of (work, heading)[index] = pair_at (work, work->headings_deg[heading], index);
}

static void compare_heading (const Work *work, size_t heading, const ConiferTrialAxis *trial,
                             ConiferMismatch *mismatch) {
  const ConiferTrialAxis *reference = work->comparison->reference;
  for (int line = 0; line < work->n_lines; line++) {
    Line own = line_for (work, *trial, line);
    compare_line (work, pairs_of (work, heading), own,
                  reach_of (work, reference ? line_for (work, *reference, line) : own),
                  group_of (work, (guint) heading, line), mismatch);
  }
}

static gboolean is_measured (const Work *work, double heading_deg) {
  int count = 0;
  for (int eighth = -3; eighth <= 3 && count < 2; eighth++)
    count += pair_at (work, heading_deg, eighth * work->reach / 4).measured;
  return count >= 2;
}

/* Half a step before the first view is where the ends of half a turn meet. */
static void choose_headings (Work *work, int most) {
  const ConiferViewStack *stack = work->comparison->stack;
  g_autoptr (GArray) headings = g_array_new (FALSE, FALSE, sizeof (double));
  int count = (int) CLAMP (round (180 / stack->step_deg), 1, 1 << 16);
  double offset = stack->full_turn ? 0 : 0.5;
  for (int i = -count / 2; i < count - count / 2; i++) {
    double heading_deg = (i - offset) * stack->step_deg;
    if (is_measured (work, heading_deg))
      g_array_append_val (headings, heading_deg);
  }
  work->n_headings = MIN ((int) headings->len, most);
  for (int i = 0; i < work->n_headings; i++)
    work->headings_deg[i] =
        g_array_index (headings, double, (2 * i + 1) * headings->len / (2 * work->n_headings));
}

static void add_mismatch (ConiferMismatch *total, const ConiferMismatch *part) {
  for (int group = 0; group < CONIFER_RAY_GROUPS; group++) {
    total->costs[group] += part->costs[group];
    total->squares[group] += part->squares[group];
    total->cost += part->costs[group];
    total->square += part->squares[group];
  }
  total->energy += part->energy;
  total->pairs += part->pairs;
}

static void compare_part (size_t part, void *context) {
  const Work *work = context;
  compare_heading (work, part / work->n_trials, &work->trials[part % work->n_trials],
                   &work->mismatches[part]);
}

static void compare_trial (size_t trial, void *context) {
  const Work *work = context;
  ConiferMismatch sums = { 0 };
  for (size_t heading = 0; heading < (size_t) work->n_headings; heading++)
    compare_heading (work, heading, &work->trials[trial], &sums);
  add_mismatch (&work->mismatches[trial], &sums);
}

void conifer_compare_opposite_rays (const ConiferComparison *comparison, const ConiferTrialAxis *trials,
                                    int n_trials, ConiferMismatch *mismatches) {
  const ConiferStackLevel *level = comparison->level;
  Work work = { comparison, trials, n_trials, (int) (0.5 * level->columns / COLUMN_SPACING),
                COLUMN_SPACING * level->column_bin * comparison->stack->orbit.pixel_width_mm };
  int most_lines = MAX (1, comparison->most_pairs / (2 * work.reach));
  work.n_lines = CLAMP ((int) (level->rows / ROW_SPACING), 1, MAX (1, most_lines / 6));
  choose_headings (&work, comparison->near_plane ? MOST_HEADINGS
                                                 : CLAMP (most_lines / work.n_lines, 1, MOST_HEADINGS));
  g_autofree Pair *pairs = work.pairs = g_new (Pair, (size_t) work.n_headings * (2 * work.reach + 1));
  conifer_parallel_for ((size_t) work.n_headings, find_pairs, &work);
  memset (mismatches, 0, n_trials * sizeof *mismatches);
  work.mismatches = mismatches;
  if (n_trials > MOST_SPLIT_TRIALS) {
    conifer_parallel_for ((size_t) n_trials, compare_trial, &work);
    return;
  }
  g_autofree ConiferMismatch *parts = work.mismatches =
      g_new0 (ConiferMismatch, (size_t) work.n_headings * n_trials);
  conifer_parallel_for ((size_t) work.n_headings * n_trials, compare_part, &work);
  for (int part = 0; part < work.n_headings * n_trials; part++)
    add_mismatch (&mismatches[part % n_trials], &parts[part]);
}
