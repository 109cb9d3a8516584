/* MetaImage as ITK's MetaIO reads it: lines of "key = value", and the pixels after them or in one other file.
 */
#include "io/file-error.h"
#include "io/images/image-file.h"
#include "io/text/fields.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

enum { MAX_HEADER_BYTES = 1 << 16 };

typedef struct {
  ConiferImageFile *file;
  ConiferFields *fields;
  int rank;
} Header;

static ConiferFields *load_fields (const char *path, guint64 *header_bytes, GError **error) {
  g_autofree char *start = g_malloc0 (MAX_HEADER_BYTES + 1);
  gssize n_bytes = conifer_read_start (path, start, MAX_HEADER_BYTES, error);
  if (n_bytes < 0)
    return NULL;
  const char *last_key = strcasestr (start, "ElementDataFile");
  const char *line_end = last_key != NULL ? strchr (last_key, '\n') : NULL;
  const char *local = line_end != NULL ? strcasestr (last_key, "LOCAL") : NULL;
  *header_bytes = local != NULL && local < line_end ? line_end + 1 - start : n_bytes;
  g_autofree char *text = conifer_text_decode (start, *header_bytes, path, error);
  return text != NULL ? conifer_fields_parse (text, '=', path) : NULL;
}

static gboolean get_flag (const Header *header, const char *key, gboolean fallback) {
  return strchr ("Tt1", *conifer_fields_text (header->fields, NULL, key, fallback ? "T" : "F")) != NULL;
}

/* The first of a field's names that the header has, or NULL. */
static const char *find_key (const Header *header, const char *const *keys) {
  while (*keys != NULL && conifer_fields_text (header->fields, NULL, *keys, NULL) == NULL)
    keys++;
  return *keys;
}
#define FIND_KEY(header, ...) find_key (header, (const char *[]){ __VA_ARGS__, NULL })

/* Without a key, the numbers stay as they are. */
static gboolean get_numbers (const Header *header, const char *key, double *numbers, int count,
                             GError **error) {
  if (key == NULL)
    return TRUE;
  const char *text = conifer_fields_text (header->fields, NULL, key, "");
  g_auto (GStrv) words = g_strsplit_set (text, " \t", -1);
  int found = 0;
  for (char **word = words; *word != NULL && found <= count; word++)
    if (**word != '\0')
      found = found < count && conifer_text_to_number (*word, &numbers[found]) ? found + 1 : count + 1;
  return found == count
         || conifer_fail_input (error, header->file->path, _ ("%s is “%.60s”, but must be %d numbers"), key,
                                text, count);
}

static gboolean read_format (const Header *header, ConiferSampleFormat *format, GError **error) {
  static const char *const types[][2] = {
    { "MET_CHAR", "int8" },         { "MET_UCHAR", "uint8" },   { "MET_SHORT", "int16" },
    { "MET_USHORT", "uint16" },     { "MET_INT", "int32" },     { "MET_UINT", "uint32" },
    { "MET_LONG", "int32" },        { "MET_ULONG", "uint32" },  { "MET_LONG_LONG", "int64" },
    { "MET_ULONG_LONG", "uint64" }, { "MET_FLOAT", "float32" }, { "MET_DOUBLE", "float64" },
  };
  const char *type = conifer_fields_text (header->fields, NULL, "ElementType", "");
  int channels = conifer_fields_count (header->fields, NULL, "ElementNumberOfChannels");
  gboolean big_endian =
      get_flag (header, "BinaryDataByteOrderMSB", get_flag (header, "ElementByteOrderMSB", FALSE));
  for (size_t i = 0; i < G_N_ELEMENTS (types) && channels <= 1 && get_flag (header, "BinaryData", TRUE); i++)
    if (g_ascii_strcasecmp (type, types[i][0]) == 0 && conifer_sample_format_parse (types[i][1], format)) {
      format->swapped = big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
      return TRUE;
    }
  return conifer_fail_input (error, header->file->path,
                             _ ("its ElementType “%.60s” is not one binary number for each pixel"), type);
}

/* ITK's x and y point to the left and to the back, against ours. */
static ConiferVec3 from_itk (const double *numbers, int rank, double scale) {
  return (ConiferVec3){ -scale * numbers[0], -scale * numbers[1], rank == 3 ? scale * numbers[2] : 0 };
}

static gboolean read_space (const Header *header, GError **error) {
  ConiferImageFile *file = header->file;
  int rank = header->rank;
  double spacing[3] = { 0 }, origin[3] = { 0 }, directions[9] = { 0 };
  const char *origin_key = FIND_KEY (header, "Origin", "Offset", "Position");
  const char *unit = conifer_fields_text (header->fields, NULL, "DistanceUnits", "mm");
  for (int i = 0; i < rank; i++)
    directions[i * rank + i] = 1;
  if (!get_numbers (header, FIND_KEY (header, "ElementSpacing", "ElementSize"), spacing, rank, error)
      || !get_numbers (header, origin_key, origin, rank, error)
      || !get_numbers (header, FIND_KEY (header, "TransformMatrix", "Rotation", "Orientation"), directions,
                       rank * rank, error))
    return FALSE;
  file->in_pixels = conifer_text_unit_mm (unit) == 0;
  double unit_mm = file->in_pixels ? 1 : conifer_text_unit_mm (unit);
  for (int i = 0; i < rank; i++) {
    file->axes[i] = from_itk (directions + (ptrdiff_t) i * rank, rank, spacing[i] < 0 ? -1 : 1);
    file->spacing_mm[i] = fabs (spacing[i]) * unit_mm;
    file->pixel_mm[i] = file->in_pixels ? 0 : file->spacing_mm[i];
    if (!(fabs (conifer_vec3_length (file->axes[i]) - 1) < 0.01))
      return conifer_fail_input (error, file->path,
                                 _ ("its TransformMatrix does not hold directions of length 1"));
  }
  file->origin_mm = from_itk (origin, rank, unit_mm);
  file->has_origin = origin_key != NULL && file->spacing_mm[0] > 0;
  file->rows_may_rise = file->axes[1].y < 0;
  return TRUE;
}

static gboolean find_data (const Header *header, GError **error) {
  ConiferImageFile *file = header->file;
  const char *name = conifer_fields_text (header->fields, NULL, "ElementDataFile", NULL);
  if (name == NULL)
    return conifer_fail_input (error, file->path, _ ("lacks %s"), "ElementDataFile");
  if (g_ascii_strcasecmp (name, "LOCAL") == 0)
    return TRUE;
  g_autofree char *folder = g_path_get_dirname (file->path);
  file->data_path = g_path_is_absolute (name) ? g_strdup (name) : g_build_filename (folder, name, NULL);
  return g_file_test (file->data_path, G_FILE_TEST_EXISTS)
         || !(g_str_has_prefix (name, "LIST") || strchr (name, '%') != NULL)
         || conifer_fail_input (error, file->path,
                                _ ("its pixels are in a list of files, and only one file is supported"));
}

static gboolean add_pages (const Header *header, ConiferPage page, const double size[3], GError **error) {
  ConiferImageFile *file = header->file;
  double skipped = conifer_fields_number (header->fields, NULL, "HeaderSize", 0);
  guint64 start = skipped > 0 ? (guint64) MIN (skipped, 0x1p62) : page.offset;
  if (get_flag (header, "CompressedData", FALSE)) {
    page.offset = 0;
    return conifer_image_file_add_deflated_pages (file, page, size, start, error);
  }
  GStatBuf status = { 0 };
  g_stat (conifer_image_file_data_path (file), &status);
  double row_bytes = size[0] * page.format.bits / 8;
  double surplus = (double) status.st_size - (double) start - row_bytes * size[1] * size[2];
  /* -1 says that the pixels are the end of the file. */
  page.offset = start + (skipped < 0 ? (guint64) CLAMP (surplus, 0, 0x1p62) : 0);
  return conifer_image_file_add_pages (file, page, size, error)
         && (skipped < 0 || surplus < MAX (row_bytes, 3)
             || conifer_fail_input (error, file->path,
                                    _ ("is damaged, or holds more pixels than its header states")));
}

static gboolean open_metaimage (ConiferImageFile *file, GError **error) {
  ConiferPage page = { .plain = TRUE };
  g_autoptr (ConiferFields) fields = load_fields (file->path, &page.offset, error);
  if (fields == NULL)
    return FALSE;
  Header header = { file, fields, conifer_fields_count (fields, NULL, "NDims") };
  double size[3] = { 1, 1, 1 };
  if (header.rank != 2 && header.rank != 3)
    return conifer_fields_check (fields, error)
           && conifer_fail_input (error, file->path, _ ("its NDims is missing, or neither 2 nor 3"));
  if (!find_data (&header, error) || !get_numbers (&header, "DimSize", size, header.rank, error)
      || !read_format (&header, &page.format, error) || !read_space (&header, error))
    return FALSE;
  file->scale =
      (ConiferGreyScale){ conifer_fields_number (fields, NULL, "ElementToIntensityFunctionOffset", 0),
                          conifer_fields_number (fields, NULL, "ElementToIntensityFunctionSlope", 1) };
  page.offset = file->data_path != NULL ? 0 : page.offset;
  return add_pages (&header, page, size, error) && conifer_fields_check (fields, error);
}

const ConiferImageFormat conifer_metaimage_format = {
  .name = "MetaImage",
  .endings = { ".mha", ".mhd" },
  .open = open_metaimage,

};
