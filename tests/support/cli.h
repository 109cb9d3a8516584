/* Driving the real conifer-cli: $CONIFER_CLI, else the one beside the test program or in its build folder. */
#pragma once

#include "volume/result.h"

#include <json-glib/json-glib.h>

/* Starts the tests, and moves to an empty folder that test_cli_run_tests () removes. */
void test_cli_init (int *argc, char ***argv);
int test_cli_run_tests (void);
const char *test_cli_path (void);

/* Runs it with arguments quoted as for a shell, and asserts its exit status. Returns its standard output
 * after a success, else its standard error, valid until the next call. */
const char *test_cli (int expected_status, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* The same for any command. */
const char *test_command (int expected_status, const char *command_line);
GSubprocess *test_cli_start (const char *arguments);

#define test_assert_contains(text, part) test_assert_contains_at (text, part, G_STRLOC)
void test_assert_contains_at (const char *text, const char *part, const char *place);

/* JSON from text that starts with a brace, else from the file of that name. */
JsonNode *test_json (const char *text_or_path);
/* By a path such as "plan.devices.0.name". NULL where it is missing. */
JsonNode *test_json_at (JsonNode *root, const char *path);
double test_json_number (JsonNode *root, const char *path);
const char *test_json_text (JsonNode *root, const char *path);
guint test_json_length (JsonNode *root, const char *path);

ConiferResult *test_volume (const char *path);
/* The relative RMS difference of two volumes of one size; 0 only if they are identical. */
double test_volumes_difference (const ConiferResult *volume, const ConiferResult *reference);
double test_files_difference (const char *path, const char *reference_path);
void test_write_file (const char *path, const char *text);
