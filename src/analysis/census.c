/* A blurred edge puts a small pore's threshold surface inside its true one. So within a band about that
 * surface a voxel counts by its grey value, whose sum no blur changes. Sums are whole numbers, so that the
 * order in which the threads add them does not matter. */
#include "analysis/census.h"

#include "analysis/parting.h"
#include "analysis/progress.h"
#include "base/error.h"

#include <glib/gi18n-lib.h>

enum { WHOLE = 1024, REACH = 2, SIDE = 2 * REACH + 1, REACH_SQUARED = 5, N_OFFSETS = 56 };

/* Crofton's formula in 13 directions: the area for a neighbour outside the piece, by how many of its
 * coordinates differ. It is twice the direction's share of the sphere, over the step's length (Legland et
 * al., 2007). */
static const int AREAS[4] = { 0, (int) (WHOLE * 0.183112 + 0.5), (int) (WHOLE * 0.104597 + 0.5),
                              (int) (WHOLE * 0.081281 + 0.5) };

const char *const conifer_count_names[CONIFER_N_COUNTS] = { "pores", "grains", "parted-grains" };

gboolean conifer_count_from_name (const char *name, ConiferCount *count) {
  for (ConiferCount i = 0; i < CONIFER_N_COUNTS; i++)
    if (g_ascii_strcasecmp (name, conifer_count_names[i]) == 0) {
      *count = i;
      return TRUE;
    }
  return FALSE;
}

/* The centre's weights are the voxels' shares, kept from 0 to 1. */
enum { VOLUME, WEIGHT, COLUMN, ROW, SLICE, VOXELS, AREA, CUT, N_SUMS };

typedef struct {
  gint64 sums[N_SUMS];
} Tally;

typedef struct {
  int column, row, slice;
} Offset;

typedef struct {
  const ConiferCensus *census;
  const ConiferField *field;
  Offset offsets[N_OFFSETS]; /* the nearest first */
  Tally *tallies;            /* by label */
  gint64 phase_volume;
} Survey;

/* One row at a time. */
typedef struct {
  Survey *survey;
  int row, slice;
  const float *values;
  const guint64 *near[SIDE][SIDE]; /* the rows about it, by slice and row; the nearest for those outside */
  guint64 *band;
  guint32 label; /* of `pending` */
  Tally pending;
  gint64 phase_volume;
} Walker;

static void list_offsets (Offset offsets[N_OFFSETS]) {
  for (int squared = 1; squared <= REACH_SQUARED; squared++)
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
      Offset o = { i % SIDE - REACH, i / SIDE % SIDE - REACH, i / (SIDE * SIDE) - REACH };
      if (o.column * o.column + o.row * o.row + o.slice * o.slice == squared)
        *offsets++ = o;
    }
}

static void flush (Walker *walker) {
  gboolean counts = walker->label != CONIFER_LABEL_NONE && walker->label != CONIFER_LABEL_SPECK;
  for (int i = 0; counts && i < N_SUMS; i++)
    if (walker->pending.sums[i])
      __atomic_fetch_add (&walker->survey->tallies[walker->label].sums[i], walker->pending.sums[i],
                          __ATOMIC_RELAXED);
  walker->pending = (Tally){ 0 };
}

static inline void credit (Walker *walker, guint32 label, gint64 volume, gint64 weight, gint64 twice_column) {
  if (label != walker->label)
    flush (walker);
  walker->label = label;
  gint64 *sums = walker->pending.sums;
  sums[VOLUME] += volume;
  sums[WEIGHT] += weight;
  sums[COLUMN] += weight * twice_column;
  sums[ROW] += weight * walker->row;
  sums[SLICE] += weight * walker->slice;
  walker->phase_volume += volume;
}

/* How much of a voxel belongs to the phase. Half lies at the threshold, wherever that was put. A share may
 * pass 0 and 1 by as much as noise does, for noise cut off there would swell every small piece. */
static inline int share_of (const Walker *walker, int column) {
  const ConiferCensus *census = walker->survey->census;
  const ConiferThreshold *t = &census->threshold;
  float value = walker->values[column];
  gboolean is_material = value >= (float) t->value;
  double span = is_material ? t->material - t->value : t->value - t->air;
  double most = span + MIN (2.5 * (is_material ? t->material_noise : t->air_noise), span);
  double way = fabs (value - t->value), share = span > 0 && isfinite (way) ? MIN (way, most) / span : 1;
  int beyond_half = (int) (WHOLE * share / 2 + 0.5);
  return WHOLE / 2 + (is_material == (census->phase == CONIFER_PHASE_MATERIAL) ? beyond_half : -beyond_half);
}

/* The voxels that have both phases within reach. */
static void find_band (Walker *walker) {
  const ConiferMask *mask = &walker->survey->census->labels.mask;
  int n_words = mask->row_words;
  guint64 *band = walker->band, *differing = band + n_words;
  const guint64 last = (G_GUINT64_CONSTANT (1) << (mask->size[0] & 63)) - 1;
  memset (band, 0, (size_t) n_words * sizeof (guint64));
  for (int bit = 0; bit < 2; bit++) {
    guint64 flip = bit ? G_MAXUINT64 : 0;
    /* The rows whose reach is longest go in first, and so are widened most often. */
    memset (differing, 0, (size_t) n_words * sizeof (guint64));
    for (int reach = REACH; reach >= 0; reach--) {
      guint64 carried = 0;
      for (int word = 0; word < n_words && reach < REACH; word++) {
        guint64 before = differing[word];
        differing[word] |= before << 1 | carried | conifer_bits_after (differing, word, n_words, 1);
        carried = before >> 63;
      }
      for (int i = 0; i < SIDE * SIDE; i++) {
        int room =
            REACH_SQUARED - (i / SIDE - REACH) * (i / SIDE - REACH) - (i % SIDE - REACH) * (i % SIDE - REACH);
        if (room < reach * reach || room >= (reach + 1) * (reach + 1))
          continue;
        const guint64 *other = walker->near[i / SIDE][i % SIDE];
        for (int word = 0; word < n_words; word++)
          differing[word] |= other[word] ^ flip;
      }
      differing[n_words - 1] &= last;
    }
    for (int word = 0; word < n_words; word++)
      band[word] |= differing[word] & ~(walker->near[REACH][REACH][word] ^ flip);
  }
  band[n_words - 1] &= last;
}

static int area_at (const Walker *walker, int column) {
  int last = walker->survey->census->grid.size[0] - 1, area = 0;
  int left = MAX (column - 1, 0), right = MIN (column + 1, last);
  for (int i = 0; i < 9; i++) {
    const guint64 *bits = walker->near[REACH - 1 + i / 3][REACH - 1 + i % 3];
    int differing = (i / 3 != 1) + (i % 3 != 1);
    area += AREAS[differing] * !conifer_bit (bits, column)
            + AREAS[differing + 1] * (!conifer_bit (bits, left) + !conifer_bit (bits, right));
  }
  return area;
}

static guint32 nearest_label (const Walker *walker, int column) {
  const ConiferLabels *labels = &walker->survey->census->labels;
  const int *size = labels->mask.size;
  for (const Offset *o = walker->survey->offsets; o < walker->survey->offsets + N_OFFSETS; o++) {
    int other = CLAMP (column + o->column, 0, size[0] - 1);
    if (conifer_bit (walker->near[REACH + o->slice][REACH + o->row], other))
      return conifer_labels_at (labels, other, CLAMP (walker->row + o->row, 0, size[1] - 1),
                                CLAMP (walker->slice + o->slice, 0, size[2] - 1));
  }
  return CONIFER_LABEL_NONE;
}

static void walk_row (Walker *walker, ConiferSpan *spans) {
  const ConiferLabels *labels = &walker->survey->census->labels;
  const int *size = labels->mask.size, row = walker->row, slice = walker->slice;
  for (int i = 0; i < SIDE * SIDE; i++)
    walker->near[i / SIDE][i % SIDE] =
        conifer_mask_row (&labels->mask, CLAMP (row + i % SIDE - REACH, 0, size[1] - 1),
                          CLAMP (slice + i / SIDE - REACH, 0, size[2] - 1));
  find_band (walker);
  guint32 first;
  int n_spans = conifer_labels_spans (labels, row, slice, spans, &first), span = 0;
  gboolean is_outer = row == 0 || row == size[1] - 1 || slice == 0 || slice == size[2] - 1;
  for (int i = 0; i < n_spans; i++) {
    gint64 length = spans[i].end - spans[i].first;
    credit (walker, labels->runs[first + (guint32) i], WHOLE * length, WHOLE * length,
            spans[i].first + spans[i].end - 1);
    walker->pending.sums[VOXELS] += length;
    walker->pending.sums[CUT] += is_outer || spans[i].first == 0 || spans[i].end == size[0];
  }
  for (int word = 0; word < labels->mask.row_words; word++)
    for (guint64 bits = walker->band[word]; bits;) {
      int column = conifer_take_bit (&bits, word);
      gint64 share = share_of (walker, column);
      if (conifer_bit (walker->near[REACH][REACH], column)) {
        while (spans[span].end <= column)
          span++;
        credit (walker, labels->runs[first + (guint32) span], share - WHOLE, MIN (share - WHOLE, 0),
                2L * column);
        walker->pending.sums[AREA] += walker->label != CONIFER_LABEL_NONE ? area_at (walker, column) : 0;
      } else if (share != 0) {
        credit (walker, nearest_label (walker, column), share, CLAMP (share, 0, WHOLE), 2L * column);
      }
    }
}

static gboolean survey_slice (size_t index, void *data, GError **error) {
  Survey *survey = data;
  const ConiferLabels *labels = &survey->census->labels;
  g_autofree float *buffer = NULL;
  g_autofree guint64 *band = g_new (guint64, 2 * (size_t) labels->mask.row_words);
  g_autofree ConiferSpan *spans = conifer_labels_new_spans (labels);
  Walker walker = { survey, .slice = (int) index, .band = band };
  walker.values = conifer_field_slice (survey->field, walker.slice, &buffer, error);
  if (!walker.values)
    return FALSE;
  for (; walker.row < labels->mask.size[1]; walker.row++, walker.values += labels->mask.size[0])
    walk_row (&walker, spans);
  flush (&walker);
  __atomic_fetch_add (&survey->phase_volume, walker.phase_volume, __ATOMIC_RELAXED);
  return TRUE;
}

/* Each voxel inside is half full at the least, whatever the noise about it. */
static double volume_in_voxels (const Tally *tally) {
  return fmax ((double) tally->sums[VOLUME] / WHOLE, (double) tally->sums[VOXELS] / 2);
}

static ConiferPiece piece_of (const Tally *tally, const ConiferGrid *grid) {
  const gint64 *sums = tally->sums;
  double weight = (double) sums[WEIGHT], voxels = (double) sums[VOXELS];
  return (ConiferPiece){
    .volume_mm3 = volume_in_voxels (tally) * pow (grid->voxel_mm, 3),
    .diameter_mm = cbrt (6 / G_PI * volume_in_voxels (tally)) * grid->voxel_mm,
    .centre_mm = conifer_grid_voxel_mm (grid, (double) sums[COLUMN] / (2 * weight),
                                        (double) sums[ROW] / weight, (double) sums[SLICE] / weight),
    .sphericity = fmin (cbrt (36 * G_PI * voxels * voxels) * WHOLE / (double) sums[AREA], 1),
    .voxels = (guint64) sums[VOXELS],
    .is_cut = sums[CUT] > 0,
  };
}

static int by_falling_volume (const void *a, const void *b, void *data) {
  const Tally *tallies = data;
  double first = volume_in_voxels (&tallies[*(const guint32 *) a]),
         second = volume_in_voxels (&tallies[*(const guint32 *) b]);
  return (first < second) - (first > second);
}

static void rank_pieces (ConiferCensus *census, Tally *tallies) {
  ConiferLabels *labels = &census->labels;
  g_autofree guint32 *order = g_new (guint32, census->n_pieces + 1),
                     *ranks = g_new0 (guint32, census->n_pieces + 1);
  for (guint32 i = 0; i < census->n_pieces; i++)
    order[i] = i + 1;
  g_qsort_with_data (order, (int) census->n_pieces, sizeof (guint32), by_falling_volume, tallies);
  for (guint32 i = 0; i < census->n_pieces; i++) {
    census->pieces[i] = piece_of (&tallies[order[i]], &census->grid);
    census->pieces_mm3 += census->pieces[i].volume_mm3;
    ranks[order[i]] = i + 1;
  }
  guint32 n_runs = labels->first_runs[conifer_mask_row_index (&labels->mask, 0, labels->mask.size[2])];
  for (guint32 run = 0; run < n_runs; run++)
    if (labels->runs[run] != CONIFER_LABEL_SPECK)
      labels->runs[run] = ranks[labels->runs[run]];
}

double conifer_round_step_above (double number) {
  double power = pow (10, floor (log10 (number))), leading = number / power;
  return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

static void fill_histogram (ConiferCensus *census) {
  size_t count = census->n_pieces;
  double largest_mm = count ? census->pieces[0].diameter_mm : census->grid.voxel_mm;
  double shown_mm = count ? fmin (largest_mm, 2.5 * census->pieces[count / 20].diameter_mm) : largest_mm;
  census->bin_mm = conifer_round_step_above (1.001 * shown_mm / CONIFER_SIZE_BINS);
  census->last_bin_is_open = largest_mm / census->bin_mm >= CONIFER_SIZE_BINS;
  census->n_bins = MIN ((int) (largest_mm / census->bin_mm) + 1, CONIFER_SIZE_BINS);
  for (size_t i = 0; i < count; i++)
    census->histogram[MIN ((int) (census->pieces[i].diameter_mm / census->bin_mm), census->n_bins - 1)]++;
}

static gboolean label (ConiferCensus *census, const ConiferField *field, ConiferCount count,
                       int fewest_voxels, const ConiferMonitor *monitor, GError **error) {
  double threshold = census->threshold.value;
  g_auto (ConiferLabels) air = { 0 };
  return conifer_mask_init (&census->labels.mask, field, threshold, census->phase, 0, monitor, error)
         && (count != CONIFER_COUNT_PARTED_GRAINS
             || (conifer_labels_init (&air, field, threshold, CONIFER_PHASE_AIR, fewest_voxels, monitor,
                                      error)
                 && conifer_part_grains (&air, &census->labels.mask, monitor, error)))
         && conifer_labels_connect (&census->labels, census->phase, fewest_voxels, monitor, error);
}

ConiferCensus *conifer_census_take (const ConiferField *field, const ConiferThreshold *threshold,
                                    ConiferCount count, int fewest_voxels, const ConiferMonitor *monitor,
                                    GError **error) {
  gboolean is_air = count == CONIFER_COUNT_PORES;
  g_autoptr (ConiferCensus) census = g_atomic_rc_box_new (ConiferCensus);
  *census = (ConiferCensus){ field->grid, is_air ? CONIFER_PHASE_AIR : CONIFER_PHASE_MATERIAL, *threshold };
  if (!label (census, field, count, fewest_voxels, monitor, error))
    return NULL;
  census->n_pieces = census->labels.n_pieces;
  census->pieces = conifer_allocate (census->n_pieces + 1, sizeof (ConiferPiece), error);
  g_autofree Tally *tallies =
      census->pieces ? conifer_allocate (census->n_pieces + 1, sizeof (Tally), error) : NULL;
  if (!tallies)
    return NULL;
  memset (tallies, 0, (census->n_pieces + 1) * sizeof (Tally));
  Survey survey = { census, field, .tallies = tallies };
  list_offsets (survey.offsets);
  if (!conifer_watched_for (field->grid.size[2], survey_slice, &survey, _ ("Measuring the pieces"), monitor,
                            error))
    return NULL;
  rank_pieces (census, tallies);
  fill_histogram (census);
  double voxels = (double) survey.phase_volume / WHOLE;
  census->material_mm3 = (is_air ? (double) conifer_grid_voxels (&field->grid) - voxels : voxels)
                         * pow (field->grid.voxel_mm, 3);
  census->porosity =
      is_air ? census->pieces_mm3 / fmax (census->material_mm3 + census->pieces_mm3, DBL_MIN) : NAN;
  return g_steal_pointer (&census);
}

ConiferCensus *conifer_census_ref (const ConiferCensus *census) {
  return g_atomic_rc_box_acquire ((ConiferCensus *) census);
}

static void clear_census (void *data) {
  ConiferCensus *census = data;
  conifer_labels_clear (&census->labels);
  g_free (census->pieces);
}

void conifer_census_unref (ConiferCensus *census) {
  if (census)
    g_atomic_rc_box_release_full (census, clear_census);
}

const ConiferPiece *conifer_census_piece_at (const ConiferCensus *census, int column, int row, int slice) {
  const int *size = census->grid.size;
  if (column < 0 || column >= size[0] || row < 0 || row >= size[1] || slice < 0 || slice >= size[2])
    return NULL;
  guint32 label = conifer_labels_at (&census->labels, column, row, slice);
  return label == CONIFER_LABEL_NONE || label == CONIFER_LABEL_SPECK ? NULL : &census->pieces[label - 1];
}
