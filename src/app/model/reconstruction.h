/* The run of the open scan, steered by the document's edits. Main thread only.
 *
 * Signals:
 *   "changed" ()         the status, the timeline, the snapshot or staleness
 *   "fdk-made" ()        the snapshot is FDK's; while the run is held, the solver waits there
 *   "ended" ()           it has finished by itself
 *   "failed" (GError *)  it could not start or go on, or refused an edit */
#pragma once

#include "app/model/document.h"
#include "app/model/timeline.h"

#define CONIFER_TYPE_RECONSTRUCTION (conifer_reconstruction_get_type ())
G_DECLARE_FINAL_TYPE (ConiferReconstruction, conifer_reconstruction, CONIFER, RECONSTRUCTION, GObject)

ConiferReconstruction *conifer_reconstruction_new (ConiferDocument *document);

/* As soon as the document is ready, with its settings. `from` may be NULL. */
void conifer_reconstruction_start (ConiferReconstruction *self, const ConiferResult *from);
void conifer_reconstruction_pause (ConiferReconstruction *self);
void conifer_reconstruction_continue (ConiferReconstruction *self);
void conifer_reconstruction_step (ConiferReconstruction *self);
void conifer_reconstruction_stop (ConiferReconstruction *self);

/* Whether a copy on the host may be made unasked. */
gboolean conifer_volume_is_easily_kept (const ConiferGrid *grid);
/* An iterative run of such a volume is held at its FDK start, so that this can be pinned at full resolution.
 */
gboolean conifer_reconstruction_is_held (ConiferReconstruction *self);
void conifer_reconstruction_release (ConiferReconstruction *self);

void conifer_reconstruction_request_snapshots (ConiferReconstruction *self,
                                               const ConiferSnapshotRequest *request);

/* Without a run the state is "stopped", with no volume. */
ConiferRunStatus conifer_reconstruction_get_status (ConiferReconstruction *self);
/* Preparing or solving. */
gboolean conifer_reconstruction_is_working (ConiferReconstruction *self);
/* At rest, with a volume that more iterations could improve. */
gboolean conifer_reconstruction_can_continue (ConiferReconstruction *self);
/* The settings have changed in a way that the run has not followed. */
gboolean conifer_reconstruction_is_stale (ConiferReconstruction *self);

/* These three may be NULL. The settings are the user's own, as the run last had them. */
ConiferRun *conifer_reconstruction_get_run (ConiferReconstruction *self);
ConiferSnapshot *conifer_reconstruction_get_snapshot (ConiferReconstruction *self);
const ConiferSettings *conifer_reconstruction_get_settings (ConiferReconstruction *self);
const ConiferTimeline *conifer_reconstruction_get_timeline (ConiferReconstruction *self);

/* Volumes are told apart by their run and their iteration. */
gboolean conifer_reconstruction_was_saved (ConiferReconstruction *self, guint run_number, int iteration);
void conifer_reconstruction_mark_saved (ConiferReconstruction *self, guint run_number, int iteration);
gboolean conifer_reconstruction_is_unsaved (ConiferReconstruction *self);
/* Unsaved, and not made again in moments. */
gboolean conifer_reconstruction_holds_work (ConiferReconstruction *self);

/* Whether the next run is ready, and waits only because it would replace such a volume. One of the two calls
 * below settles it. */
gboolean conifer_reconstruction_is_at_stake (ConiferReconstruction *self);
/* Starts the next run at the volume's cost, also after it was withdrawn. */
void conifer_reconstruction_replace (ConiferReconstruction *self);
void conifer_reconstruction_withdraw (ConiferReconstruction *self);
