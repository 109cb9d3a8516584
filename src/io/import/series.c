#include "io/import/series.h"

#include "io/files.h"
#include "io/images/image-file.h"
#include "io/import/image-role.h"

#define DIGITS "0123456789"

enum { MAX_NUMBERS_TRIED = 8 };

/* The ways in which names can belong together. Of two as long, the earlier is preferred. */
typedef enum {
  ALIKE_BUT_FOR_THE_NUMBER, /* p_0007.tif */
  ALIKE_BUT_FOR_A_DECIMAL,  /* p_12.5.tif */
  LATER_NUMBERS_VARY_TOO,   /* p_0007_143052.tif */
} Kinship;

static size_t stem_length (const char *name) {
  const char *dot = strrchr (name, '.');
  return dot != NULL ? (size_t) (dot - name) : strlen (name);
}

static ConiferSeriesMember make_member (char *name, size_t start, size_t length) {
  g_autofree char *digits = g_strndup (name + start, length);
  return (ConiferSeriesMember){ name, g_ascii_strtod (digits, NULL), (guint8) start, (guint8) length };
}

static int compare_members (const void *first, const void *second) {
  const ConiferSeriesMember *a = first, *b = second;
  return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                : strcmp (a->name, b->name);
}

static void clear_member (void *member) {
  g_free (((ConiferSeriesMember *) member)->name);
}

static ConiferSeries *series_new (const GArray *members) {
  ConiferSeries *series = g_new (ConiferSeries, 1);
  series->members = g_array_copy ((GArray *) members);
  for (guint i = 0; i < members->len; i++)
    g_array_index (series->members, ConiferSeriesMember, i).name = g_strdup (conifer_series_name (series, i));
  g_array_set_clear_func (series->members, clear_member);
  g_array_sort (series->members, compare_members);
  return series;
}

ConiferSeries *conifer_series_of_one (const char *name) {
  g_autoptr (GArray) members = g_array_new (FALSE, FALSE, sizeof (ConiferSeriesMember));
  return series_new (g_array_append_vals (members, &(ConiferSeriesMember){ .name = (char *) name }, 1));
}

void conifer_series_free (ConiferSeries *series) {
  g_array_unref (series->members);
  g_free (series);
}

static GArray *find_family (GHashTable *families, const char *key) {
  GArray *family = g_hash_table_lookup (families, key);
  if (family == NULL) {
    family = g_array_new (FALSE, FALSE, sizeof (ConiferSeriesMember));
    g_hash_table_insert (families, g_strdup (key), family);
  }
  return family;
}

/* The key starts with the kinship; '/' stands for a number, as no name can hold one. */
static void join_family (GHashTable *families, Kinship kinship, ConiferSeriesMember member) {
  GString *key = g_string_new (NULL);
  g_string_append_c (key, (char) ('0' + kinship));
  g_string_append_len (key, member.name, member.start);
  g_string_append (key, "//");
  for (size_t i = member.start + member.length, end = stem_length (member.name); i < end; i++)
    if (kinship != LATER_NUMBERS_VARY_TOO || !g_ascii_isdigit (member.name[i]))
      g_string_append_c (key, member.name[i]);
    else if (key->str[key->len - 1] != '/')
      g_string_append_c (key, '/');
  const ConiferImageFormat *format = conifer_image_format_named (member.name);
  g_string_append (key, format != NULL ? format->name : "");
  g_array_append_val (find_family (families, key->str), member);
  g_string_free (key, TRUE);
}

/* Only a word such as "flat" parts such files, and a name of hexadecimal digits has no words. */
static void join_self_ordered (GHashTable *families, char *name) {
  gboolean has_words = strspn (name, DIGITS "abcdefABCDEF-_.") < stem_length (name);
  char key[] = { '0', '/', (char) ('0' + (has_words ? conifer_image_role (name, NULL) : 0)), '\0' };
  GArray *family = find_family (families, key);
  g_array_append_vals (family, &(ConiferSeriesMember){ .name = name, .number = family->len }, 1);
}

static void join_families (GHashTable *families, char *name) {
  /* An image without a known ending was found by its contents, as only those that order themselves are. */
  const ConiferImageFormat *format = conifer_image_format_named (name);
  if (format != NULL ? format->orders_itself : !conifer_path_is_raw (name)) {
    join_self_ordered (families, name);
    return;
  }
  size_t end = stem_length (name);
  int tried = 0;
  for (size_t at = end; at > 0 && tried < MAX_NUMBERS_TRIED; at--) {
    size_t start = at - 1;
    if (!g_ascii_isdigit (name[start]) || (start > 0 && g_ascii_isdigit (name[start - 1])))
      continue;
    size_t length = strspn (name + start, DIGITS), after = start + length;
    size_t decimals = after < end && name[after] == '.' ? strspn (name + after + 1, DIGITS) : 0;
    join_family (families, ALIKE_BUT_FOR_THE_NUMBER, make_member (name, start, length));
    if (decimals > 0)
      join_family (families, ALIKE_BUT_FOR_A_DECIMAL, make_member (name, start, length + 1 + decimals));
    if (tried++ > 0)
      join_family (families, LATER_NUMBERS_VARY_TOO, make_member (name, start, length));
  }
  if (tried == 0)
    join_family (families, ALIKE_BUT_FOR_THE_NUMBER, make_member (name, end, 0));
}

static gboolean numbers_repeat (GArray *family) {
  g_array_sort (family, compare_members);
  const ConiferSeriesMember *members = &g_array_index (family, ConiferSeriesMember, 0);
  for (guint i = 1; i < family->len; i++)
    if (members[i].number == members[i - 1].number)
      return TRUE;
  return FALSE;
}

ConiferSeries *conifer_series_find_longest (const GPtrArray *names) {
  g_autoptr (GHashTable) families =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  for (guint i = 0; i < names->len; i++)
    join_families (families, names->pdata[i]);

  const GArray *best = NULL;
  const char *best_key = NULL;
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, families);
  for (void *key, *value; g_hash_table_iter_next (&iterator, &key, &value);) {
    GArray *family = value;
    gboolean better =
        best == NULL || family->len > best->len || (family->len == best->len && strcmp (key, best_key) < 0);
    if (better && (*(char *) key == '0' + ALIKE_BUT_FOR_THE_NUMBER || !numbers_repeat (family))) {
      best = family;
      best_key = key;
    }
  }
  return best != NULL ? series_new (best) : NULL;
}

ConiferSeries *conifer_series_find_prefixed (const GPtrArray *names, const char *prefix) {
  g_autoptr (GArray) members = g_array_new (FALSE, FALSE, sizeof (ConiferSeriesMember));
  size_t start = strlen (prefix);
  for (guint i = 0; i < names->len; i++) {
    char *name = names->pdata[i];
    size_t length = g_ascii_strncasecmp (name, prefix, start) == 0 ? strspn (name + start, DIGITS) : 0;
    if (length > 0 && start + length == stem_length (name)) {
      ConiferSeriesMember member = make_member (name, start, length);
      g_array_append_val (members, member);
    }
  }
  return members->len > 0 ? series_new (members) : NULL;
}

GPtrArray *conifer_series_paths (const ConiferSeries *series, const char *folder) {
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < conifer_series_length (series); i++)
    g_ptr_array_add (paths, g_build_filename (folder, conifer_series_name (series, i), NULL));
  return paths;
}

char *conifer_series_name_for (const ConiferSeries *series, double number) {
  const ConiferSeriesMember *first = &g_array_index (series->members, ConiferSeriesMember, 0);
  return g_strdup_printf ("%.*s%0*.0f%s", first->start, first->name, first->length, number,
                          first->name + first->start + first->length);
}

char *conifer_series_pattern (const ConiferSeries *series) {
  const ConiferSeriesMember *first = &g_array_index (series->members, ConiferSeriesMember, 0);
  if (series->members->len == 1)
    return g_strdup (first->name);
  return g_strdup_printf ("%.*s*%s", first->start, first->name, first->name + first->start + first->length);
}

GPtrArray *conifer_series_others (const ConiferSeries *series, const GPtrArray *names) {
  g_autoptr (GHashTable) members = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < conifer_series_length (series); i++)
    g_hash_table_add (members, (void *) conifer_series_name (series, i));
  GPtrArray *others = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < names->len; i++)
    if (!g_hash_table_contains (members, names->pdata[i]))
      g_ptr_array_add (others, g_strdup (names->pdata[i]));
  return others;
}
