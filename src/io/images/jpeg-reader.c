/* JPEG through libjpeg. Colour profiles and the orientation in Exif are ignored. */
#include "io/file-error.h"
#include "io/images/picture.h"

#include <glib/gi18n-lib.h>
#include <jerror.h>
#include <jpeglib.h>
#include <setjmp.h>

/* A block of 64 pixels in three colours takes at least a bit, unless the coding is arithmetic. */
enum { MAX_COMPRESSION_RATIO = 1 << 13 };

typedef struct {
  const char *path;
  GError **error;
  FILE *stream;
  struct jpeg_decompress_struct jpeg;
  struct jpeg_error_mgr handlers;
  jmp_buf escape;
  ConiferPage page;
} Reader;

static void reader_clear (Reader *reader) {
  jpeg_destroy_decompress (&reader->jpeg);
  g_clear_pointer (&reader->stream, fclose);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

static void fail (j_common_ptr jpeg) {
  Reader *reader = jpeg->client_data;
  char complaint[JMSG_LENGTH_MAX];
  jpeg->err->format_message (jpeg, complaint);
  if (jpeg->err->msg_code == JWRN_JPEG_EOF)
    conifer_fail_input (reader->error, reader->path, _ ("the file is cut short"));
  else
    conifer_fail_input (reader->error, reader->path, _ ("is damaged or not a %s image (%s)"), "JPEG",
                        complaint);
  longjmp (reader->escape, 1);
}

/* Where data is missing or damaged, libjpeg only warns, and makes up the pixels. */
static void fail_on_warning (j_common_ptr jpeg, int level) {
  if (level < 0 && jpeg->err->msg_code != JWRN_JFIF_MAJOR)
    fail (jpeg);
}

static gboolean read_header (Reader *reader) {
  struct jpeg_decompress_struct *jpeg = &reader->jpeg;
  reader->stream = conifer_picture_open (reader->path, reader->error);
  if (reader->stream == NULL)
    return FALSE;
  jpeg->client_data = reader;
  jpeg->err = jpeg_std_error (&reader->handlers);
  jpeg->err->error_exit = fail;
  jpeg->err->emit_message = fail_on_warning;
  if (setjmp (reader->escape))
    return FALSE;
  jpeg_create_decompress (jpeg);
  jpeg_stdio_src (jpeg, reader->stream);
  jpeg_read_header (jpeg, TRUE);
  int channels = jpeg->num_components;
  reader->page = (ConiferPage){ .columns = (int) jpeg->image_width,
                                .rows = (int) jpeg->image_height,
                                .format = { .bits = 8, .channels = channels, .channel = channels == 3 } };
  return channels == 1 || channels == 3
         || conifer_fail_input (reader->error, reader->path,
                                _ ("its kind of pixel (%d × %d bits) is not supported"), channels, 8);
}

static gboolean open_jpeg (ConiferImageFile *file, GError **error) {
  g_auto (Reader) reader = { file->path, error };
  return read_header (&reader)
         && conifer_picture_add (file, reader.stream, reader.page, MAX_COMPRESSION_RATIO, "\xff\xd9", error);
}

/* Goes through the whole image, as damage often shows only at its end. */
static gboolean read_rows (Reader *reader, ConiferRange rows, guint8 *buffer, float *pixels) {
  const ConiferPage *page = &reader->page;
  if (setjmp (reader->escape))
    return FALSE;
  jpeg_start_decompress (&reader->jpeg);
  for (int row = -rows.first; row < page->rows - rows.first; row++) {
    jpeg_read_scanlines (&reader->jpeg, &buffer, 1);
    if (row >= 0 && row < rows.count)
      conifer_samples_to_float (&page->format, buffer, (size_t) page->columns,
                                pixels + (size_t) row * page->columns);
  }
  return jpeg_finish_decompress (&reader->jpeg);
}

static gboolean decode (const ConiferImageFile *file, int page, ConiferRange rows, float *pixels,
                        GError **error) {
  g_auto (Reader) reader = { file->path, error };
  if (!read_header (&reader) || !conifer_picture_check_unchanged (file, &reader.page, error))
    return FALSE;
  g_autofree guint8 *buffer = g_malloc_n (reader.page.columns, reader.page.format.channels);
  return read_rows (&reader, rows, buffer, pixels);
}

static gboolean recognise (const guint8 *start, size_t n_bytes) {
  return memcmp (start, "\xff\xd8\xff", 3) == 0;
}

const ConiferImageFormat conifer_jpeg_format = {
  .name = "JPEG",
  .endings = { ".jpg", ".jpeg" },
  .recognise = recognise,
  .is_picture = TRUE,
  .open = open_jpeg,
  .decode = decode,
};
