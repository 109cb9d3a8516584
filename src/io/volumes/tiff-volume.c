/* A stack as ImageJ writes it: one directory, all the pixels, then the other directories. ImageJ reads only
 * the first directory of such a file and expects no gaps between pages. It cannot read BigTIFF, so past 4 GB,
 * where offsets end, the other directories are left out. libtiff puts a directory after each page, so the few
 * tags are written here. */
#include "io/images/imagej.h"
#include "io/volumes/volume-format.h"

#include <tiff.h>

enum {
  /* The start of the file: the header, the first directory, then what the directories point to. */
  FIRST_DIRECTORY_OFFSET = 16,
  DIRECTORY_BYTES = 320,
  RESOLUTION_OFFSET = FIRST_DIRECTORY_OFFSET + DIRECTORY_BYTES,
  DESCRIPTION_OFFSET = RESOLUTION_OFFSET + 8,
  SLICES_OFFSET = 4096,
};

static guint64 later_directories_offset (const ConiferVolumeInfo *info) {
  guint64 end = SLICES_OFFSET + conifer_volume_slice_bytes (info) * (guint64) info->grid.size[2];
  return end + end % 2;
}

static int count_later_directories (const ConiferVolumeInfo *info) {
  int count = info->grid.size[2] - 1;
  return later_directories_offset (info) + (guint64) count * DIRECTORY_BYTES <= G_MAXUINT32 ? count : 0;
}

static void put (guint8 **cursor, guint64 value, int n_bytes) {
  for (int i = 0; i < n_bytes; i++)
    *(*cursor)++ = (guint8) (value >> 8 * (G_BYTE_ORDER == G_BIG_ENDIAN ? n_bytes - 1 - i : i));
}

static void put_entry (guint8 **cursor, int tag, int type, size_t count, guint64 value) {
  int value_bytes = type == TIFF_SHORT ? 2 : 4;
  put (cursor, (guint64) tag, 2);
  put (cursor, (guint64) type, 2);
  put (cursor, count, 4);
  put (cursor, value, value_bytes);
  put (cursor, 0, 4 - value_bytes);
}

/* The pixels per millimetre as the nearest fraction of 32-bit terms, by continued fractions. */
static void put_resolution (guint8 *cursor, double voxel_mm) {
  double numerator[2] = { 0, 1 }, denominator[2] = { 1, 0 }, rest = voxel_mm > 0 ? 1 / voxel_mm : 1;
  for (;;) {
    double term = floor (rest);
    double above = term * numerator[1] + numerator[0], below = term * denominator[1] + denominator[0];
    if (!(above <= G_MAXINT32 && below <= G_MAXINT32))
      break;
    numerator[0] = numerator[1];
    denominator[0] = denominator[1];
    numerator[1] = above;
    denominator[1] = below;
    rest = 1 / (rest - term);
  }
  put (&cursor, (guint64) numerator[1], 4);
  put (&cursor, (guint64) MAX (denominator[1], 1), 4);
}

/* Only the first page has a description. */
static void put_directory (guint8 *cursor, const ConiferVolumeInfo *info, int page, const char *description) {
  const ConiferGrid *grid = &info->grid;
  guint64 slice_bytes = conifer_volume_slice_bytes (info);
  put (&cursor, description != NULL ? 14 : 13, 2);
  put_entry (&cursor, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, (guint64) grid->size[0]);
  put_entry (&cursor, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, (guint64) grid->size[1]);
  put_entry (&cursor, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 1, 8 * (guint64) conifer_depth_bytes (info->depth));
  put_entry (&cursor, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE);
  put_entry (&cursor, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, PHOTOMETRIC_MINISBLACK);
  if (description != NULL)
    put_entry (&cursor, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, strlen (description) + 1, DESCRIPTION_OFFSET);
  put_entry (&cursor, TIFFTAG_STRIPOFFSETS, TIFF_LONG, 1, SLICES_OFFSET + (guint64) page * slice_bytes);
  put_entry (&cursor, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, 1);
  put_entry (&cursor, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, (guint64) grid->size[1]);
  put_entry (&cursor, TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, 1, slice_bytes);
  put_entry (&cursor, TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, RESOLUTION_OFFSET);
  put_entry (&cursor, TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, RESOLUTION_OFFSET);
  put_entry (&cursor, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, RESUNIT_NONE); /* the description has the unit */
  put_entry (&cursor, TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, 1,
             info->depth == CONIFER_DEPTH_FLOAT ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
  gboolean last = page == count_later_directories (info);
  put (&cursor, last ? 0 : later_directories_offset (info) + (guint64) page * DIRECTORY_BYTES, 4);
}

static gboolean begin (ConiferVolumeTarget *target, GError **error) {
  const ConiferVolumeInfo *info = &target->info;
  target->slices_offset = SLICES_OFFSET;
  target->n_bytes =
      later_directories_offset (info) + (guint64) count_later_directories (info) * DIRECTORY_BYTES;
  return TRUE;
}

static gboolean finish (const ConiferVolumeTarget *target, GError **error) {
  const ConiferVolumeInfo *info = &target->info;
  g_autofree char *description = conifer_imagej_describe (info);
  guint8 start[SLICES_OFFSET] = { 0 }, *cursor = start;
  put (&cursor, G_BYTE_ORDER == G_BIG_ENDIAN ? TIFF_BIGENDIAN : TIFF_LITTLEENDIAN, 2);
  put (&cursor, TIFF_VERSION_CLASSIC, 2);
  put (&cursor, FIRST_DIRECTORY_OFFSET, 4);
  put_directory (start + FIRST_DIRECTORY_OFFSET, info, 0, description);
  put_resolution (start + RESOLUTION_OFFSET, info->grid.voxel_mm);
  g_strlcpy ((char *) start + DESCRIPTION_OFFSET, description, SLICES_OFFSET - DESCRIPTION_OFFSET);

  size_t n_later = (size_t) count_later_directories (info);
  g_autofree guint8 *later = g_malloc0 (n_later * DIRECTORY_BYTES);
  for (size_t i = 0; i < n_later; i++)
    put_directory (later + i * DIRECTORY_BYTES, info, (int) i + 1, NULL);
  return conifer_atomic_file_write_at (target->file, 0, start, sizeof start, error)
         && conifer_atomic_file_write_at (target->file, later_directories_offset (info), later,
                                          n_later * DIRECTORY_BYTES, error);
}

/* A stack of one, which records the centre of the whole volume. */
static gboolean write_slice_file (const ConiferVolumeTarget *target, int slice, const float *values,
                                  GError **error) {
  ConiferVolumeTarget one = *target;
  one.info.grid.size[2] = 1;
  return begin (&one, error) && conifer_volume_store_slice (&one, 0, values, error) && finish (&one, error);
}

const ConiferVolumeFormat conifer_tiff_volume = {
  "TIFF", { ".tif", ".tiff" }, .begin = begin, .write = conifer_volume_store_slice, .finish = finish,
};

const ConiferVolumeFormat conifer_tiff_slices = { "TIFF", .slice_ending = ".tif", .write = write_slice_file };
