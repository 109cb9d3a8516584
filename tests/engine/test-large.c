/* Sizes past 32 bits and past the limits of textures and launch grids. The volume needs a large card. */
#include "engine/array.h"
#include "engine/basic-steps.h"
#include "engine/region.h"
#include "support/devices.h"

static gboolean number_slices (ConiferDevice *device, const ConiferBlock *block, void *data, GError **error) {
  for (int i = 0; i < block->planes; i++) {
    ConiferStepCall fill = { &conifer_step_fill,
                             { conifer_block_cut (*block, i, 1) },
                             .written_units = { 1 },
                             .arguments = { (float) (block->first_plane + i) } };
    if (!conifer_device_step (device, &fill, NULL, error))
      return FALSE;
  }
  return TRUE;
}

/* Each slice holds its own number, which survives every operation only if no index wraps round. */
static void test_over_four_billion_voxels (const char *device) {
  enum { WIDTH = 2048, SLICES = 1100, VIEWS = 4 };
  g_autoptr (GArray) devices = conifer_devices_parse (device, NULL);
  if (g_str_equal (device, "cpu")
      || g_array_index (devices, ConiferDeviceInfo, 0).free_bytes < (size_t) 32 << 30) {
    g_test_skip ("needs a card with 32 GiB free");
    return;
  }
  ConiferOrbit orbit = { CONIFER_BEAM_PARALLEL, WIDTH, SLICES, 0, 0, 1, 1, (WIDTH - 1) / 2.0,
                         (SLICES - 1) / 2.0 };
  g_autoptr (ConiferGeometry) geometry =
      conifer_geometry_new_orbit (&orbit, (double[]){ 0, 90, 180, 270 }, VIEWS);
  ConiferPlanRequest request = {
    geometry, { { WIDTH, WIDTH, SLICES }, 1 }, .precision = CONIFER_PRECISION_HALF, .needs = { 2, 1 }
  };
  g_autoptr (ConiferEngine) engine = test_engine_new (device, request);
  g_autoptr (ConiferArray) volume = conifer_array_new (engine, CONIFER_SPACE_VOLUME, NULL);
  g_autoptr (ConiferArray) curvature = conifer_array_new (engine, CONIFER_SPACE_VOLUME, NULL);
  g_autoptr (ConiferArray) projections = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, NULL);
  g_assert_cmpuint (conifer_grid_voxels (&request.grid), >, G_MAXUINT32);

  g_assert_true (conifer_array_load (volume, &(ConiferSource){ .fill = number_slices }, NULL));
  g_assert_cmpfloat (conifer_array_moments (volume, CONIFER_ALL_VIEWS).sum, ==,
                     (double) WIDTH * WIDTH * SLICES * (SLICES - 1) / 2);
  conifer_array_wide_laplacian (curvature, volume, NULL);
  g_assert_cmpfloat (conifer_array_dot (curvature, curvature), ==,
                     10.0 * WIDTH * WIDTH); /* 2, 1, ..., -1, -2 */

  conifer_project (projections, volume, CONIFER_ALL_VIEWS, 1.0f / WIDTH, 0);
  conifer_backproject (volume, projections, CONIFER_ALL_VIEWS, 1.0f / VIEWS, 0);
  float pillar[SLICES];
  g_assert_true (conifer_array_sample (
      volume, &(ConiferSample){ { 1500, 1900, 0 }, { 1, 1, SLICES }, .values = pillar }, 1, NULL));
  for (int slice = 8; slice < SLICES - 8; slice++)
    g_assert_cmpfloat_with_epsilon (pillar[slice], slice, 0.003 * slice + 0.05);
}

/* H 1 has the same total in every view, and filtered backprojection with a flat response counts the views. */
static void test_many_views (const char *device) {
  enum { WIDTH = 8, COLUMNS = 20, ROWS = 2, VIEWS = 70000 };
  ConiferOrbit orbit = { CONIFER_BEAM_PARALLEL, COLUMNS,         ROWS, 0, 0, 1, 1,
                         (COLUMNS - 1) / 2.0,   (ROWS - 1) / 2.0 };
  g_autoptr (ConiferGeometry) geometry =
      conifer_geometry_new_orbit (&orbit, NULL, g_str_equal (device, "cpu") ? VIEWS / 4 : VIEWS);
  ConiferPlanRequest request = { geometry, { { WIDTH, WIDTH, ROWS }, 1 }, .needs = { 1, 1 } };
  g_autoptr (ConiferEngine) engine = test_engine_new (device, request);
  g_autoptr (ConiferArray) volume = conifer_array_new (engine, CONIFER_SPACE_VOLUME, NULL);
  g_autoptr (ConiferArray) projections = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, NULL);
  double voxels = (double) conifer_grid_voxels (&request.grid);

  conifer_array_fill (volume, 1);
  conifer_project (projections, volume, CONIFER_ALL_VIEWS, 1, 0);
  ConiferViews last_view = { geometry->n_views - 1, 1 };
  g_assert_cmpfloat_with_epsilon (conifer_array_moments (projections, last_view).sum / voxels, 1, 0.01);
  double squares = conifer_array_dot (projections, projections);
  conifer_backproject (volume, projections, CONIFER_ALL_VIEWS, 1, 0);
  g_assert_cmpfloat_with_epsilon (conifer_array_moments (volume, CONIFER_ALL_VIEWS).sum / squares, 1, 1e-3);

  float flat[COLUMNS + 1];
  for (int k = 0; k <= COLUMNS; k++)
    flat[k] = 1;
  conifer_array_fill (projections, 1);
  g_assert_true (conifer_filtered_backproject (
      &(ConiferFilteredBackprojection){ volume, projections, .filter = { 2 * COLUMNS, flat } }, NULL));
  g_assert_cmpfloat_with_epsilon (
      conifer_array_moments (volume, CONIFER_ALL_VIEWS).sum / voxels / geometry->n_views, 1, 0.01);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/large/over-four-billion-voxels", test_over_four_billion_voxels);
  test_add_for_devices ("/large/many-views", test_many_views);
  return g_test_run ();
}
