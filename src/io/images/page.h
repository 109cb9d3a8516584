/* One image in a file. Callable from any thread: every read opens the file anew. */
#pragma once

#include "geometry/geometry.h"
#include "io/images/inflater.h"
#include "io/images/samples.h"

typedef struct {
  int columns, rows;
  ConiferSampleFormat format;
  gboolean is_colour_tiff; /* as which an array with a side of 3 or 4 is often saved */
  gboolean plain;          /* its rows lie uncompressed, one after another */
  guint64 offset;          /* of the first pixel if plain, else its format's own */
} ConiferPage;

/* Refuses a size past the limits. */
gboolean conifer_check_image_size (const char *path, double columns, double rows, GError **error);

guint64 conifer_page_bytes (const ConiferPage *page);

/* Appends count plain pages, the first as given and the others straight after it. */
gboolean conifer_pages_append_run (GArray *pages, ConiferPage first, guint64 count, const char *path,
                                   guint64 file_bytes, GError **error);

/* Of a plain page. With an inflater, its offset is one in the inflated bytes. */
gboolean conifer_page_read (const char *path, ConiferInflater *inflater, const ConiferPage *page,
                            ConiferRange rows, float *pixels, GError **error);
