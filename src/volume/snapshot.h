/* What the window shows of a volume at one moment: a reduced copy for 3D, and three slices in full.
 *
 * A snapshot never changes once it is handed over, and any thread may hold it. A run refills only those that
 * nobody else holds, so while the window keeps just the one on screen, three go round. */
#pragma once

#include "device/interop.h"
#include "geometry/geometry.h"
#include "settings/settings.h"
#include "volume/picture.h"

#include <stdint.h>

typedef struct {
  /* Indexed by the axis that each slice is across: a column, a row, a slice. -1 is the middle. */
  int position[3];
  /* The most voxels along an edge of each preview; 0 for none. Where a run cannot leave a preview on its
   * cards, the host's preview takes the larger of the two. With interop, keep host_edge small: those bytes
   * cross the bus at every iteration. */
  int host_edge, device_edge;
} ConiferSnapshotRequest;

/* Half floats, dense, ordered like the volume. Voxel i is the mean of the volume's voxels i x reduction to
 * (i + 1) x reduction - 1, or of as many of those as exist. */
typedef struct {
  int size[3]; /* all 0 when there is none */
  int reduction;
  float unit;       /* 1/mm = stored x unit */
  uint16_t *halves; /* the host's preview only */
  /* The cards' preview only. Work on them has ended, and they last as long as the snapshot. */
  ConiferInteropSlab *slabs;
  int n_slabs;
} ConiferPreview;

typedef struct ConiferResult ConiferResult;

typedef struct ConiferSnapshot {
  guint run_number;          /* grows with every start and restart in this process; 0 outside a run */
  int iteration;             /* 0: the starting image */
  gboolean is_fdk;           /* FDK's result, on its own or as the starting image */
  ConiferSettings *settings; /* complete, as this image was made; NULL for a volume read from a file */
  ConiferGrid grid;
  ConiferPreview preview, device_preview;
  int position[3];
  /* In 1/mm and in storage order. [0] is rows wide and slices high, [1] columns by slices, [2] columns by
   * rows. */
  ConiferPicture *slices[3];
  ConiferResult *result; /* the whole volume on the host, in a snapshot of a result; else NULL */
} ConiferSnapshot;

ConiferSnapshot *conifer_snapshot_ref (const ConiferSnapshot *snapshot);
void conifer_snapshot_unref (ConiferSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferSnapshot, conifer_snapshot_unref)

/* For a timeline: shares the host's parts and holds no card's memory. Quick. */
ConiferSnapshot *conifer_snapshot_keep (const ConiferSnapshot *snapshot);
/* Of its slices and the host's preview. */
size_t conifer_snapshot_host_bytes (const ConiferSnapshot *snapshot);
