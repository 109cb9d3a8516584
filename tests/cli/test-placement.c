/* Devices, memory caps and ranks give the one volume, and the report says what was done. */
#include "support/cli.h"
#include "support/devices.h"

#define MIB (1024.0 * 1024)

static const char *const METHODS[] = { "--method fdk", "--method mbir --strength 1 --iterations 2" };

static void reconstruct_alone (const char *method, const char *device) {
  if (!g_file_test ("scan", G_FILE_TEST_EXISTS))
    test_cli (0, "simulate --detector 64,96 --views 48 --tilt 1 --photons 1e4 -o scan");
  test_cli (0, "reconstruct scan %s --precision float --devices %s -o alone.tif --report alone.json", method,
            device);
}

static JsonNode *reconstruct_placed (const char *placement, const char *settings) {
  test_cli (0, "reconstruct alone.conifer %s -o placed.tif --report placed.json", settings);
  g_assert_cmpfloat (test_files_difference ("placed.tif", "alone.tif"), <, 1e-4);
  JsonNode *report = test_json ("placed.json");
  g_assert_cmpstr (test_json_text (report, "plan.placement"), ==, placement);
  return report;
}

static double count_slices (JsonNode *report) {
  double slices = 0;
  for (guint i = 0; i < test_json_length (report, "plan.devices"); i++)
    slices += test_json_number (
        json_array_get_element (json_node_get_array (test_json_at (report, "plan.devices")), i), "slices");
  return slices;
}

static void test_several_devices (const char *device) {
  g_autofree char *three = g_strdup_printf ("--devices %s,%s,%s", device, device, device);
  for (size_t i = 0; i < G_N_ELEMENTS (METHODS); i++) {
    reconstruct_alone (METHODS[i], device);
    g_autoptr (JsonNode) alone = test_json ("alone.json");
    g_autoptr (JsonNode) report = reconstruct_placed ("resident", three);
    g_assert_cmpuint (test_json_length (report, "plan.devices"), ==, 3);
    g_assert_cmpstr (test_json_text (report, "settings.devices.2"), ==, device);
    g_assert_cmpfloat (count_slices (report), ==, 96);
    g_assert_cmpfloat (test_json_number (alone, "plan.exchanged-bytes"), ==, 0);
    g_assert_true (i == 0 || test_json_number (report, "plan.exchanged-bytes") > 0);
  }
}

static void test_streamed (const char *device) {
  reconstruct_alone (METHODS[1], device);
  g_autoptr (JsonNode) report = reconstruct_placed ("streamed", "--memory 6M");
  g_assert_cmpfloat (test_json_number (report, "plan.devices.0.peak-bytes"), >, 0);
  g_assert_cmpfloat (test_json_number (report, "plan.devices.0.peak-bytes"), <=, 6 * MIB);
  g_assert_cmpfloat (test_json_number (report, "settings.memory"), ==, 6 * MIB);
  g_autoptr (JsonNode) info = test_json (test_cli (0, "info placed.conifer --json"));
  g_assert_cmpstr (test_json_text (info, "plan.placement"), ==, "streamed");
}

static void test_halves_stay_on_the_card (const char *device) {
  reconstruct_alone (METHODS[1], device);
  const char *command =
      "reconstruct scan --memory 12M -o half.tif --report half.json --checkpoint half.checkpoint";
  for (int resumed_at = 0; resumed_at <= 2; resumed_at += 2) {
    test_cli (0, "%s %s --devices %s", command, METHODS[1], device);
    g_autoptr (JsonNode) report = test_json ("half.json");
    gboolean is_card = !g_str_equal (device, "cpu");
    g_assert_cmpstr (test_json_text (report, "settings.precision"), ==, is_card ? "half" : "float");
    g_assert_cmpstr (test_json_text (report, "plan.placement"), ==, is_card ? "resident" : "streamed");
    g_assert_cmpfloat (test_json_number (report, "resumed-at"), ==, resumed_at);
    g_assert_cmpfloat (test_files_difference ("half.tif", "alone.tif"), <, 0.003);
  }
  test_command (0, "rm half.checkpoint");
}

/* The cap holds the volumes of `directional`, and not those of `tv`. A project says which the search found.
 */
static void test_likely_prior (void) {
  test_cli (0, "simulate --detector 104,104 --views 3 -o large");
  test_cli (0, "reconstruct large --method mbir --iterations 1 --self-check off --outside none --devices cpu "
               "--memory 22M -o lean.tif --report lean.json");
  test_command (0, "sh -c 'sed s/^prior=directional/prior=tv/ lean.conifer > tv.conifer'");
  test_cli (0, "reconstruct tv.conifer --memory 22M -o full.tif --report full.json");
  g_autoptr (JsonNode) lean = test_json ("lean.json"), full = test_json ("full.json");
  g_assert_cmpstr (test_json_text (lean, "plan.placement"), ==, "resident");
  g_assert_cmpstr (test_json_text (full, "settings.prior"), ==, "tv");
  g_assert_cmpstr (test_json_text (full, "plan.placement"), ==, "streamed");
}

static void test_spilled (void) {
  reconstruct_alone (METHODS[1], "cpu");
  json_node_unref (reconstruct_placed ("spilled", "--memory 6M --host-memory 16M"));
}

static char *launch (int ranks, const char *arguments) {
  return g_strdup_printf ("env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
                          "OMPI_MCA_btl=^tcp,openib,ofi OMPI_MCA_pml=ob1 OMPI_MCA_orte_execute_quiet=1 "
                          "LSAN_OPTIONS=detect_leaks=0 mpirun --oversubscribe -n %d '%s' reconstruct %s",
                          ranks, test_cli_path (), arguments);
}

static void test_ranks (void) {
  g_autofree char *launcher = g_find_program_in_path ("mpirun");
  g_autofree char *folder = g_path_get_dirname (test_cli_path ());
  g_autofree char *module = g_build_filename (folder, "..", "engine", "libconifer-mpi.so", NULL);
  if (!launcher || !g_file_test (module, G_FILE_TEST_EXISTS)) {
    g_test_skip ("there is no MPI");
    return;
  }
  for (int i = 0; i < (int) G_N_ELEMENTS (METHODS); i++) {
    reconstruct_alone (METHODS[i], "cpu");
    g_autofree char *command =
        launch (2 + i, "alone.conifer -o ranks.tif --report ranks.json --checkpoint ranks.checkpoint");
    for (int repeat = 0; repeat <= i; repeat++) {
      test_command (0, command);
      g_assert_cmpfloat (test_files_difference ("ranks.tif", "alone.tif"), <, 1e-4);
      g_autoptr (JsonNode) report = test_json ("ranks.json");
      g_assert_cmpfloat (test_json_number (report, "plan.ranks"), ==, 2 + i);
      g_assert_cmpfloat (test_json_number (report, "resumed-at"), ==, 2 * repeat);
      g_assert_cmpfloat (count_slices (report), ==, 96);
    }
  }
  /* The last rows, which only the last rank reads. */
  test_command (0, "sh -c 'cp -r scan cut && truncate -s -2000 cut/view_0005.tif'");
  g_autofree char *failing = launch (2, "cut --devices cpu -o cut.tif");
  test_assert_contains (test_command (2, failing), "view_0005.tif");
  g_assert_false (g_file_test ("cut.tif", G_FILE_TEST_EXISTS));
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  test_add_for_devices ("/placement/several-devices", test_several_devices);
  test_add_for_devices ("/placement/streamed", test_streamed);
  test_add_for_devices ("/placement/halves", test_halves_stay_on_the_card);
  g_test_add_func ("/placement/likely-prior", test_likely_prior);
  g_test_add_func ("/placement/spilled", test_spilled);
  g_test_add_func ("/placement/ranks", test_ranks);
  return test_cli_run_tests ();
}
