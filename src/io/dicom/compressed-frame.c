#include "io/dicom/compressed-frame.h"

#include <charls/charls.h>

const char *conifer_dicom_check_rle (const GByteArray *frame) {
  guint32 header[16]; /* the number of segments, then their offsets */
  if (frame->len < sizeof header)
    return "the RLE header is cut short";
  memcpy (header, frame->data, sizeof header);
  for (guint32 i = 1; i <= MIN (GUINT32_FROM_LE (header[0]), 15); i++)
    if (GUINT32_FROM_LE (header[i]) >= frame->len)
      return "an RLE segment starts past the end";
  return NULL;
}

static const char *check_shape (const ConiferDicomShape *shape, gint64 columns, gint64 rows, int bits,
                                int channels) {
  gboolean same = columns == shape->columns && rows == shape->rows && channels == 1
                  && (bits > 8 ? 16 : 8) == shape->bits_allocated;
  return same ? NULL : "the compressed picture differs from Rows, Columns or BitsAllocated";
}

static guint read_16 (const guint8 *bytes) {
  return (guint) bytes[0] << 8 | bytes[1];
}

const char *conifer_dicom_check_jpeg (const GByteArray *frame, const ConiferDicomShape *shape) {
  enum { SOF0 = 0xc0, SOF3 = 0xc3, RST0 = 0xd0, EOI = 0xd9, SOI = 0xd8, FILL = 0xff, SOF_BYTES = 10 };
  for (size_t at = 0; at + SOF_BYTES <= frame->len;) {
    const guint8 *marker = frame->data + at;
    if (marker[0] != FILL || marker[1] < SOF0 || (marker[1] >= RST0 && marker[1] <= EOI && marker[1] != SOI))
      break;
    if (marker[1] <= SOF3)
      return check_shape (shape, read_16 (marker + 7), read_16 (marker + 5), marker[4], marker[9]);
    at += marker[1] == FILL ? 1 : marker[1] == SOI ? 2 : 2 + read_16 (marker + 2);
  }
  return "the JPEG data have no frame header";
}

const char *conifer_dicom_decode_jpeg_ls (GByteArray *frame, const ConiferDicomShape *shape, void *buffer,
                                          size_t n_bytes) {
  /* Where the data stop short of a marker, CharLS 2.4 goes on reading zeros until a counter overflows. */
  g_byte_array_append (frame, (const guint8 *) "\xff\xd9", 2);
  charls_jpegls_decoder *decoder = charls_jpegls_decoder_create ();
  charls_frame_info info = { 0 };
  charls_jpegls_errc status = charls_jpegls_decoder_set_source_buffer (decoder, frame->data, frame->len);
  if (status == 0)
    status = charls_jpegls_decoder_read_header (decoder);
  if (status == 0)
    status = charls_jpegls_decoder_get_frame_info (decoder, &info);
  const char *cause =
      check_shape (shape, info.width, info.height, info.bits_per_sample, info.component_count);
  if (cause == NULL)
    status = charls_jpegls_decoder_decode_to_buffer (decoder, buffer, n_bytes, 0);
  charls_jpegls_decoder_destroy (decoder);
  return status != 0 ? charls_get_error_message (status) : cause;
}
