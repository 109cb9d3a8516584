/* Lists with a line for each view; docs/scanners.md has the rules. Callable from any thread. */
#pragma once

#include "geometry/geometry.h"
#include "io/text/number-table.h"

/* An array of doubles, in degrees. The given column is a name, a number from 1, or NULL to go by the heading.
 */
GArray *conifer_view_list_load_angles (const char *path, const char *given, GError **error);
/* An array of ConiferView: 12 numbers a line. */
GArray *conifer_view_list_load_vectors (const char *path, GError **error);
/* An array of doubles: columns and rows, for each line. */
GArray *conifer_view_list_load_shifts (const char *path, GError **error);
/* The columns whose names match these regular expressions, in this order; or all the columns of numbers as
 * they stand, unless the heading has each name once. */
ConiferNumberTable *conifer_view_list_load_named (const char *path, const char *const *patterns, int count,
                                                  GError **error);
