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
  ALL_NUMBERS_VARY,         /* p_137.508_0007.tif */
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

/* '/' stands for a number that varies, with its sign and its decimals, as no name can hold one. */
static void append_part (GString *key, const char *name, size_t start, size_t end, gboolean numbers_vary) {
  for (size_t i = start; i < end; i++)
    if (!numbers_vary || strchr (DIGITS "+-.", name[i]) == NULL)
      g_string_append_c (key, name[i]);
    else if (key->str[key->len - 1] != '/')
      g_string_append_c (key, '/');
}

/* The key starts with the kinship. */
static void join_family (GHashTable *families, Kinship kinship, ConiferSeriesMember member) {
  GString *key = g_string_new (NULL);
  g_string_append_c (key, (char) ('0' + kinship));
  append_part (key, member.name, 0, member.start, kinship == ALL_NUMBERS_VARY);
  g_string_append (key, "//\n");
  append_part (key, member.name, member.start + member.length, stem_length (member.name),
               kinship >= LATER_NUMBERS_VARY_TOO);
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
    if (strcspn (name, DIGITS) < start)
      join_family (families, ALL_NUMBERS_VARY, make_member (name, start, length));
    if (tried++ > 0)
      join_family (families, LATER_NUMBERS_VARY_TOO, make_member (name, start, length));
  }
  if (tried == 0)
    join_family (families, ALIKE_BUT_FOR_THE_NUMBER, make_member (name, end, 0));
}

typedef struct {
  const char *key;
  GArray *members;
  double step, places; /* the least step between its numbers, and how many such they span */
} Family;

static Kinship kinship_of (const Family *family) {
  return (Kinship) (family->key[0] - '0');
}

/* FALSE if its number cannot be the one that orders a series. */
static gboolean measure_family (Family *family) {
  g_array_sort (family->members, compare_members);
  const ConiferSeriesMember *members = &g_array_index (family->members, ConiferSeriesMember, 0);
  guint length = family->members->len, n_starts = 1;
  family->step = G_MAXDOUBLE;
  for (guint i = 1; i < length; i++) {
    family->step = MIN (family->step, members[i].number - members[i - 1].number);
    n_starts += strncmp (members[i].name, members[i - 1].name, members[i].start) != 0;
  }
  if (family->step == 0)
    return kinship_of (family) == ALIKE_BUT_FOR_THE_NUMBER;
  family->places = (members[length - 1].number - members[0].number) / family->step + 1;
  /* An earlier number that seldom changes tells scans apart. */
  return kinship_of (family) != ALL_NUMBERS_VARY
         || (family->places <= 2 * length && n_starts > 2 && 4 * n_starts > length);
}

/* Where several numbers vary, the one that counts has the fewest gaps, and then the smallest step. */
static gboolean is_better (const Family *a, const Family *b) {
  gboolean rivals = MIN (kinship_of (a), kinship_of (b)) >= LATER_NUMBERS_VARY_TOO;
  if (a->members->len != b->members->len)
    return a->members->len > b->members->len;
  if (rivals && (a->places != b->places || a->step != b->step))
    return a->places != b->places ? a->places < b->places : a->step < b->step;
  return strcmp (a->key, b->key) < 0;
}

static ConiferSeries *find_longest (const GPtrArray *names, Kinship loosest) {
  g_autoptr (GHashTable) families =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  for (guint i = 0; i < names->len; i++)
    join_families (families, names->pdata[i]);

  Family best = { 0 };
  GHashTableIter iterator;
  g_hash_table_iter_init (&iterator, families);
  for (void *key, *value; g_hash_table_iter_next (&iterator, &key, &value);) {
    Family family = { key, value };
    if (kinship_of (&family) <= loosest && measure_family (&family)
        && (best.key == NULL || is_better (&family, &best)))
      best = family;
  }
  return best.key != NULL ? series_new (best.members) : NULL;
}

ConiferSeries *conifer_series_find_longest (const GPtrArray *names) {
  return find_longest (names, ALL_NUMBERS_VARY);
}

ConiferSeries *conifer_series_by_first_number (const ConiferSeries *series) {
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  for (guint i = 0; i < conifer_series_length (series); i++)
    g_ptr_array_add (names, (void *) conifer_series_name (series, i));
  g_autoptr (ConiferSeries) other = find_longest (names, LATER_NUMBERS_VARY_TOO);
  for (guint i = 0; conifer_series_length (other) == names->len && i < names->len; i++)
    if (!g_str_equal (conifer_series_name (other, i), names->pdata[i]))
      return g_steal_pointer (&other);
  return NULL;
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
