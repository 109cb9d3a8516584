#include "analysis/threshold.h"

#include "base/error.h"
#include "io/parallel-try.h"

#include <glib/gi18n-lib.h>

enum { MOST_SLICES = 128, MOST_SAMPLES = 1 << 18, MOST_MATERIALS = 3 };

typedef struct {
  const ConiferField *field;
  size_t n_slices, per_slice;
  float *values;
  int has_padding;
} Sampling;

/* The zeros about a reconstruction's circle were never measured. Taken for air, they would make a material of
 * air that is a little brighter. */
static gboolean is_padding (const int size[3], size_t at, float value) {
  size_t row = at / (size_t) size[0], column = at % (size_t) size[0];
  return value == 0
         && hypot ((double) (2 * column + 1) / size[0] - 1, (double) (2 * row + 1) / size[1] - 1) > 0.95;
}

static gboolean sample_slice (size_t index, void *data, GError **error) {
  Sampling *sampling = data;
  const int *size = sampling->field->grid.size;
  g_autofree float *buffer = NULL;
  int slice = (int) ((2 * index + 1) * (size_t) size[2] / (2 * sampling->n_slices));
  const float *values = conifer_field_slice (sampling->field, slice, &buffer, error);
  size_t count = (size_t) size[0] * (size_t) size[1];
  double stride = (double) count / (double) sampling->per_slice;
  for (size_t i = 0; values && i < sampling->per_slice; i++) {
    size_t sample = index * sampling->per_slice + i;
    /* The golden ratio's steps keep the sample from falling into step with the rows. */
    double jitter = stride > 1 ? fmod ((double) sample * 0.6180339887498949, 1) : 0;
    size_t at = MIN ((size_t) (((double) i + jitter) * stride), count - 1);
    gboolean is_left_out = is_padding (size, at, values[at]);
    sampling->values[sample] = is_left_out ? NAN : values[at];
    if (is_left_out && !g_atomic_int_get (&sampling->has_padding))
      g_atomic_int_set (&sampling->has_padding, TRUE);
  }
  return values != NULL;
}

static int compare_floats (const void *a, const void *b) {
  return (*(const float *) a > *(const float *) b) - (*(const float *) a < *(const float *) b);
}

/* How many of the sorted values fall in the lower class (Otsu, 1979); 0 if all are equal. A few wild values
 * count as no more than the rest of their tail. */
static size_t split_in_two (const float *sorted, size_t count) {
  float least = sorted[count / 5000], most = sorted[count - 1 - count / 5000];
  if (least == most) {
    least = sorted[0];
    most = sorted[count - 1];
  }
  double total = 0, lower = 0, best = 0;
  for (size_t i = 0; i < count; i++)
    total += CLAMP (sorted[i], least, most);
  size_t split = 0;
  for (size_t i = 1; i < count; i++) {
    lower += CLAMP (sorted[i - 1], least, most);
    double gap = (total - lower) / (double) (count - i) - lower / (double) i;
    double between = gap * gap * (double) i * (double) (count - i);
    if (sorted[i] > sorted[i - 1] && between > best) {
      best = between;
      split = i;
    }
  }
  return split;
}

static double quantile (const float *sorted, size_t first, size_t end, double share) {
  return sorted[first + (size_t) (share * (double) (end - first - 1))];
}

/* Whether the values from `split` to `end` are a peak of their own, and not noise or blurred edges. */
static gboolean is_material (const float *sorted, size_t split, size_t end, size_t denser) {
  double width = quantile (sorted, split, end, 0.75) - quantile (sorted, split, end, 0.25);
  double height = quantile (sorted, split, end, 0.5) - quantile (sorted, 0, split, 0.5);
  double step_up = quantile (sorted, end, end + denser, 0.5) - quantile (sorted, 0, split, 0.5);
  return 10 * (end - split) > denser && width < 0.3 * height && height > 0.03 * step_up;
}

static size_t count_below (const float *sorted, size_t count, double value) {
  size_t below = 0;
  while (below < count && sorted[below] < value)
    below++;
  return below;
}

static gboolean choose (const float *sorted, size_t count, ConiferThreshold *threshold) {
  size_t split = count > 1 ? split_in_two (sorted, count) : 0, end = count;
  if (split == 0)
    return FALSE;
  double lower_level = quantile (sorted, 0, split, 0.5),
         gap = quantile (sorted, split, end, 0.5) - lower_level;
  gboolean is_one_peak =
      quantile (sorted, split, end, 0.75) - quantile (sorted, split, end, 0.25) > 0.4 * gap;
  if (is_one_peak
      && lower_level > 2 * gap) { /* all material, but for pores too few to show. Air attenuates nothing */
    double material = quantile (sorted, 0, count, 0.5);
    *threshold = (ConiferThreshold){ material / 2, 0, material };
    return TRUE;
  }
  size_t beyond_noise = count_below (sorted, count, lower_level + 6 * gap);
  if (is_one_peak && 4 * (count - split) > count && fabs (lower_level + gap / 2) < gap / 2
      && count - beyond_noise > 20)
    split = beyond_noise; /* all air, but for a small part */
  for (int i = 1; i < MOST_MATERIALS; i++) {
    size_t lower = split_in_two (sorted, split);
    if (lower == 0 || !is_material (sorted, lower, split, end - split))
      break;
    end = split;
    split = lower;
  }
  threshold->air = quantile (sorted, 0, split, 0.5);
  threshold->material = quantile (sorted, split, end, 0.5);
  threshold->value = (threshold->air + threshold->material) / 2;
  return TRUE;
}

/* From the nearer quartile, since blurred edges or another material may widen the other. */
static double deviation (const float *sorted, size_t first, size_t end) {
  if (first == end)
    return 0;
  double median = quantile (sorted, first, end, 0.5);
  return 1.4826
         * fmin (quantile (sorted, first, end, 0.75) - median, median - quantile (sorted, first, end, 0.25));
}

gboolean conifer_threshold_find (const ConiferField *field, double chosen, ConiferThreshold *threshold,
                                 const ConiferMonitor *monitor, GError **error) {
  const int *size = field->grid.size;
  Sampling sampling = { field, (size_t) MIN (size[2], MOST_SLICES) };
  sampling.per_slice = MIN ((size_t) size[0] * (size_t) size[1], MOST_SAMPLES / sampling.n_slices);
  g_autofree float *sorted = sampling.values = g_new (float, sampling.n_slices *sampling.per_slice);
  if (!conifer_monitor_update (monitor, _ ("Finding the threshold"), -1, error)
      || !conifer_parallel_try (sampling.n_slices, sample_slice, &sampling,
                                conifer_monitor_cancellable (monitor), error))
    return FALSE;
  size_t count = 0;
  for (size_t i = 0; i < sampling.n_slices * sampling.per_slice; i++)
    if (isfinite (sorted[i]))
      sorted[count++] = sorted[i];
  if (sampling.has_padding) /* in case there is no other air */
    sorted[count++] = 0;
  qsort (sorted, count, sizeof (float), compare_floats);

  if (isfinite (chosen)) {
    size_t split = count_below (sorted, count, chosen);
    *threshold = (ConiferThreshold){ chosen, split > 0 ? quantile (sorted, 0, split, 0.5) : chosen,
                                     split < count ? quantile (sorted, split, count, 0.5) : chosen };
  } else if (!choose (sorted, count, threshold)) {
    g_set_error_literal (
        error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
        _ ("the volume has the same value throughout, so no threshold parts material from air"));
    return FALSE;
  }
  size_t split = count_below (sorted, count, threshold->value);
  threshold->air_noise = deviation (sorted, 0, split);
  threshold->material_noise = deviation (sorted, split, count);
  return TRUE;
}
