/* One frame or a whole volume at once, which the product itself never needs. */
#pragma once

#include "io/scan.h"
#include "io/volumes/volume-file.h"

static inline gboolean test_scan_read (const ConiferScan *scan, ConiferFrameKind kind, int index,
                                       ConiferRange rows, float *pixels, GError **error) {
  return conifer_scan_read_many (scan, kind, &index, 1, rows, pixels, NULL, error);
}

static inline gboolean test_volume_save (const char *path, const ConiferVolumeInfo *info, const float *values,
                                         GError **error) {
  g_autoptr (ConiferVolumeWriter) writer = conifer_volume_writer_new (path, info, error);
  return writer != NULL
         && conifer_volume_writer_write (writer, (ConiferRange){ 0, info->grid.size[2] }, values, error)
         && conifer_volume_writer_commit (writer, error);
}
