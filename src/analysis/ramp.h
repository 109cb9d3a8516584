/* The colours of sizes and thicknesses, the same in the window and in reports. Colours are 0xRRGGBB. */
#pragma once

#include <glib.h>
#include <math.h>

static inline guint32 conifer_rgb_mix (guint32 from, guint32 to, double share) {
  guint32 mixed = 0;
  for (int shift = 0; shift < 24; shift += 8)
    mixed |= (guint32) ((from >> shift & 255) * (1 - share) + (to >> shift & 255) * share + 0.5) << shift;
  return mixed;
}

/* From blue at 0, through yellow, to red at 1 for what is worst: the largest pore, or the thinnest wall. */
static inline guint32 conifer_ramp_colour (double level) {
  static const guint32 STOPS[] = { 0x3b78e0, 0x4fc7a8, 0xf3e85a, 0xfd9e32, 0xe0281c };
  int last = G_N_ELEMENTS (STOPS) - 1;
  double place = fmin (fmax (level, 0), 1) * last;
  int below = MIN ((int) place, last - 1);
  return conifer_rgb_mix (STOPS[below], STOPS[below + 1], place - below);
}
