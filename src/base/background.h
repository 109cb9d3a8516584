/* Frees things on another thread, for callers that must not wait for a device or a large volume. Any thread.
 */
#pragma once

#include <gio/gio.h>

/* Returns at once, unless the system has no thread to give: then the caller does the work. NULL is ignored.
 */
void conifer_free_in_background (void *data, GDestroyNotify destroy);

/* Until all that was handed over is freed. The process waits too when it exits. A thread whose own end may be
 * among those things must pass the cancellable that tells it to end. */
void conifer_background_wait (GCancellable *cancellable);
