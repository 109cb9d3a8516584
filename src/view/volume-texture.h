/* A snapshot's preview as a 3D texture. All zero, it is empty. Needs a current GL context. */
#pragma once

#include "view/space.h"
#include "volume/snapshot.h"

#include <epoxy/gl.h>

typedef struct {
  GLuint name; /* 0 while empty */
  int size[3];
  float unit;            /* 1/mm = texel x unit */
  ConiferGrid grid;      /* of the whole volume */
  ConiferCuboid span_mm; /* of the texels */

  const ConiferInterop *interop;
  ConiferInteropTexture *attachment;
  ConiferSnapshot *source; /* held while a card may still be copying from it */

  ConiferSnapshot *arriving; /* whose host preview is only partly uploaded */
  int arrived_slices;
} ConiferVolumeTexture;

/* Either leaves the texture empty on failure. */
gboolean conifer_volume_texture_from_device (ConiferVolumeTexture *texture, const ConiferSnapshot *snapshot,
                                             const ConiferInterop *interop, GError **error);
gboolean conifer_volume_texture_from_host (ConiferVolumeTexture *texture, const ConiferSnapshot *snapshot,
                                           GError **error);

/* A large upload from the host would hold up the main loop, so it is only begun above. Each call here adds a
 * part, until nothing is arriving. */
void conifer_volume_texture_continue (ConiferVolumeTexture *texture);

/* From CUDA and from its source. The texels stay. */
void conifer_volume_texture_detach (ConiferVolumeTexture *texture);
void conifer_volume_texture_clear (ConiferVolumeTexture *texture);
