/* What the viewer draws. It runs with desktop GL, with GLES, with no GL and at twice the resolution. */
#include "app/viewer/grab.h"
#include "app/viewer/panes/figure.h"
#include "app/viewer/panes/image-pane.h"
#include "app/viewer/scene.h"
#include "beads.h"
#include "screen.h"

enum { BODY_GREY = 102, BEAD_GREY = 255 };

/* Counted from the pane's middle, so as not to trust the viewer's own idea of where things are. */
static graphene_point_t from_middle (GtkWidget *pane, double right, double up) {
  return GRAPHENE_POINT_INIT ((float) (gtk_widget_get_width (pane) / 2.0 + right),
                              (float) (gtk_widget_get_height (pane) / 2.0 - up));
}

/* A bead of this radius, or none, lies 12 mm from the middle in a direction. */
static void check_bead (TestScreen *screen, ConiferPane pane, double scale, ConiferVec2 way,
                        double radius_mm) {
  GtkWidget *widget = conifer_viewer_get_pane (screen->viewer, pane);
  double inside_mm = radius_mm > 0 ? radius_mm - 0.6 : 1.4, outside_mm = radius_mm + 0.6;
  graphene_point_t inside = from_middle (widget, scale * (12 * way.x + inside_mm * way.y),
                                         scale * (12 * way.y + inside_mm * way.x));
  graphene_point_t outside = from_middle (widget, scale * (12 * way.x + outside_mm * way.y),
                                          scale * (12 * way.y + outside_mm * way.x));

  g_assert_cmpfloat_with_epsilon (test_colour_at (screen, pane, inside).green,
                                  radius_mm > 0 ? BEAD_GREY : BODY_GREY, 12);
  g_assert_cmpfloat_with_epsilon (test_colour_at (screen, pane, outside).green, BODY_GREY, 12);
}

static void test_beads_in_slices (TestScreen *screen, gconstpointer unused) {
  static const struct {
    ConiferPane pane;
    double height_mm, right_radius_mm, top_radius_mm;
  } slices[] = { { CONIFER_PANE_XY, 46.5, 4, 3 },
                 { CONIFER_PANE_XZ, 44.5, 4, 2 },
                 { CONIFER_PANE_YZ, 44.5, 3, 2 } };

  g_object_set (screen->viewer, "shows-crosshair", FALSE, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (slices); i++) {
    ConiferPane pane = slices[i].pane;
    double scale =
        gtk_widget_get_height (conifer_viewer_get_pane (screen->viewer, pane)) / slices[i].height_mm;
    check_bead (screen, pane, scale, (ConiferVec2){ 1, 0 }, slices[i].right_radius_mm);
    check_bead (screen, pane, scale, (ConiferVec2){ 0, 1 }, slices[i].top_radius_mm);
    check_bead (screen, pane, scale, (ConiferVec2){ -1, 0 }, 0);
    check_bead (screen, pane, scale, (ConiferVec2){ 0, -1 }, 0);
  }
}

static void test_beads_in_3d (TestScreen *screen, gconstpointer unused) {
  GtkWidget *pane = conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_3D);
  if (!test_has_gl ()) {
    g_autofree char *note = NULL;
    g_object_get (screen->viewer, "upload-note", &note, NULL);
    g_assert_true (g_str_has_prefix (note, "There is no 3D view: "));
    test_assert_property (screen, "upload", "none");
    return;
  }

  gtk_drop_down_set_selected (GTK_DROP_DOWN (test_find (screen, "rendering")), 1);
  test_click (screen, "automatic");
  g_object_set (screen->viewer, "azimuth", 0.0, NULL);
  g_autoptr (GdkTexture) picture = conifer_viewer_grab (screen->viewer, CONIFER_PANE_3D);
  double reach =
      12 * 1.1 * gtk_widget_get_height (pane) / conifer_vec3_length ((ConiferVec3){ 48.5, 46.5, 44.5 });

  test_assert_property (screen, "upload", "host");
  g_assert_cmpint (test_colour_in (screen, picture, from_middle (pane, reach, 0)).red, ==, BEAD_GREY);
  g_assert_cmpint (test_colour_in (screen, picture, from_middle (pane, 0, reach)).red, ==, BEAD_GREY);
  g_assert_cmpint (test_colour_in (screen, picture, from_middle (pane, -reach, 0)).red, ==, BODY_GREY);
  g_assert_cmpint (test_colour_in (screen, picture, from_middle (pane, 0, -reach)).red, ==, BODY_GREY);
  for (int bead = 0; bead < 3; bead++)
    g_assert_cmpint (
        test_colour_in (screen, picture,
                        conifer_viewer_locate (screen->viewer, CONIFER_PANE_3D, test_beads_mm[bead]))
            .red,
        ==, BEAD_GREY);
}

static void test_colours_keep_their_channels (TestScreen *screen, gconstpointer unused) {
  g_object_set (screen->viewer, "colour-map", "viridis", NULL);
  ConiferColour top = test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 12, 1, 0 });
  g_assert_cmphex (top.red << 16 | top.green << 8 | top.blue, ==, 0xfde725);

  if (test_has_gl ()) {
    /* The first transfer function shows an amber bead through the body's blue glass. */
    test_sharpen (screen);
    ConiferColour bead = test_colour_at_mm (screen, CONIFER_PANE_3D, test_beads_mm[0]);
    ConiferColour body = test_colour_at_mm (screen, CONIFER_PANE_3D, (ConiferVec3){ -10, 0, -5 });
    g_assert_cmpint (bead.red, >, bead.blue + 25);
    g_assert_cmpint (body.blue, >, body.red + 15);
  }
}

static void test_value_under_the_pointer (TestScreen *screen, gconstpointer unused) {
  test_point_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 12, 1, 0 });
  test_assert_readout (screen, CONIFER_PANE_XY, "0.05000 /mm\nx 12.00  y 1.00  z 0.00 mm");
  test_point_at_mm (screen, CONIFER_PANE_YZ, (ConiferVec3){ 0, -7.5, 3 });
  test_assert_readout (screen, CONIFER_PANE_YZ, "0.02000 /mm\nx 0.00  y −7.50  z 3.00 mm");
  test_assert_readout (screen, CONIFER_PANE_XY, NULL);
  test_point_at_mm (screen, CONIFER_PANE_XZ, (ConiferVec3){ 27, 0, 0 });
  test_assert_readout (screen, CONIFER_PANE_XZ, NULL);
}

static void test_scale_bar (TestScreen *screen, gconstpointer unused) {
  GtkWidget *pane = conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_XY);
  float end = (float) gtk_widget_get_width (pane) - 8, y = (float) gtk_widget_get_height (pane) - 9.5f;
  float ten_mm = 10 * (float) gtk_widget_get_height (pane) / 46.5f;
  g_assert_cmpint (test_colour_at (screen, CONIFER_PANE_XY, GRAPHENE_POINT_INIT (end - ten_mm + 1, y)).red, >,
                   200);
  g_assert_cmpint (test_colour_at (screen, CONIFER_PANE_XY, GRAPHENE_POINT_INIT (end - ten_mm - 1, y)).red, <,
                   30);
}

static void keep_picture (ConiferViewer *viewer, const char *name, GdkTexture *picture, GdkTexture **kept) {
  g_assert_cmpstr (name, ==, "views.png");
  *kept = g_object_ref (picture);
}

static void test_saved_picture (TestScreen *screen, gconstpointer unused) {
  GtkWidget *all = conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_ALL);
  g_autoptr (GdkTexture) picture = NULL;
  g_signal_connect (screen->viewer, "save-picture", G_CALLBACK (keep_picture), (gpointer) &picture);
  gtk_widget_activate_action (GTK_WIDGET (screen->viewer), "viewer.save-picture", "u", CONIFER_PANE_ALL);

  graphene_point_t bead = conifer_viewer_locate (screen->viewer, CONIFER_PANE_YZ, (ConiferVec3){ 0, 12, 1 });
  g_assert_cmpint (gdk_texture_get_width (picture), ==, 900L * gtk_widget_get_scale_factor (all));
  g_assert_true (gtk_widget_compute_point (conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_YZ), all,
                                           &bead, &bead));
  g_assert_cmpint (test_colour_in (screen, picture, bead).red, ==, BEAD_GREY);
}

static void keep_result (GObject *source, GAsyncResult *result, gpointer kept) {
  *(GAsyncResult **) kept = g_object_ref (result);
}

static GdkTexture *draw_figure (TestScreen *screen, ConiferFigure figure, GError **error) {
  g_autoptr (GAsyncResult) result = NULL;
  conifer_figure_draw_async (screen->viewer, &figure, NULL, keep_result, (gpointer) &result);
  while (!result)
    g_main_context_iteration (NULL, TRUE);
  return conifer_figure_draw_finish (result, error);
}

/* In the picture's own pixels. */
static ConiferColour pixel_of (TestScreen *screen, GdkTexture *picture, double x, double y) {
  double scale = gtk_widget_get_scale_factor (GTK_WIDGET (screen->viewer));
  return test_colour_in (screen, picture, GRAPHENE_POINT_INIT ((float) (x / scale), (float) (y / scale)));
}

/* Three inches at 288 dots each, of a slice that is 48.5 by 46.5 mm. */
static void test_figure (TestScreen *screen, gconstpointer unused) {
  g_autoptr (GError) error = NULL;
  g_autoptr (GdkTexture) slice = draw_figure (screen, (ConiferFigure){ CONIFER_PANE_XY, 76.2, 288 }, &error);
  double per_mm = gdk_texture_get_height (slice) / 46.5, x = 432, y = gdk_texture_get_height (slice) / 2.0;
  g_assert_cmpint (gdk_texture_get_width (slice), ==, 864);
  g_assert_cmpfloat_with_epsilon (per_mm, 864 / 48.5, 0.05);
  g_assert_cmpint (pixel_of (screen, slice, x + 15 * per_mm, y).red, ==, BEAD_GREY);
  g_assert_cmpint (pixel_of (screen, slice, x, y - 14 * per_mm).red, ==, BEAD_GREY);
  g_assert_cmpint (pixel_of (screen, slice, x - 12 * per_mm, y).red, ==, BODY_GREY); /* no crosshair */
  g_assert_cmpint (pixel_of (screen, slice, 864 - 24 - 10 * per_mm + 3, 2 * y - 28).red, >,
                   200); /* a bar of 10 mm */
  g_assert_cmpint (pixel_of (screen, slice, 864 - 24 - 10 * per_mm - 3, 2 * y - 28).red, <, 30);

  /* A ruler with its label above it, and no handles even while it is being edited. */
  ConiferScene *scene = conifer_viewer_get_scene (screen->viewer);
  g_object_set (screen->viewer, "tool", "ruler", NULL);
  scene->selected = (int) conifer_worksheet_add (
      scene->worksheet,
      &(ConiferGauge){
          CONIFER_GAUGE_RULER, NULL, { { -10, -10, 0 }, { 10, -10, 0 } }, { 1, 0, 0 }, { 0, 1, 0 } });
  conifer_scene_changed (scene, CONIFER_CHANGE_SHAPES);
  test_catch_up (screen);
  g_autoptr (GdkTexture) ruled =
      draw_figure (screen, (ConiferFigure){ CONIFER_PANE_XY, 76.2, 288, TRUE }, &error);
  g_assert_cmpint (pixel_of (screen, ruled, x, y + 10 * per_mm).red, ==, 255);
  g_assert_cmpint (pixel_of (screen, ruled, x, y + 10 * per_mm - 25).blue, <, 60);
  g_assert_cmpint (pixel_of (screen, ruled, x + 10 * per_mm + 9, y + 10 * per_mm).red, ==, BODY_GREY);

  g_object_set (screen->viewer, "azimuth", 0.0, "maximised", "xy", NULL);
  g_autoptr (GdkTexture) solid = draw_figure (screen, (ConiferFigure){ CONIFER_PANE_3D, 50.8, 96 }, &error);
  g_assert_cmpint (solid != NULL, ==, test_has_gl ());
  if (!solid)
    return;
  double reach = 12 * 1.1 * 192 / conifer_vec3_length ((ConiferVec3){ 48.5, 46.5, 44.5 });
  ConiferColour above = pixel_of (screen, solid, 96, 96 - reach),
                below = pixel_of (screen, solid, 96, 96 + reach);
  g_assert_cmpint (above.red, >, above.blue);
  g_assert_cmpint (below.red, <, below.blue);
}

static ConiferColour green_on_the_left (const void *grid, int column, int row, int slice) {
  ConiferVec3 offset_mm =
      conifer_vec3_sub (conifer_grid_voxel_mm (grid, column, row, slice), (ConiferVec3){ -10, -2, 2 });
  return (ConiferColour){ 0, 255, 0, conifer_vec3_length (offset_mm) < 5 ? 255 : 0 };
}

static ConiferColour sharp_colour (TestScreen *screen, ConiferVec3 point_mm) {
  g_autoptr (GdkTexture) picture = conifer_viewer_grab (screen->viewer, CONIFER_PANE_3D);
  return test_colour_in (screen, picture, conifer_viewer_locate (screen->viewer, CONIFER_PANE_3D, point_mm));
}

static void test_overlay_box_and_planes (TestScreen *screen, gconstpointer unused) {
  ConiferScene *scene = conifer_viewer_get_scene (screen->viewer);
  ConiferGrid *grid = g_memdup2 (conifer_scene_grid (scene), sizeof *grid);
  g_autoptr (ConiferOverlay) overlay =
      conifer_overlay_new (grid, green_on_the_left, grid, g_free, NULL, NULL);
  conifer_scene_set_overlay (scene, overlay);
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ -10, -5, 0 }).green, >, 200);
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ -10, 5, 0 }).green, ==,
                   BODY_GREY);
  if (!test_has_gl ())
    return;
  ConiferColour painted = sharp_colour (screen, (ConiferVec3){ -10, -2, 2 });
  g_assert_cmpint (painted.green, >, painted.red + 60);

  conifer_scene_set_overlay (scene, NULL);
  scene->look.trimmed[0][1] = 0.45;
  conifer_scene_changed (scene, CONIFER_CHANGE_LOOK);
  g_assert_cmpint (sharp_colour (screen, (ConiferVec3){ 14, 0, 0 }).red, <, 70);
  int without = sharp_colour (screen, (ConiferVec3){ -8, 0, -12 }).red;
  g_object_set (screen->viewer, "shows-planes", TRUE, NULL);
  g_assert_cmpint (sharp_colour (screen, (ConiferVec3){ -8, 0, -12 }).red, >, without + 20);
}

static void test_linked_image_panes (TestScreen *screen, gconstpointer unused) {
  g_autoptr (ConiferImage) image = conifer_image_new (3, 2, (float[]){ 0, 1, 2, 3, 4, 5 });
  GtkWidget *row = g_object_new (GTK_TYPE_BOX, "homogeneous", TRUE, NULL);
  ConiferImagePane *panes[2];
  for (int i = 0; i < 2; i++) {
    panes[i] = CONIFER_IMAGE_PANE (conifer_image_pane_new ());
    conifer_image_pane_set_image (panes[i], image);
    gtk_box_append (GTK_BOX (row), GTK_WIDGET (panes[i]));
  }
  conifer_image_pane_link (panes[0], panes[1]);
  gtk_window_set_child (screen->window, row);
  test_settle (screen);

  test_drag (screen, GTK_WIDGET (panes[1]), 1, GRAPHENE_POINT_INIT (375, 235),
             GRAPHENE_POINT_INIT (225, 310));
  test_point_at (screen, GTK_WIDGET (panes[0]), GRAPHENE_POINT_INIT (225, 310));
  g_autofree char *readout = conifer_image_pane_get_readout (panes[0]);
  g_assert_cmpstr (readout, ==, "2.000 \nColumn 2, row 0");
}

/* Two views of three columns, each of which must fill its sixth of the pane. */
static void test_sinogram_is_stretched (TestScreen *screen, gconstpointer unused) {
  g_autoptr (ConiferImage) image = conifer_image_new (3, 2, (float[]){ 0, 1, 2, 3, 4, 5 });
  ConiferImagePane *pane = CONIFER_IMAGE_PANE (conifer_image_pane_new ());
  image->bounds.width = 3000;
  conifer_image_pane_set_sinogram (pane, TRUE);
  conifer_image_pane_set_smooth (pane, FALSE);
  conifer_image_pane_set_image (pane, image);
  gtk_window_set_child (screen->window, GTK_WIDGET (pane));
  test_settle (screen);

  g_autoptr (GdkTexture) picture = conifer_grab_widget (GTK_WIDGET (pane));
  g_assert_cmpint (test_colour_in (screen, picture, GRAPHENE_POINT_INIT (450, 10)).red, ==, 51);
  g_assert_cmpint (test_colour_in (screen, picture, GRAPHENE_POINT_INIT (450, 610)).red, ==, 204);
  test_point_at (screen, GTK_WIDGET (pane), GRAPHENE_POINT_INIT (890, 320));
  g_autofree char *readout = conifer_image_pane_get_readout (pane);
  g_assert_cmpstr (readout, ==, "5.000 \nColumn 2, view 1");
}

/* As when a picture is saved while the player runs. */
static void test_grabbing_before_a_frame (TestScreen *screen, gconstpointer unused) {
  g_object_set (screen->viewer, "colour-map", "inverted", NULL);
  g_autoptr (GdkTexture) picture =
      conifer_grab_widget (conifer_viewer_get_pane (screen->viewer, CONIFER_PANE_XY));
  graphene_point_t body = conifer_viewer_locate (screen->viewer, CONIFER_PANE_XY, (ConiferVec3){ -8, -8, 0 });
  g_assert_nonnull (picture);
  g_assert_cmpint (test_colour_in (screen, picture, body).red, ==, 255 - BODY_GREY);
}

int main (int argc, char **argv) {
  test_screen_init (&argc, &argv);
  test_screen_add ("/pictures/beads-in-slices", test_beads_in_slices);
  test_screen_add ("/pictures/beads-in-3d", test_beads_in_3d);
  test_screen_add ("/pictures/colours-keep-their-channels", test_colours_keep_their_channels);
  test_screen_add ("/pictures/value-under-the-pointer", test_value_under_the_pointer);
  test_screen_add ("/pictures/scale-bar", test_scale_bar);
  test_screen_add ("/pictures/saved-picture", test_saved_picture);
  test_screen_add ("/pictures/figure", test_figure);
  test_screen_add ("/pictures/overlay-box-and-planes", test_overlay_box_and_planes);
  test_screen_add ("/pictures/linked-image-panes", test_linked_image_panes);
  test_screen_add ("/pictures/sinogram-is-stretched", test_sinogram_is_stretched);
  test_screen_add ("/pictures/grabbing-before-a-frame", test_grabbing_before_a_frame);
  return g_test_run ();
}
