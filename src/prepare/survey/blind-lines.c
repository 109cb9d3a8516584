#include "prepare/survey/blind-lines.h"

#include "base/parallel.h"
#include "prepare/statistics.h"
#include "prepare/survey/round-detail.h"

enum { MOST_CELLS = CONIFER_LINE_BANDS * CONIFER_LINE_FRAMES, LEAST_LINES = 16, TASK_LINES = 32 };

/* Steps are differences of logarithms. */
#define DEAD_STEP 0.1f
#define FAINT_STEP 0.015f
#define FAINTEST_GAIN_STEP 0.005f
#define LARGEST_GAIN_STEP 0.2f /* beyond which it is the edge of a run of dead lines */
#define BORDER_STEP 1.8f
#define OPAQUE_STEP 2.6f
#define SCREEN_STEP 3.5f
#define ABRUPTNESS 4
#define MIRROR_SLACK 0.4 /* lines */
#define WIRE_SLACK 0.15
#define CAPILLARY_RADIUS 4
#define KNEE 25
#define SQUARENESS 0.1f /* of a step */
#define EXCEPTIONS 0.15 /* the share of cells in which the sample may hide a step */
#define DEAD_FLAT_SHARE 0.005f
#define STUCK_SHARE 1e-4f /* a few counts, and less than the noise leaves in any mean */
#define DARKEST_SHARE 1e-4f

typedef struct {
  const ConiferLineMeans *stored;
  int lines, cells;
  float *logs; /* by cell, then line: brighter is more */
  /* From the line before: in a typical cell, and the least in nearly all, which is 0 where they disagree.
   * See stepped_profile_new (). */
  float *steps, *sure_steps;
} Profile;

static void profile_clear (Profile *self) {
  g_free (self->logs);
  g_free (self->steps);
  g_free (self->sure_steps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Profile, profile_clear)

static float rise (const Profile *self, int from, int to, double share) {
  float rises[MOST_CELLS];
  for (int cell = 0; cell < self->cells; cell++)
    rises[cell] = self->logs[cell * self->lines + to] - self->logs[cell * self->lines + from];
  return conifer_quantile (rises, (size_t) self->cells, share);
}

static float level_of (const Profile *self, int line, double share) {
  float logs[MOST_CELLS];
  for (int cell = 0; cell < self->cells; cell++)
    logs[cell] = self->logs[cell * self->lines + line];
  return conifer_quantile (logs, (size_t) self->cells, share);
}

typedef struct {
  const Profile *profile;
  const ConiferLineMeans *darks, *flats; /* the flats may be NULL */
  float least_beam; /* a line that is dead in the flats too gives only a ratio of two noises */
} Counts;

static void take_logs (size_t band, void *data) {
  const Counts *counts = data;
  const Profile *self = counts->profile;
  size_t lines = (size_t) self->lines, end = self->cells * lines, frame = self->stored->bands * lines;
  for (int line = 0; line < self->lines; line++) {
    float dark = conifer_line_means_average (counts->darks, (int) band, line);
    float open_beam = counts->flats ? conifer_line_means_average (counts->flats, (int) band, line) - dark : 1;
    for (size_t i = band * lines + line; i < end; i += frame)
      self->logs[i] = open_beam > counts->least_beam ? (self->stored->means[i] - dark) / open_beam : 0;
  }
  g_autofree float *sorted = g_new (float, lines);
  for (size_t start = band * lines; start < end; start += frame) {
    float *cell = self->logs + start;
    float bright = conifer_quantile (memcpy (sorted, cell, lines * sizeof (float)), lines, 0.9);
    for (size_t line = 0; line < lines; line++)
      cell[line] = logf (MAX (cell[line], MAX (DARKEST_SHARE * bright, 1e-30f)));
  }
}

static void measure_steps (size_t task, void *data) {
  const Profile *self = data;
  for (int line = (int) task * TASK_LINES + 1; line <= MIN (((int) task + 1) * TASK_LINES, self->lines - 1);
       line++) {
    self->steps[line] = rise (self, line - 1, line, 0.5);
    float weakest = rise (self, line - 1, line, self->steps[line] > 0 ? EXCEPTIONS : 1 - EXCEPTIONS);
    self->sure_steps[line] = weakest * self->steps[line] > 0 ? weakest : 0;
  }
}

static Profile profile_new (const ConiferLineSurvey *survey, int axis, gboolean attenuation,
                            gboolean with_flats) {
  const ConiferLineMeans *views = &survey->views[axis];
  Profile self = { views, views->lines, views->bands * views->n_frames };
  self.logs = g_new0 (float, (size_t) self.lines *self.cells);
  float unit = attenuation ? conifer_line_survey_unit (survey) : 1;
  for (int i = 0; attenuation && i < self.lines * self.cells; i++)
    self.logs[i] = -views->means[i] / unit;
  const ConiferLineMeans *flats = &survey->flats[axis];
  Counts counts = { &self, &survey->darks[axis], with_flats && flats->n_frames > 0 ? flats : NULL };
  ConiferRange all = { 0, self.lines };
  if (counts.flats)
    counts.least_beam = DEAD_FLAT_SHARE
                        * MAX (conifer_line_means_quantile (flats, -1, all, 0.5)
                                   - conifer_line_means_quantile (counts.darks, -1, all, 0.5),
                               0);
  if (!attenuation)
    conifer_parallel_for ((size_t) views->bands, take_logs, &counts);
  return self;
}

static gboolean is_stuck (const Profile *self, int line) {
  const float *means = self->stored->means + line;
  for (int cell = 1; cell < self->cells; cell++)
    if (fabsf (means[(size_t) cell * self->lines] - means[0]) > STUCK_SHARE * fabsf (means[0]))
      return FALSE;
  return TRUE;
}

static int widest_run (const Profile *self) {
  return MAX (8, self->lines / 32);
}

/* Counted from one edge. */
static int line_from (const Profile *self, int side, int depth) {
  return side == 0 ? depth : self->lines - 1 - depth;
}

static float inward_rise (const Profile *self, int side, int from, int to, double share) {
  return rise (self, line_from (self, side, from), line_from (self, side, to), share);
}

/* A blade lets through next to nothing, or a share of what lies behind it, or an even haze. A dense base
 * under the sample does none of these. */
static gboolean is_blade (const Profile *self, int side, int inner) {
  int outer = line_from (self, side, 0);
  float least = inward_rise (self, side, 0, inner, EXCEPTIONS),
        haze = level_of (self, outer, 1 - EXCEPTIONS) - level_of (self, outer, EXCEPTIONS);
  return least > OPAQUE_STEP
         || (least > BORDER_STEP
             && MIN (haze, inward_rise (self, side, 0, inner, 1 - EXCEPTIONS) - least) < 2 * DEAD_STEP);
}

/* Or else what seems to be the picture's start is a run of glaring lines. */
static gboolean is_darker_than_rest (const Profile *self, int side, int inner) {
  for (int depth = inner + widest_run (self); depth < self->lines; depth++)
    if (inward_rise (self, side, 0, depth, 0.5) > BORDER_STEP / 2)
      return TRUE;
  return FALSE;
}

/* With the half-shadow of a collimator's blade. */
static int dark_border (const Profile *self, int side) {
  int reach = MAX (3, self->lines / 32), width = 0;
  for (int depth = 1; depth <= self->lines / 4; depth++)
    if (inward_rise (self, side, depth - 1, depth - 1 + reach, EXCEPTIONS) > BORDER_STEP
        && is_blade (self, side, depth - 1 + reach) && is_darker_than_rest (self, side, depth - 1 + reach))
      width = depth;
  /* A dense sample just within the blade's edge hides it from that reach. */
  for (int depth = width + 1, last = width + reach; width > 0 && depth <= last; depth++)
    width = inward_rise (self, side, depth - 1, depth, EXCEPTIONS) > BORDER_STEP ? depth : width;
  for (int most = width + reach;
       width > 0 && width < most && inward_rise (self, side, width, width + 1, EXCEPTIONS) > 0.03f;)
    width++;
  return width;
}

/* How much the step onto a line differs from cell to cell. */
static float inward_spread (const Profile *self, int side, int depth) {
  return inward_rise (self, side, depth - 1, depth, 1 - EXCEPTIONS)
         - inward_rise (self, side, depth - 1, depth, EXCEPTIONS);
}

/* Of the other steps out to the edge, and a few further in. Windings have many. */
static float tallest_step_near (const Profile *self, int side, int width) {
  float tallest = 0;
  for (int depth = 1; depth <= width + 3; depth++)
    tallest =
        depth == width ? tallest : fmaxf (tallest, fabsf (inward_rise (self, side, depth - 1, depth, 0.5)));
  return tallest;
}

/* A blade that lets much through. No sample has an edge that is as sudden, and as high all along. */
static int grey_border (const Profile *self, int side) {
  for (int width = self->lines / 8; width >= 1; width--) {
    float least = inward_rise (self, side, width - 1, width, EXCEPTIONS),
          most = inward_rise (self, side, width - 1, width, 1 - EXCEPTIONS);
    if (least > 2 * DEAD_STEP
        && most - least < MAX (MIN (0.3f * most, 3 * DEAD_STEP), 1.5f * inward_spread (self, side, width + 1))
        && least > ABRUPTNESS * fabsf (inward_rise (self, side, MAX (width - 2, 0), width - 1, 0.5))
        && least > ABRUPTNESS * fabsf (inward_rise (self, side, width, width + 1, 0.5))
        && least > tallest_step_near (self, side, width))
      return width;
  }
  return 0;
}

/* Air that is clipped or free of noise is stuck too, but a sample's edge goes on darkening, if only for the
 * one line of a thin wall. */
static int bright_border (const Profile *self, int side) {
  int width = 0;
  while (width <= self->lines / 8 && is_stuck (self, line_from (self, side, width))
         && inward_rise (self, side, 0, width, 0.5) > -FAINT_STEP)
    width++;
  if (width == 0 || width > self->lines / 8)
    return 0;
  float least_fall = -inward_rise (self, side, width - 1, width, 1 - EXCEPTIONS),
        fall = -inward_rise (self, side, width - 1, width, 0.5),
        further = fmaxf (fabsf (inward_rise (self, side, width, width + 1, 0.5)),
                         fabsf (inward_rise (self, side, width, width + 2, 0.5)));
  return least_fall > FAINT_STEP && fall > ABRUPTNESS * further ? width : 0;
}

/* The lines that pass outside a round screen. Those that follow are lit only in their middles. */
static int screen_border (const Profile *self, int side) {
  int reach = MAX (3, self->lines / 32), width = 0;
  float lit = level_of (self, self->lines / 2, 1 - EXCEPTIONS);
  while (width < self->lines / 4 && level_of (self, line_from (self, side, width), 1) < lit - SCREEN_STEP)
    width++;
  return width > 0 && inward_rise (self, side, 0, width + reach, 1 - EXCEPTIONS) > SCREEN_STEP ? width : 0;
}

ConiferRegion conifer_find_borders (const ConiferLineSurvey *survey, gboolean attenuation) {
  ConiferRange ranges[2] = { survey->region.columns, survey->region.rows };
  for (int axis = 0; axis < 2; axis++) {
    g_auto (Profile) profile = profile_new (survey, axis, attenuation, FALSE);
    for (int side = 0; profile.lines >= LEAST_LINES && side < 2; side++) {
      int width = MAX (dark_border (&profile, side), bright_border (&profile, side));
      /* A holder lies on one side only. */
      if (width == 0 && screen_border (&profile, !side) > 0)
        width = screen_border (&profile, side);
      width = width > 0 ? width : grey_border (&profile, side);
      ranges[axis].first += side == 0 ? width : 0;
      ranges[axis].count -= width;
    }
  }
  return (ConiferRegion){ ranges[0], ranges[1] };
}

/* The cells that are brightest at one side, from so many lines in, with that side first. */
static Profile brightest_cells (const Profile *self, int side, double share, int depth) {
  float least = level_of (self, line_from (self, side, 0), 1 - share);
  Profile part = { self->stored, self->lines - depth,
                   .logs = g_new0 (float, (size_t) self->lines * self->cells) };
  for (int cell = 0; cell < self->cells; cell++) {
    const float *logs = self->logs + (size_t) cell * self->lines;
    if (!(logs[line_from (self, side, 0)] >= least))
      continue;
    for (int line = 0; line < part.lines; line++)
      part.logs[part.cells * part.lines + line] = logs[line_from (self, side, depth + line)];
    part.cells++;
  }
  return part;
}

/* Of the first line, or NAN. */
static double level_of_air (const Profile *self) {
  for (int last = 1; last < self->lines / 8; last += 1 + last / 3) {
    /* The fall to a run of dead lines does not last. */
    int beyond = MIN (2 * last + 3 + widest_run (self), self->lines - 1);
    float fall = -MAX (rise (self, last, 2 * last + 3, 0.5), rise (self, last, beyond, 0.5));
    if (fall > DEAD_STEP && fall > KNEE * fabsf (rise (self, 0, last, 0.5))
        && fall > ABRUPTNESS * (rise (self, 0, last, 1 - EXCEPTIONS) - rise (self, 0, last, EXCEPTIONS)))
      return -level_of (self, 0, 0.5);
  }
  return NAN;
}

/* A lopsided sample may leave air in only some views. The line that chooses those has chosen its noise too.
 */
double conifer_find_level_of_sides (const ConiferLineSurvey *survey, int axis) {
  g_auto (Profile) profile = profile_new (survey, axis, FALSE, TRUE);
  double level = NAN;
  for (int is_choosy = 0; is_choosy < 2 && isnan (level); is_choosy++)
    for (int side = 0; side < 2; side++) {
      g_auto (Profile) part = brightest_cells (&profile, side, is_choosy ? EXCEPTIONS : 1, is_choosy);
      level = fmin (level, level_of_air (&part));
    }
  return level;
}

/* A slope that runs the other way cannot be where the step comes from, so it counts half. */
static gboolean is_abrupt (const Profile *self, int line, int outer) {
  float slope = fabsf (self->steps[outer]) * (self->steps[outer] * self->steps[line] < 0 ? 0.5f : 1);
  return fabsf (self->sure_steps[line]) > FAINT_STEP && fabsf (self->steps[line]) > ABRUPTNESS * slope;
}

static int stuck_length (const Profile *self, int first) {
  /* A wider run may be air between two parts if it is bright, and an opaque rod if it is in the middle. */
  gboolean may_be_wide =
      self->steps[first] < -BORDER_STEP && (first < 0.35 * self->lines || first > 0.55 * self->lines);
  int stuck = 0, widest = MAX (widest_run (self), may_be_wide ? self->lines / 8 : 0);
  while (stuck < widest && first + stuck + 1 < self->lines && is_stuck (self, first + stuck)
         && (stuck == 0 || fabsf (self->steps[first + stuck]) < STUCK_SHARE))
    stuck++;
  /* Air without noise is stuck too, and may lie between a sample's edge and a faint step. */
  float in = self->sure_steps[first], out = self->sure_steps[first + stuck];
  gboolean is_lopsided =
      MIN (fabsf (in), fabsf (out)) < MIN (DEAD_STEP, 0.2f * MAX (fabsf (in), fabsf (out)));
  return in * out < -FAINT_STEP * FAINT_STEP && !is_lopsided ? stuck : 0;
}

/* How many lines from this one it takes to step back onto the picture, or 0. Stuck lines make a run of their
 * own, though a step onto them may undo the fall at a round sample's edge. */
static int run_length (const Profile *self, int first) {
  int stuck = stuck_length (self, first);
  if (stuck > 0)
    return stuck;
  if (!is_abrupt (self, first, first - 1))
    return 0;
  float height = self->steps[first];
  for (int end = first + 1; end < self->lines && end - first <= widest_run (self); end++) {
    if (stuck_length (self, end) > 0)
      return 0;
    height += self->steps[end];
    float trend = 0.5f * (self->steps[first - 1] + self->steps[end + 1]) * (float) (end - first + 1);
    if (is_abrupt (self, end, end + 1)
        && fabsf (height - trend) < 0.35f * MAX (fabsf (self->steps[first]), fabsf (self->steps[end])))
      return end - first;
  }
  return 0;
}

/* The sum of these lines' heights above the chord between their neighbours; 0 at the picture's edge. */
static float bulge (const Profile *self, int first, int last) {
  float height = 0, sum = 0;
  if (first < 1 || last + 1 >= self->lines)
    return 0;
  for (int line = first; line <= last; line++) {
    height += self->steps[line];
    sum += height;
  }
  return sum - 0.5f * (float) (last - first + 1) * (height + self->steps[last + 1]);
}

/* The twin may straddle one line more, so it is the sums that match. */
static gboolean is_mirrored (const Profile *self, ConiferRange run, double mirror) {
  int last = run.first + run.count - 1;
  float own = bulge (self, run.first, last);
  for (int way = -1; way <= 1; way += 2) {
    int first = (int) floor (2 * mirror - last + way * MIRROR_SLACK);
    if (bulge (self, first, first + run.count) / own > 0.4f)
      return TRUE;
  }
  return FALSE;
}

/* Lines that share a wrong gain lie on a level floor between two steps. A wall or a wire rounds off. */
static gboolean is_rounded (const Profile *self, ConiferRange run) {
  const float *steps = self->steps + run.first;
  float trend = 0.5f * (steps[-1] + steps[run.count + 1]),
        least = 0.3f * MIN (fabsf (steps[0]), fabsf (steps[run.count]));
  for (int i = 1; run.count >= 3 && i < run.count; i++)
    if (fabsf (steps[i] - trend) > least)
      return TRUE;
  return FALSE;
}

/* Whether the picture beside a deep run takes no notice of it. A ring darkens all the lines within its twins.
 * Only a wire right on the axis, or a capillary, can be as square. */
static gboolean is_square (const Profile *self, ConiferRange run, double mirror) {
  double off_axis = fabs (run.first + (run.count - 1) / 2.0 - mirror);
  if (off_axis < WIRE_SLACK || (off_axis > run.count / 2.0 && off_axis < CAPILLARY_RADIUS))
    return FALSE;
  const float *steps = self->steps + run.first, *after = steps + run.count;
  if (run.first < 3 || run.first + run.count + 2 >= self->lines)
    return FALSE;
  float depth = MIN (fabsf (self->sure_steps[run.first]), fabsf (self->sure_steps[run.first + run.count])),
        unrest = MAX (fabsf (steps[-1] - steps[-2]), fabsf (after[1] - after[2])),
        height = -0.5f * (steps[-1] + after[1]) * (float) (run.count + 1);
  for (int i = 0; i <= run.count; i++)
    height += steps[i];
  return depth > DEAD_STEP && MAX (unrest, fabsf (height)) < SQUARENESS * depth;
}

static Profile with_steps (Profile profile) {
  profile.steps = g_new0 (float, (size_t) profile.lines + 1);
  profile.sure_steps = g_new0 (float, (size_t) profile.lines + 1);
  conifer_parallel_for ((size_t) profile.lines / TASK_LINES + 1, measure_steps, &profile);
  return profile;
}

static Profile stepped_profile_new (const ConiferLineSurvey *survey, int axis, gboolean attenuation) {
  return with_steps (profile_new (survey, axis, attenuation, TRUE));
}

/* Above the steps on either side, or 0 unless nearly all cells have it. */
static float lone_step (const Profile *self, int line) {
  float heights[MOST_CELLS];
  for (int cell = 0; cell < self->cells; cell++) {
    const float *at = self->logs + (size_t) cell * self->lines + line;
    heights[cell] = 1.5f * (at[0] - at[-1]) - 0.5f * (at[1] - at[-2]);
  }
  float height = conifer_median (heights, (size_t) self->cells);
  return conifer_quantile (heights, (size_t) self->cells, height > 0 ? 0.25 : 0.75) / height > 0.3f ? height
                                                                                                    : 0;
}

/* The wall of a centred cylinder is a step in every view too, but the slopes around it differ. */
static gboolean is_between_modules (const Profile *self, int line, float least) {
  if (line <= 2 || line + 2 >= self->lines)
    return FALSE;
  const float *step = self->steps + line;
  float trend = 0.25f * (step[-2] + step[-1] + step[1] + step[2]), height = fabsf (step[0] - trend);
  for (int i = -2; i <= 2; i++)
    if (i != 0 && fabsf (step[i] - trend) > 0.2f * height)
      return FALSE;
  return height > least && height < LARGEST_GAIN_STEP;
}

/* How much the steps change from line to line, at this quantile. */
static float usual_bend (const Profile *self, double share) {
  g_autofree float *bends = g_new0 (float, (size_t) self->lines);
  for (int line = 2; line < self->lines; line++)
    bends[line] = fabsf (self->steps[line] - self->steps[line - 1]);
  return conifer_quantile (bends, (size_t) self->lines, share);
}

gboolean conifer_find_gain_steps (const ConiferLineSurvey *survey, int axis, gboolean attenuation,
                                  float *offsets) {
  g_auto (Profile) profile = stepped_profile_new (survey, axis, attenuation);
  float least = MAX (FAINTEST_GAIN_STEP, 6 * usual_bend (&profile, 0.5)), offset = 0, mean = 0;
  gboolean found = FALSE;
  for (int line = 0; line < profile.lines; line++) {
    if (is_between_modules (&profile, line, least))
      offset -= lone_step (&profile, line);
    found |= offset != 0;
    offsets[line] = offset;
    mean += offset / (float) profile.lines;
  }
  /* Steps that would part the two sides, which agree, are edges of the sample. */
  found &= fabsf (rise (&profile, 0, profile.lines - 1, 0.5)) >= 0.1f * fabsf (offset);
  float unit = attenuation ? conifer_line_survey_unit (survey) : 1;
  for (int line = 0; line < profile.lines; line++)
    offsets[line] = found ? unit * (offsets[line] - mean) : 0;
  return found;
}

static double mirror_of_outline (const Profile *self) {
  g_autofree float *sum = g_new0 (float, (size_t) self->lines);
  for (size_t cell = 0; cell < (size_t) self->cells; cell++)
    conifer_add_scaled (sum, self->logs + cell * self->lines, 1, (size_t) self->lines);
  return conifer_find_mirror (sum, self->lines);
}

/* The cells of two neighbouring bands, or a quarter of each line. */
static Profile quarter_new (const Profile *self, int first_band) {
  size_t both = 2 * (size_t) self->lines, frame = (size_t) self->stored->bands * self->lines;
  Profile part = { self->stored, self->lines, 2 * self->stored->n_frames };
  part.logs = g_new0 (float, both * self->stored->n_frames);
  for (int i = 0; i < self->stored->n_frames; i++)
    memcpy (part.logs + i * both, self->logs + i * frame + (size_t) first_band * self->lines,
            both * sizeof (float));
  return with_steps (part);
}

/* A panel that is read out in halves may fail along only part of a line. Wider runs are patches. */
static gboolean has_partly_dead_line (const Profile *self, double mirror) {
  for (int band = 0; band + 1 < self->stored->bands; band++) {
    g_auto (Profile) part = quarter_new (self, band);
    float least = MAX (DEAD_STEP, 4 * usual_bend (&part, 0.75));
    for (ConiferRange run = { 1 }; run.first < part.lines; run.first += run.count + 1) {
      run.count = run_length (&part, run.first);
      if (run.count > 0 && run.count <= 2 && fabsf (part.sure_steps[run.first]) > least
          && fabsf (self->sure_steps[run.first]) < DEAD_STEP && !is_mirrored (&part, run, mirror))
        return TRUE;
    }
  }
  return FALSE;
}

gboolean conifer_find_dead_lines (const ConiferLineSurvey *survey, const ConiferLineSearch *search,
                                  guint8 *marks) {
  g_auto (Profile) profile = stepped_profile_new (survey, search->axis, search->attenuation);
  int offset = search->axis == 0 ? survey->region.columns.first : survey->region.rows.first;
  if (profile.lines < LEAST_LINES)
    return FALSE;
  /* Until the axis is known, the outline stands in for it. A run that lies there may have drawn it. */
  gboolean has_faint = FALSE, has_axis = !isnan (search->mirror);
  double mirror = has_axis ? search->mirror - offset : mirror_of_outline (&profile);
  float windings = 2 * usual_bend (&profile, 0.75); /* of a round sample, which may have no twin in sight */
  for (ConiferRange run = { 1 }; run.first < profile.lines; run.first += run.count + 1) {
    run.count = run_length (&profile, run.first);
    float depth = run.count > 0 ? fabsf (profile.sure_steps[run.first]) : 0;
    gboolean is_certain = run.count > 0
                          && ((is_stuck (&profile, run.first) && !is_stuck (&profile, run.first - 1))
                              || depth > -0.5f * logf (DARKEST_SHARE));
    gboolean trusts_mirror = has_axis || mirror < run.first - 1 || mirror > run.first + run.count;
    if (run.count == 0
        || (!is_certain
            && (search->only_stuck || depth < windings || is_rounded (&profile, run)
                || (trusts_mirror && is_mirrored (&profile, run, mirror)
                    && !is_square (&profile, run, mirror)))))
      continue;
    if (is_certain || depth > DEAD_STEP)
      memset (marks + offset + run.first, 1, (size_t) run.count);
    else
      has_faint = TRUE;
  }
  return has_faint || (has_axis && has_partly_dead_line (&profile, mirror));
}
