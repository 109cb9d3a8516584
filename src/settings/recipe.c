#include "settings/recipe.h"

#include "io/volumes/volume-format.h"
#include "settings/paths.h"
#include "settings/setting-value.h"

#include <glib/gi18n-lib.h>

ConiferProject *conifer_recipe_read (const char *path, GError **error) {
  gboolean is_volume = g_file_test (path, G_FILE_TEST_IS_DIR) || conifer_volume_ending (path, FALSE);
  g_autofree char *file = is_volume ? conifer_project_path_beside (path) : g_strdup (path);
  return conifer_project_read (file, error);
}

/* The folder that a scan's images lie in. */
static char *home_of (const char *input) {
  return conifer_path_suffix (input) || strchr (input, '*') ? g_path_get_dirname (input) : g_strdup (input);
}

static char *name_of (const char *input) {
  const char *name = strrchr (input, '/') + 1, *suffix = conifer_path_suffix (input);
  return g_strndup (name, suffix ? (gsize) (suffix - name) : strlen (name));
}

static gboolean is_there (const char *path) {
  g_autofree char *home = strchr (path, '*') ? g_path_get_dirname (path) : g_strdup (path);
  return g_file_test (home, G_FILE_TEST_EXISTS);
}

/* What is to the scan `to` as the path is to the scan `from`. A file in a scan's folder, or named after it,
 * is that scan's own: no other scan gets it, even one that lacks its like. With `to` NULL, such a file gives
 * NULL.
 */
static char *find_counterpart (const char *path, const char *from, const char *to) {
  g_autofree char *home = home_of (from), *name = name_of (from);
  g_autofree char *way = conifer_path_relative (path, home), *escaped = g_regex_escape_string (name, -1);
  g_autofree char *pattern = g_strdup_printf ("(?<![[:alnum:]])%s(?![[:alnum:]])", escaped);
  g_autoptr (GRegex) mention = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  gboolean is_inside = !g_str_has_prefix (way, "../");
  gboolean is_named = mention && g_regex_match (mention, way, 0, NULL);
  if (!to)
    return is_inside || is_named ? NULL : g_strdup (path);
  g_autofree char *new_home = home_of (to), *new_name = name_of (to);
  g_autofree char *new_way =
      is_named ? g_regex_replace_literal (mention, way, -1, 0, new_name, 0, NULL) : g_strdup (way);
  g_autofree char *renamed = g_canonicalize_filename (new_way, new_home);
  g_autofree char *alike = g_canonicalize_filename (way, new_home);
  if (is_inside && !g_str_equal (home, new_home) && !is_there (renamed) && is_there (alike))
    return g_steal_pointer (&alike);
  return is_inside || is_named || is_there (renamed) ? g_steal_pointer (&renamed) : g_strdup (path);
}

/* NULL for a value that means nothing to another scan. */
static char *carry_value (const ConiferProject *recipe, ConiferKey key, const char *to) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  const char *text = conifer_settings_text (recipe->settings, key);
  if (conifer_settings_origin (recipe->settings, key) == CONIFER_ORIGIN_MEASURED)
    return g_strdup ("auto");
  if (!recipe->input || conifer_path_same_file (recipe->input, to))
    return g_strdup (text);
  if (key == CONIFER_KEY_SKIP_VIEWS)
    return NULL;
  if (info->type != CONIFER_SETTING_PATH || info->group == CONIFER_GROUP_COMPUTING
      || !g_path_is_absolute (text))
    return g_strdup (text);
  g_auto (GStrv) paths = conifer_setting_value_split_paths (text);
  for (char **path = paths; *path; path++) {
    char *counterpart = find_counterpart (*path, recipe->input, to);
    if (!counterpart)
      return NULL;
    g_free (*path);
    *path = counterpart;
  }
  g_autofree char *carried = g_strjoinv (",", paths);
  /* No two scans move alike. */
  return key == CONIFER_KEY_SHIFTS && g_str_equal (carried, text) ? NULL : g_steal_pointer (&carried);
}

/* A folder's own project describes its scan, as a scanner's file does. What it gave was not chosen. */
static gboolean was_described (const ConiferProject *recipe, const ConiferProject *its_scan, ConiferKey key) {
  return its_scan && conifer_settings_origin (its_scan->settings, key)
         && !conifer_settings_differ (recipe->settings, its_scan->settings, key);
}

static void take_choices (ConiferProject *project, const ConiferProject *recipe,
                          const ConiferSettings *typed) {
  g_autoptr (ConiferProject) its_scan =
      recipe->input ? conifer_project_open (recipe->input, NULL, NULL) : NULL;
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    gboolean is_set = conifer_settings_origin (project->settings, key) != CONIFER_ORIGIN_DEFAULT;
    if (conifer_settings_origin (recipe->settings, key) <= CONIFER_ORIGIN_SCANNER
        || key == CONIFER_KEY_CHECKPOINT || info->group == CONIFER_GROUP_SIMULATION
        || (typed && conifer_settings_origin (typed, key))
        || (is_set && was_described (recipe, its_scan, key)))
      continue;
    g_autofree char *text = carry_value (recipe, key, project->input);
    if (!text || !conifer_settings_set (project->settings, key, text, CONIFER_ORIGIN_PROJECT, NULL))
      g_ptr_array_add (
          project->remarks,
          g_strdup_printf (_ ("The recipe’s “%s” belongs to its own scan, and is left out."), info->name));
    else if (recipe->format == 1 && (key == CONIFER_KEY_CENTRE || key == CONIFER_KEY_TILT)
             && !g_str_equal (text, "auto"))
      g_ptr_array_add (project->remarks,
                       g_strdup_printf (_ ("The recipe is of Conifer 0.1.0, which did not note whether “%s” "
                                           "was typed or measured, so %s is used. Set it to auto to measure "
                                           "it in each scan."),
                                        info->name, text));
  }
  for (guint i = 0; i < recipe->edits->len; i++) {
    const ConiferEdit *edit = &g_array_index (recipe->edits, ConiferEdit, i);
    conifer_project_add_edit (project, edit->iteration, edit->key, edit->text);
  }
}

ConiferProject *conifer_recipe_apply (const ConiferProject *recipe, const char *path,
                                      const ConiferSettings *typed, GError **error) {
  g_autoptr (ConiferProject) scan = conifer_project_open (path, recipe ? NULL : typed, error);
  if (!scan || !recipe)
    return g_steal_pointer (&scan);
  ConiferProject *project = conifer_project_new (scan->input, NULL);
  project->file = g_strdup (recipe->file ? recipe->file : scan->file);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    conifer_settings_assign (project->settings, scan->settings, key);
  take_choices (project, recipe, typed);
  conifer_project_override (project, typed);
  return project;
}

ConiferProject *conifer_recipe_to_preset (const ConiferProject *project) {
  ConiferProject *preset = conifer_project_new (NULL, NULL);
  take_choices (preset, project, NULL);
  return preset;
}
