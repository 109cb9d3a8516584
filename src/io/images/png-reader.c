/* PNG through libpng. Values are as stored: gamma, significant bits and alpha are ignored. */
#include "base/error.h"
#include "io/file-error.h"
#include "io/images/picture.h"

#include <glib/gi18n-lib.h>
#include <png.h>

typedef struct {
  const char *path;
  GError **error;
  FILE *stream;
  png_struct *png;
  png_info *info;
  ConiferPage page;
} Reader;

static void reader_clear (Reader *reader) {
  png_destroy_read_struct (&reader->png, &reader->info, NULL);
  g_clear_pointer (&reader->stream, fclose);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

static void fail (png_struct *png, const char *complaint) {
  const Reader *reader = png_get_error_ptr (png);
  if (feof (reader->stream))
    conifer_fail_input (reader->error, reader->path, _ ("the file is cut short"));
  else
    conifer_fail_input (reader->error, reader->path, _ ("is damaged or not a %s image (%s)"), "PNG",
                        complaint);
  png_longjmp (png, 1);
}

static void ignore_warning (png_struct *png, const char *complaint) {
}

static gboolean read_header (Reader *reader) {
  reader->stream = conifer_picture_open (reader->path, reader->error);
  if (reader->stream == NULL)
    return FALSE;
  reader->png = png_create_read_struct (PNG_LIBPNG_VER_STRING, reader, fail, ignore_warning);
  reader->info = png_create_info_struct (reader->png);
  if (reader->info == NULL) {
    conifer_set_memory_error (reader->error, BUFSIZ);
    return FALSE;
  }
  if (setjmp (png_jmpbuf (reader->png)))
    return FALSE;
  png_init_io (reader->png, reader->stream);
  png_set_user_limits (reader->png, G_MAXINT, G_MAXINT); /* ours have a clearer message */
  png_set_keep_unknown_chunks (reader->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* skips text and profiles */
  png_read_info (reader->png, reader->info);
  int channels = png_get_channels (reader->png, reader->info),
      bits = png_get_bit_depth (reader->png, reader->info);
  reader->page = (ConiferPage){
    .columns = (int) png_get_image_width (reader->png, reader->info),
    .rows = (int) png_get_image_height (reader->png, reader->info),
    .format = { .bits = bits,
                .swapped = G_BYTE_ORDER != G_BIG_ENDIAN,
                .channels = channels,
                .channel = channels >= 3 },
  };
  return TRUE;
}

static gboolean has_palette (const Reader *reader) {
  return png_get_color_type (reader->png, reader->info) == PNG_COLOR_TYPE_PALETTE;
}

static gboolean open_png (ConiferImageFile *file, GError **error) {
  g_auto (Reader) reader = { file->path, error };
  if (!read_header (&reader))
    return FALSE;
  int bits = reader.page.format.bits;
  reader.page.format.bits = has_palette (&reader) ? 8 : bits;
  return conifer_picture_add (file, reader.stream, reader.page,
                              CONIFER_MAX_DEFLATE_RATIO * reader.page.format.bits / bits,
                              "IEND\xae\x42\x60\x82", error);
}

/* Goes through the whole image, as only the checksums after it show damage. The row past the band takes the
 * rest. */
static gboolean read_rows (const Reader *reader, ConiferRange rows, guint8 *band, size_t row_bytes) {
  if (setjmp (png_jmpbuf (reader->png)))
    return FALSE;
  for (int passes = png_set_interlace_handling (reader->png); passes > 0; passes--)
    for (int row = -rows.first; row < reader->page.rows - rows.first; row++)
      png_read_row (reader->png, band + (size_t) (row >= 0 ? MIN (row, rows.count) : rows.count) * row_bytes,
                    NULL);
  png_read_end (reader->png, NULL);
  return TRUE;
}

static gboolean decode (const ConiferImageFile *file, int page, ConiferRange rows, float *pixels,
                        GError **error) {
  g_auto (Reader) reader = { file->path, error };
  if (!read_header (&reader) || !conifer_picture_check_unchanged (file, &reader.page, error))
    return FALSE;
  size_t columns = (size_t) reader.page.columns, row_bytes = png_get_rowbytes (reader.png, reader.info);
  g_autofree guint8 *band = conifer_allocate ((size_t) rows.count + 1, row_bytes, error);
  if (band == NULL || !read_rows (&reader, rows, band, row_bytes))
    return FALSE;
  for (size_t row = 0; row < (size_t) rows.count; row++)
    conifer_samples_to_float (&reader.page.format, band + row * row_bytes, columns, pixels + row * columns);
  png_color *palette = NULL;
  int n_entries = 0;
  png_get_PLTE (reader.png, reader.info, &palette, &n_entries);
  return !has_palette (&reader)
         || conifer_picture_apply_palette (file->path, (const guint8 *) palette, n_entries, sizeof *palette,
                                           pixels, columns * (size_t) rows.count, error);
}

static gboolean recognise (const guint8 *start, size_t n_bytes) {
  return png_sig_cmp (start, 0, 8) == 0;
}

const ConiferImageFormat conifer_png_format = {
  .name = "PNG",
  .endings = { ".png" },
  .recognise = recognise,
  .is_picture = TRUE,
  .open = open_png,
  .decode = decode,
};
