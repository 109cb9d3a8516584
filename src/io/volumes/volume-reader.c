#include "io/file-error.h"
#include "io/files.h"
#include "io/import/series.h"
#include "io/parallel-try.h"
#include "io/volumes/volume-format.h"

#include <glib/gi18n-lib.h>

struct ConiferVolumeReader {
  ConiferFrames *slices;
  ConiferGrid grid;
  ConiferGreyScale scale;
};

/* The first slice speaks for all. */
static ConiferFrames *open_folder (const char *folder, ConiferGrid *grid, ConiferGreyScale *scale,
                                   GError **error) {
  g_autoptr (GPtrArray) names = conifer_list_images (folder, NULL, FALSE, error);
  if (names == NULL)
    return NULL;
  g_autoptr (ConiferSeries) series = conifer_series_find_longest (names);
  if (series == NULL) {
    conifer_fail_input (error, folder, _ ("holds no TIFF images"));
    return NULL;
  }
  g_autoptr (GPtrArray) paths = conifer_series_paths (series, folder);
  for (guint i = 1; i < paths->len; i++)
    if (conifer_series_number (series, i) - conifer_series_number (series, i - 1) != 1) {
      conifer_fail_input (error, paths->pdata[i],
                          _ ("its number does not follow that of the slice before it"));
      return NULL;
    }
  g_autoptr (ConiferFrames) first = conifer_tiff_volume.open (paths->pdata[0], grid, scale, error);
  return first != NULL ? conifer_frames_from_files (paths, NULL, NULL, NULL, error) : NULL;
}

ConiferVolumeReader *conifer_volume_reader_new (const char *path, GError **error) {
  g_autoptr (ConiferVolumeReader) reader = g_new0 (ConiferVolumeReader, 1);
  const ConiferVolumeFormat *format = conifer_volume_format_for (path);
  reader->scale.step = 1;
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    reader->slices = open_folder (path, &reader->grid, &reader->scale, error);
  else
    reader->slices =
        (format != NULL ? format : &conifer_tiff_volume)->open (path, &reader->grid, &reader->scale, error);
  if (reader->slices == NULL)
    return NULL;
  reader->grid.size[0] = reader->slices->columns;
  reader->grid.size[1] = reader->slices->rows;
  reader->grid.size[2] = reader->slices->count;
  return g_steal_pointer (&reader);
}

void conifer_volume_reader_free (ConiferVolumeReader *reader) {
  if (reader != NULL)
    g_clear_pointer (&reader->slices, conifer_frames_free);
  g_free (reader);
}

const ConiferGrid *conifer_volume_reader_get_grid (const ConiferVolumeReader *reader) {
  return &reader->grid;
}

typedef struct {
  const ConiferVolumeReader *reader;
  int first;
  float *values;
} Slab;

static gboolean read_slice (size_t index, void *data, GError **error) {
  const Slab *slab = data;
  const ConiferFrames *slices = slab->reader->slices;
  ConiferGreyScale scale = slab->reader->scale;
  size_t n_values = (size_t) slices->columns * (size_t) slices->rows;
  float *values = slab->values + index * n_values;
  if (!slices->read (slices, slab->first + (int) index, (ConiferRange){ 0, slices->rows }, values, error))
    return FALSE;
  for (size_t i = 0; (scale.offset != 0 || scale.step != 1) && i < n_values; i++)
    values[i] = (float) (scale.offset + scale.step * values[i]);
  return TRUE;
}

gboolean conifer_volume_reader_read (const ConiferVolumeReader *reader, ConiferRange slices, float *values,
                                     GCancellable *cancellable, GError **error) {
  g_return_val_if_fail (slices.first >= 0 && slices.count >= 0, FALSE);
  g_return_val_if_fail (slices.first + slices.count <= reader->grid.size[2], FALSE);
  Slab slab = { reader, slices.first, values };
  return conifer_parallel_try ((size_t) slices.count, read_slice, &slab, cancellable, error);
}
