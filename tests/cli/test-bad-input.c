/* Each refusal exits 2, names its cause, and leaves an earlier result alone. */
#include "support/cli.h"

#include <glib/gstdio.h>

#define ORBIT "--source-axis 100 --source-detector 200 --pixel 1"

static const char *const REFUSALS[][2] = {
  { "", "command" },
  { "rebuild scan", "rebuild" },
  { "reconstruct scan", "-o" },
  { "reconstruct -o kept.tif", "input" },
  { "reconstruct nowhere -o kept.tif", "nowhere" },
  { "reconstruct scan -o kept.tif --center 3", "--center" },
  { "reconstruct scan -o kept.tif --voxel", "voxel" },
  { "reconstruct scan -o kept.tif --voxel -1", "voxel" },
  { "reconstruct scan -o kept.tif --voxel nan", "voxel" },
  { "reconstruct scan -o kept.tif --voxel 1e-6", "voxel" },
  { "reconstruct scan -o kept.tif --size 8,8", "size" },
  { "reconstruct scan -o kept.tif --size 3000,3000,8", "size" },
  { "reconstruct scan -o kept.tif --bin 100", "bin" },
  { "reconstruct scan -o kept.tif --method magic", "magic" },
  { "reconstruct scan -o kept.tif --method sirt --prior tv", "prior" },
  { "reconstruct scan -o kept.tif --method cg --non-negative", "non-negative" },
  { "reconstruct scan -o kept.tif --strength auto", "strength" },
  { "reconstruct scan -o kept.tif --source-detector 10", "source-detector" },
  { "reconstruct scan -o kept.tif --centre 500", "centre" },
  { "reconstruct scan -o kept.tif --angle-step 0", "angle-step" },
  { "reconstruct scan -o kept.tif --angles three.txt", "three.txt" },
  { "reconstruct scan -o kept.tif --angles slip.txt", "“0..0” is not a row of numbers" },
  { "reconstruct scan -o kept.tif --vectors flat-vectors.txt", "vectors" },
  { "reconstruct scan -o kept.tif --skip-views 2,9-3", "skip-views" },
  { "reconstruct scan -o kept.tif --skip-views 0-11", "skip-views" },
  { "reconstruct scan -o kept.tif --devices abacus", "abacus" },
  { "reconstruct scan -o kept.tif --memory 1K", "memory" },
  { "reconstruct scan -o kept.tif --output-type uint8 --grey-range 1,0", "grey-range" },
  { "reconstruct scan -o kept.tif --method cg --checkpoint three.txt", "three.txt" },
  { "reconstruct scan -o kept.tif --method cg --checkpoint kept.conifer", "different names" },
  { "reconstruct scan -o kept.tif --report kept.tif", "report" },
  { "reconstruct plain -o kept.tif", "source-axis" },
  { "reconstruct plain -o kept.tif --source-axis 100 --source-detector 200", "pixel" },
  { "reconstruct cut -o kept.tif", "view_0007.tif" },
  { "reconstruct newer.conifer -o kept.tif", "newer Conifer" },
  { "info scan extra", "extra" },
  { "info scan --source-detector 10", "source-detector" },
  { "project scan/view_0000.tif " ORBIT " --views 4 -o kept.tif", "detector" },
  { "simulate --photons 1e6 --output-type uint16 -o bright", "output-type" },
};

static void test_refusals (void) {
  test_cli (0, "simulate --detector 16,16 --views 12 -o scan");
  test_command (0, "sh -c 'echo 0..0 > slip.txt && seq 30 30 330 >> slip.txt'");
  test_command (0, "sh -c 'cp -r scan plain && rm plain/scan.conifer && cp -r scan cut && truncate -s 300 "
                   "cut/view_0007.tif"
                   " && yes 0 -9 0 0 9 0 1 0 0 1 0 0 | head -12 > flat-vectors.txt'");
  test_write_file ("three.txt", "0\n10\n20\n");
  test_write_file ("newer.conifer", "[Conifer]\nversion=3\ninput=scan\n[Settings]\nwarp=9\n");
  test_cli (0, "reconstruct scan -o kept.tif");
  g_autofree char *earlier = g_strdup (test_command (0, "cksum kept.tif kept.conifer"));
  g_autofree char *listing = g_strdup (test_command (0, "ls -A"));
  for (size_t i = 0; i < G_N_ELEMENTS (REFUSALS); i++) {
    test_assert_contains (test_cli (2, "%s", REFUSALS[i][0]), REFUSALS[i][1]);
    g_assert_cmpstr (test_command (0, "cksum kept.tif kept.conifer"), ==, earlier);
    g_assert_cmpstr (test_command (0, "ls -A"), ==, listing);
  }
}

static void test_limits_in_four_gigabytes (void) {
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
  g_test_skip ("a sanitizer needs more address space");
#else
  static const char *const BEYOND[][2] = {
    { "info huge --raw-size 60000,60000", "60000" },
    { "simulate --detector 8,8 --views 2000000 -o many", "views" },
    { "reconstruct small --size 60000,60000,60000 --voxel 0.001 -o vast.tif", "size" },
    { "info small --angles long.txt", "long.txt" },
    { "info deep.xml", "deep.xml" },
  };
  test_cli (0, "simulate --detector 16,16 --views 12 -o small");
  test_command (0, "sh -c 'mkdir huge && truncate -s 7200000000 huge/a0.raw && truncate -s 5G long.txt && "
                   "(echo \"<unireconstruction>\"; yes \"<a>\" | head -100000) > deep.xml'");
  for (size_t i = 0; i < G_N_ELEMENTS (BEYOND); i++) {
    g_autofree char *capped = g_strdup_printf ("sh -c 'ulimit -v 4000000; exec \"$0\" %s --devices cpu' '%s'",
                                               BEYOND[i][0], test_cli_path ());
    const char *message = test_command (2, capped);
    g_test_message ("%s", message);
    test_assert_contains (message, BEYOND[i][1]);
  }
#endif
}

static void test_missing_frame (void) {
  test_cli (0, "simulate --detector 24,8 --views 30 -o gap");
  test_cli (0, "reconstruct gap --skip-views 11 -o skipped.tif");
  g_assert_cmpint (g_remove ("gap/view_0011.tif"), ==, 0);
  test_cli (0, "reconstruct gap -o gap.tif --report gap.json");
  g_autoptr (JsonNode) report = test_json ("gap.json");
  test_assert_contains (test_json_text (report, "warnings.0"), "view_0011.tif");
  g_assert_cmpfloat (test_files_difference ("gap.tif", "skipped.tif"), ==, 0);
}

static void test_repaired_pixels (void) {
  test_cli (0, "simulate --detector 24,8 --views 30 --photons 2 -o starved");
  g_autoptr (ConiferResult) counts = test_volume ("starved");
  double zeros = 0;
  for (size_t i = 0; i < conifer_grid_voxels (&counts->grid); i++)
    zeros += counts->voxels[i] == 0;
  test_cli (0, "reconstruct starved -o starved.tif --report starved.json");
  g_autoptr (JsonNode) report = test_json ("starved.json");
  g_assert_cmpfloat (test_json_number (report, "repaired-pixels"), ==, zeros);
  test_assert_contains (test_command (0, "cat starved.json"), "were repaired");
  g_assert_cmpfloat (test_files_difference ("starved.tif", "starved.tif"), ==, 0); /* NaN would not be */
}

/* Everything that a successful command prints. */
static const char *messages_of (const char *arguments) {
  g_autofree char *line = g_strdup_printf ("sh -c '\"%s\" %s 2>&1'", test_cli_path (), arguments);
  return test_command (0, line);
}

static void test_warnings (void) {
  static const char *const CASES[][2] = {
    /* In order: some read what an earlier one wrote. */
    { "reconstruct sound -o f.tif", NULL },
    { "reconstruct sound --filter hann -o f.nrrd", NULL },
    { "project f.tif --detector 16,16 --views 30 --white-level 5000 " ORBIT " -o Hf.tif", NULL },
    { "backproject Hf.tif " ORBIT " -o out.tif", NULL },
    { "backproject Hf.tif --white-level 5000 " ORBIT " -o out.tif", "“values”" },
    { "backproject sound -o out.tif", NULL },
    { "reconstruct sound --checkpoint unused -o out.tif", "“checkpoint” has no effect" },
    { "reconstruct sound --pixel 1,3 -o out.tif", "1 mm wide and 3 mm high" },
    { "reconstruct sound --pixel 1.0,3.0 -o pair.tif", NULL },
    { "reconstruct pair.conifer -o out.tif", NULL },
    { "project f.tif --detector 16,16 --views 4 " ORBIT " --pixel 1,3 -o out.tif", "3 mm high" },
    { "reconstruct sound --size 4,4,4 --volume-centre 20,0,0 -o out.tif", NULL },
    { "reconstruct sound --size 4,4,4 --volume-centre 500,0,0 -o out.tif", "outside the field of view" },
    { "reconstruct sound --white-level 4000 -o out.tif", "“white-level auto” fits" },
    { "reconstruct sound --angle-step 0.20943951 -o out.tif", "“angle-step 12” fits" },
    { "reconstruct sound --angle-step 0.20943951 --self-check off -o out.tif", "radians, set it to 12." },
    { "reconstruct sound --angles radians.txt --self-check off -o out.tif", "as radians would" },
    { "reconstruct sound --angle-step -15 --self-check off -o out.tif",
      "span 435 degrees. If the scan is one turn, set it to -12." },
    { "reconstruct sound --angle-step 12.4137931 -o out.tif", NULL },
    { "reconstruct sound --devices cpu --host-memory 8M -o out.tif", "“host-memory”" },
    { "reconstruct sound --devices cpu --host-memory 64M -o out.tif", NULL },
  };
  test_cli (0, "simulate --detector 16,16 --views 30 --photons 5000 -o sound");
  test_command (0, "sh -c 'LC_ALL=C seq 0 0.21 6.1 > radians.txt'");
  for (size_t i = 0; i < G_N_ELEMENTS (CASES); i++)
    if (CASES[i][1])
      test_assert_contains (messages_of (CASES[i][0]), CASES[i][1]);
    else
      g_assert_cmpstr (messages_of (CASES[i][0]), ==, "");
  test_assert_contains (test_cli (2, "reconstruct sound --angles radians.txt -o out.tif"),
                        "as radians would");
}

static void test_report_has_the_diagnosis (void) {
  test_cli (0, "simulate --detector 64,8 --views 10 -o sparse");
  g_autoptr (JsonNode) info = test_json (test_cli (0, "info sparse --json"));
  const char *finding = test_json_text (info, "diagnosis.0.message");
  test_assert_contains (messages_of ("reconstruct sparse -o sparse.tif --report sparse.json"), finding);
  test_assert_contains (messages_of ("reconstruct sparse -o plain.tif"), finding);
  g_autoptr (JsonNode) report = test_json ("sparse.json");
  g_assert_cmpstr (test_json_text (report, "warnings.0"), ==, finding);
  test_assert_contains (messages_of ("reconstruct sparse --devices cpu --host-memory 64M -o capped.tif"),
                        finding);
}

static void test_dark_is_named (void) {
  test_cli (0, "simulate --detector 16,16 --views 4 --photons 5000 -o lit");
  test_command (0, "cp lit/view_0000.tif lit/dark.tif");
  test_assert_contains (test_cli (2, "reconstruct lit --white-level 10 --self-check off -o lit.tif"),
                        "dark.tif");
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  g_test_add_func ("/bad-input/refusals", test_refusals);
  g_test_add_func ("/bad-input/limits-in-four-gigabytes", test_limits_in_four_gigabytes);
  g_test_add_func ("/bad-input/missing-frame", test_missing_frame);
  g_test_add_func ("/bad-input/repaired-pixels", test_repaired_pixels);
  g_test_add_func ("/bad-input/warnings", test_warnings);
  g_test_add_func ("/bad-input/report-has-the-diagnosis", test_report_has_the_diagnosis);
  g_test_add_func ("/bad-input/dark-is-named", test_dark_is_named);
  return test_cli_run_tests ();
}
