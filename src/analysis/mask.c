#include "analysis/mask.h"

#include "analysis/progress.h"
#include "base/error.h"

#include <glib/gi18n-lib.h>

typedef struct {
  const ConiferMask *mask;
  const ConiferField *field;
  float threshold;
  ConiferPhase phase;
  int margin;
} Masking;

/* Bytes first, which the compiler vectorises. A product then gathers eight of them into eight bits. */
static void pack_row (const Masking *masking, const float *restrict values, guint8 *restrict bytes,
                      guint64 *words) {
  int columns = masking->field->grid.size[0], margin = masking->margin, column = 0;
  float threshold = masking->threshold;
  guint8 flip = masking->phase == CONIFER_PHASE_AIR;
  for (; column + 16 <= columns; column += 16)
    for (int i = 0; i < 16; i++)
      bytes[margin + column + i] = (values[column + i] >= threshold) ^ flip;
  for (; column < columns; column++)
    bytes[margin + column] = (values[column] >= threshold) ^ flip;
  for (size_t i = 0; i < 8 * (size_t) masking->mask->row_words; i++) {
    guint64 eight;
    memcpy (&eight, bytes + 8 * i, sizeof eight);
    words[i / 8] |= (GUINT64_FROM_LE (eight) * 0x0102040810204080U >> 56) << 8 * (i % 8);
  }
}

static gboolean mask_slice (size_t index, void *data, GError **error) {
  const Masking *masking = data;
  const ConiferMask *mask = masking->mask;
  const int *size = masking->field->grid.size, slice = (int) index - masking->margin;
  memset (conifer_mask_row (mask, 0, (int) index), 0,
          (size_t) mask->size[1] * (size_t) mask->row_words * sizeof (guint64));
  if (slice < 0 || slice >= size[2])
    return TRUE;
  g_autofree float *buffer = NULL;
  g_autofree guint8 *bytes = g_malloc0 (64 * (size_t) mask->row_words);
  const float *values = conifer_field_slice (masking->field, slice, &buffer, error);
  for (int row = 0; values && row < size[1]; row++)
    pack_row (masking, values + (size_t) row * (size_t) size[0], bytes,
              conifer_mask_row (mask, row + masking->margin, (int) index));
  return values != NULL;
}

gboolean conifer_mask_init (ConiferMask *mask, const ConiferField *field, double threshold,
                            ConiferPhase phase, int margin, const ConiferMonitor *monitor, GError **error) {
  for (int axis = 0; axis < 3; axis++)
    mask->size[axis] = field->grid.size[axis] + 2 * margin;
  mask->row_words = mask->size[0] / 64 + 1;
  mask->words = conifer_allocate (conifer_mask_row_index (mask, 0, mask->size[2]),
                                  (size_t) mask->row_words * sizeof (guint64), error);
  return mask->words
         && conifer_watched_for (mask->size[2], mask_slice,
                                 &(Masking){ mask, field, (float) threshold, phase, margin },
                                 _ ("Applying the threshold"), monitor, error);
}

void conifer_mask_clear (ConiferMask *mask) {
  g_clear_pointer (&mask->words, g_free);
}
