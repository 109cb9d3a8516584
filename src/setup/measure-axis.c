/* The axis and the direction of rotation without a self-check: where they are `auto`, or the scanner's file
 * leaves them in doubt. */
#include "setup/measure.h"

#include "io/text/text.h"
#include "prepare/alignment/axis.h"
#include "settings/options.h"
#include "setup/setup.h"

#include <glib/gi18n-lib.h>

static const ConiferKey AXIS_KEYS[] = { CONIFER_KEY_CENTRE, CONIFER_KEY_TILT, CONIFER_KEY_DIRECTION };

gboolean conifer_is_doubtful (const ConiferDataset *dataset, const ConiferSettings *settings, ConiferKey key,
                              ConiferDoubt doubt) {
  return dataset->scan && (dataset->scan->doubts & doubt)
         && conifer_settings_origin (settings, key) == CONIFER_ORIGIN_SCANNER;
}

/* The result is a ConiferAxis. */
static GBytes *search_axis (ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                            const ConiferSettings *settings, const ConiferAxisSearch *search,
                            const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferGeometry) possible = conifer_trajectory_geometry (trajectory, settings, error);
  g_autoptr (ConiferPreparation) preparation =
      possible ? conifer_measure_preparation (dataset, trajectory, settings, TRUE, monitor, error) : NULL;
  if (!preparation || !conifer_monitor_update (monitor, _ ("Finding the axis"), 0, error))
    return NULL;
  g_autofree double *angles_deg = conifer_trajectory_angles (trajectory, settings);
  ConiferAxisSearch complete = *search;
  complete.angles_deg = angles_deg;
  complete.shifts = trajectory->shifts ? &g_array_index (trajectory->shifts, double, 0) : NULL;
  ConiferAxis axis;
  if (!conifer_find_axis (preparation, &complete, &axis, conifer_monitor_cancellable (monitor), error))
    return NULL;
  return g_bytes_new (&axis, sizeof axis);
}

/* *found is a ConiferAxis, or NULL where none is remembered and the scan cannot be read. */
static gboolean recall_or_search_axis (ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                                       const ConiferSettings *settings, const ConiferAxisSearch *search,
                                       gboolean may_read, GBytes **found, const ConiferMonitor *monitor,
                                       GError **error) {
  g_autoptr (ConiferSettings) plain = conifer_measure_plain_settings (settings);
  g_autofree char *values = conifer_cache_signature (plain, CONIFER_SCAN_GROUPS);
  g_autofree char *signature =
      g_strdup_printf ("%s%d%d%d", values, search->find_centre, search->find_tilt, search->find_direction);
  *found = conifer_cache_find (dataset->axes, signature);
  if (*found || !may_read || !dataset->info.has_images
      || !conifer_trajectory_check_known (trajectory, settings, NULL))
    return TRUE;
  *found = search_axis (dataset, trajectory, plain, search, monitor, error);
  if (*found)
    conifer_cache_keep (dataset->axes, signature, *found);
  return *found != NULL;
}

static void warn_of_sign (ConiferSetup *setup, ConiferKey key, double mirrored) {
  const char *name = conifer_setting_info (key)->name;
  conifer_setup_warn (
      setup, name,
      _ ("The sign of the scanner’s “%s” could not be checked in this scan. If slices blur, try %g."), name,
      mirrored);
}

static void warn_of_unused_tilt (ConiferSetup *setup, double given_deg) {
  conifer_setup_warn (
      setup, "tilt",
      _ ("The scanner’s file has a tilt of %g°, which could not be checked in this scan and is "
         "not used. Try it, with either sign, on trial slices."),
      given_deg);
}

/* `neutral` is the default, and the value about which a doubtful sign mirrors. */
static void settle_number (ConiferSetup *setup, ConiferKey key, const ConiferEstimate *estimate, double given,
                           double neutral) {
  const char *name = conifer_setting_info (key)->name;
  if (!conifer_settings_is (setup->settings, key, "auto")) {
    double mirrored = conifer_round_to_digits (2 * neutral - given, 12);
    if (estimate->found && fabs (estimate->value - mirrored) < fabs (estimate->value - given))
      conifer_settings_fill (setup->settings, key, mirrored, CONIFER_ORIGIN_MEASURED);
    if (!estimate->found)
      warn_of_sign (setup, key, mirrored);
  } else if (estimate->found)
    conifer_settings_fill (setup->settings, key, round (estimate->value * 1000) / 1000,
                           CONIFER_ORIGIN_MEASURED);
  else {
    conifer_settings_fill (setup->settings, key, given, CONIFER_ORIGIN_DEFAULT);
    conifer_setup_warn (
        setup, name,
        _ ("“%s auto” found no clear answer in this scan, so %g is used. Check it on trial slices."), name,
        given);
  }
}

/* Of a tilt that the images may be free of, with either sign or not at all, whichever they come nearest. */
static void settle_unconfirmed_tilt (ConiferSetup *setup, const ConiferEstimate *estimate, double given) {
  if (!estimate->found || fabs (estimate->value) < fabs (given) / 2)
    conifer_settings_fill (setup->settings, CONIFER_KEY_TILT, 0,
                           estimate->found ? CONIFER_ORIGIN_MEASURED : CONIFER_ORIGIN_DEFAULT);
  else
    settle_number (setup, CONIFER_KEY_TILT, estimate, given, 0);
  if (!estimate->found)
    warn_of_unused_tilt (setup, given);
}

static void settle_direction (ConiferSetup *setup, const ConiferEstimate *estimate) {
  gboolean reversed = estimate->found && estimate->value < 0;
  conifer_settings_set (setup->settings, CONIFER_KEY_DIRECTION, reversed ? "reversed" : "given",
                        estimate->found ? CONIFER_ORIGIN_MEASURED : CONIFER_ORIGIN_DEFAULT, NULL);
  if (reversed)
    conifer_setup_warn (
        setup, "direction",
        _ ("The images show that the sample turned against the given angles, so these are reversed."));
  else if (!estimate->found)
    conifer_setup_warn (setup, "direction",
                        _ ("The direction of rotation could not be checked in this scan. If detail blurs "
                           "away from the axis, try “direction reversed”."));
}

static void mention_unchecked_axis (const ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                                    ConiferSetup *setup) {
  double centre = conifer_settings_number (dataset->scanner, CONIFER_KEY_CENTRE, 0),
         tilt_deg = conifer_settings_number (dataset->scanner, CONIFER_KEY_TILT, 0);
  if (conifer_is_doubtful (dataset, setup->settings, CONIFER_KEY_CENTRE, CONIFER_DOUBT_CENTRE))
    warn_of_sign (setup, CONIFER_KEY_CENTRE, 2 * trajectory->usual.centre_column - centre);
  if (conifer_is_doubtful (dataset, setup->settings, CONIFER_KEY_TILT, CONIFER_DOUBT_TILT))
    warn_of_sign (setup, CONIFER_KEY_TILT, -tilt_deg);
  else if (tilt_deg != 0
           && conifer_settings_origin (setup->settings, CONIFER_KEY_TILT) == CONIFER_ORIGIN_MEASURED)
    warn_of_unused_tilt (setup, tilt_deg);
}

void conifer_mention_doubts (const ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                             ConiferSetup *setup) {
  if (setup->is_axis_unchecked)
    mention_unchecked_axis (dataset, trajectory, setup);
  /* A circular scan shows next to nothing of the source's height. */
  double given = conifer_settings_number (setup->settings, CONIFER_KEY_CENTRE_ROW, 0),
         middle = trajectory->usual.centre_row;
  if (!conifer_is_doubtful (dataset, setup->settings, CONIFER_KEY_CENTRE_ROW, CONIFER_DOUBT_CENTRE_ROW)
      || fabs (given - middle) < 0.02 * middle)
    return;
  double mirrored = conifer_round_to_digits (2 * middle - given, 9);
  char value[G_ASCII_DTOSTR_BUF_SIZE];
  conifer_setup_advise (
      setup, NULL, "centre-row", conifer_text_from_number (value, mirrored),
      _ ("The scanner may count rows from the other edge, which would make centre-row %g and not %g."),
      mirrored, given);
}

/* The three are sought together, so they are recalled together or not at all. */
static gboolean recall_axis (const ConiferDataset *dataset, const ConiferSettings *chosen,
                             ConiferSetup *setup) {
  const ConiferFound *found[G_N_ELEMENTS (AXIS_KEYS)];
  for (size_t i = 0; i < G_N_ELEMENTS (AXIS_KEYS); i++) {
    found[i] = conifer_dataset_recall (dataset, chosen, AXIS_KEYS[i]);
    if (setup->sought[AXIS_KEYS[i]] && !found[i])
      return FALSE;
  }
  for (size_t i = 0; i < G_N_ELEMENTS (AXIS_KEYS); i++)
    if (setup->sought[AXIS_KEYS[i]])
      conifer_setup_take_found (setup, found[i]);
  return TRUE;
}

gboolean conifer_measure_axis (ConiferDataset *dataset, ConiferTrajectory *trajectory,
                               const ConiferSettings *chosen, ConiferSetup *setup, gboolean may_read,
                               const ConiferMonitor *monitor, GError **error) {
  const ConiferSettings *settings = setup->settings;
  ConiferAxisSearch search = {
    .orbit = conifer_trajectory_orbit (trajectory, settings),
    .find_centre = conifer_settings_is (settings, CONIFER_KEY_CENTRE, "auto")
                   || conifer_is_doubtful (dataset, settings, CONIFER_KEY_CENTRE, CONIFER_DOUBT_CENTRE),
    .find_tilt = conifer_settings_is (settings, CONIFER_KEY_TILT, "auto")
                 || conifer_is_doubtful (dataset, settings, CONIFER_KEY_TILT, CONIFER_DOUBT_TILT),
    .find_direction = conifer_settings_is (settings, CONIFER_KEY_DIRECTION, "auto"),
  };
  setup->sought[CONIFER_KEY_CENTRE] = search.find_centre;
  setup->sought[CONIFER_KEY_TILT] = search.find_tilt;
  setup->sought[CONIFER_KEY_DIRECTION] = search.find_direction;
  if (recall_axis (dataset, chosen, setup)) /* also where nothing is sought */
    return TRUE;
  double unconfirmed_deg = 0;
  if (dataset->info.has_images
      && conifer_is_doubtful (dataset, settings, CONIFER_KEY_TILT, CONIFER_DOUBT_TILT_APPLIES))
    unconfirmed_deg = conifer_settings_number (settings, CONIFER_KEY_TILT, 0);
  search.orbit.tilt_deg -= unconfirmed_deg;
  g_autoptr (GBytes) found = NULL;
  if (!recall_or_search_axis (dataset, trajectory, settings, &search, may_read, &found, monitor, error))
    return FALSE;
  if (!found && !may_read) {
    memset (setup->sought, 0, sizeof setup->sought);
    return TRUE;
  }
  ConiferAxis axis = found ? *(const ConiferAxis *) g_bytes_get_data (found, NULL) : (ConiferAxis){ 0 };
  if (search.find_centre)
    settle_number (setup, CONIFER_KEY_CENTRE, &axis.centre, search.orbit.centre_column,
                   trajectory->usual.centre_column);
  if (unconfirmed_deg != 0)
    settle_unconfirmed_tilt (setup, &axis.tilt, unconfirmed_deg);
  else if (search.find_tilt)
    settle_number (setup, CONIFER_KEY_TILT, &axis.tilt, search.orbit.tilt_deg, 0);
  if (search.find_direction)
    settle_direction (setup, &axis.direction);
  setup->assumed[CONIFER_KEY_CENTRE] = !axis.centre.found;
  setup->assumed[CONIFER_KEY_TILT] = !axis.tilt.found;
  setup->assumed[CONIFER_KEY_DIRECTION] = !axis.direction.found;
  setup->centre_confidence = axis.centre.confidence;
  setup->tilt_confidence = axis.tilt.confidence;
  return TRUE;
}
