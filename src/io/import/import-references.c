/* Flats and darks: those given in the settings, or else those that their names give away. */
#include "base/error.h"
#include "base/setting-error.h"
#include "io/files.h"
#include "io/import/image-role.h"
#include "io/import/import.h"
#include "io/import/neighbours.h"

#include <glib/gi18n-lib.h>

/* Up to this many views, a higher number on a flat may only mean that there are more flats than views. */
enum { MAX_FLATS_NUMBERED_APART = 50 };
/* Past this, the other images are no stacks, and comparing every pair of names would be slow. */
enum { MAX_STACKS_IN_A_FOLDER = 1000 };

static const char *const keys[] = { [CONIFER_FRAME_FLAT] = "flat", [CONIFER_FRAME_DARK] = "dark" };
static const ConiferImageRole roles[] = {
  [CONIFER_FRAME_FLAT] = CONIFER_ROLE_FLAT, [CONIFER_FRAME_DARK] = CONIFER_ROLE_DARK
};

/* Where some of a folder's images are named for the role, the rest are something else. */
static gboolean append_folder (const ConiferImport *import, ConiferFrameKind kind, const char *folder,
                               const char *pattern, GPtrArray *paths, GError **error) {
  g_autoptr (GPtrArray) names = conifer_list_images (
      folder, pattern, import->raw_model != NULL ? CONIFER_LIST_RAW : CONIFER_LIST_VIEWS, error);
  guint before = paths->len;
  for (int all = pattern != NULL; names != NULL && all <= 1 && paths->len == before; all++)
    for (guint i = 0; i < names->len; i++)
      if (all || conifer_image_role (names->pdata[i], NULL) == roles[kind])
        g_ptr_array_add (paths, g_build_filename (folder, names->pdata[i], NULL));
  return names != NULL;
}

static gboolean append_given (const ConiferImport *import, ConiferFrameKind kind, const char *path,
                              GPtrArray *paths, GError **error) {
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *pattern = g_path_get_basename (path);
  guint before = paths->len;
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    append_folder (import, kind, path, NULL, paths, NULL);
  else if (g_file_test (path, G_FILE_TEST_EXISTS))
    g_ptr_array_add (paths, g_strdup (path));
  else if (strpbrk (pattern, "*?[") != NULL)
    append_folder (import, kind, folder, pattern, paths, NULL);
  else
    return conifer_set_setting_error (error, keys[kind], _ ("%s does not exist"), path);
  return paths->len > before
         || conifer_set_setting_error (error, keys[kind], _ ("no images found in %s"), path);
}

gboolean conifer_import_list_given (ConiferImport *import, GError **error) {
  for (ConiferFrameKind kind = CONIFER_FRAME_FLAT; kind <= CONIFER_FRAME_DARK; kind++) {
    const char *const *entries = kind == CONIFER_FRAME_FLAT ? import->options.flats : import->options.darks;
    if (entries == NULL)
      continue;
    import->given[kind] = g_ptr_array_new_with_free_func (g_free);
    for (; *entries != NULL; entries++)
      if (!append_given (import, kind, *entries, import->given[kind], error))
        return FALSE;
  }
  return TRUE;
}

/* By its name, its folder's, or a number that goes on from that of the last view. */
static gboolean was_taken_after (const char *path, const ConiferSeries *views) {
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *folder_name = g_path_get_basename (folder);
  g_autofree char *stem = conifer_path_stem (path);
  if (conifer_name_says_after_scan (stem)
      || (conifer_image_role (folder_name, NULL) == CONIFER_ROLE_FLAT
          && conifer_name_says_after_scan (folder_name)))
    return TRUE;
  const char *digits = stem + strlen (stem);
  while (digits > stem && g_ascii_isdigit (digits[-1]))
    digits--;
  guint n_views = conifer_series_length (views);
  return n_views > MAX_FLATS_NUMBERED_APART
         && g_ascii_strtod (digits, NULL) >= conifer_series_number (views, n_views - 1);
}

static int compare_paths (const void *a, const void *b) {
  return strverscmp (*(const char *const *) a, *(const char *const *) b);
}

static GPtrArray *files_of (const ConiferScan *scan, ConiferFrameKind kind) {
  return kind == CONIFER_FRAME_FLAT ? scan->flat_files : scan->dark_files;
}

static gboolean load (ConiferImport *import, ConiferFrameKind kind, GPtrArray *paths,
                      const ConiferSeries *views, GError **error) {
  ConiferScan *scan = import->scan;
  g_autoptr (GPtrArray) ordered = g_ptr_array_new ();
  guint n_frames_after = 0;
  g_ptr_array_sort (paths, compare_paths);
  for (int after = 0; after <= 1; after++)
    for (guint i = 0; i < paths->len; i++) {
      if (was_taken_after (paths->pdata[i], views) != after)
        continue;
      n_frames_after += after ? conifer_import_count_pages (import, "", paths->pdata[i]) : 0;
      g_ptr_array_add (ordered, paths->pdata[i]);
      g_ptr_array_add (files_of (scan, kind), g_strdup (paths->pdata[i]));
      conifer_import_use_file (import, paths->pdata[i]);
    }
  ConiferFrames *frames = conifer_frames_from_files (ordered, import->raw_model, CONIFER_ORDER_AS_GIVEN, NULL,
                                                     import->cancellable, error);
  if (!conifer_import_take_frames (import, kind, frames, error))
    return FALSE;
  GArray *places = scan->flat_places;
  for (guint i = places->len - MIN (n_frames_after, places->len);
       kind == CONIFER_FRAME_FLAT && i < places->len; i++)
    g_array_index (places, int, i) = scan->n_views;
  return TRUE;
}

/* A fault of the files becomes one of the setting, and the advice follows it. */
static gboolean blame_setting (ConiferFrameKind kind, const GError *cause, const char *advice,
                               GError **error) {
  if (cause->domain == CONIFER_ERROR)
    return conifer_set_setting_error (error, keys[kind], "%s%s", cause->message, advice);
  g_propagate_error (error, g_error_copy (cause));
  return FALSE;
}

gboolean conifer_import_load_given (ConiferImport *import, GError **error) {
  for (ConiferFrameKind kind = CONIFER_FRAME_FLAT; kind <= CONIFER_FRAME_DARK; kind++) {
    g_autoptr (GError) cause = NULL;
    GPtrArray *paths = import->given[kind];
    if (paths != NULL && paths->len > 0 && !load (import, kind, paths, NULL, &cause))
      return blame_setting (kind, cause, "", error);
  }
  return TRUE;
}

static void append_named (const ConiferImport *import, ConiferFrameKind kind, const char *folder,
                          GPtrArray *paths) {
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (g_free);
  append_folder (import, kind, folder, "*", all, NULL);
  for (guint i = 0; i < all->len; i++) {
    g_autofree char *name = g_path_get_basename (all->pdata[i]);
    if (conifer_image_role (name, NULL) == roles[kind])
      g_ptr_array_add (paths, g_strdup (all->pdata[i]));
  }
}

static void append_subfolders (ConiferImport *import, ConiferFrameKind kind, const char *parent,
                               const char *projection_folder, const char *view_name, GPtrArray *paths) {
  g_autoptr (GPtrArray) names = conifer_list_neighbours (parent, view_name);
  g_autoptr (GPtrArray) further = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *path = g_build_filename (parent, names->pdata[i], NULL);
    if (g_str_equal (path, projection_folder) || !g_file_test (path, G_FILE_TEST_IS_DIR))
      continue;
    if (conifer_image_role (names->pdata[i], NULL) == roles[kind])
      append_folder (import, kind, path, NULL, strchr (names->pdata[i], '.') ? further : paths, NULL);
    else if (conifer_name_says_calibration (names->pdata[i]))
      append_named (import, kind, path, further);
  }
  if (paths->len == 0 && further->len > 0 && !conifer_import_keeps_old_fault (import))
    g_ptr_array_extend_and_steal (paths, g_steal_pointer (&further));
  /* Pictures there are previews, unless the views are such. */
  for (guint i = paths->len; i-- > 0;) {
    const ConiferImageFormat *format = conifer_image_format_named (paths->pdata[i]);
    if (format != NULL && format->is_picture && format != conifer_image_format_named (view_name))
      g_ptr_array_remove_index (paths, i);
  }
}

/* A name alone is weak evidence, so an image of another size is passed over, and the user told. */
static void drop_misfits (ConiferImport *import, ConiferFrameKind kind, GPtrArray *paths) {
  const ConiferScan *scan = import->scan;
  g_autoptr (GPtrArray) misfits = g_ptr_array_new_with_free_func (g_free);
  for (guint i = paths->len; i-- > 0;) {
    g_autoptr (ConiferImageFile) file = conifer_image_file_open (paths->pdata[i], import->raw_model, NULL);
    const ConiferPage *page = file != NULL && file->pages->len > 0 ? conifer_image_file_page (file, 0) : NULL;
    if (page != NULL && (page->columns != scan->columns || page->rows != scan->rows))
      g_ptr_array_add (misfits, g_ptr_array_steal_index_fast (paths, i));
  }
  g_autofree char *summary = conifer_names_summarise (misfits);
  if (misfits->len > 0)
    conifer_import_warn (import, _ ("Not used for %s, as their size is not that of the projections: %s"),
                         keys[kind], summary);
}

static GPtrArray *take_named (const char *folder, GPtrArray *names, ConiferImageRole role,
                              const char *projection_name) {
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  for (guint i = names->len; i-- > 0;)
    if (conifer_image_role (names->pdata[i], projection_name) == role) {
      g_ptr_array_add (paths, g_build_filename (folder, names->pdata[i], NULL));
      g_ptr_array_remove_index (names, i);
    }
  return paths;
}

/* TIFFs serve views of another format only where that has none. */
static void prefer_format (GPtrArray *paths, const char *view_name) {
  guint n_tiffs = 0;
  for (guint i = 0; i < paths->len; i++)
    n_tiffs += conifer_path_is_tiff (paths->pdata[i]);
  if (n_tiffs < paths->len && !conifer_path_is_tiff (view_name) && !conifer_path_is_raw (view_name))
    for (guint i = paths->len; i-- > 0;)
      if (conifer_path_is_tiff (paths->pdata[i]))
        g_ptr_array_remove_index_fast (paths, i);
}

/* The length of the stack's stem if the file's name goes on from it, else 0. */
static size_t shared_stem_length (const char *path, const char *stack_name) {
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *stem = conifer_path_stem (stack_name);
  return conifer_name_derives_from (name, stack_name) ? strlen (stem) : 0;
}

/* Where stacks share a folder, bone_dark.tif is that of bone.tif alone, and dark.tif that of the rest. */
static void keep_the_stacks_own (GPtrArray *paths, const char *stack_name, const GPtrArray *other_names) {
  g_autoptr (GPtrArray) own = g_ptr_array_new_with_free_func (g_free);
  for (guint i = paths->len; i-- > 0;) {
    size_t ours = shared_stem_length (paths->pdata[i], stack_name), theirs = 0;
    for (guint other = 0; other < MIN (other_names->len, MAX_STACKS_IN_A_FOLDER); other++)
      theirs = MAX (theirs, shared_stem_length (paths->pdata[i], other_names->pdata[other]));
    if (ours > theirs)
      g_ptr_array_add (own, g_ptr_array_steal_index_fast (paths, i));
    else if (theirs > 0)
      g_ptr_array_remove_index_fast (paths, i);
  }
  if (own->len > 0)
    g_ptr_array_extend_and_steal (g_ptr_array_remove_range (paths, 0, paths->len), g_steal_pointer (&own));
}

/* Whoever opens one file does not expect its neighbours to be read. */
static void announce (ConiferImport *import, ConiferFrameKind kind, const char *stack_name) {
  g_autofree char *names = conifer_paths_summarise (files_of (import->scan, kind));
  conifer_import_warn (import,
                       kind == CONIFER_FRAME_FLAT
                           ? _ ("Taken by name as the flats of %s: %s. If they are not, give “flat none”.")
                           : _ ("Taken by name as the darks of %s: %s. If they are not, give “dark none”."),
                       stack_name, names);
}

gboolean conifer_import_find_references (ConiferImport *import, const char *folder,
                                         const ConiferSeries *views, GPtrArray *other_names, GError **error) {
  gboolean is_stack = conifer_series_length (views) == 1;
  for (ConiferFrameKind kind = CONIFER_FRAME_FLAT; kind <= CONIFER_FRAME_DARK; kind++) {
    if (import->given[kind] != NULL)
      continue;
    g_autoptr (GPtrArray) paths =
        take_named (folder, other_names, roles[kind], conifer_series_name (views, 0));
    if (is_stack)
      keep_the_stacks_own (paths, conifer_series_name (views, 0), other_names);
    prefer_format (paths, conifer_series_name (views, 0));
    if (paths->len == 0)
      append_subfolders (import, kind, import->folder, folder, conifer_series_name (views, 0), paths);
    drop_misfits (import, kind, paths);
    if (paths->len == 0)
      continue;
    g_autoptr (GError) cause = NULL;
    if (!load (import, kind, paths, views, &cause))
      return blame_setting (kind, cause, _ (". It was taken for its name; give the right files, or none"),
                            error);
    if (is_stack)
      announce (import, kind, conifer_series_name (views, 0));
  }
  return TRUE;
}
