#include "volume/fourier-shells.h"

#include "base/error.h"

#include <kiss_fftnd.h>

enum { WIDEST = 512 };

/* The outer share of the cylinder's radius and half height, over which it fades. A cut edge would be the same
 * in both volumes, and pass for detail. */
static const double FADING = 0.4;

typedef struct {
  const ConiferGrid *grid;
  int first[3], count[3];
} Box;

static size_t box_voxels (const Box *box) {
  return (size_t) box->count[0] * (size_t) box->count[1] * (size_t) box->count[2];
}

static void box_place (const Box *box, size_t index, int place[3]) {
  for (int axis = 0; axis < 3; axis++) {
    place[axis] = (int) (index % (size_t) box->count[axis]);
    index /= (size_t) box->count[axis];
  }
}

static double fade (double reach) {
  return 0.5 + 0.5 * cos (G_PI * CLAMP ((reach - 1) / FADING + 1, 0, 1));
}

/* Leaves each value in the real part and its weight in the other. Returns the weighted mean. */
static double gather (const Box *box, const float *volume, kiss_fft_cpx *values) {
  double sum = 0, weights = 0;
  for (size_t i = 0; i < box_voxels (box); i++) {
    int at[3];
    double reach[3];
    box_place (box, i, at);
    for (int axis = 0; axis < 3; axis++) {
      reach[axis] = fabs (2 * at[axis] + 1.0 - box->count[axis]) / box->count[axis];
      at[axis] += box->first[axis];
    }
    size_t line = (size_t) at[2] * (size_t) box->grid->size[1] + (size_t) at[1];
    values[i] = (kiss_fft_cpx){ volume[line * (size_t) box->grid->size[0] + (size_t) at[0]],
                                (float) (fade (hypot (reach[0], reach[1])) * fade (reach[2])) };
    sum += values[i].i * values[i].r;
    weights += values[i].i;
  }
  return weights > 0 ? sum / weights : 0;
}

/* `filled` is the share of the box that the fading leaves, and so of its frequencies that are independent. */
static kiss_fft_cpx *spectrum_new (const Box *box, const float *volume, double *filled, GError **error) {
  const int sides[3] = { box->count[2], box->count[1], box->count[0] };
  size_t plan_bytes = 0;
  kiss_fftnd_alloc (sides, 3, FALSE, NULL, &plan_bytes);
  g_autofree void *plan = conifer_allocate (plan_bytes, 1, error);
  kiss_fft_cpx *values = plan ? conifer_allocate (box_voxels (box), sizeof *values, error) : NULL;
  if (!values)
    return NULL;
  double mean = gather (box, volume, values);
  *filled = 0;
  for (size_t i = 0; i < box_voxels (box); i++) {
    *filled += values[i].i / (double) box_voxels (box);
    values[i] = (kiss_fft_cpx){ (float) (values[i].i * (values[i].r - mean)), 0 };
  }
  kiss_fftnd (kiss_fftnd_alloc (sides, 3, FALSE, plan, &plan_bytes), values, values);
  return values;
}

static double cycles_per_voxel (const Box *box, size_t index) {
  int at[3];
  double squared = 0;
  box_place (box, index, at);
  for (int axis = 0; axis < 3; axis++) {
    double cycles = (double) MIN (at[axis], box->count[axis] - at[axis]) / box->count[axis];
    squared += cycles * cycles;
  }
  return sqrt (squared);
}

static double margin (const ConiferShellCurve *curve, int shell) {
  const ConiferShell *at = &curve->shells[MIN (shell, curve->n_shells - 1)];
  return at->correlation - at->threshold;
}

/* One shell may dip by chance, and the first few may be too small to pass. */
static double find_resolution (const ConiferShellCurve *curve) {
  int shell = 0, last = curve->n_shells - 1;
  while (shell <= last && MIN (margin (curve, shell), margin (curve, shell + 1)) <= 0)
    shell++;
  if (shell > last / 2)
    return NAN;
  while (shell <= last && MAX (margin (curve, shell), margin (curve, shell + 1)) > 0)
    shell++;
  if (shell > last)
    return 1 / curve->shells[last].cycles_per_mm;
  double beyond = margin (curve, shell - 1) / (margin (curve, shell - 1) - margin (curve, shell));
  return 1 / (curve->shells[shell - 1].cycles_per_mm + beyond * curve->shells[0].cycles_per_mm);
}

gboolean conifer_correlate_shells (const float *first, const float *second, const ConiferGrid *grid,
                                   ConiferRange slices, ConiferShellCurve *curve, GError **error) {
  Box box = { grid, { [2] = slices.first }, { [2] = slices.count } };
  for (int axis = 0; axis < 2; axis++) {
    box.count[axis] = MIN (grid->size[axis], WIDEST);
    while (kiss_fft_next_fast_size (box.count[axis]) != box.count[axis])
      box.count[axis]--;
    box.first[axis] = (grid->size[axis] - box.count[axis]) / 2;
  }
  double filled = 0;
  g_autofree kiss_fft_cpx *a = spectrum_new (&box, first, &filled, error);
  g_autofree kiss_fft_cpx *b = a ? spectrum_new (&box, second, &filled, error) : NULL;
  if (!b)
    return FALSE;
  int n_shells = CLAMP (MAX (box.count[0], box.count[1]) / 2, 1, CONIFER_MOST_SHELLS);
  struct {
    double aa, bb, ab, count;
  } sums[CONIFER_MOST_SHELLS + 2] = { 0 };
  for (size_t i = 0; i < box_voxels (&box); i++) {
    int shell = (int) MIN (lround (2 * n_shells * cycles_per_voxel (&box, i)), n_shells + 1);
    sums[shell].aa += (double) a[i].r * a[i].r + (double) a[i].i * a[i].i;
    sums[shell].bb += (double) b[i].r * b[i].r + (double) b[i].i * b[i].i;
    sums[shell].ab += (double) a[i].r * b[i].r + (double) a[i].i * b[i].i;
    sums[shell].count += filled / 2; /* a frequency and its opposite say the same */
  }
  curve->n_shells = n_shells;
  for (int shell = 1; shell <= n_shells; shell++) {
    double size = sqrt (sums[shell].aa * sums[shell].bb), chance = 1 / sqrt (MAX (sums[shell].count, 1));
    curve->shells[shell - 1] =
        (ConiferShell){ shell / (2.0 * n_shells * grid->voxel_mm), size > 0 ? sums[shell].ab / size : 0,
                        (0.2071 + 1.9102 * chance) / (1.2071 + 0.9102 * chance) };
  }
  curve->resolution_mm = find_resolution (curve);
  return TRUE;
}
