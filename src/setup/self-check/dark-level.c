/* Integers whose value with the beam off is not the one that their type suggests. */
#include "setup/self-check/rivals.h"

#include "base/setting-error.h"
#include "settings/options.h"

#include <glib/gi18n-lib.h>

#define LEAST_NEGATIVE 5e-4 /* of the pixels */

static gboolean work_out_with (const ConiferSearch *search, const char *values, double dark_level,
                               ConiferCandidate **rival, GError **error) {
  g_autoptr (ConiferSettings) given = conifer_settings_copy (search->given);
  conifer_settings_fill (given, CONIFER_KEY_DARK_LEVEL, dark_level, CONIFER_ORIGIN_MEASURED);
  return conifer_search_work_out_rival (&(ConiferSearch){ search->dataset, given, search->monitor },
                                        CONIFER_KEY_VALUES, values, rival, error);
}

/* Some programs store counts as signed integers, from the least one up. */
static gboolean contest_signed (const ConiferSearch *search, double full_scale, ConiferCandidate **best,
                                GError **error) {
  g_autoptr (ConiferCandidate) rival = NULL;
  if (!work_out_with (search, "counts", -full_scale - 1, &rival, error))
    return FALSE;
  if (rival && rival->score.misfit < CONIFER_BETTER * (*best)->score.misfit)
    conifer_candidate_swap (best, &rival);
  return TRUE;
}

/* A camera of 12 or 14 bits is inverted within its own range. Within the type's, the sample would seem faint.
 * Logarithms with an offset look the same, so it takes the user's word that they are inverted. */
static gboolean contest_fewer_bits (const ConiferSearch *search, double top, ConiferCandidate **best,
                                    GError **error) {
  if (conifer_settings_is (search->given, CONIFER_KEY_VALUES, "auto")) {
    g_clear_error (&(*best)->tie);
    conifer_set_setting_error (
        &(*best)->tie, "values",
        _ ("the images seem to hold inverted counts, but use too little of their range to show what those "
           "were "
           "taken from. Set values to inverted, and dark-level to that number, such as %.0f"),
        top);
    return TRUE;
  }
  g_autoptr (ConiferCandidate) rival = NULL;
  if (!work_out_with (search, "inverted", top, &rival, error))
    return FALSE;
  if (rival && CONIFER_FAR_BETTER * rival->score.excess <= (*best)->score.excess)
    conifer_candidate_swap (best, &rival);
  return TRUE;
}

gboolean conifer_search_contest_dark_level (const ConiferSearch *search, ConiferCandidate **best,
                                            GError **error) {
  const ConiferRawScan *raw = conifer_frame_store_raw (search->dataset->frames);
  const ConiferSettings *taken = (*best)->settings;
  if (raw->full_scale == 0 || raw->n_darks > 0 || conifer_settings_text (taken, CONIFER_KEY_DARK_LEVEL))
    return TRUE;
  if (conifer_settings_is (taken, CONIFER_KEY_VALUES, "counts"))
    return (*best)->lines.negative_share < LEAST_NEGATIVE
           || contest_signed (search, raw->full_scale, best, error);
  if (!conifer_settings_is (taken, CONIFER_KEY_VALUES, "inverted"))
    return TRUE;
  const ConiferLineMeans *counts = (*best)->lines.views;
  double most = raw->full_scale
                - conifer_line_means_quantile (counts, -1, (ConiferRange){ 0, counts->lines }, 0),
         top = pow (4, ceil (log (MAX (most, 255) + 1) / log (4))) - 1;
  return top >= raw->full_scale || contest_fewer_bits (search, top, best, error);
}
