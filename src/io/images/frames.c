#include "io/images/frames.h"

#include "base/setting-error.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/input-limits.h"
#include "io/parallel-try.h"

#include <glib/gi18n-lib.h>
#include <sys/stat.h>

typedef struct {
  char *path;
  ConiferImageFile *image;
  GError *fault;
  gboolean holds_no_image;
  double place; /* in the order of its series */
} File;

typedef struct {
  guint file, page;
} Place;

typedef struct {
  ConiferFrames base;
  File *files;
  guint n_files;
  GArray *places;               /* Place for each frame */
  const ConiferPage *raw_model; /* while the headers are read */
} FileFrames;

static gboolean read_frame (const ConiferFrames *base, int index, ConiferRange rows, float *pixels,
                            GError **error) {
  const FileFrames *frames = (const FileFrames *) base;
  Place place = g_array_index (frames->places, Place, index);
  const File *file = &frames->files[place.file];
  if (file->fault != NULL) {
    g_propagate_error (error, g_error_copy (file->fault));
    return FALSE;
  }
  return conifer_image_file_read (file->image, (int) place.page, rows, pixels, error);
}

static const ConiferImageFile *get_file (const ConiferFrames *base, int index) {
  const FileFrames *frames = (const FileFrames *) base;
  return frames->files[g_array_index (frames->places, Place, index).file].image;
}

static guint count_pages (const File *file) {
  return file->image != NULL ? file->image->pages->len : 0;
}

static char *name_page (const File *file, guint page) {
  g_autofree char *name = g_filename_display_name (file->path);
  if (count_pages (file) <= 1)
    return g_steal_pointer (&name);
  return g_strdup_printf (_ ("%s, page %u"), name, page + 1);
}

static char *name_frame (const ConiferFrames *base, int index) {
  const FileFrames *frames = (const FileFrames *) base;
  Place place = g_array_index (frames->places, Place, index);
  return name_page (&frames->files[place.file], place.page);
}

static void clear_file (File *file) {
  g_free (file->path);
  g_clear_pointer (&file->image, conifer_image_file_free);
  g_clear_error (&file->fault);
}

static void free_frames (ConiferFrames *base) {
  FileFrames *frames = (FileFrames *) base;
  for (guint i = 0; i < frames->n_files; i++)
    clear_file (&frames->files[i]);
  g_free (frames->files);
  g_array_unref (frames->places);
  g_free (frames);
}

static FileFrames *file_frames_new (guint n_files) {
  FileFrames *frames = g_new0 (FileFrames, 1);
  frames->base =
      (ConiferFrames){ .read = read_frame, .name = name_frame, .file = get_file, .free = free_frames };
  frames->files = g_new0 (File, n_files);
  frames->n_files = n_files;
  frames->places = g_array_new (FALSE, FALSE, sizeof (Place));
  return frames;
}

static gboolean open_file (size_t index, void *data, GError **error) {
  FileFrames *frames = data;
  File *file = &frames->files[index];
  if (frames->raw_model == NULL && conifer_path_is_raw (file->path))
    return conifer_set_setting_error (
        error, "raw-size", _ ("%s has no header: give its columns and rows, and raw-type"), file->path);
  file->image = conifer_image_file_open (file->path, frames->raw_model, &file->fault);
  file->holds_no_image = file->image != NULL && count_pages (file) == 0;
  if (file->holds_no_image) {
    g_clear_pointer (&file->image, conifer_image_file_free);
    conifer_fail_input (&file->fault, file->path, _ ("holds no images"));
  }
  return TRUE;
}

static int compare_places (const void *first, const void *second) {
  double a = ((const File *) first)->place, b = ((const File *) second)->place;
  return (a > b) - (a < b);
}

/* Every file must be sound and of one series, or hold no image, as an index or a report does. */
static gboolean check_series (const FileFrames *frames, GError **error) {
  const File *first = NULL;
  for (const File *file = frames->files; file < frames->files + frames->n_files; file++) {
    if (file->holds_no_image)
      continue;
    if (file->image == NULL) {
      g_propagate_error (error, g_error_copy (file->fault));
      return FALSE;
    }
    if (first == NULL)
      first = file;
    if (g_strcmp0 (file->image->series, first->image->series) != 0)
      return conifer_fail_input (
          error, file->path, _ ("is of the series “%s”, but %s is of “%s”; give each a folder of its own"),
          file->image->series, first->path, first->image->series);
  }
  return TRUE;
}

/* Where the places count views, and most are there. */
static void leave_gaps (FileFrames *frames) {
  File *sorted = frames->files;
  double step = INFINITY, span = sorted[frames->n_files - 1].place - sorted[0].place;
  for (guint i = 1; i < frames->n_files; i++) {
    step = MIN (step, sorted[i].place - sorted[i - 1].place);
    if (count_pages (&sorted[i]) > 1 || fmod (sorted[i].place - sorted[0].place, 1) != 0)
      return;
  }
  if (step != 1 || span >= 2 * frames->n_files)
    return;
  g_autofree char *folder = g_path_get_dirname (sorted[0].path);
  frames->n_files = (guint) span + 1;
  frames->files = g_new0 (File, frames->n_files);
  for (guint i = 0, next = 0; i < frames->n_files; i++) {
    File *file = &frames->files[i];
    double place = sorted[0].place + i;
    if (sorted[next].place == place) {
      *file = sorted[next++];
    } else {
      file->path = g_strdup_printf (_ ("%s/image number %.0f"), folder, place);
      conifer_fail_input (&file->fault, file->path, _ ("is missing"));
    }
  }
  g_free (sorted);
}

static gboolean arrange_files (FileFrames *frames, ConiferOrder order, GError **error) {
  File *files = frames->files;
  const ConiferImageFile *first = NULL;
  gboolean order_themselves = FALSE, all_have_origins = order == CONIFER_ORDER_OF_SLICES,
           all_have_orders = TRUE;
  for (guint i = 0; i < frames->n_files; i++) {
    const ConiferImageFile *image = files[i].image;
    if (image == NULL)
      continue;
    first = first != NULL ? first : image;
    order_themselves |= image->format->orders_itself;
    all_have_origins &= image->has_origin;
    all_have_orders &= isfinite (image->order) != 0;
  }
  if (!order_themselves || order == CONIFER_ORDER_AS_GIVEN)
    return TRUE;
  if (!check_series (frames, error))
    return FALSE;
  ConiferVec3 normal = conifer_vec3_cross (first->axes[0], first->axes[1]);
  for (guint i = 0; i < frames->n_files; i++) {
    const ConiferImageFile *image = files[i].image;
    files[i].place = image == NULL      ? INFINITY
                     : all_have_origins ? conifer_vec3_dot (image->origin_mm, normal)
                     : all_have_orders  ? image->order
                                        : i;
  }
  qsort (files, frames->n_files, sizeof (File), compare_places);
  while (files[frames->n_files - 1].image == NULL)
    clear_file (&files[--frames->n_files]);
  for (guint i = 1; i < frames->n_files; i++)
    if (compare_places (&files[i - 1], &files[i]) == 0)
      return conifer_fail_input (error, files[i].path, _ ("has the same place in its series as %s"),
                                 files[i - 1].path);
  if (order == CONIFER_ORDER_OF_VIEWS)
    leave_gaps (frames);
  return TRUE;
}

static gboolean same_size (const ConiferPage *a, const ConiferPage *b) {
  return a->columns == b->columns && a->rows == b->rows;
}

/* Boyer and Moore's majority vote, so that an odd first image is the one that is blamed. */
static const ConiferPage *find_typical_page (const FileFrames *frames) {
  const ConiferPage *typical = NULL;
  size_t lead = 0;
  for (const File *file = frames->files; file < frames->files + frames->n_files; file++)
    for (guint i = 0; i < count_pages (file); i++) {
      const ConiferPage *page = conifer_image_file_page (file->image, (int) i);
      if (lead == 0)
        typical = page;
      lead = same_size (page, typical) ? lead + 1 : lead - 1;
    }
  return typical;
}

static void check_sizes (File *file, const ConiferPage *typical) {
  for (guint i = 0; file->fault == NULL && i < count_pages (file); i++) {
    const ConiferPage *page = conifer_image_file_page (file->image, (int) i);
    if (same_size (page, typical))
      continue;
    g_autofree char *name = name_page (file, i);
    conifer_fail_input (&file->fault, name, _ ("its size is %d × %d pixels, but the others have %d × %d"),
                        page->columns, page->rows, typical->columns, typical->rows);
  }
}

static gboolean number_frames (FileFrames *frames, GPtrArray *faults, GError **error) {
  const ConiferPage *typical = find_typical_page (frames);
  for (guint i = 0; i < frames->n_files; i++) {
    File *file = &frames->files[i];
    if (typical != NULL)
      check_sizes (file, typical);
    if (file->fault != NULL && (faults == NULL || typical == NULL || frames->n_files == 1)) {
      g_propagate_error (error, g_steal_pointer (&file->fault));
      return FALSE;
    }
    if (file->fault != NULL && lstat (file->path, &(struct stat){ 0 }) == 0)
      g_ptr_array_add (faults, g_strdup (file->fault->message));
    for (guint page = 0; page < MAX (count_pages (file), 1); page++)
      g_array_append_vals (frames->places, &(Place){ i, page }, 1);
    if (frames->places->len > CONIFER_MAX_VIEWS)
      return conifer_fail_input (error, file->path, _ ("takes the scan past %d images"), CONIFER_MAX_VIEWS);
  }
  g_return_val_if_fail (typical != NULL, FALSE);
  frames->base.columns = typical->columns;
  frames->base.rows = typical->rows;
  frames->base.count = (int) frames->places->len;
  frames->base.full_scale = conifer_sample_format_full_scale (&typical->format);
  return TRUE;
}

ConiferFrames *conifer_frames_from_files (const GPtrArray *paths, const ConiferPage *raw_model,
                                          ConiferOrder order, GPtrArray *faults, GCancellable *cancellable,
                                          GError **error) {
  FileFrames *frames = file_frames_new (paths->len);
  g_autoptr (ConiferFrames) owner = &frames->base;
  frames->raw_model = raw_model;
  for (guint i = 0; i < paths->len; i++)
    frames->files[i].path = g_strdup (paths->pdata[i]);
  if (!conifer_parallel_try (paths->len, open_file, frames, cancellable, error)
      || !arrange_files (frames, order, error) || !number_frames (frames, faults, error))
    return NULL;
  return g_steal_pointer (&owner);
}
