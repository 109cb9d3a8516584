#include "run/run-loop.h"

#include "base/background.h"
#include "base/error.h"
#include "run/checkpoint.h"
#include "scan/dataset-private.h"
#include "settings/options.h"
#include "setup/alignment.h"
#include "setup/planning.h"
#include "setup/setup.h"

#include <glib/gi18n-lib.h>

#define SHORT_ITERATION_SECONDS 0.5

void conifer_run_loop_init (ConiferRunLoop *self, ConiferDataset *dataset, const ConiferProject *project,
                            const ConiferRunOptions *options, const ConiferMonitor *monitor) {
  *self = (ConiferRunLoop){
    .dataset = dataset,
    .project = project,
    .options = options,
    .monitor = monitor,
    .wanted = conifer_settings_copy (project->settings),
    .replays = TRUE,
    .start = options->start ? conifer_result_ref (options->start) : NULL,
    .history = g_array_new (FALSE, FALSE, sizeof (ConiferIteration)),
    .may_resume = options->start == NULL,
  };
  conifer_run_loop_forget (self);
}

static void drop_workspace (ConiferRunLoop *self) {
  conifer_checkpoint_drop_spare (self);
  g_clear_pointer (&self->fingerprint, g_variant_unref);
  g_clear_pointer (&self->output, conifer_output_free);
  g_clear_pointer (&self->workspace, conifer_workspace_free);
  self->has_volume = FALSE;
}

void conifer_run_loop_clear (ConiferRunLoop *self) {
  drop_workspace (self);
  conifer_result_unref (self->start);
  conifer_setup_unref (self->setup);
  conifer_project_free (self->record);
  conifer_settings_free (self->wanted);
  conifer_settings_free (self->applied);
  g_array_unref (self->history);
}

static void replace_setup (ConiferRunLoop *self, ConiferSetup *setup) {
  conifer_setup_unref (self->setup);
  self->setup = setup;
}

/* Brings the setup's settings and warnings up to date with the image. */
static void note_image (ConiferRunLoop *self) {
  const ConiferWorkspace *workspace = self->workspace;
  ConiferSettings *used = conifer_settings_copy (workspace->setup->settings);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_setting_info (key)->stale <= CONIFER_STALE_STEP)
      conifer_settings_assign (used, self->applied, key);
  ConiferSolverOptions options = workspace->solver ? conifer_solver_options_used (workspace->solver)
                                                   : conifer_options_solver (self->applied);
  if (options.prior == CONIFER_PRIOR_NONE)
    options.lambda = 0;
  if (options.method == CONIFER_METHOD_FDK)
    options.outside = CONIFER_OUTSIDE_NONE;
  options.auto_strength = self->history->len == 0 && conifer_options_solver (self->applied).auto_strength;
  conifer_options_note_solver (used, &options);
  for (ConiferKey key = CONIFER_KEY_PRIOR; key <= CONIFER_KEY_STRENGTH && self->record->edits->len == 0;
       key++)
    if (conifer_settings_origin (used, key) == CONIFER_ORIGIN_MEASURED)
      conifer_project_note_found (self->record, key, conifer_settings_text (used, key), FALSE);
  if (self->output)
    conifer_output_note (self->output, used);
  replace_setup (self, conifer_setup_derive (workspace->setup, used));
  if (workspace->repaired_pixels > 0)
    conifer_setup_warn (
        self->setup, NULL,
        g_dngettext (GETTEXT_PACKAGE,
                     "%lu pixel was dead, not finite or not above the dark, and was repaired.",
                     "%lu pixels were dead, not finite or not above the dark, and were repaired.",
                     workspace->repaired_pixels),
        (gulong) workspace->repaired_pixels);
  self->setup->repaired_pixels = workspace->repaired_pixels;
}

static gboolean writes_files (const ConiferRunLoop *self) {
  return conifer_cluster_rank (self->options->cluster) == 0;
}

static ConiferDestination destination (const ConiferRunLoop *self) {
  return (ConiferDestination){ writes_files (self) ? self->options->output : NULL, self->options->overwrite,
                               self->options->output };
}

static gboolean open_output (ConiferRunLoop *self, const ConiferGrid *grid, GError **error) {
  if (self->options->output && !self->output)
    self->output = conifer_output_new (destination (self), self->project, grid, self->wanted, error);
  return self->output || !self->options->output;
}

static gboolean check_files (const ConiferRunLoop *self, GError **error) {
  ConiferDestination output = destination (self);
  return conifer_dataset_check_images (self->dataset, error)
         && (!output.path || conifer_output_check (output, self->dataset, self->project, error))
         && conifer_checkpoint_check_path (self, error);
}

/* Measured shifts differ a little from one device to the next. All ranks need the same, and a run that goes
 * on needs those that it began with. */
static void agree_on_views (ConiferRunLoop *self, ConiferSetup *setup) {
  if (self->carries_over)
    conifer_alignment_copy (setup, self->setup);
  else
    self->sought_shifts = conifer_alignment_is_wanted (setup->settings);
  if (setup->shifts && !self->carries_over)
    conifer_checkpoint_recall_views (self, setup->geometry);
  conifer_cluster_broadcast (self->options->cluster, setup->geometry->views,
                             (size_t) setup->geometry->n_views * sizeof (ConiferView), 0);
}

static void *wake_devices (void *names) {
  g_autoptr (GArray) devices = conifer_devices_parse (names, NULL);
  return NULL;
}

/* The cards wake while the host checks the scan, unless a cap on its memory leaves no room for both. */
static ConiferSetup *describe (const ConiferRunLoop *self, const ConiferSettings *settings, GError **error) {
  g_autofree char *names = g_strdup (conifer_settings_text (settings, CONIFER_KEY_DEVICES));
  GThread *waking = conifer_settings_text (settings, CONIFER_KEY_HOST_MEMORY) == NULL
                        ? g_thread_try_new ("conifer-wake", wake_devices, names, NULL)
                        : NULL;
  ConiferSetup *setup =
      conifer_setup_describe (self->dataset, settings, CONIFER_RESOLVE_CHECK, self->monitor, error);
  if (waking != NULL)
    g_thread_join (waking);
  return setup;
}

/* Settings that cannot be resolved leave the earlier volume as it is. */
static gboolean set_up (ConiferRunLoop *self, GError **error) {
  g_autoptr (ConiferSettings) settings = conifer_checkpoint_recall_measured (self);
  g_autoptr (ConiferSetup) setup = check_files (self, error) ? describe (self, settings, error) : NULL;
  if (!setup)
    return FALSE;
  agree_on_views (self, setup);
  drop_workspace (self);
  g_datalist_clear (&self->dataset->on_devices);
  conifer_background_wait (conifer_monitor_cancellable (self->monitor)); /* the plan counts what is free */
  g_autoptr (GArray) earlier_devices = conifer_checkpoint_recall_devices (self);
  ConiferPurpose purpose = {
    .steerable = !self->options->output,
    .edits = self->next_edit == 0 ? self->project->edits : NULL,
    .cluster = self->options->cluster,
    .earlier_devices = earlier_devices,
    .must_fit = TRUE,
    .may_plan_again = self->options->output && !self->options->cluster && !self->start
                      && self->project->edits->len == 0 && !self->needs_full_plan,
  };
  gboolean fits = conifer_setup_plan (setup, &purpose, error);
  replace_setup (self, conifer_setup_ref (setup));
  if (!self->carries_over)
    conifer_run_loop_forget (self);
  if (!fits || !open_output (self, &setup->grid, error))
    return FALSE;
  g_autofree char *form = conifer_checkpoint_recall_form (self);
  self->workspace = conifer_workspace_new (
      setup, (ConiferEngineOptions){ .cluster = self->options->cluster, .form = g_intern_string (form) },
      self->monitor, error);
  if (!self->workspace)
    return FALSE;
  self->workspace->can_undo = purpose.steerable;
  self->phase = CONIFER_RUN_PHASE_START;
  return TRUE;
}

static gboolean stream_fdk (ConiferRunLoop *self, ConiferFilterWindow window, GError **error) {
  if (!open_output (self, &self->setup->grid, error))
    return FALSE;
  ConiferSink sink = self->output ? conifer_output_sink (self->output) : (ConiferSink){ 0 };
  gboolean done = conifer_workspace_stream_fdk (self->workspace, window, sink, self->monitor, error);
  if (!done)
    g_clear_pointer (&self->output, conifer_output_free);
  self->has_volume = done && !sink.write;
  return done;
}

static gboolean start_solver (ConiferRunLoop *self, const ConiferSolverOptions *options, GError **error) {
  ConiferWorkspace *workspace = self->workspace;
  gboolean is_fdk = options->method == CONIFER_METHOD_FDK;
  if (!conifer_monitor_update (self->monitor, is_fdk ? _ ("Reconstructing") : _ ("Making the first image"),
                               -1, error)
      || !(is_fdk ? conifer_workspace_fdk (workspace, options->filter, error)
                  : conifer_workspace_renew_solver (workspace, options, error)
                        && (!self->start || conifer_workspace_set_image (workspace, self->start, error))
                        && conifer_solver_make_first_image (workspace->solver, error)))
    return FALSE;
  self->has_volume = TRUE;
  return TRUE;
}

static ConiferSolverOptions wanted_options (const ConiferRunLoop *self) {
  ConiferSolverOptions options = conifer_options_solver (self->wanted);
  options.own_prior = self->options->own_prior;
  return options;
}

static gboolean start_image (ConiferRunLoop *self, GError **error) {
  ConiferSolverOptions options = wanted_options (self);
  if (!conifer_workspace_can_run (self->workspace, &options)) {
    self->phase = CONIFER_RUN_PHASE_SETUP;
    return TRUE;
  }
  if (!self->carries_over)
    conifer_run_loop_forget (self);
  gboolean resumed = FALSE;
  if (!conifer_checkpoint_resume (self, &resumed, error)
      || !(resumed
           || (self->workspace->measured ? start_solver (self, &options, error)
                                         : stream_fdk (self, options.filter, error))))
    return FALSE;
  if (!self->applied)
    self->applied = conifer_settings_copy (self->wanted);
  if (!self->carries_over)
    self->is_fdk = options.method == CONIFER_METHOD_FDK
                   || (!resumed && !self->start
                       && conifer_solver_options_used (self->workspace->solver).start == CONIFER_START_FDK);
  if (!self->carries_over)
    note_image (self);
  g_clear_pointer (&self->start, conifer_result_unref);
  self->carries_over = self->may_resume = FALSE;
  self->checkpoint_us = g_get_monotonic_time ();
  self->image_number++;
  self->phase = CONIFER_RUN_PHASE_ITERATE;
  conifer_run_loop_replay (self, (int) self->history->len + 1);
  return TRUE;
}

static double passes_so_far (const ConiferRunLoop *self) {
  return self->history->len ? g_array_index (self->history, ConiferIteration, self->history->len - 1).passes
                            : 0;
}

/* The wanted method needs more arrays than were planned for, so the image goes by the host to a new plan. */
static gboolean move_to_larger_plan (ConiferRunLoop *self, GError **error) {
  if (self->has_volume) {
    self->start = conifer_workspace_copy_image (self->workspace, error);
    if (!self->start)
      return FALSE;
  }
  self->carries_over = self->has_volume;
  self->earlier_passes = passes_so_far (self);
  self->phase = CONIFER_RUN_PHASE_SETUP;
  return TRUE;
}

static void add_to_history (ConiferRunLoop *self, const ConiferProgress *progress, gint64 began_us,
                            gboolean edited) {
  ConiferIteration iteration = {
    .run_number = self->run_number,
    .number = (int) self->history->len + 1,
    .objective = progress->objective,
    .seconds = (double) MAX (g_get_monotonic_time () - began_us, 1) / G_USEC_PER_SEC,
    .passes = self->earlier_passes + progress->passes,
    .edited = edited,
  };
  /* The first iteration's count includes the set-up, whose time it does not. */
  double passes = self->history->len ? iteration.passes - passes_so_far (self) : 1;
  iteration.gups = 2 * passes * (double) conifer_grid_voxels (&self->setup->grid)
                   * self->setup->geometry->n_views / (1e9 * iteration.seconds);
  g_array_append_val (self->history, iteration);
}

/* FDK does not look for movement unasked. A run that is turned from it to mbir does. */
static gboolean must_seek_shifts (const ConiferRunLoop *self) {
  return self->history->len == 0 && !self->sought_shifts && !self->setup->shifts && !self->replays
         && conifer_alignment_is_wanted (self->wanted);
}

gboolean conifer_run_loop_will_iterate (const ConiferRunLoop *self) {
  ConiferSolverOptions options = conifer_options_solver (self->wanted);
  return conifer_run_loop_can_iterate (self) && !must_seek_shifts (self)
         && conifer_workspace_can_run (self->workspace, &options);
}

gboolean conifer_run_loop_will_iterate_briefly (const ConiferRunLoop *self) {
  const GArray *history = self->history;
  return conifer_run_loop_will_iterate (self) && history->len > 0
         && !conifer_settings_stale (self->applied, self->wanted)
         && g_array_index (history, ConiferIteration, history->len - 1).seconds < SHORT_ITERATION_SECONDS;
}

static gboolean model_outside (ConiferRunLoop *self, GError **error) {
  return conifer_solver_has_started (self->workspace->solver)
         || (conifer_monitor_update (self->monitor, _ ("Modelling the outside"), -1, error)
             && conifer_solver_start (self->workspace->solver, error));
}

static void recall_search (const ConiferRunLoop *self, ConiferSolverOptions *options) {
  const ConiferFound *strength = conifer_dataset_recall (self->dataset, self->wanted, CONIFER_KEY_STRENGTH);
  const ConiferFound *prior = conifer_dataset_recall (self->dataset, self->wanted, CONIFER_KEY_PRIOR);
  options->recalled_strength = strength ? g_ascii_strtod (strength->text, NULL) : 0;
  for (ConiferPrior known = 0; prior && known < CONIFER_N_PRIORS; known++)
    if (g_str_equal (prior->text, conifer_prior_names[known]))
      options->recalled_prior = known;
}

static gboolean iterate (ConiferRunLoop *self, GError **error) {
  ConiferSolverOptions options = wanted_options (self);
  if (!conifer_run_loop_will_iterate_briefly (self) && !conifer_checkpoint_keep_spare (self, error))
    return FALSE;
  self->overran |= conifer_run_loop_at_end (self);
  gboolean edited = conifer_run_loop_record_edits (self);
  self->mid_step |= edited;
  if (self->history->len == 0) /* a project has only the first search's answer */
    recall_search (self, &options);
  gboolean searches = options.auto_strength && (edited || self->history->len == 0);
  if (!conifer_workspace_steer (self->workspace, &options, error) || !model_outside (self, error)
      || !conifer_monitor_update (
          self->monitor, searches ? _ ("Choosing the strength") : _ ("Iterating"),
          self->limit > (int) self->history->len ? (double) self->history->len / self->limit : -1, error))
    return FALSE;
  gint64 began_us = g_get_monotonic_time ();
  ConiferProgress progress;
  if (conifer_project_has_interruption (self->record, (int) self->history->len))
    conifer_solver_interrupt (self->workspace->solver);
  self->image_number++;
  self->mid_step = !conifer_solver_step (self->workspace->solver, &progress, error);
  if (self->mid_step) {
    conifer_project_add_interruption (self->record, (int) self->history->len);
    return FALSE;
  }
  conifer_checkpoint_drop_spare (self);
  self->is_fdk = self->saved = FALSE;
  if (!isfinite (progress.objective)) {
    self->has_volume = FALSE;
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
                 _ ("The objective of iteration %u is not finite"), self->history->len + 1);
    return FALSE;
  }
  add_to_history (self, &progress, began_us, edited);
  self->converged = progress.converged;
  note_image (self);
  if (conifer_checkpoint_is_due (self) && !conifer_checkpoint_save (self, error))
    return FALSE;
  conifer_run_loop_replay (self, (int) self->history->len + 1);
  return TRUE;
}

/* Starts again if it finds any. */
static gboolean seek_shifts (ConiferRunLoop *self, GError **error) {
  g_autoptr (ConiferSetup) setup =
      conifer_setup_describe (self->dataset, self->wanted, CONIFER_RESOLVE_MEASURE, self->monitor, error);
  self->sought_shifts = setup != NULL;
  if (setup && setup->shifts)
    conifer_run_loop_restart (self, self->wanted);
  return setup != NULL;
}

static gboolean advance (ConiferRunLoop *self, GError **error) {
  conifer_checkpoint_drop_spare (self);
  switch (self->phase) {
  case CONIFER_RUN_PHASE_SETUP:
    return set_up (self, error);
  case CONIFER_RUN_PHASE_START:
    return start_image (self, error);
  default:
    if (must_seek_shifts (self))
      return seek_shifts (self, error);
    return conifer_run_loop_will_iterate (self) ? iterate (self, error) : move_to_larger_plan (self, error);
  }
}

/* The search may choose a prior that the plan has no room for. Starting again finds the same one. */
gboolean conifer_run_loop_advance (ConiferRunLoop *self, GError **error) {
  g_autoptr (GError) failure = NULL;
  if (advance (self, &failure))
    return TRUE;
  if (!g_error_matches (failure, CONIFER_ERROR, CONIFER_ERROR_MEMORY) || self->needs_full_plan
      || !self->workspace || !self->workspace->setup->plans_for_likely_prior || self->history->len > 0) {
    g_propagate_error (error, g_steal_pointer (&failure));
    return FALSE;
  }
  self->needs_full_plan = TRUE;
  g_clear_pointer (&self->output, conifer_output_free);
  conifer_run_loop_restart (self, NULL);
  return TRUE;
}

static gboolean store_volume (ConiferRunLoop *self, GError **error) {
  return open_output (self, &self->setup->grid, error)
         && (!self->output || !self->has_volume
             || conifer_output_store (self->output, conifer_workspace_image (self->workspace), self->monitor,
                                      error));
}

/* Of the checkpoint and the volume, one that cannot be written does not cost the other. */
static gboolean save_both (ConiferRunLoop *self, GError **error) {
  if (!store_volume (self, error)) {
    if (!self->options->cluster) /* where all ranks would have to save together */
      conifer_checkpoint_save (self, NULL);
    return FALSE;
  }
  g_autoptr (ConiferProject) project = conifer_run_loop_dup_project (self);
  gboolean has_checkpoint = conifer_checkpoint_save (self, error);
  return (!self->output || conifer_output_commit (self->output, project, has_checkpoint ? error : NULL))
         && has_checkpoint;
}

gboolean conifer_run_loop_finish (ConiferRunLoop *self, GError **error) {
  self->saved = save_both (self, error);
  if (self->output)
    note_image (self);
  g_clear_pointer (&self->output, conifer_output_free);
  return self->saved;
}
