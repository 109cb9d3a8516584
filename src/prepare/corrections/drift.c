/* The source's brightness in each view, from a region of air. */
#include "base/setting-error.h"
#include "prepare/preparation-private.h"
#include "prepare/statistics.h"

#include <glib/gi18n-lib.h>

enum { MOST_SAMPLES = 1 << 16 };

static void measure_view (const float *band, int view, void *data) {
  ConiferPreparation *self = data;
  ConiferRegion air = self->calibration.air_region;
  int row_step = 1 + (int) ((gint64) air.columns.count * air.rows.count / MOST_SAMPLES);
  size_t most = (size_t) air.columns.count * (air.rows.count / row_step + 1), count = 0;
  g_autofree float *signals = g_new (float, most);
  for (int y = 0; y < air.rows.count; y += row_step)
    for (int x = 0; x < air.columns.count; x++) {
      float signal = band[(size_t) y * self->raw.columns + air.columns.first + x];
      if (!isnan (signal))
        signals[count++] = signal;
    }
  float level = conifer_trimmed_mean (signals, count);
  float drift = self->options.attenuation ? -level : level > 0 ? -logf (level) : 0;
  self->steadied_exposures[view].drift = drift;
}

gboolean conifer_measure_drift (ConiferPreparation *self, GCancellable *cancellable, GError **error) {
  ConiferRegion air = self->options.air_region;
  if (air.columns.count == 0 && air.rows.count == 0) {
    air = conifer_tile_survey_find_air (&self->survey);
    if (air.columns.count == 0)
      return conifer_set_setting_error (
          error, "air-region", _ ("no part of the images is air in every view; give one, or turn drift off"));
  }
  if (!conifer_range_lies_within (air.columns, self->raw.columns)
      || !conifer_range_lies_within (air.rows, self->raw.rows))
    return conifer_set_setting_error (error, "air-region",
                                      _ ("it must lie within the images' %d x %d pixels"), self->raw.columns,
                                      self->raw.rows);
  self->calibration.air_region = air;
  self->steadied_exposures = g_memdup2 (self->exposures, self->n_views * sizeof (ConiferExposure));
  self->recipes[CONIFER_STAGE_CORRECTED].exposures = self->steadied_exposures;
  ConiferFramePass pass = { NULL, self->n_views, air.rows, .each = measure_view, .data = self };
  return conifer_preparation_pass_signals (self, &pass, cancellable, error);
}
