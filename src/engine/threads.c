/* The workers' threads. The engine's own thread is the first worker's, so one device needs no hand-over.
 *
 * A task ends only when every device has finished, and no device reads in one task what another writes in it.
 * So no event is ever shared between devices. */
#include "base/error.h"
#include "engine/engine-private.h"

#include <glib/gi18n-lib.h>

static void perform (ConiferWorker *worker, ConiferWorkerTask task, void *data) {
  gint64 start_us = g_get_monotonic_time ();
  task (worker, data);
  conifer_worker_finish (worker);
  if (worker->error != NULL)
    g_atomic_int_set (&worker->engine->failed, TRUE);
  worker->usage.busy_seconds += (double) (g_get_monotonic_time () - start_us) / G_USEC_PER_SEC;
}

static void *serve (void *data) {
  ConiferWorker *worker = data;
  ConiferBarrier *barrier = &worker->engine->barrier;
  pthread_mutex_lock (&barrier->lock);
  for (guint64 round = 1;; round++) {
    while (barrier->round < round)
      pthread_cond_wait (&barrier->started, &barrier->lock);
    if (barrier->task == NULL)
      break;
    pthread_mutex_unlock (&barrier->lock);
    perform (worker, barrier->task, barrier->data);
    pthread_mutex_lock (&barrier->lock);
    if (--barrier->working == 0)
      pthread_cond_signal (&barrier->ended);
  }
  pthread_mutex_unlock (&barrier->lock);
  return NULL;
}

static void announce (ConiferEngine *engine, ConiferWorkerTask task, void *data) {
  ConiferBarrier *barrier = &engine->barrier;
  pthread_mutex_lock (&barrier->lock);
  barrier->task = task;
  barrier->data = data;
  barrier->working = engine->n_workers - 1;
  barrier->round++;
  pthread_cond_broadcast (&barrier->started);
  pthread_mutex_unlock (&barrier->lock);
}

gboolean conifer_workers_start (ConiferEngine *engine, GError **error) {
  for (int i = 1; i < engine->n_workers; i++) {
    ConiferWorker *worker = &engine->workers[i];
    int status = pthread_create (&worker->thread, NULL, serve, worker);
    worker->has_thread = status == 0;
    if (status != 0) {
      g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_MEMORY, _ ("No thread could be started for %s: %s"),
                   worker->share->device.name, g_strerror (status));
      return FALSE;
    }
  }
  return TRUE;
}

void conifer_workers_stop (ConiferEngine *engine) {
  announce (engine, NULL, NULL);
  for (int i = 1; i < engine->n_workers; i++)
    if (engine->workers[i].has_thread)
      pthread_join (engine->workers[i].thread, NULL);
}

void conifer_workers_run (ConiferEngine *engine, ConiferWorkerTask task, void *data) {
  conifer_engine_activate (engine);
  announce (engine, task, data);
  perform (&engine->workers[0], task, data);

  ConiferBarrier *barrier = &engine->barrier;
  pthread_mutex_lock (&barrier->lock);
  while (barrier->working > 0)
    pthread_cond_wait (&barrier->ended, &barrier->lock);
  pthread_mutex_unlock (&barrier->lock);

  g_atomic_int_set (&engine->failed, FALSE);
  for (int i = 0; i < engine->n_workers; i++)
    conifer_engine_keep_error (engine, g_steal_pointer (&engine->workers[i].error));
}
