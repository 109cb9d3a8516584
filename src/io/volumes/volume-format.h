/* What the volume formats share. In each, the slices lie uncompressed one after another in this machine's
 * byte order, so that any thread can write any slab straight to its place. */
#pragma once

#include "io/images/frames.h"
#include "io/volumes/volume-file.h"
#include "io/writing/atomic-file.h"

typedef struct {
  /* Says where the first slice goes, and how long the file will be. */
  gboolean (*begin) (ConiferAtomicFile *file, const ConiferVolumeInfo *info, guint64 *slices_offset,
                     guint64 *file_bytes, GError **error);
  /* Writes what surrounds the slices. */
  gboolean (*finish) (ConiferAtomicFile *file, const ConiferVolumeInfo *info, GError **error);
  /* Sets the voxel size, the centre and the scale where the file records them. NULL for a format that is in
   * the table of image-file.h. */
  ConiferFrames *(*open) (const char *path, ConiferGrid *grid, ConiferGreyScale *scale, GError **error);
} ConiferVolumeFormat;

extern const ConiferVolumeFormat conifer_tiff_volume, conifer_nrrd_volume, conifer_hdf5_volume;

/* By the extension; NULL if it names none. */
const ConiferVolumeFormat *conifer_volume_format_for (const char *path);

ConiferGreyScale conifer_volume_grey_scale (const ConiferVolumeInfo *info);
gboolean conifer_volume_is_scaled (const ConiferVolumeInfo *info);
int conifer_depth_bytes (ConiferDepth depth);
/* The largest stored value of an integer depth. */
double conifer_depth_full_scale (ConiferDepth depth);
guint64 conifer_volume_slice_bytes (const ConiferVolumeInfo *info);
