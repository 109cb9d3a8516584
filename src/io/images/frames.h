/* A numbered set of images of one size, whatever holds them. Read from any number of threads at once. */
#pragma once

#include "io/images/page.h"

#include <gio/gio.h>

typedef struct ConiferFrames ConiferFrames;

/* Each source of frames starts its own structure with this one. */
struct ConiferFrames {
  int columns, rows, count;
  double full_scale;
  gboolean (*read) (const ConiferFrames *frames, int index, ConiferRange rows, float *pixels, GError **error);
  char *(*name) (const ConiferFrames *frames, int index);
  void (*free) (ConiferFrames *frames);
};

static inline void conifer_frames_free (ConiferFrames *frames) {
  frames->free (frames);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferFrames, conifer_frames_free)

/* Frames in TIFF and raw files. */

/* Takes every page of each file, reading the headers on all cores. Files that are not TIFF need a raw model.
 * The size is the commonest one. A file that is missing, unreadable or of another size keeps its place and
 * fails when it is read; unless missing, it adds its message to the faults. Without that array, or if no file
 * is sound, it fails now. */
ConiferFrames *conifer_frames_from_files (const GPtrArray *paths, const ConiferPage *raw_model,
                                          GPtrArray *faults, GCancellable *cancellable, GError **error);
ConiferFrames *conifer_frames_from_pages (const char *path, const GArray *pages, GError **error);
