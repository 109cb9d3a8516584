#include "setup/measure.h"

#include "base/setting-error.h"
#include "prepare/checks/diagnosis.h"
#include "settings/options.h"
#include "setup/setup.h"

#include <glib/gi18n-lib.h>

static const GArray *missing_views (const ConiferDataset *dataset) {
  return dataset->scan ? dataset->scan->missing_views : NULL;
}

/* A dark that was found by its name may be news to the user. */
static void name_the_dark (const ConiferDataset *dataset, GError **error) {
  if (!error || !dataset->scan || dataset->scan->n_darks == 0
      || g_strcmp0 (conifer_setting_error_get_key (*error), "white-level") != 0)
    return;
  g_autofree char *dark = conifer_scan_frame_name (dataset->scan, CONIFER_FRAME_DARK, 0);
  g_autofree char *cause = (*error)->message;
  (*error)->message =
      g_strdup_printf (_ ("%s. The first dark is %s; “dark none” leaves the darks out"), cause, dark);
}

ConiferSettings *conifer_measure_plain_settings (const ConiferSettings *settings) {
  ConiferSettings *plain = conifer_settings_copy (settings);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_axis_ignores (key))
      conifer_settings_reset (plain, key);
  return plain;
}

ConiferPreparation *conifer_measure_preparation (ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                                                 const ConiferSettings *settings, gboolean may_read,
                                                 const ConiferMonitor *monitor, GError **error) {
  ConiferFraming framing;
  if (!conifer_options_framing (settings, missing_views (dataset), dataset->stored.n_views, &framing, error))
    return NULL;
  g_autofree int *skipped_views = (int *) framing.skipped_views;
  ConiferPrepareOptions options = conifer_options_prepare (settings, &framing);
  gboolean needs_geometry = options.delta_over_beta > 0 || options.beam_hardening.mode == CONIFER_AMOUNT_AUTO;
  g_autofree char *values =
      conifer_cache_signature (settings, needs_geometry ? CONIFER_SCAN_GROUPS : CONIFER_PIXEL_GROUPS);
  g_autofree char *signature =
      g_strdup_printf ("%s%a %a", values, framing.cylinder_radius, framing.cylinder_row);
  ConiferPreparation *preparation = conifer_cache_find (dataset->preparations, signature);
  if (preparation || !may_read)
    return preparation;
  const ConiferStoredScan *stored = &dataset->stored;
  if (!conifer_dataset_check_images (dataset, error)
      || !conifer_framing_check (&framing, stored->columns, stored->rows, stored->n_views, error)
      || !conifer_monitor_update (monitor, _ ("Calibrating"), 0, error))
    return NULL;
  g_autoptr (ConiferGeometry) geometry =
      needs_geometry ? conifer_trajectory_geometry (trajectory, settings, error) : NULL;
  if (needs_geometry && !geometry)
    return NULL;
  g_auto (ConiferRawScan) raw = { 0 };
  if (!conifer_options_mend_scan (settings, conifer_frame_store_raw (dataset->frames), &raw, error))
    return NULL;
  preparation =
      conifer_preparation_new (&raw, &options, geometry, conifer_monitor_cancellable (monitor), error);
  if (preparation)
    conifer_cache_keep (dataset->preparations, signature, preparation);
  else
    name_the_dark (dataset, error);
  return preparation;
}

/* The diagnosis sees the pictures before they are aligned, and takes a jump for missing frames. */
static gboolean is_dealt_with (const ConiferSetup *setup, ConiferFindingKind kind) {
  if (kind == CONIFER_FINDING_FEW_VIEWS)
    return !conifer_settings_is (setup->settings, CONIFER_KEY_METHOD, "fdk");
  return setup->shifts && (kind == CONIFER_FINDING_MOVEMENT || kind == CONIFER_FINDING_MISSING_FRAMES);
}

gboolean conifer_measure_faults (ConiferDataset *dataset, ConiferSetup *setup,
                                 const ConiferGeometry *stored_geometry, const ConiferMonitor *monitor,
                                 GError **error) {
  g_autofree char *signature = conifer_cache_signature (setup->settings, CONIFER_SCAN_GROUPS);
  g_autoptr (GPtrArray) findings = conifer_cache_find (dataset->diagnoses, signature);
  if (!findings) {
    if (!conifer_monitor_update (monitor, _ ("Checking the scan"), 0, error))
      return FALSE;
    findings =
        conifer_diagnose (setup->preparation, stored_geometry, conifer_monitor_cancellable (monitor), error);
    if (!findings)
      return FALSE;
    conifer_cache_keep (dataset->diagnoses, signature, findings);
  }
  for (guint i = 0; i < findings->len; i++) {
    const ConiferFinding *finding = findings->pdata[i];
    if (!is_dealt_with (setup, finding->kind))
      conifer_setup_advise (setup, finding->name, finding->key, finding->value, "%s", finding->message);
  }
  return TRUE;
}
