/* Scans that are reconstructed and saved one after another, in the background. One that fails does not stop
 * the rest. Main thread only.
 *
 * Signals: "changed" (), and "emptied" () when the last one has ended. */
#pragma once

#include "job/project.h"

#include <glib-object.h>

typedef enum {
  CONIFER_QUEUED_WAITING,
  CONIFER_QUEUED_RUNNING,
  CONIFER_QUEUED_DONE,
  CONIFER_QUEUED_FAILED
} ConiferQueuedState;

typedef struct {
  guint id;
  char *input;
  ConiferSettings *settings;
  ConiferQueuedState state;
  char *message; /* the stage while it runs, or why it failed */
  double fraction;
  char *output; /* once it is done: a new file beside the scan */
} ConiferQueued;

#define CONIFER_TYPE_QUEUE (conifer_queue_get_type ())
G_DECLARE_FINAL_TYPE (ConiferQueue, conifer_queue, CONIFER, QUEUE, GObject)

void conifer_queue_add (ConiferQueue *self, const char *input, const ConiferSettings *settings);
/* Stops it if it is running. */
void conifer_queue_remove (ConiferQueue *self, guint id);
/* Where results go from now on; NULL for beside each scan. */
void conifer_queue_set_folder (ConiferQueue *self, const char *folder);
const char *conifer_queue_get_folder (ConiferQueue *self);

/* Of ConiferQueued, in order. */
const GPtrArray *conifer_queue_get_all (ConiferQueue *self);
guint conifer_queue_count (ConiferQueue *self, ConiferQueuedState state);

/* "FOLDER/NAME" followed by the ending, for a scan. The folder may be NULL, for the one that holds the scan.
 */
char *conifer_output_path_for (const char *input, const char *folder, const char *ending);
/* The same with "-volume.tif", "-volume-2.tif" and so on: the first that neither a volume nor its project
 * has. */
char *conifer_unused_volume_path (const char *input, const char *folder);
