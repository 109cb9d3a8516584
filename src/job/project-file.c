/* [Conifer] has the version and the input, [Settings] the settings, and [After iteration N] each edit. */
#include "job/project.h"

#include "base/error.h"
#include "io/text/text.h"
#include "io/writing/atomic-file.h"
#include "job/paths.h"
#include "job/setting-value.h"

#include <glib/gi18n-lib.h>

#define VERSION 1
#define MAIN_GROUP "Conifer"
#define SETTINGS_GROUP "Settings"
#define EDIT_GROUP_PREFIX "After iteration "
#define INTERRUPTED_KEY "interrupted"
/* Marks a percent-encoded path: one that is not UTF-8, or that trim_value () would change. */
#define ENCODED_PREFIX "file:"

static char *folder_of (const char *path) {
  g_autofree char *absolute = conifer_path_absolute (path, NULL);
  return g_path_get_dirname (absolute);
}

/* Drops what people add when they edit by hand: spaces, quotes, and a comment at the end of the line. */
static char *trim_value (const char *text) {
  text += strspn (text, " \t");
  const char *closing = *text == '"' || *text == '\'' ? strchr (text + 1, *text) : NULL;
  if (closing && strchr ("#;", closing[1 + strspn (closing + 1, " \t")]))
    return g_strndup (text + 1, (gsize) (closing - text - 1));
  size_t length = 0;
  while (text[length] && !(g_ascii_isspace (text[length]) && strchr ("#;", text[length + 1])))
    length++;
  return g_strchomp (g_strndup (text, length));
}

static char *store_paths (const char *paths, const char *folder) {
  g_auto (GStrv) list = conifer_setting_value_split_paths (paths);
  for (int i = 0; list[i]; i++) {
    g_autofree char *absolute = list[i];
    list[i] = conifer_path_relative (absolute, folder);
  }
  g_autofree char *text = g_strjoinv (",", list);
  if (g_ascii_strcasecmp (text, "none") == 0) /* a file, not the word */
    return g_strconcat ("./", text, NULL);
  g_autofree char *trimmed = trim_value (text);
  if (g_utf8_validate (text, -1, NULL) && g_str_equal (text, trimmed)
      && !g_str_has_prefix (text, ENCODED_PREFIX))
    return g_steal_pointer (&text);
  g_autofree char *encoded = g_uri_escape_string (text, "/,", FALSE);
  return g_strconcat (ENCODED_PREFIX, encoded, NULL);
}

static void store_value (GKeyFile *file, const char *group, ConiferKey key, const char *text,
                         const char *folder) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  gboolean is_path = info->type == CONIFER_SETTING_PATH && g_path_is_absolute (text);
  g_autofree char *stored = is_path ? store_paths (text, folder) : g_strdup (text);
  g_key_file_set_string (file, group, info->name, stored);
}

char *conifer_project_to_text (const ConiferProject *project, const char *path) {
  g_autofree char *folder = folder_of (path);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_key_file_set_integer (file, MAIN_GROUP, "version", VERSION);
  if (project->input) {
    g_autofree char *input = store_paths (project->input, folder);
    g_key_file_set_string (file, MAIN_GROUP, "input", input);
  }
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (project->settings, key) > CONIFER_ORIGIN_SCANNER)
      store_value (file, SETTINGS_GROUP, key, conifer_settings_text (project->settings, key), folder);
  for (guint i = 0; i < project->edits->len; i++) {
    const ConiferEdit *edit = &g_array_index (project->edits, ConiferEdit, i);
    g_autofree char *group = g_strdup_printf (EDIT_GROUP_PREFIX "%d", edit->iteration);
    store_value (file, group, edit->key, edit->text, folder);
  }
  for (guint i = 0; i < project->interruptions->len; i++) {
    g_autofree char *group =
        g_strdup_printf (EDIT_GROUP_PREFIX "%d", g_array_index (project->interruptions, int, i));
    g_key_file_set_boolean (file, group, INTERRUPTED_KEY, TRUE);
  }
  return g_key_file_to_data (file, NULL, NULL);
}

gboolean conifer_project_write (const ConiferProject *project, const char *path, GError **error) {
  g_autofree char *text = conifer_project_to_text (project, path);
  return conifer_atomic_file_save (path, text, -1, error);
}

/* Found here, as GLib 2.74 prints a warning at the second one in "D:\data\". */
static gboolean has_bad_escape (const char *text) {
  for (; (text = strchr (text, '\\')); text += 2)
    if (!text[1] || !strchr ("sntr\\", text[1]))
      return TRUE;
  return FALSE;
}

static char *load_value (GKeyFile *file, const char *group, const char *key) {
  g_autofree char *as_typed = g_key_file_get_value (file, group, key, NULL);
  g_autofree char *unescaped =
      has_bad_escape (as_typed) ? NULL : g_key_file_get_string (file, group, key, NULL);
  g_autofree char *text = trim_value (unescaped ? unescaped : as_typed);
  char *decoded = g_str_has_prefix (text, ENCODED_PREFIX)
                      ? g_uri_unescape_string (text + strlen (ENCODED_PREFIX), NULL)
                      : NULL;
  return decoded ? decoded : g_steal_pointer (&text);
}

/* NULL where the key is missing. Any case will do. */
static char *load_main_value (GKeyFile *file, const char *name) {
  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);
  for (char **group = groups; *group; group++) {
    g_auto (GStrv) keys = g_key_file_get_keys (file, *group, NULL, NULL);
    for (char **key = keys; *key && g_ascii_strcasecmp (*group, MAIN_GROUP) == 0; key++)
      if (g_ascii_strcasecmp (*key, name) == 0)
        return load_value (file, *group, *key);
  }
  return NULL;
}

static gboolean check_version (GKeyFile *file, GError **error) {
  g_autofree char *text = load_main_value (file, "version");
  double version = 0;
  if (!text || !conifer_text_to_number (text, &version) || version < 1)
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                 _ ("not a Conifer project: it has no version number under [%s]"), MAIN_GROUP);
  else if (version > VERSION)
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                 _ ("this project was written by a newer Conifer (format version %s; this one reads up to "
                    "%d). Please update Conifer to open it"),
                 text, VERSION);
  return version >= 1 && version <= VERSION;
}

static gboolean load_setting (GKeyFile *file, const char *group, const char *name, const char *folder,
                              ConiferSettings *settings, ConiferKey *key, GError **error) {
  g_autofree char *lower = g_ascii_strdown (name, -1);
  if (!conifer_setting_find (lower, key)) {
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, _ ("there is no setting “%s”"), name);
    return FALSE;
  }
  g_autofree char *text = load_value (file, group, name);
  return conifer_settings_set_in_folder (settings, *key, text, folder, CONIFER_ORIGIN_PROJECT, error);
}

static gboolean load_settings (GKeyFile *file, const char *group, const char *folder, ConiferProject *project,
                               GError **error) {
  gboolean is_main = g_ascii_strcasecmp (group, MAIN_GROUP) == 0;
  g_auto (GStrv) names = g_key_file_get_keys (file, group, NULL, NULL);
  for (char **name = names; *name; name++) {
    ConiferKey key = 0;
    if (is_main && (g_ascii_strcasecmp (*name, "version") == 0 || g_ascii_strcasecmp (*name, "input") == 0))
      continue;
    if (!load_setting (file, group, *name, folder, project->settings, &key, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean load_edits (GKeyFile *file, const char *group, const char *folder, ConiferProject *project,
                            GError **error) {
  gint64 iteration = 0;
  size_t prefix_length = strlen (EDIT_GROUP_PREFIX);
  if (g_ascii_strncasecmp (group, EDIT_GROUP_PREFIX, prefix_length) != 0
      || !g_ascii_string_to_signed (group + prefix_length, 10, 0, G_MAXINT, &iteration, NULL)) {
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, _ ("a project has no section [%s]"), group);
    return FALSE;
  }
  g_autoptr (ConiferSettings) edited = conifer_settings_new ();
  g_auto (GStrv) names = g_key_file_get_keys (file, group, NULL, NULL);
  for (char **name = names; *name; name++) {
    ConiferKey key = 0;
    if (g_ascii_strcasecmp (*name, INTERRUPTED_KEY) == 0) {
      g_autofree char *text = load_value (file, group, *name);
      if (g_ascii_strcasecmp (text, "false") != 0)
        conifer_project_add_interruption (project, (int) iteration);
      continue;
    }
    if (!load_setting (file, group, *name, folder, edited, &key, error))
      return FALSE;
    if (conifer_setting_info (key)->stale != CONIFER_STALE_STEP) {
      g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, _ ("“%s” cannot change during a run"), *name);
      return FALSE;
    }
    conifer_project_add_edit (project, (int) iteration, key,
                              conifer_settings_origin (edited, key) ? conifer_settings_text (edited, key)
                                                                    : "");
  }
  return TRUE;
}

static ConiferProject *parse_project (const char *text, const char *folder, GError **error) {
  g_autoptr (GKeyFile) file = g_key_file_new ();
  if (!g_key_file_load_from_data (file, text, (gsize) -1, G_KEY_FILE_NONE, error)
      || !check_version (file, error))
    return NULL;
  g_autofree char *input = load_main_value (file, "input");
  g_autofree char *absolute = input && *input ? conifer_path_absolute (input, folder) : NULL;
  g_autoptr (ConiferProject) project = conifer_project_new (absolute, NULL);
  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);
  for (char **group = groups; *group; group++) {
    gboolean has_settings =
        g_ascii_strcasecmp (*group, MAIN_GROUP) == 0 || g_ascii_strcasecmp (*group, SETTINGS_GROUP) == 0;
    if (!(has_settings ? load_settings : load_edits) (file, *group, folder, project, error))
      return NULL;
  }
  return g_steal_pointer (&project);
}

ConiferProject *conifer_project_read (const char *path, GError **error) {
  g_autofree char *text = conifer_text_load (path, error);
  if (!text)
    return NULL;
  g_autofree char *folder = folder_of (path);
  g_autoptr (GError) cause = NULL;
  ConiferProject *project = parse_project (text, folder, &cause);
  if (!project) {
    g_autofree char *name = g_filename_display_name (path);
    g_autofree char *brief = g_utf8_make_valid (cause->message, (gssize) MIN (strlen (cause->message), 400));
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, "%s: %s", name, brief);
    return NULL;
  }
  project->file = conifer_path_absolute (path, NULL);
  return project;
}
