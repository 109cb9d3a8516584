/* Colours laid over a volume, such as those of its pores. An overlay never changes, and any thread may use
 * it. */
#pragma once

#include "base/monitor.h"
#include "view/colour-map.h"
#include "view/space.h"

/* Called from many threads at once, for voxels within the grid. An alpha of 0 leaves the voxel as it is. */
typedef ConiferColour (*ConiferOverlayFunc) (const void *data, int column, int row, int slice);

typedef struct {
  ConiferGrid grid;
  ConiferOverlayFunc colour_at;
  void *data;
  GDestroyNotify free_data;

  /* The copy for the 3D view: premultiplied, ordered like the volume, reduced like a preview. */
  int size[3], reduction;
  ConiferColour *texels;
} ConiferOverlay;

/* Takes the data, also when it is cancelled. Blocks while it makes the reduced copy. */
ConiferOverlay *conifer_overlay_new (const ConiferGrid *grid, ConiferOverlayFunc colour_at, void *data,
                                     GDestroyNotify free_data, const ConiferMonitor *monitor, GError **error);
ConiferOverlay *conifer_overlay_ref (const ConiferOverlay *overlay);
void conifer_overlay_unref (ConiferOverlay *overlay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferOverlay, conifer_overlay_unref)

/* A picture on a plane of the sample's space. */
typedef struct {
  ConiferVec3 first_mm, right_mm, down_mm; /* the first pixel's centre, and the steps to its neighbours */
  int width, height;
  ConiferColour *pixels;
} ConiferPlanePicture;

/* Leaves the picture showing through. */
void conifer_overlay_paint (const ConiferOverlay *overlay, const ConiferPlanePicture *picture);
