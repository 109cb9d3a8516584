#include "job/run-private.h"

#include "job/output.h"

#include <glib/gi18n-lib.h>

#define LOCK(run) g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&(run)->lock)

ConiferRun *conifer_run_new (ConiferSession *session, const ConiferProject *project,
                             const ConiferRunOptions *options) {
  ConiferRun *run = g_atomic_rc_box_new0 (ConiferRun);
  run->session = conifer_session_ref (session);
  run->project = conifer_project_copy (project);
  run->options = options ? *options : (ConiferRunOptions){ 0 };
  run->options.start = run->options.start ? conifer_result_ref (run->options.start) : NULL;
  run->options.output = g_strdup (run->options.output);
  run->wants_snapshots = run->options.snapshots != NULL;
  if (run->wants_snapshots)
    run->request = *(const ConiferSnapshotRequest *) g_steal_pointer (&run->options.snapshots);
  g_mutex_init (&run->lock);
  g_cond_init (&run->changed);
  run->settings = conifer_settings_copy (project->settings);
  run->pace = run->options.paused ? CONIFER_PACE_PAUSE : CONIFER_PACE_GO;
  run->interrupt = g_cancellable_new ();
  run->status = (ConiferRunStatus){ .stage = _ ("Preparing"), .fraction = -1 };
  run->record = conifer_project_copy (project);
  run->held_out = g_array_new (FALSE, FALSE, sizeof (ConiferHeldOut));
  run->devices = g_array_new (FALSE, FALSE, sizeof (ConiferDeviceUse));
  run->thread = g_thread_new ("conifer-run", conifer_run_thread_main, run);
  return run;
}

static void wake (ConiferRun *run) {
  run->idle = FALSE;
  g_cond_broadcast (&run->changed);
}

static void clear_run (void *data) {
  ConiferRun *run = data;
  g_mutex_lock (&run->lock);
  run->quit = TRUE;
  g_cancellable_cancel (run->interrupt);
  wake (run);
  g_mutex_unlock (&run->lock);
  g_thread_join (run->thread);

  conifer_snapshot_unref (run->mailbox);
  g_array_unref (run->devices);
  g_array_unref (run->held_out);
  g_queue_clear_full (&run->iterations, g_free);
  conifer_project_free (run->record);
  conifer_setup_unref (run->setup);
  g_clear_error (&run->error);
  g_object_unref (run->interrupt);
  conifer_settings_free (run->settings);
  g_cond_clear (&run->changed);
  g_mutex_clear (&run->lock);
  g_free ((char *) run->options.output);
  conifer_result_unref ((ConiferResult *) run->options.start);
  conifer_project_free (run->project);
  conifer_session_unref (run->session);
}

ConiferRun *conifer_run_ref (ConiferRun *run) {
  return g_atomic_rc_box_acquire (run);
}

void conifer_run_unref (ConiferRun *run) {
  if (run)
    g_atomic_rc_box_release_full (run, clear_run);
}

static void set_pace (ConiferRun *run, ConiferPace pace, int steps) {
  run->pace = pace;
  run->steps = steps;
  run->past_end = pace == CONIFER_PACE_GO && run->at_end && !run->steered;
  wake (run);
}

void conifer_run_pause (ConiferRun *run) {
  LOCK (run);
  set_pace (run, run->pace == CONIFER_PACE_STOP ? CONIFER_PACE_STOP : CONIFER_PACE_PAUSE, 0);
}

void conifer_run_step (ConiferRun *run) {
  LOCK (run);
  set_pace (run, CONIFER_PACE_PAUSE, run->steps + 1);
}

void conifer_run_continue (ConiferRun *run) {
  LOCK (run);
  set_pace (run, CONIFER_PACE_GO, 0);
}

void conifer_run_stop (ConiferRun *run) {
  LOCK (run);
  set_pace (run, CONIFER_PACE_STOP, 0);
  /* An iteration that runs to its end leaves a volume that the project repeats exactly. */
  if (!run->in_short_iteration)
    g_cancellable_cancel (run->interrupt);
}

static void ask_restart (ConiferRun *run) {
  run->restart = TRUE;
  g_cancellable_cancel (run->interrupt);
  set_pace (run, run->pace == CONIFER_PACE_PAUSE ? CONIFER_PACE_PAUSE : CONIFER_PACE_GO, 0);
}

void conifer_run_steer (ConiferRun *run, const ConiferSettings *settings) {
  LOCK (run);
  ConiferStale stale = conifer_settings_stale (run->settings, settings);
  conifer_settings_free (run->settings);
  run->settings = conifer_settings_copy (settings);
  run->steered = TRUE;
  if (stale > CONIFER_STALE_STEP)
    ask_restart (run);
  else if (stale == CONIFER_STALE_STEP)
    run->past_end = FALSE;
  wake (run);
}

static ConiferRunStatus current_status (const ConiferRun *run) {
  ConiferRunStatus status = run->status;
  if (run->busy_since_us)
    status.seconds += (double) (g_get_monotonic_time () - run->busy_since_us) / G_USEC_PER_SEC;
  return status;
}

ConiferRunStatus conifer_run_status (ConiferRun *run) {
  LOCK (run);
  return current_status (run);
}

ConiferRunStatus conifer_run_wait (ConiferRun *run) {
  LOCK (run);
  while (!run->idle)
    g_cond_wait (&run->changed, &run->lock);
  return current_status (run);
}

GError *conifer_run_dup_error (ConiferRun *run) {
  LOCK (run);
  return run->error ? g_error_copy (run->error) : NULL;
}

ConiferSetup *conifer_run_dup_setup (ConiferRun *run) {
  LOCK (run);
  return run->setup ? conifer_setup_ref (run->setup) : NULL;
}

ConiferProject *conifer_run_dup_project (ConiferRun *run) {
  LOCK (run);
  return conifer_project_copy (run->record);
}

gboolean conifer_run_pop_iteration (ConiferRun *run, ConiferIteration *iteration) {
  LOCK (run);
  g_autofree ConiferIteration *next = g_queue_pop_head (&run->iterations);
  if (next)
    *iteration = *next;
  return next != NULL;
}

GArray *conifer_run_dup_held_out (ConiferRun *run) {
  LOCK (run);
  return g_array_copy (run->held_out);
}

GArray *conifer_run_dup_devices (ConiferRun *run) {
  LOCK (run);
  return g_array_copy (run->devices);
}

void conifer_run_request_snapshots (ConiferRun *run, const ConiferSnapshotRequest *request) {
  LOCK (run);
  run->request = *request;
  run->wants_snapshots = run->request_changed = TRUE;
  wake (run);
}

ConiferSnapshot *conifer_run_take_snapshot (ConiferRun *run) {
  LOCK (run);
  return g_steal_pointer (&run->mailbox);
}

static void on_errand_cancelled (GCancellable *cancellable, void *data) {
  ConiferRun *run = data;
  LOCK (run);
  g_cond_broadcast (&run->changed);
}

static gboolean send_errand (ConiferRun *run, ConiferErrand *errand, GError **error) {
  GCancellable *cancellable = conifer_monitor_cancellable (errand->monitor);
  gulong handler =
      cancellable ? g_cancellable_connect (cancellable, G_CALLBACK (on_errand_cancelled), run, NULL) : 0;
  g_mutex_lock (&run->lock);
  g_queue_push_tail (&run->errands, errand);
  wake (run);
  while (!errand->done)
    if (g_cancellable_is_cancelled (cancellable) && g_queue_remove (&run->errands, errand))
      errand->done = g_cancellable_set_error_if_cancelled (cancellable, &errand->error);
    else
      g_cond_wait (&run->changed, &run->lock);
  g_mutex_unlock (&run->lock);
  g_cancellable_disconnect (cancellable, handler);
  if (!errand->error)
    return TRUE;
  g_propagate_error (error, errand->error);
  return FALSE;
}

typedef struct {
  ConiferDestination destination;
  const ConiferSettings *output;
} Saving;

static gboolean perform_save (ConiferRun *run, ConiferWorkspace *workspace, ConiferErrand *errand) {
  const Saving *saving = errand->data;
  g_autoptr (ConiferProject) project = conifer_run_dup_project (run);
  if (!conifer_output_check (saving->destination, run->session, project, &errand->error))
    return FALSE;
  g_autoptr (ConiferOutput) output =
      conifer_output_new (saving->destination, project, &workspace->setup->grid,
                          saving->output ? saving->output : project->settings, &errand->error);
  return output
         && conifer_output_store (output, conifer_workspace_image (workspace), errand->monitor,
                                  &errand->error)
         && conifer_output_commit (output, project, &errand->error);
}

gboolean conifer_run_save (ConiferRun *run, ConiferDestination destination, const ConiferSettings *output,
                           const ConiferMonitor *monitor, GError **error) {
  return send_errand (run, &(ConiferErrand){ perform_save, monitor, &(Saving){ destination, output } },
                      error);
}

static gboolean perform_pin (ConiferRun *run, ConiferWorkspace *workspace, ConiferErrand *errand) {
  ConiferResult *result = conifer_workspace_copy_image (workspace, &errand->error);
  if (!result)
    return FALSE;
  LOCK (run);
  result->project = conifer_project_copy (run->record);
  result->settings = conifer_settings_copy (run->setup->settings);
  result->iteration = run->status.iteration;
  result->is_fdk = run->status.is_fdk;
  errand->data = result;
  return TRUE;
}

ConiferResult *conifer_run_pin (ConiferRun *run, const ConiferMonitor *monitor, GError **error) {
  ConiferErrand errand = { perform_pin, monitor };
  return send_errand (run, &errand, error) ? errand.data : NULL;
}

typedef struct {
  gboolean sinogram;
  int index;
} ResidualPart;

static gboolean perform_residual (ConiferRun *run, ConiferWorkspace *workspace, ConiferErrand *errand) {
  const ResidualPart *part = errand->data;
  errand->data = conifer_workspace_residual (workspace, part->sinogram, part->index, &errand->error);
  return errand->data != NULL;
}

ConiferPicture *conifer_run_residual (ConiferRun *run, gboolean sinogram, int index,
                                      const ConiferMonitor *monitor, GError **error) {
  ConiferErrand errand = { perform_residual, monitor, &(ResidualPart){ sinogram, index } };
  return send_errand (run, &errand, error) ? errand.data : NULL;
}
