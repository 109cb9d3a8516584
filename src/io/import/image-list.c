#include "io/import/image-list.h"

#include "io/files.h"
#include "io/import/image-role.h"
#include "io/import/series.h"

#include <fnmatch.h>

enum { A_FEW = 8 };

static gboolean is_of_format (const char *folder, const char *name, const ConiferImageFormat *format) {
  const ConiferImageFormat *named = conifer_image_format_named (name);
  if (format == NULL)
    return named == &conifer_tiff_format || conifer_path_is_raw (name);
  if (named != NULL || !format->orders_itself || conifer_path_is_raw (name))
    return named == format;
  g_autofree char *path = g_build_filename (folder, name, NULL);
  return conifer_image_format_of (path) == format;
}

GPtrArray *conifer_names_of_format (const char *folder, const GPtrArray *names,
                                    const ConiferImageFormat *format) {
  GPtrArray *images = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < names->len; i++)
    if (is_of_format (folder, names->pdata[i], format))
      g_ptr_array_add (images, g_strdup (names->pdata[i]));
  return images;
}

/* How many images the longest series has, or else the deepest of the first few files. */
static guint count_depth (const char *folder, const GPtrArray *names) {
  g_autoptr (ConiferSeries) series = conifer_series_find_longest (names);
  guint depth = conifer_series_length (series);
  for (guint i = 0; i < MIN (names->len, A_FEW) && depth < A_FEW; i++) {
    g_autofree char *path = g_build_filename (folder, names->pdata[i], NULL);
    g_autoptr (ConiferImageFile) file = conifer_image_file_open (path, NULL, NULL);
    if (file != NULL && file->pages->len > 1)
      depth = MAX (depth, MAX (file->pages->len, CONIFER_SHORTEST_PLAUSIBLE_SERIES));
  }
  return depth;
}

static GPtrArray *choose_format (const char *folder, const GPtrArray *names, ConiferListing listing) {
  GPtrArray *best = conifer_names_of_format (folder, names, &conifer_tiff_format);
  if (best->len == names->len)
    return best;
  g_autoptr (GPtrArray) plain = conifer_names_without_role (best, NULL);
  if (count_depth (folder, plain) >= CONIFER_SHORTEST_PLAUSIBLE_SERIES)
    return best;
  /* A lone TIFF may be a sinogram, and a few pictures do not outweigh it. */
  guint best_depth = count_depth (folder, best);
  best_depth = MAX (best_depth, plain->len > 0 ? A_FEW : 0);
  g_autoptr (GPtrArray) wanted = g_ptr_array_new ();
  for (guint i = 0; i < names->len; i++)
    if (listing == CONIFER_LIST_ALL || conifer_image_role (names->pdata[i], NULL) != CONIFER_ROLE_DERIVED)
      g_ptr_array_add (wanted, names->pdata[i]);
  for (const ConiferImageFormat *const *format = conifer_image_formats () + 1; *format != NULL; format++) {
    if ((*format)->volumes_only)
      continue;
    g_autoptr (GPtrArray) images = conifer_names_of_format (folder, wanted, *format);
    guint depth = count_depth (folder, images);
    if (depth > best_depth) {
      g_ptr_array_unref (best);
      best = g_steal_pointer (&images);
      best_depth = depth;
    }
  }
  return best;
}

GPtrArray *conifer_list_images (const char *folder, const char *pattern, ConiferListing listing,
                                GError **error) {
  g_autoptr (GPtrArray) names = conifer_folder_list (folder, error);
  if (names == NULL)
    return NULL;
  g_autoptr (GPtrArray) matching = g_ptr_array_new ();
  for (guint i = 0; i < names->len; i++)
    if (pattern == NULL || fnmatch (pattern, names->pdata[i], 0) == 0)
      g_ptr_array_add (matching, names->pdata[i]);
  return listing == CONIFER_LIST_RAW ? conifer_names_of_format (folder, matching, NULL)
                                     : choose_format (folder, matching, listing);
}
