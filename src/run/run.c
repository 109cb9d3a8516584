#include "run/run-private.h"

#include "volume/output.h"

#include <glib/gi18n-lib.h>

#define LOCK(run) g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&(run)->lock)

ConiferRun *conifer_run_new (ConiferDataset *dataset, const ConiferProject *project,
                             const ConiferRunOptions *options) {
  ConiferRun *run = g_atomic_rc_box_new0 (ConiferRun);
  run->dataset = conifer_dataset_ref (dataset);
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
  run->mode = run->options.paused ? CONIFER_RUN_MODE_PAUSE : CONIFER_RUN_MODE_GO;
  run->interrupt = g_cancellable_new ();
  run->status = (ConiferRunStatus){ .stage = _ ("Preparing"), .fraction = -1 };
  run->record = conifer_project_copy (project);
  run->held_out = g_array_new (FALSE, FALSE, sizeof (ConiferHeldOut));
  run->scanner_findings = conifer_scanner_findings_new (NULL);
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
  conifer_scanner_findings_unref (run->scanner_findings);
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
  conifer_dataset_unref (run->dataset);
}

ConiferRun *conifer_run_ref (ConiferRun *run) {
  return g_atomic_rc_box_acquire (run);
}

void conifer_run_unref (ConiferRun *run) {
  if (run)
    g_atomic_rc_box_release_full (run, clear_run);
}

static void set_mode (ConiferRun *run, ConiferRunMode mode, int steps) {
  run->mode = mode;
  run->steps = steps;
  run->past_end = mode == CONIFER_RUN_MODE_GO && run->at_end && !run->steered;
  wake (run);
}

void conifer_run_pause (ConiferRun *run) {
  LOCK (run);
  set_mode (run, run->mode == CONIFER_RUN_MODE_STOP ? CONIFER_RUN_MODE_STOP : CONIFER_RUN_MODE_PAUSE, 0);
}

void conifer_run_step (ConiferRun *run) {
  LOCK (run);
  set_mode (run, CONIFER_RUN_MODE_PAUSE, run->steps + 1);
}

void conifer_run_continue (ConiferRun *run) {
  LOCK (run);
  set_mode (run, CONIFER_RUN_MODE_GO, 0);
}

void conifer_run_stop (ConiferRun *run) {
  LOCK (run);
  set_mode (run, CONIFER_RUN_MODE_STOP, 0);
  /* An iteration that runs to its end leaves a volume that the project repeats exactly. */
  if (!run->in_short_iteration)
    g_cancellable_cancel (run->interrupt);
}

static void ask_restart (ConiferRun *run) {
  run->restart = TRUE;
  g_cancellable_cancel (run->interrupt);
  set_mode (run, run->mode == CONIFER_RUN_MODE_PAUSE ? CONIFER_RUN_MODE_PAUSE : CONIFER_RUN_MODE_GO, 0);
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

static void on_cancelled (GCancellable *cancellable, void *data) {
  ConiferRun *run = data;
  LOCK (run);
  run->news++;
  g_cond_broadcast (&run->changed);
}

static gulong wake_when_cancelled (ConiferRun *run, GCancellable *cancellable) {
  return cancellable ? g_cancellable_connect (cancellable, G_CALLBACK (on_cancelled), run, NULL) : 0;
}

/* Returns whether the run is at rest. */
static gboolean await_news (ConiferRun *run, guint *heard, ConiferRunStatus *status) {
  LOCK (run);
  while (!run->idle && run->news == *heard)
    g_cond_wait (&run->changed, &run->lock);
  *heard = run->news;
  *status = run->status;
  return run->idle;
}

gboolean conifer_run_wait (ConiferRun *run, const ConiferMonitor *monitor, GError **error) {
  GCancellable *cancellable = conifer_monitor_cancellable (monitor);
  gulong handler = wake_when_cancelled (run, cancellable);
  ConiferRunStatus status;
  guint heard = 0;
  gboolean stopping = FALSE;
  for (gboolean resting = FALSE; !resting;) {
    resting = await_news (run, &heard, &status);
    if (!conifer_monitor_update (monitor, status.stage, status.fraction, NULL) && !stopping && !resting) {
      stopping = TRUE;
      conifer_run_stop (run);
    }
  }
  g_cancellable_disconnect (cancellable, handler);
  if (status.state == CONIFER_RUN_FAILED)
    g_propagate_error (error, conifer_run_dup_error (run));
  return status.state == CONIFER_RUN_FINISHED
         || (status.state != CONIFER_RUN_FAILED
             && !g_cancellable_set_error_if_cancelled (cancellable, error));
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

ConiferScannerFindings *conifer_run_dup_scanner_findings (ConiferRun *run) {
  LOCK (run);
  return conifer_scanner_findings_ref (run->scanner_findings);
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

static gboolean send_call (ConiferRun *run, ConiferRunCall *call, GError **error) {
  GCancellable *cancellable = conifer_monitor_cancellable (call->monitor);
  gulong handler = wake_when_cancelled (run, cancellable);
  g_mutex_lock (&run->lock);
  g_queue_push_tail (&run->calls, call);
  wake (run);
  while (!call->done)
    if (g_cancellable_is_cancelled (cancellable) && g_queue_remove (&run->calls, call))
      call->done = g_cancellable_set_error_if_cancelled (cancellable, &call->error);
    else
      g_cond_wait (&run->changed, &run->lock);
  g_mutex_unlock (&run->lock);
  g_cancellable_disconnect (cancellable, handler);
  if (!call->error)
    return TRUE;
  g_propagate_error (error, call->error);
  return FALSE;
}

typedef struct {
  ConiferDestination destination;
  const ConiferSettings *output;
} Saving;

static gboolean perform_save (ConiferRun *run, ConiferWorkspace *workspace, ConiferRunCall *call) {
  const Saving *saving = call->data;
  g_autoptr (ConiferProject) project = conifer_run_dup_project (run);
  if (!conifer_output_check (saving->destination, run->dataset, project, &call->error))
    return FALSE;
  g_autoptr (ConiferOutput) output =
      conifer_output_new (saving->destination, project, &workspace->setup->grid,
                          saving->output ? saving->output : project->settings, &call->error);
  return output
         && conifer_output_store (output, conifer_workspace_image (workspace), call->monitor, &call->error)
         && conifer_output_commit (output, project, &call->error);
}

gboolean conifer_run_save (ConiferRun *run, ConiferDestination destination, const ConiferSettings *output,
                           const ConiferMonitor *monitor, GError **error) {
  return send_call (run, &(ConiferRunCall){ perform_save, monitor, &(Saving){ destination, output } }, error);
}

static gboolean perform_pin (ConiferRun *run, ConiferWorkspace *workspace, ConiferRunCall *call) {
  ConiferResult *result = conifer_workspace_copy_image (workspace, &call->error);
  if (!result)
    return FALSE;
  LOCK (run);
  result->project = conifer_project_copy (run->record);
  result->settings = conifer_settings_copy (run->setup->settings);
  result->iteration = run->status.iteration;
  result->is_fdk = run->status.is_fdk;
  call->data = result;
  return TRUE;
}

ConiferResult *conifer_run_pin (ConiferRun *run, const ConiferMonitor *monitor, GError **error) {
  ConiferRunCall call = { perform_pin, monitor };
  return send_call (run, &call, error) ? call.data : NULL;
}

static gboolean perform_lending (ConiferRun *run, ConiferWorkspace *workspace, ConiferRunCall *call) {
  *(ConiferLoan *) call->data = conifer_array_lend (conifer_workspace_image (workspace));
  return TRUE;
}

ConiferLoan conifer_run_lend_image (ConiferRun *run) {
  ConiferLoan loan = { NULL, -1 };
  send_call (run, &(ConiferRunCall){ perform_lending, NULL, &loan }, NULL);
  return loan;
}

typedef struct {
  gboolean sinogram;
  int index;
} ResidualPart;

static gboolean perform_residual (ConiferRun *run, ConiferWorkspace *workspace, ConiferRunCall *call) {
  const ResidualPart *part = call->data;
  call->data = conifer_workspace_residual (workspace, part->sinogram, part->index, &call->error);
  return call->data != NULL;
}

ConiferPicture *conifer_run_residual (ConiferRun *run, gboolean sinogram, int index,
                                      const ConiferMonitor *monitor, GError **error) {
  ConiferRunCall call = { perform_residual, monitor, &(ResidualPart){ sinogram, index } };
  return send_call (run, &call, error) ? call.data : NULL;
}
