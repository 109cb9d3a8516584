#include "base/module-file.h"

#include "base/error.h"
#include "config.h"

#include <dlfcn.h>
#include <glib/gi18n-lib.h>
#include <gmodule.h>
#include <link.h>
#include <sys/stat.h>

/* Programs lie up to this many folders below the top of a build tree. */
enum { BUILD_DEPTH = 3 };

/* The program or the library that holds this code. */
static char *find_self (void) {
  static const char anchor;
  Dl_info info;
  struct link_map *object = NULL;
  if (dladdr1 (&anchor, &info, (void **) &object, RTLD_DL_LINKMAP) && object->l_name[0] != '\0')
    return g_canonicalize_filename (object->l_name, NULL);
  return g_file_read_link ("/proc/self/exe", NULL);
}

/* A program under a shared folder must not run what someone else has put there. */
static gboolean has_owner (const char *path, uid_t owner) {
  struct stat module;
  return stat (path, &module) == 0 && module.st_uid == owner;
}

/* Beside this code, as in a wheel; or in the build tree above it. */
static char *find_nearby (const ConiferModuleFile *file) {
  g_autofree char *folder = find_self ();
  struct stat self;
  if (folder == NULL || stat (folder, &self) != 0)
    return NULL;
  for (int depth = 0; depth <= BUILD_DEPTH; depth++) {
    g_autofree char *child = g_steal_pointer (&folder);
    folder = g_path_get_dirname (child);
    g_autofree char *beside = g_build_filename (folder, file->file_name, NULL);
    g_autofree char *built = g_build_filename (folder, file->build_folder, file->file_name, NULL);
    if (depth == 0 && has_owner (beside, self.st_uid))
      return g_steal_pointer (&beside);
    if (has_owner (built, self.st_uid))
      return g_steal_pointer (&built);
  }
  return NULL;
}

static char *find (const ConiferModuleFile *file) {
  const char *chosen = g_getenv (file->variable);
  if (chosen != NULL)
    return g_strdup (chosen);
  char *nearby = find_nearby (file);
  return nearby != NULL ? nearby : g_build_filename (CONIFER_MODULE_DIR, file->file_name, NULL);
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
