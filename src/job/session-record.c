/* What a project remembers of its scan: the fingerprint, and the values found in it. */
#include "job/scan-print.h"
#include "job/session-private.h"
#include "job/setup.h"

#include <glib/gi18n-lib.h>

GStrv conifer_session_fingerprint (ConiferSession *session) {
  if (session->scan && !g_atomic_pointer_get (&session->fingerprint)) {
    GStrv print = conifer_scan_print_new (session->scan);
    if (!g_atomic_pointer_compare_and_exchange (&session->fingerprint, NULL, print))
      g_strfreev (print);
  }
  return g_atomic_pointer_get (&session->fingerprint);
}

gboolean conifer_session_check_unchanged (ConiferSession *session, const ConiferProject *project,
                                          GError **error) {
  if (!project->fingerprint)
    return TRUE;
  g_auto (GStrv) now =
      conifer_scan_print_with_lists (conifer_session_fingerprint (session), project->settings);
  g_autofree char *changes = conifer_scan_print_compare (project->fingerprint, now, session->scan);
  if (!changes)
    return TRUE;
  g_autofree char *scan = g_filename_display_name (project->input);
  g_set_error (error, CONIFER_CHANGED_SCAN_ERROR, 0,
               _ ("%s: the scan has changed since the project was written: %s. To take the project’s choices "
                  "to the scan as it is now, give the scan as the input and the project with --recipe"),
               scan, changes);
  return FALSE;
}

const ConiferFound *conifer_session_recall (const ConiferSession *session, const ConiferSettings *chosen,
                                            ConiferKey key) {
  return conifer_found_recall (session->found, key, chosen, session->input);
}

void conifer_setup_take_found (ConiferSetup *setup, const ConiferFound *found) {
  const char *name = conifer_setting_info (found->key)->name;
  setup->sought[found->key] = TRUE;
  setup->assumed[found->key] = found->assumed;
  if (!conifer_settings_is (setup->settings, found->key, found->text))
    conifer_settings_set (setup->settings, found->key, found->text,
                          found->assumed ? CONIFER_ORIGIN_DEFAULT : CONIFER_ORIGIN_MEASURED, NULL);
  if (found->assumed)
    conifer_setup_warn (
        setup, name, _ ("“%s” could not be measured in this scan, so %s is used. Check it on trial slices."),
        name, found->text);
}

void conifer_session_record (ConiferSession *session, const ConiferSetup *setup, ConiferProject *project) {
  conifer_project_part_found (project);
  for (ConiferKey key = 0; setup && key < CONIFER_N_KEYS; key++)
    if ((setup->sought[key] || conifer_settings_origin (setup->settings, key) == CONIFER_ORIGIN_MEASURED)
        && conifer_setting_info (key)->stale > CONIFER_STALE_STEP) /* the course notes the rest */
      conifer_project_note_found (project, key, conifer_settings_text (setup->settings, key),
                                  setup->assumed[key]);
  if (!session->scan)
    return;
  g_strfreev (project->fingerprint);
  project->fingerprint =
      conifer_scan_print_with_lists (conifer_session_fingerprint (session), project->settings);
}
