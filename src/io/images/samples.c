#include "io/images/samples.h"

#include "base/half.h"
#include "base/portable.h"

#include <math.h>

gboolean conifer_sample_format_is_supported (const ConiferSampleFormat *format) {
  int bits = format->bits;
  if (format->channels < 1 || format->channels > 4)
    return FALSE;
  if (bits == 16 || bits == 32 || bits == 64)
    return TRUE;
  return format->kind == CONIFER_SAMPLE_UNSIGNED ? bits >= 1 && bits < 16
                                                 : format->kind == CONIFER_SAMPLE_SIGNED && bits == 8;
}

gboolean conifer_sample_format_parse (const char *name, ConiferSampleFormat *format) {
  static const char *const kinds[] = {
    [CONIFER_SAMPLE_UNSIGNED] = "uint", [CONIFER_SAMPLE_SIGNED] = "int", [CONIFER_SAMPLE_FLOAT] = "float"
  };
  for (size_t kind = 0; kind < G_N_ELEMENTS (kinds); kind++) {
    if (!g_str_has_prefix (name, kinds[kind]))
      continue;
    char *order;
    guint64 bits = g_ascii_strtoull (name + strlen (kinds[kind]), &order, 10);
    gboolean big_endian = g_str_equal (order, "be");
    *format = (ConiferSampleFormat){ .kind = (ConiferSampleKind) kind,
                                     .bits = (int) MIN (bits, 128),
                                     .swapped = big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN),
                                     .channels = 1 };
    return (big_endian || *order == '\0' || g_str_equal (order, "le")) && bits % 8 == 0
           && conifer_sample_format_is_supported (format);
  }
  return FALSE;
}

double conifer_sample_format_full_scale (const ConiferSampleFormat *format) {
  if (format->kind == CONIFER_SAMPLE_FLOAT)
    return 0;
  return ldexp (1, format->bits - (format->kind == CONIFER_SAMPLE_SIGNED)) - 1;
}

size_t conifer_sample_format_row_bytes (const ConiferSampleFormat *format, size_t columns) {
  return (columns * (size_t) format->channels * (size_t) format->bits + 7) / 8;
}

CONIFER_VECTORISED static void swap_bytes (void *row, size_t count, int bits) {
  for (size_t i = 0; bits == 16 && i < count; i++)
    ((guint16 *) row)[i] = __builtin_bswap16 (((guint16 *) row)[i]);
  for (size_t i = 0; bits == 32 && i < count; i++)
    ((guint32 *) row)[i] = __builtin_bswap32 (((guint32 *) row)[i]);
  for (size_t i = 0; bits == 64 && i < count; i++)
    ((guint64 *) row)[i] = __builtin_bswap64 (((guint64 *) row)[i]);
}

static void unpack_bits (const ConiferSampleFormat *format, const guint8 *row, size_t columns,
                         float *pixels) {
  for (size_t column = 0; column < columns; column++) {
    size_t first = (column * (size_t) format->channels + (size_t) format->channel) * (size_t) format->bits;
    size_t end = first + (size_t) format->bits, end_byte = (end + 7) / 8;
    guint32 window = 0;
    for (size_t byte = first / 8; byte < end_byte; byte++)
      window = window << 8 | row[byte];
    pixels[column] = (float) (window >> (end_byte * 8 - end) & (0xffffU >> (16 - MIN (format->bits, 16))));
  }
}

#define FORMAT(kind, bits) ((int) (kind) *128 + (bits))

/* Compiled apart for a stride of 1, which vectorises. */
CONIFER_PORTABLE void convert (const ConiferSampleFormat *format, const void *restrict row, size_t stride,
                               size_t columns, float *restrict pixels) {
  size_t first = (size_t) format->channel;
#define CONVERT(type, to_float)                                                                              \
  for (size_t i = 0; i < columns; i++)                                                                       \
    pixels[i] = to_float (((const type *) row)[first + i * stride]);                                         \
  return
  switch (FORMAT (format->kind, format->bits)) {
  case FORMAT (CONIFER_SAMPLE_UNSIGNED, 8):
    CONVERT (guint8, (float) );
  case FORMAT (CONIFER_SAMPLE_UNSIGNED, 16):
    CONVERT (guint16, (float) );
  case FORMAT (CONIFER_SAMPLE_UNSIGNED, 32):
    CONVERT (guint32, (float) );
  case FORMAT (CONIFER_SAMPLE_UNSIGNED, 64):
    CONVERT (guint64, (float) );
  case FORMAT (CONIFER_SAMPLE_SIGNED, 8):
    CONVERT (gint8, (float) );
  case FORMAT (CONIFER_SAMPLE_SIGNED, 16):
    CONVERT (gint16, (float) );
  case FORMAT (CONIFER_SAMPLE_SIGNED, 32):
    CONVERT (gint32, (float) );
  case FORMAT (CONIFER_SAMPLE_SIGNED, 64):
    CONVERT (gint64, (float) );
  case FORMAT (CONIFER_SAMPLE_FLOAT, 16):
    CONVERT (guint16, conifer_half_to_float);
  case FORMAT (CONIFER_SAMPLE_FLOAT, 32):
    CONVERT (float, (float) );
  case FORMAT (CONIFER_SAMPLE_FLOAT, 64):
    CONVERT (double, (float) );
  default:
    unpack_bits (format, row, columns, pixels);
  }
#undef CONVERT
}

CONIFER_VECTORISED static void convert_grey (const ConiferSampleFormat *format, const void *row,
                                             size_t columns, float *pixels) {
  convert (format, row, 1, columns, pixels);
}

void conifer_samples_to_float (const ConiferSampleFormat *format, void *row, size_t columns, float *pixels) {
  if (format->swapped)
    swap_bytes (row, columns * (size_t) format->channels, format->bits);
  if (format->channels == 1)
    convert_grey (format, row, columns, pixels);
  else
    convert (format, row, (size_t) format->channels, columns, pixels);
}
