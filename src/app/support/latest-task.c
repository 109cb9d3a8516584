#include "app/support/latest-task.h"

enum { PROGRESS_PERIOD_MS = 100 };

struct ConiferLatestTask {
  const ConiferTaskKind *kind;
  gpointer owner; /* NULL once freed */
  gpointer running, waiting;
  GCancellable *cancellable; /* of the running request */
  guint progress_timer;
  const char *_Atomic stage;
  _Atomic double fraction;
};

static guint tasks_in_flight;

static void start_waiting (ConiferLatestTask *self);

static void note_progress (const char *stage, double fraction, void *data) {
  ConiferLatestTask *self = data;
  self->stage = stage;
  self->fraction = MAX (fraction, 0);
}

static gboolean tell_progress (gpointer data) {
  const ConiferLatestTask *self = data;
  if (self->stage && !g_cancellable_is_cancelled (self->cancellable))
    self->kind->progress (self->owner, self->stage, self->fraction);
  return G_SOURCE_CONTINUE;
}

static void work_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  const ConiferLatestTask *self = data;
  ConiferMonitor monitor = { cancellable, note_progress, data };
  GError *error = NULL;
  if (self->kind->work (self->running, &monitor, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void on_work_ended (GObject *source, GAsyncResult *result, gpointer data) {
  ConiferLatestTask *self = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GCancellable) cancellable = g_steal_pointer (&self->cancellable);
  gpointer request = g_steal_pointer (&self->running);

  g_clear_handle_id (&self->progress_timer, g_source_remove);
  g_task_propagate_boolean (G_TASK (result), &error);
  start_waiting (self);
  if (!g_cancellable_is_cancelled (cancellable))
    self->kind->done (self->owner, request, error);
  conifer_free_in_background (request, self->kind->free_request);
  g_rc_box_release (self);
  tasks_in_flight--;
}

static void start_waiting (ConiferLatestTask *self) {
  if (self->running || !self->waiting)
    return;
  self->running = g_steal_pointer (&self->waiting);
  self->cancellable = g_cancellable_new ();
  g_autoptr (GTask) task = g_task_new (NULL, self->cancellable, on_work_ended, g_rc_box_acquire (self));
  g_task_set_task_data (task, self, NULL);
  self->stage = NULL;
  if (self->kind->progress)
    self->progress_timer = g_timeout_add (PROGRESS_PERIOD_MS, tell_progress, self);
  tasks_in_flight++;
  g_task_run_in_thread (task, work_in_thread);
}

ConiferLatestTask *conifer_latest_task_new (const ConiferTaskKind *kind, gpointer owner) {
  ConiferLatestTask *self = g_rc_box_new0 (ConiferLatestTask);
  self->kind = kind;
  self->owner = owner;
  return self;
}

void conifer_latest_task_free (ConiferLatestTask *self) {
  conifer_latest_task_cancel (self);
  self->owner = NULL;
  g_rc_box_release (self);
}

void conifer_latest_task_submit (ConiferLatestTask *self, gpointer request) {
  conifer_free_in_background (self->waiting, self->kind->free_request);
  self->waiting = request;
  start_waiting (self);
}

void conifer_latest_task_replace (ConiferLatestTask *self, gpointer request) {
  conifer_latest_task_cancel (self);
  conifer_latest_task_submit (self, request);
}

void conifer_latest_task_cancel (ConiferLatestTask *self) {
  conifer_free_in_background (g_steal_pointer (&self->waiting), self->kind->free_request);
  g_cancellable_cancel (self->cancellable);
}

gboolean conifer_latest_task_is_busy (const ConiferLatestTask *self) {
  return self->waiting || (self->running && !g_cancellable_is_cancelled (self->cancellable));
}

void conifer_background_drain (void) {
  while (tasks_in_flight > 0)
    g_main_context_iteration (NULL, TRUE);
  conifer_background_wait (NULL);
}
