/* What the readers of PNG, JPEG and BMP share. Each file is one picture. */
#pragma once

#include "io/images/image-file.h"

#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FILE, fclose)

FILE *conifer_picture_open (const char *path, GError **error);

/* Adds a picture that is compressed at most so many times, and whose file should end in that marker. One that
 * does not is decoded now, to tell a file that is cut short from one with something appended. */
gboolean conifer_picture_add (ConiferImageFile *file, FILE *stream, ConiferPage page, int most_ratio,
                              const char *marker, GError **error);

/* Fails if a file's header is no longer what it was when it was opened. */
gboolean conifer_picture_check_unchanged (const ConiferImageFile *file, const ConiferPage *now,
                                          GError **error);

/* Replaces indices by their greys. Each entry starts with three bytes of colour. Colours are refused: they
 * may be false ones over values that are the indices, or a photograph's. */
gboolean conifer_picture_apply_palette (const char *path, const guint8 *palette, int n_entries,
                                        int entry_bytes, float *pixels, size_t n_pixels, GError **error);
