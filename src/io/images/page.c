#include "io/images/page.h"

#include "base/error.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/input-limits.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

/* Small enough to be converted while it is still in the core's cache. */
enum { READ_BYTES = 512 << 10 };

gboolean conifer_check_image_size (const char *path, double columns, double rows, GError **error) {
  if (!(columns >= 1 && rows >= 1))
    return conifer_fail_input (error, path, _ ("an image cannot have %.0f × %.0f pixels"), columns, rows);
  if (columns > CONIFER_MAX_IMAGE_SIDE || rows > CONIFER_MAX_IMAGE_SIDE
      || columns * rows > CONIFER_MAX_IMAGE_PIXELS)
    return conifer_fail_input (
        error, path, _ ("an image of %.0f × %.0f pixels is past the limit of %d a side and %d in all"),
        columns, rows, CONIFER_MAX_IMAGE_SIDE, CONIFER_MAX_IMAGE_PIXELS);
  return TRUE;
}

guint64 conifer_page_bytes (const ConiferPage *page) {
  return conifer_sample_format_row_bytes (&page->format, (size_t) page->columns) * (guint64) page->rows;
}

gboolean conifer_pages_append_run (GArray *pages, ConiferPage first, guint64 count, const char *path,
                                   guint64 file_bytes, GError **error) {
  guint64 page_bytes = conifer_page_bytes (&first);
  if (count > CONIFER_MAX_VIEWS)
    return conifer_fail_input (error, path, _ ("holds more than %d images"), CONIFER_MAX_VIEWS);
  if (first.offset > file_bytes || count * page_bytes > file_bytes - first.offset)
    return conifer_fail_input (error, path, _ ("the file is cut short"));
  for (guint64 i = 0; i < count; i++, first.offset += page_bytes)
    g_array_append_val (pages, first);
  return TRUE;
}

static gboolean read_plain (int descriptor, const char *path, ConiferInflater *inflater,
                            const ConiferPage *page, ConiferRange rows, float *pixels, GError **error) {
  size_t columns = (size_t) page->columns, n_rows = (size_t) rows.count;
  size_t row_bytes = conifer_sample_format_row_bytes (&page->format, columns);
  size_t rows_at_once = inflater != NULL ? n_rows : MIN (READ_BYTES / row_bytes + 1, n_rows);
  g_autofree guint8 *buffer = conifer_allocate (rows_at_once, row_bytes, error);
  if (buffer == NULL)
    return FALSE;
  for (size_t done = 0; done < n_rows; done += rows_at_once) {
    size_t count = MIN (rows_at_once, n_rows - done);
    guint64 offset = page->offset + ((size_t) rows.first + done) * row_bytes;
    if (inflater != NULL
            ? !conifer_inflater_read_at (inflater, descriptor, offset, buffer, count * row_bytes, error)
            : !conifer_file_read_at (descriptor, path, offset, buffer, count * row_bytes, error))
      return FALSE;
    for (size_t row = 0; row < count; row++)
      conifer_samples_to_float (&page->format, buffer + row * row_bytes, columns,
                                pixels + (done + row) * columns);
  }
  return TRUE;
}

gboolean conifer_page_read (const char *path, ConiferInflater *inflater, const ConiferPage *page,
                            ConiferRange rows, float *pixels, GError **error) {
  int descriptor = conifer_file_open (path, NULL, error);
  if (descriptor < 0)
    return FALSE;
  gboolean done = read_plain (descriptor, path, inflater, page, rows, pixels, error);
  close (descriptor);
  return done;
}
