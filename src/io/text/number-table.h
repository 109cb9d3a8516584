/* Rows of numbers in text, whatever separates them and whichever decimal mark they use. */
#pragma once

#include <glib.h>

typedef struct {
  GArray *numbers; /* doubles, row by row */
  int columns, rows;
  char *heading;   /* the line above the first row, in lower case; may be empty */
  char *first_row; /* as it was written */
} ConiferNumberTable;

/* Titles above the rows, notes below them, comments, blank lines and a column of image names are passed
 * over. The path is for messages. */
ConiferNumberTable *conifer_number_table_parse (const char *text, const char *path, GError **error);
ConiferNumberTable *conifer_number_table_load (const char *path, GError **error);
void conifer_number_table_free (ConiferNumberTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferNumberTable, conifer_number_table_free)

static inline double conifer_number_table_at (const ConiferNumberTable *table, int row, int column) {
  return g_array_index (table->numbers, double, (size_t) row *(size_t) table->columns + (size_t) column);
}

typedef enum {
  CONIFER_TREND_COUNTS = 1 << 0, /* whole numbers, each one more than the last */
  CONIFER_TREND_WHOLE = 1 << 1,  /* whole numbers */
  CONIFER_TREND_RISES = 1 << 2,  /* strictly */
  CONIFER_TREND_FALLS = 1 << 3,  /* strictly */
  CONIFER_TREND_CONSTANT = 1 << 4,
} ConiferTrend;

/* Everything that is true of the column. */
ConiferTrend conifer_number_table_trend (const ConiferNumberTable *table, int column);
