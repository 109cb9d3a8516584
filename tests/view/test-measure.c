#include "view/measure-csv.h"

/* 200 x 200 pixels of 0.1 mm about the origin, holding offset + x. */
static ConiferImage *new_ramp (double offset) {
  ConiferImage *image = conifer_image_new (200, 200, NULL);
  image->bounds = (ConiferRect){ -10, -10, 20, 20 };
  for (int i = 0; i < 200 * 200; i++)
    image->values[i] = (float) (offset - 9.95 + 0.1 * (i % 200));
  return image;
}

/* Over an ellipse with half-width a, x has a deviation of a / 2. */
static void test_ellipse (void) {
  g_autoptr (ConiferImage) image = new_ramp (10000);
  ConiferStatistics found =
      conifer_measure_ellipse (&(ConiferShape){ TRUE, 2, { { 8, 3 }, { -4, -5 } } }, image);

  g_assert_cmpfloat_with_epsilon ((double) found.count, G_PI * 60 * 40, 20);
  g_assert_cmpfloat_with_epsilon (found.mean, 10002, 1e-3);
  g_assert_cmpfloat_with_epsilon (found.deviation, 3, 0.01);
  g_assert_cmpfloat_with_epsilon (found.minimum, 9996.05, 1e-3);
  g_assert_cmpfloat_with_epsilon (found.maximum, 10007.95, 1e-3);
}

static void test_ellipse_over_the_edge (void) {
  g_autoptr (ConiferImage) image = new_ramp (0);
  image->values[0] = NAN;
  g_assert_cmpuint (
      conifer_measure_ellipse (&(ConiferShape){ TRUE, 2, { { -1e9, -1e9 }, { 1e9, 1e9 } } }, image).count, ==,
      200 * 200 - 1);

  ConiferStatistics outside =
      conifer_measure_ellipse (&(ConiferShape){ TRUE, 2, { { 11, 11 }, { 15, 15 } } }, image);
  g_assert_cmpuint (outside.count, ==, 0);
  g_assert_true (isnan (outside.mean));
}

static const ConiferShape shapes[CONIFER_N_SHAPES] = {
  [CONIFER_SHAPE_RULER] = { TRUE, 1, { { 6, 0 }, { 12, -8 } } },
  [CONIFER_SHAPE_SIGNAL] = { TRUE, 1, { { 4, -1 }, { 6, 1 } } },
  [CONIFER_SHAPE_BACKGROUND] = { TRUE, 1, { { -9, -4 }, { -1, 4 } } },
};

static void test_profile_and_contrast (void) {
  g_autoptr (ConiferImage) image = new_ramp (0);
  g_auto (ConiferMeasurements) found = conifer_measure (shapes, (ConiferSlice[3]){ [1] = { image } }, 1);

  g_assert_cmpint (found.n_samples, ==, 11);
  for (int i = 0; i <= 6; i++)
    g_assert_cmpfloat_with_epsilon (found.profile[i], 6 + 0.6 * i, 1e-5);
  g_assert_true (isnan (found.profile[7]));
  g_assert_cmpfloat_with_epsilon (found.contrast_to_noise, 10 / 2.0, 0.02);
}

static void test_csv (void) {
  g_autoptr (ConiferImage) image = new_ramp (0);
  g_auto (ConiferMeasurements) current = conifer_measure (shapes, (ConiferSlice[3]){ [1] = { image } }, 5);
  g_auto (ConiferMeasurements) pinned =
      conifer_measure (shapes, (ConiferSlice[3]){ [1] = { image, .coarse = TRUE } }, 5);
  g_autofree char *text =
      conifer_measurements_to_csv (shapes, (ConiferVec3){ 99, 2.5, 99 }, FALSE, &current, &pinned);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  const char *const *rows = (const char *const *) lines;

  g_assert_cmpstr (lines[0], ==, "picture,shape,quantity,value,unit,distance-mm,x-mm,y-mm,z-mm,resolution");
  g_assert_true (g_strv_contains (rows, "current,region,width,2,mm,,5,2.5,0,full"));
  g_assert_true (g_strv_contains (rows, "current,ruler,length,10,mm,,9,2.5,4,full"));
  g_assert_true (g_strv_contains (rows, "current,ruler,profile,9,1/mm,5,9,2.5,4,full"));
  g_assert_true (g_strv_contains (rows, "pinned,ruler,profile,,1/mm,10,12,2.5,8,preview"));
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/measure/ellipse", test_ellipse);
  g_test_add_func ("/measure/ellipse-over-the-edge", test_ellipse_over_the_edge);
  g_test_add_func ("/measure/profile-and-contrast", test_profile_and_contrast);
  g_test_add_func ("/measure/csv", test_csv);
  return g_test_run ();
}
