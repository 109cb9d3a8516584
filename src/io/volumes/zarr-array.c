#include "io/volumes/zarr-array.h"

#include "base/error.h"
#include "io/file-error.h"
#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int count_chunks (const ConiferZarrArray *array, int axis) {
  return (array->size[axis] - 1) / array->chunk[axis] + 1;
}

static size_t chunk_row_bytes (const ConiferZarrArray *array) {
  return conifer_sample_format_row_bytes (&array->format, (size_t) array->chunk[0]);
}

static size_t chunk_plane_bytes (const ConiferZarrArray *array) {
  return chunk_row_bytes (array) * (size_t) array->chunk[1];
}

guint64 conifer_zarr_array_bytes (const ConiferZarrArray *array) {
  return chunk_plane_bytes (array) * (guint64) array->chunk[2] * (guint64) count_chunks (array, 0)
         * (guint64) count_chunks (array, 1) * (guint64) count_chunks (array, 2);
}

static char *chunk_path (const ConiferZarrArray *array, int column, int row, int slice) {
  return g_strdup_printf ("%s/%d%c%d%c%d", array->folder, slice / array->chunk[2], array->separator,
                          row / array->chunk[1], array->separator, column / array->chunk[0]);
}

/* A chunk is shared by many slices, so its file and folder are made by whichever comes first. */
static gboolean write_into (const char *path, guint64 offset, const char *bytes, size_t n_bytes,
                            const char *name, GError **error) {
  int descriptor = open (path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  g_autofree char *folder = descriptor < 0 && errno == ENOENT ? g_path_get_dirname (path) : NULL;
  if (folder != NULL && g_mkdir_with_parents (folder, 0777) == 0)
    descriptor = open (path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  ssize_t written = 0;
  for (size_t done = 0; descriptor >= 0 && written >= 0 && done < n_bytes; done += (size_t) written)
    written = pwrite (descriptor, bytes + done, n_bytes - done, (off_t) (offset + done));
  return (descriptor >= 0 && close (descriptor) == 0 && written >= 0) || conifer_fail_writing (error, name);
}

char *conifer_zarr_array_describe (const ConiferZarrArray *array) {
  const int *size = array->size, *chunk = array->chunk;
  int bytes = array->format.bits / 8;
  return g_strdup_printf (
      "{\"zarr_format\": 2, \"shape\": [%d, %d, %d], \"chunks\": [%d, %d, %d], \"dtype\": \"%c%c%d\",\n"
      " \"compressor\": null, \"filters\": null, \"fill_value\": 0, \"order\": \"C\", "
      "\"dimension_separator\": \"%c\"}\n",
      size[2], size[1], size[0], chunk[2], chunk[1], chunk[0],
      bytes == 1 ? '|' : "<>"[G_BYTE_ORDER == G_BIG_ENDIAN],
      array -> format.kind == CONIFER_SAMPLE_FLOAT ? 'f' : 'u', bytes, array->separator);
}

gboolean conifer_zarr_array_write (const ConiferZarrArray *array, const ConiferVolumeInfo *info, int slice,
                                   ConiferRange rows, const float *values, GError **error) {
  const int *size = array->size, *chunk = array->chunk;
  size_t row_bytes = chunk_row_bytes (array), plane_bytes = chunk_plane_bytes (array);
  for (int top = rows.first; top < rows.first + rows.count; top += chunk[1])
    for (int left = 0; left < size[0]; left += chunk[0]) {
      g_autofree char *plane = g_malloc0 (plane_bytes), *path = chunk_path (array, left, top, slice);
      for (int row = top; row < MIN (top + chunk[1], size[1]); row++)
        conifer_volume_quantise (info, values + (size_t) (row - rows.first) * (size_t) size[0] + left,
                                 (size_t) MIN (chunk[0], size[0] - left),
                                 plane + (size_t) (row - top) * row_bytes);
      if (!write_into (path, (guint64) (slice % chunk[2]) * plane_bytes, plane, plane_bytes, array->name,
                       error))
        return FALSE;
      /* The last chunks are as long as the others. */
      if (slice == size[2] - 1 && truncate (path, (off_t) (plane_bytes * (size_t) chunk[2])) != 0)
        return conifer_fail_writing (error, array->name);
    }
  return TRUE;
}

gboolean conifer_zarr_array_read (const ConiferZarrArray *array, int slice, ConiferRange rows, float *values,
                                  GError **error) {
  const int *size = array->size, *chunk = array->chunk;
  size_t row_bytes = chunk_row_bytes (array);
  g_autofree guint8 *band = conifer_allocate ((size_t) MIN (chunk[1], rows.count), row_bytes, error);
  for (int top = rows.first, count; band != NULL && top < rows.first + rows.count; top += count) {
    count = MIN (chunk[1] - top % chunk[1], rows.first + rows.count - top);
    guint64 offset =
        (guint64) (slice % chunk[2]) * chunk_plane_bytes (array) + (guint64) (top % chunk[1]) * row_bytes;
    for (int left = 0; left < size[0]; left += chunk[0]) {
      g_autofree char *path = chunk_path (array, left, top, slice);
      if (!conifer_file_load_at (path, offset, band, (size_t) count * row_bytes, error))
        return FALSE;
      for (int row = 0; row < count; row++)
        conifer_samples_to_float (&array->format, band + (size_t) row * row_bytes,
                                  (size_t) MIN (chunk[0], size[0] - left),
                                  values + (size_t) (top + row - rows.first) * (size_t) size[0] + left);
    }
  }
  return band != NULL;
}
