/* What is open: a scan with the user's settings and their history, or a volume from a file. Main thread only.
 *
 * Signals:
 *   "opened" ()         another scan or volume has taken the place of the last
 *   "edited" ()         the user's settings have changed, or the scan has been read again because they did
 *   "changed" ()        after either of those, and when the outlook or the progress of loading changes
 *   "recovered" (path)  after "opened", when that was this autosaved project
 *   "failed" (GError *) something could not be opened; what was open stays */
#pragma once

#include "app/model/opening.h"
#include "app/model/outlook.h"

#define CONIFER_TYPE_DOCUMENT (conifer_document_get_type ())
G_DECLARE_FINAL_TYPE (ConiferDocument, conifer_document, CONIFER, DOCUMENT, GObject)

/* The demonstration needs no path. `typed` may be NULL. */
void conifer_document_open (ConiferDocument *self, ConiferOpenAs as, const char *path,
                            const ConiferSettings *typed);
/* After "failed" with CONIFER_CHANGED_SCAN_ERROR: opens that scan with only its project's choices. */
void conifer_document_open_as_recipe (ConiferDocument *self);
void conifer_document_cancel_loading (ConiferDocument *self);
/* Reads the scan again if the last attempt failed or was cancelled. */
void conifer_document_retry (ConiferDocument *self);

typedef struct {
  gboolean active;
  gboolean again; /* the open scan, after an edit */
  const char *stage;
  double fraction;
} ConiferLoading;

ConiferLoading conifer_document_get_loading (ConiferDocument *self);

/* NULL while nothing is open. */
const char *conifer_document_get_name (ConiferDocument *self);
/* What was opened; NULL for the demonstration. */
const char *conifer_document_get_path (ConiferDocument *self);
const ConiferResult *conifer_document_get_volume (ConiferDocument *self);
/* As it was opened. */
const ConiferKeptWorksheet *conifer_document_get_worksheet (ConiferDocument *self);
gboolean conifer_document_has_scan (ConiferDocument *self);
gboolean conifer_document_is_simulated (ConiferDocument *self);
/* NULL unless the scan has been read with the present settings. */
ConiferDataset *conifer_document_get_dataset (ConiferDocument *self);
ConiferOutlook *conifer_document_get_outlook (ConiferDocument *self);
/* The one that a run would use; NULL while there is none. */
const ConiferGrid *conifer_document_get_grid (ConiferDocument *self);
/* Why the scan cannot be reconstructed as it is set; else NULL. */
const GError *conifer_document_get_problem (ConiferDocument *self);

/* The user's own: typed, or from a project. Valid until the next edit. */
const ConiferSettings *conifer_document_get_settings (ConiferDocument *self);
/* Until the settings are edited, this has the edits that the opened project recorded. Needs a scan. */
ConiferProject *conifer_document_dup_project (ConiferDocument *self);

/* The text is as conifer_settings_set () takes it; for the gesture see history.h. */
gboolean conifer_document_edit (ConiferDocument *self, ConiferKey key, const char *text, guint gesture,
                                GError **error);
void conifer_document_replace_settings (ConiferDocument *self, const ConiferSettings *settings,
                                        guint gesture);
/* Replaces the settings with the recipe's choices, as one step of the history. Returns what it made of them,
 * for its remarks. */
ConiferProject *conifer_document_take_recipe (ConiferDocument *self, const ConiferProject *recipe,
                                              GError **error);
/* A step of -1 is undo, and +1 redo. */
gboolean conifer_document_can_travel (ConiferDocument *self, int step);
void conifer_document_travel (ConiferDocument *self, int step);

/* Fails if a file at the path would replace one that the scan is read from. */
gboolean conifer_document_check_not_replaced (ConiferDocument *self, const char *path, GError **error);

gboolean conifer_document_is_modified (ConiferDocument *self);
void conifer_document_mark_saved (ConiferDocument *self, const ConiferSettings *settings);
