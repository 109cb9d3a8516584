#include "cli/bench/foam.h"

#include "base/error.h"
#include "io/volumes/volume-file.h"

enum { LEAST_AIR_MM = 6 }; /* on each side, for the white level to be found in */
enum { CELL_MM = 16, CHECKED_AT_ONCE = 16, LINES_A_SIDE = 4 };

/* In widths of the volume; and the line integral through the rod's middle. */
static const double ROD_RADIUS = 0.42, FILLED_HEIGHT = 1.2, ROD_DEPTH = 2.5;
static const double FOAM_TOLERANCE = 0.065;

static void fill_cell (ConiferPhantom *foam, GRand *random, ConiferVec3 middle_mm,
                       double attenuation_per_mm) {
  static const double contrasts[] = { -1, -1, 0.3, 0.8 };
  double radius_mm = g_rand_double_range (random, 1.5, 7), play_mm = 7.8 - radius_mm, offsets[3];
  for (int axis = 0; axis < 3; axis++)
    offsets[axis] = g_rand_double_range (random, -1, 1);
  conifer_phantom_add_ball (
      foam, conifer_vec3_step (middle_mm, play_mm, (ConiferVec3){ offsets[0], offsets[1], offsets[2] }),
      radius_mm, contrasts[g_rand_int_range (random, 0, G_N_ELEMENTS (contrasts))] * attenuation_per_mm);
}

ConiferPhantom *conifer_bench_foam_new (const ConiferBenchScan *scan) {
  double width_mm = scan->grid.size[0], radius_mm = MIN (ROD_RADIUS * width_mm, width_mm / 2 - LEAST_AIR_MM);
  double attenuation_per_mm = ROD_DEPTH / (2 * radius_mm);
  ConiferPhantom *foam = conifer_phantom_new ();
  conifer_phantom_add_ellipsoid (
      foam, (ConiferVec3){ 0 }, (ConiferVec3){ radius_mm, radius_mm, 100 * width_mm }, 0, attenuation_per_mm);
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  int across = (int) (width_mm / CELL_MM), layers = (int) ceil (FILLED_HEIGHT * width_mm / CELL_MM);
  for (int layer = 0; layer < layers; layer++)
    for (int row = 0; row < across; row++)
      for (int column = 0; column < across; column++) {
        ConiferVec3 middle_mm = { CELL_MM * (column + 0.5) - width_mm / 2,
                                  CELL_MM * (row + 0.5) - width_mm / 2,
                                  CELL_MM * layer - FILLED_HEIGHT * width_mm / 2 };
        if (hypot (middle_mm.x, middle_mm.y) < radius_mm - 0.75 * CELL_MM)
          fill_cell (foam, random, middle_mm, attenuation_per_mm);
      }
  return foam;
}

gboolean conifer_bench_check_foam (const ConiferBenchScene *scene, const char *path, ConiferBenchCheck *check,
                                   GError **error) {
  const ConiferGrid *grid = &scene->scan.grid;
  size_t width = (size_t) grid->size[0], first = width / 4, end = width - first;
  size_t batch_voxels = CHECKED_AT_ONCE * width * width;
  g_autofree float *values = conifer_allocate (2 * batch_voxels, sizeof (float), error);
  g_autoptr (ConiferVolumeReader) reader = values != NULL ? conifer_volume_reader_new (path, error) : NULL;
  if (reader == NULL)
    return FALSE;
  float *truth = values + batch_voxels;
  double apart = 0, whole = 0;
  for (size_t top = first; top < end; top += CHECKED_AT_ONCE) {
    ConiferRange slices = { (int) top, (int) MIN (CHECKED_AT_ONCE, end - top) };
    if (!conifer_volume_reader_read (reader, slices, values, NULL, error))
      return FALSE;
    conifer_phantom_voxelise_part (scene->phantom, grid, slices, LINES_A_SIDE, truth);
    for (size_t slice = 0; slice < (size_t) slices.count; slice++)
      for (size_t row = slice * width + first; row < slice * width + end; row++)
        for (size_t i = row * width + first; i < row * width + end; i++) {
          apart += (values[i] - truth[i]) * (double) (values[i] - truth[i]);
          whole += truth[i] * (double) truth[i];
        }
  }
  *check = (ConiferBenchCheck){ sqrt (apart / whole), FOAM_TOLERANCE };
  return TRUE;
}
