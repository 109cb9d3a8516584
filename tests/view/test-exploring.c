/* Moving about a volume and setting its contrast. */
#include "app/viewer/panes/image-pane.h"
#include "beads.h"
#include "screen.h"
#include "view/transfer.h"

static const ConiferVec3 in_body_mm = { -8, -8, 0 };

static void count (int *calls) {
  (*calls)++;
}

static void assert_crosshair (TestScreen *screen, ConiferVec3 expected_mm) {
  g_assert_cmpfloat (
      conifer_vec3_length (conifer_vec3_sub (conifer_viewer_get_crosshair_mm (screen->viewer), expected_mm)),
      <, 1e-9);
}

static ConiferLevels levels_of (TestScreen *screen) {
  return conifer_image_pane_get_levels (
      CONIFER_IMAGE_PANE (conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_XZ)));
}

static void test_crosshair_links_the_slices (TestScreen *screen, gconstpointer unused) {
  int requests = 0;
  g_signal_connect_swapped (screen->viewer, "request-changed", G_CALLBACK (count), &requests);
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_YZ, (ConiferVec3){ 0, -1, -1 }).red, ==, 102);

  test_drag_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 5, 5, 0 }, (ConiferVec3){ 12, 2, 0 });
  assert_crosshair (screen, (ConiferVec3){ 12, 2, 0 });
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_YZ, (ConiferVec3){ 0, -1, -1 }).red, ==, 255);
  test_send (screen, "click --repeat 3 --delay 1 5");
  assert_crosshair (screen, (ConiferVec3){ 12, 2, -1.5 });

  ConiferSnapshotRequest request = conifer_viewer_get_request (screen->viewer);
  g_assert_cmpmem (request.position, sizeof request.position, ((int[]){ 72, 42, 47 }), sizeof (int[3]));
  g_assert_cmpint (requests, ==, 5);
  g_signal_handlers_disconnect_by_data (screen->viewer, &requests);
}

static gboolean says_preview (TestScreen *screen) {
  g_autofree char *title = NULL;
  g_object_get (conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_XY), "title", &title, NULL);
  return strstr (title, "preview") != NULL;
}

/* As during a run, when the volume itself is out of reach. */
static void show_live (TestScreen *screen, const ConiferResult *result) {
  ConiferSnapshotRequest request = conifer_viewer_get_request (screen->viewer);
  request.host_edge = 25;
  g_autoptr (ConiferSnapshot) snapshot = conifer_result_snapshot (result, &request, NULL);
  g_clear_pointer (&snapshot->result, conifer_result_unref);
  conifer_viewer_set_snapshot (screen->viewer, snapshot);
}

static void test_full_slice_replaces_the_preview (TestScreen *screen, gconstpointer unused) {
  g_autoptr (ConiferResult) result = test_beads_new (1);
  ConiferVec3 speck_mm = conifer_grid_voxel_mm (&result->grid, 30, 60, 45);
  result->voxels[(45 * 93 + 60) * 97 + 30] = 1;
  g_object_set (screen->viewer, "smooth", FALSE, NULL);
  show_live (screen, result);
  g_assert_false (says_preview (screen));

  test_point_at_mm (screen, CONIFER_PANE_XY, speck_mm);
  test_send (screen, "click --delay 1 5");
  g_assert_true (says_preview (screen));
  test_assert_readout (screen, CONIFER_PANE_XY, "0.03531 /mm\nx −9.00  y −7.00  z −0.50 mm");
  show_live (screen, result);
  g_assert_false (says_preview (screen));
  test_assert_readout (screen, CONIFER_PANE_XY, "1.00000 /mm\nx −9.00  y −7.00  z −0.50 mm");
}

static void test_zoom_and_pan (TestScreen *screen, gconstpointer unused) {
  ConiferVec3 bead_mm = { 12, 1, 0 };
  graphene_point_t before = conifer_viewer_locate (screen->viewer, CONIFER_PANE_XY, bead_mm);
  double scale = test_pixels_per_mm (screen, CONIFER_PANE_XY),
         other_scale = test_pixels_per_mm (screen, CONIFER_PANE_YZ);

  test_point_at_mm (screen, CONIFER_PANE_XY, bead_mm);
  test_send (screen, "keydown ctrl click --repeat 4 --delay 1 4 keyup ctrl");
  graphene_point_t after = conifer_viewer_locate (screen->viewer, CONIFER_PANE_XY, bead_mm);
  g_assert_cmpfloat (graphene_point_distance (&before, &after, NULL, NULL), <, 1.1);
  g_assert_cmpfloat_with_epsilon (test_pixels_per_mm (screen, CONIFER_PANE_XY) / scale, pow (1.25, 4), 1e-3);
  g_assert_cmpfloat_with_epsilon (test_pixels_per_mm (screen, CONIFER_PANE_YZ) / other_scale, pow (1.25, 4),
                                  1e-3);

  graphene_point_t moved = GRAPHENE_POINT_INIT (before.x - 120, before.y + 70);
  g_assert_cmpint (test_colour_at (screen, CONIFER_PANE_XY, moved).red, ==, 102);
  test_drag (screen, conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_XY), 2, before, moved);
  g_assert_cmpint (test_colour_at (screen, CONIFER_PANE_XY, moved).red, ==, 255);

  test_send (screen, "key 0");
  after = conifer_viewer_locate (screen->viewer, CONIFER_PANE_XY, bead_mm);
  g_assert_true (graphene_point_equal (&before, &after));
  assert_crosshair (screen, (ConiferVec3){ 0 });
}

static void test_maximising (TestScreen *screen, gconstpointer unused) {
  test_point_at_mm (screen, CONIFER_PANE_XZ, (ConiferVec3){ 0 });
  test_send (screen, "click --repeat 2 --delay 10 1");
  test_assert_property (screen, "maximised", "xz");
  g_assert_cmpint (gtk_widget_get_width (conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_XZ)), ==, 900);
  g_assert_null (conifer_viewer_grab (screen->viewer, CONIFER_PANE_XY));
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XZ, (ConiferVec3){ 1, 0, 12.5 }).red, ==, 255);
  test_send (screen, "key Escape");
  test_assert_property (screen, "maximised", "none");
}

static void test_keyboard_alone (TestScreen *screen, gconstpointer unused) {
  GtkWidget *pane = conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_XY);
  for (int presses = 0; !gtk_widget_is_focus (pane); presses++) {
    g_assert_cmpint (presses, <, 12);
    test_send (screen, "key Tab");
  }
  test_send (screen, "key Right Right Up Page_Up");
  test_assert_readout (screen, CONIFER_PANE_XY, "0.02000 /mm\nx 1.00  y 0.50  z 0.50 mm");
  test_send (screen, "key Home");
  assert_crosshair (screen, (ConiferVec3){ 0 });

  double azimuth = 0;
  test_send (screen, "key Tab Left Return");
  g_object_get (screen->viewer, "azimuth", &azimuth, NULL);
  g_assert_cmpfloat (azimuth, ==, 40);
  test_assert_property (screen, "maximised", "3d");
}

static void test_levels_follow_or_lock (TestScreen *screen, gconstpointer unused) {
  g_autoptr (ConiferSnapshot) doubled = test_beads_snapshot (2);
  g_autoptr (ConiferSnapshot) halved = test_beads_snapshot (0.5);

  conifer_viewer_set_snapshot (screen->viewer, doubled);
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, in_body_mm).red, ==, 102);
  test_click (screen, "automatic");
  conifer_viewer_set_snapshot (screen->viewer, halved);
  g_assert_cmpfloat_with_epsilon (test_colour_at_mm (screen, CONIFER_PANE_XY, in_body_mm).red, 25.5, 1);
  conifer_viewer_reset (screen->viewer, NULL);
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, in_body_mm).red, ==, 102);
}

/* The histogram spans -0.01 to 0.06. */
static void test_dragging_the_histogram (TestScreen *screen, gconstpointer unused) {
  GtkWidget *histogram = test_find (screen, "histogram");
  float step = (float) gtk_widget_get_width (histogram) / 7;

  test_drag (screen, histogram, 1, GRAPHENE_POINT_INIT (6 * step, 10), GRAPHENE_POINT_INIT (4 * step, 10));
  g_assert_cmpfloat_with_epsilon (levels_of (screen).high, 0.03, 3e-4);
  g_assert_cmpfloat_with_epsilon (test_colour_at_mm (screen, CONIFER_PANE_XY, in_body_mm).red, 170, 2.5);
  g_assert_false (gtk_toggle_button_get_active (GTK_TOGGLE_BUTTON (test_find (screen, "automatic"))));

  test_drag (screen, histogram, 1, GRAPHENE_POINT_INIT (2 * step, 10), GRAPHENE_POINT_INIT (3 * step, 10));
  g_assert_cmpfloat_with_epsilon (levels_of (screen).low, 0.01, 3e-4);
  g_assert_cmpfloat_with_epsilon (levels_of (screen).high, 0.04, 6e-4);
}

static void test_levels_from_a_slice (TestScreen *screen, gconstpointer unused) {
  GtkWidget *pane = conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_XY);
  test_drag (screen, pane, 3, GRAPHENE_POINT_INIT (100, 100), GRAPHENE_POINT_INIT (100, 180));
  g_assert_cmpfloat_with_epsilon (levels_of (screen).low, 0.01, 1e-4);
  test_send (screen, "key alt+Up alt+Up alt+Right");
  g_assert_cmpfloat_with_epsilon (levels_of (screen).low, 0.0025, 1e-4);
  g_assert_cmpfloat_with_epsilon (levels_of (screen).high, 0.0575, 1e-4);
}

static void test_typing_levels (TestScreen *screen, gconstpointer unused) {
  test_click (screen, "look_tab");
  test_click (screen, "low");
  test_send (screen, "key ctrl+a 9 Return");
  g_assert_true (gtk_widget_has_css_class (test_find (screen, "low"), "error"));
  g_assert_cmpfloat (levels_of (screen).low, ==, 0);

  test_send (screen, "key ctrl+a minus period 0 1 Return");
  g_assert_false (gtk_widget_has_css_class (test_find (screen, "low"), "error"));
  g_assert_cmpfloat_with_epsilon (test_colour_at_mm (screen, CONIFER_PANE_XY, in_body_mm).red, 127.5, 1);
}

static ConiferColour colour_in_3d (TestScreen *screen, ConiferVec3 point_mm) {
  g_autoptr (GdkTexture) picture = conifer_viewer_grab (screen->viewer, CONIFER_PANE_3D);
  return test_colour_in (screen, picture, conifer_viewer_locate (screen->viewer, CONIFER_PANE_3D, point_mm));
}

static void test_orbiting_follows_the_hand (TestScreen *screen, gconstpointer unused) {
  ConiferVec3 near_side_mm = { 0, -20, 0 };
  graphene_point_t before = conifer_viewer_locate (screen->viewer, CONIFER_PANE_3D, near_side_mm);
  test_drag (screen, conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_3D), 1, before,
             GRAPHENE_POINT_INIT (before.x + 100, before.y + 40));
  graphene_point_t after = conifer_viewer_locate (screen->viewer, CONIFER_PANE_3D, near_side_mm);
  g_assert_cmpfloat (after.x, >, before.x + 30);
  g_assert_cmpfloat (after.y, >, before.y + 10);

  gtk_drop_down_set_selected (GTK_DROP_DOWN (test_find (screen, "rendering")), 1);
  test_send (screen, "click --repeat 2 --delay 1 4");
  for (int bead = 0; bead < 3; bead++)
    g_assert_cmpint (colour_in_3d (screen, test_beads_mm[bead]).red, ==,
                     170); /* automatic levels leave headroom */
}

/* Dragging the second point, then the first, past the body's value leaves only the beads. */
static void test_editing_the_transfer_function (TestScreen *screen, gconstpointer unused) {
  test_click (screen, "look_tab");
  GtkWidget *editor = test_find (screen, "editor");
  gtk_widget_activate_action (editor, "look.preset", "u", CONIFER_PRESET_AMBER);
  float width = (float) gtk_widget_get_width (editor) - 16,
        height = (float) gtk_widget_get_height (editor) - 16;
  g_assert_cmpint (colour_in_3d (screen, (ConiferVec3){ -10, 0, -5 }).red, >, 90);

  test_drag (screen, editor, 1, GRAPHENE_POINT_INIT (8 + 0.32f * width, 8 + 0.3f * height),
             GRAPHENE_POINT_INIT (8 + 0.58f * width, 8));
  test_drag (screen, editor, 1, GRAPHENE_POINT_INIT (8 + 0.17f * width, 8 + height),
             GRAPHENE_POINT_INIT (8 + 0.5f * width, 12 + height));
  g_assert_cmpint (colour_in_3d (screen, (ConiferVec3){ -10, 0, -5 }).red, <, 50);
  g_assert_cmpint (colour_in_3d (screen, test_beads_mm[0]).red, >, 90);
}

static void test_closing_while_turning (TestScreen *screen, gconstpointer unused) {
  double azimuth = 0;
  g_object_set (screen->viewer, "turning", TRUE, "presenting", TRUE, "maximised", "3d", NULL);
  test_settle (screen);
  g_object_get (screen->viewer, "azimuth", &azimuth, NULL);
  g_assert_cmpfloat (azimuth, !=, 30);
  g_assert_cmpint (gtk_widget_get_height (conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_3D)), ==,
                   620);
}

int main (int argc, char **argv) {
  test_screen_init (&argc, &argv);
  test_screen_add ("/exploring/crosshair-links-the-slices", test_crosshair_links_the_slices);
  test_screen_add ("/exploring/full-slice-replaces-the-preview", test_full_slice_replaces_the_preview);
  test_screen_add ("/exploring/zoom-and-pan", test_zoom_and_pan);
  test_screen_add ("/exploring/maximising", test_maximising);
  test_screen_add ("/exploring/keyboard-alone", test_keyboard_alone);
  test_screen_add ("/exploring/closing-while-turning", test_closing_while_turning);
  test_screen_add ("/exploring/levels-follow-or-lock", test_levels_follow_or_lock);
  test_screen_add ("/exploring/dragging-the-histogram", test_dragging_the_histogram);
  test_screen_add ("/exploring/levels-from-a-slice", test_levels_from_a_slice);
  test_screen_add ("/exploring/typing-levels", test_typing_levels);
  test_screen_add ("/exploring/orbiting-follows-the-hand", test_orbiting_follows_the_hand);
  test_screen_add ("/exploring/editing-the-transfer-function", test_editing_the_transfer_function);
  return g_test_run ();
}
