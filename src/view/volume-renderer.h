/* Draws the 3D view within a time budget. Where a whole picture takes too long, a change shows first as a
 * coarse draft, which later calls refine band by band.
 *
 * Every call needs the renderer's GL context current. */
#pragma once

#include "view/overlay.h"
#include "view/volume-view.h"
#include "volume/snapshot.h"

typedef struct ConiferVolumeRenderer ConiferVolumeRenderer;

typedef struct {
  const ConiferInterop *interop; /* or NULL */
  gboolean prefer_compute;
  double budget_s; /* for one call to draw or refine */
} ConiferRendererOptions;

typedef enum { CONIFER_UPLOAD_NONE, CONIFER_UPLOAD_HOST, CONIFER_UPLOAD_INTEROP } ConiferUpload;

typedef struct {
  ConiferUpload upload;       /* how the current picture arrived */
  const char *interop_fault;  /* why interop cannot be used, or NULL if it can */
  int host_edge, device_edge; /* the previews worth asking for */
  gboolean holds_snapshot;    /* as the source of a copy on a card */
  gboolean sharp;             /* nothing is left to refine */
  gboolean uploading;         /* from the host, in parts; the last picture stays up meanwhile */
  gboolean computes;          /* with a compute shader */
  double cast_s;              /* for the last whole picture whose timing has come in */
} ConiferRendererStatus;

/* The best for the current context, but without interop, since finding that may take seconds. */
ConiferRendererOptions conifer_renderer_options_default (void);

ConiferVolumeRenderer *conifer_volume_renderer_new (const ConiferRendererOptions *options, GError **error);
void conifer_volume_renderer_free (ConiferVolumeRenderer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferVolumeRenderer, conifer_volume_renderer_free)

/* For a renderer that was made without. */
void conifer_volume_renderer_offer_interop (ConiferVolumeRenderer *self, const ConiferInterop *interop);

/* Uploads its preview, through interop where that works. NULL empties the picture. */
gboolean conifer_volume_renderer_load (ConiferVolumeRenderer *self, ConiferWhich which,
                                       const ConiferSnapshot *snapshot, GError **error);

/* Shown inside a see-through part, whatever the rendering. NULL removes it. */
void conifer_volume_renderer_load_overlay (ConiferVolumeRenderer *self, const ConiferOverlay *overlay);

/* Lets go of the snapshots that it holds, and keeps their pictures. */
void conifer_volume_renderer_release (ConiferVolumeRenderer *self);

/* After a slight change, such as the next iteration, the sharp picture stays up while it is redrawn. */
void conifer_volume_renderer_set_view (ConiferVolumeRenderer *self, const ConiferVolumeView *view,
                                       gboolean slight);

/* Into the bound framebuffer. Sizes are in device pixels, of which `scale` make a logical one. With
 * `complete` the picture is sharp, however long that takes. */
gboolean conifer_volume_renderer_draw (ConiferVolumeRenderer *self, int width, int height, int scale,
                                       gboolean complete, GError **error);

/* Uploads one more part or sharpens one more band, which the next draw shows. Leaves the framebuffer binding
 * changed. */
gboolean conifer_volume_renderer_refine (ConiferVolumeRenderer *self, GError **error);

/* A sharp picture of any size, apart from the one on screen. */
typedef struct {
  ConiferVolumeView view;
  int width, height;
  double line_width;
  ConiferColour *pixels; /* the caller's; the bottom row first */
  int rows_done;
} ConiferPrint;

/* Adds as many rows as the time budget allows. Leaves the framebuffer binding changed. */
gboolean conifer_volume_renderer_print (ConiferVolumeRenderer *self, ConiferPrint *print, GError **error);

ConiferRendererStatus conifer_volume_renderer_status (const ConiferVolumeRenderer *self);
