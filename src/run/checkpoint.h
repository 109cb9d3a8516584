/* Saving a loop between iterations, and taking it up again. All of these do nothing without the setting
 * `checkpoint`. In a cluster every rank makes the calls and reads the file; rank 0 writes it. */
#pragma once

#include "run/run-loop.h"

/* Refuses a path that cannot be written or holds something else. */
gboolean conifer_checkpoint_check_path (const ConiferRunLoop *loop, GError **error);

/* From the checkpoint that will be resumed, or NULL: the ConiferDeviceInfo that its plan was made for, with
 * only their descriptions and free memory; and the projector's kernel. Both are to be freed. */
GArray *conifer_checkpoint_recall_devices (const ConiferRunLoop *loop);
char *conifer_checkpoint_recall_form (const ConiferRunLoop *loop);

/* A copy of the wanted settings. To resume another release's checkpoint, each "auto" is as that found it, and
 * one of 0.1.0 has that release's defaults. */
ConiferSettings *conifer_checkpoint_recall_measured (const ConiferRunLoop *loop);

/* Gives the loop its solver, history and record, if it may resume and the file is there. One of other data
 * or settings is refused with the difference. */
gboolean conifer_checkpoint_resume (ConiferRunLoop *loop, gboolean *resumed, GError **error);

/* Whether there is a whole iteration that the file lacks; and whether it is also time to save. */
gboolean conifer_checkpoint_is_behind (const ConiferRunLoop *loop);
gboolean conifer_checkpoint_is_due (const ConiferRunLoop *loop);
/* Atomic. Does nothing unless the file is behind. */
gboolean conifer_checkpoint_save (ConiferRunLoop *loop, GError **error);

/* Before an iteration that Stop may cut short: copies the solver's state for the next save, if the file is
 * behind and the devices have memory left over. The copy must be dropped before the workspace is. */
gboolean conifer_checkpoint_keep_spare (ConiferRunLoop *loop, GError **error);
void conifer_checkpoint_drop_spare (ConiferRunLoop *loop);

/* Where shifts were measured again and came out nearly as a checkpoint to resume has them, takes its views.
 */
void conifer_checkpoint_recall_views (const ConiferRunLoop *loop, ConiferGeometry *geometry);
