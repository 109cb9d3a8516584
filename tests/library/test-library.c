/* libconifer through its installed header alone. Every released function is called, so none can go. */
#include "support/shared-data.h"

#include <conifer.h>
#include <glib.h>
#include <math.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferJob, conifer_job_free)

enum {
  COLUMNS = 40,
  ROWS = 24,
  VIEWS = 48,
  PIXELS = COLUMNS * ROWS * VIEWS,
  VOXELS = COLUMNS * COLUMNS * ROWS
};

/* Off centre along every axis, so that any mirror shows. With pixels of 1 mm. */
static const double BALL_X = 6.5, BALL_Y = 4.5, BALL_Z = 3.5, BALL_RADIUS = 7, BALL_PER_MM = 0.04;
enum { BALL_VOXEL = (8 * COLUMNS + 15) * COLUMNS + 26 };

static void assert_done (ConiferJob *job, int status) {
  g_assert_cmpstr (status != 0 ? conifer_job_error (job) : "", ==, "");
  g_assert_cmpint (status, ==, 0);
}

static void assert_refused (ConiferJob *job, int status, const char *word) {
  g_assert_cmpint (status, !=, 0);
  g_test_message ("%s", conifer_job_error (job));
  g_assert_nonnull (strstr (conifer_job_error (job), word));
}

static void set (ConiferJob *job, const char *key, const char *value) {
  assert_done (job, conifer_job_set (job, key, value));
}

static float *ball_projections (void) {
  float *projections = g_new (float, PIXELS);
  for (int i = 0; i < PIXELS; i++) {
    int column = i % COLUMNS, row = i / COLUMNS % ROWS, view = i / (COLUMNS * ROWS);
    double angle = G_PI * view / VIEWS;
    double u = column - (COLUMNS - 1) / 2.0 - (BALL_X * cos (angle) - BALL_Y * sin (angle));
    double v = (ROWS - 1) / 2.0 - row - BALL_Z;
    projections[i] = (float) (2 * BALL_PER_MM * sqrt (fmax (BALL_RADIUS * BALL_RADIUS - u * u - v * v, 0)));
  }
  return projections;
}

static ConiferJob *job_without_scan (void) {
  ConiferJob *job = conifer_job_new ();
  set (job, "beam", "parallel");
  set (job, "pixel", "1");
  set (job, "voxel", "1");
  set (job, "size", "40,40,24");
  return job;
}

static ConiferJob *ball_job (void) {
  ConiferJob *job = job_without_scan ();
  g_autofree float *projections = ball_projections ();
  assert_done (job, conifer_job_set_projections (job, projections, COLUMNS, ROWS, VIEWS));
  set (job, "values", "attenuation");
  return job;
}

static void test_arrays (void) {
  g_autoptr (ConiferJob) job = ball_job ();
  g_autofree float *volume = g_new (float, VOXELS);
  assert_done (job, conifer_job_run (job, NULL, NULL));
  assert_done (job, conifer_job_read_volume (job, volume, VOXELS));
  g_assert_cmpfloat_with_epsilon (volume[BALL_VOXEL], BALL_PER_MM, 0.03 * BALL_PER_MM);
  g_assert_cmpstr (conifer_job_get (job, "method"), ==, "fdk");
  g_assert_cmpstr (conifer_job_get (job, "angle-step"), ==, "3.75");

  set (job, "bin", "2");
  int projections[3];
  assert_done (job, conifer_job_get_sizes (job, projections, NULL));
  g_assert_cmpmem (projections, sizeof projections, ((int[]){ COLUMNS / 2, ROWS / 2, VIEWS }),
                   sizeof projections);
  assert_refused (job, conifer_job_read_volume (job, volume, VOXELS), "Nothing has been reconstructed");
}

typedef struct {
  int calls, stop_at;
  double objective;
  float volume[VOXELS];
} Watcher;

static int watch (ConiferJob *job, int iteration, double objective, void *data) {
  Watcher *watcher = data;
  g_assert_cmpint (iteration, ==, ++watcher->calls);
  g_assert_cmpfloat (objective, <, watcher->objective);
  watcher->objective = objective;
  assert_done (job, conifer_job_read_volume (job, watcher->volume, VOXELS));
  assert_refused (job, conifer_job_set (job, "bin", "2"), "callback");
  assert_refused (job, conifer_job_run (job, NULL, NULL), "callback");
  return iteration == watcher->stop_at;
}

static void test_callback (void) {
  g_autoptr (ConiferJob) job = ball_job ();
  set (job, "method", "cg");
  set (job, "start", "zero");
  set (job, "iterations", "9");
  g_autofree Watcher *watcher = g_new0 (Watcher, 1);
  watcher->stop_at = 3;
  watcher->objective = INFINITY;
  assert_done (job, conifer_job_run (job, watch, watcher));
  g_assert_cmpint (watcher->calls, ==, 3);

  g_autofree float *volume = g_new (float, VOXELS);
  set (job, "iterations", "3");
  assert_done (job, conifer_job_run (job, NULL, NULL));
  assert_done (job, conifer_job_read_volume (job, volume, VOXELS));
  g_assert_cmpmem (volume, sizeof watcher->volume, watcher->volume, sizeof watcher->volume);
}

static double dot (const float *a, const float *b, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += (double) a[i] * b[i];
  return sum;
}

static void test_operators (void) {
  g_autoptr (ConiferJob) with_scan = ball_job ();
  g_autoptr (ConiferJob) without = job_without_scan ();
  set (without, "detector", "40,24");
  set (without, "views", "48");
  g_autofree float *exact = ball_projections (), *projected = g_new (float, PIXELS);
  g_autofree float *voxel = g_new0 (float, VOXELS), *back = g_new (float, VOXELS);
  voxel[BALL_VOXEL] = 1;
  assert_done (without, conifer_job_project (without, voxel, VOXELS, projected, PIXELS));
  assert_done (with_scan, conifer_job_backproject (with_scan, exact, PIXELS, back, VOXELS));
  double through_the_centre = VIEWS * 2 * BALL_RADIUS * BALL_PER_MM;
  g_assert_cmpfloat_with_epsilon (back[BALL_VOXEL] / through_the_centre, 1, 0.015);
  g_assert_cmpfloat_with_epsilon (dot (projected, exact, PIXELS) / back[BALL_VOXEL], 1, 2e-3);
}

static gboolean has_simulated_cards (void) {
  gboolean has = g_getenv ("CONIFER_CUDA_MODULE") != NULL;
  if (!has)
    g_test_skip ("it needs the simulated cards");
  return has;
}

/* On the host in place, through an engine, and on a simulated card, whose memory is the host's. */
static void test_planned_operator (void) {
  if (!has_simulated_cards ())
    return;
  static const struct {
    const char *devices;
    int card;
  } PLACES[] = {
    { "cpu", CONIFER_HOST },
    { "cpu,cpu", CONIFER_HOST },
    { "cuda:0", CONIFER_HOST },
    { "", 1 },
  };
  g_autofree float *exact = ball_projections (), *projected = g_new (float, PIXELS);
  g_autofree float *voxel = g_new0 (float, VOXELS), *back = g_new (float, VOXELS);
  for (size_t i = 0; i < G_N_ELEMENTS (PLACES); i++) {
    g_autoptr (ConiferJob) job = ball_job ();
    set (job, "devices", PLACES[i].devices);
    for (int gain = 1; gain <= 2; gain++) {
      voxel[BALL_VOXEL] = (float) gain;
      memset (projected, 0xff, PIXELS * sizeof (float));
      memset (back, 0xff, VOXELS * sizeof (float));
      assert_done (job, conifer_job_project_on (job, PLACES[i].card, NULL, voxel, VOXELS, projected, PIXELS));
      assert_done (job, conifer_job_backproject_on (job, PLACES[i].card, NULL, exact, PIXELS, back, VOXELS));
      assert_done (job, conifer_job_finish (job));
      g_assert_cmpfloat_with_epsilon (back[BALL_VOXEL] / (VIEWS * 2 * BALL_RADIUS * BALL_PER_MM), 1, 0.015);
      g_assert_cmpfloat_with_epsilon (dot (projected, exact, PIXELS) / dot (voxel, back, VOXELS), 1, 2e-3);
    }
  }

  g_autoptr (ConiferJob) job = ball_job ();
  assert_refused (job, conifer_job_project_on (job, 7, NULL, voxel, VOXELS, projected, PIXELS), "cuda:7");
  assert_refused (job, conifer_job_project (job, projected + 1, VOXELS, projected, PIXELS), "share memory");
  set (job, "devices", "cuda:0");
  assert_refused (job, conifer_job_project_on (job, 1, NULL, voxel, VOXELS, projected, PIXELS), "on cuda:1");
  conifer_job_set_cancelled (job, TRUE);
  g_assert_cmpint (conifer_job_project (job, voxel, VOXELS, projected, PIXELS), !=, 0);
  g_assert_cmpstr (conifer_job_error_kind (job), ==, "cancelled");
  conifer_job_set_cancelled (job, FALSE);
  assert_done (job, conifer_job_project (job, voxel, VOXELS, projected, PIXELS));
}

static void test_borrowing (void) {
  if (!has_simulated_cards ())
    return;
  static const struct {
    const char *devices;
    int card;
  } PLACES[] = {
    { "cpu", CONIFER_HOST },
    { "cuda:1", 1 },
    { "cuda:0,cuda:1", CONIFER_HOST },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (PLACES); i++) {
    ConiferJob *job = ball_job ();
    int card = 0;
    set (job, "devices", PLACES[i].devices);
    g_assert_null (conifer_job_borrow_volume (job, &card));
    assert_done (job, conifer_job_run (job, NULL, NULL));
    const float *borrowed = conifer_job_borrow_volume (job, &card);
    g_assert_cmpint (card, ==, PLACES[i].card);
    g_assert_true (conifer_job_borrow_volume (job, &card) == borrowed);
    g_assert_cmpfloat_with_epsilon (borrowed[BALL_VOXEL], BALL_PER_MM, 0.03 * BALL_PER_MM);

    g_autofree float *exact = ball_projections (), *read = g_new (float, PIXELS);
    assert_done (job, conifer_job_read_projections (job, read, PIXELS));
    g_assert_cmpmem (read, PIXELS * sizeof (float), exact, PIXELS * sizeof (float));
    g_assert_nonnull (strstr (conifer_job_get_report (job), "\"fdk\""));

    ConiferVolume *kept = conifer_job_keep_volume (job);
    conifer_job_free (job);
    g_assert_cmpfloat_with_epsilon (conifer_volume_get_values (kept)[BALL_VOXEL], BALL_PER_MM,
                                    0.03 * BALL_PER_MM);
    conifer_volume_free (kept);
  }
}

/* Whatever it is given, it answers with one level; with none, it fails. */
static int insist (const float *noisy, float *clean, const int size[3], int card, double noise, void *level) {
  g_assert_cmpfloat (noise, >, 0);
  for (int i = 0; level != NULL && i < size[0] * size[1] * size[2]; i++)
    clean[i] = *(float *) level;
  return level == NULL;
}

static void test_denoiser (void) {
  if (!has_simulated_cards ())
    return;
  static const char *const DEVICES[] = { "cuda:0", "cpu,cpu" };
  float level = 0.5f;
  for (size_t i = 0; i < G_N_ELEMENTS (DEVICES); i++) {
    g_autoptr (ConiferJob) job = ball_job ();
    int card = 0;
    set (job, "devices", DEVICES[i]);
    assert_done (job, conifer_job_set_denoiser (job, insist, &level, FALSE));
    assert_refused (job, conifer_job_run (job, NULL, NULL), "only mbir");
    set (job, "method", "mbir");
    set (job, "iterations", "2");
    set (job, "strength", "1e6");
    assert_done (job, conifer_job_run (job, NULL, NULL));
    g_assert_cmpfloat_with_epsilon (conifer_job_borrow_volume (job, &card)[BALL_VOXEL], level, 0.01 * level);
    set (job, "strength", "1e-6");
    assert_done (job, conifer_job_run (job, NULL, NULL));
    g_assert_cmpfloat_with_epsilon (conifer_job_borrow_volume (job, &card)[BALL_VOXEL], BALL_PER_MM,
                                    0.1 * BALL_PER_MM);
    assert_done (job, conifer_job_set_denoiser (job, insist, NULL, TRUE));
    assert_refused (job, conifer_job_run (job, NULL, NULL), "denoiser failed");
  }
}

static void test_file (void) {
  g_autofree char *path = test_shared_path ("scans/beads");
  if (path == NULL)
    return;
  g_autoptr (ConiferJob) job = conifer_job_new ();
  assert_done (job, conifer_job_open (job, path));
  g_autofree char *vectors = g_build_filename (path, "vectors.txt", NULL);
  set (job, "vectors", vectors);
  set (job, "white-level", "50000");
  set (job, "size", "96,96,96");
  set (job, "voxel", "0.5");
  const size_t edge = 96, voxels = edge * edge * edge;
  g_autofree float *volume = g_new (float, voxels);
  assert_done (job, conifer_job_run (job, NULL, NULL));
  assert_done (job, conifer_job_read_volume (job, volume, voxels));
  g_assert_cmpfloat_with_epsilon (volume[(47 * edge + 47) * edge + 71], 0.05, 0.001); /* the large bead */
  g_assert_cmpfloat_with_epsilon (volume[(63 * edge + 59) * edge + 31], 0, 0.001);    /* the pore */
}

static void test_refusals (void) {
  g_autoptr (ConiferJob) job = conifer_job_new ();
  float value = 0;
  assert_refused (job, conifer_job_run (job, NULL, NULL), "No scan");
  assert_refused (job, conifer_job_open (job, "no-such-scan"), "no-such-scan");
  assert_refused (job, conifer_job_set (job, "voxels", "1"), "voxels");
  assert_refused (job, conifer_job_set (job, "voxel", "-1"), "voxel");
  assert_refused (job, conifer_job_set_projections (job, &value, 1, 0, 1), "empty");
  g_assert_null (conifer_job_get (job, "voxels"));

  g_autoptr (ConiferJob) ball = ball_job ();
  assert_refused (ball, conifer_job_project (ball, &value, 1, &value, 1), "38400");
  assert_done (ball, conifer_job_run (ball, NULL, NULL));
  assert_refused (ball, conifer_job_read_volume (ball, &value, 1), "38400");
  set (ball, "flat", "flat.tif");
  assert_refused (ball, conifer_job_run (ball, NULL, NULL), "flat: ");
}

static void test_version (void) {
  g_assert_true (g_regex_match_simple ("^\\d+\\.\\d+\\.\\d+$", conifer_version (), 0, 0));
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/library/arrays", test_arrays);
  g_test_add_func ("/library/callback", test_callback);
  g_test_add_func ("/library/operators", test_operators);
  g_test_add_func ("/library/planned-operator", test_planned_operator);
  g_test_add_func ("/library/borrowing", test_borrowing);
  g_test_add_func ("/library/denoiser", test_denoiser);
  g_test_add_func ("/library/file", test_file);
  g_test_add_func ("/library/refusals", test_refusals);
  g_test_add_func ("/library/version", test_version);
  return g_test_run ();
}
