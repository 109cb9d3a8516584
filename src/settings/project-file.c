/* The sections are described in docs/projects.md. */
#include "settings/project.h"

#include "base/error.h"
#include "config.h"
#include "io/text/text.h"
#include "io/writing/draft.h"
#include "settings/paths.h"
#include "settings/project-defaults.h"
#include "settings/setting-value.h"

#include <glib/gi18n-lib.h>

#define VERSION 2
#define MAIN_GROUP "Conifer"
#define SETTINGS_GROUP "Settings"
#define DEFAULTS_GROUP "Defaults"
#define SCAN_GROUP "Scan"
#define FOUND_GROUP_PREFIX "Found "
#define ASSUMED_GROUP_PREFIX "Assumed "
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

/* What only a program needs comes last. */
static void store_record (GKeyFile *file, const ConiferProject *project, const char *folder) {
  for (guint i = 0; i < project->found->len; i++) {
    const ConiferFound *found = &g_array_index (project->found, ConiferFound, i);
    g_autofree char *group =
        g_strdup_printf ("%s%08x", found->assumed ? ASSUMED_GROUP_PREFIX : FOUND_GROUP_PREFIX, found->basis);
    if (conifer_found_recall (project->found, found->key, project->settings, project->input))
      store_value (file, group, found->key, found->text, folder);
  }
  for (char **entry = project->fingerprint; entry && *entry; entry++) {
    g_auto (GStrv) halves = g_strsplit (*entry, "=", 2);
    g_key_file_set_string (file, SCAN_GROUP, halves[0], halves[1]);
  }
  g_autoptr (ConiferSettings) settings = conifer_settings_copy (project->settings);
  conifer_defaults_store (settings, file, DEFAULTS_GROUP);
  for (guint i = 0; i < project->edits->len; i++) { /* each method has defaults of its own */
    const ConiferEdit *edit = &g_array_index (project->edits, ConiferEdit, i);
    conifer_settings_set (settings, edit->key, edit->text, CONIFER_ORIGIN_PROJECT, NULL);
    conifer_defaults_store (settings, file, DEFAULTS_GROUP);
  }
}

char *conifer_project_to_text (const ConiferProject *project, const char *path) {
  g_autoptr (ConiferProject) parted = conifer_project_copy (project);
  conifer_project_part_found (parted);
  project = parted;
  g_autofree char *folder = folder_of (path);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_key_file_set_integer (file, MAIN_GROUP, "version", VERSION);
  g_key_file_set_string (file, MAIN_GROUP, "release", CONIFER_VERSION);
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
  store_record (file, project, folder);
  g_autofree char *text = g_key_file_to_data (file, NULL, NULL);
  return conifer_sign_text (text);
}

gboolean conifer_project_write (const ConiferProject *project, const char *path, gboolean overwrite,
                                GError **error) {
  g_autofree char *text = conifer_project_to_text (project, path);
  return conifer_draft_save (path, text, -1, overwrite, error);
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

/* 0 on failure. */
static int load_version (GKeyFile *file, GError **error) {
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
  return version >= 1 && version <= VERSION ? (int) version : 0;
}

static gboolean has_prefix (const char *group, const char *prefix) {
  return g_ascii_strncasecmp (group, prefix, strlen (prefix)) == 0;
}

static gboolean load_setting (GKeyFile *file, const char *group, const char *name, const char *folder,
                              ConiferSettings *settings, ConiferKey *key, GError **error) {
  g_autofree char *lower = g_ascii_strdown (name, -1);
  const char *dot = g_ascii_strcasecmp (group, DEFAULTS_GROUP) == 0 ? strchr (lower, '.') : NULL;
  if (!conifer_setting_find (dot ? dot + 1 : lower, key)) {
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
    if (is_main && g_regex_match_simple ("^(version|release|input)$", *name, G_REGEX_CASELESS, 0))
      continue;
    if (!load_setting (file, group, *name, folder, project->settings, &key, error))
      return FALSE;
  }
  return TRUE;
}

/* A setting that the file does not know came later, so it does what it did before it existed. */
static gboolean load_defaults (GKeyFile *file, const char *group, const char *folder, ConiferProject *project,
                               GError **error) {
  g_autoptr (GHashTable) defaults = conifer_defaults_of_format_1 (project->format == 1);
  g_autoptr (ConiferSettings) checked = conifer_settings_new ();
  g_auto (GStrv) names = g_key_file_get_keys (file, group, NULL, NULL);
  for (char **name = names; *name; name++) {
    ConiferKey key = 0;
    if (!load_setting (file, group, *name, folder, checked, &key, error))
      return FALSE;
    if (conifer_settings_origin (checked, key) || !conifer_settings_text (checked, key))
      g_hash_table_insert (defaults, g_ascii_strdown (*name, -1),
                           g_strdup (conifer_settings_text (checked, key)));
  }
  conifer_settings_set_defaults (project->settings, defaults);
  return TRUE;
}

static gboolean load_found (GKeyFile *file, const char *group, const char *folder, ConiferProject *project,
                            GError **error) {
  g_autoptr (ConiferSettings) values = conifer_settings_new ();
  ConiferFound found = { .basis = (guint32) g_ascii_strtoull (strchr (group, ' '), NULL, 16),
                         .assumed = has_prefix (group, ASSUMED_GROUP_PREFIX) };
  g_auto (GStrv) names = g_key_file_get_keys (file, group, NULL, NULL);
  for (char **name = names; *name; name++) {
    if (!load_setting (file, group, *name, folder, values, &found.key, error))
      return FALSE;
    found.text = (char *) conifer_settings_text (values, found.key);
    /* For these, what is found is that they are needed. */
    gboolean is_switch =
        found.key == CONIFER_KEY_DRIFT || found.key == CONIFER_KEY_SHADING || found.key == CONIFER_KEY_SHIFTS;
    if (conifer_settings_origin (values, found.key)
        && (is_switch || !conifer_settings_is (values, found.key, "auto")))
      conifer_found_put (project->found, found);
  }
  return TRUE;
}

static gboolean load_fingerprint (GKeyFile *file, const char *group, const char *folder,
                                  ConiferProject *project, GError **error) {
  g_auto (GStrv) names = g_key_file_get_keys (file, group, NULL, NULL);
  for (char **name = names; *name; name++) {
    g_autofree char *part = g_ascii_strdown (*name, -1), *text = load_value (file, group, *name);
    if (!g_regex_match_simple ("^(views|image|files|flat|dark|angles|shifts|vectors|read-by-[a-z0-9.+-]+)$",
                               part, 0, 0)
        || !g_regex_match_simple ("^[0-9a-f]+(,[0-9a-f]+)*$", text, G_REGEX_RAW, 0)) {
      g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                   _ ("“%s” under [%s] is no part of a scan’s fingerprint. Settings go under [%s]"), *name,
                   group, SETTINGS_GROUP);
      return FALSE;
    }
    project->fingerprint = g_environ_setenv (project->fingerprint, part, text, TRUE);
  }
  return TRUE;
}

static gboolean load_edits (GKeyFile *file, const char *group, const char *folder, ConiferProject *project,
                            GError **error) {
  gint64 iteration = 0;
  if (!has_prefix (group, EDIT_GROUP_PREFIX)
      || !g_ascii_string_to_signed (group + strlen (EDIT_GROUP_PREFIX), 10, 0, G_MAXINT, &iteration, NULL)) {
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

static gboolean load_group (GKeyFile *file, const char *group, const char *folder, ConiferProject *project,
                            GError **error) {
  if (g_ascii_strcasecmp (group, MAIN_GROUP) == 0 || g_ascii_strcasecmp (group, SETTINGS_GROUP) == 0)
    return load_settings (file, group, folder, project, error);
  if (g_ascii_strcasecmp (group, DEFAULTS_GROUP) == 0)
    return load_defaults (file, group, folder, project, error);
  if (g_ascii_strcasecmp (group, SCAN_GROUP) == 0)
    return load_fingerprint (file, group, folder, project, error);
  if (has_prefix (group, FOUND_GROUP_PREFIX) || has_prefix (group, ASSUMED_GROUP_PREFIX))
    return load_found (file, group, folder, project, error);
  return load_edits (file, group, folder, project, error);
}

static ConiferProject *parse_project (const char *text, const char *folder, GError **error) {
  g_autoptr (GKeyFile) file = g_key_file_new ();
  int format = g_key_file_load_from_data (file, text, (gsize) -1, G_KEY_FILE_NONE, error)
                   ? load_version (file, error)
                   : 0;
  if (format == 0)
    return NULL;
  g_autofree char *input = load_main_value (file, "input");
  g_autofree char *absolute = input && *input ? conifer_path_absolute (input, folder) : NULL;
  g_autoptr (ConiferProject) project = conifer_project_new (absolute, NULL);
  project->format = format;
  if (format == 1) {
    g_autoptr (GHashTable) defaults = conifer_defaults_of_format_1 (TRUE);
    conifer_settings_set_defaults (project->settings, defaults);
  }
  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);
  for (char **group = groups; *group; group++)
    if (!load_group (file, *group, folder, project, error))
      return NULL;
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
