#include "base/module-file.h"

#include "base/error.h"
#include "config.h"

#include <glib/gi18n-lib.h>
#include <gmodule.h>
#include <sys/stat.h>

/* Programs lie up to this many folders below the top of a build tree. */
enum { BUILD_DEPTH = 3 };

static char *find_in_build_tree (const ConiferModuleFile *file) {
  g_autofree char *folder = g_file_read_link ("/proc/self/exe", NULL);
  struct stat program, module;
  if (folder == NULL || stat (folder, &program) != 0)
    return NULL;
  for (int depth = 0; depth <= BUILD_DEPTH; depth++) {
    g_autofree char *child = g_steal_pointer (&folder);
    folder = g_path_get_dirname (child);
    g_autofree char *path = g_build_filename (folder, file->build_folder, file->file_name, NULL);
    /* A program under a shared folder must not run what someone else has put there. */
    if (stat (path, &module) == 0 && module.st_uid == program.st_uid)
      return g_steal_pointer (&path);
  }
  return NULL;
}

static char *find (const ConiferModuleFile *file) {
  const char *chosen = g_getenv (file->variable);
  if (chosen != NULL)
    return g_strdup (chosen);
  char *built = find_in_build_tree (file);
  return built != NULL ? built : g_build_filename (CONIFER_MODULE_DIR, file->file_name, NULL);
}

const void *conifer_module_file_load (const ConiferModuleFile *file, GError **error) {
  g_autofree char *path = find (file);
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR)) {
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_NOENT, _ ("%s is missing"), path);
    return NULL;
  }
  GModule *module = g_module_open (path, 0);
  const void *(*entry) (void) = NULL;
  if (module == NULL || !g_module_symbol (module, file->entry, (gpointer *) &entry)) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE, g_module_error ());
    return NULL;
  }
  g_module_make_resident (module);
  return entry ();
}
