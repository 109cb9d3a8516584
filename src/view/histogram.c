#include "view/histogram.h"

#include "base/half.h"
#include "volume/result.h"

static void add_samples (GArray *samples, const float *values, size_t count) {
  for (size_t i = 0; i < MIN (count, CONIFER_LEVELS_SAMPLES); i++)
    g_array_append_val (samples, values[conifer_levels_sample_index (i, count)]);
}

static void add_preview_samples (GArray *samples, const ConiferPreview *preview) {
  size_t count = (size_t) preview->size[0] * (size_t) preview->size[1] * (size_t) preview->size[2];
  for (size_t i = 0; i < MIN (count, CONIFER_LEVELS_SAMPLES); i++) {
    float value =
        conifer_half_to_float (preview->halves[conifer_levels_sample_index (i, count)]) * preview->unit;
    g_array_append_val (samples, value);
  }
}

static ConiferLevels find_levels (const GArray *samples) {
  return conifer_levels_find ((const float *) samples->data, samples->len);
}

static ConiferHistogram count_samples (const GArray *samples, ConiferLevels suggested) {
  ConiferHistogram histogram = { .suggested = suggested, .range = conifer_levels_adjust (suggested, 0, 1.4) };
  for (guint i = 0; i < samples->len; i++) {
    double fraction = conifer_levels_fraction (histogram.range, g_array_index (samples, float, i));
    if (fraction >= 0 && fraction < 1)
      histogram.counts[(int) (fraction * CONIFER_HISTOGRAM_BINS)]++;
  }
  return histogram;
}

ConiferHistogram conifer_histogram_of_volume (const ConiferSnapshot *snapshot) {
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (float));

  /* A preview's averages have less noise and lower peaks than the voxels on show. */
  if (snapshot->result) {
    add_samples (samples, snapshot->result->voxels, conifer_grid_voxels (&snapshot->grid));
  } else if (snapshot->preview.halves) {
    add_preview_samples (samples, &snapshot->preview);
  } else {
    for (int axis = 0; axis < 3; axis++) {
      const ConiferPicture *slice = snapshot->slices[axis];
      if (slice)
        add_samples (samples, slice->pixels, (size_t) slice->width * (size_t) slice->height);
    }
  }

  ConiferLevels levels = find_levels (samples);
  if (levels.low < 0 && levels.high > -levels.low)
    levels.low = 0;
  return count_samples (samples, levels);
}

ConiferHistogram conifer_histogram_of_differences (ConiferImage *const images[3]) {
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (float));
  for (int i = 0; i < 3; i++)
    if (images[i])
      add_samples (samples, images[i]->values, (size_t) images[i]->width * (size_t) images[i]->height);
  return count_samples (samples, conifer_levels_centre (find_levels (samples)));
}
