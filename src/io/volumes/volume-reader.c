#include "base/error.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/images/frames.h"
#include "io/import/image-list.h"
#include "io/import/series.h"
#include "io/parallel-try.h"
#include "io/volumes/text-array.h"
#include "io/volumes/volume-format.h"

#include <glib/gi18n-lib.h>

/* Headers hold their numbers to as few as four digits. */
static const double TOLERANCE = 2e-3;

struct ConiferVolumeReader {
  char *path;
  ConiferFrames *pages;
  ConiferGrid grid;
  gboolean may_be_stretched, is_stretched;
  /* For the stored columns, rows and pages: which of ours each is, and whether it runs the other way. */
  int axis[3];
  gboolean reversed[3];
};

static GPtrArray *list_slices (const char *folder, GError **error) {
  g_autoptr (GPtrArray) names = conifer_list_images (folder, NULL, CONIFER_LIST_ALL, error);
  if (names == NULL)
    return NULL;
  g_autoptr (ConiferSeries) series = conifer_series_find_longest (names);
  if (series == NULL) {
    conifer_fail_input (error, folder, _ ("holds no images of a known format"));
    return NULL;
  }
  g_autoptr (GPtrArray) paths = conifer_series_paths (series, folder);
  for (guint i = 1; i < paths->len; i++)
    if (conifer_series_number (series, i) - conifer_series_number (series, i - 1) != 1) {
      conifer_fail_input (error, paths->pdata[i],
                          _ ("its number does not follow that of the slice before it"));
      return NULL;
    }
  return g_steal_pointer (&paths);
}

/* Only a volume's header has a place in space: ImageJ's by our own key, the others with columns along +x. */
gboolean conifer_is_saved_volume (const char *path) {
  g_autoptr (GPtrArray) slices = g_file_test (path, G_FILE_TEST_IS_DIR) ? list_slices (path, NULL) : NULL;
  const char *first = slices != NULL ? slices->pdata[0] : path;
  if (!g_file_test (first, G_FILE_TEST_IS_REGULAR) || !conifer_wrote (first))
    return FALSE;
  static const char key[] = "\ncentre_z=";
  char head[4096];
  gssize length = conifer_read_start (first, head, sizeof head, NULL);
  if (length > 0 && memmem (head, (size_t) length, key, strlen (key)) != NULL)
    return TRUE;
  g_autoptr (ConiferImageFile) file = conifer_image_file_open (first, NULL, NULL);
  return file != NULL && file->has_origin && file->axes[0].x > 0;
}

static ConiferFrames *open_pages (const char *path, GError **error) {
  g_autofree char *bare = g_strdup (path);
  for (size_t length = strlen (bare); length > 1 && bare[length - 1] == '/';)
    bare[--length] = '\0';
  const ConiferImageFormat *named = conifer_image_format_named (bare);
  gboolean is_folder = g_file_test (path, G_FILE_TEST_IS_DIR) && (named == NULL || !named->volumes_only);
  g_autoptr (GPtrArray) paths = is_folder ? list_slices (path, error) : g_ptr_array_new ();
  if (!is_folder)
    g_ptr_array_add (paths, bare);
  return paths != NULL ? conifer_frames_from_files (paths, NULL, CONIFER_ORDER_OF_SLICES, NULL, NULL, error)
                       : NULL;
}

/* Where each slice is a file that knows its place, they give the step from page to page. */
static gboolean measure_page_step (const ConiferFrames *pages, ConiferVec3 *axis, double *spacing_mm,
                                   GError **error) {
  const ConiferImageFile *first = pages->file (pages, 0), *last = pages->file (pages, pages->count - 1);
  ConiferVec3 span_mm = conifer_vec3_sub (last->origin_mm, first->origin_mm);
  if (!first->has_origin || first->pages->len > 1 || conifer_vec3_length (span_mm) == 0)
    return TRUE;
  *axis = conifer_vec3_unit (span_mm);
  *spacing_mm = conifer_vec3_length (span_mm) / (pages->count - 1);
  for (int i = 1; i < pages->count; i++) {
    const ConiferImageFile *file = pages->file (pages, i);
    for (int k = 0; k < 2; k++)
      if (conifer_vec3_length (conifer_vec3_sub (file->axes[k], first->axes[k])) > TOLERANCE
          || fabs (file->spacing_mm[k] - first->spacing_mm[k]) > TOLERANCE * first->spacing_mm[k])
        return conifer_fail_input (error, file->path, _ ("its axes or its pixel size are not those of %s"),
                                   first->path);
    ConiferVec3 due_mm = conifer_vec3_step (first->origin_mm, i * *spacing_mm, *axis);
    if (!(conifer_vec3_length (conifer_vec3_sub (file->origin_mm, due_mm)) < *spacing_mm / 20))
      return conifer_fail_input (error, file->path,
                                 _ ("the slices are not evenly spaced; one may be missing"));
  }
  return TRUE;
}

static gboolean find_turn (ConiferVolumeReader *reader, const ConiferVec3 axes[3]) {
  int found = 0;
  for (int stored = 0; stored < 3; stored++) {
    const double along[3] = { axes[stored].x, -axes[stored].y, -axes[stored].z };
    for (int ours = 0; ours < 3; ours++)
      if (along[ours] != 0
          && hypot (along[(ours + 1) % 3], along[(ours + 2) % 3]) < TOLERANCE * fabs (along[ours])) {
        reader->axis[stored] = ours;
        reader->reversed[stored] = along[ours] < 0;
        found |= 1 << ours;
      }
  }
  return found == 7;
}

/* The first file speaks for all. */
static gboolean place_in_space (ConiferVolumeReader *reader, const char *path, GError **error) {
  const ConiferFrames *pages = reader->pages;
  const ConiferImageFile *file = pages->file (pages, 0);
  ConiferGrid *grid = &reader->grid;
  ConiferVec3 axes[3] = { file->axes[0], file->axes[1], file->axes[2] };
  double spacing_mm[3] = { file->spacing_mm[0], file->spacing_mm[1], file->spacing_mm[2] };
  const int size[3] = { pages->columns, pages->rows, pages->count };
  if (conifer_vec3_length (axes[0]) == 0)
    memcpy (axes, (ConiferVec3[]){ { 1, 0, 0 }, { 0, -1, 0 }, { 0, 0, -1 } }, sizeof axes);
  if (conifer_vec3_length (axes[2]) == 0)
    axes[2] = conifer_vec3_cross (axes[0], axes[1]);
  if (!measure_page_step (pages, &axes[2], &spacing_mm[2], error))
    return FALSE;
  if (!find_turn (reader, axes))
    return conifer_fail_input (error, path, _ ("its axes do not lie along x, y and z; resample it first"));
  grid->voxel_mm = spacing_mm[0];
  grid->in_pixels = file->in_pixels || spacing_mm[0] == 0;
  grid->centre_mm = file->has_origin ? file->origin_mm : file->centre_mm;
  for (int i = 0; i < 3; i++) {
    if (!(spacing_mm[i] >= 0 && isfinite (spacing_mm[i])))
      return conifer_fail_input (error, path, _ ("a voxel cannot be %g mm long"), spacing_mm[i]);
    reader->is_stretched |=
        size[i] > 1 && spacing_mm[i] != 0 && !(fabs (spacing_mm[i] / spacing_mm[0] - 1) < TOLERANCE);
    if (reader->is_stretched && !reader->may_be_stretched)
      return conifer_fail_input (error, path,
                                 _ ("its voxels of %g × %g × %g mm are not cubes; resample it first"),
                                 spacing_mm[0], spacing_mm[1], spacing_mm[2]);
    if (file->has_origin)
      grid->centre_mm = conifer_vec3_step (grid->centre_mm, grid->voxel_mm * (size[i] - 1) / 2, axes[i]);
  }
  return TRUE;
}

static gboolean names_axes (const ConiferFrames *pages) {
  return pages->file != NULL && conifer_vec3_length (pages->file (pages, 0)->axes[0]) > 0;
}

static ConiferVolumeReader *reader_new (const char *path, gboolean any_array, const ConiferVolumeReader *like,
                                        GError **error) {
  if (!conifer_draft_recover (path, error))
    return NULL;
  g_autoptr (ConiferVolumeReader) reader = g_new (ConiferVolumeReader, 1);
  *reader = (ConiferVolumeReader){ g_strdup (path), .may_be_stretched = any_array, .axis = { 0, 1, 2 } };
  gboolean is_text = any_array && conifer_is_text_array (path);
  reader->pages = is_text ? conifer_text_array_open (path, like == NULL || like->grid.size[1] == 1, error)
                          : open_pages (path, error);
  if (reader->pages == NULL || (!is_text && !place_in_space (reader, path, error)))
    return NULL;
  if (any_array && !is_text
      && g_array_index (reader->pages->file (reader->pages, 0)->pages, ConiferPage, 0).is_colour_tiff) {
    conifer_fail_input (error, path,
                        _ ("it is stored as a colour image; save it as grey pages, in tifffile with "
                           "photometric=\"minisblack\""));
    return NULL;
  }
  if (is_text || reader->is_stretched)
    reader->grid = (ConiferGrid){ .in_pixels = TRUE };
  if (like != NULL && !names_axes (reader->pages)) {
    memcpy (reader->axis, like->axis, sizeof reader->axis);
    memcpy (reader->reversed, like->reversed, sizeof reader->reversed);
  }
  int *size = reader->grid.size;
  size[reader->axis[0]] = reader->pages->columns;
  size[reader->axis[1]] = reader->pages->rows;
  size[reader->axis[2]] = reader->pages->count;
  return conifer_check_image_size (path, size[0], size[1], error) ? g_steal_pointer (&reader) : NULL;
}

ConiferVolumeReader *conifer_volume_reader_new (const char *path, GError **error) {
  return reader_new (path, FALSE, NULL, error);
}

ConiferVolumeReader *conifer_volume_reader_new_array (const char *path, const ConiferVolumeReader *like,
                                                      GError **error) {
  return reader_new (path, TRUE, like, error);
}

void conifer_volume_reader_free (ConiferVolumeReader *reader) {
  if (reader == NULL)
    return;
  g_clear_pointer (&reader->pages, conifer_frames_free);
  g_free (reader->path);
  g_free (reader);
}

gboolean conifer_volume_reader_is_stretched (const ConiferVolumeReader *reader) {
  return reader->is_stretched;
}

GStrv conifer_volume_reader_list_files (const ConiferVolumeReader *reader) {
  const ConiferFrames *pages = reader->pages;
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  g_strv_builder_add (paths, reader->path);
  for (int page = 0; pages->file != NULL && page < pages->count; page++) {
    const ConiferImageFile *file = pages->file (pages, page);
    if (page == 0 || file != pages->file (pages, page - 1))
      g_strv_builder_add_many (paths, file->path, file->data_path, NULL);
  }
  return g_strv_builder_end (paths);
}

const ConiferGrid *conifer_volume_reader_get_grid (const ConiferVolumeReader *reader) {
  return &reader->grid;
}

/* The box of stored pixels that a range of our slices is, and where in memory they go. */
typedef struct {
  const ConiferVolumeReader *reader;
  ConiferRange box[3];
  ptrdiff_t strides[3];
  float *corner;
} Slab;

static gboolean read_page (size_t index, void *data, GError **error) {
  const Slab *slab = data;
  const ConiferFrames *pages = slab->reader->pages;
  int page = slab->box[2].first + (int) index;
  ConiferGreyScale scale =
      pages->file != NULL ? pages->file (pages, page)->scale : (ConiferGreyScale){ 0, 1 };
  ptrdiff_t columns = pages->columns, rows = slab->box[1].count;
  float *target = slab->corner + (ptrdiff_t) index * slab->strides[2];
  gboolean in_place = slab->strides[0] == 1 && slab->strides[1] == columns && slab->box[0].count == columns;
  g_autofree float *own =
      in_place ? NULL : conifer_allocate ((size_t) (columns * rows), sizeof (float), error);
  float *band = in_place ? target : own;
  if (band == NULL || !pages->read (pages, page, slab->box[1], band, error))
    return FALSE;
  for (ptrdiff_t i = 0; (scale.offset != 0 || scale.step != 1) && i < columns * rows; i++)
    band[i] = (float) (scale.offset + scale.step * band[i]);
  for (ptrdiff_t row = 0; !in_place && row < rows; row++)
    for (ptrdiff_t i = 0; i < slab->box[0].count; i++)
      target[row * slab->strides[1] + i * slab->strides[0]] = band[row * columns + slab->box[0].first + i];
  return TRUE;
}

gboolean conifer_volume_reader_read (const ConiferVolumeReader *reader, ConiferRange slices, float *values,
                                     GCancellable *cancellable, GError **error) {
  g_return_val_if_fail (slices.first >= 0 && slices.count >= 0, FALSE);
  g_return_val_if_fail (slices.first + slices.count <= reader->grid.size[2], FALSE);
  if (slices.count == 0)
    return TRUE;
  const int *size = reader->grid.size;
  const ptrdiff_t strides[3] = { 1, size[0], (ptrdiff_t) size[0] * size[1] };
  Slab slab = { .reader = reader, .corner = values };
  for (int stored = 0; stored < 3; stored++) {
    int ours = reader->axis[stored];
    ConiferRange range = ours == 2 ? slices : (ConiferRange){ 0, size[ours] };
    slab.strides[stored] = reader->reversed[stored] ? -strides[ours] : strides[ours];
    if (reader->reversed[stored]) {
      range.first = size[ours] - range.first - range.count;
      slab.corner += (range.count - 1) * strides[ours];
    }
    slab.box[stored] = range;
  }
  return conifer_parallel_try ((size_t) slab.box[2].count, read_page, &slab, cancellable, error);
}
