/* Turns part of an image into screen pixels. This is done on the CPU, so slices look the same with any GL or
 * none, and the work is bounded by the pixels on screen and the image's own. Any thread. */
#pragma once

#include "view/colour-map.h"
#include "view/image.h"
#include "view/levels.h"

typedef struct {
  ConiferLevels levels;
  ConiferColourMap colour_map;
  gboolean smooth; /* enlarge bilinearly, not as squares */
  gboolean tints;  /* the values from the threshold up */
  double threshold;
} ConiferShading;

/* Fills width x height pixels with what lies in `window`, which is inside the image's bounds. Reduced images
 * are averaged. Values that are not numbers come out transparent. */
void conifer_raster_draw (const ConiferImage *image, ConiferRect window, const ConiferShading *shading,
                          int width, int height, ConiferColour *pixels);
