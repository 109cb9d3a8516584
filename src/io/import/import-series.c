/* Which view each file of a series is. A gap in the numbers stays a view, so that no angle shifts. */
#include "io/file-error.h"
#include "io/files.h"
#include "io/import/import.h"
#include "io/input-limits.h"

#include <glib/gi18n-lib.h>

enum { FAULTS_SHOWN = 5 };

/* The number of the first view, the step from view to view, and how many views there should be. */
typedef struct {
  double first, step, count;
} Numbering;

static double count_places (const ConiferSeries *series, double first, double step) {
  for (guint i = 0; i < conifer_series_length (series); i++)
    if (fmod (conifer_series_number (series, i) - first, step) != 0)
      return INFINITY;
  return (conifer_series_number (series, conifer_series_length (series) - 1) - first) / step + 1;
}

/* The count is 0 if the numbers only give an order, as times or angles do. */
static Numbering find_numbering (const ConiferSeries *series, const ConiferExpected *expected) {
  guint length = conifer_series_length (series);
  double lowest = conifer_series_number (series, 0), step = INFINITY;
  double stated_first = MIN (lowest, expected->first_number);
  double stated_count = count_places (series, stated_first, 1);
  /* One more than stated is the repeat of the first view. */
  if (stated_count <= expected->n_views + 1 && (length < (guint) expected->n_views || lowest == stated_first))
    return (Numbering){ stated_first, 1, MAX (stated_count, expected->n_views) };
  for (guint i = 1; i < length; i++)
    step = MIN (step, conifer_series_number (series, i) - conifer_series_number (series, i - 1));
  double count = length > 1 && step == floor (step) ? count_places (series, lowest, step) : INFINITY;
  return (Numbering){ lowest, step, count <= MIN (2.0 * length, CONIFER_MAX_VIEWS) ? count : 0 };
}

static gboolean check_numbers_differ (const ConiferSeries *series, const char *folder, GError **error) {
  for (guint i = 1; i < conifer_series_length (series); i++)
    if (conifer_series_number (series, i) == conifer_series_number (series, i - 1))
      return conifer_fail_input (error, folder, _ ("%s and %s have the same number"),
                                 conifer_series_name (series, i - 1), conifer_series_name (series, i));
  return TRUE;
}

/* A path for every view, those of the missing ones included. */
static GPtrArray *place_views (ConiferImport *import, const char *folder, const ConiferSeries *series,
                               Numbering numbering) {
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  guint next = 0;
  for (int view = 0; view < numbering.count; view++) {
    double number = numbering.first + view * numbering.step;
    gboolean present =
        next < conifer_series_length (series) && conifer_series_number (series, next) == number;
    g_autofree char *name =
        present ? g_strdup (conifer_series_name (series, next++)) : conifer_series_name_for (series, number);
    g_ptr_array_add (paths, g_build_filename (folder, name, NULL));
    if (!present)
      g_array_append_val (import->scan->missing_views, view);
  }
  return paths;
}

/* The files, not their names, have said which views there are. */
static void follow_own_order (ConiferScan *scan, const ConiferFrames *frames, GPtrArray *paths) {
  g_ptr_array_set_size (paths, 0);
  g_array_set_size (scan->missing_views, 0);
  for (int view = 0; view < frames->count; view++) {
    g_ptr_array_add (paths, frames->name (frames, view));
    if (frames->file (frames, view) == NULL)
      g_array_append_val (scan->missing_views, view);
  }
}

static void warn_of_missing (ConiferImport *import, const GPtrArray *paths) {
  const GArray *missing = import->scan->missing_views;
  g_autoptr (GPtrArray) absent = g_ptr_array_new ();
  for (guint i = 0; i < missing->len; i++)
    g_ptr_array_add (absent, paths->pdata[g_array_index (missing, int, i)]);
  g_autofree char *summary = conifer_paths_summarise (absent);
  if (missing->len > 0)
    conifer_import_warn (
        import,
        g_dngettext (GETTEXT_PACKAGE, "%u view is missing, and the others keep their angles: %s",
                     "%u views are missing, and the others keep their angles: %s", missing->len),
        missing->len, summary);
}

static void warn_of_faults (ConiferImport *import, const GPtrArray *faults) {
  for (guint i = 0; i < MIN (faults->len, FAULTS_SHOWN); i++)
    conifer_import_warn (import, _ ("%s. Replace it, or leave it out with skip-views."),
                         (const char *) faults->pdata[i]);
  if (faults->len > FAULTS_SHOWN)
    conifer_import_warn (import, _ ("Images that cannot be used: %u in all."), faults->len);
}

gboolean conifer_import_series (ConiferImport *import, const char *folder, const ConiferSeries *series,
                                const ConiferExpected *expected, GError **error) {
  ConiferScan *scan = import->scan;
  g_autoptr (ConiferSeries) old_order =
      import->options.as_in_0_1 ? conifer_series_by_first_number (series) : NULL;
  if (old_order != NULL && conifer_import_keeps_old_fault (import))
    series = old_order;
  if (!check_numbers_differ (series, folder, error))
    return FALSE;
  /* The number of views that a scanner states is no number of stacks. */
  gboolean stacks = conifer_import_count_pages (import, folder, conifer_series_name (series, 0)) > 1;
  Numbering numbering =
      find_numbering (series, stacks ? &(ConiferExpected){ .first_number = G_MAXINT } : expected);
  if (numbering.count == 0 && conifer_series_length (series) > 1)
    conifer_import_warn (import,
                         _ ("The images are not numbered evenly, so they are taken in order, from %s to "
                            "%s, and a missing one would go unnoticed."),
                         conifer_series_name (series, 0),
                         conifer_series_name (series, conifer_series_length (series) - 1));
  g_autoptr (GPtrArray) paths = numbering.count > 0 ? place_views (import, folder, series, numbering)
                                                    : conifer_series_paths (series, folder);
  g_autoptr (GPtrArray) faults = g_ptr_array_new_with_free_func (g_free);
  ConiferFrames *frames = conifer_frames_from_files (paths, import->raw_model, CONIFER_ORDER_OF_VIEWS, faults,
                                                     import->cancellable, error);
  if (!conifer_import_take_frames (import, CONIFER_FRAME_VIEW, frames, error))
    return FALSE;
  const ConiferImageFile *first = frames->file (frames, 0);
  if (first != NULL && first->format->orders_itself)
    follow_own_order (scan, frames, paths);
  /* A gap is a view only where each file is one. */
  if (scan->missing_views->len > 0 && (scan->sinograms || frames->count != (int) paths->len))
    return conifer_fail_input (error, paths->pdata[g_array_index (scan->missing_views, int, 0)],
                               _ ("is missing"));
  if (paths->len > 1 && frames->count > (int) paths->len)
    conifer_import_warn (import, _ ("The pages of %u files, from %s on, are joined into one scan."),
                         paths->len, conifer_series_name (series, 0));
  warn_of_missing (import, paths);
  warn_of_faults (import, faults);
  g_ptr_array_extend_and_steal (scan->files, conifer_series_paths (series, folder));
  return TRUE;
}
