/* A stack as ImageJ writes it: one directory, all the pixels, then the other directories. ImageJ reads only
 * the first directory of such a file and expects no gaps between pages. libtiff puts a directory after each
 * page, so the few tags are written here. */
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

typedef struct {
  guint8 *at;
  gboolean big;
} Cursor;

static guint64 later_directories_offset (const ConiferVolumeInfo *info) {
  guint64 end = SLICES_OFFSET + conifer_volume_slice_bytes (info) * (guint64) info->grid.size[2];
  return end + end % 2;
}

static guint64 count_file_bytes (const ConiferVolumeInfo *info) {
  return later_directories_offset (info) + (guint64) (info->grid.size[2] - 1) * DIRECTORY_BYTES;
}

static void put (Cursor *cursor, guint64 value, int n_bytes) {
  for (int i = 0; i < n_bytes; i++)
    *cursor->at++ = (guint8) (value >> 8 * (G_BYTE_ORDER == G_BIG_ENDIAN ? n_bytes - 1 - i : i));
}

static void put_offset (Cursor *cursor, guint64 value) {
  put (cursor, value, cursor->big ? 8 : 4);
}

static void put_entry_head (Cursor *cursor, int tag, int type, guint64 count) {
  put (cursor, (guint64) tag, 2);
  put (cursor, (guint64) type, 2);
  put_offset (cursor, count);
}

static void put_short_entry (Cursor *cursor, int tag, int value) {
  put_entry_head (cursor, tag, TIFF_SHORT, 1);
  put (cursor, (guint64) value, 2);
  put (cursor, 0, cursor->big ? 6 : 2);
}

static void put_long_entry (Cursor *cursor, int tag, guint64 value) {
  put_entry_head (cursor, tag, cursor->big ? TIFF_LONG8 : TIFF_LONG, 1);
  put_offset (cursor, value);
}

/* The pixels per millimetre as the nearest fraction of 32-bit terms, by continued fractions. */
static void put_resolution (Cursor *cursor, double voxel_mm) {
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
  put (cursor, (guint64) numerator[1], 4);
  put (cursor, (guint64) MAX (denominator[1], 1), 4);
}

static void put_resolution_entry (Cursor *cursor, int tag, double voxel_mm) {
  put_entry_head (cursor, tag, TIFF_RATIONAL, 1);
  if (cursor->big)
    put_resolution (cursor, voxel_mm);
  else
    put_offset (cursor, RESOLUTION_OFFSET);
}

/* Only the first page has a description. */
static void put_directory (Cursor cursor, const ConiferVolumeInfo *info, int page, const char *description) {
  const ConiferGrid *grid = &info->grid;
  guint64 slice_bytes = conifer_volume_slice_bytes (info);
  put (&cursor, description != NULL ? 14 : 13, cursor.big ? 8 : 2);
  put_long_entry (&cursor, TIFFTAG_IMAGEWIDTH, (guint64) grid->size[0]);
  put_long_entry (&cursor, TIFFTAG_IMAGELENGTH, (guint64) grid->size[1]);
  put_short_entry (&cursor, TIFFTAG_BITSPERSAMPLE, 8 * conifer_depth_bytes (info->depth));
  put_short_entry (&cursor, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  put_short_entry (&cursor, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (description != NULL) {
    put_entry_head (&cursor, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, strlen (description) + 1);
    put_offset (&cursor, DESCRIPTION_OFFSET);
  }
  put_long_entry (&cursor, TIFFTAG_STRIPOFFSETS, SLICES_OFFSET + (guint64) page * slice_bytes);
  put_short_entry (&cursor, TIFFTAG_SAMPLESPERPIXEL, 1);
  put_long_entry (&cursor, TIFFTAG_ROWSPERSTRIP, (guint64) grid->size[1]);
  put_long_entry (&cursor, TIFFTAG_STRIPBYTECOUNTS, slice_bytes);
  put_resolution_entry (&cursor, TIFFTAG_XRESOLUTION, grid->voxel_mm);
  put_resolution_entry (&cursor, TIFFTAG_YRESOLUTION, grid->voxel_mm);
  put_short_entry (&cursor, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE); /* the description has the unit */
  put_short_entry (&cursor, TIFFTAG_SAMPLEFORMAT,
                   info->depth == CONIFER_DEPTH_FLOAT ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
  gboolean last = page == grid->size[2] - 1;
  put_offset (&cursor, last ? 0 : later_directories_offset (info) + (guint64) page * DIRECTORY_BYTES);
}

static void put_header (Cursor cursor) {
  put (&cursor, G_BYTE_ORDER == G_BIG_ENDIAN ? TIFF_BIGENDIAN : TIFF_LITTLEENDIAN, 2);
  put (&cursor, cursor.big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
  if (cursor.big) {
    put (&cursor, sizeof (guint64), 2);
    put (&cursor, 0, 2);
  }
  put_offset (&cursor, FIRST_DIRECTORY_OFFSET);
}

static gboolean begin (ConiferAtomicFile *file, const ConiferVolumeInfo *info, guint64 *slices_offset,
                       guint64 *file_bytes, GError **error) {
  *slices_offset = SLICES_OFFSET;
  *file_bytes = count_file_bytes (info);
  return TRUE;
}

static gboolean finish (ConiferAtomicFile *file, const ConiferVolumeInfo *info, GError **error) {
  gboolean big = count_file_bytes (info) > G_MAXUINT32;
  g_autofree char *description = conifer_imagej_describe (info);
  guint8 start[SLICES_OFFSET] = { 0 };
  put_header ((Cursor){ start, big });
  put_directory ((Cursor){ start + FIRST_DIRECTORY_OFFSET, big }, info, 0, description);
  put_resolution (&(Cursor){ start + RESOLUTION_OFFSET, big }, info->grid.voxel_mm);
  g_strlcpy ((char *) start + DESCRIPTION_OFFSET, description, SLICES_OFFSET - DESCRIPTION_OFFSET);

  size_t later_bytes = (size_t) (info->grid.size[2] - 1) * DIRECTORY_BYTES;
  g_autofree guint8 *later = g_malloc0 (later_bytes);
  for (int page = 1; page < info->grid.size[2]; page++)
    put_directory ((Cursor){ later + (size_t) (page - 1) * DIRECTORY_BYTES, big }, info, page, NULL);
  return conifer_atomic_file_write_at (file, 0, start, sizeof start, error)
         && conifer_atomic_file_write_at (file, later_directories_offset (info), later, later_bytes, error);
}

const ConiferVolumeFormat conifer_tiff_volume = { begin, finish };
