/* Angles in the names of images. Those that rise or fall with the count are left to the settings, as a time
 * or an exposure would look the same. Those that leap about a half turn or more can be nothing else, and even
 * steps would be wrong for them. */
#include "io/import/import.h"

#include <glib/gi18n-lib.h>

#define DIGITS "0123456789"

enum { MOST_NUMBERS = 8, LEAST_SPAN_DEG = 120 };

/* That number of the name, counted from 0, with a dash before it as its sign; NAN if it has fewer. */
static double find_number (const char *name, int wanted) {
  const char *at = name;
  size_t length = 0;
  for (int i = 0; i <= wanted; i++) {
    at += length + strcspn (at + length, DIGITS);
    length = strspn (at, DIGITS);
    if (length > 0 && at[length] == '.' && g_ascii_isdigit (at[length + 1]))
      length += 1 + strspn (at + length + 1, DIGITS);
  }
  g_autofree char *digits = g_strndup (at, length);
  return length > 0 ? (at > name && at[-1] == '-' ? -1 : 1) * g_ascii_strtod (digits, NULL) : NAN;
}

static gboolean find_angles (const ConiferSeries *series, int place, double *angles_deg) {
  guint length = conifer_series_length (series), n_dashes = 0, n_reversals = 0, n_leaps = 0;
  double lowest = INFINITY, highest = -INFINITY;
  for (guint i = 0; i < length; i++) {
    double angle = angles_deg[i] = find_number (conifer_series_name (series, i), place);
    if (!(fabs (angle) <= 360))
      return FALSE;
    lowest = MIN (lowest, angle);
    highest = MAX (highest, angle);
    n_dashes += signbit (angle) != 0;
    n_leaps += i > 0 && fabs (angle - angles_deg[i - 1]) > LEAST_SPAN_DEG / 4.0;
    n_reversals += i > 1 && (angle - angles_deg[i - 1]) * (angles_deg[i - 1] - angles_deg[i - 2]) < 0;
  }
  for (guint i = 0; n_dashes == length && i < length; i++)
    angles_deg[i] = fabs (angles_deg[i]); /* the dash only parts words */
  return highest - lowest >= LEAST_SPAN_DEG && 2 * n_leaps > length && 4 * n_reversals > length;
}

void conifer_import_angles_from_names (ConiferImport *import, const ConiferSeries *series) {
  ConiferScan *scan = import->scan;
  const GArray *missing = scan->missing_views;
  guint length = conifer_series_length (series);
  if (scan->sinograms || scan->angles_deg != NULL || length + missing->len != (guint) scan->n_views
      || g_array_index (series->members, ConiferSeriesMember, 0).length == 0)
    return;
  g_autofree double *angles_deg = g_new0 (double, length);
  int place = 0;
  while (place < MOST_NUMBERS && !find_angles (series, place, angles_deg))
    place++;
  if (place == MOST_NUMBERS || conifer_import_keeps_old_fault (import))
    return;
  scan->angles_deg = g_new (double, scan->n_views);
  for (guint view = 0, n_missed = 0; view < (guint) scan->n_views; view++) {
    n_missed += n_missed < missing->len && g_array_index (missing, int, n_missed) == (int) view;
    scan->angles_deg[view] = angles_deg[view - n_missed];
  }
  conifer_import_warn (import,
                       _ ("The angles are taken from the names, as %g° from %s. If they are not angles, give "
                          "angles or angle-step."),
                       angles_deg[1], conifer_series_name (series, 1));
}
