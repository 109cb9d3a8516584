#include "app/model/setting-text.h"

#include "base/setting-error.h"
#include "view/space.h"
#include "volume/result.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <math.h>

static gboolean comma_is_decimal (void) {
  return localeconv ()->decimal_point[0] == ',';
}

static gboolean is_numeric (const ConiferSettingInfo *info) {
  return info->type == CONIFER_SETTING_NUMBER || info->type == CONIFER_SETTING_INTEGER;
}

static gboolean is_word (const ConiferSettingInfo *info, const char *text) {
  return info->words && g_strv_contains (info->words, text);
}

static char *format_numbers (const ConiferSettingInfo *info, const char *stored, int digits,
                             const char *between) {
  g_auto (GStrv) parts = g_strsplit (stored, ",", -1);
  GString *text = g_string_new (NULL);
  for (int i = 0; parts[i]; i++) {
    double number = g_ascii_strtod (parts[i], NULL);
    if (i > 0)
      g_string_append (text, between ? between : comma_is_decimal () ? "; " : ", ");
    if (info->type == CONIFER_SETTING_INTEGER || (fabs (number) >= pow (10, digits) && fabs (number) < 1e9))
      g_string_append_printf (text, "%.0f", number);
    else
      g_string_append_printf (text, "%.*g", digits, number);
  }
  return g_string_free (text, FALSE);
}

char *conifer_setting_to_entry (ConiferKey key, const char *stored) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  if (!stored || !*stored)
    return g_strdup ("");
  if (is_word (info, stored))
    return g_strdup (conifer_setting_word_label (stored));
  return is_numeric (info) ? format_numbers (info, stored, 7, NULL) : g_filename_display_name (stored);
}

static char *numbers_from_entry (const ConiferSettingInfo *info, const char *typed) {
  /* "1,2,3" and "0.5,0.7" are lists in any locale. */
  gboolean decimal_commas =
      comma_is_decimal () && info->type == CONIFER_SETTING_NUMBER && !strchr (typed, '.');
  g_autoptr (GString) plain = g_string_new (typed);
  g_string_replace (plain, "×", " ", 0);
  g_string_replace (plain, "−", "-", 0);
  g_string_replace (plain, ", ", " ", 0);
  g_auto (GStrv) parts = g_strsplit_set (plain->str, "; ", -1);
  GString *stored = g_string_new (NULL);
  for (int i = 0; parts[i]; i++) {
    if (decimal_commas && strchr (parts[i], ',') == strrchr (parts[i], ','))
      g_strdelimit (parts[i], ",", '.');
    if (*parts[i])
      g_string_append_printf (stored, "%s%s", stored->len ? "," : "", parts[i]);
  }
  return g_string_free (stored, FALSE);
}

char *conifer_setting_from_entry (ConiferKey key, const char *typed) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  g_autofree char *text = g_strstrip (g_strdup (typed));
  g_autofree char *folded = g_utf8_casefold (text, -1);
  for (const char *const *word = info->words; word && *word; word++) {
    g_autofree char *label = g_utf8_casefold (conifer_setting_word_label (*word), -1);
    if (g_str_equal (folded, label) || g_str_equal (folded, *word))
      return g_strdup (*word);
  }
  if (info->type == CONIFER_SETTING_BYTES && comma_is_decimal ())
    g_strdelimit (text, ",", '.');
  return is_numeric (info) ? numbers_from_entry (info, text) : g_steal_pointer (&text);
}

const char *conifer_setting_unit (ConiferKey key, const ConiferGrid *grid) {
  if (key == CONIFER_KEY_VOXEL || key == CONIFER_KEY_VOLUME_CENTRE)
    return conifer_length_unit (grid);
  if (key == CONIFER_KEY_GREY_RANGE)
    return conifer_value_unit (grid);
  return conifer_setting_info (key)->unit ? _ (conifer_setting_info (key)->unit) : NULL;
}

char *conifer_setting_describe_value (ConiferKey key, const char *stored, const ConiferGrid *grid) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  if (!stored || !*stored)
    return g_strdup (_ ("default"));
  if (info->type == CONIFER_SETTING_PATH && !is_word (info, stored))
    return g_filename_display_basename (stored);
  if (is_word (info, stored) || !is_numeric (info))
    return conifer_setting_to_entry (key, stored);
  gboolean is_shape = key == CONIFER_KEY_SIZE || key == CONIFER_KEY_DETECTOR || key == CONIFER_KEY_RAW_SIZE;
  g_autofree char *numbers =
      format_numbers (info, stored, key == CONIFER_KEY_CENTRE ? 6 : 4, is_shape ? " × " : NULL);
  return g_strjoin (" ", numbers, conifer_setting_unit (key, grid), NULL);
}

char *conifer_setting_describe (ConiferKey key, const char *stored, const ConiferGrid *grid) {
  g_autofree char *value = conifer_setting_describe_value (key, stored, grid);
  return g_strjoin (g_ascii_isdigit (value[*value == '-']) ? " " : ": ",
                    _ (conifer_setting_info (key)->label), value, NULL);
}

static void append_value (GString *text, const char *separator, const ConiferSettings *settings,
                          ConiferKey key) {
  g_autofree char *value = conifer_setting_describe_value (key, conifer_settings_text (settings, key), NULL);
  g_string_append_printf (text, "%s%s", separator, value);
}

static void append_method (GString *text, const ConiferSettings *settings, gboolean is_fdk) {
  if (is_fdk) {
    g_string_append (text, conifer_setting_word_label ("fdk"));
    if (conifer_settings_applies (settings, CONIFER_KEY_FILTER))
      append_value (text, " · ", settings, CONIFER_KEY_FILTER);
    return;
  }
  append_value (text, "", settings, CONIFER_KEY_METHOD);
  if (conifer_settings_text (settings, CONIFER_KEY_PRIOR)
      && !conifer_settings_is (settings, CONIFER_KEY_PRIOR, "none")) {
    append_value (text, " · ", settings, CONIFER_KEY_PRIOR);
    append_value (text, " ", settings,
                  conifer_settings_text (settings, CONIFER_KEY_STRENGTH) ? CONIFER_KEY_STRENGTH
                                                                         : CONIFER_KEY_LAMBDA);
  }
}

/* The project beside a file tells how it was made. */
static char *describe_file (const ConiferResult *result) {
  GString *text = g_string_new (_ ("From a file"));
  if (!result || !result->project)
    return g_string_free (text, FALSE);
  g_autoptr (ConiferSettings) settings = conifer_project_final_settings (result->project);
  gboolean is_fdk = conifer_settings_is (settings, CONIFER_KEY_METHOD, "fdk");
  append_value (text, " · ", settings, CONIFER_KEY_METHOD);
  if (is_fdk)
    append_value (text, " · ", settings, CONIFER_KEY_FILTER);
  for (ConiferKey key = 0; !is_fdk && key < CONIFER_N_KEYS; key++) {
    if (key == CONIFER_KEY_METHOD || conifer_setting_info (key)->group != CONIFER_GROUP_METHOD
        || !conifer_settings_applies (settings, key)
        || conifer_settings_origin (settings, key) == CONIFER_ORIGIN_DEFAULT)
      continue;
    g_autofree char *words = conifer_setting_describe (key, conifer_settings_text (settings, key), NULL);
    g_string_append_printf (text, " · %s", words);
  }
  return g_string_free (text, FALSE);
}

char *conifer_snapshot_describe (const ConiferSnapshot *snapshot) {
  if (!snapshot->settings)
    return describe_file (snapshot->result);
  GString *text = g_string_new (NULL);
  gboolean is_fdk = snapshot->is_fdk || conifer_settings_is (snapshot->settings, CONIFER_KEY_METHOD, "fdk");
  append_method (text, snapshot->settings, is_fdk);
  if (!is_fdk) {
    g_string_append (text, " · ");
    g_string_append_printf (text, _ ("iteration %d"), snapshot->iteration);
  }
  return g_string_free (text, FALSE);
}

char *conifer_settings_describe_differences (const ConiferSettings *from, const ConiferSettings *to,
                                             const ConiferGrid *grid) {
  GString *text = g_string_new (NULL);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    gboolean in_from = conifer_settings_applies (from, key), in_to = conifer_settings_applies (to, key);
    if (info->stale == CONIFER_STALE_NOTHING || !(in_from || in_to)
        || !conifer_settings_differ (from, to, key))
      continue;
    g_autofree char *before =
        in_from ? conifer_setting_describe_value (key, conifer_settings_text (from, key), grid)
                : g_strdup (_ ("unused"));
    g_autofree char *after = in_to
                                 ? conifer_setting_describe_value (key, conifer_settings_text (to, key), grid)
                                 : g_strdup (_ ("unused"));
    g_string_append_printf (text, "%s%s: %s → %s", text->len ? "\n" : "", _ (info->label), before, after);
  }
  return g_string_free (text, FALSE);
}

char *conifer_describe_seconds (double seconds) {
  if (seconds < 0.9995)
    return g_strdup_printf (_ ("%.0f ms"), MAX (seconds * 1e3, 1));
  if (seconds < 90)
    return g_strdup_printf (_ ("%.*f s"), seconds < 10 && seconds != floor (seconds), seconds);
  if (seconds < 5400)
    return g_strdup_printf (_ ("%.0f min"), seconds / 60);
  return g_strdup_printf (_ ("%.1f h"), seconds / 3600);
}

static const char *cause_of (const GError *error) {
  const char *name = conifer_setting_error_get_key (error);
  return name && g_str_has_prefix (error->message, name)
             ? error->message + strlen (name) + strspn (error->message + strlen (name), ": ")
             : error->message;
}

char *conifer_describe_problem (const GError *error) {
  const char *name = conifer_setting_error_get_key (error);
  ConiferKey key = 0;
  g_autofree char *text =
      name && conifer_setting_find (name, &key)
          ? g_strconcat (_ (conifer_setting_info (key)->label), ": ", cause_of (error), NULL)
          : NULL;
  return g_utf8_make_valid (text ? text : error->message, -1);
}

char *conifer_describe_cause (const GError *error) {
  char *cause = g_utf8_make_valid (cause_of (error), -1);
  cause[0] = g_ascii_toupper (cause[0]);
  return cause;
}

static gboolean append_label (const GMatchInfo *match, GString *text, void *unused) {
  g_autofree char *word = g_match_info_fetch (match, 0);
  ConiferKey key = 0;
  g_string_append (text, conifer_setting_find (word, &key) ? _ (conifer_setting_info (key)->label) : word);
  return FALSE;
}

char *conifer_describe_with_labels (const char *message) {
  g_autoptr (GRegex) keys =
      g_regex_new ("^[a-z-]+(?=: )|(?<=“)[a-z-]+(?=[” ])|(?<= )[a-z]+(-[a-z]+)+(?=[,.]?( |$))", 0, 0, NULL);
  return g_regex_replace_eval (keys, message, -1, 0, 0, append_label, NULL, NULL);
}
