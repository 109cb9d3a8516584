#include "app/learning/learner.h"

#include "base/error.h"
#include "volume/result-file.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <json-glib/json-glib.h>
#include <signal.h>
#include <sys/prctl.h>

#define PROGRAM "conifer-learn"

/* The package speaks English. */
static const char *const STAGES[] = {
  N_ ("Reconstructing from parts of the scan"),
  N_ ("Training the denoiser"),
  N_ ("Judging it on the held-back views"),
};

gboolean conifer_learner_is_installed (void) {
  g_autofree char *program = g_find_program_in_path (PROGRAM);
  return program != NULL;
}

static void tell_progress (JsonObject *news, const ConiferMonitor *monitor) {
  const char *stage = _ ("Reconstructing");
  for (size_t i = 0; i < G_N_ELEMENTS (STAGES); i++)
    if (g_str_equal (STAGES[i], json_object_get_string_member_with_default (news, "stage", "")))
      stage = _ (STAGES[i]);
  conifer_monitor_update (monitor, stage, json_object_get_double_member_with_default (news, "fraction", -1),
                          NULL);
}

typedef struct {
  char *chosen;
  char *complaint; /* its last line of plain text */
} Outcome;

static gboolean listen_to (GSubprocess *process, Outcome *outcome, const ConiferMonitor *monitor,
                           GError **error) {
  g_autoptr (GDataInputStream) lines = g_data_input_stream_new (g_subprocess_get_stdout_pipe (process));
  for (;;) {
    g_autofree char *line =
        g_data_input_stream_read_line (lines, NULL, conifer_monitor_cancellable (monitor), NULL);
    if (line == NULL)
      return !g_cancellable_set_error_if_cancelled (conifer_monitor_cancellable (monitor), error);
    g_autoptr (JsonNode) node = line[0] == '{' ? json_from_string (line, NULL) : NULL;
    JsonObject *news = node ? json_node_get_object (node) : NULL;
    if (news == NULL) {
      g_free (outcome->complaint);
      outcome->complaint = g_utf8_make_valid (line, -1);
    } else if (json_object_has_member (news, "chosen")) {
      g_free (outcome->chosen);
      outcome->chosen = g_strdup (json_object_get_string_member_with_default (news, "chosen", ""));
    } else {
      tell_progress (news, monitor);
    }
  }
}

/* It would otherwise keep the card busy after a crash of the window. */
static void end_with_parent (gpointer unused) {
  prctl (PR_SET_PDEATHSIG, SIGKILL);
}

static gboolean run_program (const char *project, const char *volume, gboolean *chose_denoiser,
                             const ConiferMonitor *monitor, GError **error) {
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE);
  g_subprocess_launcher_set_child_setup (launcher, end_with_parent, NULL, NULL);
  g_autoptr (GSubprocess) process = g_subprocess_launcher_spawn (
      launcher, error, PROGRAM, project, "-o", volume, "--output-type", "float32", "--json", NULL);
  if (process == NULL)
    return FALSE;
  Outcome outcome = { 0 };
  gboolean heard = listen_to (process, &outcome, monitor, error);
  g_autofree char *chosen = outcome.chosen, *complaint = outcome.complaint;
  if (!heard)
    g_subprocess_force_exit (process);
  gboolean succeeded = g_subprocess_wait_check (process, NULL, NULL) && chosen != NULL;
  if (heard && !succeeded)
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, _ ("The denoiser could not be trained. %s"),
                 complaint ? complaint : "");
  *chose_denoiser = g_strcmp0 (chosen, "denoiser") == 0;
  return heard && succeeded;
}

/* A program that was killed may have left a draft's folder. */
static void remove_tree (const char *path) { /* NOLINT(misc-no-recursion): as deep as that folder */
  g_autoptr (GDir) folder = g_file_test (path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open (path, 0, NULL);
  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;) {
    g_autofree char *child = g_build_filename (path, name, NULL);
    remove_tree (child);
  }
  g_remove (path);
}

gboolean conifer_learner_run (const ConiferProject *project, ConiferResult **denoised,
                              const ConiferMonitor *monitor, GError **error) {
  g_autofree char *folder = g_dir_make_tmp ("conifer-XXXXXX", error);
  if (folder == NULL)
    return FALSE;
  g_autofree char *input = g_build_filename (folder, "input" CONIFER_PROJECT_SUFFIX, NULL);
  g_autofree char *volume = g_build_filename (folder, "volume.nrrd", NULL);
  gboolean chose_denoiser = FALSE;
  gboolean done = conifer_project_write (project, input, FALSE, error)
                  && run_program (input, volume, &chose_denoiser, monitor, error);
  *denoised = done && chose_denoiser ? conifer_result_read (volume, monitor, error) : NULL;
  remove_tree (folder);
  if (*denoised == NULL)
    return done && !chose_denoiser;
  conifer_project_free ((*denoised)->project);
  (*denoised)->project = conifer_project_copy (project);
  (*denoised)->stands_alone = TRUE;
  return TRUE;
}
