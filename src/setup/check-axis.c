/* Whether a scan agrees with the axis that was only assumed for it. */
#include "setup/measure.h"
#include "setup/setup.h"

#include <glib/gi18n-lib.h>

#define NOTABLE_PIXELS 0.4

static gboolean was_left_open (const ConiferSettings *asked, const ConiferSetup *setup, ConiferKey key) {
  return conifer_settings_origin (asked, key) == CONIFER_ORIGIN_DEFAULT
         && conifer_settings_origin (setup->settings, key) == CONIFER_ORIGIN_DEFAULT;
}

static void compare (ConiferSetup *setup, const ConiferAxis *axis, const ConiferOrbit *assumed, int bin) {
  double notable = NOTABLE_PIXELS * MAX (1, bin);
  if (axis->centre.found && fabs (axis->centre.value - assumed->centre_column) > notable)
    conifer_setup_advise (
        setup, "off-centre", "centre", "auto",
        _ ("The axis lies at %g and not in the middle, %g, so the slices will blur. Set centre to auto."),
        axis->centre.value, assumed->centre_column);
  if (axis->tilt.found
      && fabs (axis->tilt.value - assumed->tilt_deg) * G_PI / 180 * assumed->rows / 2 > notable)
    conifer_setup_advise (
        setup, "tilted", "tilt", "auto",
        _ ("The axis leans by %.2f degrees, so the top and bottom slices will blur. Set tilt to auto."),
        axis->tilt.value);
  if (axis->direction.found && axis->direction.value < 0)
    conifer_setup_advise (
        setup, "wrong-direction", "direction", "reversed",
        _ ("The sample turned against the angles, so the slices will be mirrored and blurred. "
           "Set direction to reversed."));
}

gboolean conifer_check_default_axis (ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                                     const ConiferSettings *asked, ConiferSetup *setup, gboolean may_search,
                                     const ConiferMonitor *monitor, GError **error) {
  if (!dataset->scan || trajectory->vectors)
    return TRUE;
  gboolean no_centre = was_left_open (asked, setup, CONIFER_KEY_CENTRE);
  ConiferAxisSearch search = {
    .orbit = conifer_trajectory_orbit (trajectory, setup->settings),
    .find_centre = no_centre,
    .find_tilt = no_centre && was_left_open (asked, setup, CONIFER_KEY_TILT),
    .find_direction = was_left_open (asked, setup, CONIFER_KEY_DIRECTION)
                      && was_left_open (asked, setup, CONIFER_KEY_ANGLES)
                      && was_left_open (asked, setup, CONIFER_KEY_ANGLE_STEP),
  };
  g_autoptr (GBytes) found = NULL;
  if (may_search && (search.find_centre || search.find_direction)
      && !conifer_recall_or_search_axis (dataset, trajectory, setup->settings, &search, TRUE, &found, monitor,
                                         error))
    return FALSE;
  ConiferAxis axis = found ? *(const ConiferAxis *) g_bytes_get_data (found, NULL) : (ConiferAxis){ 0 };
  if (no_centre && !axis.centre.found)
    conifer_setup_advise (setup, NULL, "centre", "auto",
                          _ ("No centre was given, so the axis is taken to be in the middle. If edges are "
                             "doubled, set centre to auto."));
  compare (setup, &axis, &search.orbit, trajectory->framing.bin);
  return TRUE;
}
