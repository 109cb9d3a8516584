/* Making snapshots. */
#pragma once

#include "volume/snapshot.h"

typedef struct {
  ConiferSnapshot snapshot;
  GBytes *host_memory, *device_memory; /* of the previews; NULL where there is none */
  ConiferInteropSlab slab;
} ConiferSnapshotPrivate;

/* With uninitialised slices at the requested position, and no previews. The settings may be NULL. */
ConiferSnapshotPrivate *conifer_snapshot_new (const ConiferGrid *grid, const int position[3],
                                              const ConiferSettings *settings, GError **error);

/* The shape of a preview with at most `edge` voxels along each edge. */
ConiferPreview conifer_preview_shape (const ConiferGrid *grid, int edge, float unit);
size_t conifer_preview_bytes (const ConiferPreview *preview);

/* Both take the memory over. */
void conifer_snapshot_set_host_preview (ConiferSnapshotPrivate *self, const ConiferPreview *shape,
                                        GBytes *memory);
void conifer_snapshot_set_device_preview (ConiferSnapshotPrivate *self, const ConiferPreview *shape,
                                          GBytes *memory, int ordinal);
