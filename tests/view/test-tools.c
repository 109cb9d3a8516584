/* Measuring, boxing a region and comparing. */
#include "app/viewer/scene.h"
#include "beads.h"
#include "screen.h"

static void test_ruler (TestScreen *screen, gconstpointer unused) {
  test_click (screen, "measure_tab");
  test_click (screen, "ruler_tool");
  double pixel_mm = 1 / test_pixels_per_mm (screen, CONIFER_PANE_XY);
  test_drag_mm (screen, CONIFER_PANE_XY, test_beads_mm[0], test_beads_mm[1]);
  test_click (screen, "snaps");
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,ruler,length,"), 12 * G_SQRT2,
                                  1.5 * pixel_mm);
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,ruler,profile,"), TEST_BEAD, 1e-6);
  ConiferColour handle = test_colour_at_mm (screen, CONIFER_PANE_XY, test_beads_mm[1]);
  g_assert_cmpint (handle.red - handle.blue, >, 150);

  test_drag_mm (screen, CONIFER_PANE_XY, test_beads_mm[0], (ConiferVec3){ 0, -8, 0 });
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,ruler,length,"), 20, 1.5 * pixel_mm);
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,ruler,profile,"), TEST_BODY, 1e-6);
  test_send (screen, "key Delete");
  g_assert_true (isnan (test_measurement (screen, "current,ruler,length,")));
}

static void test_ruler_by_keyboard (TestScreen *screen, gconstpointer unused) {
  test_click (screen, "measure_tab");
  test_click (screen, "ruler_tool");
  gtk_widget_grab_focus (conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_YZ));
  test_send (screen, "key space Right Right Right Up Up Up Up space Up");
  gtk_check_button_set_active (GTK_CHECK_BUTTON (test_find (screen, "snaps")), FALSE);
  g_assert_cmpfloat (test_measurement (screen, "current,ruler,length,"), ==, 2.5);

  /* The first end, then the second, then both, which ends in the bead on +y. */
  test_send (screen, "key space Up Up Up Up");
  g_assert_cmpfloat (test_measurement (screen, "current,ruler,length,"), ==, 1.5);
  test_send (screen, "key space ctrl+Right");
  g_assert_cmpfloat (test_measurement (screen, "current,ruler,length,"), ==, 6.5);
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,ruler,profile,"), TEST_BODY, 1e-6);
  test_send (screen, "key space ctrl+Right ctrl+Right Right Right Down Down Down Down space Right");
  g_assert_cmpfloat (test_measurement (screen, "current,ruler,length,"), ==, 6.5);
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,ruler,profile,"), TEST_BEAD, 1e-6);
}

static void test_ellipse_by_keyboard (TestScreen *screen, gconstpointer unused) {
  test_click (screen, "measure_tab");
  gtk_widget_grab_focus (test_find (screen, "region_tool"));
  test_send (screen, "key space");
  gtk_widget_grab_focus (conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_XY));
  test_send (screen,
             "key ctrl+Right ctrl+Right Up Up space Right Right Right Right Down Down Down Down space");
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,region,mean,"), TEST_BEAD, 1e-6);
  g_assert_cmpfloat (test_measurement (screen, "current,region,width,"), ==, 2);

  /* Deleting it while it is held must not bring it back at the next arrow. */
  test_send (screen, "key space Delete Right");
  g_assert_true (isnan (test_measurement (screen, "current,region,mean,")));
}

static ConiferScene *scene_of (TestScreen *screen) {
  return conifer_viewer_get_scene (screen->viewer);
}

/* The strokes miss the edges by up to two voxels. The beads are drawn in whole voxels of 0.5 mm. */
static void test_snapping_and_fits (TestScreen *screen, gconstpointer unused) {
  g_object_set (screen->viewer, "tool", "sphere", NULL);
  test_settle (screen);
  test_drag_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 7.4, 0.6, 0 }, (ConiferVec3){ 16.2, 0.3, 0 });
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,sphere,diameter,"), 8, 0.1);
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,sphere,centre-y,"), 0, 0.02);
  g_assert_cmpfloat (test_measurement (screen, "current,sphere,residual,"), <, 0.2);

  test_click (screen, "ruler_tool");
  test_drag_mm (screen, CONIFER_PANE_XZ, (ConiferVec3){ -19, 0, -7 }, (ConiferVec3){ 19.6, 0, -7 });
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,ruler,length,"), 2 * sqrt (400 - 49),
                                  0.25);
  g_assert_cmpfloat (test_measurement (screen, "current,ruler,ends-on-edges,"), ==, 2);

  test_click (screen, "angle_tool");
  test_drag_mm (screen, CONIFER_PANE_YZ, (ConiferVec3){ 0, -8, -10 }, (ConiferVec3){ 0, 2, 7.32 });
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,angle,angle,"), 60, 1);

  /* A row leads back to its gauge, whose name stays text in the table. */
  conifer_viewer_set_crosshair_mm (screen->viewer, (ConiferVec3){ -5, -5, -5 });
  gtk_widget_activate (
      GTK_WIDGET (gtk_list_box_get_row_at_index (GTK_LIST_BOX (test_find (screen, "list")), 0)));
  g_assert_cmpfloat_with_epsilon (conifer_viewer_get_crosshair_mm (screen->viewer).x, 12, 0.6);
  gtk_editable_set_text (GTK_EDITABLE (test_find (screen, "name")), "=bead, \"large\"");
  test_catch_up (screen);
  g_autofree char *table = conifer_viewer_measurements_csv (screen->viewer);
  g_assert_true (g_str_has_prefix (
      table, "picture,shape,quantity,value,unit,distance-mm,x-mm,y-mm,z-mm,resolution,name\n"));
  g_assert_nonnull (strstr (table, ",full,\"'=bead, \"\"large\"\"\"\n"));
  test_click (screen, "delete_button");
  g_assert_true (isnan (test_measurement (screen, "current,sphere,diameter,")));
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,angle,angle,"), 60, 1);
}

static void test_profile (TestScreen *screen, gconstpointer unused) {
  g_object_set (screen->viewer, "tool", "ruler", NULL);
  test_settle (screen);
  test_drag_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 12, -10, 0 }, (ConiferVec3){ 12, 10, 0 });
  test_click (screen, "snaps");
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,ruler,width-at-half-height,"), 8, 0.55);
  test_click (screen, "profile");
  g_assert_cmpfloat_with_epsilon (scene_of (screen)->profile_cursor, 0.45, 0.15);
  ConiferColour cursor = test_colour_at_mm (
      screen, CONIFER_PANE_XY, (ConiferVec3){ 12, -10 + 20 * scene_of (screen)->profile_cursor, 0 });
  g_assert_cmpint (cursor.blue, >, 200); /* the ruler under it is orange */
}

/* From the pane's middle, so as not to trust the viewer's own idea of where things are. */
static int grey_at (TestScreen *screen, ConiferPane pane, double right_mm, double up_mm) {
  test_catch_up (screen);
  GtkWidget *widget = conifer_viewer_get_pane (screen->viewer, pane);
  double scale = test_pixels_per_mm (screen, pane);
  return test_colour_at (
             screen, pane,
             GRAPHENE_POINT_INIT ((float) (gtk_widget_get_width (widget) / 2.0 + right_mm * scale),
                                  (float) (gtk_widget_get_height (widget) / 2.0 - up_mm * scale)))
      .green;
}

/* In each pane, a quarter turn anticlockwise takes the bead on the right to the top, and that one to the
 * left. */
static void test_turning_follows_the_hand (TestScreen *screen, gconstpointer unused) {
  static const int beads[3][2] = { { 1, 2 }, { 0, 2 }, { 0, 1 } };
  g_object_set (screen->viewer, "tool", "turn", "shows-crosshair", FALSE, NULL);
  for (ConiferPane pane = 0; pane < CONIFER_PANE_3D; pane++) {
    conifer_scene_set_pose (scene_of (screen), &CONIFER_POSE_IDENTITY);
    test_settle (screen);
    test_drag_mm (screen, pane, test_beads_mm[beads[pane][0]], test_beads_mm[beads[pane][1]]);
    g_assert_cmpint (grey_at (screen, pane, 0, 12), ==, 255);
    g_assert_cmpint (grey_at (screen, pane, -12, 0), ==, 255);
    g_assert_cmpint (grey_at (screen, pane, 12, 0), ==, 102);
  }
  test_click (screen, "reset_button");
  g_assert_cmpint (grey_at (screen, CONIFER_PANE_XY, 12, 0), ==, 255);
}

static void test_plane_through_three_beads (TestScreen *screen, gconstpointer unused) {
  g_object_set (screen->viewer, "tool", "points", "shows-crosshair", FALSE, NULL);
  test_settle (screen);
  for (int bead = 0; bead < 3; bead++) {
    test_point_at_mm (screen, bead < 2 ? CONIFER_PANE_XY : CONIFER_PANE_XZ, test_beads_mm[bead]);
    test_send (screen, "click --delay 1 1");
  }
  test_catch_up (screen);
  test_assert_property (screen, "tool", "crosshair");
  g_assert_cmpfloat_with_epsilon (scene_of (screen)->pose.axes[2].z, 1 / sqrt (3), 0.02);
  for (int bead = 0; bead < 3; bead++)
    g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, test_beads_mm[bead]).green, ==, 255);

  /* A ruler in that plane measures in space. */
  g_object_set (screen->viewer, "tool", "ruler", NULL);
  test_settle (screen);
  test_drag_mm (screen, CONIFER_PANE_XY, test_beads_mm[0], test_beads_mm[2]);
  test_click (screen, "snaps");
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,ruler,length,"), 12 * G_SQRT2, 0.6);
}

/* The smallest bead lies 10 to 14 mm above the slice. */
static void test_slabs_and_slider (TestScreen *screen, gconstpointer unused) {
  g_object_set (screen->viewer, "shows-crosshair", FALSE, "slab-mode", "maximum", NULL);
  gtk_spin_button_set_value (GTK_SPIN_BUTTON (test_find (screen, "thickness")), 61);
  g_assert_cmpint (grey_at (screen, CONIFER_PANE_XY, 0, 0), ==, 255);
  g_object_set (screen->viewer, "slab-mode", "mean", NULL);
  g_assert_cmpfloat_with_epsilon (grey_at (screen, CONIFER_PANE_XY, 0, 0), 102 + 153 * 8 / 61.0, 4);
  g_object_set (screen->viewer, "slab-mode", "minimum", NULL);
  g_assert_cmpint (grey_at (screen, CONIFER_PANE_XY, -16, 0), ==, 0);
  gtk_spin_button_set_value (GTK_SPIN_BUTTON (test_find (screen, "thickness")), 1);
  g_assert_cmpint (grey_at (screen, CONIFER_PANE_XY, -16, 0), ==, 102);

  GtkRange *slider = GTK_RANGE (test_find (screen, "xy_slider"));
  g_assert_cmpfloat (gtk_range_get_value (slider), ==, 44);
  gtk_range_set_value (slider, 20);
  g_assert_cmpfloat (conifer_viewer_get_crosshair_mm (screen->viewer).z, ==, 12);
  g_assert_cmpstr (gtk_label_get_text (GTK_LABEL (gtk_widget_get_next_sibling (GTK_WIDGET (slider)))), ==,
                   "20 / 88");
}

static void keep_text (ConiferViewer *viewer, const char *name, GBytes *contents, char **text) {
  *text = g_strndup (g_bytes_get_data (contents, NULL), g_bytes_get_size (contents));
}

static void test_regions_follow_the_picture (TestScreen *screen, gconstpointer unused) {
  test_click (screen, "measure_tab");
  test_click (screen, "region_tool");
  test_drag_mm (screen, CONIFER_PANE_XZ, (ConiferVec3){ 9.5, 0, 2.5 }, (ConiferVec3){ 14.5, 0, -2.5 });
  test_click (screen, "background_tool");
  test_drag_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ -14, 2, 0 }, (ConiferVec3){ 2, -14, 0 });
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,region,mean,"), TEST_BEAD, 1e-6);
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,background,mean,"), TEST_BODY, 1e-6);

  /* The next iteration has a chequerboard of 0.002 on it. */
  g_autoptr (ConiferResult) noisy = test_beads_new (1);
  for (size_t i = 0; i < conifer_grid_voxels (&noisy->grid); i++)
    noisy->voxels[i] += i % 2 ? 0.002f : -0.002f;
  g_autoptr (ConiferSnapshot) snapshot = test_snapshot_new (noisy, 128);
  conifer_viewer_set_snapshot (screen->viewer, snapshot);
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,background,deviation,"), 0.002, 1e-5);
  g_assert_cmpfloat_with_epsilon (test_measurement (screen, "current,region,contrast-to-noise,"), 15, 0.15);

  g_autofree char *saved = NULL;
  g_autofree char *expected = conifer_viewer_measurements_csv (screen->viewer);
  g_signal_connect (screen->viewer, "save", G_CALLBACK (keep_text), (gpointer) &saved);
  test_settle (screen);
  test_click (screen, "export_button");
  g_assert_cmpstr (saved, ==, expected);
}

static void assert_region (TestScreen *screen, ConiferVec3 centre_mm, ConiferVec3 extent_mm) {
  ConiferVec3 found_centre_mm, found_extent_mm;
  double tolerance_mm = 2 / test_pixels_per_mm (screen, CONIFER_PANE_XY);
  conifer_viewer_get_region (screen->viewer, &found_centre_mm, &found_extent_mm);
  g_assert_cmpfloat (conifer_vec3_length (conifer_vec3_sub (found_centre_mm, centre_mm)), <, tolerance_mm);
  g_assert_cmpfloat (conifer_vec3_length (conifer_vec3_sub (found_extent_mm, extent_mm)), <, tolerance_mm);
}

static void count (int *calls) {
  (*calls)++;
}

static void test_dragging_the_region (TestScreen *screen, gconstpointer unused) {
  int changes = 0;
  g_signal_connect_swapped (screen->viewer, "region-changed", G_CALLBACK (count), &changes);
  conifer_viewer_set_region (screen->viewer, (ConiferVec3){ 0 }, (ConiferVec3){ 40, 40, 40 });
  g_object_set (screen->viewer, "editing-region", TRUE, NULL);

  test_drag_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ -20, 20, 0 }, (ConiferVec3){ 0, 10, 0 });
  assert_region (screen, (ConiferVec3){ 10, -5, 0 }, (ConiferVec3){ 20, 30, 40 });
  test_drag_mm (screen, CONIFER_PANE_YZ, (ConiferVec3){ 0, -5, -20 }, (ConiferVec3){ 0, 0, 4 });
  assert_region (screen, (ConiferVec3){ 10, -5, 12 }, (ConiferVec3){ 20, 30, 16 });
  test_drag_mm (screen, CONIFER_PANE_XZ, (ConiferVec3){ 10, 0, 12 }, (ConiferVec3){ 4, 0, 2 });
  assert_region (screen, (ConiferVec3){ 4, -5, 2 }, (ConiferVec3){ 20, 30, 16 });
  g_assert_cmpint (changes, >=, 3); /* it tells of every move, so that the estimate follows the hand */

  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 3, -8, 0 }).red, ==, 102);
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ -10, -8, 0 }).red, <, 70);
}

static void test_region_by_keyboard (TestScreen *screen, gconstpointer unused) {
  int changes = 0;
  g_signal_connect_swapped (screen->viewer, "region-changed", G_CALLBACK (count), &changes);
  conifer_viewer_set_region (screen->viewer, (ConiferVec3){ 0 }, (ConiferVec3){ 40, 40, 40 });
  g_object_set (screen->viewer, "editing-region", TRUE, NULL);
  conifer_viewer_focus_slices (screen->viewer);

  test_send (screen, "key space ctrl+Right ctrl+Right ctrl+Down");
  assert_region (screen, (ConiferVec3){ 5, -2.5, 0 }, (ConiferVec3){ 30, 35, 40 });
  test_send (screen, "key space ctrl+Left space ctrl+Up");
  assert_region (screen, (ConiferVec3){ 2.5, 2.5, 0 }, (ConiferVec3){ 25, 35, 40 });
  test_send (screen, "key Tab Tab space space ctrl+Up Escape ctrl+Up");
  assert_region (screen, (ConiferVec3){ 2.5, 2.5, 2.5 }, (ConiferVec3){ 25, 35, 35 });
  g_assert_cmpint (changes, ==, 6);
  g_assert_cmpfloat (conifer_viewer_get_crosshair_mm (screen->viewer).z, ==, 5);

  gboolean editing = TRUE;
  test_send (screen, "key Escape");
  g_object_get (screen->viewer, "editing-region", &editing, NULL);
  g_assert_false (editing);
}

/* Half as dense, so its body is a grey of 51 beside the current one's 102. */
static void pin (TestScreen *screen, const char *compare) {
  g_autoptr (ConiferSnapshot) fainter = test_beads_snapshot (0.5);
  conifer_viewer_set_reference (screen->viewer, fainter);
  g_object_set (screen->viewer, "compare", compare, NULL);
  test_settle (screen);
}

static void test_wipe (TestScreen *screen, gconstpointer unused) {
  pin (screen, "wipe");
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ -5, -5, 0 }).red, ==, 51);
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 5, -5, 0 }).red, ==, 102);

  test_drag_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 0, -10, 0 }, (ConiferVec3){ 8, -10, 0 });
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XZ, (ConiferVec3){ 5, 0, -5 }).red, ==, 51);
  test_send (screen, "key comma comma");
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XZ, (ConiferVec3){ 5, 0, -5 }).red, ==, 102);

  conifer_viewer_set_reference (screen->viewer, NULL);
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ -5, -5, 0 }).red, ==, 102);
}

static void test_side_by_side (TestScreen *screen, gconstpointer unused) {
  pin (screen, "side-by-side");
  GtkWidget *pane = conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_XY);
  graphene_point_t current =
      conifer_viewer_locate (screen->viewer, CONIFER_PANE_XY, (ConiferVec3){ 12, 2, 0 });
  graphene_point_t pinned =
      GRAPHENE_POINT_INIT (current.x - floorf ((float) gtk_widget_get_width (pane) / 2), current.y);

  g_assert_cmpint (test_colour_at (screen, CONIFER_PANE_XY, current).red, ==, 255);
  g_assert_cmpfloat_with_epsilon (test_colour_at (screen, CONIFER_PANE_XY, pinned).red, 127.5, 1);
  test_point_at (screen, pane, pinned);
  test_assert_readout (screen, CONIFER_PANE_XY, "0.05000 /mm, pinned 0.02500\nx 12.00  y 2.00  z 0.00 mm");

  /* One slice at a time has the whole width. */
  g_assert_cmpint (gtk_widget_get_width (pane), ==, 900);
  g_object_set (screen->viewer, "beside", "xz", NULL);
  test_settle (screen);
  g_assert_false (gtk_widget_get_mapped (pane));
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XZ, (ConiferVec3){ 1, 0, 12.5 }).red, ==, 255);
}

/* The pinned volume lies 4 mm further along x, so the large bead leaves a crescent on each side. */
static void test_difference (TestScreen *screen, gconstpointer unused) {
  g_autoptr (ConiferResult) moved = test_beads_new (1);
  moved->grid.centre_mm.x = 4;
  g_autoptr (ConiferSnapshot) snapshot = test_snapshot_new (moved, 128);
  conifer_viewer_set_reference (screen->viewer, snapshot);
  g_object_set (screen->viewer, "compare", "difference", NULL);

  ConiferColour more = test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 10, 1, 0 });
  ConiferColour less = test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 18, 1, 0 });
  ConiferColour same = test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 14, 1, 0 });
  g_assert_cmpint (more.red - more.blue, >, 60);
  g_assert_cmpint (less.blue - less.red, >, 60);
  g_assert_cmpint (same.red + same.green + same.blue, <, 70);
  test_point_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 18, 1, 0 });
  test_assert_readout (screen, CONIFER_PANE_XY,
                       "0.02000 /mm, difference −0.03000\nx 18.00  y 1.00  z 0.00 mm");

  ConiferPose turned =
      conifer_pose_turn (&CONIFER_POSE_IDENTITY, (ConiferVec3){ 0 }, (ConiferVec3){ 0, 0, 1 }, 1);
  conifer_scene_set_pose (scene_of (screen), &turned);
  test_catch_up (screen);
  more = test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 10, 1, 0 });
  g_assert_cmpint (more.red - more.blue, >, 60);
}

int main (int argc, char **argv) {
  test_screen_init (&argc, &argv);
  test_screen_add ("/tools/ruler", test_ruler);
  test_screen_add ("/tools/ruler-by-keyboard", test_ruler_by_keyboard);
  test_screen_add ("/tools/regions-follow-the-picture", test_regions_follow_the_picture);
  test_screen_add ("/tools/dragging-the-region", test_dragging_the_region);
  test_screen_add ("/tools/ellipse-by-keyboard", test_ellipse_by_keyboard);
  test_screen_add ("/tools/region-by-keyboard", test_region_by_keyboard);
  test_screen_add ("/tools/snapping-and-fits", test_snapping_and_fits);
  test_screen_add ("/tools/profile", test_profile);
  test_screen_add ("/tools/turning-follows-the-hand", test_turning_follows_the_hand);
  test_screen_add ("/tools/plane-through-three-beads", test_plane_through_three_beads);
  test_screen_add ("/tools/slabs-and-slider", test_slabs_and_slider);
  test_screen_add ("/tools/wipe", test_wipe);
  test_screen_add ("/tools/side-by-side", test_side_by_side);
  test_screen_add ("/tools/difference", test_difference);
  return g_test_run ();
}
