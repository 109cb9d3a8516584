/* A round sample on the axis, such as a wound cell or a tube, stands as still as the detector's pattern does.
 * But it is the same on both sides of the axis, and the pattern is not. */
#pragma once

#include <glib.h>

typedef enum {
  CONIFER_TWINNED = 1, /* its finest detail has a twin across the axis */
  CONIFER_WOUND = 2,   /* it lies in a shadow where most detail has */
} ConiferRoundness;

/* The column about which a row of such a mean is most nearly symmetric. */
double conifer_find_mirror (const float *profile, int columns);

/* Gives each pixel of a mean of many views its ConiferRoundness flags. It finds the axis itself, so that what
 * is prepared does not depend on the geometry. Uses all cores. */
void conifer_mark_round_detail (const float *mean, int columns, int rows, guint8 *marks);
