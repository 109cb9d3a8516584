/* The projection browser's sinograms, axis and plots of the scanner. */
#include "steps.h"

#include "app/pages/plot.h"
#include "app/viewer/panes/image-pane-private.h"
#include "support/flawed-scans.h"

enum { VIEWS = 120, MIDDLE_ROW = 43 };

static ConiferImage *await_sinogram (GtkWidget *pane, const char *title) {
  const ConiferImage *image = NULL;
  WAIT_UNTIL (steps_has_title (pane, title)
              && (image = conifer_image_pane_get_image (CONIFER_IMAGE_PANE (pane)))
              && image->height == VIEWS);
  return conifer_image_ref (image);
}

static double largest_magnitude (const ConiferImage *image) {
  double largest = 0;
  for (int i = 0; i < image->width * image->height; i++)
    largest = fmax (largest, fabsf (image->values[i]));
  return largest;
}

/* No volume explains a row that passes above it, so there the residual is the measurement itself. */
static void test_residual_sinogram (Fixture *fixture) {
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS "--size 48,48,16"))
    return;
  GtkWidget *page = driver_find (fixture->window, "projection_page"), *pane = driver_find (page, "pane");
  GtkAdjustment *row = gtk_range_get_adjustment (GTK_RANGE (driver_find_type (page, GTK_TYPE_SCALE)));
  steps_reconstruct (fixture);
  driver_press ("alt+1");
  driver_click (driver_find (page, "sinograms"));
  WAIT_UNTIL (driver_shows_text (page, "Row "));
  gtk_adjustment_set_value (row, 16);
  driver_click (driver_find (page, "corrected"));
  g_autoptr (ConiferImage) measured = await_sinogram (pane, "Line integrals");
  driver_click (driver_find (page, "residual"));
  g_autoptr (ConiferImage) above = await_sinogram (pane, "Residual");
  g_autoptr (ConiferImage) difference = conifer_image_subtract (above, measured);
  g_assert_cmpfloat (largest_magnitude (measured), >, 0.5);
  g_assert_cmpfloat (largest_magnitude (difference), <, 0.002);

  /* Through the body, whose line integral is 0.8 or more, every view is explained. */
  gtk_adjustment_set_value (row, MIDDLE_ROW);
  WAIT_UNTIL (conifer_image_pane_get_image (CONIFER_IMAGE_PANE (pane)) != above);
  g_autoptr (ConiferImage) within = await_sinogram (pane, "Residual");
  for (int view = 0; view < VIEWS; view++)
    g_assert_cmpfloat (fabsf (conifer_image_value_at (within, (ConiferVec2){ 49, view })), <, 0.06);

  driver_move (pane, driver_point_in (pane, 0.995, 0.997));
  g_autofree char *readout = conifer_image_pane_get_readout (CONIFER_IMAGE_PANE (pane));
  g_autofree char *corner = g_strdup_printf ("Column %d, view %d", within->width - 1, VIEWS - 1);
  g_assert_true (g_str_has_suffix (readout, corner));
}

/* The axis passes through column 49.25 at row 43, and its top leans 1.5 degrees toward higher columns. */
static void test_axis (Fixture *fixture) {
  static const char *const kinds[][2] = { { "raw", "As stored" }, { "corrected", "Line integrals" } };
  if (!steps_open_shared (fixture, "beads", BEADS_FLAGS))
    return;
  GtkWidget *page = driver_find (fixture->window, "projection_page"), *pane = driver_find (page, "pane");
  const ConiferImagePanePrivate *drawn = conifer_image_pane_private (CONIFER_IMAGE_PANE (pane));
  for (size_t i = 0; i < G_N_ELEMENTS (kinds); i++) {
    driver_click (driver_find (page, kinds[i][0]));
    WAIT_UNTIL (steps_has_title (pane, kinds[i][1]) && drawn->has_guide);
    g_assert_cmpfloat (drawn->guide[1].y - drawn->guide[0].y, >, MIDDLE_ROW);
    for (int end = 0; end < 2; end++)
      g_assert_cmpfloat_with_epsilon (
          drawn->guide[end].x, 49.25 + (MIDDLE_ROW - drawn->guide[end].y) * tan (1.5 * G_PI / 180), 0.01);
  }
}

static void test_scanner_plots (Fixture *fixture) {
  g_autoptr (TestFlawedScan) scan =
      test_flawed_scan_new ((TestFlaws){ .gains = 0.02, .levels = 0.03, .jitter = 1 });
  g_autofree char *path = steps_path (fixture, "flawed.raw");
  test_flawed_scan_write (scan, path);
  g_autoptr (ConiferSettings) settings = steps_settings (
      TEST_FLAWED_FLAGS
      "--method mbir --strength 1 --iterations 3 --devices cpu --self-check off --shifts auto");
  conifer_window_open (fixture->window, CONIFER_OPEN_ANYTHING, path, settings, FALSE);
  steps_await_outlook (fixture);
  GtkWidget *page = driver_find (fixture->window, "projection_page");
  driver_click (driver_find (page, "scanner"));
  WAIT_UNTIL (driver_shows_text (page, "No movement or flaw"));
  steps_reconstruct (fixture);
  driver_press ("alt+1");
  WAIT_UNTIL (driver_shows_text (page, "Gains differ by"));
  static const char *const plots[] = { "sideways", "upright", "levels" };
  for (size_t i = 0; i < G_N_ELEMENTS (plots); i++)
    g_assert_cmpuint (conifer_plot_count_points (CONIFER_PLOT (driver_find (page, plots[i]))), ==,
                      TEST_FLAWED_VIEWS);
  const ConiferImage *map = conifer_image_pane_get_image (CONIFER_IMAGE_PANE (driver_find (page, "gains")));
  double agreement = 0, whole = 0;
  for (int i = 0; i < map->width * map->height; i++) {
    agreement -= map->values[i] / 100 * scan->gains[i]; /* a bright pixel takes from the line integral */
    whole += scan->gains[i] * scan->gains[i];
  }
  g_assert_cmpfloat_with_epsilon (agreement / whole, 0.75, 0.35);
}

int main (int argc, char **argv) {
  driver_init (&argc, &argv);
  driver_add_test ("/browsing/residual-sinogram", test_residual_sinogram);
  driver_add_test ("/browsing/axis", test_axis);
  driver_add_test ("/browsing/scanner-plots", test_scanner_plots);
  return driver_run ();
}
