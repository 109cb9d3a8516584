#include "io/text/number-table.h"

#include "io/file-error.h"
#include "io/input-limits.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

enum {
  MAX_LINES = CONIFER_MAX_VIEWS + 10000,
  MAX_CELLS = 16 * CONIFER_MAX_VIEWS,
  SHAPE_BITS = 64,
  BYTES_SEARCHED = 1 << 20
};

typedef struct {
  const char *text;
  int number, n_cells;
  guint first_cell;
  guint64 shape; /* a bit for each of its first cells that is a number */
  char separator;
  gboolean is_comment;
} Line;

typedef struct {
  GArray *lines, *cells; /* Line, and the double of every cell */
  gboolean decimal_commas;
} Reading;

static void reading_clear (Reading *reading) {
  g_array_unref (reading->lines);
  g_array_unref (reading->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reading, reading_clear)

/* Where some number looks like “1,5”, and no comma stands where only a separator could. */
static gboolean has_decimal_commas (const char *whole) {
  g_autofree char *text = g_utf8_make_valid (whole, (gssize) strnlen (whole, BYTES_SEARCHED));
  return conifer_text_matches ("(^|[\\s\\[])[-+\u2212]?\\d++,\\d", text)
         && !conifer_text_matches (",[a-z\"+-]|[^\\d\\s],\\d|\\d,\\d++[.,]\\d|\\d\\.\\d++,\\s?\\d", text);
}

/* A space stands for any run of blanks, and a comma for those that are no decimal mark. */
static char find_separator (const char *line, gboolean decimal_commas) {
  const char *first = line + strspn (line, " \t"), *last = first + strlen (first);
  while (last > first && g_ascii_isspace (last[-1]))
    last--;
  for (const char *separator = ";\t|"; *separator != '\0'; separator++)
    if (memchr (first, *separator, (size_t) (last - first)) != NULL)
      return *separator;
  if (strstr (line, decimal_commas ? ", " : ",") != NULL)
    return ',';
  return memchr (first, ' ', (size_t) (last - first)) == NULL && strchr (line, '\t') != NULL ? '\t' : ' ';
}

static size_t blank_length (const char *at) {
  return g_str_has_prefix (at, "\u00a0") ? 2 : *at == ' ' || *at == '\t';
}

static const char *skip_blanks (const char *at) {
  while (blank_length (at) > 0)
    at += blank_length (at);
  return at;
}

static gboolean ends_cell (const char *at, char separator, gboolean decimal_commas) {
  if (separator == ' ') /* a unit in brackets stays with its name */
    return blank_length (at) > 0 && at[1] != '(' && at[1] != '[';
  return *at == separator && !(separator == ',' && decimal_commas && g_ascii_isdigit (at[1]));
}

/* Returns the cell at *at, to be freed, and moves on; *at is NULL after the last. */
static char *next_cell (const char **at, char separator, gboolean decimal_commas) {
  const char *start = separator == ' ' ? skip_blanks (*at) : *at, *end = start;
  for (gboolean quoted = FALSE; *end != '\0' && (quoted || !ends_cell (end, separator, decimal_commas));
       end++)
    quoted ^= *end == '"';
  *at = *end == '\0' || (separator == ' ' && *skip_blanks (end) == '\0') ? NULL : end + (separator != ' ');
  return g_strstrip (g_strdelimit (g_strndup (start, (size_t) (end - start)), "\"'", ' '));
}

static GStrv split_cells (const Reading *reading, const Line *line) {
  GPtrArray *cells = g_ptr_array_new ();
  for (const char *at = line->text; at != NULL;)
    g_ptr_array_add (cells, next_cell (&at, line->separator, reading->decimal_commas));
  g_ptr_array_add (cells, NULL);
  return (GStrv) g_ptr_array_free (cells, FALSE);
}

static double to_number (char *cell) {
  /* Nikon writes “1:”. The last is what remains of a degree sign in Latin-1. */
  static const char *const endings[] = { ",", ":", "degrees", "deg", "\u00b0", "\ufffd" };
  for (size_t i = 0; i < G_N_ELEMENTS (endings); i++)
    if (g_str_has_suffix (cell, endings[i]))
      cell[strlen (cell) - strlen (endings[i])] = '\0';
  double number = NAN;
  conifer_text_to_number (cell, &number);
  return number;
}

static gboolean starts_comment (const char *at) {
  char after_capitals = *at == '#' ? at[1 + strspn (at + 1, "ADEFILMNRUV")] : '\0';
  gboolean failed_formula = after_capitals != '\0' && strchr ("!?/", after_capitals) != NULL; /* #DIV/0! */
  return (*at == '#' && !failed_formula) || *at == '%' || g_str_has_prefix (at, "//");
}

/* Drops a comment, and the brackets round a list. A spreadsheet's “(2.5)” is no list, and may mean -2.5. */
static char *trim_line (char *text, gboolean *is_comment) {
  *is_comment = starts_comment (skip_blanks (text));
  if (*is_comment)
    return text + strspn (text, " #%/");
  for (char *at = text; *at != '\0'; at++)
    if (g_ascii_isspace (*at) && starts_comment (at + 1)) {
      *at = '\0';
      break;
    }
  char *first = text + strspn (text, " ");
  if (*first == '[' || (*first == '(' && strpbrk (first, ", ") != NULL))
    g_strdelimit (first, "[]()", ' ');
  return text;
}

static gboolean read_lines (Reading *reading, char *text) {
  for (int number = 1; text != NULL; number++) {
    Line line = { .number = number, .first_cell = reading->cells->len };
    line.text = trim_line (strsep (&text, "\n"), &line.is_comment);
    if (*skip_blanks (line.text + strspn (line.text, " \t,;|\"")) == '\0')
      continue;
    line.separator = find_separator (line.text, reading->decimal_commas);
    for (const char *at = line.text; at != NULL; line.n_cells++) {
      g_autofree char *cell = next_cell (&at, line.separator, reading->decimal_commas);
      double value = line.is_comment ? NAN : to_number (cell);
      g_array_append_val (reading->cells, value);
      if (!isnan (value) && line.n_cells < SHAPE_BITS)
        line.shape |= (guint64) 1 << line.n_cells;
      if (reading->cells->len > MAX_CELLS || line.n_cells > CONIFER_MAX_VIEWS)
        return FALSE;
    }
    if (g_array_append_val (reading->lines, line)->len > MAX_LINES)
      return FALSE;
  }
  return TRUE;
}

static const Line *line_at (const GArray *lines, int index) {
  return &g_array_index (lines, Line, index);
}

/* A line of the commonest shape, or NULL if there is no number at all. */
static const Line *find_model (const GArray *lines) {
  g_autoptr (GHashTable) counts = g_hash_table_new (g_int64_hash, g_int64_equal);
  const Line *model = NULL;
  for (int i = 0, most = 0; i < (int) lines->len; i++) {
    const Line *line = line_at (lines, i);
    int count = GPOINTER_TO_INT (g_hash_table_lookup (counts, &line->shape)) + 1;
    g_hash_table_insert (counts, (void *) &line->shape, GINT_TO_POINTER (count));
    if (line->shape != 0 && count >= most) {
      most = count;
      model = line;
    }
  }
  return model;
}

/* Where blanks separate, a missing cell would move the others. Elsewhere, a stray separator would. */
static gboolean lines_up (const Line *line, const Line *model) {
  return line->shape == model->shape || (line->separator != ' ' && line->n_cells <= model->n_cells);
}

/* And not a title such as “360 angles”. */
static gboolean is_row (const Line *line, const Line *model) {
  if (line->separator == ' ' && line->n_cells > model->n_cells)
    return line->shape == model->shape && model->n_cells > 1;
  return (line->shape & model->shape) == model->shape;
}

/* A line next to the rows is one of them, and no title or note, if it has some of their numbers or a slip for
 * one. */
static gboolean is_spoilt_row (const Reading *reading, const Line *line, const Line *model) {
  if (__builtin_popcountll (line->shape) == line->n_cells)
    return TRUE;
  if (line->is_comment || line->n_cells > model->n_cells)
    return FALSE;
  if (line->separator != ' ' && line->n_cells == model->n_cells && (line->shape & model->shape) != 0)
    return TRUE;
  g_auto (GStrv) cells = split_cells (reading, line);
  int first = __builtin_ctzll (model->shape);
  return first < line->n_cells
         && conifer_text_matches (
             "^[-+(]?([\\d.,]++[a-z]?[\\d.,)-]?[\\d.,]*|nan|inf(inity)?|n/a|#[A-Z/0!?]++)$", cells[first]);
}

/* Of the lines above the rows, the nearest with a cell for each column, if possible with their separator;
 * else the nearest, as a title. */
static void take_heading (ConiferNumberTable *table, const Reading *reading, int first, const Line *model) {
  int n_needed = g_array_index (table->numeric, int, table->numeric->len - 1) + 1, best_fit = 0;
  const Line *heading = first > 0 ? line_at (reading->lines, first - 1) : NULL;
  for (int i = first - 1; i >= 0; i--) {
    const Line *line = line_at (reading->lines, i);
    gboolean alike = line->separator == model->separator;
    int fit = alike && line->separator != ' ' ? 2 * (line->n_cells >= n_needed)
                                              : (line->n_cells == model->n_cells) << alike;
    if (fit > best_fit && model->n_cells > 1 && strpbrk (line->text, G_CSET_a_2_z G_CSET_A_2_Z) != NULL) {
      heading = line;
      best_fit = fit;
    }
  }
  table->names = best_fit > 0 ? split_cells (reading, heading) : NULL;
  table->heading = g_strstrip (g_strdup (heading != NULL ? heading->text : ""));
}

static void take_rows (ConiferNumberTable *table, const Reading *reading, const Line *model) {
  const GArray *lines = reading->lines;
  int first = 0, last = (int) lines->len - 1;
  while (!is_row (line_at (lines, first), model))
    first++;
  while (!is_row (line_at (lines, last), model))
    last--;
  /* Nikon's _ctdata.txt has a table of one row, and then the heading of the real one. */
  if (first > 0 && first + 1 < last && model->n_cells > 1 && line_at (lines, first + 1)->shape == 0
      && !line_at (lines, first + 1)->is_comment)
    first += 2;
  first -= first > 0 && is_spoilt_row (reading, line_at (lines, first - 1), model);
  last += last + 1 < (int) lines->len && is_spoilt_row (reading, line_at (lines, last + 1), model);
  table->columns = model->n_cells;
  for (int column = 0; column < table->columns; column++)
    if (!isnan (g_array_index (reading->cells, double, model->first_cell + column)))
      g_array_append_val (table->numeric, column);
  for (int i = first; i <= last && table->numbers->len <= MAX_CELLS; i++) {
    const Line *line = line_at (lines, i);
    if (line->is_comment)
      continue;
    for (int column = 0; column < table->columns; column++) {
      gboolean sound = column < line->n_cells && lines_up (line, model);
      double value = sound ? g_array_index (reading->cells, double, line->first_cell + column) : NAN;
      g_array_append_val (table->numbers, value);
    }
    table->rows = (int) g_array_append_vals (table->lines, line, 1)->len;
  }
  table->first_row = split_cells (reading, line_at (lines, first));
  take_heading (table, reading, first, model);
}

static ConiferNumberTable *read_table (const char *text, const char *path, gboolean decimal_commas,
                                       GError **error) {
  g_autoptr (ConiferNumberTable) table = g_new0 (ConiferNumberTable, 1);
  *table = (ConiferNumberTable){ .numbers = g_array_new (FALSE, FALSE, sizeof (double)),
                                 .numeric = g_array_new (FALSE, FALSE, sizeof (int)),
                                 .lines = g_array_new (FALSE, FALSE, sizeof (Line)),
                                 .path = g_strdup (path),
                                 .text = g_strdup (text) };
  g_auto (Reading) reading = { g_array_new (FALSE, FALSE, sizeof (Line)),
                               g_array_new (FALSE, FALSE, sizeof (double)), decimal_commas };
  gboolean fits = read_lines (&reading, table->text);
  const Line *model = fits ? find_model (reading.lines) : NULL;
  if (model != NULL)
    take_rows (table, &reading, model);
  if (!fits || table->rows > CONIFER_MAX_VIEWS || table->numbers->len > MAX_CELLS)
    conifer_fail_input (error, path, _ ("lists more than %d views"), CONIFER_MAX_VIEWS);
  else if (model == NULL)
    conifer_fail_input (error, path, _ ("holds no numbers"));
  else
    return g_steal_pointer (&table);
  return NULL;
}

gboolean conifer_number_table_is_constant (const ConiferNumberTable *table, int column) {
  int row = 1;
  while (row < table->rows
         && conifer_number_table_at (table, row, column) == conifer_number_table_at (table, 0, column))
    row++;
  return row == table->rows;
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
  gboolean numbered = conifer_number_table_counts (split, 0) && !conifer_number_table_is_constant (split, 1);
  if ((!numbered && split->names == NULL) || conifer_text_matches (",0\\d", text))
    return g_steal_pointer (&table);
  double first = conifer_number_table_at (split, 0, 1),
         last = conifer_number_table_at (split, split->rows - 1, 1);
  if (numbered && conifer_number_table_rises (split, 1)
      && floor (log10 (last)) > floor (log10 (fmax (first, 1))))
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
  g_strfreev (table->names);
  g_strfreev (table->first_row);
  g_free (table->heading);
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
      if (isnan (value))
        return conifer_fail_input (error, table->path,
                                   _ ("line %d: “%.60s” is not a row of numbers like the others, with one in "
                                      "column %d"),
                                   line_at (table->lines, row)->number, line_at (table->lines, row)->text,
                                   columns[i] + 1);
      g_array_append_val (kept, value);
    }
  g_array_unref (table->numbers);
  table->numbers = g_steal_pointer (&kept);
  table->columns = count;
  return TRUE;
}

gboolean conifer_number_table_counts (const ConiferNumberTable *table, int column) {
  double first = conifer_number_table_at (table, 0, column);
  int row = 0;
  while (row < table->rows && conifer_number_table_at (table, row, column) == floor (fabs (first)) + row)
    row++;
  return row == table->rows;
}

gboolean conifer_number_table_rises (const ConiferNumberTable *table, int column) {
  int row = 1;
  while (row < table->rows
         && conifer_number_table_at (table, row, column) > conifer_number_table_at (table, row - 1, column))
    row++;
  return row == table->rows;
}
