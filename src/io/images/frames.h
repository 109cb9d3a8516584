/* A numbered set of images of one size, whatever holds them. Read from any number of threads at once. */
#pragma once

#include "io/images/image-file.h"

#include <gio/gio.h>

typedef struct ConiferFrames ConiferFrames;

/* Each source of frames starts its own structure with this one. */
struct ConiferFrames {
  int columns, rows, count;
  double full_scale;
  gboolean (*read) (const ConiferFrames *frames, int index, ConiferRange rows, float *pixels, GError **error);
  char *(*name) (const ConiferFrames *frames, int index);
  void (*free) (ConiferFrames *frames);
  /* The file that holds a frame; NULL if that is unsound. May itself be NULL. */
  const ConiferImageFile *(*file) (const ConiferFrames *frames, int index);
};

static inline void conifer_frames_free (ConiferFrames *frames) {
  frames->free (frames);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferFrames, conifer_frames_free)

/* How files that order themselves are taken. They must all be sound. */
typedef enum {
  CONIFER_ORDER_AS_GIVEN,
  CONIFER_ORDER_OF_VIEWS,  /* by `order`; a gap in it is a frame without a file */
  CONIFER_ORDER_OF_SLICES, /* by their origins, if they have them */
} ConiferOrder;

/* Takes every page of each file, reading the headers on all cores. Raw files need a model.
 * The size is the commonest one. A file that is missing, unreadable or of another size keeps its place and
 * fails when it is read; unless missing, it adds its message to the faults. Without that array, or if no file
 * is sound, it fails now. */
ConiferFrames *conifer_frames_from_files (const GPtrArray *paths, const ConiferPage *raw_model,
                                          ConiferOrder order, GPtrArray *faults, GCancellable *cancellable,
                                          GError **error);
