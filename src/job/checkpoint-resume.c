/* Checking that a checkpoint is of this run, and taking it up. */
#include "job/checkpoint-private.h"

#include "config.h"
#include "io/file-error.h"
#include "job/checkpoint-file.h"
#include "job/fingerprint.h"
#include "job/options.h"

#include <glib/gi18n-lib.h>

static gboolean can_resume (const ConiferCourse *course) {
  return course->may_resume && conifer_checkpoint_path (course)
         && conifer_checkpoint_file_exists (conifer_checkpoint_path (course));
}

static ConiferCheckpointFile *peek (const ConiferCourse *course) {
  return can_resume (course) ? conifer_checkpoint_file_open (conifer_checkpoint_path (course), NULL) : NULL;
}

static GArray *read_devices (const ConiferCheckpointFile *file) {
  GArray *devices = g_array_new (FALSE, FALSE, sizeof (ConiferDeviceInfo));
  g_autoptr (GVariantIter) saved = NULL;
  g_variant_lookup (conifer_checkpoint_file_description (file), "devices", "a(stt)", &saved);
  const char *processor = NULL;
  guint64 free_bytes = 0, host_free_bytes = 0;
  while (saved && g_variant_iter_next (saved, "(&stt)", &processor, &free_bytes, &host_free_bytes)) {
    ConiferDeviceInfo device = { .free_bytes = free_bytes, .host_free_bytes = host_free_bytes };
    g_strlcpy (device.description, processor, sizeof device.description);
    g_array_append_val (devices, device);
  }
  return devices;
}

GArray *conifer_checkpoint_recall_devices (const ConiferCourse *course) {
  g_autoptr (ConiferCheckpointFile) file = peek (course);
  return file ? read_devices (file) : NULL;
}

static gboolean has_same_processors (const ConiferCheckpointFile *file, const ConiferPlan *plan) {
  g_autoptr (GArray) saved = read_devices (file);
  gboolean same = (int) saved->len == plan->n_shares;
  for (int i = 0; same && i < plan->n_shares; i++)
    same = g_str_equal (g_array_index (saved, ConiferDeviceInfo, i).description,
                        plan->shares[i].device.description);
  return same;
}

static gboolean is_of_this_release (const ConiferCheckpointFile *file) {
  const char *release = "";
  g_variant_lookup (conifer_checkpoint_file_description (file), "release", "&s", &release);
  return g_str_equal (release, CONIFER_VERSION);
}

static gboolean has_same_arithmetic (const ConiferCheckpointFile *file, const ConiferPlan *plan) {
  return is_of_this_release (file) && has_same_processors (file, plan);
}

char *conifer_checkpoint_recall_form (const ConiferCourse *course) {
  g_autoptr (ConiferCheckpointFile) file = peek (course);
  char *form = NULL;
  if (file && has_same_arithmetic (file, course->setup->plan))
    g_variant_lookup (conifer_checkpoint_file_description (file), "kernel", "s", &form);
  return form;
}

ConiferSettings *conifer_checkpoint_recall_measured (const ConiferCourse *course) {
  ConiferSettings *settings = conifer_settings_copy (course->wanted);
  g_autoptr (ConiferCheckpointFile) file = peek (course);
  g_autoptr (GVariantIter) measured = NULL;
  if (file && !is_of_this_release (file))
    g_variant_lookup (conifer_checkpoint_file_description (file), "measured", "a{ss}", &measured);
  ConiferKey key = 0;
  for (const char *name, *text; measured && g_variant_iter_next (measured, "{&s&s}", &name, &text);)
    if (conifer_setting_find (name, &key) && conifer_checkpoint_binds_setting (key)
        && (conifer_settings_is (settings, key, "auto") || !conifer_settings_text (settings, key)))
      conifer_settings_set (settings, key, text, CONIFER_ORIGIN_MEASURED, NULL);
  return settings;
}

/* A setting that the file lacks came with a later release, and shows in the views or the data. */
static gboolean check_settings (const ConiferCourse *course, const ConiferCheckpointFile *file,
                                GError **error) {
  g_autoptr (GVariant) now =
      g_variant_ref_sink (conifer_checkpoint_describe_settings (course, course->wanted));
  g_autoptr (GVariant) then = g_variant_lookup_value (conifer_checkpoint_file_description (file), "settings",
                                                      G_VARIANT_TYPE ("a{ss}"));
  g_autoptr (GString) differences = g_string_new (NULL);
  const char *name = NULL, *present = NULL, *saved = NULL;
  GVariantIter settings;
  for (g_variant_iter_init (&settings, now);
       then && g_variant_iter_next (&settings, "{&s&s}", &name, &present);)
    if (g_variant_lookup (then, name, "&s", &saved) && !g_str_equal (saved, present)) {
      g_string_append (differences, differences->len ? "; " : "");
      g_string_append_printf (differences, _ ("%s was “%s” and is now “%s”"), name, saved, present);
    }
  return differences->len == 0
         || conifer_fail_input (error, conifer_checkpoint_path (course),
                                _ ("the checkpoint is of other settings: %s. Remove it to start again"),
                                differences->str);
}

static gboolean check_scan (ConiferCourse *course, const ConiferCheckpointFile *file, GError **error) {
  GVariant *description = conifer_checkpoint_file_description (file);
  g_autoptr (GVariant) views = g_variant_lookup_value (description, "views", G_VARIANT_TYPE ("ad"));
  g_autoptr (GVariant) projections =
      g_variant_lookup_value (description, "projections", G_VARIANT_TYPE ("a(td)"));
  if (!views || !projections)
    return conifer_checkpoint_fail_damaged (error, conifer_checkpoint_path (course));
  if (!conifer_fingerprint_views_agree (views, course->setup->geometry))
    return conifer_fail_input (
        error, conifer_checkpoint_path (course),
        _ ("the checkpoint is of other views, angles, shifts or vectors. Remove it to start again"));
  if (!conifer_checkpoint_take_fingerprint (course, error))
    return FALSE;
  /* Phase retrieval works on bands of rows, whose height follows the memory. */
  gboolean in_any_bit = has_same_arithmetic (file, course->setup->plan)
                        && conifer_settings_number (course->wanted, CONIFER_KEY_DELTA_BETA, 0) == 0;
  size_t n_different = conifer_fingerprint_count_differences (projections, course->fingerprint, in_any_bit);
  return n_different == 0
         || conifer_fail_input (error, conifer_checkpoint_path (course),
                                _ ("the checkpoint is of other data: the projections differ (%zu of %d). "
                                   "Remove it to start again"),
                                n_different, course->setup->geometry->n_views);
}

/* Goes through the saved iterations, and through the project's edits among them. */
static gboolean retrace (ConiferCourse *course, const ConiferCheckpointFile *file, GError **error) {
  g_autoptr (GVariantIter) history = NULL;
  g_variant_lookup (conifer_checkpoint_file_description (file), "history", "a(ddddb)", &history);
  ConiferIteration done = { .run_number = course->run_number };
  course->applied = conifer_settings_copy (course->wanted);
  while (history
         && g_variant_iter_next (history, "(ddddb)", &done.objective, &done.seconds, &done.passes, &done.gups,
                                 &done.edited)) {
    conifer_course_replay (course, ++done.number);
    conifer_course_record_edits (course);
    g_array_append_val (course->history, done);
  }
  if (course->limit >= 0 && done.number > course->limit)
    return conifer_fail_input (error, conifer_checkpoint_path (course),
                               _ ("the checkpoint is at iteration %d, beyond the %d iterations asked for"),
                               done.number, course->limit);
  return TRUE;
}

/* Where a release's method needs arrays that the file lacks, it starts afresh from the saved image. */
static gboolean restore_arrays (ConiferCourse *course, const ConiferCheckpointFile *file, GError **error) {
  ConiferSolver *solver = course->workspace->solver;
  g_autoptr (GArray) all = conifer_checkpoint_list_arrays (solver);
  if (!conifer_checkpoint_file_holds (file, all)) {
    conifer_solver_interrupt (solver);
    conifer_project_add_interruption (course->record, (int) course->history->len);
  }
  g_autoptr (GArray) needed = conifer_checkpoint_list_arrays (solver);
  return conifer_checkpoint_file_read (file, needed, conifer_monitor_cancellable (course->monitor), error);
}

static gboolean restore (ConiferCourse *course, const ConiferCheckpointFile *file, GError **error) {
  GVariant *description = conifer_checkpoint_file_description (file);
  g_autoptr (GVariant) saved = g_variant_lookup_value (description, "solver", G_VARIANT_TYPE_VARDICT);
  ConiferSolverOptions options = conifer_options_solver (course->wanted);
  if (!saved || options.method == CONIFER_METHOD_FDK)
    return conifer_checkpoint_fail_damaged (error, conifer_checkpoint_path (course));
  if (!conifer_workspace_renew_solver (course->workspace, &options, error))
    return FALSE;
  if (!conifer_solver_restore (course->workspace->solver, saved, error)) {
    g_autofree char *name = g_filename_display_name (conifer_checkpoint_path (course));
    g_prefix_error (error, "%s: ", name);
    return FALSE;
  }
  g_variant_lookup (description, "converged", "b", &course->converged);
  return restore_arrays (course, file, error);
}

gboolean conifer_checkpoint_resume (ConiferCourse *course, gboolean *resumed, GError **error) {
  if (!can_resume (course) || !course->workspace->measured)
    return TRUE;
  g_autoptr (ConiferCheckpointFile) file =
      conifer_checkpoint_file_open (conifer_checkpoint_path (course), error);
  *resumed = file && conifer_monitor_update (course->monitor, _ ("Resuming"), -1, error)
             && retrace (course, file, error) && check_settings (course, file, error)
             && check_scan (course, file, error) && restore (course, file, error);
  if (!*resumed) {
    conifer_course_restart (course, course->project->edits->len ? NULL : course->wanted);
    g_array_set_size (course->history, 0);
    return FALSE;
  }
  course->has_volume = TRUE;
  course->resumed_at = course->checkpoint_at = (int) course->history->len;
  return TRUE;
}
