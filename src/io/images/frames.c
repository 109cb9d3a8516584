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
  GArray *pages; /* ConiferPage */
  GError *fault;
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
  return conifer_page_read (file->path, &g_array_index (file->pages, ConiferPage, place.page), rows, pixels,
                            error);
}

static char *name_page (const File *file, guint page) {
  g_autofree char *name = g_filename_display_name (file->path);
  if (file->pages == NULL || file->pages->len == 1)
    return g_steal_pointer (&name);
  return g_strdup_printf (_ ("%s, page %u"), name, page + 1);
}

static char *name_frame (const ConiferFrames *base, int index) {
  const FileFrames *frames = (const FileFrames *) base;
  Place place = g_array_index (frames->places, Place, index);
  return name_page (&frames->files[place.file], place.page);
}

static void free_frames (ConiferFrames *base) {
  FileFrames *frames = (FileFrames *) base;
  for (guint i = 0; i < frames->n_files; i++) {
    g_free (frames->files[i].path);
    g_clear_pointer (&frames->files[i].pages, g_array_unref);
    g_clear_error (&frames->files[i].fault);
  }
  g_free (frames->files);
  g_array_unref (frames->places);
  g_free (frames);
}

static FileFrames *file_frames_new (guint n_files) {
  FileFrames *frames = g_new0 (FileFrames, 1);
  frames->base = (ConiferFrames){ .read = read_frame, .name = name_frame, .free = free_frames };
  frames->files = g_new0 (File, n_files);
  frames->n_files = n_files;
  frames->places = g_array_new (FALSE, FALSE, sizeof (Place));
  return frames;
}

static gboolean list_pages (size_t index, void *data, GError **error) {
  FileFrames *frames = data;
  File *file = &frames->files[index];
  if (frames->raw_model == NULL && conifer_path_is_raw (file->path))
    return conifer_set_setting_error (
        error, "raw-size", _ ("%s has no header: give its columns and rows, and raw-type"), file->path);
  file->pages = conifer_pages_list (file->path, frames->raw_model, &file->fault);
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
    for (guint i = 0; file->pages != NULL && i < file->pages->len; i++) {
      const ConiferPage *page = &g_array_index (file->pages, ConiferPage, i);
      if (lead == 0)
        typical = page;
      lead = same_size (page, typical) ? lead + 1 : lead - 1;
    }
  return typical;
}

static void check_sizes (File *file, const ConiferPage *typical) {
  for (guint i = 0; file->fault == NULL && i < file->pages->len; i++) {
    const ConiferPage *page = &g_array_index (file->pages, ConiferPage, i);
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
    for (guint page = 0; page < (file->pages != NULL ? file->pages->len : 1); page++)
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
                                          GPtrArray *faults, GCancellable *cancellable, GError **error) {
  FileFrames *frames = file_frames_new (paths->len);
  g_autoptr (ConiferFrames) owner = &frames->base;
  frames->raw_model = raw_model;
  for (guint i = 0; i < paths->len; i++)
    frames->files[i].path = g_strdup (paths->pdata[i]);
  if (!conifer_parallel_try (paths->len, list_pages, frames, cancellable, error)
      || !number_frames (frames, faults, error))
    return NULL;
  return g_steal_pointer (&owner);
}

ConiferFrames *conifer_frames_from_pages (const char *path, const GArray *pages, GError **error) {
  FileFrames *frames = file_frames_new (1);
  g_autoptr (ConiferFrames) owner = &frames->base;
  frames->files[0] = (File){ .path = g_strdup (path), .pages = g_array_ref ((GArray *) pages) };
  return number_frames (frames, NULL, error) ? g_steal_pointer (&owner) : NULL;
}
