/* A loop over all cores that reports to a monitor. Private to this layer. */
#pragma once

#include "base/monitor.h"
#include "io/parallel-try.h"

typedef struct {
  const ConiferMonitor *monitor;
  const char *stage;
  size_t count, done;
  ConiferFallibleFunc func;
  void *data;
} ConiferWatchedLoop;

static inline gboolean conifer_watched_task (size_t index, void *data, GError **error) {
  ConiferWatchedLoop *loop = data;
  double fraction = (double) __atomic_fetch_add (&loop->done, 1, __ATOMIC_RELAXED) / (double) loop->count;
  return conifer_monitor_update (loop->monitor, loop->stage, fraction, error)
         && loop->func (index, loop->data, error);
}

static inline gboolean conifer_watched_for (int count, ConiferFallibleFunc func, void *data,
                                            const char *stage, const ConiferMonitor *monitor,
                                            GError **error) {
  ConiferWatchedLoop loop = { monitor, stage, (size_t) count, 0, func, data };
  return conifer_parallel_try (loop.count, conifer_watched_task, &loop, conifer_monitor_cancellable (monitor),
                               error);
}
