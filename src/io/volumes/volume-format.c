#include "io/volumes/volume-format.h"

#include "base/portable.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

/* Integers are made in pieces that stay in the core's cache until they are written. */
enum { PIECE_VALUES = 1 << 18 };

static const ConiferVolumeFormat *const formats[] = {
  &conifer_tiff_volume,
  &conifer_tiff_slices,
  &conifer_nrrd_volume,
  &conifer_hdf5_volume,
  &conifer_nifti_volume,
  &conifer_nifti_gzip_volume,
  &conifer_mha_volume,
  &conifer_mhd_volume,
  &conifer_vgi_volume,
  &conifer_zarr_volume,
  &conifer_npy_volume,
  &conifer_dicom_volume,
  NULL,
};

const ConiferVolumeFormat *const *conifer_volume_formats (void) {
  return formats;
}

static gboolean is_folder (const ConiferVolumeFormat *format) {
  return format->slice_ending != NULL || format->tree_entries != NULL;
}

/* Sets `ending` to its place in the path. */
static const ConiferVolumeFormat *find_by_ending (const char *path, gboolean folder, const char **ending) {
  for (const ConiferVolumeFormat *const *format = formats; *format != NULL; format++)
    for (const char *const *known = (*format)->endings; *known != NULL; known++)
      if (conifer_path_ends_with (path, *known, NULL) && (!folder || is_folder (*format))) {
        *ending = path + strlen (path) - strlen (*known);
        return *format;
      }
  return NULL;
}

const char *conifer_volume_ending (const char *path, gboolean folder) {
  const char *ending = NULL;
  find_by_ending (path, folder, &ending);
  return ending;
}

char *conifer_volume_list_endings (void) {
  GString *list = g_string_new (NULL);
  for (const ConiferVolumeFormat *const *format = formats; *format != NULL; format++)
    if ((*format)->endings[0] != NULL)
      g_string_append_printf (list, "%s%s", list->len > 0 ? ", " : "", (*format)->endings[0]);
  return g_string_free (list, FALSE);
}

const ConiferVolumeFormat *conifer_volume_format_for (const char *path, GError **error) {
  g_autofree char *name = g_path_get_basename (path);
  gboolean slash = g_str_has_suffix (path, "/");
  const ConiferVolumeFormat *format = find_by_ending (name, slash, &(const char *){ NULL });
  if (format != NULL)
    return format;
  if (slash || strchr (name, '.') == NULL || g_file_test (path, G_FILE_TEST_IS_DIR))
    return &conifer_tiff_slices;
  g_autofree char *endings = conifer_volume_list_endings ();
  conifer_fail_input (error, path, _ ("unknown format: end the name in %s, or in / for a folder of slices"),
                      endings);
  return NULL;
}

char *conifer_volume_data_path (const char *path) {
  const char *ending;
  const ConiferVolumeFormat *format = find_by_ending (path, FALSE, &ending);
  return format != NULL && format->data_ending != NULL
             ? g_strdup_printf ("%.*s%s", (int) (ending - path), path, format->data_ending)
             : NULL;
}

gboolean conifer_volume_is_scaled (const ConiferVolumeInfo *info) {
  return info->depth != CONIFER_DEPTH_FLOAT && info->white != info->black;
}

ConiferGreyScale conifer_volume_grey_scale (const ConiferVolumeInfo *info) {
  if (!conifer_volume_is_scaled (info))
    return (ConiferGreyScale){ 0, 1 };
  return (ConiferGreyScale){ info->black,
                             (info->white - info->black) / conifer_depth_full_scale (info->depth) };
}

int conifer_depth_bytes (ConiferDepth depth) {
  static const int bytes[] = {
    [CONIFER_DEPTH_FLOAT] = 4, [CONIFER_DEPTH_16_BIT] = 2, [CONIFER_DEPTH_8_BIT] = 1
  };
  return bytes[depth];
}

double conifer_depth_full_scale (ConiferDepth depth) {
  return depth == CONIFER_DEPTH_8_BIT ? G_MAXUINT8 : G_MAXUINT16;
}

guint64 conifer_volume_slice_bytes (const ConiferVolumeInfo *info) {
  return (guint64) info->grid.size[0] * (guint64) info->grid.size[1]
         * (guint64) conifer_depth_bytes (info->depth);
}

CONIFER_VECTORISED static void round_values (const ConiferVolumeInfo *info, const float *restrict values,
                                             size_t count, void *restrict stored) {
  ConiferGreyScale scale = conifer_volume_grey_scale (info);
  float offset = (float) scale.offset, gain = (float) (1 / scale.step);
  float largest = (float) conifer_depth_full_scale (info->depth);
  gboolean bytes = info->depth == CONIFER_DEPTH_8_BIT;
  for (size_t i = 0; i < count; i++) {
    float level = (values[i] - offset) * gain + 0.5f;
    level = level > 0 ? level : 0; /* NaN too */
    level = level < largest ? level : largest;
    if (bytes)
      ((guint8 *) stored)[i] = (guint8) level;
    else
      ((guint16 *) stored)[i] = (guint16) level;
  }
}

void conifer_volume_quantise (const ConiferVolumeInfo *info, const float *values, size_t count,
                              void *stored) {
  if (info->depth == CONIFER_DEPTH_FLOAT)
    memcpy (stored, values, count * sizeof *values);
  else
    round_values (info, values, count, stored);
}

gboolean conifer_volume_store_slice (const ConiferVolumeTarget *target, int slice, const float *values,
                                     GError **error) {
  const ConiferVolumeInfo *info = &target->info;
  size_t slice_bytes = conifer_volume_slice_bytes (info);
  guint64 offset = target->slices_offset + (guint64) slice * slice_bytes;
  if (info->depth == CONIFER_DEPTH_FLOAT)
    return conifer_atomic_file_write_at (target->file, offset, values, slice_bytes, error);
  size_t value_bytes = (size_t) conifer_depth_bytes (info->depth), n_values = slice_bytes / value_bytes;
  g_autofree void *piece = g_malloc (MIN (n_values, PIECE_VALUES) * value_bytes);
  for (size_t done = 0; done < n_values; done += PIECE_VALUES) {
    size_t count = MIN (PIECE_VALUES, n_values - done);
    round_values (info, values + done, count, piece);
    if (!conifer_atomic_file_write_at (target->file, offset + done * value_bytes, piece, count * value_bytes,
                                       error))
      return FALSE;
  }
  return TRUE;
}

gboolean conifer_volume_save_text (const ConiferVolumeTarget *target, const char *name, const char *text,
                                   GError **error) {
  g_autofree char *path = g_build_filename (target->folder, name, NULL);
  g_autoptr (ConiferAtomicFile) file = conifer_atomic_file_new (path, target->path, error);
  return file != NULL && conifer_atomic_file_write_at (file, 0, text, strlen (text), error)
         && conifer_atomic_file_close (file, error);
}

void conifer_header_add_numbers (GString *header, const char *text, const double *numbers, size_t count) {
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append (header, text);
  for (size_t i = 0; i < count; i++) /* adding 0 turns -0 into 0 */
    g_string_append_printf (header, "%s%s", i > 0 ? " " : "",
                            conifer_text_from_number (buffer, numbers[i] + 0));
  g_string_append_c (header, '\n');
}

int conifer_header_numbers (const char *text, double *numbers, int max_count) {
  int count = 0;
  for (char *end; count < max_count; text = end, count++) {
    text += strspn (text, " (),");
    double number = g_ascii_strtod (text, &end);
    if (end == text || !isfinite (number))
      break;
    numbers[count] = number;
  }
  return count;
}
