/* Frames, sections and gauges, on phantoms whose sizes are known exactly. */
#include "analysis/analysis.h"
#include "analysis/section.h"
#include "analysis/worksheet.h"
#include "phantom/phantom.h"

#include <glib/gstdio.h>

static const ConiferGrid GRID = { { 60, 52, 56 }, 0.05, { 0.3, -0.2, 1 } };
static const ConiferVec3 X = { 1, 0, 0 }, Y = { 0, 1, 0 };

static ConiferVec3 at (double x, double y, double z) {
  return conifer_vec3_step (GRID.centre_mm, GRID.voxel_mm, (ConiferVec3){ x, y, z });
}

static double voxels_between (ConiferVec3 a, ConiferVec3 b) {
  return conifer_vec3_length (conifer_vec3_sub (a, b)) / GRID.voxel_mm;
}

static ConiferResult *ellipsoid (ConiferPose pose, ConiferVec3 radii) {
  g_autoptr (ConiferPhantom) phantom = conifer_phantom_new ();
  ConiferEllipsoid body = { pose.origin_mm,
                            { conifer_vec3_scale (pose.axes[0], radii.x * GRID.voxel_mm),
                              conifer_vec3_scale (pose.axes[1], radii.y * GRID.voxel_mm),
                              conifer_vec3_scale (pose.axes[2], radii.z * GRID.voxel_mm) },
                            0.2 };
  g_array_append_val (phantom->ellipsoids, body);
  ConiferResult *result = conifer_result_new (&GRID, NULL);
  conifer_phantom_voxelise (phantom, &GRID, 16, result->voxels);
  return result;
}

static ConiferPose leaning (void) {
  ConiferPose pose = CONIFER_POSE_IDENTITY;
  pose.origin_mm = at (1.3, -0.6, 0.4);
  return conifer_pose_turn (&pose, pose.origin_mm, (ConiferVec3){ 1, 2, 0.7 }, 0.4);
}

static double ramp (ConiferVec3 point_mm) {
  return conifer_vec3_dot (point_mm, (ConiferVec3){ 1, 2, 4 });
}

static ConiferResult *ramp_volume (void) {
  ConiferResult *result = conifer_result_new (&GRID, NULL);
  float *voxel = result->voxels;
  for (int slice = 0; slice < GRID.size[2]; slice++)
    for (int row = 0; row < GRID.size[1]; row++)
      for (int column = 0; column < GRID.size[0]; column++)
        *voxel++ = (float) ramp (conifer_grid_voxel_mm (&GRID, column, row, slice));
  return result;
}

static void test_sections (void) {
  g_autoptr (ConiferResult) result = ramp_volume ();
  ConiferField field = conifer_field_of_result (result);
  ConiferPose pose = leaning ();
  ConiferGrid small = { { 4, 5, 6 }, GRID.voxel_mm };
  float pixels[30];
  for (int across = 0; across < 3; across++)
    for (ConiferSlabMode mode = 0; mode <= CONIFER_SLAB_MINIMUM; mode++) {
      ConiferSection section = conifer_section_of_grid (&pose, &small, across, 0);
      section.thickness_mm = 5 * GRID.voxel_mm;
      section.mode = mode;
      conifer_section_sample (&field, &section, pixels);
      /* The top left pixel. Across x, y grows to the right. */
      ConiferVec3 corner_mm = conifer_vec3_scale ((ConiferVec3){ -1.5, across ? 2 : -2, 2.5 }, GRID.voxel_mm);
      double rise = 2 * GRID.voxel_mm * fabs (ramp (pose.axes[across])) * (double[]){ 0, 1, -1 }[mode];
      g_assert_cmpfloat_with_epsilon (pixels[0], ramp (conifer_pose_to_space (&pose, corner_mm)) + rise,
                                      1e-5);
      g_assert_cmpfloat_with_epsilon (pixels[1] - pixels[0], GRID.voxel_mm * ramp (pose.axes[across == 0]),
                                      1e-5);
    }
  g_assert_true (isnan (conifer_field_interpolate (&field, at (30.1, 0, 0))));

  g_autoptr (ConiferSnapshot) snapshot =
      conifer_result_snapshot (result, &(ConiferSnapshotRequest){ { -1, -1, -1 }, 20 }, NULL);
  ConiferSnapshot live = *snapshot;
  live.result = NULL;
  g_assert_true (conifer_field_of_snapshot (&live, &field) && field.coarse);
  g_assert_cmpfloat_with_epsilon (conifer_field_interpolate (&field, at (3, 4, -5)), ramp (at (3, 4, -5)),
                                  4e-3);
}

static void test_frames (void) {
  ConiferPose truth = leaning (), found;
  g_autoptr (ConiferResult) rod = ellipsoid (truth, (ConiferVec3){ 11, 8, 23 });
  ConiferField field = conifer_field_of_result (rod);
  g_assert_true (conifer_pose_of_part (&field, &found, NULL, NULL));
  g_assert_cmpfloat (voxels_between (found.origin_mm, truth.origin_mm), <, 0.05);
  for (int i = 0; i < 3; i++)
    g_assert_cmpfloat (conifer_vec3_dot (found.axes[i], truth.axes[i]), >, cos (0.5 * G_PI / 180));

  /* The volume cuts this one off aslant, as tall as it is wide. */
  ConiferPose tube = conifer_pose_along (at (0, 0, 0), (ConiferVec3){ 0.08, -0.05, 1 });
  g_autoptr (ConiferResult) cut = ellipsoid (tube, (ConiferVec3){ 23, 23, 1e5 });
  ConiferField cut_field = conifer_field_of_result (cut);
  g_assert_true (conifer_pose_of_part (&cut_field, &found, NULL, NULL));
  g_assert_cmpfloat (conifer_vec3_dot (found.axes[2], tube.axes[2]), >, cos (0.2 * G_PI / 180));

  g_autoptr (ConiferResult) upright = conifer_resample (&field, &truth, NULL, NULL);
  field = conifer_field_of_result (upright);
  ConiferGauge ruler = { CONIFER_GAUGE_RULER, NULL, { { -0.6, 0, 0 }, { 0.5, 0, 0 } }, X, Y, .snaps = TRUE };
  g_auto (ConiferReading) reading = conifer_gauge_read (&ruler, &field, NULL);
  g_assert_cmpfloat_with_epsilon (conifer_reading_get (&reading, "length") / GRID.voxel_mm, 22, 0.2);

  ConiferVec3 points_mm[3] = { truth.origin_mm, conifer_pose_to_space (&truth, X),
                               conifer_pose_to_space (&truth, (ConiferVec3){ 3, -2, 0 }) };
  g_assert_true (conifer_pose_from_points (points_mm, &found));
  for (int i = 0; i < 3; i++)
    g_assert_cmpfloat_with_epsilon (conifer_vec3_dot (found.axes[i], truth.axes[i]), 1, 1e-12);
  points_mm[2] = conifer_pose_to_space (&truth, (ConiferVec3){ 3, 0, 0 });
  g_assert_false (conifer_pose_from_points (points_mm, &found));
}

static double error_in_voxels (const ConiferGauge *gauge, const ConiferField *field, const char *key,
                               double truth) {
  g_auto (ConiferReading) reading = conifer_gauge_read (gauge, field, NULL);
  double error = fabs (conifer_reading_get (&reading, key) / GRID.voxel_mm - truth);
  g_assert_true (isfinite (error));
  return error;
}

static void test_diameters (void) {
  double worst[5] = { 0 };
  for (int trial = 0; trial < 8; trial++) {
    double radius = 8 + 1.83 * trial, c = cos (0.3 * trial), s = sin (0.3 * trial);
    ConiferPose pose =
        conifer_pose_along (at (0.13 * trial, -0.29 * trial, 0.37), (ConiferVec3){ 0.1, 0.15, 1 });
    g_autoptr (ConiferResult) ball = ellipsoid (pose, (ConiferVec3){ radius, radius, radius });
    g_autoptr (ConiferResult) rod = ellipsoid (pose, (ConiferVec3){ radius, radius, 1e5 });
    ConiferField field = conifer_field_of_result (ball), rod_field = conifer_field_of_result (rod);
    ConiferVec3 way_mm = { c * GRID.voxel_mm, s * GRID.voxel_mm, 0 };
    ConiferGauge gauge = { CONIFER_GAUGE_RULER,
                           NULL,
                           { conifer_vec3_step (pose.origin_mm, -radius - 3, way_mm),
                             conifer_vec3_step (pose.origin_mm, radius + 2.5, way_mm) },
                           X,
                           Y };
    worst[0] = fmax (worst[0], error_in_voxels (&gauge, &field, "width-at-half-height", 2 * radius));
    gauge.snaps = TRUE;
    worst[1] = fmax (worst[1], error_in_voxels (&gauge, &field, "length", 2 * radius));
    gauge.points_mm[0] = conifer_vec3_step (pose.origin_mm, 0.8, way_mm); /* drawn carelessly */
    for (gauge.kind = CONIFER_GAUGE_CIRCLE; gauge.kind <= CONIFER_GAUGE_CYLINDER; gauge.kind++) {
      const ConiferField *body = gauge.kind == CONIFER_GAUGE_CYLINDER ? &rod_field : &field;
      worst[gauge.kind] = fmax (worst[gauge.kind], error_in_voxels (&gauge, body, "diameter", 2 * radius));
      g_auto (ConiferReading) reading = conifer_gauge_read (&gauge, body, NULL);
      g_assert_cmpfloat (reading.fit.rms_mm, <, 0.04 * GRID.voxel_mm); /* the voxels alone leave 0.03 */
      if (gauge.kind == CONIFER_GAUGE_CYLINDER)
        g_assert_cmpfloat (conifer_vec3_dot (reading.fit.round.axis, pose.axes[2]), >,
                           cos (0.05 * G_PI / 180));
      else
        g_assert_cmpfloat (voxels_between (reading.fit.round.centre_mm, pose.origin_mm), <, 0.02);
    }
  }
  g_test_message (
      "worst errors in voxels: half height %.3f, ruler %.3f, circle %.3f, sphere %.3f, cylinder %.3f",
      worst[0], worst[1], worst[2], worst[3], worst[4]);
  g_assert_cmpfloat (worst[0], <, 0.2); /* linear interpolation moves each crossing by up to 0.086 */
  for (int i = 1; i < 5; i++)
    g_assert_cmpfloat (worst[i], <, 0.1);
}

static void test_residuals_and_noise (void) {
  g_autoptr (ConiferResult) oval = ellipsoid (conifer_pose_along (at (0, 0, 0), (ConiferVec3){ 0, 0, 1 }),
                                              (ConiferVec3){ 15.5, 14.5, 1e5 });
  ConiferField field = conifer_field_of_result (oval);
  ConiferGauge circle = { CONIFER_GAUGE_CIRCLE, NULL, { at (0, 0, 0), at (15, 0, 0) }, X, Y, .snaps = TRUE };
  g_assert_cmpfloat (error_in_voxels (&circle, &field, "form-error", 1), <, 0.1);
  g_assert_cmpfloat (error_in_voxels (&circle, &field, "residual", 0.5 / G_SQRT2), <, 0.02);

  for (size_t i = 0; i < conifer_grid_voxels (&GRID); i++)
    oval->voxels[i] += (float) g_test_rand_double_range (-0.03, 0.03);
  g_assert_cmpfloat (error_in_voxels (&circle, &field, "diameter", 30), <, 0.15);

  g_autoptr (ConiferWorksheet) sheet = conifer_worksheet_new ();
  conifer_worksheet_add (
      sheet, &(ConiferGauge){ CONIFER_GAUGE_REGION, NULL, { at (-9, -9, 0.5), at (9, 9, 0.5) }, X, Y });
  conifer_worksheet_add (
      sheet,
      &(ConiferGauge){ CONIFER_GAUGE_BACKGROUND, NULL, { at (18, -25, 0.5), at (29, 25, 0.5) }, X, Y });
  conifer_worksheet_add (
      sheet,
      &(ConiferGauge){ CONIFER_GAUGE_ANGLE, NULL, { at (5, 0, 0), at (1, 0, 0), at (0, 1, 0) }, X, Y });
  conifer_worksheet_add (
      sheet,
      &(ConiferGauge){ CONIFER_GAUGE_CIRCLE, NULL, { at (0, 0, 0), at (6, 0, 0) }, X, Y, .snaps = TRUE });
  g_autoptr (GArray) readings = conifer_worksheet_measure (sheet, &field, NULL);
  const ConiferReading *read = (ConiferReading *) readings->data;
  g_assert_cmpfloat (conifer_reading_get (&read[0], "voxels"), ==, 256); /* half-integer points within 9 */
  g_assert_cmpfloat_with_epsilon (conifer_reading_get (&read[0], "contrast-to-noise"),
                                  0.2 / (0.03 / sqrt (3)), 1);
  g_assert_cmpfloat_with_epsilon (conifer_reading_get (&read[2], "angle"), 135, 1e-9);
  g_assert_cmpint (read[3].n_quantities, ==, 0); /* noise is no edge */
}

static void test_worksheet_file (void) {
  g_autofree char *folder = g_dir_make_tmp ("conifer-XXXXXX", NULL);
  g_autofree char *volume = g_build_filename (folder, "part.tif", NULL);
  g_autofree char *project = g_build_filename (folder, "part.conifer", NULL);
  g_autofree char *path = conifer_worksheet_path_beside (volume),
                  *same = conifer_worksheet_path_beside (project);
  g_assert_cmpstr (path, ==, same);
  g_autoptr (ConiferWorksheet) sheet = conifer_worksheet_read (path, NULL);
  g_assert_true (conifer_worksheet_write (sheet, path, FALSE, NULL)
                 && !g_file_test (path, G_FILE_TEST_EXISTS));

  sheet->pose = leaning ();
  sheet->threshold = 0.1;
  ConiferGauge gauge = { CONIFER_GAUGE_CYLINDER,
                         (char *) " =Ø [Conifer] \\ #1\n",
                         { at (1, 2, 3), at (4, 5, 6) },
                         sheet->pose.axes[0],
                         sheet->pose.axes[1],
                         2.5,
                         TRUE };
  conifer_worksheet_add (sheet, &gauge);
  g_assert_true (conifer_worksheet_write (sheet, path, FALSE, NULL));
  g_autoptr (ConiferWorksheet) again = conifer_worksheet_read (path, NULL);
  const ConiferGauge *read = conifer_worksheet_gauge (again, 0);
  g_assert_cmpstr (read->name, ==, gauge.name);
  g_assert_cmpmem (read->points_mm, sizeof gauge.points_mm, gauge.points_mm, sizeof gauge.points_mm);
  g_assert_true (read->kind == gauge.kind && read->length_mm == 2.5 && read->snaps
                 && again->threshold == 0.1);
  g_assert_cmpfloat_with_epsilon (conifer_vec3_dot (again->pose.axes[2], sheet->pose.axes[2]), 1, 1e-12);
  g_assert_true (conifer_worksheet_write (again, path, FALSE, NULL));

  static const char *const BAD[][2] = {
    { "version=2", "newer Conifer" },
    { "version=1\ntreshold=1", "treshold" },
    { "version=1\n[Measurement 1]\nkind=ruler\npoint-1=0 0 0\npoint-2=1 2", "point-2" },
    { "version=1\n[Frame]\nright=0 1 0", "no plane" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (BAD); i++) {
    g_autofree char *text = g_strconcat ("[Measurements]\n", BAD[i][0], NULL);
    g_autoptr (GError) error = NULL;
    g_file_set_contents (path, text, -1, NULL);
    g_assert_null (conifer_worksheet_read (path, &error));
    g_assert_nonnull (strstr (error->message, BAD[i][1]));
  }
  g_remove (path);
  g_rmdir (folder);
}

typedef struct {
  GCancellable *cancellable;
  int reports_left;
} Fuse;

static void burn (const char *stage, double fraction, void *data) {
  Fuse *fuse = data;
  if (g_atomic_int_dec_and_test (&fuse->reports_left))
    g_cancellable_cancel (fuse->cancellable);
}

/* At every 23rd report of progress, until the work gets through. */
static void test_stop (void) {
  g_autoptr (ConiferResult) rod = ellipsoid (leaning (), (ConiferVec3){ 11, 8, 23 });
  g_autoptr (ConiferWorksheet) sheet = conifer_worksheet_new ();
  g_autofree char *folder = g_dir_make_tmp ("conifer-XXXXXX", NULL);
  g_autofree char *path = g_build_filename (folder, "out.tif", NULL);
  static const ConiferExport KINDS[] = { CONIFER_EXPORT_SURFACE, CONIFER_EXPORT_LABELS,
                                         CONIFER_EXPORT_THICKNESS };
  sheet->count = CONIFER_COUNT_PARTED_GRAINS;
  for (size_t i = 0; i < G_N_ELEMENTS (KINDS); i++) {
    int stops = 0;
    for (gboolean done = FALSE; !done; stops += !done) {
      g_autoptr (GCancellable) cancellable = g_cancellable_new ();
      g_autoptr (GError) error = NULL;
      ConiferMonitor monitor = { cancellable, burn, &(Fuse){ cancellable, 1 + 23 * stops } };
      g_auto (ConiferAnalysis) analysis = { conifer_field_of_result (rod), sheet, .monitor = &monitor,
                                            .threshold = { 0.1, 0, 0.2 }, TRUE };
      done = conifer_analysis_export (&analysis, KINDS[i], (ConiferDestination){ path }, &error);
      g_assert_cmpint (done, !=, g_cancellable_is_cancelled (cancellable));
      g_assert_true (done || g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED));
      g_assert_cmpint (g_remove (path) == 0, ==, done);
    }
    g_assert_cmpint (stops, >, 4);
  }
  g_assert_cmpint (g_rmdir (folder), ==, 0); /* no draft is left */
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/measuring/sections", test_sections);
  g_test_add_func ("/measuring/frames", test_frames);
  g_test_add_func ("/measuring/diameters", test_diameters);
  g_test_add_func ("/measuring/residuals-and-noise", test_residuals_and_noise);
  g_test_add_func ("/measuring/worksheet-file", test_worksheet_file);
  g_test_add_func ("/measuring/stop", test_stop);
  return g_test_run ();
}
