/* Cuts slices from a snapshot, oriented as space.h says. Any thread. */
#pragma once

#include "view/space.h"
#include "volume/snapshot.h"

typedef struct {
  ConiferImage *image; /* owned; NULL where the snapshot has nothing there */
  int index;           /* the column, row or slice */
  gboolean coarse;     /* from the reduced preview */
} ConiferSlice;

/* From the best source that the snapshot has. */
ConiferSlice conifer_slice_cut (const ConiferSnapshot *snapshot, int across, int index);
void conifer_slice_clear (ConiferSlice *slice);

/* The space that a preview's voxels fill. Its last ones may overhang the grid. */
ConiferCuboid conifer_cuboid_of_preview (const ConiferGrid *grid, const ConiferPreview *preview);
