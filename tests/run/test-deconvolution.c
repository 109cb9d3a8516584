/* Deconvolution on each device, and in each placement. tests/cli/test-deconvolve.py has the rest. */
#include "io/volumes/volume-file.h"
#include "run/deconvolution.h"
#include "support/devices.h"
#include "support/scan-files.h"
#include "support/whole-files.h"

enum { COLUMNS = 20, ROWS = 14, SLICES = 12, VOXELS = COLUMNS * ROWS * SLICES };

/* Columns, rows and slices by which each share is moved. */
static const struct {
  int by[3];
  float share;
} SMEAR[] = { { { 0, 0, 0 }, 0.35f },
              { { 1, 0, 0 }, 0.25f },
              { { 2, 1, 0 }, 0.15f },
              { { 0, -1, 1 }, 0.15f },
              { { 1, 0, -1 }, 0.1f } };

/* Slanting bars, which run on beyond the array. */
static float truth_at (int column, int row, int slice) {
  return (float) ((column + slice / 3 + 12) % 7 < 3)
         + 0.5f * (float) ((row + column / 4 + 12) % 6 < 3 && slice < 7);
}

static double error_of (const float *values) {
  double squares = 0;
  for (int i = 0; i < VOXELS; i++)
    squares += pow (values[i] - truth_at (i % COLUMNS, i / COLUMNS % ROWS, i / (COLUMNS * ROWS)), 2);
  return sqrt (squares / VOXELS);
}

static void save (const char *name, ConiferGrid grid, const float *values) {
  g_assert_true (test_volume_save (test_path (name), &(ConiferVolumeInfo){ grid }, values, NULL));
}

/* Returns the error of the blurred array. */
static double write_inputs (void) {
  float kernel[3][3][5] = { 0 }, blurred[VOXELS];
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  for (int i = 0; i < VOXELS; i++)
    blurred[i] = (float) g_rand_double_range (random, -0.02, 0.02);
  for (size_t k = 0; k < G_N_ELEMENTS (SMEAR); k++) {
    const int *by = SMEAR[k].by;
    kernel[1 + by[2]][1 + by[1]][2 + by[0]] = SMEAR[k].share;
    for (int i = 0; i < VOXELS; i++)
      blurred[i] +=
          SMEAR[k].share
          * truth_at (i % COLUMNS - by[0], i / COLUMNS % ROWS - by[1], i / (COLUMNS * ROWS) - by[2]);
  }
  save ("kernel.tif", (ConiferGrid){ { 5, 3, 3 }, 1 }, (const float *) kernel);
  save ("blurred.tif", (ConiferGrid){ { COLUMNS, ROWS, SLICES }, 1 }, blurred);
  return error_of (blurred);
}

static ConiferPlacement deconvolve (const char *devices, const char *flags, float values[VOXELS]) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferSettings) settings = conifer_settings_new ();
  g_autofree char *line = g_strdup_printf ("test --devices %s %s", devices, flags);
  g_auto (GStrv) words = g_strsplit (g_strstrip (line), " ", -1);
  int count = (int) g_strv_length (words);
  g_autofree char **arguments = g_memdup2 (words, ((size_t) count + 1) * sizeof *words);
  g_assert_true (conifer_settings_take_flags (settings, &count, arguments, NULL));
  ConiferDeconvolution job = { test_path ("blurred.tif"), test_path ("kernel.tif"), .settings = settings,
                               .output = { test_path ("out.tif") } };
  g_autoptr (ConiferSetup) setup = conifer_deconvolve (&job, &error);
  g_assert_no_error (error);
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (job.output.path, NULL);
  g_assert_true (conifer_volume_reader_read (reader, (ConiferRange){ 0, SLICES }, values, NULL, NULL));
  return setup->plan->placement;
}

/* With the defaults, but on the CPU, where they have the other test. */
static void test_gain (const char *device) {
  float values[VOXELS];
  double before = write_inputs ();
  deconvolve (device, g_str_equal (device, "cpu") ? "--prior tv --iterations 40" : "", values);
  g_test_message ("%.2f of the error is left", error_of (values) / before);
  g_assert_cmpfloat (error_of (values), <, 0.5 * before);
}

static void test_placements (const char *device) {
  static const struct {
    const char *flags;
    ConiferPlacement placement;
    double tolerance;
  } cases[] = { { "", CONIFER_PLACEMENT_RESIDENT, 1e-4 },
                { "--memory 90K", CONIFER_PLACEMENT_STREAMED, 1e-4 },
                { "--precision half", CONIFER_PLACEMENT_RESIDENT, 1e-2 } };
  static const char FIXED[] = "--prior tv --strength 1 --iterations 6";
  float expected[VOXELS], values[VOXELS];
  write_inputs ();
  deconvolve ("cpu", FIXED, expected);
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *devices = g_strdup_printf ("%s,%s", device, device);
    g_autofree char *flags = g_strdup_printf ("%s %s", FIXED, cases[i].flags);
    g_assert_cmpint (deconvolve (devices, flags, values), ==, cases[i].placement);
    for (int k = 0; k < VOXELS; k++)
      g_assert_cmpfloat_with_epsilon (values[k], expected[k], cases[i].tolerance);
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/deconvolution/gain", test_gain);
  test_add_for_devices ("/deconvolution/placements", test_placements);
  return g_test_run ();
}
