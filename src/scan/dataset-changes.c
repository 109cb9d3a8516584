/* Whether a scan is still the one that a project was made for. */
#include "scan/dataset-private.h"
#include "settings/scan-print.h"

#include <glib/gi18n-lib.h>

GStrv conifer_dataset_fingerprint (ConiferDataset *dataset) {
  if (dataset->scan && !g_atomic_pointer_get (&dataset->fingerprint)) {
    GStrv print = conifer_scan_print_new (dataset->scan);
    if (!g_atomic_pointer_compare_and_exchange (&dataset->fingerprint, NULL, print))
      g_strfreev (print);
  }
  return g_atomic_pointer_get (&dataset->fingerprint);
}

gboolean conifer_dataset_check_unchanged (ConiferDataset *dataset, const ConiferProject *project,
                                          GError **error) {
  if (!project->fingerprint)
    return TRUE;
  g_auto (GStrv) now =
      conifer_scan_print_with_lists (conifer_dataset_fingerprint (dataset), project->settings);
  g_autofree char *changes = conifer_scan_print_compare (project->fingerprint, now, dataset->scan);
  if (!changes)
    return TRUE;
  g_autofree char *scan = g_filename_display_name (project->input);
  g_set_error (error, CONIFER_CHANGED_SCAN_ERROR, 0,
               _ ("%s: the scan has changed since the project was written: %s. To take the project’s choices "
                  "to the scan as it is now, give the scan as the input and the project with --recipe"),
               scan, changes);
  return FALSE;
}

const ConiferFound *conifer_dataset_recall (const ConiferDataset *dataset, const ConiferSettings *chosen,
                                            ConiferKey key) {
  return conifer_found_recall (dataset->found, key, chosen, dataset->input);
}
