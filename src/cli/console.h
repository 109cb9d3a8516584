/* Standard error: messages, the progress bar, and Ctrl+C. Any thread. Text goes out as UTF-8 in every locale,
 * so that a file's name stays as it is. */
#pragma once

#include "base/monitor.h"
#include "setup/setup.h"

enum { CONIFER_EXIT_FAILURE = 1, CONIFER_EXIT_BAD_INPUT = 2, CONIFER_EXIT_INTERRUPTED = 130 };

/* Call it before any thread starts. From then on SIGINT and SIGTERM cancel the monitor; a second one ends the
 * process. A quiet console shows only errors. */
const ConiferMonitor *conifer_console_open (gboolean quiet);
void conifer_console_hush (void);

/* On a terminal only. A negative fraction is unknown; the detail may be NULL. */
void conifer_console_progress (const char *stage, double fraction, const char *detail);
void conifer_console_end_progress (void);

void conifer_console_warn (const char *message);
void conifer_console_tell (const ConiferWarning *finding);
/* A line for someone who is watching a terminal. */
void conifer_console_say (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* Returns the exit status for the error. The subject, if any, goes in front unless the message names it. */
int conifer_console_fail (const char *subject, const GError *error);
/* To standard output. */
gboolean conifer_console_print (const char *text, GError **error);
