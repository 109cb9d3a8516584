#include "io/file-error.h"
#include "io/files.h"
#include "io/input-limits.h"
#include "io/parallel-try.h"
#include "io/volumes/volume-format.h"

#include <float.h>
#include <glib/gi18n-lib.h>

enum { MIN_DIGITS = 4 };

typedef struct {
  gboolean written;
  float least, most; /* if the format shows them */
} Slice;

struct ConiferVolumeWriter {
  char *path;
  const ConiferVolumeFormat *format;
  ConiferVolumeTarget target;
  ConiferDraft *draft;
  Slice *slices;
  char *data_name;
  char *slice_stem; /* in the draft of a folder of slices, up to the number */
};

static gboolean add_slice_folder (ConiferVolumeWriter *writer, GError **error) {
  const ConiferVolumeInfo *info = &writer->target.info;
  const char *prefix = info->slice_prefix != NULL ? info->slice_prefix : "slice_";
  g_autofree char *note = g_regex_escape_string (info->note_name != NULL ? info->note_name : "", -1);
  g_autofree char *pattern =
      g_strdup_printf ("%s\\d{%d,}\\%s|%s", prefix, MIN_DIGITS, writer->format->slice_ending, note);
  writer->target.folder = conifer_draft_add_folder (writer->draft, writer->path, pattern, NULL, error);
  if (writer->target.folder == NULL)
    return FALSE;
  writer->slice_stem = g_build_filename (writer->target.folder, prefix, NULL);
  return info->note_name == NULL
         || conifer_volume_save_text (&writer->target, info->note_name, info->note_text, error);
}

static gboolean add_tree (ConiferVolumeWriter *writer, GError **error) {
  g_autofree char *signed_path = g_build_filename (writer->path, writer->format->tree_signed, NULL);
  writer->target.folder = conifer_draft_add_folder (writer->draft, writer->path, writer->format->tree_entries,
                                                    signed_path, error);
  return writer->target.folder != NULL;
}

static gboolean add_header_and_data (ConiferVolumeWriter *writer, GError **error) {
  ConiferVolumeTarget *target = &writer->target;
  const char *path = writer->path;
  g_autofree char *data_path = conifer_volume_data_path (path);
  target->data_name = writer->data_name = g_path_get_basename (data_path);
  if (strpbrk (target->data_name, "\r\n\\") != NULL || strchr (" \t=:", target->data_name[0]) != NULL)
    return conifer_fail_input (error, path, _ ("this name cannot be written in the format's header"));
  target->header = conifer_draft_add_file (writer->draft, path, NULL, error);
  target->file = target->header ? conifer_draft_add_file (writer->draft, data_path, path, error) : NULL;
  return target->file != NULL;
}

static gboolean add_parts (ConiferVolumeWriter *writer, GError **error) {
  if (writer->format->slice_ending != NULL)
    return add_slice_folder (writer, error);
  if (writer->format->tree_entries != NULL)
    return add_tree (writer, error);
  if (writer->format->data_ending != NULL)
    return add_header_and_data (writer, error);
  writer->target.file = conifer_draft_add_file (writer->draft, writer->path, NULL, error);
  return writer->target.file != NULL;
}

static gboolean begin_output (ConiferVolumeWriter *writer, GError **error) {
  ConiferVolumeTarget *target = &writer->target;
  const ConiferVolumeFormat *format = writer->format;
  const int *size = target->info.grid.size;
  if (!conifer_check_image_size (writer->path, size[0], size[1], error))
    return FALSE;
  if (size[2] < 1 || size[2] > CONIFER_MAX_VIEWS)
    return conifer_fail_input (error, writer->path, _ ("a stack has from 1 to %d images"), CONIFER_MAX_VIEWS);
  if (target->info.projections && format->volumes_only)
    return conifer_fail_input (error, writer->path, _ ("%s is a format for volumes, and not for projections"),
                               format->name);
  writer->slices = g_new0 (Slice, size[2]);
  target->n_bytes = conifer_volume_slice_bytes (&target->info) * (guint64) size[2];
  if (!add_parts (writer, error) || (format->begin != NULL && !format->begin (target, error)))
    return FALSE;
  return target->file != NULL
             ? conifer_atomic_file_reserve (target->file, target->n_bytes, error)
             : conifer_check_free_space (target->folder, writer->path, target->n_bytes, error);
}

ConiferVolumeWriter *conifer_volume_writer_new (const char *path, const ConiferVolumeInfo *info,
                                                GError **error) {
  g_autoptr (ConiferVolumeWriter) writer = g_new0 (ConiferVolumeWriter, 1);
  writer->path = g_strdup (path);
  writer->target = (ConiferVolumeTarget){ writer->path, *info };
  writer->draft = conifer_draft_new (info->overwrite);
  writer->format = conifer_volume_format_for (path, error);
  return writer->format != NULL && begin_output (writer, error) ? g_steal_pointer (&writer) : NULL;
}

void conifer_volume_writer_free (ConiferVolumeWriter *writer) {
  if (writer == NULL)
    return;
  conifer_draft_free (writer->draft);
  g_free (writer->target.state);
  g_free (writer->slice_stem);
  g_free (writer->data_name);
  g_free (writer->slices);
  g_free (writer->path);
  g_free (writer);
}

ConiferDraft *conifer_volume_writer_get_draft (ConiferVolumeWriter *writer) {
  return writer->draft;
}

void conifer_volume_writer_set_grey_range (ConiferVolumeWriter *writer, double black, double white) {
  writer->target.info.black = black;
  writer->target.info.white = white;
}

static gboolean write_slice_file (const ConiferVolumeWriter *writer, int slice, const float *values,
                                  GError **error) {
  ConiferVolumeTarget target = writer->target;
  int digits = MAX (g_snprintf (NULL, 0, "%d", target.info.grid.size[2] - 1), MIN_DIGITS);
  g_autofree char *path =
      g_strdup_printf ("%s%0*d%s", writer->slice_stem, digits, slice, writer->format->slice_ending);
  g_autoptr (ConiferAtomicFile) file = conifer_atomic_file_new (path, writer->path, error);
  target.file = file;
  return file != NULL && writer->format->write (&target, slice, values, error)
         && conifer_atomic_file_close (file, error);
}

static gboolean needs_extremes (const ConiferVolumeWriter *writer) {
  return writer->format->shows_range && writer->target.info.depth == CONIFER_DEPTH_FLOAT;
}

static Slice find_extremes (const float *values, size_t count) {
  float least = FLT_MAX, most = -FLT_MAX;
  for (size_t i = 0; i < count; i++) {
    least = values[i] < least && isfinite (values[i]) ? values[i] : least;
    most = values[i] > most && isfinite (values[i]) ? values[i] : most;
  }
  return (Slice){ .least = least, .most = most };
}

typedef struct {
  ConiferVolumeWriter *writer;
  int first;
  const float *values;
} Slab;

static gboolean write_slice (size_t index, void *data, GError **error) {
  const Slab *slab = data;
  ConiferVolumeWriter *writer = slab->writer;
  const int *size = writer->target.info.grid.size;
  int slice = slab->first + (int) index;
  size_t n_values = (size_t) size[0] * (size_t) size[1];
  const float *values = slab->values + index * n_values;
  if (needs_extremes (writer))
    writer->slices[slice] = find_extremes (values, n_values);
  writer->slices[slice].written = writer->slice_stem != NULL
                                      ? write_slice_file (writer, slice, values, error)
                                      : writer->format->write (&writer->target, slice, values, error);
  return writer->slices[slice].written;
}

gboolean conifer_volume_writer_write (ConiferVolumeWriter *writer, ConiferRange slices, const float *values,
                                      GError **error) {
  g_return_val_if_fail (slices.first >= 0 && slices.count >= 0, FALSE);
  g_return_val_if_fail (slices.first + slices.count <= writer->target.info.grid.size[2], FALSE);
  Slab slab = { writer, slices.first, values };
  return conifer_parallel_try ((size_t) slices.count, write_slice, &slab, NULL, error);
}

gboolean conifer_volume_writer_commit (ConiferVolumeWriter *writer, GError **error) {
  float least = FLT_MAX, most = -FLT_MAX;
  for (int slice = 0; slice < writer->target.info.grid.size[2]; slice++) {
    if (!writer->slices[slice].written)
      return conifer_fail_output (error, writer->path, _ ("slice %d was never written"), slice);
    least = MIN (least, writer->slices[slice].least);
    most = MAX (most, writer->slices[slice].most);
  }
  if (needs_extremes (writer))
    conifer_volume_writer_set_grey_range (writer, MIN (least, most), MAX (least, most));
  return (writer->format->finish == NULL || writer->format->finish (&writer->target, error))
         && conifer_draft_commit (writer->draft, error);
}
