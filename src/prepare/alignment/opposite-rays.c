#include "prepare/alignment/opposite-rays.h"

#include "base/parallel.h"
#include "base/portable.h"

enum { MOST_HEADINGS = 90, PATCH_LINES = 5, PATCH_PAIRS = 10 };
enum { MARGIN = 2 }; /* pixels at the edges, which smoothing has spoilt */

/* Off the pixel lattice, or interpolation would smooth the noise more at some axes and so favour them. */
#define COLUMN_SPACING 0.854
#define ROW_SPACING 1.146

typedef struct {
  ConiferViewBlend sides[2];
  gboolean measured;
  double sunk_rows; /* midway between the sides: on a helix, lines count from that height */
} Pair;

typedef struct {
  const ConiferComparison *comparison;
  const ConiferTrialAxis *trials;
  int n_trials;
  int reach;         /* pairs lie from -reach to reach spacings off the axis */
  double spacing_mm; /* on the detector */
  int n_lines, n_headings;
  double headings_deg[MOST_HEADINGS];
  ConiferMismatch *mismatches; /* by heading, then trial */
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
  for (int side = 0; pair.measured && side < 2; side++) {
    const ConiferViewBlend *blend = &pair.sides[side];
    double first = stack->views[blend->first].sunk_rows, second = stack->views[blend->second].sunk_rows;
    pair.sunk_rows += (first + blend->share * (second - first)) / 2;
  }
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

typedef struct {
  int places[3];
  float weights[3];
} Taps;

/* A quadratic B-spline blurs alike wherever it falls. Linear interpolation does not, which favours no tilt.
 */
CONIFER_PORTABLE Taps taps_at (float place, int count) {
  place = CLAMP (place, 0, (float) count - 1);
  int nearest = (int) (place + 0.5f);
  float beyond = place - (float) nearest, low = 0.5f - beyond, high = 0.5f + beyond;
  return (Taps){ { MAX (0, nearest - 1), nearest, MIN (count - 1, nearest + 1) },
                 { 0.5f * low * low, 0.75f - beyond * beyond, 0.5f * high * high } };
}

CONIFER_PORTABLE float interpolate (const ConiferStackLevel *level, int view, const Taps *across,
                                    const Taps *down) {
  const float *picture = level->values + (size_t) view * level->rows * level->columns;
  float sum = 0;
  for (int i = 0; i < 3; i++) {
    const float *values = picture + (size_t) down->places[i] * level->columns;
    sum += down->weights[i]
           * (across->weights[0] * values[across->places[0]] + across->weights[1] * values[across->places[1]]
              + across->weights[2] * values[across->places[2]]);
  }
  return sum;
}

/* In the level's rows: how far below its line a view of a helix shows the same height. */
CONIFER_PORTABLE float sinking (const ConiferComparison *comparison, const Pair *pair, int view) {
  return (float) ((comparison->stack->views[view].sunk_rows - pair->sunk_rows) / comparison->level->row_bin);
}

CONIFER_PORTABLE gboolean is_in_sight (const ConiferComparison *comparison, const Pair *pair, Line line) {
  if (comparison->stack->orbit.helix_pitch_mm == 0)
    return TRUE;
  float apart = fabsf (sinking (comparison, pair, pair->sides[0].first));
  return line.row - apart >= MARGIN && line.row + apart <= (float) (comparison->level->rows - 1 - MARGIN);
}

CONIFER_PORTABLE float sample (const ConiferComparison *comparison, const Pair *pair, int side, Line line,
                               int index) {
  const ConiferViewBlend *blend = &pair->sides[side];
  const ConiferStackLevel *level = comparison->level;
  float column = line.column + (float) index * line.columns_per_pair;
  float row = line.row + (float) index * line.rows_per_pair, values[2];
  Taps across = taps_at (column, level->columns), down = taps_at (row, level->rows);
  for (int i = 0; i < 2; i++) {
    int view = i == 0 ? blend->first : blend->second;
    if (comparison->stack->has_shifts || comparison->stack->orbit.helix_pitch_mm != 0) {
      const double *shift = comparison->stack->views[view].shift;
      float sunk = sinking (comparison, pair, view);
      across = taps_at (column + sunk * line.columns_per_row + (float) (shift[0] / level->column_bin),
                        level->columns);
      down = taps_at (row + sunk + (float) (shift[1] / level->row_bin), level->rows);
    }
    values[i] = interpolate (level, view, &across, &down);
  }
  return values[0] + blend->share * (values[1] - values[0]);
}

/* `pairs` points at the one on the axis. */
CONIFER_VECTORISED static void compare_line (const Work *work, const Pair *pairs, Line line, int reach,
                                             guint first_group, ConiferMismatch *mismatch) {
  const ConiferComparison *comparison = work->comparison;
  float per_scale = comparison->scale > 0 ? (float) (1 / comparison->scale) : 0;
  float recent[2][2] = { { 0 } }; /* two pairs back, and one */
  for (int index = -reach, run = 0; index <= reach; index++) {
    run =
        pairs[index].measured && ABS (index) >= line.nearest && is_in_sight (comparison, &pairs[index], line)
            ? run + 1
            : 0;
    if (run == 0)
      continue;
    float slopes[2];
    for (int side = 0; side < 2; side++) {
      float value = sample (comparison, &pairs[index], side, line, side == 0 ? index : -index);
      slopes[side] = value - recent[side][0];
      recent[side][0] = recent[side][1];
      recent[side][1] = value;
    }
    if (run < 3)
      continue;
    float difference = slopes[0] - slopes[1], scaled = difference * per_scale;
    guint group = (first_group + (guint) ABS (index - 1) / PATCH_PAIRS) % CONIFER_RAY_GROUPS;
    if (per_scale > 0)
      mismatch->costs[group] += logf (1 + scaled * scaled);
    mismatch->squares[group] += difference * difference;
    mismatch->energy += slopes[0] * slopes[0] + slopes[1] * slopes[1];
    mismatch->pairs++;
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

static void compare_heading (size_t heading, void *context) {
  const Work *work = context;
  g_autofree Pair *pairs = g_new (Pair, 2 * work->reach + 1);
  for (int index = -work->reach; index <= work->reach; index++)
    pairs[work->reach + index] = pair_at (work, work->headings_deg[heading], index);
  for (int line = 0; line < work->n_lines; line++) {
    int reach = reach_of (work, line_for (work, work->comparison->reference, line));
    guint first_group = group_of (work, (guint) heading, line);
    for (int trial = 0; trial < work->n_trials; trial++)
      compare_line (work, pairs + work->reach, line_for (work, work->trials[trial], line), reach, first_group,
                    &work->mismatches[heading * work->n_trials + trial]);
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

void conifer_compare_opposite_rays (const ConiferComparison *comparison, const ConiferTrialAxis *trials,
                                    int n_trials, ConiferMismatch *mismatches) {
  const ConiferStackLevel *level = comparison->level;
  Work work = { comparison, trials, n_trials, (int) (0.5 * level->columns / COLUMN_SPACING),
                COLUMN_SPACING * level->column_bin * comparison->stack->orbit.pixel_width_mm };
  int most_lines = MAX (1, comparison->most_pairs / (2 * work.reach));
  work.n_lines = CLAMP ((int) (level->rows / ROW_SPACING), 1, MAX (1, most_lines / 6));
  choose_headings (&work, comparison->near_plane ? MOST_HEADINGS
                                                 : CLAMP (most_lines / work.n_lines, 1, MOST_HEADINGS));
  g_autofree ConiferMismatch *parts = g_new0 (ConiferMismatch, (size_t) work.n_headings * n_trials);
  work.mismatches = parts;
  conifer_parallel_for ((size_t) work.n_headings, compare_heading, &work);
  memset (mismatches, 0, n_trials * sizeof *mismatches);
  for (int part = 0; part < work.n_headings * n_trials; part++)
    add_mismatch (&mismatches[part % n_trials], &parts[part]);
}
