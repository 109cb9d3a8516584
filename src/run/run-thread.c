/* The run's thread: it takes requests, does one piece of work without the lock, and publishes the outcome. */
#include "run/run-private.h"

#include "base/error.h"
#include "run/checkpoint.h"
#include "run/run-loop.h"

#include <glib/gi18n-lib.h>

typedef enum {
  WORK_NONE,
  WORK_CALL,
  WORK_SNAPSHOT,
  WORK_DELIVERY,
  WORK_CHECKPOINT,
  WORK_ADVANCE,
  WORK_FINISH
} Work;

typedef struct {
  ConiferRun *run;
  ConiferMonitor monitor;
  ConiferRunLoop loop;
  gboolean failed;
  Work last_work;
  guint shown_image, told_iterations;
  GThread *courier; /* completes the last snapshot while the next iteration runs; or NULL */
} Worker;

static void notify (ConiferRun *run) {
  g_mutex_lock (&run->lock);
  run->news++;
  g_cond_broadcast (&run->changed);
  g_mutex_unlock (&run->lock);
  if (run->options.notify)
    run->options.notify (run->options.data);
}

static void on_progress (const char *stage, double fraction, void *data) {
  ConiferRun *run = data;
  g_mutex_lock (&run->lock);
  run->status.stage = stage;
  run->status.fraction = fraction;
  g_mutex_unlock (&run->lock);
  notify (run);
}

/* With the lock. */

static void take_requests (Worker *worker) {
  ConiferRun *run = worker->run;
  g_cancellable_reset (run->interrupt);
  if (!run->steered)
    return;
  g_clear_error (&run->error);
  if (run->restart || (worker->failed && !worker->loop.carries_over))
    conifer_run_loop_restart (&worker->loop, run->settings);
  else
    conifer_run_loop_steer (&worker->loop, run->settings, &run->error);
  worker->failed = run->restart = run->steered = FALSE;
  run->at_end = conifer_run_loop_at_end (&worker->loop);
}

static gboolean may_iterate (const Worker *worker) {
  const ConiferRun *run = worker->run;
  return conifer_run_loop_can_iterate (&worker->loop)
         && (run->steps > 0
             || (run->mode == CONIFER_RUN_MODE_GO
                 && (run->past_end || !conifer_run_loop_at_end (&worker->loop))));
}

static Work choose_other_work (const Worker *worker) {
  const ConiferRun *run = worker->run;
  const ConiferRunLoop *loop = &worker->loop;
  gboolean image_is_coming =
      loop->phase != CONIFER_RUN_PHASE_ITERATE && !worker->failed && run->mode != CONIFER_RUN_MODE_STOP;
  if (run->calls.length > 0 && !image_is_coming)
    return WORK_CALL;
  if (worker->failed)
    return WORK_NONE;
  if (run->mode == CONIFER_RUN_MODE_STOP)
    return conifer_checkpoint_is_behind (loop) ? WORK_CHECKPOINT : WORK_NONE;
  if (image_is_coming || may_iterate (worker))
    return WORK_ADVANCE;
  return conifer_run_loop_at_end (loop) && !loop->saved ? WORK_FINISH : WORK_NONE;
}

/* Snapshots take turns with other work, so that a stream of requests cannot starve the solver. */
static Work choose_work (const Worker *worker) {
  const ConiferRun *run = worker->run;
  const ConiferRunLoop *loop = &worker->loop;
  Work other = choose_other_work (worker);
  gboolean snapshot_is_due = run->wants_snapshots && loop->has_volume
                             && (run->request_changed || worker->shown_image != loop->image_number);
  if (snapshot_is_due && (worker->last_work != WORK_SNAPSHOT || other == WORK_NONE))
    return WORK_SNAPSHOT;
  return other == WORK_NONE && worker->courier ? WORK_DELIVERY : other;
}

static ConiferRunState state_during (const Worker *worker, Work work) {
  const ConiferRunLoop *loop = &worker->loop;
  if (work == WORK_SNAPSHOT || work == WORK_DELIVERY || work == WORK_CALL)
    return worker->run->status.state;
  if (work != WORK_NONE)
    return loop->phase == CONIFER_RUN_PHASE_SETUP ? CONIFER_RUN_PREPARING : CONIFER_RUN_SOLVING;
  if (worker->failed)
    return CONIFER_RUN_FAILED;
  if (conifer_run_loop_at_end (loop) && loop->saved)
    return CONIFER_RUN_FINISHED;
  return worker->run->mode == CONIFER_RUN_MODE_STOP ? CONIFER_RUN_STOPPED : CONIFER_RUN_PAUSED;
}

static void begin (Worker *worker, Work work) {
  ConiferRun *run = worker->run;
  gboolean iterates = work == WORK_ADVANCE && conifer_run_loop_will_iterate (&worker->loop);
  worker->last_work = work;
  run->status.state = state_during (worker, work);
  run->busy_since_us = work >= WORK_ADVANCE ? g_get_monotonic_time () : 0;
  run->in_short_iteration = iterates && conifer_run_loop_will_iterate_briefly (&worker->loop);
  if (iterates && run->steps > 0)
    run->steps--;
}

static void publish_history (Worker *worker) {
  ConiferRun *run = worker->run;
  const ConiferRunLoop *loop = &worker->loop;
  if (run->status.run_number != loop->run_number) {
    worker->told_iterations = 0;
    run->status.seconds = 0;
    g_clear_pointer (&run->mailbox, conifer_snapshot_unref);
  }
  for (; worker->told_iterations < loop->history->len; worker->told_iterations++)
    g_queue_push_tail (&run->iterations,
                       g_memdup2 (&g_array_index (loop->history, ConiferIteration, worker->told_iterations),
                                  sizeof (ConiferIteration)));
  int n_trials = 0;
  const ConiferSolver *solver = loop->workspace ? loop->workspace->solver : NULL;
  if (worker->last_work == WORK_ADVANCE) {
    conifer_scanner_findings_unref (run->scanner_findings);
    run->scanner_findings = conifer_scanner_findings_new (solver);
  }
  const ConiferHeldOut *trials = solver ? conifer_solver_held_out (solver, &n_trials) : NULL;
  g_array_append_vals (g_array_set_size (run->held_out, 0), trials, (guint) n_trials);
}

static void publish (Worker *worker) {
  ConiferRun *run = worker->run;
  const ConiferRunLoop *loop = &worker->loop;
  ConiferRunStatus *status = &run->status;
  publish_history (worker);
  if (run->busy_since_us)
    status->seconds += (double) (g_get_monotonic_time () - run->busy_since_us) / G_USEC_PER_SEC;
  run->busy_since_us = 0;
  run->in_short_iteration = FALSE;
  status->run_number = loop->run_number;
  status->iteration = (int) loop->history->len;
  status->n_iterations =
      conifer_settings_is (loop->wanted, CONIFER_KEY_METHOD, "fdk") ? 0 : MAX (loop->limit, 0);
  status->resumed_at = loop->resumed_at;
  status->has_volume = loop->has_volume;
  status->is_fdk = loop->is_fdk;
  run->at_end = conifer_run_loop_at_end (loop);
  conifer_setup_unref (run->setup);
  run->setup = loop->setup ? conifer_setup_ref (loop->setup) : NULL;
  conifer_project_free (run->record);
  run->record = conifer_run_loop_dup_project (loop);
}

/* Without the lock. */

static void measure_devices (const Worker *worker) {
  ConiferWorkspace *workspace = worker->loop.workspace;
  const ConiferPlan *plan = workspace->setup->plan;
  g_autofree ConiferUsage *usage = g_new0 (ConiferUsage, (size_t) plan->n_shares);
  conifer_engine_get_usage (workspace->engine, usage);
  ConiferRun *run = worker->run;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&run->lock);
  g_array_set_size (run->devices, (guint) plan->n_shares);
  for (int i = 0; i < plan->n_shares; i++) {
    ConiferDeviceUse *use = &g_array_index (run->devices, ConiferDeviceUse, i);
    *use = (ConiferDeviceUse){ .slices = plan->shares[i].slices.count,
                               .peak_bytes = usage[i].peak_bytes,
                               .exchanged_bytes = usage[i].exchanged_bytes,
                               .streamed_bytes = usage[i].streamed_bytes,
                               .busy_seconds = usage[i].busy_seconds };
    g_strlcpy (use->name, plan->shares[i].device.name, sizeof use->name);
  }
  run->status.kernel = g_intern_string (conifer_engine_get_form (workspace->engine));
}

typedef struct {
  ConiferRun *run;
  ConiferSnapshot *snapshot;
  ConiferCargo cargo;
} Parcel;

static void post (Parcel *parcel) {
  ConiferRun *run = parcel->run;
  conifer_cargo_unload (&parcel->cargo);
  g_mutex_lock (&run->lock);
  g_autoptr (ConiferSnapshot) unread = run->mailbox;
  run->mailbox = parcel->snapshot;
  g_mutex_unlock (&run->lock);
}

static void *carry (void *data) {
  g_autofree Parcel *parcel = data;
  post (parcel);
  notify (parcel->run);
  return NULL;
}

static void send_off (Worker *worker, Parcel *parcel) {
  Parcel *carried = g_memdup2 (parcel, sizeof *parcel);
  worker->courier = parcel->cargo.landing ? g_thread_try_new ("conifer-courier", carry, carried, NULL) : NULL;
  if (worker->courier)
    return;
  g_free (carried);
  post (parcel);
}

static void await_courier (Worker *worker) {
  g_clear_pointer (&worker->courier, g_thread_join);
}

static gboolean show (Worker *worker, GError **error) {
  ConiferRun *run = worker->run;
  const ConiferRunLoop *loop = &worker->loop;
  await_courier (worker);
  g_mutex_lock (&run->lock);
  gboolean goes_on = choose_other_work (worker) == WORK_ADVANCE;
  ConiferSnapshotRequest request = run->request;
  run->request_changed = FALSE;
  g_mutex_unlock (&run->lock);
  if (worker->shown_image != loop->image_number)
    conifer_snapshot_pool_invalidate (loop->workspace->snapshots);
  ConiferCargo cargo = { 0 };
  ConiferSnapshot *snapshot =
      conifer_snapshot_pool_take (loop->workspace->snapshots, conifer_workspace_image (loop->workspace),
                                  loop->setup, &request, goes_on ? &cargo : NULL, error);
  worker->shown_image = g_error_matches (*error, G_IO_ERROR, G_IO_ERROR_CANCELLED) ? 0 : loop->image_number;
  if (!snapshot)
    return *error == NULL; /* for want of memory, only the picture is lost */
  snapshot->run_number = loop->run_number;
  snapshot->iteration = (int) loop->history->len;
  snapshot->is_fdk = loop->is_fdk;
  send_off (worker, &(Parcel){ run, snapshot, cargo });
  return TRUE;
}

static void run_call (Worker *worker) {
  ConiferRun *run = worker->run;
  ConiferWorkspace *workspace = worker->loop.workspace;
  g_mutex_lock (&run->lock);
  ConiferRunCall *call = g_queue_pop_head (&run->calls);
  g_mutex_unlock (&run->lock);
  if (!call)
    return;
  if (worker->loop.has_volume) {
    conifer_engine_set_cancellable (workspace->engine, conifer_monitor_cancellable (call->monitor));
    call->perform (run, workspace, call);
    conifer_engine_set_cancellable (workspace->engine, run->interrupt);
  } else
    g_set_error_literal (&call->error, CONIFER_ERROR, CONIFER_ERROR_INPUT, _ ("This run has no volume"));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&run->lock);
  call->done = TRUE;
  g_cond_broadcast (&run->changed);
}

static gboolean perform (Worker *worker, Work work, GError **error) {
  ConiferRunLoop *loop = &worker->loop;
  if (work == WORK_CALL) {
    run_call (worker);
    return TRUE;
  }
  if (work == WORK_SNAPSHOT)
    return show (worker, error);
  if (work == WORK_CHECKPOINT)
    return conifer_checkpoint_save (loop, error);
  if (!(work == WORK_FINISH ? conifer_run_loop_finish : conifer_run_loop_advance) (loop, error))
    return FALSE;
  measure_devices (worker);
  return TRUE;
}

static void do_work (Worker *worker, Work work) {
  ConiferRun *run = worker->run;
  g_autoptr (GError) error = NULL;
  g_mutex_unlock (&run->lock);
  notify (run);
  if (work != WORK_DELIVERY)
    perform (worker, work, &error);
  if (work != WORK_SNAPSHOT)
    await_courier (worker);
  g_mutex_lock (&run->lock);
  if (error && !worker->failed && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
    worker->failed = TRUE;
    g_clear_error (&run->error);
    run->error = g_steal_pointer (&error);
  }
  publish (worker);
}

static void rest (Worker *worker) {
  ConiferRun *run = worker->run;
  publish (worker);
  run->steps = 0;
  run->idle = TRUE;
  g_cond_broadcast (&run->changed);
  g_mutex_unlock (&run->lock);
  notify (run);
  g_mutex_lock (&run->lock);
  while (run->idle)
    g_cond_wait (&run->changed, &run->lock);
}

void *conifer_run_thread_main (void *data) {
  ConiferRun *run = data;
  Worker worker = { run, { run->interrupt, on_progress, run } };
  conifer_run_loop_init (&worker.loop, run->dataset, run->project, &run->options, &worker.monitor);
  g_mutex_lock (&run->lock);
  publish (&worker);
  while (!run->quit) {
    take_requests (&worker);
    Work work = choose_work (&worker);
    begin (&worker, work);
    if (work == WORK_NONE)
      rest (&worker);
    else
      do_work (&worker, work);
  }
  g_mutex_unlock (&run->lock);
  await_courier (&worker);
  conifer_run_loop_clear (&worker.loop);
  return NULL;
}
