/* Uncompressed BMP. Debian has no library for it without a toolkit's weight. */
#include "base/error.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/images/picture.h"

#include <glib/gi18n-lib.h>

enum {
  FILE_HEADER_BYTES = 14,
  OLD_HEADER_BYTES = 12,
  LONGEST_HEADER_BYTES = 124,
  UNCOMPRESSED = 0,
  MASKED = 3
};

typedef struct {
  guint64 offset;
  size_t row_bytes; /* with their padding */
  ConiferSampleFormat format;
  gboolean bottom_up;
  int n_entries, entry_bytes;
  guint8 header[FILE_HEADER_BYTES + LONGEST_HEADER_BYTES + 4 * 256];
  const guint8 *palette;
} Layout;

static gint32 get_integer (const guint8 *header, int offset, int n_bytes) {
  guint32 value = 0;
  memcpy (&value, header + offset, (size_t) n_bytes);
  return (gint32) GUINT32_FROM_LE (value);
}

static gboolean recognise (const guint8 *start, size_t n_bytes) {
  int header_bytes = get_integer (start, FILE_HEADER_BYTES, 4);
  return memcmp (start, "BM", 2) == 0
         && (header_bytes == OLD_HEADER_BYTES
             || (header_bytes >= 40 && header_bytes <= LONGEST_HEADER_BYTES));
}

static gboolean open_bmp (ConiferImageFile *file, GError **error) {
  Layout *layout = file->state = g_new0 (Layout, 1);
  file->free_state = g_free;
  const guint8 *header = layout->header;
  if (conifer_read_start (file->path, layout->header, sizeof layout->header, error) < 0)
    return FALSE;
  if (!recognise (header, sizeof layout->header))
    return conifer_fail_input (error, file->path, _ ("does not start as a %s file does"), "BMP");
  int palette_offset = FILE_HEADER_BYTES + get_integer (header, FILE_HEADER_BYTES, 4);
  gboolean old = palette_offset == FILE_HEADER_BYTES + OLD_HEADER_BYTES;
  double columns = get_integer (header, 18, old ? 2 : 4),
         height = get_integer (header, old ? 20 : 22, old ? 2 : 4);
  int bits = get_integer (header, old ? 24 : 28, 2),
      compression = old ? UNCOMPRESSED : get_integer (header, 30, 4);
  if (bits != 1 && bits != 4 && bits != 8 && bits != 24 && bits != 32)
    return conifer_fail_input (error, file->path, _ ("its kind of pixel (%d × %d bits) is not supported"), 1,
                               bits);
  int green_bit =
      compression == MASKED && bits == 32 ? g_bit_nth_lsf ((guint32) get_integer (header, 58, 4), -1) : 8;
  if (compression != UNCOMPRESSED
      && !(compression == MASKED && bits == 32 && green_bit % 8 == 0
           && (guint32) get_integer (header, 58, 4) >> green_bit == 0xff))
    return conifer_fail_input (error, file->path, _ ("its compression (number %d) is not supported"),
                               compression);
  ConiferPage page = { .format = { .bits = 8, .channels = 1 } };
  if (!conifer_image_file_add_pages (file, page, (double[]){ columns, fabs (height), 1 }, error))
    return FALSE;
  layout->offset = (guint32) get_integer (header, 10, 4);
  layout->row_bytes = ((size_t) columns * bits + 31) / 32 * 4;
  layout->format = (ConiferSampleFormat){ .bits = MIN (bits, 8),
                                          .channels = (bits + 7) / 8,
                                          .channel = bits > 8 ? green_bit / 8 : 0 };
  layout->bottom_up = height > 0;
  layout->palette = header + palette_offset;
  layout->entry_bytes = old ? 3 : 4;
  if (layout->offset < (guint64) palette_offset)
    return conifer_fail_input (error, file->path, _ ("does not start as a %s file does"), "BMP");
  layout->n_entries = (int) MIN ((layout->offset - palette_offset) / layout->entry_bytes, 256);
  /* The last row that is stored shows whether the file is whole. */
  g_autofree float *row = g_new (float, (size_t) columns);
  return file->format->decode (file, 0, (ConiferRange){ layout->bottom_up ? 0 : (int) -height - 1, 1 }, row,
                               error);
}

static gboolean decode (const ConiferImageFile *file, int index, ConiferRange rows, float *pixels,
                        GError **error) {
  const Layout *layout = file->state;
  const ConiferPage *page = conifer_image_file_page (file, index);
  size_t columns = (size_t) page->columns, row_bytes = layout->row_bytes, n_rows = (size_t) rows.count;
  guint64 first = layout->bottom_up ? page->rows - rows.first - rows.count : rows.first;
  g_autoptr (FILE) stream = conifer_picture_open (file->path, error);
  g_autofree guint8 *band = stream != NULL ? conifer_allocate (n_rows, row_bytes, error) : NULL;
  if (band == NULL
      || !conifer_file_read_at (fileno (stream), file->path, layout->offset + first * row_bytes, band,
                                n_rows * row_bytes, error))
    return FALSE;
  for (size_t row = 0; row < n_rows; row++)
    conifer_samples_to_float (&layout->format,
                              band + (layout->bottom_up ? n_rows - 1 - row : row) * row_bytes, columns,
                              pixels + row * columns);
  return layout->format.channels > 1
         || conifer_picture_apply_palette (file->path, layout->palette, layout->n_entries,
                                           layout->entry_bytes, pixels, n_rows * columns, error);
}

const ConiferImageFormat conifer_bmp_format = {
  .name = "BMP",
  .endings = { ".bmp" },
  .recognise = recognise,
  .is_picture = TRUE,
  .open = open_bmp,
  .decode = decode,
};
