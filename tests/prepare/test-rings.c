#include "support/raw-scans.h"

enum { COLUMNS = 128, ROWS = 128, VIEWS = 120, PIXELS = COLUMNS * ROWS, PHOTONS = 50000 };

static const ConiferGrid GRID = { { 120, 120, 24 }, 0.5, { 0, 0, 3 } };
static const ConiferPrepareOptions AS_IT_IS = { .white_level = PHOTONS };
static const ConiferPrepareOptions WITHOUT_RINGS = { .white_level = PHOTONS,
                                                     .rings = { CONIFER_AMOUNT_AUTO } };

static double distance (const float *volume, const float *reference) {
  return test_rms_difference (volume, reference, conifer_grid_voxels (&GRID));
}

static ConiferPhantom *subject_new (const char *name) {
  if (g_str_equal (name, "head"))
    return conifer_phantom_new_shepp_logan (28, 0.1);
  if (g_str_equal (name, "pine-cone"))
    return conifer_phantom_new_pine_cone (28, 0.08);
  if (g_str_equal (name, "sample"))
    return test_raw_sample_new (26);
  ConiferPhantom *phantom = conifer_phantom_new ();
  gboolean tube = g_str_equal (name, "tube");
  conifer_phantom_add_ellipsoid (phantom, (ConiferVec3){ 0 }, (ConiferVec3){ 25, 25, tube ? 500 : 25 }, 0,
                                 0.03);
  if (tube)
    conifer_phantom_add_ellipsoid (phantom, (ConiferVec3){ 0 }, (ConiferVec3){ 23, 23, 460 }, 0, -0.03);
  conifer_phantom_add_ball (phantom, (ConiferVec3){ 12, 0, 0 }, 4, 0.03);
  conifer_phantom_add_ball (phantom, (ConiferVec3){ 0, 0, 2 }, 2, 0.03);
  return phantom;
}

typedef enum { EVERY_PIXEL, EVERY_COLUMN, A_FEW_COLUMNS, N_PATTERNS } Pattern;

static void draw_gains (Pattern pattern, float gains[PIXELS]) {
  memset (gains, 0, PIXELS * sizeof (float));
  conifer_noise_add (&(ConiferPhotonNoise){ 10000, 5 }, gains, PIXELS); /* 1 % */
  for (int i = PIXELS - 1; i >= 0; i--) {
    int column = i % COLUMNS;
    float few = column % 17 == 3 || column == 55 ? (column % 2 ? 0.05f : -0.03f) : 0;
    gains[i] = 1 + (pattern == EVERY_PIXEL ? gains[i] : pattern == EVERY_COLUMN ? gains[column] : few);
  }
}

static void test_gain_errors (const void *name) {
  ConiferOrbit orbit = test_raw_orbit (CONIFER_BEAM_CONE, COLUMNS, ROWS);
  orbit.centre_column = 64.8;
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, VIEWS);
  g_autoptr (ConiferPhantom) phantom = subject_new (name);
  g_autoptr (TestRawScan) scan = test_raw_scan_new (phantom, geometry, PHOTONS, 1);
  g_autofree float *counts = g_memdup2 (scan->frames[CONIFER_RAW_VIEW], sizeof (float) * PIXELS * VIEWS);
  g_autofree float *clean = test_raw_scan_fdk (scan, AS_IT_IS, &GRID);
  g_autofree float *treated = test_raw_scan_fdk (scan, WITHOUT_RINGS, &GRID);
  g_autofree float *truth = g_new0 (float, conifer_grid_voxels (&GRID));
  g_autofree float *nothing = g_new0 (float, conifer_grid_voxels (&GRID));
  double harm = distance (treated, clean) / distance (clean, nothing);
  conifer_phantom_voxelise (phantom, &GRID, 3, truth);
  g_test_message ("a clean scan changes by %.2f %%", 100 * harm);
  g_assert_cmpfloat (harm, <, 0.005);
  for (Pattern pattern = 0; pattern < N_PATTERNS; pattern++) {
    float gains[PIXELS];
    draw_gains (pattern, gains);
    for (int i = 0; i < PIXELS * VIEWS; i++)
      scan->frames[CONIFER_RAW_VIEW][i] = counts[i] * gains[i % PIXELS];
    g_autofree float *ringed = test_raw_scan_fdk (scan, AS_IT_IS, &GRID);
    g_autofree float *mended = test_raw_scan_fdk (scan, WITHOUT_RINGS, &GRID);
    double removed = (distance (ringed, truth) - distance (mended, truth))
                     / (distance (ringed, truth) - distance (clean, truth));
    g_test_message ("pattern %d: %.0f %% of the added error is removed; the rings fall by %.0f %%", pattern,
                    100 * removed, 100 - 100 * distance (mended, clean) / distance (ringed, clean));
    g_assert_cmpfloat (removed, >=, 0.7);
  }
}

/* One pixel in sixteen is 5 to 10 % too bright, so that most have another close by. */
static void test_crowded_specks (void) {
  g_autoptr (TestRawScan) scan =
      test_raw_sample_scan (test_raw_orbit (CONIFER_BEAM_CONE, 64, 48), 60, PHOTONS, 1);
  g_autoptr (ConiferPreparation) clean = test_raw_scan_prepare (scan, AS_IT_IS);
  g_autofree float *expected = test_preparation_values (clean);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (int pixel = 0; pixel < 64 * 48; pixel++) {
    float gain = g_rand_int_range (random, 0, 16) ? 1 : (float) g_rand_double_range (random, 1.05, 1.1);
    for (int view = 0; view < 60; view++)
      scan->frames[CONIFER_RAW_VIEW][view * 64 * 48 + pixel] *= gain;
  }
  g_autoptr (ConiferPreparation) treated = test_raw_scan_prepare (scan, WITHOUT_RINGS);
  g_autofree float *ringed = test_preparation_values (clean), *mended = test_preparation_values (treated);
  size_t count = (size_t) 64 * 48 * 60;
  double left = test_rms_difference (mended, expected, count) / test_rms_difference (ringed, expected, count);
  g_test_message ("%.0f %% of the specks is left", 100 * left);
  g_assert_cmpfloat (left, <, 0.65);
}

/* The roughness of the mean around the axis, inside the cylinder's wall. The infill is the same in every
 * slice and the rings are not, so slices two apart are subtracted. With a harmonic above 0 it measures the
 * noise. */
static double ring_strength (const float *volume, const ConiferGrid *grid, int harmonic) {
  enum { RADII = 40, SPOKES = 360 };
  double sum = 0;
  for (int slice = 0; slice + 2 < grid->size[2]; slice++) {
    double means[RADII] = { 0 }, middle = (grid->size[0] - 1) / 2.0;
    for (int radius = 0; radius < RADII; radius++)
      for (int spoke = 0; spoke < SPOKES; spoke++) {
        long column = lround (middle + radius * cos (spoke * G_PI / 180)),
             row = lround (middle + radius * sin (spoke * G_PI / 180));
        const float *voxel = volume + ((long) slice * grid->size[1] + row) * grid->size[0] + column;
        means[radius] += (voxel[0] - voxel[2L * grid->size[0] * grid->size[1]])
                         * (harmonic > 0 ? G_SQRT2 * cos (harmonic * spoke * G_PI / 180) : 1) / SPOKES;
      }
    for (int radius = 3; radius + 1 < RADII; radius++)
      sum += pow (means[radius - 1] - 2 * means[radius] + means[radius + 1], 2);
  }
  return sqrt (sum);
}

static void test_printed_cylinder (void) {
  g_autoptr (TestRawScan) scan = test_raw_scan_load ("printed_cylinder", FALSE);
  if (scan == NULL)
    return;
  ConiferOrbit orbit = { CONIFER_BEAM_CONE, 175, 118, 308.7, 457.7, 0.7405, 0.7405, 85.9, 58.5, -0.88 };
  g_autofree double *angles_deg = test_even_angles (360, 0, -1);
  scan->geometry = conifer_geometry_new_orbit (&orbit, angles_deg, 360);
  ConiferGrid grid = { { 121, 121, 16 }, 0.5, { 0, 0, -12 } };
  g_autofree float *before = test_raw_scan_fdk (scan, AS_IT_IS, &grid);
  g_autofree float *after = test_raw_scan_fdk (scan, WITHOUT_RINGS, &grid);
  double rings_before = ring_strength (before, &grid, 0) / ring_strength (before, &grid, 4);
  double rings_after = ring_strength (after, &grid, 0) / ring_strength (after, &grid, 4);
  g_test_message ("the rings are %.1f times the noise, then %.2f times", rings_before, rings_after);
  g_assert_cmpfloat (rings_after, <, 1.6);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  const char *names[] = { "sample", "head", "pine-cone", "ball", "tube" };
  for (size_t i = 0; i < G_N_ELEMENTS (names); i++) {
    g_autofree char *path = g_strconcat ("/rings/", names[i], NULL);
    g_test_add_data_func (path, names[i], test_gain_errors);
  }
  g_test_add_func ("/rings/crowded-specks", test_crowded_specks);
  g_test_add_func ("/rings/printed-cylinder", test_printed_cylinder);
  return g_test_run ();
}
