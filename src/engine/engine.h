/* Runs operations on arrays (engine/array.h) wherever a plan has put them, with a thread for each device.
 *
 * One thread at a time uses an engine and its arrays. Operations are queued, so that neighbours can be fused,
 * and run when a result is needed. The engine keeps the first error: after it operations do nothing and sums
 * are 0, so a solver need check only once a step. */
#pragma once

#include "device/device.h"
#include "engine/mpi/cluster.h"
#include "engine/plan.h"

typedef struct ConiferEngine ConiferEngine;

typedef struct {
  GCancellable *cancellable;  /* may be NULL */
  ConiferCluster *cluster;    /* may be NULL; outlives the engine */
  const char *form;           /* the projector's kernel, as a checkpoint recalls it; NULL for the fastest */
  const char *scratch_folder; /* NULL: $TMPDIR, else /var/tmp */
} ConiferEngineOptions;

/* Copies the plan. The options may be NULL. */
ConiferEngine *conifer_engine_new (const ConiferPlan *plan, const ConiferEngineOptions *options,
                                   GError **error);

/* A helper for another scan or grid, on the same devices and in what this engine's arrays leave of their
 * memory. The two may be used in turn, though changing over takes milliseconds. Free it first. */
ConiferEngine *conifer_engine_new_like (ConiferEngine *self, const ConiferGeometry *geometry,
                                        const ConiferGrid *grid, ConiferNeeds needs, GError **error);

/* Takes another plan, keeping the devices and their buffers, for a series of small jobs. No array or helper
 * may be alive. FALSE, changing nothing, after an error or where the plan asks for other devices or more
 * room. */
gboolean conifer_engine_replan (ConiferEngine *self, const ConiferPlan *plan);

/* After all its arrays. */
void conifer_engine_free (ConiferEngine *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferEngine, conifer_engine_free)

/* The geometry, the grid and the precision are in it. */
const ConiferPlan *conifer_engine_get_plan (const ConiferEngine *self);

/* Runs what is queued, and reports the first error since the engine was made. The exception is cancellation:
 * it is reported once and forgotten. What it interrupted is partly written, and what was queued is dropped.
 */
gboolean conifer_engine_check (ConiferEngine *self, GError **error);

/* For reading a volume after Stop, set NULL or reset the cancellable. Helpers follow their parent. */
void conifer_engine_set_cancellable (ConiferEngine *self, GCancellable *cancellable);

/* The device of a share of the plan, or NULL if another rank has it. Take a reference to keep memory on it
 * beyond the engine's life. */
ConiferDevice *conifer_engine_get_device (const ConiferEngine *self, int share);

/* The projector's kernel, once it has run; else NULL. */
const char *conifer_engine_get_form (const ConiferEngine *self);

/* As measured since the engine was made. */
typedef struct {
  size_t peak_bytes;
  double busy_seconds;
  guint64 exchanged_bytes; /* received from other devices' shares */
  guint64 streamed_bytes;  /* to and from its arrays' home on the host or on disk */
} ConiferUsage;

/* Fills one for each share of the plan. All ranks call it together. */
void conifer_engine_get_usage (ConiferEngine *self, ConiferUsage *usage);
