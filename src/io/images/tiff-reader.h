/* TIFF files through libtiff. Values are as stored: MinIsWhite is not inverted, a palette is not applied, and
 * of RGB the green channel is read. Callable from any thread. */
#pragma once

#include "io/images/page.h"

/* An array of ConiferPage, never empty, without thumbnails. Reads directories, and no pixels. */
GArray *conifer_tiff_list_pages (const char *path, GError **error);

/* Decodes the strips or tiles that hold the rows. */
gboolean conifer_tiff_decode (const char *path, const ConiferPage *page, ConiferRange rows, float *pixels,
                              GError **error);

/* The first page's description, to be freed, and its pixels per unit of length (0 if not given). */
char *conifer_tiff_read_description (const char *path, double *pixels_per_unit, GError **error);
