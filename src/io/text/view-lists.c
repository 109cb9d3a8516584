#include "io/text/view-lists.h"

#include "io/file-error.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

enum { NUMBERS_IN_A_VIEW = 12, MOST_COLUMNS_SHOWN = 12 };

/* What a heading may call each of the columns that are wanted, as regular expressions. */
#define XYZ(choices) "^(" choices ")[ ._]*x\\b", "^(" choices ")[ ._]*y\\b", "^(" choices ")[ ._]*z\\b"
#define ANGLE                                                                                                \
  "angle|theta|winkel|" CONIFER_WORD ("rot(ation)?|omega|phi|m?deg(rees?)?(?! ?[cf]\\b)|m?rad(ians?)?")
static const char *const shift_names[] = { CONIFER_WORD ("d?[xu]|col(umn)?s?|horizontal"),
                                           CONIFER_WORD ("d?[yv]|rows?|vertical") };
static const char *const vector_names[NUMBERS_IN_A_VIEW] = { XYZ ("s|src|source"), XYZ ("d|det|detector"),
                                                             XYZ ("u|col|column"), XYZ ("v|row") };

static int numeric_column (const ConiferNumberTable *table, guint index) {
  return g_array_index (table->numeric, int, index);
}

static const char *cell_or_empty (GStrv cells, int column) {
  return cells != NULL && column < (int) g_strv_length (cells) ? cells[column] : "";
}

/* How many names match, and the last that does. */
static int find_name (const ConiferNumberTable *table, const char *pattern, int *column) {
  int n_found = 0;
  for (int i = 0; table->names != NULL && table->names[i] != NULL && i < 1000; i++)
    if (conifer_text_matches (pattern, table->names[i])) {
      *column = i;
      n_found++;
    }
  return n_found;
}

static gboolean is_numbering (const ConiferNumberTable *table) {
  return table->columns > 1 && conifer_number_table_trend (table, numeric_column (table, 0)).counts;
}

/* Beside numbering, an empty cell may be all that is left of what was wanted. */
static gboolean has_empty_cell (const ConiferNumberTable *table, int first, int last) {
  while (first <= last && cell_or_empty (table->first_row, first)[0] != '\0')
    first++;
  return first <= last && first < table->columns;
}

/* Angles in steps of one degree look like numbering too, so the column beside must be no clock and no
 * reading: it must make half a turn or a whole one, or if it cannot be a clock at least a quarter. Where
 * either column would make a scan, only the user can tell. */
static gboolean looks_like_angles (const ConiferNumberTable *table, int column) {
  ConiferTrend trend = conifer_number_table_trend (table, column);
  double unit_deg = conifer_text_unit_deg (table->heading),
         span_deg = (trend.highest - trend.lowest) * unit_deg;
  double step_deg = span_deg / (table->rows - 1), slack_deg = MIN (1.5 * step_deg, step_deg / 2 + 2);
  gboolean makes_turn = fabs (fabs (span_deg + step_deg / 2 - 270) - 90) <= slack_deg;
  gboolean has_rival = (table->rows / 2 == 90 || table->rows / 2 == 180) && fabs (step_deg - 1) > 0.01
                       && conifer_number_table_at (table, 0, numeric_column (table, 0)) == 0;
  return !conifer_text_matches ("time",
                                table->names != NULL ? cell_or_empty (table->names, column) : table->heading)
         && (trend.rises && trend.lowest >= 0 ? makes_turn && !has_rival : span_deg >= 90);
}

/* The column that the rules single out, or -1. */
static int find_angles (const ConiferNumberTable *table) {
  int column = -1, n_named = find_name (table, ANGLE, &column), first = numeric_column (table, 0);
  if (n_named > 0 && !conifer_text_matches ("^\\s*angles? (list|table)\\s*$", table->heading))
    return n_named == 1 ? column : -1;
  if (table->columns == 1
      && conifer_text_matches ("^\\s*(view|index|frame|image|proj(ection)?)\\s*$", table->heading))
    return conifer_number_table_trend (table, first).counts ? -1 : first;
  if (table->numeric->len == 1)
    return is_numbering (table) && has_empty_cell (table, first, first + 1) ? -1 : first;
  column = numeric_column (table, 1);
  return table->numeric->len == 2 && is_numbering (table) && !has_empty_cell (table, first, column)
                 && looks_like_angles (table, column)
             ? column
             : -1;
}

/* A name may be given without its unit. */
static int find_given (const ConiferNumberTable *table, const char *given) {
  guint64 number;
  if (g_ascii_string_to_unsigned (given, 10, 1, (guint64) table->columns, &number, NULL))
    return (int) number - 1;
  g_autofree char *escaped = g_regex_escape_string (given, -1);
  g_autofree char *whole = g_strdup_printf ("^\\s*%s\\s*$", escaped);
  g_autofree char *before_unit = g_strdup_printf ("^\\s*%s\\s*[(\\[]", escaped);
  int column = 0;
  if (table->columns == 1
      && (conifer_text_matches (whole, table->heading) || conifer_text_matches (before_unit, table->heading)))
    return column;
  return find_name (table, whole, &column) == 1 || find_name (table, before_unit, &column) == 1 ? column : -1;
}

static void fail_listing_columns (const ConiferNumberTable *table, const char *given, GError **error) {
  g_autoptr (GString) list = g_string_new (NULL);
  for (int i = 0; i < MIN (table->columns, MOST_COLUMNS_SHOWN); i++) {
    g_string_append_printf (list, "%s%d", i > 0 ? ", " : "", i + 1);
    if (cell_or_empty (table->names, i)[0] != '\0')
      g_string_append_printf (list, " “%.40s”", table->names[i]);
    g_string_append_printf (list, " (%.30s…)", cell_or_empty (table->first_row, i));
  }
  if (given != NULL)
    conifer_fail_input (error, table->path, _ ("angles-column is “%.60s”, but the columns are %s"), given,
                        list->str);
  else
    conifer_fail_input (error, table->path,
                        _ ("which column holds the angles is ambiguous; give angles-column as one of %s"),
                        list->str);
}

GArray *conifer_view_list_load_angles (const char *path, const char *given, GError **error) {
  g_autoptr (ConiferNumberTable) table =
      conifer_number_table_load (path, given != NULL && g_str_equal (given, "2") ? 2 : 1, error);
  if (table == NULL)
    return NULL;
  gboolean on_one_line = table->rows == 1 && given == NULL && table->names == NULL;
  int column = on_one_line ? 0 : given != NULL ? find_given (table, given) : find_angles (table);
  if (column < 0) {
    fail_listing_columns (table, given, error);
    return NULL;
  }
  const char *label = table->names != NULL ? cell_or_empty (table->names, column) : table->heading;
  double unit_deg = conifer_text_unit_deg (label);
  gboolean unknown =
      unit_deg == 1 && given == NULL
      && conifer_text_matches ("(angle|theta) *[(\\[](?!.*(deg|grad|\u00b0|\u00ba|\ufffd))", label);
  if (isnan (unit_deg) || unknown) {
    conifer_fail_input (error, path,
                        unknown ? _ ("the unit of “%.60s” is not known; if it is degrees, give angles-column")
                                : _ ("“%.60s” names more than one unit; leave one in the heading"),
                        label);
    return NULL;
  }
  if (!conifer_number_table_keep (table, on_one_line ? NULL : &column, 1, error))
    return NULL;
  for (guint i = 0; i < table->numbers->len; i++)
    g_array_index (table->numbers, double, i) *= unit_deg;
  return g_array_ref (table->numbers);
}

static gboolean find_names (const ConiferNumberTable *table, const char *const *patterns, int count,
                            int *columns) {
  int n_found = 0;
  while (n_found < count && find_name (table, patterns[n_found], &columns[n_found]) == 1)
    n_found++;
  return n_found == count;
}

static gboolean find_in_order (const ConiferNumberTable *table, int count, int *columns, GError **error) {
  int n_numeric = (int) table->numeric->len;
  int first = numeric_column (table, 0);
  int numbered = is_numbering (table)
                 && (n_numeric > count || (table->rows > 1 && has_empty_cell (table, first, first + count)));
  if (n_numeric != count + numbered)
    return conifer_fail_input (
        error, table->path,
        _ ("has %d numbers a line, but needs %d; a first column is numbering only if it counts up by one"),
        n_numeric - numbered, count);
  for (int i = 0; i < count; i++)
    columns[i] = numeric_column (table, (guint) (numbered + i));
  return TRUE;
}

static GArray *load_columns (const char *path, const char *const *patterns, int count, GError **error) {
  g_autoptr (ConiferNumberTable) table = conifer_number_table_load (path, count, error);
  int columns[NUMBERS_IN_A_VIEW];
  if (table == NULL
      || (!find_names (table, patterns, count, columns) && !find_in_order (table, count, columns, error))
      || !conifer_number_table_keep (table, columns, count, error))
    return NULL;
  return g_array_ref (table->numbers);
}

GArray *conifer_view_list_load_shifts (const char *path, GError **error) {
  return load_columns (path, shift_names, G_N_ELEMENTS (shift_names), error);
}

GArray *conifer_view_list_load_vectors (const char *path, GError **error) {
  G_STATIC_ASSERT (sizeof (ConiferView) == NUMBERS_IN_A_VIEW * sizeof (double));
  g_autoptr (GArray) numbers = load_columns (path, vector_names, NUMBERS_IN_A_VIEW, error);
  if (numbers == NULL)
    return NULL;
  return g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (ConiferView)), numbers->data,
                              numbers->len / NUMBERS_IN_A_VIEW);
}

ConiferNumberTable *conifer_view_list_load_named (const char *path, const char *const *patterns, int count,
                                                  GError **error) {
  g_autoptr (ConiferNumberTable) table = conifer_number_table_load (path, count, error);
  g_autofree int *columns = g_new0 (int, count);
  if (table == NULL
      || !conifer_number_table_keep (table, find_names (table, patterns, count, columns) ? columns : NULL,
                                     count, error))
    return NULL;
  return g_steal_pointer (&table);
}
