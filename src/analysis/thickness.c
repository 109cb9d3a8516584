/* One sweep gives each voxel's distance r from the air. A second finds, at each voxel, the ball with the
 * greatest r^2 - d^2, where d is the distance from its centre. */
#include "analysis/thickness.h"

#include "analysis/distance.h"
#include "analysis/progress.h"
#include "base/error.h"

#include <glib/gi18n-lib.h>

enum { BINS_A_VOXEL = 16 };

typedef struct {
  const ConiferLabels *labels;
  const ConiferGrid *grid;
  float *heights, *diameters;
  size_t *counts, n_bins;
} Sweep;

static size_t slice_voxels (const Sweep *sweep) {
  return (size_t) sweep->grid->size[0] * (size_t) sweep->grid->size[1];
}

/* The distance is to the centre of a voxel of air, which lies a quarter of a voxel beyond the surface on
 * average. Each ball is swollen by a voxel, or the steps of the surface would stick out of it and count as
 * thin. */
static gboolean seed_balls (size_t slice, void *data, GError **error) {
  const Sweep *sweep = data;
  for (size_t i = slice * slice_voxels (sweep); i < (slice + 1) * slice_voxels (sweep); i++) {
    float radius = sqrtf (sweep->heights[i]);
    sweep->diameters[i] = 2 * radius - 0.5f;
    sweep->heights[i] = radius > 0 ? -(radius + 1) * (radius + 1) : INFINITY;
  }
  return TRUE;
}

static gboolean finish_slice (size_t slice, void *data, GError **error) {
  const Sweep *sweep = data;
  float *diameters = sweep->diameters + slice * slice_voxels (sweep);
  g_autofree size_t *counts = g_new0 (size_t, sweep->n_bins);
  conifer_distance_clear_air (sweep->labels, (int) slice, diameters);
  for (size_t i = 0; i < slice_voxels (sweep); i++) {
    counts[(size_t) (diameters[i] * BINS_A_VOXEL + 0.5f)]++;
    diameters[i] *= (float) sweep->grid->voxel_mm;
  }
  for (size_t bin = 1; bin < sweep->n_bins; bin++)
    if (counts[bin])
      __atomic_fetch_add (&sweep->counts[bin], counts[bin], __ATOMIC_RELAXED);
  return TRUE;
}

static void summarise (ConiferThickness *thickness, const Sweep *sweep) {
  double total = 0, below = 0;
  for (size_t bin = 1; bin < sweep->n_bins; bin++)
    total += (double) sweep->counts[bin];
  for (size_t bin = 1; bin < sweep->n_bins; bin++) {
    double count = (double) sweep->counts[bin],
           value_mm = (double) bin / BINS_A_VOXEL * sweep->grid->voxel_mm;
    if (count == 0)
      continue;
    thickness->thin_mm = below <= 0.01 * total ? value_mm : thickness->thin_mm;
    thickness->median_mm = below <= 0.5 * total ? value_mm : thickness->median_mm;
    thickness->mean_mm += value_mm * count / total;
    thickness->most_mm = value_mm;
    below += count;
  }
}

gboolean conifer_thickness_measure (ConiferThickness *thickness, const ConiferField *field, double threshold,
                                    int fewest_voxels, size_t most_voxels, const ConiferMonitor *monitor,
                                    GError **error) {
  *thickness = (ConiferThickness){ 0 };
  gboolean reduces = conifer_grid_voxels (&field->grid) > most_voxels;
  g_autoptr (ConiferResult) reduced =
      reduces ? conifer_field_reduce (field, most_voxels, monitor, error) : NULL;
  if (reduces && !reduced)
    return FALSE;
  ConiferField used = reduced ? conifer_field_of_result (reduced) : *field;
  g_auto (ConiferLabels) labels = { 0 };
  if (!conifer_labels_init (&labels, &used, threshold, CONIFER_PHASE_AIR, fewest_voxels, monitor, error))
    return FALSE;
  g_clear_pointer (&reduced, conifer_result_unref);
  const int *size = used.grid.size;
  g_autoptr (ConiferResult) map = conifer_result_new (&used.grid, error);
  g_autofree float *heights =
      map ? conifer_allocate (conifer_grid_voxels (&used.grid), sizeof (float), error) : NULL;
  if (!heights)
    return FALSE;
  Sweep sweep = { &labels, &used.grid, heights, map->voxels };
  sweep.n_bins = (size_t) (2 * BINS_A_VOXEL * hypot (hypot (size[0], size[1]), size[2])) + 2;
  g_autofree size_t *counts = sweep.counts = g_new0 (size_t, sweep.n_bins);
  const char *stage = _ ("Measuring the walls");
  if (!conifer_distance_from_air (&labels, heights, stage, monitor, error))
    return FALSE;
  if (isinf (heights[0])) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                         _ ("there are no walls to measure: the whole volume is material"));
    return FALSE;
  }
  if (!conifer_watched_for (size[2], seed_balls, &sweep, stage, monitor, error)
      || !conifer_distance_sweep (size, heights, map->voxels, stage, monitor, error)
      || !conifer_watched_for (size[2], finish_slice, &sweep, stage, monitor, error))
    return FALSE;
  summarise (thickness, &sweep);
  thickness->map = g_steal_pointer (&map);
  return TRUE;
}

void conifer_thickness_clear (ConiferThickness *thickness) {
  g_clear_pointer (&thickness->map, conifer_result_unref);
}
