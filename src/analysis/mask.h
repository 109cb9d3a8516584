/* One bit for each voxel. Once made, any thread may read it. */
#pragma once

#include "analysis/field.h"
#include "base/monitor.h"

typedef struct {
  int size[3];    /* with the margins */
  int row_words;  /* each row ends in at least one clear bit */
  guint64 *words; /* the lowest bit is the first column */
} ConiferMask;

typedef enum { CONIFER_PHASE_AIR, CONIFER_PHASE_MATERIAL } ConiferPhase;

/* Sets the bits of one phase, inside a clear margin of so many voxels. A value that is no number is air. */
gboolean conifer_mask_init (ConiferMask *mask, const ConiferField *field, double threshold,
                            ConiferPhase phase, int margin, const ConiferMonitor *monitor, GError **error);
void conifer_mask_clear (ConiferMask *mask);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferMask, conifer_mask_clear)

static inline size_t conifer_mask_row_index (const ConiferMask *mask, int row, int slice) {
  return (size_t) slice * (size_t) mask->size[1] + (size_t) row;
}

static inline guint64 *conifer_mask_row (const ConiferMask *mask, int row, int slice) {
  return mask->words + conifer_mask_row_index (mask, row, slice) * (size_t) mask->row_words;
}

static inline unsigned conifer_bit (const guint64 *row, int column) {
  return (unsigned) (row[column >> 6] >> (column & 63)) & 1;
}

/* A word in which each column has the bit of the column so many before it, or after it. */
static inline guint64 conifer_bits_before (const guint64 *row, int word, int shift) {
  return row[word] << shift | (word > 0 ? row[word - 1] >> (64 - shift) : 0);
}

static inline guint64 conifer_bits_after (const guint64 *row, int word, int n_words, int shift) {
  return row[word] >> shift | (word + 1 < n_words ? row[word + 1] << (64 - shift) : 0);
}

/* Takes the lowest set bit out of a word, and returns its column. */
static inline int conifer_take_bit (guint64 *bits, int word) {
  int column = 64 * word + __builtin_ctzll (*bits);
  *bits &= *bits - 1;
  return column;
}
