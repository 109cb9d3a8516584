#include "setup/check-angles.h"

#include "io/text/text.h"
#include "settings/options.h"
#include "setup/setup.h"

#include <glib/gi18n-lib.h>

enum { LEAST_VIEWS = 8 };

#define CONFIRMED 0.85              /* of the change from view to view, as the self-check predicts it */
#define WIDEST_ORDINARY_STEP_DEG 30 /* golden-angle and interlaced scans go round many times on purpose */

static double span_of (const GArray *angles_deg) {
  double low = INFINITY, high = -INFINITY;
  for (guint i = 0; i < angles_deg->len; i++) {
    low = MIN (low, g_array_index (angles_deg, double, i));
    high = MAX (high, g_array_index (angles_deg, double, i));
  }
  return high - low;
}

void conifer_check_angles (const ConiferTrajectory *trajectory, ConiferSetup *setup) {
  const GArray *angles_deg = trajectory->angles_deg;
  if (!angles_deg || trajectory->vectors || angles_deg->len < LEAST_VIEWS)
    return;
  int n_views = (int) angles_deg->len;
  double span_deg = span_of (angles_deg),
         step_deg = conifer_settings_number (setup->settings, CONIFER_KEY_ANGLE_STEP, 0);
  gboolean typed = conifer_settings_origin (setup->settings, CONIFER_KEY_ANGLE_STEP) >= CONIFER_ORIGIN_PROJECT
                   && !conifer_setup_find_warning (setup, "angle-step");
  gboolean like_radians = span_deg > 0.85 * G_PI && span_deg < 2.2 * G_PI;
  const char *file = conifer_settings_text (setup->settings, CONIFER_KEY_ANGLES);
  char value[G_ASCII_DTOSTR_BUF_SIZE];
  if (file && g_path_is_absolute (file)) {
    if (like_radians)
      conifer_setup_warn (
          setup, "angles",
          _ ("The values in “angles” span only %.3g, as radians would. Give them in degrees."), span_deg);
  } else if (typed && like_radians) {
    double meant_deg = step_deg * 180 / G_PI;
    conifer_setup_advise (
        setup, NULL, "angle-step", conifer_text_from_number (value, conifer_round_to_digits (meant_deg, 9)),
        _ ("The views span only %.3g degrees. If “angle-step” was given in radians, set it to %g."), span_deg,
        meant_deg);
  } else if (typed && conifer_settings_number (setup->settings, CONIFER_KEY_HELIX_PITCH, 0) == 0
             && setup->explained < CONFIRMED && fabs (step_deg) < WIDEST_ORDINARY_STEP_DEG
             && span_deg > 370 + 2 * fabs (step_deg)) {
    double meant_deg = copysign (360.0 / n_views, step_deg);
    conifer_setup_advise (
        setup, NULL, "angle-step", conifer_text_from_number (value, conifer_round_to_digits (meant_deg, 9)),
        _ ("%d views at an “angle-step” of %g span %.4g degrees. If the scan is one turn, set it to %g."),
        n_views, step_deg, span_deg, meant_deg);
  }
}
