/* Frames as they are stored, wherever they come from. Nothing in this folder changes them. */
#pragma once

#include "base/parallel.h"
#include "geometry/geometry.h"

#include <gio/gio.h>

typedef enum { CONIFER_RAW_VIEW, CONIFER_RAW_FLAT, CONIFER_RAW_DARK } ConiferRawKind;

/* Fills rows.count whole rows of each of `count` frames, one after the other, preferably on all cores. May be
 * called from several threads at once. */
typedef gboolean (*ConiferRawReadFunc) (void *source, ConiferRawKind kind, const int *indices, int count,
                                        ConiferRange rows, float *pixels, GCancellable *cancellable,
                                        GError **error);

typedef struct {
  int columns, rows, n_views, n_flats, n_darks;
  const int *flat_places; /* NULL, or for each flat, ascending: how many views were taken before it */
  ConiferRawReadFunc read;
  void *source;      /* this and flat_places outlive whatever is made from the scan, or lie in `owner` */
  double full_scale; /* the largest value that the images' type can hold; 0 for floats */
  GBytes *owner;     /* may be NULL; whoever keeps a copy of this structure takes a reference */
  size_t room_bytes; /* what a cap on the host's memory leaves for measuring it; 0: there is none */
} ConiferRawScan;

static inline void conifer_raw_scan_clear (ConiferRawScan *scan) {
  g_clear_pointer (&scan->owner, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferRawScan, conifer_raw_scan_clear)

/* How many images of this size to hold at once while measuring. */
static inline int conifer_batch_frames (const ConiferRawScan *scan, size_t pixels, int wanted) {
  size_t count = (8U << 20) / pixels, threads = (size_t) conifer_parallel_threads ();
  if (scan->room_bytes)
    count = MIN (count, scan->room_bytes / 8 / sizeof (float) / pixels);
  else
    count = count > threads ? count / threads * threads : MIN (threads, (80U << 20) / pixels);
  return (int) CLAMP (count, 1, (size_t) wanted);
}
