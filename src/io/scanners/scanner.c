#include "io/scanners/scanner.h"

#include "io/file-error.h"
#include "io/files.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>
#include <sys/stat.h>

/* A folder may have a note beside every image. */
enum { MAX_FILES_SEARCHED = 64, MAX_BYTES_SEARCHED = 8 << 20, MAX_TIFFS_BESIDE_A_CONTAINER = 2 };

/* In order of preference, for a folder that has several. */
static const ConiferScanner *const scanners[] = {
  &conifer_nikon,   &conifer_bruker, &conifer_waygate,  &conifer_rx_solutions, &conifer_flexray_geom,
  &conifer_flexray, &conifer_rtk,    &conifer_helsinki, &conifer_zeiss,        &conifer_hdf5,
};

static gboolean ends_with_any (const char *name, const char *const *endings) {
  while (*endings != NULL && !conifer_path_ends_with (name, *endings, NULL))
    endings++;
  return *endings != NULL;
}

static gboolean has_signature (const ConiferScanner *scanner, const char *path) {
  struct stat status;
  if (stat (path, &status) != 0 || !S_ISREG (status.st_mode))
    return FALSE;
  if (scanner->signatures[0] == NULL)
    return TRUE;
  g_autofree char *text = status.st_size <= MAX_BYTES_SEARCHED ? conifer_text_load (path, NULL) : NULL;
  g_autofree char *lower = g_ascii_strdown (text != NULL ? text : "", -1);
  for (const char *const *signature = scanner->signatures; *signature != NULL; signature++)
    if (strstr (lower, *signature) != NULL)
      return TRUE;
  return FALSE;
}

static GPtrArray *list_its_files (const ConiferScanner *scanner, const char *folder, const GPtrArray *names) {
  GPtrArray *found = g_ptr_array_new ();
  for (guint i = 0, searched = 0; i < names->len && searched < MAX_FILES_SEARCHED; i++) {
    if (!ends_with_any (names->pdata[i], scanner->endings))
      continue;
    g_autofree char *path = g_build_filename (folder, names->pdata[i], NULL);
    if (has_signature (scanner, path))
      g_ptr_array_add (found, names->pdata[i]);
    searched++;
  }
  return found;
}

/* The file from which a companion has its name; else the one from which all the others have theirs. */
static const char *choose_file (const GPtrArray *found, const char *companion) {
  const char *chosen = NULL;
  for (guint i = 0; companion != NULL && i < found->len; i++)
    if (conifer_name_derives_from (companion, found->pdata[i])
        && (chosen == NULL || conifer_name_derives_from (found->pdata[i], chosen)))
      chosen = found->pdata[i];
  for (guint i = 0; chosen == NULL && i < found->len; i++) {
    guint derived = 0;
    while (derived < found->len && conifer_name_derives_from (found->pdata[derived], found->pdata[i]))
      derived++;
    chosen = derived == found->len ? found->pdata[i] : NULL;
  }
  return chosen;
}

static guint count_tiffs (const GPtrArray *names) {
  guint count = 0;
  for (guint i = 0; i < names->len; i++)
    count += conifer_path_is_tiff (names->pdata[i]);
  return count;
}

static gboolean search_folder (const char *folder, const char *companion, const ConiferScanner **scanner,
                               char **path, GError **error) {
  g_autoptr (GPtrArray) names = conifer_folder_list (folder, error);
  if (names == NULL)
    return FALSE;
  for (size_t i = 0; i < G_N_ELEMENTS (scanners); i++) {
    if (companion != NULL ? !ends_with_any (companion, scanners[i]->companions)
                          : scanners[i]->holds_images && count_tiffs (names) > MAX_TIFFS_BESIDE_A_CONTAINER)
      continue;
    g_autoptr (GPtrArray) found = list_its_files (scanners[i], folder, names);
    if (found->len == 0)
      continue;
    const char *chosen = scanners[i]->any_will_do ? found->pdata[0] : choose_file (found, companion);
    if (chosen == NULL) {
      g_autofree char *summary = conifer_names_summarise (found);
      return conifer_fail_input (error, folder, _ ("holds more than one scan; open one of %s"), summary);
    }
    *scanner = scanners[i];
    *path = g_build_filename (folder, chosen, NULL);
    break;
  }
  return TRUE;
}

gboolean conifer_scanner_find (const char *input, const ConiferScanner **scanner, char **path,
                               GError **error) {
  if (g_file_test (input, G_FILE_TEST_IS_DIR))
    return search_folder (input, NULL, scanner, path, error);
  gboolean is_companion = FALSE;
  for (size_t i = 0; i < G_N_ELEMENTS (scanners); i++) {
    is_companion |= ends_with_any (input, scanners[i]->companions);
    if (ends_with_any (input, scanners[i]->endings) && has_signature (scanners[i], input)) {
      *scanner = scanners[i];
      *path = g_strdup (input);
      return TRUE;
    }
  }
  g_autofree char *folder = g_path_get_dirname (input);
  g_autofree char *name = g_path_get_basename (input);
  if (is_companion && !search_folder (folder, name, scanner, path, error))
    return FALSE;
  if (*scanner != NULL
      || !(is_companion || conifer_path_ends_with (input, ".log", ".txt", ".xml", ".csv", NULL)))
    return TRUE;
  g_autofree char *text = conifer_text_load (input, error);
  return text != NULL
         && conifer_fail_input (error, input,
                                _ ("is not a scanner's file of a known kind, and none lies beside it"));
}

/* Matches a whole name, or the start of a numbered file's, with any accented letter for each lost one. */
static GRegex *match_lost_letters (const char *stated) {
  g_autofree char *escaped = g_regex_escape_string (stated, -1);
  g_autoptr (GString) pattern = g_string_new (escaped);
  g_string_replace (pattern, "\ufffd", "[a-z]?(?>[\\x80-\\xff][\\x80-\\xbf]*)", 0);
  g_string_append (pattern, "(?=$|.*\\d\\.)");
  return g_regex_new (pattern->str, G_REGEX_RAW | G_REGEX_ANCHORED | G_REGEX_CASELESS, 0, NULL);
}

char *conifer_scanner_name_on_disk (const ConiferImport *import, const char *subfolder, const char *stated) {
  if (stated == NULL || strstr (stated, "\ufffd") == NULL || strlen (stated) > NAME_MAX)
    return stated != NULL ? g_strdup (stated) : conifer_path_stem (import->path);
  g_autofree char *inside = subfolder != NULL ? conifer_folder_find (import->folder, subfolder) : NULL;
  g_autofree char *own = g_path_get_basename (import->path), *found = NULL;
  g_autoptr (GPtrArray) names = conifer_folder_list (inside != NULL ? inside : import->folder, NULL);
  g_autoptr (GRegex) regex = match_lost_letters (stated);
  gboolean several = FALSE;
  for (guint i = 0; regex != NULL && names != NULL && i < names->len; i++) {
    g_autoptr (GMatchInfo) match = NULL;
    if (!g_regex_match (regex, names->pdata[i], 0, &match))
      continue;
    char *spelling = g_match_info_fetch (match, 0);
    if (g_str_has_prefix (own, spelling))
      return spelling;
    several |= found != NULL && !g_str_equal (found, spelling);
    g_free (found);
    found = spelling;
  }
  return g_strdup (found != NULL && !several ? found : stated);
}
