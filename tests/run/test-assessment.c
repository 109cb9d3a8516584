/* The held-back error against true errors, and the resolution against known blurs. */
#include "run/assessment.h"
#include "support/cli.h"
#include "support/fine-samples.h"
#include "support/jobs.h"

static double normal (GRand *random) {
  double size = sqrt (-2 * log (1 - g_rand_double (random)));
  return size * cos (2 * G_PI * g_rand_double (random));
}

/* By a Gaussian, along one axis of a periodic array. */
static void blur (float *values, size_t count, size_t stride, int length, double sigma) {
  g_autofree float *sharp = g_memdup2 (values, count * sizeof *values);
  int reach = (int) ceil (5 * sigma);
  memset (values, 0, count * sizeof *values);
  for (int offset = -reach; offset <= reach; offset++) {
    float weight = (float) (exp (-offset * offset / (2 * sigma * sigma)) / (sigma * sqrt (2 * G_PI)));
    for (size_t i = 0; i < count; i++) {
      size_t at = i / stride % (size_t) length, from = (at + (size_t) (length + offset)) % (size_t) length;
      values[i] += weight * sharp[i - at * stride + from * stride];
    }
  }
}

/* White noise under a blur of sigma, plus white noise of its own in each volume, has a ratio of signal to
 * noise of exp (-(2 pi sigma f)^2) / noise^2. The correlation is that ratio over itself plus 1. */
static void test_known_blur (void) {
  enum { SIDE = 64, VOXELS = SIDE * SIDE * SIDE };
  const ConiferGrid grid = { { SIDE, SIDE, SIDE }, 0.02 };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree float *first = g_new (float, VOXELS), *second = g_new (float, VOXELS);
  ConiferShellCurve curve;
  for (int doubling = 1; doubling <= 2; doubling++) {
    double sigma = 0.9 * doubling, noise = 0.25;
    for (size_t i = 0; i < VOXELS; i++)
      first[i] = (float) normal (random);
    for (size_t stride = 1; stride < VOXELS; stride *= SIDE)
      blur (first, VOXELS, stride, SIDE, sigma);
    for (size_t i = 0; i < VOXELS; i++) {
      second[i] = first[i] + (float) (7 + noise * normal (random));
      first[i] += (float) (7 + noise * normal (random));
    }
    g_assert_true (conifer_correlate_shells (first, second, &grid, (ConiferRange){ 0, SIDE }, &curve, NULL));
    double threshold = curve.shells[lround (SIDE * grid.voxel_mm / curve.resolution_mm) - 1].threshold;
    double expected_mm =
        grid.voxel_mm * 2 * G_PI * sigma / sqrt (-log (threshold / (1 - threshold) * noise * noise));
    g_test_message ("%.4f mm for %.4f", curve.resolution_mm, expected_mm);
    g_assert_cmpfloat_with_epsilon (curve.resolution_mm / expected_mm, 1, 0.05);
  }
  g_assert_true (conifer_correlate_shells (first, first, &grid, (ConiferRange){ 9, 1 }, &curve, NULL));
  g_assert_cmpfloat_with_epsilon (curve.resolution_mm, 2 * grid.voxel_mm, 1e-9);
  for (size_t i = 0; i < VOXELS; i++)
    second[i] = (float) normal (random);
  g_assert_true (conifer_correlate_shells (first, second, &grid, (ConiferRange){ 0, SIDE }, &curve, NULL));
  g_assert_true (isnan (curve.resolution_mm));
}

/* Returns the arguments that read it, to be freed. */
static char *write_scan (const TestRig *rig, double blur_pixels, double photons) {
  const int *size = conifer_array_get_size (rig->measured);
  size_t count = (size_t) size[0] * (size_t) size[1] * (size_t) size[2];
  g_autofree float *values = test_array_values (rig->measured);
  if (blur_pixels > 0) {
    blur (values, count, 1, size[0], blur_pixels);
    blur (values, count, (size_t) size[0], size[1], blur_pixels);
  }
  conifer_noise_add (&(ConiferPhotonNoise){ .photons = photons, .seed = 1 }, values, count);
  g_assert_true (g_file_set_contents ("scan.raw", (char *) values, (gssize) (count * sizeof *values), NULL));
  return g_strdup_printf (
      "scan.raw --raw-size %d,%d --raw-type float32 --values attenuation --source-axis %d "
      "--source-detector %d --pixel 2 --angle-step %g --size %d,%d,%d --voxel 1 --devices cpu",
      size[0], size[1], 3 * size[0], 6 * size[0], 360.0 / size[2], size[0], size[0], size[1]);
}

/* A blur in the detector takes a known share of the signal at each frequency, and none of the photons' noise.
 * The dose is low, so that this outweighs the streaks, which it would blur too. */
static void test_blurred_scan (void) {
  const double sigma_mm = 1.5;
  g_autoptr (TestRig) rig = test_sample_rig_new (TEST_ROCK, "cpu", 64, 32, 180, 0);
  g_autofree char *sharp_scan = write_scan (rig, 0, 200);
  test_assert_contains (
      test_cli (0, "reconstruct %s -o sharp.tif --report sharp.json --resolution", sharp_scan),
      "sharp.tif: Resolution ");
  g_autofree char *blurred_scan = write_scan (rig, sigma_mm, 200);
  test_cli (0, "reconstruct %s -o blurred.tif --report blurred.json --resolution --held-back", blurred_scan);
  g_autoptr (JsonNode) sharp = test_json ("sharp.json"), blurred = test_json ("blurred.json");
  g_assert_null (test_json_at (sharp, "held-back-error"));
  g_assert_cmpfloat (test_json_number (blurred, "held-back-error"), >, 0);

  double expected_mm = 0, last_margin = 0;
  for (guint i = 0; i < test_json_length (sharp, "resolution-curve") && expected_mm == 0; i++) {
    g_autofree char *path = g_strdup_printf ("resolution-curve.%u", i);
    JsonNode *shell = test_json_at (sharp, path);
    double frequency = test_json_number (shell, "frequency"),
           correlation = test_json_number (shell, "correlation");
    double ratio = correlation / (1 - correlation) * exp (-pow (2 * G_PI * sigma_mm * frequency, 2));
    double margin = ratio / (1 + ratio) - test_json_number (shell, "threshold");
    if (margin < 0)
      expected_mm = 1 / (frequency * (1 + margin / (last_margin - margin) / (i + 1)));
    last_margin = margin;
  }
  double found_mm = test_json_number (blurred, "resolution");
  g_test_message ("%.2f mm for %.2f, from %.2f", found_mm, expected_mm,
                  test_json_number (sharp, "resolution"));
  g_assert_cmpfloat (found_mm, >, 1.5 * test_json_number (sharp, "resolution"));
  g_assert_cmpfloat_with_epsilon (found_mm / expected_mm, 1, 0.08);
}

/* The smoothest of these has the best contrast-to-noise ratio, and the worst error. */
static void test_verdicts (void) {
  static const char *const FLAGS[] = { "--method mbir", "--filter hann",
                                       "--method sirt --start zero --iterations 6",
                                       "--method mbir --strength 2" };
  g_autoptr (TestRig) rig = test_sample_rig_new (TEST_ROCK, "cpu", 48, 16, 60, 0);
  g_autofree char *scan = write_scan (rig, 0, 2000);
  g_autoptr (ConiferSettings) first = NULL;
  ConiferAssessment found[G_N_ELEMENTS (FLAGS)] = { 0 };
  double errors[G_N_ELEMENTS (FLAGS)];
  for (size_t i = 0; i < G_N_ELEMENTS (FLAGS); i++) {
    g_autoptr (ConiferProject) project = test_project ("%s %s", scan, FLAGS[i]);
    g_autoptr (ConiferDataset) dataset = test_dataset (project);
    g_autoptr (ConiferResult) result = test_reconstruct (project);
    errors[i] = test_rig_distance (rig, result->voxels, rig->truth, 0);
    g_assert_true (conifer_assess (dataset, result->settings, result->iteration, CONIFER_ASSESS_HELD_BACK,
                                   &found[i], NULL, NULL));
    g_test_message ("%s: error %.4f, held back %.4f", FLAGS[i], errors[i], found[i].held_back_error);
    first = first ? first : conifer_settings_copy (result->settings);
    g_assert_true (conifer_assessments_are_comparable (first, result->settings));
    for (size_t j = 0; j <= i; j++)
      g_assert_cmpint (conifer_assessments_compare (&found[i], &found[j]), ==,
                       (errors[i] > errors[j]) - (errors[i] < errors[j]));
  }
  g_autoptr (ConiferSettings) binned = conifer_settings_copy (first);
  test_set (binned, "--bin 2");
  g_assert_false (conifer_assessments_are_comparable (first, binned));
}

static void assert_chosen (const char *arguments, const char *prior, const char *origins) {
  test_cli (0, "reconstruct %s --iterations 1 -o chosen.tif --report chosen.json", arguments);
  g_autoptr (JsonNode) report = test_json ("chosen.json");
  g_autofree char *found = g_strjoin (" ", test_json_text (report, "origins.prior"),
                                      test_json_text (report, "origins.strength"), NULL);
  g_assert_cmpstr (test_json_text (report, "settings.prior"), ==, prior);
  g_assert_cmpstr (found, ==, origins);
}

static void test_defaults (void) {
  test_cli (0, "simulate --detector 24,8 --views 18 --photons 3000 -o small");
  assert_chosen ("small --method mbir --strength 2", "huber", "default typed");
  assert_chosen ("small --method mbir --lambda 2", "huber", "default default");
  assert_chosen ("small --method mbir --huber-threshold 2", "huber", "default measured");
  assert_chosen ("small --method mbir --prior tv", "tv", "typed measured");
  assert_chosen ("small --method cg --prior auto", "quadratic", "default default");
  assert_chosen ("small --method mbir --view-stride 6", "directional", "measured measured");
  test_assert_contains (test_cli (2, "reconstruct small --view-stride 6 --resolution -o few.tif"), "4 views");

  /* As a checkpoint of 0.1.0 is, whose command named no strength. */
  test_cli (0, "reconstruct small --method mbir --strength 1 --iterations 1 --checkpoint state -o begun.tif");
  assert_chosen ("small --method mbir --checkpoint state", "huber", "project project");

  test_cli (0, "reconstruct small --method mbir -o searched.tif --report searched.json");
  test_cli (0, "reconstruct searched.conifer -o recalled.tif --report recalled.json");
  g_autoptr (JsonNode) searched = test_json ("searched.json"), recalled = test_json ("recalled.json");
  g_assert_cmpuint (test_json_length (searched, "held-out"), >=, 3);
  g_assert_null (test_json_at (recalled, "held-out"));
  g_assert_cmpfloat (test_files_difference ("recalled.tif", "searched.tif"), ==, 0);
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  g_test_add_func ("/assessment/known-blur", test_known_blur);
  g_test_add_func ("/assessment/blurred-scan", test_blurred_scan);
  g_test_add_func ("/assessment/verdicts", test_verdicts);
  g_test_add_func ("/assessment/defaults", test_defaults);
  return test_cli_run_tests ();
}
