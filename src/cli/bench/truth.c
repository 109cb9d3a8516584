#include "cli/bench/truth.h"

#include "geometry/ray.h"
enum { CHECKED_VIEWS = 5, POINTS_ON_A_LINE = 24, PATCHES_ACROSS = 16 };

static const double OPERATOR_TOLERANCE = 0.015, RECONSTRUCTION_TOLERANCE = 0.03;
/* Under `nearest` a voxel meets a whole number of rays in each view, and the truth is their mean density. */
static const double NEAREST_BACK_TOLERANCE = 0.04;
static const double CHECKED_HEIGHT = 0.1; /* of the phantom's, above its centre */

typedef struct {
  double difference_squared, truth_squared;
} Distance;

static void compare (Distance *distance, double value, double truth) {
  distance->difference_squared += (value - truth) * (value - truth);
  distance->truth_squared += truth * truth;
}

/* A sharp phantom is itself only as exact as its sampling, so coarse scans are allowed more in proportion. */
static ConiferBenchCheck verdict (const ConiferBenchScene *scene, Distance distance, double tolerance) {
  double samples_across = MIN (scene->scan.grid.size[0], scene->scan.orbit.columns);
  return (ConiferBenchCheck){ .error = sqrt (distance.difference_squared / distance.truth_squared),
                              .tolerance = tolerance * MAX (1, 128 / samples_across) };
}

static gboolean is_thin (const ConiferBenchScan *scan) {
  return scan->orbit.beam == CONIFER_BEAM_PARALLEL || scan->grid.size[2] < scan->grid.size[0] / 4;
}

/* What the detector sees of the volume. A thin volume is a cut through a phantom as tall as it is wide. */
static double phantom_height_mm (const ConiferBenchScan *scan) {
  double seen_mm = scan->grid.size[0] * (double) scan->orbit.rows / scan->orbit.columns;
  return is_thin (scan) ? scan->grid.size[0] : MIN (scan->grid.size[2], seen_mm);
}

ConiferPhantom *conifer_bench_phantom_new (const ConiferBenchScan *scan) {
  static const struct {
    ConiferVec3 centre, radii;
    double turn_deg, attenuation;
  } parts[] = {
    { { 0, 0, 0 }, { 0.43, 0.38, 0.40 }, 20, 2 },
    { { 0.17, 0.10, 0.10 }, { 0.12, 0.09, 0.14 }, 50, 2 },
    { { -0.18, 0.03, 0.06 }, { 0.08, 0.14, 0.12 }, -10, -1.5 },
    { { 0.03, -0.20, 0.08 }, { 0.08, 0.08, 0.11 }, 0, 1 },
  };
  double width = scan->grid.size[0], height = phantom_height_mm (scan);
  ConiferPhantom *phantom = conifer_phantom_new ();
  for (size_t i = 0; i < G_N_ELEMENTS (parts); i++) {
    ConiferVec3 centre = parts[i].centre, radii = parts[i].radii;
    conifer_phantom_add_ellipsoid (phantom,
                                   (ConiferVec3){ centre.x * width, centre.y * width, centre.z * height },
                                   (ConiferVec3){ radii.x * width, radii.y * width, radii.z * height },
                                   parts[i].turn_deg, parts[i].attenuation / width);
  }
  return phantom;
}

static float *read_box (ConiferArray *array, ConiferSample box, GError **error) {
  g_autofree float *values = g_new (float, (size_t) box.count[0] * box.count[1] * box.count[2]);
  box.values = values;
  box.unit = 1;
  return conifer_array_sample (array, &box, 1, error) ? g_steal_pointer (&values) : NULL;
}

float *conifer_bench_read_plane (ConiferArray *array, int plane, GError **error) {
  const int *size = conifer_array_get_size (array);
  return read_box (array, (ConiferSample){ .first = { 0, 0, plane }, .count = { size[0], size[1], 1 } },
                   error);
}

gboolean conifer_bench_check_projections (const ConiferBenchScene *scene, ConiferArray *projections,
                                          ConiferBenchCheck *check, GError **error) {
  const ConiferGeometry *geometry = scene->geometry;
  size_t pixels = (size_t) geometry->columns * (size_t) geometry->rows;
  g_autofree float *truth = g_new (float, pixels);
  Distance distance = { 0 };
  for (int i = 1; i <= CHECKED_VIEWS; i++) {
    int view = (geometry->n_views - 1) * i / CHECKED_VIEWS / scene->scan.view_step * scene->scan.view_step;
    g_autofree float *values = conifer_bench_read_plane (projections, view, error);
    if (values == NULL)
      return FALSE;
    conifer_phantom_project_part (scene->phantom, geometry, (ConiferRange){ view, 1 },
                                  (ConiferRange){ 0, geometry->rows }, 2, truth);
    for (size_t pixel = 0; pixel < pixels; pixel++)
      compare (&distance, values[pixel], truth[pixel]);
  }
  *check = verdict (scene, distance, OPERATOR_TOLERANCE);
  return TRUE;
}

/* How many of a view's rays pass through unit area at this point; 0 where they miss the detector. */
static double rays_per_mm2 (const ConiferGeometry *geometry, int view, ConiferVec3 point_mm) {
  double camera[3][4], landing[3];
  conifer_geometry_camera (geometry, view, camera);
  for (int k = 0; k < 3; k++)
    landing[k] =
        camera[k][0] * point_mm.x + camera[k][1] * point_mm.y + camera[k][2] * point_mm.z + camera[k][3];
  double depth = landing[2], column = landing[0] / depth, row = landing[1] / depth;
  if (column < -0.5 || column > geometry->columns - 0.5 || row < -0.5 || row > geometry->rows - 0.5)
    return 0;
  const ConiferView *vectors = &geometry->views[view];
  ConiferVec3 along = conifer_vec3_unit (conifer_geometry_ray (geometry, view, point_mm));
  ConiferVec3 pixel_area = conifer_vec3_cross (vectors->column_step_mm, vectors->row_step_mm);
  return 1 / (depth * depth * fabs (conifer_vec3_dot (pixel_area, along)));
}

/* The exact line integral through the point in each view, times the density of rays there. */
static double exact_backprojection (const ConiferBenchScene *scene, ConiferVec3 point_mm) {
  const ConiferGeometry *geometry = scene->geometry;
  g_autoptr (ConiferGeometry) one_ray = conifer_geometry_new (geometry->beam, 1, 1, 1);
  double sum = 0;
  for (int view = 0; view < geometry->n_views; view += scene->scan.view_step) {
    float integral = 0;
    one_ray->views[0] = geometry->views[view];
    one_ray->views[0].detector_mm = point_mm;
    conifer_phantom_project (scene->phantom, one_ray, 1, &integral);
    sum += integral * rays_per_mm2 (geometry, view, point_mm);
  }
  return sum * pow (scene->scan.grid.voxel_mm, 3);
}

gboolean conifer_bench_check_backprojection (const ConiferBenchScene *scene, ConiferArray *volume,
                                             ConiferBenchCheck *check, GError **error) {
  const ConiferGrid *grid = &scene->scan.grid;
  Distance distance = { 0 };
  for (int axis = 0; axis < 3; axis++) {
    ConiferSample line = { .first = { grid->size[0] * 2 / 3, grid->size[1] * 2 / 5,
                                      conifer_bench_checked_slice (scene) },
                           .count = { 1, 1, 1 } };
    line.first[axis] = 0;
    line.count[axis] = grid->size[axis];
    g_autofree float *values = read_box (volume, line, error);
    if (values == NULL)
      return FALSE;
    for (int i = 0; i < POINTS_ON_A_LINE; i++) {
      int *at = line.first;
      at[axis] = (grid->size[axis] - 1) * i / (POINTS_ON_A_LINE - 1);
      compare (&distance, values[at[axis]],
               exact_backprojection (scene, conifer_grid_voxel_mm (grid, at[0], at[1], at[2])));
    }
  }
  gboolean is_nearest = conifer_settings_is (scene->settings, CONIFER_KEY_INTERPOLATION, "nearest");
  *check = verdict (scene, distance, is_nearest ? NEAREST_BACK_TOLERANCE : OPERATOR_TOLERANCE);
  return TRUE;
}

int conifer_bench_checked_slice (const ConiferBenchScene *scene) {
  const ConiferBenchScan *scan = &scene->scan;
  return scan->grid.size[2] / 2 - (is_thin (scan) ? 0 : (int) (CHECKED_HEIGHT * phantom_height_mm (scan)));
}

static double patch_sum (const float *values, int width, int first_column, int first_row, int edge) {
  double sum = 0;
  for (int row = first_row; row < first_row + edge; row++)
    for (int column = first_column; column < first_column + edge; column++)
      sum += values[(size_t) row * (size_t) width + (size_t) column];
  return sum;
}

/* By patches inside the field of view, which noise and a method's own sharpness hardly change. */
ConiferBenchCheck conifer_bench_check_slice (const ConiferBenchScene *scene, const float *values) {
  const ConiferGrid *grid = &scene->scan.grid;
  int width = grid->size[0], edge = width / PATCHES_ACROSS;
  g_autofree float *truth = g_new (float, (size_t) width *(size_t) width);
  conifer_phantom_voxelise_part (scene->phantom, grid,
                                 (ConiferRange){ conifer_bench_checked_slice (scene), 1 }, 2, truth);
  Distance distance = { 0 };
  for (int row = 0; row + edge <= width; row += edge)
    for (int column = 0; column + edge <= width; column += edge)
      if (hypot (column + (edge - width) / 2.0, row + (edge - width) / 2.0) < 0.45 * width)
        compare (&distance, patch_sum (values, width, column, row, edge),
                 patch_sum (truth, width, column, row, edge));
  return verdict (scene, distance, RECONSTRUCTION_TOLERANCE);
}

gboolean conifer_bench_check_reconstruction (const ConiferBenchScene *scene, ConiferArray *volume,
                                             ConiferBenchCheck *check, GError **error) {
  g_autofree float *values = conifer_bench_read_plane (volume, conifer_bench_checked_slice (scene), error);
  if (values != NULL)
    *check = conifer_bench_check_slice (scene, values);
  return values != NULL;
}
