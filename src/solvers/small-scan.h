/* Some views of a scan, reduced and on the host. Any thread. */
#pragma once

#include "geometry/geometry.h"

typedef struct {
  ConiferGeometry *geometry;
  float *values;
  int bin; /* the edge of a pixel, in those of the scan that it was first made from */
} ConiferSmallScan;

/* For the views that are multiples of the stride, with its values yet to be set. Columns and rows that are
 * left over are dropped at the right and the bottom, but one row always stays. */
gboolean conifer_small_scan_init (ConiferSmallScan *self, const ConiferGeometry *whole, int bin,
                                  int view_stride, GError **error);
void conifer_small_scan_clear (ConiferSmallScan *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferSmallScan, conifer_small_scan_clear)

static inline float *conifer_small_scan_view (const ConiferSmallScan *self, int view) {
  return self->values + (size_t) view * (size_t) self->geometry->columns * (size_t) self->geometry->rows;
}

/* Sets a view from a whole frame, smoothed so that it can be moved by parts of a pixel. */
void conifer_small_scan_set_view (const ConiferSmallScan *self, int view, const float *frame, int columns,
                                  int rows);

/* The same for all views, from a finer small scan. */
gboolean conifer_small_scan_reduce (ConiferSmallScan *self, const ConiferSmallScan *finer, int bin,
                                    GError **error);

/* The width of a pixel at the axis. */
double conifer_small_scan_voxel_mm (const ConiferSmallScan *self);
