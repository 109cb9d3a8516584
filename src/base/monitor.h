/* How slow work reports its progress and is cancelled. Every function that takes a monitor accepts NULL. */
#pragma once

#include <gio/gio.h>

typedef struct {
  GCancellable *cancellable; /* may be NULL */
  /* May be NULL. Called on any thread; `stage` is translated and static, `fraction` runs from 0 to 1, or
   * is negative where unknown. */
  void (*progress) (const char *stage, double fraction, void *data);
  void *data;
} ConiferMonitor;

static inline GCancellable *conifer_monitor_cancellable (const ConiferMonitor *monitor) {
  return monitor ? monitor->cancellable : NULL;
}

/* Reports, then returns FALSE with G_IO_ERROR_CANCELLED if the work is to stop. */
static inline gboolean conifer_monitor_update (const ConiferMonitor *monitor, const char *stage,
                                               double fraction, GError **error) {
  if (monitor && monitor->progress)
    monitor->progress (stage, fraction, monitor->data);
  return !g_cancellable_set_error_if_cancelled (conifer_monitor_cancellable (monitor), error);
}
