/* Which of a folder's series of images is the scan. */
#include "io/file-error.h"
#include "io/files.h"
#include "io/import/image-role.h"
#include "io/import/import.h"

#include <glib/gi18n-lib.h>

guint conifer_import_count_pages (const ConiferImport *import, const char *folder, const char *name) {
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autoptr (ConiferImageFile) file = conifer_image_file_open (path, import->raw_model, NULL);
  return file != NULL ? file->pages->len : 0;
}

gboolean conifer_import_could_be_scan (const ConiferImport *import, const char *folder,
                                       const ConiferSeries *series) {
  if (series == NULL)
    return FALSE;
  if (conifer_series_length (series) >= CONIFER_SHORTEST_PLAUSIBLE_SERIES || import->options.sinograms)
    return TRUE;
  const char *name = conifer_series_name (series, 0);
  return conifer_path_is_raw (name) || conifer_import_count_pages (import, folder, name) > 1;
}

/* The longest series if it could be a scan, else the first file that could be one by itself, else NULL. */
static ConiferSeries *find_plausible (const ConiferImport *import, const char *folder,
                                      const GPtrArray *names) {
  g_autoptr (ConiferSeries) longest = conifer_series_find_longest (names);
  if (conifer_import_could_be_scan (import, folder, longest))
    return g_steal_pointer (&longest);
  for (guint i = 0; i < names->len; i++) {
    g_autoptr (ConiferSeries) alone = conifer_series_of_one (names->pdata[i]);
    if (conifer_import_could_be_scan (import, folder, alone))
      return g_steal_pointer (&alone);
  }
  return NULL;
}

/* The longest series that is not named as flats, darks or slices; failing that, the longest. */
static ConiferSeries *find_best (const ConiferImport *import, const char *folder, const GPtrArray *names) {
  g_autoptr (ConiferSeries) longest = conifer_series_find_longest (names);
  if (conifer_image_role (conifer_series_name (longest, 0), NULL) == CONIFER_ROLE_UNKNOWN
      && conifer_import_could_be_scan (import, folder, longest))
    return g_steal_pointer (&longest);
  g_autoptr (GPtrArray) plain_names = conifer_names_without_role (names, NULL);
  ConiferSeries *plain = find_plausible (import, folder, plain_names);
  return plain != NULL ? plain : g_steal_pointer (&longest);
}

ConiferSeries *conifer_import_choose_series (const ConiferImport *import, const char *folder,
                                             const GPtrArray *names, GError **error) {
  g_autoptr (ConiferSeries) chosen = find_best (import, folder, names);
  g_autoptr (GPtrArray) others = conifer_series_others (chosen, names);
  g_autoptr (GPtrArray) rival_names = conifer_names_without_role (others, conifer_series_name (chosen, 0));
  g_autoptr (ConiferSeries) rival = conifer_import_could_be_scan (import, folder, chosen)
                                        ? find_plausible (import, folder, rival_names)
                                        : conifer_series_find_longest (rival_names);
  if (2 * conifer_series_length (rival) <= conifer_series_length (chosen))
    return g_steal_pointer (&chosen);
  g_autofree char *first = conifer_series_pattern (chosen);
  g_autofree char *second = conifer_series_pattern (rival);
  g_autofree char *example = g_build_filename (folder, first, NULL);
  conifer_fail_input (error, folder, _ ("holds more than one scan, %s and %s; open one of them, as “%s”"),
                      first, second, example);
  return NULL;
}
