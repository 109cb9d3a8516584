#include "base/error.h"
#include "base/portable.h"
#include "io/dicom/dicom-image.h"
#include "io/file-error.h"
#include "io/files.h"

#include <glib/gi18n-lib.h>

/* The bits outside those stored may hold an overlay, or no copy of the sign. */
CONIFER_VECTORISED static void convert (const ConiferDicomImage *image, const ConiferDicomFrame *frame,
                                        const void *restrict stored, size_t count, float *restrict pixels) {
  int shift = image->high_bit + 1 - image->bits_stored;
  guint32 mask = G_MAXUINT32 >> (32 - image->bits_stored), sign = image->is_signed ? mask / 2 + 1 : 0;
  double slope = frame->slope, intercept = frame->intercept;
#define CONVERT(type, whole)                                                                                 \
  for (size_t i = 0; i < count; i++)                                                                         \
  pixels[i] =                                                                                                \
      (float) (intercept                                                                                     \
               + slope * ((double) (whole) ((((const type *) stored)[i] >> shift & mask) ^ sign) - sign))
  if (image->shape.bits_allocated == 8)
    CONVERT (guint8, int);
  else if (image->shape.bits_allocated == 16)
    CONVERT (guint16, int);
  else
    CONVERT (guint32, guint32);
#undef CONVERT
}

static gboolean decode_frame (const char *path, const ConiferDicomImage *image, int frame, void *bytes,
                              size_t n_bytes, GError **error) {
  g_autofree char *cause = NULL;
  ConiferDicomFile *file = image->idle != NULL ? g_async_queue_try_pop (image->idle) : NULL;
  if (file == NULL)
    file = image->module->open (path, &(ConiferDicomPixels){ 0 }, &cause);
  gboolean done = file != NULL && image->module->decode (file, &image->shape, frame, bytes, n_bytes, &cause);
  if (done && image->idle != NULL)
    g_async_queue_push (image->idle, file);
  else
    image->module->close (file);
  return done || conifer_fail_input (error, path, _ ("its pixels cannot be decoded: %s"), cause);
}

gboolean conifer_dicom_decode (const ConiferImageFile *file, int page, ConiferRange rows, float *pixels,
                               GError **error) {
  const ConiferDicomImage *image = file->state;
  const ConiferDicomFrame *frame = &image->frames[page];
  size_t row_bytes = (size_t) image->shape.columns * (size_t) image->shape.bits_allocated / 8;
  size_t frame_bytes = row_bytes * (size_t) image->shape.rows, skipped = row_bytes * (size_t) rows.first;
  gboolean plain = image->offset != 0;
  size_t n_bytes = plain ? row_bytes * (size_t) rows.count : frame_bytes + frame_bytes % 2;
  g_autofree guint8 *stored = conifer_allocate (n_bytes, 1, error);
  guint64 offset = image->offset + (guint64) frame->index * frame_bytes + skipped;
  if (stored == NULL
      || !(plain ? conifer_file_load_at (file->path, offset, stored, n_bytes, error)
                 : decode_frame (file->path, image, frame->index, stored, n_bytes, error)))
    return FALSE;
  convert (image, frame, stored + (plain ? 0 : skipped), (size_t) image->shape.columns * (size_t) rows.count,
           pixels);
  return TRUE;
}
