/* Measures how long input would wait: a timer asks to run every few milliseconds, and its lateness is the
 * main loop's stall. Main thread only. */
#pragma once

#include <gtk/gtk.h>

typedef struct ConiferStallMonitor ConiferStallMonitor;

ConiferStallMonitor *conifer_stall_monitor_new (void);
void conifer_stall_monitor_free (ConiferStallMonitor *self);

/* Figures are kept apart for each phase, a static string such as "loading". Nothing counts before the first.
 */
void conifer_stall_monitor_set_phase (ConiferStallMonitor *self, const char *phase);
/* Adds to a named count (a static string) of the present phase. */
void conifer_stall_monitor_count (ConiferStallMonitor *self, const char *name);
/* Records a fact about the whole recording. */
void conifer_stall_monitor_note (ConiferStallMonitor *self, const char *name, const char *text);

/* As JSON, to be freed. */
char *conifer_stall_monitor_report (ConiferStallMonitor *self);
