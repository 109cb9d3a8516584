/* One image in a file. Callable from any thread: every read opens the file anew. */
#pragma once

#include "geometry/geometry.h"
#include "io/images/samples.h"

typedef struct {
  int columns, rows;
  ConiferSampleFormat format;
  gboolean plain; /* its rows lie uncompressed, one after another */
  guint64 offset; /* of the first pixel if plain, else of the TIFF directory */
} ConiferPage;

/* Refuses a size past the limits. */
gboolean conifer_check_image_size (const char *path, double columns, double rows, GError **error);

guint64 conifer_page_bytes (const ConiferPage *page);

/* Appends count plain pages, the first as given and the others straight after it. */
gboolean conifer_pages_append_run (GArray *pages, ConiferPage first, guint64 count, const char *path,
                                   guint64 file_bytes, GError **error);

/* An array of ConiferPage, never empty. With a model, a file that is not named as a TIFF has no header, and
 * holds as many pages like the model as follow its offset. */
GArray *conifer_pages_list (const char *path, const ConiferPage *raw_model, GError **error);

gboolean conifer_page_read (const char *path, const ConiferPage *page, ConiferRange rows, float *pixels,
                            GError **error);
