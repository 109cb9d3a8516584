/* What the window shows of the beads, whose places and values are known. */
#include "steps.h"

#include "app/viewer/legends.h"
#include "app/viewer/panes/image-pane.h"

static gboolean reconstruct_beads (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return FALSE;
  steps_reconstruct (fixture);
  return TRUE;
}

static GtkWidget *pane_of (Fixture *fixture, ConiferPane pane) {
  return conifer_viewer_get_pane (fixture->viewer, pane);
}

/* Found from the pane's own size, not by asking the viewer where a point is. Right and up are in mm. */
static graphene_point_t on_screen (GtkWidget *pane, double right_mm, double up_mm) {
  double width = gtk_widget_get_width (pane), height = gtk_widget_get_height (pane),
         scale = MIN (width, height) / 48;
  return GRAPHENE_POINT_INIT ((float) (width / 2 + right_mm * scale), (float) (height / 2 - up_mm * scale));
}

static void assert_bead (GtkWidget *pane, double right_mm, double up_mm) {
  g_assert_cmpfloat (driver_brightness (pane, on_screen (pane, right_mm, up_mm)), >,
                     driver_brightness (pane, on_screen (pane, -right_mm, -up_mm)) + 0.25);
}

static void test_orientation (Fixture *fixture) {
  if (!reconstruct_beads (fixture))
    return;
  /* A little off the beads’ centres, where the crosshair is drawn. */
  assert_bead (pane_of (fixture, CONIFER_PANE_XY), 12, 2);
  assert_bead (pane_of (fixture, CONIFER_PANE_XY), -1, 12);
  assert_bead (pane_of (fixture, CONIFER_PANE_XZ), 12, 2);
  assert_bead (pane_of (fixture, CONIFER_PANE_XZ), -0.6, 12);
  assert_bead (pane_of (fixture, CONIFER_PANE_YZ), 12, 1);
  assert_bead (pane_of (fixture, CONIFER_PANE_YZ), -0.6, 12);
  /* The large bead, on +x, reaches where the middle one, on +y, does not. */
  GtkWidget *above = pane_of (fixture, CONIFER_PANE_XY);
  g_assert_cmpfloat (driver_brightness (above, on_screen (above, 14.5, 2)), >,
                     driver_brightness (above, on_screen (above, -2.5, 15)) + 0.25);
}

static double value_under_pointer (GtkWidget *pane, graphene_point_t point) {
  driver_move (pane, point);
  g_autofree char *readout = conifer_image_pane_get_readout (CONIFER_IMAGE_PANE (pane));
  g_assert_nonnull (readout);
  return g_ascii_strtod (readout, NULL);
}

static void test_pointer_and_ruler (Fixture *fixture) {
  if (!reconstruct_beads (fixture))
    return;
  GtkWidget *pane = pane_of (fixture, CONIFER_PANE_XY);
  g_assert_cmpfloat_with_epsilon (value_under_pointer (pane, on_screen (pane, 12.3, 0.3)), 0.05, 0.002);
  g_assert_cmpfloat_with_epsilon (value_under_pointer (pane, on_screen (pane, -12.3, 0.3)), 0.02, 0.002);

  driver_click (driver_find (fixture->viewer, "measure_tab"));
  driver_settle (fixture);
  driver_click (driver_find (fixture->viewer, "ruler_tool"));
  driver_settle (fixture);
  driver_drag (pane, on_screen (pane, 12, 0), on_screen (pane, 0, 12));
  driver_settle (fixture);
  driver_click (driver_find (fixture->viewer, "snaps"));
  WAIT_UNTIL (conifer_viewer_is_sharp (fixture->viewer));
  g_autofree char *table = conifer_viewer_measurements_csv (fixture->viewer);
  const char *length = strstr (table, ",length,");
  g_assert_nonnull (length);
  g_assert_cmpfloat_with_epsilon (g_ascii_strtod (length + strlen (",length,"), NULL), 12 * G_SQRT2, 0.4);
}

static void test_compare (Fixture *fixture) {
  if (!reconstruct_beads (fixture))
    return;
  g_assert_cmpuint (conifer_pins_get_all (fixture->models->pins)->len, ==, 1);
  driver_press ("ctrl+p");
  WAIT_UNTIL (conifer_pins_get_all (fixture->models->pins)->len == 2
              && conifer_pins_get_chosen (fixture->models->pins)->result);
  guint id = conifer_pins_get_chosen (fixture->models->pins)->id;

  /* Half a turn puts the large bead on the other side. */
  gboolean stale = FALSE;
  steps_type_setting (fixture, "angle-start", "200");
  g_object_get (fixture->viewer, "stale", &stale, NULL);
  g_assert_true (stale);
  steps_reconstruct (fixture);
  g_object_get (fixture->viewer, "stale", &stale, NULL);
  g_assert_false (stale);

  driver_click (GTK_WIDGET (
      gtk_list_box_get_row_at_index (GTK_LIST_BOX (driver_find (fixture->window, "pin_list/list")), 1)));
  WAIT_UNTIL (driver_shows_text (fixture->window, "First angle: 20 degrees → 200 degrees"));
  g_object_set (fixture->viewer, "compare", "difference", NULL);
  driver_settle (fixture);
  GtkWidget *pane = pane_of (fixture, CONIFER_PANE_XY);
  driver_move (pane, on_screen (pane, -12.3, 0.3));
  g_autofree char *readout = conifer_image_pane_get_readout (CONIFER_IMAGE_PANE (pane));
  g_assert_cmpfloat_with_epsilon (
      g_ascii_strtod (strstr (readout, "difference") + strlen ("difference"), NULL), 0.03, 0.003);

  gtk_widget_activate_action (GTK_WIDGET (fixture->window), "win.restore-pin", "u", id);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_ANGLE_START), ==, "20");
}

static void test_continue_from_pin (Fixture *fixture) {
  if (!reconstruct_beads (fixture))
    return;
  g_autoptr (ConiferSettings) settings =
      steps_settings (BEADS_FLAGS "--method sirt --start zero --iterations 1");
  conifer_document_replace_settings (fixture->models->document, settings, 0);
  gtk_widget_activate_action (GTK_WIDGET (fixture->window), "win.continue-pin", "u",
                              conifer_pins_get_chosen (fixture->models->pins)->id);
  WAIT_UNTIL (steps_shown (fixture)->iteration == 1 && !steps_shown (fixture)->is_fdk);
  /* One iteration from zero would give less than half of this. */
  g_assert_cmpfloat_with_epsilon (steps_shown (fixture)->slices[2]->pixels[23 * 48 + 35], 0.05, 0.003);
}

static const ConiferImage *await_image (GtkWidget *pane, int width, int height) {
  const ConiferImage *image = NULL;
  WAIT_UNTIL ((image = conifer_image_pane_get_image (CONIFER_IMAGE_PANE (pane))) && image->width == width
              && image->height == height);
  return image;
}

static void test_browser (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  const ConiferDatasetInfo *info =
      conifer_dataset_info (conifer_document_get_dataset (fixture->models->document));
  GtkWidget *page = driver_find (fixture->window, "projection_page"), *pane = driver_find (page, "pane");
  g_assert_cmpfloat (await_image (pane, info->columns, info->rows)->values[0], ==, 50000);

  /* The body's diameter is 40 mm at 0.02 /mm, and no ray meets more than two beads. */
  driver_click (driver_find (page, "corrected"));
  WAIT_UNTIL (await_image (pane, info->columns, info->rows)->values[0] < 1);
  g_assert_cmpfloat_with_epsilon (
      conifer_image_value_at (await_image (pane, info->columns, info->rows), (ConiferVec2){ 49, 43 }), 0.8,
      0.01);
  driver_click (driver_find (page, "playing"));
  WAIT_UNTIL (!driver_shows_text (page, "View 0 ") && !driver_shows_text (page, "View 1 "));
  driver_click (driver_find (page, "playing"));

  steps_reconstruct (fixture);
  driver_press ("alt+1");
  driver_click (driver_find (page, "residual"));
  WAIT_UNTIL (
      fabsf (conifer_image_value_at (await_image (pane, info->columns, info->rows), (ConiferVec2){ 49, 43 }))
      < 0.04);
  driver_click (driver_find (page, "sinograms"));
  await_image (pane, info->columns, info->views);
}

/* Steep edges score high. */
static double sharpness (const ConiferImage *image) {
  double sum = 0;
  for (int i = 1; i < image->width * image->height; i++)
    sum += pow (image->values[i] - image->values[i - 1], 2);
  return sum;
}

static void test_dragging_and_sweeping (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  GtkWidget *page = driver_find (fixture->window, "trial_page"), *pane = driver_find (page, "after");
  GtkWidget *slider = driver_find_type (steps_show_setting (fixture, "centre"), GTK_TYPE_SCALE);
  driver_drag (slider, driver_point_in (slider, 0.5, 0.5), driver_point_in (slider, 0.8, 0.5));
  g_autofree char *dragged = g_strdup_printf ("Centre %s ", steps_setting (fixture, CONIFER_KEY_CENTRE));
  WAIT_UNTIL (steps_has_title (pane, dragged));
  g_assert_true (gtk_widget_get_mapped (pane));
  /* Just inside the body, whose edge a wrong centre smears over millimetres. */
  const ConiferVec2 rim_mm = { -18.5, 0.5 };
  g_assert_cmpfloat (conifer_image_value_at (await_image (pane, 48, 48), rim_mm), <, 0.017);

  /* The whole drag is one step. */
  driver_press ("ctrl+z");
  WAIT_UNTIL (steps_has_title (pane, "Centre 49.25 "));
  g_assert_cmpfloat_with_epsilon (conifer_image_value_at (await_image (pane, 48, 48), rim_mm), 0.02, 0.001);

  steps_type_setting (fixture, "centre", "47.25");
  steps_await_outlook (fixture);
  driver_click (driver_find (page, "sweeping"));
  WAIT_UNTIL (driver_shows_text (page, "Click the best"));
  GtkWidget *best = NULL;
  double most = 0;
  for (GtkWidget *button = gtk_widget_get_first_child (driver_find (page, "sheet/grid")); button;
       button = gtk_widget_get_next_sibling (button)) {
    double score = sharpness (
        conifer_image_pane_get_image (CONIFER_IMAGE_PANE (gtk_button_get_child (GTK_BUTTON (button)))));
    best = score > most ? button : best;
    most = MAX (most, score);
  }
  driver_click (best);
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_CENTRE), ==, "49.25");
  WAIT_UNTIL (gtk_widget_get_mapped (pane));
  g_assert_true (gtk_toggle_button_get_active (GTK_TOGGLE_BUTTON (driver_find (page, "single"))));
}

/* On a measured scan, since the beads have no rings to remove. */
static void test_every_tuning_slider (Fixture *fixture) {
  static const ConiferKey keys[] = { CONIFER_KEY_TILT, CONIFER_KEY_FILTER, CONIFER_KEY_RINGS,
                                     CONIFER_KEY_BEAM_HARDENING };
  if (!steps_open_shared (fixture, "printed_cylinder",
                          "--source-axis 308.7 --source-detector 457.7 --pixel 0.7405 --centre 85.9 --tilt 0 "
                          "--direction reversed --view-stride 4 --size 48,48,4 --voxel 1 --devices cpu"))
    return;
  GtkWidget *pane = driver_find (fixture->window, "trial_page/after");
  driver_press ("alt+2");
  for (size_t i = 0; i < G_N_ELEMENTS (keys); i++) {
    g_autoptr (ConiferImage) before = conifer_image_ref (await_image (pane, 48, 48));
    GtkWidget *row = steps_show_setting (fixture, conifer_setting_info (keys[i])->name);
    gtk_widget_grab_focus (driver_find_type (row, GTK_TYPE_SCALE));
    driver_press ("End");
    WAIT_UNTIL (sharpness (await_image (pane, 48, 48)) != sharpness (before));
  }
}

static void test_sweeping_the_strength (Fixture *fixture) {
  steps_open_demonstration (fixture, "--iterations 4");
  gtk_widget_activate_action (GTK_WIDGET (fixture->window), "win.sweep", "s", "strength");
  GtkWidget *grid = driver_find (fixture->window, "sheet/grid");
  WAIT_UNTIL (driver_shows_text (fixture->window, "Click the best"));
  g_assert_cmpfloat (
      sharpness (await_image (gtk_button_get_child (GTK_BUTTON (gtk_widget_get_first_child (grid))), 32, 32)),
      >,
      1.2
          * sharpness (
              await_image (gtk_button_get_child (GTK_BUTTON (gtk_widget_get_last_child (grid))), 32, 32)));
}

static void test_region (Fixture *fixture) {
  if (!reconstruct_beads (fixture))
    return;
  driver_press ("ctrl+b");
  driver_settle (fixture);
  GtkWidget *pane = pane_of (fixture, CONIFER_PANE_XY), *bar = driver_find (fixture->window, "region_bar");
  driver_drag (pane, conifer_viewer_locate (fixture->viewer, CONIFER_PANE_XY, (ConiferVec3){ -24, 0, 0 }),
               conifer_viewer_locate (fixture->viewer, CONIFER_PANE_XY, (ConiferVec3){ 4, 0, 0 }));
  WAIT_UNTIL (driver_shows_text (bar, "20 × 48 × 48"));
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_SIZE), ==, "48,48,48");

  /* A pixel of 1.3 mm, magnified 2.5 times. */
  driver_click (driver_find (bar, "full_resolution"));
  driver_click (driver_find (bar, "=Use Region"));
  g_assert_cmpstr (steps_setting (fixture, CONIFER_KEY_VOXEL), ==, "0.52");
  steps_reconstruct (fixture);
  const ConiferGrid *grid = &steps_shown (fixture)->grid;
  g_assert_cmpfloat_with_epsilon (grid->centre_mm.x, 14, 0.5);
  g_assert_cmpfloat_with_epsilon (grid->size[0] * grid->voxel_mm, 20, 0.8);
}

static void assert_unit (Fixture *fixture, const char *unit) {
  GtkWidget *pane = pane_of (fixture, CONIFER_PANE_XY);
  driver_move (pane, driver_point_in (pane, 0.5, 0.5));
  g_autofree char *readout = conifer_image_pane_get_readout (CONIFER_IMAGE_PANE (pane));
  WAIT_UNTIL (conifer_viewer_is_sharp (fixture->viewer));
  g_autofree char *table = conifer_viewer_measurements_csv (fixture->viewer);
  g_autofree char *scale = conifer_format_length (20, &steps_shown (fixture)->grid);
  const char *const texts[] = { readout, table, scale };
  for (size_t i = 0; i < G_N_ELEMENTS (texts); i++) {
    g_assert_nonnull (strstr (texts[i], unit));
    g_assert_null (strstr (texts[i], g_str_equal (unit, "px") ? "mm" : "px"));
  }
  g_assert_true (steps_has_title (pane, unit));
}

static void test_no_pixel_size (Fixture *fixture) {
  g_autofree char *path = steps_path (fixture, "volume.tif");
  steps_open_small_scan (fixture, "--centre 23.5");
  steps_reconstruct (fixture);
  GtkWidget *pane = pane_of (fixture, CONIFER_PANE_XY);
  driver_click (driver_find (fixture->viewer, "measure_tab"));
  driver_settle (fixture);
  driver_click (driver_find (fixture->viewer, "ruler_tool"));
  driver_settle (fixture);
  driver_drag (pane, on_screen (pane, 12, 0), on_screen (pane, 0, 12));
  assert_unit (fixture, "px");
  g_assert_true (driver_shows_text (steps_show_setting (fixture, "voxel"), "px"));
  g_assert_true (driver_shows_text (steps_show_setting (fixture, "grey-range"), "1/px"));
  g_assert_true (conifer_run_save (conifer_reconstruction_get_run (fixture->models->reconstruction),
                                   (ConiferDestination){ path }, NULL, NULL, NULL));

  steps_type_setting (fixture, "pixel", "1.5");
  steps_reconstruct (fixture);
  assert_unit (fixture, "mm");
  g_assert_true (driver_shows_text (steps_show_setting (fixture, "voxel"), "mm"));

  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, path, NULL, FALSE);
  WAIT_UNTIL (driver_shows_text (fixture->window, "voxels of 1 px") && steps_shown (fixture));
  driver_settle (fixture);
  assert_unit (fixture, "px");
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/exploring/orientation", test_orientation);
  driver_add_test ("/exploring/pointer-and-ruler", test_pointer_and_ruler);
  driver_add_test ("/exploring/compare", test_compare);
  driver_add_test ("/exploring/continue-from-pin", test_continue_from_pin);
  driver_add_test ("/exploring/browser", test_browser);
  driver_add_test ("/exploring/dragging-and-sweeping", test_dragging_and_sweeping);
  driver_add_test ("/exploring/every-tuning-slider", test_every_tuning_slider);
  driver_add_test ("/exploring/sweeping-the-strength", test_sweeping_the_strength);
  driver_add_test ("/exploring/region", test_region);
  driver_add_test ("/exploring/no-pixel-size", test_no_pixel_size);
  return driver_run ();
}
