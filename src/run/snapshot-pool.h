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

/* The host's parts of a snapshot, still in the pinned memory where a card has left them. Copying them on to
 * new pages takes longer than all the rest, and the solver need not wait for it. */
typedef struct {
  GBytes *landing; /* NULL where the snapshot is complete already */
  ConiferCopy parts[4];
  int n_parts;
} ConiferCargo;

/* Completes the snapshot. Any thread, while the engine goes on; but before the pool takes another. */
void conifer_cargo_unload (ConiferCargo *cargo);

/* The caller fills in the run number, the iteration and is_fdk. NULL without an error where there is no
 * memory for the snapshot: the engine is then unharmed. The cargo is empty, or NULL for a complete snapshot.
 */
ConiferSnapshot *conifer_snapshot_pool_take (ConiferSnapshotPool *snapshots, ConiferArray *volume,
                                             const ConiferSetup *setup, const ConiferSnapshotRequest *request,
                                             ConiferCargo *cargo, GError **error);
