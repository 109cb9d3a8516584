/* Checking that a checkpoint is of this run, and taking it up. */
#include "run/checkpoint-private.h"

#include "config.h"
#include "io/file-error.h"
#include "run/checkpoint-file.h"
#include "run/fingerprint.h"
#include "settings/options.h"
#include "settings/project-defaults.h"

#include <glib/gi18n-lib.h>

static gboolean can_resume (const ConiferRunLoop *loop) {
  return loop->may_resume && conifer_checkpoint_path (loop)
         && conifer_checkpoint_file_exists (conifer_checkpoint_path (loop));
}

static ConiferCheckpointFile *peek (const ConiferRunLoop *loop) {
  return can_resume (loop) ? conifer_checkpoint_file_open (conifer_checkpoint_path (loop), NULL) : NULL;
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

GArray *conifer_checkpoint_recall_devices (const ConiferRunLoop *loop) {
  g_autoptr (ConiferCheckpointFile) file = peek (loop);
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

/* Builds after that release bore its number too, so it is told by a setting that it lacked. */
static gboolean is_of_0_1 (const ConiferCheckpointFile *file) {
  g_autoptr (GVariant) saved = g_variant_lookup_value (conifer_checkpoint_file_description (file), "settings",
                                                       G_VARIANT_TYPE ("a{ss}"));
  return saved && !g_variant_lookup (saved, conifer_setting_info (CONIFER_KEY_SELF_CHECK)->name, "&s", NULL);
}

static gboolean is_of_this_release (const ConiferCheckpointFile *file) {
  const char *release = "";
  g_variant_lookup (conifer_checkpoint_file_description (file), "release", "&s", &release);
  return g_str_equal (release, CONIFER_VERSION) && !is_of_0_1 (file);
}

static gboolean has_same_arithmetic (const ConiferCheckpointFile *file, const ConiferPlan *plan) {
  return is_of_this_release (file) && has_same_processors (file, plan);
}

char *conifer_checkpoint_recall_form (const ConiferRunLoop *loop) {
  g_autoptr (ConiferCheckpointFile) file = peek (loop);
  char *form = NULL;
  if (file && has_same_arithmetic (file, loop->setup->plan))
    g_variant_lookup (conifer_checkpoint_file_description (file), "kernel", "s", &form);
  return form;
}

void conifer_checkpoint_recall_views (const ConiferRunLoop *loop, ConiferGeometry *geometry) {
  const double same_measure_pixels = 0.5;
  g_autoptr (ConiferCheckpointFile) file = peek (loop);
  g_autoptr (GVariant) views = file ? g_variant_lookup_value (conifer_checkpoint_file_description (file),
                                                              "views", G_VARIANT_TYPE ("ad"))
                                    : NULL;
  if (views && conifer_fingerprint_views_agree (views, geometry, same_measure_pixels))
    memcpy (geometry->views, g_variant_get_data (views), g_variant_get_size (views));
}

ConiferSettings *conifer_checkpoint_recall_measured (const ConiferRunLoop *loop) {
  ConiferSettings *settings = conifer_settings_copy (loop->wanted);
  g_autoptr (ConiferCheckpointFile) file = peek (loop);
  g_autoptr (GVariantIter) measured = NULL;
  g_autoptr (GHashTable) old_defaults =
      file && is_of_0_1 (file) ? conifer_defaults_of_format_1 (FALSE) : NULL;
  if (old_defaults)
    conifer_settings_set_defaults (settings, old_defaults);
  if (file)
    g_variant_lookup (conifer_checkpoint_file_description (file), "measured", "a{ss}", &measured);
  ConiferKey key = 0;
  for (const char *name, *text; measured && g_variant_iter_next (measured, "{&s&s}", &name, &text);)
    if (conifer_setting_find (name, &key) && conifer_checkpoint_binds_setting (key)
        && (key == CONIFER_KEY_PRECISION || !is_of_this_release (file)) /* that follows the free memory */
        && (conifer_settings_is (settings, key, "auto") || !conifer_settings_origin (settings, key)))
      conifer_settings_set (settings, key, text, CONIFER_ORIGIN_MEASURED, NULL);
  return settings;
}

/* A setting that the file lacks came with a later release, and shows in the views or the data. */
static gboolean check_settings (const ConiferRunLoop *loop, const ConiferCheckpointFile *file,
                                GError **error) {
  g_autoptr (GVariant) now = g_variant_ref_sink (conifer_checkpoint_describe_settings (loop, loop->wanted));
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
         || conifer_fail_input (error, conifer_checkpoint_path (loop),
                                _ ("the checkpoint is of other settings: %s. Remove it to start again"),
                                differences->str);
}

static gboolean check_scan (ConiferRunLoop *loop, const ConiferCheckpointFile *file, GError **error) {
  GVariant *description = conifer_checkpoint_file_description (file);
  g_autoptr (GVariant) views = g_variant_lookup_value (description, "views", G_VARIANT_TYPE ("ad"));
  g_autoptr (GVariant) projections =
      g_variant_lookup_value (description, "projections", G_VARIANT_TYPE ("a(td)"));
  if (!views || !projections)
    return conifer_checkpoint_fail_damaged (error, conifer_checkpoint_path (loop));
  if (!conifer_fingerprint_views_agree (views, loop->setup->geometry, 1e-6))
    return conifer_fail_input (
        error, conifer_checkpoint_path (loop),
        _ ("the checkpoint is of other views, angles, shifts or vectors. Remove it to start again"));
  if (!conifer_checkpoint_take_fingerprint (loop, error))
    return FALSE;
  /* Phase retrieval works on bands of rows, whose height follows the memory. */
  gboolean in_any_bit = has_same_arithmetic (file, loop->setup->plan)
                        && conifer_settings_number (loop->wanted, CONIFER_KEY_DELTA_BETA, 0) == 0;
  size_t n_different = conifer_fingerprint_count_differences (projections, loop->fingerprint, in_any_bit);
  return n_different == 0
         || conifer_fail_input (error, conifer_checkpoint_path (loop),
                                _ ("the checkpoint is of other data: the projections differ (%zu of %d). "
                                   "Remove it to start again"),
                                n_different, loop->setup->geometry->n_views);
}

/* Goes through the saved iterations, and through the project's edits among them. */
static gboolean retrace (ConiferRunLoop *loop, const ConiferCheckpointFile *file, GError **error) {
  g_autoptr (GVariantIter) history = NULL;
  g_variant_lookup (conifer_checkpoint_file_description (file), "history", "a(ddddb)", &history);
  ConiferIteration done = { .run_number = loop->run_number };
  loop->applied = conifer_settings_copy (loop->wanted);
  while (history
         && g_variant_iter_next (history, "(ddddb)", &done.objective, &done.seconds, &done.passes, &done.gups,
                                 &done.edited)) {
    conifer_run_loop_replay (loop, ++done.number);
    conifer_run_loop_record_edits (loop);
    g_array_append_val (loop->history, done);
  }
  if (loop->limit >= 0 && done.number > loop->limit)
    return conifer_fail_input (error, conifer_checkpoint_path (loop),
                               _ ("the checkpoint is at iteration %d, beyond the %d iterations asked for"),
                               done.number, loop->limit);
  return TRUE;
}

/* Where a release's method needs arrays that the file lacks, it starts afresh from the saved image. */
static gboolean restore_arrays (ConiferRunLoop *loop, const ConiferCheckpointFile *file, GError **error) {
  ConiferSolver *solver = loop->workspace->solver;
  g_autoptr (GArray) all = conifer_checkpoint_list_arrays (solver);
  if (!conifer_checkpoint_file_holds (file, all)) {
    conifer_solver_interrupt (solver);
    conifer_project_add_interruption (loop->record, (int) loop->history->len);
  }
  g_autoptr (GArray) needed = conifer_checkpoint_list_arrays (solver);
  return conifer_checkpoint_file_read (file, needed, conifer_monitor_cancellable (loop->monitor), error);
}

static gboolean restore (ConiferRunLoop *loop, const ConiferCheckpointFile *file, GError **error) {
  GVariant *description = conifer_checkpoint_file_description (file);
  g_autoptr (GVariant) saved = g_variant_lookup_value (description, "solver", G_VARIANT_TYPE_VARDICT);
  ConiferSolverOptions options = conifer_options_solver (loop->wanted);
  if (!saved || options.method == CONIFER_METHOD_FDK)
    return conifer_checkpoint_fail_damaged (error, conifer_checkpoint_path (loop));
  if (!conifer_workspace_renew_solver (loop->workspace, &options, error))
    return FALSE;
  if (!conifer_solver_restore (loop->workspace->solver, saved, error)) {
    g_autofree char *name = g_filename_display_name (conifer_checkpoint_path (loop));
    g_prefix_error (error, "%s: ", name);
    return FALSE;
  }
  g_variant_lookup (description, "converged", "b", &loop->converged);
  return restore_arrays (loop, file, error);
}

/* mbir's defaults were once huber and 1. A run that was begun under those goes on under them. */
static void keep_old_defaults (ConiferRunLoop *loop, const ConiferCheckpointFile *file) {
  g_autoptr (GVariant) then = g_variant_lookup_value (conifer_checkpoint_file_description (file), "settings",
                                                      G_VARIANT_TYPE ("a{ss}"));
  ConiferSolverOptions options = conifer_options_solver (loop->wanted);
  const char *prior = "", *strength = "";
  if (!then || loop->project->edits->len > 0)
    return;
  g_variant_lookup (then, "prior", "&s", &prior);
  g_variant_lookup (then, "strength", "&s", &strength);
  ConiferSettings *both[] = { loop->wanted, loop->record->settings };
  for (size_t i = 0; i < G_N_ELEMENTS (both); i++) {
    if (options.auto_prior && g_str_equal (prior, "huber")
        && !conifer_settings_origin (both[i], CONIFER_KEY_PRIOR))
      conifer_settings_set (both[i], CONIFER_KEY_PRIOR, prior, CONIFER_ORIGIN_PROJECT, NULL);
    if (options.auto_strength && g_str_equal (strength, "1")
        && !conifer_settings_origin (both[i], CONIFER_KEY_STRENGTH))
      conifer_settings_set (both[i], CONIFER_KEY_STRENGTH, strength, CONIFER_ORIGIN_PROJECT, NULL);
  }
}

gboolean conifer_checkpoint_resume (ConiferRunLoop *loop, gboolean *resumed, GError **error) {
  if (!can_resume (loop) || !loop->workspace->measured)
    return TRUE;
  g_autoptr (ConiferCheckpointFile) file =
      conifer_checkpoint_file_open (conifer_checkpoint_path (loop), error);
  if (file)
    keep_old_defaults (loop, file);
  *resumed = file && conifer_monitor_update (loop->monitor, _ ("Resuming"), -1, error)
             && retrace (loop, file, error) && check_settings (loop, file, error)
             && check_scan (loop, file, error) && restore (loop, file, error);
  if (!*resumed) {
    conifer_run_loop_restart (loop, loop->project->edits->len ? NULL : loop->wanted);
    g_array_set_size (loop->history, 0);
    return FALSE;
  }
  loop->has_volume = TRUE;
  loop->resumed_at = loop->checkpoint_at = (int) loop->history->len;
  return TRUE;
}
