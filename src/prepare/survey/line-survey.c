#include "prepare/survey/line-survey.h"

#include "base/parallel.h"
#include "prepare/batch-memory.h"
#include "prepare/statistics.h"

enum { MOST_DARKS = 3, BEAM_COLUMNS = 6 };

#define BLANK_FLAT_SHARE 0.05f /* of the brightest flat: no change of exposure is that large */
#define BLACK_SHARE 0.05f
#define SHADOW_DEPTH 0.08f
#define MOST_LINE_INTEGRAL 50
#define PATTERN_RATIO 1.6f
#define PLAINLY_NEGATIVE 0.01f /* of the integers' range */

typedef struct {
  ConiferLineMeans *means;
  ConiferRegion region;
  int stored_columns, first;
  const float *frames;
  _Atomic size_t n_unlit, n_negative;
  float dark, full_scale;
} Batch;

static float *band_of (const ConiferLineMeans *self, int frame, int band) {
  return self->means + ((size_t) frame * self->bands + band) * self->lines;
}

static int band_start (int band, int bands, int count) {
  return (int) (((gint64) band * count + bands - 1) / bands);
}

static void average_frame (size_t index, void *data) {
  Batch *batch = data;
  const ConiferLineMeans *down = &batch->means[0], *along = &batch->means[1];
  int frame = batch->first + (int) index;
  size_t n_unlit = 0, n_negative = 0;
  float highest = -PLAINLY_NEGATIVE * batch->full_scale, lowest = (PLAINLY_NEGATIVE - 1) * batch->full_scale;
  for (int y = 0; y < along->lines; y++) {
    const float *row =
        batch->frames + (index * along->lines + y) * batch->stored_columns + batch->region.columns.first;
    int row_band = (int) ((gint64) y * down->bands / along->lines);
    float *columns = band_of (down, frame, row_band);
    float share = 1
                  / (float) (band_start (row_band + 1, down->bands, along->lines)
                             - band_start (row_band, down->bands, along->lines));
    for (int band = 0; band < along->bands; band++) {
      int first = band_start (band, along->bands, down->lines),
          end = band_start (band + 1, along->bands, down->lines);
      float sum = 0;
      for (int x = first; x < end; x++) {
        float value = fabsf (row[x]) < 1e30f ? row[x] : 0;
        columns[x] += share * value;
        sum += value;
        n_unlit += !(value > batch->dark);
        n_negative += (value < highest) & (value > lowest);
      }
      band_of (along, frame, band)[y] = sum / (float) (end - first);
    }
  }
  batch->n_unlit += n_unlit;
  batch->n_negative += n_negative;
}

static gboolean survey_frames (ConiferLineSurvey *self, ConiferLineMeans means[2], const ConiferRawScan *raw,
                               ConiferRawKind kind, const int *indices, int count, GCancellable *cancellable,
                               GError **error) {
  const int sizes[2] = { self->region.columns.count, self->region.rows.count };
  for (int axis = 0; axis < 2; axis++) {
    int bands = MIN (CONIFER_LINE_BANDS, sizes[1 - axis]);
    means[axis] =
        (ConiferLineMeans){ sizes[axis], bands, count, g_new0 (float, (size_t) count *bands *sizes[axis]) };
  }
  if (count == 0)
    return TRUE;
  size_t floats = (size_t) raw->columns * sizes[1];
  int most = conifer_batch_frames (raw, floats, count);
  g_auto (ConiferBatchMemory) room = { 0 };
  float *frames = conifer_batch_memory_take (&room, floats * most, error);
  Batch batch = { means, self->region, raw->columns, .frames = frames,
                  .full_scale = (float) raw->full_scale };
  if (kind == CONIFER_RAW_VIEW && self->darks->n_frames > 0)
    batch.dark = conifer_line_means_quantile (self->darks, -1, (ConiferRange){ 0, self->darks->lines }, 0.5);
  for (; frames && batch.first < count; batch.first += most) {
    int n_frames = MIN (most, count - batch.first);
    if (g_cancellable_set_error_if_cancelled (cancellable, error)
        || !raw->read (raw->source, kind, indices + batch.first, n_frames, self->region.rows, frames,
                       cancellable, error))
      return FALSE;
    conifer_parallel_for ((size_t) n_frames, average_frame, &batch);
  }
  if (kind == CONIFER_RAW_VIEW) {
    double pixels = (double) count * sizes[0] * sizes[1];
    self->unlit_share = (double) batch.n_unlit / pixels;
    self->negative_share = (double) batch.n_negative / pixels;
  }
  return frames != NULL;
}

gboolean conifer_line_survey_take (ConiferLineSurvey *self, const ConiferRawScan *raw,
                                   const ConiferFraming *framing, GCancellable *cancellable, GError **error) {
  conifer_line_survey_clear (self);
  if (!conifer_framing_check (framing, raw->columns, raw->rows, raw->n_views, error))
    return FALSE;
  self->region = framing->crop_columns.count > 0
                     ? (ConiferRegion){ framing->crop_columns, framing->crop_rows }
                     : (ConiferRegion){ { 0, raw->columns }, { 0, raw->rows } };
  int n_used, views[CONIFER_LINE_FRAMES];
  g_autofree int *used = conifer_framing_list_views (framing, raw->n_views, &n_used);
  int n_views = MIN (n_used, CONIFER_LINE_FRAMES);
  for (int i = 0; i < n_views; i++)
    views[i] = used[(2 * (gint64) i + 1) * n_used / (2L * n_views)];
  g_autofree int *references = g_new (int, (size_t) raw->n_flats + MOST_DARKS);
  for (int i = 0; i < raw->n_flats + MOST_DARKS; i++)
    references[i] = i;
  return survey_frames (self, self->flats, raw, CONIFER_RAW_FLAT, references, raw->n_flats, cancellable,
                        error)
         && survey_frames (self, self->darks, raw, CONIFER_RAW_DARK, references,
                           MIN (raw->n_darks, MOST_DARKS), cancellable, error)
         && survey_frames (self, self->views, raw, CONIFER_RAW_VIEW, views, n_views, cancellable, error);
}

void conifer_line_survey_clear (ConiferLineSurvey *self) {
  for (int axis = 0; axis < 2; axis++) {
    g_free (self->views[axis].means);
    g_free (self->flats[axis].means);
    g_free (self->darks[axis].means);
  }
  *self = (ConiferLineSurvey){ 0 };
}

/* Without so many bands at either end. */
static float quantile_within (const ConiferLineMeans *self, int frame, ConiferRange lines, int margin,
                              double share) {
  int bands = self->bands - 2 * margin, cells = (frame < 0 ? self->n_frames : 1) * bands;
  g_autofree float *values = g_new (float, (size_t) cells *lines.count);
  for (int cell = 0; cell < cells; cell++)
    memcpy (values + (size_t) cell * lines.count,
            band_of (self, MAX (frame, 0) + cell / bands, margin + cell % bands) + lines.first,
            lines.count * sizeof (float));
  return conifer_quantile (values, (size_t) cells * lines.count, share);
}

float conifer_line_means_quantile (const ConiferLineMeans *self, int frame, ConiferRange lines,
                                   double share) {
  return quantile_within (self, frame, lines, 0, share);
}

float conifer_line_means_average (const ConiferLineMeans *self, int band, int line) {
  float mean = 0;
  for (int frame = 0; frame < self->n_frames; frame++)
    mean += band_of (self, frame, band)[line] / (float) self->n_frames;
  return mean;
}

enum { RELIEF_SHARES = 5 };

typedef struct {
  const ConiferLineSurvey *survey;
  gboolean is_inner;                 /* only the middle half of each line counts */
  float levels[2][3][RELIEF_SHARES]; /* by axis; at either side, and in the middle */
} Relief;

static void measure_level (size_t task, void *data) {
  Relief *relief = data;
  int axis = (int) task / (3 * RELIEF_SHARES), part = (int) task / RELIEF_SHARES % 3,
      rank = (int) task % RELIEF_SHARES;
  const ConiferLineMeans *views = &relief->survey->views[axis];
  int count = views->lines, width = count / 10;
  const ConiferRange parts[3] = { { width / 2, width },
                                  { count - width / 2 - width, width },
                                  { 3 * count / 10, 4 * width } };
  int margin = relief->is_inner ? views->bands / 4 : 0;
  relief->levels[axis][part][rank] =
      width > 0 ? quantile_within (views, -1, parts[part], margin, (rank + 0.5) / RELIEF_SHARES) : 0;
}

/* A sample may run on past one side, and past the top and the bottom, so the side that differs most counts.
 */
static double relief_of (const ConiferLineSurvey *self, gboolean is_inner) {
  Relief relief = { self, is_inner };
  conifer_parallel_for (sizeof relief.levels / sizeof (float), measure_level, &relief);
  double most = 0;
  for (int side = 0; side < 4; side++) {
    double rise = 0;
    for (int rank = 0; rank < RELIEF_SHARES; rank++)
      rise += relief.levels[side / 2][2][rank] - relief.levels[side / 2][side % 2][rank];
    most = fabs (rise) > fabs (most) ? rise : most;
  }
  return most / RELIEF_SHARES;
}

static gboolean has_black_corners (const ConiferLineMeans *views) {
  float black = BLACK_SHARE * conifer_line_means_quantile (views, -1, (ConiferRange){ 0, views->lines }, 0.9);
  for (int corner = 0; corner < 4; corner++)
    if (conifer_line_means_average (views, corner / 2 * (views->bands - 1), corner % 2 * (views->lines - 1))
        > black)
      return FALSE;
  return TRUE;
}

double conifer_line_survey_inner_relief (const ConiferLineSurvey *self) {
  return relief_of (self, TRUE);
}

/* The corners outside a round screen darken the sides too, but not their middles. */
double conifer_line_survey_relief (const ConiferLineSurvey *self) {
  double relief = relief_of (self, FALSE);
  return relief > 0 && has_black_corners (self->views)
             ? fmin (relief, conifer_line_survey_inner_relief (self))
             : relief;
}

float conifer_line_survey_unit (const ConiferLineSurvey *self) {
  ConiferRange all = { 0, self->views->lines };
  float span = conifer_line_means_quantile (self->views, -1, all, 0.99)
               - conifer_line_means_quantile (self->views, -1, all, 0.01);
  return span > MOST_LINE_INTEGRAL ? span : 1;
}

/* Deep, and smooth as noise is not. Reorders the depths. */
static gboolean is_shadow (float *depths, size_t count) {
  g_autofree float *steps = g_new0 (float, count);
  for (size_t i = 1; i < count; i++)
    steps[i] = fabsf (depths[i] - depths[i - 1]);
  return conifer_quantile (depths, count, 0.99) - conifer_quantile (depths, count, 0.1)
         > SHADOW_DEPTH + 6 * conifer_median (steps, count);
}

int conifer_line_survey_find_false_flats (const ConiferLineSurvey *self, guint8 *marks) {
  const ConiferLineMeans *flats = &self->flats[0];
  size_t cells = (size_t) flats->bands * flats->lines;
  ConiferRange all = { 0, flats->lines };
  float dark = conifer_line_means_quantile (&self->darks[0], -1, all, 0.5), brightest = 0;
  g_autofree float *levels = g_new (float, (size_t) flats->n_frames + 1), *usual_flat = g_new0 (float, cells),
                   *depths = g_new (float, cells);
  for (int flat = 0; flat < flats->n_frames; flat++) {
    levels[flat] = conifer_line_means_quantile (flats, flat, all, 0.85) - dark;
    brightest = MAX (brightest, levels[flat]);
  }
  for (int flat = 0; flat < flats->n_frames; flat++)
    marks[flat] = levels[flat] < BLANK_FLAT_SHARE * brightest;
  g_autofree float *shares = g_new (float, (size_t) flats->n_frames + 1);
  for (size_t i = 0; i < cells; i++) {
    size_t n_lit = 0;
    for (int flat = 0; flat < flats->n_frames; flat++)
      if (!marks[flat])
        shares[n_lit++] = (band_of (flats, flat, 0)[i] - dark) / levels[flat];
    usual_flat[i] = conifer_quantile (shares, n_lit, n_lit == 2 ? 1 : 0.5);
  }
  int count = 0;
  for (int flat = 0; brightest > 0 && flat < flats->n_frames; flat++) {
    for (size_t i = 0; !marks[flat] && i < cells; i++)
      depths[i] = usual_flat[i] - (band_of (flats, flat, 0)[i] - dark) / levels[flat];
    marks[flat] = marks[flat] || is_shadow (depths, cells);
    count += marks[flat];
  }
  return count;
}

/* Of so many frames, spread over all. For g_free (). */
static float *mean_picture_new (const ConiferLineMeans *self, int n_frames) {
  size_t cells = (size_t) self->bands * self->lines;
  float *mean = g_new0 (float, cells);
  for (int frame = 0; frame < n_frames; frame++)
    conifer_add_scaled (mean, band_of (self, frame * self->n_frames / n_frames, 0), 1 / (float) n_frames,
                        cells);
  return mean;
}

typedef struct {
  const float *views;
  size_t cells;
  float least; /* of the views' cells that are air, or nearly */
} Air;

/* Of a picture over another, which may be NULL: between columns so far apart, as a share of the level, where
 * it is smooth. Clipped air has none. */
static float roughness (const Air *air, const float *picture, const float *divisor, size_t apart) {
  g_autofree float *bends = g_new (float, air->cells);
  size_t count = 0;
  for (size_t i = 0; i + 2 * apart < air->cells; i++) {
    float three[3];
    for (size_t k = 0; k < 3; k++)
      three[k] = picture[i + k * apart] / (divisor ? divisor[i + k * apart] : 1);
    bends[count] = fabsf ((three[0] + three[2]) / three[1] - 2);
    const float *views = air->views + i;
    gboolean is_clipped = views[0] + views[2 * apart] == 2 * views[apart];
    count += !is_clipped && bends[count] < 1 && views[apart] > air->least;
  }
  return conifer_quantile (bends, count, 0.25);
}

/* Noise is rough too. So the flats are held against each other, and against views that seem to have as many
 * photons; and they stay if they even out the beam. */
gboolean conifer_line_survey_lacks_flats_pattern (const ConiferLineSurvey *self) {
  ConiferRange all = { 0, self->views->lines };
  int n_flats = self->flats->n_frames;
  float bright = conifer_line_means_quantile (self->views, -1, all, 0.9),
        exposures = (float) n_flats * conifer_line_means_quantile (self->flats, -1, all, 0.5) / bright;
  if (!(exposures > 0))
    return FALSE;
  g_autofree float *views =
      mean_picture_new (self->views, (int) CLAMP (exposures, 1, (float) self->views->n_frames));
  g_autofree float *flats = mean_picture_new (self->flats, n_flats);
  Air air = { views, (size_t) self->views->bands * self->views->lines, 0.85f * bright };
  float of_views = roughness (&air, views, NULL, 1), of_flats = roughness (&air, flats, NULL, 1),
        noise = n_flats > 1 ? roughness (&air, band_of (self->flats, 0, 0), band_of (self->flats, 1, 0), 1)
                                  / sqrtf (2 * (float) n_flats)
                            : 0;
  return of_views > 0 && of_flats > PATTERN_RATIO * MAX (of_views / sqrtf (MIN (exposures, 1)), noise)
         && roughness (&air, views, flats, BEAM_COLUMNS) > 0.8f * roughness (&air, views, NULL, BEAM_COLUMNS);
}

int conifer_line_survey_busiest_row (const ConiferLineSurvey *self) {
  const ConiferLineMeans *rows = &self->views[1];
  g_autofree float *changes = g_new0 (float, (size_t) rows->lines);
  for (int cell = 0; cell < rows->n_frames * rows->bands; cell++)
    for (int y = 0; cell % rows->bands > 0 && y < rows->lines; y++)
      changes[y] += fabsf (band_of (rows, 0, cell)[y] - band_of (rows, 0, cell - 1)[y]);
  conifer_smooth (changes, rows->lines, 1, 4);
  int busiest = rows->lines / 2;
  for (int y = 0; y < rows->lines; y++)
    busiest = changes[y] > changes[busiest] ? y : busiest;
  return self->region.rows.first + busiest;
}
