#include "base/error.h"
#include "base/portable.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/input-limits.h"
#include "io/parallel-try.h"
#include "io/volumes/volume-format.h"

#include <glib/gi18n-lib.h>

/* Integers are made in pieces that stay in the core's cache until they are written. */
enum { PIECE_VALUES = 1 << 18, MIN_DIGITS = 4 };

struct ConiferVolumeWriter {
  char *path;
  ConiferVolumeInfo info;
  ConiferDraft *draft;
  guint8 *written; /* for each slice */
  /* Either one file... */
  const ConiferVolumeFormat *format;
  ConiferAtomicFile *file;
  guint64 slices_offset;
  /* ...or one for each slice. */
  char *slice_stem; /* in the draft, up to the number */
};

static gboolean names_folder (const char *path) {
  g_autofree char *name = g_path_get_basename (path);
  if (g_str_has_suffix (path, "/"))
    return TRUE;
  return conifer_volume_format_for (path) == NULL
         && (g_file_test (path, G_FILE_TEST_IS_DIR) || strchr (name, '.') == NULL);
}

static gboolean begin_folder (ConiferVolumeWriter *writer, guint64 n_bytes, GError **error) {
  const ConiferVolumeInfo *info = &writer->info;
  const char *prefix = info->slice_prefix != NULL ? info->slice_prefix : "slice_";
  g_autofree char *note = g_regex_escape_string (info->note_name != NULL ? info->note_name : "", -1);
  g_autofree char *pattern = g_strdup_printf ("%s\\d{%d,}\\.tif|%s", prefix, MIN_DIGITS, note);
  const char *folder = conifer_draft_add_folder (writer->draft, writer->path, pattern, NULL, error);
  if (folder == NULL || !conifer_check_free_space (folder, writer->path, n_bytes, error))
    return FALSE;
  writer->slice_stem = g_build_filename (folder, prefix, NULL);
  if (info->note_name == NULL)
    return TRUE;
  g_autofree char *path = g_build_filename (folder, info->note_name, NULL);
  g_autoptr (ConiferAtomicFile) file = conifer_atomic_file_new (path, writer->path, error);
  return file != NULL
         && conifer_atomic_file_write_at (file, 0, info->note_text, strlen (info->note_text), error)
         && conifer_atomic_file_close (file, error);
}

static gboolean begin_output (ConiferVolumeWriter *writer, GError **error) {
  const ConiferVolumeInfo *info = &writer->info;
  const int *size = info->grid.size;
  if (!conifer_check_image_size (writer->path, size[0], size[1], error))
    return FALSE;
  if (size[2] < 1 || size[2] > CONIFER_MAX_VIEWS)
    return conifer_fail_input (error, writer->path, _ ("a stack has from 1 to %d images"), CONIFER_MAX_VIEWS);
  writer->written = g_malloc0 ((size_t) size[2]);

  guint64 n_bytes = conifer_volume_slice_bytes (info) * (guint64) size[2];
  if (names_folder (writer->path))
    return begin_folder (writer, n_bytes, error);
  writer->format = conifer_volume_format_for (writer->path);
  if (writer->format == NULL)
    return conifer_fail_input (error, writer->path,
                               _ ("unknown format: end the name in .tif, .nrrd or .h5, or in / for a folder "
                                  "of slices"));
  writer->file = conifer_draft_add_file (writer->draft, writer->path, NULL, error);
  return writer->file != NULL
         && writer->format->begin (writer->file, info, &writer->slices_offset, &n_bytes, error)
         && conifer_atomic_file_reserve (writer->file, n_bytes, error);
}

ConiferVolumeWriter *conifer_volume_writer_new (const char *path, const ConiferVolumeInfo *info,
                                                GError **error) {
  g_autoptr (ConiferVolumeWriter) writer = g_new0 (ConiferVolumeWriter, 1);
  writer->path = g_strdup (path);
  writer->info = *info;
  writer->draft = conifer_draft_new (info->overwrite);
  return begin_output (writer, error) ? g_steal_pointer (&writer) : NULL;
}

void conifer_volume_writer_free (ConiferVolumeWriter *writer) {
  if (writer == NULL)
    return;
  conifer_draft_free (writer->draft);
  g_free (writer->slice_stem);
  g_free (writer->written);
  g_free (writer->path);
  g_free (writer);
}

ConiferDraft *conifer_volume_writer_get_draft (ConiferVolumeWriter *writer) {
  return writer->draft;
}

void conifer_volume_writer_set_grey_range (ConiferVolumeWriter *writer, double black, double white) {
  writer->info.black = black;
  writer->info.white = white;
}

CONIFER_VECTORISED static void quantise (const ConiferVolumeInfo *info, const float *restrict values,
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

static gboolean store_slice (ConiferAtomicFile *file, guint64 offset, const ConiferVolumeInfo *info,
                             const float *values, GError **error) {
  if (info->depth == CONIFER_DEPTH_FLOAT)
    return conifer_atomic_file_write_at (file, offset, values, conifer_volume_slice_bytes (info), error);
  size_t value_bytes = (size_t) conifer_depth_bytes (info->depth);
  size_t n_values = conifer_volume_slice_bytes (info) / value_bytes;
  g_autofree void *piece = g_malloc (MIN (n_values, PIECE_VALUES) * value_bytes);
  for (size_t done = 0; done < n_values; done += PIECE_VALUES) {
    size_t count = MIN (PIECE_VALUES, n_values - done);
    quantise (info, values + done, count, piece);
    if (!conifer_atomic_file_write_at (file, offset + done * value_bytes, piece, count * value_bytes, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean write_slice_file (const ConiferVolumeWriter *writer, int slice, const float *values,
                                  GError **error) {
  ConiferVolumeInfo info = writer->info;
  info.grid.size[2] = 1;
  int digits = MAX (g_snprintf (NULL, 0, "%d", writer->info.grid.size[2] - 1), MIN_DIGITS);
  g_autofree char *path = g_strdup_printf ("%s%0*d.tif", writer->slice_stem, digits, slice);
  g_autoptr (ConiferAtomicFile) file = conifer_atomic_file_new (path, writer->path, error);
  guint64 offset, file_bytes;
  return file != NULL && conifer_tiff_volume.begin (file, &info, &offset, &file_bytes, error)
         && store_slice (file, offset, &info, values, error)
         && conifer_tiff_volume.finish (file, &info, error) && conifer_atomic_file_close (file, error);
}

typedef struct {
  ConiferVolumeWriter *writer;
  int first;
  const float *values;
} Slab;

static gboolean write_slice (size_t index, void *data, GError **error) {
  const Slab *slab = data;
  ConiferVolumeWriter *writer = slab->writer;
  const ConiferVolumeInfo *info = &writer->info;
  int slice = slab->first + (int) index;
  const float *values = slab->values + index * (size_t) info->grid.size[0] * (size_t) info->grid.size[1];
  guint64 offset = writer->slices_offset + (guint64) slice * conifer_volume_slice_bytes (info);
  writer->written[slice] = writer->file == NULL ? write_slice_file (writer, slice, values, error)
                                                : store_slice (writer->file, offset, info, values, error);
  return writer->written[slice];
}

gboolean conifer_volume_writer_write (ConiferVolumeWriter *writer, ConiferRange slices, const float *values,
                                      GError **error) {
  g_return_val_if_fail (slices.first >= 0 && slices.count >= 0, FALSE);
  g_return_val_if_fail (slices.first + slices.count <= writer->info.grid.size[2], FALSE);
  Slab slab = { writer, slices.first, values };
  return conifer_parallel_try ((size_t) slices.count, write_slice, &slab, NULL, error);
}

gboolean conifer_volume_writer_commit (ConiferVolumeWriter *writer, GError **error) {
  const guint8 *gap = memchr (writer->written, FALSE, (size_t) writer->info.grid.size[2]);
  if (gap != NULL)
    return conifer_fail_output (error, writer->path, _ ("slice %d was never written"),
                                (int) (gap - writer->written));
  return (writer->file == NULL || writer->format->finish (writer->file, &writer->info, error))
         && conifer_draft_commit (writer->draft, error);
}

gboolean conifer_volume_save (const char *path, const ConiferVolumeInfo *info, const float *values,
                              GCancellable *cancellable, GError **error) {
  g_autoptr (ConiferVolumeWriter) writer = conifer_volume_writer_new (path, info, error);
  Slab all = { writer, 0, values };
  return writer != NULL
         && conifer_parallel_try ((size_t) info->grid.size[2], write_slice, &all, cancellable, error)
         && conifer_volume_writer_commit (writer, error);
}
