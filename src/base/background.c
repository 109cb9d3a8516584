/* Each thing has a thread of its own, so that none waits behind another. Each thread joins the one before. */
#include "base/background.h"

#include <stdlib.h>

typedef struct {
  void *data;
  GDestroyNotify destroy;
  GThread *previous;
} Garbage;

static GMutex lock;
static GCond changed;
static GThread *latest;
static guint n_unfreed;

static void *free_in_thread (void *data) {
  g_autofree Garbage *garbage = data;
  garbage->destroy (garbage->data);
  g_mutex_lock (&lock);
  n_unfreed--;
  g_cond_broadcast (&changed);
  g_mutex_unlock (&lock);
  return garbage->previous ? g_thread_join (garbage->previous) : NULL;
}

static void join_all (void) {
  conifer_background_wait (NULL);
  g_mutex_lock (&lock);
  GThread *thread = g_steal_pointer (&latest);
  g_mutex_unlock (&lock);
  if (thread)
    g_thread_join (thread);
}

static gboolean start_thread (void *data, GDestroyNotify destroy) {
  static gboolean joins_at_exit;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  /* Handlers run in reverse, so one that is added this late runs while the CUDA runtime is still there. */
  if (!joins_at_exit)
    joins_at_exit = atexit (join_all) == 0;
  Garbage *garbage = g_memdup2 (&(Garbage){ data, destroy, latest }, sizeof (Garbage));
  GThread *thread = g_thread_try_new ("conifer-free", free_in_thread, garbage, NULL);
  if (!thread) {
    g_free (garbage);
    return FALSE;
  }
  latest = thread;
  n_unfreed++;
  return TRUE;
}

void conifer_free_in_background (void *data, GDestroyNotify destroy) {
  if (data && !start_thread (data, destroy))
    destroy (data);
}

static void wake (GCancellable *cancellable, void *data) {
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_cond_broadcast (&changed);
}

void conifer_background_wait (GCancellable *cancellable) {
  gulong handler = cancellable ? g_cancellable_connect (cancellable, G_CALLBACK (wake), NULL, NULL) : 0;
  g_mutex_lock (&lock);
  while (n_unfreed > 0 && !g_cancellable_is_cancelled (cancellable))
    g_cond_wait (&changed, &lock);
  g_mutex_unlock (&lock);
  g_cancellable_disconnect (cancellable, handler);
}
