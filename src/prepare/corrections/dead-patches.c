/* Patches of the detector that are black, or brighter than the open beam, in every view: clusters of dead
 * pixels, which begin within one pixel on every side, and what lies outside a round aperture. */
#include "base/error.h"
#include "base/parallel.h"
#include "prepare/mended-scan.h"
#include "prepare/preparation-private.h"
#include "prepare/statistics.h"

/* Ratios of transmissions. */
#define BLACK 0.1f
#define GLARE 1.15f
#define LEVEL 0.6f
#define SOFT_RIM 0.003f
#define HALF_SHADOW 0.97f

#define LEAST_VOTES 0.7

/* For each axis, the ways from which a pixel was entered; then the verdict. */
enum {
  FROM_BEFORE = 1,
  FROM_AFTER = 2,
  BITS = 2,
  WAYS = 4,
  MET = 16,
  DEAD = 32,
  LEAST_PIXELS = 16,
  NARROWEST_PART = 6
};

typedef struct {
  const ConiferPreparation *preparation;
  ConiferRegion kept;
  const float *frames;
  int count, axis;
  /* Of each pixel of the kept rows. The sample comes and goes, and a patch stays. */
  float *brightest, *darkest;
  guint8 *marks;
  float open; /* the air's transmission, which is not 1 while the flats' exposure is unknown */
} Search;

static void add_row (size_t y, void *data) {
  const Search *search = data;
  size_t columns = (size_t) search->preparation->raw.columns;
  gboolean attenuation = search->preparation->options.attenuation;
  float *restrict brightest = search->brightest + y * columns, *restrict darkest =
                                                                   search->darkest + y * columns;
  for (int plane = 0; plane < search->count; plane++) {
    const float *restrict row = search->frames + (plane * (size_t) search->kept.rows.count + y) * columns;
    for (size_t x = 0; x < columns; x++) {
      float share = attenuation ? expf (row[x]) : row[x];
      share = share > 0 ? share : 0;
      brightest[x] = MAX (brightest[x], share);
      darkest[x] = MIN (darkest[x], share);
    }
  }
}

static void add_frames (const float *frames, int first, int count, void *data) {
  Search *search = data;
  search->frames = frames;
  search->count = count;
  conifer_parallel_for ((size_t) search->kept.rows.count, add_row, search);
}

static gboolean is_blind_beside (const Search *search, ptrdiff_t pixel, ptrdiff_t sound) {
  /* A patch that is stuck may itself have been taken for the open beam. */
  gboolean is_stuck =
      search->brightest[pixel] == search->darkest[pixel] && search->brightest[sound] > search->darkest[sound];
  return search->brightest[pixel] < BLACK * search->brightest[sound]
         || (is_stuck && search->darkest[pixel] > GLARE * search->brightest[sound])
         || search->darkest[pixel] > GLARE * MAX (search->darkest[sound], search->open);
}

/* A dense part on the axis is black in every view too, but its rim is soft, and the flats lack it. The axis
 * is not known yet. */
static gboolean may_be_part (const Search *search, ptrdiff_t sound, ptrdiff_t step, ConiferRange run,
                             int count) {
  const ConiferPreparation *preparation = search->preparation;
  const float *flat = preparation->n_flats > 0
                          ? preparation->flats + (size_t) search->kept.rows.first * preparation->raw.columns
                          : NULL;
  ptrdiff_t inside = sound + (run.count + 1) / 2 * step;
  const float *outside = search->brightest + sound;
  gboolean is_soft = outside[step] - search->brightest[inside] > SOFT_RIM * outside[0]
                     || outside[0] < (1 - BLACK) * outside[-step];
  return is_soft && search->axis == preparation->options.framing.quarter_turns % 2
         && search->brightest[inside] < search->brightest[sound] && run.first < 0.6 * count
         && run.first + run.count > 0.4 * count && run.count >= NARROWEST_PART
         && (!flat || flat[inside] > BLACK * flat[sound]);
}

/* A patch takes up to a quarter of the line. */
static void walk (const Search *search, ptrdiff_t start, ptrdiff_t step, int count, int mark) {
  for (int i = 1; i + 1 < count; i++) {
    ptrdiff_t sound = start + i * step;
    int length = 0;
    while (i + 1 + length < count && is_blind_beside (search, sound + (length + 1) * step, sound))
      length++;
    const float *outside = search->brightest + sound;
    gboolean is_abrupt = outside[step] > outside[0] || outside[0] > LEVEL * outside[-step];
    if (length == 0 || i + 1 + length == count || !is_abrupt)
      continue;
    if (may_be_part (search, sound, step, (ConiferRange){ i + 1, length }, count))
      continue;
    for (int k = 1; k <= length && length <= count / 4; k++)
      search->marks[sound + k * step] |= mark << (BITS * search->axis);
    i += length;
  }
}

static void search_line (size_t line, void *data) {
  const Search *search = data;
  ptrdiff_t columns = search->preparation->raw.columns, step = search->axis == 0 ? 1 : columns,
            start = search->kept.columns.first + (ptrdiff_t) line * (search->axis == 0 ? columns : 1);
  int count = search->axis == 0 ? search->kept.columns.count : search->kept.rows.count;
  walk (search, start, step, count, FROM_BEFORE);
  walk (search, start + (count - 1) * step, -step, count, FROM_AFTER);
}

/* An edge of the sample can hide one side of a patch, so all its pixels vote. */
static void judge_patch (const Search *search, size_t seed) {
  size_t columns = (size_t) search->preparation->raw.columns, pixels = columns * search->kept.rows.count;
  g_autoptr (GArray) patch = g_array_new (FALSE, FALSE, sizeof (size_t));
  g_array_append_val (patch, seed);
  search->marks[seed] |= MET;
  int votes = 0;
  for (guint i = 0; i < patch->len; i++) {
    size_t pixel = g_array_index (patch, size_t, i);
    const size_t around[WAYS] = { pixel - 1, pixel + 1, pixel - columns, pixel + columns };
    for (int way = 0; way < WAYS; way++) {
      votes += search->marks[pixel] >> way & 1;
      if (around[way] < pixels && search->marks[around[way]] != 0 && !(search->marks[around[way]] & MET)) {
        search->marks[around[way]] |= MET;
        g_array_append_val (patch, around[way]);
      }
    }
  }
  for (guint i = 0; votes > LEAST_VOTES * WAYS * patch->len && i < patch->len; i++)
    search->marks[g_array_index (patch, size_t, i)] |= DEAD;
}

static int widest_half_shadow (int count) {
  return MAX (6, count / 16);
}

/* How many pixels from an edge are black beside those a little further in, up to half of the line. */
static int black_depth (const float *edge, ptrdiff_t step, int count) {
  int reach = widest_half_shadow (count), depth = 0;
  float brightest = 0;
  for (int i = 0; i < count / 2 && i + reach < count; i++) {
    brightest = MAX (brightest, edge[i * step]);
    depth = brightest < BLACK * edge[(i + reach) * step] ? i + 1 : depth;
  }
  return depth;
}

/* A dense holder can darken one corner, or a whole edge. An aperture darkens corners on both sides. */
static gboolean has_aperture (const Search *search) {
  ptrdiff_t columns = search->preparation->raw.columns;
  ConiferRegion kept = search->kept;
  gboolean is_black[2][2];
  for (int corner = 0; corner < 4; corner++) {
    ptrdiff_t right = corner % 2, low = corner / 2;
    const float *pixel = search->brightest + kept.columns.first + right * (kept.columns.count - 1)
                         + low * (kept.rows.count - 1) * columns;
    is_black[right][low] = black_depth (pixel, right ? -1 : 1, kept.columns.count) > 0
                           && black_depth (pixel, low ? -columns : columns, kept.rows.count) > 0;
  }
  int count = is_black[0][0] + is_black[0][1] + is_black[1][0] + is_black[1][1];
  int is_turned = search->preparation->options.framing.quarter_turns % 2;
  return count > 2 || (count == 2 && is_black[0][0] != is_black[is_turned][!is_turned]);
}

static void mark_outside (size_t y, void *data) {
  const Search *search = data;
  int count = search->kept.columns.count;
  for (ptrdiff_t step = -1; step <= 1; step += 2) {
    size_t start =
        y * search->preparation->raw.columns + search->kept.columns.first + (step < 0 ? count - 1 : 0);
    const float *edge = search->brightest + start;
    int depth = black_depth (edge, step, count),
        most = MIN (depth + 2 * widest_half_shadow (count), count / 2);
    while (depth < most && edge[depth * step] < HALF_SHADOW * edge[(depth + 2) * step])
      depth++;
    for (int i = 0; i < depth; i++)
      (search->marks + start)[i * step] = DEAD;
  }
}

gboolean conifer_bridge_dead_patches (ConiferPreparation *self, GCancellable *cancellable, GError **error) {
  ConiferRegion kept = self->survey.region;
  if (MIN (kept.columns.count, kept.rows.count) < LEAST_PIXELS)
    return TRUE;
  size_t columns = (size_t) self->raw.columns, pixels = columns * (size_t) kept.rows.count;
  g_autofree float *extremes = conifer_allocate (pixels, 2 * sizeof (float), error);
  g_autofree guint8 *dead =
      extremes ? conifer_allocate (conifer_preparation_stored_pixels (self), 1, error) : NULL;
  if (dead == NULL)
    return FALSE;
  memset (dead, 0, conifer_preparation_stored_pixels (self));
  Search search = { self, kept, .brightest = extremes, .darkest = extremes + pixels,
                    .marks = dead + kept.rows.first * columns };
  for (size_t i = 0; i < pixels; i++) {
    search.brightest[i] = 0;
    search.darkest[i] = G_MAXFLOAT;
  }
  ConiferFramePass pass = { self->survey.views, self->survey.n_views, kept.rows, add_frames, &search };
  if (!conifer_preparation_pass_signals (self, &pass, cancellable, error))
    return FALSE;
  search.open = MAX (conifer_quantile_of_copy (search.darkest, pixels, 0.95), 1);
  for (; search.axis < 2; search.axis++)
    conifer_parallel_for ((size_t) (search.axis == 0 ? kept.rows : kept.columns).count, search_line, &search);
  for (size_t i = 0; i < pixels; i++)
    if (search.marks[i] != 0 && !(search.marks[i] & MET))
      judge_patch (&search, i);
  if (has_aperture (&search))
    conifer_parallel_for ((size_t) kept.rows.count, mark_outside, &search);
  int count = 0;
  for (size_t i = 0; i < pixels; i++)
    count += search.marks[i] = (search.marks[i] & DEAD) != 0;
  if (count == 0)
    return TRUE;
  g_auto (ConiferRawScan) unbridged = self->raw;
  self->raw = conifer_mended_scan_new (
      &unbridged, &(ConiferMending){ .dead_pixels = dead, .kept_columns = kept.columns });
  self->calibration.n_dead_pixels = count;
  return TRUE;
}
