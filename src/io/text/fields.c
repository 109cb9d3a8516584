#include "io/text/fields.h"

#include "io/file-error.h"
#include "io/input-limits.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

enum { MAX_NAME_BYTES = 100 };

typedef struct {
  char *value;
  char *other_value; /* a later and different one */
} Field;

struct ConiferFields {
  char *path;
  GHashTable *by_name; /* from "section\nkey" to Field */
  GHashTable *by_key;  /* from "\nkey" to the first such Field */
  int n_added;
  GError *error;
};

static void field_free (void *data) {
  Field *field = data;
  g_free (field->value);
  g_free (field->other_value);
  g_free (field);
}

ConiferFields *conifer_fields_new (const char *path) {
  ConiferFields *fields = g_new0 (ConiferFields, 1);
  fields->path = g_strdup (path);
  fields->by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, field_free);
  fields->by_key = g_hash_table_new (g_str_hash, g_str_equal);
  return fields;
}

void conifer_fields_free (ConiferFields *fields) {
  g_hash_table_unref (fields->by_key);
  g_hash_table_unref (fields->by_name);
  g_clear_error (&fields->error);
  g_free (fields->path);
  g_free (fields);
}

static void append_folded (GString *name, const char *text) {
  for (size_t i = 0; text[i] != '\0' && i < MAX_NAME_BYTES; i++)
    if (g_str_has_prefix (text + i, "\u00a0"))
      i++;
    else if (!g_ascii_isspace (text[i]))
      g_string_append_c (name, g_ascii_tolower (text[i]));
}

static char *make_name (const char *section, const char *key) {
  GString *name = g_string_new (NULL);
  append_folded (name, section);
  g_string_append_c (name, '\n');
  append_folded (name, key);
  return g_string_free (name, FALSE);
}

static char *unquote (const char *value) {
  char *text = g_strdup (value);
  for (char *no_break = text; (no_break = strstr (no_break, "\u00a0")) != NULL;)
    no_break[0] = no_break[1] = ' ';
  g_strstrip (text);
  char *end = text[0] == '"' || text[0] == '\'' ? strchr (text + 1, text[0]) : NULL;
  /* Only a comment may follow the quotes. */
  if (end != NULL && strchr (";#", end[1 + strspn (end + 1, " \t")]) != NULL) {
    text[0] = ' ';
    *end = '\0';
  }
  return g_strstrip (text);
}

void conifer_fields_add (ConiferFields *fields, const char *section, const char *key, const char *value) {
  if (fields->error == NULL && ++fields->n_added > CONIFER_MAX_FIELDS)
    conifer_fail_input (&fields->error, fields->path, _ ("has more than %d values"), CONIFER_MAX_FIELDS);
  if (fields->n_added > CONIFER_MAX_FIELDS)
    return;
  g_autofree char *name = make_name (section, key);
  g_autofree char *text = unquote (value);
  Field *field = g_hash_table_lookup (fields->by_name, name);
  if (text[0] == '\0')
    return;
  if (field == NULL) {
    char *bare_key = strchr (name, '\n');
    field = g_new0 (Field, 1);
    field->value = g_steal_pointer (&text);
    g_hash_table_insert (fields->by_name, g_steal_pointer (&name), field);
    if (!g_hash_table_contains (fields->by_key, bare_key))
      g_hash_table_insert (fields->by_key, bare_key, field);
  } else if (field->other_value == NULL && !g_str_equal (field->value, text)) {
    field->other_value = g_steal_pointer (&text);
  }
}

ConiferFields *conifer_fields_parse (const char *text, char separator, const char *path) {
  ConiferFields *fields = conifer_fields_new (path);
  g_autofree char *lines = g_strdup (text);
  const char *section = "";
  for (char *rest = lines, *line; (line = conifer_text_next_line (&rest)) != NULL;) {
    char *end = strchr (line, line[0] == '[' ? ']' : separator);
    if (end == NULL)
      continue;
    *end = '\0';
    if (line[0] == '[')
      section = line + 1;
    else
      conifer_fields_add (fields, section, line, end + 1);
  }
  return fields;
}

ConiferFields *conifer_fields_load (const char *path, char separator, GError **error) {
  g_autofree char *text = conifer_text_load (path, error);
  return text != NULL ? conifer_fields_parse (text, separator, path) : NULL;
}

static GError **first_error (ConiferFields *fields) {
  return fields->error == NULL ? &fields->error : NULL;
}

const char *conifer_fields_text (ConiferFields *fields, const char *section, const char *key,
                                 const char *fallback) {
  g_autofree char *name = make_name (section != NULL ? section : "", key);
  const Field *field = g_hash_table_lookup (section != NULL ? fields->by_name : fields->by_key, name);
  if (field != NULL && field->other_value != NULL)
    conifer_fail_input (first_error (fields), fields->path,
                        _ ("%s is ambiguous: it is both “%.60s” and “%.60s”"), key, field->value,
                        field->other_value);
  return field != NULL ? field->value : fallback;
}

double conifer_fields_number (ConiferFields *fields, const char *section, const char *key, double fallback) {
  const char *text = conifer_fields_text (fields, section, key, NULL);
  if (text == NULL)
    return fallback;
  g_autofree char *before_comment = g_strndup (text, strcspn (text, ";#"));
  if (!conifer_text_to_number (before_comment, &fallback))
    conifer_fail_input (first_error (fields), fields->path, _ ("%s is “%.60s”, which is not a number"), key,
                        text);
  return fallback;
}

int conifer_fields_count (ConiferFields *fields, const char *section, const char *key) {
  double number = conifer_fields_number (fields, section, key, 0);
  if (number >= 0 && number <= CONIFER_MAX_VIEWS && number == floor (number))
    return (int) number;
  conifer_fail_input (first_error (fields), fields->path,
                      _ ("%s is “%.60s”, but must be a whole number up to %d"), key,
                      conifer_fields_text (fields, section, key, ""), CONIFER_MAX_VIEWS);
  return 0;
}

gboolean conifer_fields_check (const ConiferFields *fields, GError **error) {
  if (fields->error != NULL)
    g_propagate_error (error, g_error_copy (fields->error));
  return fields->error == NULL;
}
