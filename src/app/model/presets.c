#include "app/model/presets.h"

#include <gio/gio.h>

static char *folder_path (void) {
  return g_build_filename (g_get_user_config_dir (), "conifer", "presets", NULL);
}

char *conifer_preset_path (const char *name) {
  g_autofree char *folder = folder_path (), *escaped = g_uri_escape_string (name, " ,()+", TRUE);
  return g_strconcat (folder, G_DIR_SEPARATOR_S, escaped, CONIFER_PROJECT_SUFFIX, NULL);
}

gboolean conifer_preset_exists (const char *name) {
  g_autofree char *path = conifer_preset_path (name);
  return g_file_test (path, G_FILE_TEST_EXISTS);
}

static int compare_names (gconstpointer a, gconstpointer b) {
  return g_utf8_collate (*(char *const *) a, *(char *const *) b);
}

GStrv conifer_presets_list (void) {
  g_autofree char *folder = folder_path ();
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  GPtrArray *names = g_ptr_array_new ();
  for (const char *file = NULL; entries && (file = g_dir_read_name (entries));) {
    g_autofree char *name = g_str_has_suffix (file, CONIFER_PROJECT_SUFFIX)
                                ? g_uri_unescape_segment (file, strrchr (file, '.'), NULL)
                                : NULL;
    if (name && g_utf8_validate (name, -1, NULL) && conifer_preset_exists (name))
      g_ptr_array_add (names, g_steal_pointer (&name));
  }
  g_ptr_array_sort (names, compare_names);
  g_ptr_array_add (names, NULL);
  return (GStrv) g_ptr_array_free (names, FALSE);
}

gboolean conifer_preset_save (const char *name, const ConiferProject *preset, GError **error) {
  g_autofree char *folder = folder_path (), *path = conifer_preset_path (name);
  g_mkdir_with_parents (folder, 0700);
  return conifer_project_write (preset, path, TRUE, error);
}

static GFile *file_of (const char *name) {
  g_autofree char *path = conifer_preset_path (name);
  return g_file_new_for_path (path);
}

gboolean conifer_preset_rename (const char *name, const char *new_name, GError **error) {
  g_autoptr (GFile) from = file_of (name), to = file_of (new_name);
  return g_file_move (from, to, G_FILE_COPY_OVERWRITE, NULL, NULL, NULL, error);
}

gboolean conifer_preset_delete (const char *name, GError **error) {
  g_autoptr (GFile) file = file_of (name);
  return g_file_delete (file, NULL, error);
}
