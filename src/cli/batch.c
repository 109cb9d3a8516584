#include "cli/batch.h"

#include "settings/paths.h"
#include "settings/project.h"

static char *name_of (const char *input) {
  g_autofree char *path = conifer_path_absolute (input, NULL);
  if (strchr (strrchr (path, '/'), '*') || g_str_has_suffix (path, "/" CONIFER_FOLDER_PROJECT))
    *strrchr (path, '/') = '\0';
  const char *suffix = conifer_path_suffix (path);
  if (suffix)
    path[suffix - path] = '\0';
  return g_path_get_basename (path);
}

GStrv conifer_batch_names (const char *const *inputs) {
  GStrv names = g_new0 (char *, g_strv_length ((char **) inputs) + 1);
  /* For each name in use, the last number that was tried after it. */
  g_autoptr (GHashTable) repeats = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  for (int i = 0; inputs[i]; i++) {
    g_autofree char *plain = name_of (inputs[i]);
    names[i] = g_strdup (plain);
    for (int *repeat = g_hash_table_lookup (repeats, plain); g_hash_table_contains (repeats, names[i]);) {
      g_free (names[i]);
      names[i] = g_strdup_printf ("%s-%d", plain, ++*repeat);
    }
    g_hash_table_insert (repeats, names[i], g_memdup2 (&(int){ 1 }, sizeof (int)));
  }
  return names;
}

char *conifer_batch_path (const char *pattern, const char *name, const char *suffix, gboolean several) {
  g_autoptr (GString) path = g_string_new (pattern);
  const char *own_suffix = conifer_path_suffix (pattern);
  if (g_string_replace (path, "{name}", name, 0) > 0 || !several)
    return g_strdup (path->str);
  if (own_suffix)
    return g_strdup_printf ("%.*s-%s%s", (int) (own_suffix - pattern), pattern, name, own_suffix);
  g_autofree char *file = g_strconcat (name, suffix, NULL);
  return g_build_filename (pattern, file, NULL);
}
