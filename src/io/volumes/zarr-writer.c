/* Writes OME-Zarr (ngff.openmicroscopy.org/0.4): the volume, and a pyramid in which each level has half the
 * voxels a side. Its coordinates can only grow with the indices, so they are our x, -y and -z: half a turn
 * about x, which mirrors nothing. */
#include "io/parallel-try.h"
#include "io/text/text.h"
#include "io/volumes/zarr-array.h"
#include "io/writing/authorship.h"

enum { SMALLEST_LEVEL_SIDE = 64 };

static void level_clear (ConiferZarrArray *array) {
  g_free (array->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferZarrArray, level_clear)

static int count_levels (const ConiferGrid *grid) {
  int longest = MAX (MAX (grid->size[0], grid->size[1]), grid->size[2]), count = 2;
  while (longest > SMALLEST_LEVEL_SIDE << (count - 1))
    count++;
  return count;
}

static ConiferZarrArray get_level (const ConiferVolumeTarget *target, int level) {
  static const int longest_chunk[] = { 128, 128, 64 };
  ConiferDepth depth = target->info.depth;
  ConiferZarrArray array = {
    g_strdup_printf ("%s/%d", target->folder, level),
    target->path,
    .format = { depth == CONIFER_DEPTH_FLOAT ? CONIFER_SAMPLE_FLOAT : CONIFER_SAMPLE_UNSIGNED,
                8 * conifer_depth_bytes (depth), .channels = 1 },
    .separator = '/',
  };
  for (int axis = 0; axis < 3; axis++) { /* even chunks, so that little is padding */
    int last = (target->info.grid.size[axis] - 1) >> level;
    array.size[axis] = last + 1;
    array.chunk[axis] = last / (last / longest_chunk[axis] + 1) + 1;
  }
  return array;
}

static gboolean begin (ConiferVolumeTarget *target, GError **error) {
  target->n_bytes = 0;
  for (int level = 0; level < count_levels (&target->info.grid); level++) {
    g_auto (ConiferZarrArray) array = get_level (target, level);
    target->n_bytes += conifer_zarr_array_bytes (&array);
  }
  return TRUE;
}

static gboolean write_slice (const ConiferVolumeTarget *target, int slice, const float *values,
                             GError **error) {
  g_auto (ConiferZarrArray) array = get_level (target, 0);
  return conifer_zarr_array_write (&array, &target->info, slice, (ConiferRange){ 0, array.size[1] }, values,
                                   error);
}

typedef struct {
  const ConiferZarrArray *fine, *coarse;
  ConiferVolumeInfo unscaled;
} Halving;

/* Adds half of each square's mean. Along an odd side, the last voxel stands alone. */
static void add_halved (const float *fine, size_t columns, size_t rows, float *coarse) {
  for (size_t row = 0; row < rows; row += 2) {
    const float *upper = fine + row * columns, *lower = fine + MIN (row + 1, rows - 1) * columns;
    for (size_t left = 0; left < columns; left += 2) {
      size_t right = MIN (left + 1, columns - 1);
      *coarse++ += (upper[left] + upper[right] + lower[left] + lower[right]) / 8;
    }
  }
}

static gboolean halve_slice (size_t slice, void *data, GError **error) {
  const Halving *halving = data;
  const ConiferZarrArray *fine = halving->fine, *coarse = halving->coarse;
  int band = coarse->chunk[1];
  g_autofree float *values = g_new (float, 2 * (size_t) band * (size_t) fine->size[0]);
  for (int top = 0; top < coarse->size[1]; top += band) {
    g_autofree float *means = g_new0 (float, (size_t) band *(size_t) coarse->size[0]);
    ConiferRange rows = { 2 * top, MIN (2 * band, fine->size[1] - 2 * top) };
    for (int half = 0; half < 2; half++) {
      if (!conifer_zarr_array_read (fine, MIN (2 * (int) slice + half, fine->size[2] - 1), rows, values,
                                    error))
        return FALSE;
      add_halved (values, (size_t) fine->size[0], (size_t) rows.count, means);
    }
    if (!conifer_zarr_array_write (coarse, &halving->unscaled, (int) slice,
                                   (ConiferRange){ top, (rows.count + 1) / 2 }, means, error))
      return FALSE;
  }
  return TRUE;
}

/* Appends the text with the numbers in place of its "#" marks. */
static void fill_in (GString *json, const char *text, const double *numbers) {
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];
  for (; *text != '\0'; text++)
    if (*text == '#')
      g_string_append (json, conifer_text_from_number (buffer, *numbers++ + 0));
    else
      g_string_append_c (json, *text == '\'' ? '"' : *text);
}

static char *describe (const ConiferVolumeInfo *info) {
  const ConiferGrid *grid = &info->grid;
  ConiferGreyScale scale = conifer_volume_grey_scale (info);
  GString *json = g_string_new (NULL);
  fill_in (json,
           "{'grey_scale': {'comment': '" CONIFER_SIGNATURE "', 'add_offset': #, 'scale_factor': #},\n"
           " 'multiscales': [{'version': '0.4', 'name': 'volume', 'type': 'mean', 'axes': [",
           (double[]){ scale.offset, scale.step });
  for (const char *axis = "zyx"; *axis != '\0'; axis++)
    g_string_append_printf (json, "\n  {\"name\": \"%c\", \"type\": \"space\"%s}%s", *axis,
                            grid->in_pixels ? "" : ", \"unit\": \"millimeter\"",
                            *axis != 'x' ? "," : "],\n  \"datasets\": [");
  for (int level = 0; level < count_levels (grid); level++) {
    double voxel_mm = ldexp (grid->voxel_mm, level), middle = (ldexp (1, level) - 1) / 2;
    ConiferVec3 first_mm = conifer_grid_voxel_mm (grid, middle, middle, middle);
    g_string_append (json, level > 0 ? "," : "");
    fill_in (json,
             "\n  {'path': '#', 'coordinateTransformations': [{'type': 'scale', 'scale': [#, #, #]},"
             "\n   {'type': 'translation', 'translation': [#, #, #]}]}",
             (double[]){ level, voxel_mm, voxel_mm, voxel_mm, -first_mm.z, -first_mm.y, first_mm.x });
  }
  gboolean floats = info->depth == CONIFER_DEPTH_FLOAT;
  double least = floats ? info->black : 0,
         most = floats ? info->white : conifer_depth_full_scale (info->depth);
  fill_in (json,
           "]}],\n 'omero': {'channels': [{'label': 'attenuation', 'active': true, 'color': 'FFFFFF',\n"
           "  'window': {'min': #, 'max': #, 'start': #, 'end': #}}]}}\n",
           (double[]){ least, most, least, most });
  return g_string_free (json, FALSE);
}

static gboolean finish (const ConiferVolumeTarget *target, GError **error) {
  for (int level = 0; level < count_levels (&target->info.grid); level++) {
    g_auto (ConiferZarrArray) fine = get_level (target, MAX (level - 1, 0)),
                              coarse = get_level (target, level);
    Halving halving = { &fine, &coarse, { .depth = target->info.depth } };
    g_autofree char *name = g_strdup_printf ("%d/.zarray", level),
                    *text = conifer_zarr_array_describe (&coarse);
    if ((level > 0 && !conifer_parallel_try ((size_t) coarse.size[2], halve_slice, &halving, NULL, error))
        || !conifer_volume_save_text (target, name, text, error))
      return FALSE;
  }
  g_autofree char *attributes = describe (&target->info);
  return conifer_volume_save_text (target, ".zgroup", "{\"zarr_format\": 2}\n", error)
         && conifer_volume_save_text (target, ".zattrs", attributes, error);
}

const ConiferVolumeFormat conifer_zarr_volume = {
  "OME-Zarr",
  { ".ome.zarr", ".zarr" },
  .volumes_only = TRUE,
  .shows_range = TRUE,
  .tree_entries = "\\d+|\\.z(attrs|group|array|metadata)|zarr\\.json",
  .tree_signed = ".zattrs",
  .begin = begin,
  .write = write_slice,
  .finish = finish,
};
