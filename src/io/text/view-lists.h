/* Lists with a line for each view. Callable from any thread.
 *
 * They may have titles, comments, blank lines, decimal commas, any usual separator and a first column that
 * counts up by one. Columns that a heading names may come in any order. What is ambiguous is an error. */
#pragma once

#include "geometry/geometry.h"
#include "io/text/number-table.h"

/* An array of doubles, in degrees: one a line, or all on one line. */
GArray *conifer_view_list_load_angles (const char *path, GError **error);
/* An array of ConiferView: 12 numbers a line. */
GArray *conifer_view_list_load_vectors (const char *path, GError **error);
/* An array of doubles: columns and rows, for each line. */
GArray *conifer_view_list_load_shifts (const char *path, GError **error);
/* The columns whose names match these regular expressions, in this order; or all the columns as they stand,
 * unless the heading has each name once. */
ConiferNumberTable *conifer_view_list_load_named (const char *path, const char *const *patterns, int count,
                                                  GError **error);
/* The line above the first row if it has a digit, and so may be a spoilt row; else NULL. To be freed. */
char *conifer_view_list_doubtful_title (const char *path);
