#include "settings/settings.h"

#include "base/setting-error.h"
#include "settings/setting-value.h"

#include <glib/gi18n-lib.h>

struct ConiferSettings {
  ConiferSettingValue values[CONIFER_N_KEYS];
  GHashTable *defaults; /* NULL for today's */
};

ConiferSettings *conifer_settings_new (void) {
  ConiferSettings *settings = g_new0 (ConiferSettings, 1);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    conifer_settings_reset (settings, key);
  return settings;
}

ConiferSettings *conifer_settings_copy (const ConiferSettings *settings) {
  ConiferSettings *copy = g_new0 (ConiferSettings, 1);
  *copy = *settings;
  copy->defaults = settings->defaults ? g_hash_table_ref (settings->defaults) : NULL;
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    copy->values[key].text = g_strdup (settings->values[key].text);
  return copy;
}

void conifer_settings_free (ConiferSettings *settings) {
  if (!settings)
    return;
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    g_free (settings->values[key].text);
  g_clear_pointer (&settings->defaults, g_hash_table_unref);
  g_free (settings);
}

static void store (ConiferSettings *settings, ConiferKey key, ConiferSettingValue value) {
  g_free (settings->values[key].text);
  settings->values[key] = value;
}

/* `method` may be NULL. */
static ConiferSettingValue default_value (const ConiferSettings *settings, ConiferKey key,
                                          const char *method) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  const char *text = info->default_text;
  if (settings->defaults) {
    g_autofree char *name = g_strconcat (method ? method : "", ".", info->name, NULL);
    text = g_hash_table_lookup (settings->defaults,
                                g_hash_table_contains (settings->defaults, name) ? name : info->name);
  }
  ConiferSettingValue value = { 0 };
  if (text && *text)
    conifer_setting_value_parse (info, text, NULL, &value, NULL);
  value.untouched = TRUE;
  return value;
}

void conifer_settings_reset (ConiferSettings *settings, ConiferKey key) {
  store (settings, key, default_value (settings, key, NULL));
}

void conifer_settings_set_defaults (ConiferSettings *settings, GHashTable *defaults) {
  g_autoptr (GHashTable) earlier = settings->defaults;
  settings->defaults = g_hash_table_ref (defaults);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (settings->values[key].untouched)
      conifer_settings_reset (settings, key);
}

gboolean conifer_settings_set_in_folder (ConiferSettings *settings, ConiferKey key, const char *text,
                                         const char *folder, ConiferOrigin origin, GError **error) {
  if (!text || text[strspn (text, " \t")] == '\0') {
    conifer_settings_reset (settings, key);
    return TRUE;
  }
  ConiferSettingValue value;
  if (!conifer_setting_value_parse (conifer_setting_info (key), text, folder, &value, error))
    return FALSE;
  value.origin = origin;
  store (settings, key, value);
  return TRUE;
}

gboolean conifer_settings_set (ConiferSettings *settings, ConiferKey key, const char *text,
                               ConiferOrigin origin, GError **error) {
  return conifer_settings_set_in_folder (settings, key, text, NULL, origin, error);
}

gboolean conifer_settings_set_numbers (ConiferSettings *settings, ConiferKey key, const double *numbers,
                                       int count, ConiferOrigin origin, GError **error) {
  g_autofree char *text = conifer_setting_value_join_numbers (numbers, count);
  return conifer_settings_set (settings, key, text, origin, error);
}

static gboolean take_flag (ConiferSettings *settings, ConiferKey key, const char *text, GError **error) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  const ConiferSettingValue *before = &settings->values[key];
  if (!text || !*text)
    return conifer_set_setting_error (error, info->name, _ ("the flag --%s needs a value"), info->name);
  /* A repeated flag adds to a list of files, and replaces anything else. */
  gboolean adds = info->type == CONIFER_SETTING_PATH && info->max_count > 1
                  && before->origin == CONIFER_ORIGIN_TYPED && g_path_is_absolute (before->text);
  g_autofree char *earlier = adds ? g_strdup (before->text) : NULL;
  if (!conifer_settings_set (settings, key, text, CONIFER_ORIGIN_TYPED, error))
    return FALSE;
  if (earlier && before->text && g_path_is_absolute (before->text))
    store (settings, key,
           (ConiferSettingValue){ CONIFER_ORIGIN_TYPED, g_strconcat (earlier, ",", before->text, NULL) });
  return TRUE;
}

static gboolean is_switch (ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  return info->type == CONIFER_SETTING_CHOICE && g_strv_contains (info->words, "on");
}

gboolean conifer_settings_take_flags (ConiferSettings *settings, int *argc, char **argv, GError **error) {
  int kept = MIN (*argc, 1);
  gboolean flags_ended = FALSE;
  for (int i = 1; i < *argc; i++) {
    flags_ended |= g_str_equal (argv[i], "--");
    size_t length = strcspn (argv[i], "=");
    g_autofree char *flag = g_strndup (argv[i], length);
    ConiferKey key = 0;
    if (flags_ended || !g_str_has_prefix (flag, "--") || !conifer_setting_find (flag + 2, &key)) {
      argv[kept++] = argv[i];
      continue;
    }
    const char *text = argv[i][length] ? argv[i] + length + 1 : NULL;
    const char *next = i + 1 < *argc && !g_str_has_prefix (argv[i + 1], "--") ? argv[i + 1] : NULL;
    if (!text && is_switch (key) && (!next || *next == '-'))
      text = "on";
    else if (!text && next)
      text = argv[++i];
    if (!take_flag (settings, key, text, error))
      return FALSE;
  }
  if (kept < *argc)
    argv[kept] = NULL;
  *argc = kept;
  return TRUE;
}

void conifer_settings_assign (ConiferSettings *settings, const ConiferSettings *from, ConiferKey key) {
  ConiferSettingValue value = from->values[key];
  if (value.untouched)
    value = default_value (settings, key, NULL);
  else
    value.text = g_strdup (value.text);
  store (settings, key, value);
}

void conifer_settings_overlay (ConiferSettings *settings, const ConiferSettings *over) {
  if (over->defaults)
    conifer_settings_set_defaults (settings, over->defaults);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (over->values[key].origin != CONIFER_ORIGIN_DEFAULT)
      conifer_settings_assign (settings, over, key);
}

const char *conifer_settings_text (const ConiferSettings *settings, ConiferKey key) {
  return settings->values[key].text;
}

ConiferOrigin conifer_settings_origin (const ConiferSettings *settings, ConiferKey key) {
  return settings->values[key].origin;
}

gboolean conifer_settings_is (const ConiferSettings *settings, ConiferKey key, const char *word) {
  return g_strcmp0 (settings->values[key].text, word) == 0;
}

static int find_choice (ConiferKey key, const char *text, int otherwise) {
  const char *const *words = conifer_setting_info (key)->words;
  for (int i = 0; words && words[i]; i++)
    if (g_strcmp0 (text, words[i]) == 0)
      return i;
  return otherwise;
}

int conifer_settings_choice (const ConiferSettings *settings, ConiferKey key) {
  return find_choice (key, settings->values[key].text, -1);
}

int conifer_settings_choice_or (const ConiferSettings *settings, ConiferKey key, int otherwise) {
  g_autofree char *usual = default_value (settings, key, settings->values[CONIFER_KEY_METHOD].text).text;
  return find_choice (key, settings->values[key].origin ? settings->values[key].text : usual, otherwise);
}

double conifer_settings_number_or (const ConiferSettings *settings, ConiferKey key, double otherwise) {
  ConiferSettingValue usual = default_value (settings, key, settings->values[CONIFER_KEY_METHOD].text);
  g_free (usual.text);
  const ConiferSettingValue *value = settings->values[key].origin ? &settings->values[key] : &usual;
  return value->count ? value->numbers[0] : otherwise;
}

int conifer_settings_numbers (const ConiferSettings *settings, ConiferKey key, double *numbers) {
  const ConiferSettingValue *value = &settings->values[key];
  for (int i = 0; i < value->count; i++)
    numbers[i] = value->numbers[i];
  return value->count;
}

double conifer_settings_number (const ConiferSettings *settings, ConiferKey key, double otherwise) {
  return settings->values[key].count ? settings->values[key].numbers[0] : otherwise;
}

gboolean conifer_settings_differ (const ConiferSettings *a, const ConiferSettings *b, ConiferKey key) {
  return !conifer_settings_is (a, key, b->values[key].text);
}

ConiferStale conifer_settings_stale (const ConiferSettings *a, const ConiferSettings *b) {
  ConiferStale stale = CONIFER_STALE_NOTHING;
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_settings_differ (a, b, key))
      stale = MAX (stale, conifer_setting_info (key)->stale);
  return stale;
}
