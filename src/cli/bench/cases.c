#include "cli/bench/cases.h"

#include <glib/gi18n-lib.h>

const char *const conifer_bench_work_names[] = { "operators", "fdk",  "gradient", "sirt",     "mbir",
                                                 "files",     "live", "recentre", "analysis", "foam" };

/* clang-format off */
static const ConiferBenchCase cases[] = {
  { "standard", N_ ("N^3 voxels, N views of N x N pixels, the source at 3 N; each direction"),
    CONIFER_BENCH_OPERATORS, 1024 },
  { "ray", N_ ("The same with the ray projector"),
    CONIFER_BENCH_OPERATORS, 1024, .projector = "ray" },
  { "parallel", N_ ("The same voxels and views in parallel beam"),
    CONIFER_BENCH_OPERATORS, 1024, { CONIFER_BEAM_PARALLEL } },
  { "odd", N_ ("Sizes that are no multiple of a tile: 515 views of 1075 x 896"),
    CONIFER_BENCH_OPERATORS, 1024, { .width = 1075 / 1024.0, .height = 896 / 1024.0,
                                     .columns = 1075 / 1024.0, .rows = 896 / 1024.0, .views = 515 / 1024.0 } },
  { "subset", N_ ("Every 16th view"),
    CONIFER_BENCH_OPERATORS, 1024, { .view_step = 16 } },
  { "tilt", N_ ("The axis tilted by 2 degrees"),
    CONIFER_BENCH_OPERATORS, 1024, { .tilt_deg = 2 } },
  { "fine-voxels", N_ ("Voxels of half the pixel"),
    CONIFER_BENCH_OPERATORS, 1024, { .columns = 0.5, .rows = 0.5 } },
  { "rabbit", N_ ("RabbitCT's shape: 496 views of 1248 x 960 into 1024^3"),
    CONIFER_BENCH_OPERATORS, 1024, { .columns = 1248 / 1024.0, .rows = 960 / 1024.0, .views = 496 / 1024.0,
                                     .arc_deg = 200 } },
  { "rabbit-512", N_ ("The same views into 512^3"),
    CONIFER_BENCH_OPERATORS, 512, { .columns = 1248 / 512.0, .rows = 960 / 512.0, .views = 496 / 512.0,
                                    .arc_deg = 200 } },
  { "near-source", N_ ("The source at 1.5 N"),
    CONIFER_BENCH_OPERATORS, 1024, { .source_axis = 1.5 } },
  { "coarse-voxels", N_ ("Voxels of twice the pixel"),
    CONIFER_BENCH_OPERATORS, 1024, { .columns = 2, .rows = 2 } },
  { "laminography", N_ ("The beam at 30 degrees to the plane of rotation"),
    CONIFER_BENCH_OPERATORS, 1024, { .elevation_deg = 30 } },

  { "fdk", N_ ("FDK with the data on the device"),
    CONIFER_BENCH_FDK, 1024 },
  { "fdk-files", N_ ("FDK from 16-bit TIFFs to a written volume, beside reading and writing alone"),
    CONIFER_BENCH_FILES, 1024 },
  { "fdk-small-host", N_ ("The same within 256 MB of host memory"),
    CONIFER_BENCH_FILES, 512, .host_memory = "256M" },
  { "recentre", N_ ("One FDK slice again after the centre changes"),
    CONIFER_BENCH_RECENTRE, 2048, { .slices = 5 } },

  { "gradient", N_ ("One iteration of gradient with the quadratic prior"),
    CONIFER_BENCH_GRADIENT, 1024 },
  { "four-devices", N_ ("The same on four logical devices"),
    CONIFER_BENCH_GRADIENT, 1024, .logical_devices = 4 },
  { "eight-devices", N_ ("The same on eight logical devices"),
    CONIFER_BENCH_GRADIENT, 1024, .logical_devices = 8 },
  { "half", N_ ("The same in half precision"),
    CONIFER_BENCH_GRADIENT, 1024, .precision = "half" },
  { "streamed", N_ ("The same in half precision, through 4 GB of device memory"),
    CONIFER_BENCH_GRADIENT, 1024, .precision = "half", .memory = "4G" },
  { "large", N_ ("The same in half precision at N = 2048"),
    CONIFER_BENCH_GRADIENT, 2048, .precision = "half" },
  { "live", N_ ("One iteration of gradient, with and without a snapshot for the window"),
    CONIFER_BENCH_LIVE, 512 },

  { "mbir", N_ ("mbir on noisy data, to within 1 percent of its converged image"),
    CONIFER_BENCH_MBIR, 512 },
  { "foam", N_ ("mbir of a noisy foam from 16-bit TIFFs to a written volume, with only the distances typed"),
    CONIFER_BENCH_FOAM, 1024, .precision = "" },
  { "sirt-slice", N_ ("50 iterations of sirt in parallel beam: 1500 views, 2048 columns, one slice"),
    CONIFER_BENCH_SIRT, 2048, { .beam = CONIFER_BEAM_PARALLEL, .views = 1500 / 2048.0, .slices = 1 } },
  { "sirt-slab", N_ ("The same for 24 slices"),
    CONIFER_BENCH_SIRT, 2048, { .beam = CONIFER_BEAM_PARALLEL, .views = 1500 / 2048.0, .slices = 24 } },

  { "analysis", N_ ("Labelling the pores of a ball, then writing its surface as STL; always on the CPU"),
    CONIFER_BENCH_ANALYSIS, 1024 },
};
/* clang-format on */

const ConiferBenchCase *conifer_bench_case_at (size_t index) {
  return index < G_N_ELEMENTS (cases) ? &cases[index] : NULL;
}

const ConiferBenchCase *conifer_bench_case_find (const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    if (g_str_equal (cases[i].name, name))
      return &cases[i];
  return NULL;
}

static double given_or (double value, double standard) {
  return value != 0 ? value : standard;
}

static int count_of (double multiple, int size) {
  return (int) lround (given_or (multiple, 1) * size);
}

ConiferBenchScan conifer_bench_scan (const ConiferBenchShape *shape, int size) {
  gboolean cone = shape->beam == CONIFER_BEAM_CONE;
  int width = count_of (shape->width, size), views = count_of (shape->views, size);
  int columns = count_of (shape->columns, size);
  int rows = shape->slices > 0 ? shape->slices : count_of (shape->rows, size);
  double source_axis_mm = given_or (shape->source_axis, 3) * size;
  double pixel_mm = (cone ? 2.0 : 1.0) * width / columns; /* the detector spans the volume at the axis */
  return (ConiferBenchScan){
    .orbit = { .beam = shape->beam,
               .columns = columns,
               .rows = rows,
               .source_axis_mm = source_axis_mm,
               .source_detector_mm = 2 * source_axis_mm,
               .pixel_width_mm = pixel_mm,
               .pixel_height_mm = pixel_mm,
               .centre_column = (columns - 1) / 2.0,
               .centre_row = (rows - 1) / 2.0,
               .tilt_deg = shape->tilt_deg },
    .grid = { .size = { width, width, shape->slices > 0 ? shape->slices : count_of (shape->height, size) },
              .voxel_mm = 1 },
    .views = views,
    .view_step = MAX (shape->view_step, 1),
    .angle_step_deg = given_or (shape->arc_deg, cone ? 360 : 180) / views,
    .elevation_deg = shape->elevation_deg,
  };
}

static ConiferVec3 raise_and_turn (ConiferVec3 at_zero, double elevation_rad, double angle_rad) {
  double c = cos (elevation_rad), s = sin (elevation_rad);
  ConiferVec3 raised = { at_zero.x, c * at_zero.y - s * at_zero.z, s * at_zero.y + c * at_zero.z };
  return conifer_vec3_turn_about_z (raised, -angle_rad);
}

ConiferGeometry *conifer_bench_scan_geometry (const ConiferBenchScan *scan) {
  const ConiferOrbit *orbit = &scan->orbit;
  g_autoptr (ConiferGeometry) first = conifer_geometry_new_orbit (orbit, NULL, 1);
  ConiferGeometry *geometry = conifer_geometry_new (orbit->beam, orbit->columns, orbit->rows, scan->views);
  double elevation_rad = scan->elevation_deg * G_PI / 180;
  for (int view = 0; view < scan->views; view++) {
    double angle_rad = view * scan->angle_step_deg * G_PI / 180;
    geometry->views[view] = (ConiferView){
      .source_mm = raise_and_turn (first->views[0].source_mm, elevation_rad, angle_rad),
      .detector_mm = raise_and_turn (first->views[0].detector_mm, elevation_rad, angle_rad),
      .column_step_mm = raise_and_turn (first->views[0].column_step_mm, elevation_rad, angle_rad),
      .row_step_mm = raise_and_turn (first->views[0].row_step_mm, elevation_rad, angle_rad),
    };
  }
  return geometry;
}

double conifer_bench_scan_updates (const ConiferBenchScan *scan) {
  return (double) conifer_grid_voxels (&scan->grid) * ceil ((double) scan->views / scan->view_step);
}
