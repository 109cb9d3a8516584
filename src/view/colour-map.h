/* Colour maps whose lightness changes evenly. Any thread. */
#pragma once

#include <stdint.h>

typedef enum {
  CONIFER_COLOUR_MAP_GREY,
  CONIFER_COLOUR_MAP_INVERTED,
  CONIFER_COLOUR_MAP_VIRIDIS,
  CONIFER_COLOUR_MAP_INFERNO,
  CONIFER_COLOUR_MAP_CIVIDIS,
  CONIFER_COLOUR_MAP_DIVERGING, /* blue, dark, orange: for signed values */
  CONIFER_N_COLOUR_MAPS,
} ConiferColourMap;

enum { CONIFER_COLOUR_STEPS = 256 };

typedef struct {
  uint8_t red, green, blue, alpha;
} ConiferColour;

/* Opaque, with `share` parts in 255 of the tint. */
static inline ConiferColour conifer_colour_tint (ConiferColour colour, ConiferColour tint, int share) {
  return (ConiferColour){ (uint8_t) (colour.red + (tint.red - colour.red) * share / UINT8_MAX),
                          (uint8_t) (colour.green + (tint.green - colour.green) * share / UINT8_MAX),
                          (uint8_t) (colour.blue + (tint.blue - colour.blue) * share / UINT8_MAX),
                          UINT8_MAX };
}

/* An opaque colour between two given as 0xRRGGBB. */
ConiferColour conifer_colour_mix (uint32_t from, uint32_t to, double fraction);

/* CONIFER_COLOUR_STEPS opaque sRGB colours, from the low level to the high one. */
const ConiferColour *conifer_colour_map_colours (ConiferColourMap map);
/* Translated. */
const char *conifer_colour_map_label (ConiferColourMap map);
