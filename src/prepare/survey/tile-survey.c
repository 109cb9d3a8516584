#include "prepare/preparation-private.h"
#include "prepare/statistics.h"

enum { MOST_ACROSS = 64, MOST_DOWN = 32, MOST_TILES = MOST_ACROSS * MOST_DOWN, MOST_TILE_PIXELS = 64 };

#define NOISELESS_PHOTONS 1e8 /* beyond this, the "noise" is rounding or curvature */

typedef struct {
  ConiferTileSurvey *survey;
  const ConiferPreparation *preparation;
} Work;

static int n_tiles (const ConiferTileSurvey *self) {
  return self->across * self->down;
}

static int tile_start (ConiferRange range, int tile_size, int index, int count) {
  return range.first + (int) ((gint64) (range.count - tile_size) * index / MAX (1, count - 1));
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

/* Starts near the top and slides down to the middle of the noise. */
static float brightest_plateau (const ConiferTileSurvey *self, int view) {
  size_t tiles = (size_t) n_tiles (self), bright = 0;
  const float *levels = self->levels + view * tiles, *variances = self->variances + view * tiles;
  float values[MOST_TILES];
  memcpy (values, levels, tiles * sizeof (float));
  double level = conifer_quantile (values, tiles, 0.985);
  for (size_t tile = 0; tile < tiles; tile++)
    if (levels[tile] >= level)
      values[bright++] = variances[tile];
  double reach =
      2.5 * sqrt (conifer_median (values, bright) / (double) (self->tile_columns * self->tile_rows));
  for (int pass = 0; pass < 8; pass++) {
    double sum = 0, count = 0;
    for (size_t tile = 0; tile < tiles; tile++)
      if (fabs (levels[tile] - level) <= reach) {
        sum += levels[tile];
        count++;
      }
    level = count > 0 ? sum / count : level;
  }
  return (float) level;
}

static void measure_frame (const float *frame, int view, void *data) {
  const Work *work = data;
  ConiferTileSurvey *self = work->survey;
  size_t columns = (size_t) work->preparation->raw.columns;
  for (int tile = 0; tile < n_tiles (self); tile++) {
    int x = tile_start (self->region.columns, self->tile_columns, tile % self->across, self->across);
    int y = tile_start (self->region.rows, self->tile_rows, tile / self->across, self->down);
    measure_tile (work, frame + (y - self->region.rows.first) * columns + x,
                  (size_t) view * n_tiles (self) + tile);
  }
  self->brightest[view] = brightest_plateau (self, view);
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
  return conifer_preparation_pass_signals (preparation, &pass, cancellable, error);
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
}

float conifer_tile_survey_brightest (const ConiferTileSurvey *self) {
  float levels[CONIFER_SURVEY_VIEWS];
  memcpy (levels, self->brightest, sizeof levels);
  return conifer_trimmed_mean (levels, (size_t) self->n_views);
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

static ConiferRange pixels_of_tiles (ConiferRange whole, int tile_size, ConiferRange tiles, int count) {
  int first = tile_start (whole, tile_size, tiles.first, count);
  return (ConiferRange){ first, tile_start (whole, tile_size, tiles.first + tiles.count - 1, count)
                                    + tile_size - first };
}

ConiferRegion conifer_tile_survey_find_air (const ConiferTileSurvey *self) {
  guint8 air[MOST_TILES] = { 0 };
  mark_air (self, air);
  ConiferRegion tiles = largest_rectangle (air, self->across, self->down);
  if (tiles.columns.count == 0)
    return tiles;
  return (
      ConiferRegion){ pixels_of_tiles (self->region.columns, self->tile_columns, tiles.columns, self->across),
                      pixels_of_tiles (self->region.rows, self->tile_rows, tiles.rows, self->down) };
}
