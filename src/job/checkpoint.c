#include "job/checkpoint.h"

#include "base/error.h"
#include "config.h"
#include "io/atomic-file.h"
#include "io/file-error.h"
#include "job/checkpoint-file.h"
#include "job/fingerprint.h"
#include "job/options.h"
#include "job/paths.h"

#include <glib/gi18n-lib.h>

struct ConiferSpareState {
  GArray *arrays; /* of ConiferNamedArray, which it owns */
  GVariant *description;
};

/* NULL also for FDK, which has no progress to save. */
static const char *path_of (const ConiferCourse *course) {
  gboolean iterates = !conifer_settings_is (course->wanted, CONIFER_KEY_METHOD, "fdk")
                      || course->next_edit < course->project->edits->len;
  return iterates ? conifer_settings_text (course->wanted, CONIFER_KEY_CHECKPOINT) : NULL;
}

static gboolean can_resume (const ConiferCourse *course) {
  return course->may_resume && path_of (course) && g_file_test (path_of (course), G_FILE_TEST_EXISTS);
}

gboolean conifer_checkpoint_check_path (const ConiferCourse *course, GError **error) {
  const char *path = path_of (course);
  if (!path)
    return TRUE;
  const char *output = course->options->output;
  g_autofree char *volume = output ? conifer_path_absolute (output, NULL) : NULL;
  g_autofree char *project = output ? conifer_project_path_beside (output) : NULL;
  if (g_strcmp0 (path, volume) == 0 || g_strcmp0 (path, project) == 0) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                         _ ("The checkpoint and the output need different names"));
    return FALSE;
  }
  gboolean exists = g_file_test (path, G_FILE_TEST_EXISTS);
  g_autoptr (ConiferCheckpointFile) file = exists ? conifer_checkpoint_file_open (path, error) : NULL;
  return (file || !exists) && conifer_atomic_file_check (path, error);
}

static ConiferCheckpointFile *peek (const ConiferCourse *course) {
  return can_resume (course) ? conifer_checkpoint_file_open (path_of (course), NULL) : NULL;
}

/* With the memory that was free on each and on its host, from which the plan follows. */
static GVariant *describe_devices (const ConiferPlan *plan) {
  GVariantBuilder devices = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(stt)"));
  for (int i = 0; i < plan->n_shares; i++) {
    const ConiferDeviceInfo *device = &plan->shares[i].device;
    g_autofree char *processor = g_utf8_make_valid (device->description, -1);
    g_variant_builder_add (&devices, "(stt)", processor, (guint64) device->free_bytes,
                           (guint64) device->host_free_bytes);
  }
  return g_variant_builder_end (&devices);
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

/* A run may go on for longer, or elsewhere. Files are known by the views and the data that they led to. */
static gboolean must_agree (ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  return info->stale > CONIFER_STALE_NOTHING && info->type != CONIFER_SETTING_PATH
         && info->type != CONIFER_SETTING_BYTES && key != CONIFER_KEY_ITERATIONS
         && key != CONIFER_KEY_DEVICES;
}

static GVariant *describe_measured (const ConiferSettings *settings) {
  GVariantBuilder measured = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (settings, key) == CONIFER_ORIGIN_MEASURED)
      g_variant_builder_add (&measured, "{ss}", conifer_setting_info (key)->name,
                             conifer_settings_text (settings, key));
  return g_variant_builder_end (&measured);
}

ConiferSettings *conifer_checkpoint_recall_measured (const ConiferCourse *course) {
  ConiferSettings *settings = conifer_settings_copy (course->wanted);
  g_autoptr (ConiferCheckpointFile) file = peek (course);
  g_autoptr (GVariantIter) measured = NULL;
  if (file && !is_of_this_release (file))
    g_variant_lookup (conifer_checkpoint_file_description (file), "measured", "a{ss}", &measured);
  ConiferKey key = 0;
  for (const char *name, *text; measured && g_variant_iter_next (measured, "{&s&s}", &name, &text);)
    if (conifer_setting_find (name, &key) && must_agree (key)
        && (conifer_settings_is (settings, key, "auto") || !conifer_settings_text (settings, key)))
      conifer_settings_set (settings, key, text, CONIFER_ORIGIN_MEASURED, NULL);
  return settings;
}

/* As resolved, before the solver has made its own choices. */
static GVariant *describe_settings (const ConiferCourse *course, const ConiferSettings *in_force) {
  g_autoptr (ConiferSettings) settings = conifer_settings_copy (course->workspace->setup->settings);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_setting_info (key)->stale == CONIFER_STALE_STEP)
      conifer_settings_assign (settings, in_force, key);
  ConiferSolverOptions options = conifer_options_solver (settings);
  conifer_options_note_solver (settings, &options);
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const char *text = conifer_settings_text (settings, key);
    if (must_agree (key))
      g_variant_builder_add (&builder, "{ss}", conifer_setting_info (key)->name, text ? text : "");
  }
  return g_variant_builder_end (&builder);
}

static gboolean take_fingerprint (ConiferCourse *course, GError **error) {
  if (!course->fingerprint)
    course->fingerprint =
        conifer_fingerprint_of_projections (course->workspace->measured, course->options->cluster, error);
  return course->fingerprint != NULL;
}

static GArray *list_arrays (const ConiferSolver *solver) {
  GArray *arrays = g_array_new (FALSE, FALSE, sizeof (ConiferNamedArray));
  for (ConiferNamedArray named;
       (named.array = conifer_solver_state_array (solver, (int) arrays->len, &named.name));)
    g_array_append_val (arrays, named);
  return arrays;
}

static GVariant *describe (const ConiferCourse *course) {
  GVariantBuilder history = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ddddb)"));
  for (guint i = 0; i < course->history->len; i++) {
    const ConiferIteration *done = &g_array_index (course->history, ConiferIteration, i);
    g_variant_builder_add (&history, "(ddddb)", done->objective, done->seconds, done->passes, done->gups,
                           done->edited);
  }
  const char *form = conifer_engine_get_form (course->workspace->engine);
  g_auto (GVariantDict) description = G_VARIANT_DICT_INIT (NULL);
  g_variant_dict_insert_value (&description, "settings", describe_settings (course, course->applied));
  g_variant_dict_insert_value (&description, "measured",
                               describe_measured (course->workspace->setup->settings));
  g_variant_dict_insert_value (&description, "history", g_variant_builder_end (&history));
  g_variant_dict_insert_value (&description, "solver", conifer_solver_save (course->workspace->solver));
  g_variant_dict_insert_value (&description, "views", conifer_fingerprint_of_views (course->setup->geometry));
  g_variant_dict_insert_value (&description, "projections", course->fingerprint);
  g_variant_dict_insert_value (&description, "devices", describe_devices (course->setup->plan));
  g_variant_dict_insert (&description, "converged", "b", course->converged);
  g_variant_dict_insert (&description, "release", "s", CONIFER_VERSION);
  if (form)
    g_variant_dict_insert (&description, "kernel", "s", form);
  return g_variant_ref_sink (g_variant_dict_end (&description));
}

gboolean conifer_checkpoint_is_behind (const ConiferCourse *course) {
  return path_of (course) && course->has_volume && course->phase == CONIFER_PHASE_ITERATE
         && (!course->mid_step || course->spare) && (int) course->history->len > course->checkpoint_at;
}

gboolean conifer_checkpoint_is_due (const ConiferCourse *course) {
  if (!conifer_checkpoint_is_behind (course))
    return FALSE;
  double seconds = (double) (g_get_monotonic_time () - course->checkpoint_us) / G_USEC_PER_SEC;
  gboolean due = seconds >= conifer_settings_number (course->wanted, CONIFER_KEY_CHECKPOINT_SECONDS, 0);
  conifer_cluster_broadcast (course->options->cluster, &due, sizeof due, 0);
  return due;
}

static gboolean has_room_for_spare (const ConiferPlan *plan) {
  gboolean has_room = plan->placement == CONIFER_PLACEMENT_RESIDENT && plan->ranks == 1;
  for (int i = 0; i < plan->n_shares; i++)
    has_room &= plan->shares[i].bytes + plan->shares[i].array_bytes <= plan->shares[i].cap_bytes;
  return has_room;
}

static void clear_named_array (void *named) {
  conifer_array_free (((ConiferNamedArray *) named)->array);
}

/* NULL where the memory has gone since the plan was made. */
static GArray *copy_arrays (const ConiferWorkspace *workspace) {
  g_autoptr (GArray) originals = list_arrays (workspace->solver);
  g_autoptr (GArray) copies = g_array_new (FALSE, FALSE, sizeof (ConiferNamedArray));
  g_array_set_clear_func (copies, clear_named_array);
  for (guint i = 0; i < originals->len; i++) {
    const ConiferNamedArray *original = &g_array_index (originals, ConiferNamedArray, i);
    ConiferNamedArray copy = {
      original->name, conifer_array_new (workspace->engine, conifer_array_get_space (original->array), NULL)
    };
    if (!copy.array)
      return NULL;
    g_array_append_val (copies, copy);
    conifer_array_copy (copy.array, original->array);
  }
  return g_steal_pointer (&copies);
}

gboolean conifer_checkpoint_keep_spare (ConiferCourse *course, GError **error) {
  if (!conifer_checkpoint_is_behind (course) || !has_room_for_spare (course->setup->plan))
    return TRUE;
  if (!take_fingerprint (course, error))
    return FALSE;
  g_autoptr (GArray) copies = copy_arrays (course->workspace);
  if (!conifer_engine_check (course->workspace->engine, error))
    return FALSE;
  if (copies) {
    course->spare = g_new (ConiferSpareState, 1);
    *course->spare = (ConiferSpareState){ g_steal_pointer (&copies), describe (course) };
  }
  return TRUE;
}

void conifer_checkpoint_drop_spare (ConiferCourse *course) {
  g_autofree ConiferSpareState *spare = g_steal_pointer (&course->spare);
  if (!spare)
    return;
  g_array_unref (spare->arrays);
  g_variant_unref (spare->description);
}

gboolean conifer_checkpoint_save (ConiferCourse *course, GError **error) {
  if (!conifer_checkpoint_is_behind (course))
    return TRUE;
  gboolean writes = conifer_cluster_rank (course->options->cluster) == 0;
  if ((writes && !conifer_checkpoint_check_path (course, error)) || !take_fingerprint (course, error))
    return FALSE;
  const ConiferSpareState *spare = course->spare;
  g_autoptr (GVariant) description = spare ? g_variant_ref (spare->description) : describe (course);
  g_autoptr (GArray) arrays = spare ? g_array_ref (spare->arrays) : list_arrays (course->workspace->solver);
  if (!conifer_checkpoint_file_write (writes ? path_of (course) : NULL, arrays, description, course->monitor,
                                      error))
    return FALSE;
  course->checkpoint_at = (int) course->history->len;
  course->checkpoint_us = g_get_monotonic_time ();
  conifer_checkpoint_drop_spare (course);
  return TRUE;
}

/* A setting that the file lacks came with a later release, and shows in the views or the data. */
static gboolean check_settings (const ConiferCourse *course, const ConiferCheckpointFile *file,
                                GError **error) {
  g_autoptr (GVariant) now = g_variant_ref_sink (describe_settings (course, course->wanted));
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
         || conifer_fail_input (error, path_of (course),
                                _ ("the checkpoint is of other settings: %s. Remove it to start again"),
                                differences->str);
}

static gboolean check_scan (ConiferCourse *course, const ConiferCheckpointFile *file, GError **error) {
  GVariant *description = conifer_checkpoint_file_description (file);
  g_autoptr (GVariant) views = g_variant_lookup_value (description, "views", G_VARIANT_TYPE ("ad"));
  g_autoptr (GVariant) projections =
      g_variant_lookup_value (description, "projections", G_VARIANT_TYPE ("a(td)"));
  if (!views || !projections)
    return conifer_checkpoint_fail_damaged (error, path_of (course));
  if (!conifer_fingerprint_views_agree (views, course->setup->geometry))
    return conifer_fail_input (
        error, path_of (course),
        _ ("the checkpoint is of other views, angles, shifts or vectors. Remove it to start again"));
  if (!take_fingerprint (course, error))
    return FALSE;
  size_t n_different = conifer_fingerprint_count_differences (
      projections, course->fingerprint, has_same_arithmetic (file, course->setup->plan));
  return n_different == 0
         || conifer_fail_input (error, path_of (course),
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
    return conifer_fail_input (error, path_of (course),
                               _ ("the checkpoint is at iteration %d, beyond the %d iterations asked for"),
                               done.number, course->limit);
  return TRUE;
}

/* Where a release's method needs arrays that the file lacks, it starts afresh from the saved image. */
static gboolean restore_arrays (ConiferCourse *course, const ConiferCheckpointFile *file, GError **error) {
  ConiferSolver *solver = course->workspace->solver;
  g_autoptr (GArray) all = list_arrays (solver);
  if (!conifer_checkpoint_file_holds (file, all)) {
    conifer_solver_interrupt (solver);
    conifer_project_add_interruption (course->record, (int) course->history->len);
  }
  g_autoptr (GArray) needed = list_arrays (solver);
  return conifer_checkpoint_file_read (file, needed, conifer_monitor_cancellable (course->monitor), error);
}

static gboolean restore (ConiferCourse *course, const ConiferCheckpointFile *file, GError **error) {
  GVariant *description = conifer_checkpoint_file_description (file);
  g_autoptr (GVariant) saved = g_variant_lookup_value (description, "solver", G_VARIANT_TYPE_VARDICT);
  if (!saved)
    return conifer_checkpoint_fail_damaged (error, path_of (course));
  ConiferSolverOptions options = conifer_options_solver (course->wanted);
  if (!conifer_workspace_renew_solver (course->workspace, &options, error))
    return FALSE;
  if (!conifer_solver_restore (course->workspace->solver, saved, error)) {
    g_autofree char *name = g_filename_display_name (path_of (course));
    g_prefix_error (error, "%s: ", name);
    return FALSE;
  }
  g_variant_lookup (description, "converged", "b", &course->converged);
  return restore_arrays (course, file, error);
}

gboolean conifer_checkpoint_resume (ConiferCourse *course, gboolean *resumed, GError **error) {
  if (!can_resume (course) || !course->workspace->measured)
    return TRUE;
  g_autoptr (ConiferCheckpointFile) file = conifer_checkpoint_file_open (path_of (course), error);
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
