#include "prepare/alignment/axis-fit.h"
#include "support/raw-scans.h"

typedef enum { SAMPLE, HEAD, PINE_CONE, WIDE_SAMPLE, BALL, NOTHING } Subject;

typedef struct {
  const char *name;
  ConiferBeam beam;
  Subject subject;
  int n_views;
  double step_deg, centre_column, tilt_deg;
  double cone_widths; /* the source's distance from the detector, in its widths; 0 for 4 */
  int columns, rows;  /* 0 for 128 and 112 */
} Case;

static const Case CASES[] = {
  { "full", CONIFER_BEAM_CONE, SAMPLE, 120, 3, 66.8, 1.2 },
  { "full-reversed", CONIFER_BEAM_CONE, HEAD, 120, -3, 58.25, -0.7 },
  { "full-wide-cone", CONIFER_BEAM_CONE, PINE_CONE, 120, 3, 61.6, 0.5, 1.6 },
  { "full-leaning", CONIFER_BEAM_CONE, SAMPLE, 90, 4, 64.1, -5 },
  { "full-truncated", CONIFER_BEAM_CONE, WIDE_SAMPLE, 180, 2, 60.4, 0.8 },
  { "full-offset", CONIFER_BEAM_CONE, WIDE_SAMPLE, 180, 2, 24.3, 0.6 },
  { "short", CONIFER_BEAM_CONE, SAMPLE, 134, 1.5, 67.3, 1 },
  { "short-reversed", CONIFER_BEAM_CONE, HEAD, 134, -1.5, 60.7, -1.5 },
  { "short-pine-cone", CONIFER_BEAM_CONE, PINE_CONE, 134, 1.5, 65.45, 0.4 },
  { "short-wide-cone", CONIFER_BEAM_CONE, SAMPLE, 146, 1.5, 62.2, -0.8, 2 },
  { "parallel", CONIFER_BEAM_PARALLEL, SAMPLE, 90, 2, 69.6, 0.9 },
  { "parallel-head", CONIFER_BEAM_PARALLEL, HEAD, 120, 1.5, 57.15, -1.3 },
  { "parallel-closed", CONIFER_BEAM_PARALLEL, PINE_CONE, 91, 2, 63.5, 0 },
  { "parallel-full", CONIFER_BEAM_PARALLEL, SAMPLE, 75, 4.8, 59.9, 2 },
  { "wide-detector", CONIFER_BEAM_CONE, SAMPLE, 60, 6, 311.35, 0.4, 0, 600, 200 },
};

static ConiferPhantom *subject_new (Subject subject, double radius_mm) {
  if (subject == HEAD)
    return conifer_phantom_new_shepp_logan (radius_mm, 3 / radius_mm);
  if (subject == PINE_CONE)
    return conifer_phantom_new_pine_cone (radius_mm, 1.5 / radius_mm);
  if (subject == SAMPLE || subject == WIDE_SAMPLE)
    return test_raw_sample_new (subject == SAMPLE ? radius_mm : 1.7 * radius_mm);
  ConiferPhantom *phantom = conifer_phantom_new ();
  if (subject == BALL)
    conifer_phantom_add_ball (phantom, (ConiferVec3){ 0 }, 0.7 * radius_mm, 0.5 / radius_mm);
  return phantom;
}

static ConiferOrbit centred_orbit (const Case *c) {
  ConiferOrbit orbit =
      test_raw_orbit (c->beam, c->columns > 0 ? c->columns : 128, c->rows > 0 ? c->rows : 112);
  if (c->cone_widths > 0) {
    orbit.source_detector_mm = c->cone_widths * orbit.columns;
    orbit.source_axis_mm = orbit.source_detector_mm / 2;
  }
  return orbit;
}

/* With 2 % noise in the air, and shifts if they are given. */
static TestRawScan *scan_new (const Case *c, const double *shifts) {
  ConiferOrbit orbit = centred_orbit (c);
  orbit.centre_column = c->centre_column;
  orbit.tilt_deg = c->tilt_deg;
  g_autofree double *angles_deg = test_even_angles (c->n_views, 205.5, c->step_deg);
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, angles_deg, c->n_views);
  for (size_t i = 0; shifts != NULL && i < (size_t) c->n_views; i++)
    geometry->views[i].detector_mm =
        conifer_geometry_pixel_mm (geometry, (int) i, (orbit.columns - 1) / 2.0 - shifts[2 * i],
                                   (orbit.rows - 1) / 2.0 - shifts[2 * i + 1]);
  g_autoptr (ConiferPhantom) phantom =
      subject_new (c->subject, orbit.columns * (c->beam == CONIFER_BEAM_CONE ? 0.2 : 0.4));
  return test_raw_scan_new (phantom, geometry, 2500, g_test_thorough () ? g_test_rand_int () | 1U : 1);
}

static ConiferAxis find (const TestRawScan *scan, ConiferPrepareOptions options, ConiferOrbit orbit,
                         double step_deg, const double *shifts) {
  g_autoptr (ConiferPreparation) preparation = test_raw_scan_prepare (scan, options);
  g_autofree double *angles_deg = test_even_angles (scan->raw.n_views, 205.5, step_deg);
  ConiferAxisSearch search = { orbit, angles_deg, shifts, TRUE, TRUE, TRUE };
  ConiferAxis axis;
  g_autoptr (GError) error = NULL;
  conifer_find_axis (preparation, &search, &axis, NULL, &error);
  g_assert_no_error (error);
  g_test_message ("centre %.2f (%.2f), tilt %.3f (%.2f), direction %g (%.2f)", axis.centre.value,
                  axis.centre.confidence, axis.tilt.value, axis.tilt.confidence, axis.direction.value,
                  axis.direction.confidence);
  return axis;
}

static void assert_within_its_error (ConiferEstimate estimate, double truth) {
  g_assert_cmpfloat (fabs (estimate.likeliest - truth), <, 3 * estimate.error);
}

static void assert_found (ConiferEstimate estimate, double expected, double tolerance) {
  g_assert_true (estimate.found);
  g_assert_cmpfloat_with_epsilon (estimate.value, expected, tolerance);
}

/* The search is always told a positive step. */
static void test_analytic (const void *data) {
  const Case *c = data;
  g_autoptr (TestRawScan) scan = scan_new (c, NULL);
  ConiferAxis axis = find (scan, (ConiferPrepareOptions){ .white_level = 2500 }, centred_orbit (c),
                           fabs (c->step_deg), NULL);
  g_test_message ("off by %.2f pixel and %.3f degree", axis.centre.value - c->centre_column,
                  axis.tilt.value - c->tilt_deg);
  assert_found (axis.centre, c->centre_column, 0.25);
  assert_found (axis.tilt, c->tilt_deg, 0.15);
  if (c->beam == CONIFER_BEAM_CONE)
    assert_found (axis.direction, copysign (1, c->step_deg), 0.5);
  else
    g_assert_false (axis.direction.found);
}

static void test_framing_keeps_stored_pixels (void) {
  g_autoptr (TestRawScan) scan = scan_new (&CASES[0], NULL);
  ConiferFraming framing = { { 5, 121 }, { 3, 105 }, .flip_columns = TRUE, .bin = 2 };
  ConiferAxis axis = find (scan, (ConiferPrepareOptions){ framing }, centred_orbit (&CASES[0]), 3, NULL);
  assert_found (axis.centre, CASES[0].centre_column, 0.25);
  assert_found (axis.tilt, CASES[0].tilt_deg, 0.15);
  assert_found (axis.direction, -1, 0.5); /* in a mirror */
}

static void test_shifted_views (void) {
  double shifts[120][2];
  for (int view = 0; view < 120; view++) {
    shifts[view][0] = 2 + 3 * sin (view * 2.1);
    shifts[view][1] = 2 * cos (view * 1.3);
  }
  g_autoptr (TestRawScan) scan = scan_new (&CASES[0], &shifts[0][0]);
  ConiferAxis axis = find (scan, (ConiferPrepareOptions){ 0 }, centred_orbit (&CASES[0]), 3, &shifts[0][0]);
  assert_found (axis.centre, CASES[0].centre_column, 0.25);
  assert_found (axis.tilt, CASES[0].tilt_deg, 0.15);
}

static ConiferAxis find_in (Case c) {
  g_autoptr (TestRawScan) scan = scan_new (&c, NULL);
  return find (scan, (ConiferPrepareOptions){ 0 }, centred_orbit (&c), c.step_deg, NULL);
}

static void test_declines (void) {
  const Case hopeless[] = {
    { "empty", CONIFER_BEAM_CONE, NOTHING, 60, 6, 70 },
    { "empty row", CONIFER_BEAM_PARALLEL, NOTHING, 90, 2, 70, .rows = 1 },
    { "limited angle", CONIFER_BEAM_CONE, SAMPLE, 60, 2, 70 },
    { "two views", CONIFER_BEAM_CONE, SAMPLE, 2, 90, 70 },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (hopeless); i++) {
    ConiferAxis axis = find_in (hopeless[i]);
    g_assert_false (axis.centre.found || axis.tilt.found || axis.direction.found);
    g_assert_cmpfloat (axis.centre.value, ==, 63.5);
  }
}

/* Thin walls and cut-off samples on few pixels. Each answer must be right or withheld. */
static void test_small_scans (void) {
  int n_tilts = 0;
  for (int i = 0; i < 12; i++) {
    int kind = i % 3, columns = i < 6 ? 48 : 64;
    Case c = { "small",
               kind == 2 ? CONIFER_BEAM_PARALLEL : CONIFER_BEAM_CONE,
               i / 3 % 2 ? PINE_CONE : HEAD,
               72,
               (double[]){ 5, 2.8, 2.5 }[kind],
               columns / 2.0 + 1.3 * (i % 4 - 2),
               1.8 - 0.31 * i,
               .columns = columns,
               .rows = i < 6 ? 24 : 64 };
    ConiferAxis axis = find_in (c);
    assert_found (axis.centre, c.centre_column, 0.25);
    n_tilts += axis.tilt.found;
    if (axis.tilt.found)
      assert_found (axis.tilt, c.tilt_deg, 0.15);
    else
      assert_within_its_error (axis.tilt, c.tilt_deg);
  }
  g_assert_cmpint (n_tilts, >=, 3);
}

/* A ball on the axis looks the same at any tilt and from any side. */
static void test_ball_gives_only_its_centre (void) {
  ConiferAxis axis = find_in ((Case){ "ball", CONIFER_BEAM_CONE, BALL, 60, 6, 70.3, 1 });
  assert_found (axis.centre, 70.3, 0.25);
  g_assert_false (axis.tilt.found || axis.direction.found);
  g_assert_cmpfloat (axis.tilt.error, >, 0.5);
  for (int i = 0; i < 4; i++) {
    axis = find_in ((Case){ "parallel ball", CONIFER_BEAM_PARALLEL, BALL, 30, 6, 62 + 1.25 * i, 0 });
    g_assert_false (axis.tilt.found);
    g_assert_cmpfloat (axis.tilt.error, >, 0.5);
  }
}

static void test_rough_tilt (void) {
  ConiferAxis axis = find_in ((Case){ "few pixels", CONIFER_BEAM_CONE, SAMPLE, 72, 5, 20.3, 4, 0, 40, 32 });
  g_assert_false (axis.tilt.found);
  g_assert_cmpfloat (axis.tilt.error, <, 0.5);
  assert_within_its_error (axis.tilt, 4);
}

typedef struct {
  const char *name, *path;
  ConiferOrbit orbit; /* with the centre that the scan's notes give */
  double step_deg, tolerance;
  gboolean shows_direction;
} Measured;

/* The cylinder's is that of its wall instead: see test_cylinder_wall_and_beads (). */
static const Measured MEASURED[] = {
  { "beads", "beads", { CONIFER_BEAM_CONE, 0, 0, 300, 750, 1.3, 1.3, 49.25, 43 }, 3, 0.1, TRUE },
  { "cylinder",
    "printed_cylinder",
    { CONIFER_BEAM_CONE, 0, 0, 308.7, 457.7, 0.7405, 0.7405, 85.85, 58.5 },
    -1,
    0.5,
    TRUE },
  { "fuse", "glass_fuse", { CONIFER_BEAM_CONE, 0, 0, 70, 112, 0.044, 0.044, 60.6, 31.5 }, -1.6, 0.5 },
  { "disc",
    "htc2022_acrylic_disc/htc2022_ta_sinogram.tif",
    { CONIFER_BEAM_CONE, 0, 0, 410.66, 553.74, 0.2, 0.2, 279.5, 0 },
    -0.5,
    0.5,
    TRUE },
  { "neutron", "neutron_beads", { CONIFER_BEAM_PARALLEL, 0, 0, 0, 0, 1, 1, 119.25, 31.5 }, 0.96, 0.5 },
  { "tooth",
    "tooth_dxchange/tooth.h5",
    { CONIFER_BEAM_PARALLEL, 0, 0, 0, 0, 1, 1, 295.8, 0.5 },
    180.0 / 181,
    0.5 },
  { "nikon",
    "nikon_balls_16",
    { CONIFER_BEAM_CONE, 0, 0, 149.2543, 867.5093, 0.2, 0.2, 1001.5, 999.5 },
    22.5,
    2 },
};

static void test_measured (const void *data) {
  const Measured *m = data;
  gboolean sinogram = g_str_has_suffix (m->path, "sinogram.tif");
  g_autoptr (TestRawScan) scan = test_raw_scan_load (m->path, sinogram);
  if (scan == NULL)
    return;
  ConiferOrbit orbit = m->orbit;
  orbit.columns = scan->raw.columns;
  orbit.rows = scan->raw.rows;
  orbit.centre_column = 0;
  ConiferAxis axis =
      find (scan, (ConiferPrepareOptions){ .attenuation = sinogram }, orbit, fabs (m->step_deg), NULL);
  assert_found (axis.centre, m->orbit.centre_column, m->tolerance);
  if (m->shows_direction || axis.direction.found)
    assert_found (axis.direction, copysign (1, m->step_deg), 0.5);
}

static double mean_count (const TestRawScan *scan, int column, int row) {
  double sum = 0;
  for (int view = 0; view < scan->raw.n_views; view++)
    for (int y = row - 2; y <= row + 2; y++)
      sum += *test_raw_scan_pixel (scan, view, column, y);
  return sum / (5 * scan->raw.n_views);
}

/* Where the mean of all views has darkened half-way from the air to the wall, coming in from one side. */
static double wall_edge (const TestRawScan *scan, int row, int air_column, int inward) {
  double darkest = INFINITY, air = mean_count (scan, air_column, row);
  for (int i = 0; i < 20; i++)
    darkest = MIN (darkest, mean_count (scan, air_column + inward * i, row));
  int column = air_column;
  while (mean_count (scan, column + inward, row) > (air + darkest) / 2)
    column += inward;
  double outside = mean_count (scan, column, row), inside = mean_count (scan, column + inward, row);
  return column + inward * (outside - (air + darkest) / 2) / (outside - inside);
}

/* The mean column of the darkest spot in a row. */
static double middle_of_bead_track (const TestRawScan *scan, int row) {
  double sum = 0;
  for (int view = 0; view < scan->raw.n_views; view++) {
    const float *counts = test_raw_scan_pixel (scan, view, 0, row);
    int darkest = 55;
    for (int x = 55; x < 115; x++)
      darkest = counts[x - 1] + counts[x] + counts[x + 1]
                        < counts[darkest - 1] + counts[darkest] + counts[darkest + 1]
                    ? x
                    : darkest;
    sum += darkest;
  }
  return sum / scan->raw.n_views;
}

/* Over a whole turn, whatever is fixed to the sample swings evenly about the axis. The wall and the beads do
 * not agree, and the 84.65 that comes with the scan is a fit to the beads. This uses none of the product's
 * code. */
static void test_cylinder_wall_and_beads (void) {
  g_autoptr (TestRawScan) scan = test_raw_scan_load ("printed_cylinder", FALSE);
  if (scan == NULL)
    return;
  const int rows[] = { 34, 48, 69, 83 }; /* a bead's first; they average the central row */
  double walls[4], middle = 0;
  for (int i = 0; i < 4; i++) {
    walls[i] = (wall_edge (scan, rows[i], 22, 1) + wall_edge (scan, rows[i], 150, -1)) / 2;
    middle += walls[i] / 4;
  }
  double bead = middle_of_bead_track (scan, rows[0]);
  g_test_message ("the wall's axis is at %.2f; in the bead's row at %.2f, and the bead's at %.2f", middle,
                  walls[0], bead);
  g_assert_cmpfloat_with_epsilon (middle, 85.85, 0.15);
  g_assert_cmpfloat (walls[0] - bead, >, 0.8);
}

static void test_a_stopped_fit_sweeps_nothing (void) {
  const Case c = { "small", CONIFER_BEAM_CONE, SAMPLE, 30, 12, 24.2, 0, 0, 48, 16 };
  g_autoptr (TestRawScan) scan = scan_new (&c, NULL);
  g_autoptr (ConiferPreparation) preparation = test_raw_scan_prepare (scan, (ConiferPrepareOptions){ 0 });
  g_autofree double *angles_deg = test_even_angles (c.n_views, 205.5, c.step_deg);
  g_auto (ConiferViewStack) stack = { 0 };
  ConiferAxisSearch search = { centred_orbit (&c), angles_deg, NULL, TRUE, TRUE };
  g_assert_true (conifer_view_stack_read (&stack, preparation, &search, NULL, NULL));
  g_autoptr (GCancellable) stop = g_cancellable_new ();
  g_assert_cmpfloat (conifer_fit_axis (&stack, &search, 1, stop).distinctness, >, 0);
  g_cancellable_cancel (stop);
  ConiferAxisFit fit = conifer_fit_axis (&stack, &search, 1, stop);
  g_assert_cmpfloat (fit.distinctness, ==, 0);
  g_assert_cmpfloat (fit.mismatch.pairs, ==, 0);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  for (size_t i = 0; i < G_N_ELEMENTS (CASES); i++) {
    g_autofree char *path = g_strconcat ("/axis/analytic/", CASES[i].name, NULL);
    g_test_add_data_func (path, &CASES[i], test_analytic);
  }
  for (size_t i = 0; i < G_N_ELEMENTS (MEASURED); i++) {
    g_autofree char *path = g_strconcat ("/axis/measured/", MEASURED[i].name, NULL);
    g_test_add_data_func (path, &MEASURED[i], test_measured);
  }
  g_test_add_func ("/axis/cylinder-wall-and-beads", test_cylinder_wall_and_beads);
  g_test_add_func ("/axis/small-scans", test_small_scans);
  g_test_add_func ("/axis/framing-keeps-stored-pixels", test_framing_keeps_stored_pixels);
  g_test_add_func ("/axis/shifted-views", test_shifted_views);
  g_test_add_func ("/axis/declines", test_declines);
  g_test_add_func ("/axis/ball-gives-only-its-centre", test_ball_gives_only_its_centre);
  g_test_add_func ("/axis/rough-tilt", test_rough_tilt);
  g_test_add_func ("/axis/a-stopped-fit-sweeps-nothing", test_a_stopped_fit_sweeps_nothing);
  return g_test_run ();
}
