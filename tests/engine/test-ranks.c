/* Starts itself under mpirun, on this machine. Each rank compares the cluster's results with its own. */
#include "device/faults.h"
#include "support/devices.h"
#include "support/workout.h"

#include <string.h>
#include <sys/wait.h>

typedef struct {
  TestScan scan;
  ConiferPrecision precision;
  ConiferPlacement placement;
} Case;

static const Case cases[] = {
  { TEST_SCAN_TILTED, CONIFER_PRECISION_FLOAT, CONIFER_PLACEMENT_RESIDENT },
  { TEST_SCAN_UPSIDE_DOWN, CONIFER_PRECISION_HALF, CONIFER_PLACEMENT_RESIDENT },
  { TEST_SCAN_HELIX, CONIFER_PRECISION_FLOAT, CONIFER_PLACEMENT_RESIDENT },
  { TEST_SCAN_THIN, CONIFER_PRECISION_FLOAT, CONIFER_PLACEMENT_RESIDENT },
  { TEST_SCAN_CIRCULAR, CONIFER_PRECISION_HALF, CONIFER_PLACEMENT_STREAMED },
  { TEST_SCAN_CIRCULAR, CONIFER_PRECISION_FLOAT, CONIFER_PLACEMENT_SPILLED },
};

static gboolean note_rows (ConiferBox box, float *values, void *rows, GError **error) {
  for (int row = 0; row < box.rows.count; row++)
    g_atomic_int_set ((int *) rows + box.rows.first + row, TRUE);
  memset (values, 0, (size_t) box.rows.count * (size_t) box.planes.count * 29 * sizeof *values);
  return TRUE;
}

static void check_reads_only_its_rows (ConiferEngine *engine) {
  const ConiferPlan *plan = conifer_engine_get_plan (engine);
  g_autoptr (ConiferArray) projections = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, NULL);
  g_autofree int *rows = g_new0 (int, plan->geometry->rows);
  g_assert_true (conifer_array_load (projections, &(ConiferSource){ .read = note_rows, .data = rows }, NULL));
  int read = 0;
  for (int row = 0; row < plan->geometry->rows; row++)
    read += rows[row];
  g_assert_cmpint (read, <=, plan->geometry->rows / plan->ranks + 1);
}

static void run_case (ConiferCluster *cluster, const GArray *devices, Case run) {
  g_autoptr (GError) error = NULL;
  ConiferPlanRequest request = test_scan_request (run.scan, run.precision);
  request.needs.volumes = 24; /* so that a share does not fit however many there are */
  g_autoptr (GPtrArray) expected = test_workout_expect ("cpu", request, 1);
  test_request_squeeze (&request, devices, run.placement, 1.02);
  g_autoptr (ConiferPlan) plan = conifer_plan_new (&request, NULL);
  g_assert_cmpint (plan->placement, ==, run.placement);
  g_assert_cmpint (plan->ranks, ==, conifer_cluster_size (cluster));

  g_autoptr (ConiferEngine) engine =
      conifer_engine_new (plan, &(ConiferEngineOptions){ .cluster = cluster }, NULL);
  g_autoptr (GPtrArray) results = test_workout_run (engine, 1, &error);
  g_assert_no_error (error);
  if (conifer_cluster_rank (cluster) == 0) /* which alone has what went to the sinks */
    g_assert_cmpfloat (test_workout_difference (results, expected), <=,
                       run.precision == CONIFER_PRECISION_FLOAT ? 1e-4 : 3e-3);

  g_autofree ConiferUsage *usage = g_new (ConiferUsage, plan->n_shares);
  conifer_engine_get_usage (engine, usage);
  for (int share = 0; share < plan->n_shares; share++)
    g_assert_cmpuint (usage[share].peak_bytes, >, 0);
  if (!plan->split_by_views)
    check_reads_only_its_rows (engine);
}

static void fail_on_the_last_rank (ConiferCluster *cluster, const GArray *devices) {
  g_autoptr (GError) error = NULL;
  ConiferPlanRequest request = test_scan_request (TEST_SCAN_CIRCULAR, CONIFER_PRECISION_FLOAT);
  request.devices = devices;
  g_autoptr (ConiferPlan) plan = conifer_plan_new (&request, NULL);
  g_autoptr (ConiferEngine) engine =
      conifer_engine_new (plan, &(ConiferEngineOptions){ .cluster = cluster }, NULL);
  if (conifer_cluster_rank (cluster) == conifer_cluster_size (cluster) - 1)
    conifer_fault_arm (CONIFER_FAULT_LAUNCH, 12);
  g_autoptr (GPtrArray) results = test_workout_run (engine, 1, &error);
  if (results == NULL) {
    g_printerr ("%s\n", error->message);
    conifer_cluster_abort (cluster, 7);
  }
}

/* A word for each rank: the simulated cards that it sees. Rank 0 prints those that each was dealt. */
static void print_deal (ConiferCluster *cluster, const char *visible) {
  g_auto (GStrv) words = g_strsplit (visible, " ", -1);
  g_setenv ("TEST_VISIBLE_CARDS", words[conifer_cluster_rank (cluster)], TRUE);
  g_autoptr (GArray) devices = conifer_cluster_share_devices (cluster, "auto", NULL);
  for (guint i = 0; conifer_cluster_rank (cluster) == 0 && i < devices->len; i++) {
    const ConiferDeviceInfo *card = &g_array_index (devices, ConiferDeviceInfo, i);
    g_print ("%s%c", i == 0 ? "dealt " : card[-1].rank != card->rank ? " " : "", card->bus_id[6]);
  }
  if (conifer_cluster_rank (cluster) == 0)
    g_print (".\n");
}

static int be_a_rank (const char *role, const char *names) {
  g_autoptr (GError) error = NULL;
  ConiferCluster *cluster = NULL;
  gboolean is_apart = g_str_equal (role, "apart");
  gboolean is_odd_one = is_apart && g_strcmp0 (g_getenv ("OMPI_COMM_WORLD_RANK"), "2") == 0;
  conifer_cluster_join (is_odd_one ? "another.tif" : "volume.tif", &cluster, &error);
  g_assert_no_error (error);
  g_assert_cmpint (cluster == NULL, ==, is_apart);
  if (g_str_equal (role, "deal")) {
    print_deal (cluster, names);
  } else if (!is_apart) {
    g_autoptr (GArray) devices = conifer_cluster_share_devices (cluster, names, NULL);
    if (g_str_equal (role, "fail"))
      fail_on_the_last_rank (cluster, devices);
    for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
      run_case (cluster, devices, cases[i]);
  }
  conifer_cluster_leave (cluster);
  return 0;
}

/* The exit status, or -1 having skipped the test. */
static int launch (const char *ranks, const char *role, const char *devices, char **messages) {
  g_autofree char *launcher = g_find_program_in_path ("mpirun"),
                  *program = g_file_read_link ("/proc/self/exe", NULL);
  if (launcher == NULL) {
    g_test_skip ("mpirun is not installed");
    return -1;
  }
  static const char *const settings[][2] = {
    { "OMPI_ALLOW_RUN_AS_ROOT", "1" },
    { "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1" },
    { "OMPI_MCA_rmaps_base_oversubscribe", "1" },
    { "PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe" },
    { "OMPI_MCA_btl", "^tcp,openib,ofi" },
    { "OMPI_MCA_pml", "ob1" },
    { "OMPI_MCA_orte_execute_quiet", "1" }, /* mpirun 4.1 can crash passing on its own notice of an abort */
    { "LSAN_OPTIONS", "detect_leaks=0" },   /* Open MPI keeps memory to the end */
  };
  g_auto (GStrv) environment = g_get_environ ();
  for (size_t i = 0; i < G_N_ELEMENTS (settings); i++)
    environment = g_environ_setenv (environment, settings[i][0], settings[i][1], TRUE);
  /* Not GSubprocess, whose thread takes locks that ThreadSanitizer cannot see. */
  const char *command[] = { launcher, "-n", ranks, program, "--rank", role, devices, NULL };
  g_autofree char *output = NULL, *errors = NULL;
  int status = 0;
  g_assert_true (
      g_spawn_sync (NULL, (char **) command, environment, 0, NULL, NULL, &output, &errors, &status, NULL));
  *messages = g_strconcat (output, errors, NULL);
  g_assert_true (WIFEXITED (status));
  if (strstr (*messages, "libconifer-mpi.so is missing") == NULL)
    return WEXITSTATUS (status);
  g_test_skip ("built without MPI");
  return -1;
}

static void expect_agreement (const char *ranks, const char *devices) {
  g_autofree char *messages = NULL;
  if (launch (ranks, "agree", devices, &messages) > 0)
    g_test_fail_printf ("%s", messages);
}

static void test_three_ranks (const char *device) {
  expect_agreement ("3", device);
}

static void test_two_ranks_of_two_devices (void) {
  expect_agreement ("2", "cpu,cpu");
}

static void test_a_failed_rank_ends_the_job (void) {
  g_autofree char *messages = NULL;
  int status = launch ("2", "fail", "cpu", &messages);
  if (status < 0)
    return;
  g_assert_cmpint (status, ==, 7);
  g_assert_nonnull (strstr (messages, "Injected failure"));
}

static void test_other_jobs_run_apart (void) {
  g_autofree char *messages = NULL;
  if (launch ("3", "apart", "cpu", &messages) > 0)
    g_test_fail_printf ("%s", messages);
}

static void test_every_card_is_dealt (void) {
  static const char *const deals[][2] = {
    { "01 23 45", "dealt 01 23 45." }, /* --gpus-per-task=2 */
    { "01 01 01", "dealt 0 1 0." },
    { "01 01 23", "dealt 0 1 23." }, /* cards bound to sockets */
  };
  for (size_t i = 0; i < G_N_ELEMENTS (deals); i++) {
    g_autofree char *messages = NULL;
    int status = launch ("3", "deal", deals[i][0], &messages);
    if (status < 0)
      return;
    if (status != 0 || strstr (messages, deals[i][1]) == NULL)
      g_test_fail_printf ("%s: %s", deals[i][0], messages);
  }
}

static void test_alone_needs_no_mpi (void) {
  ConiferCluster *cluster = NULL;
  g_autofree char *libraries = NULL;
  g_assert_true (conifer_cluster_join ("volume.tif", &cluster, NULL));
  g_assert_null (cluster);
  g_assert_true (g_file_get_contents ("/proc/self/maps", &libraries, NULL, NULL));
  g_assert_null (strstr (libraries, "libmpi"));
}

/* With no module, a process that takes itself for a rank is refused. */
static void test_a_slurm_task_is_a_rank_only_with_pmi (void) {
  static const struct {
    const char *tasks, *variable, *value;
    gboolean is_rank;
  } steps[] = {
    { "4", "SLURM_PROCID", "1", FALSE },
    { "4", "PMIX_RANK", "1", TRUE },
    { "4", "PMI_SIZE", "4", TRUE },
    { "1", "PMIX_RANK", "0", FALSE },
    { "4", "OMPI_COMM_WORLD_SIZE", "1", FALSE },
  };
  g_setenv ("CONIFER_MPI_MODULE", "/no/such/module.so", TRUE);
  for (size_t i = 0; i < G_N_ELEMENTS (steps); i++) {
    ConiferCluster *cluster = NULL;
    g_setenv ("SLURM_STEP_NUM_TASKS", steps[i].tasks, TRUE);
    g_setenv (steps[i].variable, steps[i].value, TRUE);
    g_assert_cmpint (conifer_cluster_join ("volume.tif", &cluster, NULL), ==, !steps[i].is_rank);
    g_unsetenv (steps[i].variable);
  }
  g_unsetenv ("SLURM_STEP_NUM_TASKS");
  g_unsetenv ("CONIFER_MPI_MODULE");
}

int main (int argc, char **argv) {
  g_setenv ("CONIFER_CHECK_DEVICES", "1", TRUE);
  if (argc == 4 && g_str_equal (argv[1], "--rank"))
    return be_a_rank (argv[2], argv[3]);
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/ranks/alone-needs-no-mpi", test_alone_needs_no_mpi);
  g_test_add_func ("/ranks/a-slurm-task-is-a-rank-only-with-pmi", test_a_slurm_task_is_a_rank_only_with_pmi);
  test_add_for_devices ("/ranks/three", test_three_ranks);
  if (test_cards_are_simulated ()) {
    g_test_add_func ("/ranks/every-card-is-dealt", test_every_card_is_dealt);
  } else {
    g_test_add_func ("/ranks/two-of-two-devices", test_two_ranks_of_two_devices);
    g_test_add_func ("/ranks/a-failed-rank-ends-the-job", test_a_failed_rank_ends_the_job);
    g_test_add_func ("/ranks/other-jobs-run-apart", test_other_jobs_run_apart);
  }
  return g_test_run ();
}
