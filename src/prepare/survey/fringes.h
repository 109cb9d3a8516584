/* Refraction makes the air along a sample's edge brighter than the open beam. */
#pragma once

#include <glib.h>

/* In a picture of line integrals, marks the narrow valleys that lie below the thinnest broad part, which
 * takes up this share of it. For g_free (), or NULL if there are too few to matter. */
guint8 *conifer_find_fringes (const float *picture, int columns, int rows, double broad_share);
