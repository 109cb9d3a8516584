/* Pixels as files store them, and their conversion to floats. */
#pragma once

#include <glib.h>

typedef enum { CONIFER_SAMPLE_UNSIGNED, CONIFER_SAMPLE_SIGNED, CONIFER_SAMPLE_FLOAT } ConiferSampleKind;

typedef struct {
  ConiferSampleKind kind;
  int bits;         /* widths that are not whole bytes are packed, high bit first, each row on a new byte */
  gboolean swapped; /* the other byte order than this machine's */
  int channels;     /* interleaved */
  int channel;      /* the one that is read */
} ConiferSampleFormat;

gboolean conifer_sample_format_is_supported (const ConiferSampleFormat *format);
/* From a name such as "uint16" or "float32be". */
gboolean conifer_sample_format_parse (const char *name, ConiferSampleFormat *format);
/* The largest value that the format holds; 0 for floats. */
double conifer_sample_format_full_scale (const ConiferSampleFormat *format);
size_t conifer_sample_format_row_bytes (const ConiferSampleFormat *format, size_t columns);

/* Converts one row, aligned for its type. Swapped bytes are put right in place. */
void conifer_samples_to_float (const ConiferSampleFormat *format, void *row, size_t columns, float *pixels);
