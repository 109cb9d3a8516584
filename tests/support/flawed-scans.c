#include "support/flawed-scans.h"

#include "geometry/picture-shift.h"
#include "support/solver-rig.h"

enum {
  WIDTH = TEST_FLAWED_COLUMNS,
  VIEWS = TEST_FLAWED_VIEWS,
  PIXELS = WIDTH * TEST_FLAWED_ROWS,
  RAYS = PIXELS * VIEWS
};

static const double PHOTONS = 30000, BODY_PER_MM = 0.035;

static double normal (GRand *random) {
  double radius = sqrt (-2 * log (1 - g_rand_double (random)));
  return radius * cos (2 * G_PI * g_rand_double (random));
}

static ConiferPhantom *body_new (void) {
  static const double balls[][5] = { { -13, -5, 0, 2.5, -0.5 }, { 14, 2, 1, 2, 0.4 }, { -2, 11, -1, 3, -1 } };
  ConiferPhantom *body = conifer_phantom_new ();
  conifer_phantom_add_ellipsoid (body, (ConiferVec3){ 0.7, -0.5, 0 }, (ConiferVec3){ 20, 17.5, 6 }, 20,
                                 BODY_PER_MM);
  for (size_t i = 0; i < G_N_ELEMENTS (balls); i++)
    conifer_phantom_add_ball (body, (ConiferVec3){ balls[i][0], balls[i][1], balls[i][2] }, balls[i][3],
                              balls[i][4] * BODY_PER_MM);
  return body;
}

static ConiferPhantom *grains_new (gboolean any) {
  static const double balls[][4] = {
    { -10, 4, 0, 2.5 }, { 7, 7, 0.5, 2 }, { 9, -7, -0.5, 2.5 }, { -4, -10, 0, 2 }
  };
  ConiferPhantom *grains = conifer_phantom_new ();
  for (size_t i = 0; any && i < G_N_ELEMENTS (balls); i++)
    conifer_phantom_add_ball (grains, (ConiferVec3){ balls[i][0], balls[i][1], balls[i][2] }, balls[i][3],
                              11 * BODY_PER_MM);
  return grains;
}

/* A sample that moves along z shifts all pictures alike, and along x or y by a cosine or a sine. */
static void draw_shifts (TestFlawedScan *scan, TestFlaws flaws, GRand *random) {
  double cosine = 0, sine = 0, down = 0;
  for (int v = 0; v < VIEWS; v++) {
    for (int axis = 0; axis < 2; axis++)
      scan->shifts[v][axis] = flaws.jitter * normal (random) + flaws.drift * ((v + 0.5) / VIEWS - 0.5);
    cosine += 2 * scan->shifts[v][0] * cos (2 * G_PI * v / VIEWS) / VIEWS;
    sine += 2 * scan->shifts[v][0] * sin (2 * G_PI * v / VIEWS) / VIEWS;
    down += scan->shifts[v][1] / VIEWS;
  }
  for (int v = 0; v < VIEWS; v++) {
    scan->shifts[v][0] -= cosine * cos (2 * G_PI * v / VIEWS) + sine * sin (2 * G_PI * v / VIEWS);
    scan->shifts[v][1] -= down;
  }
}

/* Each material's attenuations average to 1 over the spectrum. */
static float harden (float body, float grains) {
  return (float) -log (0.3 * exp (-1.6 * body - 2.4 * grains) + 0.4 * exp (-0.9 * body - 0.625 * grains)
                       + 0.3 * exp (-0.5333 * body - 0.1 * grains));
}

static void project (TestFlawedScan *scan, TestFlaws flaws) {
  g_autoptr (ConiferGeometry) moved = test_even_scan_new (CONIFER_BEAM_CONE, WIDTH, TEST_FLAWED_ROWS, VIEWS);
  for (int v = 0; v < VIEWS; v++)
    conifer_view_follow_picture (&moved->views[v], scan->shifts[v][0], scan->shifts[v][1]);
  g_autoptr (ConiferPhantom) grains = grains_new (flaws.grains);
  g_autofree float *in_grains = g_new (float, RAYS);
  conifer_phantom_project (scan->truth, moved, 2, scan->line_integrals);
  conifer_phantom_project (grains, moved, 2, in_grains);
  for (int i = 0; i < RAYS; i++)
    scan->line_integrals[i] = flaws.hardening ? harden (scan->line_integrals[i], in_grains[i])
                                              : scan->line_integrals[i] + in_grains[i];
  g_array_append_vals (scan->truth->ellipsoids, grains->ellipsoids->data, grains->ellipsoids->len);
}

TestFlawedScan *test_flawed_scan_new (TestFlaws flaws) {
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  TestFlawedScan *scan = g_new0 (TestFlawedScan, 1);
  scan->geometry = test_even_scan_new (CONIFER_BEAM_CONE, WIDTH, TEST_FLAWED_ROWS, VIEWS);
  scan->truth = flaws.sample != NULL ? conifer_phantom_new () : body_new ();
  if (flaws.sample != NULL)
    g_array_append_vals (scan->truth->ellipsoids, flaws.sample->ellipsoids->data,
                         flaws.sample->ellipsoids->len);
  scan->line_integrals = g_new (float, RAYS);
  draw_shifts (scan, flaws, random);
  project (scan, flaws);
  conifer_noise_add (&(ConiferPhotonNoise){ .photons = PHOTONS, .seed = 1 }, scan->line_integrals, RAYS);
  double of_row = 0;
  for (int i = 0; i < PIXELS; i++) {
    of_row = i % WIDTH == 0 ? flaws.row_gains * normal (random) : of_row;
    scan->gains[i] = (float) (of_row + flaws.gains * normal (random));
  }
  for (int v = 0; v < VIEWS; v++)
    scan->levels[v] = (float) (flaws.levels * normal (random));
  for (int i = 0; i < RAYS; i++) {
    float *ray = &scan->line_integrals[i];
    double chance = g_rand_double (random);
    *ray += scan->gains[i % PIXELS] + scan->levels[i / PIXELS];
    *ray = chance < flaws.wild / 2 ? -0.5f : chance < flaws.wild ? *ray + 3 : *ray;
    *ray = flaws.saturation > 0 ? fmaxf (*ray, (float) -log (flaws.saturation)) : *ray;
  }
  return scan;
}

void test_flawed_scan_free (TestFlawedScan *scan) {
  conifer_geometry_unref (scan->geometry);
  conifer_phantom_free (scan->truth);
  g_free (scan->line_integrals);
  g_free (scan);
}

void test_flawed_scan_write (const TestFlawedScan *scan, const char *path) {
  g_assert_true (
      g_file_set_contents (path, (const char *) scan->line_integrals, RAYS * sizeof (float), NULL));
}
