/* Everything that decides how the 3D view looks. */
#pragma once

#include "view/camera.h"
#include "view/levels.h"
#include "view/transfer.h"

typedef enum { CONIFER_CURRENT, CONIFER_PINNED, CONIFER_N_PICTURES } ConiferWhich;

/* The pinned picture is on the left. A difference is current - pinned. */
typedef enum {
  CONIFER_COMPARE_OFF,
  CONIFER_COMPARE_SIDE_BY_SIDE,
  CONIFER_COMPARE_WIPE,
  CONIFER_COMPARE_DIFFERENCE,
} ConiferCompare;

typedef enum {
  CONIFER_RENDERING_SHADED,
  CONIFER_RENDERING_MAXIMUM,
  CONIFER_RENDERING_SURFACE,
  CONIFER_RENDERING_DIFFERENCE, /* the largest along each ray; chosen by CONIFER_COMPARE_DIFFERENCE */
  CONIFER_RENDERING_GLASS,      /* chosen by a glassy transfer function, and by an overlay */
  CONIFER_N_RENDERINGS,
} ConiferRendering;

typedef enum {
  CONIFER_CLIP_NONE,
  CONIFER_CLIP_X,
  CONIFER_CLIP_Y,
  CONIFER_CLIP_Z,
  CONIFER_CLIP_FACING
} ConiferClip;

typedef struct {
  ConiferRendering rendering;
  ConiferTransfer transfer;
  double threshold; /* of the isosurface: 0 at the low level, 1 at the high one */
  ConiferClip clip;
  double clip_depth; /* the fraction cut away, from the side that the default camera sees */
  gboolean clip_flipped;
  double trimmed[3]
                [2]; /* the clipping box: the fraction cut from the lower and the upper side of each axis */
  gboolean outlined, shows_planes;
} ConiferLook;

/* The three slices, as they lie in the volume. */
typedef struct {
  ConiferVec3 through_mm, normals[3];
  ConiferLevels levels;
} ConiferPlanes;

typedef struct {
  ConiferCamera camera;
  ConiferLook look;
  ConiferLevels levels;
  ConiferColourMap colour_map; /* for maximum intensity and differences */
  ConiferCompare compare;
  double wipe; /* the fraction of the width that shows the pinned picture */
  gboolean shows_region;
  ConiferCuboid region_mm;
  ConiferPlanes planes;
  double surface_value; /* of the glass around an overlay; NaN for where the transfer function begins */
} ConiferVolumeView;
