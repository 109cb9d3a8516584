#include "setup/record.h"

#include "scan/dataset-private.h"
#include "settings/scan-print.h"

void conifer_dataset_record (ConiferDataset *dataset, const ConiferSetup *setup, ConiferProject *project) {
  conifer_project_part_found (project);
  for (ConiferKey key = 0; setup && key < CONIFER_N_KEYS; key++)
    if ((setup->sought[key] || conifer_settings_origin (setup->settings, key) == CONIFER_ORIGIN_MEASURED)
        && conifer_setting_info (key)->stale > CONIFER_STALE_STEP) /* the loop notes the rest */
      conifer_project_note_found (project, key, conifer_settings_text (setup->settings, key),
                                  setup->assumed[key]);
  if (!dataset->scan)
    return;
  g_strfreev (project->fingerprint);
  project->fingerprint =
      conifer_scan_print_with_lists (conifer_dataset_fingerprint (dataset), project->settings);
}
