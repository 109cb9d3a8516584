#include "support/jobs.h"

/* Returns the first word that is no flag, or NULL. */
static char *take_flags (ConiferSettings *settings, const char *flags) {
  g_autofree char *line = g_strconcat ("program ", flags, NULL);
  g_auto (GStrv) words = NULL;
  int argc = 0;
  g_assert_true (g_shell_parse_argv (line, &argc, &words, NULL));
  g_autofree char **argv = g_memdup2 (words, (gsize) (argc + 1) * sizeof *words);
  g_autoptr (GError) error = NULL;
  conifer_settings_take_flags (settings, &argc, argv, &error);
  g_assert_no_error (error);
  g_assert_cmpint (argc, <=, 2);
  return g_strdup (argv[1]);
}

void test_set (ConiferSettings *settings, const char *flags) {
  g_autofree char *rest = take_flags (settings, flags);
  g_assert_null (rest);
}

ConiferProject *test_project (const char *format, ...) {
  va_list values;
  va_start (values, format);
  g_autofree char *flags = g_strdup_vprintf (format, values);
  va_end (values);
  g_autoptr (ConiferSettings) settings = conifer_settings_new ();
  g_autofree char *input = take_flags (settings, flags);
  g_autoptr (GError) error = NULL;
  ConiferProject *project = conifer_project_open (input, settings, &error);
  g_assert_no_error (error);
  return project;
}

ConiferDataset *test_dataset (const ConiferProject *project) {
  g_autoptr (GError) error = NULL;
  ConiferDataset *dataset = conifer_dataset_open (project, NULL, &error);
  g_assert_no_error (error);
  return dataset;
}

ConiferRun *test_run (const ConiferProject *project, ConiferRunOptions options) {
  g_autoptr (ConiferDataset) dataset = test_dataset (project);
  return conifer_run_new (dataset, project, &options);
}

ConiferRunStatus test_wait (ConiferRun *run) {
  conifer_run_wait (run, NULL, NULL);
  return conifer_run_status (run);
}

void test_await (ConiferRun *run, ConiferRunState state, int iteration) {
  ConiferRunStatus status = test_wait (run);
  g_autoptr (GError) error =
      status.state == CONIFER_RUN_FAILED && state != CONIFER_RUN_FAILED ? conifer_run_dup_error (run) : NULL;
  g_assert_no_error (error);
  g_assert_cmpint (status.state, ==, state);
  g_assert_cmpint (status.iteration, ==, iteration);
}

ConiferResult *test_pin (ConiferRun *run) {
  g_autoptr (GError) error = NULL;
  ConiferResult *result = conifer_run_pin (run, NULL, &error);
  g_assert_no_error (error);
  return result;
}

ConiferResult *test_reconstruct (const ConiferProject *project) {
  g_autoptr (ConiferRun) run = test_run (project, (ConiferRunOptions){ 0 });
  test_await (run, CONIFER_RUN_FINISHED, test_wait (run).iteration);
  return test_pin (run);
}
