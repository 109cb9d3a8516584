#include "setup/self-check/self-check.h"

#include "base/setting-error.h"
#include "geometry/picture-shift.h"
#include "prepare/survey/air.h"
#include "setup/measure.h"
#include "setup/self-check/findings.h"
#include "setup/self-check/score.h"
#include "setup/self-check/search.h"

#include <glib/gi18n-lib.h>

#define FLUNG_SHARE 0.04 /* of the width, from one view to the next */

gboolean conifer_self_check_applies (const ConiferDataset *dataset, const ConiferSettings *chosen) {
  return conifer_settings_is (chosen, CONIFER_KEY_SELF_CHECK, "on") && dataset->info.has_images
         && !dataset->simulation;
}

static gboolean is_about_scan (ConiferKey key) {
  return (CONIFER_GROUP_BIT (conifer_setting_info (key)->group) & CONIFER_SCAN_GROUPS) != 0;
}

/* So that the verdict stays put as the binning and the costly corrections change. */
static char *signature_of (const ConiferSettings *given, gboolean with_axis) {
  GString *signature = g_string_new (with_axis ? "exact\n" : "");
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    gboolean is_axis = key == CONIFER_KEY_CENTRE || key == CONIFER_KEY_TILT;
    if (is_about_scan (key) && (!conifer_axis_ignores (key) || key == CONIFER_KEY_RINGS)
        && (with_axis || !is_axis) && conifer_settings_origin (given, key))
      g_string_append_printf (signature, "%s=%s\n", conifer_setting_info (key)->name,
                              conifer_settings_text (given, key));
  }
  return g_string_free (signature, FALSE);
}

/* A preview takes a verdict that was reached under another centre or tilt, so that it can follow a drag. */
static gboolean find_verdict (ConiferDataset *dataset, const ConiferSettings *given, ConiferResolve depth,
                              GBytes **verdict, gboolean *is_exact, const ConiferMonitor *monitor,
                              GError **error) {
  g_autofree char *exact = signature_of (given, TRUE), *loose = signature_of (given, FALSE);
  *verdict = conifer_cache_find (dataset->verdicts, exact);
  *is_exact = *verdict != NULL;
  if (!*verdict && depth < CONIFER_RESOLVE_CHECK)
    *verdict = conifer_cache_find (dataset->verdicts, loose);
  if (*verdict || depth == CONIFER_RESOLVE_QUICK)
    return TRUE;
  /* A window that runs at once also asks in order to show the findings. */
  if (!conifer_cache_claim (dataset->verdicts, exact, conifer_monitor_cancellable (monitor), error))
    return FALSE;
  *is_exact = TRUE;
  *verdict = conifer_cache_find (dataset->verdicts, exact);
  ConiferVerdict *fresh = *verdict ? NULL : conifer_verdict_new (dataset, given, monitor, error);
  if (fresh) {
    *verdict =
        g_bytes_new_with_free_func (fresh, sizeof *fresh, (GDestroyNotify) conifer_verdict_free, fresh);
    conifer_cache_keep (dataset->verdicts, exact, *verdict);
    conifer_cache_keep (dataset->verdicts, loose, *verdict);
  }
  conifer_cache_release (dataset->verdicts, exact);
  return *verdict != NULL;
}

static void take_verdict (ConiferSetup *setup, const ConiferSettings *given, const ConiferVerdict *verdict) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (verdict->settings, key) == CONIFER_ORIGIN_MEASURED
        && !conifer_is_users_value (given, key))
      conifer_settings_assign (setup->settings, verdict->settings, key);
  setup->centre_confidence =
      conifer_is_users_value (given, CONIFER_KEY_CENTRE) ? 0 : verdict->centre_confidence;
  setup->tilt_confidence = conifer_is_users_value (given, CONIFER_KEY_TILT) ? 0 : verdict->tilt_confidence;
  setup->assumed[CONIFER_KEY_DIRECTION] = !verdict->shows_handedness;
}

/* What the project found holds, whatever this release would find. */
static void take_recalled (ConiferSetup *setup, const ConiferDataset *dataset,
                           const ConiferSettings *chosen) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferFound *found = is_about_scan (key) && key != CONIFER_KEY_SELF_CHECK
                                    ? conifer_dataset_recall (dataset, chosen, key)
                                    : NULL;
    if (found && key == CONIFER_KEY_DIRECTION)
      setup->assumed[key] = found->assumed;
    if (found && !found->assumed)
      conifer_settings_set (setup->settings, key, found->text, CONIFER_ORIGIN_MEASURED, NULL);
  }
}

static gboolean has_typed_any (const ConiferSettings *given) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_is_contested (key) && conifer_is_users_value (given, key))
      return TRUE;
  return FALSE;
}

static void mention_handedness (ConiferSetup *setup, const ConiferSettings *given) {
  gboolean *assumed = &setup->assumed[CONIFER_KEY_DIRECTION];
  if (conifer_settings_is (given, CONIFER_KEY_BEAM, "parallel"))
    *assumed &= conifer_settings_origin (given, CONIFER_KEY_DIRECTION) <= CONIFER_ORIGIN_SCANNER;
  else
    *assumed &= !conifer_is_users_value (given, CONIFER_KEY_DIRECTION);
  setup->sought[CONIFER_KEY_DIRECTION] = *assumed;
  if (*assumed)
    conifer_setup_advise (setup, "handedness", "direction", NULL,
                          _ ("This scan cannot show its handedness, so the volume may be a mirror image. "
                             "Check it once on a sample that you know, and then give “direction”."));
}

static void mention_arc (ConiferSetup *setup, const ConiferVerdict *verdict) {
  if (verdict->is_symmetric)
    conifer_setup_advise (
        setup, "symmetric", "angle-step", NULL,
        _ ("The sample looks alike from several sides, so this scan cannot show how far it turned. If the "
           "arc that was taken is wrong, so is the volume. Give “angle-step”."));
  else if (verdict->is_arc_rough)
    conifer_setup_advise (
        setup, "rough-step", "angle-step", NULL,
        _ ("This scan shows the step between its views only roughly. Give “angle-step” if you know it."));
}

static gboolean has_distances (ConiferDataset *dataset, const ConiferSettings *chosen, GError **error) {
  g_auto (ConiferTrajectory) trajectory = { 0 };
  g_autoptr (ConiferSettings) merged = conifer_dataset_merge (dataset, chosen, &trajectory, error);
  g_autoptr (ConiferGeometry) geometry =
      merged ? conifer_trajectory_geometry (&trajectory, merged, error) : NULL;
  return geometry != NULL;
}

/* Only a run is refused. The rest are warned. */
static gboolean refuse (ConiferSetup *setup, const GError *refusal, ConiferResolve depth, GError **error) {
  setup->sought[CONIFER_KEY_SELF_CHECK] = FALSE;
  if (depth == CONIFER_RESOLVE_CHECK) {
    g_propagate_error (error, g_error_copy (refusal));
    return FALSE;
  }
  conifer_setup_foretell_refusal (setup, refusal);
  return TRUE;
}

/* What aligning the views may yet explain is left to conifer_self_check_conclude (). */
static gboolean heed_verdict (ConiferSetup *setup, const ConiferVerdict *verdict, ConiferResolve depth,
                              GError **error) {
  if (verdict->may_be_movement) {
    setup->may_have_moved = setup->is_in_doubt = TRUE;
    setup->stayed_refusal = g_error_copy (verdict->refusal);
    return TRUE;
  }
  if (verdict->refusal)
    return refuse (setup, verdict->refusal, depth, error);
  setup->may_have_moved = conifer_score_hints_at_movement (&verdict->score);
  setup->is_in_doubt =
      conifer_score_is_unexplained (&verdict->score) && !conifer_score_is_vouched_for (&verdict->score);
  return TRUE;
}

ConiferSetup *conifer_self_check (ConiferDataset *dataset, const ConiferSettings *chosen,
                                  ConiferResolve depth, const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferSetup) setup = conifer_setup_new (conifer_settings_copy (chosen));
  if (!conifer_self_check_applies (dataset, chosen))
    return g_steal_pointer (&setup);
  if (depth == CONIFER_RESOLVE_CHECK && dataset->stored.n_views > 1
      && !has_distances (dataset, chosen, error))
    return NULL;
  g_autoptr (ConiferSettings) given = conifer_settings_copy (dataset->scanner);
  conifer_settings_overlay (given, chosen);
  gboolean is_recalled = conifer_dataset_recall (dataset, chosen, CONIFER_KEY_SELF_CHECK) != NULL,
           is_exact = FALSE;
  g_autoptr (GBytes) kept = NULL;
  if ((!is_recalled || (depth >= CONIFER_RESOLVE_CHECK && has_typed_any (given)))
      && !find_verdict (dataset, given, depth, &kept, &is_exact, monitor, error))
    return NULL;
  const ConiferVerdict *verdict = kept ? g_bytes_get_data (kept, NULL) : NULL;
  is_exact &= verdict != NULL;
  if (verdict && !is_recalled)
    take_verdict (setup, given, verdict);
  take_recalled (setup, dataset, chosen);
  gboolean is_judged = is_exact && !is_recalled;
  setup->sought[CONIFER_KEY_SELF_CHECK] = is_recalled || (is_exact && verdict->has_geometry);
  if (is_judged && !heed_verdict (setup, verdict, depth, error))
    return NULL;
  setup->is_axis_unchecked = is_judged && verdict->has_geometry && verdict->centre_confidence == 0;
  setup->explained = is_exact ? verdict->score.explained : 0;
  const ConiferDataset *laid_out = conifer_dataset_laid_out (dataset, setup->settings, monitor, error);
  if (!laid_out)
    return NULL;
  conifer_setup_list_findings (setup, given, &laid_out->stored);
  if (is_exact && verdict->has_geometry)
    conifer_setup_advise_on_typed (setup, given, verdict->settings);
  if (is_judged && !conifer_is_users_value (given, CONIFER_KEY_ANGLE_STEP))
    mention_arc (setup, verdict);
  mention_handedness (setup, given);
  return g_steal_pointer (&setup);
}

void conifer_setup_fix_findings (const ConiferSetup *setup, ConiferSettings *chosen) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if ((conifer_is_contested (key) || key == CONIFER_KEY_SHIFTS)
        && conifer_settings_origin (setup->settings, key) == CONIFER_ORIGIN_MEASURED)
      conifer_settings_assign (chosen, setup->settings, key);
  conifer_settings_set (chosen, CONIFER_KEY_SELF_CHECK, "off", CONIFER_ORIGIN_TYPED, NULL);
}

/* Where the views were aligned, their pictures are moved instead, so that only the turning changes them. */
static ConiferGeometry *read_steadied (const ConiferSetup *setup, ConiferMiniature *miniature,
                                       GCancellable *cancellable, GError **error) {
  if (!conifer_miniature_read (miniature, setup->preparation, cancellable, error))
    return NULL;
  if (!setup->shifts)
    return conifer_geometry_ref (setup->geometry);
  const double *shifts = g_bytes_get_data (setup->shifts, NULL);
  conifer_miniature_steady (miniature, shifts);
  return conifer_geometry_follow_pictures (setup->geometry, shifts, -1);
}

static gboolean score_setup (const ConiferGeometry *geometry, const ConiferMiniature *miniature,
                             ConiferScore *score, GCancellable *cancellable, GError **error) {
  ConiferAir air = conifer_miniature_find_air (miniature);
  return conifer_score_reading (miniature, geometry,
                                (ConiferTrialShape){ air.is_cut, conifer_air_is_absent (&air) }, score,
                                cancellable, error);
}

/* A small sample can be aligned in any order of its views, by flinging them from side to side. */
static gboolean are_views_flung (const ConiferSetup *setup) {
  if (!setup->shifts
      || conifer_settings_origin (setup->settings, CONIFER_KEY_SHIFTS) != CONIFER_ORIGIN_MEASURED)
    return FALSE;
  const double *shifts = g_bytes_get_data (setup->shifts, NULL);
  double squares[2] = { 0 }, n_views = setup->geometry->n_views;
  for (int i = 2; i < 2 * setup->geometry->n_views; i++)
    squares[i % 2] += pow (shifts[i] - shifts[i - 2], 2) / n_views;
  double far = FLUNG_SHARE * setup->geometry->columns;
  return sqrt (squares[0]) > MAX (far, 4 * sqrt (squares[1])) || sqrt (squares[0] + squares[1]) > 3 * far;
}

static GError *name_likeliest_cause (const ConiferSetup *setup) {
  GError *refusal = NULL;
  const ConiferWarning *cause = conifer_setup_find_warning (setup, "angles");
  const char *path =
      conifer_settings_number (setup->settings, CONIFER_KEY_HELIX_PITCH, 0) != 0    ? "helix-pitch"
      : conifer_settings_number (setup->settings, CONIFER_KEY_LAMINOGRAPHY, 0) != 0 ? "laminography"
                                                                                    : NULL;
  gboolean has_angles =
      conifer_settings_origin (setup->settings, CONIFER_KEY_ANGLE_STEP) != CONIFER_ORIGIN_DEFAULT
      || conifer_settings_text (setup->settings, CONIFER_KEY_ANGLES);
  if (cause)
    conifer_set_setting_error (&refusal, "angles", _ ("no reading of this scan explains it. %s"),
                               cause->message);
  else if (path)
    conifer_set_setting_error (
        &refusal, has_angles ? path : "angle-step",
        _ ("no reading of this scan explains it. On this path “%s” and “angle-step” are taken as given, and "
           "without angles the views are taken to make one turn. Check both, or set self-check to off"),
        path);
  else
    conifer_set_setting_error (
        &refusal, "angles",
        _ ("no reading of this scan explains it: the best predicts only %.0f %% of how the views differ. "
           "Most likely the views are out of order or not at even steps, so give their angles. "
           "Otherwise check the distances, helix-pitch, laminography and whether the sample moved, or set "
           "self-check to off"),
        100 * setup->explained);
  return refusal;
}

gboolean conifer_self_check_conclude (ConiferSetup *setup, ConiferResolve depth,
                                      const ConiferMonitor *monitor, GError **error) {
  if (!setup->is_in_doubt || depth < CONIFER_RESOLVE_CHECK)
    return TRUE;
  GCancellable *cancellable = conifer_monitor_cancellable (monitor);
  g_auto (ConiferMiniature) miniature = { 0 };
  ConiferScore score;
  g_autoptr (ConiferGeometry) geometry = read_steadied (setup, &miniature, cancellable, error);
  if (!geometry || !score_setup (geometry, &miniature, &score, cancellable, error))
    return FALSE;
  gboolean is_aligned_in_vain =
      setup->shifts && (are_views_flung (setup) || conifer_score_is_aligned_in_vain (&score));
  if (setup->stayed_refusal)
    return (setup->shifts && !is_aligned_in_vain
            && score.explained > (score.excess < CONIFER_WELL_AHEAD_OF_COPYING ? CONIFER_FAIRLY_EXPLAINED
                                                                               : CONIFER_WELL_EXPLAINED))
           || refuse (setup, setup->stayed_refusal, depth, error);
  /* Flicker that stays uncorrected is forgiven, unless it is all that the views show. */
  if (!conifer_score_is_no_shadow (&score) && !is_aligned_in_vain) {
    conifer_miniature_level (&miniature);
    if (!score_setup (geometry, &miniature, &score, cancellable, error))
      return FALSE;
    if (!conifer_score_is_unexplained (&score))
      return TRUE;
  }
  g_autoptr (GError) refusal = name_likeliest_cause (setup);
  return refuse (setup, refusal, depth, error);
}

double conifer_setup_measure_misfit (const ConiferSetup *setup) {
  g_auto (ConiferMiniature) miniature = { 0 };
  ConiferScore score;
  g_autoptr (ConiferGeometry) geometry =
      setup->preparation && setup->geometry ? read_steadied (setup, &miniature, NULL, NULL) : NULL;
  return geometry && score_setup (geometry, &miniature, &score, NULL, NULL) ? score.misfit : NAN;
}
