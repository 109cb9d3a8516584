#include "prepare/alignment/view-stack.h"

#include "base/error.h"
#include "base/rounding.h"
#include "prepare/preparation-private.h"
#include "prepare/statistics.h"

enum { MOST_VIEWS = 240, MOST_AVERAGED_VIEWS = 720, MOST_VALUES = 12 << 20, COARSE_COLUMNS = 128 };

/* Of laminography. The mean view serves from the first, and opposite rays up to the second. */
#define LEAST_OBLIQUE_DEG 2
#define MOST_OBLIQUE_DEG 10

#define WIDEST_GAP_STEPS 2.5
#define HELIX_TURNS 0.95 /* its ends lie a pitch apart, and must not pass for neighbours */
#define REACH_STEPS 0.75
#define BLUR_PIXELS 1.1
#define BLUR_BANDS 0.5 /* little: a blur that is not round stays upright, and draws the tilt to 0 */

static double within_turn (double angle_deg) {
  return angle_deg - 360 * floor (angle_deg / 360);
}

static int compare_angles (const void *a, const void *b) {
  const ConiferStackedView *one = a, *other = b;
  if (one->angle_deg != other->angle_deg)
    return one->angle_deg < other->angle_deg ? -1 : 1;
  return one->prepared_view - other->prepared_view;
}

static double gap_after (const ConiferViewStack *self, int view) {
  return within_turn (self->views[(view + 1) % self->n_views].angle_deg - self->views[view].angle_deg);
}

static double typical_step (const ConiferViewStack *self) {
  g_autofree float *gaps = g_new (float, self->n_views);
  for (int view = 0; view < self->n_views; view++)
    gaps[view] = (float) gap_after (self, view);
  return conifer_quantile (gaps, (size_t) self->n_views, 0.45);
}

static void list_views (ConiferViewStack *self, const ConiferPreparation *preparation,
                        const ConiferAxisSearch *search) {
  const ConiferFrameMap *map = &preparation->map;
  self->n_views = preparation->n_views;
  self->has_shifts = search->shifts != NULL;
  self->views = g_new0 (ConiferStackedView, self->n_views);
  for (int view = 0; view < self->n_views; view++) {
    size_t stored = (size_t) preparation->stored_views[view];
    self->views[view] =
        (ConiferStackedView){ within_turn (search->angles_deg[stored]), .prepared_view = view };
    for (int axis = 0; search->shifts != NULL && axis < 2; axis++) {
      self->views[view].shift[0] += search->shifts[2 * stored + axis] * map->per_column[axis] / map->bin;
      self->views[view].shift[1] += search->shifts[2 * stored + axis] * map->per_row[axis] / map->bin;
    }
  }
}

/* Every turn of a helix shows the axis, and the middle one is likeliest to show the sample. */
static void keep_middle_turn (ConiferViewStack *self, const ConiferPreparation *preparation,
                              const ConiferAxisSearch *search) {
  const ConiferOrbit *orbit = &self->orbit;
  g_autofree double *progress_deg = conifer_orbit_progress_deg (search->angles_deg, preparation->raw.n_views);
  double magnification =
      orbit->beam == CONIFER_BEAM_CONE ? orbit->source_detector_mm / orbit->source_axis_mm : 1;
  double middle_deg = progress_deg[preparation->stored_views[self->n_views / 2]];
  int kept = 0;
  for (int view = 0; view < self->n_views; view++) {
    double turns = (progress_deg[preparation->stored_views[view]] - middle_deg) / 360;
    self->views[view].sunk_rows = turns * orbit->helix_pitch_mm * magnification / orbit->pixel_height_mm;
    if (fabs (turns) < HELIX_TURNS / 2)
      self->views[kept++] = self->views[view];
  }
  self->n_views = kept;
}

/* Starts after the widest gap, and drops views that repeat an angle. */
static void sort_views (ConiferViewStack *self) {
  qsort (self->views, (size_t) self->n_views, sizeof *self->views, compare_angles);
  int widest = 0;
  for (int view = 0; view < self->n_views; view++)
    widest = gap_after (self, view) > gap_after (self, widest) ? view : widest;
  double widest_deg = gap_after (self, widest),
         start_deg = self->views[(widest + 1) % self->n_views].angle_deg;
  for (int view = 0; view < self->n_views; view++)
    self->views[view].angle_deg = within_turn (self->views[view].angle_deg - start_deg);
  qsort (self->views, (size_t) self->n_views, sizeof *self->views, compare_angles);
  int kept = 1;
  for (int view = 1; view < self->n_views; view++)
    if (self->views[view].angle_deg - self->views[kept - 1].angle_deg > 18.0 / self->n_views)
      self->views[kept++] = self->views[view];
  self->n_views = kept;
  self->step_deg = typical_step (self);
  self->full_turn = widest_deg < WIDEST_GAP_STEPS * self->step_deg;
}

static int keep_evenly (ConiferStackedView *to, const ConiferStackedView *from, int count, int most) {
  int kept = MIN (count, most);
  for (int i = 0; i < kept; i++)
    to[i] = from[kept < count ? (gint64) i * (count - 1) / (kept - 1) : i];
  return kept;
}

/* In a short scan only the two ends face each other. */
static void thin_views (ConiferViewStack *self) {
  const ConiferOrbit *orbit = &self->orbit;
  double fan_deg =
      orbit->beam == CONIFER_BEAM_CONE
          ? 2 * atan (0.5 * orbit->columns * orbit->pixel_width_mm / orbit->source_detector_mm) * 180 / G_PI
          : 0;
  double last_deg = self->views[self->n_views - 1].angle_deg;
  double end_deg = last_deg - 180 + fan_deg + 3.5 * self->step_deg;
  int head = 0, tail = 0;
  for (int view = 0; view < self->n_views; view++) {
    head += self->views[view].angle_deg <= end_deg;
    tail += self->views[view].angle_deg >= last_deg - end_deg;
  }
  if (self->full_turn || head + tail >= self->n_views) {
    self->n_views = keep_evenly (self->views, self->views, self->n_views, MOST_VIEWS);
  } else {
    int kept = keep_evenly (self->views, self->views, head, MOST_VIEWS / 2);
    self->n_views =
        kept + keep_evenly (self->views + kept, self->views + self->n_views - tail, tail, MOST_VIEWS / 2);
  }
  if (self->n_views < 4)
    self->n_views = 0;
  else
    self->step_deg = typical_step (self);
}

/* Under a tent two bands high: a box would alias level edges, alike on both sides only where there is no
 * tilt. */
static void average_band (const ConiferViewStack *self, int row_bin, int band, const float *frame,
                          float *line) {
  double middle = (band + 0.5) * row_bin - 0.5;
  memset (line, 0, sizeof (float) * self->orbit.columns);
  for (int y = (int) floor (middle - row_bin) + 1; y < middle + row_bin; y++)
    conifer_add_scaled (line, frame + (size_t) CLAMP (y, 0, self->orbit.rows - 1) * self->orbit.columns,
                        (float) ((1 - fabs (y - middle) / row_bin) / row_bin), (size_t) self->orbit.columns);
}

static void bin_columns (const ConiferStackLevel *finest, const ConiferStackLevel *level, int view) {
  float *to = conifer_stack_picture (level, view), share = 1 / (float) level->column_bin;
  for (int y = 0; y < level->rows; y++) {
    const float *from = conifer_stack_picture (finest, view) + (size_t) y * finest->columns;
    for (int x = 0; x < level->columns; x++) {
      float sum = 0;
      for (int i = 0; i < level->column_bin; i++)
        sum += *from++;
      *to++ = share * sum;
    }
  }
}

static void stack_frame (const float *frame, int view, void *data) {
  const ConiferViewStack *self = data;
  const ConiferStackLevel *finest = self->levels;
  for (int y = 0; y < finest->rows; y++)
    average_band (self, finest->row_bin, y, frame,
                  conifer_stack_picture (finest, view) + (size_t) y * finest->columns);
  for (int i = self->n_levels - 1; i >= 0; i--) {
    const ConiferStackLevel *level = &self->levels[i];
    if (i > 0)
      bin_columns (finest, level, view);
    conifer_smooth_picture (conifer_stack_picture (level, view), level->columns, level->rows, BLUR_PIXELS,
                            level->row_bin > 1 ? BLUR_BANDS : BLUR_PIXELS);
  }
}

static gboolean allocate_levels (ConiferViewStack *self, const ConiferRawScan *raw, GError **error) {
  int values = (int) MIN (MOST_VALUES, raw->room_bytes ? raw->room_bytes / 2 / sizeof (float) : G_MAXSIZE);
  int columns = self->orbit.columns, most_rows = CLAMP (values / columns / self->n_views, 16, 128);
  int row_bin = CONIFER_DIVIDE_UP (self->orbit.rows, most_rows);
  int coarsest = CONIFER_DIVIDE_UP (columns, COARSE_COLUMNS);
  self->n_levels = 1 + MIN (CONIFER_STACK_LEVELS - 1, (int) ceil (log (coarsest) / log (4.1)));
  for (int i = 0; i < self->n_levels; i++) {
    int bin = i == 0 ? 1 : (int) lround (pow (coarsest, i / (self->n_levels - 1.0)));
    ConiferStackLevel *level = &self->levels[i];
    *level = (ConiferStackLevel){ bin, row_bin, columns / bin, self->orbit.rows / row_bin };
    size_t count = (size_t) level->columns * level->rows * self->n_views;
    level->values = conifer_allocate (count + 1, sizeof (float), error);
    if (level->values == NULL)
      return FALSE;
    level->values[count] = 0;
  }
  return TRUE;
}

/* Resampling onto a plane would turn the detector, unless the axis met its middle. */
static gboolean pass_over_views (const ConiferViewStack *self, const ConiferPreparation *preparation,
                                 ConiferFramePass pass, GCancellable *cancellable, GError **error) {
  g_autofree int *views = g_new (int, self->n_views);
  for (int i = 0; i < self->n_views; i++)
    views[i] = self->views[i].prepared_view;
  pass.views = views;
  pass.n_views = self->n_views;
  pass.rows = (ConiferRange){ 0, self->orbit.rows };
  ConiferRecipe recipe = preparation->recipes[CONIFER_STAGE_CORRECTED];
  recipe.flattening = (ConiferFlattening){ 0 };
  return conifer_preparation_pass (preparation, &recipe, &pass, cancellable, error);
}

typedef struct {
  const ConiferViewStack *stack;
  float *picture;
} Mean;

/* Shifts are undone to the nearest pixel; over a turn, what is left of them cancels. */
static void add_to_mean (const float *frames, int first, int count, void *data) {
  const Mean *mean = data;
  const ConiferViewStack *stack = mean->stack;
  int columns = stack->orbit.columns, rows = stack->orbit.rows;
  for (int view = first; view < first + count; view++, frames += (size_t) columns * rows) {
    double gaps_deg =
        gap_after (stack, view) + gap_after (stack, (view + stack->n_views - 1) % stack->n_views);
    float share = (float) (gaps_deg / 720), *to = mean->picture;
    int across = (int) lround (CLAMP (stack->views[view].shift[0], -columns, columns));
    int down = (int) lround (CLAMP (stack->views[view].shift[1], -rows, rows));
    for (int y = 0; y < rows; y++)
      for (int x = 0; x < columns; x++)
        *to++ +=
            share
            * frames[(size_t) CLAMP (y + down, 0, rows - 1) * columns + CLAMP (x + across, 0, columns - 1)];
  }
}

static gboolean read_mean (ConiferViewStack *self, const ConiferPreparation *preparation,
                           GCancellable *cancellable, GError **error) {
  self->n_views = keep_evenly (self->views, self->views, self->n_views, MOST_AVERAGED_VIEWS);
  size_t pixels = (size_t) self->orbit.columns * self->orbit.rows;
  g_autofree float *picture = conifer_allocate (pixels, sizeof (float), error);
  if (picture == NULL)
    return FALSE;
  memset (picture, 0, pixels * sizeof (float));
  ConiferFramePass pass = { .take = add_to_mean, .data = &(Mean){ self, picture } };
  if (!pass_over_views (self, preparation, pass, cancellable, error))
    return FALSE;
  self->orbit.beam = CONIFER_BEAM_PARALLEL;
  self->n_views = 2;
  self->step_deg = 180;
  self->has_shifts = FALSE;
  if (!allocate_levels (self, &preparation->raw, error))
    return FALSE;
  for (int view = 0; view < self->n_views; view++) {
    self->views[view] = (ConiferStackedView){ 180.0 * view };
    stack_frame (picture, view, self);
  }
  return TRUE;
}

gboolean conifer_view_stack_read (ConiferViewStack *self, const ConiferPreparation *preparation,
                                  const ConiferAxisSearch *search, GCancellable *cancellable,
                                  GError **error) {
  *self =
      (ConiferViewStack){ conifer_framing_apply_to_orbit (&preparation->options.framing, &search->orbit) };
  if (preparation->n_views < 4 || self->orbit.columns < 16)
    return TRUE;
  self->is_curved = preparation->options.framing.cylinder_radius > 0;
  list_views (self, preparation, search);
  if (self->orbit.helix_pitch_mm != 0)
    keep_middle_turn (self, preparation, search);
  if (self->n_views == 0)
    return TRUE;
  sort_views (self);
  double oblique_deg = fabs (self->orbit.laminography_deg);
  self->is_mean = oblique_deg >= LEAST_OBLIQUE_DEG && self->full_turn && self->n_views >= 4
                  && self->orbit.helix_pitch_mm == 0;
  if (self->is_mean)
    return read_mean (self, preparation, cancellable, error);
  if (oblique_deg > MOST_OBLIQUE_DEG) {
    self->n_views = 0;
    return TRUE;
  }
  thin_views (self);
  if (self->n_views == 0)
    return TRUE;
  return allocate_levels (self, &preparation->raw, error)
         && pass_over_views (self, preparation, (ConiferFramePass){ .each = stack_frame, .data = self },
                             cancellable, error);
}

void conifer_view_stack_clear (ConiferViewStack *self) {
  g_clear_pointer (&self->views, g_free);
  for (int i = 0; i < CONIFER_STACK_LEVELS; i++)
    g_clear_pointer (&self->levels[i].values, g_free);
}

static gboolean is_bridged (const ConiferViewStack *self, int view) {
  return gap_after (self, (view + self->n_views) % self->n_views) < WIDEST_GAP_STEPS * self->step_deg;
}

/* Beyond the last view of a run (inward -1) or the first (1). The slope is taken over two steps, which has
 * less noise than one; the curvature that this misses is missed alike on the opposite side. */
static gboolean extrapolate (const ConiferViewStack *self, int end, int inward, double beyond_deg,
                             ConiferViewBlend *blend) {
  int other = end;
  double span_deg = 0;
  for (int step = 0; step < 2 && is_bridged (self, inward > 0 ? other : other - 1); step++) {
    int next = (other + inward + self->n_views) % self->n_views;
    span_deg += gap_after (self, inward > 0 ? other : next);
    other = next;
  }
  if (other == end || beyond_deg > REACH_STEPS * self->step_deg)
    return FALSE;
  *blend = (ConiferViewBlend){ end, other, (float) (-beyond_deg / span_deg) };
  return TRUE;
}

gboolean conifer_view_stack_blend (const ConiferViewStack *self, double angle_deg, ConiferViewBlend *blend) {
  angle_deg = within_turn (angle_deg);
  int before = 0, count = self->n_views;
  for (int after = count; after - before > 1;) {
    int middle = (before + after) / 2;
    gboolean is_before = self->views[middle].angle_deg <= angle_deg;
    before = is_before ? middle : before;
    after = is_before ? after : middle;
  }
  double past_deg = angle_deg - self->views[before].angle_deg;
  double gap_deg = gap_after (self, before);
  *blend = (ConiferViewBlend){ before, (before + 1) % count, (float) (past_deg / gap_deg) };
  return is_bridged (self, before) || extrapolate (self, before, -1, past_deg, blend)
         || extrapolate (self, blend->second, 1, gap_deg - past_deg, blend);
}
