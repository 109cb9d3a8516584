/* TIFF files through libtiff. Values are as stored: MinIsWhite is not inverted, a palette is not applied, and
 * of RGB the green channel is read. Thumbnails are no pages. */
#include "base/error.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/images/image-file.h"
#include "io/images/imagej.h"
#include "io/input-limits.h"

#include <glib/gi18n-lib.h>
#include <tiffio.h>
#include <unistd.h>

enum { MAX_TILE_SIDE = 4096, MAX_COMPRESSION_RATIO = 1 << 16, MAX_ALLOCATION_BYTES = 1 << 30 };

typedef struct {
  TIFF *tiff;
  const char *path;
  guint64 n_bytes;
  char complaint[200]; /* libtiff's latest error */
} Reader;

static void reader_clear (Reader *reader) {
  g_clear_pointer (&reader->tiff, TIFFClose);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, reader_clear)

G_GNUC_PRINTF (4, 0)
static int note_error (TIFF *tiff, void *data, const char *module, const char *format, va_list arguments) {
  Reader *reader = data;
  if (reader != NULL)
    g_vsnprintf (reader->complaint, sizeof reader->complaint, format, arguments);
  return 1; /* keeps it off standard error */
}

static gboolean fail_damaged (const Reader *reader, GError **error) {
  return conifer_fail_input (error, reader->path, _ ("is cut short, damaged or not a TIFF image (%s)"),
                             reader->complaint[0] != '\0' ? reader->complaint : _ ("no readable pixels"));
}

static gboolean reader_open (Reader *reader, const char *path, GError **error) {
  reader->path = path;
  int descriptor = conifer_file_open (path, &reader->n_bytes, error);
  if (descriptor < 0)
    return FALSE;
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc ();
  TIFFOpenOptionsSetErrorHandlerExtR (options, note_error, reader);
  TIFFOpenOptionsSetWarningHandlerExtR (options, note_error, NULL);
  TIFFOpenOptionsSetMaxSingleMemAlloc (options, MAX_ALLOCATION_BYTES);
  /* Unmapped, as a mapped file that shrinks is a SIGBUS; and with its strips as stored. */
  reader->tiff = TIFFFdOpenExt (descriptor, path, "rmc", options);
  TIFFOpenOptionsFree (options);
  if (reader->tiff != NULL)
    return TRUE;
  close (descriptor);
  return fail_damaged (reader, error);
}

static int get_short (TIFF *tiff, uint32_t tag, uint16_t fallback) {
  TIFFGetField (tiff, tag, &fallback);
  return fallback;
}

static uint32_t get_long (TIFF *tiff, uint32_t tag, uint32_t fallback) {
  TIFFGetField (tiff, tag, &fallback);
  return fallback;
}

static const char *get_description (TIFF *tiff) {
  const char *description = NULL;
  return TIFFGetField (tiff, TIFFTAG_IMAGEDESCRIPTION, &description) && description != NULL ? description
                                                                                            : "";
}

/* Of RGB the green channel, else the first. */
static int grey_channel (TIFF *tiff) {
  return get_short (tiff, TIFFTAG_SAMPLESPERPIXEL, 1) >= 3;
}

static gboolean has_planes (TIFF *tiff) {
  return get_short (tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE;
}

/* The current directory as libtiff decodes it. */
static gboolean describe_page (const Reader *reader, ConiferPage *page, GError **error) {
  TIFF *tiff = reader->tiff;
  uint32_t columns = get_long (tiff, TIFFTAG_IMAGEWIDTH, 0), rows = get_long (tiff, TIFFTAG_IMAGELENGTH, 0);
  int type = get_short (tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  int compression = get_short (tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  gboolean luma_chroma = get_short (tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) == PHOTOMETRIC_YCBCR;
  if (!conifer_check_image_size (reader->path, columns, rows, error))
    return FALSE;
  *page = (ConiferPage){
    .columns = (int) columns,
    .rows = (int) rows,
    .format = { .kind = type == SAMPLEFORMAT_IEEEFP ? CONIFER_SAMPLE_FLOAT
                        : type == SAMPLEFORMAT_INT  ? CONIFER_SAMPLE_SIGNED
                                                    : CONIFER_SAMPLE_UNSIGNED,
                .bits = get_short (tiff, TIFFTAG_BITSPERSAMPLE, 1),
                .channels = has_planes (tiff) ? 1 : get_short (tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
                .channel = has_planes (tiff) ? 0 : grey_channel (tiff) },
    .is_colour_tiff = grey_channel (tiff) > 0,
    .offset = TIFFCurrentDirOffset (tiff),
  };
  if (type > SAMPLEFORMAT_VOID || !conifer_sample_format_is_supported (&page->format)
      || (luma_chroma && compression != COMPRESSION_JPEG))
    return conifer_fail_input (error, reader->path, _ ("its kind of pixel (%d × %d bits) is not supported"),
                               page->format.channels, page->format.bits);
  if (!TIFFIsCODECConfigured ((uint16_t) compression))
    return conifer_fail_input (error, reader->path, _ ("its compression (number %d) is not supported"),
                               compression);
  if (luma_chroma)
    TIFFSetField (tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  return TRUE;
}

static uint32_t count_blocks (TIFF *tiff) {
  return TIFFIsTiled (tiff) ? TIFFNumberOfTiles (tiff) : TIFFNumberOfStrips (tiff);
}

/* A plain page needs no libtiff, and any band of it is one read. */
static void locate_plain_pixels (TIFF *tiff, ConiferPage *page) {
  if (TIFFIsTiled (tiff) || get_short (tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) != COMPRESSION_NONE
      || get_short (tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB
      || (has_planes (tiff) && get_short (tiff, TIFFTAG_SAMPLESPERPIXEL, 1) > 1))
    return;
  guint64 first = TIFFGetStrileOffset (tiff, 0), strip_bytes = TIFFStripSize64 (tiff);
  for (uint32_t strip = 0; strip < count_blocks (tiff); strip++)
    if (first == 0 || TIFFGetStrileOffset (tiff, strip) != first + strip * strip_bytes)
      return;
  page->plain = TRUE;
  page->offset = first;
  page->format.swapped = TIFFIsByteSwapped (tiff);
}

static gboolean append_page (const Reader *reader, GArray *pages, GError **error) {
  TIFF *tiff = reader->tiff;
  ConiferPage page;
  if (!describe_page (reader, &page, error))
    return FALSE;
  locate_plain_pixels (tiff, &page);
  if (page.plain) {
    /* ImageJ gives a large stack one directory, with all pixels after the first page's. A slice that another
     * program has cut from a stack may keep its description. */
    gboolean alone = pages->len == 0 && TIFFLastDirectory (tiff)
                     && page.offset + 2 * conifer_page_bytes (&page) <= reader->n_bytes;
    double count = alone ? conifer_imagej_number (get_description (tiff), "images", 1) : 1;
    return conifer_pages_append_run (pages, page, (guint64) CLAMP (count, 1, G_MAXINT), reader->path,
                                     reader->n_bytes, error);
  }
  uint32_t last = count_blocks (tiff) - 1;
  guint64 start = TIFFGetStrileOffset (tiff, last);
  if (start > reader->n_bytes || conifer_page_bytes (&page) / MAX_COMPRESSION_RATIO > reader->n_bytes
      || TIFFGetStrileByteCount (tiff, last) > reader->n_bytes - start)
    return conifer_fail_input (error, reader->path, _ ("the file is cut short"));
  g_array_append_val (pages, page);
  return TRUE;
}

/* libtiff takes a directory whose link to the next is cut off for the last one. */
static gboolean check_directory_is_whole (const Reader *reader, GError **error) {
  TIFF *tiff = reader->tiff;
  gboolean big = TIFFIsBigTIFF (tiff);
  guint64 start = TIFFCurrentDirOffset (tiff);
  guint16 n_entries = 0; /* BigTIFF has 64 bits, of which libtiff allows 16 */
  if (!conifer_file_read_at (TIFFFileno (tiff), reader->path, start + (big && TIFFIsBigEndian (tiff) ? 6 : 0),
                             &n_entries, sizeof n_entries, error))
    return FALSE;
  if (TIFFIsByteSwapped (tiff))
    TIFFSwabShort (&n_entries);
  return start + (big ? 16 + 20U * n_entries : 6 + 12U * n_entries) <= reader->n_bytes
         || conifer_fail_input (error, reader->path, _ ("the file is cut short"));
}

static void read_calibration (TIFF *tiff, ConiferImageFile *file) {
  float pixels_per_unit = 0;
  ConiferGrid grid = { 0 };
  TIFFGetField (tiff, TIFFTAG_XRESOLUTION, &pixels_per_unit);
  conifer_imagej_parse (get_description (tiff), pixels_per_unit, &grid, &file->scale);
  file->spacing_mm[0] = grid.voxel_mm;
  file->in_pixels = grid.in_pixels;
  file->centre_mm = grid.centre_mm;
}

static gboolean open_tiff (ConiferImageFile *file, GError **error) {
  g_auto (Reader) reader = { 0 };
  if (!reader_open (&reader, file->path, error))
    return FALSE;
  read_calibration (reader.tiff, file);
  for (int seen = 0; seen < CONIFER_MAX_VIEWS; seen++) {
    gboolean last = TIFFLastDirectory (reader.tiff);
    gboolean thumbnail = (get_long (reader.tiff, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE) != 0;
    if ((!thumbnail || (last && file->pages->len == 0)) && !append_page (&reader, file->pages, error))
      return FALSE;
    if (last)
      return check_directory_is_whole (&reader, error);
    if (!TIFFReadDirectory (reader.tiff))
      return fail_damaged (&reader, error);
  }
  return conifer_fail_input (error, file->path, _ ("holds more than %d images"), CONIFER_MAX_VIEWS);
}

/* A strip is a block as wide as the image. */
typedef struct {
  uint32_t columns, rows;
  size_t row_bytes;
} BlockShape;

static gboolean get_block_shape (const Reader *reader, const ConiferPage *page, BlockShape *shape,
                                 GError **error) {
  TIFF *tiff = reader->tiff;
  uint32_t columns = (uint32_t) page->columns, rows = (uint32_t) page->rows;
  gboolean tiled = TIFFIsTiled (tiff);
  shape->columns = tiled ? get_long (tiff, TIFFTAG_TILEWIDTH, 0) : columns;
  shape->rows = tiled ? get_long (tiff, TIFFTAG_TILELENGTH, 0)
                      : MIN (get_long (tiff, TIFFTAG_ROWSPERSTRIP, rows), rows);
  shape->row_bytes = conifer_sample_format_row_bytes (&page->format, shape->columns);
  if (shape->columns == 0 || shape->rows == 0 || shape->columns > columns + MAX_TILE_SIDE
      || shape->rows > rows + MAX_TILE_SIDE
      || shape->row_bytes != (tiled ? TIFFTileRowSize64 (tiff) : TIFFScanlineSize64 (tiff)))
    return fail_damaged (reader, error);
  return TRUE;
}

static gboolean decode_block (TIFF *tiff, uint32_t left, uint32_t top, void *buffer, size_t n_bytes) {
  uint16_t plane = has_planes (tiff) ? (uint16_t) grey_channel (tiff) : 0;
  tmsize_t wanted = (tmsize_t) n_bytes;
  if (TIFFIsTiled (tiff))
    return TIFFReadEncodedTile (tiff, TIFFComputeTile (tiff, left, top, 0, plane), buffer, wanted) == wanted;
  return TIFFReadEncodedStrip (tiff, TIFFComputeStrip (tiff, top, plane), buffer, wanted) == wanted;
}

static gboolean decode_rows (const Reader *reader, const ConiferPage *page, ConiferRange rows, float *pixels,
                             GError **error) {
  BlockShape shape;
  if (!get_block_shape (reader, page, &shape, error))
    return FALSE;
  g_autofree guint8 *buffer = conifer_allocate (shape.rows, shape.row_bytes, error);
  if (buffer == NULL)
    return FALSE;
  uint32_t columns = (uint32_t) page->columns, first = (uint32_t) rows.first;
  uint32_t end = first + (uint32_t) rows.count;
  for (uint32_t top = first - first % shape.rows; top < end; top += shape.rows)
    for (uint32_t left = 0; left < columns; left += shape.columns) {
      /* Whole blocks, as not every codec can stop early. */
      uint32_t stored =
          TIFFIsTiled (reader->tiff) ? shape.rows : MIN (shape.rows, (uint32_t) page->rows - top);
      if (!decode_block (reader->tiff, left, top, buffer, stored * shape.row_bytes))
        return fail_damaged (reader, error);
      for (size_t row = MAX (top, first); row < MIN (top + shape.rows, end); row++)
        conifer_samples_to_float (&page->format, buffer + (row - top) * shape.row_bytes,
                                  MIN (shape.columns, columns - left),
                                  pixels + (row - first) * columns + left);
    }
  return TRUE;
}

static gboolean decode (const ConiferImageFile *file, int index, ConiferRange rows, float *pixels,
                        GError **error) {
  const ConiferPage *page = conifer_image_file_page (file, index);
  g_auto (Reader) reader = { 0 };
  ConiferPage now;
  if (!reader_open (&reader, file->path, error))
    return FALSE;
  if (TIFFCurrentDirOffset (reader.tiff) != page->offset && !TIFFSetSubDirectory (reader.tiff, page->offset))
    return fail_damaged (&reader, error);
  if (!describe_page (&reader, &now, error))
    return FALSE;
  if (now.columns != page->columns || now.rows != page->rows)
    return conifer_fail_input (error, file->path, _ ("has changed since it was opened"));
  return decode_rows (&reader, &now, rows, pixels, error);
}

static gboolean recognise (const guint8 *start, size_t n_bytes) {
  int version = memcmp (start, "II", 2) == 0   ? start[2] | start[3] << 8
                : memcmp (start, "MM", 2) == 0 ? start[2] << 8 | start[3]
                                               : 0;
  return version == TIFF_VERSION_CLASSIC || version == TIFF_VERSION_BIG;
}

const ConiferImageFormat conifer_tiff_format = {
  .name = "TIFF",
  .endings = { ".tif", ".tiff" },
  .recognise = recognise,
  .open = open_tiff,
  .decode = decode,
};
