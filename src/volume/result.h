/* A whole volume on the host: a pinned result, or a file opened for viewing. It never changes, and any thread
 * may use it. */
#pragma once

#include "settings/project.h"
#include "volume/snapshot.h"

struct ConiferResult {
  ConiferGrid grid;
  float *voxels;             /* 1/mm */
  ConiferProject *project;   /* repeats it; NULL for a file with no project beside it */
  ConiferSettings *settings; /* complete, as its last iteration ran; NULL for a file */
  int iteration;
  gboolean is_fdk;
  gboolean stands_alone; /* the project led to it but does not repeat it, and so is not saved with it */
};

/* With uninitialised voxels, for the caller to fill. */
ConiferResult *conifer_result_new (const ConiferGrid *grid, GError **error);
ConiferResult *conifer_result_ref (const ConiferResult *result);
void conifer_result_unref (ConiferResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferResult, conifer_result_unref)

/* The preview lies on the host. With both edges 0 this takes a few milliseconds. */
ConiferSnapshot *conifer_result_snapshot (const ConiferResult *result, const ConiferSnapshotRequest *request,
                                          GError **error);
