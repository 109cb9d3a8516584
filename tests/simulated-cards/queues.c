#include "queues.h"

#include "device/scoped-lock.h"

typedef struct {
  ConiferFence after;
  TestJobFunc run; /* NULL for a mark or a hold */
  void *data;
} Job;

struct TestQueues {
  pthread_mutex_t lock;
  GQueue waiting[CONIFER_N_QUEUES];
  guint64 done[CONIFER_N_QUEUES];
  GError *error;
};

TestQueues *test_queues_new (void) {
  TestQueues *self = g_new0 (TestQueues, 1);
  pthread_mutex_init (&self->lock, NULL);
  return self;
}

void test_queues_free (TestQueues *self) {
  test_queues_finish (self, NULL);
  g_clear_error (&self->error);
  pthread_mutex_destroy (&self->lock);
  g_free (self);
}

static ConiferFence end_of (const TestQueues *self, ConiferDeviceQueue queue) {
  return (ConiferFence){ .queue = queue, .serial = self->done[queue] + self->waiting[queue].length };
}

static ConiferFence push (TestQueues *self, ConiferDeviceQueue queue, Job job) {
  CONIFER_LOCK_FOR_SCOPE (&self->lock);
  g_queue_push_tail (&self->waiting[queue], g_memdup2 (&job, sizeof job));
  return end_of (self, queue);
}

void test_queues_add (TestQueues *self, ConiferDeviceQueue queue, TestJobFunc run, void *data) {
  push (self, queue, (Job){ .run = run, .data = data });
}

ConiferFence test_queues_mark (TestQueues *self, ConiferDeviceQueue queue) {
  return push (self, queue, (Job){ 0 });
}

void test_queues_hold (TestQueues *self, ConiferDeviceQueue queue, ConiferFence until) {
  push (self, queue, (Job){ .after = until });
}

static gboolean has_passed (const TestQueues *self, ConiferFence fence) {
  return self->done[fence.queue] >= fence.serial;
}

/* The queue's next job, or the one that this waits for. */
static void run_one (TestQueues *self, ConiferDeviceQueue queue) {
  for (const Job *next = g_queue_peek_head (&self->waiting[queue]); !has_passed (self, next->after);
       next = g_queue_peek_head (&self->waiting[queue]))
    queue = next->after.queue;
  g_autofree Job *job = g_queue_pop_head (&self->waiting[queue]);
  if (job->run != NULL && self->error == NULL)
    job->run (job->data, &self->error);
  g_free (job->data);
  self->done[queue]++;
}

static void run_until (TestQueues *self, ConiferFence fence) {
  while (!has_passed (self, fence))
    run_one (self, fence.queue);
}

static gboolean check (const TestQueues *self, GError **error) {
  if (self->error != NULL)
    g_propagate_error (error, g_error_copy (self->error));
  return self->error == NULL;
}

gboolean test_queues_wait (TestQueues *self, ConiferFence fence, GError **error) {
  CONIFER_LOCK_FOR_SCOPE (&self->lock);
  run_until (self, fence);
  return check (self, error);
}

/* The queues take turns to go first, so that neither order of two unfenced jobs is safe. */
gboolean test_queues_finish (TestQueues *self, GError **error) {
  CONIFER_LOCK_FOR_SCOPE (&self->lock);
  guint64 turn = 0;
  for (int queue = 0; queue < CONIFER_N_QUEUES; queue++)
    turn += self->done[queue];
  for (guint64 i = 0; i < CONIFER_N_QUEUES; i++)
    run_until (self, end_of (self, (turn + i) % CONIFER_N_QUEUES));
  return check (self, error);
}
