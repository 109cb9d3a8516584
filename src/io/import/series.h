/* Finding the numbered images among the files of a folder. */
#pragma once

#include <glib.h>

typedef struct {
  char *name;
  double number;
  guint8 start, length; /* of the number in the name */
} ConiferSeriesMember;

/* Names that differ in one number, in its order. A name without a number is a series of one. The files of a
 * format that orders itself are numbered by their places among the names. */
typedef struct {
  GArray *members;
} ConiferSeries;

enum { CONIFER_SHORTEST_PLAUSIBLE_SERIES = 3 };

/* NULL if there are no names. The series has copies of its own. */
ConiferSeries *conifer_series_find_longest (const GPtrArray *names);
/* The same images in the order of the first number that varies in their names; NULL unless that is another.
 */
ConiferSeries *conifer_series_by_first_number (const ConiferSeries *series);
/* The names that are the prefix, in any case, then digits and an extension; or NULL. */
ConiferSeries *conifer_series_find_prefixed (const GPtrArray *names, const char *prefix);
ConiferSeries *conifer_series_of_one (const char *name);
void conifer_series_free (ConiferSeries *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferSeries, conifer_series_free)

static inline guint conifer_series_length (const ConiferSeries *series) {
  return series != NULL ? series->members->len : 0;
}

static inline const char *conifer_series_name (const ConiferSeries *series, guint index) {
  return g_array_index (series->members, ConiferSeriesMember, index).name;
}

static inline double conifer_series_number (const ConiferSeries *series, guint index) {
  return g_array_index (series->members, ConiferSeriesMember, index).number;
}

GPtrArray *conifer_series_paths (const ConiferSeries *series, const char *folder);
/* The name that a member of this number would have, to be freed. */
char *conifer_series_name_for (const ConiferSeries *series, double number);
/* Such as "tomo_*.tif", to be freed. */
char *conifer_series_pattern (const ConiferSeries *series);
/* Those of the names that are not members. */
GPtrArray *conifer_series_others (const ConiferSeries *series, const GPtrArray *names);
