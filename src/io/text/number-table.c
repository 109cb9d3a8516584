#include "io/text/number-table.h"

#include "io/file-error.h"
#include "io/input-limits.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

enum { MAX_NUMBERS = 16 * CONIFER_MAX_VIEWS, SHORTEST_LONG_ROW = 12 };

/* What numbers looked like, to choose between the readings. */
typedef struct {
  gboolean saw_point, saw_padded_fraction;
  size_t min_fraction_digits, max_fraction_digits;
} Spelling;

/* One reading of the text. */
typedef struct {
  gboolean decimal_commas; /* a comma between digits is a decimal mark, else a separator */
  gboolean remarks;        /* words may follow the numbers of a line */
  const char *path;
  ConiferNumberTable *table;
  const char *last_words; /* the latest line that is not numbers */
  int words_line;         /* its number if rows came before it, else 0 */
  Spelling spelling;      /* of the rows */
} Reading;

static size_t separator_length (const char *at) {
  static const char *const wide[] = { "\u00a0", "\u202f", "\u00b0", "\u201c", "\u201d" };
  for (size_t i = 0; (guchar) *at >= 0x80 && i < G_N_ELEMENTS (wide); i++)
    if (g_str_has_prefix (at, wide[i]))
      return strlen (wide[i]);
  return *at != '\0' && strchr (" \t,;:|\"'[]()", *at) != NULL;
}

static gboolean is_decimal_comma (const Reading *reading, const char *line, const char *at, gboolean quoted) {
  return *at == ',' && (reading->decimal_commas || quoted) && at > line && g_ascii_isdigit (at[-1])
         && g_ascii_isdigit (at[1]);
}

/* Returns the next word, to be freed, or NULL at the end of the line. */
static char *next_word (const Reading *reading, const char *line, const char **at) {
  while (separator_length (*at) > 0)
    *at += separator_length (*at);
  const char *start = *at;
  gboolean quoted = start > line && start[-1] == '"' && start[strspn (start, "+-0123456789,eE")] == '"';
  while (**at != '\0' && (separator_length (*at) == 0 || is_decimal_comma (reading, line, *at, quoted)))
    (*at)++;
  if (start > line && start[-1] == '(' && **at == ')') /* in a spreadsheet, (2.5) may mean -2.5 */
    start--;
  return *at > start ? g_strndup (start, (size_t) (*at - start)) : NULL;
}

static void note_spelling (Spelling *spelling, const char *word) {
  const char *comma = strchr (word, ',');
  spelling->saw_point |= strchr (word, '.') != NULL;
  if (comma == NULL)
    return;
  size_t digits = strspn (comma + 1, "0123456789");
  spelling->saw_padded_fraction |= digits > 1 && comma[1] == '0';
  spelling->min_fraction_digits = MIN (spelling->min_fraction_digits, digits);
  spelling->max_fraction_digits = MAX (spelling->max_fraction_digits, digits);
}

/* Image names may hold spaces, colons and digits, so the numbers start after the extension. */
static const char *skip_image_name (const char *line) {
  const char *extension = strcasestr (line, ".tif");
  return extension != NULL ? extension + 4 + strspn (extension + 4, "fF") : line;
}

/* Appends the line's numbers and returns how many, or -1 if it holds anything else. */
static int append_numbers (Reading *reading, const char *line) {
  GArray *numbers = reading->table->numbers;
  guint before = numbers->len;
  Spelling spelling = reading->spelling;
  for (const char *at = skip_image_name (line); numbers->len - before <= CONIFER_MAX_VIEWS;) {
    g_autofree char *word = next_word (reading, line, &at);
    double number;
    if (word == NULL)
      break;
    if (conifer_text_to_number (word, &number)) {
      g_array_append_val (numbers, number);
      note_spelling (&spelling, word);
    } else if (reading->remarks && numbers->len > before) {
      break;
    } else if (numbers->len == before || g_ascii_strncasecmp (word, "deg", 3) != 0) {
      g_array_set_size (numbers, before);
      return -1;
    }
  }
  reading->spelling = spelling;
  return (int) (numbers->len - before);
}

static gboolean fail_not_numbers (const Reading *reading, int line_number, const char *line, GError **error) {
  return conifer_fail_input (error, reading->path, _ ("line %d is not a row of numbers: “%.60s”"),
                             line_number, line);
}

static int count_numbers (const Reading *reading, const char *line) {
  int count = 0;
  double number;
  for (const char *at = line; *at != '\0';) {
    g_autofree char *word = next_word (reading, line, &at);
    count += word != NULL && conifer_text_to_number (word, &number);
  }
  return count;
}

/* A line such as "1, n/a" above "2, 0.5", "NaN" above "0.5", or a long row with one slip, is no title. */
static gboolean is_spoilt_row (const Reading *reading, const char *line, int count) {
  const char *at = line;
  g_autofree char *word = next_word (reading, line, &at);
  double number;
  if (word == NULL)
    return FALSE;
  if (count >= SHORTEST_LONG_ROW && count_numbers (reading, line) >= count - 1)
    return TRUE;
  if (count > 1 && conifer_text_to_number (word, &number))
    return number + 1 == g_array_index (reading->table->numbers, double, 0);
  return g_regex_match_simple ("^[-+]?(nan|inf|infinity|n/a)$", word, G_REGEX_CASELESS, 0);
}

static gboolean add_row (Reading *reading, const char *line, int count, int line_number, GError **error) {
  ConiferNumberTable *table = reading->table;
  /* Nikon's _ctdata.txt has a table of one row, and then the heading of the real one. */
  if (reading->words_line > 0 && table->rows == 1 && table->heading[0] != '\0'
      && strpbrk (reading->last_words, "0123456789") == NULL) {
    g_array_remove_range (table->numbers, 0, (guint) table->columns);
    table->rows = reading->words_line = 0;
  }
  if (reading->words_line > 0)
    return fail_not_numbers (reading, reading->words_line, reading->last_words, error);
  if (table->rows == 0 && is_spoilt_row (reading, reading->last_words, count))
    return fail_not_numbers (reading, line_number - 1, reading->last_words, error);
  if (table->rows == 0) {
    table->columns = count;
    g_free (table->heading);
    g_free (table->first_row);
    table->heading = g_ascii_strdown (reading->last_words, -1);
    table->first_row = g_strdup (line);
  }
  if (count != table->columns)
    return conifer_fail_input (error, reading->path, _ ("line %d has %d numbers, but those above it have %d"),
                               line_number, count, table->columns);
  if (++table->rows > CONIFER_MAX_VIEWS || count > CONIFER_MAX_VIEWS || table->numbers->len > MAX_NUMBERS)
    return conifer_fail_input (error, reading->path, _ ("lists more than %d views"), CONIFER_MAX_VIEWS);
  return TRUE;
}

static void cut_comment (char *line) {
  char *slashes = strstr (line, "//");
  if (slashes != NULL)
    *slashes = '\0';
  line[strcspn (line, "#%")] = '\0';
}

/* What a spreadsheet writes for a failed formula would pass for a comment. */
static gboolean has_failed_cell (const char *line) {
  static const char *const failures[] = { "#DIV/0!", "#N/A", "#NAME?", "#NUM!", "#REF!", "#VALUE!" };
  const char *hash = strchr (line, '#');
  for (size_t i = 0; hash != NULL && i < G_N_ELEMENTS (failures); i++)
    if (g_str_has_prefix (hash, failures[i]))
      return TRUE;
  return FALSE;
}

static gboolean read_lines (Reading *reading, char *text, GError **error) {
  int line_number = 0;
  for (char *line; (line = conifer_text_next_line (&text)) != NULL;) {
    line_number++;
    if (has_failed_cell (line))
      return fail_not_numbers (reading, line_number, line, error);
    if (line[0] == '#' && reading->table->rows == 0)
      reading->last_words = line + 1; /* NumPy writes its heading as a comment */
    cut_comment ((char *) skip_image_name (line));
    int count = line[0] == '#' ? 0 : append_numbers (reading, line);
    if (count > 0 && !add_row (reading, line, count, line_number, error))
      return FALSE;
    if (count < 0 && reading->words_line == 0) {
      reading->last_words = line;
      reading->words_line = reading->table->rows > 0 ? line_number : 0;
    }
  }
  /* A last line that starts like a number is a slip of the hand, and not a note. */
  if (reading->words_line > 0 && g_ascii_isdigit (reading->last_words[strspn (reading->last_words, "(+-.")]))
    return fail_not_numbers (reading, reading->words_line, reading->last_words, error);
  return TRUE;
}

static ConiferNumberTable *read_table (Reading *reading, const char *text, GError **error) {
  g_autoptr (ConiferNumberTable) table = g_new0 (ConiferNumberTable, 1);
  table->numbers = g_array_new (FALSE, FALSE, sizeof (double));
  reading->table = table;
  reading->spelling.min_fraction_digits = G_MAXSIZE;
  /* Remarks are a last resort, as they would make a row of the title "360 angles". */
  for (int remarks = 0; remarks <= 1; remarks++) {
    g_autofree char *lines = g_strdup (text);
    reading->remarks = remarks;
    reading->last_words = "";
    reading->words_line = table->rows = 0;
    g_array_set_size (table->numbers, 0);
    if (!read_lines (reading, lines, error))
      return NULL;
    gboolean only_a_preamble =
        !remarks && table->rows == 1 && reading->words_line > 0 && table->heading[0] != '\0';
    if (table->rows > 0 && !only_a_preamble)
      return g_steal_pointer (&table);
  }
  conifer_fail_input (error, reading->path, _ ("holds no numbers"));
  return NULL;
}

typedef enum { COMMAS_ARE_DECIMAL, COMMAS_SEPARATE, COMMAS_ARE_AMBIGUOUS } CommaRole;

/* Both readings hold: "3,6" is 3.6, or number 3 and the value 6. */
static CommaRole choose_comma_role (const Reading *decimal, const ConiferNumberTable *separated) {
  if (separated->columns != 2 || decimal->table->columns != 1 || decimal->spelling.saw_padded_fraction
      || !(conifer_number_table_trend (separated, 0) & CONIFER_TREND_COUNTS))
    return COMMAS_ARE_DECIMAL;
  ConiferTrend second = conifer_number_table_trend (separated, 1);
  gboolean ordered = (second & (CONIFER_TREND_RISES | CONIFER_TREND_FALLS)) != 0;
  gboolean even_width = decimal->spelling.min_fraction_digits == decimal->spelling.max_fraction_digits;
  if ((second & CONIFER_TREND_CONSTANT) || (even_width && !ordered))
    return COMMAS_ARE_DECIMAL;
  return ordered && !even_width ? COMMAS_SEPARATE : COMMAS_ARE_AMBIGUOUS;
}

ConiferNumberTable *conifer_number_table_parse (const char *text, const char *path, GError **error) {
  Reading separating = { .path = path }, decimal = { .path = path, .decimal_commas = TRUE };
  g_autoptr (GError) separating_error = NULL;
  g_autoptr (ConiferNumberTable) separated = read_table (&separating, text, &separating_error);
  gboolean could_be_decimal = strchr (text, ',') != NULL && !separating.spelling.saw_point;
  g_autoptr (GError) decimal_error = NULL;
  g_autoptr (ConiferNumberTable) with_decimals =
      could_be_decimal ? read_table (&decimal, text, &decimal_error) : NULL;
  if (separated == NULL && with_decimals == NULL) {
    g_propagate_error (
        error, g_error_copy (decimal.spelling.max_fraction_digits > 0 ? decimal_error : separating_error));
    return NULL;
  }
  /* A reading that takes rows for titles has failed too. */
  if (separated == NULL || with_decimals == NULL || separated->rows != with_decimals->rows) {
    gboolean separate = with_decimals == NULL || (separated != NULL && separated->rows > with_decimals->rows);
    return separate ? g_steal_pointer (&separated) : g_steal_pointer (&with_decimals);
  }
  CommaRole role = choose_comma_role (&decimal, separated);
  if (role == COMMAS_ARE_AMBIGUOUS) {
    conifer_fail_input (
        error, path,
        _ ("its commas are ambiguous: they may be decimal marks or follow a numbering column; "
           "use decimal points, or semicolons between columns"));
    return NULL;
  }
  return role == COMMAS_SEPARATE ? g_steal_pointer (&separated) : g_steal_pointer (&with_decimals);
}

ConiferNumberTable *conifer_number_table_load (const char *path, GError **error) {
  g_autofree char *text = conifer_text_load (path, error);
  return text != NULL ? conifer_number_table_parse (text, path, error) : NULL;
}

void conifer_number_table_free (ConiferNumberTable *table) {
  g_array_unref (table->numbers);
  g_free (table->heading);
  g_free (table->first_row);
  g_free (table);
}

ConiferTrend conifer_number_table_trend (const ConiferNumberTable *table, int column) {
  unsigned trend = CONIFER_TREND_COUNTS | CONIFER_TREND_WHOLE | CONIFER_TREND_RISES | CONIFER_TREND_FALLS
                   | CONIFER_TREND_CONSTANT;
  for (int row = 0; row < table->rows; row++) {
    double value = conifer_number_table_at (table, row, column);
    if (value != floor (value))
      trend &= ~(unsigned) (CONIFER_TREND_WHOLE | CONIFER_TREND_COUNTS);
    if (row == 0)
      continue;
    double step = value - conifer_number_table_at (table, row - 1, column);
    trend &= CONIFER_TREND_WHOLE | (step == 1 ? CONIFER_TREND_COUNTS : 0)
             | (step > 0 ? CONIFER_TREND_RISES : 0) | (step < 0 ? CONIFER_TREND_FALLS : 0)
             | (step == 0 ? CONIFER_TREND_CONSTANT : 0);
  }
  return (ConiferTrend) trend;
}
