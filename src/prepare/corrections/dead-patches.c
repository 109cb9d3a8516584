/* Patches of the detector that are black, or brighter than the open beam, in every view: clusters of dead
 * pixels, and the corners outside a round aperture. They begin within one pixel on every side, as no shadow
 * does. */
#include "base/error.h"
#include "base/parallel.h"
#include "prepare/mended-scan.h"
#include "prepare/preparation-private.h"
#include "prepare/statistics.h"

/* Ratios of transmissions. */
#define BLACK 0.1f
#define GLARE 1.15f
#define LEVEL 0.6f

/* For each axis, the ways from which a pixel was entered, and whether its patch runs on to the edge. */
enum { FROM_BEFORE = 1, FROM_AFTER = 2, TO_EDGE = 4, BITS = 3, LEAST_PIXELS = 16, NARROWEST_PART = 6 };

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
  return search->brightest[pixel] < BLACK * search->brightest[sound]
         || search->darkest[pixel] > GLARE * MAX (search->darkest[sound], search->open);
}

/* A dense part on the axis is black in every view too, but not in the flats. The axis is not known yet. */
static gboolean may_be_part (const Search *search, ptrdiff_t sound, ptrdiff_t step, ConiferRange run,
                             int count) {
  const ConiferPreparation *preparation = search->preparation;
  const float *flat = preparation->n_flats > 0
                          ? preparation->flats + (size_t) search->kept.rows.first * preparation->raw.columns
                          : NULL;
  ptrdiff_t inside = sound + (run.count + 1) / 2 * step;
  return search->axis == preparation->options.framing.quarter_turns % 2
         && search->brightest[inside] < search->brightest[sound] && run.first < 0.6 * count
         && run.first + run.count > 0.4 * count
         && (flat ? flat[inside] > BLACK * flat[sound] : run.count >= NARROWEST_PART);
}

/* A patch takes up to a quarter of the line. */
static void walk (const Search *search, ptrdiff_t start, ptrdiff_t step, int count, int mark) {
  for (int i = 1; i + 1 < count; i++) {
    ptrdiff_t sound = start + i * step;
    int length = 0;
    while (i + 1 + length < count && is_blind_beside (search, sound + (length + 1) * step, sound))
      length++;
    if (length == 0 || !(search->brightest[sound] > LEVEL * search->brightest[sound - step]))
      continue;
    if (may_be_part (search, sound, step, (ConiferRange){ i + 1, length }, count))
      continue;
    int marks = (mark | (i + 1 + length == count ? TO_EDGE : 0)) << (BITS * search->axis);
    for (int k = 1; k <= length && length <= count / (marks & (TO_EDGE << (BITS * search->axis)) ? 2 : 4);
         k++)
      search->marks[sound + k * step] |= marks;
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

/* An opaque pin on the axis is enclosed one way, and runs to the edge the other way. */
static gboolean is_patch (int marks) {
  const int enclosed = FROM_BEFORE | FROM_AFTER, both = 1 | 1 << BITS;
  return (marks & enclosed * both) == enclosed * both || (marks & TO_EDGE * both) == TO_EDGE * both;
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
  int count = 0;
  for (size_t i = 0; i < pixels; i++)
    count += search.marks[i] = (guint8) is_patch (search.marks[i]);
  if (count == 0)
    return TRUE;
  g_auto (ConiferRawScan) unbridged = self->raw;
  self->raw = conifer_mended_scan_new (
      &unbridged, &(ConiferMending){ .dead_pixels = dead, .kept_columns = kept.columns });
  self->calibration.n_dead_pixels = count;
  return TRUE;
}
