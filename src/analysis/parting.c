/* A watershed of the distance from the air. Voxels are flooded from the deepest outward, and where two basins
 * meet they merge unless the neck is clearly narrower than both. */
#include "analysis/parting.h"

#include "analysis/distance.h"
#include "analysis/progress.h"
#include "base/error.h"

#include <glib/gi18n-lib.h>

enum { LEVELS_A_VOXEL = 16, VOXELS_BETWEEN_REPORTS = 1 << 18 };

#define DRY G_MAXUINT32

/* A neck parts two grains if its radius is less than this share of the smaller one's, and a voxel less. */
static const float NECK_SHARE = 0.75f;

typedef struct {
  const int *size;
  float *depths;    /* in voxels; 0 in the air */
  guint32 *parents; /* a basin's root is its deepest voxel */
  ConiferMask *mask;
} Flood;

static guint32 find_root (guint32 *parents, guint32 voxel) {
  while (parents[voxel] != voxel)
    voxel = parents[voxel] = parents[parents[voxel]];
  return voxel;
}

/* Those of the 26 about it that have been flooded. */
static int list_neighbours (const Flood *flood, guint32 voxel, guint32 neighbours[27]) {
  const int *size = flood->size;
  int x = (int) (voxel % size[0]), y = (int) (voxel / size[0] % size[1]),
      z = (int) (voxel / size[0] / size[1]);
  int count = 0;
  for (int slice = MAX (z - 1, 0); slice <= MIN (z + 1, size[2] - 1); slice++)
    for (int row = MAX (y - 1, 0); row <= MIN (y + 1, size[1] - 1); row++)
      for (int column = MAX (x - 1, 0); column <= MIN (x + 1, size[0] - 1); column++) {
        neighbours[count] =
            ((guint32) slice * (guint32) size[1] + (guint32) row) * (guint32) size[0] + (guint32) column;
        count += flood->parents[neighbours[count]] != DRY;
      }
  return count;
}

static void flood_voxel (const Flood *flood, guint32 voxel) {
  const float *depths = flood->depths;
  guint32 neighbours[27] = { 0 }, steepest = voxel;
  int count = list_neighbours (flood, voxel, neighbours);
  for (int i = 0; i < count; i++)
    steepest = i == 0 || depths[neighbours[i]] > depths[steepest] ? neighbours[i] : steepest;
  guint32 ours = flood->parents[voxel] = count ? find_root (flood->parents, steepest) : voxel;
  for (int i = 0; i < count; i++) {
    guint32 theirs = find_root (flood->parents, neighbours[i]);
    guint32 lesser = depths[theirs] > depths[ours] ? ours : theirs;
    if (theirs != ours && depths[voxel] >= fminf (NECK_SHARE * depths[lesser], depths[lesser] - 1))
      ours = flood->parents[lesser] = lesser == ours ? theirs : ours;
  }
}

/* The material's voxels, the deepest first, by a counting sort. */
static guint32 *order_by_depth (const Flood *flood, size_t count, size_t *n_material, GError **error) {
  float deepest = (float) (flood->size[0] + flood->size[1] + flood->size[2]);
  size_t n_levels = (size_t) deepest * LEVELS_A_VOXEL + 1;
  g_autofree size_t *places = g_new0 (size_t, n_levels);
  for (size_t i = 0; i < count; i++) {
    flood->depths[i] = fminf (sqrtf (flood->depths[i]), deepest);
    flood->parents[i] = DRY;
    places[(size_t) (flood->depths[i] * LEVELS_A_VOXEL)]++;
  }
  for (size_t level = n_levels - 1; level > 0; level--) {
    *n_material += places[level];
    places[level] = *n_material - places[level];
  }
  guint32 *order = conifer_allocate (*n_material + 1, sizeof (guint32), error);
  for (size_t i = 0; order && i < count; i++)
    if (flood->depths[i] > 0)
      order[places[(size_t) (flood->depths[i] * LEVELS_A_VOXEL)]++] = (guint32) i;
  return order;
}

/* Of two neighbours in different basins, the one in the later basin goes. */
static gboolean cut_slice (size_t slice, void *data, GError **error) {
  const Flood *flood = data;
  guint32 voxel = (guint32) (slice * (size_t) flood->size[0] * (size_t) flood->size[1]), neighbours[27];
  for (int row = 0; row < flood->size[1]; row++) {
    guint64 *bits = conifer_mask_row (flood->mask, row, (int) slice);
    for (int column = 0; column < flood->size[0]; column++, voxel++) {
      gboolean goes = FALSE;
      for (int i = flood->parents[voxel] == DRY ? 0 : list_neighbours (flood, voxel, neighbours); i-- > 0;)
        goes |= flood->parents[neighbours[i]] < flood->parents[voxel];
      bits[column >> 6] &= ~((guint64) goes << (column & 63));
    }
  }
  return TRUE;
}

gboolean conifer_part_grains (const ConiferLabels *air, ConiferMask *material, const ConiferMonitor *monitor,
                              GError **error) {
  const int *size = air->mask.size;
  const char *stage = _ ("Parting the grains");
  size_t count = (size_t) size[0] * (size_t) size[1] * (size_t) size[2], n_material = 0;
  if (count >= DRY) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                         _ ("grains can be parted in volumes of up to 1625³ voxels; bin or crop this one"));
    return FALSE;
  }
  g_autofree float *depths = conifer_allocate (count, sizeof (float), error);
  g_autofree guint32 *parents = depths ? conifer_allocate (count, sizeof (guint32), error) : NULL;
  if (!parents || !conifer_distance_from_air (air, depths, stage, monitor, error))
    return FALSE;
  Flood flood = { size, depths, parents, material };
  g_autofree guint32 *order = order_by_depth (&flood, count, &n_material, error);
  if (!order)
    return FALSE;
  for (size_t i = 0; i < n_material; i++) {
    if (i % VOXELS_BETWEEN_REPORTS == 0
        && !conifer_monitor_update (monitor, stage, (double) i / (double) n_material, error))
      return FALSE;
    flood_voxel (&flood, order[i]);
  }
  for (size_t i = 0; i < count; i++)
    parents[i] = parents[i] == DRY ? DRY : find_root (parents, (guint32) i);
  return conifer_watched_for (size[2], cut_slice, &flood, stage, monitor, error);
}
