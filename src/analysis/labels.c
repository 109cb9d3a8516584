/* Union-find over runs, by all threads at once and without locks. A root is always the lowest run of its
 * piece, so the result does not depend on how the threads ran. */
#include "analysis/labels.h"

#include "analysis/progress.h"
#include "base/error.h"

#include <glib/gi18n-lib.h>

#define LOAD(place) __atomic_load_n (place, __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n (place, value, __ATOMIC_RELAXED)
#define OPEN (1U << 31)

typedef struct {
  ConiferLabels *labels;
  ConiferPhase phase;
  guint32 fewest_voxels;
  guint32 *sizes; /* of each root: its voxels, counted no further than needed, and OPEN */
} Labelling;

static inline guint64 run_starts (const guint64 *row, int word) {
  return row[word] & ~conifer_bits_before (row, word, 1);
}

guint32 conifer_labels_at (const ConiferLabels *labels, int column, int row, int slice) {
  const guint64 *bits = conifer_mask_row (&labels->mask, row, slice);
  if (!conifer_bit (bits, column))
    return CONIFER_LABEL_NONE;
  int starts = __builtin_popcountll (run_starts (bits, column >> 6) << (63 - (column & 63)));
  for (int word = 0; word < column >> 6; word++)
    starts += __builtin_popcountll (run_starts (bits, word));
  return labels->runs[labels->first_runs[conifer_mask_row_index (&labels->mask, row, slice)] + starts - 1];
}

ConiferSpan *conifer_labels_new_spans (const ConiferLabels *labels) {
  return g_new0 (ConiferSpan, labels->mask.size[0] / 2 + 1);
}

int conifer_labels_spans (const ConiferLabels *labels, int row, int slice, ConiferSpan *spans,
                          guint32 *first_run) {
  const guint64 *bits = conifer_mask_row (&labels->mask, row, slice);
  int found = 0;
  for (int word = 0; word < labels->mask.row_words; word++)
    for (guint64 changes = bits[word] ^ conifer_bits_before (bits, word, 1); changes; found++)
      *(found % 2 ? &spans[found / 2].end : &spans[found / 2].first) = conifer_take_bit (&changes, word);
  *first_run = labels->first_runs[conifer_mask_row_index (&labels->mask, row, slice)];
  return found / 2;
}

static gboolean count_runs (size_t slice, void *data, GError **error) {
  const ConiferLabels *labels = data;
  for (int row = 0; row < labels->mask.size[1]; row++) {
    const guint64 *bits = conifer_mask_row (&labels->mask, row, (int) slice);
    guint32 count = 0;
    for (int word = 0; word < labels->mask.row_words; word++)
      count += (guint32) __builtin_popcountll (run_starts (bits, word));
    labels->first_runs[conifer_mask_row_index (&labels->mask, row, (int) slice) + 1] = count;
  }
  return TRUE;
}

/* Halves the path as it goes. Any ancestor is a valid parent, so racing stores do no harm. */
static guint32 find_root (guint32 *parents, guint32 run) {
  for (guint32 parent = LOAD (&parents[run]); parent != run; parent = LOAD (&parents[run])) {
    guint32 grandparent = LOAD (&parents[parent]);
    if (grandparent != parent)
      STORE (&parents[run], grandparent);
    run = grandparent;
  }
  return run;
}

static void unite (guint32 *parents, guint32 a, guint32 b) {
  for (;;) {
    a = find_root (parents, a);
    b = find_root (parents, b);
    guint32 higher = MAX (a, b);
    if (a == b
        || __atomic_compare_exchange_n (&parents[higher], &higher, MIN (a, b), FALSE, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
      return;
  }
}

static gboolean join_slice (size_t index, void *data, GError **error) {
  static const int EARLIER[][2] = { { -1, 0 }, { -1, -1 }, { 0, -1 }, { 1, -1 } };
  const ConiferLabels *labels = data;
  g_autofree ConiferSpan *ours = conifer_labels_new_spans (labels),
                         *theirs = conifer_labels_new_spans (labels);
  for (int row = 0; row < labels->mask.size[1]; row++) {
    guint32 our_first, their_first;
    int n_ours = conifer_labels_spans (labels, row, (int) index, ours, &our_first);
    for (size_t k = 0; k < G_N_ELEMENTS (EARLIER) && n_ours > 0; k++) {
      int other_row = row + EARLIER[k][0], other_slice = (int) index + EARLIER[k][1];
      if (other_row < 0 || other_row >= labels->mask.size[1] || other_slice < 0)
        continue;
      int n_theirs = conifer_labels_spans (labels, other_row, other_slice, theirs, &their_first);
      for (int i = 0, j = 0; i < n_ours && j < n_theirs;) {
        if (ours[i].first <= theirs[j].end && theirs[j].first <= ours[i].end)
          unite (labels->runs, our_first + (guint32) i, their_first + (guint32) j);
        *(ours[i].end < theirs[j].end ? &i : &j) += 1;
      }
    }
  }
  return TRUE;
}

static gboolean size_slice (size_t index, void *data, GError **error) {
  const Labelling *labelling = data;
  const ConiferLabels *labels = labelling->labels;
  const int *size = labels->mask.size, slice = (int) index;
  g_autofree ConiferSpan *spans = conifer_labels_new_spans (labels);
  for (int row = 0; row < size[1]; row++) {
    guint32 first;
    gboolean is_outer = row == 0 || row == size[1] - 1 || slice == 0 || slice == size[2] - 1;
    for (int i = 0, count = conifer_labels_spans (labels, row, slice, spans, &first); i < count; i++) {
      guint32 *voxels = &labelling->sizes[find_root (labels->runs, first + (guint32) i)];
      gboolean is_open = labelling->phase == CONIFER_PHASE_AIR
                         && (is_outer || spans[i].first == 0 || spans[i].end == size[0]);
      if (is_open && LOAD (voxels) < OPEN)
        __atomic_fetch_or (voxels, OPEN, __ATOMIC_RELAXED);
      if (LOAD (voxels) < labelling->fewest_voxels)
        __atomic_fetch_add (voxels, (guint32) (spans[i].end - spans[i].first), __ATOMIC_RELAXED);
    }
  }
  return TRUE;
}

/* A parent comes before its children, so it has its label by the time that they ask. */
static void number_pieces (const Labelling *labelling, guint32 n_runs) {
  ConiferLabels *labels = labelling->labels;
  for (guint32 run = 0; run < n_runs; run++) {
    guint32 *label = &labels->runs[run];
    if (*label != run)
      *label = labels->runs[*label];
    else if (labelling->sizes[run] >= OPEN)
      *label = CONIFER_LABEL_NONE;
    else if (labelling->sizes[run] >= labelling->fewest_voxels)
      *label = ++labels->n_pieces;
    else {
      *label = CONIFER_LABEL_SPECK;
      labels->n_specks++;
    }
  }
}

gboolean conifer_labels_init (ConiferLabels *labels, const ConiferField *field, double threshold,
                              ConiferPhase phase, int fewest_voxels, const ConiferMonitor *monitor,
                              GError **error) {
  *labels = (ConiferLabels){ 0 };
  return conifer_mask_init (&labels->mask, field, threshold, phase, 0, monitor, error)
         && conifer_labels_connect (labels, phase, fewest_voxels, monitor, error);
}

gboolean conifer_labels_connect (ConiferLabels *labels, ConiferPhase phase, int fewest_voxels,
                                 const ConiferMonitor *monitor, GError **error) {
  int slices = labels->mask.size[2];
  size_t n_rows = conifer_mask_row_index (&labels->mask, 0, slices), n_runs = 0;
  labels->first_runs = conifer_allocate (n_rows + 1, sizeof (guint32), error);
  if (!labels->first_runs
      || !conifer_watched_for (slices, count_runs, labels, _ ("Labelling"), monitor, error))
    return FALSE;
  labels->first_runs[0] = 0;
  for (size_t row = 1; row <= n_rows; row++)
    labels->first_runs[row] = (guint32) (n_runs += labels->first_runs[row]);
  if (n_runs >= G_MAXUINT32) {
    g_set_error_literal (
        error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
        _ ("the threshold cuts the volume into too many pieces; it may lie within the noise"));
    return FALSE;
  }
  labels->runs = conifer_allocate (n_runs + 1, sizeof (guint32), error);
  g_autofree guint32 *sizes = labels->runs ? conifer_allocate (n_runs + 1, sizeof (guint32), error) : NULL;
  if (!sizes)
    return FALSE;
  for (guint32 run = 0; run < n_runs; run++) {
    labels->runs[run] = run;
    sizes[run] = 0;
  }
  Labelling labelling = { labels, phase, (guint32) CLAMP (fewest_voxels, 1, 1 << 30), sizes };
  if (!conifer_watched_for (slices, join_slice, labels, _ ("Joining the pieces"), monitor, error)
      || !conifer_watched_for (slices, size_slice, &labelling, _ ("Counting the pieces"), monitor, error))
    return FALSE;
  number_pieces (&labelling, (guint32) n_runs);
  return TRUE;
}

void conifer_labels_clear (ConiferLabels *labels) {
  conifer_mask_clear (&labels->mask);
  g_clear_pointer (&labels->first_runs, g_free);
  g_clear_pointer (&labels->runs, g_free);
}
