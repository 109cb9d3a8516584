/* The fuzz targets for Conifer's own files. */
#include "fuzz-readers.h"

#include "base/digest.h"
#include "run/checkpoint-file.h"
#include "run/checkpoint.h"
#include "settings/options.h"

/* The 64-bit words of a checkpoint's prelude. */
enum { ARRAY_BYTES = 4, DESCRIPTION_BYTES = 6, DESCRIPTION_DIGEST = 7, PRELUDE_WORDS = 8 };

gboolean fuzz_read_project (const char *path) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferProject) project = conifer_project_read (path, &error);
  if (!fuzz_check_outcome (project != NULL, error))
    return FALSE;
  g_autoptr (ConiferSettings) settings = conifer_project_final_settings (project);
  ConiferFraming framing;
  if (conifer_options_framing (settings, NULL, 100, &framing, NULL))
    g_free ((int *) framing.skipped_views);
  g_assert_true (conifer_project_write (project, path, TRUE, NULL));
  g_autoptr (ConiferProject) written = conifer_project_read (path, &error);
  g_assert_no_error (error);
  return written != NULL;
}

/* Otherwise every change to the description would be refused before it was looked at. */
static void mend_digest (GString *file) {
  guint64 prelude[PRELUDE_WORDS];
  if (file->len < sizeof prelude)
    return;
  memcpy (prelude, file->str, sizeof prelude);
  if (prelude[ARRAY_BYTES] > file->len - sizeof prelude)
    return;
  size_t start = sizeof prelude + prelude[ARRAY_BYTES];
  prelude[DESCRIPTION_BYTES] = file->len - start;
  prelude[DESCRIPTION_DIGEST] = conifer_digest (file->str + start, file->len - start, 0);
  memcpy (file->str, prelude, sizeof prelude);
}

static void restore_checkpoint (const char *path) {
  g_autofree char *rest = NULL;
  gsize length;
  g_assert_true (g_file_get_contents (path, &rest, &length, NULL));
  g_autoptr (GString) file =
      g_string_append_len (g_string_new (FUZZ_CHECKPOINT_LINE "\n"), rest, (gssize) length);
  mend_digest (file);
  g_assert_true (
      g_file_set_contents_full (path, file->str, (gssize) file->len, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* Reading the scan and planning take far longer than resuming, so they are done once. */
static ConiferRunLoop *sample_loop (void) {
  static const ConiferRunOptions options;
  static ConiferRunLoop loop;
  if (loop.dataset == NULL) {
    ConiferProject *project = conifer_project_read (FUZZ_SAMPLES "/version-1.conifer", NULL);
    conifer_run_loop_init (&loop, conifer_dataset_open (project, NULL, NULL), project, &options, NULL);
    g_assert_true (conifer_run_loop_advance (&loop, NULL));
  }
  return &loop;
}

gboolean fuzz_resume_checkpoint (const char *path) {
  restore_checkpoint (path);
  ConiferRunLoop *loop = sample_loop ();
  g_assert_true (conifer_settings_set (loop->project->settings, CONIFER_KEY_CHECKPOINT, path,
                                       CONIFER_ORIGIN_TYPED, NULL));
  conifer_run_loop_restart (loop, NULL);
  conifer_run_loop_forget (loop);
  g_autoptr (GArray) devices = conifer_checkpoint_recall_devices (loop);
  g_autoptr (ConiferSettings) measured = conifer_checkpoint_recall_measured (loop);
  g_free (conifer_checkpoint_recall_form (loop));
  g_autoptr (GError) error = NULL;
  gboolean resumed = FALSE;
  conifer_checkpoint_resume (loop, &resumed, &error);
  return fuzz_check_outcome (resumed, error);
}
