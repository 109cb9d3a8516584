#include "support/fine-samples.h"

#include "support/devices.h"

const char *const test_sample_names[] = { "foam", "rock", "fibres", "ellipsoids", "cloud" };

/* In widths of the grid; and the line integral through the rod's middle. */
static const double ROD_RADIUS = 0.42, ROD_DEPTH = 2.5;

static double rod_attenuation (int width) {
  return ROD_DEPTH / (2 * ROD_RADIUS * width);
}

static ConiferPhantom *rod_new (int width, double attenuation_per_mm) {
  ConiferPhantom *rod = conifer_phantom_new ();
  conifer_phantom_add_ellipsoid (rod, (ConiferVec3){ 0, 0, 0 },
                                 (ConiferVec3){ ROD_RADIUS * width, ROD_RADIUS * width, 100.0 * width }, 0,
                                 attenuation_per_mm);
  return rod;
}

static ConiferVec3 random_point (GRand *random, double across, double upright) {
  double x = g_rand_double_range (random, -across, across), y = g_rand_double_range (random, -across, across);
  return (ConiferVec3){ x, y, g_rand_double_range (random, -upright, upright) };
}

static ConiferPhantom *foam_new (GRand *random, int width, int slices) {
  static const double contrasts[] = { -1, -1, 0.3, 0.8 };
  ConiferPhantom *foam = rod_new (width, rod_attenuation (width));
  for (int tries = width * width * slices / 700; tries > 0; tries--) {
    double radius = g_rand_double_range (random, 1.5, 7);
    ConiferVec3 centre = random_point (random, width / 2.0, slices / 2.0);
    gboolean fits = hypot (centre.x, centre.y) + radius + 1 < ROD_RADIUS * width;
    for (guint i = 1; fits && i < foam->ellipsoids->len; i++) {
      const ConiferEllipsoid *other = &g_array_index (foam->ellipsoids, ConiferEllipsoid, i);
      fits = conifer_vec3_length (conifer_vec3_sub (centre, other->centre_mm))
             > radius + conifer_vec3_length (other->semi_axes_mm[0]) + 1;
    }
    if (fits)
      conifer_phantom_add_ball (foam, centre, radius,
                                contrasts[g_rand_int_range (random, 0, 4)] * rod_attenuation (width));
  }
  return foam;
}

static ConiferVec3 with_length (ConiferVec3 direction, double length) {
  return conifer_vec3_scale (direction, length / conifer_vec3_length (direction));
}

static ConiferPhantom *fibres_new (GRand *random, int width, int slices) {
  ConiferPhantom *felt = rod_new (width, 0.4 * rod_attenuation (width));
  for (int tries = width * width * slices / 500; tries > 0; tries--) {
    double radius = g_rand_double_range (random, 0.5, 1.5);
    ConiferVec3 centre = random_point (random, width / 2.0, slices / 2.0);
    ConiferVec3 along = with_length (random_point (random, 1, 1), MIN (width / 4.0, 24));
    ConiferVec3 across = with_length (conifer_vec3_cross (along, random_point (random, 1, 1)), radius);
    ConiferEllipsoid fibre = { centre,
                               { along, across, with_length (conifer_vec3_cross (along, across), radius) },
                               2 * rod_attenuation (width) };
    if (hypot (centre.x, centre.y) + hypot (along.x, along.y) < ROD_RADIUS * width)
      g_array_append_val (felt->ellipsoids, fibre);
  }
  return felt;
}

/* A field of about unit variance, smooth over so many voxels: a sum of waves of random length and phase. */
__attribute__ ((no_sanitize ("address", "undefined"), optimize ("O3"))) static float *
field_new (GRand *random, const ConiferGrid *grid, double smoothness) {
  enum { WAVES = 96 };
  size_t columns = (size_t) grid->size[0], lines = (size_t) grid->size[1] * (size_t) grid->size[2];
  float *field = g_new0 (float, columns *lines);
  g_autofree float *cosines = g_new (float, columns), *sines = g_new (float, columns);
  for (int wave = 0; wave < WAVES; wave++) {
    ConiferVec3 k = random_point (random, 1, 1);
    k = conifer_vec3_step (k, 1, random_point (random, 1, 1));
    k = conifer_vec3_scale (k, sqrt (0.75) / smoothness);
    double phase = g_rand_double_range (random, 0, 2 * G_PI);
    for (size_t x = 0; x < columns; x++) {
      cosines[x] = (float) (sqrt (2.0 / WAVES) * cos (k.x * (double) x + phase));
      sines[x] = (float) (sqrt (2.0 / WAVES) * sin (k.x * (double) x + phase));
    }
    for (size_t line = 0; line < lines; line++) {
      size_t y = line % (size_t) grid->size[1], z = line / (size_t) grid->size[1];
      double angle = k.y * (double) y + k.z * (double) z;
      float cosine = (float) cos (angle), sine = (float) sin (angle);
      for (size_t x = 0; x < columns; x++)
        field[line * columns + x] += cosine * cosines[x] - sine * sines[x];
    }
  }
  return field;
}

static double off_axis_mm (const ConiferGrid *grid, size_t voxel) {
  size_t side = (size_t) grid->size[0], row = voxel / side % side;
  ConiferVec3 at = conifer_grid_voxel_mm (grid, (double) (voxel % side), (double) row, 0);
  return sqrt (at.x * at.x + at.y * at.y);
}

static float *rock_new (GRand *random, const ConiferGrid *fine, int width) {
  float *rock = field_new (random, fine, 5);
  g_autofree float *grains = field_new (random, fine, 4), *pores = field_new (random, fine, 7);
  g_autofree float *roughness = field_new (random, fine, 1.7), *cracks = field_new (random, fine, 30);
  for (size_t i = 0; i < conifer_grid_voxels (fine); i++) {
    gboolean empty = off_axis_mm (fine, i) > ROD_RADIUS * width || pores[i] - 0.35 * roughness[i] > 1.1
                     || fabs (fabsf (cracks[i]) - 0.5) < 0.025;
    double level = grains[i] + 0.4 * roughness[i] > 1.3 ? 1.7 : 1 + 0.06 * rock[i];
    rock[i] = empty ? 0 : (float) (level * rod_attenuation (width));
  }
  return rock;
}

static float *cloud_new (GRand *random, const ConiferGrid *fine, int width) {
  float *cloud = field_new (random, fine, 5);
  for (size_t i = 0; i < conifer_grid_voxels (fine); i++) {
    double fading = MAX (1 - pow (off_axis_mm (fine, i) / (0.48 * width), 4), 0);
    cloud[i] = (float) (fading * fading * MAX (1 + 0.3 * cloud[i], 0) * rod_attenuation (width));
  }
  return cloud;
}

/* The means of blocks of 2 x 2 x `depth`. */
static float *halved_new (const float *fine, size_t columns, size_t rows, size_t planes, size_t depth) {
  float *means = g_new0 (float, columns *rows *planes);
  for (size_t i = 0; i < 4 * depth * columns * rows * planes; i++) {
    size_t line = i / (2 * columns), plane = line / (2 * rows) / depth;
    means[(plane * rows + line % (2 * rows) / 2) * columns + i % (2 * columns) / 2] +=
        fine[i] / (float) (4 * depth);
  }
  return means;
}

static TestRig *fine_grid_rig_new (TestSample sample, GRand *random, TestScene scene) {
  int width = scene.grid.size[0], slices = scene.grid.size[2], n_views = scene.geometry->n_views;
  int beyond = slices / 8 + 2; /* so that no ray leaves through an end */
  ConiferGrid fine = { .size = { 2 * width, 2 * width, 2 * (slices + 2 * beyond) }, .voxel_mm = 0.5 };
  ConiferOrbit orbit = test_orbit (CONIFER_BEAM_CONE, 2 * width, 2 * slices);
  orbit.pixel_width_mm = orbit.pixel_height_mm = 1;
  orbit.source_axis_mm /= 2;
  orbit.source_detector_mm /= 2;
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, n_views);
  g_autoptr (ConiferEngine) engine = test_engine_new (
      scene.devices, (ConiferPlanRequest){ .geometry = geometry, .grid = fine, .needs = { 1, 1 } });
  g_autoptr (ConiferArray) volume = conifer_array_new (engine, CONIFER_SPACE_VOLUME, NULL);
  g_autoptr (ConiferArray) shadows = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, NULL);
  g_autofree float *values = (sample == TEST_ROCK ? rock_new : cloud_new) (random, &fine, width);
  g_assert_true (conifer_array_set_values (volume, values, NULL));
  conifer_project (shadows, volume, CONIFER_ALL_VIEWS, 1, 0);
  g_autofree float *rays = test_array_values (shadows);
  g_autofree float *pixels = halved_new (rays, (size_t) width, (size_t) slices, (size_t) n_views, 1);
  scene.line_integrals = pixels;
  TestRig *rig = test_rig_new (&scene);
  size_t first = 8 * (size_t) beyond * (size_t) width * (size_t) width;
  rig->truth = halved_new (values + first, (size_t) width, (size_t) width, (size_t) slices, 2);
  return rig;
}

TestRig *test_sample_rig_new (TestSample sample, const char *device, int width, int slices, int n_views,
                              double photons) {
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  g_autoptr (ConiferGeometry) geometry = test_even_scan_new (CONIFER_BEAM_CONE, width, slices, n_views);
  g_autoptr (ConiferPhantom) phantom = sample == TEST_FOAM         ? foam_new (random, width, slices)
                                       : sample == TEST_FIBRES     ? fibres_new (random, width, slices)
                                       : sample == TEST_ELLIPSOIDS ? test_inclusions_new (width, slices)
                                                                   : NULL;
  TestScene scene = { .devices = device,
                      .precision =
                          g_str_equal (device, "cpu") ? CONIFER_PRECISION_FLOAT : CONIFER_PRECISION_MIXED,
                      .geometry = geometry,
                      .grid = test_grid (width, slices),
                      .phantom = phantom,
                      .photons = photons };
  return phantom == NULL ? fine_grid_rig_new (sample, random, scene) : test_rig_new (&scene);
}

double test_sample_error (const TestRig *rig, ConiferArray *image) {
  g_autofree float *values = test_array_values (image);
  size_t width = (size_t) rig->grid.size[0], slices = (size_t) rig->grid.size[2];
  double apart = 0, whole = 0;
  for (size_t i = slices / 4 * width * width; i < (slices - slices / 4) * width * width; i++) {
    if (off_axis_mm (&rig->grid, i) < 0.35 * (double) width) {
      apart += pow (values[i] - rig->truth[i], 2);
      whole += pow (rig->truth[i], 2);
    }
  }
  return sqrt (apart / whole);
}
