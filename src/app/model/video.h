/* Writes frames as a video through ffmpeg, or as numbered PNG files. Everything here blocks; one thread at a
 * time. */
#pragma once

#include "io/writing/destination.h"

#include <gtk/gtk.h>

typedef struct ConiferVideo ConiferVideo;

gboolean conifer_video_has_encoder (void);

/* A path that ends in ".mp4" needs the encoder. Any other names a folder. */
ConiferVideo *conifer_video_new (ConiferDestination destination, int frames_per_second);
/* Discards a video that has not been finished. */
void conifer_video_free (ConiferVideo *self);

/* The frame must be a memory texture. */
gboolean conifer_video_add (ConiferVideo *self, GdkTexture *frame, GError **error);
gboolean conifer_video_finish (ConiferVideo *self, GCancellable *cancellable, GError **error);
