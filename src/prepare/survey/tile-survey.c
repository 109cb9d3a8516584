#include "prepare/preparation-private.h"
#include "prepare/statistics.h"

enum { MOST_ACROSS = 64, MOST_DOWN = 32, MOST_TILES = MOST_ACROSS * MOST_DOWN, MOST_TILE_PIXELS = 64 };
enum { STRIP_PIXELS = 16, RIM_LINES = 2, SIDES = 4 };

#define NOISELESS_PHOTONS 1e8 /* beyond this, the "noise" is rounding or curvature */
#define TOP_SHARE 0.985
#define BRIGHTER 1.02f

typedef struct {
  ConiferTileSurvey *survey;
  const ConiferPreparation *preparation;
  /* By view: the brightest plateau without the outer tiles; and along the outermost one and two lines. */
  float inner[CONIFER_SURVEY_VIEWS], rims[RIM_LINES][CONIFER_SURVEY_VIEWS];
  float strips[CONIFER_SURVEY_VIEWS][SIDES][MOST_DOWN]; /* of the outermost lines */
} Work;

static int n_tiles (const ConiferTileSurvey *self) {
  return self->across * self->down;
}

static int tile_start (ConiferRange range, int tile_size, int index, int count) {
  return range.first + (int) ((gint64) (range.count - tile_size) * index / MAX (1, count - 1));
}

static ConiferRange pixels_of_tiles (ConiferRange whole, int tile_size, ConiferRange tiles, int count) {
  int first = tile_start (whole, tile_size, tiles.first, count);
  return (ConiferRange){ first, tile_start (whole, tile_size, tiles.first + tiles.count - 1, count)
                                    + tile_size - first };
}

/* From second differences, which slopes do not reach, leaving out those of outliers. */
static float variance_of_bends (float *bends, size_t count) {
  float limit = 4 * conifer_quantile (bends, count, 0.75);
  double sum = 0, kept = 0;
  for (size_t i = 0; i < count; i++)
    if (bends[i] <= limit) {
      sum += (double) bends[i] * bends[i];
      kept++;
    }
  return kept > 0 ? (float) MIN (sum / (6 * kept), 1e30) : 0;
}

static void measure_tile (const Work *work, const float *corner, size_t index) {
  ConiferTileSurvey *self = work->survey;
  float values[MOST_TILE_PIXELS], bends[MOST_TILE_PIXELS];
  size_t n_values = 0, n_bends = 0;
  for (int y = 0; y < self->tile_rows; y++) {
    const float *row = corner + (size_t) y * work->preparation->raw.columns;
    for (int x = 0; x < self->tile_columns; x++) {
      float bend = x >= 2 ? fabsf (row[x] - 2 * row[x - 1] + row[x - 2]) : NAN;
      if (!isnan (row[x]))
        values[n_values++] = row[x];
      if (!isnan (bend))
        bends[n_bends++] = bend;
    }
  }
  float level = conifer_trimmed_mean (values, n_values), variance = variance_of_bends (bends, n_bends);
  if (work->preparation->options.attenuation) {
    level = expf (MIN (level, 10));
    variance *= level * level;
  }
  self->levels[index] = level;
  self->variances[index] = variance;
}

/* Starts near the top and slides down to the middle of the noise. Reorders the levels. */
static float brightest_plateau (float *levels, size_t count, double noise) {
  double level = conifer_quantile (levels, count, TOP_SHARE);
  for (int pass = 0; pass < 8; pass++) {
    double sum = 0, near = 0;
    for (size_t i = 0; i < count; i++)
      if (fabs (levels[i] - level) <= 2.5 * noise) {
        sum += levels[i];
        near++;
      }
    level = near > 0 ? sum / near : level;
  }
  return (float) level;
}

/* Of a pixel in the brightest tiles. */
static double bright_variance (const ConiferTileSurvey *self, int view) {
  size_t tiles = (size_t) n_tiles (self), bright = 0;
  const float *levels = self->levels + view * tiles, *variances = self->variances + view * tiles;
  float values[MOST_TILES];
  float level = conifer_quantile (memcpy (values, levels, tiles * sizeof (float)), tiles, TOP_SHARE);
  for (size_t tile = 0; tile < tiles; tile++)
    if (levels[tile] >= level)
      values[bright++] = variances[tile];
  return conifer_median (values, bright);
}

static float plateau_of_tiles (const ConiferTileSurvey *self, int view, int margin, double variance) {
  int left = self->across > 2 * margin ? margin : 0, top = self->down > 2 * margin ? margin : 0;
  float levels[MOST_TILES];
  size_t count = 0;
  for (int y = top; y < self->down - top; y++)
    for (int x = left; x < self->across - left; x++)
      levels[count++] = self->levels[view * n_tiles (self) + y * self->across + x];
  return brightest_plateau (levels, count, sqrt (variance / (self->tile_columns * self->tile_rows)));
}

/* The sides are the left, the right, the top and the bottom. */
static ConiferRange along_side (const ConiferTileSurvey *self, int side) {
  return side < 2 ? self->region.rows : self->region.columns;
}

static int n_strips (const ConiferTileSurvey *self, int side) {
  return CLAMP (along_side (self, side).count / STRIP_PIXELS, 1, MOST_DOWN);
}

/* From one strip of a side to another, so many lines in. */
static ConiferRegion region_of_strips (const ConiferTileSurvey *self, int side, int depth,
                                       ConiferRange strips) {
  ConiferRange whole = along_side (self, side), across = along_side (self, SIDES - 1 - side);
  ConiferRange along =
      pixels_of_tiles (whole, MIN (STRIP_PIXELS, whole.count), strips, n_strips (self, side));
  ConiferRange line = { across.first + (side % 2 ? across.count - 1 - depth : depth), 1 };
  return side < 2 ? (ConiferRegion){ line, along } : (ConiferRegion){ along, line };
}

static float measure_strip (const Work *work, const float *frame, ConiferRegion strip) {
  float values[STRIP_PIXELS];
  size_t count = 0;
  for (int y = 0; y < strip.rows.count; y++)
    for (int x = 0; x < strip.columns.count; x++) {
      size_t row = (size_t) strip.rows.first + y - work->survey->region.rows.first;
      values[count] = frame[row * work->preparation->raw.columns + strip.columns.first + x];
      count += !isnan (values[count]);
    }
  return conifer_trimmed_mean (values, count);
}

static void measure_rims (Work *work, const float *frame, int view, double variance) {
  const ConiferTileSurvey *self = work->survey;
  for (int side = 0; side < SIDES; side++) {
    int count = n_strips (self, side);
    double noise = sqrt (variance / MIN (STRIP_PIXELS, along_side (self, side).count));
    float least = G_MAXFLOAT, levels[MOST_DOWN];
    for (int depth = 0; depth < RIM_LINES && along_side (self, SIDES - 1 - side).count >= STRIP_PIXELS;
         depth++) {
      for (int strip = 0; strip < count; strip++)
        levels[strip] =
            measure_strip (work, frame, region_of_strips (self, side, depth, (ConiferRange){ strip, 1 }));
      if (depth == 0)
        memcpy (work->strips[view][side], levels, count * sizeof (float));
      least = fminf (least, brightest_plateau (levels, (size_t) count, noise));
      work->rims[depth][view] = MAX (work->rims[depth][view], least);
    }
  }
}

static void measure_frame (const float *frame, int view, void *data) {
  Work *work = data;
  ConiferTileSurvey *self = work->survey;
  size_t columns = (size_t) work->preparation->raw.columns;
  for (int tile = 0; tile < n_tiles (self); tile++) {
    int x = tile_start (self->region.columns, self->tile_columns, tile % self->across, self->across);
    int y = tile_start (self->region.rows, self->tile_rows, tile / self->across, self->down);
    measure_tile (work, frame + (y - self->region.rows.first) * columns + x,
                  (size_t) view * n_tiles (self) + tile);
  }
  double variance = bright_variance (self, view);
  self->brightest[view] = plateau_of_tiles (self, view, 0, variance);
  work->inner[view] = plateau_of_tiles (self, view, 1, variance);
  if (!work->preparation->options.attenuation)
    measure_rims (work, frame, view, variance);
}

static float typical (const ConiferTileSurvey *self, const float by_view[CONIFER_SURVEY_VIEWS]) {
  float levels[CONIFER_SURVEY_VIEWS];
  return conifer_trimmed_mean (memcpy (levels, by_view, sizeof levels), (size_t) self->n_views);
}

/* The longest run of strips that are about as bright as any in every view. */
static ConiferRegion find_rim_air (const ConiferTileSurvey *self, const Work *work, double tolerance) {
  ConiferRegion best = { 0 };
  for (int side = 0, longest = 0; side < SIDES; side++)
    for (int strip = 0, run = 0; strip < n_strips (self, side); strip++) {
      gboolean is_air = TRUE;
      for (int view = 0; view < self->n_views; view++)
        is_air &= !conifer_tile_survey_is_lit (self, view)
                  || work->strips[view][side][strip] > (1 - tolerance) * work->rims[0][view];
      run = is_air ? run + 1 : 0;
      if (run > longest)
        best = region_of_strips (self, side, 0, (ConiferRange){ strip + 1 - run, run });
      longest = MAX (longest, run);
    }
  return best;
}

/* A wide sample may leave air in only some views. Those agree, as the brightest of a flickering beam do not.
 */
static float level_of_air (const ConiferTileSurvey *self, const float by_view[CONIFER_SURVEY_VIEWS]) {
  float usual = typical (self, by_view);
  float top = conifer_quantile_of_copy (by_view, (size_t) self->n_views, 0.95),
        next = conifer_quantile_of_copy (by_view, (size_t) self->n_views, 0.75);
  return next > 1.01f * usual && top - next < 0.2f * (next - usual) ? (top + next) / 2 : usual;
}

/* The air beside a sample may be narrower than a tile. A detector's outermost line may be too bright, so it
 * counts alone only where the tiles too brighten toward it. */
static void find_white (ConiferTileSurvey *self, const Work *work) {
  float tiles = level_of_air (self, self->brightest);
  gboolean brightens = typical (self, self->brightest) > BRIGHTER * typical (self, work->inner);
  float rim = level_of_air (self, work->rims[brightens ? 0 : 1]);
  double noise = sqrt (bright_variance (self, 0) / MIN (STRIP_PIXELS, self->region.rows.count));
  self->white = rim > BRIGHTER * tiles + noise ? rim : tiles;
  if (self->white > tiles)
    self->rim_air = find_rim_air (self, work, BRIGHTER - 1 + 3 * noise / rim);
}

/* The stored pixels that the framing keeps. */
static ConiferRegion kept_region (const ConiferFrameMap *map) {
  ConiferRange kept[2];
  for (int axis = 0; axis < 2; axis++) {
    int last = conifer_frame_map_stored (map, axis, map->columns * map->bin - 1, map->rows * map->bin - 1);
    kept[axis] = (ConiferRange){ MIN (map->first[axis], last), ABS (last - map->first[axis]) + 1 };
  }
  return (ConiferRegion){ kept[0], kept[1] };
}

gboolean conifer_tile_survey_take (ConiferTileSurvey *self, const ConiferPreparation *preparation,
                                   GCancellable *cancellable, GError **error) {
  self->region = kept_region (&preparation->map);
  self->tile_rows = MIN (8, self->region.rows.count);
  self->tile_columns = MIN (self->tile_rows < 4 ? 12 : 5, self->region.columns.count);
  self->across = MIN (MOST_ACROSS, self->region.columns.count / self->tile_columns);
  self->down = MIN (MOST_DOWN, self->region.rows.count / self->tile_rows);
  self->n_views = MIN (CONIFER_SURVEY_VIEWS, preparation->n_views);
  for (int i = 0; i < self->n_views; i++)
    self->views[i] = (int) ((gint64) (preparation->n_views - 1) * i / MAX (1, self->n_views - 1));
  self->levels = g_new (float, (size_t) self->n_views *n_tiles (self));
  self->variances = g_new (float, (size_t) self->n_views *n_tiles (self));
  Work work = { self, preparation };
  ConiferFramePass pass = { self->views, self->n_views, self->region.rows, .each = measure_frame,
                            .data = &work };
  if (!conifer_preparation_pass_signals (preparation, &pass, cancellable, error))
    return FALSE;
  find_white (self, &work);
  return TRUE;
}

void conifer_tile_survey_clear (ConiferTileSurvey *self) {
  g_clear_pointer (&self->levels, g_free);
  g_clear_pointer (&self->variances, g_free);
}

void conifer_tile_survey_scale (ConiferTileSurvey *self, float factor) {
  for (int i = 0; i < self->n_views * n_tiles (self); i++) {
    self->levels[i] *= factor;
    self->variances[i] *= factor * factor;
  }
  for (int view = 0; view < self->n_views; view++)
    self->brightest[view] *= factor;
  self->white *= factor;
}

float conifer_tile_survey_brightest (const ConiferTileSurvey *self) {
  return typical (self, self->brightest);
}

float conifer_tile_survey_edge_level (const ConiferTileSurvey *self) {
  float levels[2 * CONIFER_SURVEY_VIEWS * MOST_DOWN];
  size_t lines = (size_t) self->n_views * self->down;
  for (size_t i = 0; i < 2 * lines; i++)
    levels[i] = self->levels[i / 2 * self->across + i % 2 * (self->across - 1)];
  return conifer_quantile (levels, 2 * lines, 0.75);
}

gboolean conifer_tile_survey_is_lit (const ConiferTileSurvey *self, int view) {
  return self->brightest[view] > 0.2f * conifer_tile_survey_brightest (self);
}

int conifer_tile_survey_busiest_row (const ConiferTileSurvey *self, const ConiferFrameMap *map) {
  gboolean turned = conifer_frame_map_is_turned (map); /* prepared rows are then stored columns */
  int lines = turned ? self->across : self->down, busiest = lines / 2;
  float changes[MOST_ACROSS] = { 0 };
  for (int view = 1; view < self->n_views; view++) {
    if (!conifer_tile_survey_is_lit (self, view) || !conifer_tile_survey_is_lit (self, view - 1))
      continue;
    const float *now = self->levels + (size_t) view * n_tiles (self), *before = now - n_tiles (self);
    for (int tile = 0; tile < n_tiles (self); tile++) {
      float change = now[tile] / self->brightest[view] - before[tile] / self->brightest[view - 1];
      changes[turned ? tile % self->across : tile / self->across] += change * change;
    }
  }
  for (int line = 0; line < lines; line++)
    busiest = changes[line] > changes[busiest] ? line : busiest;
  int size = turned ? self->tile_columns : self->tile_rows;
  int stored =
      tile_start (turned ? self->region.columns : self->region.rows, size, busiest, lines) + size / 2;
  return (stored - map->first[!turned]) * map->per_row[!turned] / map->bin;
}

/* Poisson noise has variance / transmission = 1 / photons everywhere. Bright tiles have least else in them.
 */
double conifer_tile_survey_photons (const ConiferTileSurvey *self) {
  g_autofree float *ratios = g_new (float, (size_t) self->n_views *n_tiles (self));
  size_t count = 0;
  for (int i = 0; i < self->n_views * n_tiles (self); i++)
    if (self->levels[i] > 0 && self->levels[i] >= 0.95f * self->brightest[i / n_tiles (self)])
      ratios[count++] = self->variances[i] / self->levels[i];
  double ratio = conifer_trimmed_mean (ratios, count);
  return ratio * NOISELESS_PHOTONS > 1 ? 1 / ratio : 0;
}

/* Air is bright, and keeps its ratio to the brightest plateau however unevenly it is lit. */
static void mark_air (const ConiferTileSurvey *self, guint8 *air) {
  int tiles = n_tiles (self);
  float dimmest[MOST_TILES], best = 0;
  gboolean lit[CONIFER_SURVEY_VIEWS];
  for (int view = 0; view < self->n_views; view++)
    lit[view] = conifer_tile_survey_is_lit (self, view);
  for (int tile = 0; tile < tiles; tile++) {
    dimmest[tile] = G_MAXFLOAT;
    for (int view = 0; view < self->n_views; view++)
      if (lit[view])
        dimmest[tile] = MIN (dimmest[tile], self->levels[view * tiles + tile] / self->brightest[view]);
    best = MAX (best, MIN (dimmest[tile], 1));
  }
  double photons = conifer_tile_survey_photons (self) * self->tile_columns * self->tile_rows;
  double tolerance = 0.02 + (photons > 0 ? 3 / sqrt (photons) : 0);
  for (int tile = 0; tile < tiles; tile++)
    air[tile] = best > 0.8f && dimmest[tile] >= best - tolerance && dimmest[tile] < 1.5f;
}

/* In tiles. */
static ConiferRegion largest_rectangle (const guint8 *marked, int across, int down) {
  ConiferRegion best = { 0 };
  int heights[MOST_ACROSS] = { 0 };
  for (int y = 0; y < down; y++)
    for (int right = 0; right < across; right++) {
      heights[right] = marked[y * across + right] ? heights[right] + 1 : 0;
      int height = heights[right];
      for (int left = right; left >= 0 && height > 0; left--) {
        height = MIN (height, heights[left]);
        if (height * (right - left + 1) > best.columns.count * best.rows.count)
          best = (ConiferRegion){ { left, right - left + 1 }, { y - height + 1, height } };
      }
    }
  return best;
}

ConiferRegion conifer_tile_survey_find_air (const ConiferTileSurvey *self) {
  if (self->rim_air.columns.count > 0)
    return self->rim_air;
  guint8 air[MOST_TILES] = { 0 };
  mark_air (self, air);
  ConiferRegion tiles = largest_rectangle (air, self->across, self->down);
  if (tiles.columns.count == 0)
    return tiles;
  return (
      ConiferRegion){ pixels_of_tiles (self->region.columns, self->tile_columns, tiles.columns, self->across),
                      pixels_of_tiles (self->region.rows, self->tile_rows, tiles.rows, self->down) };
}
