#include "analysis/profile.h"

#include "base/quantile.h"

enum {
  PROFILE_SAMPLES_PER_VOXEL = 2,
  MOST_PROFILE_SAMPLES = 1 << 15,
  EDGE_SAMPLES_PER_VOXEL = 4,
  EDGE_MARGIN_VOXELS = 14, /* beyond the reach: for the edge's own width, and to judge the noise */
  MOST_REACH_VOXELS = 64,
};

/* The median of the tenth of the samples at one end. */
static double level_of_end (const float *values, int count, int direction) {
  int wanted = MAX (count / 10, 1);
  g_autofree float *kept = g_new (float, wanted);
  size_t found = 0;
  for (int i = 0; i < count && found < (size_t) wanted; i++) {
    float value = values[direction > 0 ? i : count - 1 - i];
    if (isfinite (value))
      kept[found++] = value;
  }
  return found ? conifer_quantile (kept, found, 0.5) : NAN;
}

/* Where the values first pass `level` on the way from the peak, in samples. */
static double crossing (const ConiferProfile *profile, int peak, int direction, double level) {
  const float *values = profile->values;
  for (int i = peak; i + direction >= 0 && i + direction < profile->n_samples; i += direction)
    if ((values[i + direction] - level) * (values[peak] - level) <= 0)
      return i + direction * (values[i] - level) / (values[i] - values[i + direction]);
  return NAN;
}

static void find_half_height (ConiferProfile *profile) {
  const float *values = profile->values;
  int count = profile->n_samples, peak = -1;
  double ends[2] = { level_of_end (values, count, 1), level_of_end (values, count, -1) };
  double base = (ends[0] + ends[1]) / 2, height = 0;
  for (int i = 0; i < count; i++)
    if (isfinite (values[i]) && fabs (values[i] - base) > fabs (height)) {
      height = values[i] - base;
      peak = i;
    }
  if (peak < 0 || fabs (ends[0] - ends[1]) > fabs (height))
    return;
  /* A plateau's height is its median, which neither noise nor an overshoot raises. */
  double from = crossing (profile, peak, -1, base + height / 2),
         to = crossing (profile, peak, 1, base + height / 2);
  if (!isfinite (from + to))
    return;
  int first = (int) ceil (from), inside = (int) floor (to) - first + 1;
  if (inside > 8 * PROFILE_SAMPLES_PER_VOXEL) {
    g_autofree float *plateau = g_memdup2 (values + first, (size_t) inside * sizeof (float));
    height = conifer_quantile (plateau, (size_t) inside, 0.5) - base;
  }
  double level = base + height / 2, step_mm = profile->length_mm / (count - 1);
  from = crossing (profile, peak, -1, level);
  to = crossing (profile, peak, 1, level);
  if (isfinite (from + to)) {
    profile->half_from_mm = from * step_mm;
    profile->half_to_mm = to * step_mm;
    profile->half_value = level;
  }
}

ConiferProfile conifer_profile_take (const ConiferField *field, ConiferVec3 from_mm, ConiferVec3 to_mm) {
  ConiferVec3 span_mm = conifer_vec3_sub (to_mm, from_mm);
  ConiferProfile profile = { .length_mm = conifer_vec3_length (span_mm), NAN, NAN, NAN };
  double steps = ceil (PROFILE_SAMPLES_PER_VOXEL * profile.length_mm / field->grid.voxel_mm - 1e-6);
  profile.n_samples = (int) fmin (fmax (steps + 1, 2), MOST_PROFILE_SAMPLES);
  profile.values = g_new (float, profile.n_samples);
  for (int i = 0; i < profile.n_samples; i++)
    profile.values[i] = conifer_field_interpolate (
        field, conifer_vec3_step (from_mm, i / (profile.n_samples - 1.0), span_mm));
  find_half_height (&profile);
  return profile;
}

void conifer_profile_clear (ConiferProfile *profile) {
  g_clear_pointer (&profile->values, g_free);
  profile->n_samples = 0;
}

/* Ten times the lower quartile of the slopes' sizes: 3.2 deviations of Gaussian noise. */
static double least_clear_slope (const float *slopes, int count) {
  g_autofree float *sizes = g_new (float, count);
  size_t found = 0;
  for (int i = 0; i < count; i++)
    if (isfinite (slopes[i]))
      sizes[found++] = fabsf (slopes[i]);
  return 10 * conifer_quantile (sizes, found, 0.25);
}

/* The centroid of the slope's lobe is where a sharp step would enclose the same area. Unlike the place of
 * half height, it does not depend on how the edge falls between two voxels. NaN if the lobe leaves the
 * volume. */
static double lobe_centre (const float *slopes, int count, int peak) {
  double sum = 1, moment = 0;
  for (int direction = -1; direction <= 1; direction += 2)
    for (int i = peak + direction; i >= 0 && i < count && !(slopes[i] / slopes[peak] <= 0.04f);
         i += direction) {
      sum += slopes[i] / slopes[peak];
      moment += (double) (i - peak) * slopes[i] / slopes[peak];
    }
  return peak + moment / sum;
}

double conifer_edge_find (const ConiferField *field, ConiferVec3 point_mm, ConiferVec3 direction,
                          double reach_mm, int sign, ConiferVec3 *edge_mm) {
  enum { PER_VOXEL = EDGE_SAMPLES_PER_VOXEL };
  ConiferVec3 step_mm = conifer_vec3_scale (conifer_vec3_unit (direction), field->grid.voxel_mm / PER_VOXEL);
  int reach = (int) ceil (PER_VOXEL * fmin (fmax (reach_mm / field->grid.voxel_mm, 1), MOST_REACH_VOXELS));
  int middle = reach + PER_VOXEL * EDGE_MARGIN_VOXELS, count = 2 * middle + 1, peak = -1;
  g_autofree float *values = g_new0 (float, count + PER_VOXEL), *slopes = g_new0 (float, count);
  for (int i = 0; i < count + PER_VOXEL; i++)
    values[i] = conifer_field_interpolate (
        field, conifer_vec3_step (point_mm, i - middle - PER_VOXEL / 2.0, step_mm));
  for (int i = 0; i < count; i++)
    slopes[i] = values[i + PER_VOXEL] - values[i];

  double least = least_clear_slope (slopes, count), best = 0;
  for (int i = middle - reach; i <= middle + reach; i++) {
    double size = sign ? (float) sign * slopes[i] : fabsf (slopes[i]);
    double score = size * (1 - 0.5 * abs (i - middle) / reach); /* of two alike, the nearer */
    if (isfinite (size) && size > least && size > 1e-4 * fabsf (values[i]) && score > best) {
      best = score;
      peak = i;
    }
  }
  if (peak < 0)
    return 0;
  for (int way = -1; way <= 1; way += 2)
    while (peak + way >= 0 && peak + way < count && slopes[peak + way] / slopes[peak] > 1)
      peak += way;
  double place = lobe_centre (slopes, count, peak);
  if (!isfinite (place))
    return 0;
  *edge_mm = conifer_vec3_step (point_mm, place - middle, step_mm);
  return slopes[peak];
}
