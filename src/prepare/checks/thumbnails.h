/* Small copies of views, for measuring how much the picture changes from one to another.
 *
 * The black and the white squares of a chessboard of pixels are kept apart. Their noise is independent, so
 * the product of their changes measures the sample's movement alone. Private to this folder. */
#pragma once

#include "prepare/preparation-private.h"

typedef struct {
  int cells, columns;
  float *values; /* by view, then colour, then cell */
} ConiferThumbnails;

typedef struct {
  double squared, error; /* the mean square of the change, less the noise's; its standard error */
} ConiferChange;

/* Of these rows, averaged into at most `lines` lines. With NULL views, of the first n_views. */
gboolean conifer_thumbnails_read (ConiferThumbnails *self, const ConiferPreparation *preparation,
                                  const int *views, int n_views, ConiferRange rows, int lines,
                                  GCancellable *cancellable, GError **error);
void conifer_thumbnails_clear (ConiferThumbnails *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferThumbnails, conifer_thumbnails_clear)

/* These take places in the list of views that was read. The change is that of slopes along the rows,
 * which drifting brightness leaves alone. */
ConiferChange conifer_thumbnails_change (const ConiferThumbnails *self, int one, int other);
