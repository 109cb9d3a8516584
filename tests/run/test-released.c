/* What has been released, and must keep working. These lists and the samples only ever grow. */
#include "support/cli.h"

/* The key, its default where that is fixed, and values that it takes. */
static const char *const SETTINGS[][3] = {
  { "self-check", "on", "off on" },
  { "layout", "projections", "projections sinograms" },
  { "values", "auto", "auto counts attenuation inverted" },
  { "flat", NULL, "file none" },
  { "dark", NULL, "file none" },
  { "references", "named", "named swapped none" },
  { "skip-flats", NULL, "3,10-12 none" },
  { "flat-exposure", "1", "1.5" },
  { "white-level", "auto", "1.5 auto" },
  { "dark-level", NULL, "-1.5 none" },
  { "bin", "1", "2" },
  { "crop", NULL, "2,2,2,2" },
  { "flip", "none", "none horizontal vertical both" },
  { "turn", "0", "0 90 180 270" },
  { "view-stride", "1", "2" },
  { "skip-views", NULL, "3,10-12" },
  { "raw-size", NULL, "2,2" },
  { "raw-type", "uint16",
    "uint8 uint16 int16 uint32 int32 float32 float64 uint16be int16be uint32be int32be float32be float64be" },
  { "raw-header", "0", "2" },
  { "reading", "current", "current 0.1.0" },
  { "beam", "cone", "cone parallel" },
  { "source-axis", NULL, "1.5" },
  { "source-detector", NULL, "1.5" },
  { "pixel", NULL, "0.2 0.2,0.4" },
  { "detector-shape", "flat", "flat cylinder" },
  { "angle-start", "0", "1.5" },
  { "angle-step", NULL, "1.5" },
  { "angles", NULL, "file" },
  { "angles-column", NULL, "2 theta" },
  { "helix-pitch", "0", "1.5" },
  { "laminography", "0", "1.5" },
  { "centre", NULL, "1.5 auto" },
  { "centre-row", NULL, "1.5" },
  { "tilt", "0", "1.5 auto" },
  { "direction", NULL, "given reversed auto" },
  { "shifts", NULL, "file none auto" },
  { "vectors", NULL, "file none" },
  { "rings", "off", "1.5 off auto" },
  { "beam-hardening", "off", "1.5 off auto" },
  { "drift", "off", "off auto" },
  { "air-region", NULL, "2,2,2,2" },
  { "shading", "off", "off auto" },
  { "dead-pixels", "off", "off auto isolated" },
  { "dead-columns", NULL, "3,10-12 none" },
  { "dead-rows", NULL, "3,10-12 none" },
  { "zingers", "off", "1.5 off auto isolated" },
  { "delta-beta", "0", "1.5" },
  { "energy", NULL, "1.5" },
  { "propagation", NULL, "1.5" },
  { "size", NULL, "2,2,2" },
  { "voxel", NULL, "1.5" },
  { "volume-centre", NULL, "1.5,1.5,1.5" },
  { "outside", "auto", "auto coarse ends none" },
  { "method", "fdk", "fdk gradient cg sirt os-sart mlem mbir" },
  { "filter", "ram-lak", "ram-lak shepp-logan cosine hamming hann" },
  { "prior", NULL, "none quadratic huber tv directional auto" },
  { "strength", NULL, "1.5 auto" },
  { "lambda", NULL, "1.5" },
  { "huber-threshold", "1", "1.5" },
  { "non-negative", NULL, "off on" },
  { "scanner-model", "auto", "off auto on" },
  { "detector-blur", "0", "1.5" },
  { "iterations", NULL, "2" },
  { "subsets", NULL, "2" },
  { "start", NULL, "fdk zero" },
  { "search", "current", "current 0.1.0" },
  { "projector", "shear", "shear ray" },
  { "interpolation", "auto", "nearest linear cubic auto" },
  { "precision", NULL, "float mixed half" },
  { "devices", "auto", "cpu,cpu auto" },
  { "memory", NULL, "512M 8G" },
  { "host-memory", NULL, "512M 8G" },
  { "scratch", NULL, "file" },
  { "checkpoint", NULL, "file" },
  { "checkpoint-seconds", "300", "1.5" },
  { "output-type", "float32", "float32 uint16 uint8" },
  { "grey-range", "auto", "1.5,1.5 auto" },
  { "phantom", "shepp-logan", "shepp-logan pine-cone" },
  { "detector", NULL, "2,2" },
  { "views", NULL, "2" },
  { "photons", "0", "1.5" },
  { "seed", "1", "2" },
};

static void test_settings (void) {
  g_autoptr (ConiferSettings) defaults = conifer_settings_new ();
  g_autoptr (ConiferSettings) settings = conifer_settings_new ();
  for (size_t i = 0; i < G_N_ELEMENTS (SETTINGS); i++) {
    ConiferKey key = 0;
    g_test_message ("%s", SETTINGS[i][0]);
    g_assert_true (conifer_setting_find (SETTINGS[i][0], &key));
    g_assert_cmpstr (conifer_settings_text (defaults, key), ==, SETTINGS[i][1]);
    g_auto (GStrv) values = g_strsplit (SETTINGS[i][2], " ", -1);
    for (char **value = values; *value; value++) {
      g_autoptr (GError) error = NULL;
      conifer_settings_set (settings, key, *value, CONIFER_ORIGIN_TYPED, &error);
      g_assert_no_error (error);
    }
  }
  g_assert_cmpuint (G_N_ELEMENTS (SETTINGS), ==, CONIFER_N_KEYS); /* a new setting joins the list */
}

static void assert_has_keys_in (const char *json, const char *parent, const char *paths) {
  g_autoptr (JsonNode) root = test_json (json);
  g_auto (GStrv) list = g_strsplit (paths, " ", -1);
  for (char **key = list; *key; key++) {
    g_autofree char *path = g_strconcat (parent, *key, NULL);
    g_assert_cmpstr (test_json_at (root, path) ? path : NULL, ==, path);
  }
}

static void assert_has_keys (const char *json, const char *paths) {
  assert_has_keys_in (json, "", paths);
}

#define SHARED_KEYS                                                                                          \
  "conifer length-unit input format has-images flats darks columns rows views used.columns used.rows "       \
  "used.views "                                                                                              \
  "warnings.0 diagnosis.0.fault diagnosis.0.message diagnosis.0.setting diagnosis.0.value settings.voxel "   \
  "origins.voxel confidence.centre confidence.tilt plan.placement plan.ranks plan.planned-host-bytes "       \
  "plan.planned-scratch-bytes plan.devices.0.name plan.devices.0.description plan.devices.0.rank "           \
  "plan.devices.0.slices plan.devices.0.planned-bytes plan.devices.0.peak-bytes "

static void test_flags_and_json (void) {
  static const char FLAGS[] = "--centre auto --tilt auto --white-level 40000 --size 16,16,4";
  test_assert_contains (test_cli (0, "--version"), "conifer-cli ");
  test_cli (0, "simulate --phantom pine-cone --detector 80,80 --views 60 -q --output scan");
  assert_has_keys (test_cli (0, "info scan %s --json", FLAGS), SHARED_KEYS "plan.estimated-seconds");
  test_cli (
      0,
      "reconstruct scan %s --outside none --method cg --strength auto --iterations 1 --checkpoint state "
      "--quiet -o volume.tif --report report.json",
      FLAGS);
  assert_has_keys ("report.json", SHARED_KEYS
                   "plan.exchanged-bytes plan.streamed-bytes plan.kernel plan.devices.0.busy-seconds "
                   "seconds repaired-pixels resumed-at held-out.0.1 iterations.0.number "
                   "iterations.0.objective iterations.0.seconds iterations.0.passes");
  assert_has_keys (test_cli (0, "devices --json"), "why-no-gpu devices.0.name devices.0.description "
                                                   "devices.0.total-bytes devices.0.free-bytes");
}

static void test_benchmark (void) {
  test_cli (0, "bench --list --case standard,ray,odd,subset,tilt,fine-voxels,rabbit,rabbit-512,near-source,"
               "coarse-voxels,laminography,fdk,fdk-files,fdk-small-host,recentre,gradient,four-devices,"
               "eight-devices,half,streamed,large,live,mbir,sirt-slice,sirt-slab");
  const char *json =
      test_cli (0, "bench --case standard --size 32 --repeats 0 --devices cpu --projector shear "
                   "--precision float --memory 1G --host-memory 1G --json");
  assert_has_keys (json, "conifer");
  assert_has_keys_in (json, "cases.0.",
                      "case kind size hardware devices projector precision memory host-memory failure");
  assert_has_keys_in (json, "cases.0.scan.",
                      "size.2 beam voxel columns rows views view-stride angle-step source-axis "
                      "source-detector pixel tilt elevation");
  assert_has_keys_in (
      json, "cases.0.results.0.",
      "work error tolerance runs ms gups cycles-per-update form limiting-unit share-of-peak "
      "joules placement peak-bytes planned-bytes host-peak-bytes exchanged-bytes streamed-bytes");
}

/* The checkpoint was saved at iteration 2, when the volume was version-1.tif. Nothing here depends on the
 * steps that today's method takes. */
static void test_version_1_files (void) {
  g_autofree char *samples = g_test_build_filename (G_TEST_DIST, "samples", NULL);
  if (!g_file_test (samples, G_FILE_TEST_IS_DIR)) {
    g_test_skip ("the source tree is not here");
    return;
  }
  g_autofree char *copy = g_strdup_printf ("cp -r '%s' samples", samples);
  test_command (0, copy);
  static const char RESUME[] =
      "reconstruct samples/version-1.conifer --checkpoint samples/version-1.checkpoint";
  test_cli (0, "%s --iterations 2 -o saved.tif", RESUME);
  g_assert_cmpfloat (test_files_difference ("saved.tif", "samples/version-1.tif"), ==, 0);
  test_cli (0, "%s --iterations 80 -o resumed.tif --report resumed.json", RESUME);
  test_cli (0, "reconstruct samples/version-1.conifer --iterations 80 -o whole.tif");
  g_autoptr (JsonNode) report = test_json ("resumed.json");
  g_assert_cmpfloat (test_json_number (report, "resumed-at"), ==, 2);
  g_assert_cmpfloat (test_json_number (report, "settings.strength"), ==, 2.5);
  g_assert_cmpfloat (test_files_difference ("resumed.tif", "whole.tif"), <, 1e-3);
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  g_test_add_func ("/released/settings", test_settings);
  g_test_add_func ("/released/flags-and-json", test_flags_and_json);
  g_test_add_func ("/released/benchmark", test_benchmark);
  g_test_add_func ("/released/version-1-files", test_version_1_files);
  return test_cli_run_tests ();
}
