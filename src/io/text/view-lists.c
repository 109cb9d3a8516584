#include "io/text/view-lists.h"

#include "io/file-error.h"

#include <glib/gi18n-lib.h>

enum { NUMBERS_IN_A_VIEW = 12, LONGEST_HEADING = 1000 };

/* What a heading may call each of the columns that are wanted, as regular expressions. */
#define WORD(choices) "(?<![a-z])(" choices ")(?![a-z])"
#define XYZ(choices) "^(" choices ")[ ._]*x\\b", "^(" choices ")[ ._]*y\\b", "^(" choices ")[ ._]*z\\b"
static const char *const angle_names[] = { "angle|theta|deg|winkel" };
static const char *const shift_names[] = { WORD ("d?[xu]|col(umn)?s?|horizontal"),
                                           WORD ("d?[yv]|rows?|vertical") };
static const char *const vector_names[NUMBERS_IN_A_VIEW] = { XYZ ("s|src|source"), XYZ ("d|det|detector"),
                                                             XYZ ("u|col|column"), XYZ ("v|row") };

/* The table drops cells that hold no number, so these tell which name goes with which of its columns. */
typedef struct {
  const char *path;
  ConiferNumberTable *table;
  GStrv names;            /* the heading's cells */
  GStrv cells;            /* the first row's */
  gboolean may_end_early; /* the empty cells after a number are lost with the tabs that end its line */
} List;

static void list_clear (List *list) {
  g_clear_pointer (&list->table, conifer_number_table_free);
  g_strfreev (list->names);
  g_strfreev (list->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (List, list_clear)

static gboolean matches (const char *pattern, const char *text) {
  return g_regex_match_simple (pattern, text, 0, 0);
}

/* A space stands for any run of blanks, other than before a unit in brackets. */
static GStrv split_cells (const char *line, char separator) {
  g_autofree char *text = g_utf8_substring (line, 0, MIN (g_utf8_strlen (line, -1), LONGEST_HEADING));
  g_autofree char *outside_quotes = g_strdup_printf ("\"[^\"]*\"(*SKIP)(*FAIL)|[%c]", separator);
  GStrv cells =
      g_regex_split_simple (separator == ' ' ? "\\s+(?![(\\[])" : outside_quotes, g_strstrip (text), 0, 0);
  for (char **cell = cells; *cell != NULL; cell++)
    g_strstrip (g_strdelimit (*cell, "\"", ' '));
  return cells;
}

static char find_separator (const char *line) {
  const char *separator = "\t;|, ";
  while (*separator != ' ' && strchr (line, *separator) == NULL)
    separator++;
  return *separator;
}

/* How many of the first row's cells before this place are columns of the table. */
static int count_numbers (const List *list, int place) {
  int count = 0;
  for (int i = 0; i < place && list->cells[i] != NULL; i++)
    count += matches ("^[-+\u2212\u2013]?[.,]?[0-9]", list->cells[i])
             && strcasestr (list->cells[i], ".tif") == NULL;
  return count;
}

static gboolean list_load (List *list, const char *path, GError **error) {
  *list = (List){ .path = path, .table = conifer_number_table_load (path, error) };
  if (list->table == NULL)
    return FALSE;
  char separator = find_separator (list->table->heading);
  list->may_end_early =
      separator == '\t' && (conifer_number_table_trend (list->table, 0) & CONIFER_TREND_COUNTS);
  list->names = split_cells (list->table->heading, separator);
  list->cells = split_cells (list->table->first_row, separator);
  if (count_numbers (list, G_MAXINT) != list->table->columns) { /* the rows have another separator */
    g_strfreev (list->cells);
    list->cells = split_cells (list->table->first_row, find_separator (list->table->first_row));
  }
  return TRUE;
}

/* The place of the only name that matches, or -1. */
static int find_name (const List *list, const char *pattern) {
  int found = -1, n_found = 0;
  for (int i = 0; list->names[i] != NULL; i++)
    if (matches (pattern, list->names[i])) {
      found = i;
      n_found++;
    }
  return n_found == 1 ? found : -1;
}

/* Otherwise the heading is only a title. */
static gboolean heading_fits (const List *list) {
  guint n_names = g_strv_length (list->names), n_cells = g_strv_length (list->cells);
  return count_numbers (list, G_MAXINT) == list->table->columns
         && count_numbers (list, (int) n_names) == list->table->columns
         && (list->may_end_early || n_cells >= n_names);
}

/* Sets *named, and then the columns, if the heading has each of the names once. */
static gboolean find_named_columns (const List *list, const char *const *patterns, int count, int *columns,
                                    gboolean *named, GError **error) {
  *named = heading_fits (list);
  for (int i = 0; *named && i < count; i++)
    *named = find_name (list, patterns[i]) >= 0;
  for (int i = 0; *named && i < count; i++) {
    int place = find_name (list, patterns[i]);
    columns[i] = count_numbers (list, place);
    if (count_numbers (list, place + 1) == columns[i])
      return conifer_fail_input (error, list->path, _ ("the column “%.60s” has no number in its first row"),
                                 list->names[place]);
  }
  return TRUE;
}

/* After a first column that may be numbering, an empty one may be all that is left of what was wanted. */
static gboolean check_none_empty (const List *list, int count, GError **error) {
  char separator = find_separator (list->table->first_row);
  if (g_ascii_isspace (separator) || !(conifer_number_table_trend (list->table, 0) & CONIFER_TREND_COUNTS))
    return TRUE;
  g_auto (GStrv) cells = split_cells (list->table->first_row, separator);
  for (int i = 1; cells[0] != NULL && cells[0][0] != '\0' && i <= count && cells[i] != NULL; i++)
    if (cells[i][0] == '\0')
      return conifer_fail_input (
          error, list->path,
          _ ("is ambiguous: the first column counts up by one, and column %d is empty; "
             "fill it in, remove it, or name the columns in a heading"),
          i + 1);
  return TRUE;
}

static GArray *take_columns (const ConiferNumberTable *table, const int *columns, int count) {
  GArray *numbers = g_array_new (FALSE, FALSE, sizeof (double));
  for (int row = 0; row < table->rows; row++)
    for (int i = 0; i < count; i++)
      g_array_append_vals (numbers, &(double){ conifer_number_table_at (table, row, columns[i]) }, 1);
  return numbers;
}

static gboolean guess_angle_column (const List *list, int *column, GError **error) {
  const ConiferNumberTable *table = list->table;
  ConiferTrend first = conifer_number_table_trend (table, 0),
               second = table->columns > 1 ? conifer_number_table_trend (table, 1) : CONIFER_TREND_CONSTANT;
  gboolean second_varies = !(second & CONIFER_TREND_CONSTANT);
  *column = second_varies && (first & CONIFER_TREND_COUNTS);
  /* Numbering with a gap and angles, or whole angles and times? */
  if (*column == 0 && second_varies && (first & CONIFER_TREND_WHOLE) && (first & CONIFER_TREND_RISES)
      && (second & (CONIFER_TREND_RISES | CONIFER_TREND_FALLS)))
    return conifer_fail_input (
        error, list->path,
        _ ("is ambiguous: the first column does not count up by one, so either of the first two "
           "may be the angles; keep one column, or name one “angle” in a heading"));
  return check_none_empty (list, 1, error);
}

static GArray *take_angles (const List *list, GError **error) {
  int column;
  gboolean named;
  if (list->table->rows == 1)
    return g_array_copy (list->table->numbers);
  if (!find_named_columns (list, angle_names, 1, &column, &named, error)
      || (!named && !guess_angle_column (list, &column, error)))
    return NULL;
  return take_columns (list->table, &column, 1);
}

GArray *conifer_view_list_load_angles (const char *path, GError **error) {
  g_auto (List) list = { 0 };
  GArray *angles = list_load (&list, path, error) ? take_angles (&list, error) : NULL;
  if (angles != NULL && matches (WORD ("rad(ians?)?"), list.table->heading)
      && !matches ("deg", list.table->heading))
    for (guint i = 0; i < angles->len; i++)
      g_array_index (angles, double, i) *= 180 / G_PI;
  return angles;
}

static gboolean find_columns_in_order (const List *list, int count, int *columns, GError **error) {
  const ConiferNumberTable *table = list->table;
  gboolean numbered =
      table->columns == count + 1 && (conifer_number_table_trend (table, 0) & CONIFER_TREND_COUNTS);
  if (table->columns != count && !numbered)
    return conifer_fail_input (
        error, list->path,
        _ ("has %d numbers a line, but needs %d; a first column is numbering only if it counts up by one"),
        table->columns, count);
  for (int i = 0; i < count; i++)
    columns[i] = numbered + i;
  return numbered || table->rows == 1 || check_none_empty (list, count, error);
}

static GArray *load_columns (const char *path, const char *const *patterns, int count, GError **error) {
  g_auto (List) list = { 0 };
  int columns[NUMBERS_IN_A_VIEW] = { 0 };
  gboolean named;
  if (!list_load (&list, path, error) || !find_named_columns (&list, patterns, count, columns, &named, error)
      || (!named && !find_columns_in_order (&list, count, columns, error)))
    return NULL;
  return take_columns (list.table, columns, count);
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
  g_auto (List) list = { 0 };
  g_autofree int *columns = g_new0 (int, count);
  gboolean named;
  if (!list_load (&list, path, error) || !find_named_columns (&list, patterns, count, columns, &named, error))
    return NULL;
  if (named) {
    GArray *numbers = take_columns (list.table, columns, count);
    g_array_unref (list.table->numbers);
    list.table->numbers = numbers;
    list.table->columns = count;
  }
  return g_steal_pointer (&list.table);
}

char *conifer_view_list_doubtful_title (const char *path) {
  g_autoptr (ConiferNumberTable) table = conifer_number_table_load (path, NULL);
  return table != NULL && matches ("[0-9]", table->heading) ? g_strdup (table->heading) : NULL;
}
