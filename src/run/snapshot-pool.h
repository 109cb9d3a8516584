/* Takes snapshots of a volume that lies on an engine, recycling their memory. For the engine's thread. */
#pragma once

#include "engine/array.h"
#include "scan/dataset.h"
#include "setup/setup.h"
#include "volume/snapshot.h"

typedef struct ConiferSnapshotPool ConiferSnapshotPool;

ConiferSnapshotPool *conifer_snapshot_pool_new (void);
/* Snapshots may outlive it. */
void conifer_snapshot_pool_free (ConiferSnapshotPool *snapshots);

/* The volume has changed, so its previews must be made again. */
void conifer_snapshot_pool_invalidate (ConiferSnapshotPool *snapshots);

/* The caller fills in the run number, the iteration and is_fdk. NULL without an error where there is no
 * memory for the snapshot: the engine is then unharmed. */
ConiferSnapshot *conifer_snapshot_pool_take (ConiferSnapshotPool *snapshots, ConiferArray *volume,
                                             const ConiferSetup *setup, const ConiferSnapshotRequest *request,
                                             GError **error);
