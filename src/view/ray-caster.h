/* Casts rays through volume textures into a picture. Needs a current GL context. */
#pragma once

#include "view/overlay.h"
#include "view/volume-texture.h"
#include "view/volume-view.h"

typedef struct ConiferRayCaster ConiferRayCaster;

typedef struct {
  GLuint texture, framebuffer; /* RGBA8, row 0 at the bottom */
  int width, height;           /* of the picture, which starts at the texture's origin */
  ConiferRange rows;           /* those to fill */
  double line_width;           /* in pixels */
  gboolean draft;              /* with longer steps */
} ConiferRayTarget;

/* A compute shader runs on all of a card. Fragment shaders get only two of an H100's 66 clusters. */
ConiferRayCaster *conifer_ray_caster_new (gboolean prefer_compute);
void conifer_ray_caster_free (ConiferRayCaster *self);
/* Uploads it. NULL removes it. */
void conifer_ray_caster_set_overlay (ConiferRayCaster *self, const ConiferOverlay *overlay);
/* Compiles the usual shaders and drops them. NVIDIA's driver takes up to 0.2 s over each on the calling
 * thread, but then remembers it. */
void conifer_ray_caster_fill_driver_cache (void);
/* FALSE while the driver is still compiling the shader for this view, which casting would wait for. */
gboolean conifer_ray_caster_is_ready (ConiferRayCaster *self, const ConiferVolumeView *view,
                                      const ConiferVolumeTexture *volumes);
gboolean conifer_ray_caster_computes (const ConiferRayCaster *self);

/* The current texture must not be empty. Leaves the framebuffer binding and the viewport changed. */
gboolean conifer_ray_caster_cast (ConiferRayCaster *self, const ConiferVolumeView *view,
                                  const ConiferVolumeTexture *volumes, const ConiferRayTarget *target,
                                  GError **error);
