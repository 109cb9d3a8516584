/* Writes a header and slices as one gzip stream, though the slices come in any order and from many threads.
 * These are the three steps of a ConiferVolumeFormat, and use the target's state. */
#pragma once

#include "io/volumes/volume-format.h"

void conifer_gzip_slices_begin (ConiferVolumeTarget *target, guint16 header_bytes);
gboolean conifer_gzip_slices_write (const ConiferVolumeTarget *target, int slice, const float *values,
                                    GError **error);
/* The header is left uncompressed, so that a signature in it can be seen. */
gboolean conifer_gzip_slices_finish (const ConiferVolumeTarget *target, const void *header,
                                     guint16 header_bytes, GError **error);
