#include "support/cli.h"

#include "volume/result-file.h"

#include <glib/gstdio.h>

static char *program, *folder, *latest_output;

static char *find_program (const char *test_program) {
  static const char *const PLACES[] = { "conifer-cli", "../src/cli/conifer-cli" };
  if (g_getenv ("CONIFER_CLI"))
    return g_canonicalize_filename (g_getenv ("CONIFER_CLI"), NULL);
  g_autofree char *absolute = g_canonicalize_filename (test_program, NULL);
  g_autofree char *beside = g_path_get_dirname (absolute);
  for (size_t i = 0; i < G_N_ELEMENTS (PLACES); i++) {
    g_autofree char *path = g_canonicalize_filename (PLACES[i], beside);
    if (g_file_test (path, G_FILE_TEST_IS_EXECUTABLE))
      return g_steal_pointer (&path);
  }
  return NULL;
}

void test_cli_init (int *argc, char ***argv) {
  static const char *const FOLDER_VARIABLES[] = { "CONIFER_TEST_DATA", "G_TEST_SRCDIR" };
  for (size_t i = 0; i < G_N_ELEMENTS (FOLDER_VARIABLES); i++) {
    const char *given = g_getenv (FOLDER_VARIABLES[i]);
    g_autofree char *absolute = given ? g_canonicalize_filename (given, NULL) : NULL;
    if (absolute)
      g_setenv (FOLDER_VARIABLES[i], absolute, TRUE);
  }
  g_setenv ("LANGUAGE", "en", TRUE);
  program = find_program ((*argv)[0]);
  g_test_init (argc, argv, NULL);
  folder = g_dir_make_tmp ("conifer-test-XXXXXX", NULL);
  g_assert_cmpint (g_chdir (folder), ==, 0);
}

int test_cli_run_tests (void) {
  int status = g_test_run ();
  g_autofree char *quoted = g_shell_quote (folder);
  g_autofree char *removal = g_strconcat ("rm -rf ", quoted, NULL);
  test_command (0, removal);
  return status;
}

const char *test_cli_path (void) {
  if (!program)
    g_error ("conifer-cli was not found: build it, or set CONIFER_CLI");
  return program;
}

const char *test_command (int expected_status, const char *command_line) {
  g_autofree char *output = NULL, *messages = NULL;
  g_autoptr (GError) error = NULL;
  int wait_status = 0;
  g_spawn_command_line_sync (command_line, &output, &messages, &wait_status, &error);
  g_assert_no_error (error);
  int status = WIFEXITED (wait_status) ? WEXITSTATUS (wait_status) : -WTERMSIG (wait_status);
  if (status != expected_status)
    g_error ("%s\nended with %d, not %d:\n%s", command_line, status, expected_status, messages);
  g_free (latest_output);
  latest_output = status == 0 ? g_steal_pointer (&output) : g_steal_pointer (&messages);
  return latest_output;
}

static char *command_line_for (const char *arguments) {
  g_autofree char *quoted = g_shell_quote (test_cli_path ());
  return g_strjoin (" ", quoted, arguments, NULL);
}

const char *test_cli (int expected_status, const char *format, ...) {
  va_list values;
  va_start (values, format);
  g_autofree char *arguments = g_strdup_vprintf (format, values);
  va_end (values);
  g_autofree char *command_line = command_line_for (arguments);
  return test_command (expected_status, command_line);
}

GSubprocess *test_cli_start (const char *arguments) {
  g_autofree char *command_line = command_line_for (arguments);
  g_auto (GStrv) words = NULL;
  g_assert_true (g_shell_parse_argv (command_line, NULL, &words, NULL));
  GSubprocess *process =
      g_subprocess_newv ((const char *const *) words, G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);
  g_assert_nonnull (process);
  return process;
}

void test_assert_contains_at (const char *text, const char *part, const char *place) {
  if (!text || !strstr (text, part))
    g_error ("%s: expected “%s” in:\n%s", place, part, text ? text : "nothing");
}

JsonNode *test_json (const char *text_or_path) {
  g_autofree char *contents = NULL;
  g_autoptr (GError) error = NULL;
  if (*text_or_path != '{')
    g_assert_true (g_file_get_contents (text_or_path, &contents, NULL, NULL));
  JsonNode *root = json_from_string (contents ? contents : text_or_path, &error);
  g_assert_no_error (error);
  return root;
}

JsonNode *test_json_at (JsonNode *root, const char *path) {
  g_auto (GStrv) steps = g_strsplit (path, ".", -1);
  JsonNode *node = root;
  for (char **step = steps; node && *step; step++)
    node = JSON_NODE_HOLDS_ARRAY (node) ? json_array_get_element (json_node_get_array (node),
                                                                  (guint) g_ascii_strtoull (*step, NULL, 10))
                                        : json_object_get_member (json_node_get_object (node), *step);
  return node;
}

double test_json_number (JsonNode *root, const char *path) {
  JsonNode *node = test_json_at (root, path);
  GType type = node ? json_node_get_value_type (node) : G_TYPE_INVALID;
  if (type != G_TYPE_INT64 && type != G_TYPE_DOUBLE)
    g_error ("%s is not a number", path);
  return json_node_get_double (node);
}

const char *test_json_text (JsonNode *root, const char *path) {
  return json_node_get_string (test_json_at (root, path));
}

guint test_json_length (JsonNode *root, const char *path) {
  return json_array_get_length (json_node_get_array (test_json_at (root, path)));
}

ConiferResult *test_volume (const char *path) {
  g_autoptr (GError) error = NULL;
  ConiferResult *volume = conifer_result_read (path, NULL, &error);
  g_assert_no_error (error);
  return volume;
}

double test_volumes_difference (const ConiferResult *volume, const ConiferResult *reference) {
  g_assert_cmpmem (volume->grid.size, sizeof volume->grid.size, reference->grid.size,
                   sizeof reference->grid.size);
  double difference = 0, norm = 0;
  for (size_t i = 0; i < conifer_grid_voxels (&reference->grid); i++) {
    difference += pow ((double) volume->voxels[i] - reference->voxels[i], 2);
    norm += pow (reference->voxels[i], 2);
  }
  g_assert_cmpfloat (norm, >, 0);
  return sqrt (difference / norm);
}

double test_files_difference (const char *path, const char *reference_path) {
  g_autoptr (ConiferResult) volume = test_volume (path);
  g_autoptr (ConiferResult) reference = test_volume (reference_path);
  return test_volumes_difference (volume, reference);
}

void test_write_file (const char *path, const char *text) {
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
}
