/* The statements of docs/geometry.md, each against a position worked out by hand. */
#include "geometry/course.h"
#include "geometry/ray.h"

/* Magnifies the axis twice, onto pixels of 1 mm. */
static const ConiferOrbit ORBIT = { CONIFER_BEAM_CONE, 101, 81, 100, 200, 1, 1, 47, 43 };

static void assert_lands (ConiferOrbit orbit, double angle_deg, ConiferVec3 point_mm, double column,
                          double row) {
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, &angle_deg, 1);
  double camera[3][4], image[3];
  conifer_geometry_camera (geometry, 0, camera);
  for (int k = 0; k < 3; k++)
    image[k] =
        camera[k][0] * point_mm.x + camera[k][1] * point_mm.y + camera[k][2] * point_mm.z + camera[k][3];
  g_assert_cmpfloat_with_epsilon (image[0] / image[2], column, 1e-9);
  g_assert_cmpfloat_with_epsilon (image[1] / image[2], row, 1e-9);

  ConiferVec3 pixel_mm = conifer_geometry_pixel_mm (geometry, 0, column, row);
  ConiferVec3 off_ray = conifer_vec3_cross (conifer_geometry_ray (geometry, 0, pixel_mm),
                                            conifer_vec3_sub (pixel_mm, point_mm));
  g_assert_cmpfloat (conifer_vec3_length (off_ray), <, 1e-6);
}

static void test_images_are_as_the_source_sees_them (void) {
  assert_lands (ORBIT, 0, (ConiferVec3){ 0, 0, 0 }, 47, 43);
  assert_lands (ORBIT, 0, (ConiferVec3){ 3, 0, 5 }, 53, 33);
  assert_lands (ORBIT, 0, (ConiferVec3){ 3, -50, 5 }, 59, 23);
  ConiferOrbit parallel = ORBIT;
  parallel.beam = CONIFER_BEAM_PARALLEL;
  assert_lands (parallel, 0, (ConiferVec3){ 3, -50, 5 }, 50, 38);
}

static void test_the_near_side_moves_toward_higher_columns (void) {
  assert_lands (ORBIT, 90, (ConiferVec3){ 0, -10, 0 }, 67, 43);
}

static void test_a_positive_tilt_leans_toward_higher_columns (void) {
  ConiferOrbit tilted = ORBIT;
  tilted.tilt_deg = 30;
  assert_lands (tilted, 70, (ConiferVec3){ 0, 0, 10 }, 57, 43 - 10 * sqrt (3));
}

static void test_volumes_are_seen_from_above (void) {
  const ConiferGrid grid = { { 4, 5, 6 }, 2, { 10, 20, 30 } };
  ConiferVec3 first_mm = conifer_grid_voxel_mm (&grid, 0, 0, 0);
  g_assert_true (first_mm.x == 7 && first_mm.y == 24 && first_mm.z == 35);
  ConiferVec3 last = conifer_grid_index (&grid, (ConiferVec3){ 13, 16, 25 });
  g_assert_true (last.x == 3 && last.y == 4 && last.z == 5);
}

/* The last answer is remembered, and must not outlive a change to the views. */
static void test_the_course_follows_the_views (void) {
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&ORBIT, NULL, 12);
  for (int asked = 0; asked < 2; asked++)
    g_assert_cmpint (conifer_course_of (geometry).kind, ==, CONIFER_COURSE_CIRCLE);
  geometry->views[11].source_mm = conifer_vec3_scale (geometry->views[11].source_mm, 0.5);
  g_assert_cmpint (conifer_course_of (geometry).kind, ==, CONIFER_COURSE_OTHER);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/conventions/images", test_images_are_as_the_source_sees_them);
  g_test_add_func ("/conventions/rotation", test_the_near_side_moves_toward_higher_columns);
  g_test_add_func ("/conventions/tilt", test_a_positive_tilt_leans_toward_higher_columns);
  g_test_add_func ("/conventions/volumes", test_volumes_are_seen_from_above);
  g_test_add_func ("/conventions/course", test_the_course_follows_the_views);
  return g_test_run ();
}
