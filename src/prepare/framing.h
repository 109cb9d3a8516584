/* Which pixels and views of a scan are used, and which way up.
 *
 * Stored frames are cropped, flipped, turned, then binned; what is left over from binning is dropped at the
 * right and the bottom. A framing of all zeros changes nothing. Pure functions, for any thread. */
#pragma once

#include "device/flattening.h"
#include "device/frame-map.h"
#include "geometry/geometry.h"

typedef struct {
  ConiferRange crop_columns, crop_rows; /* as stored; a count of 0 keeps all */
  gboolean flip_columns, flip_rows;     /* left for right; top for bottom */
  int quarter_turns;                    /* clockwise */
  int bin, view_stride;                 /* 0 counts as 1 */
  const int *skipped_views;             /* as stored, in any order; the stride counts them too */
  int n_skipped_views;
  /* A curved detector's images are last resampled onto a plane; see geometry/cylinder.h. Both are in stored
   * pixels: the radius, 0 for a flat detector, and the orbit's centre_row, NaN for the middle. */
  double cylinder_radius, cylinder_row;
} ConiferFraming;

/* Whether it is not empty, and within 0 .. size - 1. */
static inline gboolean conifer_range_lies_within (ConiferRange range, int size) {
  return range.first >= 0 && range.count > 0 && range.count <= size - range.first;
}

/* Fails with a setting error where the framing does not fit the scan. The others need one that does. */
gboolean conifer_framing_check (const ConiferFraming *framing, int columns, int rows, int n_views,
                                GError **error);

/* A single row is binned as if it were repeated: the map's step to the next row is then 0. */
ConiferFrameMap conifer_framing_map (const ConiferFraming *framing, int columns, int rows);

static inline gboolean conifer_frame_map_is_turned (const ConiferFrameMap *map) {
  return map->per_column[0] == 0;
}

/* How many times binning reads each stored pixel. */
static inline int conifer_frame_map_repeats (const ConiferFrameMap *map) {
  return map->per_row[0] == 0 && map->per_row[1] == 0 ? map->bin : 1;
}

/* The stored index of each view in use, for g_free (). */
int *conifer_framing_list_views (const ConiferFraming *framing, int n_views, int *n_used);

/* The vectors of the stored frames, for a circular scan that is upright once flipped and turned.
 *
 * The orbit is in stored pixels throughout. After an odd number of quarter turns the axis lies along a stored
 * row: centre_column then counts stored rows, and centre_row stored columns. */
ConiferGeometry *conifer_framing_orbit_geometry (const ConiferFraming *framing, const ConiferOrbit *stored,
                                                 const double *angles_deg, int n_views);

/* The vectors of the prepared projections, from those of the stored frames. */
ConiferGeometry *conifer_framing_apply_to_geometry (const ConiferFraming *framing,
                                                    const ConiferGeometry *stored);

ConiferFlattening conifer_framing_flattening (const ConiferFraming *framing, int columns, int rows);

/* An orbit in the pixels of the prepared projections, before any flattening. */
ConiferOrbit conifer_framing_apply_to_orbit (const ConiferFraming *framing, const ConiferOrbit *stored);
/* The inverse, for the centre and the tilt, which it sets in `stored`. */
void conifer_framing_restore_axis (const ConiferFraming *framing, const ConiferOrbit *prepared,
                                   ConiferOrbit *stored);
