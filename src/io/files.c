#include "io/files.h"

#include "io/file-error.h"
#include "io/input-limits.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { NAMES_IN_A_SUMMARY = 8 };

int conifer_file_open (const char *path, guint64 *n_bytes, GError **error) {
  struct stat status;
  int descriptor = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    conifer_fail_reading (error, path);
    return -1;
  }
  if (fstat (descriptor, &status) != 0 || !S_ISREG (status.st_mode)) {
    close (descriptor);
    conifer_fail_input (error, path, _ ("is not a regular file"));
    return -1;
  }
  if (n_bytes != NULL)
    *n_bytes = (guint64) status.st_size;
  return descriptor;
}

gboolean conifer_file_read_at (int descriptor, const char *path, guint64 offset, void *bytes, size_t n_bytes,
                               GError **error) {
  for (size_t done = 0; done < n_bytes;) {
    ssize_t got = pread (descriptor, (char *) bytes + done, n_bytes - done, (off_t) (offset + done));
    if (got == 0)
      return conifer_fail_input (error, path, _ ("the file is cut short"));
    if (got < 0 && errno != EINTR)
      return conifer_fail_reading (error, path);
    done += (size_t) MAX (got, 0);
  }
  return TRUE;
}

gboolean conifer_file_load_at (const char *path, guint64 offset, void *bytes, size_t n_bytes,
                               GError **error) {
  int descriptor = conifer_file_open (path, NULL, error);
  if (descriptor < 0)
    return FALSE;
  gboolean done = conifer_file_read_at (descriptor, path, offset, bytes, n_bytes, error);
  close (descriptor);
  return done;
}

gboolean conifer_path_ends_with (const char *path, ...) {
  size_t length = strlen (path);
  gboolean found = FALSE;
  va_list endings;
  va_start (endings, path);
  /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it is started on the line above */
  for (const char *ending; !found && (ending = va_arg (endings, const char *)) != NULL;)
    found = length >= strlen (ending) && g_ascii_strcasecmp (path + length - strlen (ending), ending) == 0;
  va_end (endings);
  return found;
}

gboolean conifer_path_is_tiff (const char *path) {
  return conifer_path_ends_with (path, ".tif", ".tiff", NULL);
}

gboolean conifer_path_is_raw (const char *path) {
  return conifer_path_ends_with (path, ".raw", ".bin", NULL);
}

char *conifer_path_stem (const char *path) {
  char *stem = g_path_get_basename (path), *dot = strrchr (stem, '.');
  if (dot != NULL)
    *dot = '\0';
  return stem;
}

gboolean conifer_name_derives_from (const char *name, const char *original) {
  g_autofree char *stem = conifer_path_stem (original);
  return g_str_has_prefix (name, stem) && !g_ascii_isalnum (name[strlen (stem)]);
}

static int compare_names (const void *a, const void *b) {
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

GPtrArray *conifer_folder_list (const char *folder, GError **error) {
  DIR *listing = opendir (folder);
  if (listing == NULL) {
    conifer_fail_reading (error, folder);
    return NULL;
  }
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  for (struct dirent *entry; names->len <= CONIFER_MAX_FOLDER_ENTRIES && (entry = readdir (listing)) != NULL;)
    if (entry->d_name[0] != '.')
      g_ptr_array_add (names, g_strdup (entry->d_name));
  closedir (listing);
  if (names->len > CONIFER_MAX_FOLDER_ENTRIES) {
    conifer_fail_input (error, folder, _ ("holds more than %d files"), CONIFER_MAX_FOLDER_ENTRIES);
    return NULL;
  }
  g_ptr_array_sort (names, compare_names);
  return g_steal_pointer (&names);
}

char *conifer_folder_find (const char *folder, const char *name) {
  g_autofree char *exact = g_build_filename (folder, name, NULL);
  if (g_file_test (exact, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&exact);
  g_autoptr (GPtrArray) names = conifer_folder_list (folder, NULL);
  for (guint i = 0; names != NULL && i < names->len; i++)
    if (g_ascii_strcasecmp (names->pdata[i], name) == 0)
      return g_build_filename (folder, names->pdata[i], NULL);
  return NULL;
}

char *conifer_names_summarise (const GPtrArray *names) {
  g_autoptr (GString) text = g_string_new (NULL);
  for (guint i = 0; i < MIN (names->len, NAMES_IN_A_SUMMARY); i++)
    g_string_append_printf (text, "%s%s", i > 0 ? ", " : "", (const char *) names->pdata[i]);
  if (names->len > NAMES_IN_A_SUMMARY)
    /* Translators: ends a list of file names. */
    g_string_append_printf (text, _ (" and %u more"), names->len - NAMES_IN_A_SUMMARY);
  return g_utf8_make_valid (text->str, -1);
}

char *conifer_paths_summarise (const GPtrArray *paths) {
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < paths->len; i++)
    g_ptr_array_add (names, g_path_get_basename (paths->pdata[i]));
  return conifer_names_summarise (names);
}

gboolean conifer_check_free_space (const char *folder, const char *output_path, guint64 n_bytes,
                                   GError **error) {
  struct statvfs disk;
  if (statvfs (folder, &disk) != 0 || disk.f_blocks == 0 || n_bytes / MAX (disk.f_frsize, 1) < disk.f_bavail)
    return TRUE;
  g_autofree char *needed = g_format_size (n_bytes);
  g_autofree char *available = g_format_size ((guint64) disk.f_bavail * disk.f_frsize);
  return conifer_fail_output (
      error, output_path, _ ("not enough space: it needs %s, and the disk has %s free"), needed, available);
}
