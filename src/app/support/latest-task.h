/* Background work of which only the newest request matters, such as the picture under a dragged slider.
 * One request runs at a time; one more waits, and a later one takes its place. Main thread only. */
#pragma once

#include "base/background.h"
#include "base/monitor.h"

typedef struct ConiferLatestTask ConiferLatestTask;

typedef struct {
  /* On a worker thread. Leaves its result in the request. */
  gboolean (*work) (gpointer request, const ConiferMonitor *monitor, GError **error);
  /* On the main thread, unless the request was cancelled. The error is NULL on success. */
  void (*done) (gpointer owner, gpointer request, const GError *error);
  GDestroyNotify free_request; /* on a worker thread */
  /* Optional. On the main thread, several times a second, with what the work last told its monitor. */
  void (*progress) (gpointer owner, const char *stage, double fraction);
} ConiferTaskKind;

ConiferLatestTask *conifer_latest_task_new (const ConiferTaskKind *kind, gpointer owner);
/* Cancels without waiting. The owner is not called again. */
void conifer_latest_task_free (ConiferLatestTask *self);

/* Takes the request. The running one is still delivered, so that pictures keep coming during a drag. */
void conifer_latest_task_submit (ConiferLatestTask *self, gpointer request);
/* Takes the request, and cancels the running one. */
void conifer_latest_task_replace (ConiferLatestTask *self, gpointer request);
void conifer_latest_task_cancel (ConiferLatestTask *self);
/* Whether a result is still to be delivered. */
gboolean conifer_latest_task_is_busy (const ConiferLatestTask *self);

/* Turns the main loop until all background work has ended. For the end of the program. */
void conifer_background_drain (void);
