#include "io/volumes/volume-format.h"

#include "io/files.h"

const ConiferVolumeFormat *conifer_volume_format_for (const char *path) {
  if (conifer_path_is_tiff (path))
    return &conifer_tiff_volume;
  if (conifer_path_ends_with (path, ".nrrd", NULL))
    return &conifer_nrrd_volume;
  if (conifer_path_ends_with (path, ".h5", ".hdf5", ".hdf", NULL))
    return &conifer_hdf5_volume;
  return NULL;
}

gboolean conifer_volume_is_scaled (const ConiferVolumeInfo *info) {
  return info->depth != CONIFER_DEPTH_FLOAT && info->white != info->black;
}

ConiferGreyScale conifer_volume_grey_scale (const ConiferVolumeInfo *info) {
  if (!conifer_volume_is_scaled (info))
    return (ConiferGreyScale){ 0, 1 };
  return (ConiferGreyScale){ info->black,
                             (info->white - info->black) / conifer_depth_full_scale (info->depth) };
}

int conifer_depth_bytes (ConiferDepth depth) {
  static const int bytes[] = {
    [CONIFER_DEPTH_FLOAT] = 4, [CONIFER_DEPTH_16_BIT] = 2, [CONIFER_DEPTH_8_BIT] = 1
  };
  return bytes[depth];
}

double conifer_depth_full_scale (ConiferDepth depth) {
  return depth == CONIFER_DEPTH_8_BIT ? G_MAXUINT8 : G_MAXUINT16;
}

guint64 conifer_volume_slice_bytes (const ConiferVolumeInfo *info) {
  return (guint64) info->grid.size[0] * (guint64) info->grid.size[1]
         * (guint64) conifer_depth_bytes (info->depth);
}
