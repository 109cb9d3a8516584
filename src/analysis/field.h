/* A volume as the analysis sees it. A field only borrows its values, and any thread may read it. */
#pragma once

#include "base/monitor.h"
#include "io/volumes/volume-file.h"
#include "volume/result.h"

/* Exactly one source is set. */
typedef struct {
  ConiferGrid grid;
  const float *voxels;
  const uint16_t *halves; /* of a preview: value = stored x unit */
  float unit;
  gboolean coarse;                   /* the preview is reduced */
  const ConiferVolumeReader *reader; /* a file, of which only a few slices are in memory at a time */
} ConiferField;

ConiferField conifer_field_of_result (const ConiferResult *result);
/* The whole volume if the snapshot has it, else the host's preview. FALSE if it has neither. */
gboolean conifer_field_of_snapshot (const ConiferSnapshot *snapshot, ConiferField *field);
ConiferField conifer_field_of_reader (const ConiferVolumeReader *reader);

/* One slice as floats, or NULL on failure. `*buffer` starts as NULL, may be used again, and is for g_free ().
 */
const float *conifer_field_slice (const ConiferField *field, int slice, float **buffer, GError **error);

/* In memory, with the means of cubes of as few voxels as leave at most `most_voxels`. */
ConiferResult *conifer_field_reduce (const ConiferField *field, size_t most_voxels,
                                     const ConiferMonitor *monitor, GError **error);

/* These two need a field in memory, and give NaN beyond the outer faces of the outer voxels. */
float conifer_field_interpolate (const ConiferField *field, ConiferVec3 point_mm);
float conifer_field_nearest (const ConiferField *field, ConiferVec3 point_mm);
/* Trilinear, at (column, row, slice). */
float conifer_field_at_index (const ConiferField *field, ConiferVec3 index);
