#include "setup/resolve.h"

#include "base/setting-error.h"
#include "prepare/batch-memory.h"
#include "scan/field-of-view.h"
#include "settings/options.h"
#include "setup/alignment.h"
#include "setup/check-angles.h"
#include "setup/measure.h"
#include "setup/planning.h"
#include "setup/self-check/self-check.h"
#include "setup/setup.h"
#include "solvers/fdk-weights.h"

#include <glib/gi18n-lib.h>

#define MOST_LINE_INTEGRAL 50

static void add_sentences (ConiferSetup *setup, const GPtrArray *sentences) {
  for (guint i = 0; i < sentences->len; i++)
    conifer_setup_warn (setup, NULL, "%s", (const char *) sentences->pdata[i]);
}

static void recall_calibration (const ConiferDataset *dataset, const ConiferSettings *chosen,
                                ConiferSetup *setup) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    ConiferGroup group = conifer_setting_info (key)->group;
    const ConiferFound *found = conifer_dataset_recall (dataset, chosen, key);
    if (found && (CONIFER_GROUP_BIT (group) & CONIFER_PIXEL_GROUPS)
        && (conifer_settings_is (setup->settings, key, "auto")
            || !conifer_settings_text (setup->settings, key)))
      conifer_setup_take_found (setup, found);
  }
}

static gboolean calibrate (ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                           const ConiferSettings *chosen, ConiferSetup *setup, gboolean may_read,
                           const ConiferMonitor *monitor, GError **error) {
  if (!dataset->info.has_images)
    return TRUE;
  recall_calibration (dataset, chosen, setup);
  setup->preparation =
      conifer_measure_preparation (dataset, trajectory, setup->settings, may_read, monitor, error);
  if (!setup->preparation)
    return !may_read;
  if (conifer_frame_store_raw (dataset->frames)->n_flats > 0
      && !conifer_settings_text (setup->settings, CONIFER_KEY_SKIP_FLATS)
      && conifer_settings_origin (setup->settings, CONIFER_KEY_WHITE_LEVEL) > CONIFER_ORIGIN_MEASURED
      && !conifer_settings_is (setup->settings, CONIFER_KEY_WHITE_LEVEL, "auto"))
    conifer_setup_warn (
        setup, "flat",
        _ ("“white-level” has no effect, because the scan has flats. Give “flat none” to use it."));
  const ConiferCalibration *calibration = conifer_preparation_get_calibration (setup->preparation);
  if (conifer_dataset_has_bare_floats (dataset)
      && calibration->brightest_count < MIN (calibration->white_level / 1000, MOST_LINE_INTEGRAL))
    conifer_setup_advise (setup, NULL, "values", "attenuation",
                          _ ("The images were taken as counts, but lie far below “white-level”. If they hold "
                             "line integrals, set “values” to attenuation."));
  setup->assumed[CONIFER_KEY_BEAM_HARDENING] |= calibration->beam_hardening_unknown;
  if (calibration->beam_hardening_unknown)
    conifer_setup_warn (setup, "beam-hardening",
                        _ ("“beam-hardening auto” found no clear answer in this scan, so it is off. Try "
                           "values on trial slices."));
  conifer_options_note_calibration (setup->settings, calibration);
  return TRUE;
}

static gboolean choose_method (ConiferSetup *setup, ConiferResolve depth, GError **error) {
  ConiferSolverOptions options = conifer_options_solver (setup->settings);
  gboolean only_described = depth == CONIFER_RESOLVE_INSPECT;
  if (!conifer_solver_options_check (&options, only_described ? NULL : setup->geometry, error))
    return FALSE;
  const char *obstacle = setup->geometry ? conifer_fdk_obstacle (setup->geometry) : NULL;
  const char *caveat = setup->geometry && !obstacle ? conifer_fdk_caveat (setup->geometry) : NULL;
  if (options.method == CONIFER_METHOD_FDK && (obstacle || caveat))
    conifer_setup_advise (setup, NULL, "method", "mbir", "%s", obstacle ? obstacle : caveat);
  if (obstacle)
    options.start = CONIFER_START_ZERO;
  conifer_options_note_solver (setup->settings, &options);
  return TRUE;
}

/* Leaves *stored_geometry NULL where a value is missing and the depth allows that. */
static gboolean lay_out (const ConiferTrajectory *trajectory, ConiferSetup *setup, ConiferResolve depth,
                         ConiferGeometry **stored_geometry, GError **error) {
  g_autoptr (GError) missing = NULL;
  if (depth == CONIFER_RESOLVE_INSPECT
      && !conifer_trajectory_check_known (trajectory, setup->settings, &missing)) {
    conifer_setup_warn (setup, conifer_setting_error_get_key (missing), "%s.", missing->message);
    return TRUE;
  }
  const ConiferStoredScan *stored = &trajectory->stored;
  *stored_geometry = conifer_trajectory_geometry (trajectory, setup->settings, error);
  if (!*stored_geometry
      || !conifer_framing_check (&trajectory->framing, stored->columns, stored->rows, stored->n_views, error))
    return FALSE;
  setup->geometry = conifer_framing_apply_to_geometry (&trajectory->framing, *stored_geometry);
  /* Borders that were found leave the volume as large as that of the next scan, which may have none. */
  ConiferFraming whole = trajectory->framing;
  if (conifer_settings_origin (setup->settings, CONIFER_KEY_CROP) == CONIFER_ORIGIN_MEASURED)
    whole.crop_columns = whole.crop_rows = (ConiferRange){ 0 };
  whole.cylinder_radius = 0; /* so that a voxel is a stored pixel, and not one of the plane's */
  g_autoptr (ConiferGeometry) framed = conifer_framing_apply_to_geometry (&whole, *stored_geometry);
  return conifer_grid_choose (framed, setup->settings, &setup->grid, error);
}

/* After a self-check, an axis that is still `auto` is as usual. */
static void settle_open_axis (ConiferSetup *setup, const ConiferTrajectory *trajectory) {
  ConiferOrbit orbit = conifer_trajectory_orbit (trajectory, setup->settings);
  for (int is_tilt = 0; is_tilt < 2; is_tilt++) {
    ConiferKey key = is_tilt ? CONIFER_KEY_TILT : CONIFER_KEY_CENTRE;
    if (!conifer_settings_is (setup->settings, key, "auto"))
      continue;
    conifer_settings_fill (setup->settings, key, is_tilt ? orbit.tilt_deg : orbit.centre_column,
                           CONIFER_ORIGIN_DEFAULT);
    setup->sought[key] = setup->assumed[key] = TRUE;
  }
  if (conifer_settings_is (setup->settings, CONIFER_KEY_DIRECTION, "auto"))
    conifer_settings_set (
        setup->settings, CONIFER_KEY_DIRECTION, "given",
        setup->assumed[CONIFER_KEY_DIRECTION] ? CONIFER_ORIGIN_DEFAULT : CONIFER_ORIGIN_MEASURED, NULL);
}

ConiferSetup *conifer_setup_begin (ConiferDataset **dataset, const ConiferSettings *settings,
                                   ConiferResolve depth, ConiferTrajectory *trajectory,
                                   const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferSetup) setup = conifer_self_check (*dataset, settings, depth, monitor, error);
  *dataset = setup ? conifer_dataset_laid_out (*dataset, setup->settings, monitor, error) : NULL;
  ConiferSettings *merged =
      *dataset ? conifer_dataset_merge (*dataset, setup->settings, trajectory, error) : NULL;
  if (!merged)
    return NULL;
  conifer_settings_free (setup->settings);
  setup->settings = merged;
  add_sentences (setup, (*dataset)->warnings);
  add_sentences (setup, trajectory->warnings);
  gboolean may_read = depth != CONIFER_RESOLVE_QUICK,
           checks = conifer_self_check_applies (*dataset, settings);
  if (conifer_settings_is (merged, CONIFER_KEY_VALUES, "auto") && !checks)
    conifer_settings_set (merged, CONIFER_KEY_VALUES, "counts", CONIFER_ORIGIN_DEFAULT, NULL);
  conifer_check_angles (trajectory, setup);
  if (checks && (setup->sought[CONIFER_KEY_SELF_CHECK] || may_read))
    settle_open_axis (setup, trajectory);
  if (!conifer_measure_shift_signs (*dataset, trajectory, setup, may_read, monitor, error))
    return NULL;
  conifer_mention_doubts (*dataset, trajectory, setup);
  return checks || conifer_measure_axis (*dataset, trajectory, settings, setup, may_read, monitor, error)
             ? g_steal_pointer (&setup)
             : NULL;
}

static ConiferSetup *describe (ConiferDataset *dataset, const ConiferSettings *settings, ConiferResolve depth,
                               const ConiferMonitor *monitor, GError **error) {
  g_auto (ConiferTrajectory) trajectory = { 0 };
  g_autoptr (ConiferSetup) setup =
      conifer_setup_begin (&dataset, settings, depth, &trajectory, monitor, error);
  g_autoptr (ConiferGeometry) stored_geometry = NULL;
  gboolean may_read = depth != CONIFER_RESOLVE_QUICK;
  if (!setup || !lay_out (&trajectory, setup, depth, &stored_geometry, error)
      || !choose_method (setup, depth, error)
      || !calibrate (dataset, &trajectory, settings, setup, may_read, monitor, error)
      || !conifer_align_views (dataset, setup, may_read, monitor, error)
      || !conifer_self_check_conclude (setup, depth, monitor, error))
    return NULL;
  if (depth >= CONIFER_RESOLVE_CHECK && stored_geometry && conifer_self_check_applies (dataset, settings)
      && !conifer_measure_faults (dataset, setup, stored_geometry, monitor, error))
    return NULL;
  return g_steal_pointer (&setup);
}

ConiferSetup *conifer_setup_describe (ConiferDataset *dataset, const ConiferSettings *settings,
                                      ConiferResolve depth, const ConiferMonitor *monitor, GError **error) {
  conifer_batch_memory_keep (TRUE);
  ConiferSetup *setup = describe (dataset, settings, depth, monitor, error);
  conifer_batch_memory_keep (FALSE);
  return setup;
}

ConiferSetup *conifer_dataset_resolve (ConiferDataset *dataset, const ConiferSettings *settings,
                                       ConiferResolve depth, const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferSetup) setup = conifer_setup_describe (dataset, settings, depth, monitor, error);
  return setup
                 && (!setup->geometry
                     || conifer_setup_plan (setup, &(ConiferPurpose){ .steerable = TRUE }, error))
             ? g_steal_pointer (&setup)
             : NULL;
}

ConiferSettings *conifer_dataset_complete (ConiferDataset *dataset, const ConiferSettings *settings) {
  g_autoptr (ConiferSetup) setup =
      conifer_dataset_resolve (dataset, settings, CONIFER_RESOLVE_QUICK, NULL, NULL);
  if (setup)
    return conifer_settings_copy (setup->settings);
  ConiferSettings *merged = conifer_settings_copy (dataset->scanner);
  conifer_settings_overlay (merged, settings);
  g_auto (ConiferTrajectory) trajectory = { 0 };
  conifer_trajectory_read (&trajectory, &dataset->stored, merged, NULL);
  ConiferSolverOptions options = conifer_options_solver (merged);
  conifer_options_note_solver (merged, &options);
  return merged;
}
