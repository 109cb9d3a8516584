#include "support/solver-rig.h"

#include "solvers/fdk.h"
#include "support/devices.h"

enum { MOST_STEPS = 2000 };

TestRig *test_rig_new (const TestScene *scene) {
  g_autoptr (GError) error = NULL;
  const ConiferGeometry *geometry = scene->geometry;
  ConiferArraysNeeded arrays = conifer_solver_arrays_needed_by_any ();
  TestRig *rig = g_new0 (TestRig, 1);
  rig->grid = scene->grid;
  rig->voxels = conifer_grid_voxels (&scene->grid);
  rig->engine =
      test_engine_new (scene->devices != NULL ? scene->devices : "cpu",
                       (ConiferPlanRequest){ .geometry = geometry,
                                             .grid = scene->grid,
                                             .projector = scene->projector,
                                             .precision = scene->precision,
                                             .needs = { 2 * arrays.volumes, 2 * arrays.projections } });
  rig->measured = conifer_array_new (rig->engine, CONIFER_SPACE_PROJECTIONS, &error);
  g_assert_no_error (error);

  size_t count = (size_t) geometry->columns * (size_t) geometry->rows * (size_t) geometry->n_views;
  g_autofree float *values = scene->line_integrals != NULL
                                 ? g_memdup2 (scene->line_integrals, count * sizeof (float))
                                 : g_new (float, count);
  if (scene->line_integrals == NULL)
    conifer_phantom_project (scene->phantom, geometry, 2, values);
  if (scene->photons > 0)
    conifer_noise_add (&(ConiferPhotonNoise){ .photons = scene->photons, .seed = 1 }, values, count);
  conifer_array_set_values (rig->measured, values, &error);
  g_assert_no_error (error);
  if (scene->phantom != NULL) {
    rig->truth = g_new (float, rig->voxels);
    conifer_phantom_voxelise (scene->phantom, &rig->grid, 4, rig->truth);
  }
  return rig;
}

void test_rig_free (TestRig *rig) {
  conifer_array_free (rig->measured);
  conifer_engine_free (rig->engine);
  g_free (rig->truth);
  g_free (rig);
}

ConiferGrid test_grid (int width, int slices) {
  return (ConiferGrid){ .size = { width, width, slices }, .voxel_mm = 1 };
}

ConiferOrbit test_orbit (ConiferBeam beam, int width, int rows) {
  double pixel_mm = beam == CONIFER_BEAM_CONE ? 2 : 1;
  return (ConiferOrbit){ .beam = beam,
                         .columns = width,
                         .rows = rows,
                         .source_axis_mm = 3 * width,
                         .source_detector_mm = 6 * width,
                         .pixel_width_mm = pixel_mm,
                         .pixel_height_mm = pixel_mm,
                         .centre_column = (width - 1) / 2.0,
                         .centre_row = (rows - 1) / 2.0 };
}

ConiferGeometry *test_even_scan_new (ConiferBeam beam, int width, int rows, int n_views) {
  ConiferOrbit orbit = test_orbit (beam, width, rows);
  return conifer_geometry_new_orbit (&orbit, NULL, n_views);
}

ConiferGeometry *test_helix_new (int width, int rows, int n_views, double pitch_mm) {
  ConiferOrbit orbit = test_orbit (CONIFER_BEAM_CONE, width, rows);
  g_autofree double *angles = g_new (double, n_views);
  for (int v = 0; v < n_views; v++)
    angles[v] = 3 * 360.0 * v / n_views;
  ConiferGeometry *geometry = conifer_geometry_new_orbit (&orbit, angles, n_views);
  for (int v = 0; v < n_views; v++) {
    geometry->views[v].source_mm.z += pitch_mm * (angles[v] / 360 - 1.5);
    geometry->views[v].detector_mm.z += pitch_mm * (angles[v] / 360 - 1.5);
  }
  return geometry;
}

ConiferGeometry *test_laminography_new (int width, int n_views) {
  ConiferGeometry *geometry = conifer_geometry_new (CONIFER_BEAM_CONE, width, width, n_views);
  for (int v = 0; v < n_views; v++) {
    double angle_rad = 2 * G_PI * v / n_views, c = cos (G_PI / 6), s = sin (G_PI / 6);
    ConiferVec3 beam = conifer_vec3_turn_about_z ((ConiferVec3){ 0, c, s }, angle_rad);
    geometry->views[v] =
        (ConiferView){ conifer_vec3_scale (beam, -3 * width), conifer_vec3_scale (beam, 3 * width),
                       conifer_vec3_turn_about_z ((ConiferVec3){ 2, 0, 0 }, angle_rad),
                       conifer_vec3_turn_about_z ((ConiferVec3){ 0, 2 * s, -2 * c }, angle_rad) };
  }
  return geometry;
}

ConiferPhantom *test_inclusions_new (double width_mm, double height_mm) {
  static const double balls[][5] = { /* x, y, z, radius, contrast */
                                     { 0.22, 0.05, 0, 0.1, 1 },
                                     { -0.05, 0.24, 0.05, 0.07, 1.5 },
                                     { -0.2, -0.16, -0.05, 0.08, -1 },
                                     { 0.08, -0.25, 0.1, 0.05, 0.5 },
                                     { -0.26, 0.08, 0, 0.04, 2 }
  };
  ConiferPhantom *phantom = conifer_phantom_new ();
  double body_per_mm = 2 / width_mm;
  conifer_phantom_add_ellipsoid (phantom, (ConiferVec3){ 0, 0, 0 },
                                 (ConiferVec3){ 0.43 * width_mm, 0.39 * width_mm, 0.4 * height_mm }, 20,
                                 body_per_mm);
  for (size_t i = 0; i < G_N_ELEMENTS (balls); i++) {
    const double *ball = balls[i];
    conifer_phantom_add_ellipsoid (
        phantom, (ConiferVec3){ ball[0] * width_mm, ball[1] * width_mm, ball[2] * MIN (height_mm, width_mm) },
        (ConiferVec3){ ball[3] * width_mm, ball[3] * width_mm, ball[3] * MIN (2 * height_mm, width_mm) }, 0,
        ball[4] * body_per_mm);
  }
  return phantom;
}

TestRig *test_inclusions_rig_new (const char *device, int width, int slices, int n_views, double photons) {
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, width, slices, n_views);
  g_autoptr (ConiferPhantom) phantom = test_inclusions_new (width, slices);
  return test_rig_new (&(TestScene){ .devices = device,
                                     .precision = g_str_equal (device, "cpu") ? CONIFER_PRECISION_FLOAT
                                                                              : CONIFER_PRECISION_MIXED,
                                     .geometry = geometry,
                                     .grid = test_grid (width, slices),
                                     .phantom = phantom,
                                     .photons = photons });
}

ConiferSolver *test_rig_solver_new (const TestRig *rig, ConiferSolverOptions options) {
  g_autoptr (GError) error = NULL;
  ConiferSolver *solver = conifer_solver_new (rig->engine, rig->measured, &options, &error);
  g_assert_no_error (error);
  return solver;
}

ConiferProgress test_solver_run (ConiferSolver *solver, int steps) {
  g_autoptr (GError) error = NULL;
  ConiferProgress progress = { 0 };
  for (int step = 0; steps > 0 ? step < steps : !progress.converged; step++) {
    conifer_solver_step (solver, &progress, &error);
    g_assert_no_error (error);
    g_assert_true (isfinite (progress.objective));
    g_assert_cmpint (step, <, MOST_STEPS);
  }
  return progress;
}

float *test_array_values (ConiferArray *array) {
  g_autoptr (GError) error = NULL;
  const int *size = conifer_array_get_size (array);
  float *values = g_new (float, (size_t) size[0] * (size_t) size[1] * (size_t) size[2]);
  conifer_array_get_values (array, values, &error);
  g_assert_no_error (error);
  return values;
}

ConiferArray *test_fdk_new (ConiferArray *measured) {
  g_autoptr (GError) error = NULL;
  ConiferArray *image = conifer_array_new (conifer_array_get_engine (measured), CONIFER_SPACE_VOLUME, NULL);
  conifer_fdk (&(ConiferFilteredBackprojection){ image, measured }, CONIFER_WINDOW_RAM_LAK, &error);
  g_assert_no_error (error);
  return image;
}

float *test_rig_solve (const TestRig *rig, ConiferSolverOptions options, int steps) {
  if (options.method == CONIFER_METHOD_FDK)
    return test_rig_fdk (rig);
  g_autoptr (ConiferSolver) solver = test_rig_solver_new (rig, options);
  test_solver_run (solver, steps);
  return test_array_values (conifer_solver_image (solver));
}

float *test_rig_fdk (const TestRig *rig) {
  g_autoptr (ConiferArray) image = test_fdk_new (rig->measured);
  return test_array_values (image);
}

static gboolean is_within (const ConiferGrid *grid, size_t voxel, ConiferVec3 centre_mm, double radius_mm) {
  size_t columns = (size_t) grid->size[0], rows = (size_t) grid->size[1], line = voxel / columns,
         slice = line / rows;
  ConiferVec3 at =
      conifer_grid_voxel_mm (grid, (double) (voxel % columns), (double) (line % rows), (double) slice);
  return conifer_vec3_length (conifer_vec3_sub (at, centre_mm)) <= radius_mm;
}

double test_rig_distance (const TestRig *rig, const float *image, const float *reference, double radius_mm) {
  double apart = 0, whole = 0;
  for (size_t i = 0; i < rig->voxels; i++)
    if (radius_mm == 0 || is_within (&rig->grid, i, (ConiferVec3){ 0, 0, 0 }, radius_mm)) {
      double difference = image[i] - reference[i];
      apart += difference * difference;
      whole += (double) reference[i] * reference[i];
    }
  return sqrt (apart / whole);
}

double test_rig_mean (const TestRig *rig, const float *image, ConiferVec3 centre_mm, double radius_mm) {
  double sum = 0, count = 0;
  for (size_t i = 0; i < rig->voxels; i++)
    if (is_within (&rig->grid, i, centre_mm, radius_mm)) {
      sum += image[i];
      count++;
    }
  return sum / count;
}
