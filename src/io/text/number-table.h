/* A table in text, whatever separates its cells and whichever decimal mark its numbers use. */
#pragma once

#include <glib.h>

typedef struct {
  GArray *numbers; /* doubles, row by row; NAN for a cell that holds anything else */
  int columns, rows;
  GArray *numeric;     /* int: the columns that hold numbers; at least one */
  const char *heading; /* the line above the first row; may be empty */
  GStrv names;         /* its cells, if there is one for each of several columns; else NULL */
  GStrv first_row;     /* its cells, as they were written */

  /* Private. */
  char *path, *text;
  GArray *lines;
  GPtrArray *row_lines;
} ConiferNumberTable;

/* Titles above the rows, notes below them, comments and blank lines are passed over. The path is for
 * messages. “3,6” is one number, unless the caller needs more columns than that leaves. */
ConiferNumberTable *conifer_number_table_parse (const char *text, const char *path, int least_columns,
                                                GError **error);
ConiferNumberTable *conifer_number_table_load (const char *path, int least_columns, GError **error);
void conifer_number_table_free (ConiferNumberTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferNumberTable, conifer_number_table_free)

/* Leaves only these columns, in this order, or with NULL all that hold numbers. Fails, naming the line,
 * unless each of their cells is a number. */
gboolean conifer_number_table_keep (ConiferNumberTable *table, const int *columns, int count, GError **error);

static inline double conifer_number_table_at (const ConiferNumberTable *table, int row, int column) {
  return g_array_index (table->numbers, double, (size_t) row *(size_t) table->columns + (size_t) column);
}

typedef struct {
  gboolean is_constant, rises;
  gboolean counts; /* whole numbers from 0 or more, each one more than the last */
  double lowest, highest;
} ConiferTrend;

ConiferTrend conifer_number_table_trend (const ConiferNumberTable *table, int column);
