#include "view/volume-texture.h"

#include "base/error.h"
#include "view/gl-program.h"
#include "view/slice.h"

#include <glib/gi18n-lib.h>

static const size_t part_bytes = (size_t) 12 << 20;

void conifer_volume_texture_detach (ConiferVolumeTexture *texture) {
  if (texture->attachment)
    texture->interop->detach (g_steal_pointer (&texture->attachment));
  g_clear_pointer (&texture->source, conifer_snapshot_unref);
}

void conifer_volume_texture_clear (ConiferVolumeTexture *texture) {
  conifer_volume_texture_detach (texture);
  g_clear_pointer (&texture->arriving, conifer_snapshot_unref);
  if (texture->name)
    glDeleteTextures (1, &texture->name);
  *texture = (ConiferVolumeTexture){ 0 };
}

/* NVIDIA's driver gathers what is uploaded on the host, and sends it all at the first draw, unless the
 * texture is on the card already and the upload comes from a buffer. Drawing into it puts it there. */
static void make_resident (GLuint texture) {
  GLint previous = 0;
  GLuint framebuffer = 0;
  glGetIntegerv (GL_FRAMEBUFFER_BINDING, &previous);
  glGenFramebuffers (1, &framebuffer);
  glBindFramebuffer (GL_FRAMEBUFFER, framebuffer);
  glFramebufferTextureLayer (GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture, 0, 0);
  if (glCheckFramebufferStatus (GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE)
    glClear (GL_COLOR_BUFFER_BIT);
  glBindFramebuffer (GL_FRAMEBUFFER, (GLuint) previous);
  glDeleteFramebuffers (1, &framebuffer);
}

static gboolean allocate (ConiferVolumeTexture *texture, const int size[3], GError **error) {
  conifer_volume_texture_clear (texture);
  texture->name = conifer_gl_texture_new (GL_TEXTURE_3D);
  memcpy (texture->size, size, sizeof texture->size);

  (void) glGetError (); /* forgets any earlier failure */
  if (!epoxy_is_desktop_gl () || epoxy_has_gl_extension ("GL_ARB_texture_storage"))
    glTexStorage3D (GL_TEXTURE_3D, 1, GL_R16F, size[0], size[1], size[2]);
  else
    glTexImage3D (GL_TEXTURE_3D, 0, GL_R16F, size[0], size[1], size[2], 0, GL_RED, GL_HALF_FLOAT, NULL);
  if (glGetError () == GL_NO_ERROR) {
    make_resident (texture->name);
    return TRUE;
  }

  conifer_volume_texture_clear (texture);
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_MEMORY,
               _ ("The display has no room for %d × %d × %d voxels"), size[0], size[1], size[2]);
  return FALSE;
}

static gboolean prepare (ConiferVolumeTexture *texture, const ConiferGrid *grid,
                         const ConiferPreview *preview, GError **error) {
  if (memcmp (texture->size, preview->size, sizeof texture->size) != 0
      && !allocate (texture, preview->size, error))
    return FALSE;
  g_clear_pointer (&texture->arriving, conifer_snapshot_unref);
  texture->unit = preview->unit;
  texture->grid = *grid;
  texture->span_mm = conifer_cuboid_of_preview (grid, preview);
  return TRUE;
}

static gboolean copy_from_device (ConiferVolumeTexture *texture, const ConiferSnapshot *snapshot,
                                  const ConiferInterop *interop, GError **error) {
  if (!texture->attachment) {
    texture->interop = interop;
    texture->attachment = interop->attach (texture->name, texture->size, error);
  }
  /* The last copy began at least a frame ago, so this hardly ever waits. */
  if (!texture->attachment || !interop->wait (texture->attachment, error))
    return FALSE;

  g_clear_pointer (&texture->source, conifer_snapshot_unref);
  texture->source = conifer_snapshot_ref (snapshot);
  return interop->fill (texture->attachment, snapshot->device_preview.slabs, snapshot->device_preview.n_slabs,
                        error);
}

gboolean conifer_volume_texture_from_device (ConiferVolumeTexture *texture, const ConiferSnapshot *snapshot,
                                             const ConiferInterop *interop, GError **error) {
  if (prepare (texture, &snapshot->grid, &snapshot->device_preview, error)
      && copy_from_device (texture, snapshot, interop, error))
    return TRUE;
  conifer_volume_texture_clear (texture);
  return FALSE;
}

static void upload_slices (ConiferVolumeTexture *texture, size_t most_bytes) {
  const int *size = texture->size;
  size_t plane = (size_t) size[0] * (size_t) size[1], left = (size_t) (size[2] - texture->arrived_slices);
  int slices = (int) MIN (MAX (most_bytes / (plane * sizeof (uint16_t)), 1), left);

  glBindTexture (GL_TEXTURE_3D, texture->name);
  glPixelStorei (GL_UNPACK_ALIGNMENT, 1); /* the default of 4 shears odd widths */
  GLuint buffer = 0;
  glGenBuffers (1, &buffer);
  glBindBuffer (GL_PIXEL_UNPACK_BUFFER, buffer);
  glBufferData (GL_PIXEL_UNPACK_BUFFER, (GLsizeiptr) (plane * (size_t) slices * sizeof (uint16_t)),
                texture->arriving->preview.halves + plane * (size_t) texture->arrived_slices, GL_STREAM_DRAW);
  glTexSubImage3D (GL_TEXTURE_3D, 0, 0, 0, texture->arrived_slices, size[0], size[1], slices, GL_RED,
                   GL_HALF_FLOAT, NULL);
  glDeleteBuffers (1, &buffer); /* which also unbinds it */
  texture->arrived_slices += slices;
  if (texture->arrived_slices == size[2])
    g_clear_pointer (&texture->arriving, conifer_snapshot_unref);
}

gboolean conifer_volume_texture_from_host (ConiferVolumeTexture *texture, const ConiferSnapshot *snapshot,
                                           GError **error) {
  /* Snapshots that come faster than their parts go up would never be seen. */
  size_t most_bytes = texture->arriving ? G_MAXSIZE : part_bytes;

  conifer_volume_texture_detach (texture);
  if (!prepare (texture, &snapshot->grid, &snapshot->preview, error))
    return FALSE;
  texture->arriving = conifer_snapshot_keep (snapshot);
  texture->arrived_slices = 0;
  upload_slices (texture, most_bytes);
  return TRUE;
}

void conifer_volume_texture_continue (ConiferVolumeTexture *texture) {
  if (texture->arriving)
    upload_slices (texture, part_bytes);
}
