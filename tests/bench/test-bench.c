/* That every case runs and adds up, and that a wrong result gets no time. No speed is asserted. */
#include "base/error.h"
#include "cli/bench/timer.h"
#include "support/devices.h"

#include <json-glib/json-glib.h>
#include <string.h>
#include <sys/wait.h>

typedef struct {
  int status;
  char *output, *messages;
} Outcome;

static void clear_outcome (Outcome *outcome) {
  g_free (outcome->output);
  g_free (outcome->messages);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Outcome, clear_outcome)

static Outcome bench (const char *flags) {
  g_autofree char *path = g_test_build_filename (G_TEST_BUILT, "..", "src", "cli", "conifer-cli", NULL);
  g_autofree char *program = g_shell_quote (g_getenv ("CONIFER_CLI") ?: path);
  g_autofree char *command = g_strdup_printf ("%s bench %s", program, flags);
  Outcome outcome = { 0 };
  g_assert_true (
      g_spawn_command_line_sync (command, &outcome.output, &outcome.messages, &outcome.status, NULL));
  g_assert_true (WIFEXITED (outcome.status));
  outcome.status = WEXITSTATUS (outcome.status);
  return outcome;
}

static double number (JsonObject *object, const char *name) {
  return json_object_get_double_member (object, name);
}

static void check_case (JsonObject *described) {
  const char *name = json_object_get_string_member (described, "case");
  JsonArray *results = json_object_get_array_member (described, "results");
  g_test_message ("%s", name);
  g_assert_cmpuint (json_array_get_length (results), >, 0);
  JsonObject *result = json_array_get_object_element (results, 0);
  g_assert_cmpfloat (number (result, "error"), <=, number (result, "tolerance"));
  double updates = number (result, "gups") * number (result, "ms") * 1e6, cube = pow (32, 4);
  if (g_str_equal (name, "standard") || g_str_equal (name, "fdk"))
    g_assert_cmpfloat_with_epsilon (updates / cube, 1, 1e-6);
  if (g_str_equal (name, "subset"))
    g_assert_cmpfloat_with_epsilon (updates / cube, 1 / 16.0, 1e-6);
  if (g_str_equal (name, "gradient")) {
    g_assert_cmpfloat_with_epsilon (updates / cube, 2, 1e-6);
    g_assert_cmpfloat (number (result, "exchanged-bytes"), ==, 0);
  }
  if (g_str_equal (name, "four-devices"))
    g_assert_cmpfloat (number (result, "exchanged-bytes"), >, 0);
}

static void test_every_case (const char *device) {
  g_autofree char *flags = g_strdup_printf ("--case all --size 32 --repeats 0 --json --devices %s", device);
  g_auto (Outcome) outcome = bench (flags);
  g_assert_cmpstr (outcome.messages, ==, "");
  g_assert_cmpint (outcome.status, ==, 0);
  g_autoptr (JsonNode) root = json_from_string (outcome.output, NULL);
  JsonArray *cases = json_object_get_array_member (json_node_get_object (root), "cases");
  g_assert_null (conifer_bench_case_at (json_array_get_length (cases)));
  for (guint i = 0; i < json_array_get_length (cases); i++)
    check_case (json_array_get_object_element (cases, i));
}

static void test_table (void) {
  g_auto (Outcome) outcome = bench ("--size 32 --repeats 1 --devices cpu --projector ray");
  g_assert_cmpint (outcome.status, ==, 0);
  g_assert_true (g_regex_match_simple ("GUPS.*\nstandard +forward +32 .*ray-scalar.*\nstandard +back +32 ",
                                       outcome.output, 0, 0));
}

static void test_bad_flags (void) {
  const char *refusals[][2] = {
    { "--case standard,nonsense", "nonsense" },
    { "--case=", "case" },
    { "--size 3", "size" },
    { "--precision double", "precision" },
    { "--devices abacus", "abacus" },
    { "standard", "--case" },
    { "--size 64 --devices cpu --memory 1K", "memory" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (refusals); i++) {
    g_auto (Outcome) outcome = bench (refusals[i][0]);
    g_test_message ("%s", outcome.messages);
    g_assert_cmpint (outcome.status, ==, 2);
    g_assert_nonnull (strstr (outcome.messages, refusals[i][1]));
  }
}

typedef enum { FAULT_NONE, FAULT_MIRRORED, FAULT_TOO_BRIGHT, FAULT_NOT_FINITE, N_FAULTS } Fault;

typedef struct {
  const ConiferBenchScene *scene;
  ConiferArray *array;
  gboolean (*check) (const ConiferBenchScene *, ConiferArray *, ConiferBenchCheck *, GError **);
  const float *values;
  Fault fault;
} Subject;

static gboolean write_with_fault (void *data, GError **error) {
  const Subject *subject = data;
  const int *size = conifer_array_get_size (subject->array);
  size_t width = (size_t) size[0], count = width * (size_t) size[1] * (size_t) size[2];
  const float gains[N_FAULTS] = { 1, 1, 1.05f, NAN };
  g_autofree float *values = g_new (float, count);
  for (size_t i = 0; i < count; i++)
    values[i] = gains[subject->fault]
                * subject->values[subject->fault == FAULT_MIRRORED ? i + width - 1 - 2 * (i % width) : i];
  return conifer_array_set_values (subject->array, values, error);
}

static gboolean check_subject (void *data, ConiferBenchCheck *check, GError **error) {
  const Subject *subject = data;
  return subject->check (subject->scene, subject->array, check, error);
}

static void assert_only_faults_fail (Subject subject) {
  const int *size = conifer_array_get_size (subject.array);
  g_autofree float *values = g_new (float, (size_t) size[0] * (size_t) size[1] * (size_t) size[2]);
  g_assert_true (conifer_array_get_values (subject.array, values, NULL));
  subject.values = values;
  const Fault faults[] = { FAULT_MIRRORED, FAULT_TOO_BRIGHT, FAULT_NOT_FINITE, FAULT_NONE };
  for (size_t i = 0; i < G_N_ELEMENTS (faults); i++) {
    subject.fault = faults[i];
    ConiferBenchTask task = { .run = write_with_fault, .check = check_subject, .data = &subject };
    ConiferBenchResult result = { .work = "copy" };
    g_autoptr (GError) error = NULL;
    gboolean timed = conifer_bench_time (subject.scene, &task, &result, &error);
    g_assert_cmpint (timed, ==, subject.fault == FAULT_NONE);
    g_assert_cmpint (result.runs, ==, timed);
    g_assert_true (timed || g_error_matches (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE));
  }
}

static void test_wrong_results (void) {
  char cpu[] = "cpu";
  g_autoptr (ConiferBenchScene) scene =
      conifer_bench_scene_new (conifer_bench_case_find ("subset"),
                               &(ConiferBenchOptions){ .size = 128, .repeats = 1, .devices = cpu }, NULL);
  g_autoptr (ConiferEngine) engine = conifer_bench_scene_engine (scene, (ConiferNeeds){ 1, 1 }, NULL);
  g_autoptr (ConiferArray) volume = conifer_bench_scene_volume (scene, engine, NULL);
  g_autoptr (ConiferArray) projections = conifer_bench_scene_projections (scene, engine, 0, NULL);
  assert_only_faults_fail ((Subject){ scene, volume, conifer_bench_check_reconstruction });
  assert_only_faults_fail ((Subject){ scene, projections, conifer_bench_check_projections });
  conifer_backproject (volume, projections, (ConiferViews){ .step = scene->scan.view_step }, 1, 0);
  assert_only_faults_fail ((Subject){ scene, volume, conifer_bench_check_backprojection });
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/bench/every-case", test_every_case);
  g_test_add_func ("/bench/table", test_table);
  g_test_add_func ("/bench/bad-flags", test_bad_flags);
  g_test_add_func ("/bench/wrong-results", test_wrong_results);
  return g_test_run ();
}
