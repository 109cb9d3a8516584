#include "io/images/picture.h"

#include "io/file-error.h"
#include "io/files.h"

#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *conifer_picture_open (const char *path, GError **error) {
  int descriptor = conifer_file_open (path, NULL, error);
  FILE *stream = descriptor >= 0 ? fdopen (descriptor, "rb") : NULL;
  if (descriptor >= 0 && stream == NULL) {
    conifer_fail_reading (error, path);
    close (descriptor);
  }
  return stream;
}

gboolean conifer_picture_add (ConiferImageFile *file, FILE *stream, ConiferPage page, int most_ratio,
                              const char *marker, GError **error) {
  struct stat status;
  char end[16] = "";
  size_t length = strlen (marker);
  if (!conifer_image_file_add_pages (file, page, (double[]){ page.columns, page.rows, 1 }, error))
    return FALSE;
  if (fstat (fileno (stream), &status) != 0
      || conifer_page_bytes (&page) / most_ratio > (guint64) status.st_size)
    return conifer_fail_input (error, file->path, _ ("the file is cut short"));
  if (pread (fileno (stream), end, length, status.st_size - (off_t) length) > 0 && g_str_equal (end, marker))
    return TRUE;
  g_autofree float *row = g_new (float, page.columns);
  return file->format->decode (file, 0, (ConiferRange){ 0, 1 }, row, error);
}

gboolean conifer_picture_check_unchanged (const ConiferImageFile *file, const ConiferPage *now,
                                          GError **error) {
  const ConiferPage *page = conifer_image_file_page (file, 0);
  return (now->columns == page->columns && now->rows == page->rows)
         || conifer_fail_input (error, file->path, _ ("has changed since it was opened"));
}

gboolean conifer_picture_apply_palette (const char *path, const guint8 *palette, int n_entries,
                                        int entry_bytes, float *pixels, size_t n_pixels, GError **error) {
  for (size_t i = 0; i < n_pixels; i++) {
    if (pixels[i] >= (float) n_entries)
      return conifer_fail_input (error, path, _ ("is damaged: a pixel is not in its palette"));
    const guint8 *colour = palette + (size_t) pixels[i] * (size_t) entry_bytes;
    if (colour[0] != colour[1] || colour[1] != colour[2])
      return conifer_fail_input (
          error, path, _ ("its palette has colours, which are no measured values; save it in grey"));
    pixels[i] = colour[1];
  }
  return TRUE;
}
