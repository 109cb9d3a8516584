#include "settings/paths.h"

#include "io/volumes/volume-format.h"

#include <glib/gstdio.h>

char *conifer_path_absolute (const char *path, const char *folder) {
  g_autofree char *joined =
      folder && !g_path_is_absolute (path) ? g_build_filename (folder, path, NULL) : g_strdup (path);
  for (size_t length = strlen (joined); length > 1 && joined[length - 1] == '/'; length--)
    joined[length - 1] = '\0';
  g_autofree char *parent = g_path_get_dirname (joined);
  g_autofree char *name = g_path_get_basename (joined);
  g_autofree char *real_parent = realpath (parent, NULL);
  return real_parent ? g_canonicalize_filename (name, real_parent) : g_canonicalize_filename (joined, NULL);
}

char *conifer_path_relative (const char *path, const char *folder) {
  g_auto (GStrv) to = g_strsplit (path + 1, "/", -1);
  g_auto (GStrv) from = g_strsplit (folder + 1, "/", -1);
  int shared = 0;
  while (to[shared] && from[shared] && g_str_equal (to[shared], from[shared]))
    shared++;
  GString *relative = g_string_new (NULL);
  for (int i = shared; from[i]; i++)
    g_string_append (relative, "../");
  g_autofree char *rest = g_strjoinv ("/", to + shared);
  g_string_append (relative, relative->len || *rest ? rest : ".");
  return g_string_free (relative, FALSE);
}

gboolean conifer_path_same_file (const char *a, const char *b) {
  GStatBuf first, second;
  return a && b && g_stat (a, &first) == 0 && g_stat (b, &second) == 0 && first.st_dev == second.st_dev
         && first.st_ino == second.st_ino;
}

static const char *find_suffix (const char *path, gboolean folder) {
  const char *dot = conifer_volume_ending (path, folder);
  if (dot == NULL && !folder)
    dot = strrchr (path, '.');
  return dot && dot > path && dot[-1] != '/' && !strchr (dot, '/') ? dot : NULL;
}

const char *conifer_path_suffix (const char *path) {
  return find_suffix (path, g_file_test (path, G_FILE_TEST_IS_DIR));
}

/* A folder's is as if it were "NAME.slices". */
static char *path_by_whole_name (const char *stem, const char *suffix, const char *ending) {
  return g_strconcat (stem, *suffix ? suffix : ".slices", ending, NULL);
}

static gboolean exists (const char *path) {
  return g_file_test (path, G_FILE_TEST_EXISTS);
}

static gboolean has_output (const char *stem, const char *suffix) {
  g_autofree char *path = g_strconcat (stem, *suffix ? suffix : "/slice_0000.tif", NULL);
  return exists (path);
}

static gboolean has_short_name (const char *stem, const char *suffix, const char *ending) {
  g_autofree char *its_own = path_by_whole_name (stem, suffix, ending);
  return has_output (stem, suffix) && !exists (its_own);
}

/* Whether an output of this stem relies on the short name. */
static gboolean short_name_is_taken (const char *stem, const char *ending) {
  for (const ConiferVolumeFormat *const *format = conifer_volume_formats (); *format != NULL; format++)
    for (const char *const *suffix = (*format)->endings; *suffix != NULL; suffix++)
      if (has_short_name (stem, *suffix, ending))
        return TRUE;
  return has_short_name (stem, "", ending);
}

char *conifer_path_beside (const char *output, const char *ending) {
  g_autofree char *stem = conifer_path_absolute (output, NULL);
  const char *dot =
      find_suffix (stem, g_str_has_suffix (output, "/") || g_file_test (stem, G_FILE_TEST_IS_DIR));
  g_autofree char *suffix = g_strdup (dot ? dot : "");
  stem[strlen (stem) - strlen (suffix)] = '\0';
  g_autofree char *short_name = g_strconcat (stem, ending, NULL);
  g_autofree char *long_name = path_by_whole_name (stem, suffix, ending);
  gboolean is_second =
      !has_output (stem, suffix) && exists (short_name) && short_name_is_taken (stem, ending);
  return is_second || exists (long_name) ? g_steal_pointer (&long_name) : g_steal_pointer (&short_name);
}
