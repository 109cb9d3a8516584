#include "io/images/image-file.h"

#include "io/file-error.h"
#include "io/files.h"
#include "io/input-limits.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

static const ConiferImageFormat *const formats[] = {
  &conifer_tiff_format,      &conifer_dicom_format,
  &conifer_metaimage_format, &conifer_mrc_format,
  &conifer_npy_format,       &conifer_png_format,
  &conifer_bmp_format,       &conifer_jpeg_format,
  &conifer_nrrd_format,      &conifer_nifti_format,
  &conifer_hdf5_format,      &conifer_vgi_format,
  &conifer_zarr_format,      NULL,
};

const ConiferImageFormat *const *conifer_image_formats (void) {
  return formats;
}

const ConiferImageFormat *conifer_image_format_named (const char *path) {
  for (const ConiferImageFormat *const *format = formats; *format != NULL; format++)
    for (const char *const *ending = (*format)->endings; *ending != NULL; ending++)
      if (conifer_path_ends_with (path, *ending, NULL))
        return *format;
  return NULL;
}

gssize conifer_read_start (const char *path, void *bytes, size_t most_bytes, GError **error) {
  guint64 file_bytes;
  int descriptor = conifer_file_open (path, &file_bytes, error);
  if (descriptor < 0)
    return -1;
  size_t n_bytes = MIN (file_bytes, most_bytes);
  gboolean done = conifer_file_read_at (descriptor, path, 0, bytes, n_bytes, error);
  close (descriptor);
  return done ? (gssize) n_bytes : -1;
}

static const ConiferImageFormat *identify (const char *path, GError **error) {
  const ConiferImageFormat *named = conifer_image_format_named (path);
  if (named != NULL && named->recognise == NULL)
    return named;
  guint8 start[CONIFER_RECOGNISED_BYTES] = { 0 };
  gssize n_bytes = conifer_read_start (path, start, sizeof start, error);
  if (n_bytes < 0)
    return NULL;
  if (named != NULL && named->recognise (start, (size_t) n_bytes))
    return named;
  for (const ConiferImageFormat *const *format = formats; *format != NULL; format++)
    if ((*format)->recognise != NULL && (*format)->recognise (start, (size_t) n_bytes))
      return *format;
  if (named == NULL) {
    g_autoptr (GString) known = g_string_new (NULL);
    for (const ConiferImageFormat *const *format = formats; *format != NULL; format++)
      g_string_append_printf (known, "%s%s", known->len > 0 ? ", " : "", (*format)->name);
    conifer_fail_input (error, path, _ ("its format is unknown; the formats of images are %s"), known->str);
  }
  return named;
}

const ConiferImageFormat *conifer_image_format_of (const char *path) {
  return identify (path, NULL);
}

static gboolean measure_data (const ConiferImageFile *file, guint64 *n_bytes, GError **error) {
  int descriptor = conifer_file_open (conifer_image_file_data_path (file), n_bytes, error);
  return descriptor >= 0 && close (descriptor) == 0;
}

static gboolean add_pages_within (ConiferImageFile *file, ConiferPage first, const double size[3],
                                  guint64 n_bytes, GError **error) {
  if (!conifer_check_image_size (file->path, size[0], size[1], error))
    return FALSE;
  if (!(size[2] >= 1))
    return conifer_fail_input (error, file->path, _ ("holds no images"));
  first.columns = (int) size[0];
  first.rows = (int) size[1];
  return conifer_pages_append_run (file->pages, first, (guint64) MIN (size[2], G_MAXINT),
                                   conifer_image_file_data_path (file), n_bytes, error);
}

gboolean conifer_image_file_add_pages (ConiferImageFile *file, ConiferPage first, const double size[3],
                                       GError **error) {
  guint64 n_bytes = G_MAXUINT64;
  return (!first.plain || measure_data (file, &n_bytes, error))
         && add_pages_within (file, first, size, n_bytes, error);
}

gboolean conifer_image_file_add_deflated_pages (ConiferImageFile *file, ConiferPage first,
                                                const double size[3], guint64 stream_offset, GError **error) {
  guint64 n_bytes;
  if (!measure_data (file, &n_bytes, error)
      || !add_pages_within (file, first, size,
                            (n_bytes - MIN (stream_offset, n_bytes)) * CONIFER_MAX_DEFLATE_RATIO, error))
    return FALSE;
  const ConiferPage *last = conifer_image_file_page (file, (int) file->pages->len - 1);
  file->inflater = conifer_inflater_new (conifer_image_file_data_path (file), stream_offset,
                                         last->offset + conifer_page_bytes (last));
  return TRUE;
}

static gboolean open_raw (ConiferImageFile *file, const ConiferPage *model, GError **error) {
  guint64 file_bytes, page_bytes = conifer_page_bytes (model);
  if (!measure_data (file, &file_bytes, error))
    return FALSE;
  guint64 pixel_bytes = file_bytes - MIN (model->offset, file_bytes);
  if (pixel_bytes == 0 || pixel_bytes % page_bytes != 0)
    return conifer_fail_input (
        error, file->path,
        _ ("its %.0f bytes are not a whole number of images of %d × %d pixels of %d bits; "
           "check raw-size, raw-type and raw-header"),
        (double) pixel_bytes, model->columns, model->rows, model->format.bits);
  return conifer_pages_append_run (file->pages, *model, pixel_bytes / page_bytes, file->path, file_bytes,
                                   error);
}

static ConiferImageFile *image_file_new (const char *path) {
  static const ConiferImageFormat raw_format = { .name = "raw" };
  ConiferImageFile file = { .format = &raw_format,
                            .path = g_strdup (path),
                            .pages = g_array_new (FALSE, FALSE, sizeof (ConiferPage)),
                            .scale.step = 1 };
  return g_memdup2 (&file, sizeof file);
}

ConiferImageFile *conifer_image_file_open (const char *path, const ConiferPage *raw_model, GError **error) {
  g_autoptr (ConiferImageFile) file = image_file_new (path);
  if (raw_model != NULL && !conifer_path_is_tiff (path))
    return open_raw (file, raw_model, error) ? g_steal_pointer (&file) : NULL;
  file->format = identify (path, error);
  return file->format != NULL && file->format->open (file, error) ? g_steal_pointer (&file) : NULL;
}

void conifer_image_file_free (ConiferImageFile *file) {
  if (file->state != NULL)
    file->free_state (file->state);
  g_clear_pointer (&file->inflater, conifer_inflater_free);
  g_array_unref (file->pages);
  g_free (file->path);
  g_free (file->data_path);
  g_free (file->series);
  g_free (file);
}

gboolean conifer_image_file_read (const ConiferImageFile *file, int page, ConiferRange rows, float *pixels,
                                  GError **error) {
  const ConiferPage *stored = conifer_image_file_page (file, page);
  return stored->plain ? conifer_page_read (conifer_image_file_data_path (file), file->inflater, stored, rows,
                                            pixels, error)
                       : file->format->decode (file, page, rows, pixels, error);
}
