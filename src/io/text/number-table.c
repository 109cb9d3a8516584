/* Each line is split into cells. The commonest pattern of numbers among them is the model of a row, and the
 * lines above and below those that fit it are titles and notes. */
#include "io/text/number-table.h"

#include "io/file-error.h"
#include "io/input-limits.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

enum { MAX_LINES = CONIFER_MAX_VIEWS + 10000, MAX_CELLS = 16 * CONIFER_MAX_VIEWS, BYTES_SEARCHED = 1 << 20 };

typedef struct {
  const char *text;
  GStrv cells;
  int number, n_cells;
  guint64 shape; /* a bit for each of its first 64 cells that is a number */
  char separator;
  gboolean is_comment;
} Line;

static void line_clear (void *line) {
  g_strfreev (((Line *) line)->cells);
}

static const Line *line_at (const ConiferNumberTable *table, int index) {
  return &g_array_index (table->lines, Line, index);
}

/* Where some number looks like “1,5”, and no comma stands where only a separator could. */
static gboolean has_decimal_commas (const char *whole) {
  g_autofree char *text = g_utf8_make_valid (whole, (gssize) strnlen (whole, BYTES_SEARCHED));
  return conifer_text_matches ("(^|[\\s\\[])[-+\u2212]?\\d++,\\d", text)
         && !conifer_text_matches (",[a-z\"+-]|[^\\d\\s],\\d|\\d,\\d++[.,]\\d|\\d\\.\\d++,\\s?\\d", text);
}

/* A space stands for any run of blanks, and a comma for those that are no decimal mark. */
static char find_separator (const char *text, gboolean decimal_commas) {
  g_autofree char *inner = g_strstrip (g_strdup (text));
  const char *const separators[] = { ";", "\t", "|", decimal_commas ? ", " : ",", " " };
  for (size_t i = 0; i < G_N_ELEMENTS (separators); i++)
    if (strstr (inner, separators[i]) != NULL)
      return separators[i][0];
  return strchr (text, '\t') != NULL ? '\t' : ' ';
}

/* A unit in brackets stays with its name. */
static GStrv split_cells (const char *line, char separator, gboolean decimal_commas) {
  g_autofree char *text = separator == ' ' ? g_strstrip (g_strdup (line)) : g_strdup (line);
  gboolean quoted = FALSE;
  int n_cuts = 0;
  for (char *at = text; *at != '\0' && n_cuts < CONIFER_MAX_VIEWS; at++) {
    quoted ^= *at == '"';
    if (*at == separator && !quoted && !(*at == ' ' && strchr (" ([", at[1]) != NULL)
        && !(*at == ',' && decimal_commas && g_ascii_isdigit (at[1])))
      *at = '\n';
    n_cuts += *at == '\n';
  }
  GStrv cells = g_strsplit (g_strdelimit (text, "\"'", ' '), "\n", -1);
  for (char **cell = cells; *cell != NULL; cell++)
    g_strstrip (*cell);
  return cells;
}

static double to_number (const char *cell) {
  /* Nikon writes “1:”. The last is what remains of a degree sign in Latin-1. */
  static const char *const endings[] = { ",", ":", "degrees", "deg", "\u00b0", "\ufffd" };
  g_autofree char *digits = g_strdup (cell);
  for (size_t i = 0; i < G_N_ELEMENTS (endings); i++)
    if (g_str_has_suffix (digits, endings[i]))
      digits[strlen (digits) - strlen (endings[i])] = '\0';
  double number = NAN;
  conifer_text_to_number (digits, &number);
  return number;
}

static gboolean starts_comment (const char *at) {
  char after_capitals = *at == '#' ? at[1 + strspn (at + 1, "ADEFILMNRUV")] : '\0';
  gboolean failed_formula = after_capitals != '\0' && strchr ("!?/", after_capitals) != NULL; /* #DIV/0! */
  return (*at == '#' && !failed_formula) || *at == '%' || g_str_has_prefix (at, "//");
}

/* Drops a comment, and the brackets round a list. A spreadsheet's “(2.5)” is no list, and may mean -2.5. */
static char *trim_line (char *text, gboolean *is_comment) {
  *is_comment = starts_comment (text + strspn (text, " \t"));
  if (*is_comment)
    return text + strspn (text, " #%/");
  char *end = text, *first = text + strspn (text, " ");
  while (*end != '\0' && !(g_ascii_isspace (*end) && starts_comment (end + 1)))
    end++;
  *end = '\0';
  if (*first == '[' || (*first == '(' && conifer_text_matches ("^\\(+[^()]*[, ][^()]*\\)[),\\s]*$", first)))
    g_strdelimit (first, "[]()", ' ');
  return text;
}

/* FALSE if there is too much. */
static gboolean read_lines (ConiferNumberTable *table, gboolean decimal_commas) {
  char *rest = table->text;
  for (int number = 1, n_cells = 0; rest != NULL; number++) {
    Line line = { .number = number };
    line.text = trim_line (strsep (&rest, "\n"), &line.is_comment);
    if (line.text[strspn (line.text, " \t,;|\"")] == '\0')
      continue;
    line.separator = find_separator (line.text, decimal_commas);
    line.cells = split_cells (line.text, line.separator, decimal_commas);
    line.n_cells = (int) g_strv_length (line.cells);
    for (int i = 0; !line.is_comment && i < MIN (line.n_cells, 64); i++)
      line.shape |= (guint64) !isnan (to_number (line.cells[i])) << i;
    n_cells += line.n_cells;
    if (g_array_append_val (table->lines, line)->len > MAX_LINES || n_cells > MAX_CELLS
        || line.n_cells > CONIFER_MAX_VIEWS)
      return FALSE;
  }
  return TRUE;
}

/* A line of the commonest shape, or NULL if there is no number at all. */
static const Line *find_model (const ConiferNumberTable *table) {
  g_autoptr (GHashTable) counts = g_hash_table_new (g_int64_hash, g_int64_equal);
  const Line *model = NULL;
  for (int i = 0, most = 0; i < (int) table->lines->len; i++) {
    const Line *line = line_at (table, i);
    int count = GPOINTER_TO_INT (g_hash_table_lookup (counts, &line->shape)) + 1;
    g_hash_table_insert (counts, (void *) &line->shape, GINT_TO_POINTER (count));
    if (line->shape != 0 && count >= most) {
      most = count;
      model = line;
    }
  }
  return model;
}

/* And not a title such as “360 angles”. */
static gboolean is_row (const Line *line, const Line *model) {
  if (line->separator == ' ' && line->n_cells > model->n_cells)
    return line->shape == model->shape && model->n_cells > 1;
  return (line->shape & model->shape) == model->shape;
}

/* A line next to the rows is one of them, and no title or note, if it has some of their numbers or a slip for
 * one. */
static gboolean is_spoilt_row (const Line *line, const Line *model) {
  static const char slip[] = "^[-+(]?([\\d.,]++[a-z]?[\\d.,)-]?[\\d.,]*|nan|inf(inity)?|n/a|#[A-Z/0!?]++)$";
  int first = __builtin_ctzll (model->shape);
  if (__builtin_popcountll (line->shape) == line->n_cells)
    return TRUE;
  return !line->is_comment && line->n_cells <= model->n_cells
         && ((line->separator != ' ' && line->n_cells == model->n_cells && (line->shape & model->shape) != 0)
             || (first < line->n_cells && conifer_text_matches (slip, line->cells[first])));
}

/* Of the lines above the rows, the nearest with a cell for each column, if possible with their separator;
 * else the nearest, as a title. */
static void take_heading (ConiferNumberTable *table, int first, const Line *model) {
  int n_needed = g_array_index (table->numeric, int, table->numeric->len - 1) + 1;
  table->heading = first > 0 ? line_at (table, first - 1)->text : "";
  for (int i = first - 1, best_fit = 0; i >= 0 && model->n_cells > 1; i--) {
    const Line *line = line_at (table, i);
    gboolean alike = line->separator == model->separator;
    int fit = alike && line->separator != ' ' ? 2 * (line->n_cells >= n_needed)
                                              : (line->n_cells == model->n_cells) << alike;
    if (fit > best_fit && strpbrk (line->text, G_CSET_a_2_z G_CSET_A_2_Z) != NULL) {
      table->heading = line->text;
      table->names = line->cells;
      best_fit = fit;
    }
  }
}

static void take_rows (ConiferNumberTable *table, const Line *model) {
  int first = 0, n_lines = (int) table->lines->len, last = n_lines - 1;
  while (!is_row (line_at (table, first), model))
    first++;
  while (!is_row (line_at (table, last), model))
    last--;
  /* Nikon's _ctdata.txt has a table of one row, and then the heading of the real one. */
  if (first > 0 && first + 1 < last && model->n_cells > 1 && line_at (table, first + 1)->shape == 0
      && !line_at (table, first + 1)->is_comment)
    first += 2;
  first -= first > 0 && is_spoilt_row (line_at (table, first - 1), model);
  last += last + 1 < n_lines && is_spoilt_row (line_at (table, last + 1), model);
  table->columns = model->n_cells;
  table->first_row = line_at (table, first)->cells;
  for (int column = 0; column < table->columns; column++)
    if (!isnan (to_number (model->cells[column])))
      g_array_append_val (table->numeric, column);
  take_heading (table, first, model);
  for (const Line *line = line_at (table, first); line <= line_at (table, last); line++) {
    if (line->is_comment || table->numbers->len > MAX_CELLS)
      continue;
    /* Where blanks separate, a missing cell would move the others. Elsewhere, a stray separator would. */
    gboolean lines_up =
        line->shape == model->shape || (line->separator != ' ' && line->n_cells <= model->n_cells);
    for (int i = 0; i < table->columns; i++)
      g_array_append_vals (table->numbers,
                           &(double){ lines_up && i < line->n_cells ? to_number (line->cells[i]) : NAN }, 1);
    g_ptr_array_add (table->row_lines, (void *) line);
    table->rows++;
  }
}

static ConiferNumberTable *read_table (const char *text, const char *path, gboolean decimal_commas,
                                       GError **error) {
  g_autoptr (ConiferNumberTable) table = g_new0 (ConiferNumberTable, 1);
  *table = (ConiferNumberTable){ .numbers = g_array_new (FALSE, FALSE, sizeof (double)),
                                 .numeric = g_array_new (FALSE, FALSE, sizeof (int)),
                                 .lines = g_array_new (FALSE, FALSE, sizeof (Line)),
                                 .row_lines = g_ptr_array_new (),
                                 .path = g_strdup (path),
                                 .text = g_strdup (text) };
  for (char *at = table->text; (at = strstr (at, "\u00a0")) != NULL;)
    memset (at, ' ', strlen ("\u00a0"));
  g_array_set_clear_func (table->lines, line_clear);
  gboolean fits = read_lines (table, decimal_commas);
  const Line *model = fits ? find_model (table) : NULL;
  if (model != NULL)
    take_rows (table, model);
  if (!fits || table->rows > CONIFER_MAX_VIEWS || table->numbers->len > MAX_CELLS)
    conifer_fail_input (error, path, _ ("lists more than %d views"), CONIFER_MAX_VIEWS);
  else if (model == NULL)
    conifer_fail_input (error, path, _ ("holds no numbers"));
  else
    return g_steal_pointer (&table);
  return NULL;
}

ConiferNumberTable *conifer_number_table_parse (const char *text, const char *path, int least_columns,
                                                GError **error) {
  gboolean decimal_commas = has_decimal_commas (text);
  g_autoptr (ConiferNumberTable) table = read_table (text, path, decimal_commas, error);
  if (table == NULL || !decimal_commas || table->columns > MAX (least_columns - 1, 1))
    return g_steal_pointer (&table);
  g_autoptr (ConiferNumberTable) split = read_table (text, path, FALSE, NULL);
  if (split == NULL || split->numeric->len <= table->numeric->len || split->rows != table->rows)
    return g_steal_pointer (&table);
  if (table->columns < least_columns)
    return g_steal_pointer (&split);

  /* “3,6” may be number 3 and the value 6. No value is written “06”, and decimals keep their width. */
  ConiferTrend second = conifer_number_table_trend (split, 1);
  gboolean numbered = conifer_number_table_trend (split, 0).counts && !second.is_constant;
  if ((!numbered && split->names == NULL) || conifer_text_matches (",0\\d", text))
    return g_steal_pointer (&table);
  if (numbered && second.rises && floor (log10 (second.highest)) > floor (log10 (fmax (second.lowest, 1))))
    return g_steal_pointer (&split);
  conifer_fail_input (error, path,
                      _ ("its commas are ambiguous: they may be decimal marks or separate two columns; use "
                         "decimal points, or semicolons between columns, or give angles-column 2"));
  return NULL;
}

ConiferNumberTable *conifer_number_table_load (const char *path, int least_columns, GError **error) {
  g_autofree char *text = conifer_text_load (path, error);
  return text != NULL ? conifer_number_table_parse (text, path, least_columns, error) : NULL;
}

void conifer_number_table_free (ConiferNumberTable *table) {
  g_array_unref (table->numbers);
  g_array_unref (table->numeric);
  g_array_unref (table->lines);
  g_ptr_array_unref (table->row_lines);
  g_free (table->path);
  g_free (table->text);
  g_free (table);
}

gboolean conifer_number_table_keep (ConiferNumberTable *table, const int *columns, int count,
                                    GError **error) {
  if (columns == NULL) {
    columns = &g_array_index (table->numeric, int, 0);
    count = (int) table->numeric->len;
  }
  g_autoptr (GArray) kept = g_array_new (FALSE, FALSE, sizeof (double));
  for (int row = 0; row < table->rows; row++)
    for (int i = 0; i < count; i++) {
      double value = columns[i] < table->columns ? conifer_number_table_at (table, row, columns[i]) : NAN;
      const Line *line = table->row_lines->pdata[row];
      if (isnan (value))
        return conifer_fail_input (error, table->path,
                                   _ ("line %d: “%.60s” is not a row of numbers like the others, with one in "
                                      "column %d"),
                                   line->number, line->text, columns[i] + 1);
      g_array_append_val (kept, value);
    }
  g_array_unref (table->numbers);
  table->numbers = g_steal_pointer (&kept);
  table->columns = count;
  return TRUE;
}

ConiferTrend conifer_number_table_trend (const ConiferNumberTable *table, int column) {
  double first = conifer_number_table_at (table, 0, column);
  ConiferTrend trend = { TRUE, TRUE, first == floor (fabs (first)), first, first };
  for (int row = 1; row < table->rows; row++) {
    double value = conifer_number_table_at (table, row, column);
    trend = (ConiferTrend){ trend.is_constant && value == first, trend.rises && value > trend.highest,
                            trend.counts && value == first + row, fmin (trend.lowest, value),
                            fmax (trend.highest, value) };
  }
  return trend;
}
