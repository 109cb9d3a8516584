/* Scans that are reconstructed and saved one after another, in the background. One that fails does not stop
 * the rest. Main thread only.
 *
 * Signals: "changed" (), and "emptied" () when the last one has ended. */
#pragma once

#include "analysis/worksheet.h"
#include "settings/project.h"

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
  ConiferProject *recipe; /* or NULL */
  ConiferWorksheet *sheet;
  ConiferQueuedState state;
  char *message; /* the stage while it runs; then where it was saved, or why it failed */
  double fraction;
  char *output; /* once the volume is saved: a new file beside the scan */
} ConiferQueued;

#define CONIFER_TYPE_SCAN_QUEUE (conifer_scan_queue_get_type ())
G_DECLARE_FINAL_TYPE (ConiferScanQueue, conifer_scan_queue, CONIFER, SCAN_QUEUE, GObject)

/* Without a recipe, a project keeps its own settings and a scan gets the defaults. */
void conifer_scan_queue_add (ConiferScanQueue *self, const char *input, const ConiferProject *recipe);
/* Stops it if it is running. */
void conifer_scan_queue_remove (ConiferScanQueue *self, guint id);
/* Where results go from now on; NULL for beside each scan. */
void conifer_scan_queue_set_folder (ConiferScanQueue *self, const char *folder);
const char *conifer_scan_queue_get_folder (ConiferScanQueue *self);
/* What is made from each volume from now on: a bit for each of conifer_export_choices. */
void conifer_scan_queue_set_exports (ConiferScanQueue *self, guint exports);
/* Copies it, for the scans that are added from now on. */
void conifer_scan_queue_set_worksheet (ConiferScanQueue *self, const ConiferWorksheet *sheet);

/* Of ConiferQueued, in order. */
const GPtrArray *conifer_scan_queue_get_all (ConiferScanQueue *self);
guint conifer_scan_queue_count (ConiferScanQueue *self, ConiferQueuedState state);
/* Those that wait or run. */
guint conifer_scan_queue_count_left (ConiferScanQueue *self);

/* "FOLDER/NAME" followed by the ending, for a scan. The folder may be NULL, for the one that holds the scan.
 */
char *conifer_output_path_for (const char *input, const char *folder, const char *ending);
/* The same with "-volume.tif", "-volume-2.tif" and so on: the first that neither a volume nor its project
 * has. */
char *conifer_unused_volume_path (const char *input, const char *folder);
