/* Writes files in the background, one after another. Main thread only.
 *
 * Signals: "changed" (), "saved" (const char *path), before that "saved-work" (path) for a project or a
 * volume in the scan's own frame, "failed" (GError *), and "refused" (GError *) when a file that Conifer did
 * not write is in the way; the saver then waits for conifer_saver_answer (). */
#pragma once

#include "app/model/pins.h"
#include "app/model/reconstruction.h"
#include "io/writing/destination.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_SAVER (conifer_saver_get_type ())
G_DECLARE_FINAL_TYPE (ConiferSaver, conifer_saver, CONIFER, SAVER, GObject)

ConiferSaver *conifer_saver_new (ConiferDocument *document, ConiferReconstruction *reconstruction);

/* A destination's `overwrite` says here that the user has agreed to lose the file of that very name. It does
 * not reach the files that go with it. */

/* The run's volume or the opened one, with its project beside it. */
gboolean conifer_saver_has_volume (ConiferSaver *self);
void conifer_saver_save_volume (ConiferSaver *self, ConiferDestination destination);
void conifer_saver_save_pin (ConiferSaver *self, ConiferDestination destination, const ConiferPin *pin);
void conifer_saver_save_project (ConiferSaver *self, ConiferDestination destination);
void conifer_saver_save_bytes (ConiferSaver *self, ConiferDestination destination, GBytes *bytes);
/* Resampled to the frame, with no project. */
void conifer_saver_save_aligned (ConiferSaver *self, ConiferDestination destination, const ConiferPose *pose);
/* As PNG, from a memory texture. A resolution of 0 records none. */
void conifer_saver_save_picture (ConiferSaver *self, ConiferDestination destination, GdkTexture *texture,
                                 int dots_per_inch);

/* Any other file. Both functions are called on worker threads, and `write` again after a refusal. */
typedef struct {
  gboolean (*write) (gpointer data, ConiferDestination destination, const ConiferMonitor *monitor,
                     GError **error);
  gpointer data;
  GDestroyNotify free_data;
} ConiferExportJob;

/* Takes the data. */
void conifer_saver_export (ConiferSaver *self, ConiferDestination destination, ConiferExportJob job);

/* The run's own record while it is up to date, else the settings. Needs a scan. */
ConiferProject *conifer_saver_dup_project (ConiferSaver *self);

void conifer_saver_answer (ConiferSaver *self, gboolean overwrite);

gboolean conifer_saver_is_active (ConiferSaver *self);
double conifer_saver_get_fraction (ConiferSaver *self);
/* Leaves earlier files as they were. */
void conifer_saver_cancel (ConiferSaver *self);
