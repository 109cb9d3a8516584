#include "settings/setting-value.h"

#include "base/setting-error.h"
#include "io/text/text.h"
#include "settings/paths.h"

#include <glib/gi18n-lib.h>

static const char BYTE_PREFIXES[] = "KMGT";

static const char *find_word (const ConiferSettingInfo *info, const char *text) {
  for (int i = 0; info->words && info->words[i]; i++)
    if (g_ascii_strcasecmp (text, info->words[i]) == 0)
      return info->words[i];
  return NULL;
}

static char *describe_numbers (const ConiferSettingInfo *info) {
  if (info->type == CONIFER_SETTING_BYTES)
    return g_strdup (_ ("a size such as 512M or 8G"));
  if (info->max_count > 1)
    return g_strdup (info->placeholder);
  return g_strdup (info->type == CONIFER_SETTING_INTEGER ? _ ("a whole number") : _ ("a number"));
}

static gboolean refuse (const ConiferSettingInfo *info, const char *text, GError **error) {
  g_autofree char *shown = g_utf8_make_valid (text, (gssize) MIN (strlen (text), 80));
  g_autofree char *words = info->words ? g_strjoinv (", ", (char **) info->words) : NULL;
  if (info->type == CONIFER_SETTING_CHOICE)
    return conifer_set_setting_error (error, info->name, _ ("“%s” is not one of: %s"), shown, words);
  g_autofree char *numbers = describe_numbers (info);
  if (words)
    return conifer_set_setting_error (error, info->name, _ ("expected %s or one of %s, but got “%s”"),
                                      numbers, words, shown);
  return conifer_set_setting_error (error, info->name, _ ("expected %s, but got “%s”"), numbers, shown);
}

static gboolean check_range (const ConiferSettingInfo *info, double number, GError **error) {
  if (number >= info->minimum && number <= info->maximum)
    return TRUE;
  char given[G_ASCII_DTOSTR_BUF_SIZE], limit[G_ASCII_DTOSTR_BUF_SIZE];
  conifer_text_from_number (given, number);
  if (number > info->maximum)
    return conifer_set_setting_error (error, info->name, _ ("%s is too large: the most is %s"), given,
                                      conifer_text_from_number (limit, info->maximum));
  if (number <= 0 && info->minimum > 0)
    return conifer_set_setting_error (error, info->name, _ ("must be above 0, not %s"), given);
  return conifer_set_setting_error (error, info->name, _ ("%s is too small: the least is %s"), given,
                                    conifer_text_from_number (limit, info->minimum));
}

/* Where only one number can stand, a comma is a decimal one, unless it could group thousands. */
static GStrv split_numbers (const ConiferSettingInfo *info, const char *text) {
  gboolean decimal =
      info->max_count == 1 && !g_regex_match_simple ("^[-+]?[1-9]\\d{0,2},\\d{3}$", text, 0, 0);
  return g_strsplit (text, ",", decimal ? 1 : CONIFER_SETTING_MAX_NUMBERS + 1);
}

gboolean conifer_setting_value_may_be_decimal (const char *text) {
  return text && g_regex_match_simple ("^\\d+,\\d+$", text, 0, 0);
}

static gboolean parse_numbers (const ConiferSettingInfo *info, const char *text, ConiferSettingValue *value,
                               GError **error) {
  g_auto (GStrv) parts = split_numbers (info, text);
  value->count = (int) g_strv_length (parts);
  if (value->count != info->min_count && value->count != info->max_count)
    return refuse (info, text, error);
  for (int i = 0; i < value->count; i++) {
    double number = 0;
    if (!conifer_text_to_number (parts[i], &number)
        || (info->type == CONIFER_SETTING_INTEGER && number != floor (number)))
      return refuse (info, text, error);
    if (!check_range (info, number, error))
      return FALSE;
    value->numbers[i] = number + 0.0; /* turns -0 into 0 */
  }
  if (info->min_count == 1 && value->count == 2 && value->numbers[0] == value->numbers[1])
    value->count = 1;
  value->text = conifer_setting_value_join_numbers (value->numbers, value->count);
  /* "1.0,3.0" is plainly a pair, and must still be when it has been saved. */
  if (info->min_count == 1 && strchr (text, '.') && conifer_setting_value_may_be_decimal (value->text)) {
    g_free (value->text);
    value->text = g_strdup_printf ("%.0f.0,%.0f.0", value->numbers[0], value->numbers[1]);
  }
  return TRUE;
}

static char *format_bytes (guint64 bytes) {
  int prefix = 0;
  for (; BYTE_PREFIXES[prefix] && bytes % 1024 == 0; prefix++)
    bytes /= 1024;
  return g_strdup_printf ("%" G_GUINT64_FORMAT "%.*s", bytes, prefix > 0,
                          BYTE_PREFIXES + MAX (prefix - 1, 0));
}

static gboolean parse_bytes (const ConiferSettingInfo *info, const char *text, ConiferSettingValue *value,
                             GError **error) {
  char *suffix = NULL;
  double bytes = g_ascii_strtod (text, &suffix);
  if (suffix == text || !isfinite (bytes)
      || !g_regex_match_simple ("^ *([KMGT]i?)?B?$", suffix, G_REGEX_CASELESS, 0))
    return refuse (info, text, error);
  suffix += strspn (suffix, " ");
  const char *prefix = *suffix ? strchr (BYTE_PREFIXES, g_ascii_toupper (*suffix)) : NULL;
  bytes = floor (prefix ? ldexp (bytes, 10 * (int) (prefix - BYTE_PREFIXES + 1)) : bytes);
  if (!check_range (info, bytes, error))
    return FALSE;
  value->count = 1;
  value->numbers[0] = bytes;
  value->text = format_bytes ((guint64) bytes);
  return TRUE;
}

/* A comma parts two paths only where what comes before it is a file or a pattern, or a root follows. */
static const char *find_path_end (const char *text, const char *folder) {
  g_autofree char *whole = conifer_path_absolute (text, folder);
  if (!g_file_test (whole, G_FILE_TEST_EXISTS))
    for (const char *comma = strchr (text, ','); comma; comma = strchr (comma + 1, ',')) {
      g_autofree char *head = g_strndup (text, (gsize) (comma - text));
      g_autofree char *path = conifer_path_absolute (head, folder);
      if (*head && (comma[1] == '/' || strchr (head, '*') || g_file_test (path, G_FILE_TEST_EXISTS)))
        return comma;
    }
  return text + strlen (text);
}

static char *parse_paths (const ConiferSettingInfo *info, const char *text, const char *folder) {
  if (info->max_count == 1)
    return conifer_path_absolute (text, folder);
  GString *paths = g_string_new (NULL);
  while (*text) {
    const char *end = find_path_end (text, folder);
    g_autofree char *given = g_strndup (text, (gsize) (end - text));
    g_autofree char *path = conifer_path_absolute (given, folder);
    g_string_append_printf (paths, "%s%s", paths->len ? "," : "", path);
    text = *end ? end + 1 : end;
  }
  return g_string_free (paths, FALSE);
}

gboolean conifer_setting_value_parse (const ConiferSettingInfo *info, const char *text, const char *folder,
                                      ConiferSettingValue *value, GError **error) {
  g_autofree char *trimmed = g_strstrip (g_strdup (text));
  const char *word = find_word (info, trimmed);
  *value = (ConiferSettingValue){ .text = g_strdup (word) };
  if (word)
    return TRUE;
  switch (info->type) {
  case CONIFER_SETTING_INTEGER:
  case CONIFER_SETTING_NUMBER:
    return parse_numbers (info, trimmed, value, error);
  case CONIFER_SETTING_BYTES:
    return parse_bytes (info, trimmed, value, error);
  case CONIFER_SETTING_PATH:
    value->text = parse_paths (info, text, folder);
    return TRUE;
  case CONIFER_SETTING_TEXT:
    value->text = g_utf8_make_valid (trimmed, -1);
    return TRUE;
  default:
    return refuse (info, trimmed, error);
  }
}

char *conifer_setting_value_join_numbers (const double *numbers, int count) {
  GString *text = g_string_new (NULL);
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];
  for (int i = 0; i < count; i++)
    g_string_append_printf (text, "%s%s", i ? "," : "", conifer_text_from_number (buffer, numbers[i]));
  return g_string_free (text, FALSE);
}

GStrv conifer_setting_value_split_paths (const char *text) {
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  for (const char *comma = strstr (text, ",/"); comma; comma = strstr (text, ",/")) {
    g_autofree char *path = g_strndup (text, (gsize) (comma - text));
    g_strv_builder_add (paths, path);
    text = comma + 1;
  }
  g_strv_builder_add (paths, text);
  return g_strv_builder_end (paths);
}
