/* The signs of a scanner's table of shifts, and whether the images need it at all. */
#include "settings/options.h"
#include "setup/measure.h"
#include "setup/setup.h"
#include "setup/shift-signs.h"

#include <glib/gi18n-lib.h>

#define SHIFT_SAMPLE_VIEWS 90

/* The result is two ints. */
static GBytes *search_shift_signs (ConiferDataset *dataset, const ConiferTrajectory *trajectory,
                                   ConiferSettings *plain, const ConiferMonitor *monitor, GError **error) {
  ConiferFraming sample = trajectory->framing;
  sample.view_stride = MAX (dataset->stored.n_views / SHIFT_SAMPLE_VIEWS, 1);
  conifer_settings_fill (plain, CONIFER_KEY_VIEW_STRIDE, sample.view_stride, CONIFER_ORIGIN_MEASURED);
  conifer_settings_reset (plain, CONIFER_KEY_FLIP);
  conifer_settings_reset (plain, CONIFER_KEY_TURN);
  g_autoptr (ConiferPreparation) preparation =
      conifer_measure_preparation (dataset, trajectory, plain, TRUE, monitor, error);
  int n_used = 0, signs[2];
  g_autofree int *views =
      preparation ? conifer_framing_list_views (&sample, dataset->stored.n_views, &n_used) : NULL;
  if (!views
      || !conifer_find_shift_signs (preparation, views, &g_array_index (trajectory->angles_deg, double, 0),
                                    &g_array_index (trajectory->shifts, double, 0), signs,
                                    conifer_monitor_cancellable (monitor), error))
    return NULL;
  return g_bytes_new (signs, sizeof signs);
}

static void settle_shift_sign (ConiferTrajectory *trajectory, ConiferSetup *setup, guint axis, int sign) {
  double *shifts = &g_array_index (trajectory->shifts, double, 0);
  gboolean moves = FALSE, unconfirmed = (trajectory->stored.scan->doubts & CONIFER_DOUBT_SHIFTS_APPLY) != 0;
  for (guint i = axis; i < trajectory->shifts->len; i += 2) {
    shifts[i] *= sign < 0 ? -1 : 1;
    moves |= shifts[i] != shifts[axis];
  }
  for (guint i = axis; sign == 0 && unconfirmed && i < trajectory->shifts->len; i += 2)
    shifts[i] = 0;
  if (sign == 0 && moves && unconfirmed)
    conifer_setup_warn (
        setup, "shifts", "%s",
        axis == 0 ? _ ("The images do not show the scanner’s sideways drift, so it is not applied.")
                  : _ ("The images do not show the scanner’s vertical drift, so it is not applied."));
  else if (sign == 0 && moves)
    conifer_setup_warn (setup, "shifts", "%s",
                        axis == 0 ? _ ("The sign of the scanner’s sideways shifts could not be checked in "
                                       "this scan. If slices blur, try “shifts none”.")
                                  : _ ("The sign of the scanner’s vertical shifts could not be checked in "
                                       "this scan. If slices blur, try “shifts none”."));
}

gboolean conifer_measure_shift_signs (ConiferDataset *dataset, ConiferTrajectory *trajectory,
                                      ConiferSetup *setup, gboolean may_read, const ConiferMonitor *monitor,
                                      GError **error) {
  if (!trajectory->shifts || !trajectory->angles_deg
      || conifer_settings_text (setup->settings, CONIFER_KEY_SHIFTS) || !dataset->info.has_images)
    return TRUE;
  ConiferDoubt doubts = dataset->scan->doubts & (CONIFER_DOUBT_COLUMN_SHIFTS | CONIFER_DOUBT_ROW_SHIFTS);
  g_autoptr (ConiferSettings) plain = conifer_measure_plain_settings (setup->settings);
  g_autofree char *signature = conifer_cache_signature (plain, CONIFER_PIXEL_GROUPS);
  g_autoptr (GBytes) found = conifer_cache_find (dataset->axes, signature);
  if (!doubts || (!found && !may_read))
    return TRUE;
  if (!found) {
    found = search_shift_signs (dataset, trajectory, plain, monitor, error);
    if (!found)
      return FALSE;
    conifer_cache_keep (dataset->axes, signature, found);
  }
  const int *signs = g_bytes_get_data (found, NULL);
  if (doubts & CONIFER_DOUBT_COLUMN_SHIFTS)
    settle_shift_sign (trajectory, setup, 0, signs[0]);
  if (doubts & CONIFER_DOUBT_ROW_SHIFTS)
    settle_shift_sign (trajectory, setup, 1, signs[1]);
  return TRUE;
}
